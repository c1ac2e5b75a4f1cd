"""Any joint in the kernel's terms: two frames, and a range and a drive for each of six axes."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from .._base.vectors import IDENTITY, ZERO, Quat, QuatLike, Vec3, VecLike

FRAMES, DISTANCE, TARGET, GLUE = range(4)  # the kernel's numbers for `JointDefinition.form`
LOCKED = (0.0, 0.0)
FREE = (-math.inf, math.inf)

Range = tuple[float, float]


class Gains(NamedTuple):
    """A spring and damper on an axis that moves the effective mass m.

    Its stiffness is `stiffness + omega_squared * m`, and its damping `damping + damping_rate * m`.
    """

    stiffness: float = 0.0
    damping: float = 0.0
    omega_squared: float = 0.0
    damping_rate: float = 0.0
    min_force: float = 0.0
    max_force: float = 0.0


class AxisDrive(NamedTuple):
    target: float = 0.0
    target_velocity: float = 0.0
    gains: Gains = Gains()


class SlerpDrive(NamedTuple):
    """Turns the moving frame the shortest way to a rotation in the base frame."""

    target: QuatLike = IDENTITY
    target_angular_velocity: VecLike = ZERO
    gains: Gains = Gains()


@dataclass
class JointDefinition:
    base: tuple[Vec3, Quat]  # the frame on the base body, or in the world
    moving: tuple[Vec3, Quat]
    ranges: tuple[Range, ...]  # along x, y and z, then about them
    drives: tuple[AxisDrive, ...] = (AxisDrive(),) * 6
    slerp_drive: SlerpDrive = SlerpDrive()  # noqa: RUF009
    cone: tuple[float, float] = (0.0, 0.0)  # the swing limits about y and z; zeros for no cone
    friction: tuple[float, float] = (0.0, 0.0)  # a force and a torque
    strength: tuple[float, float] = (math.inf, math.inf)  # the force and the torque that break it
    pressure_gain: tuple[float, float] = (0.0, 0.0)  # glue: strength added per newton
    form: int = FRAMES
