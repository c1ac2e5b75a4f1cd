# Every joint is a frame on a base body, a frame on a moving body, and six coordinates between them:
# three along the base frame's axes, the twist about x, and the two parts of the swing.

from velora_core.kernel.base.algebra cimport Pose, Quat, Vec3

cdef enum:
    AXES = 6
    TWIST = 3
    # The forces that the next step starts from, and the drift: see `LaneMemory`.
    CACHE_SIZE = 28

cdef enum:
    # A joint's form. A distance joint has one coordinate, and a target's springs go by body mass.
    FRAMES, DISTANCE, TARGET, GLUE

cdef enum:
    # A joint's features. The first three have a bit for each coordinate.
    LOCKED = 1
    LIMITED = 1 << 6
    DRIVEN = 1 << 12
    CONE_LIMIT = 1 << 18
    SLERP_DRIVE = 1 << 19
    LINEAR_FRICTION = 1 << 20
    ANGULAR_FRICTION = 1 << 21
    BREAKABLE = 1 << 22
    ANGULAR = 1 << 23  # it acts on the bodies' relative rotation
    SWING_TWIST = 1 << 24  # and needs that as a twist and a swing
    FRAME_AXES = 1 << 25  # it acts along the base frame's axes, not the world's
    RADIAL = 1 << 26  # it acts along the line between its anchors

cdef enum:
    # Times LOCKED, LIMITED or DRIVEN: that feature on the first three coordinates, or on the last.
    LINEAR_AXES = 7
    ANGULAR_AXES = 7 << TWIST

# A spring and a damper. Each has a part in newtons, and a part for each unit of moved mass.
cdef struct Gains:
    double stiffness, damping
    double omega_squared, damping_rate  # the squared angular frequency, and the damping in 1/s
    double min_force, max_force  # force; both are 0 for no drive

cdef struct Axis:
    double low, high  # equal if it is locked
    double target, target_rate
    Gains gains

cdef struct Joint:
    int a, b  # the base, or -1 for the world, and the moving body
    int form
    int features  # derived
    bint motorised  # derived: a drive asks for motion
    bint broken
    Pose frame_a, frame_b
    Vec3 force, torque  # on b, over the last step
    double twist  # with its whole turns
    float cache[CACHE_SIZE]
    float slack[8]  # by coordinate, with two spare: gaps that opened at a lower tier
    double substep  # the length of its last one, or 0
    Axis axes[AXES]
    double cone[2]  # half angles about y and z, or 0
    Quat orientation
    Vec3 target_angular_velocity  # in the base frame
    Gains slerp_drive
    double friction[2]  # a force and a torque
    double strength[2]  # the force and the torque that break it
    double pressure_gain[2]  # how much each newton of pressure adds to those, for glue

# A joint as passes over all of them see it. With the world for a base, both bodies are the same.
cdef struct JointEdge:
    int a, b
    int joint
    bint enabled

ctypedef Gains* GainsRef
ctypedef Axis* AxisRef
ctypedef Joint* JointRef
ctypedef JointEdge* JointEdgeRef
