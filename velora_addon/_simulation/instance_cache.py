"""Caches the poses of simulated instances, which have no objects of their own."""

import math
from dataclasses import dataclass

import numpy as np

from .._model import spatial
from .._model.description import Body
from .._model.spatial import Array


@dataclass(frozen=True, eq=False)
class InstanceGroup:
    """The dynamic instances of one object."""

    key: int  # the instancer's session_uid
    name: str
    rows: Array  # indices into the list of bodies that the group was built from
    indices: Array  # indices among the object's instances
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
    """Stores every instance's pose once per frame, or per step if a bake has subframe keys.

    Each stored sample is called a key. Instances are too numerous to store every step by default.
    """

    def __init__(self, bodies: list[Body], steps_per_key: int) -> None:
        self.groups, self.steps_per_key = instance_groups_of(bodies), steps_per_key
        self._keys: list[list[Array]] = [[] for _ in self.groups]
        self.bytes_held = 0

    def is_due(self, step: int) -> bool:
        return bool(self.groups) and step % self.steps_per_key == 0

    def take(self, poses: Array) -> list[str]:
        """Append a key from `poses`, which has a row for each body in the world.

        If any instance's pose is not finite, stores nothing and returns the names of those
        instancers.
        """
        with np.errstate(over="ignore"):
            taken = [poses[group.rows].astype(np.float32) for group in self.groups]
        pairs = zip(self.groups, taken, strict=True)
        if lost := [group.name for group, now in pairs if not np.isfinite(now).all()]:
            return lost
        for keys, now in zip(self._keys, taken, strict=True):
            # A group at rest reuses its previous array, and so takes no more memory.
            keys.append(keys[-1] if keys and np.array_equal(now, keys[-1]) else now)
            self.bytes_held += now.nbytes if keys[-1] is now else 0
        return []

    def step_needed(self, step: float) -> int:
        """Return the step that must have been simulated before `at(step)` is exact."""
        return math.ceil(step / self.steps_per_key - 1e-4) * self.steps_per_key

    def at(self, step: float) -> list[Array]:
        """Return each group's poses at a step, interpolated linearly between keys as in a bake."""
        key = step / self.steps_per_key
        before = math.floor(key + 1e-4)
        found = []
        for keys in self._keys:
            first, second = (keys[min(each, len(keys) - 1)] for each in (before, before + 1))
            is_whole = key - before < 1e-4 or first is second
            found.append(first if is_whole else spatial.blend(first, second, key - before))
        return found

    def keys(self, last_step: int) -> list[Array]:
        """Return each group's keys up to a step, without the repeats after it has come to rest."""
        found = []
        for keys in self._keys:
            kept = keys[: last_step // self.steps_per_key + 1]
            while len(kept) > 1 and kept[-1] is kept[-2]:
                kept.pop()
            found.append(np.array(kept))
        return found
