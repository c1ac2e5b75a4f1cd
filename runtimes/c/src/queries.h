// Casts and overlaps.
#pragma once
#include "call.h"
#include "members.h"

static Shape probe_shape(Call& call, const VeloraProbe& probe) {
    const double x = call.number(probe.size.x, probe.type == VELORA_BOX ? "width" : "radius", MIN_SIZE, MAX_SIZE);
    if (probe.type == VELORA_SPHERE) return capsule_shape(x, 2 * x);
    const double y = call.number(probe.size.y, "height", MIN_SIZE, MAX_SIZE);
    if (probe.type == VELORA_CAPSULE) return capsule_shape(x, y);
    return box_shape({x, y, call.number(probe.size.z, "depth", MIN_SIZE, MAX_SIZE)});
}

// Members that have been removed are passed over, so a host may keep one list.
static void mark_ignored(Call& call, const VeloraProbe& probe, bool is_ignored) {
    for (int index = 0; index < probe.ignored_count; index++) {
        const Member* it = member_of(call.level, probe.ignored[index]);
        const int body = it ? body_slot(call, *it) : -1;
        if (body < 0) continue;
        auto& colliders = call.world->colliders;
        for (int slot = call.world->bodies[body].first_collider; slot >= 0; slot = colliders[slot].next) {
            if (it->kind != COLLIDER_MEMBER || slot == it->slot) colliders[slot].ignored = is_ignored;
        }
    }
}

// Leaves the hits in `world->hits`, by distance and then in the order of adding.
static void search(Call& call, const VeloraProbe& probe, Query query, void (*find)(WorldRef, QueryRef)) {
    call.number(probe.type, "type", VELORA_RAY, VELORA_BOX);
    if (probe.ignored_count > 0) call.given(probe.ignored, "ignored");
    Collider collider{};
    collider.pose = identity_pose();
    query.origin = collider.pose.position = call.vector(&probe.pose.position, "position");
    if (probe.type >= VELORA_CAPSULE) collider.pose.rotation = call.rotation(probe.pose.rotation);
    if (probe.type != VELORA_RAY) {
        collider.shape = probe_shape(call, probe);
        query.probe = &collider;
    }
    if (!call.ok()) return;
    query.layers = probe.layers ? probe.layers : ~0u;
    query.triggers = probe.triggers != 0;
    refit_trees(call.world);
    mark_ignored(call, probe, true);
    find(call.world, &query);
    mark_ignored(call, probe, false);
    auto& colliders = call.world->colliders;
    const bool is_cast = find == cast_through_world;
    std::sort(call.world->hits.begin(), call.world->hits.end(), [&](const Hit& a, const Hit& b) {
        if (is_cast && a.distance != b.distance) return a.distance < b.distance;
        return colliders[a.collider].serial < colliders[b.collider].serial;
    });
}

VeloraStatus velora_cast(VeloraWorld* world, const VeloraProbe* probe, const VeloraVec3* direction,
                         double max_distance, VeloraHit* hits, int32_t capacity, int32_t* count) {
    return guarded(world, [&](Call& call) {
        Query query{};
        query.direction = call.vector(direction, "direction").normalized_or(splat3(0));
        if (query.direction.length_squared() == 0) call.refuse("direction must not be zero");
        query.limit = std::min(call.number(max_distance, "max_distance", 0, INFINITY), FAR);
        query.wants_all = capacity != 1;
        if (call.has_room(hits, capacity, count) && call.given(probe, "probe")) {
            search(call, *probe, query, cast_through_world);
        }
        if (!call.ok()) return;
        *count = call.world->hits.size();
        for (int index = 0; index < std::min(capacity, *count); index++) {
            const Hit& hit = call.world->hits[index];
            hits[index] = {to_c(hit.point), to_c(hit.normal), hit.distance,
                           call.level->colliders[hit.collider].handle,
                           call.level->bodies[call.world->colliders[hit.collider].body].handle};
        }
    });
}

VeloraStatus velora_overlap(VeloraWorld* world, const VeloraProbe* probe, VeloraHandle* colliders,
                            int32_t capacity, int32_t* count) {
    return guarded(world, [&](Call& call) {
        if (!call.has_room(colliders, capacity, count) || !call.given(probe, "probe")) return;
        if (probe->type == VELORA_RAY) return call.refuse("a ray overlaps nothing: cast it");
        search(call, *probe, Query{}, find_overlapping);
        if (!call.ok()) return;
        *count = call.world->hits.size();
        for (int index = 0; index < std::min(capacity, *count); index++) {
            colliders[index] = call.level->colliders[call.world->hits[index].collider].handle;
        }
    });
}
