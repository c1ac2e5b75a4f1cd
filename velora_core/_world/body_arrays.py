"""Reads and pushes a list of bodies in one call to the kernel, with a row for each."""

from collections.abc import Iterable
from functools import cached_property
from reprlib import repr as brief

import numpy as np
from numpy.typing import NDArray

from .._base import checks as check
from .._base.arrays import Numbers, as_rows
from .._errors import InvalidValueError
from ..kernel.bindings import bulk
from ..kernel.bindings.simulation import Simulation
from .body import RigidBody
from .handle import slots_of


class BodyArrays:
    """It is valid until a body is added to the world or removed."""

    def __init__(self, simulation: Simulation, bodies: Iterable[RigidBody]) -> None:
        self._simulation, self.bodies = simulation, tuple(bodies)
        self._slots = np.array(slots_of(self.bodies), dtype=np.int32)

    @cached_property
    def _rows(self) -> dict[RigidBody, int]:
        return {body: row for row, body in enumerate(self.bodies)}

    def indices_of(self, bodies: Iterable[RigidBody]) -> NDArray[np.intp]:
        rows = self._rows
        try:
            return np.array([rows[body] for body in bodies], dtype=np.intp)
        except (KeyError, TypeError) as error:
            raise InvalidValueError(
                f"indices_of takes bodies of this world, not {brief(error.args[0])}"
            ) from None

    def motion(self) -> Numbers:
        """Rows of 13: position, rotation, velocity and angular velocity."""
        motion = np.empty((len(self._slots), 13))
        self._simulation.read_motion(self._slots, motion)
        return motion

    def masses(self) -> Numbers:
        """Rows of 5: the centre of mass, the mass, and 1 for a body that sleeps."""
        masses = np.empty((len(self._slots), 5))
        bulk.read_masses(self._simulation, self._slots, masses)
        return masses

    def apply_forces(self, forces: object, torques: object, wake: bool) -> None:
        count = len(self._slots)
        loads = np.zeros((count, 6))
        for first, what, given in ((0, "forces", forces), (3, "torques", torques)):
            if given is not None:
                rows = as_rows(given, what, 3, check.LARGEST_LOAD)
                if len(rows) not in (1, count):
                    raise InvalidValueError(f"There are {len(rows)} {what} for {count} bodies")
                loads[:, first : first + 3] = rows
        bulk.add_loads(self._simulation, self._slots, loads, check.flag(wake, "wake"))
