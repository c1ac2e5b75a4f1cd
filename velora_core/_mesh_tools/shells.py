"""Sorts any triangles into shells: solids that are closed and face outwards, and sheets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._geometry.mesh_data import Points, Triangles, used_points
from .._geometry.welding import linked
from ..kernel.bindings.decomposition import Surface

_Rows = NDArray[np.intp]

# With holes of up to this share of its area, a shell is a solid that lacks a few faces.
# Suzanne's eye sockets are 2%, and the mouth of a tall cup is 10%.
_SMALL_HOLES = 0.03
# Each inward shell is tried against each outward one around it, up to this many times in all.
_MOST_CAVITY_TRIALS = 256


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

    def surface(self, noise: float) -> Surface:
        return Surface(self.points, self.triangles, self.solid_count, noise)


def area_vectors(points: Points, triangles: Triangles) -> Points:
    a, b, c = points.take(triangles.T, axis=0)
    u, v = (b - a).T, (c - a).T
    doubled: Points = u[[1, 2, 0]] * v[[2, 0, 1]] - u[[2, 0, 1]] * v[[1, 2, 0]]
    return doubled.T / 2


def dots(a: Points, b: Points) -> NDArray[np.float64]:
    """Written out, so that every platform adds in the same order."""
    x, y, z = (a * b).T
    return np.asarray(x + y + z)


def find_shells(points: Points, triangles: Triangles, noise: float) -> Shells:
    """The mesh is welded, and has no unused points."""
    edges = _Edges(triangles)
    if (edges.uses == 1).any():
        points, triangles = _parted_at_corners(points, triangles, edges)
        edges = _Edges(triangles)
    if ((edges.uses == 2) & (edges.surplus != 0)).any():
        triangles = _evenly_wound(triangles, edges)
        edges = _Edges(triangles)
    groups = linked(np.arange(len(points)), edges.low, edges.high)
    own_count = len(triangles)
    points, caps, is_hole = _caps(points, edges)
    triangles = np.concatenate([triangles, caps])
    labels = groups[triangles[:, 0]]

    vectors = area_vectors(points, triangles)
    areas = np.sqrt(dots(vectors, vectors))
    count = len(groups)
    area = np.bincount(labels[:own_count], areas[:own_count], count)
    holes = np.bincount(labels[own_count:], areas[own_count:] * is_hole, count)
    volume = np.bincount(labels, dots(points[triangles[:, 0]] - points[labels], vectors) / 3, count)
    is_solid = (holes <= _SMALL_HOLES * area) & (np.abs(volume) > 4 * noise * area)

    owners = _cavity_owners(points, triangles, labels, np.where(is_solid, volume, 0.0), noise)
    labels = owners[labels]
    triangles = np.where((volume[labels] < 0)[:, None], triangles[:, ::-1], triangles)
    solid = np.flatnonzero(is_solid[labels])
    rows = np.concatenate([solid, np.flatnonzero(~is_solid[labels[:own_count]])])
    return Shells(*used_points(points, triangles[rows]), labels[rows], len(solid))


class _Edges:
    def __init__(self, triangles: Triangles) -> None:
        start, end = triangles.astype(np.int64).ravel(), triangles[:, [1, 2, 0]].ravel()
        keys = np.minimum(start, end) << 32 | np.maximum(start, end)
        self.sides = np.argsort(keys, kind="stable")  # of triangles, edge by edge
        keys = keys[self.sides]
        self.first = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        self.uses = np.diff(self.first, append=len(keys))
        self.low, self.high = keys[self.first] >> 32, keys[self.first] & 0xFFFFFFFF
        # How many more triangles run up it than down it.
        self.surplus = np.add.reduceat(np.where(start < end, 1, -1)[self.sides], self.first)


def _parted_at_corners(
    points: Points, triangles: Triangles, edges: _Edges
) -> tuple[Points, Triangles]:
    """A sheet that only shares a vertex with a solid, as Suzanne's eyes do, gets its own."""
    firsts = np.repeat(edges.sides[edges.first], edges.uses)
    groups = linked(np.arange(len(triangles)), firsts // 3, edges.sides // 3)
    keys = groups.astype(np.int64)[:, None] << 32 | triangles
    kept, renumbered = np.unique(keys, return_inverse=True)
    return points[kept & 0xFFFFFFFF], renumbered.reshape(-1, 3).astype(np.int32)


def _evenly_wound(triangles: Triangles, edges: _Edges) -> Triangles:
    """Turn over the triangles that disagree with most of those that they are joined to."""
    paired = edges.uses == 2
    a, b = (edges.sides[edges.first[paired] + side] // 3 for side in (0, 1))
    clash = edges.surplus[paired] != 0
    # Each triangle has a front and a back, and each of those is linked to the ones that it meets.
    faces = linked(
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

    The others cancel an inner wall. With them all, each point has a whole winding number.
    """
    rows = np.repeat(np.arange(len(edges.uses)), np.abs(edges.surplus))
    if not len(rows):
        return points, np.empty((0, 3), dtype=np.int32), np.empty(0, dtype=bool)
    low, high, runs_up = edges.low[rows], edges.high[rows], edges.surplus[rows] > 0
    start, end = np.where(runs_up, high, low), np.where(runs_up, low, high)
    loops = np.unique(linked(np.arange(len(points)), low, high)[low], return_inverse=True)[1]
    middles = np.stack([np.bincount(loops, x) / np.bincount(loops) for x in points[start].T], 1)
    fans = np.stack([start, end, len(points) + loops], axis=1).astype(np.int32)
    return np.concatenate([points, middles]), fans, edges.uses[rows] == 1


def _cavity_owners(
    points: Points, triangles: Triangles, labels: _Rows, volume: NDArray[np.float64], noise: float
) -> _Rows:
    """For each shell, itself, or the one that it is inside and wound the other way from."""
    owners = np.arange(len(volume))
    if not volume.min() < 0 < volume.max():
        return owners
    low, high = np.full((len(volume), 3), np.inf), np.full((len(volume), 3), -np.inf)
    np.minimum.at(low, labels, points[triangles[:, 0]])
    np.maximum.at(high, labels, points[triangles[:, 0]])
    by_size = np.argsort(-np.abs(volume), kind="stable")[: np.count_nonzero(volume)]
    trials = 0
    for outer in by_size[:_MOST_CAVITY_TRIALS]:
        within = ((low[by_size] > low[outer]) & (high[by_size] < high[outer])).all(axis=1)
        inner = by_size[within & (volume[by_size] * volume[outer] < 0)]
        inner = inner[: _MOST_CAVITY_TRIALS - trials]
        if owners[outer] != outer or not len(inner):
            continue
        trials += len(inner)
        walls = triangles[labels == outer]
        surface = Surface(points, walls, len(walls), noise)
        for shell in inner:
            corners = np.unique(triangles[labels == shell])
            if all(map(surface.contains, points[corners[:: len(corners) // 16 + 1]].tolist())):
                owners[shell] = outer
    return owners
