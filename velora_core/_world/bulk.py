"""A world's bodies as arrays, with a row for each of `bodies`."""

import hashlib
from collections.abc import Iterable
from reprlib import repr as brief

import numpy as np
from numpy.typing import NDArray

from .._base import checks as check
from .._base.arrays import as_rows
from .._errors import InvalidValueError
from ..kernel.bindings import bulk
from ..kernel.bindings.simulation import Simulation
from .body import RigidBody


class Bulk:
    _simulation: Simulation
    _bodies: dict[RigidBody, None]
    _listing: tuple[tuple[RigidBody, ...], NDArray[np.int32]] | None
    _indices: tuple[object, dict[RigidBody, int]] = (None, {})

    def indices_of(self, bodies: Iterable[RigidBody]) -> NDArray[np.intp]:
        """Where these are among `bodies`, and so which rows are theirs."""
        listed = self._listed()[0]
        if self._indices[0] is not listed:
            self._indices = listed, {body: index for index, body in enumerate(listed)}
        try:
            return np.array([self._indices[1][body] for body in bodies], dtype=np.intp)
        except (KeyError, TypeError) as error:
            raise InvalidValueError(
                f"indices_of takes bodies of this world, not {brief(error.args[0])}"
            ) from None

    def poses(self) -> NDArray[np.float64]:
        """A row for each of `bodies`: its position, then its rotation as x, y, z, w."""
        return self._motion()[:, :7].copy()

    def velocities(self) -> NDArray[np.float64]:
        """A row for each of `bodies`: its velocity, then its angular velocity."""
        return self._motion()[:, 7:].copy()

    def state_hash(self) -> str:
        """A digest of every body's pose and velocity, equal only if all their bits are."""
        return hashlib.sha256(self._motion().astype("<f8").tobytes()).hexdigest()[:32]

    def centers_of_mass(self) -> NDArray[np.float64]:
        """A row for each of `bodies`, in the world."""
        return self._weights()[:, :3].copy()

    def masses(self) -> NDArray[np.float64]:
        return self._weights()[:, 3].copy()

    def sleeping(self) -> NDArray[np.bool_]:
        """Which of `bodies` are asleep."""
        return self._weights()[:, 4].astype(np.bool_)

    def apply_forces(self, forces: object, torques: object = None, *, wake: bool = True) -> None:
        """Push each of `bodies` at its centre of mass for one step. One row may stand for all.

        Without `wake`, sleeping bodies are left alone.
        """
        slots = self._listed()[1]
        loads = np.zeros((len(slots), 6))
        for first, what, given in ((0, "forces", forces), (3, "torques", torques)):
            if given is not None:
                rows = as_rows(given, what, 3, check.LARGEST_LOAD)
                if len(rows) not in (1, len(slots)):
                    raise InvalidValueError(f"There are {len(rows)} {what} for {len(slots)} bodies")
                loads[:, first : first + 3] = rows
        bulk.add_loads(self._simulation, slots, loads, check.flag(wake, "wake"))

    def _weights(self) -> NDArray[np.float64]:
        slots = self._listed()[1]
        weights = np.empty((len(slots), 5))
        bulk.read_masses(self._simulation, slots, weights)
        return weights

    def _motion(self) -> NDArray[np.float64]:
        slots = self._listed()[1]
        motion = np.empty((len(slots), 13))
        self._simulation.read_motion(slots, motion)
        return motion

    def _listed(self) -> tuple[tuple[RigidBody, ...], NDArray[np.int32]]:
        if self._listing is None:
            slots = np.array([body._slot for body in self._bodies], dtype=np.int32)
            self._listing = tuple(self._bodies), slots
        return self._listing
