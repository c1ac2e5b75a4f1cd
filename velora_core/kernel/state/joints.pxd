# Every joint is a frame on a base body (a), a frame on a moving body (b), and six coordinates
# between them: three translations along the base frame's axes, the twist about x, and the two
# components of the swing.

from velora_core.kernel.base.algebra cimport Pose, Quat, Vec3

cdef enum:
    AXES = 6
    TWIST = 3  # the index of the first angular coordinate
    CACHE_SIZE = 28  # the number of floats that `JointCache` holds for a lane
    CACHED_DRIVES = 6  # this and the next two: where those fields begin among them
    CACHED_FRICTION = 12
    CACHED_SLERP_DRIVE = 18

# `Joint.form`. A distance joint has one coordinate, and a target joint's gains are multiplied by
# its body's mass.
cdef enum:
    FRAMES, DISTANCE, TARGET, GLUE

# The bits of `Joint.features`. The first three are shifted left by a coordinate's index.
cdef enum:
    LOCKED = 1
    LIMITED = 1 << 6
    DRIVEN = 1 << 12
    CONE_LIMIT = 1 << 18
    SLERP_DRIVE = 1 << 19  # a drive towards `Joint.orientation`, on all three angles at once
    LINEAR_FRICTION = 1 << 20
    ANGULAR_FRICTION = 1 << 21
    BREAKABLE = 1 << 22
    ANGULAR = 1 << 23  # it acts on the bodies' relative rotation
    SWING_TWIST = 1 << 24  # it needs that rotation split into a swing and a twist
    FRAME_AXES = 1 << 25  # it acts along the base frame's axes, not the world's
    RADIAL = 1 << 26  # it acts along the line between its anchors

# Multiply by LOCKED, LIMITED or DRIVEN for that feature's bits on three coordinates.
cdef enum:
    LINEAR_AXES = 7
    ANGULAR_AXES = 7 << TWIST

# A spring and a damper. With effective mass m the stiffness is stiffness + m * omega_squared, and
# the damping is damping + m * damping_rate.
cdef struct Gains:
    double stiffness, damping
    double omega_squared, damping_rate  # in 1/s^2 and 1/s
    double min_force, max_force  # both are 0 for no drive

cdef struct Axis:
    double low, high  # the limits, which are equal if it is locked
    double target, target_rate
    Gains gains

cdef struct Joint:
    int a, b  # body slots; a is -1 for the world
    int form
    int features  # derived
    bint motorised  # derived: a drive has a target velocity
    bint broken
    bint excludes  # its bodies do not collide while it is enabled
    Pose frame_a, frame_b  # in each body's frame
    double strength[2]  # the force and the torque that break it
    # For glue, which the solver never sees. Its load is in `cache`: see `bond_load`.
    unsigned int bond_serial  # the order of adding, or 0 for any other joint
    bint is_bond_enabled
    double area, toughness
    double stress_limits[3]  # in tension, shear and compression
    double energy  # of its break
    Vec3 force, torque  # on b: the mean over the last step
    double twist  # in radians, with its whole turns
    float cache[CACHE_SIZE]  # a `JointCache` divided by the substep, for the warm start
    float slack[8]  # by coordinate, and two of padding: see `update_slack`
    double substep  # the length of its last one, or 0 if it has had none
    Axis axes[AXES]
    double cone[2]  # half angles about y and z, or 0
    Quat orientation  # the slerp drive's target, in the base frame
    Vec3 target_angular_velocity  # likewise
    Gains slerp_drive
    double friction[2]  # a force and a torque
    double max_gap  # if it may open less than its size allows

# What a loop over all joints needs of one. With the world for a base, a and b are the same.
cdef struct JointEdge:
    int a, b
    int joint
    bint enabled

# `JointSettings.type`.
cdef enum:
    FIXED_JOINT, GLUE_JOINT, HINGE_JOINT, SLIDER_JOINT, CONE_TWIST_JOINT, SIX_DOF_JOINT
    DISTANCE_JOINT, TARGET_JOINT

# A drive as its user gives it. A gain that was not given is negative.
cdef struct DriveSettings:
    double is_used  # 0 or 1
    double target, target_velocity, stiffness, damping, frequency, damping_ratio, max_force
    Quat rotation  # the target of an orientation drive

# A joint as its user gives it, with the names of docs/api/joints.md. It has no padding, so that two
# can be compared as bytes.
cdef struct JointSettings:
    int type
    bint has_second_body
    bint slack, turns
    double break_force, break_torque
    Pose frame_a, frame_b  # a target joint's are its anchor and its target
    double low[AXES]
    double high[AXES]
    DriveSettings drives[AXES]
    DriveSettings orientation
    double swing[2]
    double friction, linear_friction, area, strength, length, compliance, damping
    double toughness, max_gap
    double shear_strength, compression_strength  # the first is negative if it follows `strength`
    Vec3 velocity, angular_velocity
    double frequency, turn_frequency, damping_ratio, max_force, max_torque

ctypedef DriveSettings* DriveSettingsRef
ctypedef JointSettings* JointSettingsRef
ctypedef Gains* GainsRef
ctypedef Axis* AxisRef
ctypedef Joint* JointRef
ctypedef JointEdge* JointEdgeRef
