"""`World.raycast_many`: casts many rays in one call, and returns arrays."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._base import checks as check
from .._base.arrays import Numbers, as_rows, common_length
from .._errors import InvalidValueError
from ..kernel.bindings import queries
from .collider import Collider, make_hit
from .results import Hit

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation


class RayHits:
    """A row for each ray. One that missed has an infinite distance, and NaN for its vectors.

    `hits[i]` is that ray's `Hit`, or None.
    """

    def __init__(
        self, results: Numbers, found: NDArray[np.int32], limits: Numbers, by_slot: list[Any]
    ) -> None:
        self.hit: NDArray[np.bool_] = found[:, 0] >= 0
        self.distances: Numbers = results[:, 0]
        self.points: Numbers = results[:, 1:4]
        self.normals: Numbers = results[:, 4:]
        self._found, self._limits, self._by_slot = found, limits, [*by_slot, None]

    @cached_property
    def colliders(self) -> list[Collider | None]:
        return [self._by_slot[slot] for slot in self._found[:, 0].tolist()]

    def __len__(self) -> int:
        return len(self._found)

    def __getitem__(self, index: int) -> Hit | None:
        slot, triangle = self._found[index].tolist()
        collider: Collider | None = self._by_slot[slot]
        if collider is None:
            return None
        point, normal = self.points[index].tolist(), self.normals[index].tolist()
        distance, limit = float(self.distances[index]), float(self._limits[index])
        return make_hit(collider, (distance, point, normal, triangle), limit)


def cast_batch(
    simulation: Simulation, origins: object, directions: object, max_distance: object, wanted: Any
) -> RayHits:
    starts, headings = as_rows(origins, "origins", 3), as_rows(directions, "directions", 3, 1e150)
    limits = as_rows(max_distance, "max_distance", 1, math.inf)
    if (limits < 0).any():
        raise InvalidValueError(f"max_distance must not be negative, not {limits.min():g}")
    x, y, z = np.abs(headings).T
    if not (longest := np.maximum(np.maximum(x, y), z)).all():
        row = int(np.argmin(longest))
        raise InvalidValueError(f"directions[{row}] is a zero vector, which has no direction")
    # The same arithmetic as for one ray, so that both give the same bits.
    x, y, z = headings.T / longest
    length = np.sqrt(x * x + y * y + z * z)
    count = common_length(origins=starts, directions=headings, max_distance=limits)
    rays = np.empty((count, 7))
    rays[:, :3], rays[:, 6:] = starts, np.minimum(limits, check.FAR)
    rays[:, 3], rays[:, 4], rays[:, 5] = x / length, y / length, z / length
    results, found = np.full((count, 7), np.nan), np.full((count, 2), -1, np.int32)
    results[:, 0] = np.inf
    return RayHits(
        results, found, rays[:, 6], queries.cast_rays(simulation, rays, wanted, results, found)
    )
