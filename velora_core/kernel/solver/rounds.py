"""Solves a job in rounds: all its islands of one substep level together, from the lowest up.

An island whose error is too large is solved again in a later round: see adaptive_substeps.py.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.bodies.integration import (
    acceleration_of,
    integrate_free_body,
)
from cython.cimports.velora_core.kernel.collision.ccd import finish_body_move
from cython.cimports.velora_core.kernel.islands.islands import is_in_round, island_body
from cython.cimports.velora_core.kernel.joints.results import store_joints, sum_joint_residuals
from cython.cimports.velora_core.kernel.solver.adaptive_substeps import (
    check_convergence,
    choose_start_level,
)
from cython.cimports.velora_core.kernel.solver.prepare_round import prepare_round
from cython.cimports.velora_core.kernel.solver.results import plan_depenetration, store_bodies
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.solver import (
    LANES,
    ConstraintRef,
    IslandRef,
    ResidualRef,
    SolverRef,
    constraint_at,
    parallel_for_solver,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.solver import (
    IMPACT_ACCELERATION,
    MAX_SUBSTEP_LEVEL,
)
from cython.cimports.velora_core.kernel.tuning import BATCH_GRAIN, BODY_GRAIN


def solve_job(solver: SolverRef) -> cython.void:
    """Move the bodies of the solver's islands through the step."""
    world: WorldRef = world_of(solver)
    waiting: cython.int = 0
    index: cython.int
    for index in range(solver.first_island, solver.end_island):
        island: IslandRef = world.islands.ref(index)
        if island.pair_count + island.joint_count == 0:
            island.substep_level = -1
            body: BodyRef = island_body(world, island, 0)
            body.substep_level = body.low_error_steps = 0
            body.contact_damping = body.is_clamped = 0
            integrate_free_body(world, body)
            finish_body_move(world, world.island_bodies[island.first_body])
        else:
            choose_start_level(world, island)
            waiting |= _round_of(island)
    for index in range(2 * (MAX_SUBSTEP_LEVEL + 1)):
        if waiting >> index & 1:
            solver.substep_level = index // 2
            waiting |= _solve_round(solver, index % 2)


def _round_of(island: IslandRef) -> cython.int:
    """The bit of the island's round. Each substep level has two: without joints, and with them."""
    return 1 << (2 * island.substep_level + (island.joint_count > 0))


def _solve_round(solver: SolverRef, jointed: cython.bint) -> cython.int:
    """Returns the bits of the rounds that its islands are now in."""
    world: WorldRef = world_of(solver)
    prepare_round(solver, jointed)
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
    rounds: cython.int = 0
    for index in range(solver.first_island, solver.end_island):
        island: IslandRef = world.islands.ref(index)
        if is_in_round(island, solver.substep_level, jointed):
            check_convergence(solver, island)
            rounds |= _round_of(island) if island.substep_level >= 0 else 0
    world.store_contact_forces(solver)
    parallel_for_solver(
        solver.pool, store_joints, solver, 0, solver.joints.batch_count, BATCH_GRAIN
    )
    plan_depenetration(solver)
    parallel_for_solver(solver.pool, store_bodies, solver, 0, solver.members.size(), BODY_GRAIN)
    return rounds


def _sum_contact_residuals(solver: SolverRef) -> cython.void:
    """Add each manifold's residual to its island's, and note the bodies that it clamps."""
    solver.is_clamped.fill(solver.velocity.size(), False)
    index: cython.int
    lane: cython.int
    below: cython.int
    for index in range(solver.manifolds.batch_count):
        residual: ResidualRef = solver.residuals.ref(index)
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
            for below in range(2):
                island.sag[below] += residual.sag[below].get(lane)
                island.max_error[below] = max(
                    island.max_error[below], residual.max_error[below].get(lane)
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
