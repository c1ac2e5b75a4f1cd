# Everything that a world holds. What is not marked as scratch or derived decides the next step,
# and is saved: by the world JSON's own fields, or by snapshot.py.

from libc.stdint cimport uint32_t, uint64_t
from velora_core.kernel.base.algebra cimport (
    AABB,
    Array,
    IndexLists,
    Ints,
    Packed3,
    Pose,
    Sym3,
    Vec3,
)
from velora_core.kernel.base.simd cimport LanePointers, Wide
from velora_core.kernel.base.threads cimport ThreadPool
from velora_core.kernel.geometry.types cimport BVH, Hit, Mesh, MeshPatch, Shape
from velora_core.kernel.state.joints cimport Joint, JointEdge
from velora_core.kernel.state.solver cimport Island, Job, Solver, SolverFunction, SolverRef

cdef enum:
    DYNAMIC, KINEMATIC, STATIC

cdef enum:
    # How a kinematic body gets its velocity.
    NO_TARGET, HAS_TARGET, AT_TARGET

cdef enum:
    # A listener's mask has a bit for each phase of collisions, and then for each of triggers.
    ENTER, STAY, EXIT, PHASES

cdef enum:
    # What a walker has under it.
    AIRBORNE, UNSUPPORTED, STEEP, GROUNDED

cdef enum:
    # What a piece is: a whole convex collider, a triangle, or a plane that needs no measuring.
    NEARBY_CONVEX, NEARBY_TRIANGLE, NEARBY_PLANE

cdef enum:
    # The bits of `Store.stirring`.
    AWAKE = 1
    AWAKE_DYNAMIC = 2  # awake and dynamic
    HAS_NEW_COLLIDER = 4
    HAS_GROUND_BODY = 8
    HAS_GHOST_CANDIDATE = 16
    HAS_AABB_OVERLAP = 32  # its bounds overlap those of something that it may hit

cdef enum:
    # The stages of a step, for `Store.seconds`.
    BROAD_PHASE, NARROW_PHASE, ISLANDS, SOLVER, CCD, CHARACTERS, EVENTS, STAGES

cdef enum:
    MAX_PLANES = 20
    MANIFOLD_POINTS = 4
    MAX_MANIFOLDS = 8

cdef struct SleepTimer:
    Pose pose  # the body has stayed near this...
    double time  # ...for this long

# What every step needs of a body comes first, in the order of use.
cdef struct Body:
    int kind
    bint awake  # dynamic and not asleep, or kinematic and moving
    int first_collider
    int row  # scratch
    int jointed_index  # scratch: 1 + its place in `Solver.limbs`, or 0
    int substep_level, low_error_steps
    double contact_damping  # of its contacts, or 0 if it has had none
    double mass
    double gravity_scale
    Vec3 own_gravity  # added to its share of the world's
    Pose pose
    Vec3 center  # of mass; derived from the pose
    Vec3 velocity, angular_velocity
    Vec3 local_center
    double radius  # derived: from the centre of mass to the farthest point
    Vec3 force, torque
    Vec3 linear_factor  # 0 for each locked axis of the world, and 1 for the others
    double drag, angular_drag
    bint locked, rotation_locked  # derived
    bint can_sleep
    bint fast  # scratch: it moved far for its size
    uint32_t moved_at  # scratch: the tick of its last change of pose
    bint is_character  # it is kinematic, and moves by its entry in `Store.walkers`
    Sym3 inertia, inverse_inertia  # in the body's frame
    Pose previous
    Vec3 delta_rotation  # scratch: the last step's rotation vector
    Vec3 depenetration  # scratch: the way back out of a sheet that it is being crushed through
    Vec3 last_force, last_torque
    SleepTimer rest_timer, jitter_timer
    Vec3 gyroscopic  # of a limb: its gyroscopic acceleration in the last substep, in its own frame
    Vec3 angular_factor
    bint rolls
    int ground_body  # scratch: 1 + the slot of the body that it stands on, or 0
    bint on_floor  # its floor took its weight in its last step
    bint has_fixed_support  # scratch: there is scenery just beneath it
    bint was_pushed  # scratch: something pushed on it in the last step
    int exclusions  # how many bodies it is kept from colliding with
    int joints  # how many it has
    int target_mode
    bint in_one_step  # it was aimed during a step, and so is to arrive in one
    double floor  # along `Store.up`, or NO_FLOOR
    double min_ground_cosine  # of a normal that counts as ground
    Pose target

# What the one thread that lays out an island needs of a body, in a cache line.
cdef struct BodySummary:
    Vec3 center
    double radius, contact_damping, gravity, weight
    short substep_level, low_error_steps
    bint locked

# What every pair needs of a collider comes first.
cdef struct Collider:
    AABB swept_aabb  # derived: where it may be during this step
    int body  # -1 for a free slot
    int next  # on the same body
    Pose pose  # derived
    Vec3 travel  # derived: how far its body is expected to move in this step
    double angular_travel  # derived: how far turning may carry its surface in this step
    Shape shape
    Pose local
    AABB fat_aabb  # scratch: its box in the tree
    uint32_t serial  # the order of adding, which unlike the slot survives saving
    uint32_t layers, collides_with
    int item  # scratch: its place in the tree
    int event_mask
    bint queued  # scratch: waits to look for new pairs
    bint is_new  # added or changed since the last step
    bint changed  # its contacts are yet to be dropped
    bint material_changed  # what it touches is yet to be woken
    bint trigger
    bint ignored  # scratch: by the present query
    void* handle  # its Python object
    double friction, restitution, rolling_resistance

# Lanes read the next four structs four floats at a time.

# A collider as the solver sees it. Only one on a dynamic body has travel and swing.
cdef struct SolverCollider:
    Packed3 axis
    float w  # with `axis`, its rotation
    Packed3 origin  # from its body's centre of mass
    float angular_travel
    Packed3 travel
    float round_radius
    float sqrt_friction, restitution, rolling_resistance, extent

# How a pair has moved since its manifolds were made.
cdef struct PairDelta:
    Packed3 translation  # of a, in b's axes
    float size
    Packed3 delta_rotation  # the vector part of a's rotation since then
    float b_is_solid  # 1 if b is solid to any depth
    Packed3 origin_offset  # from b's origin to a's, in world axes
    float initial_overlap  # 1 or 0

cdef struct ContactPoint:
    Packed3 offset  # on a, from a's origin, in b's axes
    float separation

cdef struct Manifold:
    ContactPoint points[MANIFOLD_POINTS]
    Packed3 normal  # from a to b, in b's axes
    Packed3 slide  # how far a moves sideways before it lands, in b's axes
    int count
    float forces[MANIFOLD_POINTS]  # at the end of the last step, to start the next from
    float impulses[MANIFOLD_POINTS]  # over the whole last step
    Packed3 friction  # a force, in world axes; in XPBD, how far b has crept since it stuck
    float twist  # the friction torque about the normal, over the load's mean radius
    Packed3 rolling  # a torque, in world axes
    float padding

# Where the lanes of one batch are filled from.
cdef struct BatchSources:
    LanePointers pair_deltas, a, b
    Wide gravity, one_dynamic, b_is_solid
    Manifold blank  # zeros, which also serve as a shift and a stance

cdef cppclass Contact:
    double valid_distance  # the manifolds hold every point that was nearer than this
    Pose cached_pose  # a in b's frame, when the manifolds were made
    Array[Manifold] manifolds
    Vec3 axis  # the last normal, to start the next search from
    double impact_speed  # scratch: the speed of impact in this step, if anyone listens
    bint initial_overlap  # they were put down overlapping, and have not yet come apart

# Links are kept sorted by key, which makes their order independent of how they were found.
cdef struct BroadPhasePair:
    uint64_t key
    int a, b  # colliders; a is the smaller one, and is convex unless a custom shape is involved
    int body_a, body_b
    int contact
    char a_dynamic, b_dynamic  # whether each body is dynamic
    char aabbs_overlap  # their bounds overlap; otherwise the contact is not in use
    # The rest repeats the contact, so that passes over all links stay within one array.
    char initial_overlap
    int manifold_count  # of manifolds
    uint32_t point_counts  # four bits for each manifold
    Manifold* manifolds

# A manifold as it lies in the world now.
cdef struct WorldManifold:
    Vec3 normal
    Vec3 slide
    Vec3 arms[MANIFOLD_POINTS]  # from a's centre of mass
    double separations[MANIFOLD_POINTS]
    double shares[MANIFOLD_POINTS]  # of the load

# A point that may become part of a manifold, in b's frame.
cdef struct Candidate:
    Vec3 point, normal, slide
    double separation
    bint is_extra  # one of a second set of points with the same normal
    int cluster

# The candidates chosen so far, with room for one to be weighed against them.
cdef struct ManifoldPolygon:
    Candidate* corners[MANIFOLD_POINTS + 1]
    int count, newest

# Where a body is about to meet something immovable. The normal points from a to b.
cdef struct SupportPlane:
    Vec3 point, normal

# What the narrow phase expects of a pair during this step, in b's frame.
cdef struct Prediction:
    Vec3 start  # of a
    Vec3 motion  # of a, at its present velocity
    double angular_travel
    double max_approach  # how much nearer they can come
    double margin  # points farther apart than this cannot meet
    bint a_dynamic, one_dynamic  # whether a is dynamic, and whether only one of them is
    SupportPlane* support_planes  # known only in a second look at a pair that asked for them
    int support_plane_count
    bint needs_support_planes
    bint loaded  # they pushed on each other in the last step

# Scratch for collision. Each worker has its own.
cdef cppclass Workspace:
    Array[Candidate] candidates
    Array[Manifold] previous
    Ints found, triangles
    Array[SupportPlane] support_planes
    MeshPatch patch
    # What a worker found, for one thread to act on afterwards.
    Ints ghost_pairs  # links
    Ints to_wake, moved_proxies  # bodies, and colliders
    Array[BroadPhasePair] new_pairs
    Mesh custom_mesh  # the triangles that a custom shape last gave
    bint (*custom_contacts)(Collider*, Collider*, double, Workspace*) noexcept nogil
    void (*custom_triangles)(Collider*, AABB, Workspace*) noexcept nogil
    int (*custom_ray)(Collider*, Vec3, Vec3, Hit*, Workspace*) noexcept nogil
    void* failure  # the first exception from a custom shape
    char padding[128]  # keeps the next worker's out of this one's cache lines

# A link with scenery, of a body that has a hit which may be false.
cdef struct GhostCandidate:
    uint64_t key  # the body and the link
    bint may_be_ghost

cdef struct BodyPair:
    uint64_t key  # two body slots

# Two colliders in contact, or a trigger (a) and what is in it. The normal points from b to a.
cdef struct Touch:
    uint64_t key
    int a, b  # -1 once either is removed
    Vec3 point, normal
    double speed, impulse

cdef struct Event:
    int kind  # the phase, plus PHASES for a trigger
    Touch touch

# The touches of one kind that someone listens to, sorted by key.
cdef cppclass TouchTracker:
    bint active
    bint outdated  # the listeners have changed
    Array[Touch] before, now

# What a query looks for. With no probe it is a ray.
cdef struct Query:
    Collider* probe
    Vec3 origin, direction
    double limit
    uint32_t layers
    bint triggers
    bint wants_all

# A body that stands. While it is grounded, its velocity is level and relative to the ground.
cdef struct Character:
    double step_height, snap_distance, strength
    bint controlled  # something renews its velocity, so walls may take from it
    bint just_placed  # it has not taken a step since it was put where it is
    int ground_state
    int ground  # a collider, or -1
    Vec3 point  # where it rests on that
    Vec3 normal  # of the surface under it
    Vec3 move_normal  # the normal of the plane that it sets out along
    Vec3 ground_velocity  # kept while it is in the air
    Vec3 velocity_lag  # how much its velocity is to overstate the next step's mean
    double sink_speed  # the speed with which its weight bears on loose ground
    double ground_yaw  # by its ground, about `Store.up`, in all
    bint moved  # scratch: in this step
    double landing_speed  # scratch: the speed with which it landed in this step, or 0
    Vec3 velocity, angular_velocity, force  # scratch: its own, while the solver sees others
    Pose ground_pose  # scratch: at the start of the step

# Something convex near a walker. Their gap is at least normal . shift + offset.
cdef struct NearbyShape:
    int kind
    int own, other  # colliders; `other` is -1 for the body's floor
    bint is_dynamic
    Vec3 normal  # towards the walker
    double offset
    Vec3 point  # on the piece, as last measured
    double gap  # as last measured
    Vec3 face  # a second such plane, which stays
    double face_offset
    Vec3 corners[3]  # from the body's origin

# The places x with normals[i] . x >= offsets[i].
cdef struct PlaneSet:
    Vec3 normals[MAX_PLANES]
    double offsets[MAX_PLANES]
    int count

# Scratch for moving one walker. Its body stays where it was until the move is over.
cdef cppclass MoveContext:
    int slot
    Body* body
    Character* character
    Vec3 displacement  # how far it has come
    AABB aabb  # this, `hub` and `feet` are as they were before the shift
    Vec3 foot_center  # under its centre, at the bottom of its core
    double feet, half_width, rounding, skin
    AABB cached_aabb
    Ints colliders
    Array[NearbyShape] shapes, touching

cdef cppclass BroadPhaseTree:
    BVH bvh
    bint outdated
    int moves  # since it was built

cdef cppclass WorldState:
    Array[Body] bodies
    Array[Collider] colliders
    Array[Contact] contacts
    Ints free_bodies, free_colliders, free_contacts
    Ints body_order  # body slots, in the order of adding
    Array[BroadPhasePair] pairs
    uint32_t next_serial
    Array[BodyPair] exclusions, jointed_pairs  # sorted; a pair is tied once for each enabled joint
    Array[Joint] joints
    Ints free_joints
    Array[JointEdge] joint_edges  # in the order of adding
    Body fixed_body  # stands for the world in a joint
    Vec3 gravity, up
    int substeps
    bint xpbd
    double bounce_threshold
    double dt
    int steps_to_target  # this one included
    double frame_ratio  # the length of the steps of this frame, over that of the frame
    bint edited  # some collider is marked as changed
    bint woke  # a body woke, and its neighbours are yet to hear of it
    bint needs_ground  # some body rolls or has a floor, or once did
    bint has_custom_shapes  # some collider has a custom shape, or once did
    Array[Character] characters  # by body
    Array[SolverCollider] solver_colliders  # derived; by collider
    # Events. They decide nothing in the step.
    int event_mask  # the world's own mask
    TouchTracker collisions, overlaps
    Array[Event] events
    Array[Touch] character_contacts  # what walkers touched in the last step; a is the walker's
    # Scratch
    uint32_t tick
    bint trees_refitted  # they hold the poses as they are, not only as they were foreseen
    Ints triggers
    bint triggers_listed
    IndexLists pairs_by_body  # by body
    bint pairs_listed
    Array[char] body_flags  # by body, for passes over every link that should touch nothing else
    Array[Hit] hits
    Ints awake, kinematic  # bodies: all that are awake, and the kinematic ones among them
    bint awake_outdated
    Ints work_order  # the awake bodies, as the workers share them
    IndexLists pair_order  # every link, by worker; or no items, and they are shared in their own order
    Ints worker_of, pair_workers  # by body, and by link
    Array[BodySummary] summaries  # by body
    Ints union_find, island_of, row_of  # by body
    BroadPhaseTree static_tree, moving_tree
    Ints queued, new_colliders
    bint too_many_pairs  # the last step found too many pairs, and moved no body
    Array[PairDelta] pair_deltas  # by link
    Array[GhostCandidate] ghost_candidates
    Array[char] flagged  # by body: a worker's answer to the question of the present stage
    Ints fast  # bodies
    Ints touching
    Array[Island] islands
    Ints active_joints  # the joints of awake bodies
    Ints broken_joints  # the joints that broke in the last step
    Ints island_bodies, island_pairs, island_joints
    Ints character_slots  # body slots
    bint character_slots_outdated
    MoveContext move_context
    Workspace workspace  # that of the calling thread
    Array[Workspace] other_workspaces
    Array[Job] jobs
    Array[Solver] solvers  # one for each worker
    ThreadPool pool
    # These are in the unit of the lanes.
    SolverFunction run_substeps, store_contact_forces
    double seconds[STAGES]  # that each stage of the last step took
    double stage_start

# A body's path through the last step, against one obstacle after another.
cdef struct Sweep:
    Body* body
    Collider* collider
    Body* other_body
    Collider* other
    double surface_acceleration, origin_acceleration
    # The earliest hit so far.
    Collider* obstacle
    double fraction  # of the step
    Vec3 depenetration  # in the obstacle's axes

ctypedef SleepTimer* SleepTimerRef
ctypedef Body* BodyRef
ctypedef BodySummary* BodySummaryRef
ctypedef Collider* ColliderRef
ctypedef ContactPoint* ContactPointRef
ctypedef Manifold* ManifoldRef
ctypedef Contact* ContactRef
ctypedef BroadPhasePair* PairRef
ctypedef Array[BroadPhasePair]* PairsRef
ctypedef WorldManifold* WorldManifoldRef
ctypedef Candidate* CandidateRef
ctypedef ManifoldPolygon* ManifoldPolygonRef
ctypedef SupportPlane* SupportPlaneRef
ctypedef Prediction* PredictionRef
ctypedef Workspace* WorkspaceRef
ctypedef Touch* TouchRef
ctypedef Array[Touch]* TouchesRef
ctypedef Event* EventRef
ctypedef TouchTracker* TouchTrackerRef
ctypedef Query* QueryRef
ctypedef Character* CharacterRef
ctypedef NearbyShape* NearbyShapeRef
ctypedef PlaneSet* PlaneSetRef
ctypedef MoveContext* MoveContextRef
ctypedef BroadPhaseTree* BroadPhaseTreeRef
ctypedef WorldState* WorldRef
ctypedef Sweep* SweepRef
ctypedef BatchSources* BatchSourcesRef
ctypedef SolverCollider* SolverColliderRef
ctypedef PairDelta* PairDeltaRef
ctypedef GhostCandidate* GhostCandidateRef
ctypedef void (*StepFunction)(WorldState*) noexcept nogil
ctypedef void (*WorldTask)(WorldState*, int, int, int) noexcept nogil

cdef extern from "thread_pool.h" nogil:
    void parallel_for_world "velora::parallel_for"(ThreadPool*, WorldTask, WorldState*, int, int, int)

cdef inline WorldRef world_of(SolverRef solver) noexcept nogil:
    return <WorldRef>solver.world
