// Makes, loads and steps worlds, and gives out their events.
#pragma once
#include "call.h"
#include "sha256.h"

static std::unique_ptr<Level> new_level() {
    auto level = std::make_unique<Level>();
    start_level(level.get());
    return level;
}

VeloraWorld* velora_create(void) {
    VeloraWorld* host = new (std::nothrow) VeloraWorld;
    if (host) host->level.reset(new (std::nothrow) Level());
    if (host && host->level) {
        start_level(host->level.get());
        return host;
    }
    delete host;
    return nullptr;
}

void velora_destroy(VeloraWorld* world) { delete world; }

const char* velora_error(const VeloraWorld* world) { return world ? world->error : "the world is NULL"; }

VeloraStatus velora_load(VeloraWorld* world, const char* json, size_t length) {
    const auto load = [&](Call& call) {
        auto level = new_level();
        call.read(json, length, false, [&](Value* root) { load_level(level.get(), root); });
        if (!call.ok()) return;
        listen_to_level(level.get(), call.level->event_mask);
        world->level = std::move(level);
        world->is_exhausted = false;
        world->steps_left = world->taken_events = 0;
    };
    return guarded(world, load, true);
}

VeloraStatus velora_set_threads(VeloraWorld* world, int32_t count) {
    return guarded(world, [&](Call& call) {
        call.number(count, "count", 1, 256);
        if (call.ok()) world->threads = count;
    });
}

VeloraStatus velora_world_state(VeloraWorld* world, VeloraWorldState* state) {
    return guarded(world, [&](Call& call) {
        if (!call.given(state, "state")) return;
        const double step = call.level->fixed_step;
        *state = {call.world->clock.time, step, step > 0 ? call.world->clock.remainder / step : 1,
                  to_c(call.world->up), to_c(call.world->gravity)};
    });
}

VeloraStatus velora_state_hash(VeloraWorld* world, char hash[33]) {
    return guarded(world, [&](Call& call) {
        if (!call.given(hash, "hash")) return;
        Sha256 digest;
        for (const Member& each : call.level->members) {
            if (each.kind != BODY_MEMBER) continue;
            const Body& body = call.world->bodies[each.slot];
            const struct {
                VeloraPose pose;
                VeloraVec3 velocity, angular_velocity;
            } motion = {to_c(body.pose), to_c(body.velocity), to_c(body.angular_velocity)};
            uint8_t bytes[sizeof motion];
            memcpy(bytes, &motion, sizeof motion);
            for (const uint8_t byte : bytes) digest.add(byte);
        }
        const uint32_t* words = digest.finish();
        snprintf(hash, 33, "%08x%08x%08x%08x", words[0], words[1], words[2], words[3]);
    });
}

static void take_one_step(Call& call, double seconds, int steps_left) {
    set_thread_count(call.world, call.host.threads);
    step_level(call.level, seconds, steps_left);
    if (call.world->too_many_pairs) {
        call.refuse("over %d pairs of colliders overlap or are about to, so nothing moved in this "
                    "step. Spread the bodies out, or slow them down", MAX_PAIRS);
        call.status = VELORA_TOO_CROWDED;
    }
}

VeloraStatus velora_begin_frame(VeloraWorld* world, double seconds, int32_t* steps) {
    return guarded(world, [&](Call& call) {
        const double step = call.level->fixed_step;
        call.number(seconds, "dt", 0, LARGEST);
        if (step == 0 && seconds != 0) call.number(seconds, "dt", MIN_STEP, MAX_STEP);
        if (!call.given(steps, "steps")) return;
        world->frame_step = step > 0 ? step : seconds;
        *steps = world->steps_left =
            step > 0 ? count_steps(call.world, seconds, step, call.level->max_sub_steps) : seconds > 0;
    });
}

VeloraStatus velora_next_step(VeloraWorld* world) {
    return guarded(world, [&](Call& call) {
        if (world->steps_left == 0) return call.refuse("the frame has no step left");
        const int left = world->steps_left--;
        take_one_step(call, world->frame_step, call.level->fixed_step > 0 ? left : 0);
    });
}

VeloraStatus velora_step(VeloraWorld* world, double seconds) {
    int32_t steps = 0;
    VeloraStatus status = velora_begin_frame(world, seconds, &steps);
    while (status == VELORA_OK && steps-- > 0) status = velora_next_step(world);
    return status;
}

VeloraStatus velora_step_once(VeloraWorld* world, double seconds) {
    return guarded(world, [&](Call& call) {
        call.number(seconds, "dt", MIN_STEP, MAX_STEP);
        if (call.ok()) take_one_step(call, seconds, 0);
    });
}

VeloraStatus velora_listen(VeloraWorld* world, uint32_t types) {
    return guarded(world, [&](Call& call) {
        listen_to_level(call.level, int(types & ((2u << VELORA_ACTION) - 1)));
    });
}

VeloraStatus velora_take_events(VeloraWorld* world, VeloraEvent* events, int32_t capacity, int32_t* count) {
    return guarded(world, [&](Call& call) {
        if (!call.has_room(events, capacity, count)) return;
        auto& kept = call.level->events;
        while (*count < capacity && world->taken_events < kept.size()) {
            const LevelEvent& it = kept[world->taken_events++];
            events[(*count)++] = {to_c(it.point), to_c(it.normal), it.speed, it.impulse, it.kind,
                                  it.a, it.b, it.body_a, it.body_b};
        }
        if (2 * world->taken_events >= kept.size()) {
            kept.items.erase(kept.items.begin(), kept.items.begin() + world->taken_events);
            world->taken_events = 0;
        }
    });
}
