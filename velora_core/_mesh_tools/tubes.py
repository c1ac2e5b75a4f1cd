"""Recognises a tube, such as a chain link, a hook or a spring, as a row of cross-sections.

One cross-section is found as the shortest planar loop of edges. Each further one is the next layer
of a breadth-first search from it, however the faces between them are triangulated.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .._base.array_math import Array
from .._base.vectors import Vec3
from .._geometry.mesh_data import Points, Triangles

# A cross-section with fewer sides is a polygon that was meant as one. With more than the most, the
# search for it gives up.
_FEWEST_SIDES, _MOST_SIDES = 6, 256
# The search for the first cross-section starts from this many vertices.
_SEEDS = 3
# It skips a vertex with more edges than this, which is the pole of a cap.
_MOST_EDGES = 8
# The sine of the angle by which an edge of a cross-section may leave its plane.
_PLANAR_SINE = 0.03
# The surface crosses that plane: an edge leaves it on each side at an angle with this sine.
_CROSSING_SINE = 0.5
# A cross-section turns by less than 110 degrees at each vertex.
_SHARPEST_COSINE = -0.35


class Tube(NamedTuple):
    sections: list[Points]  # in order along the tube; the vertices of each are in no order
    sides: int  # the number of vertices of most sections
    is_closed: bool  # the last section is followed by the first


class _Adjacency:
    """The neighbours of each vertex of a closed mesh."""

    def __init__(self, triangles: Triangles, count: int) -> None:
        starts = triangles.ravel()
        self._ends = triangles[:, [1, 2, 0]].ravel()[np.argsort(starts, kind="stable")]
        self._counts = np.bincount(starts, minlength=count)
        self._first = np.cumsum(self._counts) - self._counts

    def of_vertex(self, vertex: int) -> list[int]:
        first = self._first[vertex]
        return list(self._ends[first : first + self._counts[vertex]].tolist())

    def of_all(self, vertices: Array) -> Array:
        counts = self._counts[vertices]
        shifts = np.repeat(self._first[vertices] - (np.cumsum(counts) - counts), counts)
        return np.asarray(np.unique(self._ends[np.arange(len(shifts)) + shifts]))


def find_tube(points: Points, triangles: Triangles) -> Tube | None:
    """The layers of a closed, connected mesh, if it has a cross-section to start from."""
    adjacency = _Adjacency(triangles, len(points))
    loops = [
        loop
        for seed in range(_SEEDS)
        for loop in _planar_loops(points, adjacency, (2 * seed + 1) * len(points) // (2 * _SEEDS))
    ]
    if not loops:
        return None
    _, loop, normal = min(loops)
    first = np.array(sorted(loop))
    seen = np.zeros(len(points), dtype=bool)
    seen[first] = True
    beside = adjacency.of_all(first)
    beside = beside[~seen[beside]]
    is_ahead = ((points[beside] - points[first[0]]) * normal).sum(axis=1) > 0
    ahead = _layers(adjacency, beside[is_ahead], seen)
    behind = beside[~is_ahead]
    is_closed = len(behind) > 0 and bool(seen[behind].all())
    layers = [*_layers(adjacency, behind[~seen[behind]], seen)[::-1], first, *ahead]
    return Tube([points[layer] for layer in layers], len(loop), is_closed) if seen.all() else None


def _layers(adjacency: _Adjacency, layer: Array, seen: Array) -> list[Array]:
    layers = []
    while len(layer):
        layers.append(layer)
        seen[layer] = True
        layer = adjacency.of_all(layer)
        layer = layer[~seen[layer]]
    return layers


def _planar_loops(
    points: Points, adjacency: _Adjacency, seed: int
) -> list[tuple[float, list[int], Vec3]]:
    """The length, the vertices and the normal of each planar loop of edges through a vertex."""
    neighbors = adjacency.of_vertex(seed)
    if len(neighbors) > _MOST_EDGES:
        return []
    loops = []
    for last, second in combinations(neighbors, 2):
        before, after = _direction(points, last, seed), _direction(points, seed, second)
        normal = before.cross(after)
        if before.dot(after) < _SHARPEST_COSINE or normal.dot(normal) < 1e-6:
            continue
        normal = normal.normalized()
        rises = [_direction(points, seed, each).dot(normal) for each in neighbors]
        if min(max(rises), -min(rises)) < _CROSSING_SINE:
            continue
        loop = _follow(points, adjacency, [last, seed, second], normal)
        if len(loop) >= _FEWEST_SIDES:
            corners = points[loop].tolist()
            loops.append((sum(map(_distance, corners, corners[1:] + corners[:1])), loop, normal))
    return loops


def _follow(points: Points, adjacency: _Adjacency, loop: list[int], normal: Vec3) -> list[int]:
    """Continue a path by the straightest edges in its plane. Empty if it does not close."""
    while len(loop) <= _MOST_SIDES:
        heading = _direction(points, loop[-2], loop[-1])
        best, following = _SHARPEST_COSINE, -1
        for vertex in adjacency.of_vertex(loop[-1])[: 4 * _MOST_EDGES]:
            step = _direction(points, loop[-1], vertex)
            if abs(step.dot(normal)) < _PLANAR_SINE and step.dot(heading) > best:
                best, following = step.dot(heading), vertex
        if following == loop[0]:
            return loop
        if following < 0 or following in loop:
            break
        loop.append(following)
    return []


def _distance(start: list[float], end: list[float]) -> float:
    return math.sqrt(sum((b - a) * (b - a) for a, b in zip(start, end, strict=True)))


def _direction(points: Points, start: int, end: int) -> Vec3:
    x, y, z = (points[end] - points[start]).tolist()
    length = math.sqrt(x * x + y * y + z * z) or 1.0
    return Vec3(x / length, y / length, z / length)
