// Steers and reads characters and vehicles.
#pragma once
#include "bodies.h"
#include "call.h"

VeloraStatus velora_set_intent(VeloraWorld* world, VeloraHandle character, double a, double b,
                               int32_t sprint) {
    return guarded(world, [&](Call& call) {
        Behavior* it = call.character(character);
        call.number(a, "a", -LARGEST, LARGEST);
        call.number(b, "b", -LARGEST, LARGEST);
        if (call.ok()) set_intent(it, a, b, sprint != 0);
    });
}

VeloraStatus velora_set_intent_from_yaw(VeloraWorld* world, VeloraHandle character, double forward,
                                        double strafe, double yaw, int32_t sprint) {
    return guarded(world, [&](Call& call) {
        Behavior* it = call.character(character);
        call.number(forward, "forward", -LARGEST, LARGEST);
        call.number(strafe, "strafe", -LARGEST, LARGEST);
        call.number(yaw, "yaw", -LARGEST, LARGEST);
        if (call.ok()) set_intent_from_yaw(it, forward, strafe, yaw, sprint != 0);
    });
}

VeloraStatus velora_jump(VeloraWorld* world, VeloraHandle character) {
    return guarded(world, [&](Call& call) {
        if (Behavior* it = call.character(character)) controller_state(it)->since_jump_pressed = 0;
    });
}

VeloraStatus velora_teleport(VeloraWorld* world, VeloraHandle character, const VeloraVec3* position) {
    return guarded(world, [&](Call& call) {
        Behavior* it = call.character(character);
        const Vec3 place = call.vector(position, "position");
        if (call.given(position, "position")) teleport_character(call.world, it, place);
    });
}

static VeloraStatus command(VeloraWorld* world, VeloraHandle character,
                            void (*act)(WorldState*, Behavior*)) {
    return guarded(world, [&](Call& call) {
        if (Behavior* it = call.character(character)) act(call.world, it);
    });
}

VeloraStatus velora_respawn(VeloraWorld* world, VeloraHandle character) {
    return command(world, character, respawn_character);
}

VeloraStatus velora_pick_up(VeloraWorld* world, VeloraHandle character) {
    return command(world, character, pick_up);
}

VeloraStatus velora_drop(VeloraWorld* world, VeloraHandle character) {
    return command(world, character, drop_held);
}

VeloraStatus velora_throw(VeloraWorld* world, VeloraHandle character) {
    return command(world, character, throw_held);
}

VeloraStatus velora_look(VeloraWorld* world, VeloraHandle character, double yaw, double pitch) {
    return guarded(world, [&](Call& call) {
        Behavior* it = call.character(character);
        call.number(yaw, "yaw", -LARGEST, LARGEST);
        call.number(pitch, "pitch", -LARGEST, LARGEST);
        if (call.ok()) set_look(it, yaw, pitch);
    });
}

VeloraStatus velora_character_state(VeloraWorld* world, VeloraHandle character,
                                    VeloraCharacterState* state) {
    return guarded(world, [&](Call& call) {
        Behavior* it = call.character(character);
        if (!call.given(state, "state")) return;
        *state = {};
        state->radius = controller_state(it)->radius;
        state->height = controller_state(it)->height;
        state->is_crouching = is_crouching(it);
        state->checkpoint = to_c(checkpoint_of(call.world, it));
        state->respawn_count = to_count(controller_state(it)->respawn_count);
        if (!call.world->bodies[it->body].is_character) return;
        const Character& own = call.world->characters[it->body];
        state->ground_state = own.ground_state;
        state->carried_yaw = own.ground_yaw;
        if (own.held) state->held = call.level->bodies[own.held - 1].handle;
        if (own.ground_state >= STEEP) state->ground_normal = to_c(own.normal);
        if (own.ground_state != GROUNDED) return;
        state->ground_velocity = to_c(own.ground_velocity);
        if (own.ground >= 0) state->ground = call.level->colliders[own.ground].handle;
    });
}

static Behavior* find_vehicle(Call& call, VeloraHandle handle) {
    const Member* found = call.find(handle, BEHAVIOR_MEMBER);
    Behavior* it = found ? call.world->behaviors.ref(found->slot) : nullptr;
    if (it && it->kind != VEHICLE) call.refuse("the behavior %d is not a vehicle", handle);
    return call.ok() ? it : nullptr;
}

VeloraStatus velora_wheels(VeloraWorld* world, VeloraHandle vehicle, double alpha,
                           VeloraWheelState* wheels, int32_t capacity, int32_t* count) {
    return guarded(world, [&](Call& call) {
        Behavior* it = find_vehicle(call, vehicle);
        call.number(alpha, "alpha", 0, 1);
        if (!call.has_room(wheels, capacity, count)) return;
        const Pose chassis = drawn_pose(call.world->bodies.ref(it->body), alpha);
        *count = it->wheels.size();
        for (int index = 0; index < std::min(capacity, *count); index++) {
            Wheel* wheel = it->wheels.ref(index);
            const WheelState& own = wheel->state;
            const bool stands =
                wheel->ground >= 0 && call.world->colliders[wheel->ground].serial == wheel->ground_serial;
            wheels[index] = {to_c(wheel_pose(chassis, it, wheel)), to_c(own.forces), own.compression,
                             wheel->settings.steer_angle, own.spin_speed, own.is_sliding != 0,
                             stands ? call.level->colliders[wheel->ground].handle : 0};
        }
    });
}

VeloraStatus velora_set_wheel(VeloraWorld* world, VeloraHandle vehicle, int32_t index, const char* json,
                              size_t length) {
    return guarded(world, [&](Call& call) {
        Behavior* it = find_vehicle(call, vehicle);
        if (it) call.number(index, "index", 0, it->wheels.size() - 1);
        call.read(json, length, true, [&](Value* root) { edit_wheel(call.world, root, it, index); });
    });
}
