"""A body's pending forces and `move_to` target, for a step that a backend takes.

The kernel stores these, and exposes them only through a body's snapshot.
"""

import math

from .._base.vectors import Quat, Vec3
from ..kernel.bindings import snapshot
from ..kernel.bindings.simulation import Simulation

# Indices into the list that `snapshot.save_body` returns.
_PREVIOUS, _TARGET, _LOAD = slice(0, 7), slice(7, 14), slice(28, 34)
_MODE, _IN_ONE_STEP = 46, 50
_NO_TARGET, _HAS_TARGET, _REACHED_TARGET = range(3)


class PendingMotion:
    def __init__(self, simulation: Simulation, slot: int) -> None:
        self._simulation, self._slot = simulation, slot
        self._saved = snapshot.save_body(simulation, slot)
        self._arrives = False

    @property
    def load(self) -> list[float]:
        return self._saved[_LOAD]

    def kinematic_velocity(
        self, motion: list[float], center: Vec3, dt: float, steps: int
    ) -> list[float]:
        """A kinematic body's velocity and angular velocity for this step.

        It reaches its target in `steps` steps. `center` is its centre of mass in its own frame.
        """
        mode = self._saved[_MODE]
        if mode != _HAS_TARGET:
            return motion[7:] if mode == _NO_TARGET else [0.0] * 6
        steps = 1 if self._saved[_IN_ONE_STEP] else steps
        self._arrives = steps == 1
        target = self._saved[_TARGET]
        start, end = Quat(*motion[3:7]), Quat(*target[3:])
        shift = end.rotate(center) + target[:3] - start.rotate(center) - motion[:3]
        turn = end * start.inverse()
        axis = Vec3(*turn[:3]) * math.copysign(1.0, turn.w)
        angle = 2 * math.atan2(axis.length(), abs(turn.w))
        # A body that is told to stay where it is must get exactly zero, or rounding error would
        # keep the bodies on it awake.
        spin = axis * (angle / axis.length()) if angle > 1e-14 else Vec3()
        return [part / (dt * steps) for part in (*shift, *spin)]

    def finish(self, before: list[float], after: list[float]) -> None:
        """Writes the new motion, keeps the old pose for `interpolated`, and clears the forces."""
        saved, simulation, slot = self._saved, self._simulation, self._slot
        pose = saved[_TARGET] if self._arrives else after
        simulation.set_pose(slot, pose[:3], pose[3:7])
        simulation.set_velocities(slot, after[7:10], after[10:])
        saved[_PREVIOUS], saved[_LOAD] = before[:7], [0.0] * 6
        if self._arrives:
            saved[_MODE] = _REACHED_TARGET
        elif saved[_MODE] == _REACHED_TARGET:
            saved[_MODE] = _NO_TARGET
        snapshot.restore_body(simulation, slot, saved)
