"""The triangles of a convex hull, by quickhull (Barber, Dobkin and Huhdanpaa, 1996).

Points are snapped to a grid of 2^30 steps, on which the side of a plane is decided exactly in
integers. No cloud, however nearly flat or repeated, can then tear the surface.
"""

import cython
from cython.cimports.libc.math import floor
from cython.cimports.velora_core.kernel.algebra import (
    Box,
    Int128,
    IntsRef,
    Vec3,
    VectorsRef,
    empty_box,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.types import FacetRef, HullDraft, HullDraftRef


def span(points: VectorsRef, corners: IntsRef) -> Vec3:
    """Choose four points far apart. Returns the length, width and height that they span."""
    corners.clear()
    corners.append(_farthest(points, points[0][0], splat3(0), splat3(0)))
    origin: Vec3 = points[0][corners[0][0]]
    corners.append(_farthest(points, origin, splat3(0), splat3(0)))
    length: Vec3 = points[0][corners[0][1]] - origin
    along: Vec3 = length.unit_or(vec3(1, 0, 0))
    corners.append(_farthest(points, origin, along, splat3(0)))
    width: Vec3 = (points[0][corners[0][2]] - origin).across(along)
    sideways: Vec3 = width.unit_or(along.perpendicular())
    corners.append(_farthest(points, origin, along, sideways))
    height: Vec3 = (points[0][corners[0][3]] - origin).across(along).across(sideways)
    return vec3(length.length(), width.length(), height.length())


def _farthest(points: VectorsRef, origin: Vec3, ignored: Vec3, also_ignored: Vec3) -> cython.int:
    best: cython.int = 0
    most: float = -1
    index: cython.int
    for index in range(points.size()):
        distance: float = (points[0][index] - origin).across(ignored).across(also_ignored).squared()
        if distance > most:
            best, most = index, distance
    return best


def hull_triangles(points: VectorsRef, corners: IntsRef, triangles: IntsRef) -> cython.void:
    """Wrap the points, starting from four `corners` that span a volume."""
    storage: HullDraft
    draft: HullDraftRef = cython.address(storage)
    _snap(draft, points)
    _start(draft, corners)
    index: cython.int = 0
    while index < draft.facets.size():
        # 256 steps is the rounding of single-precision input: such points lie on the face.
        if not draft.facets[index].removed and draft.facets[index].height > 256:
            _add_point(draft, index)
        index += 1
    corner: cython.int
    triangles.clear()
    for index in range(draft.facets.size()):
        if not draft.facets[index].removed:
            for corner in range(3):
                triangles.append(draft.facets[index].corners[corner])


def _snap(draft: HullDraftRef, points: VectorsRef) -> cython.void:
    box: Box = empty_box()
    point: Vec3
    for point in points[0]:
        box = box.including(point)
    scale: float = 1073741824.0 / box.size().at(box.size().longest_axis())
    for point in points[0]:
        scaled: Vec3 = (point - box.low) * scale
        draft.grid.append(vec3(floor(scaled.x), floor(scaled.y), floor(scaled.z)))
    draft.next_outside.fill(points.size(), -1)
    draft.facet_from.fill(points.size(), -1)


def _start(draft: HullDraftRef, corners: IntsRef) -> cython.void:
    a: cython.int = corners[0][0]
    b: cython.int = corners[0][1]
    c: cython.int = corners[0][2]
    d: cython.int = corners[0][3]
    _new_facet(draft, a, b, c)
    if _is_above(draft, draft.facets.ref(0), d):
        b, c = c, b
        draft.facets.clear()
        _new_facet(draft, a, b, c)
    draft.created.clear()
    edge: cython.int
    for edge in range(3):
        _raise_facet(draft, 0, edge, d)
    _stitch(draft)
    draft.created.append(0)
    point: cython.int
    for point in range(draft.grid.size()):
        _assign(draft, point)


def _new_facet(draft: HullDraftRef, a: cython.int, b: cython.int, c: cython.int) -> FacetRef:
    facet: FacetRef = draft.facets.add()
    facet.corners[0], facet.corners[1], facet.corners[2] = a, b, c
    normal: Vec3 = (draft.grid[b] - draft.grid[a]).cross(draft.grid[c] - draft.grid[a])
    facet.normal = normal.unit_or(splat3(0))
    facet.outside = -1
    return facet


def _raise_facet(
    draft: HullDraftRef, kept: cython.int, edge: cython.int, apex: cython.int
) -> cython.void:
    """Join an edge of a facet that stays to the new point."""
    start: cython.int = draft.facets[kept].corners[(edge + 1) % 3]
    index: cython.int = draft.facets.size()
    _new_facet(draft, start, draft.facets[kept].corners[edge], apex).neighbours[0] = kept
    draft.facets[kept].neighbours[edge] = index
    draft.facet_from[start] = index
    draft.created.append(index)


def _stitch(draft: HullDraftRef) -> cython.void:
    index: cython.int
    for index in draft.created:
        following: cython.int = draft.facet_from[draft.facets[index].corners[1]]
        draft.facets[index].neighbours[1] = following
        draft.facets[following].neighbours[2] = index


def _is_above(draft: HullDraftRef, facet: FacetRef, point: cython.int) -> cython.bint:
    origin: Vec3 = draft.grid[facet.corners[0]]
    u: Vec3 = draft.grid[facet.corners[1]] - origin
    v: Vec3 = draft.grid[facet.corners[2]] - origin
    w: Vec3 = draft.grid[point] - origin
    volume: Int128 = (
        _term(w.x, u.y, v.z, u.z, v.y)
        + _term(w.y, u.z, v.x, u.x, v.z)
        + _term(w.z, u.x, v.y, u.y, v.x)
    )
    return volume > 0


def _term(scale: float, a: float, b: float, c: float, d: float) -> Int128:
    """scale (a b - c d), exactly."""
    minor: Int128 = _whole(a) * _whole(b) - _whole(c) * _whole(d)
    return minor * _whole(scale)


def _whole(value: float) -> cython.longlong:
    return cython.cast(cython.longlong, value)


def _assign(draft: HullDraftRef, point: cython.int) -> cython.void:
    """Hand a point to the new facet that it is farthest above, if any."""
    best: FacetRef = cython.NULL
    most: float = -1
    index: cython.int
    for index in draft.created:
        facet: FacetRef = draft.facets.ref(index)
        height: float = (draft.grid[point] - draft.grid[facet.corners[0]]).dot(facet.normal)
        if height > most and _is_above(draft, facet, point):
            best, most = facet, height
    if best:
        draft.next_outside[point] = best.outside
        best.outside = point
        if most > best.height:
            best.farthest, best.height = point, most


def _add_point(draft: HullDraftRef, first: cython.int) -> cython.void:
    """Replace the facets that the farthest point above `first` sees with a cone to that point."""
    apex: cython.int = draft.facets[first].farthest
    draft.facets[first].removed = True
    draft.visible.fill(1, first)
    draft.created.clear()
    done: cython.int = 0
    edge: cython.int
    index: cython.int
    while done < draft.visible.size():
        index = draft.visible[done]
        done += 1
        for edge in range(3):
            other: cython.int = draft.facets[index].neighbours[edge]
            neighbour: FacetRef = draft.facets.ref(other)
            if neighbour.removed:
                continue
            if _is_above(draft, neighbour, apex):
                neighbour.removed = True
                draft.visible.append(other)
            else:
                shared: cython.int = 0
                while neighbour.neighbours[shared] != index:
                    shared += 1
                _raise_facet(draft, other, shared, apex)
    _stitch(draft)
    for index in draft.visible:
        point: cython.int = draft.facets[index].outside
        while point >= 0:
            following: cython.int = draft.next_outside[point]
            _assign(draft, point)
            point = following
