/* Calls every function of velora.h, with good and bad input. It exits with 1 at the first fault. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "velora.h"

static VeloraWorld* world;

static void check(int holds, int line) {
    if (holds) return;
    printf("Line %d failed. The last error was: %s\n", line, velora_error(world));
    exit(1);
}

#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == VELORA_OK)
#define REFUSED(call, words) CHECK((call) == VELORA_INVALID && strstr(velora_error(world), words))
#define NEAR(found, expected, tolerance) CHECK(fabs((found) - (expected)) <= (tolerance))
#define JSON(...) #__VA_ARGS__, sizeof #__VA_ARGS__ - 1

static VeloraStatus load(void) {
    return velora_load(world, JSON({
        "format": "velora-world", "version": 3, "up": "y", "settings": {"gravity": 10, "drag": 0},
        "colliders": [{"id": "floor", "shape": {"type": "plane"}}],
        "bodies": [
            {"id": "rock", "position": [0, 3, 0], "mass": 2,
             "colliders": [{"shape": {"type": "convex", "geometry": "g"}}]},
            {"id": "lift", "type": "kinematic", "position": [9, 1, 0]},
            {"id": "player", "stands": true, "position": [5, 0.9, 0],
             "colliders": [{"shape": {"type": "capsule", "radius": 0.3, "height": 1.8}}]},
            {"id": "cycle", "position": [-5, 0.5, 0], "mass": 100, "lock_rotation": true,
             "behaviors": [{"id": "drive", "type": "vehicle", "settings": {"wheels": [
                {"mount": [0, 0, 0], "radius": 0.3, "suspension_length": 0.3,
                 "spring_stiffness": 10000, "spring_damping": 2000}]}}]}],
        "characters": [{"body": "player", "radius": 0.3, "height": 1.8, "speed": 3}],
        "joints": [{"id": "rope", "type": "distance", "body_a": "rock", "anchor_b": [0, 5, 0]}],
        "geometries": {"g": {"points": [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]}}}));
}

static void run(int frames) {
    while (frames--) OK(velora_step(world, 1.0 / 60));
}

static void test_bodies(void) {
    const VeloraHandle lift = velora_find(world, "lift");
    VeloraHandle ball;
    OK(velora_add(world, JSON({"bodies": [{"position": [0, 0.5, 9], "mass": 4,
                                           "colliders": [{"shape": {"type": "sphere", "radius": 0.5}}]}]}), &ball));
    VeloraBodyState state;
    OK(velora_apply_impulse(world, ball, &(VeloraVec3){0, 8, 0}, NULL, NULL));
    OK(velora_apply_force(world, ball, &(VeloraVec3){480, 40, 0}, NULL, NULL));
    OK(velora_move_to(world, lift, &(VeloraPose){{9, 1.1, 0}, {0, 0, 0, 1}}));
    OK(velora_step_once(world, 1.0 / 120));
    OK(velora_body_state(world, ball, &state));
    NEAR(state.velocity.x, 1, 1e-4);
    NEAR(state.velocity.y, 2, 1e-4);
    VeloraPose pose;
    OK(velora_poses(world, &lift, 1, 0.5, &pose));
    NEAR(pose.position.y, 1.05, 1e-9);
    VeloraMember member;
    OK(velora_member(world, ball + 1, &member));
    CHECK(member.kind == VELORA_COLLIDER && member.body == ball && !member.id);

    OK(velora_set_collides(world, ball, velora_find(world, "floor"), 0));
    run(60);
    OK(velora_body_state(world, ball, &state));
    CHECK(state.pose.position.y < -1);
    OK(velora_remove(world, ball));
    REFUSED(velora_body_state(world, ball, &state), "removed");
}

static void test_character_and_vehicle(void) {
    VeloraHandle player;
    int32_t count;
    OK(velora_members(world, VELORA_CHARACTER, 0, &player, 1, &count));
    CHECK(count == 1);
    OK(velora_teleport(world, player, &(VeloraVec3){20, 0.9, 0}));
    OK(velora_set_intent(world, player, 1, 0, 0));
    OK(velora_set_intent_from_yaw(world, player, 1, 0, 0, 0));
    run(120);
    VeloraCharacterState state;
    OK(velora_character_state(world, player, &state));
    CHECK(state.ground_state == VELORA_ON_GROUND && state.ground == velora_find(world, "floor"));
    OK(velora_listen(world, 1u << VELORA_JUMP));
    OK(velora_jump(world, player));
    run(1);
    VeloraEvent event;
    OK(velora_take_events(world, &event, 1, &count));
    CHECK(count == 1 && event.type == VELORA_JUMP && event.a == player);

    const VeloraHandle vehicle = velora_find(world, "drive");
    VeloraWheelState wheel;
    OK(velora_set_wheel(world, vehicle, 0, JSON({"steer_angle": 0.25})));
    OK(velora_wheels(world, vehicle, 1, &wheel, 1, &count));
    NEAR(wheel.compression, 0.1, 0.002);
    CHECK(wheel.steer_angle == 0.25);
    REFUSED(velora_set_wheel(world, vehicle, 1, JSON({})), "index");
}

static void test_queries(void) {
    const VeloraHandle floor_collider = velora_find(world, "floor");
    VeloraProbe probe = {.type = VELORA_SPHERE, .pose.position = {30, 4, 30}, .size.x = 1};
    VeloraHit hit;
    VeloraHandle found;
    int32_t count;
    OK(velora_cast(world, &probe, &(VeloraVec3){0, -1, 0}, INFINITY, &hit, 1, &count));
    CHECK(count == 1 && hit.collider == floor_collider && hit.body == 0);
    NEAR(hit.distance, 3, 1e-3);
    probe.size.x = 5;
    OK(velora_overlap(world, &probe, &found, 1, &count));
    CHECK(count == 1 && found == floor_collider);
    probe.ignored = &floor_collider, probe.ignored_count = 1;
    OK(velora_overlap(world, &probe, NULL, 0, &count));
    CHECK(count == 0);
    probe.type = VELORA_BOX;
    REFUSED(velora_overlap(world, &probe, &found, 1, &count), "rotation");
}

static void test_bad_input(void) {
    const VeloraHandle rock = velora_find(world, "rock");
    char before[33], after[33];
    int32_t count;
    VeloraJointState rope;
    OK(velora_joint_state(world, velora_find(world, "rope"), &rope));
    OK(velora_state_hash(world, before));
    REFUSED(velora_load(world, "{\"format\"", 9), "line 1");
    REFUSED(velora_load(world, NULL, 5), "NULL");
    REFUSED(velora_add(world, JSON({"bodies": [{}, {"mass": -1}]}), NULL), "bodies[1]: mass");
    REFUSED(velora_set(world, rock, JSON({"velocity": [1, 2, 3], "drag": "much"})), "drag");
    REFUSED(velora_set(world, 999, JSON({})), "999");
    REFUSED(velora_apply_force(world, rock, &(VeloraVec3){NAN, 0, 0}, NULL, NULL), "force");
    REFUSED(velora_jump(world, rock), "is a body, not a character");
    REFUSED(velora_joint_state(world, -1, &rope), "-1");
    REFUSED(velora_body_state(world, rock, NULL), "NULL");
    REFUSED(velora_members(world, VELORA_BODY, 0, NULL, 4, &count), "no array");
    REFUSED(velora_members(world, 77, 0, NULL, 0, &count), "kind");
    REFUSED(velora_step(world, NAN), "dt");
    REFUSED(velora_next_step(world), "no step left");
    REFUSED(velora_set_threads(world, 0), "count");
    CHECK(velora_step(NULL, 1) == VELORA_INVALID && velora_find(world, NULL) == 0);
    OK(velora_state_hash(world, after));
    CHECK(strcmp(before, after) == 0);
    OK(velora_remove(world, rock));
    CHECK(velora_find(world, "rope") == 0);
    run(2);
}

int main(void) {
    world = velora_create();
    OK(load());
    OK(velora_set_threads(world, 2));
    test_bodies();
    test_character_and_vehicle();
    test_queries();
    test_bad_input();
    OK(load());
    VeloraWorldState state;
    OK(velora_world_state(world, &state));
    CHECK(state.time == 0 && state.gravity.y == -10);
    velora_destroy(world);
    return 0;
}
