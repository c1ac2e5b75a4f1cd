"""Distance and target joints: those that pull a point towards another point, or a target."""

from __future__ import annotations

import math
from typing import Unpack

from .._base import checks as check
from .._base.keywords import advises_on_keywords
from .._base.setting import Setting, optional
from .._base.vectors import ZERO, QuatLike, Vec3, VecLike
from .._world.body import RigidBody
from .._world.joint import Joint, JointOptions
from .values import check_frequency


@advises_on_keywords(JointOptions)
class DistanceJoint(Joint):
    """Keeps two points `length` apart: a rod, with `slack` a rope, and with `compliance` a spring.

    Each anchor is in its body's frame; with no b, `anchor_b` is in the world. `compliance` is the
    stretch for each newton, and `damping` the rate at which a spring's stretching slows, in 1/s.
    """

    type = "distance"
    anchor_a = Setting(check.vector, "_write")
    anchor_b = Setting(check.vector, "_write")
    length = Setting(check.not_negative, "_write")
    compliance = Setting(check.not_negative, "_write")
    slack = Setting(check.flag, "_write")
    damping = Setting(check.not_negative, "_write")

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None = None,
        *,
        anchor_a: VecLike = ZERO,
        anchor_b: VecLike = ZERO,
        length: float | None = None,
        compliance: float = 0.0,
        slack: bool = False,
        damping: float = 0.0,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(a, b, **options)
        self.anchor_a, self.anchor_b = anchor_a, anchor_b
        self.length = self.distance if length is None else length
        self.compliance, self.slack, self.damping = compliance, slack, damping

    @property
    def distance(self) -> float:
        """The current distance between the anchors."""
        return self._span().length()

    @property
    def tension(self) -> float:
        """The tension in the last step. It is negative for a rod or a spring that pushes."""
        pushes = self.length > 0 and self.force.dot(self._span()) > 0
        return -self.force.length() if pushes else self.force.length()

    def _span(self) -> Vec3:
        """From the base's anchor to the moving body's."""
        a = self._a.point_to_world(self.anchor_a)
        return a - self.anchor_b if self._b is None else self._b.point_to_world(self.anchor_b) - a


@advises_on_keywords(JointOptions)
class TargetJoint(Joint):
    """Draws a body's `anchor` to `position`, and with `turns` the body to `rotation`.

    It is a spring of that `frequency` on the body's mass, so under gravity g the body hangs
    g / (2 pi frequency)^2 low. A frequency of 0 lets go. `max_force` holds for each axis.
    """

    type = "target"
    anchor = Setting(check.vector, "_write")
    position = Setting(check.vector, "_write")
    rotation = Setting(check.rotation, "_write")
    velocity = Setting(check.vector, "_write")
    angular_velocity = Setting(check.vector, "_write")
    frequency = Setting(check_frequency, "_write")
    turn_frequency = Setting(optional(check_frequency), "_write")
    damping_ratio = Setting(check.not_negative, "_write")
    max_force = Setting(check.load, "_write")
    max_torque = Setting(check.load, "_write")
    turns = Setting(check.flag, "_write")

    def __init__(
        self,
        body: RigidBody,
        *,
        anchor: VecLike = ZERO,
        position: VecLike | None = None,
        rotation: QuatLike | None = None,
        velocity: VecLike = ZERO,
        angular_velocity: VecLike = ZERO,
        frequency: float = 5.0,
        turn_frequency: float | None = None,
        damping_ratio: float = 1.0,
        max_force: float = math.inf,
        max_torque: float = math.inf,
        turns: bool = True,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(check.instance(body, "body", RigidBody), None, **options)
        self.anchor = anchor
        self.position = body.point_to_world(self.anchor) if position is None else position
        self.rotation = body.rotation if rotation is None else rotation
        self.velocity, self.angular_velocity = velocity, angular_velocity
        self.frequency, self.turn_frequency = frequency, turn_frequency
        self.damping_ratio, self.turns = damping_ratio, turns
        self.max_force, self.max_torque = max_force, max_torque

    @property
    def body(self) -> RigidBody:
        return self._a

    def set_target(
        self,
        position: VecLike,
        rotation: QuatLike | None = None,
        velocity: VecLike | None = None,
        angular_velocity: VecLike | None = None,
    ) -> None:
        """Move the target. Given its velocities too, the body follows it with no lag."""
        target = {
            "position": check.vector(position, "position"),
            "rotation": self.rotation if rotation is None else check.rotation(rotation, "rotation"),
        }
        for name, value in (("velocity", velocity), ("angular_velocity", angular_velocity)):
            target[name] = ZERO if value is None else check.vector(value, name)
        if not target.items() <= vars(self).items():
            if context := self._handle.context:
                context.simulation.require_idle()
            vars(self).update(target)
            self._write()
