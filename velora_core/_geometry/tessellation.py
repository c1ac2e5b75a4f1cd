"""The primitive shapes as triangles: welded, wound anticlockwise from outside, and along y."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base import checks as check
from .._base.array_math import unit
from .._base.vectors import Vec3
from .mesh_data import Points, Triangles, as_points, as_triangles

# Corner n of a box is on the positive side of x, y and z where n has the bits 4, 2 and 1.
_BOX_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


class TriangleMesh(NamedTuple):
    """Vertices in rows of (x, y, z), and triangles in rows of three vertex numbers."""

    positions: Points
    indices: Triangles

    def vertex_normals(self) -> Points:
        """A unit normal for each vertex, for smooth shading, or zero where there is no surface.

        Each face is weighted by its angle at the vertex, so the result does not depend on how faces
        are triangulated.
        """
        corners = self.positions[self.indices]
        ahead = np.roll(corners, -1, axis=1) - corners
        behind = np.roll(corners, 1, axis=1) - corners
        faces = np.cross(ahead[:, 0], behind[:, 0])
        angles = np.arctan2(np.linalg.norm(faces, axis=1)[:, None], (ahead * behind).sum(axis=2))
        normals = np.zeros(self.positions.shape)
        np.add.at(normals, self.indices, unit(faces)[:, None] * angles[:, :, None])
        return unit(normals)


def for_each_triangle(
    positions: object, indices: object, visit: Callable[[Vec3, Vec3, Vec3], object]
) -> None:
    """Call `visit` with the corners of each triangle. With no `indices`, they come in threes."""
    check.function(visit, "visit")
    points = as_points(positions, "positions")
    for a, b, c in points[as_triangles(indices, len(points))].tolist():
        visit(Vec3(*a), Vec3(*b), Vec3(*c))


def box_triangles(width: float, height: float, depth: float) -> TriangleMesh:
    sides = (-0.5, 0.5)
    corners = [(x * width, y * height, z * depth) for x in sides for y in sides for z in sides]
    halves = [half for a, b, c, d in _BOX_FACES for half in ((a, b, c), (a, c, d))]
    return TriangleMesh(np.array(corners), np.array(halves, dtype=np.int32))


def plane_triangles(size: float) -> TriangleMesh:
    """A square with sides of `size`, facing +y."""
    corners = [(x * size, 0.0, z * size) for x in (-0.5, 0.5) for z in (-0.5, 0.5)]
    return TriangleMesh(np.array(corners), np.array([(0, 1, 3), (0, 3, 2)], dtype=np.int32))


def sphere_triangles(radius: float, segments: int) -> TriangleMesh:
    return capsule_triangles(radius, 2 * radius, segments)


def capsule_triangles(radius: float, height: float, segments: int) -> TriangleMesh:
    """`height` is from tip to tip."""
    # A tube shorter than this is rounding error, and would be a band of slivers.
    shoulder = height / 2 - radius if height > 2 * radius * (1 + 1e-9) else 0.0
    steps = math.ceil(segments / 4)
    latitudes = [math.pi / 2 * step / steps for step in range(steps)]
    upper = [(radius * math.cos(angle), shoulder + radius * math.sin(angle)) for angle in latitudes]
    lower = [(r, -y) for r, y in reversed(upper) if y > 0]
    return _revolved(lower + upper, shoulder + radius, segments)


def cylinder_triangles(radius: float, height: float, segments: int) -> TriangleMesh:
    return _revolved([(radius, -height / 2), (radius, height / 2)], height / 2, segments)


def cone_triangles(radius: float, height: float, segments: int) -> TriangleMesh:
    return _revolved([(radius, -height / 2)], height / 2, segments)


def _revolved(rings: list[tuple[float, float]], pole: float, segments: int) -> TriangleMesh:
    """Rings of (radius, y) from the bottom up, closed by a vertex at y = -`pole` and at `pole`."""
    angles = np.arange(segments) * (math.tau / segments)
    radii, heights = np.array(rings).T[:, :, None]
    x, z = radii * np.sin(angles), radii * np.cos(angles)
    around = np.stack([x, np.broadcast_to(heights, x.shape), z], axis=-1).reshape(-1, 3)
    positions = np.concatenate([around, [(0.0, -pole, 0.0), (0.0, pole, 0.0)]])
    here = np.arange(len(around)).reshape(-1, segments)
    ahead = np.roll(here, -1, axis=1)
    bottom, top = np.full(segments, len(around)), np.full(segments, len(around) + 1)
    strips = [
        (bottom, ahead[0], here[0]),
        (here[:-1], ahead[:-1], ahead[1:]),
        (here[:-1], ahead[1:], here[1:]),
        (here[-1], ahead[-1], top),
    ]
    indices = np.concatenate([np.stack(strip, axis=-1).reshape(-1, 3) for strip in strips])
    return TriangleMesh(positions, indices.astype(np.int32))
