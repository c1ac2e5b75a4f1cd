"""The poses, contact points and hits that geometric tests take and return."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._base.vectors import Quat, Vec3, VecLike
from ..kernel.bindings.shapes import Geometry

# A shape at a pose, as the kernel's shape queries take it. The last item is its collider or None.
Placed = tuple[Geometry, Vec3, Quat, Any]


class ColliderPose(NamedTuple):
    """Where a collider's own frame is in the world."""

    position: Vec3 = Vec3()
    rotation: Quat = Quat()

    def to_world(self, point: VecLike) -> Vec3:
        return self.position + self.rotation.rotate(point)

    def to_local(self, point: VecLike) -> Vec3:
        return self.rotation.inverse().rotate(-self.position + point)


class ContactPoint(NamedTuple):
    """Where two shapes touch. Moving a by `normal * depth` separates them."""

    point_a: Vec3
    point_b: Vec3
    normal: Vec3  # from b towards a
    depth: float  # of penetration; negative for a gap

    def flipped(self) -> ContactPoint:
        """The same with a and b exchanged."""
        return ContactPoint(self.point_b, self.point_a, -self.normal, self.depth)


class SweepHit(NamedTuple):
    """Where a ray meets a surface. The normal faces the ray."""

    distance: float
    point: Vec3
    normal: Vec3


def to_contact_point(row: Any) -> ContactPoint:
    return ContactPoint(Vec3(*row[0]), Vec3(*row[1]), Vec3(*row[2]), row[3])
