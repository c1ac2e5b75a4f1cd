"""Packs joints into SIMD batches, and likewise the bodies that they connect."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Mat3, Quat, Sym3, Vec3, splat3, vec3
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideSymRef,
    row,
    row_offset,
    set_lane,
    set_mask,
    wide,
)
from cython.cimports.velora_core.kernel.bodies.integration import (
    gyroscopic_acceleration,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at, towing_velocity
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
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
from cython.cimports.velora_core.kernel.tolerances.joints import ROUNDING_SHARE
from cython.cimports.velora_core.kernel.tolerances.turning import (
    MAX_FOLLOWED_TURN,
    MIN_GYROSCOPIC_CHANGE,
)
from cython.cimports.velora_core.kernel.tuning import BATCH_GRAIN


def add_joint_constraint(solver: SolverRef, slot: cython.int, island: cython.int) -> cython.void:
    """Add a joint to the constraint graph. Its `bucket` says how much work it is, from 0 to 3."""
    joint: JointRef = world_of(solver).joints.ref(slot)
    constraint: ConstraintRef = solver.joints.constraints.add()
    constraint.item, constraint.island = slot, island
    constraint.row_a, constraint.row_b = (
        _rotated_row(solver, joint.a),
        _rotated_row(solver, joint.b),
    )
    if joint.features & ANGULAR:
        constraint.bucket = 3 if joint.features & SWING_TWIST else 2
    else:
        constraint.bucket = joint.features != BALL_JOINT


def _rotated_row(solver: SolverRef, slot: cython.int) -> cython.int:
    """The row of a joint's body. A body that moves is also listed to be rotated in each substep."""
    body: BodyRef = body_at(world_of(solver), slot)
    place: cython.int = body.row
    if body.kind == DYNAMIC:
        if body.rotation_index:
            return place
        body.rotation_index = solver.rotated_bodies.size() + 1
    elif body.awake:
        place = add_kinematic_row(solver, body)
        solver.velocity[place] = row(
            towing_velocity(world_of(solver), slot), 0, body.angular_velocity
        )
    else:
        return FIXED_ROW
    solver.rotated_bodies.append(slot)
    solver.rotated_rows.append(place)
    return place


def rotate_if_gyroscopic(solver: SolverRef, slot: cython.int) -> cython.void:
    """List a body with a moving contact to be rotated in each substep, if it precesses.

    Its contacts must feel its gyroscopic term. Added after the step, that would drive it into them.
    """
    body: BodyRef = world_of(solver).bodies.ref(slot)
    if body.kind != DYNAMIC or body.rotation_index or body.rotation_locked:
        return
    if solver.coarsening > 0 and solver.is_fine[body.row]:
        return  # its velocity at the end of a coarse substep is not the one that it turned with
    omega: Vec3 = body.pose.rotation.apply_inverse(body.angular_velocity)
    dt: float = world_of(solver).dt
    turn: float = omega.length() * dt
    change: float = gyroscopic_acceleration(body, omega).length() * dt * dt
    if turn < MAX_FOLLOWED_TURN and change > MIN_GYROSCOPIC_CHANGE * turn:
        _rotated_row(solver, slot)


def batch_joints(solver: SolverRef) -> cython.void:
    color_and_batch(solver, cython.address(solver.joints))
    batches: cython.int = solver.joints.batch_count
    solver.rotation_batch_count = 0
    if solver.rotated_bodies.size() == 0:
        return
    solver.delta_rotation.fill(solver.velocity.size(), row(splat3(0), 1, splat3(0)))
    solver.world_inverse_inertia.fill(solver.velocity.size(), wide(0))
    rotation_batches: cython.int = (solver.rotated_bodies.size() + LANES - 1) // LANES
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
    for index in range(first * LANES, min(end * LANES, solver.rotated_bodies.size())):
        batch: RotationBatchRef = rotation_batch(solver, index // LANES)
        lane: cython.int = index % LANES
        batch.rows[lane] = row_offset(solver.rotated_rows[index])
        body: BodyRef = world_of(solver).bodies.ref(solver.rotated_bodies[index])
        if body.kind != DYNAMIC:
            continue
        _set_symmetric(cython.address(batch.inverse_inertia), lane, world_inverse_inertia(body))
        if not body.rotation_locked:
            axes: Mat3 = body.pose.rotation.matrix()
            _set_symmetric(cython.address(batch.inertia), lane, axes.transform(body.inertia))
            last: Vec3 = body.gyroscopic
            if last.length_squared() == 0:
                last = gyroscopic_acceleration(body, axes.apply_inverse(body.angular_velocity))
            least: float = ROUNDING_SHARE * body.angular_velocity.length_squared()
            set_lane(cython.address(batch.gyroscopic), lane, axes.apply(last).flushed(least))
            set_mask(cython.address(batch.rotates_freely), lane)
            if solver.manifolds.batch_count > 0:
                # Contacts take the inertia, like their Jacobians, at the mean time.
                turn: Quat = quat_exp(body.angular_velocity * solver.mean_time)
                axes = (turn * body.pose.rotation).matrix()
                solver.inverse_mass[body.row] = mass_row(body, axes.transform(body.inverse_inertia))


def mass_row(body: BodyRef, inverse: Sym3) -> Wide:
    """A row of `Solver.inverse_mass`, from the inverse inertia in world axes."""
    diagonal: Vec3 = vec3(inverse.xx, inverse.yy, inverse.zz)
    return row(diagonal, 1 / body.mass, vec3(inverse.xy, inverse.xz, inverse.yz))


def _set_symmetric(target: WideSymRef, lane: cython.int, matrix: Sym3) -> cython.void:
    target.xx.set(lane, matrix.xx)
    target.yy.set(lane, matrix.yy)
    target.zz.set(lane, matrix.zz)
    least: float = ROUNDING_SHARE * (matrix.xx + matrix.yy + matrix.zz)
    products: Vec3 = vec3(matrix.xy, matrix.xz, matrix.yz).flushed(least)
    target.xy.set(lane, products.x)
    target.xz.set(lane, products.y)
    target.yz.set(lane, products.z)
