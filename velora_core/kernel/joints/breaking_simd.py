"""Breaks a joint at its strength."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideVec,
    reciprocal,
    select_vec,
    wide,
)
from cython.cimports.velora_core.kernel.joints.axis_impulses_simd import axes_to_world
from cython.cimports.velora_core.kernel.joints.batches import (
    JointBatchRef,
    JointCacheRef,
    Wide6Ref,
    axis_count,
)
from cython.cimports.velora_core.kernel.state.joints import ANGULAR, TWIST
from cython.cimports.velora_core.kernel.state.solver import SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import MAX_DEBRIS_TURN

from velora_core.kernel.base import noinline


def _break(batch: JointBatchRef, lanes: Wide, force: WideVec, torque: WideVec) -> cython.void:
    lanes = lanes.unless(batch.broken)
    batch.break_force = select_vec(lanes, force, batch.break_force)
    batch.break_torque = select_vec(lanes, torque, batch.break_torque)
    batch.broken = batch.broken.mask_or(lanes)


@noinline
def limit_to_strength(solver: SolverRef, batch: JointBatchRef, change: Wide6Ref) -> cython.void:
    """Cut `change` down to the impulse that the joint can still take, and if so break it."""
    force: WideVec = batch.force + axes_to_world(batch, change.at, 0)
    torque: WideVec = batch.torque
    if batch.features & ANGULAR:
        torque += axes_to_world(batch, change.at + TWIST, TWIST)
    force_size: Wide = force.length_squared().sqrt()
    torque_size: Wide = torque.length_squared().sqrt()
    breaking: Wide = force_size.greater(batch.strength[0]).mask_or(
        torque_size.greater(batch.strength[1])
    )
    if not batch.broken.mask_or(breaking).any():
        return
    fraction: Wide = _fraction_within(
        batch.force.length_squared().sqrt(), force_size, batch.strength[0]
    )
    fraction = fraction.min(
        _fraction_within(batch.torque.length_squared().sqrt(), torque_size, batch.strength[1])
    )
    index: cython.int
    for index in range(axis_count(batch.features)):
        change.at[index] = (change.at[index] * fraction).unless(batch.broken)
    per_second: Wide = wide(1 / (solver.h * (solver.substep + 1)))
    _break(batch, breaking, force * per_second, torque * per_second)


def break_overloaded(solver: SolverRef, batch: JointBatchRef, squared_spin: Wide) -> cython.void:
    """In debris, break the joints that yield, or one of whose bodies spins too fast.

    Reinforcement between light splinters can be far stronger than any substep can follow, and its
    network would then explode. `overloaded` asks for more substeps first, so only the island's
    highest level breaks any.
    """
    most: float = MAX_DEBRIS_TURN / (solver.substeps * solver.h)
    lanes: Wide = batch.yielded.mask_or(squared_spin.greater(wide(most * most)))
    lanes = lanes.where(batch.is_debris).unless(batch.broken)
    batch.overloaded = batch.overloaded.mask_or(lanes)
    per_second: Wide = wide(1 / (solver.h * (solver.substep + 1)))
    _break(batch, lanes, batch.force * per_second, batch.torque * per_second)


@noinline
def drop_broken_impulses(batch: JointBatchRef) -> cython.void:
    """Zero the accumulated impulses of the joints that have broken in this step.

    Their limits would add up impulses that are never applied, and yielding would then apply a part
    of that sum in reverse.
    """
    cache: JointCacheRef = cython.address(batch.cache)
    index: cython.int
    for index in range(axis_count(batch.features)):
        cache.lock[index] = cache.lock[index].unless(batch.broken)
    cache.cone = cache.cone.unless(batch.broken)


def _fraction_within(before: Wide, after: Wide, most: Wide) -> Wide:
    """The fraction of the way from load `before` to load `after` that stays within `most`."""
    fraction: Wide = ((most - before) * reciprocal(after - before)).max(wide(0))
    return after.greater(most).where(after.greater(before)).select(fraction, wide(1))
