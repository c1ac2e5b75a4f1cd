// Adds, edits, removes and finds members.
#pragma once
#include "call.h"

static_assert(int(VELORA_TRACK) == TRACK_MEMBER && int(VELORA_ACTION) == ACTION_FIRED &&
              int(VELORA_STATIC) == STATIC && int(VELORA_ON_GROUND) == GROUNDED);

VeloraStatus velora_add(VeloraWorld* world, const char* json, size_t length, VeloraHandle* first) {
    return guarded(world, [&](Call& call) {
        if (first) *first = call.level->last_handle + 1;
        call.read(json, length, false, [&](Value* root) { add_members(call.level, root); });
    });
}

VeloraStatus velora_set(VeloraWorld* world, VeloraHandle member, const char* json, size_t length) {
    return guarded(world, [&](Call& call) {
        if (member != 0) call.find(member);
        call.read(json, length, true, [&](Value* root) { edit_member(call.level, root, member); });
    });
}

VeloraStatus velora_remove(VeloraWorld* world, VeloraHandle member) {
    return guarded(world, [&](Call& call) {
        if (call.find(member) && !remove_member(call.level, member)) {
            call.refuse("a collider goes only with its body. Set its \"enabled\" to false");
        }
    });
}

VeloraHandle velora_find(VeloraWorld* world, const char* id) {
    VeloraHandle handle = 0;
    guarded(world, [&](Call& call) {
        const Member* found = id ? find_member(call.level, id) : nullptr;
        if (found) handle = VeloraHandle(found->key);
    });
    return handle;
}

VeloraStatus velora_members(VeloraWorld* world, int32_t kind, VeloraHandle from, VeloraHandle* handles,
                            int32_t capacity, int32_t* count) {
    return guarded(world, [&](Call& call) {
        call.number(kind, "kind", VELORA_BODY, VELORA_TRACK);
        if (!call.has_room(handles, capacity, count)) return;
        auto& members = call.level->members;
        for (const Member* each = members.place_of(std::max(from, 0)); each != members.end(); each++) {
            if (each->kind != kind) continue;
            if (*count < capacity) handles[*count] = VeloraHandle(each->key);
            ++*count;
        }
    });
}

// The slot of the body that a member is or belongs to, or -1.
static int body_slot(Call& call, const Member& it) {
    if (it.kind == BODY_MEMBER) return it.slot;
    if (it.kind == COLLIDER_MEMBER) return call.world->colliders[it.slot].body;
    return it.kind == JOINT_MEMBER ? -1 : call.world->behaviors[it.slot].body;
}

VeloraStatus velora_member(VeloraWorld* world, VeloraHandle handle, VeloraMember* member) {
    return guarded(world, [&](Call& call) {
        Member* found = call.find(handle);
        if (!call.given(member, "member")) return;
        const int body = found->kind == BODY_MEMBER ? -1 : body_slot(call, *found);
        *member = {found->kind, body < 0 ? 0 : call.level->bodies[body].handle,
                   found->id.size() ? found->id.ref(0) : nullptr};
    });
}

VeloraStatus velora_behavior_state(VeloraWorld* world, VeloraHandle behavior, VeloraBehaviorState* state) {
    return guarded(world, [&](Call& call) {
        const Member* found = call.find(behavior, BEHAVIOR_MEMBER);
        if (!call.given(state, "state")) return;
        Behavior* it = call.world->behaviors.ref(found->slot);
        *state = {};
        if (it->kind == KEYFRAMES) state->playhead = it->path.keys[0].time + playhead_of(it)->time;
        if (it->kind == TRIGGER_ACTION) state->count = to_count(action_state(it)->count);
    });
}

VeloraStatus velora_set_collides(VeloraWorld* world, VeloraHandle a, VeloraHandle b, int32_t collides) {
    return guarded(world, [&](Call& call) {
        const int one = carrier_slot(call.level, call.find(a));
        const int other = carrier_slot(call.level, call.find(b));
        if (one < 0 || other < 0 || one == other) {
            call.refuse("%d and %d must be two different bodies or loose colliders", a, b);
        }
        if (call.ok()) request_exclusion(call.level, one, other, !collides);
    });
}
