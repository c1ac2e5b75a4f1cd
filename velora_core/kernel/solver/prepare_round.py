"""Prepares a round of the solver: a row for each body, and a batch and lane for each constraint."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3
from cython.cimports.velora_core.kernel.base.simd import Wide, WideRef, row, wide
from cython.cimports.velora_core.kernel.base.threads import prefetch_write
from cython.cimports.velora_core.kernel.bodies.integration import (
    acceleration_of,
    angular_acceleration_of,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.bodies.joint_graph import are_jointed
from cython.cimports.velora_core.kernel.geometry.series import drag_factors
from cython.cimports.velora_core.kernel.islands.graph_coloring import (
    add_kinematic_row,
    color_and_batch,
)
from cython.cimports.velora_core.kernel.islands.island_splitter import split_island
from cython.cimports.velora_core.kernel.islands.islands import round_of
from cython.cimports.velora_core.kernel.joints.batching import (
    add_joint_constraint,
    batch_joints,
    mass_row,
    rotate_if_gyroscopic,
)
from cython.cimports.velora_core.kernel.solver.contact_motion import find_contact_motions
from cython.cimports.velora_core.kernel.solver.ground import add_floor_constraint
from cython.cimports.velora_core.kernel.solver.multirate import is_fine_pair, list_fine_rows
from cython.cimports.velora_core.kernel.state.bodies import AWAKE, BodyRef
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.solver import (
    FIRST_ROW,
    FIXED_ROW,
    ConstraintRef,
    ContactBatch,
    ContactBatchRef,
    IslandRef,
    SolverRef,
    constraint_at,
    parallel_for_solver,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.bodies import MIN_SPEED
from cython.cimports.velora_core.kernel.tuning import BODY_GRAIN


def prepare_round(solver: SolverRef) -> cython.void:
    world: WorldRef = world_of(solver)
    level: cython.int = solver.substep_level - solver.coarsening - world.collision_level
    solver.substeps = world.substeps << level
    solver.h = world.dt / solver.substeps
    solver.gain_rate = 1 / solver.h
    solver.mean_time = 0.5 * (world.dt - solver.h)
    solver.moving_constraints.clear()
    solver.up = world.up.longest_axis()
    solver.manifolds.constraints.clear()
    solver.joints.constraints.clear()
    solver.rotated_bodies.clear()
    solver.rotated_rows.clear()
    solver.floor_constraints.clear()
    _prepare_rows(solver)
    index: cython.int
    entry: cython.int
    if world.needs_ground:
        for index in solver.members:
            add_floor_constraint(solver, world.bodies.ref(index))
    for index in solver.islands:
        island: IslandRef = world.islands.ref(index)
        for entry in range(island.first_pair, island.first_pair + island.pair_count):
            _add_manifolds(solver, world.island_pairs[entry], index)
        for entry in range(island.first_joint, island.first_joint + island.joint_count):
            add_joint_constraint(solver, world.island_joints[entry], index)
    list_fine_rows(solver)
    _prepare_contact_motions(solver)
    solver.displacement.fill(solver.velocity.size(), wide(0))
    solver.free_velocity.resize(solver.velocity.size())
    color_and_batch(solver, cython.address(solver.manifolds))
    _allocate_batches(solver)
    batch_joints(solver)


def _prepare_rows(solver: SolverRef) -> cython.void:
    world: WorldRef = world_of(solver)
    solver.members.clear()
    solver.islands.clear()
    solver.locked = False
    index: cython.int
    entry: cython.int
    for index in range(solver.first_island, solver.end_island):
        island: IslandRef = world.islands.ref(index)
        if round_of(island) == solver.round:
            solver.islands.append(index)
            solver.locked |= island.locked
            island.first_row = FIRST_ROW + solver.members.size()
            if solver.split_depth:
                split_island(solver, island)
            else:
                for entry in range(island.first_body, island.first_body + island.body_count):
                    solver.members.append(world.island_bodies[entry])
    for index in range(solver.members.size()):
        world.row_of[solver.members[index]] = FIRST_ROW + index
    rows: cython.int = FIRST_ROW + solver.members.size()
    solver.velocity.resize(rows)
    solver.decay.resize(rows)
    solver.gain.resize(rows)
    solver.inverse_mass.resize(rows)
    solver.linear_factor.resize(rows)
    parallel_for_solver(solver.pool, _fill_rows, solver, 0, solver.members.size(), BODY_GRAIN)


def _fill_rows(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    world: WorldRef = world_of(solver)
    drag: float = -1  # the drag factors are reused, as most bodies have the same
    angular_drag: float = -1
    linear: Vec3
    angular: Vec3
    index: cython.int
    for index in range(first, end):
        if index + 6 < end:
            upcoming: BodyRef = world.bodies.ref(solver.members[index + 6])
            prefetch_write(upcoming, cython.address(upcoming.depenetration))
        body: BodyRef = world.bodies.ref(solver.members[index])
        body.row, body.rotation_index = FIRST_ROW + index, 0
        if body.drag != drag or body.angular_drag != angular_drag:
            drag, angular_drag = body.drag, body.angular_drag
            linear, angular = drag_factors(drag * solver.h), drag_factors(angular_drag * solver.h)
        solver.linear_factor[body.row] = row(body.linear_factor, 0, splat3(0))
        solver.velocity[body.row] = row(body.velocity, 0, body.angular_velocity).flushed(
            wide(MIN_SPEED)
        )
        solver.decay[body.row] = row(splat3(linear.x), 0, splat3(angular.x))
        solver.gain[body.row] = row(
            acceleration_of(world, body) * (solver.h * linear.y),
            0,
            angular_acceleration_of(body) * (solver.h * angular.y),
        )
        solver.inverse_mass[body.row] = mass_row(body, world_inverse_inertia(body))


def _add_manifolds(solver: SolverRef, pair_index: cython.int, island: cython.int) -> cython.void:
    world: WorldRef = world_of(solver)
    pair: PairRef = world.pairs.ref(pair_index)
    if pair.initial_overlap and are_jointed(
        world, world.colliders[pair.a].owner, world.colliders[pair.b].owner
    ):
        return  # separating them would fight their joint with ever more force
    index: cython.int
    for index in range(pair.manifold_count):
        constraint: ConstraintRef = solver.manifolds.constraints.add()
        constraint.item, constraint.manifold, constraint.island = pair_index, index, island
        constraint.row_a = _row_for(solver, pair.body_a, pair.a_dynamic)
        constraint.row_b = _row_for(solver, pair.body_b, pair.b_dynamic)
        constraint.initial_overlap = pair.initial_overlap
        constraint.is_fine = is_fine_pair(solver, pair)
        constraint.bucket = 4 - (pair.point_counts >> 4 * index & 15)
        constraint.motion = solver.moving_constraints.size() if pair.has_motion else -1
        if pair.has_motion:
            solver.moving_constraints.append(solver.manifolds.constraints.size() - 1)


def _prepare_contact_motions(solver: SolverRef) -> cython.void:
    world: WorldRef = world_of(solver)
    count: cython.int = solver.moving_constraints.size()
    solver.motions.reserve_scratch(count)
    parallel_for_solver(solver.pool, find_contact_motions, solver, 0, count, BODY_GRAIN)
    index: cython.int
    for index in solver.moving_constraints:
        pair: PairRef = world.pairs.ref(solver.manifolds.constraints[index].item)
        if world.colliders[pair.a].turn > 0:
            rotate_if_gyroscopic(solver, pair.body_a)
        if world.colliders[pair.b].turn > 0:
            rotate_if_gyroscopic(solver, pair.body_b)


def _row_for(solver: SolverRef, slot: cython.int, dynamic: cython.bint) -> cython.int:
    world: WorldRef = world_of(solver)
    if dynamic:
        return world.row_of[slot]
    if world.body_flags[slot] & AWAKE:
        return add_kinematic_row(solver, world.bodies.ref(slot))
    return FIXED_ROW


def _allocate_batches(solver: SolverRef) -> cython.void:
    """Lay the contact batches end to end. One of single points omits the fields for more points."""
    sample: ContactBatch
    batch: ContactBatchRef = cython.address(sample)
    whole: cython.int = cython.sizeof(ContactBatch) // cython.sizeof(Wide)
    short: cython.int = cython.cast(WideRef, cython.address(batch.point[1])) - cython.cast(
        WideRef, batch
    )
    solver.batch_starts.resize(solver.manifolds.batch_count)
    room: cython.int = 0
    index: cython.int
    for index in range(solver.manifolds.batch_count):
        solver.batch_starts[index] = room
        has_one: cython.bint = (
            constraint_at(cython.address(solver.manifolds), index, 0).bucket & 3 == 3
        )
        room += short if has_one else whole
    solver.batch_storage.reserve_scratch(room)
    solver.residuals.reserve_scratch(solver.manifolds.batch_count)
