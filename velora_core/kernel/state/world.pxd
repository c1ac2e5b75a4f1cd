# Everything that a world holds.
#
# A *derived* field can be computed again from others, and a *scratch* field has no effect on later
# steps. Any other decides the next step and must be saved: in the world JSON's own fields, or by
# bindings/snapshot.py. A *slot* is an index that a body, collider or joint keeps for life.

from libc.stdint cimport uint32_t, uint64_t
from velora_core.kernel.base.algebra cimport Array, IndexLists, Ints, Pose, SortEntries, Vec3
from velora_core.kernel.base.threads cimport ThreadPool
from velora_core.kernel.geometry.types cimport BVH, Hit
from velora_core.kernel.state.behaviors cimport Behavior, FieldResponse
from velora_core.kernel.state.bodies cimport Body, BodySummary, Collider, SolverCollider
from velora_core.kernel.state.bonds cimport Bonds
from velora_core.kernel.state.characters cimport Character, MoveContext
from velora_core.kernel.state.contacts cimport (
    BroadPhasePair,
    Contact,
    EarlierContact,
    GhostCandidate,
    PairDelta,
    Workspace,
)
from velora_core.kernel.state.events cimport Event, Touch, TouchTracker
from velora_core.kernel.state.joints cimport Joint, JointEdge
from velora_core.kernel.state.solver cimport Island, Job, Solver, SolverFunction, SolverRef

# The stages of a step, for `WorldState.seconds`.
cdef enum:
    BROAD_PHASE, NARROW_PHASE, ISLANDS, SOLVER, CCD, CHARACTERS, EVENTS, STAGES

cdef struct BodyPair:
    uint64_t key  # see `body_pair_key`

# A body at the start of a step of several collision steps, and what it has done since.
cdef struct StepStart:
    int slot
    Pose pose
    Vec3 delta_rotation
    bint fast

cdef struct JointLoad:
    Vec3 force, torque

# A query against the world. With no probe it is a ray.
cdef struct Query:
    Collider* probe  # the shape that is cast, or tested for overlap
    Vec3 origin, direction
    double limit  # the greatest distance
    uint32_t layers
    bint triggers  # whether triggers count
    bint wants_all  # otherwise only the nearest hit

cdef cppclass BroadPhaseTree:
    BVH bvh
    bint outdated  # it is to be rebuilt
    int moves  # of its items since it was built

cdef struct Clock:
    double time  # the seconds that have been simulated
    long long step_count
    double remainder  # the accumulator: seconds that were given, and are not yet simulated
    double unstepped  # seconds given since the last call that took a step

cdef cppclass WorldState:
    Clock clock
    Array[Body] bodies
    Array[Collider] colliders
    Array[Contact] contacts
    Ints free_bodies, free_colliders, free_contacts
    Ints body_order  # slots, in the order of adding
    Array[BroadPhasePair] pairs  # sorted by key
    uint32_t next_serial
    # Both are sorted. A pair has an entry for each request or enabled joint that concerns it.
    Array[BodyPair] exclusions, jointed_pairs
    Array[Joint] joints
    Ints free_joints
    Array[JointEdge] joint_edges  # in the order of adding; glue joints have none
    Bonds bonds
    Body fixed_body  # stands for the world in a joint
    Vec3 gravity, up
    double meter  # its length in the world's units, for the constants of glue
    int substeps  # at substep level 0
    bint xpbd
    double bounce_threshold  # slower impacts have no restitution, in m/s; negative for automatic
    double dt  # of the step, or of the collision step that is being solved
    int collision_level  # of the islands that are being solved
    int steps_to_target  # until kinematic bodies reach their targets, this one included
    double frame_ratio  # the total length of this frame's steps, over the frame's length
    bint edited  # some collider is marked as changed
    bint woke  # a body woke, and those connected to it are yet to be woken
    bint needs_ground  # some body rolls or has a floor, or once did
    bint has_custom_shapes  # some collider has a custom shape, or once had
    Array[Character] characters  # by body
    Array[SolverCollider] solver_colliders  # derived; by collider
    Array[Behavior] behaviors
    Ints free_behaviors
    Ints first_behaviors  # by 1 + body, with the world's first: heads of lists through `next`
    Array[FieldResponse] field_responses  # by body; it may be short
    bint has_backend  # another engine takes the steps
    # Events. They have no effect on the step.
    int event_mask  # what the world's own listeners want
    TouchTracker collisions, overlaps
    Array[Event] events
    Array[Touch] character_contacts  # of the last step; a is the character's collider
    # The rest is scratch.
    uint32_t tick  # counts steps
    Ints behaviors_by_kind[10]  # each in the order of the bodies; valid if `behaviors_listed`
    bint behaviors_listed
    Ints switched_bodies  # those that an activation has just held or released
    Ints fired_actions  # of the last step: each one's slot, and then the collider that set it off
    Ints due_tracks, dormant_bodies, bodies_under_wheels
    bint trees_refitted  # the trees hold the colliders' true poses, not only their predicted ones
    Ints triggers  # colliders; valid if `triggers_listed`
    bint triggers_listed
    IndexLists pairs_by_body  # valid if `pairs_listed`
    bint pairs_listed
    Array[char] body_flags  # by body, so that a loop over all pairs need not load the bodies
    Array[Hit] hits  # the results of the last query
    Ints awake, kinematic  # bodies: all that are awake, and the kinematic ones among them
    bint awake_outdated
    Ints work_order  # the awake bodies, in the order in which workers divide them
    # All pairs, by worker; if it has no items, they are divided in their own order.
    IndexLists pair_order
    Ints worker_of, pair_workers  # by body; by pair
    Array[BodySummary] summaries  # by body
    Ints* summarized  # the list of bodies that the workers are summarizing
    Ints union_find, island_of, row_of  # by body
    BroadPhaseTree static_tree, moving_tree
    # Colliders: `queued` are to look for new pairs, and `new_colliders` have `is_new`.
    Ints queued, new_colliders
    bint too_many_pairs  # the last step found too many, and moved no body
    Array[PairDelta] pair_deltas  # by pair
    Array[GhostCandidate] ghost_candidates
    Array[char] flagged  # by body: a yes or no from the workers, whose meaning depends on the stage
    Ints fast, contents  # the bodies that need CCD, and those that need it against containers
    SortEntries nested_containers  # the contents that are containers too
    Ints touching  # the pairs that have manifolds and an awake dynamic body
    Array[Island] islands
    # For collision steps: see solver/collision_steps.py.
    Ints island_levels
    IndexLists islands_by_level
    Array[Island] unsorted_islands
    Array[StepStart] step_starts, kinematic_starts
    Array[EarlierContact] earlier_contacts
    Array[JointLoad] joint_loads
    Ints active_joints  # those with an awake dynamic body
    Ints broken_joints  # those that broke in the last step
    Ints island_bodies, island_pairs, island_joints  # island by island
    Ints character_slots  # bodies
    bint character_slots_outdated
    MoveContext move_context
    Workspace workspace  # that of the calling thread
    Array[Workspace] other_workspaces
    Array[Job] jobs
    Array[Solver] solvers  # one for each worker
    ThreadPool pool
    # The entry points of the scalar and SIMD units, in the builds that suit the processor.
    void (*take_step)(WorldState*) noexcept nogil
    SolverFunction run_substeps, store_contact_forces
    double seconds[STAGES]  # how long each stage of the last step took
    double stage_start

ctypedef Query* QueryRef
ctypedef StepStart* StepStartRef
ctypedef BroadPhaseTree* BroadPhaseTreeRef
ctypedef WorldState* WorldRef
ctypedef void (*StepFunction)(WorldState*) noexcept nogil
ctypedef void (*WorldTask)(WorldState*, int, int, int) noexcept nogil

cdef extern from "thread_pool.h" nogil:
    void parallel_for_world "velora::parallel_for"(
        ThreadPool*, WorldTask, WorldState*, int, int, int
    )

cdef inline WorldRef world_of(SolverRef solver) noexcept nogil:
    return <WorldRef>solver.world
