"""A bounding-volume hierarchy over triangles, for use without a world."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .._base.vectors import Vec3, VecLike
from .._geometry.aabb import Box3
from .._world.collider_meshes import MeshCollider


class TriangleHit(NamedTuple):
    """Where a ray hits a triangle of a `BVH`. The normal faces the ray."""

    triangle: int
    distance: float
    point: Vec3
    normal: Vec3


class BVH:
    """A bounding-volume hierarchy over positions and indices, or over corners in threes.

    It takes what `MeshCollider` takes, so `BVH(*collider.to_geometry())` serves any collider.
    """

    def __init__(self, positions: object, indices: object = None) -> None:
        self._mesh = MeshCollider[None](positions, indices)

    def __len__(self) -> int:
        return self._mesh.triangle_count

    @property
    def bounds(self) -> Box3:
        return self._mesh.bounds

    def triangle(self, index: int) -> tuple[Vec3, Vec3, Vec3]:
        return self._mesh.world_triangle(index)

    def triangles_near(self, box: Box3, visit: Callable[[int], object] | None = None) -> list[int]:
        """The triangles whose bounds overlap a box. `visit` is called with each."""
        return self._mesh.triangles_near(box, visit)

    def raycast(
        self, origin: VecLike, direction: VecLike, max_distance: float = math.inf
    ) -> TriangleHit | None:
        """The nearest hit, from either side."""
        hit = self._mesh.raycast(origin, direction, max_distance)
        if hit is None:
            return None
        return TriangleHit(hit.triangle or 0, hit.distance, hit.point, hit.normal)
