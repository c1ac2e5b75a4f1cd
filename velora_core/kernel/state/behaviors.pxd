# What acts on bodies before each step. Settings have the names and units of the library's docs.

from velora_core.kernel.base.algebra cimport AABB, Array, Doubles, Owned, Pose, Vec3, Vec6
from velora_core.kernel.geometry.types cimport BVH, ShapeData

# `Behavior.kind`. A field and a track belong to the world, and the rest to a body.
cdef enum:
    KEYFRAMES, ACTIVATION, FOLLOW, BUOYANCY, FOIL, VEHICLE, TRIGGER_ACTION, CONTROLLER
    FORCE_FIELD, TRACK

cdef enum:
    STATE_SIZE = 28  # the numbers in `Behavior.state`
    HISTORY_SIZE = 27  # those of them in a `History`
    WHEEL_STATE_SIZE = 17

# Maps a velocity and an angular velocity to a force and a torque about the centre of mass, or to a
# momentum.
cdef struct SpatialMatrix:
    double at[6][6]

cdef struct PoseKey:
    double time
    Pose pose

cdef cppclass KeyedPath:
    Array[PoseKey] keys
    bint has_rotations, loop
    bint is_paused  # it follows its `Playhead`, and not the world's clock
    double teleport_speed

# The state of paused keyframes.
cdef struct Playhead:
    double time  # since the first key
    double direction  # 1 or -1, or 0 until it is first played

# `ActivationState.mode`.
cdef enum:
    UNSTARTED, RELEASED, ANIMATED, FROZEN, RETURNING

cdef struct ActivationSettings:
    double release_time, release_window, return_time, return_duration
    Vec3 velocity, angular_velocity
    bint is_animated, is_frozen, waits_for_other, starts_asleep

# This and the other states hold only doubles, and are saved as lists of numbers.
cdef struct ActivationState:
    double mode, was_triggered, was_released
    Vec6 offset, offset_rate  # from its keyframes, when it began to return

# A body's last step, as its buoyancy, foils or vehicle saw it.
cdef struct History:
    Vec6 motion, load  # the load is the behaviour's own
    Vec6 external, steady  # the load from all else but gravity, and the part that lasts
    double dt  # or 0 if the body was not simulated
    double rest_time
    double sleep_state  # 0 if it is awake, 1 if it was just put to sleep, or 2 if it sleeps

# A body at the start of a step: see forced_body.py.
cdef struct ForcedBody:
    int slot
    bint is_dynamic, is_asleep, is_still
    double gyration_radius
    Vec6 motion, expected
    SpatialMatrix mass
    History* history

cdef struct WaveTerm:
    double amplitude, along_a, along_b, rate, phase

cdef cppclass Medium:
    bint is_water
    bint is_hosted  # the host fills in the samples
    double density, level, gustiness
    Vec3 velocity
    AABB bounds
    Array[WaveTerm] waves

# The medium at a point. Heights are taken `spread` to each side of it along the two horizontal
# axes, at the start of the step and then at its end.
cdef struct MediumSample:
    Vec3 point
    double spread
    double heights[8]
    Vec3 velocity
    double density  # 0 outside the medium

# Up to 4 x 4 x 4 cells of a hull, in the body's frame.
cdef struct CellBlock:
    Vec3 center
    Vec3 edges[3]  # of one cell
    double cell_volume, radius  # the radius of the sphere about the centre that holds them all
    int first, count  # in `HullCells.offsets`

cdef cppclass HullCells:
    Array[CellBlock] blocks
    Array[Vec3] offsets  # of each cell, from its block's centre
    bint is_given  # or else they are made from the body's colliders
    int shape_changes  # the body's, when they were made

# The wet part of a block, in the world.
cdef struct Immersion:
    double volume, area  # the area is that of its waterplane
    Vec3 center
    Vec3 slope  # of the surface
    double wave_share  # the share of the waves' effect that reaches its depth

cdef struct BuoyancySettings:
    double volume  # or 0 for the hull's own
    double heave_damping, linear_drag, angular_drag, slam_coefficient

cdef struct FoilSettings:
    double area, angle
    Vec3 center, pivot, span, chord
    bint has_pivot

cdef cppclass Polar:
    Doubles lift, drag
    bint mirrored

cdef struct WheelSettings:
    Vec3 mount
    double radius, suspension_length, spring_stiffness, spring_damping
    double grip, rolling_resistance, cornering_stiffness
    double steer_angle, drive_force, brake_force
    int is_steered, is_driven

cdef struct WheelState:
    double compression, spin, spin_speed, is_sliding, is_on_body
    Vec3 forces  # along the ground's normal, forwards and sideways
    Vec3 ground_velocity, point, normal

# One of a wheel's three constraints, in the order of `WheelState.forces`.
cdef struct TyreRow:
    Vec3 direction
    Vec6 jacobian, response  # the chassis's change of motion for a unit impulse
    double ground_inverse_mass, coupling
    double speed, free_speed  # relative to the ground: now, and after a step with no impulse
    double impulse, next_speed

cdef struct Wheel:
    WheelSettings settings
    WheelState state
    int ground  # a collider, or -1
    unsigned int ground_serial
    # The rest is scratch.
    double distance
    Vec3 point, normal, ground_velocity
    bint is_ground_at_rest
    TyreRow rows[3]

cdef struct DriverSettings:
    double top_speed, acceleration, braking, steering_lock
    double throttle, steering, brake
    int is_enabled, is_assisted

cdef struct VehicleSettings:
    Vec3 up, forward
    double lean
    DriverSettings driver

cdef struct VehicleState:
    History history
    double steering  # where the assisted steering has got to

# `ActionSettings.playback`.
cdef enum:
    PLAY_FORWARD, PLAY_REVERSE, PLAY_TOGGLE, PLAY_WHILE_HELD

cdef struct ActionSettings:
    int playback
    bint is_checkpoint, respawns, is_collectible, reacts_to_bodies
    Vec3 launch_velocity
    double weakening  # the share of their strength that glued bodies inside it lose

cdef struct ActionState:
    double count, is_occupied

cdef struct ControllerSettings:
    double radius, height, crouch_height, speed, sprint_speed, crouch_speed
    double acceleration, deceleration, air_control, jump_speed, jump_buffer, coyote_time
    double reach, throw_speed

cdef struct ControllerState:
    double since_jump_pressed, since_grounded  # in s
    double updated_ahead  # the seconds of coming steps whose input has been applied
    double intent_a, intent_b
    double is_sprinting, wants_to_crouch, intent_is_from_yaw
    double is_z_up, radius, height  # of its capsule as it is
    double jumped  # in the last step
    double look_yaw, look_pitch
    double has_checkpoint, checkpoint_x, checkpoint_y, checkpoint_z  # where its feet respawn
    double respawn_count

cdef enum:
    PUSH_FIELD, WIND_FIELD, VORTEX_FIELD, TURBULENCE_FIELD, DRAG_FIELD, HARMONIC_FIELD, MAGNETIC_FIELD

cdef enum:
    FROM_POINT, FROM_LINE, FROM_PLANE, FROM_SURFACE, FROM_POINTS

cdef enum:
    SPHERE_FALLOFF, TUBE_FALLOFF, CONE_FALLOFF

cdef enum:
    BOTH_SIDES, POSITIVE_SIDE, NEGATIVE_SIDE

cdef struct FieldSettings:
    int kind, shape, falloff, side, seed
    bint enabled, inverse_square, world_noise, always_wakes, affects_body
    double strength, scale, weight, flow, noise, size, linear_drag, quadratic_drag
    double falloff_power, min_distance, max_distance, radial_power, min_radius, max_radius
    Pose pose

# force = push - resistance * v + v x flux
cdef struct FieldLoad:
    Vec3 push, flux
    double resistance

# A triangle, a segment or a point that a field acts from, in the field's frame.
cdef struct FieldSite:
    Vec3 corners[3]  # a segment or a point repeats its last
    Vec3 axis
    bint is_segment

cdef cppclass Absorber:
    Owned[ShapeData] mesh
    KeyedPath path
    double transmission

cdef struct FieldResponse:
    double weight
    Vec3 push_at_sleep
    bint has_push  # `push_at_sleep` is known

# The times of a keyed setting. The host has its values, and sets it.
cdef cppclass TrackTimes:
    Doubles times
    bint is_linear, loop
    int key  # the one before the middle of the step, or -1 before the first step
    double share  # of the way to the next key

cdef cppclass Behavior:
    int kind
    int body  # or -1
    int next  # the next of its body or of the world, or -1
    # A body: an activation's trigger, an action's target or a field's carrier. For a controller it
    # is the capsule. Or -1.
    int link
    int required  # the body whose action must fire before this one can, or -1
    bint is_manual  # its host runs it, and the step does not
    bint has_samples  # scratch
    double state[STATE_SIZE]
    double reading  # a buoyancy's submerged fraction, or a foil's angle of attack
    Vec3 last_force
    double strength  # of a follow
    KeyedPath path
    ActivationSettings activation
    Medium medium
    Array[MediumSample] samples
    BuoyancySettings buoyancy
    HullCells cells
    FoilSettings foil
    Polar polar
    VehicleSettings vehicle
    Array[Wheel] wheels
    ActionSettings action
    ControllerSettings controller
    FieldSettings field
    Array[FieldSite] sites
    BVH site_tree
    Array[Absorber] absorbers
    TrackTimes track

ctypedef SpatialMatrix* SpatialMatrixRef
ctypedef KeyedPath* KeyedPathRef
ctypedef ActivationSettings* ActivationSettingsRef
ctypedef ActivationState* ActivationStateRef
ctypedef Playhead* PlayheadRef
ctypedef ActionState* ActionStateRef
ctypedef History* HistoryRef
ctypedef ForcedBody* ForcedBodyRef
ctypedef WaveTerm* WaveTermRef
ctypedef Medium* MediumRef
ctypedef MediumSample* MediumSampleRef
ctypedef CellBlock* CellBlockRef
ctypedef HullCells* HullCellsRef
ctypedef FoilSettings* FoilSettingsRef
ctypedef Polar* PolarRef
ctypedef WheelSettings* WheelSettingsRef
ctypedef WheelState* WheelStateRef
ctypedef TyreRow* TyreRowRef
ctypedef Wheel* WheelRef
ctypedef DriverSettings* DriverSettingsRef
ctypedef VehicleState* VehicleStateRef
ctypedef ControllerSettings* ControllerSettingsRef
ctypedef ControllerState* ControllerStateRef
ctypedef FieldSettings* FieldSettingsRef
ctypedef FieldLoad* FieldLoadRef
ctypedef FieldSite* FieldSiteRef
ctypedef Absorber* AbsorberRef
ctypedef FieldResponse* FieldResponseRef
ctypedef TrackTimes* TrackTimesRef
ctypedef Behavior* BehaviorRef
ctypedef Immersion* ImmersionRef
ctypedef Array[Immersion] Immersions
