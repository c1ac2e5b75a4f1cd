// What every entry point shares: its guard, and the checks of its arguments.
#pragma once
#include <memory>
#include <new>

#include "kernel.h"
#include "velora.h"

using namespace velora;
using namespace velora::kernel;

struct VeloraWorld {
    std::unique_ptr<Level> level;
    bool is_exhausted = false;  // an allocation failed, which may have left the level half changed
    int threads = 1;
    int steps_left = 0;  // of the frame
    double frame_step = 0;
    int taken_events = 0;
    char error[ERROR_LENGTH] = "";
};

// One call of an entry point. A check that fails records the first error, and returns a harmless
// value, so a function checks all its arguments and then asks `ok()` once.
struct Call {
    VeloraWorld& host;
    Level* level;
    WorldState* world;
    VeloraStatus status = VELORA_OK;

    bool ok() const { return status == VELORA_OK; }

    template <class... Values> void refuse(const char* pattern, Values... values) {
        if (!ok()) return;
        status = VELORA_INVALID;
        snprintf(host.error, sizeof host.error, pattern, values...);
    }

    void refuse(const char* message) { refuse("%s", message); }

    bool given(const void* pointer, const char* name) {
        if (!pointer) refuse("%s is NULL", name);
        return ok();
    }

    bool has_room(const void* items, int32_t capacity, int32_t* count) {
        if (capacity < 0 || (capacity > 0 && !items)) refuse("there is no array for %d items", capacity);
        if (given(count, "count")) *count = 0;
        return ok();
    }

    double number(double value, const char* name, double low, double high) {
        if (value >= low && value <= high) return value;
        refuse("%s must be a number from %g to %g, not %g", name, low, high, value);
        return low;
    }

    // NULL is zero.
    Vec3 vector(const VeloraVec3* value, const char* name, double largest = LARGEST) {
        if (!value) return splat3(0);
        for (const double part : {value->x, value->y, value->z}) {
            if (!(fabs(part) <= largest)) {
                refuse("%s must be three numbers within %g of zero, and has %g", name, largest, part);
                return splat3(0);
            }
        }
        return {value->x, value->y, value->z};
    }

    Quat rotation(const VeloraQuat& value) {
        double parts[] = {value.x, value.y, value.z, value.w};
        double size = 0;
        for (const double part : parts) size += fabs(part);
        if (!(size >= 1e-9 && size <= LARGEST)) refuse("rotation must be finite, and not zero");
        return ok() ? unit_rotation(parts) : identity_pose().rotation;
    }

    // A `kind` of -1 takes any member.
    Member* find(VeloraHandle handle, int kind = -1) {
        static const char* const names[] = {"body",      "collider", "joint", "behavior",
                                            "character", "field",    "track"};
        Member* found = member_of(level, handle);
        if (!found) {
            refuse("no member has the handle %d: it may have been removed", handle);
        } else if (kind >= 0 && found->kind != kind) {
            refuse("the handle %d is a %s, not a %s", handle, names[found->kind], names[kind]);
        }
        return ok() ? found : nullptr;
    }

    Body* body(VeloraHandle handle) {
        const Member* found = find(handle, BODY_MEMBER);
        return found ? world->bodies.ref(found->slot) : nullptr;
    }

    Behavior* character(VeloraHandle handle) {
        const Member* found = find(handle, CHARACTER_MEMBER);
        return found ? world->behaviors.ref(found->slot) : nullptr;
    }

    // Parses the text, and gives its root to `use`. A strict record may have no unknown key.
    template <class Use> void read(const char* json, size_t length, bool is_strict, Use use) {
        if (!given(json, "the text")) return;
        if (length > 0x7f000000) return refuse("the text is over 2 GB");
        Document document{};
        document.is_strict = is_strict;
        if (Value* root = parse_json(&document, json, int(length))) use(root);
        if (document.failed) refuse("%s", document.error);
    }
};

inline VeloraStatus out_of_memory(VeloraWorld* host) {
    snprintf(host->error, sizeof host->error, "the world ran out of memory, and cannot be used any more");
    return VELORA_OUT_OF_MEMORY;
}

// Runs the body of an entry point in the standard floating-point mode, and lets no exception out.
template <class Work> VeloraStatus guarded(VeloraWorld* host, Work work, bool replaces_level = false) {
    if (!host) return VELORA_INVALID;
    if (host->is_exhausted && !replaces_level) return out_of_memory(host);
    const StandardFloatMode mode;
    mode.start();
    Call call{*host, host->level.get(), &host->level->world};
#if defined(__cpp_exceptions)
    try {
        work(call);
    } catch (const std::exception&) {
        host->is_exhausted = true;
        return out_of_memory(host);
    }
#else
    work(call);
#endif
    return call.status;
}

inline VeloraVec3 to_c(const Vec3& v) { return {v.x, v.y, v.z}; }

inline VeloraPose to_c(const Pose& pose) {
    const Quat& q = pose.rotation;
    return {to_c(pose.position), {q.v.x, q.v.y, q.v.z, q.w}};
}

// A count that the kernel keeps as a double, which a file may have set to anything.
inline int32_t to_count(double count) { return int32_t(std::min(std::max(count, 0.0), 2e9)); }
