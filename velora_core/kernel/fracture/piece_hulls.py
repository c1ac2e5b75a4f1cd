"""Simple convex hulls for pieces, clipped so that neighbours do not overlap."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Chars,
    Ints,
    SortEntries,
    SortEntry,
    Vec3,
    Vectors,
    VectorsRef,
    splat3,
)
from cython.cimports.velora_core.kernel.decomposition.pieces import build_hull_soup, thicken_points
from cython.cimports.velora_core.kernel.decomposition.types import TriangleSoup, TriangleSoupRef
from cython.cimports.velora_core.kernel.fracture.polyhedra import (
    add_directed_edge,
    clear_polyhedron,
    end_face,
    face_area_vector,
    face_start,
)
from cython.cimports.velora_core.kernel.fracture.types import PolyhedronRef, SortEntriesRef
from cython.cimports.velora_core.kernel.tolerances.fracture import (
    COPLANAR_SINE,
    PIECE_HULL_VERTICES,
)


def hull_polyhedron(points: VectorsRef, epsilon: float, solid: PolyhedronRef) -> cython.void:
    hull: TriangleSoup
    build_hull_soup(points, epsilon, cython.address(hull))
    clear_polyhedron(solid)
    solid.points, solid.rests = hull.vertices, hull.vertices
    corner: cython.int
    for corner in range(hull.triangles.size()):
        end: cython.int = hull.triangles[corner - 2 if corner % 3 == 2 else corner + 1]
        add_directed_edge(cython.address(solid.edges), hull.triangles[corner], end)
        if corner % 3 == 2:
            end_face(solid, -1)


def simple_hull(points: VectorsRef, epsilon: float, hull: TriangleSoupRef) -> cython.void:
    """The hull of few of the points, which is nearly that of them all and never outside it."""
    build_hull_soup(points, epsilon, hull)
    if hull.vertices.size() > PIECE_HULL_VERTICES:
        _reduce(hull, epsilon)


def _reduce(hull: TriangleSoupRef, epsilon: float) -> cython.void:
    """Grow a hull from a tetrahedron, each round by the points that add most to its faces."""
    points: Vectors = hull.vertices
    corners: Ints
    thicken_points(cython.address(points), epsilon, cython.address(corners))
    chosen: Vectors
    index: cython.int
    for index in corners:
        chosen.append(points[index])
    is_chosen: Chars
    is_chosen.fill(points.size(), False)
    gains: SortEntries
    while True:
        build_hull_soup(cython.address(chosen), epsilon, hull)
        _farthest_above_faces(hull, cython.address(points), epsilon, cython.address(gains))
        count: cython.int = chosen.size()
        wanted: cython.int = min(count + 1 + count // 3, PIECE_HULL_VERTICES)
        for index in range(gains.size()):
            if chosen.size() < wanted and not is_chosen[gains[index].index]:
                is_chosen[gains[index].index] = True
                chosen.append(points[gains[index].index])
        if chosen.size() == count:
            return


def _farthest_above_faces(
    hull: TriangleSoupRef, points: VectorsRef, epsilon: float, gains: SortEntriesRef
) -> cython.void:
    """List each face's farthest point, sorted by the volume that it would add over that face."""
    gains.clear()
    corner: cython.int
    index: cython.int
    for corner in range(0, hull.triangles.size(), 3):
        a: Vec3 = hull.vertices[hull.triangles[corner]]
        b: Vec3 = hull.vertices[hull.triangles[corner + 1]]
        normal: Vec3 = (b - a).cross(hull.vertices[hull.triangles[corner + 2]] - a)
        best: SortEntry
        best.key, best.index = -epsilon * normal.length(), -1
        for index in range(points.size()):
            key: float = normal.dot(a - points[0][index])
            if key < best.key:
                best.key, best.index = key, index
        if best.index >= 0:
            gains.append(best)
    gains.stable_sort_by_key()


def polyhedron_corners(solid: PolyhedronRef, epsilon: float, corners: VectorsRef) -> cython.void:
    """The points of a convex polyhedron at which three or more planes meet.

    Clipping also leaves points where it crossed the diagonals of flat faces.
    """
    firsts: Vectors
    axes: Vectors
    counts: Ints
    firsts.fill(solid.points.size(), splat3(0))
    axes.fill(solid.points.size(), splat3(0))
    counts.fill(solid.points.size(), 0)
    face: cython.int
    edge: cython.int
    for face in range(solid.ends.size()):
        normal: Vec3 = face_area_vector(solid, face)
        if normal.length() <= epsilon * epsilon:
            continue
        normal = normal.normalized_or(normal)
        for edge in range(face_start(solid, face), solid.ends[face], 2):
            point: cython.int = solid.edges[edge]
            if counts[point] == 0:
                firsts[point], counts[point] = normal, 1
            elif counts[point] == 1 and firsts[point].cross(normal).length() > COPLANAR_SINE:
                axes[point], counts[point] = firsts[point].cross(normal).normalized_or(normal), 2
            elif counts[point] == 2 and abs(axes[point].dot(normal)) > COPLANAR_SINE:
                counts[point] = 3
    for point in range(counts.size()):
        if counts[point] == 3:
            corners.append(solid.points[point])
