"""The ray casts, shape casts and overlap tests of `World`."""

from __future__ import annotations

import math
from typing import Unpack

from .._base import checks as check
from .._base.vectors import QuatLike, VecLike
from .._geometry.obb import OBB, placed_box
from . import queries
from .collider import Collider
from .context import WorldContext
from .queries import QueryFilter
from .ray_batch import RayHits
from .results import Hit


class WorldQueries:
    """They see the poses of the last step, and every edit since."""

    _context: WorldContext

    def raycast(
        self,
        origin: VecLike,
        direction: VecLike,
        max_distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> list[Hit]:
        """The first hit on each collider along a ray, nearest first.

        A ray that starts inside a collider hits it at a distance of 0.
        """
        limit = check.distance(max_distance, "max_distance")
        start = check.vector(origin, "origin")
        return queries.cast(self._context, None, start, direction, limit, filters, True)

    def raycast_first(
        self,
        origin: VecLike,
        direction: VecLike,
        max_distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        limit = check.distance(max_distance, "max_distance")
        start = check.vector(origin, "origin")
        hits = queries.cast(self._context, None, start, direction, limit, filters, False)
        return hits[0] if hits else None

    def raycast_many(
        self,
        origins: object,
        directions: object,
        max_distance: object = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> RayHits:
        """The nearest hit of each ray. Each argument has a row for each ray, or one for all."""
        return queries.cast_rays(self._context, origins, directions, max_distance, filters)

    def sphere_cast(
        self,
        origin: VecLike,
        radius: float,
        direction: VecLike,
        distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        """The first thing that a sphere would touch on its way."""
        placed = queries.placed_sphere(origin, "origin", radius)
        return queries.cast_shape(self._context, placed, direction, distance, filters)

    def box_cast(
        self,
        center: VecLike,
        half_extents: VecLike,
        rotation: QuatLike | None,
        direction: VecLike,
        distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        placed = placed_box(OBB(center, half_extents, rotation))
        return queries.cast_shape(self._context, placed, direction, distance, filters)

    def capsule_cast(
        self,
        a: VecLike,
        b: VecLike,
        radius: float,
        direction: VecLike,
        distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        """The first thing that a capsule would touch. `a` and `b` are the centres of its caps."""
        placed = queries.placed_capsule(a, b, radius)
        return queries.cast_shape(self._context, placed, direction, distance, filters)

    def shape_cast(
        self,
        shape: Collider,
        direction: VecLike,
        distance: float = math.inf,
        *,
        position: VecLike | None = None,
        rotation: QuatLike | None = None,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        """Cast any convex collider, from where it is or a given pose. It skips its own body."""
        placed = queries.placed_convex(shape, position, rotation)
        return queries.cast_shape(self._context, placed, direction, distance, filters, shape)

    def overlap_sphere(
        self, center: VecLike, radius: float, **filters: Unpack[QueryFilter]
    ) -> list[Collider]:
        """The colliders that a sphere overlaps or touches, in the order that they were added."""
        placed = queries.placed_sphere(center, "center", radius)
        return queries.overlap(self._context, placed, filters)

    def overlap_box(
        self,
        center: VecLike,
        half_extents: VecLike,
        rotation: QuatLike | None = None,
        **filters: Unpack[QueryFilter],
    ) -> list[Collider]:
        placed = placed_box(OBB(center, half_extents, rotation))
        return queries.overlap(self._context, placed, filters)

    def overlap_capsule(
        self, a: VecLike, b: VecLike, radius: float, **filters: Unpack[QueryFilter]
    ) -> list[Collider]:
        """The colliders that a capsule overlaps. `a` and `b` are the centres of its caps."""
        placed = queries.placed_capsule(a, b, radius)
        return queries.overlap(self._context, placed, filters)

    def overlap_shape(
        self,
        shape: Collider,
        *,
        position: VecLike | None = None,
        rotation: QuatLike | None = None,
        **filters: Unpack[QueryFilter],
    ) -> list[Collider]:
        """The colliders that a convex collider overlaps, where it is or at a given pose.

        It skips its own body.
        """
        placed = queries.placed_convex(shape, position, rotation)
        return queries.overlap(self._context, placed, filters, shape)

    def in_trigger(self, trigger: Collider) -> list[Collider]:
        """The colliders that are in a trigger now, and that it would report."""
        return queries.in_trigger(self._context, trigger)
