"""Rays against single shapes."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .._base import checks as check
from .._base.vectors import Vec3, VecLike
from ..kernel.bindings import shape_queries
from .aabb import Box3
from .obb import OBB, placed_box
from .results import SweepHit


def ray_triangle(
    origin: VecLike,
    direction: VecLike,
    first: VecLike,
    second: VecLike,
    third: VecLike,
    one_sided: bool = False,
) -> SweepHit | None:
    """Where a ray hits a triangle. With `one_sided`, only from its anticlockwise side."""
    found = shape_queries.ray_at_triangle(
        [check.vector(corner, "Each corner") for corner in (first, second, third)],
        check.flag(one_sided, "one_sided"),
        check.vector(origin, "origin"),
        check.direction(direction, "direction"),
    )
    return None if found is None else SweepHit(found[0], Vec3(*found[1]), Vec3(*found[2]))


@dataclass(frozen=True, init=False)
class Ray:
    """A ray with a unit direction.

    Each test returns the distance to the hit, 0 if the ray starts inside, or None for a miss.
    """

    origin: Vec3
    direction: Vec3

    def __init__(self, origin: VecLike, direction: VecLike) -> None:
        heading = check.direction(direction, "direction")
        vars(self).update(origin=check.vector(origin, "origin"), direction=heading)

    def at(self, distance: float) -> Vec3:
        return self.origin + self.direction * check.number(distance, "distance")

    def intersect_triangle(
        self, a: VecLike, b: VecLike, c: VecLike, one_sided: bool = False
    ) -> float | None:
        hit = ray_triangle(self.origin, self.direction, a, b, c, one_sided)
        return None if hit is None else hit.distance

    def intersect_box(self, box: Box3) -> float | None:
        """By the slab method, since the box may be infinite and the kernel's boxes cannot."""
        if check.instance(box, "box", Box3).is_empty:
            return None
        entry, leaving = 0.0, math.inf
        for start, step, low, high in zip(
            self.origin, self.direction, box.min, box.max, strict=True
        ):
            if step:
                first, last = sorted(((low - start) / step, (high - start) / step))
                entry, leaving = max(entry, first), min(leaving, last)
            elif not low <= start <= high:
                return None
        return entry if entry <= leaving and leaving > 0 else None

    def intersect_obb(self, box: OBB) -> float | None:
        placed = placed_box(check.instance(box, "box", OBB))
        found = shape_queries.ray(placed, self.origin, self.direction, check.FAR)
        return None if found is None else float(found[0])
