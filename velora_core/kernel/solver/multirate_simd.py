"""The fine substeps within one coarse substep of a multirate round: see multirate.py.

The coarse contacts are solved first, and expect the fine ones to push as in the last coarse
substep. A row with fine contacts then goes through the substep again in fine ones, with the applied
forces and the coarse impulses spread evenly over them. The coarse relax pass follows.
"""

import cython
from cython.cimports.velora_core.kernel.base.simd import Wide, WideRef, wide
from cython.cimports.velora_core.kernel.solver.parallel_passes_simd import use_fine_substeps
from cython.cimports.velora_core.kernel.state.solver import FineRowRef, SolverRef, SolverTask
from cython.cimports.velora_core.kernel.tolerances.solver import LAST_PASS_GAP_SCALE

from velora_core.kernel.base import noinline


def begin_coarse_substep(solver: SolverRef) -> cython.void:
    index: cython.int
    for index in range(solver.fine_rows.size()):
        solver.fine_rows[index].start = solver.velocity[solver.fine_rows[index].row]


@noinline
def warm_start_fine(solver: SolverRef, warm_start: SolverTask) -> cython.void:
    """Apply the fine contacts' forces from the last step, for a whole coarse substep."""
    index: cython.int
    fine: FineRowRef
    for index in range(solver.fine_rows.size()):
        solver.fine_rows[index].free = solver.velocity[solver.fine_rows[index].row]
    warm_start(solver, solver.manifolds.coarse_count, solver.manifolds.batch_count, 0)
    for index in range(solver.fine_rows.size()):
        fine = solver.fine_rows.ref(index)
        fine.repeated = solver.velocity[fine.row] - fine.free
        fine.total = fine.repeated * wide(1 << solver.coarsening)
        solver.velocity[fine.row] = fine.free + fine.total


@noinline
def run_fine_substeps(solver: SolverRef, biased: SolverTask, relax: SolverTask) -> cython.void:
    """Call after the coarse biased pass, and before positions are integrated."""
    count: cython.int = 1 << solver.coarsening
    coarse_substep: cython.int = solver.substep
    velocity: WideRef = solver.velocity.ref(0)
    displacement: WideRef = solver.displacement.ref(0)
    rows: FineRowRef = solver.fine_rows.ref(0)
    row_count: cython.int = solver.fine_rows.size()
    index: cython.int
    substep: cython.int
    fine: FineRowRef
    for index in range(row_count):
        fine = rows + index
        fine.gain = (velocity[fine.row] - fine.start - fine.total) * wide(1.0 / count)
        velocity[fine.row] = fine.start
        fine.free = fine.start - fine.repeated
    use_fine_substeps(solver, True)
    h: Wide = wide(solver.h)
    solver.gap_rate = 1 / solver.h
    for substep in range(coarse_substep * count, (coarse_substep + 1) * count):
        solver.substep = substep
        for index in range(row_count):
            fine = rows + index
            repeated: Wide = velocity[fine.row] - fine.free
            fine.free = velocity[fine.row] + fine.gain
            velocity[fine.row] = fine.free + repeated
        biased(solver, solver.manifolds.coarse_count, solver.manifolds.batch_count, 0)
        for index in range(row_count):
            displacement[rows[index].row] += velocity[rows[index].row] * h
        if substep == solver.substeps - 1:
            solver.gap_rate *= LAST_PASS_GAP_SCALE
        relax(solver, solver.manifolds.coarse_count, solver.manifolds.batch_count, 0)
    use_fine_substeps(solver, False)
    solver.substep, solver.gap_rate = coarse_substep, 1 / solver.h
    for index in range(row_count):
        fine = rows + index
        fine.repeated = velocity[fine.row] - fine.free
        fine.total = velocity[fine.row] - fine.start - fine.gain * wide(count)
        # Every row is about to move by this, and these have already moved.
        displacement[fine.row] -= velocity[fine.row] * wide(solver.h)
