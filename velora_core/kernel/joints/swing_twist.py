"""The swing-twist decomposition of a joint's rotation."""

import cython
from cython.cimports.libc.math import floor, sqrt
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, quat, splat3, vec3
from cython.cimports.velora_core.kernel.geometry.series import quat_log
from cython.cimports.velora_core.kernel.state.joints import (
    CONE_LIMIT,
    LIMITED,
    LOCKED,
    TWIST,
    JointRef,
)
from cython.cimports.velora_core.kernel.tolerances.joints import UNLIMITED

_FULL_TURN: float = 6.283185307179586


def swing_twist_angles(rotation: Quat, near: float) -> Vec3:
    """x is the twist about x that is nearest to `near`; y and z are the swing's rotation vector."""
    length: float = sqrt(rotation.v.x * rotation.v.x + rotation.w * rotation.w)
    twist: Quat = quat(splat3(0), 1)
    if length > 1e-9:
        twist = quat(vec3(rotation.v.x / length, 0, 0), rotation.w / length)
    angles: Vec3 = quat_log(rotation * twist.inverse())
    angles.x = quat_log(twist).x
    angles.x += _FULL_TURN * floor((near - angles.x) / _FULL_TURN + 0.5)
    return angles


def expected_twist(joint: JointRef) -> float:
    """The value of `near` for a joint: its last twist, or the middle of its limits.

    Whole turns are counted only if the swing is bounded, since a free swing can undo them.
    """
    restricted: cython.int = LOCKED | LIMITED
    bounded: cython.bint = joint.features & CONE_LIMIT or (
        joint.features & restricted << 4 and joint.features & restricted << 5
    )
    if bounded and not joint.features & LOCKED << TWIST:
        return joint.twist
    low: float = joint.axes[TWIST].low
    high: float = joint.axes[TWIST].high
    return 0.5 * (low + high) if low > -UNLIMITED and high < UNLIMITED else 0
