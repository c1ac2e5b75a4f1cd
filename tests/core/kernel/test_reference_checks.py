"""Closed-form checks at 60 Hz with 4 substeps. The figures are those of eulerjs's test suite."""

import math

import numpy as np
import pytest

from velora_core import BoxCollider, MassProperties, Quat, RigidBody

from ..support.scenes import FLOORS, G, ball, box_mesh, crate, floor, path, run, steps, world_with


def brick(**options):
    return RigidBody(collider=BoxCollider(1, 2, 3), mass=6, **options)


def crate_on_slope(kind, slope, friction):
    tilt = Quat.from_axis_angle((0, 0, 1), -slope)
    body = crate(*tilt.rotate((0, 0.5, 0)), rotation=tilt, friction=friction, can_sleep=False)
    return world_with(floor(kind, slope, friction=friction), body, hz=60), body


def test_1_free_fall():
    body = ball(y=0)
    run(world_with(body, hz=60), 1)
    assert body.position.y == pytest.approx(-4.905, rel=1e-12)
    assert body.velocity.y == pytest.approx(-9.81, rel=1e-12)


def test_2_force_and_torque():
    body = brick()
    world = world_with(body, hz=60, gravity=0)
    for _ in range(30):
        body.apply_force((12, 0, 0))
        body.apply_torque((0, 0, 0.1))
        world.step_once()
    assert body.velocity == pytest.approx((1, 0, 0), rel=1e-9)
    assert body.angular_velocity == pytest.approx((0, 0, 0.02), rel=1e-9)


def test_3_a_tumbling_brick_keeps_its_angular_momentum():
    body = brick(angular_velocity=(0.1, 4, 0.1))
    world = world_with(body, hz=60, gravity=0)
    momentum, energy = body.angular_momentum, body.kinetic_energy
    uprightness = []
    for _ in steps(world, 10):
        assert (body.angular_momentum - momentum).length() < 1e-6 * momentum.length()
        uprightness.append(body.rotation.rotate((0, 1, 0)).y)
    assert body.kinetic_energy == pytest.approx(energy, rel=1e-6)
    assert min(uprightness) < -0.99, "a spin about the middle axis must flip"


def test_4_drag():
    body = ball(velocity=(1, 0, 0), drag=1)
    run(world_with(body, hz=60, gravity=0), 1)
    assert body.velocity.x == pytest.approx(math.exp(-1), rel=1e-9)
    assert body.position.x == pytest.approx(1 - math.exp(-1), rel=1e-9)


@pytest.mark.parametrize("kind", FLOORS)
@pytest.mark.parametrize(("restitution", "height"), [(0.6, 1.08), (0.5, 0.75)])
def test_5_bounce_height(kind, restitution, height):
    body = ball(y=3.5, restitution=restitution)
    heights = path(world_with(floor(kind), body, hz=60), body, 1.6)[:, 1] - 0.5
    assert heights[50:].max() == pytest.approx(height, rel=0.005)


@pytest.mark.parametrize("kind", FLOORS)
def test_6_friction_holds_on_a_slope(kind):
    world, body = crate_on_slope(kind, 0.3, 0.6)
    placed = body.position
    run(world, 0.5)  # while its contacts settle
    bedded = body.position
    run(world, 3)
    assert (body.position - bedded).length() < 1e-5
    assert (body.position - placed).length() < 3e-4


@pytest.mark.parametrize("kind", FLOORS)
def test_7_sliding_down_a_slope(kind):
    world, body = crate_on_slope(kind, 0.5, 0.3)
    run(world, 0.5)
    before = body.velocity.length()
    run(world, 1)
    assert body.velocity.length() - before == pytest.approx(
        G * (math.sin(0.5) - 0.3 * math.cos(0.5)), rel=1e-4
    )


@pytest.mark.parametrize("distance", np.linspace(2, 2.05, 11))
def test_8_equal_balls_swap_velocities(distance):
    first = ball(0, velocity=(2, 0, 0), restitution=1)
    second = ball(distance, velocity=(-1, 0, 0), restitution=1)
    run(world_with(first, second, hz=60, gravity=0), 1)
    assert first.velocity.x + second.velocity.x == pytest.approx(1, abs=5e-7)
    assert first.velocity.x == pytest.approx(-1, abs=1e-4)


@pytest.mark.parametrize("kind", FLOORS)
def test_9_the_floor_carries_the_weight(kind):
    body = crate(can_sleep=False)
    world = world_with(floor(kind), body, hz=60)
    run(world, 1)
    assert sum(contact.normal_impulse for contact in world.contacts) * 60 == pytest.approx(
        98.1, rel=1e-3
    )
    for contact in world.contacts:
        assert contact.body_a is body
        assert contact.body_b is None
        assert contact.normal == pytest.approx((0, 1, 0), abs=1e-6)
        assert contact.point.y == pytest.approx(-contact.depth, abs=1e-6)


@pytest.mark.parametrize(("count", "drift"), [(3, 0.0012), (8, 0.018)])
def test_10_awake_stacks_stand(count, drift):
    crates = [crate(y=0.5 + i, can_sleep=False) for i in range(count)]
    moved = path(world_with(floor(), *crates, hz=60), crates[-1], 60) - (0, count - 0.5, 0)
    assert np.linalg.norm(moved[-1]) < drift
    assert np.hypot(moved[:, 0], moved[:, 2]).max() < 2e-4


def test_11_a_dropped_crate_falls_asleep():
    body = crate(y=1.5)
    run(world_with(floor(), body, hz=60), 1.1)
    assert body.is_sleeping


@pytest.mark.parametrize("kind", FLOORS)
def test_15_rolling_resistance_slows_a_ball(kind):
    body = ball(
        velocity=(3, 0, 0), angular_velocity=(0, 0, -6), rolling_resistance=0.05, friction=0.8
    )
    world = world_with(floor(kind, friction=0.8), body, hz=60)
    run(world, 0.5)
    before = body.velocity.x
    run(world, 2)
    assert (before - body.velocity.x) / 2 == pytest.approx(0.05 * G / 1.4, rel=1e-4)


def ball_on_slope(kind, slope):
    start = Quat.from_axis_angle((0, 0, 1), -slope).rotate((0, 0.5, 0))
    body = ball(*start, rolling_resistance=0.05, friction=0.8, can_sleep=False)
    return world_with(floor(kind, slope, friction=0.8), body, hz=60, solver_substeps=8), body


@pytest.mark.parametrize("kind", FLOORS)
def test_16_rolling_resistance_holds_a_ball_on_a_gentle_slope(kind):
    world, body = ball_on_slope(kind, 0.03)
    start = body.position
    run(world, 5)
    assert (body.position - start).length() < 2e-4


@pytest.mark.parametrize("kind", FLOORS)
def test_16_a_ball_rolls_down_a_steeper_one(kind):
    world, body = ball_on_slope(kind, 0.12)
    run(world, 0.5)
    before = body.velocity.length()
    run(world, 2)
    expected = G * (math.sin(0.12) - 0.05 * math.cos(0.12)) / 1.4
    assert (body.velocity.length() - before) / 2 == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("offset", [(0, 0, 0), (5, -3, 1)])
def test_19_mass_from_a_mesh(offset):
    corners, triangles = box_mesh(2, 4, 6)
    properties = MassProperties.from_mesh(corners + offset, triangles, mass=48)
    assert properties.mass == 48
    assert properties.center == pytest.approx(offset, abs=1e-9)
    assert np.array(properties.inertia) == pytest.approx(np.diag([208, 160, 80]), abs=1e-9)
