"""Joints in a world: breaking, colliding, sleeping, being edited, refused and saved."""

import copy
import json
import math
from pathlib import Path

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CharacterController,
    ConeTwistJoint,
    DistanceJoint,
    FixedJoint,
    GlueJoint,
    HingeJoint,
    InvalidValueError,
    InvalidWorldError,
    JointDrive,
    JointFrame,
    OrientationDrive,
    RigidBody,
    SixDofJoint,
    SliderJoint,
    TargetJoint,
    world_from_json,
)

from ..support.linkages import X, Y, add_chain, gap, line, workshop
from ..support.old_files import assert_loads_as
from ..support.scenes import G, ball, crate, floor, run, steps, world_with

VERSION_2 = Path(__file__).parents[1] / "world_json" / "version_2.velora.json"


def test_an_overloaded_joint_is_removed_then_marked_and_reported():
    box = crate()
    world, heard = world_with(box, hz=60), []
    joint = world.add(FixedJoint(box, break_force=50))
    world.on("joint_break", lambda e: heard.append((e, e.joint.broken, world.joints, box.joints)))
    run(world, 0.2)
    ((event, *state),) = heard
    assert state == [True, (), ()]
    assert event.joint is joint
    assert event.force == joint.force == pytest.approx((0, 10 * G, 0), rel=0.01)
    assert box.velocity.y == pytest.approx(-G * 0.2 + 5 / 60, abs=0.03)
    joint.break_force = math.inf
    assert not world.add(joint).broken
    run(world, 1.5)
    assert box.position.y == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize(("limit", "load"), [("break_force", 10 * G), ("break_torque", 20 * G)])
@pytest.mark.parametrize(("share", "breaks"), [(0.97, True), (1.03, False)])
def test_a_joint_breaks_at_its_limit_and_not_before(limit, load, share, breaks):
    world = world_with(box := crate(2, 0))
    joint = world.add(FixedJoint(box, anchor=(0, 0, 0), **{limit: share * load}))
    run(world, 1)
    assert joint.broken == breaks


def test_a_weak_joint_takes_little_from_what_breaks_it():
    world = world_with(shot := ball(velocity=(100, 0, 0)), gravity=0)
    joint = world.add(FixedJoint(shot, break_force=120))
    run(world, 0.1)
    assert joint.broken
    assert shot.velocity.x == pytest.approx(99, abs=0.01)


def test_a_chain_parts_at_its_weakest_link_only():
    world = world_with()
    add_chain(world, line(10, 0.3), load=300, break_force=20_000)
    joints = world.joints
    joints[6].break_force = 2000
    run(world, 1)
    assert [joint.broken for joint in joints] == [index == 6 for index in range(11)]


@pytest.mark.parametrize("to_world", [False, True])
@pytest.mark.parametrize(
    ("force", "lever", "breaks"),
    [
        ((0, 950, 0), 0, False),
        ((0, 1050, 0), 0, True),
        ((0, -1e6, 0), 0, False),
        ((1050, 0, 0), 0, True),
        ((1500, -1000, 0), 0, False),
        ((1700, -1000, 0), 0, True),
        ((150, 0, 0), 1, False),
        ((180, 0, 0), 1, True),
    ],
)
def test_glue_breaks_by_its_stress_and_never_by_pressure(force, lever, breaks, to_world):
    ground, box = crate(0, -0.5, static=True), crate()
    pair, axis = ([box], -Y) if to_world else ([ground, box], Y)
    world = world_with(*pair, gravity=0)
    glue = world.add(GlueJoint(*pair, anchor=(0, 0, 0), axis=axis, area=1, strength=1000))
    for _ in steps(world, 0.2):
        box.apply_force(force, (0, lever, 0))
    assert glue.broken == breaks


@pytest.mark.parametrize(
    ("setting", "start", "collides"),
    [
        (True, 1.5, True),
        (False, 1.5, False),
        ("unless_overlapping", 1.0, True),
        ("unless_overlapping", 0.9, False),
    ],
)
def test_jointed_bodies_collide_as_they_are_told(setting, start, collides):
    base, box = crate(0, 0, static=True), crate(0, start)
    world = world_with(base, box)
    joint = world.add(SliderJoint(base, box, axis=Y, limits=(-start, 1), collide_connected=setting))
    run(world, 1.5)
    assert joint.collide_connected == collides
    assert box.position.y == pytest.approx(1 if collides else 0, abs=0.003)


def test_jointed_bodies_that_start_overlapping_do_not_fight_their_joint():
    hub, arm = ball(0, 0, static=True), ball(0.7, 0)
    world = world_with(hub, arm)
    joint = world.add(ConeTwistJoint(hub, arm, break_force=10 * G))
    run(world, 0.4)
    assert max(arm.position.y for _ in steps(world, 1)) == pytest.approx(0, abs=0.01)
    assert not joint.broken


def test_bodies_collide_again_only_when_nothing_keeps_them_apart():
    base, box = crate(0, 0, static=True), crate(0, 1)
    world = world_with(base, box)
    first, second = (
        world.add(SliderJoint(base, box, axis=Y, collide_connected=False)) for _ in range(2)
    )

    def falls_through():
        box.position, box.velocity = (0, 1, 0), (0, 0, 0)
        run(world, 0.3)
        return box.position.y < 0.9

    world.set_collisions_between(base, box, False)
    world.set_collisions_between(base, box, True)
    world.remove(first)
    assert falls_through()
    second.enabled = False
    assert not falls_through()
    second.enabled = True
    world.set_collisions_between(base, box, False)
    world.remove(second)
    assert falls_through()
    world.set_collisions_between(base, box, True)
    assert not falls_through()


def hanging_pair(**hook_options):
    hook, upper, lower = RigidBody(**hook_options), ball(0, -2), ball(0, -4)
    world = world_with(hook, upper, lower)
    joints = world.add(DistanceJoint(hook, upper)), world.add(DistanceJoint(upper, lower))
    run(world, 1)
    assert (upper.is_sleeping, lower.is_sleeping) == (True, True)
    return world, hook, upper, lower, joints


@pytest.mark.parametrize(
    "disturb",
    [
        lambda world, hook, upper, joints: upper.apply_impulse(X),
        lambda world, hook, upper, joints: hook.move_to(X),
        lambda world, hook, upper, joints: hook.set_pose(X),
        lambda world, hook, upper, joints: setattr(hook, "type", "dynamic"),
        lambda world, hook, upper, joints: setattr(joints[0], "length", 1),
        lambda world, hook, upper, joints: setattr(joints[0], "enabled", False),
        lambda world, hook, upper, joints: world.remove(joints[0]),
        lambda world, hook, upper, joints: world.remove(hook),
        lambda world, hook, upper, joints: world.remove(upper),
    ],
)
def test_jointed_bodies_wake_together(disturb):
    world, hook, upper, lower, joints = hanging_pair(kinematic=True)
    disturb(world, hook, upper, joints)
    world.step_once()
    assert not lower.is_sleeping


def test_a_hook_that_is_aimed_at_where_it_is_lets_its_load_sleep():
    world, hook, _, lower, joints = hanging_pair(kinematic=True)
    for _ in steps(world, 0.2):
        hook.move_to((0, 0, 0))
        joints[0].length = 2
        assert lower.is_sleeping
    assert joints[0].tension == pytest.approx(2 * G, rel=1e-3)


def test_a_body_stays_awake_while_its_partner_must():
    world, _, upper, lower, _ = hanging_pair(static=True)
    upper.can_sleep = False
    run(world, 2)
    assert not lower.is_sleeping


def test_a_winch_lifts_a_heavy_load():
    world = world_with(load := crate(0, -5, mass=2000))
    rope = world.add(DistanceJoint(load, slack=True))
    for time in steps(world, 3):
        rope.length = 5 - min(time, 2)
    assert load.position.y == pytest.approx(-3, abs=0.002)


def test_a_load_follows_an_animated_hook():
    hook, load = RigidBody(kinematic=True), crate(1, 0, mass=500)
    world = world_with(hook, load)
    joint = world.add(FixedJoint(hook, load, anchor=(0.5, 0, 0)))
    for time in steps(world, 2):
        hook.move_to((3 * math.sin(2 * time), time, 0), (0, math.sin(time), 0, math.cos(time)))
        assert gap(joint) < 0.003


def test_a_character_tows_a_cart():
    player = CharacterController(position=(0, 0.9, 0))
    cart = crate(-2, friction=0.2)
    world = world_with(floor(), player, cart)
    rope = world.add(DistanceJoint(player.body, cart, slack=True))
    player.set_intent(1, 0)
    run(world, 3)
    assert player.position.x > 10
    assert rope.distance == pytest.approx(rope.length, abs=0.01)


def test_a_body_takes_its_joints_with_it_and_they_can_come_back():
    world, _, upper, lower, joints = hanging_pair(static=True)
    assert upper.joints == joints == world.joints
    world.remove(upper)
    assert world.joints == lower.joints == ()
    assert [(joint.world, joint.broken) for joint in joints] == [(None, False)] * 2
    with pytest.raises(InvalidWorldError, match="must be added first"):
        world.add(joints[0])
    for item in (upper, *joints):
        world.add(item)
    run(world, 1)
    assert lower.position.y == pytest.approx(-4, abs=1e-3)
    world.dispose()
    assert world.joints == ()


def test_a_listener_may_remove_the_joint_that_broke_and_its_body():
    world = world_with(box := crate())
    world.add(FixedJoint(box, break_force=1))
    world.add(HingeJoint(box, break_force=1))
    world.on("joint_break", lambda event: (world.remove(event.joint), world.remove(box)))
    run(world, 0.1)
    assert (world.bodies, world.joints) == ((), ())


def test_a_joint_between_two_immovable_bodies_waits_until_one_can_move():
    a, b = crate(static=True), crate(2, kinematic=True, velocity=(0, 0, 0))
    world = world_with(a, b)
    joint = world.add(FixedJoint(a, b, anchor=b.position, break_force=200))
    run(world, 0.1)
    assert joint.force == (0, 0, 0)
    b.kinematic = False
    run(world, 0.5)
    assert joint.force == pytest.approx((0, 10 * G, 0), abs=0.1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda a, b: FixedJoint(a, a), "twice"),
        (lambda a, b: FixedJoint(None, b), "a must be a RigidBody"),
        (lambda a, b: FixedJoint(a, BoxCollider(1, 1, 1)), "b must be a RigidBody"),
        (lambda a, b: FixedJoint(a, b, break_force=-1), "break_force"),
        (lambda a, b: FixedJoint(a, b, break_torque=math.nan), "break_torque"),
        (lambda a, b: FixedJoint(a, b, collide_connected="no"), "unless_overlapping"),
        (lambda a, b: FixedJoint(a, b, frame_a=JointFrame()), "both frame_a and frame_b"),
        (lambda a, b: FixedJoint(a, b, frame_a=1, frame_b=1), "JointFrame"),
        (lambda a, b: FixedJoint(a, frame_a=JointFrame(), frame_b=JointFrame(), axis=X), "anchor"),
        (lambda a, b: HingeJoint(a, b, axis=(0, 0, 0)), "zero vector"),
        (lambda a, b: HingeJoint(a, b, axis=X, rotation=(0, 0, 0, 1)), "not both"),
        (lambda a, b: HingeJoint(a, b, limits=(1, -1)), "limits are inverted"),
        (lambda a, b: HingeJoint(a, b, limits=(math.inf, math.inf)), "limits.low"),
        (lambda a, b: HingeJoint(a, b, limits=3), r"\(low, high\)"),
        (lambda a, b: HingeJoint(a, b, motor=3), "JointDrive"),
        (lambda a, b: SliderJoint(a, b, anchor=(0, math.nan, 0)), "anchor.y"),
        (lambda a, b: ConeTwistJoint(a, b, swing_limit=45), "swing_limit"),
        (lambda a, b: SixDofJoint(a, b, linear="free"), "three values"),
        (lambda a, b: SixDofJoint(a, b, angular=("free", "loose", "free")), r"angular\[1\]"),
        (lambda a, b: GlueJoint(a, b, area=0, strength=1), "area"),
        (lambda a, b: DistanceJoint(a, b, length=-1), "length"),
        (lambda a, b: TargetJoint(a, frequency=-1), "frequency"),
        (lambda a, b: JointDrive(frequency=1, stiffness=1), "not both"),
        (lambda a, b: OrientationDrive((0, 0, 0, 0)), "zero quaternion"),
        (lambda a, b: copy.copy(FixedJoint(a, b)), "cannot be copied"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(InvalidValueError, match=message):
        make(crate(), crate(2))


def test_a_refused_change_leaves_the_joint_and_the_world_as_they_were():
    world = world_with(box := crate(id="taken"))
    hinge = world.add(HingeJoint(box, limits=(-1, 1)))
    before = world.to_json()
    for refused in (
        lambda: setattr(hinge, "limits", (2, 1)),
        lambda: world.add(hinge),
        lambda: world.add(FixedJoint(box, id="taken")),
        lambda: world.add(FixedJoint(box, crate())),
        lambda: world.remove(FixedJoint(box)),
    ):
        with pytest.raises(InvalidValueError):
            refused()
    assert world.to_json() == before


@pytest.mark.parametrize("seed", range(12))
def test_joints_that_contradict_each_other_stay_finite(seed):
    rng = np.random.default_rng(seed)
    bodies = [
        ball(
            *rng.normal(size=3) * 5, radius=10 ** rng.uniform(-3, 1), mass=10 ** rng.uniform(-6, 9)
        )
        for _ in range(6)
    ]
    world = world_with(*bodies)
    for kind in (FixedJoint, HingeJoint, SliderJoint, ConeTwistJoint) * 2:
        pair = [bodies[index] for index in rng.choice(6, 2, replace=False)]
        frames = {f"frame_{side}": (rng.normal(size=3) * 20, rng.normal(size=4)) for side in "ab"}
        joint = world.add(kind(*pair, **frames))
        joint.motor = JointDrive(target_velocity=10 ** rng.uniform(0, 9))
    world.add(DistanceJoint(bodies[0], length=1e-3, compliance=1e-300))
    run(world, 0.3)
    assert np.isfinite([*world.poses().flat, *world.velocities().flat]).all()
    assert np.isfinite([[*joint.force, *joint.torque] for joint in world.joints]).all()
    world_from_json(json.loads(json.dumps(world.to_json(), allow_nan=False)))


@pytest.mark.parametrize("seconds", [0, 0.3, 1.1, 6])
def test_a_jointed_world_saved_in_motion_resumes_bit_for_bit(seconds):
    world = workshop()
    run(world, seconds)
    world.remove(world.joints[2])
    world.add(FixedJoint(world.bodies[0], world.bodies[1], collide_connected=False))
    loaded = world_from_json(json.loads(json.dumps(world.to_json(), allow_nan=False)))
    assert loaded.to_json() == world.to_json()
    for each in (world, loaded):
        run(each, 0.7)
    assert loaded.state_hash() == world.state_hash()


def test_a_level_keeps_whole_turns_and_sleepers():
    world = workshop()
    run(world, 2)
    loaded = world_from_json(world.to_json(solver_state=False))
    angles = [[j.angle for j in each.joints if j.type == "hinge"] for each in (world, loaded)]
    assert max(angles[0]) > 30
    assert angles[1] == pytest.approx(angles[0])
    assert loaded.bodies[-1].is_sleeping


def test_a_version_2_file_opens_whole():
    expected = json.loads(VERSION_2.read_text()) | {"version": 3}
    expected["settings"]["solver"] = "soft"
    assert_loads_as(VERSION_2, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"body_a": "ghost"}, "body_a: no body has the id 'ghost'"),
        ({"body_b": 3}, "body_b must be a string"),
        ({"type": "weld"}, "type must be 'fixed' or"),
        ({"frame_a": None}, "frame_a must be an object"),
        ({"twist_limits": [1, 0]}, "twist_limits are inverted"),
        ({"orientation_drive": {"stiffness": "hard"}}, "stiffness must be a number"),
        ({"whole_turns": 0.5}, "whole_turns"),
    ],
)
def test_a_bad_joint_in_a_file_is_named_with_its_place(change, message):
    record = workshop().to_json()
    record["joints"][1] |= change
    with pytest.raises(InvalidWorldError, match=rf"joints\[1\].*{message}"):
        world_from_json(record)
