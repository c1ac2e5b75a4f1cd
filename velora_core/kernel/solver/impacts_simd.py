"""The passes that follow the substeps if something bounces.

The substeps share a blow among all the bodies that it reaches. In Newton's cradle it travels from
one ball to the next instead. So the impact is first played again from the velocities before the
step, in *waves*: each wave reflects the contacts that are closing, which may set others closing
(Smith and others, 2012). The speeds that this leaves are the targets of the restitution passes.

A contact that closes far more slowly than another waits for a later wave. Otherwise two balls that
are only drifting together would take a blow as one.
"""

import cython
from cython.cimports.velora_core.kernel.base.simd import Wide, wide
from cython.cimports.velora_core.kernel.contact_solver.restitution_simd import (
    finish_restitution,
    keep_wave_speeds,
    measure_closing_speeds,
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
    LANES,
    PREPARE_RESTITUTION,
    RESTITUTION,
    IslandRef,
    ResidualRef,
    SolverRef,
    contact_batch,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.solver import (
    MAX_RESTITUTION_PASSES,
    MAX_WAVE_PASSES,
    MIN_RESTITUTION_PASSES,
    RESTITUTION_BUDGET,
    WAVE_BUDGET,
    WAVE_SPEED_RATIO,
)

from velora_core.kernel.base import noinline


def apply_restitution(solver: SolverRef) -> cython.void:
    index: cython.int
    _pass: cython.int
    solver.bounced = False
    for index in range(solver.manifolds.batch_count):
        solver.bounced |= solver.residuals[index].rebounds
    if not solver.bounced:
        return
    solver.free_velocity = solver.velocity
    batches: cython.int = solver.manifolds.batch_count + solver.joints.batch_count
    passes: cython.int = max(
        MIN_RESTITUTION_PASSES, min(MAX_RESTITUTION_PASSES, RESTITUTION_BUDGET // batches)
    )
    waves: cython.int = WAVE_BUDGET // (min(passes, MAX_WAVE_PASSES) * batches)
    solver.wave = 0
    if waves > 1 and _may_relay(solver):
        _play_waves(solver, waves, min(passes, MAX_WAVE_PASSES))
    run_in_any_order(solver, cython.address(solver.manifolds), _prepare_restitution)
    pass_over_joints(solver, PREPARE_RESTITUTION)
    for _pass in range(passes):
        run_pass(solver, RESTITUTION, _solve_restitution)
    run_in_any_order(solver, cython.address(solver.manifolds), _finish_restitution)


def _may_relay(solver: SolverRef) -> cython.bint:
    """Whether some contact that passes blows on has another in its island, and is not in rubble."""
    index: cython.int
    lane: cython.int
    for index in range(solver.manifolds.batch_count):
        residual: ResidualRef = solver.residuals.ref(index)
        for lane in range(LANES):
            if (
                residual.islands[lane] >= 0
                and residual.closing.get(lane) > 0
                and world_of(solver).islands[residual.islands[lane]].manifold_count > 1
                and not world_of(solver).islands[residual.islands[lane]].is_debris
            ):
                return True
    return False


def _find_wave_speeds(solver: SolverRef) -> cython.bint:
    """Set each island's `wave_speed`. Returns whether anything is closing."""
    world: WorldRef = world_of(solver)
    run_in_any_order(solver, cython.address(solver.manifolds), _measure_wave)
    closing: cython.bint = False
    index: cython.int
    lane: cython.int
    for index in range(solver.first_island, solver.end_island):
        world.islands[index].wave_speed = 0
    for index in range(solver.manifolds.batch_count):
        residual: ResidualRef = solver.residuals.ref(index)
        for lane in range(LANES):
            if residual.islands[lane] >= 0 and residual.closing.get(lane) > 0:
                island: IslandRef = world.islands.ref(residual.islands[lane])
                island.wave_speed = max(island.wave_speed, residual.closing.get(lane))
                closing = True
    return closing


def _play_waves(solver: SolverRef, waves: cython.int, passes: cython.int) -> cython.void:
    """Set `rebound` at the points that the waves strike. Velocities and joints are put back."""
    solver.velocity = solver.start_velocity
    solver.spare_joint_storage.clear()
    if solver.joints.batch_count > 0:
        solver.spare_joint_storage = solver.joint_storage
    pass_over_joints(solver, PREPARE_RESTITUTION)
    _pass: cython.int
    while True:
        closing: cython.bint = _find_wave_speeds(solver)
        run_in_any_order(solver, cython.address(solver.manifolds), _prepare_wave)
        if solver.wave == waves or (solver.wave > 0 and not closing):
            break
        solver.wave += 1
        for _pass in range(passes):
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
    lane: cython.int
    for index in range(first, end):
        residual: ResidualRef = solver.residuals.ref(index)
        fastest: Wide = wide(0)
        for lane in range(LANES):
            if residual.islands[lane] >= 0:
                fastest.set(lane, world_of(solver).islands[residual.islands[lane]].wave_speed)
        is_slow: Wide = (fastest * wide(WAVE_SPEED_RATIO)).greater(residual.closing)
        set_wave_targets(solver, contact_batch(solver, index), is_slow)


@noinline
def _measure_wave(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        speeds: Wide = measure_closing_speeds(solver, contact_batch(solver, index))
        solver.residuals[index].closing = speeds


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
