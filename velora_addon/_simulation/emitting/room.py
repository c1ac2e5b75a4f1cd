"""Tells whether a body can be born at a place without overlapping anything."""

import math
from itertools import product
from typing import Any

import velora_core as core

from .templates import Template

_Placed = tuple[Template, list[float], list[float]]


class Room:
    """The free space of a world during one step's births.

    The new bodies are kept in a hash grid and added to the world together afterwards, because a
    query that follows a few additions makes the world rebuild its BVH.
    """

    def __init__(self, world: core.World, largest_radius: float) -> None:
        self._world, self._cell = world, 4 * largest_radius
        self._taken: dict[tuple[int, ...], list[_Placed]] = {}
        self.is_blocked_by_scenery = False  # whether the last claim failed for that reason

    def claim(self, template: Template, center: list[float], pose: list[float]) -> bool:
        """Reserve a place if it is free. `pose` is that of the template's probe."""
        probe, self.is_blocked_by_scenery = template.probe, False
        if not probe.layers:
            return True
        found = self._world.overlap_shape(probe, position=pose[:3], rotation=pose[3:])
        for other in filter(probe.can_collide_with, found):
            self.is_blocked_by_scenery = other.body is None or other.body.type != "dynamic"
            return False
        cell = [value / self._cell for value in center]
        # A cell is twice as wide as two bodies can reach, so two along each axis are enough.
        near = product(*((math.floor(value - 0.5), math.floor(value + 0.5)) for value in cell))
        own = template, center, pose
        if any(_overlap(own, other) for key in near for other in self._taken.get(key, ())):
            return False
        self._taken.setdefault(tuple(map(math.floor, cell)), []).append(own)
        return True


def _overlap(first: _Placed, second: _Placed) -> bool:
    if math.dist(first[1], second[1]) > first[0].radius + second[0].radius:
        return False
    both: Any = (t.probe.copy(position=at[:3], rotation=at[3:]) for t, _, at in (first, second))
    a, b = both
    return bool(a.can_collide_with(b)) and core.contact(a, b) is not None
