"""Switches a body between its keyframes and physics: release, wait, freeze and return."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Ints, Pose, Vec6, splat3, vec6
from cython.cimports.velora_core.kernel.behaviors.keyframes import (
    keyed_pose,
    lap_time,
    path_lap_start,
    pose_difference,
    shifted_pose,
)
from cython.cimports.velora_core.kernel.behaviors.registry import behavior_of, behaviors_of_kind
from cython.cimports.velora_core.kernel.behaviors.spatial import (
    spatial_size,
    spatial_sum,
    spatial_zero,
)
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_trees
from cython.cimports.velora_core.kernel.editing import change_kind
from cython.cimports.velora_core.kernel.events.triggers import find_trigger_candidates, has_visited
from cython.cimports.velora_core.kernel.geometry.types import MESH, PLANE
from cython.cimports.velora_core.kernel.properties import (
    aim_body,
    is_usable_inertia,
    place_body,
    set_sleeping,
    set_velocities,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    ACTIVATION,
    ANIMATED,
    FROZEN,
    KEYFRAMES,
    RELEASED,
    RETURNING,
    UNSTARTED,
    ActivationSettingsRef,
    ActivationStateRef,
    BehaviorRef,
    KeyedPathRef,
)
from cython.cimports.velora_core.kernel.state.bodies import (
    DYNAMIC,
    KINEMATIC,
    STATIC,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.inputs import MAX_MASS, MIN_MASS, MIN_STEP


def _state_of(behavior: BehaviorRef) -> ActivationStateRef:
    return cython.cast(ActivationStateRef, cython.address(behavior.state[0]))


def is_led_by_keyframes(world: WorldRef, body: cython.int) -> cython.bint:
    """Whether its activation, if it has one, leaves a kinematic body to its keyframes."""
    behavior: BehaviorRef = behavior_of(world, body, ACTIVATION)
    if not behavior or _state_of(behavior).mode == ANIMATED:
        return True
    returned_at: float = behavior.activation.return_time + behavior.activation.return_duration
    return _state_of(behavior).mode == RETURNING and world.clock.time + 0.5 * world.dt > returned_at


def update_activation(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    body: BodyRef = world.bodies.ref(behavior.body)
    if body.kind == STATIC or body.is_character:
        return
    settings: ActivationSettingsRef = cython.address(behavior.activation)
    state: ActivationStateRef = _state_of(behavior)
    keyframes: BehaviorRef = behavior_of(world, behavior.body, KEYFRAMES)
    path: KeyedPathRef = cython.address(keyframes.path) if keyframes else cython.NULL
    middle: float = world.clock.time + 0.5 * world.dt
    if path and middle > settings.return_time:
        _blend_back(world, behavior, path)
        return
    mode: cython.int = RELEASED
    if settings.is_animated or settings.is_frozen:
        mode = ANIMATED if settings.is_animated else FROZEN
    elif middle < settings.release_time or (behavior.link >= 0 and not state.was_triggered):
        mode = ANIMATED
    if mode == state.mode:
        return
    if mode != RELEASED:
        _hold(world, behavior.body)
    elif state.mode != UNSTARTED:
        _release(world, behavior, path)
    if mode == ANIMATED and path:
        # Teleport it. Covering the distance in one step would throw whatever is in the way.
        place_body(world, behavior.body, keyed_pose(body, path, lap_time(world, path)))
    state.mode = mode
    state.was_released = state.was_released or mode == RELEASED


def _hold(world: WorldRef, slot: cython.int) -> cython.void:
    body: BodyRef = world.bodies.ref(slot)
    if body.kind != KINEMATIC:
        change_kind(world, body, KINEMATIC)
        world.switched_bodies.append(slot)
    set_velocities(world, body, splat3(0), splat3(0))


def _can_be_dynamic(world: WorldRef, body: BodyRef) -> cython.bint:
    slot: cython.int = body.first_collider
    while slot >= 0:
        if world.colliders[slot].shape.kind in (PLANE, MESH) and not world.colliders[slot].trigger:
            return False
        slot = world.colliders[slot].next
    return MIN_MASS <= body.mass <= MAX_MASS and is_usable_inertia(body.inertia)


def _release(world: WorldRef, behavior: BehaviorRef, path: KeyedPathRef) -> cython.void:
    body: BodyRef = world.bodies.ref(behavior.body)
    if not _can_be_dynamic(world, body):
        return
    settings: ActivationSettingsRef = cython.address(behavior.activation)
    motion: Vec6 = spatial_zero()
    if path and _state_of(behavior).mode == ANIMATED:
        motion = _recent_motion(world, body, path, settings.release_window)
    is_first: cython.bint = not _state_of(behavior).was_released
    is_still: cython.bint = spatial_size(motion, 1) == 0
    motion = spatial_sum(motion, vec6(settings.velocity, settings.angular_velocity), is_first)
    change_kind(world, body, DYNAMIC)
    world.switched_bodies.append(behavior.body)
    set_velocities(world, body, motion.linear, motion.angular)
    set_sleeping(
        world, body, is_first and settings.starts_asleep and is_still and behavior.link < 0
    )


def _recent_motion(world: WorldRef, body: BodyRef, path: KeyedPathRef, window: float) -> Vec6:
    """The mean motion of its keyframes over the last `window` seconds of their lap.

    That of the last step alone would be near zero at a key that eases out.
    """
    now: float = world.clock.time - path_lap_start(path, world.clock.time - 0.5 * world.dt)
    window = min(max(window, world.dt), max(now - min(path.keys[0].time, 0.0), world.dt))
    # Summed step by step, since a body may make more than half a turn in the window.
    steps: cython.int = cython.cast(cython.int, min(window / world.dt + 0.5, 1000.0))
    total: Vec6 = spatial_zero()
    pose: Pose = keyed_pose(body, path, now - window)
    step: cython.int
    for step in range(steps - 1, -1, -1):
        later: Pose = keyed_pose(body, path, now - window * step / steps)
        total = spatial_sum(total, pose_difference(pose, later), 1 / window)
        pose = later
    total.linear += total.angular.cross(pose.rotation.apply(body.local_center))
    return total


def _blend_back(world: WorldRef, behavior: BehaviorRef, path: KeyedPathRef) -> cython.void:
    """Return a body to its keyframes with no jump in position or velocity.

    Its offset from them is extrapolated linearly, and faded out by a smoothstep.
    """
    body: BodyRef = world.bodies.ref(behavior.body)
    state: ActivationStateRef = _state_of(behavior)
    now: float = lap_time(world, path)
    target: Pose = keyed_pose(body, path, now + world.dt)
    if state.mode != RETURNING:
        start: Pose = keyed_pose(body, path, now)
        motion: Vec6 = vec6(velocity_at(body, body.pose.position), body.angular_velocity)
        state.mode, state.offset = RETURNING, pose_difference(start, body.pose)
        state.offset_rate = spatial_sum(motion, pose_difference(start, target), -1 / world.dt)
        _hold(world, behavior.body)
    if not is_led_by_keyframes(world, behavior.body):
        elapsed: float = world.clock.time + world.dt - behavior.activation.return_time
        done: float = min(elapsed / max(behavior.activation.return_duration, MIN_STEP), 1.0)
        offset: Vec6 = spatial_sum(state.offset, state.offset_rate, elapsed)
        aim_body(world, body, shifted_pose(target, offset, 1 - done * done * (3 - 2 * done)), True)


def watch_triggers(world: WorldRef) -> cython.void:
    """After a step, release the bodies whose triggers have been visited."""
    watched: Ints
    slot: cython.int
    for slot in behaviors_of_kind(world, ACTIVATION)[0]:
        trigger: cython.int = world.behaviors[slot].link
        if trigger >= 0 and not _state_of(world.behaviors.ref(slot)).was_triggered:
            if watched.size() == 0:
                watched.fill(world.bodies.size(), False)
                refit_trees(world)
            if not watched[trigger]:
                watched[trigger] = True
                _watch_trigger(world, trigger)


def _watch_trigger(world: WorldRef, trigger: cython.int) -> cython.void:
    has_other_visitor: cython.bint = False
    other: cython.int
    slot: cython.int = world.bodies[trigger].first_collider
    while slot >= 0:
        zone: ColliderRef = world.colliders.ref(slot)
        if zone.trigger:
            for other in find_trigger_candidates(world, slot)[0]:
                visitor: ColliderRef = world.colliders.ref(other)
                is_mover: cython.bint = world.bodies[visitor.body].kind != STATIC
                if is_mover and not visitor.trigger and has_visited(world, zone, visitor):
                    own: BehaviorRef = behavior_of(world, visitor.body, ACTIVATION)
                    if not own or own.link != trigger:
                        has_other_visitor = True
                    elif not own.activation.waits_for_other:
                        _state_of(own).was_triggered = 1
        slot = zone.next
    if has_other_visitor:
        for slot in behaviors_of_kind(world, ACTIVATION)[0]:
            waiting: BehaviorRef = world.behaviors.ref(slot)
            if waiting.link == trigger and waiting.activation.waits_for_other:
                _state_of(waiting).was_triggered = 1
