"""Any joint in the kernel's terms: two frames, and what holds or drives each coordinate."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from .._base.vectors import QuatLike, Vec3, VecLike
from .._joints.values import NO_ROTATION, AxisMotion, JointDrive, JointFrame, OrientationDrive

FRAMES, DISTANCE, TARGET, GLUE = range(4)  # the kernel's forms
LOCKED = (0.0, 0.0)
FREE = (-math.inf, math.inf)
Range = tuple[float, float]


class Gains(NamedTuple):
    stiffness: float = 0.0
    damping: float = 0.0
    pitch: float = 0.0  # this and `rate` are for each unit of moved mass
    rate: float = 0.0
    least: float = 0.0
    most: float = 0.0


class Pull(NamedTuple):
    target: float = 0.0
    target_rate: float = 0.0
    gains: Gains = Gains()


class Turning(NamedTuple):
    target: QuatLike = NO_ROTATION
    target_spin: VecLike = Vec3()
    gains: Gains = Gains()


@dataclass
class Plan:
    base: JointFrame
    moving: JointFrame
    ranges: tuple[Range, ...]
    drives: tuple[Pull, ...] = (Pull(),) * 6
    turning: Turning = Turning()  # noqa: RUF009
    cone: tuple[float, float] = (0.0, 0.0)
    friction: tuple[float, float] = (0.0, 0.0)  # as the next two: a force, and a torque
    strength: tuple[float, float] = (math.inf, math.inf)
    bracing: tuple[float, float] = (0.0, 0.0)
    form: int = FRAMES


def range_of(motion: AxisMotion | None) -> Range:
    if motion is None or isinstance(motion, str):
        return LOCKED if motion == "locked" else FREE
    return motion


def tuned(frequency: float, damping_ratio: float, most: float) -> Gains:
    if not frequency:
        return Gains()
    turns = 2 * math.pi * frequency
    return Gains(pitch=turns * turns, rate=2 * damping_ratio * turns, least=-most, most=most)


def _gains_of(drive: JointDrive | OrientationDrive, most: float) -> Gains:
    if drive.frequency is not None:
        return tuned(drive.frequency, drive.damping_ratio, most)
    unset_damping = math.inf if drive.stiffness is None else 0.0
    damping = unset_damping if drive.damping is None else drive.damping
    if not drive.stiffness and not damping:
        return Gains()
    return Gains(drive.stiffness or 0.0, damping, least=-most, most=most)


def pull_of(drive: JointDrive | None) -> Pull:
    if drive is None:
        return Pull()
    return Pull(drive.target_position, drive.target_velocity, _gains_of(drive, drive.max_force))


def turning_of(drive: OrientationDrive | None) -> Turning:
    if drive is None:
        return Turning()
    return Turning(drive.target, gains=_gains_of(drive, drive.max_torque))
