"""Breakable joints. Glue yields and then separates; any other joint breaks at its strength."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideVec,
    clamp_length,
    reciprocal,
    select_vec,
    wide,
    wide_vec,
)
from cython.cimports.velora_core.kernel.joints.axis_impulses_simd import axes_to_world
from cython.cimports.velora_core.kernel.joints.batches import (
    JointBatchRef,
    Wide6,
    Wide6Ref,
    axis_count,
)
from cython.cimports.velora_core.kernel.joints.effective_mass_simd import trace_of
from cython.cimports.velora_core.kernel.state.joints import ANGULAR, AXES, TWIST
from cython.cimports.velora_core.kernel.state.solver import SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import GLUE_BREAK_OPENING, MAX_JOINT_BEND

from velora_core.kernel.base import noinline


@noinline
def yield_glue(
    solver: SolverRef, batch: JointBatchRef, errors: Wide6Ref, change: Wide6Ref
) -> cython.void:
    """Cap the glue's impulse at its strength, as friction is capped, and break it once it is too
    far open.
    """
    wanted: Wide6
    index: cython.int
    for index in range(AXES):
        wanted.at[index] = batch.impulse[index] + change.at[index]
    force: WideVec = axes_to_world(batch, wanted.at, 0)
    torque: WideVec = axes_to_world(batch, wanted.at + TWIST, TWIST)
    yielding: Wide = _cap_glue(batch, cython.address(wanted)).where(batch.glued)
    if not yielding.any():
        return
    # While it yields, use a scalar mass, so that the force opposes the motion as sliding friction
    # does.
    opening: Wide6
    first: cython.int
    for first in range(0, AXES, 3):
        opening.at[first] = wide(0)
        for index in range(first, first + 3):
            offset: Wide = batch.position[index] - batch.low[index]
            offset = offset.max(wide(0)) if index == 0 else offset
            opening.at[first] += offset * offset
        mass: Wide = reciprocal(trace_of(batch.k_matrix, first))
        for index in range(first, first + 3):
            wanted.at[index] = batch.impulse[index] - errors.at[index] * mass
    _cap_glue(batch, cython.address(wanted))
    for index in range(AXES):
        change.at[index] = yielding.select(
            wanted.at[index] - batch.impulse[index], change.at[index]
        )
    parted: Wide = opening.at[0].sqrt().greater(batch.allowed_gap * wide(GLUE_BREAK_OPENING))
    parted = parted.mask_or(
        opening.at[TWIST].sqrt().greater(wide(GLUE_BREAK_OPENING * MAX_JOINT_BEND))
    )
    _break(batch, parted.where(yielding), force * wide(1 / solver.h), torque * wide(1 / solver.h))


def _cap_glue(batch: JointBatchRef, impulse: Wide6Ref) -> Wide:
    """Clamp an impulse to cohesion + pressure_gain * compression. Compression itself is unlimited.

    Returns a mask of the lanes that were over the limit.
    """
    pressure: Wide = impulse.at[0].max(wide(0))
    force: WideVec = wide_vec(impulse.at[0] - pressure, impulse.at[1], impulse.at[2])
    torque: WideVec = wide_vec(impulse.at[3], impulse.at[4], impulse.at[5])
    most_force: Wide = batch.cohesion[0] + batch.pressure_gain[0] * pressure
    most_torque: Wide = batch.cohesion[1] + batch.pressure_gain[1] * pressure
    over: Wide = force.length_squared().sqrt().greater(most_force)
    over = over.mask_or(torque.length_squared().sqrt().greater(most_torque))
    force, torque = clamp_length(force, most_force), clamp_length(torque, most_torque)
    impulse.at[0], impulse.at[1], impulse.at[2] = force.x + pressure, force.y, force.z
    impulse.at[3], impulse.at[4], impulse.at[5] = torque.x, torque.y, torque.z
    return over


def _break(batch: JointBatchRef, lanes: Wide, force: WideVec, torque: WideVec) -> cython.void:
    lanes = lanes.unless(batch.broken)
    batch.break_force = select_vec(lanes, force, batch.break_force)
    batch.break_torque = select_vec(lanes, torque, batch.break_torque)
    batch.broken = batch.broken.mask_or(lanes)


@noinline
def limit_to_strength(
    solver: SolverRef, batch: JointBatchRef, change: Wide6Ref, normal_speed: Wide
) -> cython.void:
    """Cut `change` down to the impulse that the joint can still take in this step, and if so break
    it.

    Broken glue acts as a contact for the rest of the step, until real contacts take over.
    """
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
    gap: Wide = (batch.position[0] - batch.low[0]).max(wide(0))
    contact_impulse: Wide = -(normal_speed + gap * wide(1 / solver.h)) * reciprocal(
        batch.k_matrix[0]
    )
    change.at[0] += contact_impulse.max(wide(0)).where(batch.broken).where(batch.glued)
    per_second: Wide = wide(1 / (solver.h * (solver.substep + 1)))
    _break(batch, breaking, force * per_second, torque * per_second)


def _fraction_within(before: Wide, after: Wide, most: Wide) -> Wide:
    """The fraction of the way from load `before` to load `after` that stays within `most`."""
    fraction: Wide = ((most - before) * reciprocal(after - before)).max(wide(0))
    return after.greater(most).where(after.greater(before)).select(fraction, wide(1))
