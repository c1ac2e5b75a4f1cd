"""Random scenes never gain energy and come to rest, and the default rate agrees with 960 Hz."""

import math
import os

import numpy as np
import pytest

from velora_core import BoxCollider, CapsuleCollider, CylinderCollider, RigidBody, SphereCollider

from ..support import toys
from ..support.scenes import (
    FLOORS,
    SHAPES,
    G,
    any_rotation,
    energy,
    floor,
    lowest,
    run,
    shape,
    steps,
    world_with,
)

SEEDS = range(40 * int(os.environ.get("VELORA_EXAMPLES", "1")))


def thrown(seed):
    """A world with one to three spinning shapes just over a floor or in a bowl, and their size."""
    rng = np.random.default_rng(seed)
    size = 10 ** rng.uniform(-1.7, 0.3)
    kind = rng.choice([*FLOORS, "bowl"])
    if kind == "bowl":
        world = world_with(toys.hemisphere(12 * size, 24, 32, position=(0, 11.9 * size, 0)))
    else:
        world = world_with(floor(kind, size=400 * size))
    for index in range(rng.integers(1, 4)):
        body = RigidBody(
            rotation=any_rotation(rng),
            collider=shape(rng.choice(SHAPES), size, seed + index),
            velocity=rng.normal(size=3) * 0.3 * math.sqrt(G * size),
            angular_velocity=rng.normal(size=3) * rng.choice([0.3, 1, 4]) * math.sqrt(G / size),
            restitution=rng.choice([0, 0.3, 0.7]),
            friction=rng.uniform(0.2, 1),
            density=10 ** rng.uniform(2, 4),
        )
        body.position = (0, size * (0.05 + 1.5 * index) - lowest(body), 0)
        world.add(body)
    return world, size


def greatest_gain(world, size, seconds):
    """The most that the energy rose above its least so far, as a lift in sizes, until all sleep."""
    least, gain = energy(world), 0
    for _ in steps(world, seconds):
        now = energy(world)
        least, gain = min(least, now), max(gain, now - least)
        if world.sleeping().all():
            break
    return gain / (sum(body.mass for body in world.bodies) * G * size)


@pytest.mark.parametrize("seed", SEEDS)
def test_thrown_shapes_never_gain_energy_and_fall_asleep(seed):
    world, size = thrown(seed)
    assert greatest_gain(world, size, 120) < 0.02
    assert world.sleeping().all()


def skidding_ball(hz):
    ball = RigidBody(position=(0, 0.1, 0), collider=SphereCollider(0.1), velocity=(3, 0, 0))
    ball.angular_velocity = (20, 0, 30)
    return world_with(floor(), ball, hz=hz)


def toppling_plank(hz):
    lean = toys.about_z(0.2)
    plank = BoxCollider(0.05, 1, 0.3, position=(0.025, 0.5, 0))
    return world_with(floor(), RigidBody(rotation=lean, collider=plank), hz=hz)


def rolling_hoop(hz):
    wheel = toys.on_its_rim(CylinderCollider(0.3, 0.04), 1.35, rolling_resistance=0)
    wheel.angular_velocity = wheel.vector_to_world(toys.Y) * 8
    rim = wheel.vector_to_world((-0.3, -0.02, 0))
    wheel.velocity = rim.cross(wheel.angular_velocity)
    return world_with(floor(), wheel, hz=hz)


def ball_on_a_turntable(hz):
    disc = CylinderCollider(2, 0.2, position=(0, -0.1, 0), rolling_resistance=0)
    table = RigidBody(kinematic=True, collider=disc, angular_velocity=(0, 6, 0))
    ball = RigidBody(position=(0.2, 0.05, 0), collider=SphereCollider(0.05), rolling_resistance=0)
    return world_with(table, ball, hz=hz)


def bouncing_ball(hz):
    ball = RigidBody(position=(0, 1, 0), collider=SphereCollider(0.1), restitution=0.8)
    ball.velocity, ball.rolling_resistance = (1, 0, 0), 0
    return world_with(floor(), ball, hz=hz)


def swept_crate(hz):
    arm = CapsuleCollider(0.05, 4, axis="x", position=(0, 0.1, 0))
    sweeper = RigidBody(kinematic=True, collider=arm, angular_velocity=(0, 1.5, 0))
    crate = RigidBody(position=(0.8, 0.15, -0.25), collider=BoxCollider(0.3, 0.3, 0.3))
    return world_with(floor(), sweeper, crate, hz=hz)


def cradle(hz):
    return toys.cradle(2, 0.1, 1, hz=hz)


@pytest.mark.parametrize(
    "make",
    [
        skidding_ball,
        toppling_plank,
        rolling_hoop,
        ball_on_a_turntable,
        bouncing_ball,
        swept_crate,
        cradle,
    ],
)
def test_the_default_rate_ends_within_a_hundredth_of_the_path_of_960_hz(make):
    default, fine = make(120), make(960)
    travelled = 0
    for _ in range(20):
        before = fine.centers_of_mass().copy()
        run(default, 0.1)
        run(fine, 0.1)
        travelled += np.linalg.norm(fine.centers_of_mass() - before, axis=1).max()
    apart = np.linalg.norm(default.centers_of_mass() - fine.centers_of_mass(), axis=1)
    assert apart.max() < 0.01 * travelled
