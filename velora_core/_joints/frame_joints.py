"""Fixed, glue, hinge, slider, cone-twist and six-DOF joints: those with a frame on each body."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Unpack

from .._base import checks as check
from .._base.keywords import advises_on_keywords
from .._base.setting import Setting, optional
from .._base.vectors import Quat, QuatLike, VecLike
from .._errors import InvalidValueError
from .._world.body import RigidBody
from .._world.joint import Joint, JointOptions, base_and_moving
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
    check_motion,
    check_orientation_drive,
    each_axis,
    parts_of,
)

_ALL_LOCKED: tuple[AxisMotion, ...] = ("locked",) * 3
# Rotations that permute the axes cyclically, taking x to x, to y and to z.
_AXIS_CYCLES = (Quat(0.0, 0.0, 0.0, 1.0), Quat(0.5, 0.5, 0.5, 0.5), Quat(-0.5, -0.5, -0.5, 0.5))


class FrameOptions(JointOptions, total=False):
    """The keywords that place a joint, beside those that every joint takes."""

    anchor: VecLike | None
    axis: VecLike | None
    rotation: QuatLike | None
    frame_a: FrameLike | None
    frame_b: FrameLike | None


def _to_local(body: RigidBody | None, frame: JointFrame) -> JointFrame:
    if body is None:
        return frame
    return JointFrame(body.point_to_local(frame.position), body.rotation.inverse() * frame.rotation)


def _to_world(body: RigidBody | None, frame: JointFrame) -> JointFrame:
    if body is None:
        return frame
    return JointFrame(body.point_to_world(frame.position), body.rotation * frame.rotation)


def frames_at(
    a: RigidBody,
    b: RigidBody | None,
    anchor: VecLike | None,
    axis: VecLike | None,
    rotation: QuatLike | None = None,
) -> tuple[JointFrame, JointFrame]:
    """The frames in each body of a joint that is placed in the world."""
    if rotation is None:
        along = check.direction((1, 0, 0) if axis is None else axis, "axis")
        rotation = Quat.from_to((1, 0, 0), along)
    elif axis is not None:
        raise InvalidValueError("Give a joint an axis or a rotation, not both")
    place = a.position if anchor is None else check.vector(anchor, "anchor")
    frame = JointFrame(place, check.rotation(rotation, "rotation"))
    return _to_local(a, frame), _to_local(b, frame)


class FrameJoint(Joint):
    """A joint with a frame on each side. Limits and targets count from where the two coincide.

    Each frame's x is the joint's axis. Place both at once in the world, with `anchor` (a's origin
    by default) and `axis` or a whole `rotation`. The pose at that moment is zero for limits and
    targets. Or give `frame_a` and `frame_b`, as `JointFrame(position, rotation)` in each body's
    frame. Only these two are kept as attributes, so set them to move a joint. Frames that start
    apart close in about half a second, and are not thrown.

    `measure()` gives b's frame as a's sees it, or a's as the world's does: the offset `linear`, the
    `twist` about x, and the `swing` that then tilts x, as a rotation vector's y and z. A cone is
    centred on frame a, so turn that frame for a lopsided range.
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
            frame_a, frame_b = frames_at(a, b, anchor, axis, rotation)
        elif frame_a is None or frame_b is None:
            raise InvalidValueError("Give a joint both frame_a and frame_b, or neither")
        elif any(value is not None for value in (anchor, axis, rotation)):
            raise InvalidValueError("Place a joint by its frames or by an anchor, not both")
        self.frame_a, self.frame_b = frame_a, frame_b

    def measure(self) -> JointMeasurement:
        """The pose of b's frame in a's frame; with no b, that of a's frame in the world's."""
        frames = self._frames()
        base, moving = map(_to_world, base_and_moving(self), frames)
        inverse, axis = base.rotation.inverse(), self._twist_axis()
        shift = _AXIS_CYCLES[axis]
        relative = shift.inverse() * inverse * moving.rotation * shift
        angles = kernel.angles(relative, self._handle.approximate_twist())
        twist, about_y, about_z = angles[-axis:] + angles[:-axis]
        offset = inverse.rotate(moving.position - base.position)
        return JointMeasurement(offset, twist, (about_y, about_z))

    def _twist_axis(self) -> int:
        return kernel.twist_axis(self._record()) if self.type == "six_dof" else 0

    def _record(self) -> dict[str, Any]:
        frames = {"frame_a": self.frame_a._asdict(), "frame_b": self.frame_b._asdict()}
        return super()._record() | frames

    def _frames(self) -> tuple[JointFrame, JointFrame]:
        return (self.frame_b, self.frame_a) if self._b is None else (self.frame_a, self.frame_b)


@advises_on_keywords(FrameOptions)
class FixedJoint(FrameJoint):
    """Holds two bodies as one, or a body in its place."""

    type = "fixed"


@advises_on_keywords(FrameOptions)
class GlueJoint(FrameJoint):
    """A bond over a shared face, whose `axis` is the face's normal, pointing from a to b.

    Bodies that glue holds together move as one rigid body, and not at all if they are glued to a
    static one. Each is still a body of its own, with its colliders, joints and events. The stress
    in each bond is found as in an elastic solid, and a bond breaks when that passes a strength.

    Settings, with their defaults:

    - `strength`: In pascals, against pulling and bending.
    - `shear_strength` (`strength`): Against sliding and twisting. Pressure adds 0.6 of itself, as
      friction would.
    - `compression_strength` (No limit): Against pressure.
    - `toughness` (1): That of concrete. Glass has 0.02: a lighter blow breaks it, and cracks run
      farther.
    - A body's `glue_scale` (1): Multiplies the strengths of its bonds. A `Track` can key it, and a
      `TriggerAction` with `weakening` lowers it inside a trigger.

    - A face is taken as square, unless a piece is too thin for that, as a shard of a pane is.
    - A break takes energy from the blow that caused it: `toughness` times the bond's strength,
      area, and 2% of its width. The event has that as `energy`.
    - Two bodies of one glued whole never collide, whatever `collide_connected` says. Another joint
      between them does nothing until they come apart, so it can stand for reinforcement.
    - Near a hit, broken pieces may overlap each other by a tenth of their thickness.
    - What is glued to a static or kinematic body gets no support from others that it only touches.
    - It follows the body that has its largest bond. Its bonds to one that moves otherwise break, as
      does a bond whose body you place elsewhere.
    """

    type = "glue"
    area = Setting(lambda value, what: check.number(value, what, 1e-12, 1e12), "_write")
    strength = Setting(check.load, "_write")
    shear_strength = Setting(optional(check.load), "_write")
    compression_strength = Setting(check.load, "_write")
    toughness = Setting(lambda value, what: check.number(value, what, 1e-3, 1e3), "_write")

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None = None,
        *,
        area: float,
        strength: float,
        shear_strength: float | None = None,
        compression_strength: float = math.inf,
        toughness: float = 1.0,
        **options: Unpack[FrameOptions],
    ) -> None:
        options.setdefault("collide_connected", False)
        super().__init__(a, b, **options)
        self.area, self.strength, self.toughness = area, strength, toughness
        self.shear_strength, self.compression_strength = shear_strength, compression_strength


@advises_on_keywords(FrameOptions)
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
        """In radians, right-handed about the axis. It counts whole turns."""
        return self.measure().twist


@advises_on_keywords(FrameOptions)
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


def _check_swing(value: object, what: str) -> float | tuple[float, float]:
    if isinstance(value, float | int | Real):
        return check.number(value, what, 0, math.pi)
    y, z = parts_of(value, what, 2, "an angle, or (about_y, about_z)")
    return check.number(y, f"{what}[0]", 0, math.pi), check.number(z, f"{what}[1]", 0, math.pi)


@advises_on_keywords(FrameOptions)
class ConeTwistJoint(FrameJoint):
    """A ball joint. Its axis may be kept in a cone, and its twist about that axis between limits.

    `swing_limit` is the cone's half angle, or those about y and z for an oval one. With a
    `max_gap` the engine takes more substeps, up to its limit, until the joint opens no farther.
    """

    type = "cone_twist"
    swing_limit = Setting(optional(_check_swing), "_write")
    twist_limits = Setting(optional(check_limits), "_write")
    max_gap = Setting(check.load, "_write")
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
        max_gap: float = math.inf,
        **options: Unpack[FrameOptions],
    ) -> None:
        super().__init__(a, b, **options)
        self.swing_limit, self.twist_limits, self.max_gap = swing_limit, twist_limits, max_gap
        self.friction, self.orientation_drive = friction, orientation_drive


@advises_on_keywords(FrameOptions)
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


def multi_turn_angle(joint: FrameJoint) -> float:
    """The one angle of a joint that counts whole turns."""
    _, twist, swing = joint.measure()
    return (twist, *swing)[joint._twist_axis()]
