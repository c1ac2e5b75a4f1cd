# A world as C and JavaScript see it: members with ids and handles, and the settings that they were
# given. Python keeps those in its own objects instead.

from libc.stdint cimport uint64_t
from velora_core.kernel.base.algebra cimport Array, Chars, Ints, Names, Owned, Vec3
from velora_core.kernel.geometry.types cimport MassProperties
from velora_core.kernel.state.joints cimport JointSettings
from velora_core.kernel.state.records cimport ColliderSettings, Document, GeometryStore
from velora_core.kernel.state.world cimport WorldState

# `Member.kind`. Those from BEHAVIOR_MEMBER on are all behaviours to the world.
cdef enum:
    BODY_MEMBER, COLLIDER_MEMBER, JOINT_MEMBER, BEHAVIOR_MEMBER, CHARACTER_MEMBER, FIELD_MEMBER
    TRACK_MEMBER

# `LevelEvent.kind` is an `Event.kind`, or one of these.
cdef enum:
    JOINT_BROKE = 6
    CHARACTER_JUMPED = 7
    CHARACTER_LANDED = 8
    ACTION_FIRED = 9

cdef cppclass Member:
    uint64_t key  # its handle: they count from 1, and are never used again
    int kind, slot
    Chars id  # empty if it has none

# A number that was not given is negative, and a floor is then NO_FLOOR.
cdef struct BodySettings:
    int kind
    bint stands, rolls, can_sleep, use_gravity
    bint has_mass_properties
    int gravity_kind  # 0 for the world's, 1 for a strength in `gravity.x`, or 2 for a vector
    MassProperties given  # `volume` is the mass, which may be given alone
    double density, drag, angular_drag, gravity_scale, floor, slope_limit, field_weight
    double glue_scale
    double step_height, snap_distance, push_strength
    Vec3 material, gravity, free_position, free_rotation

cdef struct LevelBody:
    int handle  # or 0 for the static body that carries a loose collider
    BodySettings settings

cdef struct LevelCollider:
    int handle
    ColliderSettings settings

cdef struct LevelJoint:
    int handle
    bint enabled, collides
    JointSettings settings

cdef cppclass LevelBehavior:
    int handle
    # The rest is for a track. Each key is an edit of its target, and a last one is for blends.
    int target, depth  # a handle, or 0 for the world; how deep the setting is within an edit
    Owned[Document] edits
    Ints keys

# `a` and `b` are colliders, or `a` is a joint, a character or a trigger action.
cdef struct LevelEvent:
    int kind, a, b, body_a, body_b
    Vec3 point, normal
    double speed, impulse

cdef struct Exclusion:
    int a, b  # body slots

cdef cppclass Level:
    WorldState world
    double fixed_step, drag, floor
    int max_sub_steps
    Array[Member] members  # sorted by handle
    int last_handle
    Names handles  # by id
    # These four are by slot.
    Array[LevelBody] bodies
    Array[LevelCollider] colliders
    Array[LevelJoint] joints
    Array[LevelBehavior] behaviors
    Array[Exclusion] exclusions
    GeometryStore geometries
    int event_mask  # a bit for each kind that is wanted
    Array[LevelEvent] events

ctypedef Member* MemberRef
ctypedef BodySettings* BodySettingsRef
ctypedef LevelJoint* LevelJointRef
ctypedef LevelBehavior* LevelBehaviorRef
ctypedef LevelEvent* LevelEventRef
ctypedef Array[ColliderSettings] ColliderList
ctypedef ColliderList* ColliderListRef
ctypedef Level* LevelRef
