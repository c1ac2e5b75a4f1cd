"""`OBB`, the oriented bounding box."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .._base import checks as check
from .._base.vectors import AXES, Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidValueError
from ..kernel.bindings import shape_queries, shapes
from .aabb import Box3
from .results import ColliderPose, Placed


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
        return tuple(map(self._frame.to_world, self._local_box.corners))

    @property
    def bounds(self) -> Box3:
        return self._local_box.transformed(self.center, self.rotation)

    def contains_point(self, point: VecLike) -> bool:
        return self._local_box.contains_point(self._frame.to_local(check.vector(point, "point")))

    def closest_point(self, point: VecLike) -> Vec3:
        """The nearest point of the solid box: the point itself, if it is inside."""
        local = self._frame.to_local(check.vector(point, "point"))
        return self._frame.to_world(self._local_box.closest_point(local))

    def intersects(self, other: OBB | Box3) -> bool:
        return not is_empty_box(other) and bool(
            shape_queries.intersects(
                placed_box(self), placed_box(as_obb(other, "other", self.bounds))
            )
        )

    def separate(self, other: OBB | Box3) -> Vec3 | None:
        """The shortest move that takes this box out of the other; None if they are apart."""
        if is_empty_box(other):
            return None
        found = shape_queries.penetration(
            placed_box(self), placed_box(as_obb(other, "other", self.bounds)), 0.0
        )
        return None if found is None else Vec3(*found[2]) * max(0.0, found[3])

    def time_of_impact(self, movement: VecLike, other: OBB | Box3) -> float | None:
        """The fraction of `movement` at which it first touches the other; None if it never does."""
        path = self.bounds.union(self.bounds.translated(check.vector(movement, "movement")))
        if is_empty_box(other):
            return None
        return impact_fraction(placed_box(self), movement, placed_box(as_obb(other, "other", path)))

    @property
    def _local_box(self) -> Box3:
        return Box3(-self.half_extents, self.half_extents)

    @property
    def _frame(self) -> ColliderPose:
        return ColliderPose(self.center, self.rotation)


def placed_box(box: OBB) -> Placed:
    return shapes.box(*box.half_extents * 2), box.center, box.rotation, None


def is_empty_box(box: object) -> bool:
    return isinstance(box, Box3) and box.is_empty


def as_obb(box: object, what: str, near: Box3) -> OBB:
    """Converts an AABB. An infinite one, such as a plane's, is clipped well outside `near`."""
    if not isinstance(box, Box3):
        return check.instance(box, what, OBB)
    if math.inf in box.size:
        ends = zip((*box.min, *box.max), (*near.min, *near.max), strict=True)
        sides = [end if math.isfinite(end) else instead for end, instead in ends]
        known = Box3.from_points([near.min, near.max, sides[:3], sides[3:]])
        box = box.intersection(known.expanded(known.size.length()))
    return OBB.from_box(box)


def impact_fraction(mover: Placed, movement: VecLike, target: Placed) -> float | None:
    movement = check.vector(movement, "movement")
    if not (length := movement.length()):
        return 0.0 if shape_queries.intersects(mover, target) else None
    found = shape_queries.cast(mover, movement / length, length, target)
    return None if found is None else float(found[0] / length)
