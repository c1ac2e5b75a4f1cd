"""What is drawn: no crack until it opens, a bake without the add-on, breaks, dust and grit."""

import bpy
import numpy as np
import pytest

from velora_addon._bpy_helpers.meshes import attribute_rows

from ..support import fracturing as fr
from ..support import kit, pouring, scattering


def rendered(path, frame):
    kit.go(frame)
    bpy.context.scene.render.filepath = str(path / "render.png")
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(str(path / "render.png"))
    pixels = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)
    bpy.data.images.remove(image)
    return pixels


def material_of(obj, shader):
    material = bpy.data.materials.new("Material")
    material.use_nodes = True
    tree = material.node_tree
    node = tree.nodes.new(shader)
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs[0])
    obj.data.materials.append(material)
    return tree, node


def test_only_the_cracks_that_have_opened_are_drawn(scene):
    pillar = fr.struck_pillar(pieces=30)
    assert fr.inner_area(fr.shown(pillar, 3)) == 0
    mesh = fr.shown(pillar, 10)
    is_drawn = (fr.values(mesh, "velora_inside") > 0) & (fr.areas(mesh) > 1e-4)
    ends = (
        fr.values(mesh, name)[mesh.triangles[is_drawn, 0]]
        for name in ("velora_piece", "velora_across")
    )
    drawn = {f"Pillar[{a}]+Pillar[{b}]" for a, b in zip(*ends, strict=True) if a < b}
    broken = {each.joint for each in scene.velora.breaks}
    assert len(drawn) > 10
    assert drawn <= broken
    assert fr.inner_area(mesh) < 0.9 * fr.inner_area(fr.stored(pillar))


def test_unbroken_glass_renders_as_if_it_were_not_cut(scene, tmp_path):
    kit.set_up_render(48)
    scene.use_gravity, scene.render.film_transparent = False, False
    backdrop = kit.box("Backdrop", (0, 6, 0), (40, 0.1, 40), "NONE")
    tree, glow = material_of(backdrop, "ShaderNodeEmission")
    tree.links.new(tree.nodes.new("ShaderNodeTexGradient").outputs[0], glow.inputs[0])
    pane = fr.block((8, 0.8, 8))
    pane.rotation_euler = (0.4, 0, 0.5)
    material_of(pane, "ShaderNodeBsdfRefraction")[1].inputs["Roughness"].default_value = 0
    whole = rendered(tmp_path, 3)
    fr.fracture(pane, "GLASS", 40)
    assert np.abs(rendered(tmp_path, 3) - whole).max() < 0.02
    for piece in fr.to_objects(pane):  # with every inner face, the cracks do show
        piece.velora.type = "NONE"
    assert np.abs(rendered(tmp_path, 3) - whole).max() > 0.1


def test_a_bake_plays_and_blurs_without_the_addon(scene, tmp_path):
    kit.set_up_render()
    scene.use_gravity, scene.frame_end, scene.render.motion_blur_shutter = False, 5, 1.0
    block = fr.fracture(
        kit.box("Block", (-4, 0, 0), 2, initial_velocity=(48, 0, 0), initial_spin=(0, 5, 0))
    )
    block.velora.glue_strength = 0.01
    live = fr.shown(block, 3)
    bpy.ops.velora.bake()
    kit.save(tmp_path / "baked.blend")
    with kit.addon_absent():
        scene = kit.reopen(tmp_path / "baked.blend")
        assert fr.inner_area(live) > 1
        assert fr.shown(scene.objects["Block"], 3).points == pytest.approx(live.points, abs=1e-4)
        sharp = rendered(tmp_path, 3)[..., 3].any(axis=0).sum()
        scene.render.use_motion_blur = True
        # It moves 2 m while the shutter is open, which is 6.4 pixels.
        assert 3 <= rendered(tmp_path, 3)[..., 3].any(axis=0).sum() - sharp <= 8


@pytest.mark.parametrize("coordinates", ["Object", "Generated", None])
def test_pinned_textures_move_with_the_pieces(scene, tmp_path, coordinates):
    kit.set_up_render()
    scene.use_gravity, scene.cycles.filter_width = False, 0.01
    block = kit.box("Block", size=4, type="NONE", initial_velocity=(24 * 10 / 32, 0, 0))
    tree, glow = material_of(block, "ShaderNodeEmission")
    noise = tree.nodes.new("ShaderNodeTexNoise")
    noise.inputs["Scale"].default_value, noise.inputs["Detail"].default_value = (
        (0.5 if coordinates == "Object" else 2),
        0,
    )
    tree.links.new(noise.outputs[1], glow.inputs[0])
    if coordinates:
        tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs[coordinates], noise.inputs[0])
    before = rendered(tmp_path, 1)
    fr.fracture(block)
    bpy.ops.velora.pin_textures()
    assert np.array_equal(rendered(tmp_path, 1), before)
    # It moves by one pixel in each frame.
    assert rendered(tmp_path, 7)[12:20, 18:26] == pytest.approx(before[12:20, 12:20], abs=0.015)
    assert np.ptp(before[12:20, 12:20, 0]) > 0.05


def test_each_break_has_its_frame_place_and_area_and_is_no_problem(scene, tmp_path):
    pillar = fr.struck_pillar()
    kit.go(10)
    breaks, bonds = scene.velora.breaks, fr.pieces(pillar).bonds
    names = [f"Pillar[{a}]+Pillar[{b}]" for a, b in bonds.pairs]
    first = next(each for each in breaks if each.objects == ("Pillar",))
    row = names.index(first.joint)
    assert 3 < first.frame < 4.5
    assert first.position == pytest.approx(bonds.centers[row] + (0, 0, 1), abs=0.15)
    assert first.area == pytest.approx(bonds.areas[row])
    assert first.force > 0
    assert first.energy >= 0
    assert not kit.problems_of("Pillar")
    assert not scene.velora.problems
    bpy.ops.velora.bake()
    kit.save(tmp_path / "baked.blend")
    assert kit.reopen(tmp_path / "baked.blend").velora.breaks[: len(breaks)] == breaks


def test_find_impacts_puts_the_breaks_beside_the_impacts(scene):
    fr.struck_pillar()
    bpy.ops.velora.find_impacts()
    kit.go(10)
    layers, breaks = scene.objects["Breaks"].data.attributes, scene.velora.breaks
    assert "Impacts" in scene.objects
    for name in ("position", "frame", "area", "energy"):
        found = attribute_rows(layers[name if name == "position" else f"break_{name}"]).squeeze()
        assert found == pytest.approx(
            np.array([getattr(each, name) for each in breaks]), 1e-7, 1e-5
        )


def test_dust_and_grit_come_from_the_breaks_and_follow_a_new_bake(scene):
    def stones(frame):
        kit.go(frame)
        every = bpy.context.evaluated_depsgraph_get().object_instances
        found = [e.matrix_world.copy() for e in every if e.is_instance and e.parent.name == "Grit"]
        return np.array([m.translation for m in found if m.median_scale > 0]).reshape(-1, 3)

    def has_dust(frame):
        kit.go(frame)
        every = bpy.context.evaluated_depsgraph_get().object_instances
        return any(e.object.type == "VOLUME" and len(e.object.data.grids) for e in every)

    pillar = fr.struck_pillar()
    bpy.ops.velora.bake()
    bpy.ops.velora.add_debris()
    assert not scene.velora.is_bake_stale
    assert (len(stones(3)), has_dust(3), has_dust(9)) == (0, False, True)
    assert len(stones(5)) > 100
    assert np.median(stones(5), axis=0) == pytest.approx((0, 0, 1.2), abs=0.6)
    assert np.quantile(stones(200)[:, 2], (0.2, 1)) == pytest.approx(0, abs=1e-3)  # on the floor
    pillar.velora.fracture.pieces = 8
    bpy.ops.velora.bake()
    assert len(scene.objects["Grit"].data.vertices) == len(scene.velora.breaks)
    objects = len(scene.objects)
    bpy.ops.velora.add_debris()
    assert len(scene.objects) == objects


def test_with_no_breaks_there_is_no_dust(scene):
    fr.pillar(4)
    scene.frame_end = 3
    with pytest.raises(RuntimeError, match="No bond breaks"):
        bpy.ops.velora.add_debris()
    assert len(scene.objects) == 2


def _fall_of_a_block():
    block = fr.fracture(fr.block(1, (1, 2, 6)))
    return block, lambda: fr.shown(block).points[:, 2].max() - 6.5


def _fall_of_an_instance():
    scatter = scattering.scatter([(0, 0, 0)], scattering.prop())
    scatter.location = (1, 2, 6)

    def fall():
        shown = bpy.context.evaluated_depsgraph_get().object_instances
        return max(each.matrix_world.translation.z for each in shown if each.is_instance) - 6

    return scatter, fall


def _fall_of_an_emitted_body():
    pouring.emitter(pouring.sheet(), pouring.pellet(), (1, 2, 6), count=1, end_frame=1, speed=0)
    return bpy.data.objects["Emitter"], lambda: pouring.places(3)[0, 2] - 6


@pytest.mark.parametrize(
    "build", [_fall_of_a_block, _fall_of_an_instance, _fall_of_an_emitted_body]
)
@pytest.mark.parametrize("joins_after_bake", [False, True])
def test_a_member_of_blenders_world_is_drawn_in_its_place(scene, build, joins_after_bake):
    obj, fall = build()
    scene.frame_end = 4
    if joins_after_bake:
        bpy.ops.velora.bake()
    fr.select(obj)
    bpy.ops.rigidbody.object_add()
    scene.rigidbody_world.enabled = False
    kit.go(3)
    assert not scene.velora.problems
    assert fall() == pytest.approx(-0.035, abs=0.01)


@pytest.mark.parametrize(
    "build", [_fall_of_a_block, _fall_of_an_instance, _fall_of_an_emitted_body]
)
def test_a_bake_stays_in_place_when_its_objects_transform_is_cleared(scene, build):
    obj, fall = build()
    scene.frame_end = 4
    bpy.ops.velora.bake()
    obj.location = (0, 0, 0)
    kit.go(3)
    assert fall() == pytest.approx(-0.035, abs=0.01)


@pytest.mark.parametrize("frame", [3, 4.1, 9, 9.6])
def test_an_animated_member_of_blenders_world_is_drawn_as_any_other_object(scene, frame):
    block = fr.fracture(fr.block(1, (1, 2, 6)))
    block.scale = (-1, 2, 0.5)
    kit.key(block, "location", {1: (1, 2, 6), 12: (9, 2, 6)})
    kit.key(block, "rotation_euler", {1: (0, 0, 0), 12: (2, 1, 3)})
    block.velora.use_release, block.velora.release_frame = True, 6
    wanted = fr.shown(block, frame).points
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    assert fr.shown(block, frame).points == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("is_converted", [False, True])
def test_one_of_blenders_rigid_bodies_is_drawn_in_its_place_once_it_is_fractured(is_converted):
    fr.select(block := fr.block(1, (1, 2, 6)))
    bpy.ops.rigidbody.object_add()
    block.rigid_body.mass = 7
    if is_converted:
        bpy.ops.velora.convert_rigid_bodies()
    fr.fracture(block)
    for action in (bpy.ops.velora.refresh, bpy.ops.velora.bake):
        action()
        kit.go(3)
        assert fr.shown(block).points[:, 2].max() == pytest.approx(6.5 - 0.035, abs=0.01)
    assert block.rigid_body.mass == 7
