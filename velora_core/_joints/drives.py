"""Converts the limits and drives that users give into the parts of a `JointDefinition`."""

import math

from .._world.joint_definition import FREE, LOCKED, AxisDrive, Gains, Range, SlerpDrive
from .values import AxisMotion, JointDrive, OrientationDrive


def range_of(motion: AxisMotion | None) -> Range:
    if motion is None or isinstance(motion, str):
        return LOCKED if motion == "locked" else FREE
    return motion


def spring_gains(frequency: float, damping_ratio: float, most: float) -> Gains:
    """A spring of this natural frequency, in Hz, whatever mass it moves."""
    if not frequency:
        return Gains()
    turns = 2 * math.pi * frequency
    return Gains(
        omega_squared=turns * turns,
        damping_rate=2 * damping_ratio * turns,
        min_force=-most,
        max_force=most,
    )


def _gains_of(drive: JointDrive | OrientationDrive, most: float) -> Gains:
    if drive.frequency is not None:
        return spring_gains(drive.frequency, drive.damping_ratio, most)
    unset_damping = math.inf if drive.stiffness is None else 0.0
    damping = unset_damping if drive.damping is None else drive.damping
    if not drive.stiffness and not damping:
        return Gains()
    return Gains(drive.stiffness or 0.0, damping, min_force=-most, max_force=most)


def axis_drive_of(drive: JointDrive | None) -> AxisDrive:
    if drive is None:
        return AxisDrive()
    return AxisDrive(
        drive.target_position, drive.target_velocity, _gains_of(drive, drive.max_force)
    )


def slerp_drive_of(drive: OrientationDrive | None) -> SlerpDrive:
    if drive is None:
        return SlerpDrive()
    return SlerpDrive(drive.target, gains=_gains_of(drive, drive.max_torque))
