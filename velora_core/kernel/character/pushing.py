"""The forces of a character on dynamic bodies: a push on those ahead, and its weight on its ground.

They are forces and not contacts, so a crate against a wall stops the character and is not crushed.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import (
    gravity_of,
    velocity_at,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.bodies.pair_keys import collider_pair_key
from cython.cimports.velora_core.kernel.character.ground_state import is_small_body, is_walkable
from cython.cimports.velora_core.kernel.character.nearby_shapes import (
    character_aabb,
    is_solid,
    list_nearby_colliders,
)
from cython.cimports.velora_core.kernel.collision.filters import can_collide
from cython.cimports.velora_core.kernel.collision.manifolds import manifold_to_world, pair_size
from cython.cimports.velora_core.kernel.geometry.types import Gap, GapRef, Hit
from cython.cimports.velora_core.kernel.queries.casts import cast_ray
from cython.cimports.velora_core.kernel.queries.overlaps import collider_distance
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.characters import MoveContextRef, PushRef
from cython.cimports.velora_core.kernel.state.contacts import PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.events import TouchRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.character import (
    MAX_GROUND_MASS_RATIO,
    MAX_PUSH_CHAIN,
    MIN_PUSH_SINE,
    PUSH_CHAIN_COSINE,
)
from cython.cimports.velora_core.kernel.tolerances.collision import SPECULATIVE_MARGIN


def inverse_effective_mass(body: BodyRef, point: Vec3, direction: Vec3) -> float:
    """The speed along `direction` that a unit impulse there gives the point."""
    lever: Vec3 = (point - body.center).cross(direction)
    moving: float = direction.mul_elements(body.linear_factor).dot(direction) / body.mass
    return moving + lever.dot(world_inverse_inertia(body).apply(lever))


def _apply(world: WorldRef, body: BodyRef, point: Vec3, force: Vec3) -> cython.void:
    wake(world, body)
    body.force += force
    body.torque += (point - body.center).cross(force)


def press_on_ground(world: WorldRef) -> cython.void:
    """Apply its weight as an inelastic impact in each step, so that a falling plank falls only at
    g.
    """
    context: MoveContextRef = cython.address(world.move_context)
    ground: BodyRef = world.bodies.ref(context.body.ground_body - 1)
    point: Vec3 = context.character.point
    mass: float = context.body.mass
    if context.character.held and world.bodies[context.character.held - 1].joints == 0:
        mass += world.bodies[context.character.held - 1].mass
    mass = min(mass, MAX_GROUND_MASS_RATIO * ground.mass)
    context.character.sink_speed -= gravity_of(world, context.body).dot(world.up) * world.dt
    ground_speed: float = -velocity_at(ground, point).dot(world.up)
    closing: float = context.character.sink_speed - ground_speed
    if closing <= 0:
        context.character.sink_speed = ground_speed
        return
    impulse: float = closing / (1 / mass + inverse_effective_mass(ground, point, world.up))
    context.character.sink_speed -= impulse / mass
    _apply(world, ground, point, world.up * (-impulse / world.dt))


def push_dynamic_bodies(world: WorldRef, velocity: Vec3) -> cython.void:
    """Accelerate the bodies it would reach in this step to its horizontal `velocity`, within its
    strength.
    """
    context: MoveContextRef = cython.address(world.move_context)
    reach: float = velocity.length() * world.dt + 2 * context.skin
    list_nearby_colliders(world, character_aabb(context).expanded(reach))
    gap: Gap
    slot: cython.int
    for slot in context.colliders:
        other: ColliderRef = world.colliders.ref(slot)
        if world.bodies[other.body].kind != DYNAMIC or context.body.ground_body == other.body + 1:
            continue
        own: cython.int = context.body.first_collider
        while own >= 0:
            if is_beside(world, own, slot, reach, cython.address(gap)):
                _push_collider(world, own, slot, cython.address(gap), velocity)
            own = world.colliders[own].next


def is_beside(
    world: WorldRef, own: cython.int, slot: cython.int, reach: float, gap: GapRef
) -> cython.bint:
    """Whether a dynamic collider is within `reach` of one of its own, where they can push."""
    collider: ColliderRef = world.colliders.ref(own)
    other: ColliderRef = world.colliders.ref(slot)
    return (
        is_solid(collider)
        and can_collide(world, collider, other)
        and collider_distance(collider, other, reach, True, gap, cython.address(world.workspace))
        and gap.normal.reject(world.up).length() >= MIN_PUSH_SINE
        and (
            is_small_body(world, world.bodies.ref(other.body))
            or not is_walkable(world, -gap.normal)
        )
        and not _is_occluded(world, gap)
    )


def _is_occluded(world: WorldRef, gap: GapRef) -> cython.bint:
    """Whether an immovable collider, such as a thin wall, lies across the gap."""
    hit: Hit
    hit.distance = gap.separation
    slot: cython.int
    for slot in world.move_context.colliders:
        other: ColliderRef = world.colliders.ref(slot)
        if world.bodies[other.body].kind != DYNAMIC and cast_ray(
            other, gap.point, gap.normal, cython.address(hit), cython.address(world.workspace)
        ):
            return True
    return False


def _push_collider(
    world: WorldRef, own: cython.int, other: cython.int, gap: GapRef, velocity: Vec3
) -> cython.void:
    context: MoveContextRef = cython.address(world.move_context)
    body: BodyRef = world.bodies.ref(world.colliders[other].body)
    horizontal: float = gap.normal.reject(world.up).length()
    direction: Vec3 = gap.normal.reject(world.up) * (1 / horizontal)
    speed: float = velocity.dot(direction)
    needed: float = speed - max(0.0, gap.separation - 2 * context.skin) / (horizontal * world.dt)
    if needed <= 0:
        return
    contact: Vec3 = gap.point + gap.normal * gap.separation
    body_speed: float = (velocity_at(body, contact) - context.character.ground_velocity).dot(
        direction
    )
    slot: cython.int = world.colliders[other].body
    force: float = _push_body(
        world, slot, contact, direction * needed, context.character.strength, 1
    )
    if needed > 0.9 * speed:  # or the push lasts for too little of the step to tell anything
        push: PushRef = context.pushes.add()
        push.pusher, push.body, push.direction = context.slot, slot, direction
        push.point = body.pose.apply_inverse(contact)
        push.speed, push.wanted_speed = body_speed, needed
    record_push(world, own, other, gap, max(0.0, speed - body_speed) * horizontal, force * world.dt)


def record_push(
    world: WorldRef, own: cython.int, other: cython.int, gap: GapRef, speed: float, impulse: float
) -> cython.void:
    touch: TouchRef = world.character_contacts.add()
    touch.key = collider_pair_key(world.colliders.ref(own), world.colliders.ref(other))
    touch.a, touch.b, touch.normal = own, other, -gap.normal
    touch.point, touch.speed, touch.impulse = (
        gap.point + gap.normal * gap.separation,
        speed,
        impulse,
    )


def push_point(world: WorldRef, body: BodyRef, contact: Vec3) -> Vec3:
    """As near the centre of mass as the character reaches, so a crate slides and does not tip."""
    context: MoveContextRef = cython.address(world.move_context)
    height: float = max(context.feet, body.center.dot(world.up))
    return contact.reject(world.up) + world.up * min(height, context.aabb.high.dot(world.up))


def _push_body(
    world: WorldRef,
    slot: cython.int,
    contact: Vec3,
    desired: Vec3,
    strength: float,
    depth: cython.int,
) -> float:
    """Push a body towards the velocity `desired`, and those behind it. Returns the force used."""
    context: MoveContextRef = cython.address(world.move_context)
    body: BodyRef = world.bodies.ref(slot)
    direction: Vec3 = desired.normalized_or(world.up)
    point: Vec3 = push_point(world, body, contact)
    # A body that is approaching counts as at rest, since the solver's contact stops it.
    body_speed: float = (velocity_at(body, point) - context.character.ground_velocity).dot(
        direction
    )
    body_speed = max(0.0, body_speed) + max(0.0, body.force.dot(direction)) * world.dt / body.mass
    inverse_mass: float = max(inverse_effective_mass(body, point, direction), 1e-3 / body.mass)
    force: float = min((desired.length() - body_speed) / (inverse_mass * world.dt), strength)
    if force <= 0:
        return 0
    _apply(world, body, point, direction * force)
    if context.body.ground_body and world.bodies[context.body.ground_body - 1].kind == DYNAMIC:
        _apply_reaction(
            world, world.bodies.ref(context.body.ground_body - 1), point, direction * force
        )
    index: cython.int
    for index in range(world.pairs.size() if depth < MAX_PUSH_CHAIN else 0):
        pair: PairRef = world.pairs.ref(index)
        if slot in (pair.body_a, pair.body_b):
            force += _push_neighbor(world, pair, slot, desired, strength - force, depth)
    return force


def _apply_reaction(world: WorldRef, ground: BodyRef, point: Vec3, force: Vec3) -> cython.void:
    """Push dynamic ground back, or a character could drive a cart by pushing its cargo."""
    most: float = (
        MAX_GROUND_MASS_RATIO * ground.mass * world.move_context.body.velocity.length() / world.dt
    )
    _apply(world, ground, point, force * -min(1.0, most / force.length()))


def _push_neighbor(
    world: WorldRef,
    pair: PairRef,
    slot: cython.int,
    desired: Vec3,
    strength: float,
    depth: cython.int,
) -> float:
    """Pass the push on through a contact.

    What moves a light crate would not move a heavy one behind it.
    """
    other: cython.int = pair.body_a + pair.body_b - slot
    if (
        world.bodies[other].kind != DYNAMIC
        or world.move_context.body.ground_body == other + 1
        or world.contacts[pair.contact].manifolds.size() == 0
    ):
        return 0
    world_manifold: WorldManifold
    manifold_to_world(
        world, pair, world.contacts[pair.contact].manifolds.ref(0), cython.address(world_manifold)
    )
    count: cython.int = world.contacts[pair.contact].manifolds[0].count
    contact: Vec3 = world.bodies[pair.body_a].center
    gap: float = 1e300
    index: cython.int
    for index in range(count):
        contact += world_manifold.arms[index] * (1.0 / count)
        gap = min(gap, world_manifold.separations[index])
    normal: Vec3 = (
        world_manifold.normal if slot == pair.body_a else -world_manifold.normal
    ).reject(world.up)
    if normal.dot(
        desired
    ) < PUSH_CHAIN_COSINE * desired.length() or gap > SPECULATIVE_MARGIN * pair_size(world, pair):
        return 0
    return _push_body(world, other, contact, normal * normal.dot(desired), strength, depth + 1)
