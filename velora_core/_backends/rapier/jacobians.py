"""A joint's Jacobian rows as Rapier builds them, to find its effective masses and its load.

Rapier orthogonalises each row against the joint's locked rows, so that they can be solved one by
one, and reports impulses along the resulting rows. So a weld that holds out a beam reports no
torque. The same orthogonalisation here turns those impulses back into a force and a torque.
"""

from typing import Any

import numpy as np
import rapier3d as rp

from ..._base.array_math import unit
from ..._world.backend_protocol import Rows
from .bodies import Body, matrix_of

_NAMES = ("LIN_X", "LIN_Y", "LIN_Z", "ANG_X", "ANG_Y", "ANG_Z")
AXES = [getattr(rp.JointAxis, name) for name in _NAMES]
MASKS = [getattr(rp.JointAxesMask, name) for name in _NAMES]
_SOLVING_ORDER = (3, 4, 5, 0, 1, 2)


def _array(vector: Any) -> Rows:
    return np.array(vector.to_tuple())


def _cross_matrix(vector: Rows) -> Rows:
    x, y, z = vector
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def _inverse_mass_at(body: Body | None, point: Rows) -> Rows:
    if body is None:
        return np.zeros((6, 6))
    transfer = np.eye(6)
    transfer[3:, :3] = _cross_matrix(point - _array(body.view.center_of_mass))
    return transfer.T @ body.inverse_mass_matrix() @ transfer


def _directions(data: Any, first: Any, second: Any) -> tuple[Rows, Rows]:
    """The Jacobian row of each of the six axes: for when it is locked, and for when it is not."""
    basis, free = matrix_of(first.rotation).T, np.zeros((6, 6))
    free[:3, :3] = free[3:, 3:] = basis
    # A locked angle is constrained through one component of the relative quaternion.
    *between, w = (first.rotation.inverse() * second.rotation).to_tuple()
    locked = free.copy()
    halved = (w * np.eye(3) - _cross_matrix(np.array(between))) * np.copysign(0.5, w)
    locked[3:, 3:] = halved @ basis
    if MASKS[0] in data.coupled_axes:
        free[0, :3] = unit(_array(second.translation) - _array(first.translation))
    return locked, free


class JointJacobian:
    def __init__(self, data: Any, base: Body | None, moving: Body) -> None:
        first = data.local_frame1 if base is None else base.view.position * data.local_frame1
        second = moving.view.position * data.local_frame2
        anchor = _array(second.translation)
        self._inverse_masses = _inverse_mass_at(base, anchor) + _inverse_mass_at(moving, anchor)
        locked, self._free = _directions(data, first, second)
        self._locked: dict[int, Rows] = {}
        for index in _SOLVING_ORDER:
            if MASKS[index] in data.locked_axes:
                self._locked[index] = self._orthogonalized(locked[index])

    def _inverse_mass(self, row: Rows) -> float:
        return float(row @ self._inverse_masses @ row)

    def _orthogonalized(self, row: Rows) -> Rows:
        """The row, less its components along the locked rows (Gram-Schmidt in the mass metric)."""
        for held in self._locked.values():
            if (inverse_mass := self._inverse_mass(held)) > 0:
                row = row - held * (held @ self._inverse_masses @ row / inverse_mass)
        return row

    def masses(self, index: int) -> tuple[float, float]:
        """A drive's effective mass with and without the locked axes; zeros if it moves nothing."""
        held, loose = (
            self._inverse_mass(self._orthogonalized(self._free[index])),
            self._inverse_mass(self._free[index]),
        )
        return (1 / held, 1 / loose) if held > 1e-9 * loose > 0 else (0.0, 0.0)

    def impulse(self, locks: Rows, limits: Rows, motors: Rows) -> Rows:
        """The joint's total impulse on the moving body, in the world's axes and about the anchor.

        Each argument has Rapier's impulse for each of the six axes.
        """
        total = motors @ self._free + self._orthogonalized(limits @ self._free)
        for index, row in self._locked.items():
            total += row * locks[index]
        return -total
