# Bodies and colliders. Units are SI, and vectors are in world axes unless a comment says otherwise.
# See world.pxd for what "derived" and "scratch" mean.

from libc.stdint cimport uint32_t
from velora_core.kernel.base.algebra cimport AABB, Packed3, Pose, Sym3, Vec3
from velora_core.kernel.geometry.types cimport Shape

# `Body.kind`.
cdef enum:
    DYNAMIC, KINEMATIC, STATIC

# `Body.target_mode`: a kinematic body keeps its velocity, moves to `Body.target`, or has just
# reached it and stops in the next step.
cdef enum:
    NO_TARGET, HAS_TARGET, AT_TARGET

# The bits of `WorldState.body_flags`.
cdef enum:
    AWAKE = 1
    AWAKE_DYNAMIC = 2
    HAS_NEW_COLLIDER = 4  # one of its colliders was added or changed since the last step
    HAS_GROUND_BODY = 8  # it is a character that stands on a body
    HAS_GHOST_CANDIDATE = 16  # one of its contacts may be a ghost contact
    HAS_AABB_OVERLAP = 32  # its swept AABB overlaps that of something that CCD would stop it at
    AWAKE_DEBRIS = 64

# The body has stayed near `pose` for `time` seconds.
cdef struct SleepTimer:
    Pose pose
    double time

# The fields that every step needs come first, in the order of use, to share cache lines.
cdef struct Body:
    int kind
    bint awake  # dynamic and not asleep, or kinematic and moving
    int first_collider  # the head of a list through `Collider.next`, or -1
    int row  # scratch: its index in the solver's arrays
    int rotation_index  # scratch: 1 + its index in `Solver.rotated_bodies`, or 0
    int substep_level, low_error_steps  # copied from its island, for the next step
    int demand  # the substep level that its own contacts need, in DEMAND_STEPS to a level
    double contact_damping  # copied from its island, or 0 if it has had no contact
    double mass
    double gravity_scale
    Vec3 own_gravity  # added to the world's gravity times `gravity_scale`
    Pose pose
    Vec3 center  # derived: the centre of mass
    Vec3 velocity, angular_velocity
    Vec3 local_center  # the centre of mass in the body's frame
    double radius  # derived: from the centre of mass to the farthest point
    Vec3 force, torque  # applied during the next step
    Vec3 linear_factor  # 0 for each locked world axis, and 1 for the others
    double drag, angular_drag  # in 1/s
    bint locked, rotation_locked  # derived: `locked` is for an axis of either kind
    bint can_sleep
    bint fast  # scratch: it moved far for its thickness, and needs CCD
    uint32_t moved_at  # scratch: the tick of its last change of pose
    bint is_character  # it is kinematic, and is moved by its entry in `WorldState.characters`
    Sym3 inertia, inverse_inertia  # in the body's frame
    Pose previous  # its pose before the last step
    Vec3 delta_rotation  # scratch: the last step's rotation vector
    double delay  # in s: how long before the end of its last step CCD stopped it, or 0
    bint is_crushed  # scratch: a contact with a floor or a wall ended deeper than MAX_PENETRATION
    Vec3 depenetration  # scratch: the move back out of a thin obstacle that it was pressed into
    Vec3 last_force, last_torque  # those of the last step, to tell a varying load
    SleepTimer rest_timer, jitter_timer
    Vec3 gyroscopic  # if jointed: the last substep's gyroscopic acceleration, in its own frame
    Vec3 angular_factor  # as `linear_factor`, for rotation
    bint rolls  # its angular velocity is set to roll without slipping on its ground
    int ground_body  # scratch, for a character: 1 + the slot of the body that carries it, or 0
    bint on_floor  # its floor carried it in its last step
    bint has_fixed_support  # scratch: it has a contact with something immovable beneath it
    bint is_clamped  # scratch: a contact pressed on it with CLAMPING_LOAD in the last step
    bint was_pushed  # scratch: a contact or its floor pushed on it in the last step
    int exclusions  # how many bodies it is excluded from colliding with
    int joints, bonds  # how many it has: glue joints count as bonds alone
    bint was_bonded  # it has had a bond since the clusters were last found
    bint is_debris  # derived: its colliders have a `crumbling`
    bint is_anchored  # derived: it is dynamic, but bonds tie it to something that is not
    double glue_scale  # a factor on the strength of its bonds
    double weakening  # scratch: the share of that strength that triggers take in this step
    int target_mode
    int shape_changes  # scratch: counts the changes to its mass and its colliders
    bint in_one_step  # its target was set during a step, and is to be reached in one
    double floor  # a height along `WorldState.up` that it cannot fall below, or NO_FLOOR
    double min_ground_cosine  # the cosine of the steepest slope that counts as ground
    Pose target
    Vec3 travel_made  # the part of its velocity times `delay` that it has already moved by

# What the single-threaded setup of an island needs of a body, copied into one cache line.
cdef struct BodySummary:
    Vec3 center
    double radius, contact_damping, gravity, mass
    short substep_level, low_error_steps
    char locked, just_placed

# The fields that every pair needs come first.
cdef struct Collider:
    AABB swept_aabb  # derived: holds it throughout this step, with the speculative margin
    int body  # -1 for a free slot
    int next  # the body's next collider, or -1
    Pose pose  # derived
    Vec3 travel  # derived: its predicted displacement in this step
    double angular_travel  # derived: how far rotation may move its surface in this step
    # Derived, in radians for this step: its body's rotation, and as much as moves its contacts.
    float spin, turn
    double crumbling  # in pair sizes: how deep it may enter another whose bonds have broken too
    Vec3 surface_velocity  # how its surface moves, in its own axes
    Shape shape
    Pose local  # its pose in the body's frame
    AABB fat_aabb  # scratch: its enlarged AABB in the broad-phase tree
    uint32_t serial  # the order of adding, which unlike the slot survives saving
    uint32_t layers, collides_with  # bit masks
    int owner  # `body`, except during a step, when that may be a cluster's leader
    int item  # scratch: its index among the tree's items
    int event_mask  # the events that its listeners want
    bint queued  # scratch: it is in `WorldState.queued`
    bint is_new  # it was added or changed since the last step
    bint changed  # its pairs are yet to be dropped
    bint material_changed  # what it touches is yet to be woken
    bint trigger
    bint ignored  # scratch: the present query skips it
    void* handle  # its Python object
    double friction, restitution, rolling_resistance

# A collider as the contact solver reads it: four groups of four floats, each one SIMD load.
cdef struct SolverCollider:
    Packed3 axis
    float w  # `axis` and `w` are its rotation quaternion
    Packed3 origin  # from its body's centre of mass
    float angular_travel  # this and `travel` are 0 unless the body is dynamic
    Packed3 travel
    float round_radius  # of a sphere, capsule, cylinder or cone; otherwise 0
    float sqrt_friction, restitution, rolling_resistance, extent  # `extent` is its bounding radius

ctypedef SleepTimer* SleepTimerRef
ctypedef Body* BodyRef
ctypedef BodySummary* BodySummaryRef
ctypedef Collider* ColliderRef
ctypedef SolverCollider* SolverColliderRef
