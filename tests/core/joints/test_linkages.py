"""Many joints at once: chains under load, closed loops and ragdolls."""

import math
from itertools import pairwise

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    ConeTwistJoint,
    CylinderCollider,
    DistanceJoint,
    FixedJoint,
    HingeJoint,
    JointDrive,
    RigidBody,
    Vec3,
    world_from_json,
)

from ..support.linkages import Z, add_chain, add_ragdoll, bar, gaps, line
from ..support.scenes import G, ball, crate, energy, floor, lowest, run, steps, world_with


@pytest.mark.parametrize("hz", [60, 120])
def test_ten_hanging_links_stretch_little_and_carry_their_weights(hz):
    links = [ball(0, -0.3 * i, radius=0.1) for i in range(1, 11)]
    world = world_with(*links, hz=hz)
    world.add(DistanceJoint(links[0]))
    for above, below in pairwise(links):
        world.add(DistanceJoint(above, below))
    assert max(-3 - links[-1].position.y for _ in steps(world, 3)) < 0.009
    assert [joint.tension for joint in world.joints] == pytest.approx(
        np.arange(10, 0, -1) * G, rel=0.01
    )


def test_a_hanging_chain_with_limits_is_still():
    world = world_with()
    add_chain(world, line(20, 0.2), swing_limit=0.5, twist_limits=(-0.2, 0.2))
    run(world, 2)
    for _ in range(24):
        before = world.poses()[:, :3]
        run(world, 1 / 24)
        assert np.abs(world.poses()[:, :3] - before).max() < 1e-5


@pytest.mark.parametrize("load", [100, 1000, 20_000])
@pytest.mark.parametrize("angle", [0, 1.5])
def test_a_light_chain_holds_a_heavy_load(load, angle):
    world = world_with()
    add_chain(world, line(19, 0.2, angle), load=load)
    assert max(gaps(world).sum() for _ in steps(world, 2)) < 0.01 * 4


@pytest.mark.parametrize("hz", [60, 120])
@pytest.mark.parametrize("radius", [0.12, 0.08, 0.01])
def test_a_wrecking_ball_swings_on_and_gains_no_energy(radius, hz):
    world = world_with(hz=hz)
    add_chain(world, line(20, 0.5, math.pi / 3), radius, load=500)
    start, fall = energy(world), 510 * G * 10.5 / 2
    energies = []
    for step, _ in enumerate(steps(world, 10)):
        if step % 10 == 9:
            assert gaps(world).sum() < 0.005 * 10
            energies.append(energy(world) - start)
    assert max(energies) < 1e-3 * fall
    assert energies[-1] > -0.01 * fall


def test_a_slack_chain_snaps_taut_without_bursting():
    world = world_with()
    zigzag = [Vec3(0.4 * (i % 2), -0.3 * i, 0) for i in range(15)]
    add_chain(world, zigzag, 0.05, load=500, collide_connected=False)
    start = energy(world)
    for _ in steps(world, 3):
        assert gaps(world).sum() < 0.01 * 7
        assert energy(world) < start + 10


@pytest.mark.parametrize("scale", [0.02, 1, 30])
def test_a_chain_holds_at_any_scale(scale):
    world = world_with()
    add_chain(world, line(10, 0.3 * scale, 1.2), 0.03 * scale, 50 * scale**3, scale**3)
    assert max(gaps(world).sum() for _ in steps(world, 2)) < 0.015 * 3 * scale


def rocker_end(crank):
    """Where a circle of 3.5 about the crank's end meets one of 3 about (4, 0), above the ground."""
    span = Vec3(4, 0, 0) - crank
    along = (3.5**2 - 3**2 + span.length_squared()) / (2 * span.length())
    unit = span.normalized()
    return crank + unit * along + Z.cross(unit) * math.sqrt(3.5**2 - along**2)


def four_bar(**drive):
    corners = [Vec3(), Vec3(0, 1, 0), rocker_end(Vec3(0, 1, 0)), Vec3(4, 0, 0)]
    bars = [bar(*corners[i : i + 2], 0.05, mass) for i, mass in enumerate((1, 5, 3))]
    world = world_with(*bars)
    crank = world.add(HingeJoint(bars[0], anchor=corners[0], axis=Z, **drive))
    for pair, corner in zip((bars[:2], bars[1:], bars[2:]), corners[1:], strict=True):
        world.add(HingeJoint(*pair, anchor=corner, axis=Z, collide_connected=False))
    return world, crank, bars[2]


def test_a_four_bar_linkage_follows_its_geometry():
    world, crank, rocker = four_bar(motor=JointDrive(target_velocity=4))
    for _ in steps(world, 5):
        end = Vec3(-math.sin(crank.angle), math.cos(crank.angle), 0)
        assert rocker.position == pytest.approx(rocker_end(end).lerp((4, 0, 0), 0.5), abs=0.005)
    assert crank.angle == pytest.approx(20, abs=0.02)


def test_a_free_four_bar_linkage_gains_no_energy_and_loses_little():
    world, _, _ = four_bar()
    start = energy(world)
    changes = np.array([energy(world) - start for _ in steps(world, 10)])
    swings, fall = 8, 90
    assert changes.max() < 1e-3 * fall
    assert changes[-1] > -0.005 * fall * swings


@pytest.mark.parametrize("load", [0, 1000])
def test_a_bridge_fixed_at_both_ends_hangs_in_equilibrium(load):
    # Equal weights at equal spacings hang on a parabola, whose pull is w L^2 / 8 f.
    points = [Vec3(x, 0.02 * (x * x - 25), 0) for x in np.linspace(-5, 5, 22).tolist()]
    world, planks = world_with(), []
    for start, end in pairwise(points):
        turn = bar(start, end).rotation
        shape = BoxCollider(0.05, 0.45, 1.5)
        plank = RigidBody(position=start.lerp(end, 0.5), rotation=turn, collider=shape, mass=5)
        pair = [*planks[-1:], world.add(plank)]
        world.add(HingeJoint(*pair, anchor=start, axis=Z, collide_connected=False))
        planks.append(plank)
    world.add(HingeJoint(planks[-1], anchor=points[-1], axis=Z))
    if load:
        shape = BoxCollider(0.3, 0.2, 1)
        world.add(RigidBody(position=(0, -0.37, 0), collider=shape, mass=load))
    for body in world.bodies:
        body.drag = 3
    assert max(gaps(world).sum() for _ in steps(world, 5)) < 0.005 * 10
    left, right = world.joints[0].force, world.joints[-1].force
    assert left + right == pytest.approx((0, (105 + load) * G, 0), abs=0.01 * (105 + load) * G)
    assert all(body.is_sleeping for body in world.bodies)
    if not load:
        assert right.x == pytest.approx(105 * G * 10 / (8 * 0.5), rel=0.06)


def test_a_beam_of_welded_boxes_hardly_droops():
    world, boxes = world_with(), []
    for i in range(12):
        boxes.append(world.add(crate(i + 0.5, 0)))
        world.add(FixedJoint(*boxes[-2:], anchor=(i, 0, 0), collide_connected=False))
    assert min(boxes[-1].position.y for _ in steps(world, 3)) > -0.002 * 12


@pytest.mark.parametrize("velocity", [(0, 0, 0.3), (3, -8, 2), (-25, -25, 5)])
def test_a_ragdoll_lands_whole_within_its_limits_and_goes_to_sleep(velocity):
    world = world_with(floor("plane"))
    add_ragdoll(world, 1, velocity)
    start = energy(world)
    knees = [joint for joint in world.joints if isinstance(joint, HingeJoint)]
    for _ in steps(world, 10):
        if world.bodies[0].is_sleeping:
            break
        assert gaps(world).max() < 0.005
        assert all(-0.02 < joint.angle < 2.42 for joint in knees)
        assert energy(world) < start + 1
    assert all(body.is_sleeping and lowest(body) > -0.002 for body in world.bodies)


def test_a_heavy_cart_on_light_wheels_speeds_up_by_its_motors():
    cart = RigidBody(position=(0, 0.5, 0), collider=BoxCollider(3, 0.3, 1.2), mass=1000)
    world = world_with(floor("plane", friction=1), cart)
    for x, z in ((-1, -0.8), (-1, 0.8), (1, -0.8), (1, 0.8)):
        tyre = CylinderCollider(0.4, 0.2, axis="z", friction=1, rolling_resistance=0)
        wheel = world.add(RigidBody(position=(x, 0.4, z), collider=tyre, mass=10))
        motor = JointDrive(target_velocity=-100, max_force=200)
        world.add(HingeJoint(cart, wheel, anchor=wheel.position, axis=Z, motor=motor))
    run(world, 5)
    assert cart.velocity == pytest.approx((5 * 2000 / 1060, 0, 0), abs=0.05)
    assert cart.position.y == pytest.approx(0.5, abs=0.005)


def test_a_hanging_ball_bounces_off_a_wall_along_its_arc():
    bob = ball(-2, 0, radius=0.2, restitution=0.8, friction=0)
    world = world_with(BoxCollider(1, 1, 1, position=(0.7, -2, 0)), bob)
    world.add(ConeTwistJoint(bob, anchor=(0, 0, 0)))
    run(world, 1)
    assert max(bob.position.y for _ in steps(world, 1)) + 2 == pytest.approx(2 * 0.64, rel=0.02)


@pytest.mark.parametrize("max_gap", [1e-5, 1e-4])
def test_a_ball_joint_opens_no_farther_than_its_max_gap(max_gap):
    world, last = world_with(), None
    for index in range(30):
        link = world.add(ball(0, -index - 0.5, 0, radius=0.1))
        world.add(ConeTwistJoint(link, last, anchor=(0, -index, 0), max_gap=max_gap))
        last = link
    world = world_from_json(world.to_json())
    run(world, 1)
    gaps = [joint.measure().linear.length() for joint in world.joints]
    assert max_gap / 20 < max(gaps) < 2.5 * max_gap  # 1.5 of it may be slack
