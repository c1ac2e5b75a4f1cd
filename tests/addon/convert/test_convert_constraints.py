"""Converted constraints against Blender's own simulation of the same scene."""

import math

import bpy
import numpy as np
import pytest

from velora_addon._convert.rigid_bodies import convert_rigid_bodies

from ..support import kit, marks
from ..support.bullet import constraint, rigid
from ..support.jointed import gaps, select, turn


def limit(axis, lower=-0.2, upper=0.6):
    return {f"use_limit_{axis}": True, f"limit_{axis}_lower": lower, f"limit_{axis}_upper": upper}


def locked(way):
    return {key: v for axis in "xyz" for key, v in limit(f"{way}_{axis}", 0, 0).items()}


LOCKED = locked("lin") | locked("ang")


def pair(place=(0, 0, 0), gravity=(0, 0, -10), damping=0.0):
    bpy.context.scene.gravity = gravity
    made = []
    for name, kind, location in (("Post", "PASSIVE", (0, 0, 9)), ("Body", "ACTIVE", place)):
        made.append(kit.box(name, location, 0.5, "NONE"))
        select(made[-1])
        bpy.ops.rigidbody.object_add(type=kind)
        rigid = made[-1].rigid_body
        rigid.mass, rigid.linear_damping, rigid.angular_damping = 2, damping, damping
        rigid.collision_shape = "BOX"
    return made


def both(body, frames):
    """By frame its position and its turn: in Blender's simulation, and then in Velora's."""
    runs = []
    for _ in range(2):
        runs.append([[*kit.position(body, frame), *turn(body)] for frame in range(1, frames + 1)])
        kit.go(1)
        bpy.ops.velora.convert_rigid_bodies()
    return np.array(runs)


ABOUT_X, ABOUT_Y, ABOUT_Z = ((0, 1, 0), (0, 0, 5)), ((0, 0, 1), (5, 0, 0)), ((1, 0, 0), (0, 5, 0))
STOPS = {
    "fixed": ("FIXED", ((0.3, 0, 0), (0, 0, -5)), {}),
    "hinge": ("HINGE", ABOUT_Z, limit("ang_z")),
    "slider": ("SLIDER", ((0, 0, 0), (5, 1, 1)), limit("lin_x")),
    "piston": ("PISTON", ((0, 1, 0), (5, 0, 5)), limit("lin_x") | limit("ang_x")),
    "generic x": ("GENERIC", ABOUT_X, LOCKED | limit("ang_x")),
    "generic y": ("GENERIC", ABOUT_Y, LOCKED | limit("ang_y")),
    "generic z": ("GENERIC", ABOUT_Z, LOCKED | limit("ang_z")),
    "generic travel": (
        "GENERIC",
        ((0, 0, 0), (5, -5, 5)),
        LOCKED | limit("lin_y") | limit("lin_z"),
    ),
    "sprung": ("GENERIC_SPRING", ABOUT_Z, LOCKED | limit("ang_z")),
}


@pytest.mark.parametrize("is_swapped", [False, True])
@pytest.mark.parametrize("name", STOPS)
def test_a_body_comes_to_the_same_stop(name, is_swapped):
    kind, (place, gravity), settings = STOPS[name]
    post, body = pair(place, gravity, damping=0.9)
    constraint(kind, *((body, post) if is_swapped else (post, body)), **settings)
    theirs, ours = both(body, 60)
    assert ours[-1] == pytest.approx(theirs[-1], abs=0.01)


def test_a_point_swings_alike():
    post, body = pair((0.5, 0, -1))
    constraint("POINT", post, body)
    theirs, ours = both(body, 30)
    assert np.abs(ours - theirs).max() < 0.02


def test_limits_the_wrong_way_round_stay_no_limits():
    post, body = pair(gravity=(2, 0, 0))
    constraint("SLIDER", post, body, **limit("lin_x", 0.3, -0.3))
    theirs, ours = both(body, 25)
    assert ours[-1, 0] == pytest.approx(theirs[-1, 0], abs=0.01)
    assert ours[-1, 0] > 0.9


@pytest.mark.parametrize(("kind", "damping"), [("SPRING1", 0.5), ("SPRING2", 0.5), ("SPRING2", 5)])
def test_a_spring_bounces_alike(kind, damping):
    post, body = pair()
    spring = {"use_spring_z": True, "spring_stiffness_z": 100, "spring_damping_z": damping}
    constraint("GENERIC_SPRING", post, body, spring_type=kind, **spring)
    theirs, ours = both(body, 30)
    assert np.abs(ours - theirs).max() < 0.015


@pytest.mark.parametrize("kind", ["SPRING1", "SPRING2"])
def test_a_torsion_spring_gives_alike(kind):
    post, body = pair((0, 0.05, 0), (0, 0, 5), damping=0.99)
    spring = {"use_spring_ang_x": True, "spring_stiffness_ang_x": 5, "spring_damping_ang_x": 0.1}
    constraint("GENERIC_SPRING", post, body, spring_type=kind, **spring, **locked("lin"))
    theirs, ours = both(body, 72)
    assert [ours[-1, 3], theirs[-1, 3]] == pytest.approx([0.1, 0.1], abs=0.003)


@pytest.mark.parametrize("most", [0.1, 1000])
def test_a_motor_drives_alike_whether_or_not_it_is_at_its_limit(most):
    post, body = pair(gravity=(0, 0, 0))
    motor = {"use_motor_lin": True, "motor_lin_max_impulse": 10 * most, "use_motor_ang": True}
    constraint(
        "MOTOR", post, body, **motor, motor_ang_max_impulse=most, motor_ang_target_velocity=2
    )
    theirs, ours = both(body, 25)
    assert ours[-1] == pytest.approx(theirs[-1], abs=0.01)


@pytest.mark.parametrize("speed", [1, -1])
@pytest.mark.parametrize(
    ("kind", "lower", "upper", "is_stopped"),
    [
        ("HINGE", 0, 360, False),
        ("HINGE", -360, 360, False),
        ("HINGE", 330, 360, True),
        ("HINGE", -360, -300, True),
        ("GENERIC", -180, 180, False),
        ("GENERIC", -270, 270, False),
        ("GENERIC", 0, 360, True),
        ("GENERIC", 330, 360, True),
    ],
)
def test_angle_limits_wrap_around_as_in_blender(kind, lower, upper, is_stopped, speed):
    post, body = pair(gravity=(0, 0, 0))
    constraint(kind, post, body, **LOCKED | limit("ang_z", *np.radians([lower, upper])))
    motor = constraint("MOTOR", post, body, use_motor_ang=True, motor_ang_target_velocity=2 * speed)
    motor.rotation_euler.y = math.pi / 2
    theirs, ours = np.unwrap(both(body, 60)[..., 5])
    assert ours[-1] == pytest.approx(theirs[-1], abs=0.03)
    assert (abs(ours[-1]) < 1.1) == is_stopped


@pytest.mark.parametrize("is_active", [False, True])
def test_a_body_with_no_vertices_is_an_anchor_without_a_collider(scene, is_active):
    post, body = pair((1, 0, 0))
    anchor = post
    if is_active:
        anchor = rigid(kit.box("Link"), collision_shape="BOX", collision_collections=[False] * 20)
        constraint("POINT", post, anchor)
    anchor.data.clear_geometry()
    constraint("POINT", anchor, body)
    theirs, ours = both(body, 12)
    assert np.abs(ours - theirs)[:, :3].max() < 0.02
    assert ours[-1, 2] < -0.5
    assert not scene.velora.problems
    assert bpy.ops.velora.bake() == {"FINISHED"}


@pytest.mark.parametrize("axis", ["z", "ang_x"])
def test_a_spring_too_stiff_for_blender_gives_as_it_did_there(axis):
    post, body = pair((0, 0.05, 0), (0, 0, -100), damping=0.99)
    spring = {f"spring_stiffness_{axis}": 1e6, f"spring_damping_{axis}": 0.5}
    free = {"use_limit_lin_z" if axis == "z" else "use_limit_ang_x": False}
    constraint("GENERIC_SPRING", post, body, **LOCKED | free | spring, **{f"use_spring_{axis}": 1})
    theirs, ours = both(body, 30)
    column = 2 if axis == "z" else 3
    assert theirs[-1, column] < -0.02
    assert ours[-1, column] == pytest.approx(theirs[-1, column], rel=0.05)


@pytest.mark.parametrize("disable_collisions", [False, True])
@pytest.mark.parametrize(
    "off", [{"enabled": False}, {"use_breaking": True, "breaking_threshold": 0}]
)
def test_disable_collisions_holds_while_a_constraint_is_off(disable_collisions, off):
    post, body = pair((0, 0, 10))
    constraint("FIXED", post, body, disable_collisions=disable_collisions, **off)
    theirs, ours = both(body, 20)
    assert (theirs[-1, 2] < 9) == disable_collisions
    assert ours[-1, 2] == pytest.approx(theirs[-1, 2], abs=0.02)


def test_a_driven_motor_carries_over():
    post, body = pair(gravity=(0, 0, 0))
    motor = constraint("MOTOR", post, body, use_motor_lin=True, motor_lin_max_impulse=1000)
    path = "rigid_body_constraint.motor_lin_target_velocity"
    motor.driver_add(path).driver.expression = "frame / 10"
    theirs, ours = both(body, 25)
    assert theirs[-1, 0] < -1
    assert np.abs(ours - theirs).max() < 0.01


def test_a_constraint_outside_the_world_is_off(scene):
    post, body = pair()
    constraint("POINT", post, body).rigid_body_constraint.enabled = False
    outside = constraint("FIXED", post, body)
    scene.rigidbody_world.constraints.objects.unlink(outside)
    theirs, ours = both(body, 13)
    assert ours[-1, 2] == pytest.approx(theirs[-1, 2], abs=0.02)
    assert (outside.velora.joint.type, outside.velora.joint.enabled) == ("FIXED", False)


def test_a_hinge_and_a_keyed_motor_work_together():
    post, body = pair((0.5, 0, 0))
    constraint("HINGE", post, body)
    motor = constraint("MOTOR", post, body, use_motor_ang=True, motor_ang_max_impulse=1000)
    motor.rotation_euler.y = math.pi / 2
    kit.key(motor, "rigid_body_constraint.motor_ang_target_velocity", {1: 0, 13: 1})
    theirs, ours = both(body, 37)
    assert ours[-1] == pytest.approx(theirs[-1], abs=0.03)
    assert ours[-1, 5] == pytest.approx(1.25, abs=0.01)


@pytest.mark.parametrize(("substeps", "speed"), [(10, 1), (4, 0.5)])
@pytest.mark.parametrize("share", [0.9, 1.1])
def test_a_breaking_threshold_bears_the_same_weight(scene, share, substeps, speed):
    post, body = pair()
    world = scene.rigidbody_world
    world.substeps_per_frame, world.time_scale = substeps, speed
    impulse = 2 * 10 * speed / 24 / substeps
    constraint("FIXED", post, body, use_breaking=True, breaking_threshold=share * impulse)
    theirs, ours = both(body, 13)
    assert (ours[-1, 2] < -0.1) == (theirs[-1, 2] < -0.1) == (share < 1)


@pytest.mark.parametrize("substeps", [10, 2])
@pytest.mark.parametrize("share", [0.8, 1.2])
def test_a_breaking_threshold_bears_the_same_blow(scene, share, substeps):
    post, body = pair(gravity=(0, 0, 0))
    scene.rigidbody_world.substeps_per_frame = substeps
    constraint("FIXED", post, body, use_breaking=True, breaking_threshold=share * 2 * 3)
    bpy.ops.velora.convert_rigid_bodies()
    body.velora.initial_velocity = (3, 0, 0)
    assert (kit.position(body, 25)[0] > 0.1) == (share < 1)


def test_a_keyed_constraint_lets_go_at_the_same_frame():
    post, body = pair()
    kit.key(constraint("FIXED", post, body), "rigid_body_constraint.enabled", {1: True, 10: False})
    theirs, ours = both(body, 20)
    assert np.abs(ours - theirs).max() < 0.01


def test_keys_on_a_limit_change_sides_with_it(scene):
    post, body = pair(*ABOUT_Z)
    hinge = constraint("HINGE", post, body, **limit("ang_z"))
    kit.key(hinge, "rigid_body_constraint.limit_ang_z_lower", {10: -0.1, 12: -0.3})
    assert "keys on its limits" in convert_rigid_bodies(scene).problems[0].cause
    assert [turn(body, frame)[2] for frame in (9, 30)] == pytest.approx([0.1, 0.3], abs=1e-3)


def test_what_is_not_carried_over_is_reported_and_a_second_run_keeps_tuning(scene):
    post, body = pair()
    lone, keyed = constraint("HINGE", body, None), constraint("HINGE", post, body)
    kit.key(keyed, "rigid_body_constraint.disable_collisions", {1: True, 9: False})
    causes = {p.objects: p.cause for p in convert_rigid_bodies(scene).problems}
    assert "lacks a rigid body" in causes[lone.name,]
    assert "Disable Collisions" in causes[keyed.name,]
    assert lone.velora.joint.type == "NONE"
    keyed.velora.joint.type = "BALL"
    bpy.ops.velora.convert_rigid_bodies()
    assert keyed.velora.joint.type == "BALL"


@marks.needs_shared
@pytest.mark.parametrize("is_weakened", [False, True])
def test_the_armory_ragdoll_falls_in_one_piece_unless_a_joint_is_overloaded(is_weakened):
    scene = kit.reopen(kit.SHARED_SCENES / "armory_ragdoll.blend")
    bpy.ops.velora.convert_rigid_bodies()
    if is_weakened:
        scene.objects["J0.001"].velora.joint.break_force = 5
    widest = gaps(range(2, 101, 2)).max(axis=0)
    assert len(widest) == 14
    assert kit.position(scene.objects["JHead"], 100)[2] < 1
    assert [each.joint for each in scene.velora.breaks] == ["J0.001"] * is_weakened
    assert (widest > 0.005).sum() == is_weakened
    assert not [each for each in scene.velora.problems if each.severity != "NOTICE"]
