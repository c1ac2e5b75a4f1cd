"""Ray casts and shape casts against one collider."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Pose,
    Vec3,
    Vectors,
    aabb_around,
    splat3,
    unit_axis,
)
from cython.cimports.velora_core.kernel.collision.narrow_phase import init_shape_pair
from cython.cimports.velora_core.kernel.collision.triangle_culling import gather_triangles
from cython.cimports.velora_core.kernel.geometry.bvh import next_bvh_item, start_bvh_cast
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.gjk import signed_distance
from cython.cimports.velora_core.kernel.geometry.mesh import (
    find_exit_triangle,
    find_triangles,
    is_active_edge,
    load_triangle,
    triangle_normal,
)
from cython.cimports.velora_core.kernel.geometry.rays import ray_solid, ray_triangle
from cython.cimports.velora_core.kernel.geometry.support import (
    center_of_a,
    separation_along,
    support_of_a,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CUSTOM,
    HULL,
    MESH,
    PLANE,
    TRIANGLE,
    BVHCast,
    BVHItemRef,
    Gap,
    GapRef,
    Hit,
    HitRef,
    MeshRef,
    Shape,
    ShapePair,
    ShapePairRef,
)
from cython.cimports.velora_core.kernel.queries.overlaps import (
    convex_distance,
    goes_first_in_query,
    list_triangle_corners,
    mesh_distance,
    query_size,
    triangle_collider,
)
from cython.cimports.velora_core.kernel.state.bodies import Collider, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances.geometry import SAME_NORMAL_COSINE
from cython.cimports.velora_core.kernel.tolerances.queries import (
    CAST_ITERATIONS,
    GRAZING_COSINE,
    TOUCH_PRECISION,
)


def cast_ray(
    target: ColliderRef, origin: Vec3, direction: Vec3, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    """Returns whether it hits within `hit.distance`, and if so replaces `hit`.

    All is in world space.
    """
    start: Vec3 = target.pose.apply_inverse(origin)
    heading: Vec3 = target.pose.rotation.apply_inverse(direction)
    found: cython.bint
    if target.shape.kind < MESH:
        found = ray_solid(cython.address(target.shape), start, heading, hit)
    else:
        answer: cython.int = -1
        if target.shape.kind == CUSTOM:
            answer = work.custom_ray(target, origin, direction, hit, work)
        if answer >= 0:
            return answer
        found = _cast_at_mesh(
            cython.NULL, target, aabb_around(start, splat3(0)), heading, hit, work
        )
    if found:
        hit.point = origin + direction * hit.distance
        hit.normal = target.pose.rotation.apply(hit.normal)
    return found


def cast_shape(
    moving: ColliderRef, direction: Vec3, target: ColliderRef, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    """As `cast_ray`, for a moving collider. Touching while leaving or sliding by is no hit."""
    if not goes_first_in_query(target, moving):
        return _cast_ordered(moving, direction, target, hit, work)
    if not _cast_ordered(target, -direction, moving, hit, work):
        return False
    hit.point += direction * hit.distance
    hit.normal = -hit.normal
    hit.triangle = -1
    return True


def _cast_ordered(
    moving: ColliderRef, direction: Vec3, target: ColliderRef, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    if moving.shape.kind > TRIANGLE:
        return _cast_triangles(moving, direction, target, hit, work)
    storage: ShapePair
    shapes: ShapePairRef = cython.address(storage)
    pose: Pose = moving.pose.relative_to(target.pose)
    size: float = query_size(cython.address(moving.shape), cython.address(target.shape))
    init_shape_pair(shapes, moving, target, pose, size)
    heading: Vec3 = target.pose.rotation.apply_inverse(direction)
    precision: float = TOUCH_PRECISION * size
    found: cython.bint
    gap: Gap
    if target.shape.kind < MESH:
        found = _cast_convex(shapes, heading, hit)
        if found and hit.distance == 0:
            convex_distance(shapes, precision, True, cython.address(gap))
            if gap.separation < -precision:
                _set_hit(hit, 0, cython.address(gap))
    else:
        aabb: AABB = shape_aabb(shapes.a, pose).expanded(precision)
        found = _cast_at_mesh(shapes, target, aabb, heading, hit, work)
        if found and hit.distance == 0:
            # It starts overlapping: take the normal from the deepest triangle.
            mesh: MeshRef = gather_triangles(target, aabb, work)
            index: cython.int = mesh_distance(
                shapes, mesh, precision, True, cython.address(gap), work
            )
            if gap.separation < -precision:
                _use_face_normal(shapes, mesh, index, cython.address(gap))
                _set_hit(hit, 0, cython.address(gap))
                hit.triangle = index
    if found:
        hit.point = target.pose.apply(hit.point)
        hit.normal = target.pose.rotation.apply(hit.normal)
    return found


def _use_face_normal(
    shapes: ShapePairRef, mesh: MeshRef, index: cython.int, gap: GapRef
) -> cython.void:
    """At an inactive edge use the triangle's normal, since its neighbour blocks the way out
    sideways.
    """
    triangle: Shape
    load_triangle(mesh, index, cython.address(triangle))
    shapes.b = cython.address(triangle)
    center: Vec3 = center_of_a(shapes)
    normal: Vec3 = _face_of(shapes)
    if normal.dot(triangle.inside - center) < 0:
        normal = -normal
    if normal.dot(gap.normal) > SAME_NORMAL_COSINE or not is_active_edge(mesh, index, -gap.normal):
        point: Vec3 = gap.point + gap.normal * gap.separation
        gap.normal, gap.separation = normal, separation_along(shapes, normal)
        gap.point = point - normal * gap.separation


def _set_hit(hit: HitRef, distance: float, gap: GapRef) -> cython.void:
    hit.distance = distance
    hit.point, hit.normal = gap.point + gap.normal * gap.separation, -gap.normal


def _cast_convex(shapes: ShapePairRef, direction: Vec3, hit: HitRef) -> cython.bint:
    """Newton's method on the distance, which is convex along a line, so a step never overshoots."""
    origin: Vec3 = shapes.origin
    precision: float = TOUCH_PRECISION * shapes.size
    gap: Gap
    gap.normal = (shapes.b.inside - origin).normalized_or(direction)
    distance: float = 0
    found: cython.bint = False
    attempt: cython.int
    for attempt in range(CAST_ITERATIONS):
        signed_distance(shapes, hit.distance - distance + precision, cython.address(gap))
        closing: float = direction.dot(gap.normal)
        if gap.separation >= -precision and (
            closing <= 1e-9 or gap.separation - precision > closing * (hit.distance - distance)
        ):
            break
        if gap.separation <= precision or attempt == CAST_ITERATIONS - 1:
            found = not _only_grazes(shapes, direction, gap.normal)
            break
        # Stop slightly short, so that the rounding of a long first step cannot carry it past the
        # surface.
        advance: float = (gap.separation * (1 - 1e-12) - 0.5 * precision) / closing
        distance += advance
        shapes.origin += direction * advance
    if found:
        _set_hit(hit, hit.distance, cython.address(gap))
        if shapes.b.kind == TRIANGLE:
            _prefer_face(shapes, direction, cython.address(gap))
            # Only a shape with no width can hit a triangle along its plane.
            hit.normal = -gap.normal if abs(direction.dot(gap.normal)) > 1e-9 else -direction
        if direction.dot(gap.normal) > GRAZING_COSINE:
            distance = max(0.0, distance + gap.separation / direction.dot(gap.normal))
        hit.distance = min(distance, hit.distance)
    shapes.origin = origin
    return found


def _face_of(shapes: ShapePairRef) -> Vec3:
    return triangle_normal(shapes.b.corners[0], shapes.b.corners[1], shapes.b.corners[2])


def _prefer_face(shapes: ShapePairRef, direction: Vec3, gap: GapRef) -> cython.void:
    """Use the triangle's normal if it separates as well.

    A hit on an inner edge has many valid normals.
    """
    normal: Vec3 = _face_of(shapes)
    if normal.dot(direction) < 0:
        normal = -normal
    separation: float = separation_along(shapes, normal)
    if separation >= gap.separation - TOUCH_PRECISION * shapes.size:
        gap.normal, gap.separation = normal, separation


def _only_grazes(shapes: ShapePairRef, direction: Vec3, normal: Vec3) -> cython.bint:
    """Whether some plane separates the touching shapes all along the cast, as on the next floor
    tile.
    """
    if shapes.b.kind == PLANE:
        return False
    if _is_separating_axis(shapes, direction, normal.reject(direction)):
        return True
    if shapes.b.kind == TRIANGLE and _is_separating_axis(shapes, direction, _face_of(shapes)):
        return True
    index: cython.int
    for index in range(6):
        axis: Vec3 = unit_axis(index)
        if index >= 3:
            axis = shapes.axes.column(index - 3)
        elif shapes.b.kind == TRIANGLE:
            axis = shapes.b.corners[index] - shapes.b.corners[(index + 1) % 3]
        if _is_separating_axis(shapes, direction, axis) or _is_separating_axis(
            shapes, direction, axis.cross(direction)
        ):
            return True
    for index in range(shapes.a.hull.faces.size() if shapes.a.kind == HULL else 0):
        axis = shapes.axes.apply(shapes.a.hull.faces[index].normal)
        if abs(axis.dot(direction)) <= 1e-9 and _is_separating_axis(shapes, direction, axis):
            return True
    for index in range(shapes.b.hull.faces.size() if shapes.b.kind == HULL else 0):
        axis = shapes.b.hull.faces[index].normal
        if abs(axis.dot(direction)) <= 1e-9 and _is_separating_axis(shapes, direction, axis):
            return True
    return False


def _is_separating_axis(shapes: ShapePairRef, direction: Vec3, axis: Vec3) -> cython.bint:
    """Whether `axis`, in either sense, separates the shapes now and throughout the cast."""
    precision: float = TOUCH_PRECISION * shapes.size
    normal: Vec3 = axis.normalized_or(direction)
    _side: cython.int
    for _side in range(2):
        normal = -normal
        if normal.dot(direction) <= 1e-9 and separation_along(shapes, normal) >= -precision:
            # A shape with no width would graze both triangles at an edge, and so pass between them.
            width: float = (support_of_a(shapes, normal) - support_of_a(shapes, -normal)).dot(
                normal
            )
            if shapes.b.kind != TRIANGLE:
                both: float = -separation_along(shapes, normal) - separation_along(shapes, -normal)
                if both - width - 2 * shapes.a.rounding <= 4 * precision:
                    return False
            return width + 2 * shapes.a.rounding > 4 * precision
    return False


def _cast_at_mesh(
    shapes: ShapePairRef,
    target: ColliderRef,
    aabb: AABB,
    direction: Vec3,
    hit: HitRef,
    work: WorkspaceRef,
) -> cython.bint:
    """Cast the convex shape of `shapes`, whose AABB is `aabb`.

    If `shapes` is NULL, cast a ray from it.
    """
    mesh: MeshRef = target.shape.mesh
    triangle: Shape
    if target.shape.kind == CUSTOM:
        own: AABB = aabb_around(target.shape.middle, target.shape.half)
        farthest: float = (aabb.center() - own.center()).length() + aabb.size().length()
        path: AABB = aabb.swept(direction * min(hit.distance, farthest + own.size().length()))
        mesh = gather_triangles(target, path, work)
    found: cython.bint = False
    hit.triangle = -1
    if shapes:
        shapes.b = cython.address(triangle)
        center: Vec3 = center_of_a(shapes)
        if find_exit_triangle(mesh, center, cython.address(work.triangles)) >= 0:
            hit.distance, hit.point, hit.normal = 0, center, -direction
            return True
        if mesh.grid.rows:
            found = _enters_heightfield(target, center, direction, hit)
    if target.shape.kind == CUSTOM:
        return _try_gathered(shapes, mesh, aabb.center(), direction, hit, work)

    cast: BVHCast
    start_bvh_cast(cython.address(cast), cython.address(mesh.bvh), aabb, direction)
    index: cython.int = next_bvh_item(cython.address(cast), hit.distance)
    while index >= 0:
        if mesh.grid.rows:
            block: BVHItemRef = mesh.bvh.items.ref(cast.item - 1)
            region: AABB
            region.low = cast.low + direction * cast.entry
            region.high = cast.high + direction * cast.entry
            region = region.swept(direction * (cast.exit - cast.entry))
            region.low = region.low.max(block.aabb.low)
            region.high = region.high.min(block.aabb.high)
            region = region.expanded(1e-9 * (cast.exit + target.shape.radius))
            find_triangles(mesh, region, cython.address(work.triangles))
        else:
            work.triangles.fill(1, index)
        found |= _try_gathered(shapes, mesh, aabb.center(), direction, hit, work)
        index = next_bvh_item(cython.address(cast), hit.distance)
    return found


def _enters_heightfield(
    field: ColliderRef, center: Vec3, direction: Vec3, hit: HitRef
) -> cython.bint:
    """Whether the shape's centre enters a heightfield's solid from the side or from below."""
    block: Shape = field.shape
    block.kind = BOX
    entry: Hit = hit[0]
    if not ray_solid(
        cython.address(block), center - block.middle, direction, cython.address(entry)
    ):
        return False
    within: Vec3 = block.half * (1 - 1e-12)
    entry.point = entry.point.max(-within).min(within) + block.middle
    entry.triangle = find_exit_triangle(block.mesh, entry.point, cython.NULL)
    if entry.triangle >= 0:
        hit[0] = entry
    return entry.triangle >= 0


def _try_gathered(
    shapes: ShapePairRef,
    mesh: MeshRef,
    origin: Vec3,
    direction: Vec3,
    hit: HitRef,
    work: WorkspaceRef,
) -> cython.bint:
    found: cython.bint = False
    triangle: Shape
    index: cython.int
    for index in work.triangles:
        if shapes:
            load_triangle(mesh, index, shapes.b)
            trial: Hit = hit[0]
            # A hit on a neighbour's edge at the same distance must not replace a hit on a face.
            if not _cast_convex(shapes, direction, cython.address(trial)) or (
                hit.triangle >= 0 and trial.distance >= hit.distance
            ):
                continue
            hit[0] = trial
        else:
            load_triangle(mesh, index, cython.address(triangle))
            if not ray_triangle(cython.address(triangle), mesh.one_sided, origin, direction, hit):
                continue
        found, hit.triangle = True, index
    return found


def _cast_triangles(
    moving: ColliderRef, direction: Vec3, target: ColliderRef, hit: HitRef, work: WorkspaceRef
) -> cython.bint:
    """For two shapes of which neither is convex: cast each triangle of the first."""
    corners: Vectors
    region: AABB = shape_aabb(cython.address(target.shape), target.pose.relative_to(moving.pose))
    region = region.swept(moving.pose.rotation.apply_inverse(direction) * -hit.distance)
    list_triangle_corners(moving, region, cython.address(corners), work)
    found: cython.bint = False
    part: Collider
    index: cython.int
    for index in range(0, corners.size(), 3):
        triangle_collider(cython.address(part), moving, cython.address(corners), index)
        found |= _cast_ordered(cython.address(part), direction, target, hit, work)
    return found
