"""A joint's constraints as Rapier forms them: for the mass that each moves, and for its load.

Rapier takes out of each constraint what the joint's locked axes already hold, so that they can be
solved one by one, and reports impulses along what is left: a weld that holds out a beam shows no
torque. The same is done here, to add them up.
"""

from typing import Any

import numpy as np
import rapier3d as rp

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


def _response_at(body: Body | None, point: Rows) -> Rows:
    if body is None:
        return np.zeros((6, 6))
    carry = np.eye(6)
    carry[3:, :3] = _cross_matrix(point - _array(body.view.center_of_mass))
    return carry.T @ body.response() @ carry


def _directions(data: Any, first: Any, second: Any) -> tuple[Rows, Rows]:
    """The force and torque of a unit impulse along each axis: if it is locked, and if it is not."""
    basis, free = matrix_of(first.rotation).T, np.zeros((6, 6))
    free[:3, :3] = free[3:, 3:] = basis
    # A locked angle is one part of the quaternion between the frames.
    *between, w = (first.rotation.inverse() * second.rotation).to_tuple()
    locked = free.copy()
    halved = (w * np.eye(3) - _cross_matrix(np.array(between))) * np.copysign(0.5, w)
    locked[3:, 3:] = halved @ basis
    if MASKS[0] in data.coupled_axes:
        free[0, :3] = _unit(_array(second.translation) - _array(first.translation))
    return locked, free


def _unit(vector: Rows) -> Rows:
    return vector / (float(np.linalg.norm(vector)) or 1.0)


class JointRows:
    def __init__(self, data: Any, base: Body | None, moving: Body) -> None:
        first = data.local_frame1 if base is None else base.view.position * data.local_frame1
        second = moving.view.position * data.local_frame2
        anchor = _array(second.translation)
        self._response = _response_at(base, anchor) + _response_at(moving, anchor)
        locked, self._free = _directions(data, first, second)
        self._locked: dict[int, Rows] = {}
        for index in _SOLVING_ORDER:
            if MASKS[index] in data.locked_axes:
                self._locked[index] = self._rest_of(locked[index])

    def _give(self, row: Rows) -> float:
        return float(row @ self._response @ row)

    def _rest_of(self, row: Rows) -> Rows:
        for held in self._locked.values():
            if (give := self._give(held)) > 0:
                row = row - held * (held @ self._response @ row / give)
        return row

    def masses(self, index: int) -> tuple[float, float]:
        """What a drive on an axis moves, and what it would if no axis were locked; or zeros."""
        held, loose = self._give(self._rest_of(self._free[index])), self._give(self._free[index])
        return (1 / held, 1 / loose) if held > 1e-9 * loose > 0 else (0.0, 0.0)

    def impulse(self, locks: Rows, limits: Rows, motors: Rows) -> Rows:
        """On the moving body, along the world's axes and about the anchor. Each part is by axis."""
        total = motors @ self._free + self._rest_of(limits @ self._free)
        for index, row in self._locked.items():
            total += row * locks[index]
        return -total
