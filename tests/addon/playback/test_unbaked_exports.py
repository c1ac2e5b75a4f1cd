"""Blender's exporters carry the motion at their defaults, with a bake or without one."""

import json
import struct

import bpy
import numpy as np
import pytest

from ..support import jointed, kit
from .test_playback import paddle_scene

FRAMES = (2, 9, 20, 30)
FORMATS = {
    "abc": (
        lambda path: bpy.ops.wm.alembic_export(filepath=path, as_background_job=False),
        lambda path: bpy.ops.wm.alembic_import(filepath=path, as_background_job=False),
    ),
    "usdc": (
        lambda path: bpy.ops.wm.usd_export(filepath=path, export_animation=True),
        lambda path: bpy.ops.wm.usd_import(filepath=path),
    ),
    "glb": (
        lambda path: bpy.ops.export_scene.gltf(filepath=path),
        lambda path: bpy.ops.import_scene.gltf(filepath=path),
    ),
    "fbx": (
        lambda path: bpy.ops.export_scene.fbx(filepath=path),
        lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
    ),
}


def extents(names):
    """By frame and by object, the bounds of its vertices. Exporters may reorder those."""
    rows = []
    for frame in FRAMES:
        kit.go(frame)
        found = (bpy.data.objects[name] for name in names)
        # USD may put a mesh that has children under an empty of its name.
        meshes = [obj if obj.data else bpy.data.objects[f"{obj.name}.001"] for obj in found]
        points = [kit.world_points(obj) for obj in meshes]
        rows.append([[each.min(axis=0), each.max(axis=0)] for each in points])
    return np.array(rows)


def round_trip(suffix, tmp_path):
    write, read = FORMATS[suffix]
    write(path := str(tmp_path / f"shot.{suffix}"))
    bpy.ops.wm.read_homefile(use_empty=True)
    read(path)


def shot():
    bpy.context.scene.frame_end = FRAMES[-1]
    paddle_scene()
    thrown = kit.tumbler("Thrown", use_release=True, release_frame=6)
    kit.key(thrown, "location", {1: (0, 6, 1), 6: (1, 6, 2)})
    label = kit.box("Label", (0, 0, 0.4), 0.1, "NONE")
    label.parent = bpy.data.objects["Tumbler"]
    for obj in bpy.context.scene.objects:
        obj.data.name = obj.name  # USD names an object after its mesh
    return ["Paddle", "Crate", "Tumbler", "Thrown", "Label"]


@pytest.mark.parametrize("state", ["never played", "played", "baked"])
@pytest.mark.parametrize("suffix", FORMATS)
def test_the_whole_shot_comes_back(tmp_path, suffix, state):
    wanted = extents(names := shot())
    if state == "never played":
        bpy.ops.wm.read_homefile(use_empty=True)
        shot()
    elif state == "baked":
        bpy.ops.velora.bake()
    round_trip(suffix, tmp_path)
    assert extents(names) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_export_leaves_the_preview_as_it_was(scene, tmp_path, suffix):
    wanted = extents(names := shot())
    FORMATS[suffix][0](str(tmp_path / f"shot.{suffix}"))
    assert kit.world_points(scene.objects["Crate"]).min(axis=0) == pytest.approx(wanted[-1, 1, 0])
    assert np.array_equal(extents(names), wanted)


@pytest.mark.parametrize("suffix", ["abc", "glb", "fbx"])
def test_a_ragdoll_comes_back(scene, tmp_path, suffix):
    scene.frame_end = FRAMES[-1]
    kit.floor()
    jointed.figure(with_skin=True)
    bpy.ops.velora.make_ragdoll(start_frame=1)
    wanted = extents(["Skin"])
    assert wanted[-1, 0, 1, 2] < 1.2
    round_trip(suffix, tmp_path)
    assert extents(["Skin"]) == pytest.approx(wanted, abs=2e-3)


def clips(tmp_path, **options):
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "shot.glb"), **options)
    data = (tmp_path / "shot.glb").read_bytes()
    gltf = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    return [clip["name"] for clip in gltf.get("animations", ())]


def test_the_users_own_clips_follow_the_scenes(scene, tmp_path):
    shot()
    assert clips(tmp_path) == ["Scene", "PaddleAction", "ThrownAction"]
    assert clips(tmp_path, export_animations=False) == []
    bpy.ops.velora.bake()
    assert clips(tmp_path) == ["Scene", "PaddleAction", "ThrownAction"]


def test_an_export_without_bodies_is_as_blender_makes_it(scene, tmp_path):
    shot()
    jointed.select(scene.objects["Paddle"])
    assert clips(tmp_path, use_selection=True) == ["PaddleAction"]
