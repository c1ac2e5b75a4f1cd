"""Graph colouring: packs constraints into SIMD batches in which no two share a dynamic body.

Bodies are the graph's vertices and constraints its edges. Each constraint greedily takes the lowest
colour that neither of its bodies has yet, and each colour is cut into batches of eight.
"""

import cython
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.velora_core.kernel.base.algebra import lowest_bit
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.base.simd import row, wide
from cython.cimports.velora_core.kernel.islands.island_splitter import cut_height, partition_of
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.solver import (
    BUCKETS,
    COLORS,
    FIXED_ROW,
    LANES,
    ConstraintGraphRef,
    ConstraintRef,
    SolverRef,
)
from cython.cimports.velora_core.kernel.tolerances.solver import MAX_INITIAL_OVERLAPS


def add_kinematic_row(solver: SolverRef, body: BodyRef) -> cython.int:
    """Add a row for a moving kinematic body. Each constraint gets its own, so none is shared."""
    solver.velocity.append(row(body.velocity, 0, body.angular_velocity))
    solver.decay.append(wide(1))
    solver.gain.append(wide(0))
    solver.inverse_mass.append(wide(0))
    solver.linear_factor.append(wide(0))
    return solver.velocity.size() - 1


def color_and_batch(solver: SolverRef, graph: ConstraintGraphRef) -> cython.void:
    """Assign every constraint a batch and a lane. Those of one kind are kept together."""
    graph.batch_count = graph.coarse_count = 0
    if graph.constraints.size() > 0:
        _assign_lanes(solver, graph, _color_graph(solver, graph))


def _sort_by_kind(solver: SolverRef, graph: ConstraintGraphRef) -> cython.void:
    """Colour one kind after another, so that a colour tends to hold one kind.

    A SIMD batch costs as much as its most expensive constraint, such as its largest manifold.
    """
    solver.kinds.resize(graph.constraints.size())
    kinds: cython.p_int = solver.kinds.ref(0)
    constraints: ConstraintRef = graph.constraints.ref(0)
    index: cython.int
    for index in range(graph.constraints.size()):
        kinds[index] = constraints[index].bucket
    group_by_key(cython.address(solver.kinds), 1, 4, cython.address(solver.queue))


def _color_graph(solver: SolverRef, graph: ConstraintGraphRef) -> cython.int:
    """Give each constraint the first colour that is free at both its bodies, within its partition.

    Returns the highest colour used.
    """
    if solver.split_depth:  # a small job has too few batches to repay the sort
        _sort_by_kind(solver, graph)
    rows: cython.int = solver.velocity.size()
    solver.colors.fill(rows * (solver.split_depth + 1 + (solver.coarsening > 0)), 0)
    solver.buckets.fill(BUCKETS * (2 << solver.split_depth), 0)
    solver.overlap_counts.fill(rows, 0)
    highest: cython.int = 0
    index: cython.int
    for index in range(graph.constraints.size()):
        constraint: ConstraintRef = graph.constraints.ref(
            solver.queue.items[index] if solver.split_depth else index
        )
        first: cython.int = 0
        if constraint.is_fine:  # these follow all the partitions, as if in one more
            constraint.bucket += BUCKETS * ((2 << solver.split_depth) - 1)
            first = (solver.split_depth + 1) * rows
        elif solver.split_depth:
            height: cython.int = cut_height(solver, constraint)
            constraint.bucket += BUCKETS * partition_of(solver, constraint, height)
            first = height * rows
        a: cython.int = first + constraint.row_a
        b: cython.int = first + constraint.row_b
        free: uint32_t = ~(solver.colors[a] | solver.colors[b])
        if constraint.initial_overlap and _exceeds_overlap_limit(solver, constraint):
            constraint.width = 0
            continue
        color: cython.int = lowest_bit(free) if free else COLORS
        solver.colors[a] |= free & (~free + 1)
        solver.colors[b] |= free & (~free + 1)
        solver.colors[first + FIXED_ROW] = 0
        constraint.bucket += 4 * color
        constraint.width = 1 if free else LANES
        solver.buckets[constraint.bucket] += constraint.width
        highest = max(highest, color)
    return highest


def _exceeds_overlap_limit(solver: SolverRef, constraint: ConstraintRef) -> cython.bint:
    """Whether to skip an initial-overlap contact in this step. If not, it is counted.

    A thousand bodies in one place make half a million pairs, and a few for each body separate them.
    """
    if (
        min(solver.overlap_counts[constraint.row_a], solver.overlap_counts[constraint.row_b])
        >= MAX_INITIAL_OVERLAPS
    ):
        return True
    solver.overlap_counts[constraint.row_a] += 1
    solver.overlap_counts[constraint.row_b] += 1
    solver.overlap_counts[FIXED_ROW] = 0
    return False


def _assign_lanes(solver: SolverRef, graph: ConstraintGraphRef, highest: cython.int) -> cython.void:
    """Start a new batch for each colour. A constraint that got no colour has a batch to itself."""
    lanes: cython.int = 0
    partition: cython.int
    index: cython.int
    graph.partition_starts.clear()
    for partition in range(2 << solver.split_depth):
        graph.partition_starts.append(lanes // LANES)
        for index in range(BUCKETS * partition, BUCKETS * partition + 4 * (highest + 1)):
            count: cython.int = solver.buckets[index]
            solver.buckets[index] = lanes
            lanes += count
            if index % 4 == 3:
                lanes += -lanes & (LANES - 1)
    graph.batch_count = lanes // LANES
    graph.coarse_count = graph.partition_starts[graph.partition_starts.size() - 1]
    graph.by_lane.fill(lanes, -1)
    for index in range(graph.constraints.size()):
        constraint: ConstraintRef = graph.constraints.ref(index)
        if constraint.width > 0:
            graph.by_lane[solver.buckets[constraint.bucket]] = index
            solver.buckets[constraint.bucket] += constraint.width
