# The solver's scratch. It is filled anew for each round: the islands of a job that are in one tier.

from libc.stdint cimport uint32_t
from velora_core.kernel.base.algebra cimport Array, IndexLists, Ints, Vec3
from velora_core.kernel.base.simd cimport LanePointers, Wide, WideSym, WideVec
from velora_core.kernel.base.threads cimport ThreadPool

cdef enum:
    LANES = 8
    COLORS = 32
    BUCKETS = 4 * (COLORS + 1)  # of a zone
    BINS = 64
    FIXED_ROW = 0  # stands for every body that does not move, and is never written
    FIRST_ROW = 2  # in another cache line

cdef enum:
    # The passes over the contacts and the joints.
    BIASED, RELAX, RESTITUTION, WARM_START, PREPARE_RESTITUTION, PROJECT, RESET_IMPULSES

cdef enum:
    # When a substep's geometry is worked out.
    STEP_START, MID_STEP, STEP_END

cdef struct Island:
    int first_body, body_count
    int first_row
    int first_pair, pair_count
    int first_joint, joint_count
    int manifold_count
    int substep_level  # it runs 2^tier times the world's substeps
    int low_error_steps
    bint locked  # some body of it has a lock
    bint supported  # something immovable pushed on it
    bint is_driven  # it touches a moving kinematic body, or has a running motor
    int start_level, next_level  # with which it began this step, and will begin the next
    Vec3 fall_offset  # how far the substeps ran ahead of its true fall
    double contact_damping
    double gravity  # the strongest on any of its bodies, or the world's
    double radii  # the sum of its bodies'
    double weight, max_load, impulse_energy
    double sag[2]  # at its tier, and at the one below
    double max_error[2]

# A run of islands that is solved as one. Jobs do not depend on the number of threads.
cdef struct Job:
    int first_island, end_island
    int cost
    bint shared  # all the workers solve it together

cdef struct BatchPoint:
    Wide u, v  # along the tangent and the bitangent, from the manifold's centre
    Wide separation, impulse, total_impulse
    Wide start_separation  # the separation at the start of the step

cdef struct BatchBody:
    int rows[LANES]
    WideVec inverse_mass  # along each axis of the world
    WideSym inverse_inertia
    WideVec arm  # from the centre of mass to the manifold's centre

# How eight manifolds fared. Compressions are shares of what is allowed.
cdef struct Residual:
    int islands[LANES]  # -1 for an unused lane
    Wide load  # the sum of the forces
    Wide impulse_energy  # the blow over the step, squared, over the manifold's effective mass
    Wide support  # above 0 if something immovable pushed
    # These two are given as they are, and as they would be with half the substeps.
    Wide sag[2]  # the sum of force times compression
    Wide max_error[2]
    Wide excess_penetration  # how far it is pressed in past the depth that calls for a rescue
    bint rebounds

# The forces to start the next step from.
cdef struct BatchForces:
    Wide normal[4]
    WideVec friction, rolling
    Wide twist

# Eight manifolds that share no dynamic body. Impulses are those of one substep, on b.
cdef struct ContactBatch:
    # Not needed in the soft step's substeps.
    LanePointers manifolds
    BatchForces forces
    Wide count  # of points
    Wide size, contact_damping, allowed_sag, initial_overlap
    Wide restitution, bounce_threshold
    Wide rebound[4]  # squared until the bounce, when it becomes the speed to leave at
    # For XPBD, along the same axes as `grip`: how far b has crept since it stuck, and how far it
    # would have at the start of the step.
    WideVec creep, anchor
    # Needed in each.
    WideVec rolling
    Wide rolling_mass, rolling_arm
    int points  # the most that any lane has
    bint rolls, bounces
    bint b_moves  # in some lane
    BatchBody a, b
    WideVec normal, tangent, bitangent
    Wide softness, softening_threshold, max_bias, friction
    Wide bias_rate  # the share of an overlap that a contact closes in a second
    # The friction impulse: along the tangent, along the bitangent, and its twist over `lever`.
    WideVec friction_impulse
    Wide twist_radius  # the mean distance of the load from the centre
    WideSym sticking_mass
    Wide sliding_mass
    WideVec slip_per_impulse  # the slip that a unit impulse along the normal causes
    Wide k_matrix[10]  # between points: the lower triangle of a 4 x 4 matrix
    # A batch of single points ends after the first of these.
    BatchPoint point[4]
    WideVec slip_per_moment[2]  # the same for its moments
    # Minus the coupling's inverse for the points expected to push, without and with their softness.
    Wide rigid_block[10]
    Wide soft_block[10]

# A manifold or a joint, and where it sits among the batches.
cdef struct Constraint:
    int item  # a link or a joint
    int manifold, island
    int row_a, row_b
    # Its kind, from 0 to 3, to which seating adds its colour and zone. A manifold's is 4 - points.
    int bucket
    short width  # in lanes
    short initial_overlap  # its bodies were put down overlapping
    float size  # of a joint

cdef cppclass ConstraintGraph:
    Array[Constraint] constraints
    Ints by_lane  # the seat at batch * LANES + lane, or -1
    Ints partition_starts  # in batches, and then their number
    int batch_count

# Keeps a body above its floor.
cdef struct FloorConstraint:
    int row, island
    double gap  # at the start of the step
    double lift  # the speed that it adds in a substep

cdef struct Wide4:
    Wide at[4]

# A body of a large island, on a grid.
cdef struct GridBody:
    int cell[3]
    int slot
    int weight

cdef struct Histogram:
    int low[3]
    int high[3]
    int weights[BINS]

cdef struct WideVec4:
    WideVec at[4]

cdef cppclass Solver:
    void* world
    ThreadPool* pool  # NULL if one worker has this job to itself
    int first_island, end_island
    int substep_level
    Ints members  # body slots, in the order of their rows
    # One row a body.
    Array[Wide] velocity, displacement, free_velocity, decay, gain, inverse_mass, linear_factor
    Array[double] delta_energy  # twice the energy of the change that contacts and joints made
    Array[char] had_impact  # that change was a blow
    bint locked  # some row's freedom is not whole
    Array[uint32_t] colors
    Ints kinds  # by seat: its first bucket
    IndexLists queue  # seats, by kind
    Ints buckets  # how many lanes each takes, and then where its next seat goes
    Ints overlap_counts  # by row: how many of its seats could have waited
    int split_depth  # of the island into zones
    Ints leaf_of  # by row
    Ints leaf_starts  # in rows, and then the end of the last
    Array[GridBody] grid_bodies, spare_grid_bodies
    ConstraintGraph manifolds, joints
    Array[FloorConstraint] floor_constraints
    int up  # the axis
    Array[Wide] batch_storage
    Ints batch_starts  # in `batch_room`
    Array[Residual] residuals  # by batch
    bint bounced  # if so, `unloaded` holds the velocities before the bounce
    bint any_broken  # a joint may have broken
    int substeps
    double h  # the length of a substep
    double gap_rate  # the speed at which a unit of gap may close
    # Limbs are the rows that have joints. Unlike the others, they turn in every substep.
    Array[Wide] delta_rotation, world_inverse_inertia  # their rotation since the step began, and their inverse inertia
    Ints jointed_bodies  # body slots; their rows are in `limb_rows`
    Ints jointed_rows
    Array[Wide] joint_storage, rotation_storage  # batches, of the types in joints/lane_types.pxd
    int rotation_batch_count
    int substep
    int subtrees
    ConstraintGraph* graph  # whose zones the workers are in...
    void (*task)(Solver*, int, int, int) noexcept nogil  # ...and what they do to each batch
    void (*row_task)(Solver*, int, int, int) noexcept nogil  # to their rows first, or NULL
    int stage  # the pass or the moment that the workers are at
    char padding[128]  # keeps the next worker's out of this one's cache lines

ctypedef Island* IslandRef
ctypedef BatchPoint* BatchPointRef
ctypedef BatchBody* BatchBodyRef
ctypedef Job* JobRef
ctypedef Residual* ResidualRef
ctypedef BatchForces* BatchForcesRef
ctypedef ContactBatch* ContactBatchRef
ctypedef Constraint* ConstraintRef
ctypedef ConstraintGraph* ConstraintGraphRef
ctypedef GridBody* GridBodyRef
ctypedef Histogram* HistogramRef
ctypedef FloorConstraint* FloorConstraintRef
ctypedef Wide4* Wide4Ref
ctypedef Solver* SolverRef
ctypedef void (*SolverFunction)(Solver*) noexcept nogil
ctypedef void (*SolverTask)(Solver*, int, int, int) noexcept nogil

cdef extern from "thread_pool.h" nogil:
    void parallel_for_solver "velora::parallel_for"(ThreadPool*, SolverTask, Solver*, int, int, int)

cdef inline ContactBatchRef contact_batch(SolverRef solver, int index) noexcept nogil:
    return <ContactBatchRef>solver.batch_storage.ref(solver.batch_starts[index])

cdef inline ConstraintRef constraint_at(ConstraintGraphRef graph, int batch, int lane) noexcept nogil:
    cdef int index = graph.by_lane[batch * LANES + lane]
    return graph.constraints.ref(index) if index >= 0 else NULL
