"""Penetration depth by EPA, the expanding polytope algorithm (van den Bergen, 2001).

The step does without it, by refining each pair's last normal (gjk.py). A query has no last normal,
so it needs the global minimum.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Ints, IntsRef, Vec3, Vectors, VectorsRef
from cython.cimports.velora_core.kernel.geometry.gjk import closest_on_triangle, refine_penetration
from cython.cimports.velora_core.kernel.geometry.mesh import triangle_normal
from cython.cimports.velora_core.kernel.geometry.support import support, support_of_a
from cython.cimports.velora_core.kernel.geometry.types import GapRef, ShapePairRef
from cython.cimports.velora_core.kernel.tolerances.geometry import (
    DISTANCE_PRECISION,
    EPA_ITERATIONS,
)


def epa_penetration(shapes: ShapePairRef, gap: GapRef) -> cython.void:
    """Improve `gap` to the least penetration of two convex shapes whose cores seem to overlap."""
    points: Vectors  # of the Minkowski difference of the cores
    on_a: Vectors
    faces: Ints  # three points for each
    normals: Vectors
    precision: float = 0.1 * DISTANCE_PRECISION * shapes.size
    if not _initial_tetrahedron(
        shapes, precision, cython.address(points), cython.address(on_a), gap
    ):
        return
    index: cython.int
    for index in range(4):
        _add_face(
            cython.address(points),
            cython.address(faces),
            cython.address(normals),
            index,
            index ^ 1,
            index ^ 2,
        )
    best: Vec3 = gap.normal
    least: float = 1e300
    _attempt: cython.int
    for _attempt in range(EPA_ITERATIONS):
        inner: float = 1e300
        normal: Vec3 = best
        for index in range(normals.size()):
            if points[faces[3 * index]].dot(normals[index]) < inner:
                normal = normals[index]
                inner = points[faces[3 * index]].dot(normal)
        outer: float = _add_point(shapes, normal, cython.address(points), cython.address(on_a))
        if outer < least:
            best, least = normal, outer
        if outer < 0:
            break
        if outer - inner <= precision:
            gap.normal = normal
            gap.separation = -outer - shapes.a.rounding - shapes.b.rounding
            gap.point = normal * shapes.a.rounding + _witness_on_a(
                cython.address(points), cython.address(on_a), cython.address(faces), normal * inner
            )
            return
        _expand(
            cython.address(points), cython.address(faces), cython.address(normals), 0.1 * precision
        )
    # No convergence: they are separated after all, or round shapes have a ring of equally good
    # normals. GJK finishes from the best normal found.
    refine_penetration(shapes, best, gap)


def _add_point(
    shapes: ShapePairRef, direction: Vec3, points: VectorsRef, on_a: VectorsRef
) -> float:
    """Add the support point along `direction`. Returns its distance along that."""
    own: Vec3 = support_of_a(shapes, direction)
    point: Vec3 = own - support(shapes.b, -direction, cython.address(shapes.vertex_b))
    on_a.append(own)
    points.append(point)
    return point.dot(direction)


def _initial_tetrahedron(
    shapes: ShapePairRef, precision: float, points: VectorsRef, on_a: VectorsRef, gap: GapRef
) -> cython.bint:
    """Returns False if the Minkowski difference is flat, and sets `gap` to its plane's normal."""
    direction: Vec3 = gap.normal
    _add_point(shapes, direction, points, on_a)
    count: cython.int
    for count in range(1, 4):
        base: float = points[0][0].dot(direction)
        ahead: float = _add_point(shapes, direction, points, on_a) - base
        behind: float = _add_point(shapes, -direction, points, on_a) + base
        if max(ahead, behind) <= precision:
            gap.separation = -1e300
            refine_penetration(shapes, direction, gap)
            return False
        if behind > ahead:
            points[0][count], on_a[0][count] = points[0][count + 1], on_a[0][count + 1]
        points.pop()
        on_a.pop()
        edge: Vec3 = points[0][1] - points[0][0]
        if count == 1:
            direction = edge.perpendicular()
        else:
            direction = edge.cross(points[0][2] - points[0][0]).normalized_or(direction)
    if (points[0][3] - points[0][0]).dot(direction) > 0:
        points[0][0], points[0][1] = points[0][1], points[0][0]
        on_a[0][0], on_a[0][1] = on_a[0][1], on_a[0][0]
    return True


def _add_face(
    points: VectorsRef,
    faces: IntsRef,
    normals: VectorsRef,
    a: cython.int,
    b: cython.int,
    c: cython.int,
) -> cython.void:
    faces.append(a)
    faces.append(b)
    faces.append(c)
    normals.append(triangle_normal(points[0][a], points[0][b], points[0][c]))


def _expand(
    points: VectorsRef, faces: IntsRef, normals: VectorsRef, flatness: float
) -> cython.void:
    """Replace the faces that the last point sees with a fan from it to their horizon."""
    last: cython.int = points.size() - 1
    edges: Ints  # the two ends of each
    index: cython.int
    corner: cython.int
    for index in range(normals.size() - 1, -1, -1):
        if (points[0][last] - points[0][faces[0][3 * index]]).dot(normals[0][index]) > flatness:
            for corner in range(3):
                edges.append(faces[0][3 * index + corner])
                edges.append(faces[0][3 * index + (corner + 1) % 3])
            for corner in range(3):
                faces[0][3 * index + corner] = faces[0][faces.size() - 3 + corner]
            normals[0][index] = normals[0][normals.size() - 1]
            normals.pop()
            faces.resize(3 * normals.size())
    other: cython.int
    for index in range(0, edges.size(), 2):
        shared: cython.bint = False
        for other in range(0, edges.size(), 2):
            shared |= edges[other] == edges[index + 1] and edges[other + 1] == edges[index]
        # A hull has under two faces for each point. Only rounding could make more.
        if not shared and normals.size() < 4 * last:
            _add_face(points, faces, normals, edges[index], edges[index + 1], last)


def _witness_on_a(points: VectorsRef, on_a: VectorsRef, faces: IntsRef, target: Vec3) -> Vec3:
    """The point of a that gives `target` on the polytope. Coplanar faces tie, so all are tried."""
    found: Vec3 = on_a[0][0]
    least: float = 1e300
    weights: Vec3
    index: cython.int
    for index in range(0, faces.size(), 3):
        a: cython.int = faces[0][index]
        b: cython.int = faces[0][index + 1]
        c: cython.int = faces[0][index + 2]
        offset: Vec3 = closest_on_triangle(
            points[0][a] - target,
            points[0][b] - target,
            points[0][c] - target,
            cython.address(weights),
        )
        if offset.length_squared() < least:
            least = offset.length_squared()
            found = on_a[0][a] * weights.x + on_a[0][b] * weights.y + on_a[0][c] * weights.z
    return found
