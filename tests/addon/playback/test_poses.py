"""However an object is set up, its mesh is drawn where the simulation has it."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Quaternion

from velora_addon._model import spatial

from ..support import kit

ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def parented(obj, scale=(1, 1, 1), parent=None):
    obj.parent = parent or kit.empty("Parent", (1, -2, 0.5))
    obj.parent.rotation_euler, obj.parent.scale = (0.3, -0.5, 1.1), scale
    return obj.parent


def with_deltas(obj):
    obj.delta_location, obj.delta_scale = (0.5, 1, -2), (1, 2, 1)
    obj.delta_rotation_euler, obj.delta_rotation_quaternion = (0.2, 0.9, -0.4), (2, 1, 0.5, -1)


def with_quaternion_deltas(obj):
    obj.rotation_mode = "QUATERNION"
    with_deltas(obj)


def under_an_animated_parent(obj):
    parent = parented(obj)
    kit.key(parent, "location", {1: (0, 0, 0), 30: (4, 1, 2)})
    kit.key(parent, "rotation_euler", {1: (0, 0, 0), 30: (1, 2, 3)})


def under_two_dynamic_ancestors(obj):
    link = parented(obj, (2, 2, 2))
    parent = parented(link, parent=kit.tumbler("Carrier", (20, 0, 0), initial_spin=(-4, 1, 0)))
    parented(parent, parent=kit.tumbler("Root", (40, 0, 0), initial_velocity=(0, 9, 0)))


def on_a_bone(obj):
    bpy.ops.object.armature_add(location=(1, 1, 1))
    rig = bpy.context.object
    obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", "Bone"
    kit.key(rig, 'pose.bones["Bone"].rotation_quaternion', {1: (1, 0, 0, 0), 30: (1, 1, 0, 1)})


def held_by_a_constraint(obj):
    hand = kit.empty("Hand")
    obj.constraints.new("CHILD_OF").target = hand
    bpy.context.view_layer.update()
    kit.key(hand, "rotation_euler", {1: (0.5, 0, 0), 30: (1, 2, 3)})


def with_a_cancelled_uneven_parent(obj):
    parent = parented(obj, (1, 2, 3))
    obj.matrix_parent_inverse = parent.matrix_basis.inverted()


def with_keyed_axis_angle(obj):
    obj.rotation_mode = "AXIS_ANGLE"
    kit.key(obj, "rotation_axis_angle", {1: (0.5, 0, 1, 1), 30: (4, 1, 0, 1)})


def under_an_uneven_dynamic_parent(obj):
    parented(obj, (1, 2, 3), kit.tumbler("Carrier", (20, 0, 0)))


def tracking_a_body(obj):
    obj.constraints.new("TRACK_TO").target = kit.tumbler("Mark", (9, 0, 0), initial_spin=(0, 0, 0))


def under_a_parent_that_follows_a_body(obj):
    parented(obj).constraints.new("COPY_LOCATION").target = kit.tumbler("Mark", (9, 0, 0))


def kept_above_ground(obj):
    limit = obj.constraints.new("LIMIT_LOCATION")
    limit.use_min_z, limit.min_z = True, 2.5


def with_a_driven_delta(obj):
    obj.driver_add("delta_location", 0).driver.expression = "frame / 10"


def on_three_vertices(obj):
    obj.parent, obj.parent_type = kit.tumbler("Carrier", (9, 0, 0)), "VERTEX_3"
    obj.parent_vertices = (0, 1, 2)


MODES = (*ORDERS, "QUATERNION", "AXIS_ANGLE")
SET_UPS = {
    **{mode: lambda o, m=mode: setattr(o, "rotation_mode", m) for mode in MODES},
    "keyed axis angle": with_keyed_axis_angle,
    "uneven parent": lambda obj: parented(obj, (3, 1, 0.5)),
    "mirrored uneven parent": lambda obj: parented(obj, (3, -1, 0.5)),
    "uneven dynamic parent": under_an_uneven_dynamic_parent,
    "track to a body": tracking_a_body,
    "parent follows a body": under_a_parent_that_follows_a_body,
    "limit": kept_above_ground,
    "driven delta": with_a_driven_delta,
    "vertex parent": on_three_vertices,
    "mirrored": lambda obj: setattr(obj, "scale", (1, -2, 0.5)),
    "deltas": with_deltas,
    "quaternion deltas": with_quaternion_deltas,
    "keyed": lambda obj: kit.key(obj, "rotation_euler", {1: (0, 1, 0), 30: (2, 0, 1)}),
    "keyed deltas": lambda obj: kit.key(obj, "delta_location", {1: (1, 0, 0), 30: (0, 5, 0)}),
    "scaled parent": lambda obj: parented(obj, (3, 3, 3)),
    "mirrored parent": lambda obj: parented(obj, (2, -2, 2)),
    "cancelled uneven parent": with_a_cancelled_uneven_parent,
    "animated parent": under_an_animated_parent,
    "dynamic ancestors": under_two_dynamic_ancestors,
    "bone": on_a_bone,
    "child of": held_by_a_constraint,
}


@pytest.mark.parametrize("name", SET_UPS)
def test_it_moves_like_a_plain_twin_live_baked_and_keyed(scene, tmp_path, name):
    scene.frame_end = 30
    obj = kit.tumbler()
    obj.rotation_euler = (0.1, 0.7, -0.3)
    SET_UPS[name](obj)
    scene.velora.use_preview = False
    kit.go(1)
    rest, blocks = kit.channels(obj), (len(bpy.data.objects) + 1, len(bpy.data.actions))
    own = obj.constraints.keys(), obj.rotation_axis_angle[:]
    # The twin has the same vertices in the world, and no transform at all.
    twin = kit.tumbler("Twin", (0, 0, 0), layers=[layer == 1 for layer in range(32)])
    twin.velora.collides_with = twin.velora.layers
    twin.data.transform(Matrix(kit.matrix(obj).tolist()))
    scene.velora.use_preview = True

    def assert_like_twin():
        obj, twin = bpy.data.objects["Tumbler"], bpy.data.objects["Twin"]
        for frame in (25, 1, 2, 12):
            kit.go(frame)
            assert kit.world_points(obj) == pytest.approx(kit.world_points(twin), abs=1e-4)
        assert np.abs(kit.matrix(twin) - np.eye(4)).max() > 0.5

    assert_like_twin()
    assert not [each for each in scene.velora.problems if each.severity != "NOTICE"]
    for _ in range(2):
        bpy.ops.velora.bake()
        assert_like_twin()
    kit.save(tmp_path / "shot.blend")
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        assert_like_twin()
        kit.save(tmp_path / "shot.blend")

    scene = kit.reopen(tmp_path / "shot.blend")
    assert not scene.velora.is_bake_stale
    scene.velora.use_preview = False
    bpy.ops.velora.clear_bake()
    kit.go(1)
    obj = scene.objects["Tumbler"]
    assert kit.channels(obj) == rest
    assert (obj.constraints.keys(), obj.rotation_axis_angle[:]) == own
    assert (len(bpy.data.objects), len(bpy.data.actions)) == blocks

    if name == "driven delta":  # which plain keys refuse
        return
    bpy.ops.velora.bake_to_keyframes()
    kit.save(tmp_path / "keyed.blend")
    kit.reopen(tmp_path / "keyed.blend")
    assert_like_twin()


@pytest.mark.parametrize("is_baked", [False, True])
def test_an_axis_angle_body_turns_evenly_between_frames(scene, is_baked):
    scene.frame_end = 60
    kit.box(initial_spin=(0, 9, 0)).rotation_mode = "AXIS_ANGLE"
    if is_baked:
        bpy.ops.velora.bake()
    frames = np.arange(1.5, 60)
    x_axes = kit.matrices(frames)[:, 0, :3, 0]
    angles = np.unwrap(np.arctan2(-x_axes[:, 2], x_axes[:, 0]))
    assert angles == pytest.approx(9 * (frames - 1) / 24, abs=0.01)


@pytest.mark.parametrize("is_baked", [False, True])
def test_a_body_follows_its_constraint_until_it_is_released(scene, is_baked):
    scene.frame_start, scene.frame_end, scene.use_gravity = 5, 30, False
    hand, ball = kit.empty("Hand"), kit.box(use_release=True, release_frame=11)
    kit.key(hand, "location", {1: (0, 0, 0), 13: (12, 0, 0), 30: (12, 9, 0)})
    ball.constraints.new("COPY_TRANSFORMS").target = hand
    if is_baked:
        bpy.ops.velora.bake()
    for frame in (2, 4.5, 5, 8, 11, 25):
        assert kit.position(ball, frame) == pytest.approx((frame - 1, 0, 0), abs=1e-4)


def test_a_small_body_keeps_its_precision_far_from_the_origin():
    kit.floor().location = (1000, 1000, 0)
    die = kit.box("Die", (1000, 1000, 0.1), size=0.02)
    assert kit.position(die, 72) == pytest.approx((1000, 1000, 0.01), abs=2e-4)


@pytest.mark.parametrize("order", ORDERS)
def test_eulers_agree_with_blender_and_stay_continuous_through_gimbal_lock(order):
    middle = np.eye(3)["XYZ".index(order[1])]
    for axis in (middle, np.array([1.0, 2.0, 3.0])):
        previous = np.zeros(3)
        for degrees in range(0, 1080, 5):
            half = np.radians(degrees) / 2
            rotation = np.array([*axis / np.linalg.norm(axis) * np.sin(half), np.cos(half)])
            angles = spatial.to_euler(rotation, order, previous)
            expected = np.array(Quaternion(np.roll(rotation, 1)).to_matrix())
            assert np.array(Euler(angles, order).to_matrix()) == pytest.approx(expected, abs=1e-5)
            assert np.abs(angles - previous).max() < (0.1 if axis is middle else 1.6)
            previous = angles
