// Reads and pushes bodies, and reads joints.
#pragma once
#include "call.h"
#include "members.h"

VeloraStatus velora_body_state(VeloraWorld* world, VeloraHandle body, VeloraBodyState* state) {
    return guarded(world, [&](Call& call) {
        Body* it = call.body(body);
        if (!call.given(state, "state")) return;
        *state = {to_c(it->pose), to_c(it->velocity), to_c(it->angular_velocity), to_c(it->center),
                  it->mass, it->is_character ? int(DYNAMIC) : it->kind, is_asleep(it)};
    });
}

static Pose drawn_pose(Body* body, double alpha) {
    return alpha == 1 || body->kind == STATIC ? body->pose : interpolated_pose(body, alpha);
}

VeloraStatus velora_poses(VeloraWorld* world, const VeloraHandle* members, int32_t count, double alpha,
                          VeloraPose* poses) {
    return guarded(world, [&](Call& call) {
        call.number(alpha, "alpha", 0, 1);
        if (count > 0) call.given(members, "members"), call.given(poses, "poses");
        for (int index = 0; index < count && call.ok(); index++) {
            const Member* it = call.find(members[index]);
            if (!it) return;
            if (it->kind > COLLIDER_MEMBER) return call.refuse("the handle %d has no pose", members[index]);
            Pose pose = drawn_pose(call.world->bodies.ref(body_slot(call, *it)), alpha);
            if (it->kind == COLLIDER_MEMBER) pose = pose * call.level->colliders[it->slot].settings.pose;
            poses[index] = to_c(pose);
        }
    });
}

VeloraStatus velora_move_to(VeloraWorld* world, VeloraHandle body, const VeloraPose* pose) {
    return guarded(world, [&](Call& call) {
        Body* it = call.body(body);
        if (!call.given(pose, "pose")) return;
        const Pose target = {call.vector(&pose->position, "position"), call.rotation(pose->rotation)};
        if (call.ok() && !aim_body(call.world, it, target, world->steps_left > 0)) {
            call.refuse("only a kinematic body can be moved to a pose");
        }
    });
}

static VeloraStatus push(VeloraWorld* world, VeloraHandle body, const VeloraVec3* linear,
                         const VeloraVec3* angular, const VeloraVec3* point, bool is_impulse) {
    return guarded(world, [&](Call& call) {
        Body* it = call.body(body);
        const Vec3 force = call.vector(linear, is_impulse ? "impulse" : "force", LARGEST_LOAD);
        Vec3 torque = call.vector(angular, is_impulse ? "angular impulse" : "torque", LARGEST_LOAD);
        const Vec3 place = call.vector(point, "point");
        if (!call.ok()) return;
        if (point) torque += (place - it->center).cross(force);
        if (is_impulse) {
            add_impulse(call.world, it, force, torque);
        } else {
            add_load(call.world, it, force, torque, true);
        }
    });
}

VeloraStatus velora_apply_force(VeloraWorld* world, VeloraHandle body, const VeloraVec3* force,
                                const VeloraVec3* torque, const VeloraVec3* point) {
    return push(world, body, force, torque, point, false);
}

VeloraStatus velora_apply_impulse(VeloraWorld* world, VeloraHandle body, const VeloraVec3* linear,
                                  const VeloraVec3* angular, const VeloraVec3* point) {
    return push(world, body, linear, angular, point, true);
}

VeloraStatus velora_joint_state(VeloraWorld* world, VeloraHandle joint, VeloraJointState* state) {
    return guarded(world, [&](Call& call) {
        const Member* found = call.find(joint, JOINT_MEMBER);
        if (!call.given(state, "state")) return;
        Joint* it = call.world->joints.ref(found->slot);
        const Pose base = it->a < 0 ? it->frame_a : call.world->bodies[it->a].pose * it->frame_a;
        const Pose relative = (call.world->bodies[it->b].pose * it->frame_b).relative_to(base);
        *state = {to_c(it->force), to_c(it->torque),
                  swing_twist_angles(relative.rotation, expected_twist(it)).x, relative.position.x};
    });
}
