"""Converts a `JointDefinition` into Rapier's generic joint."""

import math
from typing import Any

import rapier3d as rp

from ..._joints.point_joints import TargetJoint
from ..._world.joint import Joint
from ..joint_definition import DISTANCE, FREE, LOCKED, AxisDrive, Gains, definition_of
from .bodies import Body
from .jacobians import AXES, MASKS, JointJacobian
from .shapes import to_pose

_INFINITE = 1e15  # stands for infinity; its square must fit in single precision
# A drive that closes a gap in a hundredth of a second.
_RIGID = Gains(_INFINITE, _INFINITE / 100, max_force=_INFINITE)
# Rapier solves a drive separately from the locked axes. Each iteration then corrects only the ratio
# of the drive's unconstrained effective mass to its true one. An arm with a weight at its end needs
# many iterations, or its motor stalls.
_ITERATIONS_PER_MASS_RATIO, _MAX_ITERATIONS = 8, 2000


def to_joint(joint: Joint, base: Body | None, moving: Body) -> tuple[Any, int]:
    """Rapier's joint, and the number of extra solver iterations that its drives need."""
    definition, made = definition_of(joint), rp.GenericJoint()
    made.local_frame1, made.local_frame2 = to_pose(*definition.base), to_pose(*definition.moving)
    ranges, drives = list(definition.ranges), list(definition.drives)
    if definition.form == DISTANCE:
        made.coupled_axes = rp.JointAxesMask.LIN_AXES
        low, high = ranges[0]
        if low == high:  # Rapier limits a distance only from above, and a rod must push too
            ranges[0], drives[0] = FREE, AxisDrive(high, 0.0, _RIGID)
        elif high < math.inf:
            ranges[0] = 0.0, high
    elif definition.cone[0]:
        made.coupled_axes = MASKS[4] | MASKS[5]
        ranges[4] = 0.0, definition.cone[0]
    for axis, mask, span in zip(AXES, MASKS, ranges, strict=True):
        if span == LOCKED:
            made.lock_axes(mask)
        elif span != FREE:
            made.set_limits(axis, max(span[0], -_INFINITE), min(span[1], _INFINITE))
    iterations = 0
    driven = [
        index for index in range(6) if drives[index].gains.max_force and ranges[index] != LOCKED
    ]
    if driven:
        rows = JointJacobian(made, base, moving)
        for index in driven:
            mass, free_mass = rows.masses(index)
            excess = mass / free_mass - 1 if free_mass else 0
            iterations = max(iterations, round(_ITERATIONS_PER_MASS_RATIO * excess))
            _set_motor(made, AXES[index], drives[index], mass, joint)
    return made, min(iterations, _MAX_ITERATIONS)


def _set_motor(made: Any, axis: Any, drive: AxisDrive, mass: float, joint: Joint) -> None:
    gains = drive.gains
    scale = joint.body.mass if isinstance(joint, TargetJoint) else 1.0
    stiffness = min(gains.stiffness * scale + gains.omega_squared * mass, _INFINITE)
    damping = min(gains.damping * scale + gains.damping_rate * mass, _INFINITE)
    if stiffness or damping:
        made.set_motor_model(axis, rp.MotorModel.FORCE_BASED)
        made.set_motor(axis, drive.target, drive.target_velocity, stiffness, damping)
        made.set_motor_max_force(axis, min(gains.max_force, _INFINITE))


def keeps_awake(joint: Joint) -> bool:
    """Whether it has a drive with a target velocity, which keeps its bodies awake."""
    return any(
        drive.gains.max_force and drive.target_velocity for drive in definition_of(joint).drives
    )
