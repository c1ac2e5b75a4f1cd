"""Convert to Plain Keys, and what exporters make of it."""

import bpy
import numpy as np
import pytest

from ..support import kit

FRAMES = range(1, 49)
CORNERS = np.array([(x, y, z, 1) for x in (-0.3, 0.3) for y in (-0.2, 0.2) for z in (-0.15, 0.15)])
NAMES = ["Euler", "Quaternion", "Thrown", "Child"]


@pytest.fixture
def shot(scene):
    scene.frame_end = FRAMES[-1]
    kit.floor()
    kit.tumbler("Euler", (0, 0, 1)).rotation_mode = "ZXY"
    turned = kit.tumbler("Quaternion", (2, 0, 1))
    turned.rotation_mode, turned.delta_location = "QUATERNION", (0, 0, 0.5)
    thrown = kit.tumbler("Thrown", use_release=True, release_frame=9)
    kit.key(thrown, "location", {1: (4, 0, 1), 9: (5, 0, 1)})
    kit.key(thrown, "color", {1: (1, 0, 0, 1), 9: (0, 1, 0, 1)})
    child = kit.tumbler("Child", (0, 2, 1))
    child.parent = kit.empty("Parent")
    # Tilted, so that the child cannot come to rest in gimbal lock, where FBX loses precision.
    child.parent.scale, child.parent.rotation_euler = (2, 2, 2), (0.3, 0, 1)
    return corners()


def corners():
    return (kit.matrices(FRAMES, NAMES) @ CORNERS.T)[..., :3, :]


def key_count(scene):
    return sum(len(kit.curves(scene.objects[name])[-1].keyframe_points) for name in NAMES)


def test_plain_keys_play_the_shot_with_nothing_of_velora(scene, shot):
    own = scene.objects["Thrown"].animation_data.action
    bpy.ops.velora.bake_to_keyframes()
    assert not scene.velora.is_baked
    assert corners() == pytest.approx(shot, abs=2e-5)
    with kit.addon_absent():
        assert corners() == pytest.approx(shot, abs=2e-5)
    for obj in map(scene.objects.get, NAMES):
        assert not any(obj.delta_location[:] + obj.delta_rotation_euler[:])
        assert not obj.animation_data.nla_tracks
    paths = {curve.data_path for curve in kit.curves(scene.objects["Thrown"])}
    assert paths == {"location", "rotation_euler", "color"}
    assert own.use_fake_user


@pytest.mark.parametrize(("tolerance", "most"), [(0.005, 160), (0.05, 90)])
def test_reduced_keys_stay_within_their_tolerance(scene, shot, tolerance, most):
    bpy.ops.velora.bake_to_keyframes(tolerance=tolerance)
    assert tolerance / 4 < np.linalg.norm(corners() - shot, axis=-2).max() <= tolerance
    assert key_count(scene) < most


def gltf(path):
    # Before 4.4 each object needs an action of its own, which by default becomes its own clip.
    merged = {"export_animation_mode": "ACTIVE_ACTIONS"} if bpy.app.version < (4, 4) else {}
    bpy.ops.export_scene.gltf(filepath=f"{path}.glb", **merged)
    return lambda: bpy.ops.import_scene.gltf(filepath=f"{path}.glb")


def fbx(path):
    takes = {"bake_anim_use_nla_strips": False, "bake_anim_use_all_actions": False}
    bpy.ops.export_scene.fbx(filepath=f"{path}.fbx", bake_anim_simplify_factor=0, **takes)
    return lambda: bpy.ops.import_scene.fbx(filepath=f"{path}.fbx", anim_offset=0)


def alembic(path):
    bpy.ops.wm.alembic_export(filepath=f"{path}.abc", as_background_job=False)
    return lambda: bpy.ops.wm.alembic_import(filepath=f"{path}.abc", as_background_job=False)


@pytest.mark.parametrize("export", [gltf, fbx, alembic])
@pytest.mark.parametrize("tolerance", [0, 0.02])
def test_plain_keys_survive_an_export(shot, tmp_path, export, tolerance):
    bpy.ops.velora.bake_to_keyframes(tolerance=tolerance)
    load = export(tmp_path / "shot")
    bpy.ops.wm.read_homefile(use_empty=True)
    load()
    assert np.linalg.norm(corners() - shot, axis=-2).max() <= tolerance + 1e-4


def test_a_driver_on_the_location_is_refused_before_anything_changes(scene):
    kit.box().driver_add("location", 0)
    with pytest.raises(RuntimeError, match='"Box" has a driver'):
        bpy.ops.velora.bake_to_keyframes()
    assert not scene.velora.is_baked


@pytest.mark.parametrize("path", ["location", "delta_location"])
@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
def test_the_users_motion_before_and_after_the_range_is_kept(scene, path, mode):
    scene.frame_start, scene.frame_end = 20, 40
    body = kit.box(use_release=True, release_frame=25)
    kit.key(body, path, {-4: (-9, 0, 3), 25: (0, 0, 3)})
    body.rotation_mode = mode
    held = kit.box("Held", use_release=True, release_frame=100)
    kit.key(held, "location", {1: (0, 9, 0), 60: (7, 9, 0)})
    kit.key(held, "rotation_euler", {1: (0, 0, 0), 60: (0, 0, 20)})
    frames = [-4, 1, 19, 20, 30, 40]
    scene.velora.use_preview = False
    later = kit.matrices([41, 50, 50.5, 60], ["Held"])
    scene.velora.use_preview = True
    wanted = kit.matrices(frames)
    bpy.ops.velora.bake_to_keyframes()
    assert kit.matrices(frames) == pytest.approx(wanted, abs=1e-4)
    assert kit.matrices([41, 50, 50.5, 60], ["Held"]) == pytest.approx(later, abs=1e-4)


def test_a_key_set_by_hand_on_the_bake_is_carried_over(scene):
    scene.frame_end = 20
    cube = kit.box()
    bpy.ops.velora.bake()
    kit.go(10.5)
    cube.delta_location.y = 7
    cube.keyframe_insert("delta_location", index=1, frame=10.5)
    bpy.ops.velora.bake_to_keyframes()
    assert kit.position(cube, 10.5)[1] == 7
