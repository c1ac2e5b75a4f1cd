"""The triangles of a convex hull, by quickhull (Barber, Dobkin and Huhdanpaa, 1996).

Points are snapped to a grid of 2^30 steps, on which the side of a plane is decided exactly in
integers. No cloud, however nearly flat or repeated, can then tear the surface.
"""

import cython
from cython.cimports.libc.math import floor
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Int128,
    IntsRef,
    Vec3,
    VectorsRef,
    empty_aabb,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.types import FacetRef, HullBuilder, HullBuilderRef
from cython.cimports.velora_core.kernel.tolerances.geometry import QUICKHULL_MIN_HEIGHT


def initial_simplex(points: VectorsRef, corners: IntsRef) -> Vec3:
    """Choose four points far apart as `corners`. Returns the length, width and height they span."""
    corners.clear()
    corners.append(_farthest(points, points[0][0], splat3(0), splat3(0)))
    origin: Vec3 = points[0][corners[0][0]]
    corners.append(_farthest(points, origin, splat3(0), splat3(0)))
    length: Vec3 = points[0][corners[0][1]] - origin
    along: Vec3 = length.normalized_or(vec3(1, 0, 0))
    corners.append(_farthest(points, origin, along, splat3(0)))
    width: Vec3 = (points[0][corners[0][2]] - origin).reject(along)
    sideways: Vec3 = width.normalized_or(along.perpendicular())
    corners.append(_farthest(points, origin, along, sideways))
    height: Vec3 = (points[0][corners[0][3]] - origin).reject(along).reject(sideways)
    return vec3(length.length(), width.length(), height.length())


def _farthest(points: VectorsRef, origin: Vec3, ignored: Vec3, also_ignored: Vec3) -> cython.int:
    best: cython.int = 0
    most: float = -1
    index: cython.int
    for index in range(points.size()):
        distance: float = (
            (points[0][index] - origin).reject(ignored).reject(also_ignored).length_squared()
        )
        if distance > most:
            best, most = index, distance
    return best


def quickhull(points: VectorsRef, corners: IntsRef, triangles: IntsRef) -> cython.void:
    """Fill `triangles` with the hull of the points, starting from four `corners` that span a
    volume.
    """
    storage: HullBuilder
    builder: HullBuilderRef = cython.address(storage)
    _snap(builder, points)
    _start(builder, corners)
    index: cython.int = 0
    while index < builder.facets.size():
        if (
            not builder.facets[index].removed
            and builder.facets[index].height > QUICKHULL_MIN_HEIGHT
        ):
            _add_point(builder, index)
        index += 1
    corner: cython.int
    triangles.clear()
    for index in range(builder.facets.size()):
        if not builder.facets[index].removed:
            for corner in range(3):
                triangles.append(builder.facets[index].corners[corner])


def _snap(builder: HullBuilderRef, points: VectorsRef) -> cython.void:
    aabb: AABB = empty_aabb()
    point: Vec3
    for point in points[0]:
        aabb = aabb.including(point)
    scale: float = 1073741824.0 / aabb.size().at(aabb.size().longest_axis())
    for point in points[0]:
        scaled: Vec3 = (point - aabb.low) * scale
        builder.grid.append(vec3(floor(scaled.x), floor(scaled.y), floor(scaled.z)))
    builder.next_outside.fill(points.size(), -1)
    builder.facet_from.fill(points.size(), -1)


def _start(builder: HullBuilderRef, corners: IntsRef) -> cython.void:
    a: cython.int = corners[0][0]
    b: cython.int = corners[0][1]
    c: cython.int = corners[0][2]
    d: cython.int = corners[0][3]
    _new_facet(builder, a, b, c)
    if _is_above(builder, builder.facets.ref(0), d):
        b, c = c, b
        builder.facets.clear()
        _new_facet(builder, a, b, c)
    builder.created.clear()
    edge: cython.int
    for edge in range(3):
        _add_horizon_facet(builder, 0, edge, d)
    _stitch(builder)
    builder.created.append(0)
    point: cython.int
    for point in range(builder.grid.size()):
        _assign(builder, point)


def _new_facet(builder: HullBuilderRef, a: cython.int, b: cython.int, c: cython.int) -> FacetRef:
    facet: FacetRef = builder.facets.add()
    facet.corners[0], facet.corners[1], facet.corners[2] = a, b, c
    normal: Vec3 = (builder.grid[b] - builder.grid[a]).cross(builder.grid[c] - builder.grid[a])
    facet.normal = normal.normalized_or(splat3(0))
    facet.outside = -1
    return facet


def _add_horizon_facet(
    builder: HullBuilderRef, kept: cython.int, edge: cython.int, apex: cython.int
) -> cython.void:
    """Add the facet from an edge of a facet that stays to the new point."""
    start: cython.int = builder.facets[kept].corners[(edge + 1) % 3]
    index: cython.int = builder.facets.size()
    _new_facet(builder, start, builder.facets[kept].corners[edge], apex).neighbours[0] = kept
    builder.facets[kept].neighbours[edge] = index
    builder.facet_from[start] = index
    builder.created.append(index)


def _stitch(builder: HullBuilderRef) -> cython.void:
    """Make the new facets each other's neighbours around the horizon."""
    index: cython.int
    for index in builder.created:
        following: cython.int = builder.facet_from[builder.facets[index].corners[1]]
        builder.facets[index].neighbours[1] = following
        builder.facets[following].neighbours[2] = index


def _is_above(builder: HullBuilderRef, facet: FacetRef, point: cython.int) -> cython.bint:
    origin: Vec3 = builder.grid[facet.corners[0]]
    u: Vec3 = builder.grid[facet.corners[1]] - origin
    v: Vec3 = builder.grid[facet.corners[2]] - origin
    w: Vec3 = builder.grid[point] - origin
    volume: Int128 = (
        _term(w.x, u.y, v.z, u.z, v.y)
        + _term(w.y, u.z, v.x, u.x, v.z)
        + _term(w.z, u.x, v.y, u.y, v.x)
    )
    return volume > 0


def _term(scale: float, a: float, b: float, c: float, d: float) -> Int128:
    """scale * (a * b - c * d), in exact integer arithmetic."""
    minor: Int128 = _integer(a) * _integer(b) - _integer(c) * _integer(d)
    return minor * _integer(scale)


def _integer(value: float) -> cython.longlong:
    return cython.cast(cython.longlong, value)


def _assign(builder: HullBuilderRef, point: cython.int) -> cython.void:
    """Put a point in the outside set of the new facet that it is farthest above, if any."""
    best: FacetRef = cython.NULL
    most: float = -1
    index: cython.int
    for index in builder.created:
        facet: FacetRef = builder.facets.ref(index)
        height: float = (builder.grid[point] - builder.grid[facet.corners[0]]).dot(facet.normal)
        if height > most and _is_above(builder, facet, point):
            best, most = facet, height
    if best:
        builder.next_outside[point] = best.outside
        best.outside = point
        if most > best.height:
            best.farthest, best.height = point, most


def _add_point(builder: HullBuilderRef, first: cython.int) -> cython.void:
    """Add the farthest point above facet `first`: replace the facets it sees with a cone to it."""
    apex: cython.int = builder.facets[first].farthest
    builder.facets[first].removed = True
    builder.visible.fill(1, first)
    builder.created.clear()
    done: cython.int = 0
    edge: cython.int
    index: cython.int
    while done < builder.visible.size():
        index = builder.visible[done]
        done += 1
        for edge in range(3):
            other: cython.int = builder.facets[index].neighbours[edge]
            neighbour: FacetRef = builder.facets.ref(other)
            if neighbour.removed:
                continue
            if _is_above(builder, neighbour, apex):
                neighbour.removed = True
                builder.visible.append(other)
            else:
                shared: cython.int = 0
                while neighbour.neighbours[shared] != index:
                    shared += 1
                _add_horizon_facet(builder, other, shared, apex)
    _stitch(builder)
    for index in builder.visible:
        point: cython.int = builder.facets[index].outside
        while point >= 0:
            following: cython.int = builder.next_outside[point]
            _assign(builder, point)
            point = following
