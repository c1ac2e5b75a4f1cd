"""Copies a solution back from the joint batches: residuals, forces, and jointed bodies' poses."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, quat, splat3
from cython.cimports.velora_core.kernel.base.simd import (
    LanePointers,
    LanePointersRef,
    Wide,
    WideQuatRef,
    get_lane,
    wide,
)
from cython.cimports.velora_core.kernel.bodies.integration import integrate_position
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at
from cython.cimports.velora_core.kernel.islands.islands import island_body
from cython.cimports.velora_core.kernel.joints.batches import (
    JointBatchRef,
    RotationBatchRef,
    joint_batch,
    rotation_batch,
)
from cython.cimports.velora_core.kernel.joints.editing import reset_joint_cache
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.joints import (
    BREAKABLE,
    CACHE_SIZE,
    SWING_TWIST,
    TWIST,
    Joint,
    JointRef,
)
from cython.cimports.velora_core.kernel.state.solver import (
    LANES,
    ConstraintRef,
    IslandRef,
    SolverRef,
    constraint_at,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.joints import MAX_JOINT_SAG, UNBOUNDED


def sum_joint_residuals(solver: SolverRef) -> cython.void:
    """Add each joint's residual to its island's. The level below has four times the error."""
    index: cython.int
    lane: cython.int
    for index in range(solver.joints.batch_count):
        batch: JointBatchRef = joint_batch(solver, index)
        solver.any_broken |= batch.features & BREAKABLE != 0 and batch.broken.any()
        for lane in range(LANES):
            constraint: ConstraintRef = constraint_at(cython.address(solver.joints), index, lane)
            if constraint:
                _add_residual(world_of(solver), batch, lane, constraint)


def _add_residual(
    world: WorldRef, batch: JointBatchRef, lane: cython.int, constraint: ConstraintRef
) -> cython.void:
    island: IslandRef = world.islands.ref(constraint.island)
    load: float = batch.residual.load.get(lane)
    error: float = batch.residual.error.get(lane)
    sag: float = batch.residual.sag.get(lane) / (MAX_JOINT_SAG * constraint.size)
    island.impulse_energy += batch.residual.impulse_energy.get(lane)
    island.max_load = max(island.max_load, load)
    island.sag[0] += sag
    island.sag[1] += 4 * sag
    island.max_error[0] = max(island.max_error[0], error)
    island.max_error[1] = max(island.max_error[1], 4 * error)
    if load > 0 and not island.supported:
        joint: JointRef = world.joints.ref(constraint.item)
        island.supported = (
            body_at(world, joint.a).kind != DYNAMIC or world.bodies[joint.b].kind != DYNAMIC
        )


def store_joints(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """Write back the joints whose islands were accepted."""
    world: WorldRef = world_of(solver)
    index: cython.int
    lane: cython.int
    joints: LanePointers
    discarded: Joint
    for index in range(first, end):
        batch: JointBatchRef = joint_batch(solver, index)
        for lane in range(LANES):
            constraint: ConstraintRef = constraint_at(cython.address(solver.joints), index, lane)
            joints.set(lane, cython.address(discarded))
            if (
                constraint
                and world.islands[constraint.island].substep_level == solver.substep_level
            ):
                joints.set(lane, world.joints.ref(constraint.item))
                _store_joint(solver, batch, lane, world.joints.ref(constraint.item))
        _store_cache(solver, batch, cython.address(joints))


def _store_cache(solver: SolverRef, batch: JointBatchRef, joints: LanePointersRef) -> cython.void:
    first: JointRef = cython.cast(JointRef, joints.first())
    cache: WideQuatRef = cython.cast(
        WideQuatRef, cython.address(batch.kept) if solver.bounced else cython.address(batch.cache)
    )
    index: cython.int
    for index in range(CACHE_SIZE // 4):
        joints.write(first.cache + 4 * index, cache[index].scaled(wide(1 / solver.h)))
    for index in range(2):
        joints.write(first.slack + 4 * index, cython.cast(WideQuatRef, batch.slack)[index])


def _store_joint(
    solver: SolverRef, batch: JointBatchRef, lane: cython.int, joint: JointRef
) -> cython.void:
    world: WorldRef = world_of(solver)
    joint.substep = solver.h
    if joint.features & SWING_TWIST:
        joint.twist += batch.position[TWIST].get(lane)
    joint.force = get_lane(cython.address(batch.force), lane) * (1 / world.dt)
    joint.torque = get_lane(cython.address(batch.torque), lane) * (1 / world.dt)
    if joint.features & BREAKABLE and batch.broken.get(lane) != 0:
        joint.broken = True
        joint.force = get_lane(cython.address(batch.break_force), lane)
        joint.torque = get_lane(cython.address(batch.break_torque), lane)


def move_rotated_body(solver: SolverRef, body: BodyRef, motion: Vec3) -> cython.void:
    world: WorldRef = world_of(solver)
    batch: RotationBatchRef = rotation_batch(solver, (body.rotation_index - 1) // LANES)
    gyroscopic: Vec3 = get_lane(cython.address(batch.gyroscopic), (body.rotation_index - 1) % LANES)
    body.gyroscopic = body.pose.rotation.apply_inverse(gyroscopic)
    turn: Vec3 = solver.displacement[body.row].angular()
    integrate_position(world, body, motion, turn, solved_turn(solver, body) * body.pose.rotation)


def solved_turn(solver: SolverRef, body: BodyRef) -> Quat:
    """The step's rotation of a body that has a `rotation_index`."""
    turn: Wide = solver.delta_rotation[body.row]
    return quat(turn.linear(), turn.get(3))


def has_diverged(solver: SolverRef, island: IslandRef) -> cython.bint:
    """Whether the solution has overflowed, as it can when joints of unlimited force contradict each
    other.
    """
    total: Wide = wide(0)
    row: cython.int
    for row in range(island.first_row, island.first_row + island.body_count):
        total += solver.velocity[row].abs() + solver.displacement[row].abs()
    return (
        not total.linear().length_squared() + total.angular().length_squared()
        < UNBOUNDED * UNBOUNDED
    )


def discard_solution(world: WorldRef, island: IslandRef) -> cython.void:
    """Leave the island's bodies at rest where they were, and reset its joints."""
    island.substep_level = -1
    index: cython.int
    for index in range(island.body_count):
        body: BodyRef = island_body(world, island, index)
        body.velocity = body.angular_velocity = body.delta_rotation = body.gyroscopic = splat3(0)
        body.previous, body.fast = body.pose, False
    for index in range(island.first_joint, island.first_joint + island.joint_count):
        reset_joint_cache(world.joints.ref(world.island_joints[index]))
