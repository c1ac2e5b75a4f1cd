# Joints and jointed bodies in SIMD lanes. Impulses are those of one substep, and act on b. Linear
# positions and the twist, and so their limits and targets, count from their values at the start of
# the step, which keeps them precise in single precision.

from velora_core.kernel.base.simd cimport RowsRef, Wide, WideQuat, WideSym, WideVec, wide
from velora_core.kernel.state.joints cimport (
    ANGULAR,
    ANGULAR_AXES,
    AXES,
    FRAME_AXES,
    LINEAR_AXES,
    LOCKED,
    RADIAL,
    TWIST,
)
from velora_core.kernel.state.solver cimport LANES, SolverRef

# Eight bodies that rotate in every substep: jointed ones, and those that precess on a contact.
cdef struct RotationBatch:
    int rows[LANES]
    WideQuat delta_rotation  # since the start of the step
    # These four are in axes that turn with the body, and matched the world's when the step began.
    WideSym inertia, inverse_inertia
    WideVec angular_velocity, gyroscopic
    WideVec gain  # the angular velocity that the applied torque adds in a substep
    Wide rotates_freely  # a mask: no rotation axis is locked

cdef struct JointBody:
    int rows[LANES]
    WideVec inverse_mass
    WideSym inverse_inertia
    WideVec start_arm, arm  # from the centre of mass to the anchor: at the start, and now

# `Gains`, scaled to one substep: stiffnesses by h^2, and the rest by h.
cdef struct WideGains:
    Wide stiffness, damping, omega_squared, damping_rate, min_force, max_force

cdef struct WideDrive:
    Wide target, target_rate
    Wide stall  # the impulse past which it yields
    WideGains gains

# The impulses that warm start the next substep, by coordinate.
cdef struct JointCache:
    Wide lock[AXES]  # of a lock or a limit
    Wide drive[AXES]
    Wide friction[AXES]
    Wide slerp_drive[3]
    Wide cone
    # How much faster each coordinate changed than J v predicted, because the motion is curved.
    Wide drift[AXES]

cdef struct JointResidual:
    Wide error  # the worst of its errors, each as a ratio to what is allowed
    Wide sag  # the sum of torque times bend, and of force times gap times `weld_sag_weight`
    Wide impulse_energy  # P . K P, for the step's impulse P
    Wide load  # its force, or its torque over its size, whichever is greater

cdef struct JointBatch:
    int features  # the union over the lanes
    bint has_springs, any_yielded
    JointBody a, b
    WideVec anchor_offset  # from anchor a to anchor b, at the start of the step
    Wide contact_damping, max_bias, size, allowed_gap
    Wide spring_damping  # `contact_damping` where this pass has springs, and otherwise 0
    Wide yield_impulse[2]  # past which its locks and limits yield: linear, and angular
    Wide yielded  # a mask: the last relax pass left it beyond that
    Wide strained  # a mask: it began the step with more than STRAINED_RATIO of that
    Wide reach  # the size, but for a distance joint that of its bodies alone
    Wide compliance_ratio  # (h / h of its last step)^2: the change in its give under a load
    Wide stiffness_ratio  # 4^level: its stiffness over that at substep level 0
    Wide slack[8]
    Wide locked[AXES]  # masks
    Wide low[AXES]  # the lower limit, or where a lock holds it
    WideVec axis[AXES]  # the Jacobian: a coordinate's rate is the relative velocity along this
    Wide position[AXES]
    Wide k_matrix[21]  # K = J M^-1 J^T: the lower triangle of a 6 x 6 matrix
    Wide reduced_k[21]  # K with the locked coordinates eliminated: see `eliminate_locks`
    Wide impulse[AXES]  # the sum of the impulses in `cache`
    Wide peak[AXES]  # the greatest |K impulse| in this step, a speed
    Wide is_torn  # 1 if its island is, or 0
    Wide headroom[AXES]  # in XPBD: how much faster than `max_bias_speed` an error may close
    WideVec force, torque  # impulses summed over the step so far, in world axes
    JointCache cache
    JointResidual residual
    # The rest is not filled for a batch of plain ball joints.
    Wide is_debris, overloaded  # masks: see `break_overloaded`
    WideQuat frame_a, frame_b  # in world axes, at the start of the step
    Wide has_frame_axes, radial, has_swing_twist, has_cone  # masks
    Wide weld_sag_weight  # for a weld, MAX_JOINT_SAG's length over MAX_SAG's; otherwise 0
    Wide high[AXES]
    Wide cone[2]  # the reciprocals of the half angles
    Wide cone_normal[2]  # outwards, in the plane of the swing
    Wide cone_gap, cone_curvature
    Wide friction[2]
    Wide broken  # a mask
    Wide strength[2]  # the linear and angular impulses in a step that break it
    WideVec break_force, break_torque  # the load under which it broke
    WideQuat orientation
    WideVec target_angular_velocity
    WideVec orientation_error, world_target_velocity  # of the slerp drive, in world axes
    WideGains slerp_drive
    WideDrive drives[AXES]
    JointCache kept  # `cache` from before restitution

cdef struct Wide6:
    Wide at[AXES]

ctypedef RotationBatch* RotationBatchRef
ctypedef JointBody* JointBodyRef
ctypedef WideGains* WideGainsRef
ctypedef WideDrive* WideDriveRef
ctypedef JointCache* JointCacheRef
ctypedef JointBatch* JointBatchRef
ctypedef Wide6* Wide6Ref

cdef inline JointBatchRef joint_batch(SolverRef solver, int index) noexcept nogil:
    return <JointBatchRef>solver.joint_storage.ref(0) + index

cdef inline RotationBatchRef rotation_batch(SolverRef solver, int index) noexcept nogil:
    return <RotationBatchRef>solver.rotation_storage.ref(0) + index

cdef enum:
    # The features of a ball joint with no limits, drives or friction.
    BALL_JOINT = LINEAR_AXES * LOCKED
    WELD = (LINEAR_AXES | ANGULAR_AXES) * LOCKED

# These are here so that both units can inline them. With `features` a constant, they fold away.
cdef inline int axis_count(int features) noexcept nogil:
    return AXES if features & ANGULAR else TWIST

cdef inline Wide lock_mask(JointBatchRef batch, int features, int index) noexcept nogil:
    return wide(1).greater(wide(0)) if features == BALL_JOINT else batch.locked[index]

cdef inline Wide along_axis(JointBatchRef batch, int features, int index, WideVec v) noexcept nogil:
    if index >= TWIST or features & (FRAME_AXES | RADIAL):
        return batch.axis[index].dot(v)
    return v.x if index == 0 else v.y if index == 1 else v.z

# J v: the rate of each coordinate.
cdef inline void joint_velocities(
    JointBatchRef batch, int features, RowsRef a, RowsRef b, Wide6Ref out
) noexcept nogil:
    cdef WideVec relative = b.linear + b.angular.cross(batch.b.arm)
    relative = relative - (a.linear + a.angular.cross(batch.a.arm))
    cdef int index
    for index in range(axis_count(features)):
        out.at[index] = along_axis(
            batch, features, index, relative if index < TWIST else b.angular - a.angular
        )
