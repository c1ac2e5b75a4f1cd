"""The poses of simulated instances, which no object of their own shows."""

import math
from dataclasses import dataclass

import numpy as np

from .._model import spatial
from .._model.description import Body
from .._model.spatial import Array


@dataclass(frozen=True, eq=False)
class InstanceGroup:
    """The dynamic instances of one object."""

    key: int  # the object's
    name: str
    rows: Array  # among the bodies that it was found in
    indices: Array  # among the object's instances
    stretches: Array
    first_frames: Array


def instance_groups_of(bodies: list[Body]) -> list[InstanceGroup]:
    found: dict[tuple[int, str], list[tuple[int, int, Array, float]]] = {}
    for row, body in enumerate(bodies):
        if (each := body.instance) and body.type == "dynamic":
            member = row, each.index, each.stretch, each.first_frame
            found.setdefault((each.owner, each.name), []).append(member)
    return [
        InstanceGroup(key, name, *map(np.array, zip(*members, strict=True)))
        for (key, name), members in found.items()
    ]


class InstanceCache:
    """A pose for each instance at each key, which is each frame unless a bake asks for more.

    There are too many of them to remember every step.
    """

    def __init__(self, bodies: list[Body], steps_per_key: int) -> None:
        self.groups, self.steps_per_key = instance_groups_of(bodies), steps_per_key
        self._keys: list[list[Array]] = [[] for _ in self.groups]
        self.bytes_held = 0

    def is_due(self, step: int) -> bool:
        return bool(self.groups) and step % self.steps_per_key == 0

    def take(self, poses: Array) -> list[str]:
        """`poses` has a row for each body. Returns the objects that have one out of range."""
        with np.errstate(over="ignore"):
            taken = [poses[group.rows].astype(np.float32) for group in self.groups]
        pairs = zip(self.groups, taken, strict=True)
        if lost := [group.name for group, now in pairs if not np.isfinite(now).all()]:
            return lost
        for keys, now in zip(self._keys, taken, strict=True):
            # A swarm at rest costs no memory.
            keys.append(keys[-1] if keys and np.array_equal(now, keys[-1]) else now)
            self.bytes_held += now.nbytes if keys[-1] is now else 0
        return []

    def step_needed(self, step: float) -> int:
        """How far the world must have got for `at` to be exact."""
        return math.ceil(step / self.steps_per_key - 1e-4) * self.steps_per_key

    def at(self, step: float) -> list[Array]:
        """For each swarm. Between keys it moves in a straight line, as in a bake."""
        key = step / self.steps_per_key
        before = math.floor(key + 1e-4)
        found = []
        for keys in self._keys:
            first, second = (keys[min(each, len(keys) - 1)] for each in (before, before + 1))
            is_whole = key - before < 1e-4 or first is second
            found.append(first if is_whole else spatial.blend(first, second, key - before))
        return found

    def keys(self, last_step: int) -> list[Array]:
        """For each swarm all its keys up to a step, but for those after it has come to rest."""
        found = []
        for keys in self._keys:
            kept = keys[: last_step // self.steps_per_key + 1]
            while len(kept) > 1 and kept[-1] is kept[-2]:
                kept.pop()
            found.append(np.array(kept))
        return found
