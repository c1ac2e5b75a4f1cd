"""How far eight joints give way: the slack that they keep, and their residual after a step."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    gather,
    packed_index,
    reciprocal,
    wide,
)
from cython.cimports.velora_core.kernel.joints.batches import (
    JointBatchRef,
    Wide6,
    along_axis,
    axis_count,
)
from cython.cimports.velora_core.kernel.joints.yielding_simd import (
    torsional_stiffness,
    transverse_stiffness,
)
from cython.cimports.velora_core.kernel.state.joints import (
    ANGULAR,
    BREAKABLE,
    CONE_LIMIT,
    DRIVEN,
    LIMITED,
    RADIAL,
    SLERP_DRIVE,
    TWIST,
)
from cython.cimports.velora_core.kernel.state.solver import SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import (
    CLOSING_RATE,
    MAX_JOINT_BEND,
    MAX_PHASE_PER_SUBSTEP,
    MAX_ROTATION_PER_SUBSTEP,
    MAX_SLACK,
)

from velora_core.kernel.base import noinline


def _violation(batch: JointBatchRef, index: cython.int) -> Wide:
    """The signed distance of a coordinate outside its lock or its limits."""
    offset: Wide = batch.position[index] - batch.low[index]
    if not batch.features & LIMITED << index:
        return offset.where(batch.locked[index])
    beyond: Wide = (batch.position[index] - batch.high[index]).max(wide(0))
    return batch.locked[index].select(offset, beyond + offset.min(wide(0)))


@noinline
def update_slack(solver: SolverRef, batch: JointBatchRef) -> cython.void:
    """Keep the energy in each lock and limit the same when a higher substep level stiffens its
    spring.

    A stiffer spring would close the gap that the softer one left, and so lift its load and add
    energy. Instead the lock is moved by part of that gap, the *slack*, until the level falls or the
    load goes.
    """
    features: cython.int = batch.features
    index: cython.int
    for index in range(axis_count(features)):
        slack: Wide = batch.slack[index]
        allowed: Wide = batch.allowed_gap if index < TWIST else wide(MAX_JOINT_BEND)
        _shift(batch, index, slack)
        elastic: Wide = _violation(batch, index)
        wanted: Wide = slack + elastic * (
            wide(1) - batch.compliance_ratio.max(batch.compliance_ratio.sqrt())
        )
        spent: Wide = wanted.max(slack.min(wide(0))).min(slack.max(wide(0)))
        wanted = batch.compliance_ratio.greater(wide(1)).select(spent, wanted)
        wanted = wanted.max(allowed * wide(-MAX_SLACK)).min(allowed * wide(MAX_SLACK))
        error: Wide = (
            elastic.abs() * batch.compliance_ratio * batch.stiffness_ratio * reciprocal(allowed)
        )
        closed: Wide = wide(min(1.0, CLOSING_RATE * solver.h * solver.substeps))
        batch.slack[index] = wanted * (wide(1) - closed * (wide(1) - error).max(wide(0)))
        _shift(batch, index, batch.slack[index] - slack)


def _shift(batch: JointBatchRef, index: cython.int, by: Wide) -> cython.void:
    batch.low[index] += by
    if batch.features & LIMITED << index:
        batch.high[index] += by


def _load_on(batch: JointBatchRef, index: cython.int) -> Wide:
    """The load on a coordinate, as K P.

    A drive and the limit it presses on cancel in `peak`, so it is added.
    """
    if not batch.features & (DRIVEN << index | SLERP_DRIVE):
        return batch.peak[index]
    driving: Wide = batch.cache.drive[index]
    if index >= TWIST:
        driving += batch.cache.slerp_drive[index - TWIST]
    pressing: Wide = (driving * batch.reduced_k[packed_index(index, index)]).abs()
    return batch.peak[index].max(pressing.unless(batch.locked[index]))


@noinline
def measure_joint_residual(solver: SolverRef, batch: JointBatchRef) -> cython.void:
    """Fill in `batch.residual`.

    An error counts only as far as the load explains it. An impact has load without error, and a
    joint that starts displaced the reverse; more substeps help neither.
    """
    features: cython.int = batch.features
    h: Wide = wide(solver.h)
    gap: Wide = wide(0)
    bend: Wide = wide(0)
    sag: Wide = wide(0)
    impulses: Wide6
    impulse_energy: Wide = wide(0)
    i: cython.int
    j: cython.int
    for i in range(axis_count(features)):
        violation: Wide = _violation(batch, i).abs()
        if i > TWIST and batch.features & CONE_LIMIT:
            violation = violation.max(-batch.cone_gap * batch.cone_normal[i - 4].abs())
        violation = violation.min(_load_on(batch, i) * h)
        if i < TWIST:
            gap += violation * violation
            if features & ANGULAR:
                sag += violation * batch.cache.lock[i].abs() * batch.weld_sag_weight
        else:
            bend += violation * violation
            sag += violation * batch.cache.lock[i].abs().where(batch.locked[i])
        impulses.at[i] = along_axis(batch, features, i, batch.force if i < TWIST else batch.torque)
        if batch.features & RADIAL and 0 < i < TWIST:
            impulses.at[i] = impulses.at[i].unless(batch.radial)
        for j in range(i + 1):
            weight: Wide = wide(1 if i == j else 2)
            impulse_energy += (
                impulses.at[i] * batch.k_matrix[packed_index(i, j)] * impulses.at[j] * weight
            )

    per_second: Wide = wide(1 / (solver.h * solver.substeps))
    force: Wide = batch.force.length_squared().sqrt() * per_second
    torque: Wide = batch.torque.length_squared().sqrt() * per_second
    phase_squared: Wide = force * transverse_stiffness(batch)
    if features & ANGULAR:
        phase_squared = phase_squared.max(torque * torsional_stiffness(batch))
    phase_squared = phase_squared * h * h
    omega_squared: Wide = gather(solver.velocity.ref(0), batch.a.rows).angular.length_squared()
    omega_squared = omega_squared.max(
        gather(solver.velocity.ref(0), batch.b.rows).angular.length_squared()
    )
    error: Wide = (gap.sqrt() * reciprocal(batch.allowed_gap)).max(
        bend.sqrt() * wide(1 / MAX_JOINT_BEND)
    )
    error = error.max(phase_squared * wide(1 / (MAX_PHASE_PER_SUBSTEP * MAX_PHASE_PER_SUBSTEP)))
    error = error.max(
        omega_squared * h * h * wide(1 / (MAX_ROTATION_PER_SUBSTEP * MAX_ROTATION_PER_SUBSTEP))
    )
    if batch.features & BREAKABLE:
        error, sag = error.unless(batch.broken), sag.unless(batch.broken)
        error = batch.overloaded.select(wide(4), error)  # one more level
    batch.residual.error, batch.residual.sag = error, sag * wide(1 / solver.h)
    batch.residual.impulse_energy = impulse_energy.max(wide(0))
    batch.residual.load = force.max(torque * reciprocal(batch.size))
