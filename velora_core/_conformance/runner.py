"""Runs one conformance check, and reports its result."""

import math
from collections.abc import Callable
from reprlib import repr as brief
from typing import Literal, NamedTuple

from .._errors import InvalidValueError, UnsupportedError
from .._world.world import World
from .scene_parts import G

Scene = Callable[[World], float]


class Check(NamedTuple):
    name: str
    scene: Scene  # returns how far the world was from the closed form
    tolerance: float
    unit: str


class Checks(list[Check]):
    def within(self, tolerance: float, unit: str) -> Callable[[Scene], Scene]:
        def add(scene: Scene) -> Scene:
            self.append(Check(scene.__name__, scene, tolerance, unit))
            return scene

        return add


class ConformanceResult(NamedTuple):
    """`error` is the distance from the closed form, or NaN if `detail` says why there is none."""

    name: str
    status: Literal["passed", "failed", "refused"]
    error: float
    tolerance: float
    unit: str
    detail: str = ""

    def __str__(self) -> str:
        figures = f"off by {self.error:.2g} {self.unit}, of {self.tolerance:g} allowed"
        return f"{self.name} {self.status}: {self.detail or figures}"


def run_check(check: Check, world: World) -> ConformanceResult:
    if not isinstance(world, World):
        raise InvalidValueError(f"make_world must return a World, not {brief(world)}")
    if world.up != "y" or world.bodies or world.colliders or world.step_count:
        raise InvalidValueError("make_world must return a new, empty, Y-up World each time")
    result = ConformanceResult(check.name, "failed", math.nan, check.tolerance, check.unit)
    try:
        world.gravity = G
        error = abs(float(check.scene(world)))
    except UnsupportedError as refusal:
        return result._replace(status="refused", detail=str(refusal))
    except Exception as failure:
        return result._replace(detail=f"{type(failure).__name__}: {failure}")
    return result._replace(error=error, status="passed" if error <= check.tolerance else "failed")
