"""Measures a contact batch after the substeps: its final forces, and how far it was compressed."""

import cython
from cython.cimports.velora_core.kernel.base.simd import Wide, WideVec, reciprocal, wide, wide_vec
from cython.cimports.velora_core.kernel.state.solver import (
    BatchForcesRef,
    BatchPointRef,
    ContactBatchRef,
    ResidualRef,
    SolverRef,
)
from cython.cimports.velora_core.kernel.state.world import world_of
from cython.cimports.velora_core.kernel.tolerances.bodies import CLAMPING_LOAD
from cython.cimports.velora_core.kernel.tolerances.solver import (
    MAX_COMPRESSION,
    MAX_PENETRATION,
    MIN_FRICTION_SHARE,
    SOFTENED_STIFFNESS,
)


def measure_contact_residual(
    solver: SolverRef, batch: ContactBatchRef, residual: ResidualRef
) -> cython.void:
    forces: BatchForcesRef = cython.address(batch.forces)
    per_second: Wide = wide(1 / solver.h)
    total_impulse: Wide = wide(0)
    lowest: Wide = wide(0)
    residual.load = wide(0)
    index: cython.int
    for index in range(batch.points):
        forces.normal[index] = batch.point[index].impulse * per_second
        residual.load += forces.normal[index]
        total_impulse += batch.point[index].total_impulse
        lowest = lowest.min(batch.point[index].separation)
    kept: WideVec = batch.creep if world_of(solver).xpbd else batch.friction_impulse * per_second
    least: Wide = residual.load * wide(0 if world_of(solver).xpbd else MIN_FRICTION_SHARE)
    kept = wide_vec(kept.x.flushed(least), kept.y.flushed(least), kept.z.flushed(least))
    forces.friction = batch.tangent * kept.x + batch.bitangent * kept.y
    forces.rolling = batch.rolling * per_second
    forces.twist = kept.z
    residual.impulse_energy = (
        total_impulse
        * batch.softness
        * total_impulse
        * reciprocal(batch.contact_damping * batch.count)
    )
    residual.clamps_a = (residual.load * batch.a.inverse_mass.x).greater(wide(CLAMPING_LOAD)).bits()
    residual.clamps_b = (residual.load * batch.b.inverse_mass.x).greater(wide(CLAMPING_LOAD)).bits()
    both_move: Wide = batch.a.inverse_mass.x.min(batch.b.inverse_mass.x).greater(wide(0))
    residual.support = total_impulse.unless(both_move)
    residual.excess_penetration = (-lowest - batch.size * wide(MAX_PENETRATION)).unless(
        batch.initial_overlap
    )
    for index in range(2):
        # XPBD contacts never raise the substep level: a contact that stiffened would throw its load
        # off, and XPBD has no damping to absorb that.
        if world_of(solver).xpbd:
            residual.sag[index] = residual.max_error[index] = wide(0)
        else:
            _measure_sag(batch, residual, index)


def _measure_sag(batch: ContactBatchRef, residual: ResidualRef, below: cython.int) -> cython.void:
    """Find the compression that the load causes at this substep level, or at the one below."""
    # A substep twice as long doubles both the impulse and the time that the push takes.
    scale: Wide = wide(1 + below)
    seconds: Wide = reciprocal(batch.bias_rate) * scale
    sag: Wide = wide(0)
    deepest: Wide = wide(0)
    index: cython.int
    for index in range(batch.points):
        point: BatchPointRef = cython.address(batch.point[index])
        push: Wide = batch.softness * point.impulse * scale
        push = push.max(
            batch.softening_threshold
            + (push - batch.softening_threshold) * wide(1 / SOFTENED_STIFFNESS)
        )
        # Take the lesser of the compression that the force implies and the real penetration. An
        # impact has force without penetration, and an initial overlap the reverse; neither is sag.
        overlap: Wide = point.separation * wide(-4 / SOFTENED_STIFFNESS if below else -1)
        compression: Wide = (push * seconds).min(overlap).max(wide(0))
        sag += batch.forces.normal[index] * compression
        deepest = deepest.max(compression)
    residual.sag[below] = sag * reciprocal(batch.allowed_sag)
    residual.max_error[below] = deepest * reciprocal(batch.size * wide(MAX_COMPRESSION))
