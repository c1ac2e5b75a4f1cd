"""Frames, limits, drives and measurements."""

from __future__ import annotations

import math
from dataclasses import dataclass
from reprlib import repr as brief
from typing import Any, Literal, NamedTuple, TypeAlias

from .._base import checks as check
from .._base.keywords import advises_on_keywords
from .._base.setting import Check, optional
from .._base.vectors import IDENTITY, Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidValueError


class JointFrame(NamedTuple):
    """A place and axes in a body's own frame, or in the world. Its x is the joint's axis."""

    position: Vec3 = Vec3()
    rotation: Quat = IDENTITY


class JointLimits(NamedTuple):
    """In metres or radians. Either may be infinite."""

    low: float
    high: float


class JointMeasurement(NamedTuple):
    """The pose of the moving frame, relative to the base frame."""

    linear: Vec3
    twist: float  # about x
    swing: tuple[float, float]  # the rotation vector that then tilts x: its parts about y and z


FrameLike: TypeAlias = JointFrame | tuple[VecLike, QuatLike]
AxisMotion: TypeAlias = Literal["locked", "free"] | tuple[float, float]


def check_frequency(value: object, what: str) -> float:
    return check.number(value, what, 0, 1e6)


def parts_of(value: Any, what: str, count: int, wanted: str) -> list[Any]:
    try:
        parts = [] if isinstance(value, str | bytes | dict | set) else list(value)
    except TypeError:
        parts = []
    if len(parts) != count:
        raise InvalidValueError(f"{what} must be {wanted}, not {brief(value)}")
    return parts


def check_frame(value: object, what: str) -> JointFrame:
    is_pair = isinstance(value, tuple) and len(value) == 2
    pair: Any = value if is_pair else parts_of(value, what, 2, "a JointFrame(position, rotation)")
    checked = check.vector(pair[0], f"{what}.position"), check.rotation(pair[1], f"{what}.rotation")
    return tuple.__new__(JointFrame, checked)


def check_limits(value: object, what: str) -> JointLimits:
    low, high = parts_of(value, what, 2, "(low, high)")
    if not (isinstance(low, float) and low == -math.inf):
        low = check.number(low, f"{what}.low")
    if not (isinstance(high, float) and high == math.inf):
        high = check.number(high, f"{what}.high")
    if low > high:
        raise InvalidValueError(f"{what} are inverted: low, {low:g}, is above high, {high:g}")
    return JointLimits(low, high)


def check_motion(value: object, what: str) -> AxisMotion:
    if isinstance(value, str):
        return "locked" if check.choice(value, what, ("locked", "free")) == "locked" else "free"
    return check_limits(value, f"the limits of {what}")


def each_axis(check_one: Check[Any]) -> Check[tuple[Any, ...]]:
    def check_all(value: object, what: str) -> tuple[Any, ...]:
        parts = parts_of(value, what, 3, "three values, for x, y and z")
        return tuple(check_one(part, f"{what}[{index}]") for index, part in enumerate(parts))

    return check_all


def _check_fields(drive: JointDrive | OrientationDrive, **checks: Check[Any]) -> None:
    checks |= {"stiffness": optional(_check_stiffness), "damping": optional(check.load)}
    checks |= {"frequency": optional(check_frequency), "damping_ratio": check.not_negative}
    for name, check_one in checks.items():
        object.__setattr__(drive, name, check_one(getattr(drive, name), name))
    if drive.frequency is not None and (drive.stiffness, drive.damping) != (None, None):
        raise InvalidValueError("Give a drive a frequency, or a stiffness and a damping, not both")


def _check_stiffness(value: object, what: str) -> float:
    return check.number(value, what, 0, check.LARGEST_LOAD)


@advises_on_keywords()
@dataclass(frozen=True)
class JointDrive:
    """A motor, a servo or a spring on one axis. On an angle, forces are torques.

    `JointDrive` pushes with `stiffness * (target_position - x) + damping * (target_velocity - v)`,
    up to `max_force`. Any gains are stable. Drives are immutable: use `dataclasses.replace`.

    What to give:

    - A motor or a brake: `target_velocity` and `max_force`, and no gains.
    - A servo or a spring: `target_position`, with `stiffness` and `damping`.
    - The same at any mass: `frequency` in Hz, and `damping_ratio`.

    `OrientationDrive(target, ..., max_torque)` has the same gains, and turns a ball joint the short
    way to a rotation. A drive with a target velocity keeps its bodies awake.
    """

    target_position: float = 0.0
    target_velocity: float = 0.0
    stiffness: float | None = None
    damping: float | None = None
    frequency: float | None = None
    damping_ratio: float = 1.0
    max_force: float = math.inf

    def __post_init__(self) -> None:
        _check_fields(
            self, target_position=check.number, target_velocity=check.number, max_force=check.load
        )


@advises_on_keywords()
@dataclass(frozen=True)
class OrientationDrive:
    """Turns the moving frame the shortest way to `target`, a rotation in the base frame.

    Its gains are those of a `JointDrive`.
    """

    target: QuatLike = IDENTITY
    stiffness: float | None = None
    damping: float | None = None
    frequency: float | None = None
    damping_ratio: float = 1.0
    max_torque: float = math.inf

    def __post_init__(self) -> None:
        _check_fields(self, target=check.rotation, max_torque=check.load)


def check_drive(value: object, what: str) -> JointDrive | None:
    return None if value is None else check.instance(value, what, JointDrive)


def check_orientation_drive(value: object, what: str) -> OrientationDrive | None:
    return None if value is None else check.instance(value, what, OrientationDrive)
