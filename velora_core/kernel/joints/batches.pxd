# Joints and limbs in the solver's lanes. Impulses are those of one substep, on b. Positions, and so
# limits and targets, count from where the step began, which keeps them precise.

from velora_core.kernel.base.simd cimport RowsRef, Wide, WideQuat, WideSym, WideVec, wide
from velora_core.kernel.state.joints cimport (
    ANGULAR,
    AXES,
    FRAME_AXES,
    LINEAR_AXES,
    LOCKED,
    RADIAL,
    TWIST,
)
from velora_core.kernel.state.solver cimport LANES, SolverRef

cdef struct RotationBatch:
    int rows[LANES]
    # All but `turned` are in the world's axes, as the body lay when the step began.
    WideQuat delta_rotation
    WideSym inertia, inverse_inertia
    WideVec angular_velocity, gyroscopic
    WideVec gain  # of spin in a substep, from the applied torque
    Wide rotates_freely  # a mask: no lock holds its rotation

cdef struct JointBody:
    int rows[LANES]
    WideVec inverse_mass
    WideSym inverse_inertia
    WideVec start_arm, arm  # from the centre of mass to the anchor: at the start, and now

cdef struct WideGains:
    Wide stiffness, damping, omega_squared, damping_rate, min_force, max_force

cdef struct WideDrive:
    Wide target, target_rate
    WideGains gains

# What a joint carries from one substep to the next, in its own coordinates.
cdef struct JointCache:
    Wide lock[AXES]  # by a lock or a limit
    Wide drive[AXES]
    Wide friction[AXES]
    Wide slerp_drive[3]
    Wide cone
    # How much faster each coordinate changed than its rate said, because motion is curved.
    Wide drift[AXES]

cdef struct JointResidual:
    Wide error  # 1 is the most allowed
    Wide sag  # the sum of torque times bend, and of force times gap times `sinking`
    Wide impulse_energy
    Wide load

cdef struct JointBatch:
    int features  # those of any lane
    JointBody a, b
    WideVec anchor_offset  # from anchor a to anchor b, at the start
    Wide contact_damping, max_bias, size, allowed_gap
    Wide compliance_ratio  # how much more it gives under a load than in its last step
    Wide stiffness_ratio  # how much less than at the lowest tier
    Wide slack[8]
    Wide locked[AXES]  # masks
    Wide low[AXES]
    WideVec axis[AXES]  # the rate of a coordinate is the relative velocity along this
    Wide position[AXES]
    Wide k_matrix[21]  # between coordinates: the lower triangle of a 6 x 6 matrix
    Wide reduced_k[21]  # the same, with the locked coordinates eliminated
    Wide impulse[AXES]  # the sum of all in `memory`
    Wide peak[AXES]  # the greatest change of rate that `impulse` has made
    Wide headroom[AXES]  # in XPBD: how much faster than its closing speed a gap may be closed
    WideVec force, torque  # impulses over the step so far, in the world's axes
    JointCache cache
    JointResidual residual
    # The rest is filled only if `features` calls for it.
    WideQuat frame_a, frame_b  # at the start
    Wide has_frame_axes, radial, has_swing_twist, has_cone  # masks
    Wide weld_sag_weight  # of a weld: its allowed droop over its allowed sag; otherwise 0
    Wide high[AXES]
    Wide cone[2]  # the reciprocals of the half angles
    Wide cone_normal[2]
    Wide cone_gap, cone_curvature
    Wide friction[2]
    Wide broken, glued  # masks
    Wide strength[2]  # the impulses in a step that break it
    Wide cohesion[2]  # the impulses in a substep at which glue yields
    Wide pressure_gain[2]
    WideVec break_force, break_torque
    WideQuat orientation
    WideVec target_angular_velocity
    WideVec orientation_error, world_target_velocity  # the turn to the orientation, and the target spin, in the world
    WideGains slerp_drive
    WideDrive drives[AXES]
    JointCache kept  # from before a bounce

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
    BALL_JOINT = LINEAR_AXES * LOCKED  # the features of a bare ball joint

# These are here so that every module can inline them. With `features` a constant, they fold away.
cdef inline int axis_count(int features) noexcept nogil:
    return AXES if features & ANGULAR else TWIST

cdef inline Wide lock_mask(JointBatchRef batch, int features, int index) noexcept nogil:
    return wide(1).greater(wide(0)) if features == BALL_JOINT else batch.locked[index]

cdef inline Wide along_axis(JointBatchRef batch, int features, int index, WideVec v) noexcept nogil:
    if index >= TWIST or features & (FRAME_AXES | RADIAL):
        return batch.axis[index].dot(v)
    return v.x if index == 0 else v.y if index == 1 else v.z

cdef inline void joint_velocities(
    JointBatchRef batch, int features, RowsRef a, RowsRef b, Wide6Ref out
) noexcept nogil:
    cdef WideVec parting = b.linear + b.angular.cross(batch.b.arm)
    parting = parting - (a.linear + a.angular.cross(batch.a.arm))
    cdef int index
    for index in range(axis_count(features)):
        out.at[index] = along_axis(
            batch, features, index, parting if index < TWIST else b.angular - a.angular
        )
