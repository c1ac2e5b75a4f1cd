"""Hands shells and their pieces to Python, which decides what to split next."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import Ints, Vectors, VectorsRef
from cython.cimports.velora_core.kernel.bindings.shapes import read_points, read_triangles
from cython.cimports.velora_core.kernel.bindings.values import from_vector, to_vector
from cython.cimports.velora_core.kernel.decomposition.concavity import area_of
from cython.cimports.velora_core.kernel.decomposition.inside_test import is_in_solid, ray_distance
from cython.cimports.velora_core.kernel.decomposition.pieces import (
    build_hull_soup,
    cut_piece,
    thicken_points,
    whole_piece,
)
from cython.cimports.velora_core.kernel.decomposition.protrusion import join_parts, least_width
from cython.cimports.velora_core.kernel.decomposition.split_planes import evaluate_piece, find_axis
from cython.cimports.velora_core.kernel.decomposition.trimming import trim_hull
from cython.cimports.velora_core.kernel.decomposition.types import PieceRef, ShellRef, TriangleSoup
from cython.cimports.velora_core.kernel.geometry.mass_properties import mass_properties
from cython.cimports.velora_core.kernel.geometry.mesh import build_mesh_bvh, connect_mesh


class Surface:
    """Triangles, of which the first `solid_count` enclose a solid and face outwards."""

    if not cython.compiled:
        shell: Any

    def __init__(
        self, vertices: Any, triangles: Any, solid_count: cython.int, noise: float
    ) -> None:
        shell: ShellRef = cython.address(self.shell)
        read_points(vertices, cython.address(shell.mesh.vertices))
        read_triangles(triangles, cython.address(shell.mesh.triangles))
        shell.solid_count, shell.epsilon = solid_count, noise
        with cython.nogil:
            connect_mesh(cython.address(shell.mesh))
            build_mesh_bvh(cython.address(shell.mesh))

    def contains(self, point: Any) -> bool:
        return is_in_solid(cython.address(self.shell), to_vector(point))

    def cast_rays(self, origins: Any, rays: Any, is_leaving: cython.bint) -> Any:
        """How far each unit ray goes until it leaves or enters the solid, and through which
        triangle. A miss has 1e300 and 0.
        """
        starts: Vectors
        directions: Vectors
        read_points(origins, cython.address(starts))
        read_points(rays, cython.address(directions))
        shell: ShellRef = cython.address(self.shell)
        crossing: cython.int = 1 if is_leaving else -1
        index: cython.int
        distances, triangles = [], []
        for index in range(starts.size()):
            hit: cython.int = 0
            distances.append(
                ray_distance(shell, starts[index], directions[index], crossing, cython.address(hit))
            )
            triangles.append(hit)
        return distances, triangles

    def joined(self, first: Any, second: Any, limit: float) -> Any:
        """The vertices and the gap of two parts' joint hull, or None if the gap exceeds `limit`."""
        a: Vectors
        b: Vectors
        hull: TriangleSoup
        read_points(first, cython.address(a))
        read_points(second, cython.address(b))
        gap: float = join_parts(
            cython.address(self.shell),
            cython.address(a),
            cython.address(b),
            limit,
            cython.address(hull),
        )
        return (as_rows(cython.address(hull.vertices)), gap) if gap <= limit else None

    def width(self, corners: Any) -> Any:
        """A vector across a part where it is thinnest."""
        points: Vectors
        hull: TriangleSoup
        read_points(corners, cython.address(points))
        build_hull_soup(cython.address(points), self.shell.epsilon, cython.address(hull))
        return from_vector(least_width(cython.address(self.shell), cython.address(hull)))

    def trimmed(self, corners: Any, slack: float, most: float) -> Any:
        """The vertices of a part without what stands outside the solid: see `trim_hull`."""
        points: Vectors
        hull: TriangleSoup
        read_points(corners, cython.address(points))
        shell: ShellRef = cython.address(self.shell)
        with cython.nogil:
            build_hull_soup(cython.address(points), shell.epsilon, cython.address(hull))
            trim_hull(shell, cython.address(hull), slack, most)
        return as_rows(cython.address(hull.vertices))

    def whole(self, tolerance: float, is_tight: cython.bint = False) -> Any:
        self.shell.is_tight = is_tight
        fragment: Fragment = Fragment(self)
        whole_piece(cython.address(self.shell), cython.address(fragment.piece))
        self.shell.area = area_of(cython.address(fragment.piece.surface))
        self.shell.tolerance = tolerance
        if is_tight:
            find_axis(cython.address(self.shell), cython.address(fragment.piece))
        return fragment


class Fragment:
    """What a surface has inside one convex cell."""

    if not cython.compiled:
        piece: Any
        surface: Any

    def __init__(self, surface: Surface) -> None:
        self.surface = surface

    def evaluate(self, roughly: cython.bint) -> tuple[float, bool, bool]:
        """Its concavity, whether its hull covers a large flat face, and whether the hull used every
        point.
        """
        shell: ShellRef = cython.address(self.surface.shell)
        piece: PieceRef = cython.address(self.piece)
        is_whole: cython.bint
        with cython.nogil:
            is_whole = evaluate_piece(shell, piece, roughly)
        return piece.gap, piece.covers_flat_face, is_whole

    def halves(self) -> Any:
        """The non-empty fragments on each side of the plane that `evaluate` chose."""
        shell: ShellRef = cython.address(self.surface.shell)
        halves = []
        above: cython.int
        for above in range(2):
            half: Fragment = Fragment(self.surface)
            cut_piece(shell, cython.address(self.piece), above, cython.address(half.piece))
            if half.piece.points.size() > 0:
                halves.append(half)
        return halves

    def corners(self) -> Any:
        """The vertices of the hull that `evaluate` built."""
        return as_rows(cython.address(self.piece.hull.vertices))


def convex_hull(points: Any, thickness: float) -> tuple[Any, float, float]:
    """The vertices, volume and area of the points' hull, at least about `thickness` thick."""
    cloud: Vectors
    hull: TriangleSoup
    read_points(points, cython.address(cloud))
    build_hull_soup(cython.address(cloud), thickness, cython.address(hull))
    corners: VectorsRef = cython.address(hull.vertices)
    volume: float = mass_properties(corners, cython.address(hull.triangles)).volume
    return as_rows(corners), volume, area_of(cython.address(hull))


def thickened(points: Any, thickness: float) -> Any:
    cloud: Vectors
    corners: Ints
    read_points(points, cython.address(cloud))
    thicken_points(cython.address(cloud), thickness, cython.address(corners))
    return as_rows(cython.address(cloud))


def as_rows(points: VectorsRef) -> Any:
    index: cython.int
    rows = []
    for index in range(points.size()):
        rows.append(from_vector(points[0][index]))
    return rows
