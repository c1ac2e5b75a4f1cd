"""The methods of `World` that read or push all its bodies at once."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .body import RigidBody
from .body_arrays import BodyArrays
from .context import WorldContext


class WorldArrays:
    """Each array has a row for each of `World.bodies`."""

    _context: WorldContext

    def indices_of(self, bodies: Iterable[RigidBody]) -> NDArray[np.intp]:
        """The indices of these bodies in `bodies`, which are their rows in the bulk arrays."""
        return self._arrays().indices_of(bodies)

    def poses(self) -> NDArray[np.float64]:
        """A row for each of `bodies`: its position, then its rotation as x, y, z, w."""
        return self._arrays().motion()[:, :7].copy()

    def velocities(self) -> NDArray[np.float64]:
        """A row for each of `bodies`: its velocity, then its angular velocity."""
        return self._arrays().motion()[:, 7:].copy()

    def state_hash(self) -> str:
        """A digest of every body's pose and velocity, equal only if all their bits are."""
        return hashlib.sha256(self._arrays().motion().astype("<f8").tobytes()).hexdigest()[:32]

    def centers_of_mass(self) -> NDArray[np.float64]:
        """A row for each of `bodies`: its centre of mass in the world."""
        return self._arrays().masses()[:, :3].copy()

    def masses(self) -> NDArray[np.float64]:
        return self._arrays().masses()[:, 3].copy()

    def sleeping(self) -> NDArray[np.bool_]:
        """Which of `bodies` are asleep."""
        return self._arrays().masses()[:, 4].astype(np.bool_)

    def apply_forces(self, forces: object, torques: object = None, *, wake: bool = True) -> None:
        """Push each of `bodies` at its centre of mass for one step. One row may stand for all.

        Without `wake`, sleeping bodies are left alone.
        """
        self._arrays().apply_forces(forces, torques, wake)

    def _arrays(self) -> BodyArrays:
        context = self._context
        if context.body_arrays is None:
            context.body_arrays = BodyArrays(context.simulation, context.bodies)
        return context.body_arrays
