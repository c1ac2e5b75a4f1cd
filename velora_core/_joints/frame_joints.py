"""The joints that are made of a frame on each body."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

from .._base import checks as check
from .._base.setting import Setting, optional
from .._base.vectors import Quat, QuatLike, VecLike
from .._errors import InvalidValueError
from .._world.body import RigidBody
from .._world.joint import Joint, JointOptions
from .._world.joint_definition import (
    FREE,
    GLUE,
    LOCKED,
    Plan,
    Pull,
    Range,
    pull_of,
    range_of,
    turning_of,
)
from ..kernel.bindings import joints as kernel
from .values import (
    AxisMotion,
    FrameLike,
    JointDrive,
    JointFrame,
    JointMeasurement,
    OrientationDrive,
    check_drive,
    check_frame,
    check_limits,
    check_load,
    check_motion,
    check_orientation_drive,
    each_axis,
    parts_of,
)

_PINNED = (LOCKED,) * 3
_IDLE = (Pull(),) * 3
_ALL_LOCKED: tuple[AxisMotion, ...] = ("locked",) * 3
# These carry x to x, to y and to z, and the other axes round in order.
_SHIFTS = (Quat(0.0, 0.0, 0.0, 1.0), Quat(0.5, 0.5, 0.5, 0.5), Quat(-0.5, -0.5, -0.5, 0.5))
# A swing cannot be followed through half a turn. A range that nears that is made the twist.
_WIDEST_SWING = 2.6
# In a narrower cone, or a flatter one, the ellipse's normal turns too fast to be of use.
_NARROWEST_CONE = 1e-3
_FLATTEST_CONE = 0.05
_GLUE_FRICTION = 0.6  # of masonry on mortar


class FrameOptions(JointOptions, total=False):
    """The keywords that place a joint, beside those that every joint takes."""

    anchor: VecLike | None
    axis: VecLike | None
    rotation: QuatLike | None
    frame_a: FrameLike | None
    frame_b: FrameLike | None


def _seen_from(body: RigidBody | None, frame: JointFrame) -> JointFrame:
    if body is None:
        return frame
    return JointFrame(body.point_to_local(frame.position), body.rotation.inverse() * frame.rotation)


def _in_world(body: RigidBody | None, frame: JointFrame) -> JointFrame:
    if body is None:
        return frame
    return JointFrame(body.point_to_world(frame.position), body.rotation * frame.rotation)


class FrameJoint(Joint):
    """A joint with a frame on each side. Limits and targets count from where the two coincide.

    Place it in the world as the bodies lie now, with an `anchor` (a's origin if not given) and an
    `axis` (x) or a whole `rotation`. Or give `frame_a` and `frame_b`, each in its body's frame.
    """

    frame_a = Setting(check_frame, "_write")
    frame_b = Setting(check_frame, "_write")

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None = None,
        *,
        anchor: VecLike | None = None,
        axis: VecLike | None = None,
        rotation: QuatLike | None = None,
        frame_a: FrameLike | None = None,
        frame_b: FrameLike | None = None,
        **options: Unpack[JointOptions],
    ) -> None:
        super().__init__(a, b, **options)
        if frame_a is None and frame_b is None:
            if rotation is None:
                along = check.direction((1, 0, 0) if axis is None else axis, "axis")
                rotation = Quat.from_to((1, 0, 0), along)
            elif axis is not None:
                raise InvalidValueError("Give a joint an axis or a rotation, not both")
            place = a.position if anchor is None else check.vector(anchor, "anchor")
            frame = JointFrame(place, check.rotation(rotation, "rotation"))
            frame_a, frame_b = _seen_from(a, frame), _seen_from(b, frame)
        elif frame_a is None or frame_b is None:
            raise InvalidValueError("Give a joint both frame_a and frame_b, or neither")
        elif any(value is not None for value in (anchor, axis, rotation)):
            raise InvalidValueError("Place a joint by its frames or by an anchor, not both")
        self.frame_a, self.frame_b = frame_a, frame_b

    def measure(self) -> JointMeasurement:
        """Where b's frame is in a's; with no b, where a's is in the world's."""
        frames = self._frames()
        base, moving = map(_in_world, self._roles, frames)
        inverse, axis = base.rotation.inverse(), self._twist_axis()
        shift = _SHIFTS[axis]
        angles = kernel.angles(shift.inverse() * inverse * moving.rotation * shift, self._near())
        twist, about_y, about_z = angles[-axis:] + angles[:-axis]
        offset = inverse.rotate(moving.position - base.position)
        return JointMeasurement(offset, twist, (about_y, about_z))

    def _near(self) -> float:
        if self._world is None:
            return self._first_twist
        return kernel.approximate_twist(self._world._simulation, self._slot)

    def _twist_axis(self) -> int:
        return 0

    def _frames(self) -> tuple[JointFrame, JointFrame]:
        return (self.frame_b, self.frame_a) if self._b is None else (self.frame_a, self.frame_b)


class FixedJoint(FrameJoint):
    """Holds two bodies as one, or a body in its place."""

    type = "fixed"

    def _plan(self) -> Plan:
        return Plan(*self._frames(), _PINNED * 2)


class GlueJoint(FrameJoint):
    """A bond over a shared face, whose `axis` is the face's normal, pointing from a to b.

    Pulled, sheared or bent past `strength`, in pascals, on its `area`, it yields, and it breaks
    once it has opened a little. Pressure never breaks it, and makes it harder to shear and to bend.
    """

    type = "glue"
    area = Setting(lambda value, what: check.number(value, what, 1e-12, 1e12), "_write")
    strength = Setting(check_load, "_write")

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None = None,
        *,
        area: float,
        strength: float,
        **options: Unpack[FrameOptions],
    ) -> None:
        options.setdefault("collide_connected", False)
        super().__init__(a, b, **options)
        self.area, self.strength = area, strength

    def _plan(self) -> Plan:
        # As for a square face, whose section modulus is a sixth of its side cubed.
        side, force = math.sqrt(self.area), self.strength * self.area
        frames: Sequence[JointFrame] = self._frames()
        if self._b is None:  # the world is then the base, and the normal must point away from it
            frames = [JointFrame(at, turn * Quat(0.0, 0.0, 1.0, 0.0)) for at, turn in frames]
        plan = Plan(frames[0], frames[1], _PINNED * 2, form=GLUE)
        return replace(plan, strength=(force, force * side / 6), bracing=(_GLUE_FRICTION, side / 2))


class HingeJoint(FrameJoint):
    """Turns about its axis only. `friction` is a torque."""

    type = "hinge"
    limits = Setting(optional(check_limits), "_write")
    motor = Setting(check_drive, "_write")
    friction = Setting(check.not_negative, "_write")

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None = None,
        *,
        limits: tuple[float, float] | None = None,
        motor: JointDrive | None = None,
        friction: float = 0.0,
        **options: Unpack[FrameOptions],
    ) -> None:
        super().__init__(a, b, **options)
        self.limits, self.motor, self.friction = limits, motor, friction

    @property
    def angle(self) -> float:
        """Right-handed about the axis. It counts whole turns."""
        return self.measure().twist

    def _plan(self) -> Plan:
        ranges = (*_PINNED, range_of(self.limits), LOCKED, LOCKED)
        drives = (*_IDLE, pull_of(self.motor), Pull(), Pull())
        return Plan(*self._frames(), ranges, drives, friction=(0.0, self.friction))


class SliderJoint(FrameJoint):
    """Slides along its axis only. `linear_friction` is a force."""

    type = "slider"
    limits = Setting(optional(check_limits), "_write")
    motor = Setting(check_drive, "_write")
    linear_friction = Setting(check.not_negative, "_write")

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None = None,
        *,
        limits: tuple[float, float] | None = None,
        motor: JointDrive | None = None,
        linear_friction: float = 0.0,
        **options: Unpack[FrameOptions],
    ) -> None:
        super().__init__(a, b, **options)
        self.limits, self.motor, self.linear_friction = limits, motor, linear_friction

    @property
    def position(self) -> float:
        return self.measure().linear.x

    def _plan(self) -> Plan:
        ranges = (range_of(self.limits), LOCKED, LOCKED, *_PINNED)
        drives = (pull_of(self.motor), Pull(), Pull(), *_IDLE)
        return Plan(*self._frames(), ranges, drives, friction=(self.linear_friction, 0.0))


def _check_swing(value: object, what: str) -> float | tuple[float, float]:
    if isinstance(value, float | int | Real):
        return check.number(value, what, 0, math.pi)
    y, z = parts_of(value, what, 2, "an angle, or (about_y, about_z)")
    return check.number(y, f"{what}[0]", 0, math.pi), check.number(z, f"{what}[1]", 0, math.pi)


class ConeTwistJoint(FrameJoint):
    """A ball joint. Its axis may be kept in a cone, and its twist about that axis between limits.

    `swing_limit` is the cone's half angle, or those about y and z for an oval one.
    """

    type = "cone_twist"
    swing_limit = Setting(optional(_check_swing), "_write")
    twist_limits = Setting(optional(check_limits), "_write")
    friction = Setting(check.not_negative, "_write")
    orientation_drive = Setting(check_orientation_drive, "_write")

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None = None,
        *,
        swing_limit: float | tuple[float, float] | None = None,
        twist_limits: tuple[float, float] | None = None,
        friction: float = 0.0,
        orientation_drive: OrientationDrive | None = None,
        **options: Unpack[FrameOptions],
    ) -> None:
        super().__init__(a, b, **options)
        self.swing_limit, self.twist_limits = swing_limit, twist_limits
        self.friction, self.orientation_drive = friction, orientation_drive

    def _plan(self) -> Plan:
        limit = math.pi if self.swing_limit is None else self.swing_limit
        y, z = limit if isinstance(limit, tuple) else (limit, limit)
        swings: tuple[Range, Range] = FREE, FREE
        if min(y, z) < max(_NARROWEST_CONE, _FLATTEST_CONE * max(y, z)):
            swings, y, z = ((-y, y), (-z, z)), 0.0, 0.0
        return Plan(
            *self._frames(),
            (*_PINNED, range_of(self.twist_limits), *swings),
            turning=turning_of(self.orientation_drive),
            cone=(y, z) if min(y, z) < math.pi else (0.0, 0.0),
            friction=(0.0, self.friction),
        )


class SixDofJoint(FrameJoint):
    """Each of three lengths and three angles is "locked", "free" or a range, and may be driven.

    The angles are those of `measure`. If y or z alone may turn far, it is measured as the twist
    is, so that it can make whole turns.
    """

    type = "six_dof"
    linear = Setting(each_axis(check_motion), "_write")
    angular = Setting(each_axis(check_motion), "_write")
    linear_drives = Setting(each_axis(check_drive), "_write")
    angular_drives = Setting(each_axis(check_drive), "_write")
    orientation_drive = Setting(check_orientation_drive, "_write")
    friction = Setting(check.not_negative, "_write")
    linear_friction = Setting(check.not_negative, "_write")

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None = None,
        *,
        linear: Sequence[AxisMotion] = _ALL_LOCKED,
        angular: Sequence[AxisMotion] = _ALL_LOCKED,
        linear_drives: Sequence[JointDrive | None] = (None, None, None),
        angular_drives: Sequence[JointDrive | None] = (None, None, None),
        orientation_drive: OrientationDrive | None = None,
        friction: float = 0.0,
        linear_friction: float = 0.0,
        **options: Unpack[FrameOptions],
    ) -> None:
        super().__init__(a, b, **options)
        self.linear, self.angular = linear, angular
        self.linear_drives, self.angular_drives = linear_drives, angular_drives
        self.orientation_drive = orientation_drive
        self.friction, self.linear_friction = friction, linear_friction

    def _twist_axis(self) -> int:
        ranges = [range_of(motion) for motion in self.angular]
        wide = [max(-low, high) > _WIDEST_SWING for low, high in ranges]
        driven = [
            far and drive is not None for far, drive in zip(wide, self.angular_drives, strict=True)
        ]
        for chosen in ([low < high for low, high in ranges], wide, driven):
            if sum(chosen) == 1:
                return chosen.index(True)
        return 0

    def _plan(self) -> Plan:
        axis = self._twist_axis()
        shift = _SHIFTS[axis]

        def shifted(linear: tuple[Any, ...], angular: tuple[Any, ...]) -> tuple[Any, ...]:
            return linear[axis:] + linear[:axis] + angular[axis:] + angular[:axis]

        base, moving = (JointFrame(at, turn * shift) for at, turn in self._frames())
        turning = turning_of(self.orientation_drive)
        return Plan(
            base,
            moving,
            tuple(map(range_of, shifted(self.linear, self.angular))),
            tuple(map(pull_of, shifted(self.linear_drives, self.angular_drives))),
            turning._replace(target=shift.inverse() * turning.target * shift),
            friction=(self.linear_friction, self.friction),
        )
