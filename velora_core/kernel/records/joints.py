"""Reads a joint's settings. joint_definitions.py turns them into the solver's terms."""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Text, quat, splat3
from cython.cimports.velora_core.kernel.geometry.series import PI
from cython.cimports.velora_core.kernel.records.document import (
    fail,
    fail_with_numbers,
    first_item,
    member,
    next_item,
    numbers_of,
)
from cython.cimports.velora_core.kernel.records.values import (
    as_choice,
    as_number,
    as_numbers,
    as_object,
    flag_at,
    identity_pose,
    in_range,
    limit_at,
    number_at,
    optional_at,
    pose_in,
    require,
    require_each,
    rotation_at,
    unless_null,
    vector_at,
)
from cython.cimports.velora_core.kernel.state.joints import (
    CONE_TWIST_JOINT,
    DISTANCE_JOINT,
    FIXED_JOINT,
    GLUE_JOINT,
    HINGE_JOINT,
    SIX_DOF_JOINT,
    SLIDER_JOINT,
    TARGET_JOINT,
    TWIST,
    DriveSettings,
    DriveSettingsRef,
    JointSettings,
    JointSettingsRef,
)
from cython.cimports.velora_core.kernel.state.records import (
    LIST_VALUE,
    NULL_VALUE,
    NUMBERS_VALUE,
    TEXT_VALUE,
    ValueRef,
)
from cython.cimports.velora_core.kernel.tolerances.inputs import LARGEST, LARGEST_LOAD


def read_new_joint(record: ValueRef, has_second_body: cython.bint) -> JointSettings:
    settings: JointSettings
    memset(cython.address(settings), 0, cython.sizeof(JointSettings))
    kinds: Text = "fixed glue hinge slider cone_twist six_dof distance target"
    settings.type = as_choice(require(record, "type"), FIXED_JOINT, kinds)
    settings.has_second_body, settings.turns = has_second_body, True
    settings.frame_a = settings.frame_b = identity_pose()
    settings.break_force = settings.break_torque = settings.max_gap = INFINITY
    settings.max_force = settings.max_torque = settings.compression_strength = INFINITY
    settings.shear_strength, settings.toughness = -1, 1
    settings.swing[0] = settings.swing[1] = PI
    settings.frequency, settings.turn_frequency, settings.damping_ratio = 5, -1, 1
    if settings.type in (HINGE_JOINT, SLIDER_JOINT, CONE_TWIST_JOINT):
        axis: cython.int = 0 if settings.type == SLIDER_JOINT else TWIST
        settings.low[axis], settings.high[axis] = -INFINITY, INFINITY
    if settings.type < DISTANCE_JOINT:
        require_each(
            record,
            "frame_a frame_b area strength" if settings.type == GLUE_JOINT else "frame_a frame_b",
        )
    elif settings.type == TARGET_JOINT and has_second_body:
        fail(record, ": a target joint has no body_b")
    read_joint(record, cython.address(settings))
    return settings


def read_joint(record: ValueRef, settings: JointSettingsRef) -> cython.void:
    kind: cython.int = settings.type
    settings.break_force = limit_at(record, "break_force", settings.break_force)
    settings.break_torque = limit_at(record, "break_torque", settings.break_torque)
    if kind < DISTANCE_JOINT:
        settings.frame_a = pose_in(as_object(member(record, "frame_a")), settings.frame_a)
        settings.frame_b = pose_in(as_object(member(record, "frame_b")), settings.frame_b)
    if kind in (HINGE_JOINT, CONE_TWIST_JOINT, SIX_DOF_JOINT):
        settings.friction = number_at(record, "friction", settings.friction, 0, LARGEST)
    if kind in (SLIDER_JOINT, SIX_DOF_JOINT):
        settings.linear_friction = number_at(
            record, "linear_friction", settings.linear_friction, 0, LARGEST
        )
    if kind in (CONE_TWIST_JOINT, SIX_DOF_JOINT):
        _read_drive(member(record, "orientation_drive"), cython.address(settings.orientation), True)
    if kind == GLUE_JOINT:
        settings.area = number_at(record, "area", settings.area, 1e-12, 1e12)
        settings.strength = limit_at(record, "strength", settings.strength)
        settings.compression_strength = limit_at(
            record, "compression_strength", settings.compression_strength
        )
        settings.toughness = number_at(record, "toughness", settings.toughness, 1e-3, 1e3)
        if member(record, "shear_strength"):
            shear: ValueRef = unless_null(member(record, "shear_strength"))
            settings.shear_strength = min(as_number(shear, -1, 0, INFINITY), LARGEST_LOAD)
    elif kind in (HINGE_JOINT, SLIDER_JOINT):
        axis: cython.int = TWIST if kind == HINGE_JOINT else 0
        _read_limits(member(record, "limits"), settings, axis)
        _read_drive(member(record, "motor"), cython.address(settings.drives[axis]), False)
    elif kind == CONE_TWIST_JOINT:
        _read_limits(member(record, "twist_limits"), settings, TWIST)
        _read_swing(member(record, "swing_limit"), settings)
        settings.max_gap = limit_at(record, "max_gap", settings.max_gap)
    elif kind == SIX_DOF_JOINT:
        _read_axes(member(record, "linear"), member(record, "linear_drives"), settings, 0)
        _read_axes(member(record, "angular"), member(record, "angular_drives"), settings, TWIST)
    elif kind == DISTANCE_JOINT:
        _read_distance(record, settings)
    elif kind == TARGET_JOINT:
        _read_target(record, settings)


def _read_limits(value: ValueRef, settings: JointSettingsRef, axis: cython.int) -> cython.void:
    """Null is no limit, for the pair or for one of them."""
    if not value:
        return
    low: float = -INFINITY
    high: float = INFINITY
    if value.kind == NUMBERS_VALUE and value.count == 2:
        low, high = numbers_of(value)[0], numbers_of(value)[1]
    elif value.kind == LIST_VALUE and value.count == 2:
        low = as_number(unless_null(first_item(value)), low, -INFINITY, INFINITY)
        high = as_number(unless_null(next_item(first_item(value))), high, -INFINITY, INFINITY)
    elif value.kind != NULL_VALUE:
        fail(value, " must be [low, high]")
    settings.low[axis] = low if low == -INFINITY else in_range(value, low, -LARGEST, LARGEST)
    settings.high[axis] = high if high == INFINITY else in_range(value, high, -LARGEST, LARGEST)
    if low > high:
        fail_with_numbers(value, " are inverted: low, %g, is above high, %g", low, high, 0)


def _read_swing(value: ValueRef, settings: JointSettingsRef) -> cython.void:
    if value and value.kind == NUMBERS_VALUE:
        pair: cython.p_double = as_numbers(value, 2, PI)
        if pair:
            settings.swing[0], settings.swing[1] = (
                in_range(value, pair[0], 0, PI),
                in_range(value, pair[1], 0, PI),
            )
    elif value:
        settings.swing[0] = settings.swing[1] = as_number(unless_null(value), PI, 0, PI)


def _first_of_three(value: ValueRef) -> ValueRef:
    if value and (value.kind != LIST_VALUE or value.count != 3):
        fail(value, " must be three values, for x, y and z")
        return cython.NULL
    return first_item(value)


def _read_axes(
    motions: ValueRef, drives: ValueRef, settings: JointSettingsRef, first: cython.int
) -> cython.void:
    motion: ValueRef = _first_of_three(motions)
    drive: ValueRef = _first_of_three(drives)
    axis: cython.int
    for axis in range(first, first + 3):
        if motion and motion.kind in (TEXT_VALUE, NULL_VALUE):
            is_free: cython.bint = as_choice(motion, 0, "locked free")
            settings.low[axis] = -INFINITY if is_free else 0
            settings.high[axis] = INFINITY if is_free else 0
        else:
            _read_limits(motion, settings, axis)
        _read_drive(drive, cython.address(settings.drives[axis]), False)
        motion = next_item(motion) if motion else motion
        drive = next_item(drive) if drive else drive


def _read_drive(value: ValueRef, drive: DriveSettingsRef, turns: cython.bint) -> cython.void:
    """A drive is always given whole. `turns` is for an orientation drive."""
    if not value:
        return
    memset(drive, 0, cython.sizeof(DriveSettings))
    record: ValueRef = as_object(unless_null(value))
    if not record:
        return
    drive.is_used = 1
    if turns:
        drive.rotation = rotation_at(record, "target", quat(splat3(0), 1))
    else:
        drive.target = number_at(record, "target_position", 0, -LARGEST, LARGEST)
        drive.target_velocity = number_at(record, "target_velocity", 0, -LARGEST, LARGEST)
    drive.max_force = limit_at(record, "max_torque" if turns else "max_force", INFINITY)
    drive.stiffness = optional_at(record, "stiffness", -1, -1, 0, LARGEST_LOAD)
    drive.damping = (
        limit_at(record, "damping", -1) if unless_null(member(record, "damping")) else -1
    )
    drive.frequency = optional_at(record, "frequency", -1, -1, 0, 1e6)
    drive.damping_ratio = number_at(record, "damping_ratio", 1, 0, LARGEST)
    if drive.frequency >= 0 and max(drive.stiffness, drive.damping) >= 0:
        fail(record, ": give a drive a frequency, or a stiffness and a damping, not both")


def _read_distance(record: ValueRef, settings: JointSettingsRef) -> cython.void:
    settings.frame_a.position = vector_at(record, "anchor_a", settings.frame_a.position)
    settings.frame_b.position = vector_at(record, "anchor_b", settings.frame_b.position)
    settings.length = optional_at(record, "length", settings.length, settings.length, 0, LARGEST)
    settings.compliance = number_at(record, "compliance", settings.compliance, 0, LARGEST)
    settings.damping = number_at(record, "damping", settings.damping, 0, LARGEST)
    settings.slack = flag_at(record, "slack", settings.slack)


def _read_target(record: ValueRef, settings: JointSettingsRef) -> cython.void:
    settings.frame_a.position = vector_at(record, "anchor", settings.frame_a.position)
    if unless_null(member(record, "position")):
        settings.frame_b.position = vector_at(record, "position", settings.frame_b.position)
    if unless_null(member(record, "rotation")):
        settings.frame_b.rotation = rotation_at(record, "rotation", settings.frame_b.rotation)
    settings.velocity = vector_at(record, "velocity", settings.velocity)
    settings.angular_velocity = vector_at(record, "angular_velocity", settings.angular_velocity)
    settings.frequency = number_at(record, "frequency", settings.frequency, 0, 1e6)
    settings.turn_frequency = optional_at(
        record, "turn_frequency", settings.turn_frequency, -1, 0, 1e6
    )
    settings.damping_ratio = number_at(record, "damping_ratio", settings.damping_ratio, 0, LARGEST)
    settings.max_force = limit_at(record, "max_force", settings.max_force)
    settings.max_torque = limit_at(record, "max_torque", settings.max_torque)
    settings.turns = flag_at(record, "turns", settings.turns)
