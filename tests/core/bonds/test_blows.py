"""Hits, impulses and blasts break glue, and keep momentum."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    GlueJoint,
    RigidBody,
    Vec3,
)

from ..support.linkages import X, Y, Z, add_block, add_wall
from ..support.scenes import ball, energy, floor, run, steps, world_with


def momenta(bodies):
    linear = sum(np.array(body.velocity) * body.mass for body in bodies)
    angular = sum(
        np.cross(body.position, body.velocity) * body.mass
        + body.rotation.rotate(
            body.mass_properties.inertia
            @ np.array(body.rotation.inverse().rotate(body.angular_velocity))
        )
        for body in bodies
    )
    return linear, angular


def test_a_shot_makes_a_hole_and_leaves_the_rest_of_a_wall_still():
    world = world_with(floor("plane"))
    bricks = add_wall(world, 25, 16, 1e6)
    start = world.poses()[:, :3]
    shot = world.add(ball(0, 1.7, 2, radius=0.1, mass=30, velocity=(0, 0, -100)))
    run(world, 2)
    assert shot.position.z < -5
    moved = np.linalg.norm(world.poses()[: len(bricks), :3] - start, axis=1) > 0.02
    assert moved.any()
    assert np.linalg.norm(start[moved] - (0, 1.7, 0), axis=1).max() < 0.8


def struck_block(strength, **options):
    world = world_with(gravity=0, **options)
    add_block(world, (3, 6, 6), strength, 0.1)
    world.add(ball(-0.3, 0.33, 0.27, radius=0.1, mass=30, velocity=(20, 0, 0)))
    return world


@pytest.mark.parametrize("strength", [1e4, 1e6, 1e7])
def test_a_break_keeps_momentum_and_adds_no_energy(strength):
    world = struck_block(strength)
    bonds, (linear, angular), before = len(world.joints), momenta(world.bodies), energy(world)
    run(world, 0.3)
    assert len(world.joints) < bonds
    assert momenta(world.bodies)[0] == pytest.approx(linear, abs=0.001 * 600)
    assert momenta(world.bodies)[1] == pytest.approx(angular, abs=0.02 * np.linalg.norm(angular))
    assert energy(world) < before


def test_weaker_material_never_gives_less_damage():
    left = []
    for strength in (1e9, 3e7, 1e7, 3e6, 1e6, 1e5, 1e3):
        run(world := struck_block(strength), 0.3)
        left.append(len(world.joints))
    assert left == sorted(left, reverse=True)
    assert (left[0], left[-1]) == (252, 0)


def test_a_pane_that_bears_little_hardly_slows_a_stone():
    world = world_with(gravity=0)
    pane = world.add(RigidBody(collider=BoxCollider(0.005, 0.1, 0.1), density=2500))
    world.add(GlueJoint(pane, anchor=(0, -0.05, 0), axis=-Y, area=5e-4, strength=1e5))
    stone = world.add(ball(-1, 0, 0, radius=0.05, mass=10, velocity=(20, 0, 0)))
    run(world, 0.1)
    assert stone.velocity.x == pytest.approx(20 * 10 / (10 + pane.mass), rel=0.005)
    assert stone.position.x == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("hz", "bystanders"), [(120, 0), (240, 0), (960, 0), (120, 2100)])
@pytest.mark.parametrize("speed", [18, 30])
def test_a_broad_hit_through_a_wall_keeps_its_momentum(speed, hz, bystanders):
    """The bonds around the hole can take 0.6 MN for a millisecond or two: under 5% of it.

    With many bodies awake, no step is taken again.
    """
    world = world_with(floor(), hz=hz)
    bricks = add_wall(world, 20, 12, 3e5)
    box = BoxCollider(1.7, 1.3, 4)
    car = RigidBody(position=(0, 0.9, 2.2), collider=box, mass=1500, velocity=(0, 0, -speed))
    world.add(car)
    for index in range(bystanders):
        world.add(ball(10 + index % 50, 50, index // 50, radius=0.1))
    run(world, 0.05)
    assert 0.8 < -momenta([car, *bricks])[0][2] / (1500 * speed) < 1.001


def blasted_wall(is_anchored=True):
    """A wall, and the bricks within 0.6 m of its middle."""
    world = world_with(floor())
    bricks = add_wall(world, 21, 14, 1e6)
    for bond in () if is_anchored else [each for each in world.joints if each.body_b is None]:
        world.remove(bond)
    run(world, 0.05)
    return world, bricks, [each for each in bricks if each.position.distance_to((0, 1.4, 0)) < 0.6]


@pytest.mark.parametrize("is_anchored", [True, False])
@pytest.mark.parametrize("speed", [30, 100])
def test_an_impulse_blows_a_hole_and_the_bricks_keep_what_the_breaks_leave(speed, is_anchored):
    world, bricks, hit = blasted_wall(is_anchored)
    for brick in hit:
        brick.apply_impulse(Z * (brick.mass * speed))
    run(world, 0.05)
    assert np.median([brick.velocity.z for brick in hit]) > 0.8 * speed
    assert sum(brick.kinetic_energy for brick in bricks) < len(hit) * hit[0].mass * speed**2 / 2


@pytest.mark.parametrize(("velocity", "spin"), [(X * 3, Y * 0), (Z * -20, Y * 0), (X * 0, Y * 1)])
def test_an_impulse_blows_a_hole_in_a_wall_on_a_moving_platform(velocity, spin):
    world = world_with()
    deck = world.add(RigidBody(position=(0, -0.5, 0), kinematic=True))
    bricks = add_block(world, (15, 10, 1), 1e6, 0.2, (-1.5, 0, -0.1))
    for column in range(15):
        foot = bricks[column, 0, 0]
        at = foot.position - Y * 0.1
        world.add(GlueJoint(deck, foot, anchor=at, axis=Y, area=0.04, strength=1e6))
    bonds = len(world.joints)
    for _ in steps(world, 8):
        deck.velocity += velocity * (world.fixed_step / 8)
        deck.angular_velocity += spin * (world.fixed_step / 8)
    assert len(world.joints) == bonds
    hit = [bricks[column, row, 0] for column in (6, 7, 8) for row in (4, 5, 6)]
    across, given, spent = deck.vector_to_world(Z), len(hit) * hit[0].mass * 50**2 / 2, []
    world.on("joint_break", lambda event: spent.append(event.energy))
    for brick in hit:
        brick.apply_impulse(across * (brick.mass * 50))
    run(world, 0.05)
    speeds = [(brick.velocity - velocity).dot(across) for brick in hit]
    assert np.median(speeds) == pytest.approx(50 * math.sqrt(1 - sum(spent) / given), rel=0.02)


def test_a_force_of_one_step_blows_a_hole_too():
    world, _, hit = blasted_wall()
    for brick in hit:
        brick.apply_force(Z * (brick.mass * 100 / world.fixed_step))
    run(world, 0.05)
    assert 80 < np.median([brick.velocity.z for brick in hit]) < 100


@pytest.mark.parametrize("force", [5e3, 1e4, 2e4, 4e4, 8e4, 16e4])
def test_a_force_that_lasts_is_not_used_up_by_the_first_cracks(force):
    """The ground takes only what acts before the wall has given way."""
    world, bricks, hit = blasted_wall()
    for _ in range(10):
        for brick in hit:
            brick.apply_force(Z * force)
        world.step_once()
    assert 0.5 < momenta(bricks)[0][2] / (len(hit) * force * 10 * world.fixed_step) < 1.05


def test_each_break_has_an_energy_and_they_sum_to_less_than_the_blows():
    world, heard = struck_block(3e6), []
    world.on("joint_break", lambda event: heard.append(event.energy))
    run(world, 0.3)
    assert min(heard) > 0
    assert sum(heard) < 0.5 * 30 * 20**2


@pytest.mark.parametrize("speed", [0.3, 10])
def test_a_kinematic_body_breaks_through_an_anchored_wall(speed):
    ram = RigidBody(position=(0, 0.7, 0.4), collider=BoxCollider(0.3, 0.3, 0.3), kinematic=True)
    world = world_with(floor(), ram)
    bricks = add_wall(world, 9, 7, 1e6)
    ram.velocity = Z * -speed
    for _ in steps(world, 0.8 / speed):
        assert min(brick.position.distance_to(ram.position) for brick in bricks) > 0.2


def test_a_blow_does_the_same_damage_in_centimetres():
    left = []
    for unit in (1, 100):
        world = world_with(gravity=0, meters_per_unit=1 / unit)
        for piece in add_block(world, (2, 5, 5), 3e6 / unit, 0.03 * unit).values():
            piece.density = 2400 / unit**3
        at = Vec3(-0.1, 0.08, 0.07) * unit
        world.add(ball(*at, radius=0.03 * unit, mass=0.5, velocity=X * (8 * unit)))
        run(world, 0.1)
        left.append(len(world.joints))
    assert left[0] < 100
    assert left[1] == pytest.approx(left[0], abs=5)
