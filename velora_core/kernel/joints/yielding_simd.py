"""Makes eight joints give way beyond their yield load: see yielding.py."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideRef,
    WideVec,
    packed_index,
    reciprocal,
    wide,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.joints.batches import (
    JointBatchRef,
    JointCacheRef,
    Wide6Ref,
    axis_count,
)
from cython.cimports.velora_core.kernel.joints.effective_mass_simd import trace_of
from cython.cimports.velora_core.kernel.state.joints import ANGULAR, AXES, TWIST
from cython.cimports.velora_core.kernel.state.solver import RELAX, SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import (
    STRAINED_RATIO,
    UNBOUNDED,
    YIELD_FRACTION,
    YIELD_PHASE,
)


def transverse_stiffness(batch: JointBatchRef) -> Wide:
    """omega^2 of the sideways vibration that a unit tension causes: about K / size.

    A long distance joint softens the part of it that is translation, but not its bodies' rotation.
    """
    masses: WideVec = batch.a.inverse_mass + batch.b.inverse_mass
    linear: Wide = masses.x + masses.y + masses.z
    angular: Wide = (trace_of(batch.k_matrix, 0) - linear).max(wide(0))
    return linear * reciprocal(batch.size) + angular * reciprocal(batch.reach)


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


def prepare_yielding(solver: SolverRef, batch: JointBatchRef) -> cython.void:
    """Set the yield load for this step, which is at most the load that is stable in its substeps.

    The island's own yield load holds only for a joint that the last step left strained. An impact
    may pass it for a few substeps.
    """
    most: Wide = wide(YIELD_PHASE * YIELD_PHASE / solver.h)
    force: Wide = most / transverse_stiffness(batch).max(wide(1 / UNBOUNDED))
    torque: Wide = wide(UNBOUNDED)
    if batch.features & ANGULAR:
        torque = most / torsional_stiffness(batch).max(wide(1 / UNBOUNDED))
    batch.yield_impulse[0] = batch.yield_impulse[0].min(force)
    batch.yield_impulse[1] = batch.yield_impulse[1].min(torque)
    ratio: Wide = yield_ratio(batch, batch.features)
    batch.strained, batch.yielded = ratio.greater(wide(STRAINED_RATIO)), ratio.greater(wide(1))
    batch.any_yielded = batch.yielded.any()
    batch.yield_impulse[0] = batch.strained.select(batch.yield_impulse[0], force)
    batch.yield_impulse[1] = batch.strained.select(batch.yield_impulse[1], torque)


def _squared_loads(batch: JointBatchRef, features: cython.int) -> WideVec:
    """The squared linear (x) and angular (y) impulses of the locks and limits."""
    lock: WideRef = batch.cache.lock
    squares: WideVec = wide_zeros()
    squares.x = wide_vec(lock[0], lock[1], lock[2]).length_squared()
    if features & ANGULAR:
        squares.y = wide_vec(lock[3], lock[4], lock[5]).length_squared()
        squares.y += batch.cache.cone * batch.cache.cone
    return squares


def yield_ratio(batch: JointBatchRef, features: cython.int) -> Wide:
    """The load on the locks and limits, over their yield load."""
    squares: WideVec = _squared_loads(batch, features)
    ratio: Wide = squares.x.sqrt() * reciprocal(batch.yield_impulse[0])
    return ratio.max(squares.y.sqrt() * reciprocal(batch.yield_impulse[1]))


def yield_joints(
    batch: JointBatchRef, stage: cython.int, change: Wide6Ref, features: cython.int
) -> cython.void:
    """Take part of the excess off the impulses of locks and limits, and off `change`.

    All are scaled alike, which makes the joint a soft constraint. Scaling the force apart from the
    torque would unbalance them, and add energy. The relax pass decides which joints yield, since
    the other pass's impulse also closes gaps.
    """
    if stage == RELAX:
        squares: WideVec = _squared_loads(batch, features)
        batch.yielded = squares.x.greater(batch.yield_impulse[0] * batch.yield_impulse[0])
        if features & ANGULAR:
            bent: Wide = squares.y.greater(batch.yield_impulse[1] * batch.yield_impulse[1])
            batch.yielded = batch.yielded.mask_or(bent)
        batch.any_yielded = batch.yielded.any()
    if not batch.any_yielded:
        return
    ratio: Wide = yield_ratio(batch, features).max(wide(1))
    lost: Wide = ((wide(1) - reciprocal(ratio)) * wide(YIELD_FRACTION)).where(batch.yielded)
    cache: JointCacheRef = cython.address(batch.cache)
    index: cython.int
    for index in range(axis_count(features)):
        change.at[index] -= cache.lock[index] * lost
        cache.lock[index] -= cache.lock[index] * lost
        if index > TWIST:
            change.at[index] += cache.cone * lost * batch.cone_normal[index - 4]
    cache.cone -= cache.cone * lost
