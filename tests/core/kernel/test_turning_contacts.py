"""Contacts that turn within a step: turntables, tops, rims, bats and gears."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    JointDrive,
    RigidBody,
    SphereCollider,
    world_from_json,
)

from ..support import toys
from ..support.scenes import G, energy, floor, lowest, run, run_until_asleep, steps, world_with


@pytest.mark.parametrize("is_driven", [True, False])
@pytest.mark.parametrize("puck", [BoxCollider(0.03, 0.015, 0.03), CylinderCollider(0.02, 0.015)])
def test_a_puck_keeps_its_place_on_a_turntable(puck, is_driven):
    spin = {"angular_velocity": (0, 3.5, 0)}
    top = CylinderCollider(0.24, 0.1, position=(0, -0.05, 0))
    table = RigidBody(collider=top, kinematic=is_driven, lock_position="xyz", **spin)
    table.lock_rotation = "xz"
    rider = RigidBody(
        position=(0.12, 0.0075, 0), velocity=(0, 0, -0.42), collider=puck.copy(), **spin
    )
    run(world_with(table, rider), 5)
    assert table.point_to_local(rider.position) == pytest.approx((0.12, 0.0075, 0), abs=0.002)


def test_a_top_nods_as_far_as_energy_and_momentum_allow():
    size, spin, tilt = 0.025, 150, math.radians(10)
    cone = ConvexCollider(toys.revolved([(0, 0), (size, size)], 32), friction=0.8)
    top = toys.spinning(cone, tilt, spin)
    world = world_with(floor("plane", friction=0.8), top)
    least = min(top.vector_to_world(toys.Y).y for _ in steps(world, 3))
    # The heavy top turns back at the u = cos(angle) with 1 - u^2 = k (cos(tilt) - u).
    k = (0.3 * size**2 * spin) ** 2 / (2 * 0.75 * size**2 * G * 0.75 * size)
    expected = min(np.roots([1, -k, k * math.cos(tilt) - 1]))
    assert math.degrees(math.acos(least)) == pytest.approx(math.degrees(math.acos(expected)), abs=1)


def test_a_fast_top_does_not_hop():
    point = [(0, 0), (0.001, 0.0005), (0.004, 0.006)]
    disc = [(0.004, 0.006), (0.022, 0.016), (0.025, 0.019), (0.022, 0.022), (0.003, 0.025)]
    stem = [(0.003, 0.025), (0.003, 0.045)]
    parts = [ConvexCollider(toys.revolved(each, 48)) for each in (point, disc, stem)]
    top = toys.spinning(parts, math.radians(8), 250, density=750)
    world = world_with(floor("plane"), top)
    assert max(top.position.y for _ in steps(world, 10)) < 0.0005


@pytest.mark.parametrize("timing", np.linspace(0, 0.9, 10))
def test_a_bat_gives_a_ball_the_same_speed_whenever_in_the_step_it_hits(timing):
    spin, arm = 60, 0.06
    drawn_back = 0.7 + timing * spin / 120
    bat = RigidBody(
        kinematic=True,
        rotation=toys.about_z(-drawn_back),
        angular_velocity=(0, 0, spin),
        collider=BoxCollider(0.16, 0.01, 0.03, friction=0),
    )
    ball = toys.elastic((arm, 0.0185, 0), 0.0135, restitution=0.5)
    run(world_with(bat, ball, gravity=0), (drawn_back + 0.6) / spin + 2 / 120)
    assert ball.velocity.distance_to((0, 1.5 * spin * arm, 0)) < 0.1 * 1.5 * spin * arm


def gear_pair(**settings):
    world = world_with(gravity=0, **settings)
    return world, toys.add_gear(world, 12, 0), toys.add_gear(world, 24, 0.905, math.pi / 24)


def test_gears_keep_their_ratio_at_290_rpm():
    world, small, large = gear_pair()
    large.friction = 5
    for time in steps(world, 3):
        small.motor = JointDrive(target_velocity=30 * min(1, time), max_force=500)
    assert (small.angle, large.angle) == pytest.approx((75, -37.5), rel=0.01)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "make", [lambda: CylinderCollider(0.3, 0.9), lambda: CylinderCollider(0.033, 0.12)]
)
def test_a_nudged_barrel_or_can_stops(make, seed):
    assert run_until_asleep(world_with(floor("plane"), toys.nudged(make(), seed)), 60)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["box", "mesh"])
@pytest.mark.parametrize("sides", [12, 32, 96])
def test_a_faceted_barrel_stops_without_gaining_energy(sides, kind, seed):
    rng = np.random.default_rng(seed)
    staves = toys.revolved([(0.25, -0.45), (0.3, -0.2), (0.3, 0.2), (0.25, 0.45)], sides)
    barrel = RigidBody(
        rotation=toys.about_z(rng.uniform(0.05, 0.3)),
        angular_velocity=rng.normal(size=3) * (0.3, 4, 0.3),
        collider=ConvexCollider(staves),
    )
    barrel.position = (0, -lowest(barrel), 0)
    world = world_with(floor(kind), barrel)
    for _ in range(12):
        before = energy(world)
        run(world, 5)
        assert energy(world) <= before
    assert barrel.is_sleeping


@pytest.mark.parametrize("seed", range(5))
def test_a_nudged_cone_stops(seed):
    body = toys.nudged(ConeCollider(0.15, 0.5), seed)
    assert run_until_asleep(world_with(floor("box"), body), 60)


@pytest.mark.parametrize("tilt", [0.1, 0.3, 0.8])
def test_eulers_disc_goes_round_at_its_closed_form_rate(tilt):
    """With its centre at rest, it turns about the line to its contact, and gravity precesses it."""
    radius, half, sine, cosine = 0.04, 0.002, math.sin(tilt), math.cos(tilt)
    spin = np.array((1, half / radius, 0)) * sine  # for a precession of 1 rad/s
    momentum = spin * (radius**2 / 4 + half**2 / 3, radius**2 / 2, 0)
    rate = math.sqrt(G * (radius * cosine - half * sine) / (momentum @ (cosine, -sine, 0)))
    disc = toys.on_its_rim(CylinderCollider(radius, 2 * half), tilt, rolling_resistance=0)
    disc.angular_velocity = disc.vector_to_world(spin * rate)
    world = world_with(floor("plane", friction=2), disc)
    axes = np.array([disc.vector_to_world(toys.Y) for _ in steps(world, 1)])
    headings = np.unwrap(np.arctan2(axes[:, 0], axes[:, 2]))
    assert np.diff(headings).mean() * 120 == pytest.approx(rate, rel=0.01)


def leaning_of_a_spun_coin(kind, hz):
    """Its tilt's sine in each fifth of a second, until it sleeps."""
    coin = toys.on_its_rim(CylinderCollider(0.012, 0.0015), 1.4, angular_velocity=(0, 70, 0))
    world = world_with(floor(kind), coin, hz=hz)
    sines = [coin.vector_to_world(toys.Y).cross(toys.Y).length() for _ in steps(world, 4)]
    assert coin.is_sleeping
    return np.reshape(sines, (20, -1)).mean(axis=1)


@pytest.mark.parametrize("kind", ["plane", "box", "mesh"])
def test_a_spun_coin_rattles_down_as_it_does_at_960_hz(kind):
    leaning = leaning_of_a_spun_coin(kind, 120)
    assert np.sum((leaning > 0.03) & (leaning < 0.5)) >= 4
    assert leaning == pytest.approx(leaning_of_a_spun_coin("plane", 960), abs=0.05)


def test_a_marble_in_a_fine_bowl_loses_little_more_than_its_facets_cost():
    surface = {"friction": 1, "rolling_resistance": 0}
    reach, slope, heading = 0.4796, 0.9, math.pi / 64
    out, drop = reach * math.sin(slope), reach * (1 - math.cos(slope))
    start = (out * math.cos(heading), drop - reach, out * math.sin(heading))
    marble = RigidBody(position=start, collider=SphereCollider(0.02, **surface))
    world = world_with(toys.hemisphere(0.5, 128, 64, **surface), marble)
    run(world, 3.8)
    assert 0.9 * drop < max(marble.position.y for _ in steps(world, 1)) + reach < drop


def test_collision_steps_resume_from_a_snapshot_on_any_threads():
    world, small, _ = gear_pair(threads=1)
    small.motor = JointDrive(target_velocity=40, max_force=500)
    run(world, 0.5)
    loaded = world_from_json(world.to_json())
    loaded.threads = 3
    run(world, 0.5)
    run(loaded, 0.5)
    assert loaded.state_hash() == world.state_hash()
