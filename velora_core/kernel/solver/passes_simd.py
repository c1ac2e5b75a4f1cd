"""One Gauss-Seidel pass over a round's joints, contacts and floors."""

import cython
from cython.cimports.velora_core.kernel.joints.solve_joints_simd import solve_joints
from cython.cimports.velora_core.kernel.solver.parallel_passes_simd import run_in_partition_order
from cython.cimports.velora_core.kernel.state.solver import (
    FloorConstraintRef,
    SolverRef,
    SolverTask,
)


def run_pass(solver: SolverRef, stage: cython.int, over_contacts: SolverTask) -> cython.void:
    """One Gauss-Seidel pass: joints, then contacts, then floors."""
    pass_over_joints(solver, stage)
    run_in_partition_order(solver, cython.address(solver.manifolds), over_contacts)
    _solve_floors(solver)


def pass_over_joints(solver: SolverRef, stage: cython.int) -> cython.void:
    if solver.joints.batch_count > 0:
        solver.stage = stage
        run_in_partition_order(solver, cython.address(solver.joints), solve_joints)


def warm_start_floors(solver: SolverRef) -> cython.void:
    index: cython.int
    for index in range(solver.floor_constraints.size()):
        floor: FloorConstraintRef = solver.floor_constraints.ref(index)
        speed: float = solver.velocity[floor.row].get(solver.up)
        solver.velocity[floor.row].set(solver.up, speed + floor.lift)
    _solve_floors(solver)


def _solve_floors(solver: SolverRef) -> cython.void:
    """Keep v_up >= -gap / h for each body near its floor, with a lift that is never negative."""
    index: cython.int
    for index in range(solver.floor_constraints.size()):
        floor: FloorConstraintRef = solver.floor_constraints.ref(index)
        gap: float = max(0.0, floor.gap + solver.displacement[floor.row].get(solver.up))
        free_speed: float = solver.velocity[floor.row].get(solver.up) - floor.lift
        floor.lift = max(0.0, -gap * solver.gap_rate - free_speed)
        solver.velocity[floor.row].set(solver.up, free_speed + floor.lift)
