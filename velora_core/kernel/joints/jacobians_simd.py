"""Updates the coordinates, Jacobians and effective masses of eight joints, in every substep."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Rows,
    Wide,
    WideQuat,
    WideVec,
    gather,
    reciprocal,
    select_vec,
    wide,
    wide_quat,
    wide_sym,
    wide_vec,
)
from cython.cimports.velora_core.kernel.joints.batches import (
    BALL_JOINT,
    JointBatchRef,
    JointBodyRef,
    Wide6,
    Wide6Ref,
    axis_count,
    joint_batch,
    joint_velocities,
)
from cython.cimports.velora_core.kernel.joints.effective_mass_simd import (
    build_ball_k_matrix,
    build_k_matrix,
    eliminate_locks,
)
from cython.cimports.velora_core.kernel.joints.residual_simd import (
    measure_joint_residual,
    update_slack,
)
from cython.cimports.velora_core.kernel.joints.yielding_simd import (
    prepare_yielding,
)
from cython.cimports.velora_core.kernel.state.joints import (
    ANGULAR,
    AXES,
    CONE_LIMIT,
    FRAME_AXES,
    RADIAL,
    SLERP_DRIVE,
    SWING_TWIST,
    TWIST,
)
from cython.cimports.velora_core.kernel.state.solver import STEP_END, STEP_START, SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import (
    MAX_ROTATION_PER_SUBSTEP,
    MIN_SWING_COSINE,
    UNLIMITED,
)

from velora_core.kernel.base import noinline


@noinline
def update_jacobians(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    phase: cython.int = solver.stage
    index: cython.int
    for index in range(first, end):
        batch: JointBatchRef = joint_batch(solver, index)
        if batch.features == BALL_JOINT:
            _update_ball(solver, batch, phase)
        elif batch.features & ANGULAR:
            _update_full(solver, batch, phase)
        else:
            _update_linear(solver, batch, phase)
    # A separate loop lets the processor overlap the divisions of several batches.
    for index in range(first, end):
        batch = joint_batch(solver, index)
        if batch.features == BALL_JOINT:
            eliminate_locks(batch, BALL_JOINT)
        if phase == STEP_START:
            update_slack(solver, batch)
            prepare_yielding(solver, batch)
        if phase == STEP_END:
            measure_joint_residual(solver, batch)


# Each of these inlines `_update` with some features known, and so drops the code for the others.
@noinline
def _update_ball(solver: SolverRef, batch: JointBatchRef, phase: cython.int) -> cython.void:
    _update(solver, batch, phase, BALL_JOINT)


@noinline
def _update_linear(solver: SolverRef, batch: JointBatchRef, phase: cython.int) -> cython.void:
    _update(solver, batch, phase, batch.features & ~ANGULAR)


@noinline
def _update_full(solver: SolverRef, batch: JointBatchRef, phase: cython.int) -> cython.void:
    _update(solver, batch, phase, batch.features | ANGULAR)


def _update(
    solver: SolverRef, batch: JointBatchRef, phase: cython.int, features: cython.int
) -> cython.void:
    index: cython.int
    expected: Wide6
    if phase == STEP_START:
        _load_mass(solver, cython.address(batch.a))
        _load_mass(solver, cython.address(batch.b))
    else:
        a: Rows = gather(solver.free_velocity.ref(0), batch.a.rows)
        b: Rows = gather(solver.free_velocity.ref(0), batch.b.rows)
        joint_velocities(
            batch, features, cython.address(a), cython.address(b), cython.address(expected)
        )
        for index in range(axis_count(features)):
            expected.at[index] = batch.position[index] + expected.at[index] * wide(solver.h)
    turned_a: WideQuat = _load_rotation(solver, cython.address(batch.a))
    turned_b: WideQuat = _load_rotation(solver, cython.address(batch.b))
    _update_linear_axes(solver, batch, turned_a, turned_b, features)
    if features & ANGULAR:
        _update_angular_axes(batch, turned_a * batch.frame_a, turned_b * batch.frame_b)
    if phase != STEP_START:
        _measure_drift(solver, batch, cython.address(expected), features)
    if features == BALL_JOINT:
        build_ball_k_matrix(batch)
    else:
        build_k_matrix(batch, features)
        eliminate_locks(batch, features)


def _load_mass(solver: SolverRef, side: JointBodyRef) -> cython.void:
    inverse_mass: Wide = gather(solver.inverse_mass.ref(0), side.rows).scalar
    side.inverse_mass = wide_vec(inverse_mass, inverse_mass, inverse_mass)
    if solver.locked:
        side.inverse_mass = gather(solver.linear_factor.ref(0), side.rows).linear * inverse_mass


def _load_rotation(solver: SolverRef, side: JointBodyRef) -> WideQuat:
    """Load a body's present inverse inertia. Returns its rotation since the start of the step."""
    rows: Rows = gather(solver.world_inverse_inertia.ref(0), side.rows)
    side.inverse_inertia = wide_sym(rows.linear, rows.angular)
    rows = gather(solver.delta_rotation.ref(0), side.rows)
    return wide_quat(rows.linear, rows.scalar)


def _unit(index: cython.int) -> WideVec:
    return wide_vec(wide(index == 0), wide(index == 1), wide(index == 2))


def _update_linear_axes(
    solver: SolverRef,
    batch: JointBatchRef,
    turned_a: WideQuat,
    turned_b: WideQuat,
    features: cython.int,
) -> cython.void:
    swept_a: WideVec = turned_a.displacement_of(batch.a.start_arm)
    swept_b: WideVec = turned_b.displacement_of(batch.b.start_arm)
    batch.a.arm, batch.b.arm = batch.a.start_arm + swept_a, batch.b.start_arm + swept_b
    opened: WideVec = (
        gather(solver.displacement.ref(0), batch.b.rows).linear
        - gather(solver.displacement.ref(0), batch.a.rows).linear
    ) + (swept_b - swept_a)
    apart: WideVec = batch.anchor_offset + opened
    position: WideVec = opened
    index: cython.int
    if features != BALL_JOINT:
        for index in range(TWIST):
            batch.axis[index] = _unit(index)
    if features & FRAME_AXES:
        base: WideQuat = turned_a * batch.frame_a
        for index in range(TWIST):
            batch.axis[index] = select_vec(
                batch.has_frame_axes, base.apply(_unit(index)), _unit(index)
            )
        local: WideVec = batch.frame_a.apply_inverse(
            opened + turned_a.inverse().displacement_of(apart)
        )
        position = select_vec(batch.has_frame_axes, local, position)
        # The axes rotate with a, so a's arm in the Jacobian reaches to b's anchor.
        batch.a.arm = select_vec(batch.has_frame_axes, batch.a.arm + apart, batch.a.arm)
    if features & RADIAL:
        length: Wide = apart.length_squared().sqrt()
        gained: Wide = opened.dot(batch.anchor_offset + apart) * reciprocal(
            length + batch.anchor_offset.length_squared().sqrt()
        )
        position.x = batch.radial.select(gained, position.x)
        lined_up: Wide = batch.radial.where(length.greater(wide(1e-12)))
        batch.axis[0] = select_vec(lined_up, apart * reciprocal(length), batch.axis[0])
    batch.position[0], batch.position[1], batch.position[2] = position.x, position.y, position.z


def _shortest(rotation: WideQuat) -> WideQuat:
    return rotation.scaled(wide(0).greater(rotation.w).select(wide(-1), wide(1)))


def _angle_ratio(squared_sine: Wide, cosine: Wide) -> Wide:
    """angle / sin(angle / 2), from sin^2 and cos of the half angle.

    The cosine must not be negative.
    """
    ratio: Wide = wide(1) / (wide(1) + cosine)
    ratio = ratio / (wide(1) + (wide(1) + squared_sine * ratio * ratio).sqrt())
    x: Wide = squared_sine * ratio * ratio  # the squared tangent of an eighth of the angle
    series: Wide = wide(1 / 13.0)
    term: cython.int
    for term in range(5, -1, -1):
        series = wide(1.0 / (2 * term + 1)) - x * series
    return ratio * series * wide(8)


def _update_angular_axes(batch: JointBatchRef, base: WideQuat, moving: WideQuat) -> cython.void:
    """Set the angular coordinates and axes.

    Without SWING_TWIST they are twice the relative quaternion's vector part, on the base frame's
    axes.
    """
    relative: WideQuat = _shortest(base.inverse() * moving)
    twist: Wide = batch.position[TWIST]
    batch.position[3] = relative.v.x + relative.v.x
    batch.position[4] = relative.v.y + relative.v.y
    batch.position[5] = relative.v.z + relative.v.z
    index: cython.int
    for index in range(3):
        batch.axis[TWIST + index] = _unit(index)
    if batch.features & SWING_TWIST:
        _split_swing_twist(batch, relative, twist)
    for index in range(TWIST, AXES):
        batch.axis[index] = base.apply(batch.axis[index])
    if batch.features & CONE_LIMIT:
        _update_cone(batch)
    if batch.features & SLERP_DRIVE:
        wanted: WideQuat = _shortest(base * batch.orientation * moving.inverse())
        batch.orientation_error = wanted.v * _angle_ratio(wanted.v.length_squared(), wanted.w)
        batch.world_target_velocity = base.apply(batch.target_angular_velocity)


def _split_swing_twist(batch: JointBatchRef, relative: WideQuat, last_twist: Wide) -> cython.void:
    """Set the twist, the swing's rotation vector, and their Jacobians in the base frame."""
    w: Wide = relative.w + wide(1e-12)
    cosine: Wide = (relative.v.x * relative.v.x + w * w).sqrt()  # of half the swing
    twist_sine: Wide = relative.v.x / cosine
    twist_cosine: Wide = w / cosine
    y: Wide = relative.v.y * twist_cosine - relative.v.z * twist_sine
    z: Wide = relative.v.z * twist_cosine + relative.v.y * twist_sine
    twist: Wide = twist_sine * _angle_ratio(twist_sine * twist_sine, twist_cosine)
    # Adding and taking away 1.5 * 2^23 rounds to a whole number.
    turns: Wide = ((last_twist - twist) * wide(0.15915494) + wide(12582912)) - wide(12582912)
    squared: Wide = y * y + z * z
    ratio: Wide = _angle_ratio(squared, cosine)
    batch.position[3] = batch.has_swing_twist.select(
        twist + turns * wide(6.2831853), batch.position[3]
    )
    batch.position[4] = batch.has_swing_twist.select(y * ratio, batch.position[4])
    batch.position[5] = batch.has_swing_twist.select(z * ratio, batch.position[5])

    secant: Wide = wide(1) / cosine.max(wide(MIN_SWING_COSINE))
    angle_cotangent: Wide = ratio * (wide(0.5) - squared) * secant
    bend: Wide = (angle_cotangent - wide(1)) / (squared * ratio * ratio + wide(1e-6))
    across: WideVec = wide_vec(wide(0), -z * ratio, y * ratio)
    lean: WideVec = wide_vec(wide(1), across.y * bend, across.z * bend)
    batch.axis[3] = select_vec(
        batch.has_swing_twist, wide_vec(wide(1), z * secant, -y * secant), _unit(0)
    )
    batch.axis[4] = _unit(1) + lean * across.y.where(batch.has_swing_twist)
    batch.axis[5] = _unit(2) + lean * across.z.where(batch.has_swing_twist)


def _update_cone(batch: JointBatchRef) -> cython.void:
    """Find the swing's distance to the cone's ellipse, to first order, and the normal and curvature
    there.
    """
    y: Wide = batch.position[4] * batch.cone[0]
    z: Wide = batch.position[5] * batch.cone[1]
    reach: Wide = (y * y + z * z).sqrt()
    y, z = y * batch.cone[0], z * batch.cone[1]
    slope: Wide = reciprocal((y * y + z * z).sqrt())
    batch.cone_normal[0], batch.cone_normal[1] = y * slope, z * slope
    present: Wide = batch.has_cone.where(reach.greater(wide(1e-4)))
    batch.cone_gap = present.select((wide(1) - reach) * reach * slope, wide(UNLIMITED))
    y, z = batch.cone_normal[1] * batch.cone[0], batch.cone_normal[0] * batch.cone[1]
    batch.cone_curvature = ((y * y + z * z) * slope * reach.min(wide(1))).where(present)


def _measure_drift(
    solver: SolverRef, batch: JointBatchRef, expected: Wide6Ref, features: cython.int
) -> cython.void:
    """Record how much faster each coordinate changed than J v predicted.

    The next substep adds that to the rate, so that bodies move along chords of their arcs and a
    pendulum keeps its energy. Drift from motion too fast for the substep is ignored, since
    correcting for it would amplify it.
    """
    index: cython.int
    for index in range(axis_count(features)):
        drift: Wide = batch.position[index] - expected.at[index]
        most: Wide = wide(0.5 * MAX_ROTATION_PER_SUBSTEP * MAX_ROTATION_PER_SUBSTEP)
        followed: Wide = (most * batch.size if index < TWIST else most).greater(drift.abs())
        if index >= TWIST:
            followed = followed.where(batch.has_swing_twist)
        batch.cache.drift[index] = (drift * wide(1 / solver.h)).where(followed)
