"""What a trigger does when it is entered: play keyframes, set a checkpoint, launch and so on."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Ints,
    IntsRef,
    Vec3,
    aabb_around,
    splat3,
)
from cython.cimports.velora_core.kernel.behaviors.controller import (
    controller_state,
    respawn_character,
    set_checkpoint,
)
from cython.cimports.velora_core.kernel.behaviors.keyframes import playhead_of, rewind_closed_path
from cython.cimports.velora_core.kernel.behaviors.registry import (
    behavior_of,
    behaviors_of_kind,
    first_behavior,
)
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.character.ground_state import is_walkable
from cython.cimports.velora_core.kernel.character.nearby_shapes import (
    begin_move,
    cast_nearby_ray,
    list_nearby_colliders,
)
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_trees
from cython.cimports.velora_core.kernel.events.triggers import find_trigger_candidates, has_visited
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.types import Gap, Hit
from cython.cimports.velora_core.kernel.properties import set_velocities
from cython.cimports.velora_core.kernel.queries.overlaps import overlaps
from cython.cimports.velora_core.kernel.state.behaviors import (
    CONTROLLER,
    KEYFRAMES,
    PLAY_FORWARD,
    PLAY_REVERSE,
    PLAY_TOGGLE,
    PLAY_WHILE_HELD,
    TRIGGER_ACTION,
    ActionStateRef,
    BehaviorRef,
    PlayheadRef,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, Collider, ColliderRef
from cython.cimports.velora_core.kernel.state.characters import (
    AIRBORNE,
    GROUNDED,
    CharacterRef,
    MoveContextRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import NEVER


def action_state(behavior: BehaviorRef) -> ActionStateRef:
    return cython.cast(ActionStateRef, cython.address(behavior.state[0]))


def run_trigger_actions(world: WorldRef) -> cython.void:
    """Call after a step. The host disables the colliders of the collectibles that have fired."""
    world.fired_actions.clear()
    visitors: Ints
    slot: cython.int
    for slot in behaviors_of_kind(world, TRIGGER_ACTION)[0]:
        _run_action(world, slot, cython.address(visitors))


def weaken_glue(world: WorldRef) -> cython.void:
    """Call before a step, to set the `weakening` of the glued bodies that are in such triggers."""
    slot: cython.int
    for slot in world.bonds.weakened:
        world.bodies[slot].weakening = 0
    world.bonds.weakened.clear()
    for slot in behaviors_of_kind(world, TRIGGER_ACTION)[0]:
        behavior: BehaviorRef = world.behaviors.ref(slot)
        if behavior.action.weakening > 0 and _is_unlocked(world, behavior):
            refit_trees(world)
            zone: cython.int = world.bodies[behavior.body].first_collider
            while zone >= 0:
                if world.colliders[zone].trigger:
                    _weaken_inside(world, zone, behavior.action.weakening)
                zone = world.colliders[zone].next


def _weaken_inside(world: WorldRef, zone: cython.int, weakening: float) -> cython.void:
    other: cython.int
    for other in find_trigger_candidates(world, zone)[0]:
        visitor: ColliderRef = world.colliders.ref(other)
        body: BodyRef = world.bodies.ref(visitor.body)
        if body.bonds > 0 and has_visited(world, world.colliders.ref(zone), visitor):
            body.weakening = max(body.weakening, weakening)
            world.bonds.weakened.append(visitor.body)
            wake(world, body)


def _run_action(world: WorldRef, slot: cython.int, visitors: IntsRef) -> cython.void:
    behavior: BehaviorRef = world.behaviors.ref(slot)
    state: ActionStateRef = action_state(behavior)
    if behavior.action.is_collectible and state.count > 0:
        return
    visitors.clear()
    if _is_unlocked(world, behavior):
        _find_visitors(world, behavior, visitors)
    was_occupied: cython.bint = state.is_occupied != 0
    state.is_occupied = visitors.size() > 0
    if was_occupied and not state.is_occupied and behavior.action.playback == PLAY_WHILE_HELD:
        _play(world, behavior, 1 if _is_held_by_another(world, behavior) else -1)
    if state.is_occupied and not was_occupied:
        state.count += 1
        world.fired_actions.append(slot)
        world.fired_actions.append(visitors[0][0])
        _play(world, behavior, -1 if behavior.action.playback == PLAY_REVERSE else 1)
    visitor: cython.int
    for visitor in visitors[0]:
        if not was_occupied or not _was_inside(world, behavior, world.colliders.ref(visitor)):
            _act_on(world, behavior, world.colliders[visitor].body)


def _is_unlocked(world: WorldRef, behavior: BehaviorRef) -> cython.bint:
    slot: cython.int = first_behavior(world, behavior.required) if behavior.required >= 0 else -1
    while slot >= 0:
        other: BehaviorRef = world.behaviors.ref(slot)
        if other.kind == TRIGGER_ACTION and action_state(other).count > 0:
            return True
        slot = other.next
    return behavior.required < 0


def _is_held_by_another(world: WorldRef, behavior: BehaviorRef) -> cython.bint:
    """A door with a trigger on each side stays open while either is occupied."""
    slot: cython.int
    for slot in behaviors_of_kind(world, TRIGGER_ACTION)[0]:
        other: BehaviorRef = world.behaviors.ref(slot)
        is_alike: cython.bint = other.link == behavior.link
        if (
            is_alike
            and other.action.playback == PLAY_WHILE_HELD
            and action_state(other).is_occupied
        ):
            return True
    return False


def _find_visitors(world: WorldRef, behavior: BehaviorRef, visitors: IntsRef) -> cython.void:
    """List the colliders in its body's triggers that it reacts to, the earliest added first."""
    refit_trees(world)
    other: cython.int
    slot: cython.int = world.bodies[behavior.body].first_collider
    while slot >= 0:
        zone: ColliderRef = world.colliders.ref(slot)
        if zone.trigger:
            for other in find_trigger_candidates(world, slot)[0]:
                visitor: ColliderRef = world.colliders.ref(other)
                body: BodyRef = world.bodies.ref(visitor.body)
                counts: cython.bint = body.is_character or (
                    body.kind == DYNAMIC and behavior.action.reacts_to_bodies
                )
                if counts and not visitor.trigger and has_visited(world, zone, visitor):
                    visitors.append(other)
                    if visitor.serial < world.colliders[visitors[0][0]].serial:
                        visitors[0][visitors.size() - 1], visitors[0][0] = visitors[0][0], other
        slot = zone.next


def _was_inside(world: WorldRef, behavior: BehaviorRef, visitor: ColliderRef) -> cython.bint:
    """Whether it was in one of the triggers before the last step."""
    gap: Gap
    before: Collider = _before_step(world, visitor)
    slot: cython.int = world.bodies[behavior.body].first_collider
    while slot >= 0:
        zone: Collider = _before_step(world, world.colliders.ref(slot))
        if zone.trigger and overlaps(
            cython.address(zone),
            cython.address(before),
            cython.address(gap),
            cython.address(world.workspace),
        ):
            return True
        slot = zone.next
    return False


def _before_step(world: WorldRef, collider: ColliderRef) -> Collider:
    copy: Collider = collider[0]
    if world.bodies[copy.body].awake:
        copy.pose = world.bodies[copy.body].previous * copy.local
    return copy


def _play(world: WorldRef, behavior: BehaviorRef, direction: float) -> cython.void:
    if behavior.link < 0 or not behavior_of(world, behavior.link, KEYFRAMES):
        return
    keyframes: BehaviorRef = behavior_of(world, behavior.link, KEYFRAMES)
    playhead: PlayheadRef = playhead_of(keyframes)
    if behavior.action.playback == PLAY_TOGGLE and playhead.direction > 0:
        direction = -1
    if behavior.action.playback == PLAY_FORWARD:
        rewind_closed_path(keyframes)
    playhead.direction = direction


def _act_on(world: WorldRef, behavior: BehaviorRef, slot: cython.int) -> cython.void:
    controller: BehaviorRef = behavior_of(world, slot, CONTROLLER)
    if controller and behavior.action.is_checkpoint:
        set_checkpoint(controller, _checkpoint_place(world, behavior, controller))
    if controller and behavior.action.respawns:
        respawn_character(world, controller)
    velocity: Vec3 = world.bodies[behavior.body].pose.rotation.apply(
        behavior.action.launch_velocity
    )
    if velocity.length_squared() == 0:
        return
    body: BodyRef = world.bodies.ref(slot)
    if body.is_character:
        # It takes off as from a platform with that velocity, so that steering does not brake it.
        character: CharacterRef = world.characters.ref(slot)
        if character.ground_state != GROUNDED:
            body.velocity -= character.ground_velocity
        character.ground_state, character.ground = AIRBORNE, -1
        character.ground_velocity = velocity.reject(world.up)
        velocity += body.velocity.reject(world.up)
    if controller:
        controller_state(controller).since_grounded = NEVER
    set_velocities(world, body, velocity, body.angular_velocity)


def _checkpoint_place(world: WorldRef, behavior: BehaviorRef, controller: BehaviorRef) -> Vec3:
    """The floor under the middle of the trigger, or else where the character's feet are now."""
    context: MoveContextRef = begin_move(world, controller.body)
    zone: ColliderRef = world.colliders.ref(world.bodies[behavior.body].first_collider)
    aabb: AABB = shape_aabb(cython.address(zone.shape), zone.pose)
    height: float = context.body.center.dot(world.up)
    origin: Vec3 = aabb.center().reject(world.up) + world.up * height
    hit: Hit
    hit.distance = height - aabb.low.dot(world.up) + controller.controller.height
    list_nearby_colliders(world, aabb_around(origin, splat3(0)).swept(world.up * -hit.distance))
    is_found: cython.bint = cast_nearby_ray(world, origin, -world.up, cython.address(hit))
    if is_found and hit.distance > 0 and is_walkable(world, hit.normal):
        return hit.point + world.up * context.skin
    return context.body.center.reject(world.up) + world.up * context.feet
