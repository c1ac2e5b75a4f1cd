"""Packs joints into SIMD batches, and likewise the bodies that they connect."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Mat3, Sym3, splat3
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    row,
    row_offset,
    set_lane,
    set_mask,
    wide,
)
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at, towing_velocity
from cython.cimports.velora_core.kernel.islands.graph_coloring import (
    add_kinematic_row,
    color_and_batch,
)
from cython.cimports.velora_core.kernel.joints.batches import (
    BALL_JOINT,
    JointBatch,
    RotationBatch,
    RotationBatchRef,
    rotation_batch,
)
from cython.cimports.velora_core.kernel.joints.prepare_joints import prepare_joints
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.joints import ANGULAR, SWING_TWIST, JointRef
from cython.cimports.velora_core.kernel.state.solver import (
    FIXED_ROW,
    LANES,
    ConstraintRef,
    SolverRef,
    parallel_for_solver,
)
from cython.cimports.velora_core.kernel.state.world import world_of
from cython.cimports.velora_core.kernel.tuning import BATCH_GRAIN


def add_joint_constraint(solver: SolverRef, slot: cython.int, island: cython.int) -> cython.void:
    """Add a joint to the constraint graph. Its kind says how much work it is, from 0 to 3."""
    joint: JointRef = world_of(solver).joints.ref(slot)
    constraint: ConstraintRef = solver.joints.constraints.add()
    constraint.item, constraint.island = slot, island
    constraint.row_a, constraint.row_b = (
        _jointed_row(solver, joint.a),
        _jointed_row(solver, joint.b),
    )
    if joint.features & ANGULAR:
        constraint.bucket = 3 if joint.features & SWING_TWIST else 2
    else:
        constraint.bucket = joint.features != BALL_JOINT


def _jointed_row(solver: SolverRef, slot: cython.int) -> cython.int:
    """The row of a joint's body. A body that moves is also listed to be rotated in each substep."""
    body: BodyRef = body_at(world_of(solver), slot)
    place: cython.int = body.row
    if body.kind == DYNAMIC:
        if body.jointed_index:
            return place
        body.jointed_index = solver.jointed_bodies.size() + 1
    elif body.awake:
        place = add_kinematic_row(solver, body)
        solver.velocity[place] = row(
            towing_velocity(world_of(solver), slot), 0, body.angular_velocity
        )
    else:
        return FIXED_ROW
    solver.jointed_bodies.append(slot)
    solver.jointed_rows.append(place)
    return place


def batch_joints(solver: SolverRef) -> cython.void:
    color_and_batch(solver, cython.address(solver.joints))
    batches: cython.int = solver.joints.batch_count
    if batches == 0:
        return
    solver.delta_rotation.fill(solver.velocity.size(), row(splat3(0), 1, splat3(0)))
    solver.world_inverse_inertia.fill(solver.velocity.size(), wide(0))
    rotation_batches: cython.int = (solver.jointed_bodies.size() + LANES - 1) // LANES
    solver.rotation_batch_count = rotation_batches
    solver.rotation_storage.reserve_scratch(
        rotation_batches * (cython.sizeof(RotationBatch) // cython.sizeof(Wide))
    )
    solver.joint_storage.reserve_scratch(
        batches * (cython.sizeof(JointBatch) // cython.sizeof(Wide))
    )
    parallel_for_solver(
        solver.pool, _fill_rotation_batches, solver, 0, rotation_batches, BATCH_GRAIN
    )
    parallel_for_solver(solver.pool, prepare_joints, solver, 0, batches, BATCH_GRAIN)


def _fill_rotation_batches(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    memset(rotation_batch(solver, first), 0, (end - first) * cython.sizeof(RotationBatch))
    index: cython.int
    for index in range(first * LANES, min(end * LANES, solver.jointed_bodies.size())):
        batch: RotationBatchRef = rotation_batch(solver, index // LANES)
        lane: cython.int = index % LANES
        batch.rows[lane] = row_offset(solver.jointed_rows[index])
        body: BodyRef = world_of(solver).bodies.ref(solver.jointed_bodies[index])
        if body.kind == DYNAMIC and not body.rotation_locked:
            axes: Mat3 = body.pose.rotation.matrix()
            inertia: Sym3 = axes.transform(body.inertia)
            batch.inertia.xx.set(lane, inertia.xx)
            batch.inertia.yy.set(lane, inertia.yy)
            batch.inertia.zz.set(lane, inertia.zz)
            batch.inertia.xy.set(lane, inertia.xy)
            batch.inertia.xz.set(lane, inertia.xz)
            batch.inertia.yz.set(lane, inertia.yz)
            set_lane(cython.address(batch.gyroscopic), lane, axes.apply(body.gyroscopic))
            set_mask(cython.address(batch.rotates_freely), lane)
