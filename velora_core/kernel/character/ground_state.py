"""Ground detection: what a character can stand on, and what it can step onto."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, Vec3Ref, splat3
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.character.nearby_shapes import (
    cast_nearby_ray,
    character_aabb,
    gap_lower_bound,
    gather_shapes,
    update_gap,
)
from cython.cimports.velora_core.kernel.character.plane_solver import add_plane, solve_planes
from cython.cimports.velora_core.kernel.geometry.types import Hit
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.characters import (
    AIRBORNE,
    GROUNDED,
    STEEP,
    UNSUPPORTED,
    MoveContextRef,
    NearbyShapeRef,
    PlaneSet,
    PushRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.character import (
    EDGE_PROBE,
    MIN_TREAD,
    MIN_WALKABLE_COSINE,
    MOUNTING_COSINE,
    SAME_SURFACE_COSINE,
    SMALL_BODY_RADIUS,
    TOUCH_SKINS,
    WALL_COSINE,
    YIELD_SECONDS,
    YIELD_SHARE,
)


def is_walkable(world: WorldRef, normal: Vec3) -> cython.bint:
    return normal.dot(world.up) >= max(
        world.move_context.body.min_ground_cosine, MIN_WALKABLE_COSINE
    )


def is_fixed(world: WorldRef, nearby: NearbyShapeRef) -> cython.bint:
    """Whether a shape can serve as a step: a character cannot, nor a dynamic body that yields."""
    if nearby.other < 0:
        return True
    slot: cython.int = world.colliders[nearby.other].body
    if world.move_context.body.ground_body == slot + 1:
        return True
    return _resists(world, slot) if nearby.is_dynamic else not world.bodies[slot].is_character


def _resists(world: WorldRef, slot: cython.int) -> cython.bint:
    """Whether this step's push has failed to get a body moving out of the way."""
    context: MoveContextRef = cython.address(world.move_context)
    body: BodyRef = world.bodies.ref(slot)
    index: cython.int
    for index in range(context.pushes.size()):
        push: PushRef = context.pushes.ref(index)
        if push.pusher == context.slot and push.body == slot and context.character.held != slot + 1:
            velocity: Vec3 = velocity_at(body, body.pose.apply(push.point))
            speed: float = (velocity - context.character.ground_velocity).dot(push.direction)
            gain: float = max(0.0, speed - push.speed) * YIELD_SECONDS / world.dt
            return speed + gain < YIELD_SHARE * push.wanted_speed
    return False


def is_small_body(world: WorldRef, body: BodyRef) -> cython.bint:
    """Whether it is a dynamic body too small to carry the character."""
    return body.kind == DYNAMIC and body.radius < SMALL_BODY_RADIUS * world.move_context.half_width


def update_ground_body(world: WorldRef) -> cython.void:
    """Set `Body.ground_body` to the body that carries the character, if any."""
    context: MoveContextRef = cython.address(world.move_context)
    context.body.ground_body = 0
    if context.character.ground_state == GROUNDED and context.character.ground >= 0:
        slot: cython.int = world.colliders[context.character.ground].body
        context.body.ground_body = 0 if is_small_body(world, world.bodies.ref(slot)) else slot + 1


def find_step_top(
    world: WorldRef, nearby: NearbyShapeRef, highest: float, top: cython.p_double
) -> cython.bint:
    """Whether a steep shape is a step with its top no higher than `highest`. `top` gets that
    height.

    Rays are cast down at several distances in, as a kerb may be bevelled. An obstacle too thin to
    hit, or one that falls away behind, can be stepped over, and leaves `top` as it was.
    """
    context: MoveContextRef = cython.address(world.move_context)
    inward: Vec3 = (-nearby.normal).reject(world.up).normalized_or(splat3(0))
    clearance: float = highest + 2 * context.skin - nearby.point.dot(world.up)
    if clearance < 0 or nearby.normal.dot(world.up) < -WALL_COSINE:
        return False
    above: Vec3 = nearby.point + world.up * clearance - inward * context.skin
    hit: Hit
    hit.distance = 1.01 * context.half_width
    cast_nearby_ray(world, above, inward, cython.address(hit))
    room: float = hit.distance
    index: cython.int
    for index in range(5):
        inset: float = max(0.25 * index, 0.01) * context.half_width
        if inset >= room:
            break
        hit.distance = clearance + context.skin
        if not cast_nearby_ray(world, above + inward * inset, -world.up, cython.address(hit)):
            return True
        if is_walkable(world, hit.normal):
            top[0] = max(hit.point.dot(world.up), nearby.point.dot(world.up))
            return True
        if hit.normal.dot(inward) > 0:
            return True
    return False


def _finds_ground_below(world: WorldRef, nearby: NearbyShapeRef, surface: Vec3Ref) -> cython.bint:
    """Whether rays find walkable ground near the contact. `surface` gets its normal.

    They are cast under its centre, beyond that in case of a crack, and towards the contact for a
    stair.
    """
    context: MoveContextRef = cython.address(world.move_context)
    surface[0] = nearby.normal
    if nearby.normal.dot(world.up) > 1 - 1e-9:
        return True
    if context.rounding == 0:
        return is_walkable(world, nearby.normal)
    outward: Vec3 = nearby.normal.reject(world.up).normalized_or(splat3(0))
    reach: float = (
        max(context.character.step_height, context.character.snap_distance) + 4 * context.skin
    )
    hit: Hit
    index: cython.int
    foot_center: Vec3 = context.foot_center + context.displacement
    inward: float = (foot_center - nearby.point).dot(outward) - MIN_TREAD * context.rounding
    for index in range(5 if inward > 0 else 3):
        offset: float = 0.49 * index * context.rounding if index < 3 else 0.5 * (2 - index) * inward
        origin: Vec3 = foot_center + outward * offset
        hit.distance = reach + context.rounding / max(
            context.body.min_ground_cosine, MIN_WALKABLE_COSINE
        )
        if (
            cast_nearby_ray(world, origin, -world.up, cython.address(hit))
            and is_walkable(world, hit.normal)
            and hit.distance - context.rounding / hit.normal.dot(world.up) <= reach
        ):
            surface[0] = hit.normal
            return True
    return False


def is_face(world: WorldRef, nearby: NearbyShapeRef) -> cython.bint:
    """Whether the contact is on a face and not an edge: the surface goes on downhill from it."""
    context: MoveContextRef = cython.address(world.move_context)
    downhill: Vec3 = (-world.up).reject(nearby.normal).normalized_or(splat3(0))
    origin: Vec3 = (
        nearby.point + downhill * (EDGE_PROBE * context.half_width) + nearby.normal * context.skin
    )
    hit: Hit
    hit.distance = 2 * context.skin
    return cast_nearby_ray(world, origin, -nearby.normal, cython.address(hit))


def _is_mounting(world: WorldRef, nearby: NearbyShapeRef) -> cython.bint:
    """Whether it is heading onto the ledge whose edge it touches, as after a short jump."""
    heading: Vec3 = world.move_context.body.velocity.reject(world.up).normalized_or(splat3(0))
    return (
        is_fixed(world, nearby)
        and heading.dot(nearby.normal.reject(world.up).normalized_or(heading)) < -MOUNTING_COSINE
    )


def _list_touching(world: WorldRef) -> cython.void:
    """Fill `context.touching`, nearest first, leaving out repeats of one collider and normal."""
    context: MoveContextRef = cython.address(world.move_context)
    gather_shapes(world, character_aabb(context))
    context.touching.clear()
    index: cython.int
    for index in range(context.shapes.size()):
        nearby: NearbyShapeRef = context.shapes.ref(index)
        if gap_lower_bound(nearby, context.displacement) > TOUCH_SKINS * context.skin:
            continue
        update_gap(world, nearby, context.displacement)
        if nearby.gap > TOUCH_SKINS * context.skin or _is_listed(context, nearby):
            continue
        place: cython.int = context.touching.size()
        context.touching.append(nearby[0])
        while place > 0 and context.touching[place - 1].gap > nearby.gap:
            context.touching[place] = context.touching[place - 1]
            place -= 1
        context.touching[place] = nearby[0]


def _is_listed(context: MoveContextRef, nearby: NearbyShapeRef) -> cython.bint:
    index: cython.int
    for index in range(context.touching.size()):
        known: NearbyShapeRef = context.touching.ref(index)
        same: cython.bint = known.other == nearby.other and known.own == nearby.own
        if (
            same
            and known.gap <= nearby.gap
            and known.normal.dot(nearby.normal) > SAME_SURFACE_COSINE
        ):
            return True
    return False


def find_ground_state(world: WorldRef) -> cython.int:
    """Returns its ground state where it is now, and records the ground in its `Character`."""
    context: MoveContextRef = cython.address(world.move_context)
    _list_touching(world)
    reach: float = max(
        context.character.step_height, context.character.snap_distance, context.rounding
    )
    highest: float = context.feet + context.displacement.dot(world.up) + reach
    top: float
    surface: Vec3
    nearby: NearbyShapeRef
    index: cython.int
    for index in range(context.touching.size()):
        nearby = context.touching.ref(index)
        if is_walkable(world, nearby.normal) and (
            _finds_ground_below(world, nearby, cython.address(surface))
            or is_face(world, nearby)
            or _is_mounting(world, nearby)
        ):
            on_edge: cython.bint = surface.dot(nearby.normal) < 1 - 1e-9
            return _stand(world, nearby, surface, world.up if on_edge else nearby.normal)
    for index in range(context.touching.size()):
        nearby = context.touching.ref(index)
        if (
            nearby.normal.dot(world.up) > WALL_COSINE
            and is_fixed(world, nearby)
            and _finds_ground_below(world, nearby, cython.address(surface))
            and find_step_top(world, nearby, highest, cython.address(top))
        ):
            return _stand(world, nearby, surface, world.up)
    return _find_wedged_support(world)


def _stand(world: WorldRef, nearby: NearbyShapeRef, surface: Vec3, move_normal: Vec3) -> cython.int:
    world.move_context.character.ground, world.move_context.character.point = (
        nearby.other,
        nearby.point,
    )
    world.move_context.character.normal, world.move_context.character.move_normal = (
        surface,
        move_normal,
    )
    return GROUNDED


def _find_wedged_support(world: WorldRef) -> cython.int:
    """The ground state with no walkable contact.

    It still stands if it is wedged, or held in a trough whose bottom is not steep.
    """
    context: MoveContextRef = cython.address(world.move_context)
    planes: PlaneSet
    planes.count = 0
    best: NearbyShapeRef = cython.NULL
    index: cython.int
    for index in range(context.touching.size()):
        nearby: NearbyShapeRef = context.touching.ref(index)
        add_plane(cython.address(planes), nearby.normal, 0)
        if nearby.normal.dot(world.up) > (
            best.normal.dot(world.up) + 0.05 if best else WALL_COSINE
        ):
            best = nearby
    if not best:
        context.character.ground, context.character.normal = -1, splat3(0)
        return UNSUPPORTED if context.touching.size() > 0 else AIRBORNE
    fall: Vec3
    solve_planes(cython.address(planes), -world.up, cython.address(fall))
    support_normal: Vec3 = (world.up + fall).normalized_or(best.normal)
    side: Vec3 = best.normal.reject(world.up)
    opposed: cython.bint = False
    for index in range(planes.count):
        bears: cython.bint = planes.normals[index].dot(fall) < 1e-6
        opposed |= bears and planes.normals[index].dot(side) < -1e-6
    if fall.length_squared() < 1e-8 or (opposed and is_walkable(world, support_normal)):
        return _stand(world, best, support_normal, support_normal)
    _stand(world, best, best.normal, world.up)
    return UNSUPPORTED if is_walkable(world, best.normal) else STEEP
