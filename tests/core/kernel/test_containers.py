"""Nothing leaves a closed container, and a body that CCD stops keeps its travel."""

import math

import numpy as np
import pytest

from velora_core import BoxCollider, DistanceJoint, PlaneCollider, Quat, RigidBody, world_from_json

from ..support.containers import count_outside, props, walls
from ..support.scenes import ball, run, steps, world_with


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_tumbler_keeps_its_props(seed):
    drum = RigidBody(collider=walls("mesh"), kinematic=True, angular_velocity=(0, 0, 3 + seed))
    contents = props(seed, 40, speed=2)
    run(world_with(drum, *contents), 4)
    assert count_outside(drum, contents) == 0


@pytest.mark.parametrize("kind", ["mesh", "boxes", "hulls"])
def test_a_drum_at_600_rpm_keeps_its_props(kind):
    drum = RigidBody(collider=walls(kind), kinematic=True, angular_velocity=(0, 0, 20 * math.pi))
    contents = props(3, 16, speed=2)
    run(world_with(drum, *contents), 0.7)
    assert count_outside(drum, contents) == 0


@pytest.mark.parametrize("kind", ["mesh", "boxes", "hulls"])
def test_a_shaken_cup_keeps_its_props(kind):
    cup, contents = RigidBody(collider=walls(kind), kinematic=True), props(4, 16, speed=2)
    world = world_with(cup, *contents)
    for index in range(120):
        cup.velocity = (20 * math.cos(index / 4), 25 * math.sin(index / 3), 0)
        cup.angular_velocity = (8 * math.sin(index / 6), 0, 10 * math.cos(index / 5))
        world.step_once()
    assert count_outside(cup, contents) == 0


@pytest.mark.parametrize("kind", ["boxes", "hulls"])
@pytest.mark.parametrize("mass", [20, 2000])
@pytest.mark.parametrize(
    ("own", "theirs", "scatter"), [(0, 0, 60), (-100, -100, 2), (100, 0, 2)], ids=str
)
def test_a_dynamic_box_keeps_its_props(kind, mass, own, theirs, scatter):
    """They ricochet in it, it is dropped with them, or it is shot upwards without them."""
    box = RigidBody(
        collider=walls(kind), mass=mass, velocity=(0, own, 0), angular_velocity=(0.3, 0, 1)
    )
    contents = props(5, 12, scatter, velocity=(0, theirs, 0))
    run(world_with(PlaneCollider(position=(0, -3, 0)), box, *contents), 0.7)
    assert count_outside(box, contents) == 0


def test_a_box_within_a_box_keeps_its_balls():
    rng = np.random.default_rng(6)
    outer = RigidBody(collider=walls("boxes"), mass=100, velocity=(0, -80, 0))
    panels = [
        BoxCollider(*(0.62 - 0.61 * axis), position=side * 0.305 * axis)
        for axis in np.eye(3)
        for side in (-1, 1)
    ]
    inner = RigidBody(collider=panels, mass=5)
    balls = [
        ball(x, 0, radius=0.02, velocity=rng.normal(size=3) * 60, restitution=0.8)
        for x in np.linspace(-0.2, 0.2, 6)
    ]
    run(world_with(PlaneCollider(position=(0, -4, 0)), outer, inner, *balls), 0.7)
    assert count_outside(outer, [inner]) == 0
    assert np.abs([inner.point_to_local(body.position) for body in balls]).max() < 0.31


def ricochet(start):
    """An elastic ball at 100 m/s along x. A plate at 45 degrees sends it 0.5 m up, to a ceiling."""
    tilt = Quat(0, 0, math.sin(math.pi / 8), math.cos(math.pi / 8))
    elastic = {"restitution": 1, "friction": 0}
    plate = BoxCollider(
        0.2, 0.01, 1, position=(0.025 * math.sqrt(2), 0, 0), rotation=tilt, **elastic
    )
    ceiling = BoxCollider(9, 0.01, 9, position=(0, 0.525, 0), **elastic)
    body = ball(start, 0, radius=0.02, velocity=(100, 0, 0), **elastic)
    return world_with(plate, ceiling, body, gravity=0), body


@pytest.mark.parametrize("start", np.linspace(-1.6, -0.9, 8))
def test_a_ball_that_bounces_twice_in_a_step_keeps_its_travel(start):
    """It comes back the way that it went, after 10 m in all."""
    world, body = ricochet(start)
    run(world, 0.1)
    assert body.position == pytest.approx((-(10 + start - 1), 0, 0), abs=0.02)


def test_a_spinning_rod_that_strikes_ice_keeps_its_forward_travel():
    shape = BoxCollider(0.6, 0.01, 0.01, friction=0)
    rod = RigidBody(
        position=(0, 0.05, 0), velocity=(20, -3, 0), angular_velocity=(0, 0, 90), collider=shape
    )
    world = world_with(PlaneCollider(friction=0), rod)
    for index, _ in enumerate(steps(world, 1), start=1):
        assert rod.position.x == pytest.approx(20 * index * world.fixed_step, abs=1e-3)


def test_a_stopped_ball_resumes_from_a_save_in_any_step():
    world, _ = ricochet(-0.9)
    for _ in range(5):
        copy = world_from_json(world.to_json())
        world.step_once()
        copy.step_once()
        assert np.array_equal(copy.poses(), world.poses())


def test_the_number_of_threads_does_not_change_what_a_container_does():
    results = []
    for threads in (1, 3):
        box = RigidBody(collider=walls("boxes"), mass=50, velocity=(0, -60, 0))
        floor = PlaneCollider(position=(0, -3, 0))
        world = world_with(floor, box, *props(7, 64, speed=20), threads=threads)
        run(world, 0.2)
        results.append(world.poses().copy())
    assert np.array_equal(*results)


@pytest.mark.parametrize("setting", ["static", "moving", "tethered"])
@pytest.mark.parametrize("seed", range(12))
def test_a_fast_ball_keeps_its_travel_through_two_corners(setting, seed):
    rng, elastic = np.random.default_rng(seed), {"restitution": 1, "friction": 0}
    drift = np.array([7, -3, 0]) * (setting == "moving")
    panels = [
        BoxCollider(*(3.2 - 3.18 * axis), position=side * 1.51 * axis, **elastic)
        for axis in np.eye(3)
        for side in (-1, 1)
    ]
    room = RigidBody(collider=panels, kinematic=True, velocity=drift)
    velocity, start = 50 + rng.normal(size=3), rng.uniform(-0.1, 0.1, 3)
    body = ball(*start, radius=0.02, velocity=velocity + drift, **elastic)
    world = world_with(room, body, gravity=0)
    if setting == "tethered":
        world.add(DistanceJoint(room, body, length=100, slack=True))
    run(world, 0.125)
    mirrored = 1.48 - np.abs((start + velocity * 0.125 + 1.48) % (4 * 1.48) - 2 * 1.48)
    assert body.position - room.position == pytest.approx(mirrored, abs=0.02)
