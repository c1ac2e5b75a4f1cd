"""K = J M^-1 J^T for eight joints: how an impulse on one coordinate changes the rate of each."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideRef,
    WideSym,
    WideVec,
    packed_index,
    reciprocal,
    wide,
    wide_sym,
    wide_vec,
)
from cython.cimports.velora_core.kernel.joints.batches import (
    JointBatchRef,
    JointBodyRef,
    Wide6,
    along_axis,
    axis_count,
    lock_mask,
)
from cython.cimports.velora_core.kernel.state.joints import LOCKED, TWIST


def build_ball_k_matrix(batch: JointBatchRef) -> cython.void:
    """`build_k_matrix` for a ball joint, whose world axes make many products 0."""
    inverse_mass: WideVec = batch.a.inverse_mass + batch.b.inverse_mass
    both: WideSym = _angular_k_matrix(cython.address(batch.a)) + _angular_k_matrix(
        cython.address(batch.b)
    )
    batch.k_matrix[packed_index(0, 0)] = both.xx + inverse_mass.x
    batch.k_matrix[packed_index(1, 1)] = both.yy + inverse_mass.y
    batch.k_matrix[packed_index(2, 2)] = both.zz + inverse_mass.z
    batch.k_matrix[packed_index(1, 0)], batch.k_matrix[packed_index(2, 0)] = both.xy, both.xz
    batch.k_matrix[packed_index(2, 1)] = both.yz


def _angular_k_matrix(side: JointBodyRef) -> WideSym:
    """One body's rotational part of K at the anchor: [r]x I^-1 [r]x^T, for the arm r."""
    r: WideVec = side.arm
    response: WideSym = side.inverse_inertia
    x: WideVec = wide_vec(response.xx, response.xy, response.xz)
    y: WideVec = wide_vec(response.xy, response.yy, response.yz)
    z: WideVec = wide_vec(response.xz, response.yz, response.zz)
    x, y, z = (
        (y * r.z - z * r.y).cross(r),
        (z * r.x - x * r.z).cross(r),
        (x * r.y - y * r.x).cross(r),
    )
    return wide_sym(wide_vec(x.x, y.y, z.z), wide_vec(y.x, z.x, z.y))


def build_k_matrix(batch: JointBatchRef, features: cython.int) -> cython.void:
    inverse_mass: WideVec = batch.a.inverse_mass + batch.b.inverse_mass
    i: cython.int
    j: cython.int
    for i in range(axis_count(features)):
        axis: WideVec = batch.axis[i]
        turn_a: WideVec = batch.a.arm.cross(axis) if i < TWIST else axis
        turn_b: WideVec = batch.b.arm.cross(axis) if i < TWIST else axis
        turn_a = batch.a.inverse_inertia.apply(turn_a)
        turn_b = batch.b.inverse_inertia.apply(turn_b)
        relative: WideVec = turn_a.cross(batch.a.arm) + turn_b.cross(batch.b.arm)
        if i < TWIST:
            relative += axis.mul_elements(inverse_mass)
        for j in range(i + 1):
            motion: WideVec = relative if j < TWIST else turn_a + turn_b
            batch.k_matrix[packed_index(i, j)] = along_axis(batch, features, j, motion)


def trace_of(matrix: WideRef, first: cython.int) -> Wide:
    return (
        matrix[packed_index(first, first)]
        + matrix[packed_index(first + 1, first + 1)]
        + matrix[packed_index(first + 2, first + 2)]
    )


def eliminate_locks(batch: JointBatchRef, features: cython.int) -> cython.void:
    """Fill `reduced_k` by the sweep operator (Gauss-Jordan) on the locked coordinates.

    With L the locked coordinates and F the free ones, its blocks are:

        LL: -K_LL^-1
        LF: K_LL^-1 K_LF                  minus the locks' impulse for a unit free impulse
        FF: K_FF - K_FL K_LL^-1 K_LF      the response of the joint while its locks hold
    """
    reduced: WideRef = batch.reduced_k
    least: Wide6
    i: cython.int
    j: cython.int
    k: cython.int
    for i in range(axis_count(features)):
        for j in range(i):
            reduced[packed_index(i, j)] = batch.k_matrix[packed_index(i, j)]
        # Regularise the diagonal. If rounding made K too small in a direction that cannot move, the
        # impulse would diverge.
        least.at[i] = trace_of(batch.k_matrix, i - i % 3) * wide(4e-7)
        reduced[packed_index(i, i)] = batch.k_matrix[packed_index(i, i)] + least.at[i]
    for k in range(axis_count(features)):
        if features & LOCKED << k:
            _sweep(reduced, k, lock_mask(batch, features, k), least.at[k], features)
    for i in range(axis_count(features)):
        diagonal: Wide = reduced[packed_index(i, i)]
        reduced[packed_index(i, i)] = lock_mask(batch, features, i).select(
            diagonal, diagonal.max(least.at[i])
        )


def _sweep(
    reduced: WideRef, k: cython.int, locked: Wide, least: Wide, features: cython.int
) -> cython.void:
    pivot: Wide = reciprocal(reduced[packed_index(k, k)].max(least)).where(locked)
    column: Wide6
    i: cython.int
    j: cython.int
    for i in range(axis_count(features)):
        column.at[i] = reduced[packed_index(i, k)]
    for i in range(axis_count(features)):
        fraction: Wide = column.at[i] * pivot
        for j in range(i + 1):
            if i != k and j != k:
                reduced[packed_index(i, j)] -= fraction * column.at[j]
        reduced[packed_index(i, k)] = locked.select(-pivot if i == k else fraction, column.at[i])
