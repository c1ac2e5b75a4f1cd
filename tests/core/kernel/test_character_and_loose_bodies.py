"""A character climbs what does not yield, is pushed by what moves, and slips on ice."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    DistanceJoint,
    HingeJoint,
    JointDrive,
    Quat,
    RigidBody,
    SliderJoint,
    contact,
    world_from_json,
)

from ..support.obstacle_course import RATES, block, course, ground, make_character, ramp, trail
from ..support.scenes import G, ball, run, steps

STRENGTHS = pytest.mark.parametrize("strength", [None, 500])


def slab(size, mass, x=2.0, bottom=0.0, **options):
    """Its near side is at `x`."""
    place = (x + size[0] / 2, bottom + size[1] / 2, 0)
    return RigidBody(position=place, mass=mass, collider=BoxCollider(*size), **options)


def walking(*others, hz=120, joints=(), scenery=(), **options):
    player = make_character(**options)
    world = course(player, ground(), *scenery, others=[*others, *joints], hz=hz)
    player.set_intent(1, 0)
    return world, player


@RATES
@STRENGTHS
def test_it_boards_a_jointed_deck(strength, hz):
    deck = slab((4, 0.1, 3), 500, bottom=0.1)
    slider = SliderJoint(deck, anchor=deck.position, axis=(0, 1, 0), limits=(0, 2))
    world, player = walking(deck, joints=[slider], hz=hz, push_strength=strength)
    run(world, 1.1)
    assert player.standing_on is deck
    assert player.feet.y == pytest.approx(0.2, abs=0.005)
    assert player.position.x == pytest.approx(4.2, abs=2 * 4 / hz + 0.01)  # it was not held up


@RATES
@pytest.mark.parametrize("friction", [0.5, 0])
def test_it_boards_a_slab_that_is_too_heavy_to_push(friction, hz):
    stone = slab((4, 0.14, 3), 5000, friction=friction)
    world, player = walking(stone, hz=hz, push_strength=500)
    run(world, 1.1)
    assert player.feet.y == pytest.approx(0.14, abs=0.005)
    assert stone.position.x == pytest.approx(4, abs=0.01)


@RATES
@STRENGTHS
@pytest.mark.parametrize("effort", [0.1, 1])
def test_it_pushes_a_low_light_crate_and_climbs_it_only_at_a_wall(effort, strength, hz):
    box = slab((0.6, 0.25, 0.6), 10, x=0.5)
    world, player = walking(box, scenery=[block((3, 4), (0, 3))], hz=hz, push_strength=strength)
    player.set_intent(effort, 0)
    for _ in steps(world, 1.5 / effort):
        assert player.feet.y < 0.01 or box.position.x > 2.68
    assert player.standing_on is box


@STRENGTHS
@pytest.mark.parametrize("mass", [20, 300])
def test_it_walks_over_a_seesaw_and_tips_it(mass, strength):
    tilt = Quat.from_axis_angle((0, 0, 1), math.asin(0.4 / 2.5))
    plank = RigidBody(
        position=(4, 0.5, 0), rotation=tilt, mass=mass, collider=BoxCollider(5, 0.2, 1)
    )
    hinge = HingeJoint(plank, anchor=plank.position, axis=(0, 0, 1))
    world, player = walking(plank, joints=[hinge], push_strength=strength, speed=1.5)
    feet, _ = trail(world, player, 6)
    assert feet[:, 1].max() > 0.55
    assert player.position.x > 8
    assert plank.point_to_world((2.5, 0, 0)).y < 0.5


def test_it_boards_a_hanging_platform():
    deck = slab((2, 0.1, 2), 400, bottom=0.15)
    corners = [(x, 0, z) for x in (-0.9, 0.9) for z in (-0.9, 0.9)]
    ropes = [
        DistanceJoint(deck, anchor_a=each, anchor_b=deck.point_to_world(each) + np.array([0, 3, 0]))
        for each in corners
    ]
    world, player = walking(deck, joints=ropes, push_strength=500)
    run(world, 0.85)
    assert player.standing_on is deck


@RATES
@pytest.mark.parametrize("mass", [15, 120])
def test_it_pushes_a_door_open(mass, hz):
    door = RigidBody(position=(2, 1.05, 0), mass=mass, collider=BoxCollider(0.06, 2, 1.1))
    hinge = HingeJoint(door, anchor=(2, 1, 0.55), axis=(0, 1, 0), limits=(-1.7, 1.7), friction=5)
    walls = [block((1.9, 2.1), (0, 3), z) for z in ((0.65, 5), (-5, -0.6))]
    world, player = walking(door, joints=[hinge], scenery=walls, hz=hz, push_strength=500)
    run(world, 2.5)
    assert abs(hinge.angle) > 1
    assert player.position.x > 5


@RATES
@pytest.mark.parametrize("mass", [7, 70, 7000])
def test_a_hit_shares_its_momentum_with_it(mass, hz):
    player, box = make_character(y=5), slab((1, 1, 1), mass, x=-2, bottom=5.4, velocity=(5, 0, 0))
    world = course(player, others=[box], hz=hz, gravity=0)
    run(world, 1)
    start = player.position.x
    run(world, 1)
    common = 5 * mass / (mass + 70)
    assert player.position.x - start == pytest.approx(common, rel=0.01)
    assert box.velocity.x == pytest.approx(common, rel=0.01)


@RATES
def test_after_a_hit_friction_stops_it(hz):
    box = slab((1, 1, 1), 70, x=-1.4, velocity=(6, 0, 0), friction=0.5)
    player = make_character()
    world = course(player, ground(), others=[box], hz=hz)
    run(world, 2)
    speed = math.sqrt(36 - 2 * 0.5 * G * 0.1) / 2
    assert player.position.x == pytest.approx(speed**2 / (2 * 0.5 * G), rel=0.1)
    assert player.is_grounded


@pytest.mark.parametrize("intent", [-1, 0, 0.5])
def test_a_boulder_carries_it_along_and_stops_at_a_wall_without_crushing_it(intent):
    boulder = ball(-3, 1, radius=1, mass=5000, velocity=(5, 0, 0), angular_velocity=(0, 0, -5))
    world, player = walking(boulder, scenery=[block((8, 9), (0, 3))], push_strength=500)
    player.set_intent(intent, 0)
    for _ in steps(world, 4):
        found = contact(player.collider, boulder.collider)
        assert found is None or found.depth < 0.03
    assert player.position.x == pytest.approx(7.7, abs=0.01)
    assert player.feet.y < 0.01


def test_a_light_arm_with_a_strong_motor_sweeps_it_away():
    arm = RigidBody(position=(0, 0.9, -2), mass=10, collider=BoxCollider(6, 0.2, 0.2))
    motor = JointDrive(target_velocity=1, max_force=1e4)
    hinge = HingeJoint(arm, anchor=arm.position, axis=(0, 1, 0), motor=motor)
    player = make_character()
    world = course(player, ground(), others=[arm, hinge])
    run(world, 3)
    assert hinge.angle > 2.5
    assert math.hypot(player.position.x, player.position.z + 2) > 2.5


def test_a_light_plank_that_leans_on_it_does_not_move_it():
    tilt = Quat.from_axis_angle((0, 0, 1), 0.4)
    plank = RigidBody(
        position=(0.75, 0.95, 0), rotation=tilt, mass=20, collider=BoxCollider(0.05, 2, 1)
    )
    player = make_character()
    world = course(player, ground(), others=[plank])
    run(world, 5)
    assert contact(
        player.collider.copy(position=player.position + np.array([0.01, 0, 0])), plank.collider
    )
    assert abs(player.position.x) < 0.01


def test_a_snapshot_resumes_a_knockback():
    player = make_character()
    world = course(player, ground(), others=[slab((1, 1, 1), 70, x=-1.4, velocity=(6, 0, 0))])
    run(world, 0.2)
    resumed = world_from_json(world.to_json())
    run(world, 1)
    run(resumed, 1)
    assert resumed.state_hash() == world.state_hash()


@RATES
@pytest.mark.parametrize(("friction", "grip"), [(0, 0.025), (0.1, 1 / 9), (0.3, 1), (1, 1)])
def test_ice_lengthens_its_stop(friction, grip, hz):
    player = make_character()
    world = course(player, ground().copy(friction=friction), hz=hz)
    player.velocity = (4, 0, 0)
    run(world, 4)
    assert player.position.x == pytest.approx(16 / (2 * 50 * grip), rel=1e-6)


@pytest.mark.parametrize(("friction", "slides"), [(0.03, True), (0.2, False), (0.5, False)])
def test_it_slides_down_a_ramp_of_ice_and_stands_on_any_other(friction, slides):
    player = make_character(6, 6 * math.tan(math.radians(20)) + 0.03)
    world = course(player, ramp(20).copy(friction=friction))
    run(world, 0.2)
    start, speed = player.position.x, -player.velocity.x
    run(world, 1)
    pull = G * math.sin(math.radians(40)) / 2 - 0.025 * (50 + G * math.sin(math.radians(40)) / 2)
    assert start - player.position.x == pytest.approx(
        (speed + pull / 2) * slides, rel=0.01, abs=1e-9
    )
