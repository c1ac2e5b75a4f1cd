"""Splits a piece by a plane, and builds the convex hulls of pieces."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Ints,
    IntsRef,
    Vec3,
    Vectors,
    VectorsRef,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.decomposition.creases import clip_creases, find_creases
from cython.cimports.velora_core.kernel.decomposition.inside_test import is_in_solid
from cython.cimports.velora_core.kernel.decomposition.types import (
    PieceRef,
    Plane,
    ShellRef,
    TriangleSoup,
    TriangleSoupRef,
)
from cython.cimports.velora_core.kernel.geometry.quickhull import initial_simplex, quickhull


def whole_piece(shell: ShellRef, piece: PieceRef) -> cython.void:
    """Make `piece` the whole shell, in a cell a little larger than its AABB."""
    piece.surface.vertices = shell.mesh.vertices
    piece.surface.triangles = shell.mesh.triangles
    piece.points = shell.mesh.vertices
    index: cython.int
    for index in range(shell.mesh.normals.size()):
        piece.surface.sources.append(index)
    if shell.is_tight:
        find_creases(shell, cython.address(piece.creases))
    bounds: AABB = shell.mesh.bvh.nodes[0].aabb
    bounds = bounds.expanded(0.1 * bounds.size().length())
    corners: Vectors
    for index in range(8):
        corners.append(
            bounds.low + bounds.size().mul_elements(vec3(index & 1, index >> 1 & 1, index >> 2))
        )
    build_hull_soup(cython.address(corners), shell.epsilon, cython.address(piece.cell))


def cut_piece(shell: ShellRef, piece: PieceRef, above: cython.bint, half: PieceRef) -> cython.void:
    """Fill `half` with what is on one side of the piece's cut."""
    plane: Plane = piece.cut
    if not above:
        plane.normal, plane.offset = -plane.normal, -plane.offset
    clip_soup(shell, cython.address(piece.surface), plane, above, cython.address(half.surface))
    half.points = half.surface.vertices
    clip_creases(shell, cython.address(piece.creases), plane, cython.address(half.creases))
    half.base_planes = piece.base_planes
    if above and piece.covers_flat_face:
        half.base_planes.append(plane)
    if shell.solid_count == 0:
        return
    cell: TriangleSoup
    clip_soup(shell, cython.address(piece.cell), plane, above, cython.address(cell))
    if cell.vertices.size() == 0:
        return
    build_hull_soup(cython.address(cell.vertices), shell.epsilon, cython.address(half.cell))
    middle: Vec3 = splat3(0)
    corner: Vec3
    for corner in half.cell.vertices:
        middle += corner * (1.0 / half.cell.vertices.size())
    for corner in half.cell.vertices:
        if _is_solid_corner(shell, corner, middle):
            half.points.append(corner)


def _is_solid_corner(shell: ShellRef, corner: Vec3, middle: Vec3) -> cython.bint:
    """A corner is often on the surface, so the test is of points a little way into the cell."""
    inwards: Vec3 = (middle - corner).normalized_or(splat3(0)) * shell.epsilon
    return is_in_solid(shell, corner + inwards * 4) and is_in_solid(shell, corner + inwards * 40)


def clip_soup(
    shell: ShellRef,
    soup: TriangleSoupRef,
    plane: Plane,
    is_upper: cython.bint,
    kept: TriangleSoupRef,
) -> cython.void:
    """Keep what is in front of the plane."""
    renumbered: Ints
    renumbered.fill(soup.vertices.size(), -1)
    outline: Ints
    index: cython.int
    corner: cython.int
    for index in range(soup.triangles.size() // 3):
        corners: cython.p_int = soup.triangles.ref(3 * index)
        heights: Vec3 = vec3(
            _height(shell, plane, soup.vertices[corners[0]]),
            _height(shell, plane, soup.vertices[corners[1]]),
            _height(shell, plane, soup.vertices[corners[2]]),
        )
        if max(heights.x, heights.y, heights.z) <= 0 and (
            heights.length_squared() > 0 or not _keeps_coplanar(shell, soup, index, plane, is_upper)
        ):
            continue
        outline.clear()
        for corner in range(3):
            following: cython.int = (corner + 1) % 3
            here: float = heights.at(corner)
            if here >= 0:
                outline.append(_keep(soup, corners[corner], cython.address(renumbered), kept))
            if here * heights.at(following) < 0:
                start: Vec3 = soup.vertices[corners[corner]]
                edge: Vec3 = soup.vertices[corners[following]] - start
                outline.append(kept.vertices.size())
                kept.vertices.append(start + edge * (here / (here - heights.at(following))))
        for corner in range(2, outline.size()):
            kept.triangles.append(outline[0])
            kept.triangles.append(outline[corner - 1])
            kept.triangles.append(outline[corner])
            if soup.sources.size() > 0:
                kept.sources.append(soup.sources[index])


def _height(shell: ShellRef, plane: Plane, point: Vec3) -> float:
    height: float = plane.normal.dot(point) - plane.offset
    return height if abs(height) > shell.epsilon else 0


def _keeps_coplanar(
    shell: ShellRef, soup: TriangleSoupRef, index: cython.int, plane: Plane, is_upper: cython.bint
) -> cython.bint:
    """Whether this half keeps a triangle in the plane: it goes with the solid behind it, or if
    open, below.
    """
    if soup.sources.size() == 0:
        return False
    if soup.sources[index] >= shell.solid_count:
        return not is_upper
    facing: float = shell.mesh.normals[soup.sources[index]].dot(plane.normal)
    if not shell.is_tight or facing > 0:
        return facing < 0 or (facing == 0 and is_upper)
    # A triangle that is folded over, or has no area, may have no solid behind it.
    corners: cython.p_int = soup.triangles.ref(3 * index)
    total: Vec3 = soup.vertices[corners[0]] + soup.vertices[corners[1]] + soup.vertices[corners[2]]
    return is_in_solid(shell, total * (1.0 / 3) + plane.normal * (4 * shell.epsilon))


def _keep(
    soup: TriangleSoupRef, vertex: cython.int, renumbered: IntsRef, kept: TriangleSoupRef
) -> cython.int:
    if renumbered[0][vertex] < 0:
        renumbered[0][vertex] = kept.vertices.size()
        kept.vertices.append(soup.vertices[vertex])
    return renumbered[0][vertex]


def build_hull_soup(points: VectorsRef, thickness: float, hull: TriangleSoupRef) -> cython.void:
    """The convex hull of some points. If they are flat, it is given `thickness`."""
    cloud: TriangleSoup
    cloud.vertices = points[0]
    vertices: VectorsRef = cython.address(cloud.vertices)
    corners: Ints
    thicken_points(vertices, thickness, cython.address(corners))
    quickhull(vertices, cython.address(corners), cython.address(cloud.triangles))
    renumbered: Ints
    renumbered.fill(vertices.size(), -1)
    hull.vertices.clear()
    hull.triangles.clear()
    index: cython.int
    for index in cloud.triangles:
        hull.triangles.append(_keep(cython.address(cloud), index, cython.address(renumbered), hull))


def thicken_points(points: VectorsRef, thickness: float, corners: IntsRef) -> cython.void:
    """Extrude the points along each axis on which they span under half of `thickness`.

    `corners` gets their `initial_simplex`.
    """
    extent: Vec3 = initial_simplex(points, corners)
    axis: cython.int
    index: cython.int
    for axis in range(3):
        if extent.at(axis) < 0.5 * thickness:
            step: Vec3 = _simplex_axis(points, corners, axis) * (0.5 * thickness)
            for index in range(points.size()):
                points.append(points[0][index] + step)
                points[0][index] -= step
            extent = initial_simplex(points, corners)


def _simplex_axis(points: VectorsRef, corners: IntsRef, axis: cython.int) -> Vec3:
    """The direction of the length, the width or the height that `initial_simplex` measured."""
    origin: Vec3 = points[0][corners[0][0]]
    along: Vec3 = (points[0][corners[0][1]] - origin).normalized_or(vec3(1, 0, 0))
    if axis == 0:
        return along
    if axis == 1:
        return along.perpendicular()
    return along.cross(points[0][corners[0][2]] - origin).normalized_or(along.perpendicular())
