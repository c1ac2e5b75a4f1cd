"""Makes eight joints give way beyond their yield load: see yielding.py."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    packed_index,
    reciprocal,
    wide,
    wide_vec,
)
from cython.cimports.velora_core.kernel.joints.batches import (
    JointBatchRef,
    JointCacheRef,
    Wide6Ref,
    axis_count,
)
from cython.cimports.velora_core.kernel.joints.effective_mass_simd import trace_of
from cython.cimports.velora_core.kernel.state.joints import ANGULAR, AXES, TWIST
from cython.cimports.velora_core.kernel.state.solver import SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import (
    UNBOUNDED,
    YIELD_FRACTION,
    YIELD_PHASE,
)


def transverse_stiffness(batch: JointBatchRef) -> Wide:
    """omega^2 of the sideways vibration that a unit tension causes: about K / size."""
    return trace_of(batch.k_matrix, 0) * reciprocal(batch.reach)


def torsional_stiffness(batch: JointBatchRef) -> Wide:
    """Likewise for a unit torque: the geometric mean of K about the two other axes, at most."""
    minors: Wide = wide(0)
    scale: Wide = trace_of(batch.k_matrix, TWIST)
    i: cython.int
    j: cython.int
    for i in range(TWIST, AXES):
        for j in range(TWIST, i):
            along: Wide = batch.k_matrix[packed_index(i, i)] * reciprocal(scale)
            across: Wide = batch.k_matrix[packed_index(i, j)] * reciprocal(scale)
            minors += along * batch.k_matrix[packed_index(j, j)]
            minors -= across * batch.k_matrix[packed_index(i, j)]
    return minors.max(wide(0)).sqrt() * scale.sqrt()


def cap_yield_impulses(solver: SolverRef, batch: JointBatchRef) -> cython.void:
    """Lower the yield load to the most that is stable in this substep."""
    most: Wide = wide(YIELD_PHASE * YIELD_PHASE / solver.h)
    batch.yield_impulse[0] = batch.yield_impulse[0].min(
        most / transverse_stiffness(batch).max(wide(1 / UNBOUNDED))
    )
    if batch.features & ANGULAR:
        batch.yield_impulse[1] = batch.yield_impulse[1].min(
            most / torsional_stiffness(batch).max(wide(1 / UNBOUNDED))
        )


def yield_joints(batch: JointBatchRef, change: Wide6Ref, features: cython.int) -> cython.void:
    """Take part of the excess off the impulses of locks and limits, and off `change`.

    All are scaled alike, which makes the joint a soft constraint. Scaling the force apart from the
    torque would unbalance them, and add energy.
    """
    cache: JointCacheRef = cython.address(batch.cache)
    force: Wide = wide_vec(cache.lock[0], cache.lock[1], cache.lock[2]).length_squared()
    torque: Wide = wide(0)
    batch.yielded = force.greater(batch.yield_impulse[0] * batch.yield_impulse[0])
    if features & ANGULAR:
        torque = wide_vec(cache.lock[3], cache.lock[4], cache.lock[5]).length_squared()
        torque += cache.cone * cache.cone
        bent: Wide = torque.greater(batch.yield_impulse[1] * batch.yield_impulse[1])
        batch.yielded = batch.yielded.mask_or(bent)
    batch.any_yielded = batch.yielded.any()
    if not batch.any_yielded:
        return
    ratio: Wide = force.sqrt() * reciprocal(batch.yield_impulse[0])
    ratio = ratio.max(torque.sqrt() * reciprocal(batch.yield_impulse[1]))
    lost: Wide = ((wide(1) - reciprocal(ratio)) * wide(YIELD_FRACTION)).where(batch.yielded)
    index: cython.int
    for index in range(axis_count(features)):
        change.at[index] -= cache.lock[index] * lost
        cache.lock[index] -= cache.lock[index] * lost
        if index > TWIST:
            change.at[index] += cache.cone * lost * batch.cone_normal[index - 4]
    cache.cone -= cache.cone * lost
