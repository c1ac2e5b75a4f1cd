"""Runs one solver pass in parallel, over the partitions of islands/island_splitter.py.

Each worker takes a subtree of the bisection: some leaves, and all the cuts between them. Workers
then synchronise only for the few cuts between subtrees.
"""

import cython
from cython.cimports.velora_core.kernel.state.solver import (
    FIRST_ROW,
    ConstraintGraphRef,
    SolverRef,
    SolverTask,
    parallel_for_solver,
)
from cython.cimports.velora_core.kernel.tuning import BATCH_GRAIN

from velora_core.kernel.base import noinline


@noinline
def run_in_partition_order(
    solver: SolverRef, graph: ConstraintGraphRef, task: SolverTask
) -> cython.void:
    """Run a task that writes to rows. The result is that of one worker going through in order."""
    count: cython.int = _run_subtrees(solver, graph, task) // 2
    while count > 0:
        first: cython.int = (2 << solver.split_depth) - 2 * count
        if graph.partition_starts[first + count] > graph.partition_starts[first]:
            parallel_for_solver(solver.pool, _run_partitions_task, solver, first, first + count, 1)
        count //= 2
    _run_fine(solver, graph, task)


@noinline
def run_in_any_order(solver: SolverRef, graph: ConstraintGraphRef, task: SolverTask) -> cython.void:
    """Run a task whose batches are independent of each other."""
    subtrees: cython.int = _run_subtrees(solver, graph, task)
    if subtrees > 1:
        first: cython.int = graph.partition_starts[(2 << solver.split_depth) - subtrees]
        parallel_for_solver(solver.pool, task, solver, first, graph.coarse_count, BATCH_GRAIN)
    _run_fine(solver, graph, task)


def _run_fine(solver: SolverRef, graph: ConstraintGraphRef, task: SolverTask) -> cython.void:
    if graph.coarse_count < graph.batch_count and not solver.skips_fine:
        use_fine_substeps(solver, True)
        task(solver, graph.coarse_count, graph.batch_count, 0)
        use_fine_substeps(solver, False)


def use_fine_substeps(solver: SolverRef, is_fine: cython.bint) -> cython.void:
    """Switch `solver.h` and `solver.substeps` to the fine substeps, or back."""
    count: cython.int = 1 << solver.coarsening
    solver.h = solver.h / count if is_fine else solver.h * count
    solver.substeps = solver.substeps * count if is_fine else solver.substeps // count


@noinline
def run_over_rows(solver: SolverRef, task: SolverTask) -> cython.void:
    """Run a task on every row.

    With several workers, the island's own rows are deferred to the start of the next pass, where
    each worker does those that are in its cache.
    """
    first: cython.int = FIRST_ROW
    if solver.pool and solver.floor_constraints.size() == 0:
        solver.row_task = task
        first += solver.members.size()
    task(solver, first, solver.velocity.size(), 0)


def _run_subtrees(solver: SolverRef, graph: ConstraintGraphRef, task: SolverTask) -> cython.int:
    """Run any deferred row task, and `task` within each subtree. Returns the number of subtrees."""
    if not solver.pool or graph.batch_count == 0:
        if solver.row_task:
            solver.row_task(solver, FIRST_ROW, FIRST_ROW + solver.members.size(), 0)
            solver.row_task = cython.NULL
        task(solver, 0, graph.coarse_count, 0)
        return 1
    workers: cython.int = solver.pool.size()
    solver.subtrees = 1
    # Unless the number of workers is a power of two, smaller subtrees balance the load better.
    while solver.subtrees < (2 * workers if workers & (workers - 1) else workers):
        solver.subtrees *= 2
    solver.subtrees = min(solver.subtrees, 1 << solver.split_depth)
    solver.graph, solver.task = graph, task
    parallel_for_solver(solver.pool, _run_subtrees_task, solver, 0, solver.subtrees, 1)
    solver.row_task = cython.NULL
    return solver.subtrees


@noinline
def _run_subtrees_task(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    count: cython.int = 1 << solver.split_depth
    if solver.row_task:
        leaves: cython.int = count // solver.subtrees
        rows: cython.p_int = solver.leaf_starts.ref(0)
        solver.row_task(solver, rows[first * leaves], rows[end * leaves], worker)
    while count >= solver.subtrees:
        start: cython.int = (2 << solver.split_depth) - 2 * count
        each: cython.int = count // solver.subtrees
        _run_partitions_task(solver, start + first * each, start + end * each, worker)
        count //= 2


@noinline
def _run_partitions_task(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    solver.task(
        solver, solver.graph.partition_starts[first], solver.graph.partition_starts[end], worker
    )
