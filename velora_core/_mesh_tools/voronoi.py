"""Cuts a closed mesh into the cells of a Voronoi diagram. Callers pass finite, valid arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernel.bindings import fracture as kernel
from ..kernel.bindings.decomposition import Surface

_Array = NDArray[Any]


class Patches(NamedTuple):
    """Triangles in patches. A patch is a connected part of one face of one cell's solid."""

    points: _Array
    rests: _Array  # the points' second positions, interpolated like the first
    triangles: _Array
    owners: _Array  # by triangle: its patch
    sources: _Array  # by patch: the given face that it is a part of, or -1 on a cut
    across: _Array  # by patch: the cell on the other side of a cut, or -1
    cells: _Array  # by patch
    shells: _Array  # by patch: a label that is equal within one connected surface


def cut_into_cells(
    points: _Array,
    triangles: _Array,
    sites: _Array,
    weights: _Array,
    *,
    epsilon: float,
    rests: _Array | None = None,
    spacing: float = 0.0,
) -> tuple[Patches, list[_Array]]:
    """Return the closed part of a mesh in each cell, and each cell's neighbours.

    A point is in the cell whose site's squared distance, less its weight, is least. A vertex
    within `epsilon` of a cut is on it. A `spacing` above 0 is the length of the result's edges.
    """
    margin = 0.01 * np.ptp(points, axis=0).max() + 100 * epsilon
    found, ends, neighbors = kernel.cut_cells(
        _doubles(points),
        _doubles(points if rests is None else rests),
        *_faces_of(triangles),
        _doubles(sites),
        _doubles(weights - weights.max()),
        (points.min(axis=0) - margin, points.max(axis=0) + margin),
        epsilon,
        spacing,
    )
    lists = np.split(np.frombuffer(neighbors, np.intc), np.frombuffer(ends, np.intc)[:-1])
    return _patches(*found), lists


def subdivided(points: _Array, triangles: _Array, spacing: float) -> Patches:
    """Divide triangles into ones whose edges are about `spacing` long."""
    return _patches(*kernel.triangulate_faces(_doubles(points), *_faces_of(triangles), spacing))


def filled(points: _Array, edges: _Array, counts: _Array) -> Patches:
    """Triangulate faces, of which each is the next `counts[i]` directed edges, in any order."""
    ends = _ints(2 * np.cumsum(counts))
    return _patches(*kernel.triangulate_faces(_doubles(points), _ints(edges).ravel(), ends, 0.0))


def nearest_sites(sites: _Array, points: _Array, count: int = 1) -> _Array:
    """Return the indices of each point's nearest sites, nearest first."""
    count = min(count, len(sites))
    found = kernel.nearest_sites(_doubles(sites), _doubles(points), count)
    return np.frombuffer(found, np.intc).reshape(-1, count)


def clipped_hull(points: _Array, planes: _Array, epsilon: float) -> tuple[_Array, float]:
    """Return the corners and the volume of a hull of few of the points.

    Only the part is kept where n . x <= d, for each row (n, d) of `planes`. That may be nothing.
    """
    corners, volume = kernel.clipped_hull(_doubles(points), _doubles(planes), epsilon)
    return np.frombuffer(corners).reshape(-1, 3), float(volume)


def chord_lengths(points: _Array, triangles: _Array, origins: _Array, rays: _Array) -> _Array:
    """Return how far each unit ray goes until it leaves a closed mesh, or 0 if it never does."""
    surface = Surface(_doubles(points), _ints(triangles), len(triangles), 0.0)
    lengths = np.array(surface.cast_rays(_doubles(origins), _doubles(rays), True)[0])
    return np.where(lengths < 1e300, lengths, 0.0)


def _doubles(values: _Array) -> _Array:
    return np.require(values, np.float64, ["C", "W"])


def _ints(values: _Array) -> _Array:
    return np.require(values, np.intc, ["C", "W"])


def _faces_of(triangles: _Array) -> tuple[_Array, _Array]:
    edges = triangles[:, (0, 1, 1, 2, 2, 0)]
    return _ints(edges).ravel(), _ints(6 * np.arange(1, len(triangles) + 1))


def _patches(points: bytes, rests: bytes, *indices: bytes) -> Patches:
    triangles, ends, labels, cells, shells = (np.frombuffer(each, np.intc) for each in indices)
    return Patches(
        np.frombuffer(points).reshape(-1, 3),
        np.frombuffer(rests).reshape(-1, 3),
        triangles.reshape(-1, 3),
        np.repeat(np.arange(len(ends), dtype=np.intc), np.diff(ends, prepend=0)),
        np.maximum(labels, -1),
        np.maximum(-2 - labels, -1),
        cells,
        shells,
    )
