"""One solver pass over a batch of eight contact manifolds.

For a point with normal n and arms ra and rb, the Jacobian J gives the normal velocity

    J v = n . (vb + wb x rb - va - wa x ra)

and K = J M^-1 J^T couples a manifold's points. A pass changes the accumulated impulses P so that

    J v + bias + softness * P >= 0,  P >= 0,  and one of the two is 0 at each point.

With separation s and substep h, the bias is s / h while s > 0: a speculative contact, with no
softness. Under penetration it is bias_rate * s in the BIASED pass, which with the softness makes a
damped spring. The RELAX pass then has neither. Friction is limited to mu * sum(P).

Jacobians and inertia are fixed for the step. A *drift* is added to J v for the motion that this
leaves out, and for conveyors: see solver/contact_motion.py.
"""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Rows,
    RowsRef,
    Wide,
    WideRef,
    WideVec,
    clamp_length,
    gather,
    packed_index,
    reciprocal,
    scatter,
    select_vec,
    wide,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.base.threads import prefetch_range
from cython.cimports.velora_core.kernel.state.solver import (
    BIASED,
    PROJECT,
    RELAX,
    RESTITUTION,
    BatchPointRef,
    ContactBatchRef,
    SolverRef,
    Wide4,
    Wide4Ref,
)
from cython.cimports.velora_core.kernel.state.world import world_of
from cython.cimports.velora_core.kernel.tolerances.solver import (
    SOFTENED_STIFFNESS,
    XPBD_COMPLIANCE,
    XPBD_LOAD_HEADROOM,
    XPBD_MAX_CREEP,
)


def _relative(batch: ContactBatchRef, a: RowsRef, b: RowsRef) -> WideVec:
    """The velocity of b relative to a at the manifold's centre."""
    of_a: WideVec = a.linear + a.angular.cross(batch.a.arm)
    return (b.linear + b.angular.cross(batch.b.arm)) - of_a if batch.b_moves else -of_a


def _rows_of_b(batch: ContactBatchRef, rows: WideRef) -> Rows:
    if batch.b_moves:
        return gather(rows, batch.b.rows)
    still: Rows
    still.linear = still.angular = wide_zeros()
    return still


def _scatter_velocities(solver: SolverRef, batch: ContactBatchRef, a: Rows, b: Rows) -> cython.void:
    scatter(solver.velocity.ref(0), batch.a.rows, a)
    if batch.b_moves:
        scatter(solver.velocity.ref(0), batch.b.rows, b)


def normal_velocities(
    batch: ContactBatchRef, a: RowsRef, b: RowsRef, count: cython.int, out: Wide4Ref
) -> cython.void:
    """J v for each point. Given rows of displacements, it gives the change of separation."""
    out.at[0] = _relative(batch, a, b).dot(batch.normal)
    if count > 1:
        center: Wide = out.at[0]
        turning: WideVec = b.angular - a.angular
        about_tangent: Wide = turning.dot(batch.tangent)
        about_bitangent: Wide = turning.dot(batch.bitangent)
        index: cython.int
        for index in range(count):
            out.at[index] = center + (
                batch.point[index].v * about_tangent - batch.point[index].u * about_bitangent
            )


def _apply(
    batch: ContactBatchRef, a: RowsRef, b: RowsRef, impulse: WideVec, moment: WideVec
) -> cython.void:
    a.linear -= impulse.mul_elements(batch.a.inverse_mass)
    a.angular -= batch.a.inverse_inertia.apply(batch.a.arm.cross(impulse) + moment)
    if batch.b_moves:
        b.linear += impulse.mul_elements(batch.b.inverse_mass)
        b.angular += batch.b.inverse_inertia.apply(batch.b.arm.cross(impulse) + moment)


def apply_contact_impulse(
    batch: ContactBatchRef,
    a: RowsRef,
    b: RowsRef,
    normal_impulse: WideVec,
    friction_impulse: WideVec,
    count: cython.int,
) -> cython.void:
    """Apply an impulse to both bodies' velocities.

    `normal_impulse` holds the sum over the points, and its moments about the tangent and the
    negative bitangent. `friction_impulse` is as in `ContactBatch`.
    """
    impulse: WideVec = (
        batch.normal * normal_impulse.x
        + batch.tangent * friction_impulse.x
        + batch.bitangent * friction_impulse.y
    )
    moment: WideVec = _negative_zero()
    if count > 1:
        moment = batch.tangent * normal_impulse.y - batch.bitangent * normal_impulse.z
        moment += batch.normal * (friction_impulse.z * batch.twist_radius)
    _apply(batch, a, b, impulse, moment)


def angular_jacobian(batch: ContactBatchRef, index: cython.int) -> WideVec:
    """The moment about the manifold's centre of a unit normal impulse at a point."""
    return batch.tangent * batch.point[index].v - batch.bitangent * batch.point[index].u


def warm_start(solver: SolverRef, batch: ContactBatchRef) -> cython.void:
    """Apply the accumulated impulses of the last substep."""
    a: Rows = gather(solver.velocity.ref(0), batch.a.rows)
    b: Rows = _rows_of_b(batch, solver.velocity.ref(0))
    load: Wide = wide(0)
    moment: WideVec = batch.rolling + batch.normal * (batch.friction_impulse.z * batch.twist_radius)
    index: cython.int
    for index in range(batch.points):
        load += batch.point[index].impulse
        moment += angular_jacobian(batch, index) * batch.point[index].impulse
    friction_impulse: WideVec = (
        batch.tangent * batch.friction_impulse.x + batch.bitangent * batch.friction_impulse.y
    )
    _apply(
        batch, cython.address(a), cython.address(b), batch.normal * load + friction_impulse, moment
    )
    _scatter_velocities(solver, batch, a, b)


def solve_batch(
    solver: SolverRef, batch: ContactBatchRef, stage: cython.int, upcoming: ContactBatchRef
) -> cython.void:
    """Run one pass. `upcoming`, unless NULL, is prefetched a part at a time along the way.

    A processor can wait for only so many cache lines at once.
    """
    # With the count a constant, the compiler unrolls each case and keeps it in registers.
    if batch.points == 1:
        _solve_manifolds(solver, batch, stage, 1, upcoming)
    elif batch.points == 2:
        _solve_manifolds(solver, batch, stage, 2, upcoming)
    elif batch.points == 3:
        _solve_manifolds(solver, batch, stage, 3, upcoming)
    else:
        _solve_manifolds(solver, batch, stage, 4, upcoming)


def _solve_manifolds(
    solver: SolverRef,
    batch: ContactBatchRef,
    stage: cython.int,
    count: cython.int,
    upcoming: ContactBatchRef,
) -> cython.void:
    index: cython.int
    a: Rows
    b: Rows
    if upcoming:
        prefetch_range(cython.address(upcoming.points), cython.address(upcoming.normal))
    if stage == RELAX:
        a = gather(solver.displacement.ref(0), batch.a.rows)
        b = _rows_of_b(batch, solver.displacement.ref(0))
        opened: Wide4
        normal_velocities(
            batch, cython.address(a), cython.address(b), count, cython.address(opened)
        )
        drifted: WideVec = _negative_zero()
        if batch.drifts:
            elapsed: float = (solver.substep + 1) * solver.h
            drifted = (batch.drift + batch.drift_rate * wide(0.5 * elapsed)) * wide(elapsed)
        for index in range(count):
            batch.point[index].separation = (
                batch.point[index].start_separation + opened.at[index] + drifted.z
            )
        if world_of(solver).xpbd:
            moved: WideVec = slip_velocity(batch, cython.address(a), cython.address(b), count)
            _update_creep(solver, batch, moved + _tangential(drifted))
    a = gather(solver.velocity.ref(0), batch.a.rows)
    b = _rows_of_b(batch, solver.velocity.ref(0))
    if upcoming:
        prefetch_range(cython.address(upcoming.normal), upcoming.k_matrix + 1)
    zero: WideVec = _negative_zero()
    slip: WideVec = slip_velocity(batch, cython.address(a), cython.address(b), count)
    drift: WideVec = zero
    if batch.drifts:
        drift = batch.drift + batch.drift_rate * wide((solver.substep + 0.5) * solver.h)
    friction_impulse: WideVec
    load: Wide
    if stage == PROJECT:
        # Friction is limited by the last substep's normal impulse, and goes first so that the
        # normal impulses can counter its torque.
        batch.friction_impulse = batch.rolling = wide_zeros()
        load = _normal_impulse_sum(batch, count)
        if batch.rolls:
            slip = _resist_rolling(batch, cython.address(a), cython.address(b), load, count)
        slip += _tangential(drift) + batch.creep * wide(1 / solver.h)
        friction_impulse = _solve_friction(batch, slip, load, count)
        apply_contact_impulse(
            batch, cython.address(a), cython.address(b), zero, friction_impulse, count
        )
    normal_impulse: WideVec = _solve_normals(
        solver, batch, cython.address(a), cython.address(b), drift.z, stage, count
    )
    if upcoming:
        prefetch_range(upcoming.point, upcoming.point + 1)
        if count > 1:
            prefetch_range(upcoming.k_matrix + 1, upcoming.k_matrix + packed_index(count, 0))
            prefetch_range(upcoming.point + 1, upcoming.point + count)
    friction_impulse = zero
    if stage != PROJECT:
        load = _normal_impulse_sum(batch, count)
        if stage == RESTITUTION:
            load = (load - batch.compression).max(wide(0))
        if batch.rolls:
            apply_contact_impulse(
                batch, cython.address(a), cython.address(b), normal_impulse, zero, count
            )
            normal_impulse = zero
            slip = _resist_rolling(batch, cython.address(a), cython.address(b), load, count)
        else:
            # Predict what the normal impulse does to the slip, so that both impulses are applied at
            # once.
            slip += batch.slip_per_impulse * normal_impulse.x
            if count > 1:
                slip += (
                    batch.slip_per_moment[0] * normal_impulse.y
                    + batch.slip_per_moment[1] * normal_impulse.z
                )
        friction_impulse = _solve_friction(batch, slip + _tangential(drift), load, count)
    apply_contact_impulse(
        batch, cython.address(a), cython.address(b), normal_impulse, friction_impulse, count
    )
    if upcoming and count > 1:
        prefetch_range(upcoming.slip_per_moment, upcoming.rigid_block + packed_index(count, 0))
        if stage != RELAX:
            prefetch_range(upcoming.soft_block, upcoming.soft_block + packed_index(count, 0))
    _scatter_velocities(solver, batch, a, b)
    if stage == RELAX:
        for index in range(count):
            batch.point[index].total_impulse += batch.point[index].impulse


def _tangential(drift: WideVec) -> WideVec:
    return wide_vec(drift.x, drift.y, wide(-0.0))


def _solve_normals(
    solver: SolverRef,
    batch: ContactBatchRef,
    a: RowsRef,
    b: RowsRef,
    drift: Wide,
    stage: cython.int,
    count: cython.int,
) -> WideVec:
    """Update the points' normal impulses. Returns the change, as `apply_contact_impulse` takes it.

    A block step towards -K^-1 * error comes first, and then a projected Gauss-Seidel sweep.
    """
    errors: Wide4  # J v + bias + softness * P
    softness: Wide4  # 0 at a point that is apart
    change: Wide4
    i: cython.int
    j: cython.int
    all_apart: Wide = wide(1).greater(wide(0))
    normal_velocities(batch, a, b, count, cython.address(errors))
    # XPBD's cap on the bias: penetration that the load explains is removed at once, and the rest
    # slowly.
    most: Wide = (
        batch.softness
        * _normal_impulse_sum(batch, count)
        * wide(XPBD_LOAD_HEADROOM / XPBD_COMPLIANCE)
    )
    most += batch.max_bias
    for i in range(count):
        point: BatchPointRef = cython.address(batch.point[i])
        gap_speed: Wide = point.separation * wide(solver.gap_rate)
        softness.at[i] = change.at[i] = wide(0)
        apart: Wide = point.separation.greater(wide(0))
        if stage != RESTITUTION:
            errors.at[i] += drift
        if stage == BIASED:
            # The cap applies to bias + softness * P together, which limits the push-out speed but
            # not the force.
            spring: Wide = point.separation * batch.bias_rate
            spring = spring.max(
                (spring + batch.softening_threshold) * wide(SOFTENED_STIFFNESS)
                - batch.softening_threshold
            )
            spring += batch.softness * point.impulse
            errors.at[i] += apart.select(gap_speed, spring.max(-batch.max_bias))
            softness.at[i] = batch.softness.unless(apart)
            all_apart = all_apart.where(apart)
        elif stage == PROJECT:
            errors.at[i] += gap_speed.max(-most)
            softness.at[i] = batch.softness.unless(apart)
            all_apart = all_apart.where(apart)
            point.impulse = wide(0)
        elif stage == RELAX:
            errors.at[i] += gap_speed.max(wide(0))
        else:
            errors.at[i] -= batch.target[i]

    if count > 1:
        # The block step, shortened so that no impulse becomes negative.
        fraction: Wide = wide(1)
        for i in range(count):
            for j in range(count):
                inverse: Wide = batch.rigid_block[packed_index(i, j)]
                if stage in (BIASED, PROJECT):
                    inverse = all_apart.select(inverse, batch.soft_block[packed_index(i, j)])
                change.at[i] += inverse * errors.at[j]
            reach: Wide = batch.point[i].impulse / -change.at[i]
            fraction = fraction.min(
                (-change.at[i]).greater(batch.point[i].impulse).select(reach, fraction)
            )
        for i in range(count):
            change.at[i] = change.at[i] * fraction
            errors.at[i] += softness.at[i] * change.at[i]
            for j in range(count):
                errors.at[j] += batch.k_matrix[packed_index(i, j)] * change.at[i]

    for i in range(count):
        mass: Wide = reciprocal(batch.k_matrix[packed_index(i, i)] + softness.at[i])
        accumulated: Wide = batch.point[i].impulse + change.at[i]
        impulse: Wide = (accumulated - errors.at[i] * mass).max(wide(0))
        for j in range(i + 1, count):
            errors.at[j] += batch.k_matrix[packed_index(i, j)] * (impulse - accumulated)
        change.at[i] = impulse - batch.point[i].impulse
        batch.point[i].impulse = impulse

    normal_impulse: WideVec = wide_vec(wide(1), batch.point[0].v, batch.point[0].u) * change.at[0]
    for i in range(1, count):
        normal_impulse += wide_vec(wide(1), batch.point[i].v, batch.point[i].u) * change.at[i]
    return normal_impulse


def _normal_impulse_sum(batch: ContactBatchRef, count: cython.int) -> Wide:
    load: Wide = batch.point[0].impulse
    index: cython.int
    for index in range(1, count):
        load += batch.point[index].impulse
    return load


def _update_creep(solver: SolverRef, batch: ContactBatchRef, moved: WideVec) -> cython.void:
    """XPBD's static friction pulls a contact back to where it stuck.

    Sliding drags that place along.
    """
    limit: Wide = (
        batch.friction * _normal_impulse_sum(batch, batch.points) * wide(XPBD_MAX_CREEP * solver.h)
    )
    batch.creep = clamp_length(batch.anchor + moved, limit * reciprocal(batch.sliding_mass))
    batch.anchor = batch.creep - moved


def slip_velocity(batch: ContactBatchRef, a: RowsRef, b: RowsRef, count: cython.int) -> WideVec:
    """J v for friction: along the tangent and the bitangent, and the twist times `twist_radius`."""
    relative: WideVec = _relative(batch, a, b)
    slip: WideVec = wide_vec(relative.dot(batch.tangent), relative.dot(batch.bitangent), wide(0))
    if count > 1:
        slip.z = (b.angular - a.angular).dot(batch.normal) * batch.twist_radius
    return slip


def _resist_rolling(
    batch: ContactBatchRef, a: RowsRef, b: RowsRef, load: Wide, count: cython.int
) -> WideVec:
    """Apply rolling resistance, up to `rolling_arm` * `load`. Returns the new slip velocity."""
    rolling: WideVec = batch.rolling - (b.angular - a.angular) * batch.rolling_mass
    rolling = clamp_length(rolling, batch.rolling_arm * load)
    moment: WideVec = rolling - batch.rolling
    batch.rolling = rolling
    a.angular -= batch.a.inverse_inertia.apply(moment)
    b.angular += batch.b.inverse_inertia.apply(moment)
    return slip_velocity(batch, a, b, count)


def _solve_friction(
    batch: ContactBatchRef, slip: WideVec, load: Wide, count: cython.int
) -> WideVec:
    """Update the manifold's one friction impulse, within mu * `load`. Returns its change.

    Sliding and twisting share that limit, so a crate that does both stops both together.
    """
    limit: Wide = batch.friction * load
    before: WideVec = batch.friction_impulse
    stuck: WideVec = before - batch.sticking_mass.apply(slip)
    # Sliding friction must oppose the slip, so it uses a scalar mass. The sticking impulse, scaled
    # down, would point elsewhere.
    sliding: WideVec = before - slip * batch.sliding_mass
    if count == 1:
        stuck.z = sliding.z = wide(0)  # they are 0 already; saying so lets the compiler drop them
    batch.friction_impulse = select_vec(
        stuck.length_squared().greater(limit * limit), clamp_length(sliding, limit), stuck
    )
    return batch.friction_impulse - before


def _negative_zero() -> WideVec:
    """x + -0.0 is x for every x, so the compiler can drop the addition. It cannot for +0.0."""
    return wide_vec(wide(-0.0), wide(-0.0), wide(-0.0))
