"""Joints in Rapier's terms."""

import math
from typing import Any

import rapier3d as rp

from ..._joints.point_joints import TargetJoint
from ..._world.joint import Joint
from ..._world.joint_definition import DISTANCE, FREE, LOCKED, Gains, Pull
from .bodies import Body
from .jacobians import AXES, MASKS, JointRows
from .shapes import to_pose

_ENDLESS = 1e15  # single precision must be able to square it
_RIGID = Gains(_ENDLESS, _ENDLESS / 100, most=_ENDLESS)  # closes a gap in a hundredth of a second
# Rapier solves a drive apart from the locked axes, so each pass corrects only the share of the
# moved mass that it sees. An arm with a weight at its end needs many, or its motor stalls.
_PASSES_PER_SHARE, _MOST_PASSES = 8, 2000


def to_joint(joint: Joint, base: Body | None, moving: Body) -> tuple[Any, int]:
    """With the number of extra passes of the solver that its drives need."""
    plan, made = joint._plan(), rp.GenericJoint()
    made.local_frame1, made.local_frame2 = to_pose(*plan.base), to_pose(*plan.moving)
    ranges, drives = list(plan.ranges), list(plan.drives)
    if plan.form == DISTANCE:
        made.coupled_axes = rp.JointAxesMask.LIN_AXES
        low, high = ranges[0]
        if low == high:  # Rapier limits a distance only from above, and a rod must push too
            ranges[0], drives[0] = FREE, Pull(high, 0.0, _RIGID)
        elif high < math.inf:
            ranges[0] = 0.0, high
    elif plan.cone[0]:
        made.coupled_axes = MASKS[4] | MASKS[5]
        ranges[4] = 0.0, plan.cone[0]
    for axis, mask, span in zip(AXES, MASKS, ranges, strict=True):
        if span == LOCKED:
            made.lock_axes(mask)
        elif span != FREE:
            made.set_limits(axis, max(span[0], -_ENDLESS), min(span[1], _ENDLESS))
    passes = 0
    driven = [index for index in range(6) if drives[index].gains.most and ranges[index] != LOCKED]
    if driven:
        rows = JointRows(made, base, moving)
        for index in driven:
            moved, seen = rows.masses(index)
            passes = max(passes, round(_PASSES_PER_SHARE * (moved / seen - 1)) if seen else 0)
            _set_motor(made, AXES[index], drives[index], moved, joint)
    return made, min(passes, _MOST_PASSES)


def _set_motor(made: Any, axis: Any, pull: Pull, moved: float, joint: Joint) -> None:
    gains = pull.gains
    scale = joint.body.mass if isinstance(joint, TargetJoint) else 1.0
    stiffness = min(gains.stiffness * scale + gains.pitch * moved, _ENDLESS)
    damping = min(gains.damping * scale + gains.rate * moved, _ENDLESS)
    if stiffness or damping:
        made.set_motor_model(axis, rp.MotorModel.FORCE_BASED)
        made.set_motor(axis, pull.target, pull.target_rate, stiffness, damping)
        made.set_motor_max_force(axis, min(gains.most, _ENDLESS))


def is_restless(joint: Joint) -> bool:
    """A drive with a speed keeps its bodies awake."""
    return any(pull.gains.most and pull.target_rate for pull in joint._plan().drives)
