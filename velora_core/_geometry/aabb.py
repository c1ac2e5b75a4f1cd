"""`Box3`, the axis-aligned bounding box (AABB)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from reprlib import repr as brief

from .._base import checks as check
from .._base.vectors import QuatLike, Vec3, VecLike
from .._errors import InvalidValueError

_INFINITE = Vec3(math.inf, math.inf, math.inf)


@dataclass(frozen=True, init=False)
class Box3:
    """An AABB from `min` to `max`, inclusive. It is empty if `min` exceeds `max` on any axis."""

    min: Vec3
    max: Vec3

    def __init__(self, min: VecLike = _INFINITE, max: VecLike = -_INFINITE) -> None:
        vars(self).update(
            min=check.vector(min, "min", math.inf), max=check.vector(max, "max", math.inf)
        )

    @classmethod
    def from_points(cls, points: Iterable[VecLike]) -> Box3:
        if not isinstance(points, Iterable):
            raise InvalidValueError(f"points must be a list of vectors, not {brief(points)}")
        columns = list(zip(*(check.vector(point, "Each point") for point in points), strict=True))
        return cls([*map(min, columns)], [*map(max, columns)]) if columns else cls()

    @classmethod
    def from_center_and_size(cls, center: VecLike, size: VecLike) -> Box3:
        middle, half = check.vector(center, "center"), check.vector(size, "size") / 2
        return cls(middle - half, middle + half)

    @property
    def is_empty(self) -> bool:
        return any(low > high for low, high in zip(self.min, self.max, strict=True))

    @property
    def center(self) -> Vec3:
        return Vec3() if self.is_empty else (self.min + self.max) / 2

    @property
    def size(self) -> Vec3:
        return Vec3() if self.is_empty else self.max - self.min

    @property
    def corners(self) -> tuple[Vec3, ...]:
        ends = zip(self.min, self.max, strict=True)
        return () if self.is_empty else tuple(Vec3(*at) for at in itertools.product(*ends))

    def contains_point(self, point: VecLike) -> bool:
        return self.intersects(Box3(point, point))

    def contains_box(self, other: Box3) -> bool:
        return check.instance(other, "other", Box3).is_empty or self.intersection(other) == other

    def intersects(self, other: Box3) -> bool:
        return not self.intersection(other).is_empty

    def intersection(self, other: Box3) -> Box3:
        other = check.instance(other, "other", Box3)
        return Box3([*map(max, self.min, other.min)], [*map(min, self.max, other.max)])

    def union(self, other: Box3) -> Box3:
        if check.instance(other, "other", Box3).is_empty or self.is_empty:
            return self if other.is_empty else other
        return Box3([*map(min, self.min, other.min)], [*map(max, self.max, other.max)])

    def including(self, point: VecLike) -> Box3:
        return self.union(Box3(point, point))

    def expanded(self, margin: float) -> Box3:
        """Grown by `margin` on every side."""
        by = [check.number(margin, "margin")] * 3
        return self if self.is_empty else Box3(self.min - by, self.max + by)

    def translated(self, offset: VecLike) -> Box3:
        offset = check.vector(offset, "offset")
        return Box3(self.min + offset, self.max + offset)

    def transformed(self, position: VecLike, rotation: QuatLike) -> Box3:
        """The AABB of this box after it is rotated and then translated."""
        turn, origin = check.rotation(rotation, "rotation"), check.vector(position, "position")
        if self.is_empty:
            return self
        size = self.size
        if math.inf in size:
            return Box3(-_INFINITE, _INFINITE)
        half = Vec3(*(size.dot([*map(abs, row)]) / 2 for row in turn.to_matrix()))
        center = origin + turn.rotate(self.center)
        return Box3(center - half, center + half)

    def closest_point(self, point: VecLike) -> Vec3:
        """The nearest point of the solid box: the point itself, if it is inside."""
        if self.is_empty:
            raise InvalidValueError("An empty box has no closest point")
        return Vec3(*map(min, map(max, check.vector(point, "point"), self.min), self.max))
