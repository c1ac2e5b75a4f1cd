"""What a body has been asked to do in the coming step: its loads, and where `move_to` sends it.

The kernel holds these, and shows them only in a body's snapshot.
"""

import math

from .._base.vectors import Quat, Vec3
from ..kernel.bindings import snapshot
from ..kernel.bindings.simulation import Simulation

# Places in the list that `snapshot.save_body` gives.
_PREVIOUS, _TARGET, _LOAD = slice(0, 7), slice(7, 14), slice(28, 34)
_STEERING, _HURRIED = -5, -1
_COASTING, _AIMING, _ARRIVED = range(3)


class Pending:
    def __init__(self, simulation: Simulation, slot: int) -> None:
        self._simulation, self._slot = simulation, slot
        self._saved = snapshot.save_body(simulation, slot)
        self._arrives = False

    @property
    def load(self) -> list[float]:
        return self._saved[_LOAD]

    def steer(self, motion: list[float], center: Vec3, dt: float, steps: int) -> list[float]:
        """A kinematic body's velocity and spin for this step. `center` is in its own frame."""
        steering = self._saved[_STEERING]
        if steering != _AIMING:
            return motion[7:] if steering == _COASTING else [0.0] * 6
        steps = 1 if self._saved[_HURRIED] else steps
        self._arrives = steps == 1
        target = self._saved[_TARGET]
        start, end = Quat(*motion[3:7]), Quat(*target[3:])
        shift = end.rotate(center) + target[:3] - start.rotate(center) - motion[:3]
        turn = end * start.inverse()
        axis = Vec3(*turn[:3]) * math.copysign(1.0, turn.w)
        angle = 2 * math.atan2(axis.length(), abs(turn.w))
        # Asked to stay where it is, it must not keep its load awake with a rounding error.
        spin = axis * (angle / axis.length()) if angle > 1e-14 else Vec3()
        return [part / (dt * steps) for part in (*shift, *spin)]

    def finish(self, before: list[float], after: list[float]) -> None:
        """Move the body, and keep where it came from for `interpolated`."""
        saved, simulation, slot = self._saved, self._simulation, self._slot
        pose = saved[_TARGET] if self._arrives else after
        simulation.set_pose(slot, pose[:3], pose[3:7])
        simulation.set_velocities(slot, after[7:10], after[10:])
        saved[_PREVIOUS], saved[_LOAD] = before[:7], [0.0] * 6
        if self._arrives:
            saved[_STEERING] = _ARRIVED
        elif saved[_STEERING] == _ARRIVED:
            saved[_STEERING] = _COASTING
        snapshot.restore_body(simulation, slot, saved)
