"""Dynamic bodies push a character, although to the solver it is kinematic.

A hit is an inelastic impact between the body and the character's mass, solved before the step. The
solver then sees both at their common speed. The velocity gained is kept apart from the character's
own, so that friction brakes it, and not the much larger deceleration of its controller.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import (
    gravity_of,
    velocity_at,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.bodies.pair_keys import collider_pair_key
from cython.cimports.velora_core.kernel.character.move_and_slide import slide, walk
from cython.cimports.velora_core.kernel.character.nearby_shapes import (
    character_aabb,
    list_nearby_colliders,
)
from cython.cimports.velora_core.kernel.character.pushing import (
    inverse_effective_mass,
    is_beside,
    push_point,
    record_push,
)
from cython.cimports.velora_core.kernel.collision.manifolds import manifold_to_world
from cython.cimports.velora_core.kernel.geometry.types import Gap, GapRef
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.characters import (
    GROUNDED,
    Character,
    CharacterRef,
    MoveContextRef,
    PlaneSet,
)
from cython.cimports.velora_core.kernel.state.contacts import PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.character import (
    KNOCKBACK_REACH,
    LIGHT_IMPACT_SHARE,
    MAX_KNOCKBACK_GRAVITIES,
    MIN_KNOCKBACK_FRICTION,
)


def update_knockback(world: WorldRef, own: Vec3) -> Vec3:
    """Add this step's hits to `Character.knockback`. `own` is its horizontal walking velocity.

    Returns the velocity at which it gives way to them, relative to its ground.
    """
    context: MoveContextRef = cython.address(world.move_context)
    character: CharacterRef = context.character
    reach: float = KNOCKBACK_REACH * context.half_width
    list_nearby_colliders(world, character_aabb(context).expanded(reach))
    gap: Gap
    slot: cython.int
    for slot in context.colliders:
        if _can_knock(world, world.colliders[slot].body):
            _add_contact_forces(world, slot)
    _apply_friction(world)
    retreat: Vec3 = splat3(0)  # the part of its own velocity that leads away from the hits
    for slot in context.colliders:
        if _can_knock(world, world.colliders[slot].body):
            own_slot: cython.int = context.body.first_collider
            while own_slot >= 0:
                if is_beside(world, own_slot, slot, reach, cython.address(gap)):
                    away: Vec3 = _add_impact(world, own_slot, slot, cython.address(gap), own)
                    retreat += away * max(0.0, (own - retreat).dot(away))
                own_slot = world.colliders[own_slot].next
    character.knockback = character.knockback.mul_elements(context.body.linear_factor)
    if character.knockback.length_squared() + retreat.length_squared() == 0:
        return retreat
    # A trial move finds how much of that walls allow.
    before: Character = character[0]
    move_by_knockback(world, before.knockback)
    before.knockback = context.displacement.reject(world.up) * (1 / world.dt)
    move_by_knockback(world, retreat)
    allowed: Vec3 = context.displacement.reject(world.up) * (1 / world.dt)
    character[0], context.displacement = before, splat3(0)
    return allowed


def move_by_knockback(world: WorldRef, velocity: Vec3) -> cython.void:
    character: CharacterRef = world.move_context.character
    walls: PlaneSet
    if velocity.length_squared() == 0:
        return
    if character.ground_state != GROUNDED:
        slide(world, velocity * world.dt, True)
        return
    character.ground_state = walk(world, velocity * world.dt, cython.address(walls))
    if character.ground_state != GROUNDED:
        character.velocity += character.ground_velocity


def _can_knock(world: WorldRef, slot: cython.int) -> cython.bint:
    context: MoveContextRef = cython.address(world.move_context)
    body: BodyRef = world.bodies.ref(slot)
    is_own: cython.bint = slot + 1 in (context.body.ground_body, context.character.held)
    return body.kind == DYNAMIC and body.awake and not is_own


def _add_contact_forces(world: WorldRef, slot: cython.int) -> cython.void:
    """Add what a collider still pressed with as the last step ended, as a motor or a load does."""
    context: MoveContextRef = cython.address(world.move_context)
    force: Vec3 = splat3(0)
    manifold: WorldManifold
    index: cython.int
    point: cython.int
    own: cython.int = context.body.first_collider
    while own >= 0:
        pair: PairRef = world.pairs.find(
            collider_pair_key(world.colliders.ref(own), world.colliders.ref(slot))
        )
        for index in range(pair.manifold_count if pair else 0):
            manifold_to_world(world, pair, pair.manifolds + index, cython.address(manifold))
            for point in range(pair.manifolds[index].count):
                push: Vec3 = manifold.normal * pair.manifolds[index].forces[point]
                force += push if pair.b == own else -push
        own = world.colliders[own].next
    gain: Vec3 = force.reject(world.up) * (world.dt / context.body.mass)
    most: float = MAX_KNOCKBACK_GRAVITIES * _weight_per_mass(world) * world.dt
    if gain.length() > most:
        gain *= most / gain.length()
    context.character.knockback += gain


def _weight_per_mass(world: WorldRef) -> float:
    return abs(gravity_of(world, world.move_context.body).dot(world.up))


def _apply_friction(world: WorldRef) -> cython.void:
    context: MoveContextRef = cython.address(world.move_context)
    character: CharacterRef = context.character
    speed: float = character.knockback.length()
    if speed > 0 and character.ground_state == GROUNDED:
        friction: float = 1
        if context.body.first_collider >= 0:
            friction = world.colliders[context.body.first_collider].friction
        if character.ground >= 0:
            friction = sqrt(friction * world.colliders[character.ground].friction)
        loss: float = max(friction, MIN_KNOCKBACK_FRICTION) * _weight_per_mass(world) * world.dt
        character.knockback *= max(0.0, 1 - loss / speed)


def _add_impact(
    world: WorldRef, own: cython.int, other: cython.int, gap: GapRef, walking: Vec3
) -> Vec3:
    """Solve a hit that would come in this step. Returns its direction, or zero if there is none."""
    context: MoveContextRef = cython.address(world.move_context)
    character: CharacterRef = context.character
    body: BodyRef = world.bodies.ref(world.colliders[other].body)
    horizontal: float = gap.normal.reject(world.up).length()
    away: Vec3 = gap.normal.reject(world.up) * (-1 / horizontal)
    point: Vec3 = push_point(world, body, gap.point + gap.normal * gap.separation)
    share: float = 1 / (1 + context.body.mass * inverse_effective_mass(body, point, away))
    is_light: cython.bint = share < LIGHT_IMPACT_SHARE
    # The solver's contact stops a body that would arrive up to a substep after the step's end.
    seconds: float = world.dt * (1 if is_light else 1 + 1.5 / world.substeps)
    reaching_speed: float = max(0.0, gap.separation) / (horizontal * seconds)
    relative: Vec3 = velocity_at(body, point) - character.ground_velocity - character.knockback
    if relative.dot(away) <= reaching_speed:
        return splat3(0)
    closing: float = relative.dot(away) - max(0.0, walking.dot(away))
    if closing > reaching_speed:
        character.knockback += away * (closing * share)
        if not is_light:
            impulse: Vec3 = away * (-closing * share * context.body.mass)
            body.velocity += impulse.mul_elements(body.linear_factor) * (1 / body.mass)
            turn: Vec3 = (point - body.center).cross(impulse)
            body.angular_velocity += world_inverse_inertia(body).apply(turn)
            record_push(world, own, other, gap, closing * horizontal, impulse.length())
    return away
