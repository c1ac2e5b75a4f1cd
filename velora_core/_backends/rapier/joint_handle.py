"""One of Rapier's joints, with the impulses that it gave in each substep of the last step."""

from typing import Any

import numpy as np
import rapier3d as rp

from ..._world.backend_protocol import Rows
from ..._world.joint import Joint
from .bodies import Body
from .jacobians import AXES, JointJacobian
from .joints import keeps_awake, to_joint


class JointHandle:
    def __init__(self, world: Any, ground: Any, base: Body | None, moving: Body) -> None:
        self._joints, self._ends = world.impulse_joints, (base, moving)
        self._bodies = [body for body in self._ends if body]
        first = ground if base is None else base.handle
        self._handle = self._joints.insert(first, moving.handle, rp.GenericJoint())
        self._view = self._joints[self._handle]
        self._keeps_awake = False
        self._limited: list[int] = []
        self._driven: list[int] = []
        self._impulses: list[list[float]] = []

    def write(self, joint: Joint) -> None:
        made, iterations = to_joint(joint, *self._ends)
        self._view.data, self._keeps_awake = made, keeps_awake(joint)
        self._limited = [index for index, axis in enumerate(AXES) if made.limits(axis)]
        self._driven = [index for index, axis in enumerate(AXES) if made.motor(axis)]
        for body in self._bodies:
            body.request_iterations(self, iterations)

    def remove(self) -> None:
        self._joints.remove(self._handle)
        for body in self._bodies:
            body.request_iterations(self, 0)

    def start_step(self) -> None:
        self._impulses = []
        if self._keeps_awake:
            for body in self._bodies:
                body.view.wake_up()

    def record_substep(self) -> None:
        row = self._view.impulses + [0.0] * 12
        for index in self._limited:
            row[6 + index] = self._view.data.limits(AXES[index]).impulse
        for index in self._driven:
            row[12 + index] = self._view.data.motor(AXES[index]).impulse
        self._impulses.append(row)

    def impulse(self) -> Rows:
        locks, limits, motors = np.sum(self._impulses, axis=0).reshape(3, 6)
        return JointJacobian(self._view.data, *self._ends).impulse(locks, limits, motors)
