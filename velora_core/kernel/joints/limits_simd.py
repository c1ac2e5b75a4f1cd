"""The limits of eight joints: a lower and an upper stop on each coordinate, and the swing cone."""

import cython
from cython.cimports.velora_core.kernel.base.simd import Wide, packed_index, reciprocal, wide
from cython.cimports.velora_core.kernel.joints.axis_impulses_simd import (
    apply_axis_impulse,
    max_bias_speed,
)
from cython.cimports.velora_core.kernel.joints.batches import JointBatchRef, Wide6Ref
from cython.cimports.velora_core.kernel.state.joints import ANGULAR
from cython.cimports.velora_core.kernel.state.solver import PROJECT, SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import MAX_CONE_BEND
from cython.cimports.velora_core.kernel.tolerances.solver import STIFFNESS


def _solve_stop(
    solver: SolverRef,
    batch: JointBatchRef,
    stage: cython.int,
    index: cython.int,
    gap: Wide,
    opening: Wide,
    accumulated: Wide,
    response: Wide,
) -> Wide:
    """The new accumulated impulse of a one-sided constraint gap >= 0, solved as a contact is.

    `opening` is the gap's rate, and `response` is its K.
    """
    error: Wide = opening + gap.max(wide(0)) * wide(1 / solver.h)
    if batch.has_springs:
        inside: Wide = wide(0).greater(gap)
        spring: Wide = (
            gap * wide(STIFFNESS / solver.h) + response * accumulated
        ) * batch.spring_damping
        error += spring.max(-max_bias_speed(batch, index, -gap)).where(inside)
        response += (response * batch.spring_damping).where(inside)
    elif stage == PROJECT:
        most: Wide = max_bias_speed(batch, index, -gap.min(wide(0))) + batch.headroom[index]
        error += (gap.min(wide(0)) * wide(1 / solver.h)).max(-most)
    return (accumulated - error * reciprocal(response)).max(wide(0))


def solve_limit(
    solver: SolverRef, batch: JointBatchRef, stage: cython.int, index: cython.int, rate: Wide
) -> Wide:
    """Solve both stops of a coordinate. Returns the change of its impulse."""
    response: Wide = batch.reduced_k[packed_index(index, index)]
    accumulated: Wide = batch.cache.lock[index]
    raising: Wide = accumulated.max(wide(0))
    rate += batch.cache.drift[index]
    gap: Wide = batch.position[index] - batch.low[index]
    up: Wide = _solve_stop(solver, batch, stage, index, gap, rate, raising, response)
    rate += (up - raising) * response
    gap = batch.high[index] - batch.position[index]
    down: Wide = _solve_stop(
        solver, batch, stage, index, gap, -rate, raising - accumulated, response
    )
    change: Wide = (up - down - accumulated).unless(batch.locked[index])
    batch.cache.lock[index] += change
    return change


def solve_cone(
    solver: SolverRef, batch: JointBatchRef, stage: cython.int, rates: Wide6Ref, change: Wide6Ref
) -> cython.void:
    y: Wide = batch.cone_normal[0]
    z: Wide = batch.cone_normal[1]
    response: Wide = (
        y * y * batch.reduced_k[packed_index(4, 4)] + z * z * batch.reduced_k[packed_index(5, 5)]
    )
    response += y * z * batch.reduced_k[packed_index(4, 5)] * wide(2)
    outward: Wide = y * (rates.at[4] + batch.cache.drift[4])
    outward += z * (rates.at[5] + batch.cache.drift[5])
    along: Wide = y * rates.at[5] - z * rates.at[4]
    # The rim is curved, so sliding along its tangent also moves outwards.
    bend: Wide = (along.abs() * batch.cone_curvature * wide(0.5 * solver.h)).min(
        wide(MAX_CONE_BEND)
    )
    outward += along.abs() * bend
    accumulated: Wide = batch.cache.cone
    batch.cache.cone = _solve_stop(
        solver, batch, stage, 4, batch.cone_gap, -outward, accumulated, response
    )
    apply_axis_impulse(batch, rates, change, 4, (accumulated - batch.cache.cone) * y, ANGULAR)
    apply_axis_impulse(batch, rates, change, 5, (accumulated - batch.cache.cone) * z, ANGULAR)
