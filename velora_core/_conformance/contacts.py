"""Checks of bodies that rest, slide, roll and hit.

The tolerance for resting is 5 mm, which is 1% of a crate's width.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .._world.collider import Collider
from .._world.collider_meshes import HeightfieldCollider, MeshCollider
from .._world.collider_shapes import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    PlaneCollider,
)
from .._world.world import World
from .runner import Check, Checks
from .scene_parts import G, ball, crate, ground, percent, run, steps

CHECKS = Checks()
_PYRAMID = [(-0.3, -0.1, -0.3), (0.3, -0.1, -0.3), (0.3, -0.1, 0.3), (-0.3, -0.1, 0.3), (0, 0.3, 0)]
_SQUARE = [(-3, 1, -3), (3, 1, -3), (3, 1, 3), (-3, 1, 3)]
# Each with the height at which its origin rests.
_SOLIDS: dict[str, tuple[Callable[[], Collider], float]] = {
    "box": (lambda: BoxCollider(0.6, 0.4, 0.8, position=(0, 0.1, 0)), 0.1),
    "capsule": (lambda: CapsuleCollider(0.2, 1, axis="x", rolling_resistance=0), 0.2),
    "cylinder": (lambda: CylinderCollider(0.3, 0.4, rolling_resistance=0), 0.2),
    "cone": (lambda: ConeCollider(0.4, 0.5, rolling_resistance=0), 0.25),
    "convex": (lambda: ConvexCollider(_PYRAMID), 0.1),
}
# The top of each is at a height of 1. The mesh faces down, as it is solid on both sides.
_SCENERY: dict[str, Callable[[], Collider]] = {
    "plane": lambda: PlaneCollider(position=(0, 1, 0)),
    "mesh": lambda: MeshCollider(_SQUARE, [(0, 1, 2), (0, 2, 3)]),
    "heightfield": lambda: HeightfieldCollider(np.ones((5, 7))),
}


def _solid_rests(make: Callable[[], Collider], height: float, world: World) -> float:
    ground(world)
    body = crate(world, y=height + 0.2, collider=make())
    run(world, 1)
    return 1000 * body.position.distance_to((0, height, 0))


def _scenery_holds(make: Callable[[], Collider], world: World) -> float:
    world.add(make())
    body = crate(world, 0.3, 1.45)
    run(world, 1)
    return 1000 * body.position.distance_to((0.3, 1.25, 0))


CHECKS += [
    Check(f"{name}_rests", partial(_solid_rests, *solid), 5, "mm")
    for name, solid in _SOLIDS.items()
]
CHECKS += [
    Check(f"{name}_holds", partial(_scenery_holds, make), 5, "mm")
    for name, make in _SCENERY.items()
]


@CHECKS.within(10, "mm")
def stack(world: World) -> float:
    ground(world)
    crates = [crate(world, y=0.25 + 0.5 * level, can_sleep=False) for level in range(5)]
    run(world, 3)
    return 1000 * crates[-1].position.distance_to((0, 2.25, 0))


@CHECKS.within(0, "bodies")
def stack_sleeps(world: World) -> float:
    ground(world)
    crates = [crate(world, y=0.26 + 0.51 * level) for level in range(5)]
    run(world, 3)
    return sum(not body.is_sleeping for body in crates)


def _tilt(world: World, angle: float) -> None:
    world.gravity = (G * math.sin(angle), -G * math.cos(angle), 0)


@CHECKS.within(5, "mm")
def static_friction(world: World) -> float:
    """The slope is nine tenths of what friction can hold."""
    ground(world)
    _tilt(world, math.atan(0.45))
    body = crate(world, can_sleep=False)
    run(world, 2)
    return 1000 * body.position.x


@CHECKS.within(2, "%")
def sliding_friction(world: World) -> float:
    """The pair's friction is the geometric mean, 0.3."""
    ground(world, friction=0.9)
    body = crate(world, velocity=(3, 0, 3), friction=0.1)
    run(world, 2)
    return percent(math.hypot(body.position.x, body.position.z), 18 / (2 * 0.3 * G))


@CHECKS.within(2, "%")
def rolling(world: World) -> float:
    ground(world)
    _tilt(world, 0.3)
    body = ball(world)
    run(world, 1)
    return percent(body.velocity.x, 5 / 7 * G * math.sin(0.3))


@CHECKS.within(5, "%")
def rolling_resistance(world: World) -> float:
    ground(world)
    body = ball(world, velocity=(2, 0, 0), angular_velocity=(0, 0, -8), rolling_resistance=0.05)
    run(world, 2)
    return percent(2 - body.velocity.x, 2 * 5 / 7 * 0.05 * G)


@CHECKS.within(5, "%")
def bounce(world: World) -> float:
    """The pair's restitution is the larger, and the height goes by its square."""
    ground(world, restitution=0.2)
    body = ball(world, y=2.25, restitution=0.8)
    heights = [body.position.y for time in steps(world, 1.4) if time > 0.7]
    return percent(max(heights) - 0.25, 2 * 0.8**2)


@CHECKS.within(1, "mm")
def slow_hit_does_not_bounce(world: World) -> float:
    world.bounce_threshold = 1
    ground(world)
    body = ball(world, y=0.28, restitution=0.9)
    return 1000 * max(0.0, *(body.position.y - 0.25 for time in steps(world, 0.4) if time > 0.1))


@CHECKS.within(2, "%")
def head_on_hit(world: World) -> float:
    world.gravity = 0
    light = ball(world, -1, mass=1, velocity=(4, 0, 0), restitution=0.5)
    heavy = ball(world, mass=3)
    run(world, 0.5)
    return 100 * max(abs(light.velocity.x + 0.5), abs(heavy.velocity.x - 1.5)) / 4


@CHECKS.within(5, "mm")
def bullet(world: World) -> float:
    """At 200 m/s it goes over three times its width in a step, and stops at a wall 2 cm thick."""
    world.gravity = 0
    world.add(BoxCollider(0.02, 4, 4, position=(10.26, 0, 0)))
    body = ball(world, 0.1, 0, velocity=(200, 0, 0))
    run(world, 0.5)
    return 1000 * max(0.0, body.position.x - 10)


@CHECKS.within(5, "mm")
def layers(world: World) -> float:
    """A crate falls through a shelf that does not accept it, and one that it does not accept."""
    ground(world, layers=31)
    world.add(BoxCollider(2, 0.1, 2, position=(0, 1, 0), layers=31, collides_with=5))
    world.add(BoxCollider(2, 0.1, 2, position=(0, 0.7, 0), layers=2))
    body = crate(world, y=1.4, collider=BoxCollider(0.5, 0.5, 0.5, collides_with=31))
    run(world, 1.5)
    return 1000 * (body.position.y - 0.25)


@CHECKS.within(2, "%")
def moving_platform(world: World) -> float:
    """Its load slips back until friction has brought it up to speed."""
    platform = crate(world, y=-0.1, collider=BoxCollider(4, 0.2, 4), kinematic=True)
    body = crate(world)
    for count in range(1, 121):
        platform.move_to((count / 120, -0.1, 0))
        run(world, 1 / 120)
    return max(percent(body.position.x, 1 - 1 / (2 * 0.5 * G)), percent(platform.position.x, 1))
