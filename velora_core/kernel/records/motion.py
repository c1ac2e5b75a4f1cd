"""Reads keyframes, activations, trigger actions, the times of tracks, and characters' tuning."""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.velora_core.kernel.base.algebra import (
    Doubles,
    DoublesRef,
    Vec3,
    Vectors,
    splat3,
)
from cython.cimports.velora_core.kernel.behaviors.carrying import set_look
from cython.cimports.velora_core.kernel.behaviors.controller import (
    controller_state,
    resize_capsule,
    set_checkpoint,
    set_intent,
)
from cython.cimports.velora_core.kernel.records.colliders import require_capsule
from cython.cimports.velora_core.kernel.records.document import (
    accepts,
    fail,
    fail_with_numbers,
    has_failed,
    member,
)
from cython.cimports.velora_core.kernel.records.values import (
    as_numbers,
    as_vector,
    checked_rotation,
    choice_at,
    flag_at,
    identity_pose,
    limit_at,
    number_at,
    optional_at,
    read_rows,
    read_vectors,
    require,
    unless_null,
    vector_at,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    ActionSettings,
    ActivationSettings,
    BehaviorRef,
    ControllerSettings,
    ControllerSettingsRef,
    ControllerStateRef,
    KeyedPathRef,
    PoseKey,
    TrackTimesRef,
)
from cython.cimports.velora_core.kernel.state.records import ValueRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import NEVER
from cython.cimports.velora_core.kernel.tolerances.inputs import FAR, LARGEST, MAX_SIZE, MIN_SIZE


def _read_times(record: ValueRef, times: DoublesRef) -> cython.void:
    given: ValueRef = require(record, "times")
    is_rising: cython.bint = read_rows(given, 1, LARGEST, times) > 0
    index: cython.int
    for index in range(1, times.size()):
        is_rising &= times[0][index] > times[0][index - 1]
    if given and not is_rising:
        fail(given, " must be one or more numbers, each above the last")


def read_path_keys(record: ValueRef, path: KeyedPathRef) -> cython.void:
    """Read the keys of a new path, and its other settings."""
    times: Doubles
    positions: Vectors
    rotations: Doubles
    _read_times(record, cython.address(times))
    read_vectors(require(record, "positions"), cython.address(positions))
    turns: ValueRef = unless_null(member(record, "rotations"))
    count: cython.int = read_rows(turns, 4, LARGEST, cython.address(rotations))
    if positions.size() != times.size():
        fail_with_numbers(
            record, ": there are %g positions for %g times", positions.size(), times.size(), 0
        )
    if turns and count != times.size():
        fail_with_numbers(record, ": there are %g rotations for %g times", count, times.size(), 0)
    path.has_rotations = turns != cython.NULL
    path.loop = flag_at(record, "loop", False)
    path.is_paused = flag_at(record, "is_paused", False)
    path.teleport_speed = limit_at(record, "teleport_speed", INFINITY)
    index: cython.int
    for index in range(0 if has_failed(record) else times.size()):
        key: PoseKey
        key.time, key.pose = times[index], identity_pose()
        key.pose.position = positions[index]
        if turns:
            key.pose.rotation = checked_rotation(turns, rotations.ref(4 * index))
        path.keys.append(key)


def edit_keyframes(record: ValueRef, path: KeyedPathRef) -> cython.void:
    loop: cython.bint = flag_at(record, "loop", path.loop)
    speed: float = limit_at(record, "teleport_speed", path.teleport_speed)
    is_paused: cython.bint = flag_at(record, "is_paused", path.is_paused)
    if accepts(record):
        path.loop, path.is_paused, path.teleport_speed = loop, is_paused, speed


def edit_track(record: ValueRef, track: TrackTimesRef, is_new: cython.bint) -> cython.void:
    if is_new:
        _read_times(record, cython.address(track.times))
        track.is_linear, track.key = choice_at(record, "interpolation", 1, "constant linear"), -1
    loop: cython.bint = flag_at(record, "loop", track.loop)
    if accepts(record):
        track.loop = loop


def edit_activation(record: ValueRef, behavior: BehaviorRef, is_new: cython.bint) -> cython.void:
    it: ActivationSettings = behavior.activation
    if is_new:
        it.return_time, it.release_window, it.return_duration = INFINITY, 1 / 24.0, 0.5
    it.release_time = number_at(record, "release_time", it.release_time, 0, FAR)
    it.release_window = number_at(record, "release_window", it.release_window, 0, FAR)
    it.return_time = optional_at(record, "return_time", it.return_time, INFINITY, 0, FAR)
    it.return_duration = number_at(record, "return_duration", it.return_duration, 0, FAR)
    it.velocity = vector_at(record, "velocity", it.velocity)
    it.angular_velocity = vector_at(record, "angular_velocity", it.angular_velocity)
    it.is_animated = flag_at(record, "is_animated", it.is_animated)
    it.is_frozen = flag_at(record, "is_frozen", it.is_frozen)
    it.waits_for_other = flag_at(record, "waits_for_other", it.waits_for_other)
    it.starts_asleep = flag_at(record, "starts_asleep", it.starts_asleep)
    if accepts(record):
        behavior.activation = it


def edit_trigger_action(record: ValueRef, behavior: BehaviorRef) -> cython.void:
    it: ActionSettings = behavior.action
    it.playback = choice_at(record, "playback", it.playback, "forward reverse toggle hold")
    it.is_checkpoint = flag_at(record, "is_checkpoint", it.is_checkpoint)
    it.respawns = flag_at(record, "respawns", it.respawns)
    it.is_collectible = flag_at(record, "is_collectible", it.is_collectible)
    it.reacts_to_bodies = flag_at(record, "reacts_to_bodies", it.reacts_to_bodies)
    it.launch_velocity = as_vector(member(record, "launch_velocity"), it.launch_velocity, 1e6)
    it.weakening = number_at(record, "weakening", it.weakening, 0, 1)
    if accepts(record):
        behavior.action = it


def start_controller(
    behavior: BehaviorRef, radius: float, height: float, is_z_up: cython.bint
) -> cython.void:
    """Give a new controller the default tuning, and the size of its capsule."""
    it: ControllerSettingsRef = cython.address(behavior.controller)
    it.radius, it.height, it.crouch_height = radius, height, 1.2
    it.speed, it.sprint_speed, it.crouch_speed = 4, 7, 2
    it.acceleration, it.deceleration, it.air_control = 40, 50, 0.3
    it.jump_speed, it.jump_buffer, it.coyote_time = 5, 0.12, 0.1
    it.reach, it.throw_speed = 2.5, 8
    state: ControllerStateRef = controller_state(behavior)
    state.radius, state.height, state.is_z_up = radius, height, is_z_up
    state.since_jump_pressed = state.since_grounded = NEVER


def edit_controller(
    world: WorldRef, record: ValueRef, behavior: BehaviorRef, is_new: cython.bint
) -> cython.void:
    it: ControllerSettings = behavior.controller
    it.radius = number_at(record, "radius", it.radius, MIN_SIZE, MAX_SIZE)
    it.height = number_at(record, "height", it.height, MIN_SIZE, MAX_SIZE)
    it.crouch_height = number_at(record, "crouch_height", it.crouch_height, MIN_SIZE, MAX_SIZE)
    require_capsule(record, it.radius, it.height)
    it.speed = number_at(record, "speed", it.speed, 0, 1e6)
    it.sprint_speed = number_at(record, "sprint_speed", it.sprint_speed, 0, 1e6)
    it.crouch_speed = number_at(record, "crouch_speed", it.crouch_speed, 0, 1e6)
    it.acceleration = number_at(record, "acceleration", it.acceleration, 0, 1e6)
    it.deceleration = number_at(record, "deceleration", it.deceleration, 0, 1e6)
    it.air_control = number_at(record, "air_control", it.air_control, 0, 1e6)
    it.jump_speed = number_at(record, "jump_speed", it.jump_speed, 0, 1e6)
    it.jump_buffer = number_at(record, "jump_buffer", it.jump_buffer, 0, 1e6)
    it.coyote_time = number_at(record, "coyote_time", it.coyote_time, 0, 1e6)
    it.reach = number_at(record, "reach", it.reach, 0, 1e6)
    it.throw_speed = number_at(record, "throw_speed", it.throw_speed, 0, 1e6)
    state: ControllerStateRef = controller_state(behavior)
    crouches: cython.bint = flag_at(record, "crouch", state.wants_to_crouch != 0)
    sprints: cython.bint = flag_at(record, "sprint", state.is_sprinting != 0)
    intent: cython.p_double = as_numbers(member(record, "intent"), 2, LARGEST)
    look: cython.p_double = as_numbers(member(record, "look"), 2, LARGEST)
    checkpoint: ValueRef = unless_null(member(record, "checkpoint"))
    feet: Vec3 = as_vector(checkpoint, splat3(0), LARGEST)
    if accepts(record):
        if look:
            set_look(behavior, look[0], look[1])
        if checkpoint:
            set_checkpoint(behavior, feet)
        before: ControllerSettings = behavior.controller
        is_resized: cython.bint = (
            member(record, "crouch") != cython.NULL or it.radius != before.radius
        )
        is_resized |= it.height != before.height or it.crouch_height != before.crouch_height
        behavior.controller, state.wants_to_crouch, state.is_sprinting = it, crouches, sprints
        if intent:
            set_intent(behavior, intent[0], intent[1], sprints)
        if is_resized and not is_new:
            resize_capsule(world, behavior)
