"""Solves a job in rounds: all its islands of one substep level together, from the lowest up.

An island whose error is too large is solved again in a later round: see adaptive_substeps.py.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.velora_core.kernel.base.algebra import Vec3, lowest_bit
from cython.cimports.velora_core.kernel.bodies.integration import (
    acceleration_of,
    integrate_free_body,
)
from cython.cimports.velora_core.kernel.collision.ccd import finish_body_move
from cython.cimports.velora_core.kernel.islands.islands import island_body, round_of
from cython.cimports.velora_core.kernel.joints.results import store_joints, sum_joint_residuals
from cython.cimports.velora_core.kernel.solver.adaptive_substeps import (
    check_convergence,
    choose_start_level,
    clear_residuals,
)
from cython.cimports.velora_core.kernel.solver.multirate import (
    coarsening_of,
    may_be_multirate,
    measure_demands,
)
from cython.cimports.velora_core.kernel.solver.prepare_round import prepare_round
from cython.cimports.velora_core.kernel.solver.results import plan_depenetration, store_bodies
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.solver import (
    LANES,
    ROUND_KINDS,
    ConstraintRef,
    IslandRef,
    ResidualRef,
    SolverRef,
    constraint_at,
    is_accepted,
    parallel_for_solver,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.solver import (
    IMPACT_ACCELERATION,
)
from cython.cimports.velora_core.kernel.tuning import BATCH_GRAIN, BODY_GRAIN


def solve_job(solver: SolverRef) -> cython.void:
    """Move the bodies of the solver's islands through the step."""
    world: WorldRef = world_of(solver)
    waiting: uint64_t = 0  # a bit for each round
    index: cython.int
    for index in range(solver.first_island, solver.end_island):
        island: IslandRef = world.islands.ref(index)
        if island.pair_count + island.joint_count == 0:
            island.substep_level = -1
            body: BodyRef = island_body(world, island, 0)
            body.substep_level = body.low_error_steps = body.demand = 0
            body.contact_damping = body.is_clamped = 0
            integrate_free_body(world, body)
            finish_body_move(world, world.island_bodies[island.first_body])
        else:
            choose_start_level(world, island)
            waiting |= _plan_round(world, island)
    while waiting:
        solver.round = lowest_bit(waiting)
        solver.substep_level = solver.round // ROUND_KINDS
        solver.coarsening = solver.round % ROUND_KINDS * (solver.round % ROUND_KINDS > 1)
        waiting &= waiting - 1
        waiting |= _solve_round(solver)


def _plan_round(world: WorldRef, island: IslandRef) -> uint64_t:
    """Returns the bit of the island's round."""
    island.coarsening = coarsening_of(world, island)
    return cython.cast(uint64_t, 1) << round_of(island)


def _solve_round(solver: SolverRef) -> uint64_t:
    """Returns the bits of the rounds in which its islands are to be solved again."""
    world: WorldRef = world_of(solver)
    prepare_round(solver)
    world.run_substeps(solver)
    _sum_contact_residuals(solver)
    sum_joint_residuals(solver)
    index: cython.int
    for index in range(solver.floor_constraints.size()):
        world.islands[solver.floor_constraints[index].island].supported |= (
            solver.floor_constraints[index].lift > 0
        )
    solver.delta_energy.resize(solver.members.size())
    solver.had_impact.resize(solver.members.size())
    parallel_for_solver(
        solver.pool, _measure_delta_energy, solver, 0, solver.members.size(), BODY_GRAIN
    )
    has_demands: cython.bint = False
    island: IslandRef
    for index in solver.islands:
        island = world.islands.ref(index)
        check_convergence(solver, island)
        has_demands |= may_be_multirate(world, island)
    if has_demands:
        measure_demands(solver)
    world.store_contact_forces(solver)
    parallel_for_solver(
        solver.pool, store_joints, solver, 0, solver.joints.batch_count, BATCH_GRAIN
    )
    plan_depenetration(solver)
    parallel_for_solver(solver.pool, store_bodies, solver, 0, solver.members.size(), BODY_GRAIN)
    rounds: uint64_t = 0
    for index in solver.islands:
        island = world.islands.ref(index)
        if is_accepted(solver, island) or island.substep_level < 0:
            island.substep_level = -1
        else:
            island.is_rejected = False
            clear_residuals(island)
            rounds |= _plan_round(world, island)
    return rounds


def _sum_contact_residuals(solver: SolverRef) -> cython.void:
    """Add each manifold's residual to its island's, and note the bodies that it clamps."""
    solver.is_clamped.fill(solver.velocity.size(), False)
    index: cython.int
    lane: cython.int
    below: cython.int
    for index in range(solver.manifolds.batch_count):
        residual: ResidualRef = solver.residuals.ref(index)
        # A coarse contact counts with the error that it would have at the island's level.
        scale: float = 1.0 / (1 << 2 * solver.coarsening * (index < solver.manifolds.coarse_count))
        for lane in range(LANES):
            if residual.islands[lane] < 0:
                break
            island: IslandRef = world_of(solver).islands.ref(residual.islands[lane])
            if (residual.clamps_a | residual.clamps_b) >> lane & 1:
                contact: ConstraintRef = constraint_at(
                    cython.address(solver.manifolds), index, lane
                )
                solver.is_clamped[contact.row_a] |= residual.clamps_a >> lane & 1
                solver.is_clamped[contact.row_b] |= residual.clamps_b >> lane & 1
            island.impulse_energy += residual.impulse_energy.get(lane)
            island.max_load = max(island.max_load, residual.load.get(lane))
            island.supported |= residual.support.get(lane) > 0
            if solver.bounced:
                island.time_left = min(island.time_left, residual.time_left.get(lane))
            island.total_load += residual.load.get(lane)
            if scale < 1:
                island.coarse_error = max(island.coarse_error, residual.max_error[0].get(lane))
            for below in range(2):
                island.sag[below] += residual.sag[below].get(lane) * scale
                island.max_error[below] = max(
                    island.max_error[below], residual.max_error[below].get(lane) * scale
                )


def _measure_delta_energy(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """For each body: m dv^2 + dw . I dw, where dv and dw are what constraints did in this step."""
    world: WorldRef = world_of(solver)
    index: cython.int
    for index in range(first, end):
        body: BodyRef = world.bodies.ref(solver.members[index])
        linear: Vec3 = solver.velocity[body.row].linear() - body.velocity
        linear -= acceleration_of(world, body) * world.dt
        angular: Vec3 = solver.velocity[body.row].angular() - body.angular_velocity
        angular = body.pose.rotation.apply_inverse(angular)
        turning: float = angular.dot(body.inertia.apply(angular))
        solver.delta_energy[index] = body.mass * linear.length_squared() + turning
        impact_speed: float = (
            IMPACT_ACCELERATION
            * world.dt
            * world.islands[world.island_of[solver.members[index]]].gravity
        )
        solver.had_impact[index] = (
            solver.delta_energy[index] > body.mass * impact_speed * impact_speed
        )
