"""Where a ray, or a collider that moves in a straight line, first touches another collider."""

import cython
from cython.cimports.velora_core.kernel.algebra import Box, Pose, Vec3, Vectors, box_around, splat3
from cython.cimports.velora_core.kernel.boundary.host import hosted_ray
from cython.cimports.velora_core.kernel.collision.broad_phase import goes_first
from cython.cimports.velora_core.kernel.collision.mesh_pair import face_cover, gather_triangles
from cython.cimports.velora_core.kernel.collision.narrow_phase import set_up_pair
from cython.cimports.velora_core.kernel.geometry.distance import measure_gap
from cython.cimports.velora_core.kernel.geometry.features import bounds_at
from cython.cimports.velora_core.kernel.geometry.mesh import find_triangles, load_triangle
from cython.cimports.velora_core.kernel.geometry.rays import ray_solid, ray_triangle
from cython.cimports.velora_core.kernel.geometry.tree import next_item, start_walk
from cython.cimports.velora_core.kernel.geometry.types import (
    CUSTOM,
    MESH,
    TRIANGLE,
    Gap,
    HitRef,
    MeshRef,
    Pair,
    PairRef,
    Shape,
    TreeItemRef,
    Walk,
)
from cython.cimports.velora_core.kernel.queries.overlaps import (
    become_triangle,
    list_corners,
    query_size,
)
from cython.cimports.velora_core.kernel.state import Collider, ColliderRef, WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances import TOUCH_PRECISION


def cast_ray(
    target: ColliderRef, origin: Vec3, direction: Vec3, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    """Replace `hit` if there is one within its distance. Everything is in the world."""
    start: Vec3 = target.pose.unapply(origin)
    heading: Vec3 = target.pose.rotation.unapply(direction)
    found: cython.bint
    if target.shape.kind < MESH:
        found = ray_solid(cython.address(target.shape), start, heading, hit)
    else:
        answer: cython.int = -1
        if target.shape.kind == CUSTOM:
            answer = hosted_ray(target, origin, direction, hit, work)
        if answer >= 0:
            return answer
        found = _cast_at_mesh(cython.NULL, target, box_around(start, splat3(0)), heading, hit, work)
    if found:
        hit.point = origin + direction * hit.distance
        hit.normal = target.pose.rotation.apply(hit.normal)
    return found


def cast_shape(
    mover: ColliderRef, direction: Vec3, target: ColliderRef, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    """Like `cast_ray`. One that starts by merely touching, and comes no nearer, does not hit."""
    if not goes_first(target, mover):
        return _cast_ordered(mover, direction, target, hit, work)
    if not _cast_ordered(target, -direction, mover, hit, work):
        return False
    hit.point += direction * hit.distance
    hit.normal = -hit.normal
    hit.triangle = -1
    return True


def _cast_ordered(
    mover: ColliderRef, direction: Vec3, target: ColliderRef, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    if mover.shape.kind > TRIANGLE:
        return _cast_triangles(mover, direction, target, hit, work)
    storage: Pair
    pair: PairRef = cython.address(storage)
    pose: Pose = mover.pose.seen_from(target.pose)
    size: float = query_size(cython.address(mover.shape), cython.address(target.shape))
    set_up_pair(pair, mover, target, pose, size)
    heading: Vec3 = target.pose.rotation.unapply(direction)
    found: cython.bint
    if target.shape.kind < MESH:
        found = _cast_convex(pair, heading, hit)
    else:
        box: Box = bounds_at(pair.a, pose).padded(TOUCH_PRECISION * size)
        found = _cast_at_mesh(pair, target, box, heading, hit, work)
    if found:
        hit.point = target.pose.apply(hit.point)
        hit.normal = target.pose.rotation.apply(hit.normal)
    return found


def _cast_convex(pair: PairRef, direction: Vec3, hit: HitRef) -> cython.bint:
    """Newton's method on the gap, which is convex along a line and so is never overshot."""
    origin: Vec3 = pair.origin
    precision: float = TOUCH_PRECISION * pair.size
    gap: Gap
    gap.normal = (pair.b.inside - origin).unit_or(direction)
    distance: float = 0
    found: cython.bint = False
    attempt: cython.int
    for attempt in range(100):
        measure_gap(pair, hit.distance - distance + precision, cython.address(gap))
        closing: float = direction.dot(gap.normal)
        if gap.separation < -precision:
            found = True
            break
        if closing <= 1e-9 or gap.separation - precision > closing * (hit.distance - distance):
            break
        if gap.separation <= precision or attempt == 99:
            found = True
            if closing > 0.01:
                distance = max(0.0, distance + gap.separation / closing)
            break
        distance += (gap.separation - 0.5 * precision) / closing
        pair.origin = origin + direction * distance
    pair.origin = origin
    if found:
        hit.distance = min(distance, hit.distance)
        hit.point, hit.normal = gap.point + gap.normal * gap.separation, -gap.normal
    return found


def _cast_at_mesh(
    pair: PairRef, target: ColliderRef, box: Box, direction: Vec3, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    """`box` holds the pair's moving shape, or with no pair is the start of a ray."""
    mesh: MeshRef = target.shape.mesh
    triangle: Shape
    if target.shape.kind == CUSTOM:
        own: Box = box_around(target.shape.middle, target.shape.half)
        farthest: float = (box.center() - own.center()).length() + box.size().length()
        path: Box = box.swept(direction * min(hit.distance, farthest + own.size().length()))
        mesh = gather_triangles(target, path, work)
    if pair:
        pair.b = cython.address(triangle)
        gap: Gap
        if face_cover(pair, mesh, work, cython.address(gap)):
            hit.distance, hit.normal = 0, -gap.normal
            hit.point = gap.point + gap.normal * gap.separation
            return True
    if target.shape.kind == CUSTOM:
        return _try_gathered(pair, mesh, box.center(), direction, hit, work)

    found: cython.bint = False
    walk: Walk
    start_walk(cython.address(walk), cython.address(mesh.tree), box, direction)
    index: cython.int = next_item(cython.address(walk), hit.distance)
    while index >= 0:
        if mesh.grid.rows:
            block: TreeItemRef = mesh.tree.items.ref(walk.item - 1)
            region: Box
            region.low = walk.low + direction * walk.entry
            region.high = walk.high + direction * walk.entry
            region = region.swept(direction * (walk.exit - walk.entry))
            region.low = region.low.upper(block.box.low)
            region.high = region.high.lower(block.box.high)
            region = region.padded(1e-9 * (walk.exit + target.shape.radius))
            find_triangles(mesh, region, cython.address(work.triangles))
        else:
            work.triangles.fill(1, index)
        found |= _try_gathered(pair, mesh, box.center(), direction, hit, work)
        index = next_item(cython.address(walk), hit.distance)
    return found


def _try_gathered(
    pair: PairRef, mesh: MeshRef, origin: Vec3, direction: Vec3, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    found: cython.bint = False
    triangle: Shape
    index: cython.int
    for index in work.triangles:
        if pair:
            load_triangle(mesh, index, pair.b)
            if not _cast_convex(pair, direction, hit):
                continue
        else:
            load_triangle(mesh, index, cython.address(triangle))
            if not ray_triangle(cython.address(triangle), mesh.one_sided, origin, direction, hit):
                continue
        found, hit.triangle = True, index
    return found


def _cast_triangles(
    mover: ColliderRef, direction: Vec3, target: ColliderRef, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    """For two shapes of which neither is convex."""
    corners: Vectors
    region: Box = bounds_at(cython.address(target.shape), target.pose.seen_from(mover.pose))
    region = region.swept(mover.pose.rotation.unapply(direction) * -hit.distance)
    list_corners(mover, region, cython.address(corners), work)
    found: cython.bint = False
    part: Collider
    index: cython.int
    for index in range(0, corners.size(), 3):
        become_triangle(cython.address(part), mover, cython.address(corners), index)
        found |= _cast_ordered(cython.address(part), direction, target, hit, work)
    return found
