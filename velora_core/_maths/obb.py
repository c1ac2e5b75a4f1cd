"""Boxes that may be turned."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .. import _checks as check
from .._bounds import Box3
from .._errors import InvalidValueError
from .._records import ColliderPose
from .._vectors import AXES, Quat, QuatLike, Vec3, VecLike
from ..kernel.boundary import probes, shapes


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
        return bool(probes.touch(self._placed, as_obb(other, "other")._placed))

    def separate(self, other: OBB | Box3) -> Vec3 | None:
        """The shortest move that takes this box out of the other; None if they are apart."""
        found = probes.deepest(self._placed, as_obb(other, "other")._placed, 0.0)
        return None if found is None else Vec3(*found[2]) * max(0.0, found[3])

    def time_of_impact(self, movement: VecLike, other: OBB | Box3) -> float | None:
        """The share of `movement` after which it meets the other, or None if it does not."""
        return impact_share(self._placed, movement, as_obb(other, "other")._placed)

    @property
    def _own(self) -> Box3:
        return Box3(-self.half_extents, self.half_extents)

    @property
    def _frame(self) -> ColliderPose:
        return ColliderPose(self.center, self.rotation)

    @property
    def _placed(self) -> Any:
        return shapes.box(*self.half_extents * 2), self.center, self.rotation, None


def as_obb(box: object, what: str) -> OBB:
    return OBB.from_box(box) if isinstance(box, Box3) else check.instance(box, what, OBB)


def impact_share(mover: Any, movement: VecLike, target: Any) -> float | None:
    movement = check.vector(movement, "movement")
    if not (length := movement.length()):
        return 0.0 if probes.touch(mover, target) else None
    found = probes.cast(mover, movement / length, length, target)
    return None if found is None else float(found[0] / length)
