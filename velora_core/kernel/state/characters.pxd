# The character controller's state and scratch.

from velora_core.kernel.base.algebra cimport AABB, Array, Ints, Pose, Vec3
from velora_core.kernel.state.bodies cimport Body

# `Character.ground_state`: it touches nothing, touches only what cannot hold it up, rests on a
# slope that is too steep, or stands.
cdef enum:
    AIRBORNE, UNSUPPORTED, STEEP, GROUNDED

# `NearbyShape.kind`: a convex collider, one triangle of a mesh, or an infinite plane.
cdef enum:
    NEARBY_CONVEX, NEARBY_TRIANGLE, NEARBY_PLANE

cdef enum:
    MAX_PLANES = 20

# While a character is grounded, its body's velocity is horizontal and relative to the ground.
cdef struct Character:
    double step_height, snap_distance, strength  # `strength` is the most force that it pushes with
    bint controlled  # something sets its velocity every step, so walls may clip it
    bint just_placed  # it has not been stepped since its position was set
    int ground_state
    int ground  # a collider, or -1
    Vec3 point  # where it touches the ground
    Vec3 normal  # of the surface under it
    Vec3 move_normal  # of the plane along which its next move starts
    Vec3 ground_velocity  # kept while it is in the air
    Vec3 velocity_lag  # its velocity minus its mean velocity over the next step
    double sink_speed  # the downward speed with which it presses on dynamic ground
    double ground_yaw  # the total angle by which its ground has turned it about `WorldState.up`
    Vec3 knockback  # the horizontal velocity that hits have given it, beside its body's own
    int held  # 1 + the slot of the body that it carries, or 0
    Pose grip  # the held point in that body's frame; that body's rotation from its own heading
    Vec3 hold_offset  # where it holds that point, in the frame of its eye
    bint moved  # scratch: it has made its own move in this step
    double landing_speed  # scratch: in this step, or 0
    # Scratch: its own, while the body holds those that the solver should see.
    Vec3 velocity, angular_velocity, force
    Pose ground_pose  # scratch: at the start of the step

# A convex shape near a character, with a cached separating plane. After a displacement d of the
# character, their gap is at least normal . d + offset.
cdef struct NearbyShape:
    int kind
    int own, other  # colliders; `other` is -1 for the body's floor
    bint is_dynamic
    Vec3 normal  # towards the character
    double offset
    Vec3 point  # on the shape, as last measured
    double gap  # as last measured
    Vec3 face  # a second separating plane, which is never updated: a triangle's own
    double face_offset
    Vec3 corners[3]  # of a triangle, from the body's origin

# A push of this step on a dynamic body, kept to see whether that yields.
cdef struct Push:
    int pusher, body
    Vec3 point, direction  # the point is in the body's frame
    double speed, wanted_speed  # of that point before the step, and of the character

# The half-spaces normals[i] . x >= offsets[i].
cdef struct PlaneSet:
    Vec3 normals[MAX_PLANES]
    double offsets[MAX_PLANES]
    int count

# Scratch for moving one character. Its body stays where it was until the move is committed.
cdef cppclass MoveContext:
    int slot
    Body* body
    Character* character
    Vec3 displacement  # so far
    AABB aabb  # this, `foot_center` and `feet` do not include the displacement
    Vec3 foot_center  # the centre of the capsule's lower sphere
    double feet, half_width, rounding, skin  # `feet` is the height of its lowest point
    AABB cached_aabb  # `shapes` holds all that reaches into this
    Ints colliders  # those nearby that it can hit
    Array[NearbyShape] shapes, touching
    Array[Push] pushes  # of all the characters

ctypedef Character* CharacterRef
ctypedef NearbyShape* NearbyShapeRef
ctypedef Push* PushRef
ctypedef PlaneSet* PlaneSetRef
ctypedef MoveContext* MoveContextRef
