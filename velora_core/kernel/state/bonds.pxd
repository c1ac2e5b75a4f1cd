# Clusters: the sets of dynamic bodies that glue joints (*bonds*) hold together.
#
# All of this is derived or scratch. A bond's load is kept in its joint. A cluster's *frame* is that
# of its first piece, moved to the centre of mass of them all.

from velora_core.kernel.base.algebra cimport (
    Array, IndexLists, Ints, Packed3, Pose, Sym3, Vec3, Vec6
)
from velora_core.kernel.base.threads cimport ThreadPool
from velora_core.kernel.state.networks cimport Network

# A spring between rigid bodies that is equally stiff along all axes at one point. A sum of such
# springs is another. A rigid body's mass, centre and inertia have the same form.
cdef struct PointSpring:
    double stiffness
    Vec3 point
    Sym3 angular

# What acted on a piece, or on a whole cluster, in a step.
cdef struct Blows:
    double energy, total_impulse, max_impulse
    double path_weight  # the sum of the sizes of the loads in `ClusterPiece.path`
    double wedged_impulse  # the sum on its cracks
    double striker_speed, striker_impulse  # the most that a striker lost
    double change_of_speed  # the most that a piece had
    double applied_force, joint_force  # sums of sizes: the first is of fields and scripts

cdef struct ClusterPiece:
    int body
    int first_collider, last_collider  # of its own list, which the cluster's list replaces during a step
    int fragment  # its parent in a union-find over the intact bonds
    bint is_loose  # it has come off the main fragment
    float glue_scale
    Pose rest  # in the first piece's frame
    PointSpring mass
    double size  # the side of a cube of its volume
    double capacity  # the force that breaks its strongest bond, with `size` as the lever
    # Forces and torques about the cluster's centre: those from outside, and from its bonds, negated.
    Vec6 load, carried
    Vec6 steady  # `carried` before this step
    Vec6 wedged  # the forces on its cracks, turned along their blow: see `_add_contact_load`
    Vec6 path  # its share of a hit that would go on, as a mass times a depth: see `_note_path`
    Blows blows

# In single precision, as loops over a large cluster's bonds wait for memory.
cdef struct Bond:
    int joint
    # Pieces, or bodies in `Bonds.ungrouped`. One is -1 for an anchor, which is the world or a body
    # that is not dynamic.
    int a, b
    bint is_broken
    Packed3 axis
    float w  # `axis` and `w` are the rotation of the joint's frame
    Packed3 point
    float stiffness  # area / length, for a Young's modulus of 1
    # The face is a rectangle. `across` is the direction of its shorter side, in the joint's frame.
    float area, thickness
    Packed3 across
    float strength[3]  # as `Joint.stress_limits`
    float limits[2]  # as `Joint.strength`
    float toughness
    Packed3 force, torque  # on b, about `point`, in the joint's frame
    float overload  # stress over strength, in the last evaluation

# Loose pieces that touch each other, and the cracks between them and the main fragment.
cdef struct Region:
    Vec3 force
    double volume
    double net_area, facing_area  # as seen along the force: of all its cracks, and of those ahead

cdef cppclass Cluster:
    Array[ClusterPiece] pieces  # in the order of the bodies; none if the cluster is free for reuse
    Array[Bond] bonds  # in the order of adding
    PointSpring mass  # its point is in the first piece's frame
    double radius, volume
    double toughness  # the mean of its bonds'
    int anchor_bond  # the bond to the anchor that it follows, or -1 if it has no anchor
    Pose anchor_offset  # the first piece's frame, in that anchor's
    Ints kinematic_bonds  # those to other anchors, where either is kinematic
    bint is_new  # it has not yet been stepped
    Network network
    # For one step.
    bint is_active  # it is awake, or something that is awake touches it
    bint is_disturbed  # a piece was woken, as by a change of strength
    bint is_cracked  # some piece is debris
    bint is_settled  # its bonds carry its loads
    bint has_broken
    Blows blows
    double overload_limit  # see `overload_limit`
    bint has_yielded  # pieces that bore its load came off
    double remaining  # the share of the speed of the step's impact that breaking has left

# A leader's own values, kept here during a step while it has those of its whole cluster.
cdef struct OwnProperties:
    double mass, radius, drag, angular_drag
    Vec3 local_center, linear_factor, angular_factor
    Sym3 inertia, inverse_inertia
    bint locked, rotation_locked, can_sleep
    int joints

# A body at the start of a step, and what is to be undone of that step.
cdef struct BodyStart:
    Vec6 velocity, load, last_load
    int target_mode
    Vec3 kick  # of a piece: its velocity relative to its cluster, as after an impulse on it alone
    double returned  # the share of its change of velocity that it gets back
    double kept  # the share of that change that it keeps, if the step is taken again
    double impulse  # that of the load which it passed on to the cluster that broke
    double least_impulse  # a contact with less passes nothing on
    # The rest is summed on a cluster's leader.
    double mass
    Vec3 momentum  # its change in the step
    int striker  # 1 + the body that was stopped hardest among those that press on it, or 0
    double blow_energy, blow_impulse  # what that body lost

# A pair that had an impulse in the last step.
cdef struct LoadedPair:
    int a, b  # the leaders of its bodies
    bint a_dynamic, b_dynamic
    double impulse

cdef struct JointStart:
    int edge
    double twist
    bint is_inner  # it joins two pieces that cannot move apart
    int a, b
    Pose frame_a, frame_b

cdef struct BondEntry:
    int joint
    unsigned int serial  # the entry is stale unless the joint has the same

cdef cppclass Bonds:
    Array[BondEntry] entries  # in the order of adding
    unsigned int last_serial
    bint outdated  # the clusters are to be found again
    int repeats  # how many times the present step has been taken before
    int cluster_count
    Array[Cluster] clusters
    Ints free_clusters
    Ints cluster_of, piece_of, leader_of  # by body; the leader stands for it during a step
    Array[OwnProperties] own_properties  # by cluster
    Array[Pose] own_poses  # by collider: `Collider.local` outside the step
    Array[BodyStart] starts  # by body
    Array[JointStart] joint_starts
    Ints active  # clusters
    Ints movers  # the bodies that were kinematic and awake during the step
    Ints weakened  # the bodies that have a `weakening`
    Array[LoadedPair] loaded_pairs
    Ints loading_pairs  # those that may load a piece
    IndexLists loading_pairs_at  # by body: indices in `loading_pairs`
    Array[Bond] ungrouped  # the bonds that are about to make clusters, with the pieces in `bodies`
    Ints bodies, keys, queue
    IndexLists neighbors

ctypedef PointSpring* PointSpringRef
ctypedef Blows* BlowsRef
ctypedef LoadedPair* LoadedPairRef
ctypedef ClusterPiece* ClusterPieceRef
ctypedef Bond* BondRef
ctypedef Cluster* ClusterRef
ctypedef OwnProperties* OwnPropertiesRef
ctypedef BodyStart* BodyStartRef
ctypedef JointStart* JointStartRef
ctypedef BondEntry* BondEntryRef
ctypedef Bonds* BondsRef
ctypedef Region* RegionRef
ctypedef Array[Region] Regions
ctypedef void (*ClusterTask)(Cluster*, int, int, int) noexcept nogil

cdef extern from "thread_pool.h" nogil:
    void parallel_for_cluster "velora::parallel_for"(
        ThreadPool*, ClusterTask, Cluster*, int, int, int
    )
