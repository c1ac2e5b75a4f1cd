"""The passes that follow the substeps if something bounces.

The substeps share a blow among all the bodies that it reaches. In Newton's cradle it travels from
one ball to the next instead. So the impact is first played again from the velocities before the
step, in *waves*: each wave reflects the contacts that are closing, which may set others closing
(Smith and others, 2012). The speeds that this leaves are the targets of the restitution passes.
"""

import cython
from cython.cimports.velora_core.kernel.contact_solver.restitution_simd import (
    finish_restitution,
    keep_wave_speeds,
    set_restitution_targets,
    set_wave_targets,
)
from cython.cimports.velora_core.kernel.contact_solver.solve_contacts_simd import solve_batch
from cython.cimports.velora_core.kernel.solver.parallel_passes_simd import (
    run_in_any_order,
    run_in_partition_order,
)
from cython.cimports.velora_core.kernel.solver.passes_simd import pass_over_joints, run_pass
from cython.cimports.velora_core.kernel.state.solver import (
    PREPARE_RESTITUTION,
    RESTITUTION,
    SolverRef,
    contact_batch,
)
from cython.cimports.velora_core.kernel.tolerances.solver import (
    MAX_RESTITUTION_PASSES,
    MAX_WAVE_PASSES,
    MIN_RESTITUTION_PASSES,
    RESTITUTION_BUDGET,
    WAVE_BUDGET,
)

from velora_core.kernel.base import noinline


def apply_restitution(solver: SolverRef) -> cython.void:
    index: cython.int
    relayed: cython.bint = False
    solver.bounced = False
    for index in range(solver.manifolds.batch_count):
        solver.bounced |= solver.residuals[index].rebounds
        relayed |= solver.residuals[index].relays
    if not solver.bounced:
        return
    solver.free_velocity = solver.velocity
    batches: cython.int = solver.manifolds.batch_count + solver.joints.batch_count
    passes: cython.int = max(
        MIN_RESTITUTION_PASSES, min(MAX_RESTITUTION_PASSES, RESTITUTION_BUDGET // batches)
    )
    waves: cython.int = WAVE_BUDGET // (min(passes, MAX_WAVE_PASSES) * batches)
    solver.wave = 0
    if relayed and waves > 1:
        _play_waves(solver, waves, min(passes, MAX_WAVE_PASSES))
    run_in_any_order(solver, cython.address(solver.manifolds), _prepare_restitution)
    pass_over_joints(solver, PREPARE_RESTITUTION)
    for index in range(passes):
        run_pass(solver, RESTITUTION, _solve_restitution)
    run_in_any_order(solver, cython.address(solver.manifolds), _finish_restitution)


def _play_waves(solver: SolverRef, waves: cython.int, passes: cython.int) -> cython.void:
    """Set `rebound` at the points that the waves strike. Velocities and joints are put back."""
    solver.velocity = solver.start_velocity
    solver.spare_joint_storage.clear()
    if solver.joints.batch_count > 0:
        solver.spare_joint_storage = solver.joint_storage
    pass_over_joints(solver, PREPARE_RESTITUTION)
    index: cython.int
    while True:
        run_in_any_order(solver, cython.address(solver.manifolds), _prepare_wave)
        closing: cython.bint = False
        for index in range(solver.manifolds.batch_count):
            closing |= solver.residuals[index].relays
        if solver.wave == waves or (solver.wave > 0 and not closing):
            break
        solver.wave += 1
        for index in range(passes):
            pass_over_joints(solver, RESTITUTION)
            run_in_partition_order(solver, cython.address(solver.manifolds), _solve_restitution)
    run_in_any_order(solver, cython.address(solver.manifolds), _finish_waves)
    solver.velocity = solver.free_velocity
    if solver.joints.batch_count > 0:
        solver.joint_storage.swap(cython.address(solver.spare_joint_storage))


@noinline
def _solve_restitution(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        solve_batch(solver, contact_batch(solver, index), RESTITUTION, cython.NULL)


@noinline
def _prepare_restitution(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        set_restitution_targets(solver, contact_batch(solver, index))


@noinline
def _prepare_wave(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        solver.residuals[index].relays = set_wave_targets(solver, contact_batch(solver, index))


@noinline
def _finish_waves(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        keep_wave_speeds(solver, contact_batch(solver, index))


@noinline
def _finish_restitution(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        finish_restitution(solver, contact_batch(solver, index), solver.residuals.ref(index))
