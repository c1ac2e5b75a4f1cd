/* Velora's rigid-body engine, for C and C++. MIT licence.
 *
 * A world is loaded from world JSON, and is changed with records in the same form. It gives the
 * same bits as Velora in Blender, Python and JavaScript.
 *
 * Errors. A function that can fail returns a VeloraStatus. After VELORA_INVALID the world is as it
 * was, and velora_error says what was wrong and where.
 * Threads. Use a world from one thread at a time. Worlds share nothing.
 * Units. Metres, kilograms, seconds and radians. Vectors are in the world's axes.
 * Lists. A function that fills an array writes at most `capacity` items, and gives the number that
 * there are, which may be more. The array may be NULL if `capacity` is 0.
 */
#ifndef VELORA_H
#define VELORA_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32)
#define VELORA_API
#else
#define VELORA_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VeloraWorld VeloraWorld;

/* Names one member of a world. Handles count from 1 in the order of adding, and are not used again,
 * so that of a removed member is an error and never another member. 0 is none. */
typedef int32_t VeloraHandle;

typedef enum VeloraStatus {
    VELORA_OK,
    VELORA_INVALID,      /* bad input */
    VELORA_TOO_CROWDED,  /* too many colliders overlap, so nothing moved in this step */
    VELORA_OUT_OF_MEMORY /* the world can only be loaded again or destroyed */
} VeloraStatus;

typedef struct VeloraVec3 {
    double x, y, z;
} VeloraVec3;

typedef struct VeloraQuat {
    double x, y, z, w;
} VeloraQuat;

typedef struct VeloraPose {
    VeloraVec3 position;
    VeloraQuat rotation;
} VeloraPose;

/* ---- Worlds ---- */

/* An empty world with y up. NULL if there is no memory for it. */
VELORA_API VeloraWorld* velora_create(void);
VELORA_API void velora_destroy(VeloraWorld* world);

/* The message of the last error, in UTF-8. It is valid until the next call with this world. */
VELORA_API const char* velora_error(const VeloraWorld* world);

/* Replaces the world by a file's. Handles start again from 1. The text is UTF-8, and is not kept. */
VELORA_API VeloraStatus velora_load(VeloraWorld* world, const char* json, size_t length);

/* The number of threads that a step may use, from 1 to 256. It does not change the result. */
VELORA_API VeloraStatus velora_set_threads(VeloraWorld* world, int32_t count);

typedef struct VeloraWorldState {
    double time;       /* the seconds that have been simulated */
    double fixed_step; /* or 0 if each velora_step is one step */
    double alpha;      /* the time left over by velora_step, as a fraction of a step */
    VeloraVec3 up, gravity;
} VeloraWorldState;

VELORA_API VeloraStatus velora_world_state(VeloraWorld* world, VeloraWorldState* state);

/* A digest of every body's pose and velocity: 32 hexadecimal digits and a terminating zero. */
VELORA_API VeloraStatus velora_state_hash(VeloraWorld* world, char hash[33]);

/* ---- Stepping ---- */

/* Lets a frame's time pass in whole fixed steps, and keeps the rest for the next call. Time beyond
 * the world's max_sub_steps is dropped. */
VELORA_API VeloraStatus velora_step(VeloraWorld* world, double seconds);

/* velora_step in two parts, for a host that acts between steps: count the frame's steps, and then
 * call velora_next_step that many times. */
VELORA_API VeloraStatus velora_begin_frame(VeloraWorld* world, double seconds, int32_t* steps);
VELORA_API VeloraStatus velora_next_step(VeloraWorld* world);

/* Takes exactly one step of this length. */
VELORA_API VeloraStatus velora_step_once(VeloraWorld* world, double seconds);

/* ---- Members ---- */

typedef enum VeloraKind {
    VELORA_BODY,
    VELORA_COLLIDER,
    VELORA_JOINT,
    VELORA_BEHAVIOR, /* of a body, such as its keyframes, a vehicle or a trigger action */
    VELORA_CHARACTER,
    VELORA_FIELD,
    VELORA_TRACK
} VeloraKind;

/* Adds all that an object lists under "colliders", "bodies", "characters", "joints", "fields",
 * "tracks" and "no_collisions", with its own "geometries"; or nothing, after an error. They get
 * the handles from `*first` on. `first` may be NULL. */
VELORA_API VeloraStatus velora_add(VeloraWorld* world, const char* json, size_t length,
                                   VeloraHandle* first);

/* Changes settings, which have the keys of the member's record: {"friction": 0.2} for a collider,
 * or {"motor": {"target_velocity": 3}} for a hinge. The handle 0 is the world's "settings". */
VELORA_API VeloraStatus velora_set(VeloraWorld* world, VeloraHandle member, const char* json,
                                   size_t length);

/* A body takes its colliders, joints, behaviours and character with it. */
VELORA_API VeloraStatus velora_remove(VeloraWorld* world, VeloraHandle member);

/* The member with this "id", or 0. */
VELORA_API VeloraHandle velora_find(VeloraWorld* world, const char* id);

/* The members of a VeloraKind whose handles are `from` or more, in the order of adding. */
VELORA_API VeloraStatus velora_members(VeloraWorld* world, int32_t kind, VeloraHandle from,
                                       VeloraHandle* handles, int32_t capacity, int32_t* count);

typedef struct VeloraMember {
    int32_t kind;      /* a VeloraKind */
    VeloraHandle body; /* the body that has this collider, behaviour or character; or 0 */
    const char* id;    /* or NULL. It is valid until the member is removed. */
} VeloraMember;

VELORA_API VeloraStatus velora_member(VeloraWorld* world, VeloraHandle handle, VeloraMember* member);

/* Keeps two bodies or loose colliders from colliding, or lets them again. */
VELORA_API VeloraStatus velora_set_collides(VeloraWorld* world, VeloraHandle a, VeloraHandle b,
                                            int32_t collides);

/* ---- Bodies and joints ---- */

typedef enum VeloraBodyType { VELORA_DYNAMIC, VELORA_KINEMATIC, VELORA_STATIC } VeloraBodyType;

typedef struct VeloraBodyState {
    VeloraPose pose;
    VeloraVec3 velocity, angular_velocity, center_of_mass;
    double mass;
    int32_t type; /* a VeloraBodyType */
    int32_t is_sleeping;
} VeloraBodyState;

VELORA_API VeloraStatus velora_body_state(VeloraWorld* world, VeloraHandle body,
                                          VeloraBodyState* state);

/* The poses of bodies or colliders, `alpha` of the way through the last step. Pass the world's
 * alpha to draw, or 1 for the present poses. */
VELORA_API VeloraStatus velora_poses(VeloraWorld* world, const VeloraHandle* members, int32_t count,
                                     double alpha, VeloraPose* poses);

/* Moves a kinematic body there over the next frame or step, pushing others. To put any body
 * somewhere at once, set its "position". */
VELORA_API VeloraStatus velora_move_to(VeloraWorld* world, VeloraHandle body, const VeloraPose* pose);

/* A force and a torque for the next step. Either may be NULL. The force acts at a point in the
 * world, or at the centre of mass if that is NULL. */
VELORA_API VeloraStatus velora_apply_force(VeloraWorld* world, VeloraHandle body,
                                           const VeloraVec3* force, const VeloraVec3* torque,
                                           const VeloraVec3* point);

/* The same for impulses, which change the velocities at once. */
VELORA_API VeloraStatus velora_apply_impulse(VeloraWorld* world, VeloraHandle body,
                                             const VeloraVec3* linear, const VeloraVec3* angular,
                                             const VeloraVec3* point);

typedef struct VeloraJointState {
    VeloraVec3 force, torque; /* that it carried in the last step */
    double angle;             /* about its axis, counting whole turns */
    double position;          /* along its axis */
} VeloraJointState;

VELORA_API VeloraStatus velora_joint_state(VeloraWorld* world, VeloraHandle joint,
                                           VeloraJointState* state);

typedef struct VeloraBehaviorState {
    double playhead; /* of paused keyframes: the time among their keys that they have reached */
    int32_t count;   /* of a trigger action: how many times it has fired */
} VeloraBehaviorState;

VELORA_API VeloraStatus velora_behavior_state(VeloraWorld* world, VeloraHandle behavior,
                                              VeloraBehaviorState* state);

/* ---- Characters ---- */

/* Where to go, along x and z, or x and y if z is up. A length of 1 is full speed. */
VELORA_API VeloraStatus velora_set_intent(VeloraWorld* world, VeloraHandle character, double a,
                                          double b, int32_t sprint);

/* A yaw of 0 faces -z, or +y if z is up, and grows to the left. Strafe is to the right. */
VELORA_API VeloraStatus velora_set_intent_from_yaw(VeloraWorld* world, VeloraHandle character,
                                                   double forward, double strafe, double yaw,
                                                   int32_t sprint);

/* Call when the key goes down. To crouch, set {"crouch": true}. */
VELORA_API VeloraStatus velora_jump(VeloraWorld* world, VeloraHandle character);

/* Puts its centre there, at rest. */
VELORA_API VeloraStatus velora_teleport(VeloraWorld* world, VeloraHandle character,
                                        const VeloraVec3* position);

/* Puts it on its checkpoint, which a trigger action or {"checkpoint": [x, y, z]} sets. */
VELORA_API VeloraStatus velora_respawn(VeloraWorld* world, VeloraHandle character);

/* Where it picks up, carries and throws. velora_set_intent_from_yaw also sets the yaw. */
VELORA_API VeloraStatus velora_look(VeloraWorld* world, VeloraHandle character, double yaw,
                                    double pitch);

/* Takes the dynamic body that it looks at, if that is within its reach and its strength. */
VELORA_API VeloraStatus velora_pick_up(VeloraWorld* world, VeloraHandle character);
VELORA_API VeloraStatus velora_drop(VeloraWorld* world, VeloraHandle character);
VELORA_API VeloraStatus velora_throw(VeloraWorld* world, VeloraHandle character);

typedef enum VeloraGroundState {
    VELORA_IN_AIR,
    VELORA_UNSUPPORTED,
    VELORA_ON_STEEP_SLOPE,
    VELORA_ON_GROUND
} VeloraGroundState;

typedef struct VeloraCharacterState {
    VeloraVec3 ground_normal, ground_velocity;
    double radius, height; /* of its capsule as it is now */
    double carried_yaw;    /* the total angle by which rotating ground has turned it */
    int32_t ground_state;  /* a VeloraGroundState */
    int32_t is_crouching;
    VeloraHandle ground; /* the collider that it stands on, or 0 */
    VeloraHandle held;   /* the body that it carries, or 0 */
    VeloraVec3 checkpoint;
    int32_t respawn_count;
} VeloraCharacterState;

VELORA_API VeloraStatus velora_character_state(VeloraWorld* world, VeloraHandle character,
                                               VeloraCharacterState* state);

/* ---- Vehicles ---- */

/* A vehicle is a behaviour of its chassis. It is driven by setting
 * {"driver": {"enabled": true, "throttle": 1, "steering": 0, "brake": 0}}. */

typedef struct VeloraWheelState {
    VeloraPose pose;   /* where to draw it */
    VeloraVec3 forces; /* along the ground's normal, forwards and sideways */
    double compression, steer_angle, spin_speed;
    int32_t is_sliding;
    VeloraHandle ground; /* the collider that it stands on, or 0 */
} VeloraWheelState;

/* `alpha` is as for velora_poses. */
VELORA_API VeloraStatus velora_wheels(VeloraWorld* world, VeloraHandle vehicle, double alpha,
                                      VeloraWheelState* wheels, int32_t capacity, int32_t* count);

/* As velora_set, for one wheel, counted from 0: {"steer_angle": 0.2, "drive_force": 900}. */
VELORA_API VeloraStatus velora_set_wheel(VeloraWorld* world, VeloraHandle vehicle, int32_t index,
                                         const char* json, size_t length);

/* ---- Queries ---- */

typedef enum VeloraProbeType {
    VELORA_RAY,
    VELORA_SPHERE,  /* size.x is its radius */
    VELORA_CAPSULE, /* size.x is its radius, and size.y its whole height, along its own y */
    VELORA_BOX      /* size is its width, height and depth */
} VeloraProbeType;

/* What to look with, and for. Start from zeros. */
typedef struct VeloraProbe {
    VeloraPose pose; /* a ray and a sphere need no rotation */
    VeloraVec3 size;
    int32_t type;     /* a VeloraProbeType */
    uint32_t layers;  /* bit n is layer n. With no bits, it finds every layer. */
    int32_t triggers; /* whether it finds triggers */
    int32_t ignored_count;
    const VeloraHandle* ignored; /* colliders, bodies or characters */
} VeloraProbe;

typedef struct VeloraHit {
    VeloraVec3 point, normal;
    double distance;
    VeloraHandle collider, body; /* `body` is 0 for a loose collider */
} VeloraHit;

/* Sweeps the probe along a direction, and lists what it hits, nearest first. With a capacity of 1
 * it looks only for the nearest, which is faster. */
VELORA_API VeloraStatus velora_cast(VeloraWorld* world, const VeloraProbe* probe,
                                    const VeloraVec3* direction, double max_distance,
                                    VeloraHit* hits, int32_t capacity, int32_t* count);

/* The colliders that the probe overlaps, in the order of adding. It cannot be a ray. */
VELORA_API VeloraStatus velora_overlap(VeloraWorld* world, const VeloraProbe* probe,
                                       VeloraHandle* colliders, int32_t capacity, int32_t* count);

/* ---- Events ---- */

typedef enum VeloraEventType {
    VELORA_COLLISION_ENTER,
    VELORA_COLLISION_STAY,
    VELORA_COLLISION_EXIT,
    VELORA_TRIGGER_ENTER,
    VELORA_TRIGGER_STAY,
    VELORA_TRIGGER_EXIT,
    VELORA_JOINT_BREAK,
    VELORA_JUMP,
    VELORA_LAND,
    VELORA_ACTION /* `a` is the trigger action that fired, and `b` the collider that entered */
} VeloraEventType;

typedef struct VeloraEvent {
    VeloraVec3 point, normal;
    double speed; /* of approach, or of landing */
    double impulse;
    int32_t type;                /* a VeloraEventType */
    VeloraHandle a, b;           /* two colliders, a trigger first; or a joint or a character, and 0 */
    VeloraHandle body_a, body_b; /* their bodies, or 0 */
} VeloraEvent;

/* Chooses the events to keep: `1 << type` for each. At first there are none. */
VELORA_API VeloraStatus velora_listen(VeloraWorld* world, uint32_t types);

/* Takes the oldest events, and gives the number taken. They are kept until they are taken. */
VELORA_API VeloraStatus velora_take_events(VeloraWorld* world, VeloraEvent* events,
                                           int32_t capacity, int32_t* count);

#ifdef __cplusplus
}
#endif

#endif
