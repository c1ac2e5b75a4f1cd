# Broad-phase pairs, their contact manifolds, and the scratch of collision detection.
#
# The colliders of a pair are a and b. Normals point from a to b, and a negative separation is a
# penetration.

from libc.stdint cimport uint32_t, uint64_t
from velora_core.kernel.base.algebra cimport (
    AABB, Array, Ints, Packed3, Pose, Quat, SortEntries, Vec3
)
from velora_core.kernel.base.simd cimport LanePointers, Wide
from velora_core.kernel.geometry.types cimport Hit, Mesh, MeshPatch
from velora_core.kernel.state.bodies cimport Body, Collider

cdef enum:
    MANIFOLD_POINTS = 4
    MAX_MANIFOLDS = 8  # of one pair

# How a pair has moved since its manifolds were made. The solver reads this struct and the next two
# in groups of four floats, so their layout matters.
cdef struct PairDelta:
    Packed3 translation  # of a, in b's axes
    float size  # see `pair_size`
    Packed3 delta_rotation  # the vector part of a's rotation quaternion, in b's axes
    float b_is_solid  # 1 if b is solid to any depth below its surface, or 0
    Packed3 origin_offset  # from b's origin to a's, in world axes
    float initial_overlap  # 1 or 0

cdef struct ContactPoint:
    Packed3 offset  # on a, from a's origin, in b's axes
    float separation

# Up to four contact points that share a normal, with the forces that warm start the next step.
cdef struct Manifold:
    ContactPoint points[MANIFOLD_POINTS]
    Packed3 normal  # in b's axes
    Packed3 slide  # how far a moves along the surface before the impact, in b's axes
    int count
    float forces[MANIFOLD_POINTS]  # normal forces at the end of the last step
    float impulses[MANIFOLD_POINTS]  # normal impulses over the whole last step
    Packed3 friction  # a force in world axes; in XPBD, how far b has crept since it stuck
    float twist  # the friction torque about the normal, divided by the twist radius
    Packed3 rolling  # the torque of rolling resistance, in world axes
    float padding

# Where the eight lanes of a contact batch are loaded from.
cdef struct BatchSources:
    LanePointers pair_deltas, a, b  # a PairDelta and two SolverColliders for each lane
    LanePointers motions
    Wide gravity, one_dynamic, b_is_solid
    Manifold blank  # zeros, which stand in for all of those in an unused lane

# The narrow phase's cache for one pair.
cdef cppclass Contact:
    double valid_distance  # the manifolds hold every point that was nearer than this
    Pose cached_pose  # a in b's frame, when the manifolds were made
    Array[Manifold] manifolds
    Vec3 axis  # the last normal, from which GJK starts next time
    double impact_speed  # scratch: in this step, if anyone listens
    float distance  # scratch: `Prediction.distance`, or 0
    float withdrawn  # how much less than their crumbling two broken pieces may overlap
    int turned  # scratch: a bit for each manifold that inherited its forces from another normal
    bint initial_overlap  # they were placed overlapping, and have not yet come apart

# Two colliders whose fat AABBs overlap. Pairs are kept sorted by key, so that their order does not
# depend on how they were found.
cdef struct BroadPhasePair:
    uint64_t key
    int a, b  # colliders; a is the smaller one, and is convex unless a custom shape is involved
    int body_a, body_b
    int contact  # an index in `WorldState.contacts`
    char a_dynamic, b_dynamic
    char aabbs_overlap  # their swept AABBs overlap; otherwise the contact is not in use
    # The rest repeats the contact, so that a loop over all pairs reads only this array.
    char initial_overlap
    char manifold_count
    # Scratch, for a pair with manifolds: see collision/turning.py.
    char collision_level, has_motion, meets_facet
    uint32_t point_counts  # four bits for each manifold
    Manifold* manifolds

# A manifold in world axes, at the pair's present poses.
cdef struct WorldManifold:
    Vec3 normal
    Vec3 slide
    Vec3 arms[MANIFOLD_POINTS]  # from a's centre of mass to each point
    double separations[MANIFOLD_POINTS]

# A contact point before manifold reduction, in b's frame.
cdef struct Candidate:
    Vec3 point, normal, slide
    double separation
    bint is_extra  # it goes in a second manifold with the same normal
    bint is_support  # it is on a triangle's face, and a is wholly in front of that
    int cluster  # 1 + the index of its manifold, or 0 if it has none yet

# The candidates kept so far, anticlockwise, with room for one more that may replace one.
cdef struct ManifoldPolygon:
    Candidate* corners[MANIFOLD_POINTS + 1]
    int count, newest

# The plane of one of a body's contacts: see collision/support_planes.py.
cdef struct SupportPlane:
    Vec3 normal
    Vec3 point  # on the support's surface
    double separation  # the body's least distance from it
    double rank  # the same, less `flush_height` if it carries force; the least rank prevails
    int body  # the support
    int collider  # the body's own, which gave the plane
    bint is_foreign  # that collider is not in the pair that asks
    bint is_firm  # it will stop the body, and moves with the obstacle of the pair that asks

# A pair's predicted motion during this step, in b's frame.
cdef struct Prediction:
    Vec3 motion  # a's displacement at the present relative velocity
    double angular_travel  # how far rotation may move their surfaces
    double max_approach  # a bound on how much nearer they can come
    double margin  # points farther apart than this cannot touch in this step
    double clearance  # how deep they may overlap, if both are broken pieces
    double distance  # set to the least separation that a true contact can have, or left at 0
    bint has_slider, a_slides  # whether `slider_of` gives a body, and whether that is a's
    SupportPlane* support_planes  # given only in the second pass over possible ghost contacts
    int support_plane_count
    bint needs_support_planes  # set to ask for that pass
    bint has_ghost_contact  # set if a support plane hid something
    bint loaded  # they pushed on each other in the last step

# Scratch for collision detection. Each worker has its own.
cdef cppclass Workspace:
    Array[Candidate] candidates
    Array[Manifold] previous  # the manifolds that are being replaced
    Ints stale_pairs  # those that are about to get new manifolds
    Ints found, triangles  # results of searches: colliders, and a mesh's triangles
    Ints blocks, near_triangles  # see collision/triangle_culling.py
    bint is_behind
    Ints cluster  # the candidates of the manifold that is being built
    Array[SupportPlane] body_planes, support_planes  # in world axes, and in one pair's frame
    SortEntries ghost_order  # one body's pairs that may have a ghost contact, by rank
    MeshPatch patch
    # What this worker found, for the calling thread to act on afterwards.
    Ints ghost_pairs  # pairs that may have a ghost contact
    Ints disturbed  # bodies: see bonds/fitted_pieces.py
    Ints to_wake, moved_proxies  # bodies to wake, and colliders that left their fat AABBs
    Array[BroadPhasePair] new_pairs
    Mesh custom_mesh  # the triangles that a custom shape last gave
    # Set by the bindings, which run a custom shape's code: see bindings/callbacks.py.
    bint (*custom_contacts)(Collider*, Collider*, double, Workspace*) noexcept nogil
    void (*custom_triangles)(Collider*, AABB, Workspace*) noexcept nogil
    int (*custom_ray)(Collider*, Vec3, Vec3, Hit*, Workspace*) noexcept nogil
    void* failure  # the first exception from a custom shape
    char padding[128]  # keeps the next worker's data out of this one's cache lines

# What a pair carried in the earlier collision steps of a step, for events.
cdef struct EarlierContact:
    double impulse
    Pose cached_pose
    Manifold manifold  # the last that had an impulse

# A pair of a body that has a possible ghost contact.
cdef struct GhostCandidate:
    uint64_t key  # the body in the high half, and the pair's index in the low half
    bint may_be_ghost  # otherwise the pair only supplies support planes

# A body's motion in a sweep, at constant linear and angular velocity.
cdef struct BodyPath:
    Quat rotation  # at the start
    Vec3 center, local_center  # its centre of mass at the start, and in its own frame
    Vec3 displacement, turn  # of that centre, and the rotation vector

cdef struct SweepHit:
    Collider* obstacle  # NULL if there is no hit
    double fraction  # the time of impact, as a fraction of the path
    Vec3 normal  # into the obstacle, in world axes at the end of the step
    double depenetration  # the move against the normal that undoes the penetration gained by then
    double allowed_depth  # how much penetration makes a hit
    double size  # the thickness of the collider that hit

# The state of CCD for one body, as its path is tested against one obstacle after another.
cdef struct Sweep:
    Body* body
    BodyPath path
    double seconds  # the time that the path stands for
    bint at_end  # obstacles stand still, at their poses at the end of the step
    bint against_containers, near_container  # see `sweep_body`
    # Unless `at_end`, an obstacle must rank between these two, and not be the one last hit.
    double rank_above, rank_below
    Body* carrier
    # The pair that is being tested.
    Collider* collider
    Collider* other
    BodyPath other_path  # unless `other_moves`, only its `turn` is set, to zero
    bint other_moves
    Pose start  # of `collider`, in the frame of `other`
    # Bounds on the second derivative, per step squared, of the paths of the collider's surface and
    # of its origin, in the frame of `other`.
    double surface_acceleration, origin_acceleration
    SweepHit hit  # the earliest so far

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
ctypedef BodyPath* BodyPathRef
ctypedef Sweep* SweepRef
ctypedef BatchSources* BatchSourcesRef
ctypedef PairDelta* PairDeltaRef
ctypedef EarlierContact* EarlierContactRef
ctypedef GhostCandidate* GhostCandidateRef
