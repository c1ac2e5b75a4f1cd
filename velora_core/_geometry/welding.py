"""Vertex welding: merges vertices that coincide exactly, or nearly, as along a UV seam."""

import numpy as np
from numpy.typing import NDArray

from .._base import checks as check
from .mesh_data import BATCH, Points, Triangles, has_area, unmatched_edges, used_points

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


def _first_duplicates(points: Points) -> NDArray[np.int32]:
    """For each point, the first row with the same bits. A few may be missed, and get their own row.

    This is a hash table, filled for all the points at once. With it and `_sorted_order`, welding
    three million unindexed vertices takes 0.23 s. With `np.lexsort` alone it takes 0.73 s, and with
    `np.unique` over 3 s.
    """
    bits = np.ascontiguousarray(points, dtype=np.float64).view(np.uint64)
    keys, copies = _hash_rows(bits), np.arange(len(points), dtype=np.int32)
    width = max(1, len(points).bit_length() - 1)
    table = np.empty(1 << width, dtype=np.int32)
    rows = copies.copy()
    # A point whose slot holds a different point tries again, with other bits of its hash.
    for _ in range(3):
        slots = (keys >> np.uint64(64 - width)).view(np.int64)
        table[slots[::-1]] = rows[::-1]  # in reverse, so that the lowest row wins
        first = table.take(slots)
        found = np.empty(len(rows), dtype=bool)
        for start in range(0, len(rows), BATCH):
            batch = slice(start, start + BATCH)
            x, y, z = (bits.take(first[batch], axis=0) == bits.take(rows[batch], axis=0)).T
            found[batch] = x & y & z
        copies[rows] = np.where(found, first, rows)
        rows, keys = rows[~found], keys[~found] << np.uint64(16)
    return copies


def _sorted_order(points: Points) -> NDArray[np.intp]:
    """The same as `np.lexsort(points.T)`, but only the points that tie in z get that slow sort."""
    z = np.ascontiguousarray(points[:, 2])
    order = np.argsort(z)
    same = np.diff(z[order]) == 0
    tied = np.zeros(len(points), dtype=bool)
    tied[1:] = same
    tied[:-1] |= same
    rows = np.sort(order[tied])
    order[tied] = rows[np.lexsort(points.take(rows, axis=0).T)]
    return order


def _distinct(points: Points) -> tuple[Points, NDArray[np.int32]]:
    """The distinct positions, sorted by z, y and x, and each point's index among them."""
    # Sorting is the slow part, and a triangle soup repeats each vertex about six times.
    copies = _first_duplicates(points)
    rows = np.flatnonzero(copies == np.arange(len(points), dtype=np.int32))
    rows = rows[_sorted_order(points.take(rows, axis=0))]
    ordered = points.take(rows, axis=0)
    x, y, z = (ordered[1:] != ordered[:-1]).T
    is_new = np.ones(len(rows), dtype=bool)
    is_new[1:] = x | y | z
    renumbered = np.empty(len(points), dtype=np.int32)
    renumbered[rows] = np.cumsum(is_new) - 1
    return ordered.compress(is_new, axis=0), renumbered[copies]


def _without_collapsed(triangles: Triangles) -> Triangles:
    """The triangles with three different corners."""
    a, b, c = triangles.T
    return triangles.compress((a != b) & (b != c) & (c != a), axis=0)


def weld(points: Points, triangles: Triangles) -> tuple[Points, Triangles]:
    """Join vertices at the same position, and drop triangles that collapse."""
    vertices, renumbered = _distinct(points)
    return vertices, _without_collapsed(renumbered[triangles])


def usable_triangles(
    points: Points, triangles: Triangles
) -> tuple[Points, Triangles, NDArray[np.int32]]:
    """The welded vertices, the triangles with an area, and the row that each had in `triangles`."""
    vertices, renumbered = _distinct(points)
    welded = renumbered[triangles]
    source = np.flatnonzero(has_area(vertices, welded))
    return vertices, welded.take(source, axis=0), source.astype(np.int32)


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
