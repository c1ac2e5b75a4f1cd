"""Queries on shapes that need not be in a world: AABBs, casts, distances and contact points.

A *placed* shape is a tuple: its geometry, position, rotation, and its collider or None.
"""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Pose,
    Vec3,
    empty_aabb,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.bindings.callbacks import install_callbacks, take_failure
from cython.cimports.velora_core.kernel.bindings.shapes import Geometry
from cython.cimports.velora_core.kernel.bindings.values import (
    from_aabb,
    from_vector,
    to_aabb,
    to_pose,
    to_vector,
)
from cython.cimports.velora_core.kernel.collision.broad_phase import goes_first
from cython.cimports.velora_core.kernel.collision.manifold_reduction import build_manifolds
from cython.cimports.velora_core.kernel.collision.narrow_phase import (
    find_candidates,
    init_shape_pair,
)
from cython.cimports.velora_core.kernel.collision.triangle_culling import gather_triangles
from cython.cimports.velora_core.kernel.geometry.features import aabb_in_frame, shape_aabb
from cython.cimports.velora_core.kernel.geometry.gjk import (
    closest_on_triangle,
    segment_fraction,
    signed_distance,
)
from cython.cimports.velora_core.kernel.geometry.mesh import load_triangle
from cython.cimports.velora_core.kernel.geometry.rays import ray_triangle
from cython.cimports.velora_core.kernel.geometry.support import support
from cython.cimports.velora_core.kernel.geometry.types import (
    TRIANGLE,
    Gap,
    Hit,
    HitRef,
    MeshRef,
    Shape,
    ShapePair,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.queries.casts import cast_ray, cast_shape
from cython.cimports.velora_core.kernel.queries.overlaps import (
    collider_distance,
    overlaps,
    query_size,
)
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, Prediction


class QueryScratch:
    """Zeroed scratch for one call. It is not shared, as a custom shape may make another call."""

    if not cython.compiled:
        work: Any
        a: Any
        b: Any
        contact: Any

    def finish(self) -> cython.int:
        if self.work.failure:
            raise take_failure(cython.address(self.work))
        return 0


def load_collider(placed: Any, collider: ColliderRef) -> cython.int:
    geometry: Geometry = placed[0]
    handle = placed[3]
    collider.shape = geometry.data.shape
    collider.pose = to_pose(placed[1], placed[2])
    collider.pose.position = collider.pose.apply(geometry.data.center)
    collider.handle = cython.cast(cython.p_void, handle)
    collider.serial = 0
    return 0


def scratch_for(a: Any, b: Any) -> QueryScratch:
    scratch: QueryScratch = QueryScratch()
    install_callbacks(cython.address(scratch.work))
    load_collider(a, cython.address(scratch.a))
    load_collider(b, cython.address(scratch.b))
    return scratch


def from_hit(hit: HitRef) -> tuple[Any, ...]:
    return hit.distance, from_vector(hit.point), from_vector(hit.normal), hit.triangle


def bounds(placed: Any) -> Any:
    """The tight world AABB of a convex shape. For any other, a bound from its local AABB."""
    scratch: QueryScratch = scratch_for(placed, placed)
    shape: ShapeRef = cython.address(scratch.a.shape)
    pose: Pose = scratch.a.pose
    aabb: AABB = shape_aabb(shape, pose)
    vertex: cython.int = 0
    index: cython.int
    if shape.kind <= TRIANGLE:
        aabb.low = aabb.high = pose.apply(shape.inside)
        for index in range(6):
            axis: Vec3 = unit_axis(index % 3)
            direction: Vec3 = pose.rotation.apply_inverse(axis if index < 3 else -axis)
            aabb = aabb.including(pose.apply(support(shape, direction, cython.address(vertex))))
        aabb = aabb.expanded(shape.rounding)
    return from_aabb(aabb)


def ray(placed: Any, origin: Any, direction: Any, limit: float) -> Any:
    scratch: QueryScratch = scratch_for(placed, placed)
    hit: Hit
    hit.distance, hit.triangle = limit, -1
    found: cython.bint = cast_ray(
        cython.address(scratch.a),
        to_vector(origin),
        to_vector(direction),
        cython.address(hit),
        cython.address(scratch.work),
    )
    scratch.finish()
    return from_hit(cython.address(hit)) if found else None


def ray_at_triangle(corners: Any, one_sided: bool, origin: Any, direction: Any) -> Any:
    triangle: Shape
    index: cython.int
    for index in range(3):
        triangle.corners[index] = to_vector(corners[index])
    hit: Hit
    hit.distance, hit.triangle = 1e300, -1
    found: cython.bint = ray_triangle(
        cython.address(triangle),
        one_sided,
        to_vector(origin),
        to_vector(direction),
        cython.address(hit),
    )
    return from_hit(cython.address(hit)) if found else None


def cast(moving: Any, direction: Any, limit: float, target: Any) -> Any:
    scratch: QueryScratch = scratch_for(moving, target)
    hit: Hit
    hit.distance, hit.triangle = limit, -1
    found: cython.bint = cast_shape(
        cython.address(scratch.a),
        to_vector(direction),
        cython.address(scratch.b),
        cython.address(hit),
        cython.address(scratch.work),
    )
    scratch.finish()
    return from_hit(cython.address(hit)) if found else None


def penetration(a: Any, b: Any, margin: float) -> Any:
    """The point on a, the point on b, the normal from b and the depth; or None if too far."""
    scratch: QueryScratch = scratch_for(a, b)
    gap: Gap
    found: cython.bint = collider_distance(
        cython.address(scratch.a),
        cython.address(scratch.b),
        margin,
        True,
        cython.address(gap),
        cython.address(scratch.work),
    )
    scratch.finish()
    return from_gap(gap.point, gap.normal, gap.separation) if found else None


def intersects(a: Any, b: Any) -> bool:
    scratch: QueryScratch = scratch_for(a, b)
    gap: Gap
    found: cython.bint = overlaps(
        cython.address(scratch.a),
        cython.address(scratch.b),
        cython.address(gap),
        cython.address(scratch.work),
    )
    scratch.finish()
    return bool(found)


def from_gap(point: Vec3, normal: Vec3, separation: float) -> tuple[Any, ...]:
    on_b: Vec3 = point + normal * separation
    return from_vector(point), from_vector(on_b), from_vector(-normal), -separation


def contact_points(a: Any, b: Any, margin: float) -> list[Any]:
    """The points that a step would use, each in the form that `penetration` returns."""
    scratch: QueryScratch = scratch_for(a, b)
    first: ColliderRef = cython.address(scratch.a)
    second: ColliderRef = cython.address(scratch.b)
    swapped: cython.bint = goes_first(second, first)
    if swapped:
        first, second = second, first
    shapes: ShapePair
    size: float = query_size(cython.address(first.shape), cython.address(second.shape))
    scratch.contact.cached_pose = first.pose.relative_to(second.pose)
    scratch.contact.axis = (-scratch.contact.cached_pose.position).normalized_or(vec3(0, -1, 0))
    init_shape_pair(cython.address(shapes), first, second, scratch.contact.cached_pose, size)
    shapes.max_tilt = 0
    prediction: Prediction
    prediction.motion, prediction.clearance = splat3(0), 0
    prediction.margin = prediction.max_approach = margin
    prediction.angular_travel = prediction.support_plane_count = prediction.has_slider = 0
    prediction.a_slides = prediction.loaded = True
    prediction.has_ghost_contact = False
    find_candidates(
        first,
        second,
        cython.address(shapes),
        cython.address(prediction),
        cython.address(scratch.contact),
        cython.address(scratch.work),
    )
    scratch.finish()
    build_manifolds(
        cython.address(scratch.contact),
        cython.address(shapes),
        cython.address(prediction),
        cython.address(scratch.work),
    )
    found = []
    index: cython.int
    entry: cython.int
    for index in range(scratch.contact.manifolds.size()):
        manifold: ManifoldRef = scratch.contact.manifolds.ref(index)
        normal: Vec3 = second.pose.rotation.apply(manifold.normal.unpack().normalized_or(splat3(0)))
        for entry in range(manifold.count):
            point: Vec3 = second.pose.apply(shapes.origin + manifold.points[entry].offset.unpack())
            separation: float = manifold.points[entry].separation
            if swapped:
                found.append(from_gap(point + normal * separation, -normal, separation))
            else:
                found.append(from_gap(point, normal, separation))
    return found


def nearest_points(a: Any, b: Any, extent: float) -> Any:
    """The closest point on each of two convex shapes that do not penetrate."""
    scratch: QueryScratch = scratch_for(a, b)
    shapes: ShapePair
    pose: Pose = scratch.a.pose.relative_to(scratch.b.pose)
    # Tolerances scale with the size, so a small one makes GJK precise.
    size: float = 1e-5 * extent
    init_shape_pair(
        cython.address(shapes), cython.address(scratch.a), cython.address(scratch.b), pose, size
    )
    gap: Gap
    gap.normal = (-pose.position).normalized_or(vec3(0, -1, 0))
    signed_distance(cython.address(shapes), 1e300, cython.address(gap))
    normal: Vec3 = scratch.b.pose.rotation.apply(gap.normal)
    return from_gap(scratch.b.pose.apply(gap.point), normal, gap.separation)[:2]


def closest_fraction(point: Any, start: Any, end: Any) -> float:
    return segment_fraction(to_vector(start) - to_vector(point), to_vector(end) - to_vector(point))


def closest_fractions(start_a: Any, end_a: Any, start_b: Any, end_b: Any) -> Any:
    """The parameters of the closest points of two segments.

    Their Minkowski difference is a parallelogram, which is searched as two triangles.
    """
    near: Vec3 = to_vector(start_a) - to_vector(start_b)
    far: Vec3 = to_vector(end_a) - to_vector(end_b)
    by_a: Vec3 = to_vector(end_a) - to_vector(start_b)
    by_b: Vec3 = to_vector(start_a) - to_vector(end_b)
    first: Vec3
    second: Vec3
    one: Vec3 = closest_on_triangle(near, by_a, by_b, cython.address(first))
    other: Vec3 = closest_on_triangle(far, by_b, by_a, cython.address(second))
    if one.length_squared() <= other.length_squared():
        return first.y, first.z
    return 1 - second.y, 1 - second.z


def nearest_point_of_triangle(point: Any, corners: Any) -> Any:
    origin: Vec3 = to_vector(point)
    weights: Vec3
    offset: Vec3 = closest_on_triangle(
        to_vector(corners[0]) - origin,
        to_vector(corners[1]) - origin,
        to_vector(corners[2]) - origin,
        cython.address(weights),
    )
    return from_vector(origin + offset)


def triangles_near(placed: Any, corners: Any) -> list[int]:
    """The triangles of a mesh or heightfield whose world AABBs overlap a given one."""
    scratch: QueryScratch = scratch_for(placed, placed)
    wanted: AABB = to_aabb(corners)
    region: AABB = aabb_in_frame(wanted, scratch.a.pose)
    region = region.expanded(1e-12 * (region.low.length() + region.high.length()))
    mesh: MeshRef = gather_triangles(
        cython.address(scratch.a), region, cython.address(scratch.work)
    )
    found = []
    triangle: Shape
    index: cython.int
    corner: cython.int
    for index in scratch.work.triangles:
        load_triangle(mesh, index, cython.address(triangle))
        aabb: AABB = empty_aabb()
        for corner in range(3):
            aabb = aabb.including(scratch.a.pose.apply(triangle.corners[corner]))
        if aabb.overlaps(wanted):
            found.append(index)
    return found
