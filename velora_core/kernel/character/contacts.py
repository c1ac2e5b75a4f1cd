"""A character's contacts at the end of its step, for events and for `RigidBody.contacts`."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import (
    acceleration_of,
    mean_velocity_scale,
    velocity_at,
)
from cython.cimports.velora_core.kernel.bodies.pair_keys import collider_pair_key
from cython.cimports.velora_core.kernel.collision.turning import belt_velocity
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.characters import (
    GROUNDED,
    CharacterRef,
    MoveContextRef,
    NearbyShapeRef,
)
from cython.cimports.velora_core.kernel.state.events import TouchRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.character import SAME_CONTACT_COSINE


def ground_velocity_at(world: WorldRef, collider: cython.int, point: Vec3) -> Vec3:
    """The velocity that a character inherits from a collider at a point. -1 is the floor."""
    if collider < 0:
        return splat3(0)
    slot: cython.int = world.colliders[collider].body
    body: BodyRef = world.bodies.ref(slot)
    if body.is_character:
        return world.characters[slot].ground_velocity
    return velocity_at(body, point) * mean_velocity_scale(world, body)


def ground_belt_velocity(world: WorldRef, character: CharacterRef) -> Vec3:
    """What it gains from standing on a conveyor."""
    if character.ground < 0:
        return splat3(0)
    return belt_velocity(world.colliders.ref(character.ground), character.normal)


def record_character_contacts(
    world: WorldRef, context: MoveContextRef, velocity: Vec3
) -> cython.void:
    index: cython.int
    for index in range(context.touching.size()):
        nearby: NearbyShapeRef = context.touching.ref(index)
        if nearby.other < 0:
            continue
        touch: TouchRef = world.character_contacts.add()
        touch.key = collider_pair_key(
            world.colliders.ref(nearby.own), world.colliders.ref(nearby.other)
        )
        touch.a, touch.b = nearby.own, nearby.other
        touch.point, touch.normal = nearby.point, nearby.normal
        relative: Vec3 = ground_velocity_at(world, nearby.other, nearby.point) - velocity
        touch.speed = max(0.0, relative.dot(nearby.normal))
        touch.impulse = context.body.mass * touch.speed
        if context.character.ground_state == GROUNDED and nearby.other == context.character.ground:
            fall: Vec3 = acceleration_of(world, context.body) * world.dt
            touch.impulse -= context.body.mass * min(0.0, fall.dot(nearby.normal))


def merge_character_contacts(world: WorldRef) -> cython.void:
    """Sort them by pair, and keep one for each surface. All of a pair get its greatest speed."""
    world.character_contacts.stable_sort_by_key()
    kept: cython.int = 0
    index: cython.int
    for index in range(world.character_contacts.size()):
        touch: TouchRef = world.character_contacts.ref(index)
        known: cython.bint = False
        earlier: cython.int = kept - 1
        while earlier >= 0 and world.character_contacts[earlier].key == touch.key:
            other: TouchRef = world.character_contacts.ref(earlier)
            other.speed = touch.speed = max(other.speed, touch.speed)
            known |= (
                other.normal.dot(touch.normal) * (1 if other.a == touch.a else -1)
                > SAME_CONTACT_COSINE
            )
            earlier -= 1
        if not known:
            world.character_contacts[kept] = touch[0]
            kept += 1
    world.character_contacts.resize(kept)
