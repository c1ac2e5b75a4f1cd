"""The substep loop: the soft step (after Catto, 2024), or XPBD.

A substep of length h in the soft step:

    1. v = v * decay + gain       apply drag and forces
    2. WARM_START                 apply the last substep's impulses
    3. BIASED                     solve with springs that push penetration and joint error out
    4. displacement += v * h
    5. RELAX                      solve with no springs, which removes the speed that they added

XPBD replaces 2 and 3 with RESET_IMPULSES and PROJECT. Restitution follows the last substep. The
SIMD unit is compiled twice, for AVX2 and for any processor, and both give the same bits.
"""

import cython
from cython.cimports.velora_core.kernel.base.simd import Wide, WideRef, wide
from cython.cimports.velora_core.kernel.contact_solver.effective_mass_simd import (
    prepare_effective_masses,
)
from cython.cimports.velora_core.kernel.contact_solver.prepare_contacts_simd import (
    load_manifolds,
    prefetch_batch,
    store_manifolds,
)
from cython.cimports.velora_core.kernel.contact_solver.residual_simd import measure_contact_residual
from cython.cimports.velora_core.kernel.contact_solver.restitution_simd import (
    find_rebound_speeds,
)
from cython.cimports.velora_core.kernel.contact_solver.solve_contacts_simd import (
    solve_batch,
    warm_start,
)
from cython.cimports.velora_core.kernel.joints.integrate_rotation_simd import integrate_rotations
from cython.cimports.velora_core.kernel.joints.jacobians_simd import update_jacobians
from cython.cimports.velora_core.kernel.solver.impacts_simd import apply_restitution
from cython.cimports.velora_core.kernel.solver.multirate_simd import (
    begin_coarse_substep,
    run_fine_substeps,
    warm_start_fine,
)
from cython.cimports.velora_core.kernel.solver.parallel_passes_simd import (
    run_in_any_order,
    run_in_partition_order,
    run_over_rows,
)
from cython.cimports.velora_core.kernel.solver.passes_simd import (
    pass_over_joints,
    run_pass,
    warm_start_floors,
)
from cython.cimports.velora_core.kernel.state.solver import (
    BIASED,
    MID_STEP,
    PROJECT,
    RELAX,
    RESET_IMPULSES,
    STEP_END,
    STEP_START,
    WARM_START,
    ContactBatchRef,
    ResidualRef,
    SolverRef,
    contact_batch,
    parallel_for_solver,
)
from cython.cimports.velora_core.kernel.state.world import world_of
from cython.cimports.velora_core.kernel.tolerances.solver import (
    LAST_PASS_GAP_SCALE,
)
from cython.cimports.velora_core.kernel.tuning import BATCH_GRAIN, CACHED_BATCHES

from velora_core.kernel.base import noinline


def entry_points() -> object:
    """The addresses of what the step calls, in whichever build of this unit was imported."""
    return (
        cython.cast(cython.size_t, cython.cast(cython.p_void, run_substeps)),
        cython.cast(cython.size_t, cython.cast(cython.p_void, store_contact_forces)),
    )


@noinline
def run_substeps(solver: SolverRef) -> cython.void:
    """Take the rows through a whole step, and leave a residual for each batch."""
    jointed: cython.bint = solver.joints.batch_count > 0
    solver.gap_rate = 1 / solver.h
    solver.start_velocity = solver.velocity
    run_in_any_order(solver, cython.address(solver.manifolds), _prepare_contacts)
    _rotate_bodies(solver, STEP_START)
    if jointed:
        run_in_any_order(solver, cython.address(solver.joints), update_jacobians)
    solver.skips_fine = True
    substep: cython.int
    for substep in range(solver.substeps):
        solver.substep = substep
        if world_of(solver).xpbd:
            _solve_xpbd(solver)
        else:
            _solve_soft(solver)
        run_over_rows(solver, _integrate_positions)
        phase: cython.int = MID_STEP if substep < solver.substeps - 1 else STEP_END
        _rotate_bodies(solver, phase)
        if phase == STEP_END:
            solver.gap_rate *= LAST_PASS_GAP_SCALE
        run_pass(solver, RELAX, _relax_contacts)
        if jointed:
            solver.stage = phase
            run_in_any_order(solver, cython.address(solver.joints), update_jacobians)
    solver.skips_fine = False
    run_in_any_order(solver, cython.address(solver.manifolds), _finish_contacts)
    apply_restitution(solver)


@noinline
def store_contact_forces(solver: SolverRef) -> cython.void:
    run_in_any_order(solver, cython.address(solver.manifolds), _store_contacts)


def _solve_soft(solver: SolverRef) -> cython.void:
    # A body's change of velocity in the last substep is the sum of its contact impulses, so
    # repeating it warm starts them all with no pass over them. Joints' Jacobians change, so they
    # need the pass.
    begin_coarse_substep(solver)
    if solver.substep > 0 and solver.joints.batch_count == 0:
        run_over_rows(solver, _integrate_and_warm_start)
    else:
        run_over_rows(solver, _integrate_velocities)
        run_in_partition_order(solver, cython.address(solver.manifolds), _warm_start_contacts)
        pass_over_joints(solver, WARM_START)
        warm_start_floors(solver)
        if solver.fine_rows.size() > 0:
            warm_start_fine(solver, _warm_start_contacts)
    run_pass(solver, BIASED, _solve_biased_contacts)
    if solver.fine_rows.size() > 0:
        run_fine_substeps(solver, _solve_biased_contacts, _relax_contacts)


def _solve_xpbd(solver: SolverRef) -> cython.void:
    """XPBD (Müller and others, 2020): project the predicted poses onto each constraint in turn.

    A predicted pose is the present one plus v * h, so correcting a row's velocity corrects it.
    """
    run_over_rows(solver, _integrate_velocities)
    pass_over_joints(solver, RESET_IMPULSES)
    warm_start_floors(solver)
    run_pass(solver, PROJECT, _project_contacts)


def _rotate_bodies(solver: SolverRef, phase: cython.int) -> cython.void:
    solver.stage = phase
    parallel_for_solver(
        solver.pool, integrate_rotations, solver, 0, solver.rotation_batch_count, BATCH_GRAIN
    )


def _batch_to_prefetch(solver: SolverRef, index: cython.int, end: cython.int) -> ContactBatchRef:
    """The next batch if they do not all fit in the cache; otherwise NULL."""
    is_far: cython.bint = solver.manifolds.batch_count > CACHED_BATCHES and index + 1 < end
    is_far &= index < solver.manifolds.coarse_count
    return contact_batch(solver, index + 1) if is_far else cython.NULL


@noinline
def _integrate_velocities(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    velocity: WideRef = solver.velocity.ref(0)
    free_velocity: WideRef = solver.free_velocity.ref(0)
    decay: WideRef = solver.decay.ref(0)
    gain: WideRef = solver.gain.ref(0)
    index: cython.int
    for index in range(first, end):
        velocity[index] = free_velocity[index] = velocity[index] * decay[index] + gain[index]


@noinline
def _integrate_and_warm_start(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    velocity: WideRef = solver.velocity.ref(0)
    free_velocity: WideRef = solver.free_velocity.ref(0)
    decay: WideRef = solver.decay.ref(0)
    gain: WideRef = solver.gain.ref(0)
    index: cython.int
    for index in range(first, end):
        repeated: Wide = velocity[index] - free_velocity[index]
        free_velocity[index] = velocity[index] * decay[index] + gain[index]
        velocity[index] = free_velocity[index] + repeated


@noinline
def _integrate_positions(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    h: Wide = wide(solver.h)
    jointed: cython.bint = solver.joints.batch_count > 0
    velocity: WideRef = solver.velocity.ref(0)
    free_velocity: WideRef = solver.free_velocity.ref(0)
    displacement: WideRef = solver.displacement.ref(0)
    index: cython.int
    for index in range(first, end):
        displacement[index] += velocity[index] * h
        if jointed:
            free_velocity[index] = velocity[index]


@noinline
def _prepare_contacts(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        if index + 1 < end:
            prefetch_batch(solver, index + 1)
        load_manifolds(solver, contact_batch(solver, index), index)
        prepare_effective_masses(solver, contact_batch(solver, index))


@noinline
def _warm_start_contacts(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        warm_start(solver, contact_batch(solver, index))


@noinline
def _solve_biased_contacts(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        solve_batch(
            solver, contact_batch(solver, index), BIASED, _batch_to_prefetch(solver, index, end)
        )


@noinline
def _project_contacts(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        solve_batch(
            solver, contact_batch(solver, index), PROJECT, _batch_to_prefetch(solver, index, end)
        )


@noinline
def _relax_contacts(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        solve_batch(
            solver, contact_batch(solver, index), RELAX, _batch_to_prefetch(solver, index, end)
        )


@noinline
def _finish_contacts(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        batch: ContactBatchRef = contact_batch(solver, index)
        residual: ResidualRef = solver.residuals.ref(index)
        measure_contact_residual(solver, batch, residual)
        find_rebound_speeds(solver, batch, residual)


@noinline
def _store_contacts(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        store_manifolds(solver, contact_batch(solver, index), solver.residuals.ref(index))
