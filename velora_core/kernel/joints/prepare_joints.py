"""Loads eight joints into a batch, as they are at the start of the step."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, vec3
from cython.cimports.velora_core.kernel.base.simd import (
    LanePointers,
    LanePointersRef,
    WideQuatRef,
    row_offset,
    set_lane,
    set_mask,
    wide,
)
from cython.cimports.velora_core.kernel.base.threads import prefetch
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.joints.batches import (
    BALL_JOINT,
    WELD,
    JointBatch,
    JointBatchRef,
    WideGainsRef,
    joint_batch,
)
from cython.cimports.velora_core.kernel.joints.editing import reset_joint_cache
from cython.cimports.velora_core.kernel.joints.swing_twist import expected_twist, swing_twist_angles
from cython.cimports.velora_core.kernel.joints.yielding import is_unlimited_motor
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.joints import (
    AXES,
    BREAKABLE,
    CACHE_SIZE,
    CONE_LIMIT,
    DRIVEN,
    FRAME_AXES,
    LIMITED,
    LOCKED,
    RADIAL,
    SLERP_DRIVE,
    SWING_TWIST,
    TARGET,
    TWIST,
    AxisRef,
    GainsRef,
    Joint,
    JointRef,
)
from cython.cimports.velora_core.kernel.state.solver import (
    FIXED_ROW,
    LANES,
    ConstraintRef,
    IslandRef,
    SolverRef,
    constraint_at,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.joints import (
    MAX_JOINT_SAG,
    MAX_JOINT_SIZE,
    MAX_JOINT_STRETCH,
    MIN_JOINT_GAP,
    MOTOR_STALL_FRACTION,
    ROUNDING_SHARE,
    UNBOUNDED,
    UNLIMITED,
    WELD_DAMPING_SCALE,
)
from cython.cimports.velora_core.kernel.tolerances.solver import (
    MAX_SAG,
    MIN_SAG_RATIO,
    PUSH_OUT_SPEED,
    STIFFNESS,
)


def prepare_joints(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    lane: cython.int
    constraint: ConstraintRef
    joints: LanePointers
    blank: Joint
    reset_joint_cache(cython.address(blank))
    for index in range(first, end):
        batch: JointBatchRef = joint_batch(solver, index)
        batch.features = 0
        for lane in range(LANES):
            constraint = constraint_at(cython.address(solver.joints), index, lane)
            joint: JointRef = (
                world_of(solver).joints.ref(constraint.item)
                if constraint
                else cython.address(blank)
            )
            joints.set(lane, joint)
            if constraint:
                batch.features |= joint.features
                prefetch(cython.address(joint.frame_b))
                prefetch(cython.address(joint.axes[0]))
                prefetch(cython.address(joint.axes[1]))
                prefetch(cython.address(joint.axes[2]))
        _clear_batch(batch)
        _load_cache(solver, batch, cython.address(joints))
        for lane in range(LANES):
            constraint = constraint_at(cython.address(solver.joints), index, lane)
            if constraint:
                _fill_lane(solver, batch, lane, constraint)


def _clear_batch(batch: JointBatchRef) -> cython.void:
    """Give every lane the values of an unused one: the fixed row joined to itself, with all axes
    free.
    """
    features: cython.int = batch.features
    size: cython.int = cython.sizeof(JointBatch)
    if features == BALL_JOINT:
        size = cython.cast(cython.p_char, cython.address(batch.frame_a)) - cython.cast(
            cython.p_char, batch
        )
    memset(batch, 0, size)
    batch.features = features
    index: cython.int
    if features != BALL_JOINT:
        batch.frame_a.w = batch.frame_b.w = batch.orientation.w = wide(1)
        batch.strength[0] = batch.strength[1] = wide(UNBOUNDED)
        for index in range(AXES):
            batch.low[index], batch.high[index] = wide(-UNLIMITED), wide(UNLIMITED)


def _load_cache(solver: SolverRef, batch: JointBatchRef, joints: LanePointersRef) -> cython.void:
    first: JointRef = cython.cast(JointRef, joints.first())
    cache: WideQuatRef = cython.cast(WideQuatRef, cython.address(batch.cache))
    index: cython.int
    for index in range(CACHE_SIZE // 4):
        cache[index] = joints.read(first.cache + 4 * index).scaled(wide(solver.h))
    slack: WideQuatRef = cython.cast(WideQuatRef, batch.slack)
    slack[0], slack[1] = joints.read(first.slack), joints.read(first.slack + 4)


def _fill_lane(
    solver: SolverRef, batch: JointBatchRef, lane: cython.int, constraint: ConstraintRef
) -> cython.void:
    world: WorldRef = world_of(solver)
    joint: JointRef = world.joints.ref(constraint.item)
    a: BodyRef = body_at(world, joint.a)
    b: BodyRef = world.bodies.ref(joint.b)
    batch.a.rows[lane], batch.b.rows[lane] = (
        row_offset(constraint.row_a),
        row_offset(constraint.row_b),
    )
    arm_a: Vec3 = a.pose.rotation.apply(joint.frame_a.position - a.local_center)
    arm_b: Vec3 = b.pose.rotation.apply(joint.frame_b.position - b.local_center)
    apart: Vec3 = (b.center + arm_b) - (a.center + arm_a)
    size: float = min(_body_size(a, arm_a), _body_size(b, arm_b))
    least: float = ROUNDING_SHARE * min(size, MAX_JOINT_SIZE)
    arm_a, arm_b, apart = arm_a.flushed(least), arm_b.flushed(least), apart.flushed(least)
    # The fixed row never rotates, so its arm is not needed. It could be long enough to overflow.
    set_lane(cython.address(batch.a.start_arm), lane, arm_a * (constraint.row_a != FIXED_ROW))
    set_lane(cython.address(batch.b.start_arm), lane, arm_b * (constraint.row_b != FIXED_ROW))
    set_lane(cython.address(batch.anchor_offset), lane, apart)

    batch.reach.set(lane, size)
    start: Vec3 = apart
    if joint.features & RADIAL:
        start = vec3(apart.length(), 0, 0)
        size = max(size, 0.5 * start.x)
        set_mask(cython.address(batch.radial), lane)
    elif joint.features & FRAME_AXES:
        start = (a.pose.rotation * joint.frame_a.rotation).apply_inverse(apart)
        set_mask(cython.address(batch.has_frame_axes), lane)
    _fill_tolerances(world, batch, lane, constraint, size)
    batch.is_torn.set(lane, world.islands[constraint.island].is_torn)
    if joint.features & BREAKABLE and world.islands[constraint.island].is_debris:
        set_mask(cython.address(batch.is_debris), lane)
    batch.yield_impulse[0].set(lane, world.islands[constraint.island].yield_force * solver.h)
    batch.yield_impulse[1].set(lane, world.islands[constraint.island].yield_torque * solver.h)
    index: cython.int
    for index in range(TWIST):
        _fill_axis(solver, batch, lane, joint, index, start.at(index), b.mass)
    if joint.features != BALL_JOINT:
        _fill_frames(solver, batch, lane, joint)
        _fill_strengths(solver, batch, lane, joint)
    if joint.substep > 0:
        batch.compliance_ratio.set(lane, solver.h * solver.h / (joint.substep * joint.substep))
    else:
        batch.compliance_ratio.set(lane, 1)


def _body_size(body: BodyRef, arm: Vec3) -> float:
    if body.kind != DYNAMIC:
        return UNLIMITED
    reach: float = max(0.5 * body.radius, arm.length())
    return reach if reach > 0 else MAX_JOINT_SIZE


def _fill_tolerances(
    world: WorldRef, batch: JointBatchRef, lane: cython.int, constraint: ConstraintRef, size: float
) -> cython.void:
    island: IslandRef = world.islands.ref(constraint.island)
    substep: float = world.dt / world.substeps
    free_sag: float = island.gravity * substep * substep / STIFFNESS
    constraint.size = max(min(size, MAX_JOINT_SIZE), MIN_SAG_RATIO * free_sag / MAX_JOINT_STRETCH)
    batch.size.set(lane, size)
    wanted: float = max(world.joints[constraint.item].max_gap, MIN_JOINT_GAP * constraint.size)
    batch.allowed_gap.set(lane, min(MAX_JOINT_STRETCH * constraint.size, wanted))
    batch.max_bias.set(lane, PUSH_OUT_SPEED * sqrt(size))
    contact_damping: float = island.contact_damping
    if world.joints[constraint.item].features & WELD == WELD:
        contact_damping *= WELD_DAMPING_SCALE
        # A chain may stretch, but a welded wall must not sink more than the same bricks would
        # loose.
        allowed_sag: float = max(MAX_SAG * min(size, MAX_JOINT_SIZE), MIN_SAG_RATIO * free_sag)
        batch.weld_sag_weight.set(lane, MAX_JOINT_SAG * constraint.size / allowed_sag)
    batch.contact_damping.set(lane, contact_damping)
    batch.stiffness_ratio.set(lane, 1 << 2 * island.substep_level)


def _fill_axis(
    solver: SolverRef,
    batch: JointBatchRef,
    lane: cython.int,
    joint: JointRef,
    index: cython.int,
    start: float,
    mass: float,
) -> cython.void:
    axis: AxisRef = cython.address(joint.axes[index])
    if joint.features & LOCKED << index:
        set_mask(cython.address(batch.locked[index]), lane)
        batch.low[index].set(lane, axis.low - start)
    if joint.features & LIMITED << index:
        batch.low[index].set(lane, axis.low - start)
        batch.high[index].set(lane, axis.high - start)
    if joint.features & DRIVEN << index:
        batch.drives[index].target.set(lane, axis.target - start)
        batch.drives[index].target_rate.set(lane, axis.target_rate)
        stall: float = MOTOR_STALL_FRACTION * batch.yield_impulse[index // TWIST].get(lane)
        is_unlimited: cython.bint = is_unlimited_motor(cython.address(axis.gains))
        batch.drives[index].stall.set(lane, stall if is_unlimited else UNBOUNDED)
        scale: float = mass if joint.form == TARGET else 1
        gains: WideGainsRef = cython.address(batch.drives[index].gains)
        _fill_gains(gains, lane, cython.address(axis.gains), scale, solver.h)


def _fill_gains(
    gains: WideGainsRef, lane: cython.int, given: GainsRef, scale: float, h: float
) -> cython.void:
    gains.stiffness.set(lane, given.stiffness * scale * h * h)
    gains.damping.set(lane, given.damping * scale * h)
    gains.omega_squared.set(lane, given.omega_squared * h * h)
    gains.damping_rate.set(lane, given.damping_rate * h)
    gains.min_force.set(lane, given.min_force * h)
    gains.max_force.set(lane, given.max_force * h)


def _set_rotation(target: WideQuatRef, lane: cython.int, rotation: Quat) -> cython.void:
    set_lane(cython.address(target.v), lane, rotation.v.flushed(ROUNDING_SHARE))
    target.w.set(lane, rotation.w)


def _fill_frames(
    solver: SolverRef, batch: JointBatchRef, lane: cython.int, joint: JointRef
) -> cython.void:
    base: Quat = body_at(world_of(solver), joint.a).pose.rotation * joint.frame_a.rotation
    moving: Quat = body_at(world_of(solver), joint.b).pose.rotation * joint.frame_b.rotation
    orientation: Quat = joint.orientation
    twist: float = 0
    if joint.features & SWING_TWIST:
        # This is idempotent, as it must be for an island that is solved again.
        twist = joint.twist = swing_twist_angles(base.inverse() * moving, expected_twist(joint)).x
        untwist: Quat = quat_exp(vec3(-twist, 0, 0))
        moving, orientation = moving * untwist, orientation * untwist
        set_mask(cython.address(batch.has_swing_twist), lane)
    _set_rotation(cython.address(batch.frame_a), lane, base)
    _set_rotation(cython.address(batch.frame_b), lane, moving)
    index: cython.int
    for index in range(TWIST, AXES):
        _fill_axis(solver, batch, lane, joint, index, twist if index == TWIST else 0, 1)
    if joint.features & CONE_LIMIT:
        set_mask(cython.address(batch.has_cone), lane)
        for index in range(2):
            batch.cone[index].set(lane, 1 / joint.cone[index])
    if joint.features & SLERP_DRIVE:
        _set_rotation(cython.address(batch.orientation), lane, orientation)
        set_lane(cython.address(batch.target_angular_velocity), lane, joint.target_angular_velocity)
        _fill_gains(
            cython.address(batch.slerp_drive), lane, cython.address(joint.slerp_drive), 1, solver.h
        )


def _fill_strengths(
    solver: SolverRef, batch: JointBatchRef, lane: cython.int, joint: JointRef
) -> cython.void:
    index: cython.int
    for index in range(2):
        batch.friction[index].set(lane, joint.friction[index] * solver.h)
        if joint.features & BREAKABLE:
            batch.strength[index].set(lane, joint.strength[index] * world_of(solver).dt)
