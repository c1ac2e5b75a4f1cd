"""What the checks' scenes are built from. Each part uses as few backend features as it can."""

from collections.abc import Callable, Iterator
from typing import Any

from .._world.body import RigidBody
from .._world.collider_shapes import BoxCollider, SphereCollider
from .._world.world import World

G = 9.8
DT = 1 / 120


def steps(world: World, seconds: float) -> Iterator[float]:
    """Steps the world, and yields the time after each step."""
    for count in range(1, round(seconds / DT) + 1):
        world.step_once(DT)
        yield count * DT


def run(world: World, seconds: float) -> None:
    for _ in steps(world, seconds):
        pass


def ground(world: World, **options: Any) -> BoxCollider[None]:
    """A static slab whose top is at a height of 0."""
    return world.add(BoxCollider[None](40, 1, 40, position=(0, -0.5, 0), **options))


def crate(world: World, x: float = 0.0, y: float = 0.25, **options: Any) -> RigidBody:
    """A cube of 0.5 m and 2 kg."""
    options.setdefault("mass", 2)
    options.setdefault("collider", BoxCollider(0.5, 0.5, 0.5))
    return world.add(RigidBody(position=(x, y, 0), **options))


def ball(world: World, x: float = 0.0, y: float = 0.25, **options: Any) -> RigidBody:
    """A sphere as wide and as heavy as a crate."""
    return crate(world, x, y, collider=SphereCollider(0.25, rolling_resistance=0), **options)


def percent(measured: float, expected: float) -> float:
    return 100 * abs(measured / expected - 1)


def period(world: World, offset: Callable[[], float], seconds: float) -> float:
    """The mean time between the downward zero crossings of `offset()`."""
    before, falls = offset(), []
    for time in steps(world, seconds):
        if before > 0 >= (now := offset()):
            falls.append(time - DT * now / (now - before))
        before = offset()
    if len(falls) < 2:
        raise ArithmeticError("it did not swing to and fro")
    return (falls[-1] - falls[0]) / (len(falls) - 1)
