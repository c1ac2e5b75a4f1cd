"""Trims a convex part by planes until it buries none of the shell's surface.

The part then lies inside the solid, so whatever is clear of the mesh is clear of the part.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import SortEntries, SortEntryRef, Vec3
from cython.cimports.velora_core.kernel.decomposition.inside_test import is_in_solid, ray_distance
from cython.cimports.velora_core.kernel.decomposition.pieces import build_hull_soup, clip_soup
from cython.cimports.velora_core.kernel.decomposition.protrusion import gather_buried, hull_planes
from cython.cimports.velora_core.kernel.decomposition.types import (
    Plane,
    PlaneRef,
    Planes,
    PlanesRef,
    ShellRef,
    TriangleSoup,
    TriangleSoupRef,
)
from cython.cimports.velora_core.kernel.tolerances.decomposition import (
    MIN_TRIM_PLANES,
    TRIM_BUDGET,
    TRIM_COSINE,
    TRIM_WALL_FRACTION,
)


def trim_hull(shell: ShellRef, hull: TriangleSoupRef, slack: float, most: float) -> cython.void:
    """Uncover the triangles that are buried deeper than `slack`, the deepest first.

    No plane removes a layer thicker than `most`. A hull that lies outside the solid is left empty.
    """
    faces: Planes
    buried: TriangleSoup
    hull_planes(shell, hull, cython.address(faces))
    gather_buried(shell, hull, cython.address(faces), 2 * shell.epsilon, cython.address(buried))
    cuts: Planes
    order: SortEntries
    index: cython.int
    for index in range(buried.sources.size()):
        cut: Plane
        loss: float = _cheapest_cut(
            shell, hull, cython.address(faces), cython.address(buried), index, cython.address(cut)
        )
        cuts.append(cut)
        if slack < loss <= most:
            entry: SortEntryRef = order.add()
            entry.key, entry.index = -loss, index
    order.stable_sort_by_key()

    made: Planes
    most_planes: cython.int = max(MIN_TRIM_PLANES, TRIM_BUDGET // hull.vertices.size())
    row: cython.int
    for row in range(order.size()):
        index = order[row].index
        if _is_uncovered(cython.address(buried), index, cython.address(made), slack):
            continue
        normal: Vec3 = shell.mesh.normals[buried.sources[index]]
        centroid: Vec3 = (
            buried.vertices[3 * index]
            + buried.vertices[3 * index + 1]
            + buried.vertices[3 * index + 2]
        ) * (1.0 / 3)
        # Where a mesh intersects itself, a triangle may have solid on both sides.
        if is_in_solid(shell, centroid + normal * (4 * shell.epsilon)):
            continue
        made.append(cuts[index])
        wall: float = ray_distance(shell, centroid, -normal, 1, cython.NULL)
        cuts[index].offset += max(0.0, -order[row].key - TRIM_WALL_FRACTION * wall)
        _cut_hull(shell, hull, cuts[index])
        if made.size() == most_planes or hull.vertices.size() == 0:
            return


def _cheapest_cut(
    shell: ShellRef,
    hull: TriangleSoupRef,
    faces: PlanesRef,
    buried: TriangleSoupRef,
    index: cython.int,
    cut: PlaneRef,
) -> float:
    """Find the plane that uncovers a triangle and removes the thinnest layer of the hull.

    It is the triangle's own, or parallel to one of the hull's faces. Returns that thickness.
    """
    normal: Vec3 = shell.mesh.normals[buried.sources[index]]
    cut.normal, cut.offset = normal, _lowest(buried, index, normal)
    least: float = -1e300
    point: Vec3
    for point in hull.vertices:
        least = max(least, normal.dot(point) - cut.offset)
    face: Plane
    for face in faces[0]:
        if face.normal.dot(normal) > TRIM_COSINE:
            level: float = _lowest(buried, index, face.normal)
            if face.offset - level < least:
                least = face.offset - level
                cut.normal, cut.offset = face.normal, level
    return least


def _lowest(buried: TriangleSoupRef, index: cython.int, direction: Vec3) -> float:
    return min(
        direction.dot(buried.vertices[3 * index]),
        direction.dot(buried.vertices[3 * index + 1]),
        direction.dot(buried.vertices[3 * index + 2]),
    )


def _is_uncovered(
    buried: TriangleSoupRef, index: cython.int, cuts: PlanesRef, slack: float
) -> cython.bint:
    cut: Plane
    for cut in cuts[0]:  # noqa: SIM110
        if _lowest(buried, index, cut.normal) > cut.offset - slack:
            return True
    return False


def _cut_hull(shell: ShellRef, hull: TriangleSoupRef, cut: Plane) -> cython.void:
    """Keep what is behind the plane."""
    cut.normal, cut.offset = -cut.normal, -cut.offset
    kept: TriangleSoup
    clip_soup(shell, hull, cut, True, cython.address(kept))
    hull.vertices.clear()
    if kept.vertices.size() > 0:
        build_hull_soup(cython.address(kept.vertices), shell.epsilon, hull)
