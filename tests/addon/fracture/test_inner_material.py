"""The material of inner faces when no Inside material is chosen."""

import bpy
import numpy as np
import pytest

from ..support import fracturing as fr
from ..support import kit


def textured_block(path=None, in_group=False):
    """Its UVs use only the left half of an image, which is red and blue. The right is green."""
    image = bpy.data.images.new("Atlas", 256, 256)
    pixels = np.ones((256, 256, 4), dtype=np.float32)
    pixels[:128, :128, :3], pixels[128:, :128, :3] = (1, 0, 0), (0, 0, 0.5)
    pixels[:, 128:, :3] = (0, 1, 0)
    image.pixels.foreach_set(pixels.ravel())
    if path:
        image.filepath_raw, image.file_format = str(path / "atlas.png"), "PNG"
        image.save()
        image.reload()
    block, material = fr.block(), bpy.data.materials.new("Crate")
    uvs = block.data.uv_layers.active or block.data.uv_layers.new()
    corners = [(0.05, 0.05), (0.45, 0.05), (0.45, 0.95), (0.05, 0.95)] * 6
    uvs.data.foreach_set("uv", np.ravel(corners))
    material.use_nodes = True
    tree = inner = material.node_tree
    target = tree.nodes["Principled BSDF"].inputs["Base Color"]
    if in_group:
        inner, group = (
            bpy.data.node_groups.new("Maps", "ShaderNodeTree"),
            tree.nodes.new("ShaderNodeGroup"),
        )
        inner.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
        group.node_tree = inner
        tree.links.new(group.outputs[0], target)
        target = inner.nodes.new("NodeGroupOutput").inputs[0]
    texture = inner.nodes.new("ShaderNodeTexImage")
    texture.image = image
    inner.links.new(texture.outputs["Color"], target)
    block.data.materials.append(material)
    return block


def inside_of(obj):
    return fr.holder(obj).data.materials[-1]


def base_color(material):
    node = material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].links[0].from_node
    if node.type == "GROUP":
        node = node.node_tree.links[0].from_node
    return node.outputs[0].default_value[:3]


@pytest.mark.parametrize(("is_saved", "in_group"), [(False, False), (True, False), (True, True)])
def test_an_atlas_becomes_its_mean_color_on_the_object(tmp_path, is_saved, in_group):
    block = textured_block(is_saved and tmp_path, in_group)
    before = fr.data_blocks(), len(bpy.data.images)
    block.velora.type, block.velora.fracture.enabled = "DYNAMIC", True
    kit.go(2)
    # 0.5 in sRGB is 0.214 in linear light.
    assert base_color(inside_of(block)) == pytest.approx((0.5, 0, 0.214 / 2), abs=0.02)
    assert fr.holder(block).data.materials[0] == block.active_material
    block.velora.type, block.velora.fracture.enabled = "NONE", False
    kit.go(3)
    assert (fr.data_blocks(), len(bpy.data.images)) == before


def test_it_follows_the_outer_material_until_one_is_chosen():
    block = fr.fracture(textured_block())
    shader = block.active_material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Transmission Weight"].default_value = 1
    kit.go(2)
    assert (
        inside_of(block)
        .node_tree.nodes["Principled BSDF"]
        .inputs["Transmission Weight"]
        .default_value
        == 1
    )
    assert len(bpy.data.materials) == 2
    block.velora.fracture.inner_material = block.active_material
    kit.go(3)
    assert [inside_of(block)] == bpy.data.materials[:] == [block.active_material]


@pytest.mark.parametrize("change", ["box projection", "unlinked"])
def test_a_material_that_needs_no_uvs_is_used_inside_too(change):
    block = textured_block()
    tree = block.active_material.node_tree
    if change == "unlinked":
        tree.links.remove(tree.nodes["Image Texture"].outputs[0].links[0])
    else:
        tree.nodes["Image Texture"].projection = "BOX"
    assert inside_of(fr.fracture(block)) == block.active_material


def test_a_missing_image_gives_gray_until_it_is_found(tmp_path):
    block = textured_block(tmp_path)
    (tmp_path / "atlas.png").rename(tmp_path / "moved.png")
    bpy.data.images["Atlas"].reload()
    assert base_color(inside_of(fr.fracture(block))) == (0.5, 0.5, 0.5)
    bpy.data.images["Atlas"].filepath = str(tmp_path / "moved.png")
    kit.go(2)
    assert base_color(inside_of(block))[1] == pytest.approx(0, abs=0.02)


def test_it_is_saved_and_outlasts_an_undo(tmp_path):
    fr.fracture(textured_block(tmp_path))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "crate.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "crate.blend"))
    bpy.ops.ed.undo_push()
    shader = bpy.data.materials["Crate"].node_tree.nodes["Principled BSDF"]
    shader.inputs["Roughness"].default_value = 0.1
    bpy.ops.ed.undo_push()
    kit.go(2)
    bpy.ops.ed.undo()
    kit.go(3)
    inside = inside_of(bpy.data.objects["Block"])
    assert inside.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value == 0.5
    assert base_color(inside)[0] == pytest.approx(0.5, abs=0.02)
    assert len(bpy.data.materials) == 2


def test_a_mapping_node_is_followed():
    block = textured_block()
    tree = block.active_material.node_tree
    mapping = tree.nodes.new("ShaderNodeMapping")
    mapping.inputs["Location"].default_value = (0.5, 0, 0)
    tree.links.new(mapping.outputs[0], tree.nodes["Image Texture"].inputs[0])
    assert base_color(inside_of(fr.fracture(block))) == pytest.approx((0, 1, 0), abs=0.02)


def test_keys_on_the_outer_material_neither_copy_it_again_nor_hide_other_edits():
    block = textured_block()
    inputs = block.active_material.node_tree.nodes["Principled BSDF"].inputs
    for frame in (1, 9):
        inputs["Roughness"].default_value = frame / 10
        inputs["Roughness"].keyframe_insert("default_value", frame=frame)
    first = inside_of(fr.fracture(block)).session_uid
    kit.go(5)
    assert inside_of(block).session_uid == first
    inputs["Metallic"].default_value = 1
    kit.go(6)
    assert inside_of(block).node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value == 1


def test_what_the_user_makes_of_it_is_never_deleted_or_replaced():
    block = fr.fracture(textured_block())
    inside = inside_of(block)
    own = inside.copy()
    own.name = "Brick Core"
    kit.go(2)
    assert inside_of(block) == inside
    inside.node_tree.nodes.new("ShaderNodeTexNoise")
    block.active_material.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 1
    block.velora.fracture.seed += 1
    kit.go(3)
    assert inside_of(block) == inside
    block.velora.fracture.inner_material = block.active_material
    kit.go(4)
    assert sorted(bpy.data.materials.keys()) == ["Brick Core", "Crate", "Crate Inside"]
