"""Repairs a triangle soup, and groups it into shells, which are its connected pieces.

A shell is either a solid, which is closed and wound outwards, or an open sheet.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.array_math import Array, cross, dot, unit
from .._geometry.mesh_data import Points, Triangles, used_points
from .._geometry.welding import union_groups
from ..kernel.bindings.decomposition import Surface

_Rows = NDArray[np.intp]

# A shell whose holes are at most this fraction of its area counts as a solid with faces missing.
# The eye sockets of Blender's Suzanne are 2%, and the mouth of a tall cup is 10%.
_MAX_HOLE_FRACTION = 0.03
# The most tests, in all, of whether an inward-facing shell is a cavity in an outward-facing one.
_MAX_CAVITY_TESTS = 256
# An edge that turns by an angle with a smaller sine is flat.
_FLAT_SINE = 0.01


class Shells(NamedTuple):
    points: Points
    triangles: Triangles  # those of solids come first
    labels: _Rows  # by triangle: its shell
    solid_count: int

    def each(self) -> list["Shells"]:
        order = np.argsort(self.labels, kind="stable")
        return [
            Shells(
                *used_points(self.points, self.triangles[rows]),
                self.labels[rows],
                len(rows) if rows[0] < self.solid_count else 0,
            )
            for rows in np.split(order, np.flatnonzero(np.diff(self.labels[order])) + 1)
        ]

    def volume(self) -> float:
        solids = self.triangles[: self.solid_count]
        return math.fsum(dot(self.points[solids[:, 0]], area_vectors(self.points, solids)).data) / 3

    def surface(self, epsilon: float) -> Surface:
        return Surface(self.points, self.triangles, self.solid_count, epsilon)


def area_vectors(points: Points, triangles: Triangles) -> Points:
    """Each triangle's normal times its area."""
    a, b, c = points.take(triangles.T, axis=0)
    return cross(b - a, c - a) / 2


def concave_edges(shells: Shells) -> tuple[Points, Array]:
    """The solids' concave edges as vectors, and about the angle that each turns by, in radians."""
    triangles = shells.triangles[: shells.solid_count]
    edges = _Edges(triangles)
    first, second = (edges.sides[edges.first[edges.uses == 2] + side] for side in (0, 1))
    ends = triangles[:, [1, 2, 0]].ravel()[first]
    vectors = shells.points[ends] - shells.points[triangles.ravel()[first]]
    normals = unit(area_vectors(shells.points, triangles))
    left, right = normals[first // 3], normals[second // 3]
    is_concave = dot(cross(left, right), unit(vectors)) < -_FLAT_SINE
    turns = (left - right)[is_concave]
    return vectors[is_concave], np.sqrt(dot(turns, turns))


def find_shells(points: Points, triangles: Triangles, epsilon: float) -> Shells:
    """The mesh must be welded, and have no unused points."""
    edges = _Edges(triangles)
    if (edges.uses == 1).any():
        points, triangles = _split_shared_vertices(points, triangles, edges)
        edges = _Edges(triangles)
    if ((edges.uses == 2) & (edges.surplus != 0)).any():
        triangles = _consistently_wound(triangles, edges)
        edges = _Edges(triangles)
    groups = union_groups(np.arange(len(points)), edges.low, edges.high)
    own_count = len(triangles)
    points, caps, is_hole = _caps(points, edges)
    triangles = np.concatenate([triangles, caps])
    labels = groups[triangles[:, 0]]

    vectors = area_vectors(points, triangles)
    areas = np.sqrt(dot(vectors, vectors))
    count = len(groups)
    area = np.bincount(labels[:own_count], areas[:own_count], count)
    holes = np.bincount(labels[own_count:], areas[own_count:] * is_hole, count)
    volume = np.bincount(labels, dot(points[triangles[:, 0]] - points[labels], vectors) / 3, count)
    is_solid = (holes <= _MAX_HOLE_FRACTION * area) & (np.abs(volume) > 4 * epsilon * area)

    owners = _cavity_owners(points, triangles, labels, np.where(is_solid, volume, 0.0), epsilon)
    labels = owners[labels]
    triangles = np.where((volume[labels] < 0)[:, None], triangles[:, ::-1], triangles)
    solid = np.flatnonzero(is_solid[labels])
    rows = np.concatenate([solid, np.flatnonzero(~is_solid[labels[:own_count]])])
    return Shells(*used_points(points, triangles[rows]), labels[rows], len(solid))


class _Edges:
    """The distinct edges of a mesh, each from vertex `low` to vertex `high`."""

    def __init__(self, triangles: Triangles) -> None:
        start, end = triangles.astype(np.int64).ravel(), triangles[:, [1, 2, 0]].ravel()
        keys = np.minimum(start, end) << 32 | np.maximum(start, end)
        self.sides = np.argsort(keys, kind="stable")  # indices of half-edges, grouped by edge
        keys = keys[self.sides]
        self.first = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        self.uses = np.diff(self.first, append=len(keys))
        self.low, self.high = keys[self.first] >> 32, keys[self.first] & 0xFFFFFFFF
        # How many more triangles traverse the edge from `low` to `high` than the other way.
        self.surplus = np.add.reduceat(np.where(start < end, 1, -1)[self.sides], self.first)


def _split_shared_vertices(
    points: Points, triangles: Triangles, edges: _Edges
) -> tuple[Points, Triangles]:
    """Duplicates each vertex that joins pieces with no common edge, as at Suzanne's eyes."""
    firsts = np.repeat(edges.sides[edges.first], edges.uses)
    groups = union_groups(np.arange(len(triangles)), firsts // 3, edges.sides // 3)
    keys = groups.astype(np.int64)[:, None] << 32 | triangles
    kept, renumbered = np.unique(keys, return_inverse=True)
    return points[kept & 0xFFFFFFFF], renumbered.reshape(-1, 3).astype(np.int32)


def _consistently_wound(triangles: Triangles, edges: _Edges) -> Triangles:
    """Flips the triangles whose winding disagrees with the majority of their connected piece."""
    paired = edges.uses == 2
    a, b = (edges.sides[edges.first[paired] + side] // 3 for side in (0, 1))
    clash = edges.surplus[paired] != 0
    # Triangle i has the sides 2i and 2i + 1. Sides that continue each other across an edge are
    # merged, which leaves two sets for each orientable piece.
    faces = union_groups(
        np.arange(2 * len(triangles)),
        np.concatenate([2 * a, 2 * a + 1]),
        np.concatenate([2 * b + clash, 2 * b + ~clash]),
    )
    front, back = faces[::2], faces[1::2]
    votes = np.bincount(front, minlength=len(faces))
    turned = (votes[front] < votes[back]) | ((votes[front] == votes[back]) & (back < front))
    return np.where(turned[:, None], triangles[:, ::-1], triangles)


def _caps(points: Points, edges: _Edges) -> tuple[Points, Triangles, NDArray[np.bool_]]:
    """Fans that close each loop of unmatched edges, and which of their triangles span a hole.

    The other fans cancel an inner wall. With all of them, the winding number is an integer
    everywhere.
    """
    rows = np.repeat(np.arange(len(edges.uses)), np.abs(edges.surplus))
    if not len(rows):
        return points, np.empty((0, 3), dtype=np.int32), np.empty(0, dtype=bool)
    low, high, runs_up = edges.low[rows], edges.high[rows], edges.surplus[rows] > 0
    start, end = np.where(runs_up, high, low), np.where(runs_up, low, high)
    loops = np.unique(union_groups(np.arange(len(points)), low, high)[low], return_inverse=True)[1]
    middles = np.stack([np.bincount(loops, x) / np.bincount(loops) for x in points[start].T], 1)
    fans = np.stack([start, end, len(points) + loops], axis=1).astype(np.int32)
    return np.concatenate([points, middles]), fans, edges.uses[rows] == 1


def _cavity_owners(
    points: Points, triangles: Triangles, labels: _Rows, volume: NDArray[np.float64], epsilon: float
) -> _Rows:
    """For each shell, the shell that it is a cavity of, or else itself.

    A cavity lies inside another shell and is wound the other way.
    """
    owners = np.arange(len(volume))
    if not volume.min() < 0 < volume.max():
        return owners
    low, high = np.full((len(volume), 3), np.inf), np.full((len(volume), 3), -np.inf)
    np.minimum.at(low, labels, points[triangles[:, 0]])
    np.maximum.at(high, labels, points[triangles[:, 0]])
    by_size = np.argsort(-np.abs(volume), kind="stable")[: np.count_nonzero(volume)]
    trials = 0
    for outer in by_size[:_MAX_CAVITY_TESTS]:
        within = ((low[by_size] > low[outer]) & (high[by_size] < high[outer])).all(axis=1)
        inner = by_size[within & (volume[by_size] * volume[outer] < 0)]
        inner = inner[: _MAX_CAVITY_TESTS - trials]
        if owners[outer] != outer or not len(inner):
            continue
        trials += len(inner)
        walls = triangles[labels == outer]
        surface = Surface(points, walls, len(walls), epsilon)
        for shell in inner:
            corners = np.unique(triangles[labels == shell])
            if all(map(surface.contains, points[corners[:: len(corners) // 16 + 1]].tolist())):
                owners[shell] = outer
    return owners
