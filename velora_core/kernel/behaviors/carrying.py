"""A character picks up a dynamic body, carries it in front of itself, and throws it.

The body stays dynamic, and is moved by limited forces, so it collides with everything on the way.
One that has a joint, such as a door or a lever, is pulled by the point at which it was taken.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    Pose,
    Quat,
    Vec3,
    aabb_around,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.behaviors.controller import controller_state
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of, velocity_at
from cython.cimports.velora_core.kernel.character.nearby_shapes import (
    begin_move,
    list_nearby_colliders,
)
from cython.cimports.velora_core.kernel.character.pushing import inverse_effective_mass
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_trees
from cython.cimports.velora_core.kernel.geometry.series import PI, quat_exp, quat_log
from cython.cimports.velora_core.kernel.geometry.types import Hit, HitRef
from cython.cimports.velora_core.kernel.properties import add_impulse, add_load
from cython.cimports.velora_core.kernel.queries.casts import cast_ray
from cython.cimports.velora_core.kernel.state.behaviors import BehaviorRef, ControllerStateRef
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.characters import CharacterRef, MoveContextRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    HOLD_ACCELERATION,
    HOLD_DISTANCE,
    HOLD_DROP,
    HOLD_RATE,
    HOLD_STRENGTH,
    MAX_CARRY_PITCH,
    PICK_UP_COSINE,
    THROW_STROKE,
)


def set_look(behavior: BehaviorRef, yaw: float, pitch: float) -> cython.void:
    state: ControllerStateRef = controller_state(behavior)
    state.look_yaw, state.look_pitch = yaw, pitch


def _view(world: WorldRef, behavior: BehaviorRef, steepest: float) -> Pose:
    """The eye's position, and the rotation of `_forward` to where it looks."""
    state: ControllerStateRef = controller_state(behavior)
    pitch: float = max(-steepest, min(state.look_pitch, steepest))
    view: Pose
    view.position = world.bodies[behavior.body].pose.position
    view.position += world.up * (0.5 * (state.height - state.radius))
    view.rotation = _heading(world, behavior) * quat_exp(vec3(pitch, 0, 0))
    return view


def _heading(world: WorldRef, behavior: BehaviorRef) -> Quat:
    return quat_exp(world.up * controller_state(behavior).look_yaw)


def _forward(world: WorldRef) -> Vec3:
    return world.up.cross(unit_axis(0))


def _weight_of(world: WorldRef, body: BodyRef) -> float:
    return body.mass * gravity_of(world, body).length()


def _can_hold(world: WorldRef, holder: cython.int, slot: cython.int) -> cython.bint:
    body: BodyRef = world.bodies.ref(slot)
    return (
        body.kind == DYNAMIC
        and world.bodies[holder].ground_body != slot + 1
        and (body.joints > 0 or _weight_of(world, body) <= world.characters[holder].strength)
    )


def _body_in_sight(
    world: WorldRef, behavior: BehaviorRef, direction: Vec3, hit: HitRef
) -> cython.int:
    """The body that a ray from the eye meets first, if it can be picked up. Otherwise -1."""
    eye: Vec3 = _view(world, behavior, 0).position
    hit.distance = behavior.controller.reach
    nearest: cython.int = -1
    slot: cython.int
    for slot in world.move_context.colliders:
        if cast_ray(
            world.colliders.ref(slot), eye, direction, hit, cython.address(world.workspace)
        ):
            nearest = world.colliders[slot].body
    return nearest if nearest >= 0 and _can_hold(world, behavior.body, nearest) else -1


def pick_up(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Take the body that it looks at, or else the one in sight nearest to that direction."""
    if not world.bodies[behavior.body].is_character or world.characters[behavior.body].held:
        return
    view: Pose = _view(world, behavior, PI / 2)
    look: Vec3 = view.rotation.apply(_forward(world))
    ahead: Vec3 = _heading(world, behavior).apply(_forward(world))
    refit_trees(world)
    context: MoveContextRef = begin_move(world, behavior.body)
    list_nearby_colliders(world, aabb_around(view.position, splat3(behavior.controller.reach)))
    hit: Hit
    chosen: cython.int = _body_in_sight(world, behavior, look, cython.address(hit))
    point: Vec3 = hit.point
    best: float = 1 if chosen >= 0 else -1
    slot: cython.int
    for slot in context.colliders:
        collider: ColliderRef = world.colliders.ref(slot)
        direction: Vec3 = (
            collider.pose.apply(collider.shape.inside) - view.position
        ).normalized_or(look)
        if (
            direction.dot(look) > best
            and direction.reject(world.up).normalized_or(ahead).dot(ahead) > PICK_UP_COSINE
            and world.bodies[collider.body].kind == DYNAMIC
            and _body_in_sight(world, behavior, direction, cython.address(hit)) == collider.body
        ):
            chosen, point, best = collider.body, hit.point, direction.dot(look)
    if chosen >= 0:
        _grab(world, behavior, chosen, point)


def _grab(world: WorldRef, behavior: BehaviorRef, slot: cython.int, point: Vec3) -> cython.void:
    character: CharacterRef = world.characters.ref(behavior.body)
    body: BodyRef = world.bodies.ref(slot)
    character.held = slot + 1
    character.grip.position = body.pose.apply_inverse(point)
    character.grip.rotation = _heading(world, behavior).inverse() * body.pose.rotation
    view: Pose = _view(world, behavior, MAX_CARRY_PITCH)
    character.hold_offset = view.apply_inverse(point)
    if body.joints == 0:
        clear: float = HOLD_DISTANCE * controller_state(behavior).radius + body.radius
        character.grip.position = body.local_center
        character.hold_offset = _forward(world) * clear - world.up * (HOLD_DROP * clear)


def throw_held(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Let go, at the throw speed or at what its strength gives over the length of its arm."""
    if not world.bodies[behavior.body].is_character:
        return
    character: CharacterRef = world.characters.ref(behavior.body)
    if character.held and world.bodies[character.held - 1].joints == 0:
        body: BodyRef = world.bodies.ref(character.held - 1)
        work: float = character.strength * THROW_STROKE * behavior.controller.height
        speed: float = min(behavior.controller.throw_speed, sqrt(2 * work / body.mass))
        velocity: Vec3 = _view(world, behavior, PI / 2).rotation.apply(_forward(world)) * speed
        velocity += _velocity_of(world, behavior.body)
        add_impulse(world, body, (velocity - body.velocity) * body.mass, splat3(0))
    character.held = 0


def _velocity_of(world: WorldRef, slot: cython.int) -> Vec3:
    """The velocity at which a character's last step moved it, which walls have limited."""
    body: BodyRef = world.bodies.ref(slot)
    if not body.awake or world.dt == 0:
        return splat3(0)
    return (body.pose.position - body.previous.position) * (1 / world.dt)


def carry_held(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Pull the held body towards its place. It is dropped once it is out of reach."""
    character: CharacterRef = world.characters.ref(behavior.body)
    body: BodyRef = world.bodies.ref(character.held - 1)
    view: Pose = _view(world, behavior, MAX_CARRY_PITCH)
    point: Vec3 = body.pose.apply(character.grip.position)
    reach: float = max(
        behavior.controller.reach + body.radius, 1.5 * character.hold_offset.length()
    )
    if not _can_hold(world, behavior.body, character.held - 1) or (
        (point - view.position).length() > reach
    ):
        character.held = 0
        return
    rate: float = HOLD_RATE / (1 + HOLD_RATE * world.dt)
    error: Vec3 = view.apply(character.hold_offset) - point
    most: float = HOLD_ACCELERATION * behavior.controller.height
    if body.joints == 0:
        most = min(most, HOLD_STRENGTH * character.strength / body.mass)
    # No faster than it can brake from, or a heavy body would swing about its place.
    speed: float = min(rate * error.length(), sqrt(most * error.length()))
    change: Vec3 = _velocity_of(world, behavior.body) + error.normalized_or(error) * speed
    change -= velocity_at(body, point)
    if change.length() > most * world.dt:
        change *= most * world.dt / change.length()
    if body.joints > 0:
        direction: Vec3 = change.normalized_or(world.up)
        inverse_mass: float = max(inverse_effective_mass(body, point, direction), 1e-3 / body.mass)
        pull: Vec3 = direction * min(
            change.length() / (inverse_mass * world.dt), character.strength
        )
        add_load(world, body, pull, (point - body.center).cross(pull), True)
        return
    wanted: Quat = _heading(world, behavior) * character.grip.rotation
    turn: Vec3 = quat_log(wanted * body.pose.rotation.inverse()) * rate - body.angular_velocity
    if turn.length() * body.radius > most * world.dt:
        turn *= most * world.dt / (turn.length() * body.radius)
    torque: Vec3 = body.pose.rotation.matrix().transform(body.inertia).apply(turn * (1 / world.dt))
    force: Vec3 = (change * (1 / world.dt) - gravity_of(world, body)) * body.mass
    add_load(world, body, force, torque, True)
