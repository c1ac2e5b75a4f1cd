"""Boxes that may be turned."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from .._base import checks as check
from .._base.vectors import AXES, Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidValueError
from .._world.results import ColliderPose
from ..kernel.bindings import shape_queries, shapes
from .aabb import Box3


@dataclass(frozen=True, init=False)
class OBB:
    """An oriented box. Touching counts as intersecting."""

    center: Vec3
    half_extents: Vec3
    rotation: Quat

    def __init__(
        self, center: VecLike, half_extents: VecLike, rotation: QuatLike | None = None
    ) -> None:
        half = check.vector(half_extents, "half_extents")
        if min(half) < 0:
            raise InvalidValueError(f"half_extents must not be negative, not {tuple(half)}")
        turn = Quat() if rotation is None else check.rotation(rotation, "rotation")
        vars(self).update(center=check.vector(center, "center"), half_extents=half, rotation=turn)

    @classmethod
    def from_box(cls, box: Box3) -> OBB:
        if check.instance(box, "box", Box3).is_empty:
            raise InvalidValueError("The box is empty")
        if math.inf in box.size:
            raise InvalidValueError("An endless box has no centre")
        return cls(box.center, box.size / 2)

    @property
    def axes(self) -> tuple[Vec3, ...]:
        return tuple(map(self.rotation.rotate, AXES))

    @property
    def corners(self) -> tuple[Vec3, ...]:
        return tuple(map(self._frame.to_world, self._own.corners))

    @property
    def bounds(self) -> Box3:
        return self._own.transformed(self.center, self.rotation)

    def contains_point(self, point: VecLike) -> bool:
        return self._own.contains_point(self._frame.to_local(check.vector(point, "point")))

    def closest_point(self, point: VecLike) -> Vec3:
        """The point itself, if it is inside."""
        local = self._frame.to_local(check.vector(point, "point"))
        return self._frame.to_world(self._own.closest_point(local))

    def intersects(self, other: OBB | Box3) -> bool:
        return not is_nothing(other) and bool(
            shape_queries.intersects(self._placed, as_obb(other, "other", self.bounds)._placed)
        )

    def separate(self, other: OBB | Box3) -> Vec3 | None:
        """The shortest move that takes this box out of the other; None if they are apart."""
        if is_nothing(other):
            return None
        found = shape_queries.penetration(
            self._placed, as_obb(other, "other", self.bounds)._placed, 0.0
        )
        return None if found is None else Vec3(*found[2]) * max(0.0, found[3])

    def time_of_impact(self, movement: VecLike, other: OBB | Box3) -> float | None:
        """The share of `movement` after which it meets the other, or None if it does not."""
        path = self.bounds.union(self.bounds.translated(check.vector(movement, "movement")))
        if is_nothing(other):
            return None
        return impact_share(self._placed, movement, as_obb(other, "other", path)._placed)

    @property
    def _own(self) -> Box3:
        return Box3(-self.half_extents, self.half_extents)

    @property
    def _frame(self) -> ColliderPose:
        return ColliderPose(self.center, self.rotation)

    @property
    def _placed(self) -> Any:
        return shapes.box(*self.half_extents * 2), self.center, self.rotation, None


def is_nothing(box: object) -> bool:
    return isinstance(box, Box3) and box.is_empty


def as_obb(box: object, what: str, near: Box3) -> OBB:
    """An endless box, such as the bounds of a plane, is cut off well clear of `near`."""
    if not isinstance(box, Box3):
        return check.instance(box, what, OBB)
    if math.inf in box.size:
        ends = zip((*box.min, *box.max), (*near.min, *near.max), strict=True)
        sides = [end if math.isfinite(end) else instead for end, instead in ends]
        known = Box3.from_points([near.min, near.max, sides[:3], sides[3:]])
        box = box.intersection(known.expanded(known.size.length()))
    return OBB.from_box(box)


def impact_share(mover: Any, movement: VecLike, target: Any) -> float | None:
    movement = check.vector(movement, "movement")
    if not (length := movement.length()):
        return 0.0 if shape_queries.intersects(mover, target) else None
    found = shape_queries.cast(mover, movement / length, length, target)
    return None if found is None else float(found[0] / length)
