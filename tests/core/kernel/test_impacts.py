"""Blows that pass through touching bodies, and very slow and very fast bounces."""

import math

import numpy as np
import pytest

from velora_core import BoxCollider, DistanceJoint, MeshCollider

from ..support import toys
from ..support.scenes import (
    G,
    ball,
    box_mesh,
    crate,
    energy,
    floor,
    path,
    run,
    run_until_asleep,
    steps,
    world_with,
)

RADIUS = 0.0286


@pytest.mark.parametrize("gap", [0, 1e-4])
@pytest.mark.parametrize("scale", [1, 20])
@pytest.mark.parametrize("swung", [1, 2, 3])
def test_as_many_balls_leave_a_cradle_as_hit_it(swung, scale, gap):
    length = 0.15 * scale
    world = toys.cradle(swung, 0.0125 * scale, length, gap * scale)
    period = math.tau * math.sqrt(length / G)
    run(world, 0.35 * period)
    highest = np.max([world.poses()[:, 1].copy() for _ in steps(world, 0.3 * period)], axis=0)
    rises = (highest + length) / (length * (1 - math.cos(0.6)))
    assert rises == pytest.approx([0] * (5 - swung) + [1] * swung, abs=0.05)


@pytest.mark.parametrize("count", [5, 7])
def test_a_cradle_on_strings_passes_the_blow_on_for_many_swings(count):
    """Between blows its middle balls drift together and apart."""
    world, length = world_with(), 0.3
    for index in range(count):
        pivot = np.array((0.04 * index, 0, 0))
        place = pivot + toys.about_z(-0.6 * (index == 0)).rotate((0, -length, 0))
        bob = world.add(toys.elastic(place, 0.02))
        for z in (-0.1, 0.1):
            world.add(DistanceJoint(bob, anchor_b=pivot + np.array((0, 0, z)), slack=True))
    period = 1.023 * math.tau * math.sqrt(length / G)
    run(world, 0.3 * period)
    last = 1
    for swing in range(10):
        highest = np.max([world.poses()[:, 1].copy() for _ in steps(world, 0.4 * period)], axis=0)
        rises = (highest + length) / (length * (1 - math.cos(0.6)))
        assert 0.98 * last < rises[0 if swing % 2 else -1] < 1.001 * last
        last = rises[0 if swing % 2 else -1]
        assert rises[1:-1] == pytest.approx(0, abs=0.01)
        run(world, (0.8 + 0.5 * swing) * period - world.time)


@pytest.mark.parametrize("count", [2, 9])
def test_the_last_of_a_row_of_touching_balls_takes_the_blow(count):
    """The blow leaves the others 0.1 mm deep in each other, and they part at under 1% of it."""
    world = toys.pool_table([(-0.3, 0), *((2 * RADIUS * index, 0) for index in range(count))])
    world.bodies[0].velocity = (3, 0, 0)
    run(world, 0.5)
    assert world.velocities()[:, 0] / 3 == pytest.approx([0] * count + [1], abs=0.01)


def test_a_break_keeps_momentum_and_energy():
    rack = [
        (row * RADIUS * math.sqrt(3), (2 * seat - row) * RADIUS)
        for row in range(5)
        for seat in range(row + 1)
    ]
    world = toys.pool_table([(-0.5, 0.004), *rack])
    world.bodies[0].velocity = (8, 0, 0)
    run(world, 0.5)
    velocities = world.velocities()[:, :3]
    assert velocities.sum(axis=0) == pytest.approx((8, 0, 0), abs=0.01)
    assert np.sum(velocities**2) == pytest.approx(64, rel=0.02)


@pytest.mark.parametrize("speed", [0.02, 0.5])
def test_slow_pool_balls_bounce(speed):
    world = toys.pool_table([(-2 * RADIUS - 0.1 * speed, 0), (0, 0)], restitution=0.95)
    world.bodies[0].velocity = (speed, 0, 0)
    run(world, 0.3)
    assert world.velocities()[:, 0] == pytest.approx(np.array((0.025, 0.975)) * speed, abs=1e-4)


def test_a_threshold_that_is_given_is_honoured():
    world = toys.pool_table([(-0.11, 0), (0, 0)], restitution=0.95, bounce_threshold=1)
    world.bodies[0].velocity = (0.3, 0, 0)
    run(world, 0.5)
    assert world.velocities()[:, 0] == pytest.approx((0.15, 0.15), abs=1e-3)
    body = ball(y=0.53, restitution=0.9)
    assert path(world_with(floor(), body, bounce_threshold=1), body, 1)[15:, 1].max() < 0.5001


@pytest.mark.parametrize("restitution", [0.5, 0.9])
def test_a_low_drop_bounces_and_still_comes_to_rest(restitution):
    body = ball(y=0.53, restitution=restitution)
    world = world_with(floor(), body)
    rebound = path(world, body, 0.25)[11:, 1].max() - 0.5
    assert rebound == pytest.approx(0.03 * restitution**2, rel=0.02)
    assert run_until_asleep(world, 3)


def test_a_stack_of_elastic_crates_rests():
    world = world_with(floor())
    for level in range(5):
        world.add(crate(y=level + 0.5, restitution=1))
    assert run_until_asleep(world, 1.5)


def test_a_box_of_elastic_balls_keeps_its_energy():
    rng = np.random.default_rng(0)
    world = world_with(MeshCollider(*box_mesh(1, 1, 1), friction=0), gravity=0)
    for cell in np.ndindex(4, 4, 4):
        place = (np.array(cell) - 1.5) * 0.22
        world.add(toys.elastic(place, 0.05, velocity=rng.normal(size=3)))
    before = energy(world)
    run(world, 10)
    assert 0.95 * before < energy(world) < 1.001 * before


def test_a_fast_ball_bounces_once_for_each_crossing_of_a_room():
    walls = [BoxCollider(0.2, 4, 4, position=(x, 0, 0), friction=0) for x in (-1.6, 1.6)]
    body = toys.elastic((0, 0, 0), 0.02, velocity=(100, 0, 0))
    world = world_with(*walls, body, gravity=0)
    headings = np.sign([body.velocity.x for _ in steps(world, 10)])
    assert np.count_nonzero(np.diff(headings)) == pytest.approx(1000 / 2.96, rel=0.005)
