"""Levels: the file beside the .blend, and `velora.export_world`."""

import json
import struct

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector

from velora_core import load_world

from ..shapes.test_shapes import PRIMITIVES
from ..support import kit


def bodies(path):
    return {body.name: body for body in load_world(path).bodies}


def exported(tmp_path):
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    return bodies(tmp_path / "level.json")


def y_up(vector):
    return vector[0], vector[2], -vector[1]


@pytest.mark.parametrize("is_baked", [False, True])
def test_a_save_writes_the_first_frame_beside_the_file(tmp_path, is_baked):
    kit.floor()
    kit.tumbler("Kiste ä 箱", (1, 2, 3))
    if is_baked:
        bpy.ops.velora.bake()
    kit.go(30)
    before = kit.matrices([30])
    kit.save(tmp_path / "shot.v2.blend")
    crate = bodies(tmp_path / "shot.v2.velora.json")["Kiste ä 箱"]
    assert crate.position == pytest.approx((1, 3, -2))
    assert crate.velocity == pytest.approx((1, 2, -0.5))
    assert crate.mass == pytest.approx(72)
    assert np.array_equal(kit.matrices([30]), before)


def test_only_scenes_that_use_velora_get_a_file(scene, tmp_path):
    cube = kit.box(type="NONE")
    kit.save(tmp_path / "plain.blend")
    cube.velora.type, scene.velora.use_save_world = "DYNAMIC", False
    kit.save(tmp_path / "off.blend")
    scene.velora.use_save_world = True
    bpy.data.scenes.new("Shot/2").collection.objects.link(cube)
    kit.save(tmp_path / "two.blend")
    names = {path.name for path in tmp_path.glob("*.json")}
    assert names == {"two.velora.json", "two.Shot_2.velora.json"}


def test_a_level_that_cannot_be_written_does_not_fail_the_save(scene, tmp_path):
    kit.box()
    (tmp_path / "shot.velora.json").mkdir()
    kit.save(tmp_path / "shot.blend")
    assert (tmp_path / "shot.blend").is_file()
    assert "could not be written" in scene.velora.problems[0].cause


def test_scenery_is_what_a_render_shows(scene, tmp_path):
    crate = kit.box("Crate")
    kit.box("Wall", type="NONE")
    kit.box("Label", type="NONE").parent = crate
    kit.box("Guide", type="NONE").hide_render = True
    unused = bpy.data.collections.new("Unused")
    scene.collection.children.link(unused)
    unused.objects.link(bpy.data.objects.new("Spare", kit.box_mesh()))
    unused.hide_render = True
    assert {name: body.type for name, body in exported(tmp_path).items()} == {
        "Crate": "dynamic",
        "Wall": "static",
    }
    scene.velora.use_scenery = False
    assert set(exported(tmp_path)) == {"Crate"}


@pytest.mark.parametrize("ground", ["AUTO", "PLANE"])
@pytest.mark.parametrize("name", ["box", "cylinder", "cone", "capsule"])
def test_the_level_plays_like_the_timeline(tmp_path, name, ground):
    kit.floor(shape=ground).rotation_euler = (0.02, -0.01, 0)
    mesh = PRIMITIVES[name][0]()
    for vertex in mesh.vertices:
        vertex.co += Vector((0.3, 0.2, 0.1))
    thing = kit.add("Thing", mesh, (1, 2, 2), initial_spin=(0.2, 0.1, 0.3))
    thing.rotation_euler = (0.2, 0.1, 0.3)
    # It lands after 0.1 s, and is compared before rocking can magnify rounding errors.
    thing.location.z -= kit.world_points(thing)[:, 2].min() - 0.08
    start = exported(tmp_path)["Thing"].position
    world = load_world(tmp_path / "level.json")
    for _ in range(5 * 6):
        world.step_once()
    (body,) = (each for each in world.bodies if each.name == "Thing")
    assert body.position == pytest.approx(y_up(kit.position(thing, 7)), abs=0.002)
    assert start[1] - body.position[1] < 0.2  # free fall would be 0.31 m


def test_frames_are_those_of_blenders_gltf_export(tmp_path):
    for index, scale in enumerate([(1, 1, 1), (1, 2, 3), (1, -2, 3)]):
        obj = kit.box(f"Box {index}", (index, 2, 3))
        obj.rotation_euler, obj.scale = (0.3, 0.5 + index, 0.9), scale
    level = exported(tmp_path)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "level.glb"))
    data = (tmp_path / "level.glb").read_bytes()
    nodes = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["nodes"]
    assert len(nodes) == 3
    for node in nodes:
        body = level[node["name"]]
        assert body.position == pytest.approx(node["translation"], abs=1e-6)
        ours, theirs = (Quaternion(np.roll(q, 1)) for q in (body.rotation, node["rotation"]))
        assert abs(ours.dot(theirs)) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(
    ("path", "cause"),
    [("", "No file"), ("missing/level.json", "could not be written"), ("a.blend", "is JSON")],
)
def test_a_bad_path_is_refused(tmp_path, path, cause):
    kit.box()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.velora.export_world(filepath=path and str(tmp_path / path))
    assert not list(tmp_path.iterdir())


def test_a_backup_of_a_blend_is_not_exported_over(tmp_path):
    kit.box()
    backup = tmp_path / "shot.blend1"
    backup.write_text("yesterday's work")
    with pytest.raises(RuntimeError, match="not written over"):
        bpy.ops.velora.export_world(filepath=str(backup))
    assert backup.read_text() == "yesterday's work"
