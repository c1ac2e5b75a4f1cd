"""Reads, watches and resizes a changing set of bodies, with no Python loop over them in a step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Numbers
from ..kernel.bindings import bulk, growth, shapes
from .body import RigidBody
from .collider import FROM_Y, axis_of, geometry_of
from .handle import handle_of, slots_of
from .world import World, context_of


def _slot_array(bodies: Sequence[RigidBody]) -> NDArray[np.int32]:
    return np.array(slots_of(bodies), dtype=np.int32)


class BodyBatch:
    """Some bodies of a world, each with a row. Drop a body's row before removing it."""

    def __init__(self, world: World, bodies: Sequence[RigidBody] = ()) -> None:
        self._simulation = context_of(world).simulation
        self._slots, self._hits = _slot_array(()), np.empty((0, 6))
        self.extend(bodies)

    def extend(self, bodies: Sequence[RigidBody]) -> None:
        slots = _slot_array(bodies)
        motion, hits = np.empty((len(slots), 13)), np.zeros((len(slots), 6))
        self._simulation.read_motion(slots, motion)
        hits[:, 3:] = motion[:, 7:10]
        self._slots = np.concatenate([self._slots, slots])
        self._hits = np.concatenate([self._hits, hits])

    def drop_first(self, count: int) -> None:
        self._slots, self._hits = self._slots[count:], self._hits[count:]

    def motion(self, rows: Any = slice(None)) -> Numbers:
        """Rows of 13: position, rotation, velocity and angular velocity."""
        slots = self._slots[rows]
        motion = np.empty((len(slots), 13))
        self._simulation.read_motion(slots, motion)
        return motion

    def note_hits(self, time: float, least_speed: float) -> None:
        """Call after every step, with the time to record, for `hits` to be known."""
        bulk.note_hits(self._simulation, self._slots, self._hits, time, least_speed)

    @property
    def hits(self) -> Numbers:
        """Rows of 2: when the last hit began, and by how much it changed the velocity; or zeros."""
        return self._hits[:, :2]

    def saved_hits(self) -> Numbers:
        """All that `note_hits` remembers, for `restore_hits`."""
        return self._hits.copy()

    def restore_hits(self, saved: Numbers) -> None:
        self._hits[:] = saved

    def peak_speeds(self) -> Numbers:
        """Call before a step, for `make_room`."""
        speeds = np.empty(growth.count_slots(self._simulation))
        growth.read_peak_speeds(self._simulation, speeds)
        return speeds

    def make_room(self, rows: Any, peak_speeds: Numbers) -> None:
        """Call after a step, to move these bodies and their neighbours out of each other."""
        growth.push_neighbors(self._simulation, self._slots[rows], peak_speeds)


class UniformScaler:
    """Scales bodies with convex colliders about their origins, and keeps their contacts.

    Only the kernel is changed. The Python objects keep their first size, and setting a body's mass,
    type or collision filter returns it to that.
    """

    def __init__(self, world: World, bodies: Sequence[RigidBody]) -> None:
        self._simulation, self._slots = context_of(world).simulation, _slot_array(bodies)
        colliders = [each for body in bodies for each in body.colliders]
        self._owners = np.repeat(np.arange(len(bodies)), [len(body.colliders) for body in bodies])
        self._shapes = [(geometry_of(each), shapes.Geometry()) for each in colliders]
        rows, centers = [], []
        for index, (each, (original, copy)) in enumerate(zip(colliders, self._shapes, strict=True)):
            vars(each)["_scaled_geometry"] = copy  # the kernel points into it while `each` lives
            rows.append((handle_of(each).slot, index))
            turn = each.rotation * FROM_Y[axis_of(each)]
            centers.append(each.position + turn.rotate(shapes.offset_of(original)))
        self._rows = np.array(rows, dtype=np.int32).reshape(-1, 2)
        self._centers = np.array(centers).reshape(-1, 3)
        solids = [body.mass_properties for body in bodies]
        tensors = np.array([each.inertia for each in solids]).reshape(-1, 9)
        first = np.array([(each.mass, *each.center) for each in solids]).reshape(-1, 4)
        self._masses = np.hstack([first, tensors[:, (0, 4, 8, 1, 2, 5)]])

    def scale(self, chosen: NDArray[np.bool_], factors: Numbers, mass_factors: Numbers) -> None:
        """Each argument has a value for every body. Factors are relative to its first size."""
        parts = chosen[self._owners]
        sizes = factors[self._owners[parts], None]
        table = np.hstack([sizes, self._centers[parts] * sizes])
        growth.scale_colliders(self._simulation, self._shapes, self._rows[parts], table)
        masses, size, weight = self._masses[chosen], factors[chosen], mass_factors[chosen]
        masses *= np.stack([weight, *[size] * 3, *[weight * size**2] * 6], axis=1)
        growth.set_masses(self._simulation, self._slots[chosen], np.ascontiguousarray(masses))
