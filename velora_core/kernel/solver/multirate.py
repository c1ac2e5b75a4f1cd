"""Multirate substeps: only the part of an island that needs its substep level gets it.

One crushed pebble may need sixty times the substeps of the heap around it. So each body has a
*demand*: the level that its own contacts need, measured in the last solve. An island runs the
contacts of the few demanding bodies, the *fine* ones, at its level. The *coarse* rest run some
levels lower. multirate_simd.py has the substeps.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import lowest_bit
from cython.cimports.velora_core.kernel.base.simd import wide
from cython.cimports.velora_core.kernel.islands.islands import sag_allowance
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.solver import (
    FIRST_ROW,
    ConstraintRef,
    IslandRef,
    ResidualRef,
    SolverRef,
    constraint_at,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.solver import (
    DEMAND_DOWN_ERROR,
    DEMAND_STEPS,
    MAX_RETRIES,
    MAX_SUBSTEP_LEVEL,
    MIN_COARSENING,
    MIN_MULTIRATE_LEVEL,
    MIN_MULTIRATE_MANIFOLDS,
)


def may_be_multirate(world: WorldRef, island: IslandRef) -> cython.bint:
    """Among like bodies the load is too even to gain by it. Joints and floors have one rate."""
    return (
        island.has_mass_contrast
        and island.substep_level - island.collision_level >= MIN_COARSENING
        and island.substep_level >= MIN_MULTIRATE_LEVEL
        and island.manifold_count >= MIN_MULTIRATE_MANIFOLDS
        and island.joint_count == 0
        and not (world.xpbd or world.needs_ground)
    )


def _demanded_level(world: WorldRef, pair: PairRef) -> cython.int:
    demand: cython.int = max(
        world.bodies[pair.body_a].demand * pair.a_dynamic,
        world.bodies[pair.body_b].demand * pair.b_dynamic,
    )
    return min(demand // DEMAND_STEPS, MAX_SUBSTEP_LEVEL)


def is_fine_pair(solver: SolverRef, pair: PairRef) -> cython.bint:
    return (
        solver.coarsening > 0
        and _demanded_level(world_of(solver), pair) > solver.substep_level - solver.coarsening
    )


def coarsening_of(world: WorldRef, island: IslandRef) -> cython.int:
    """It depends on the level alone. Each change stiffens or softens every coarse contact, which
    would keep a stack bobbing.
    """
    if island.just_placed or island.retries > MAX_RETRIES or not may_be_multirate(world, island):
        return 0
    coarse_level: cython.int = max(island.substep_level // 2, island.collision_level)
    return max(MIN_COARSENING, island.substep_level - coarse_level)


def list_fine_rows(solver: SolverRef) -> cython.void:
    solver.fine_rows.clear()
    if solver.coarsening == 0:
        return
    solver.is_fine.fill(solver.velocity.size(), False)
    index: cython.int
    for index in range(solver.manifolds.constraints.size()):
        constraint: ConstraintRef = solver.manifolds.constraints.ref(index)
        solver.is_fine[constraint.row_a] |= constraint.is_fine
        solver.is_fine[constraint.row_b] |= constraint.is_fine
    for index in range(FIRST_ROW, solver.velocity.size()):
        if solver.is_fine[index]:
            solver.fine_rows.add().row = index


def measure_demands(solver: SolverRef) -> cython.void:
    """Raise the demand of each contact's lighter body to the level that would hold the contact."""
    world: WorldRef = world_of(solver)
    index: cython.int
    lane: cython.int
    for index in range(solver.manifolds.batch_count):
        residual: ResidualRef = solver.residuals.ref(index)
        is_coarse: cython.bint = index < solver.manifolds.coarse_count
        loaded: cython.int = residual.sag[1].greater(wide(0)).bits()
        while loaded:
            lane = lowest_bit(loaded)
            loaded &= loaded - 1
            island: IslandRef = world.islands.ref(residual.islands[lane])
            if not may_be_multirate(world, island):
                continue
            level: cython.int = solver.substep_level - solver.coarsening * is_coarse
            error: float = _contact_error(island, residual, lane, 0)
            if error > 1:
                while error > 1 and level < MAX_SUBSTEP_LEVEL:
                    level, error = level + 1, 0.25 * error
            else:
                error = _contact_error(island, residual, lane, 1)
                while error < DEMAND_DOWN_ERROR and level > 0:
                    level, error = level - 1, 4 * error
            contact: ConstraintRef = constraint_at(cython.address(solver.manifolds), index, lane)
            _raise_demand(solver, contact.row_a, contact.row_b, level)
            _raise_demand(solver, contact.row_b, contact.row_a, level)


def _contact_error(
    island: IslandRef, residual: ResidualRef, lane: cython.int, below: cython.int
) -> float:
    """Its compression over the most that a coarse contact may have, at its level or one below."""
    # If every contact were compressed alike, the island's sag would be this many times that.
    depth: float = island.total_load / max(island.weight, island.max_load, 1e-300)
    sag: float = residual.sag[below].get(lane) / max(residual.load.get(lane), 1e-300)
    sag *= depth / sag_allowance(island)
    return max(sag, 2 * residual.max_error[below].get(lane))


def _raise_demand(
    solver: SolverRef, row: cython.int, other: cython.int, level: cython.int
) -> cython.void:
    inverse_mass: float = solver.inverse_mass[row].get(3)
    if inverse_mass > 0 and 2 * inverse_mass > solver.inverse_mass[other].get(3):
        body: BodyRef = world_of(solver).bodies.ref(solver.members[row - FIRST_ROW])
        body.demand = max(body.demand, (level + 1) * DEMAND_STEPS - 1)
