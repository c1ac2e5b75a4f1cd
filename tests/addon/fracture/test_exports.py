"""Fractured objects on a page, in a .glb, and in a level that is imported again."""

from collections import Counter

import bmesh
import bpy
import numpy as np
import pytest

from velora_addon._export.record import level_of
from velora_addon._gltf.export import export_gltf
from velora_addon._importing.importer import import_level

from ..export.test_gltf import OMI, Glb
from ..page.pages import exported
from ..support import fracturing as fr
from ..support import kit


def piece_ids(obj):
    return {f"{obj.name}[{index}]" for index in range(len(fr.pieces(obj).volumes))}


def mesh_nodes(gltf):
    return {node["name"]: node for node in gltf["nodes"] if "mesh" in node}


def test_a_page_has_each_piece_with_its_materials_and_not_the_whole(tmp_path):
    wall = fr.struck_wall()
    ids, before = piece_ids(wall), fr.data_blocks()
    gltf = exported(tmp_path / "wall.html").gltf
    assert fr.data_blocks() == before
    nodes = mesh_nodes(gltf)
    assert nodes.keys() == {"Floor", "Ball", *ids}
    materials = Counter()
    for id in ids:
        assert nodes[id]["extras"] == {"velora_id": id}
        for primitive in gltf["meshes"][nodes[id]["mesh"]]["primitives"]:
            assert primitive["attributes"].keys() == {"POSITION", "NORMAL", "TEXCOORD_0"}
            name = gltf["materials"][primitive["material"]]["name"]
            assert ("extras" in primitive) == (name == "Rubble")
            materials[name] += 1
    assert materials == {"Rubble": len(ids), "Plaster": fr.pieces(wall).is_exposed.sum()}


@pytest.mark.parametrize("has_material", [False, True])
def test_inner_faces_are_marked_even_with_no_material_of_their_own(tmp_path, has_material):
    pillar = fr.pillar()
    if has_material:
        pillar.data.materials.append(bpy.data.materials.new("Stone"))
    gltf = exported(tmp_path / "pillar.html").gltf
    primitives = [each for mesh in gltf["meshes"] for each in mesh["primitives"]]
    corners = sum(gltf["accessors"][p["indices"]]["count"] for p in primitives if "extras" in p)
    assert corners == 3 * fr.values(fr.stored(pillar), "velora_inside").sum()


def test_a_page_has_only_the_pieces_of_a_text(tmp_path):
    kit.floor()
    bpy.ops.object.text_add(location=(0, 0, 1))
    text = bpy.context.object
    text.data.extrude = 0.1
    fr.fracture(text, pieces=20)
    nodes = [node for node in exported(tmp_path / "text.html").gltf["nodes"] if "mesh" in node]
    assert sorted(node["name"] for node in nodes) == sorted({"Floor", *piece_ids(text)})


def test_a_hidden_object_shows_no_pieces(tmp_path):
    fr.struck_wall().hide_render = True
    assert mesh_nodes(exported(tmp_path / "wall.html").gltf).keys() == {"Floor", "Ball"}


def test_the_pieces_are_exported_at_rest_from_any_frame_of_a_bake(scene, tmp_path):
    fr.struck_pillar()
    live = mesh_nodes(exported(tmp_path / "live.html").gltf)
    assert bpy.ops.velora.bake() == {"FINISHED"}
    broken = fr.shown(bpy.data.objects["Pillar"], 10).points
    assert mesh_nodes(exported(tmp_path / "baked.html").gltf) == live
    assert fr.shown(bpy.data.objects["Pillar"]).points == pytest.approx(broken)


def test_a_glb_has_one_glued_body_with_the_pieces_meshes_and_says_so(scene, tmp_path):
    wall, block = fr.struck_wall(reinforcement=500), fr.fracture(fr.block(1, (6, 0, 3)))
    pieces = {body["id"]: body for body in level_of(scene).record["bodies"]}
    glb = Glb(tmp_path / "wall.glb")
    ids, body = piece_ids(wall), glb.node("Wall")
    assert mesh_nodes(glb.json).keys() == {"Floor Model", "Ball Model", *ids, *piece_ids(block)}
    mass = sum(pieces[id]["computed"]["mass"] for id in ids)
    assert body["extensions"][OMI]["motion"]["mass"] == pytest.approx(mass, rel=0.01)
    for id in ids:
        node = glb.node(id)
        assert (node in glb.children(body), node["extras"]) == (True, {"velora_id": id})
        assert glb.world(node).translation[:] == pytest.approx(pieces[id]["position"], abs=1e-4)
    (joint,) = glb.root["VELORA_world"]["world"]["joints"]
    assert {joint["type"], joint["body_a"], joint["body_b"]} == {"glue", "Wall", "Floor"}
    (notice,) = (p for p in export_gltf(scene, tmp_path / "wall.glb") if "Block" in p.objects)
    assert "does not break" in notice.cause


def test_a_flat_pane_has_its_pieces_mass_and_is_glued_in_a_glb(scene, tmp_path):
    kit.floor()
    sheet = kit.made(bmesh.ops.create_grid, x_segments=1, y_segments=1, size=1)
    pane = kit.add("Pane", sheet, (0, 4, 1), "NONE")
    pane.rotation_euler.x = np.pi / 2
    fr.fracture(pane, "GLASS", 30)
    mass = pane.velora.density * fr.pieces(pane).volumes.sum()
    world = Glb(tmp_path / "pane.glb").root["VELORA_world"]["world"]
    assert world["bodies"][1]["computed"]["mass"] == pytest.approx(mass)
    assert [joint["id"] for joint in world["joints"]] == ["Pane+Floor"]


@pytest.mark.parametrize("reinforcement", [0, 500])
def test_a_level_leaves_its_scene_as_it_is_and_becomes_glued_objects_in_another(
    tmp_path, reinforcement
):
    ids, path = piece_ids(fr.pillar(reinforcement=reinforcement)), tmp_path / "level.json"
    bpy.ops.velora.export_world(filepath=str(path))
    before = Counter(joint["type"] for joint in level_of(bpy.context.scene).record["joints"])
    same = import_level(bpy.context, path)
    assert (same.created, same.updated, same.problems) == (set(), set(), [])
    bpy.ops.wm.read_homefile(use_empty=True)
    other = import_level(bpy.context, path)
    assert (ids < other.created, other.problems) == (True, [])
    after = Counter(joint["type"] for joint in level_of(bpy.context.scene).record["joints"])
    assert after["six_dof"] == before["six_dof"]
    assert bool(after["six_dof"]) == bool(reinforcement)
    assert after["glue"] == pytest.approx(before["glue"], rel=0.1)
    first, last = kit.matrices([1, 24], sorted(ids))
    assert np.abs(last - first).max() < 1e-3
