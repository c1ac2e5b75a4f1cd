"""One solver pass over batches of eight joints.

A joint has up to six coordinates, with rates J v and K = J M^-1 J^T. Its locked coordinates are
solved as one block. With position error C, accumulated impulse P and contact damping d:

    RELAX:   dP = -K^-1 (J v + drift)
    BIASED:  dP = -K^-1 (J v + drift + d (C * STIFFNESS / h + K P)) / (1 + d)

The second is the same spring as a contact's. Friction, drives and limits then act one after another
through the reduced K, in which the locks hold, so a motor feels the whole inertia of a long arm.
"""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Rows,
    RowsRef,
    Wide,
    WideVec,
    add_to_rows,
    clamp_length,
    gather,
    packed_index,
    scatter,
    wide,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.joints.axis_impulses_simd import (
    apply_axis_impulse,
    axes_to_world,
    max_bias_speed,
)
from cython.cimports.velora_core.kernel.joints.batches import (
    BALL_JOINT,
    JointBatchRef,
    JointCacheRef,
    Wide6,
    Wide6Ref,
    axis_count,
    joint_batch,
    joint_velocities,
    lock_mask,
)
from cython.cimports.velora_core.kernel.joints.breaking_simd import (
    break_overloaded,
    drop_broken_impulses,
    limit_to_strength,
)
from cython.cimports.velora_core.kernel.joints.drives_simd import solve_drive, solve_vector_drives
from cython.cimports.velora_core.kernel.joints.limits_simd import solve_cone, solve_limit
from cython.cimports.velora_core.kernel.joints.yielding_simd import yield_joints, yield_ratio
from cython.cimports.velora_core.kernel.state.joints import (
    ANGULAR,
    ANGULAR_FRICTION,
    BREAKABLE,
    CONE_LIMIT,
    DRIVEN,
    FRAME_AXES,
    LIMITED,
    LINEAR_FRICTION,
    RADIAL,
    SLERP_DRIVE,
    TWIST,
)
from cython.cimports.velora_core.kernel.state.solver import (
    BIASED,
    PREPARE_RESTITUTION,
    PROJECT,
    RELAX,
    RESET_IMPULSES,
    RESTITUTION,
    WARM_START,
    SolverRef,
)
from cython.cimports.velora_core.kernel.tolerances.joints import XPBD_YIELD_RATIO
from cython.cimports.velora_core.kernel.tolerances.solver import STIFFNESS, XPBD_LOAD_HEADROOM

from velora_core.kernel.base import noinline


@noinline
def solve_joints(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    stage: cython.int = solver.stage
    index: cython.int
    for index in range(first, end):
        batch: JointBatchRef = joint_batch(solver, index)
        if batch.features == BALL_JOINT:
            _solve_ball(solver, batch, stage)
        elif batch.features & ANGULAR:
            _solve_full(solver, batch, stage)
        else:
            _solve_linear(solver, batch, stage)


# Each of these inlines `_solve` with some features known, and so drops the code for the others.
@noinline
def _solve_ball(solver: SolverRef, batch: JointBatchRef, stage: cython.int) -> cython.void:
    _solve(solver, batch, stage, BALL_JOINT)


@noinline
def _solve_linear(solver: SolverRef, batch: JointBatchRef, stage: cython.int) -> cython.void:
    _solve(solver, batch, stage, batch.features & ~ANGULAR)


@noinline
def _solve_full(solver: SolverRef, batch: JointBatchRef, stage: cython.int) -> cython.void:
    _solve(solver, batch, stage, batch.features | ANGULAR)


def _solve(
    solver: SolverRef, batch: JointBatchRef, stage: cython.int, features: cython.int
) -> cython.void:
    if stage == RESET_IMPULSES:
        _reset_impulses(batch, features)
        return
    if stage == WARM_START:
        _warm_start(solver, batch, features)
        return
    a: Rows = gather(solver.velocity.ref(0), batch.a.rows)
    b: Rows = gather(solver.velocity.ref(0), batch.b.rows)
    rates: Wide6
    change: Wide6
    index: cython.int
    joint_velocities(batch, features, cython.address(a), cython.address(b), cython.address(rates))
    if stage == PREPARE_RESTITUTION:
        # Make the present rates the target, so that joints transmit restitution and change nothing
        # else.
        batch.kept = batch.cache
        for index in range(axis_count(features)):
            batch.cache.drift[index] = -rates.at[index]
        return
    _solve_impulses(solver, batch, stage, cython.address(rates), cython.address(change), features)
    _apply(batch, cython.address(a), cython.address(b), cython.address(change), features)
    if features & BREAKABLE and stage == RELAX and batch.is_debris.any():
        break_overloaded(solver, batch, a.angular.length_squared().max(b.angular.length_squared()))
    scatter(solver.velocity.ref(0), batch.a.rows, a)
    scatter(solver.velocity.ref(0), batch.b.rows, b)


def _warm_start(solver: SolverRef, batch: JointBatchRef, features: cython.int) -> cython.void:
    a: Rows
    a.linear = a.angular = wide_zeros()
    b: Rows = a
    last: Wide6
    _cached_impulses(batch, cython.address(last), features)
    _apply(batch, cython.address(a), cython.address(b), cython.address(last), features)
    add_to_rows(solver.velocity.ref(0), batch.a.rows, a)
    add_to_rows(solver.velocity.ref(0), batch.b.rows, b)


def _cached_impulses(batch: JointBatchRef, change: Wide6Ref, features: cython.int) -> cython.void:
    """Sum the last substep's impulses by coordinate into `change`, and zero `batch.impulse`."""
    cache: JointCacheRef = cython.address(batch.cache)
    index: cython.int
    for index in range(axis_count(features)):
        change.at[index] = cache.lock[index]
        if features != BALL_JOINT:
            change.at[index] += cache.drive[index] + cache.friction[index]
        if index >= TWIST:
            change.at[index] += cache.slerp_drive[index - TWIST]
        if index > TWIST:
            change.at[index] -= cache.cone * batch.cone_normal[index - 4]
        if features & BREAKABLE:
            change.at[index] = change.at[index].unless(batch.broken)
        batch.impulse[index] = wide(0)


def _reset_impulses(batch: JointBatchRef, features: cython.int) -> cython.void:
    """Start an XPBD substep from no impulse, keeping the size of the last one in `headroom`.

    A torn island gets none. Its gaps cannot close, so its load would double in every substep.
    """
    last: Wide6
    _cached_impulses(batch, cython.address(last), features)
    cache: JointCacheRef = cython.address(batch.cache)
    excess: Wide = (yield_ratio(batch, features) * wide(1 / XPBD_YIELD_RATIO)).max(wide(1))
    i: cython.int
    j: cython.int
    for i in range(axis_count(features)):
        load: Wide = wide(0)
        for j in range(axis_count(features)):
            load += batch.k_matrix[packed_index(i, j)] * last.at[j]
        batch.headroom[i] = load.abs() * wide(XPBD_LOAD_HEADROOM) / excess
        batch.headroom[i] = batch.headroom[i].unless(batch.is_torn.greater(wide(0)))
        batch.peak[i] = batch.peak[i].max(load.abs())
        cache.lock[i] = cache.drive[i] = cache.friction[i] = wide(0)
    cache.slerp_drive[0] = cache.slerp_drive[1] = cache.slerp_drive[2] = cache.cone = wide(0)


def _apply(
    batch: JointBatchRef, a: RowsRef, b: RowsRef, change: Wide6Ref, features: cython.int
) -> cython.void:
    index: cython.int
    for index in range(axis_count(features)):
        batch.impulse[index] += change.at[index]
    impulse: WideVec = wide_vec(change.at[0], change.at[1], change.at[2])
    if features & (FRAME_AXES | RADIAL):
        impulse = axes_to_world(batch, change.at, 0)
    moment_a: WideVec = batch.a.arm.cross(impulse)
    moment_b: WideVec = batch.b.arm.cross(impulse)
    batch.force += impulse
    if features & ANGULAR:
        moment: WideVec = axes_to_world(batch, change.at + TWIST, TWIST)
        batch.torque += moment
        moment_a += moment
        moment_b += moment
    a.linear -= impulse.mul_elements(batch.a.inverse_mass)
    a.angular -= batch.a.inverse_inertia.apply(moment_a)
    b.linear += impulse.mul_elements(batch.b.inverse_mass)
    b.angular += batch.b.inverse_inertia.apply(moment_b)


def _solve_impulses(
    solver: SolverRef,
    batch: JointBatchRef,
    stage: cython.int,
    rates: Wide6Ref,
    change: Wide6Ref,
    features: cython.int,
) -> cython.void:
    """Find `change`, the impulse on each coordinate.

    Once the locks are solved, `rates` holds the rates of the free coordinates, and minus the
    impulses of the locked ones. The reduced K updates both alike.
    """
    errors: Wide6
    i: cython.int
    j: cython.int
    for i in range(axis_count(features)):
        errors.at[i] = rates.at[i] + batch.cache.drift[i]
        change.at[i] = wide(0)
    # A joint that yields keeps its springs in the relax pass, so both passes agree on its load.
    batch.has_springs = stage == BIASED or (stage == RELAX and batch.any_yielded)
    if batch.has_springs:
        batch.spring_damping = batch.contact_damping
        if stage == RELAX:
            batch.spring_damping = batch.contact_damping.where(batch.yielded)
        _add_springs(solver, batch, cython.address(errors), 0, features)
        if features & ANGULAR:
            _add_springs(solver, batch, cython.address(errors), TWIST, features)
    elif stage == PROJECT:
        for i in range(axis_count(features)):
            offset: Wide = batch.position[i] - batch.low[i]
            most: Wide = max_bias_speed(batch, i, offset.abs()) + batch.headroom[i]
            errors.at[i] += (offset * wide(1 / solver.h)).min(most).max(-most)
    for i in range(axis_count(features)):
        errors.at[i] = errors.at[i].where(lock_mask(batch, features, i))
    for i in range(axis_count(features)):
        rates.at[i] = rates.at[i].unless(lock_mask(batch, features, i))
        for j in range(axis_count(features)):
            rates.at[i] -= batch.reduced_k[packed_index(i, j)] * errors.at[j]

    if stage != RESTITUTION:
        if features & (LINEAR_FRICTION | ANGULAR_FRICTION | SLERP_DRIVE):
            solve_vector_drives(solver, batch, rates, change, features)
        for i in range(axis_count(features)):
            if features & DRIVEN << i:
                apply_axis_impulse(
                    batch, rates, change, i, solve_drive(solver, batch, i, rates.at[i]), features
                )
    for i in range(axis_count(features)):
        if features & LIMITED << i:
            apply_axis_impulse(
                batch, rates, change, i, solve_limit(solver, batch, stage, i, rates.at[i]), features
            )
    if features & ANGULAR and features & CONE_LIMIT:
        solve_cone(solver, batch, stage, rates, change)

    for i in range(axis_count(features)):
        change.at[i] = lock_mask(batch, features, i).select(-rates.at[i], change.at[i])
    if features & BREAKABLE:
        limit_to_strength(solver, batch, change)
    for i in range(axis_count(features)):
        batch.cache.lock[i] += change.at[i].where(lock_mask(batch, features, i))
    if features & BREAKABLE and batch.broken.any():
        drop_broken_impulses(batch)
    if stage != RESTITUTION:
        yield_joints(batch, stage, change, features)


def _add_springs(
    solver: SolverRef,
    batch: JointBatchRef,
    errors: Wide6Ref,
    first: cython.int,
    features: cython.int,
) -> cython.void:
    """Add the spring term to the errors of three locks.

    Its cap limits the closing speed, not the force.
    """
    springs: Wide6
    gap: Wide = wide(0)
    i: cython.int
    j: cython.int
    for i in range(first, first + 3):
        load: Wide = batch.k_matrix[packed_index(i, 0)] * batch.impulse[0]
        for j in range(1, axis_count(features)):
            load += batch.k_matrix[packed_index(i, j)] * batch.impulse[j]
        batch.peak[i] = batch.peak[i].max(load.abs())
        offset: Wide = (batch.position[i] - batch.low[i]).where(lock_mask(batch, features, i))
        gap = gap.max(offset.abs())
        springs.at[i] = (offset * wide(STIFFNESS / solver.h) + load).where(
            lock_mask(batch, features, i)
        )
    spring: WideVec = wide_vec(springs.at[first], springs.at[first + 1], springs.at[first + 2])
    spring = spring * batch.spring_damping
    most: Wide = max_bias_speed(batch, first, gap)
    if spring.length_squared().greater(most * most).any():
        spring = clamp_length(spring, most)
    fraction: Wide = wide(1) / (wide(1) + batch.spring_damping)
    errors.at[first] = (errors.at[first] + spring.x) * fraction
    errors.at[first + 1] = (errors.at[first + 1] + spring.y) * fraction
    errors.at[first + 2] = (errors.at[first + 2] + spring.z) * fraction
