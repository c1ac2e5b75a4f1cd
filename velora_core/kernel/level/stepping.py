"""Steps a level, and lists what happened."""

import cython
from cython.cimports.velora_core.kernel.advance import (
    apply_behaviors,
    begin_step,
    finish_step,
    move_bodies,
    place_samples,
)
from cython.cimports.velora_core.kernel.base.algebra import splat3
from cython.cimports.velora_core.kernel.behaviors.controller import controller_state
from cython.cimports.velora_core.kernel.behaviors.registry import behaviors_of_kind
from cython.cimports.velora_core.kernel.level.bodies import disable_colliders
from cython.cimports.velora_core.kernel.level.members import collect_events, drop_member, post_event
from cython.cimports.velora_core.kernel.level.tracks import set_due_tracks
from cython.cimports.velora_core.kernel.properties import listen_to_world
from cython.cimports.velora_core.kernel.state.behaviors import CONTROLLER
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.level import (
    ACTION_FIRED,
    CHARACTER_JUMPED,
    CHARACTER_LANDED,
    JOINT_BROKE,
    LevelEventRef,
    LevelRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef


def listen_to_level(level: LevelRef, mask: cython.int) -> cython.void:
    level.event_mask = mask
    touches: cython.int = mask & (1 << JOINT_BROKE) - 1
    listen_to_world(cython.address(level.world), touches, touches)


def step_level(level: LevelRef, dt: float, steps_left: cython.int) -> cython.void:
    """`steps_left` is as for `begin_step`."""
    world: WorldRef = cython.address(level.world)
    begin_step(world, dt, steps_left)
    set_due_tracks(level)
    move_bodies(world)
    slot: cython.int
    for slot in world.switched_bodies:
        level.bodies[slot].settings.kind = world.bodies[slot].kind
    place_samples(world)
    apply_behaviors(world)
    finish_step(world)
    collect_events(level)
    event: LevelEventRef
    for slot in world.broken_joints:
        joint: JointRef = world.joints.ref(slot)
        event = post_event(level, JOINT_BROKE, level.joints[slot].handle, joint.b)
        if event:
            event.body_b = level.bodies[joint.a].handle if joint.a >= 0 else 0
            event.point = world.bodies[joint.b].pose.apply(joint.frame_b.position)
            event.normal = joint.force.normalized_or(splat3(0))
            event.impulse = joint.force.length() * dt
        drop_member(level, level.joints[slot].handle)
    for slot in behaviors_of_kind(world, CONTROLLER)[0]:
        body: cython.int = world.behaviors[slot].body
        if controller_state(world.behaviors.ref(slot)).jumped:
            post_event(level, CHARACTER_JUMPED, level.behaviors[slot].handle, body)
        if world.bodies[body].is_character and world.characters[body].landing_speed > 0:
            event = post_event(level, CHARACTER_LANDED, level.behaviors[slot].handle, body)
            if event:
                event.speed = world.characters[body].landing_speed
    index: cython.int
    for index in range(0, world.fired_actions.size(), 2):
        slot = world.fired_actions[index]
        body = world.behaviors[slot].body
        event = post_event(level, ACTION_FIRED, level.behaviors[slot].handle, body)
        if event:
            visitor: cython.int = world.fired_actions[index + 1]
            event.b = level.colliders[visitor].handle
            event.body_b = level.bodies[world.colliders[visitor].body].handle
        if world.behaviors[slot].action.is_collectible:
            disable_colliders(level, body)
