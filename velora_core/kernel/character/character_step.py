"""A character's step: it applies its forces before the solver, and moves after all else has."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, Pose, Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import (
    acceleration_of,
    clamp_speeds,
    set_pose,
)
from cython.cimports.velora_core.kernel.character.contacts import (
    ground_velocity_at,
    merge_character_contacts,
    record_character_contacts,
)
from cython.cimports.velora_core.kernel.character.displacement import (
    depenetrate,
    is_moving_kinematic,
    move_with_ground,
    resolve_fast_kinematic,
)
from cython.cimports.velora_core.kernel.character.ground_state import (
    find_ground_state,
    update_ground_body,
)
from cython.cimports.velora_core.kernel.character.knockback import (
    move_by_knockback,
    update_knockback,
)
from cython.cimports.velora_core.kernel.character.landing import clip_velocity, try_landing
from cython.cimports.velora_core.kernel.character.move_and_slide import slide, walk
from cython.cimports.velora_core.kernel.character.nearby_shapes import (
    begin_move,
    character_aabb,
    gather_shapes,
    move_until_hit,
)
from cython.cimports.velora_core.kernel.character.plane_solver import solve_planes
from cython.cimports.velora_core.kernel.character.pushing import (
    press_on_ground,
    push_dynamic_bodies,
)
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_body, refit_trees
from cython.cimports.velora_core.kernel.geometry.series import drag_factors, quat_exp
from cython.cimports.velora_core.kernel.islands.sleep import put_to_sleep
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.characters import (
    AIRBORNE,
    GROUNDED,
    CharacterRef,
    MoveContextRef,
    NearbyShape,
    PlaneSet,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.character import PLATFORM_SNAP_DISTANCE


def prepare_characters(world: WorldRef) -> cython.void:
    slot: cython.int
    if world.character_slots_outdated:
        world.character_slots_outdated = False
        world.character_slots.clear()
        for slot in world.body_order:
            if world.bodies[slot].is_character:
                world.character_slots.append(slot)
    world.character_contacts.clear()
    world.move_context.pushes.clear()
    if world.character_slots.size() > 0:
        refit_trees(world)
    for slot in world.character_slots:
        _take_off(world, begin_move(world, slot))
    for slot in world.character_slots:
        _prepare(world, begin_move(world, slot))


def _snap_to_platform(world: WorldRef, context: MoveContextRef) -> cython.void:
    """If it was placed on a moving platform or just above one, make it move with that at once."""
    character: CharacterRef = context.character
    depenetrate(world)
    obstacle: NearbyShape
    move_until_hit(
        world, world.up * (-PLATFORM_SNAP_DISTANCE * context.half_width), cython.address(obstacle)
    )
    if find_ground_state(world) == GROUNDED and character.ground >= 0:
        ground: BodyRef = world.bodies.ref(world.colliders[character.ground].body)
        if is_moving_kinematic(ground):
            character.ground_state = GROUNDED
            character.ground_velocity = ground_velocity_at(world, character.ground, character.point)
            _commit_move(world, context)


def _take_off(world: WorldRef, context: MoveContextRef) -> cython.void:
    """Leave the ground if its velocity or its acceleration points up."""
    body: BodyRef = context.body
    character: CharacterRef = context.character
    body.velocity = body.velocity.mul_elements(body.linear_factor)
    rise: float = body.velocity.dot(world.up)
    if character.just_placed and rise == 0:
        _snap_to_platform(world, context)
    character.just_placed = False
    if character.ground_state == GROUNDED and (
        rise > 0 or acceleration_of(world, body).dot(world.up) > 0
    ):
        body.velocity += character.ground_velocity
        character.ground_state, character.ground = AIRBORNE, -1
    update_ground_body(world)


def _prepare(world: WorldRef, context: MoveContextRef) -> cython.void:
    """Apply its forces, and set its own velocity aside.

    To the solver it is a kinematic body that moves only with its ground and away from hits, or
    rises with its jump.
    """
    body: BodyRef = context.body
    character: CharacterRef = context.character
    grounded: cython.bint = character.ground_state == GROUNDED
    character.velocity, character.angular_velocity, character.force = (
        body.velocity,
        body.angular_velocity,
        body.force,
    )
    character.landing_speed, character.moved = 0, False
    if body.ground_body:
        character.ground_pose = world.bodies[body.ground_body - 1].pose
        if world.bodies[body.ground_body - 1].kind == DYNAMIC:
            press_on_ground(world)
    own: Vec3 = body.velocity if grounded else body.velocity - character.ground_velocity
    giving_way: Vec3 = update_knockback(world, own.reject(world.up))
    if own.reject(world.up).length_squared() > 0:
        push_dynamic_bodies(world, own.reject(world.up))
    moved: Vec3 = body.pose.position - body.previous.position
    if (
        grounded
        and giving_way.length_squared() == 0
        and (moved.length_squared() + own.length_squared() + body.angular_velocity.length_squared())
        == 0
    ):
        if body.awake:
            put_to_sleep(world, body)
    elif not body.awake:
        body.awake = world.awake_outdated = True
    rise: float = max(0.0, body.velocity.dot(world.up))
    body.velocity = character.ground_velocity + giving_way
    if not grounded:
        body.velocity = body.velocity.reject(world.up) + world.up * rise
    body.angular_velocity = body.delta_rotation = splat3(0)
    body.previous = body.pose


def move_characters(world: WorldRef) -> cython.void:
    """Move every character with its ground before any walks, so those on one platform keep their
    distance.

    Those that stand on another character go last.
    """
    refit_trees(world)
    slot: cython.int
    for slot in world.character_slots:
        if not _stands_on_character(world, slot):
            _move_with_ground(world, slot)
    for slot in world.character_slots:
        if not _stands_on_character(world, slot):
            _take_own_step(world, slot)
            world.characters[slot].moved = True
    for slot in world.character_slots:
        if not world.characters[slot].moved:
            _move_with_ground(world, slot)
            _take_own_step(world, slot)
    merge_character_contacts(world)


def _stands_on_character(world: WorldRef, slot: cython.int) -> cython.bint:
    return (
        world.bodies[slot].ground_body > 0
        and world.bodies[world.bodies[slot].ground_body - 1].is_character
    )


def _move_with_ground(world: WorldRef, slot: cython.int) -> cython.void:
    character: CharacterRef = world.characters.ref(slot)
    if character.ground_state == GROUNDED or character.knockback.length_squared() > 0:
        context: MoveContextRef = begin_move(world, slot)
        if character.ground_state == GROUNDED:
            move_with_ground(world)
        move_by_knockback(world, character.knockback)
        _commit_move(world, context)


def _take_own_step(world: WorldRef, slot: cython.int) -> cython.void:
    body: BodyRef = world.bodies.ref(slot)
    character: CharacterRef = world.characters.ref(slot)
    body.velocity, body.angular_velocity, body.force = (
        character.velocity,
        character.angular_velocity,
        character.force,
    )
    if body.angular_velocity.length_squared() > 0:
        pose: Pose = body.pose
        pose.rotation = (quat_exp(body.angular_velocity * world.dt) * pose.rotation).normalized()
        set_pose(world, body, pose)
    context: MoveContextRef = begin_move(world, slot)
    _move(world, context)
    body.force = body.torque = character.velocity_lag = splat3(0)
    clamp_speeds(body)
    _commit_move(world, context)


def _commit_move(world: WorldRef, context: MoveContextRef) -> cython.void:
    """Apply the displacement to the body, and refit the trees so that the next character sees it
    there.
    """
    body: BodyRef = context.body
    if (
        context.displacement.length() <= 1e-6 * context.skin
        and body.angular_velocity.length_squared() == 0
    ):
        return
    pose: Pose = body.pose
    pose.position += context.displacement
    set_pose(world, body, pose)
    if not body.awake:
        body.awake = world.awake_outdated = True
    refit_body(world, body)
    refit_trees(world)


def _move(world: WorldRef, context: MoveContextRef) -> cython.void:
    body: BodyRef = context.body
    character: CharacterRef = context.character
    dt: float = world.dt
    # Gather a region that covers most moves, or the slightest rise would gather again.
    travel: float = body.velocity.length() * dt
    ahead: AABB = character_aabb(context).swept((body.velocity - character.velocity_lag) * dt)
    depth: float = character.snap_distance + 4 * context.skin + travel
    gather_shapes(
        world, ahead.swept(world.up * -depth).swept(world.up * (travel + 0.3 * context.half_width))
    )
    resolve_fast_kinematic(world)
    depenetrate(world)
    gain: Vec3 = acceleration_of(world, body) * dt
    if character.ground_state == GROUNDED:
        body.velocity = body.velocity.reject(world.up)
        gain = (body.force * (dt / body.mass)).mul_elements(body.linear_factor).reject(world.up)
    slowing: Vec3 = drag_factors(body.drag * dt)
    desired: Vec3 = ((body.velocity - character.velocity_lag) * slowing.y + gain * slowing.z) * dt
    start: Vec3 = body.velocity
    body.velocity = body.velocity * slowing.x + gain * slowing.y
    arriving: Vec3 = body.velocity
    if character.ground_state == GROUNDED:
        arriving += character.ground_velocity
        _move_on_ground(world, context, desired.reject(world.up))
    else:
        _move_in_air(world, context, desired, start)
    if character.landing_speed > 0:
        arriving = arriving.reject(world.up) + world.up * -character.sink_speed
    record_character_contacts(world, context, arriving)


def _move_on_ground(world: WorldRef, context: MoveContextRef, desired: Vec3) -> cython.void:
    body: BodyRef = context.body
    character: CharacterRef = context.character
    walls: PlaneSet
    ground: cython.int = body.ground_body
    character.ground_state = walk(world, desired, cython.address(walls))
    if character.controlled:
        solve_planes(cython.address(walls), body.velocity, cython.address(body.velocity))
    if character.ground_state != GROUNDED:
        body.velocity += character.ground_velocity
    elif character.ground >= 0 and world.colliders[character.ground].body + 1 != ground:
        character.sink_speed = -ground_velocity_at(world, character.ground, character.point).dot(
            world.up
        )


def _move_in_air(
    world: WorldRef, context: MoveContextRef, desired: Vec3, start: Vec3
) -> cython.void:
    """Move by `desired`, landing or sliding on the way.

    `start` is its velocity at the step's start.
    """
    origin: Vec3 = context.displacement
    if try_landing(world, context, start, 0):
        _move_on_ground(world, context, desired.reject(world.up))
        return
    obstacle: NearbyShape
    if move_until_hit(world, desired, cython.address(obstacle)):
        done: Vec3 = context.displacement - origin
        if try_landing(world, context, start, done.dot(world.up)):
            _move_on_ground(world, context, (desired - done).reject(world.up))
            return
        slide(world, desired - done, True)
    if not try_landing(world, context, start, (context.displacement - origin).dot(world.up)):
        clip_velocity(world, context)
