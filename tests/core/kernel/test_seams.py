"""Bodies slide over the bevels and gaps of a level floor, and are stopped by real steps."""

import math

import numpy as np
import pytest

from velora_core import BoxCollider, ConvexCollider, CylinderCollider, RigidBody

from ..support.floors import FLOOR_KINDS, bevelled_box, paving, planks, tiles
from ..support.scenes import run, steps, world_with

GRAVITY, FRICTION, SPEED = 9.8, 0.2, 3.0
STOPPING_DISTANCE = SPEED**2 / (2 * FRICTION * GRAVITY)
SLIDERS = {
    "crate": lambda: BoxCollider(0.8, 0.3, 0.5, friction=FRICTION),
    "bevelled crate": lambda: ConvexCollider(
        bevelled_box((0.8, 0.3, 0.5), 0.01), friction=FRICTION
    ),
    "sledge": lambda: [
        BoxCollider(0.8, 0.1, 0.8, friction=FRICTION),
        *(
            BoxCollider(0.8, 0.1, 0.2, position=(0, -0.1, z), friction=FRICTION)
            for z in (-0.3, 0.3)
        ),
    ],
    "barrel": lambda: CylinderCollider(0.3, 0.3, friction=FRICTION),
}


def assert_slides_on(floor, slider="crate", heading=0.0, drop=0.0, floor_velocity=(0, 0, 0)):
    """It stops after v^2 / (2 mu g), and never moves upwards."""
    direction = np.array([math.cos(heading), 0, math.sin(heading)])
    ground = RigidBody(collider=floor, kinematic=True, velocity=floor_velocity)
    body = RigidBody(
        position=(0, 0.15 + drop, 0),
        velocity=direction * SPEED + floor_velocity,
        collider=SLIDERS[slider](),
    )
    for _ in steps(world_with(ground, body), 1.7):
        assert body.velocity.y - floor_velocity[1] < 0.03
    travel = np.dot(body.position - ground.position, direction)
    assert travel == pytest.approx(STOPPING_DISTANCE, rel=0.02)


@pytest.mark.parametrize("kind", FLOOR_KINDS)
@pytest.mark.parametrize(("bevel", "segments"), [(0, 1), (0.002, 1), (0.005, 1), (0.01, 3)])
def test_a_crate_slides_across_planks(kind, bevel, segments):
    assert_slides_on(planks(kind, bevel, segments, length=3.2, friction=FRICTION))


@pytest.mark.parametrize("kind", FLOOR_KINDS)
@pytest.mark.parametrize("slider", SLIDERS)
def test_a_body_slides_diagonally_across_tiles(kind, slider):
    assert_slides_on(tiles(kind, 0.002, gap=0.03, length=3, friction=FRICTION), slider, 0.6)


@pytest.mark.parametrize("kind", FLOOR_KINDS)
def test_a_thrown_crate_lands_on_tiles_and_slides_on(kind):
    assert_slides_on(tiles(kind, gap=0, length=3, friction=FRICTION), heading=0.4, drop=0.03)


@pytest.mark.parametrize("kind", FLOOR_KINDS)
def test_a_crate_slides_across_a_moving_floor(kind):
    floor = planks(kind, length=3.2, friction=FRICTION)
    assert_slides_on(floor, floor_velocity=(1, 0.3, -0.5))


@pytest.mark.parametrize("kind", FLOOR_KINDS)
@pytest.mark.parametrize("height", [0.003, 0.02])
def test_a_real_step_stops_a_crate(kind, height):
    places = [(x, height * (x > 1), 0) for x in np.arange(-0.9, 3, 0.3)]
    crate = RigidBody(position=(0, 0.15, 0), velocity=(2.2, 0, 0), collider=SLIDERS["crate"]())
    run(world_with(*paving(kind, places, (0.3, 0.05, 4), friction=FRICTION), crate), 2)
    assert crate.position.x + 0.4 == pytest.approx(1.05, abs=0.02)


@pytest.mark.parametrize("kind", FLOOR_KINDS)
def test_a_small_body_drops_into_a_gap(kind):
    floor = paving(kind, [(-0.5, 0, 0), (0.55, 0, 0)], (1, 0.03, 1), 0.002, friction=0)
    shape = BoxCollider(0.01, 0.01, 0.01, friction=0)
    die = RigidBody(position=(-0.05, 0.005, 0), velocity=(0.3, 0, 0), collider=shape)
    run(world_with(*floor, die), 1)
    assert die.position.y < -0.1
