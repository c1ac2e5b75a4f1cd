"""Vertex welding: merges vertices that coincide exactly, or nearly, as along a UV seam."""

import numpy as np
from numpy.typing import NDArray

from .._base import checks as check
from ..kernel.bindings import shapes
from .mesh_data import BATCH, Points, Triangles, unmatched_edges, used_points

_Rows = NDArray[np.intp]

# As a fraction of the mesh's longest side: about ten times single precision's rounding error.
_DEFAULT_TOLERANCE = 1e-6
# Limits the work when the tolerance is so large that very many vertices share a grid cell.
_MAX_NEIGHBORS = 64


def _hash_rows(rows: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A 64-bit hash of each row of three. Its high bits are the best mixed."""
    keys = np.zeros(len(rows), dtype=np.uint64)
    for start in range(0, len(rows), BATCH):
        key = keys[start : start + BATCH]
        for column in rows[start : start + BATCH].T:
            key ^= column
            key ^= key >> np.uint64(32)
            key *= np.uint64(0x9E3779B97F4A7C15)
    return keys


def _without_collapsed(triangles: Triangles) -> Triangles:
    """The triangles with three different corners."""
    a, b, c = triangles.T
    return triangles.compress((a != b) & (b != c) & (c != a), axis=0)


def weld(points: Points, triangles: Triangles) -> tuple[Points, Triangles]:
    """Join vertices that coincide, sort them by z, y and x, and drop triangles that collapse."""
    vertices, renumbered = np.array(points, np.float64, order="C"), np.empty(len(points), np.int32)
    count = shapes.weld(vertices, renumbered)
    return vertices[:count].copy(), _without_collapsed(renumbered[triangles])


def weld_nearby(
    points: Points, triangles: Triangles, tolerance: object
) -> tuple[Points, Triangles]:
    """Weld vertices within `tolerance` of each other, and drop what collapses or is unused."""
    radius = None if tolerance is None else check.not_negative(tolerance, "weld_tolerance")
    points, triangles = used_points(*weld(points, triangles))
    # A mesh that is closed already keeps its finest details, unless a tolerance was asked for.
    if radius == 0 or not len(triangles) or (radius is None and not unmatched_edges(triangles)):
        return points, triangles
    if radius is None:
        radius = _DEFAULT_TOLERANCE * float((points.max(axis=0) - points.min(axis=0)).max())
    joined = _cluster(points, radius).astype(np.int32)[triangles]
    return used_points(points, _without_collapsed(joined))


def _cluster(points: Points, radius: float) -> _Rows:
    """For each point, the lowest index that it is connected to by hops of at most `radius`."""
    roots = np.arange(len(points))
    offsets = points - points.min(axis=0)
    cell = max(4.01 * radius, 1e-12 * float(offsets.max()))
    # Two near points may lie on either side of a grid line. So four grids are used, each shifted by
    # a quarter of a cell. Each axis can separate a pair in only one of them, so the pair shares a
    # cell in at least one.
    for shift in (0.0, 0.25, 0.5, 0.75):
        keys = _hash_rows((offsets / cell + shift).astype(np.uint64))
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        places = np.arange(len(points))
        for gap in range(1, _MAX_NEIGHBORS + 1):
            places = places[places + gap < len(points)]
            places = places[keys[places] == keys[places + gap]]
            if not len(places):
                break
            a, b = order[places], order[places + gap]
            apart = roots[a] != roots[b]
            a, b = a[apart], b[apart]
            x, y, z = (points[a] - points[b]).T
            near = x * x + y * y + z * z <= radius * radius
            roots = union_groups(roots, a[near], b[near])
    return roots


def union_groups(roots: _Rows, a: _Rows, b: _Rows) -> _Rows:
    """Union-find on arrays: merges the set of each `a[i]` with that of `b[i]`.

    `roots` holds the lowest index in each item's set. The updated array is returned.
    """
    while (apart := roots[a] != roots[b]).any():
        a, b = roots[a[apart]], roots[b[apart]]
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return roots
