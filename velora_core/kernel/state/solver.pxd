# The solver's scratch. It is filled anew for each *round*: the islands of one job that have the
# same substep level. A *row* is a body's index in the solver's arrays, and a *batch* is eight
# constraints that share no dynamic body, one in each SIMD lane.

from libc.stdint cimport uint32_t
from velora_core.kernel.base.algebra cimport Array, IndexLists, Ints, Packed3, Vec3
from velora_core.kernel.base.simd cimport LanePointers, Wide, WideSym, WideVec
from velora_core.kernel.base.threads cimport ThreadPool

cdef enum:
    LANES = 8
    COLORS = 32  # of the constraint graph: one for each bit of a mask
    # The number of buckets in one partition of an island. Its constraints are grouped by colour and
    # by their four kinds (`Constraint.bucket`). The + 1 is for those that got no colour.
    BUCKETS = 4 * (COLORS + 1)
    ROUND_KINDS = 8  # see `round_of`
    BINS = 64  # of the island splitter's histogram
    FIXED_ROW = 0  # stands for every body that does not move, and is never written
    FIRST_ROW = 2  # row 1 is skipped, so that threads write to another cache line than row 0's

# The kinds of pass over contacts and joints: see solver/substeps_simd.py.
cdef enum:
    BIASED, RELAX, RESTITUTION, WARM_START, PREPARE_RESTITUTION, PROJECT, RESET_IMPULSES

# When joint geometry is updated: before the first substep, between two, or after the last.
cdef enum:
    STEP_START, MID_STEP, STEP_END

cdef struct Island:
    int first_body, body_count  # in `WorldState.island_bodies`; likewise for pairs and joints
    int first_row
    int first_pair, pair_count
    int first_joint, joint_count
    int manifold_count
    int collision_level  # it takes 2^level collision steps in a step
    int wanted_steps  # the sum of the collision steps that its turning pairs need
    int substep_level  # it runs 2^level times the world's substeps; -1 if it is not solved
    int coarsening  # how many levels lower its coarse contacts run: see solver/multirate.py
    int retries  # how often its coarse contacts have failed in this step
    bint is_rejected  # they have just done so
    int low_error_steps  # for how long the level below would have done
    bint locked  # one of its bodies has a locked axis
    bint has_compound  # a body of several colliders is among those that turn
    bint meets_facet  # one of its pairs does
    bint just_placed  # most of its bodies are at rest, and have had no contact yet
    bint has_mass_contrast  # see MIN_MASS_CONTRAST
    int debris_count
    bint is_debris  # most of its bodies are
    bint supported  # something immovable pushed on it
    bint is_torn  # animation has opened one of its joints: see joints/yielding.py
    bint is_driven  # it touches a moving kinematic body or a conveyor, or has a running motor
    int start_level, next_level  # with which it began this step, and will begin the next
    double wave_speed  # the greatest closing speed in the present wave of an impact
    double time_left  # of the step, after its last impact
    Vec3 fall_offset  # how far the substeps overshot an exact free fall
    double contact_damping  # the fraction of its impulse that a contact loses in a substep
    double gravity  # the strongest on any of its bodies, or the world's
    double yield_force, yield_torque  # of its joints: see joints/yielding.py
    double radii  # the sum over its bodies
    double weight, max_load, impulse_energy  # sums and a maximum: see `BodySummary` and `Residual`
    double total_load, coarse_error  # a sum, and the greatest error of a coarse contact
    double sag[2]  # at its substep level, and as estimated for the one below
    double max_error[2]  # of any one constraint, likewise; 1 is the most allowed

# A run of islands that is solved together. Jobs do not depend on the number of threads.
cdef struct Job:
    int first_island, end_island
    int cost  # in manifolds
    bint shared  # all the workers solve it together

# How a manifold moves in a step, in world axes: see solver/contact_motion.py. Each vector is one
# SIMD load.
cdef struct ContactMotion:
    Packed3 shift_a  # this and the next two: the change of the arms and normal by the mean time
    float padding_a
    Packed3 shift_b
    float padding_b
    Packed3 turn
    float padding_turn
    Packed3 drift  # added to the velocity of b relative to a, at the start of the step
    float padding_drift
    Packed3 drift_rate  # and its change in a second
    float padding_rate

# One side of a contact: its principal radii of curvature, along `direction` and across it.
cdef struct Curvature:
    Vec3 direction
    double along, across

cdef struct BatchPoint:
    Wide u, v  # its offset from the manifold's centre, along the tangent and the bitangent
    # The impulse is of this substep, and the total of the step.
    Wide separation, impulse, total_impulse
    Wide start_separation

cdef struct BatchBody:
    int rows[LANES]  # as `row_offset` gives them
    WideVec inverse_mass  # along each world axis, as some may be locked
    WideSym inverse_inertia
    WideVec arm  # from the centre of mass to the manifold's centre

# The loads on a contact batch after a step, and how far its contacts were compressed.
cdef struct Residual:
    int islands[LANES]  # -1 for an unused lane
    Wide load  # the sum of the normal forces
    Wide impulse_energy  # the step's normal impulse squared, over the effective mass
    Wide support  # above 0 if something immovable pushed
    # Both are given at this substep level, and as estimated for the one below.
    Wide sag[2]  # the sum of force times compression, over the allowed sag
    Wide max_error[2]  # the greatest compression, over the allowed one
    Wide excess_penetration  # beyond MAX_PENETRATION
    Wide time_left  # of the step, in which a rebound may move the bodies
    # Before the waves, 1 if it may pass a blow on. In them, the speed at which it is closing.
    Wide closing
    int clamps_a, clamps_b  # a bit for each lane whose load is CLAMPING_LOAD to that body
    bint rebounds  # some point needs restitution

# The forces that warm start the next step.
cdef struct BatchForces:
    Wide normal[4]
    WideVec friction, rolling
    Wide twist

# Eight manifolds. Impulses are those of one substep, and act on b; a gets the opposite. Fields are
# in the order of use, for prefetching.
cdef struct ContactBatch:
    # Not read in the soft step's passes.
    LanePointers manifolds
    BatchForces forces
    Wide count  # of points
    Wide size, contact_damping, allowed_sag, initial_overlap  # `initial_overlap` is a mask
    Wide restitution, bounce_threshold
    Wide relays  # a mask: it is bouncy and carries no load, and so passes a blow on
    Wide rebound[4]  # the speed to leave at; its square until `find_rebound_speeds`
    Wide impact_time[4]  # from the start of the step
    Wide struck[4]  # masks: it bounces
    Wide target[4]  # the normal velocity that the restitution passes aim for
    Wide compression  # the part of their impulse that the substeps gave, along with its friction
    # For XPBD, on the axes of `friction_impulse`: how far b has crept since it stuck, and that
    # minus the slip so far in this step.
    WideVec creep, anchor
    # As in `ContactMotion`, along the tangent, the bitangent and the normal. Read if `drifts`.
    WideVec drift, drift_rate
    # Read in every pass.
    WideVec rolling  # the angular impulse of rolling resistance
    Wide rolling_mass, rolling_arm  # the limit on that is `rolling_arm` times the normal impulse
    int points  # the most that any lane has
    bint rolls, bounces, drifts  # in some lane: rolling resistance, restitution, a `ContactMotion`
    bint b_moves  # in some lane
    BatchBody a, b
    WideVec normal, tangent, bitangent
    # See solve_contacts_simd.py. The threshold and the bias are speeds.
    Wide softness, softening_threshold, max_bias, friction
    Wide bias_rate  # in 1/s: the bias is this times the separation
    # Along the tangent, along the bitangent, and the twist impulse divided by `twist_radius`.
    WideVec friction_impulse
    Wide twist_radius  # the mean distance of the load from the centre
    WideSym sticking_mass  # the effective mass of friction
    Wide sliding_mass  # a lower bound on its eigenvalues
    WideVec slip_per_impulse  # the slip velocity that a unit normal impulse at the centre causes
    Wide k_matrix[10]  # K = J M^-1 J^T of the points: the lower triangle of a 4 x 4 matrix
    # A batch of single points ends after the first of these.
    BatchPoint point[4]
    WideVec slip_per_moment[2]  # as `slip_per_impulse`, for the normal impulses' two moments
    # -K^-1 over the points that are expected to push: without their softness, and with it.
    Wide rigid_block[10]
    Wide soft_block[10]

# A manifold or a joint, as an edge of the constraint graph.
cdef struct Constraint:
    int item  # the index of a pair, or the slot of a joint
    int manifold, island
    int row_a, row_b
    # Its kind from 0 to 3, which for a manifold is 4 - points. Colouring adds 4 * colour and
    # BUCKETS * partition.
    int bucket
    short width  # in lanes: 1, or LANES if it got no colour, or 0 if it is skipped
    short initial_overlap  # its bodies were placed overlapping
    bint is_fine  # it takes the fine substeps of a multirate round
    int motion  # of a manifold: its index in `Solver.motions`, or -1
    float size  # of a joint

cdef cppclass ConstraintGraph:
    Array[Constraint] constraints
    Ints by_lane  # the constraint at batch * LANES + lane, or -1
    Ints partition_starts  # the first batch of each, and then `coarse_count`
    int batch_count
    int coarse_count  # the batches from here on are fine ones, in no partition

# Keeps a body above its floor.
cdef struct FloorConstraint:
    int row, island
    double gap  # at the start of the step
    double lift  # the upward speed that it adds in a substep

# A row with a fine contact, within one coarse substep. All are velocities, or changes of one.
cdef struct FineRow:
    Wide start  # before the coarse substep
    Wide gain  # in each fine substep, from applied forces and coarse contacts
    Wide free  # before the fine contacts act
    Wide repeated, total  # what those did in the last fine substep, and in all of the last coarse one
    int row

cdef struct Wide4:
    Wide at[4]

# A body of a large island, on the island splitter's grid.
cdef struct GridBody:
    int cell[3]
    int slot
    int weight  # how many constraints it has, in manifolds

cdef struct Histogram:
    int low[3]
    int high[3]
    int weights[BINS]

cdef struct WideVec4:
    WideVec at[4]

cdef cppclass Solver:
    void* world
    ThreadPool* pool  # NULL if one worker has this job to itself
    int first_island, end_island  # of the job
    Ints islands  # those in the round
    int round  # see `round_of`
    int substep_level, coarsening  # those of the round's islands
    Array[FineRow] fine_rows
    Array[char] is_fine  # by row; valid if `coarsening` > 0
    bint skips_fine  # passes leave out the fine batches
    Ints members  # body slots, in the order of their rows
    # By row, each with a linear and an angular half. A substep starts with v = v * decay + gain,
    # which applies drag and forces. `free_velocity` is that v, before any constraint acts; in a
    # round with joints it then becomes the v that the substep moved with. `displacement` counts
    # from the start of the step. `inverse_mass` also packs the inverse inertia.
    Array[Wide] velocity, displacement, free_velocity, decay, gain, inverse_mass, linear_factor
    # By member: m dv^2 + dw . I dw, for the change that constraints made.
    Array[double] delta_energy
    Array[char] is_clamped  # by row: see `Body.is_clamped`
    Array[char] had_impact  # by member: that change was an impact
    bint locked  # some row has a locked axis
    Array[uint32_t] colors  # a mask of the colours in use, by cut height and row
    Ints kinds  # by constraint
    IndexLists queue  # constraints, by kind
    Ints buckets  # how many lanes each takes; later, the next free lane of each
    Ints overlap_counts  # by row: its constraints with `initial_overlap`
    int split_depth  # how many times the island was bisected
    Ints leaf_of  # by row
    Ints leaf_starts  # the first row of each, and then the end of the last
    Array[GridBody] grid_bodies, spare_grid_bodies
    ConstraintGraph manifolds, joints
    Ints moving_constraints  # the manifolds that have a `ContactMotion`
    Array[ContactMotion] motions
    Array[FloorConstraint] floor_constraints
    int up  # the index of the vertical axis
    Array[Wide] batch_storage  # contact batches, which vary in length
    Ints batch_starts  # in `batch_storage`
    Array[Residual] residuals  # by batch
    bint bounced  # restitution ran, and `free_velocity` holds the velocities from before it
    int wave  # how many waves have been played: see solver/impacts_simd.py
    Array[Wide] start_velocity, spare_joint_storage  # for waves
    bint any_broken  # a joint may have broken
    int substeps
    double h  # the length of a substep, in s: a coarse one, except while fine batches are run
    double gain_rate  # in 1/s: turns `gain` into an acceleration
    double mean_time  # in s: the mean time at which the substeps apply their impulses
    double gap_rate  # in 1/s: a speculative contact may close at this times its gap
    # By row, for the bodies that are rotated in every substep: see joints/batching.py.
    Array[Wide] delta_rotation, world_inverse_inertia
    Ints rotated_bodies  # slots; their rows are in `rotated_rows`
    Ints rotated_rows
    Array[Wide] joint_storage, rotation_storage  # batches, of the types in joints/batches.pxd
    int rotation_batch_count
    int substep
    # The pass that the workers are running: see solver/parallel_passes_simd.py.
    int subtrees
    ConstraintGraph* graph
    void (*task)(Solver*, int, int, int) noexcept nogil  # run on each range of batches
    void (*row_task)(Solver*, int, int, int) noexcept nogil  # run on rows first, or NULL
    int stage  # the kind of pass, or STEP_START, MID_STEP or STEP_END
    char padding[128]  # keeps the next worker's data out of this one's cache lines

ctypedef Island* IslandRef
ctypedef BatchPoint* BatchPointRef
ctypedef BatchBody* BatchBodyRef
ctypedef Job* JobRef
ctypedef ContactMotion* ContactMotionRef
ctypedef Curvature* CurvatureRef
ctypedef Residual* ResidualRef
ctypedef BatchForces* BatchForcesRef
ctypedef ContactBatch* ContactBatchRef
ctypedef Constraint* ConstraintRef
ctypedef ConstraintGraph* ConstraintGraphRef
ctypedef GridBody* GridBodyRef
ctypedef Histogram* HistogramRef
ctypedef FloorConstraint* FloorConstraintRef
ctypedef FineRow* FineRowRef
ctypedef Wide4* Wide4Ref
ctypedef Solver* SolverRef
ctypedef void (*SolverFunction)(Solver*) noexcept nogil
ctypedef void (*SolverTask)(Solver*, int, int, int) noexcept nogil

cdef extern from "thread_pool.h" nogil:
    void parallel_for_solver "velora::parallel_for"(ThreadPool*, SolverTask, Solver*, int, int, int)

cdef inline ContactBatchRef contact_batch(SolverRef solver, int index) noexcept nogil:
    return <ContactBatchRef>solver.batch_storage.ref(solver.batch_starts[index])

# Whether the round that has just been solved is the island's last.
cdef inline bint is_accepted(SolverRef solver, IslandRef island) noexcept nogil:
    return island.substep_level == solver.substep_level and not island.is_rejected

cdef inline ConstraintRef constraint_at(
    ConstraintGraphRef graph, int batch, int lane
) noexcept nogil:
    cdef int index = graph.by_lane[batch * LANES + lane]
    return graph.constraints.ref(index) if index >= 0 else NULL
