"""Any joint in the kernel's terms: two frames, and a range and a drive for each of six axes."""

import math
from typing import NamedTuple

from .._base.vectors import Quat, Vec3
from .._world.joint import Joint, kernel_record
from ..kernel.bindings import joints as kernel

DISTANCE = 1  # the kernel's number for this `JointDefinition.form`
LOCKED = (0.0, 0.0)
FREE = (-math.inf, math.inf)
_UNLIMITED, _UNBOUNDED = 1e12, 1e19  # the kernel's infinite limit, and its infinite gain or force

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
    target: float
    target_velocity: float
    gains: Gains


class JointDefinition(NamedTuple):
    form: int
    base: tuple[Vec3, Quat]  # the frame on the base body, or in the world
    moving: tuple[Vec3, Quat]
    ranges: tuple[Range, ...]  # along x, y and z, then about them
    drives: tuple[AxisDrive, ...]
    slerp_gains: Gains  # of the drive that turns the moving frame the shortest way
    cone: tuple[float, float]  # the swing limits about y and z; zeros for no cone
    friction: tuple[float, float]  # a force and a torque


def _unbounded(value: float, bound: float) -> float:
    return value if abs(value) < bound else math.copysign(math.inf, value)


def _gains(fields: dict[str, float]) -> Gains:
    return Gains(**{name: _unbounded(value, _UNBOUNDED) for name, value in fields.items()})


def definition_of(joint: Joint) -> JointDefinition:
    found = kernel.definition(kernel_record(joint), joint.body_b is not None)
    base, moving = ((Vec3(*at), Quat(*turn)) for at, turn in found["frames"])
    axes = found["axes"]
    return JointDefinition(
        found["form"],
        base,
        moving,
        tuple((_unbounded(a["low"], _UNLIMITED), _unbounded(a["high"], _UNLIMITED)) for a in axes),
        tuple(AxisDrive(a["target"], a["target_rate"], _gains(a["gains"])) for a in axes),
        _gains(found["slerp_drive"]),
        found["cone"],
        found["friction"],
    )
