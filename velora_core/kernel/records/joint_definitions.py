"""Turns any joint into the solver's terms: two frames, and a range and a drive on six axes."""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Quat, quat, splat3, unit_axis
from cython.cimports.velora_core.kernel.bodies.joint_graph import wake_joint
from cython.cimports.velora_core.kernel.geometry.series import PI
from cython.cimports.velora_core.kernel.joints.editing import refresh_joint
from cython.cimports.velora_core.kernel.state.joints import (
    AXES,
    CONE_TWIST_JOINT,
    DISTANCE,
    DISTANCE_JOINT,
    FRAMES,
    GLUE,
    GLUE_JOINT,
    SIX_DOF_JOINT,
    TARGET,
    TARGET_JOINT,
    TWIST,
    Axis,
    DriveSettingsRef,
    Gains,
    GainsRef,
    JointRef,
    JointSettingsRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.joints import (
    MAX_SWING,
    MIN_CONE_ANGLE,
    MIN_CONE_ASPECT,
    UNBOUNDED,
    UNLIMITED,
)


def write_joint(
    world: WorldRef, slot: cython.int, settings: JointSettingsRef, wakes: cython.bint
) -> cython.void:
    joint: JointRef = world.joints.ref(slot)
    define_joint(settings, joint)
    refresh_joint(joint)
    world.bonds.outdated |= joint.form == GLUE
    if wakes:
        wake_joint(world, joint)


def define_joint(settings: JointSettingsRef, joint: JointRef) -> cython.void:
    memset(cython.address(joint.axes[0]), 0, AXES * cython.sizeof(Axis))
    memset(cython.address(joint.slerp_drive), 0, cython.sizeof(Gains))
    # With no second body the world is the base, and the only body moves.
    joint.frame_a = settings.frame_a if settings.has_second_body else settings.frame_b
    joint.frame_b = settings.frame_b if settings.has_second_body else settings.frame_a
    joint.form, joint.orientation = FRAMES, quat(splat3(0), 1)
    joint.target_angular_velocity = splat3(0)
    joint.cone[0] = joint.cone[1] = 0
    joint.friction[0], joint.friction[1] = settings.linear_friction, settings.friction
    joint.max_gap = settings.max_gap
    joint.strength[0] = min(settings.break_force, UNBOUNDED)
    joint.strength[1] = min(settings.break_torque, UNBOUNDED)
    if settings.type == DISTANCE_JOINT:
        _define_distance(settings, joint)
    elif settings.type == TARGET_JOINT:
        _define_target(settings, joint)
    else:
        _define_axes(settings, joint)
    if settings.type == CONE_TWIST_JOINT:
        _define_cone(settings.swing[0], settings.swing[1], joint)
    elif settings.type == GLUE_JOINT:
        _define_glue(settings, joint)


def _set_range(joint: JointRef, axis: cython.int, low: float, high: float) -> cython.void:
    joint.axes[axis].low, joint.axes[axis].high = max(low, -UNLIMITED), min(high, UNLIMITED)


def _spring_gains(frequency: float, damping_ratio: float, most: float) -> Gains:
    """A spring of this natural frequency, in Hz, whatever mass it moves."""
    gains: Gains
    memset(cython.address(gains), 0, cython.sizeof(Gains))
    if frequency > 0:
        omega: float = 2 * PI * frequency
        gains.omega_squared, gains.damping_rate = omega * omega, 2 * damping_ratio * omega
        gains.min_force, gains.max_force = max(-most, -UNBOUNDED), min(most, UNBOUNDED)
    return gains


def _gains_of(drive: DriveSettingsRef) -> Gains:
    """With no gains at all, a drive is a motor: its damping is infinite."""
    gains: Gains = _spring_gains(drive.frequency, drive.damping_ratio, drive.max_force)
    if drive.is_used and drive.frequency < 0:
        gains.stiffness, gains.damping = max(drive.stiffness, 0.0), min(drive.damping, UNBOUNDED)
        if drive.damping < 0:
            gains.damping = UNBOUNDED if drive.stiffness < 0 else 0
        if gains.stiffness + gains.damping > 0:
            gains.min_force, gains.max_force = (
                max(-drive.max_force, -UNBOUNDED),
                min(drive.max_force, UNBOUNDED),
            )
    return gains


def twist_axis_of(settings: JointSettingsRef) -> cython.int:
    """The axis of its frames that counts whole turns.

    That is the only one that can turn; or else the only one that can turn far; or else the only one
    of those that is driven; or else x.
    """
    test: cython.int
    axis: cython.int
    for test in range(3 if settings.type == SIX_DOF_JOINT else 0):
        count: cython.int = 0
        found: cython.int = 0
        for axis in range(TWIST, AXES):
            passes: cython.bint = settings.low[axis] < settings.high[axis]
            if test > 0:
                passes = max(-settings.low[axis], settings.high[axis]) > MAX_SWING
            if passes and (test < 2 or settings.drives[axis].is_used):
                count, found = count + 1, axis - TWIST
        if count == 1:
            return found
    return 0


def _define_axes(settings: JointSettingsRef, joint: JointRef) -> cython.void:
    """The frames' axes are permuted, so that the twist axis is x."""
    first: cython.int = twist_axis_of(settings)
    axis: cython.int
    for axis in range(AXES):
        given: cython.int = axis - axis % 3 + (axis + first) % 3
        drive: DriveSettingsRef = cython.address(settings.drives[given])
        _set_range(joint, axis, settings.low[given], settings.high[given])
        joint.axes[axis].target, joint.axes[axis].target_rate = drive.target, drive.target_velocity
        joint.axes[axis].gains = _gains_of(drive)
    if settings.orientation.is_used:
        joint.orientation = settings.orientation.rotation
        joint.slerp_drive = _gains_of(cython.address(settings.orientation))
    if first > 0:
        cycle: Quat = quat(splat3(0.5 if first == 1 else -0.5), 0.5)
        joint.frame_a.rotation = joint.frame_a.rotation * cycle
        joint.frame_b.rotation = joint.frame_b.rotation * cycle
        joint.orientation = cycle.inverse() * joint.orientation * cycle


def _define_cone(y: float, z: float, joint: JointRef) -> cython.void:
    if min(y, z) < max(MIN_CONE_ANGLE, MIN_CONE_ASPECT * max(y, z)):
        _set_range(joint, TWIST + 1, -y, y)
        _set_range(joint, TWIST + 2, -z, z)
        return
    _set_range(joint, TWIST + 1, -INFINITY, INFINITY)
    _set_range(joint, TWIST + 2, -INFINITY, INFINITY)
    if min(y, z) < PI:
        joint.cone[0], joint.cone[1] = y, z


def _define_glue(settings: JointSettingsRef, joint: JointRef) -> cython.void:
    joint.form, joint.area, joint.toughness = GLUE, settings.area, settings.toughness
    joint.stress_limits[0] = joint.stress_limits[1] = settings.strength
    if settings.shear_strength >= 0:
        joint.stress_limits[1] = settings.shear_strength
    joint.stress_limits[2] = settings.compression_strength
    if not settings.has_second_body:  # the normal must point away from the base
        joint.frame_a.rotation = joint.frame_a.rotation * quat(unit_axis(2), 0)
        joint.frame_b.rotation = joint.frame_b.rotation * quat(unit_axis(2), 0)


def _define_distance(settings: JointSettingsRef, joint: JointRef) -> cython.void:
    """At a length of 0 the direction is undefined, so all three axes are held."""
    has_length: cython.bint = settings.length > 0
    joint.form = DISTANCE if has_length else FRAMES
    axis: cython.int
    for axis in range(AXES):
        _set_range(joint, axis, -INFINITY, INFINITY)
    is_rope: cython.bint = settings.slack and has_length
    for axis in range(1 if has_length else 3):
        if settings.compliance > 0:
            gains: GainsRef = cython.address(joint.axes[axis].gains)
            joint.axes[axis].target = settings.length
            gains.stiffness, gains.damping_rate = (
                min(1 / settings.compliance, UNBOUNDED),
                settings.damping,
            )
            gains.min_force, gains.max_force = -UNBOUNDED, 0 if is_rope else UNBOUNDED
        else:
            _set_range(joint, axis, -INFINITY if is_rope else settings.length, settings.length)


def _define_target(settings: JointSettingsRef, joint: JointRef) -> cython.void:
    """Its linear spring is on the body's mass, and not on the effective mass at the anchor."""
    spring: Gains = _spring_gains(settings.frequency, settings.damping_ratio, settings.max_force)
    spring.stiffness, spring.damping = spring.omega_squared, spring.damping_rate
    spring.omega_squared = spring.damping_rate = 0
    axis: cython.int
    for axis in range(AXES):
        _set_range(joint, axis, -INFINITY, INFINITY)
    for axis in range(TWIST):
        joint.axes[axis].target_rate, joint.axes[axis].gains = settings.velocity.at(axis), spring
    turning: float = settings.frequency if settings.turn_frequency < 0 else settings.turn_frequency
    joint.form, joint.orientation = TARGET, joint.frame_a.rotation
    joint.frame_a.rotation = quat(splat3(0), 1)
    joint.target_angular_velocity = settings.angular_velocity
    joint.slerp_drive = _spring_gains(
        turning * settings.turns, settings.damping_ratio, settings.max_torque
    )
