"""The convex shapes near a character, gathered once for all the casts of its step.

Each caches a separating plane, and most casts are decided by those planes with no call to GJK.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Pose,
    Vec3,
    aabb_around,
    empty_aabb,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import find_colliders
from cython.cimports.velora_core.kernel.collision.filters import can_collide
from cython.cimports.velora_core.kernel.collision.narrow_phase import init_shape_pair
from cython.cimports.velora_core.kernel.collision.triangle_culling import gather_triangles
from cython.cimports.velora_core.kernel.geometry.epa import epa_penetration
from cython.cimports.velora_core.kernel.geometry.features import aabb_in_frame, shape_aabb
from cython.cimports.velora_core.kernel.geometry.gjk import signed_distance
from cython.cimports.velora_core.kernel.geometry.mesh import (
    find_exit_triangle,
    load_triangle,
    normal_of,
)
from cython.cimports.velora_core.kernel.geometry.support import support
from cython.cimports.velora_core.kernel.geometry.types import (
    MESH,
    PLANE,
    TRIANGLE,
    Gap,
    HitRef,
    MeshRef,
    Shape,
    ShapePair,
)
from cython.cimports.velora_core.kernel.queries.casts import cast_ray
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, ColliderRef
from cython.cimports.velora_core.kernel.state.characters import (
    NEARBY_CONVEX,
    NEARBY_PLANE,
    NEARBY_TRIANGLE,
    MoveContextRef,
    NearbyShapeRef,
)
from cython.cimports.velora_core.kernel.state.contacts import WorkspaceRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR
from cython.cimports.velora_core.kernel.tolerances.character import (
    DEEP_PENETRATION,
    LOOK_AHEAD,
    SKIN,
)


def is_solid(collider: ColliderRef) -> cython.bint:
    return collider.layers != 0 and not collider.trigger and collider.shape.kind < TRIANGLE


def begin_move(world: WorldRef, slot: cython.int) -> MoveContextRef:
    """Set up `world.move_context` with the character's dimensions. No shapes are gathered yet."""
    context: MoveContextRef = cython.address(world.move_context)
    context.slot, context.body, context.character = (
        slot,
        world.bodies.ref(slot),
        world.characters.ref(slot),
    )
    context.displacement = splat3(0)
    context.aabb = aabb_around(context.body.center, splat3(0))
    context.cached_aabb = empty_aabb()
    context.foot_center, context.feet = context.body.center, 1e300
    context.half_width, context.rounding = 0.5, 0
    own: cython.int = context.body.first_collider
    while own >= 0:
        collider: ColliderRef = world.colliders.ref(own)
        if is_solid(collider):
            aabb: AABB = shape_aabb(cython.address(collider.shape), collider.pose)
            context.aabb = context.aabb.merged(aabb)
            if aabb.low.dot(world.up) < context.feet:
                context.feet, context.foot_center = aabb.low.dot(world.up), aabb.center()
                context.half_width = 0.5 * collider.shape.thickness
                context.rounding = collider.shape.rounding
        own = collider.next
    if context.feet == 1e300:
        context.feet = context.foot_center.dot(world.up)
    context.foot_center = context.foot_center.reject(world.up) + world.up * (
        context.feet + context.rounding
    )
    context.skin = SKIN * context.half_width
    return context


def character_aabb(context: MoveContextRef) -> AABB:
    """Its AABB at its present displacement, with a margin for all that it touches."""
    aabb: AABB = context.aabb.expanded(3 * context.skin)
    aabb.low += context.displacement
    aabb.high += context.displacement
    return aabb


def list_nearby_colliders(world: WorldRef, aabb: AABB) -> cython.void:
    """Fill `context.colliders` with those in `aabb` that it can hit, in the order of adding."""
    context: MoveContextRef = cython.address(world.move_context)
    find_colliders(world, aabb, cython.address(context.colliders))
    kept: cython.int = 0
    index: cython.int
    for index in range(context.colliders.size()):
        slot: cython.int = context.colliders[index]
        other: ColliderRef = world.colliders.ref(slot)
        own: cython.int = context.body.first_collider
        while own >= 0 and not can_collide(world, world.colliders.ref(own), other):
            own = world.colliders[own].next
        # A character that stands on this one moves with it, and is no obstacle.
        if own >= 0 and world.bodies[other.body].ground_body != context.slot + 1:
            place: cython.int = kept
            while place > 0 and world.colliders[context.colliders[place - 1]].serial > other.serial:
                context.colliders[place] = context.colliders[place - 1]
                place -= 1
            context.colliders[place] = slot
            kept += 1
    context.colliders.resize(kept)


def gather_shapes(world: WorldRef, aabb: AABB) -> cython.void:
    """Make sure that `context.shapes` has every shape that reaches into `aabb`."""
    context: MoveContextRef = cython.address(world.move_context)
    if context.cached_aabb.contains(aabb):
        return
    context.cached_aabb = aabb.expanded(1.5 * LOOK_AHEAD * context.half_width)
    # Rays that look for ledges and ground go farther than the body does.
    reach: float = max(context.character.step_height, context.character.snap_distance)
    list_nearby_colliders(world, context.cached_aabb.expanded(4 * context.half_width + reach))
    context.shapes.clear()
    slot: cython.int
    for slot in context.colliders:
        other: ColliderRef = world.colliders.ref(slot)
        if not shape_aabb(cython.address(other.shape), other.pose).overlaps(context.cached_aabb):
            continue
        own: cython.int = context.body.first_collider
        while own >= 0:
            collider: ColliderRef = world.colliders.ref(own)
            if is_solid(collider) and can_collide(world, collider, other):
                if other.shape.kind < MESH:
                    _add_shape(world, NEARBY_CONVEX, own, slot)
                else:
                    _add_triangles(world, own, slot)
            own = collider.next
    if context.body.floor > NO_FLOOR:
        floor: NearbyShapeRef = _add_shape(world, NEARBY_PLANE, context.body.first_collider, -1)
        floor.offset = context.feet - _floor_of(context)


def _floor_of(context: MoveContextRef) -> float:
    """The height of its floor, lowered slightly so that real ground at the same height is hit
    first.
    """
    return context.body.floor - 0.25 * context.skin


def _add_shape(
    world: WorldRef, kind: cython.int, own: cython.int, other: cython.int
) -> NearbyShapeRef:
    nearby: NearbyShapeRef = world.move_context.shapes.add()
    nearby.kind, nearby.own, nearby.other = kind, own, other
    nearby.is_dynamic = other >= 0 and world.bodies[world.colliders[other].body].kind == DYNAMIC
    nearby.normal = nearby.face = world.up
    nearby.offset = nearby.face_offset = -1e100
    return nearby


def _support_distance(world: WorldRef, own: ColliderRef, direction: Vec3) -> float:
    """How far the collider extends in a direction, from its body's origin."""
    vertex: cython.int = 0
    local: Vec3 = own.pose.rotation.apply_inverse(direction)
    far: Vec3 = support(cython.address(own.shape), local, cython.address(vertex))
    origin: Vec3 = own.pose.position - world.move_context.body.pose.position
    return far.dot(local) + origin.dot(direction) + own.shape.rounding


def _add_triangles(world: WorldRef, own: cython.int, slot: cython.int) -> cython.void:
    context: MoveContextRef = cython.address(world.move_context)
    work: WorkspaceRef = cython.address(world.workspace)
    collider: ColliderRef = world.colliders.ref(own)
    other: ColliderRef = world.colliders.ref(slot)
    mesh: MeshRef = gather_triangles(other, aabb_in_frame(context.cached_aabb, other.pose), work)
    center: Vec3 = collider.pose.apply(collider.shape.inside) + context.displacement
    exit_triangle: cython.int = find_exit_triangle(
        mesh, other.pose.apply_inverse(center), cython.address(work.triangles)
    )
    if exit_triangle >= 0:
        work.triangles.fill(1, exit_triangle)
    center -= context.body.pose.position
    frame: Pose = other.pose
    frame.position -= context.body.pose.position
    triangle: Shape
    index: cython.int
    corner: cython.int
    for index in work.triangles:
        load_triangle(mesh, index, cython.address(triangle))
        nearby: NearbyShapeRef = _add_shape(
            world, NEARBY_TRIANGLE if exit_triangle < 0 else NEARBY_PLANE, own, slot
        )
        for corner in range(3):
            nearby.corners[corner] = frame.apply(triangle.corners[corner])
        nearby.face = frame.rotation.apply(normal_of(mesh, index))
        # The skin breaks the tie upwards for a character whose centre is exactly in the triangle's
        # plane.
        side: float = nearby.face.dot(center + world.up * context.skin - nearby.corners[0])
        if side < 0 and exit_triangle < 0:
            nearby.face = -nearby.face
        nearby.face_offset = -_support_distance(world, collider, -nearby.face) - nearby.face.dot(
            nearby.corners[0]
        )
        nearby.normal, nearby.offset = nearby.face, nearby.face_offset
        if exit_triangle < 0:
            _set_separating_plane(world, nearby, center)


def _set_separating_plane(world: WorldRef, nearby: NearbyShapeRef, center: Vec3) -> cython.void:
    """Start from a plane that faces the character. A small triangle's own plane is a poor bound."""
    context: MoveContextRef = cython.address(world.move_context)
    middle: Vec3 = (nearby.corners[0] + nearby.corners[1] + nearby.corners[2]) * (1 / 3.0)
    span: float = max(0.0, 0.5 * context.aabb.size().dot(world.up) - context.half_width)
    along: float = max(-span, min(span, (middle - center).dot(world.up)))
    normal: Vec3 = (center + world.up * along - middle).normalized_or(nearby.face)
    farthest: float = max(
        nearby.corners[0].dot(normal), nearby.corners[1].dot(normal), nearby.corners[2].dot(normal)
    )
    nearby.normal = normal
    nearby.offset = -_support_distance(world, world.colliders.ref(nearby.own), -normal) - farthest


def gap_lower_bound(nearby: NearbyShapeRef, displacement: Vec3) -> float:
    """A lower bound on the gap at a displacement, from the two cached planes."""
    return max(
        nearby.normal.dot(displacement) + nearby.offset,
        nearby.face.dot(displacement) + nearby.face_offset,
    )


def update_gap(world: WorldRef, nearby: NearbyShapeRef, displacement: Vec3) -> cython.void:
    """Measure the gap with the character at `displacement`, and cache its separating plane."""
    context: MoveContextRef = cython.address(world.move_context)
    if nearby.kind == NEARBY_PLANE:
        nearby.gap = nearby.normal.dot(displacement) + nearby.offset
        nearby.point = (
            context.foot_center + displacement - nearby.normal * (context.rounding + nearby.gap)
        )
        return
    own: ColliderRef = world.colliders.ref(nearby.own)
    other: ColliderRef = world.colliders.ref(nearby.other)
    frame: Pose = other.pose
    pose: Pose = own.pose
    triangle: Shape
    if nearby.kind == NEARBY_TRIANGLE:
        frame.position = context.body.pose.position
        frame.rotation.v, frame.rotation.w = vec3(0, 0, 0), 1
    pose.position += displacement
    shapes: ShapePair
    size: float = max(
        own.shape.thickness, 1e-5 * other.shape.radius * (nearby.kind == NEARBY_CONVEX)
    )
    init_shape_pair(cython.address(shapes), own, other, pose.relative_to(frame), size)
    if nearby.kind == NEARBY_TRIANGLE:
        triangle.kind, triangle.rounding = TRIANGLE, 0
        triangle.corners = nearby.corners
        triangle.inside = (nearby.corners[0] + nearby.corners[1] + nearby.corners[2]) * (1 / 3.0)
        shapes.b = cython.address(triangle)
    gap: Gap
    gap.normal = -frame.rotation.apply_inverse(nearby.normal)
    signed_distance(cython.address(shapes), 1e300, cython.address(gap))
    if (
        is_deep(context, gap.separation)
        and nearby.kind == NEARBY_CONVEX
        and other.shape.kind != PLANE
    ):
        epa_penetration(cython.address(shapes), cython.address(gap))
    nearby.point = frame.apply(gap.point + gap.normal * gap.separation)
    nearby.normal, nearby.gap = -frame.rotation.apply(gap.normal), gap.separation
    if is_deep(context, gap.separation) and nearby.kind == NEARBY_TRIANGLE:
        # Push out along the face's normal. The least penetration of one triangle leads into its
        # neighbour.
        nearby.normal, nearby.gap = nearby.face, nearby.face.dot(displacement) + nearby.face_offset
    nearby.offset = nearby.gap - nearby.normal.dot(displacement)


def is_deep(context: MoveContextRef, gap: float) -> cython.bint:
    return gap < -DEEP_PENETRATION * context.half_width


def _is_ignored(world: WorldRef, nearby: NearbyShapeRef) -> cython.bint:
    return nearby.other >= 0 and world.colliders[nearby.other].ignored


def move_until_hit(world: WorldRef, move: Vec3, obstacle: NearbyShapeRef) -> cython.bint:
    """Move as far as the way is clear. Returns whether a shape blocks it, copied to `obstacle`.

    A shape blocks at half the skin, and the character then backs off to the whole skin. So what it
    only slides along, inner edges included, never blocks. The cast goes a little farther than the
    move, or short moves would creep into the skin and be pushed back.
    """
    context: MoveContextRef = cython.address(world.move_context)
    length: float = move.length()
    if length == 0:
        return False
    probe: Vec3 = move * (1 + LOOK_AHEAD * context.half_width / length)
    gather_shapes(world, character_aabb(context).swept(probe))
    fraction: float = 1
    index: cython.int
    for index in range(context.shapes.size()):
        nearby: NearbyShapeRef = context.shapes.ref(index)
        if not _is_ignored(world, nearby):
            reached: float = _time_of_impact(world, nearby, probe, fraction)
            if reached < fraction:
                fraction, obstacle[0] = reached, nearby[0]
    if fraction < 1:
        fraction = max(0.0, fraction + (context.skin - obstacle.gap) / obstacle.normal.dot(probe))
    blocked: cython.bint = fraction * probe.length() < length
    context.displacement += probe * fraction if blocked else move
    return blocked


def _time_of_impact(world: WorldRef, nearby: NearbyShapeRef, move: Vec3, most: float) -> float:
    """The fraction of `move` at which the shape blocks, or `most`. Uses Newton's method."""
    context: MoveContextRef = cython.address(world.move_context)
    near: float = 0.5 * context.skin
    to_face: float = nearby.face.dot(context.displacement) + nearby.face_offset
    if min(to_face, to_face + nearby.face.dot(move) * most) > near:
        return most
    fraction: float = 0
    attempt: cython.int
    for attempt in range(32):
        gap: float = nearby.normal.dot(context.displacement + move * fraction) + nearby.offset
        closing: float = -nearby.normal.dot(move)
        if attempt > 0 and gap <= 1.0001 * near:
            break
        if gap > near:
            if gap - near >= closing * (most - fraction):
                return most
            fraction += (gap - near) / closing
        update_gap(world, nearby, context.displacement + move * fraction)
    return fraction if -nearby.normal.dot(move) > 1e-4 * context.skin else most


def cast_nearby_ray(world: WorldRef, origin: Vec3, direction: Vec3, hit: HitRef) -> cython.bint:
    """Cast a ray as far as `hit.distance`, at the nearby colliders and at the body's floor."""
    context: MoveContextRef = cython.address(world.move_context)
    found: cython.bint = False
    slot: cython.int
    for slot in context.colliders:
        other: ColliderRef = world.colliders.ref(slot)
        if not other.ignored:
            found |= cast_ray(other, origin, direction, hit, cython.address(world.workspace))
    height: float = origin.dot(world.up) - _floor_of(context)
    if 0 <= height < -direction.dot(world.up) * hit.distance:
        hit.distance = -height / direction.dot(world.up)
        hit.point, hit.normal = origin + direction * hit.distance, world.up
        return True
    return found
