"""Splits a large island into partitions that workers can solve in parallel, each in its own cache.

The bodies are bisected recursively into *leaves*. A constraint within a leaf is in that leaf's
partition, and one that crosses a cut is in the partition of that cut. A solver pass takes all the
leaves, then the last cuts, and so on up to the first: this is nested dissection (George, 1973).
Partitions of one height share no body. They depend on the island alone, never on the number of
workers.
"""

import cython
from cython.cimports.libc.math import floor
from cython.cimports.velora_core.kernel.base.algebra import Vec3, leading_zeros
from cython.cimports.velora_core.kernel.bodies.activation import dynamic_body_of
from cython.cimports.velora_core.kernel.islands.islands import dynamic_body_of_joint
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.solver import (
    BINS,
    FIRST_ROW,
    ConstraintRef,
    GridBodyRef,
    Histogram,
    HistogramRef,
    IslandRef,
    SolverRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tuning import JOINT_CACHE_COST, PARTITION_COST


def cache_cost_of(island: IslandRef) -> cython.int:
    """The memory that the island's batches take, in manifolds."""
    return island.manifold_count + JOINT_CACHE_COST * island.joint_count


def split_depth_for(island: IslandRef) -> cython.int:
    split_depth: cython.int = 0
    while cache_cost_of(island) >> split_depth > PARTITION_COST:
        split_depth += 1
    return split_depth


def cut_height(solver: SolverRef, constraint: ConstraintRef) -> cython.int:
    """0 for a constraint within a leaf; otherwise the height of its cut in the bisection tree."""
    difference: cython.int = _leaf_of(solver, constraint.row_a, constraint.row_b) ^ _leaf_of(
        solver, constraint.row_b, constraint.row_a
    )
    return 32 - leading_zeros(difference) if difference else 0


def partition_of(solver: SolverRef, constraint: ConstraintRef, height: cython.int) -> cython.int:
    """The constraint's partition. They are numbered in the order of a pass, leaves first."""
    first: cython.int = (2 << solver.split_depth) - (2 << solver.split_depth - height)
    return first + (_leaf_of(solver, constraint.row_a, constraint.row_b) >> height)


def _leaf_of(solver: SolverRef, row: cython.int, partner: cython.int) -> cython.int:
    """The leaf of a row. A static or kinematic row is in none, and counts as in its partner's."""
    is_member: cython.bint = FIRST_ROW <= row < solver.leaf_of.size()
    return solver.leaf_of[row if is_member else partner]


def split_island(solver: SolverRef, island: IslandRef) -> cython.void:
    """Fill `solver.members` with the island's bodies, one leaf after another."""
    _place_on_grid(solver, island)
    solver.spare_grid_bodies.resize(island.body_count)
    solver.leaf_of.resize(FIRST_ROW + island.body_count)
    solver.leaf_starts.clear()
    _bisect(solver, 0, island.body_count, 0, solver.split_depth)
    solver.leaf_starts.append(FIRST_ROW + island.body_count)


def _place_on_grid(solver: SolverRef, island: IslandRef) -> cython.void:
    """Give each body a cell and a weight. The grid is fixed in the world, to keep leaves steady."""
    world: WorldRef = world_of(solver)
    solver.grid_bodies.resize(island.body_count)
    cells_per_meter: float = 2 * island.body_count / max(island.radii, 1e-9)
    index: cython.int
    axis: cython.int
    anchor: Vec3 = world.summaries[world.island_bodies[island.first_body]].center
    for index in range(island.body_count):
        entry: GridBodyRef = solver.grid_bodies.ref(index)
        entry.slot, entry.weight = world.island_bodies[island.first_body + index], 0
        world.row_of[entry.slot] = index
        for axis in range(3):
            # The odd offset keeps the bodies of a regular stack off the borders of cells.
            cell: float = floor(
                world.summaries[entry.slot].center.at(axis) * cells_per_meter + 0.3183
            )
            cell -= floor(anchor.at(axis) * cells_per_meter + 0.3183)
            entry.cell[axis] = cython.cast(cython.int, max(-1e8, min(cell, 1e8)))
    for index in range(island.first_pair, island.first_pair + island.pair_count):
        pair: PairRef = world.pairs.ref(world.island_pairs[index])
        a: cython.int = dynamic_body_of(pair)
        solver.grid_bodies[world.row_of[a]].weight += pair.manifold_count
        solver.grid_bodies[
            world.row_of[pair.body_b if pair.b_dynamic else a]
        ].weight += pair.manifold_count
    for index in range(island.first_joint, island.first_joint + island.joint_count):
        joint: JointRef = world.joints.ref(world.island_joints[index])
        solver.grid_bodies[world.row_of[dynamic_body_of_joint(world, joint)]].weight += (
            2 * JOINT_CACHE_COST
        )


def _bisect(
    solver: SolverRef, first: cython.int, end: cython.int, leaf: cython.int, split_depth: cython.int
) -> cython.void:
    index: cython.int
    if split_depth == 0:
        solver.leaf_starts.append(FIRST_ROW + first)
        for index in range(first, end):
            solver.members.append(solver.grid_bodies[index].slot)
            solver.leaf_of[FIRST_ROW + index] = leaf
        return
    middle: cython.int = first
    if end > first:
        middle += _split(
            solver.grid_bodies.ref(first), end - first, solver.spare_grid_bodies.ref(0)
        )
    _bisect(solver, first, middle, 2 * leaf, split_depth - 1)
    _bisect(solver, middle, end, 2 * leaf + 1, split_depth - 1)


def _split(entries: GridBodyRef, count: cython.int, spare: GridBodyRef) -> cython.int:
    """Partition the bodies at the weighted median of their longest axis.

    Returns the first half's count.
    """
    spread: Histogram
    axis: cython.int = _longest_axis(entries, count, cython.address(spread))
    bin_shift: cython.int = 0
    while spread.high[axis] - spread.low[axis] >> bin_shift >= BINS:
        bin_shift += 1
    total: cython.int = 0
    index: cython.int
    for index in range(BINS):
        spread.weights[index] = 0
    for index in range(count):
        place: cython.int = entries[index].cell[axis] - spread.low[axis] >> bin_shift
        spread.weights[place] += entries[index].weight
        total += entries[index].weight
    wanted: cython.int = total // 2
    cut: cython.int = 0
    while spread.weights[cut] < wanted:
        wanted -= spread.weights[cut]
        cut += 1
    before: cython.int = 0
    beyond: cython.int = 0
    for index in range(count):
        place = entries[index].cell[axis] - spread.low[axis] >> bin_shift
        # The median's bin is divided between the halves, as a whole layer of a stack may lie in it.
        is_before: cython.bint = (place < cut) | ((place == cut) & (wanted > 0))
        wanted -= entries[index].weight * (place == cut)
        spare[beyond] = entries[before] = entries[index]
        before += is_before
        beyond += not is_before
    for index in range(beyond):
        entries[before + index] = spare[index]
    return before


def _longest_axis(entries: GridBodyRef, count: cython.int, spread: HistogramRef) -> cython.int:
    index: cython.int
    axis: cython.int
    longest: cython.int = 0
    for axis in range(3):
        low: cython.int = entries[0].cell[axis]
        high: cython.int = low
        for index in range(count):
            low, high = min(low, entries[index].cell[axis]), max(high, entries[index].cell[axis])
        spread.low[axis], spread.high[axis] = low, high
        if high - low > spread.high[longest] - spread.low[longest]:
            longest = axis
    return longest
