"""Turns a character's input into its velocity: walking, jumping and crouching.

The `character` package then moves it. Horizontal vectors here have a z of 0, whichever axis is up.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, splat3, unit_axis, vec3
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of
from cython.cimports.velora_core.kernel.character.displacement import has_room
from cython.cimports.velora_core.kernel.character.nearby_shapes import begin_move
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_trees
from cython.cimports.velora_core.kernel.editing import refresh_body
from cython.cimports.velora_core.kernel.geometry.series import cosine_of, sine_of
from cython.cimports.velora_core.kernel.geometry.shapes import capsule_shape
from cython.cimports.velora_core.kernel.geometry.types import Shape
from cython.cimports.velora_core.kernel.properties import place_body, set_velocities
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    ControllerSettingsRef,
    ControllerStateRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.characters import GROUNDED, STEEP, CharacterRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    FULL_GRIP_FRICTION,
    MIN_GRIP,
    NEVER,
    TIME_EPSILON,
    UPHILL_COSINE,
)


def controller_state(behavior: BehaviorRef) -> ControllerStateRef:
    return cython.cast(ControllerStateRef, cython.address(behavior.state[0]))


def set_intent(behavior: BehaviorRef, a: float, b: float, sprint: cython.bint) -> cython.void:
    state: ControllerStateRef = controller_state(behavior)
    # An intent that was normalised before, as in a saved world, must keep its exact bits.
    length: float = sqrt(a * a + b * b) if a * a + b * b > 1 + 1e-12 else 1
    state.intent_a, state.intent_b = a / length, b / length
    state.is_sprinting, state.intent_is_from_yaw = sprint, False


def set_intent_from_yaw(
    behavior: BehaviorRef, forward: float, strafe: float, yaw: float, sprint: cython.bint
) -> cython.void:
    """A yaw of 0 faces -z, or +y if z is up, and grows to the left."""
    state: ControllerStateRef = controller_state(behavior)
    ahead: float = forward * cosine_of(yaw) + strafe * sine_of(yaw)
    right: float = strafe * cosine_of(yaw) - forward * sine_of(yaw)
    set_intent(behavior, right, ahead if state.is_z_up else -ahead, sprint)
    state.intent_is_from_yaw, state.look_yaw = True, yaw


def is_crouching(behavior: BehaviorRef) -> cython.bint:
    state: ControllerStateRef = controller_state(behavior)
    return state.wants_to_crouch != 0 or state.height < behavior.controller.height


def _target_height(behavior: BehaviorRef) -> float:
    tuning: ControllerSettingsRef = cython.address(behavior.controller)
    if controller_state(behavior).wants_to_crouch:
        return max(2 * tuning.radius, min(tuning.crouch_height, tuning.height))
    return tuning.height


def resize_capsule(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Give the capsule its target size if there is room, and keep the feet where they are."""
    state: ControllerStateRef = controller_state(behavior)
    body: BodyRef = world.bodies.ref(behavior.body)
    radius: float = behavior.controller.radius
    height: float = _target_height(behavior)
    if height > state.height and behavior.link >= 0 and body.is_character:
        taller: Shape = capsule_shape(min(radius, state.radius), height)
        if not _fits(world, behavior.link, taller, (height - state.height) / 2):
            height = max(state.height, 2 * radius)
    if radius != state.radius or height != state.height:
        lift: Vec3 = unit_axis(2 if state.is_z_up else 1) * ((height - state.height) / 2)
        state.radius, state.height = radius, height
        if behavior.link >= 0:
            world.colliders[behavior.link].shape = capsule_shape(radius, height)
        body.previous.position += lift
        body.pose.position += lift
        body.shape_changes += 1
        refresh_body(world, body)


def _fits(world: WorldRef, slot: cython.int, wanted: Shape, rise: float) -> cython.bint:
    collider: ColliderRef = world.colliders.ref(slot)
    shape: Shape = collider.shape
    refit_trees(world)
    collider.shape = wanted
    begin_move(world, collider.body).displacement = world.up * rise
    room: cython.bint = has_room(world)
    collider.shape = shape
    return room


def run_controller(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Apply the input for the part of the coming step that no update has covered."""
    state: ControllerStateRef = controller_state(behavior)
    if world.bodies[behavior.body].is_character:
        world.characters[behavior.body].controlled = True
    if not state.has_checkpoint:
        set_checkpoint(behavior, _feet_of(world, behavior))
    if state.height != _target_height(behavior):
        resize_capsule(world, behavior)
    uncovered: float = world.dt - state.updated_ahead
    state.updated_ahead = max(0.0, -uncovered)
    state.jumped = uncovered > TIME_EPSILON and _drive(world, behavior, uncovered, True)


def update_controller(
    world: WorldRef, behavior: BehaviorRef, dt: float, fixed_step: float
) -> cython.bint:
    """Apply the input now, for the next `dt` seconds of steps. Returns whether it jumped."""
    state: ControllerStateRef = controller_state(behavior)
    state.updated_ahead = dt + min(state.updated_ahead, fixed_step)
    return _drive(world, behavior, dt, False)


def teleport_character(world: WorldRef, behavior: BehaviorRef, position: Vec3) -> cython.void:
    body: BodyRef = world.bodies.ref(behavior.body)
    pose: Pose = body.pose
    pose.position = position
    place_body(world, behavior.body, pose)
    set_velocities(world, body, splat3(0), body.angular_velocity)
    controller_state(behavior).since_jump_pressed = controller_state(behavior).since_grounded = (
        NEVER
    )


def _feet_of(world: WorldRef, behavior: BehaviorRef) -> Vec3:
    state: ControllerStateRef = controller_state(behavior)
    return world.bodies[behavior.body].pose.position - _upright(state, vec3(0, 0, state.height / 2))


def checkpoint_of(world: WorldRef, behavior: BehaviorRef) -> Vec3:
    """Where its feet respawn. Unless that was set, it is where they were before its first step."""
    state: ControllerStateRef = controller_state(behavior)
    if not state.has_checkpoint:
        return _feet_of(world, behavior)
    return vec3(state.checkpoint_x, state.checkpoint_y, state.checkpoint_z)


def set_checkpoint(behavior: BehaviorRef, feet: Vec3) -> cython.void:
    state: ControllerStateRef = controller_state(behavior)
    state.checkpoint_x, state.checkpoint_y, state.checkpoint_z = feet.x, feet.y, feet.z
    state.has_checkpoint = True


def respawn_character(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    state: ControllerStateRef = controller_state(behavior)
    center: Vec3 = checkpoint_of(world, behavior) + _upright(state, vec3(0, 0, state.height / 2))
    teleport_character(world, behavior, center)
    state.respawn_count += 1
    drop_held(world, behavior)


def drop_held(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    if world.bodies[behavior.body].is_character:
        world.characters[behavior.body].held = 0


def _ground_grip(world: WorldRef, character: CharacterRef) -> float:
    """The share of its acceleration that the friction of its ground allows."""
    if character.ground_state != GROUNDED or character.ground < 0:
        return 1
    ratio: float = world.colliders[character.ground].friction / FULL_GRIP_FRICTION
    return max(MIN_GRIP, min(ratio * ratio, 1.0))


def _upright(state: ControllerStateRef, vector: Vec3) -> Vec3:
    """Swap the axes so that z is up. Swapping again undoes it."""
    return vector if state.is_z_up else vec3(vector.x, vector.z, vector.y)


def _drive(
    world: WorldRef, behavior: BehaviorRef, dt: float, for_one_step: cython.bint
) -> cython.bint:
    body: BodyRef = world.bodies.ref(behavior.body)
    if not body.is_character:
        return False
    character: CharacterRef = world.characters.ref(behavior.body)
    tuning: ControllerSettingsRef = cython.address(behavior.controller)
    state: ControllerStateRef = controller_state(behavior)
    velocity: Vec3 = _upright(state, body.velocity)
    grounded: cython.bint = character.ground_state == GROUNDED
    # In the air it keeps the speed of the platform that it left, and steers relative to that.
    platform: Vec3 = splat3(0) if grounded else _upright(state, character.ground_velocity)
    state.since_grounded = 0 if grounded and velocity.z <= 0 else state.since_grounded + dt
    jumps: cython.bint = (
        state.since_jump_pressed <= tuning.jump_buffer + TIME_EPSILON
        and state.since_grounded <= tuning.coyote_time + TIME_EPSILON
        and tuning.jump_speed > 0
    )
    state.since_jump_pressed += dt
    if jumps:
        state.since_jump_pressed = state.since_grounded = NEVER
        velocity.z = max(velocity.z, tuning.jump_speed + platform.z)
    speed: float = tuning.sprint_speed if state.is_sprinting else tuning.speed
    desired: Vec3 = vec3(state.intent_a, state.intent_b, 0)
    desired *= tuning.crouch_speed if is_crouching(behavior) else speed
    level: Vec3 = vec3(1, 1, 0)
    downhill: Vec3 = (
        splat3(0) if grounded else _upright(state, character.normal).mul_elements(level)
    )
    is_uphill: cython.bint = (
        -desired.dot(downhill) > UPHILL_COSINE * desired.length() * downhill.length()
    )
    if is_uphill and character.ground_state != STEEP:
        downhill = splat3(0)  # so that it can steer back onto an edge that it is slipping off

    # The part of gravity along a slope that poor grip does not hold, and that it must work against.
    grip: float = _ground_grip(world, character)
    normal: Vec3 = _upright(state, character.normal)
    slip: Vec3 = normal.mul_elements(level) * (normal.z * (1 - grip) * dt)
    slip *= -gravity_of(world, body).dot(world.up)
    # The change never opposes a slide.
    change: Vec3 = desired - (velocity - platform).mul_elements(level) - slip
    if change.dot(downhill) < 0:
        change -= downhill * (change.dot(downhill) / downhill.length_squared())
    is_slowing: cython.bint = change.dot(desired) < 0 or desired.length_squared() == 0
    control: float = grip if grounded and velocity.z <= 0 else tuning.air_control
    most: float = (tuning.deceleration if is_slowing else tuning.acceleration) * control * dt
    # The mean velocity over the step falls short of the final one by this share of the change.
    # Moving at that mean gives the same path at any step rate.
    needed: float = change.length()
    lag: float = 0.5
    if needed > most:
        change *= most / needed
    elif needed > 0:
        lag *= needed / most
    change += slip
    body.velocity = _upright(state, velocity + change)
    character.velocity_lag = _upright(state, change * (lag * for_one_step))
    return jumps
