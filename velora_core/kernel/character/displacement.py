"""Moves that a character does not choose: with its ground, by a kinematic body, or out of an
overlap.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Quat, Vec3, empty_aabb, splat3
from cython.cimports.velora_core.kernel.bodies.integration import mean_velocity_scale
from cython.cimports.velora_core.kernel.character.contacts import ground_belt_velocity
from cython.cimports.velora_core.kernel.character.ground_state import is_walkable
from cython.cimports.velora_core.kernel.character.move_and_slide import init_planes, slide
from cython.cimports.velora_core.kernel.character.nearby_shapes import (
    character_aabb,
    gap_lower_bound,
    gather_shapes,
    is_deep,
    is_solid,
    update_gap,
)
from cython.cimports.velora_core.kernel.character.plane_solver import add_plane, solve_planes
from cython.cimports.velora_core.kernel.collision.filters import can_collide
from cython.cimports.velora_core.kernel.geometry.series import quat_log
from cython.cimports.velora_core.kernel.geometry.types import Hit
from cython.cimports.velora_core.kernel.queries.casts import cast_shape
from cython.cimports.velora_core.kernel.state.bodies import (
    KINEMATIC,
    STATIC,
    BodyRef,
    Collider,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.characters import (
    MoveContextRef,
    NearbyShape,
    NearbyShapeRef,
    PlaneSet,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.character import (
    DEPENETRATION_SKINS,
    LOOK_AHEAD,
    MAX_PUSH_OUT_RATIO,
    PUSH_OUT_ITERATIONS,
    RISE_STEPS,
    ROOM_DYNAMIC_SKINS,
    ROOM_FIXED_SKINS,
)
from cython.cimports.velora_core.kernel.tolerances.collision import CCD_TRAVEL


def is_moving_kinematic(body: BodyRef) -> cython.bint:
    return body.kind == KINEMATIC and body.awake and not body.is_character


def _slide_ignoring_kinematic(world: WorldRef, desired: Vec3) -> cython.void:
    """Slide, ignoring its ground, moving kinematic bodies and other characters.

    Those are already at their poses for the end of the step, so they were not in the way during it.
    """
    context: MoveContextRef = cython.address(world.move_context)
    _gather_for_slide(world, desired)
    slot: cython.int
    for slot in context.colliders:
        other: ColliderRef = world.colliders.ref(slot)
        body: BodyRef = world.bodies.ref(other.body)
        other.ignored = (
            context.body.ground_body == other.body + 1
            or is_moving_kinematic(body)
            or body.is_character
        )
    _slide_and_clear_ignored(world, desired)


def _gather_for_slide(world: WorldRef, desired: Vec3) -> cython.void:
    """Gather all the slide can reach, so the list is not replaced while some are ignored."""
    context: MoveContextRef = cython.address(world.move_context)
    gather_shapes(
        world,
        character_aabb(context)
        .swept(desired)
        .expanded(desired.length() + LOOK_AHEAD * context.half_width),
    )


def _slide_and_clear_ignored(world: WorldRef, desired: Vec3) -> cython.void:
    slide(world, desired, False)
    slot: cython.int
    for slot in world.move_context.colliders:
        world.colliders[slot].ignored = False


def move_with_ground(world: WorldRef) -> cython.void:
    """Move the character along the arc that the ground under it took in this step."""
    context: MoveContextRef = cython.address(world.move_context)
    context.character.ground_velocity = splat3(0)
    if not context.body.ground_body:
        return
    belt: Vec3 = ground_belt_velocity(world, context.character)
    ground: BodyRef = world.bodies.ref(context.body.ground_body - 1)
    if ground.kind == STATIC and belt.length_squared() == 0:
        return
    before: Pose = context.character.ground_pose
    now: Pose = ground.pose
    local: Vec3 = before.apply_inverse(context.foot_center)
    motion: Vec3 = now.apply(local) - before.apply(local)
    delta_rotation: Quat = now.rotation * before.rotation.inverse()
    context.character.ground_velocity = motion * (mean_velocity_scale(world, ground) / world.dt)
    context.character.ground_velocity += belt
    motion += belt * world.dt
    context.character.ground_yaw += quat_log(delta_rotation).dot(world.up)
    context.character.point = now.apply(before.apply_inverse(context.character.point))
    if motion.length_squared() > 0:
        context.character.move_normal = delta_rotation.apply(context.character.move_normal)
        if not is_walkable(world, context.character.move_normal):
            context.character.move_normal = world.up
        _slide_ignoring_kinematic(world, motion)


def resolve_fast_kinematic(world: WorldRef) -> cython.void:
    """Push the character ahead of a kinematic body that moved far enough to pass through it.

    That is found by casting the character backwards along the body's motion.
    """
    context: MoveContextRef = cython.address(world.move_context)
    gather_shapes(world, character_aabb(context))
    push: Vec3 = splat3(0)
    hit: Hit
    slot: cython.int
    for slot in context.colliders:
        other: ColliderRef = world.colliders.ref(slot)
        kinematic: BodyRef = world.bodies.ref(other.body)
        if not is_moving_kinematic(kinematic) or context.body.ground_body == other.body + 1:
            continue
        start: Vec3 = context.body.previous.apply(context.body.local_center)
        motion: Vec3 = (
            kinematic.pose.apply(kinematic.previous.apply_inverse(start)) - context.body.center
        )
        length: float = motion.length()
        own: cython.int = (
            context.body.first_collider if length > CCD_TRAVEL * context.half_width else -1
        )
        while own >= 0:
            probe: Collider = world.colliders[own]
            probe.pose.position += motion
            hit.distance = length
            if (
                is_solid(cython.address(probe))
                and can_collide(world, cython.address(probe), other)
                and cast_shape(
                    cython.address(probe),
                    motion * (-1 / length),
                    other,
                    cython.address(hit),
                    cython.address(world.workspace),
                )
            ):
                depth: float = motion.dot(hit.normal) * (1 - hit.distance / length)
                if depth > push.length():
                    push = hit.normal * depth
            own = probe.next
    if push.length_squared() > 0:
        _slide_ignoring_kinematic(world, push)


def _find_deepest(world: WorldRef, within: float, deepest: NearbyShapeRef) -> cython.bint:
    """Whether some shape's gap is under `within`. The least is copied to `deepest`.

    Dynamic bodies at its side are left to the solver, or one that leaned on it would move it.
    """
    context: MoveContextRef = cython.address(world.move_context)
    gather_shapes(world, character_aabb(context))
    deepest.gap = within
    index: cython.int
    for index in range(context.shapes.size()):
        nearby: NearbyShapeRef = context.shapes.ref(index)
        if gap_lower_bound(nearby, context.displacement) < within:
            update_gap(world, nearby, context.displacement)
            if nearby.gap < deepest.gap and (
                not nearby.is_dynamic or is_walkable(world, nearby.normal)
            ):
                deepest[0] = nearby[0]
    return deepest.gap < within


def depenetrate(world: WorldRef) -> cython.void:
    """Move out of the shapes that it overlaps, without passing through any other."""
    context: MoveContextRef = cython.address(world.move_context)
    start: Vec3 = context.displacement
    deepest: NearbyShape
    if not _find_deepest(world, DEPENETRATION_SKINS * context.skin, cython.address(deepest)):
        return
    buried: cython.bint = _is_buried(world, cython.address(deepest))
    _push_out(world, cython.address(deepest))
    if _find_deepest(world, 0, cython.address(deepest)) and _is_buried(
        world, cython.address(deepest)
    ):
        _rise_clear(world, start, 2 * context.aabb.size().dot(world.up))
    elif buried and (context.displacement - start).reject(world.up).length() > context.skin:
        _rise_clear(world, start, (context.displacement - start).length())


def _is_buried(world: WorldRef, nearby: NearbyShapeRef) -> cython.bint:
    return (
        is_deep(cython.address(world.move_context), nearby.gap)
        and nearby.other >= 0
        and world.bodies[world.colliders[nearby.other].body].kind == STATIC
    )


def _push_out(world: WorldRef, deepest: NearbyShapeRef) -> cython.void:
    """Take the shortest move that clears every shape found so far, adding the deepest each time."""
    context: MoveContextRef = cython.address(world.move_context)
    start: Vec3 = context.displacement
    planes: PlaneSet
    init_planes(world, cython.address(planes))
    target: Vec3
    _attempt: cython.int
    for _attempt in range(PUSH_OUT_ITERATIONS):
        offset: float = (
            deepest.normal.dot(context.displacement - start) + context.skin - deepest.gap
        )
        add_plane(cython.address(planes), deepest.normal, offset)
        if not solve_planes(cython.address(planes), splat3(0), cython.address(target)):
            return
        move: Vec3 = start + target - context.displacement
        if move.length() > MAX_PUSH_OUT_RATIO * (context.skin - deepest.gap):
            return
        before: Vec3 = context.displacement
        _pass_through_overlaps(world, move)
        if is_deep(context, deepest.gap):
            context.cached_aabb = empty_aabb()
        if (context.displacement - before).length() < 0.01 * context.skin or not _find_deepest(
            world, DEPENETRATION_SKINS * context.skin, deepest
        ):
            return


def _pass_through_overlaps(world: WorldRef, move: Vec3) -> cython.void:
    context: MoveContextRef = cython.address(world.move_context)
    _gather_for_slide(world, move)
    index: cython.int
    for index in range(context.shapes.size()):
        nearby: NearbyShapeRef = context.shapes.ref(index)
        if nearby.other >= 0 and gap_lower_bound(nearby, context.displacement) < -context.skin:
            update_gap(world, nearby, context.displacement)
            world.colliders[nearby.other].ignored |= nearby.gap < -context.skin
    _slide_and_clear_ignored(world, move)


def _rise_clear(world: WorldRef, start: Vec3, most: float) -> cython.void:
    """Move the character to the lowest free height, up to `most` above `start`, if there is one.

    This is for a character that is buried, where pushing it out of one solid puts it in the next.
    """
    context: MoveContextRef = cython.address(world.move_context)
    found: Vec3 = context.displacement
    deepest: NearbyShape
    index: cython.int
    for index in range(1, RISE_STEPS + 1):
        context.displacement, context.cached_aabb = (
            start + world.up * (most * index / RISE_STEPS),
            empty_aabb(),
        )
        if not _find_deepest(world, 0, cython.address(deepest)):
            return
    context.displacement, context.cached_aabb = found, empty_aabb()


def has_room(world: WorldRef) -> cython.bint:
    """Whether it overlaps nothing, other than lighter dynamic bodies or a heavier one that leans on
    it.
    """
    context: MoveContextRef = cython.address(world.move_context)
    gather_shapes(world, character_aabb(context))
    index: cython.int
    for index in range(context.shapes.size()):
        nearby: NearbyShapeRef = context.shapes.ref(index)
        if (
            nearby.is_dynamic
            and world.bodies[world.colliders[nearby.other].body].mass < context.body.mass
        ):
            continue
        if gap_lower_bound(nearby, context.displacement) < 0:
            update_gap(world, nearby, context.displacement)
            if nearby.gap < -context.skin * (
                ROOM_DYNAMIC_SKINS if nearby.is_dynamic else ROOM_FIXED_SKINS
            ):
                return False
    return True
