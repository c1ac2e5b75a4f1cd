"""Checks and welds the arrays that hulls and meshes are made from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.checks import LARGEST
from .._errors import InvalidMeshError

Points = NDArray[np.float64]
Triangles = NDArray[np.int32]

MOST_ROWS = 50_000_000
# Long arrays are worked through in batches, whose temporaries stay in the processor's cache.
_BATCH = 8192


def _rows_of_three(values: Any, what: str) -> NDArray[Any]:
    try:
        if isinstance(values, list | tuple) and values and hasattr(values[0], "z"):
            values = [(value.x, value.y, value.z) for value in values]
        array = np.array(values)
    except (TypeError, ValueError, AttributeError):
        raise InvalidMeshError(f"{what} must be numbers in rows of three") from None
    if array.size == 0:
        raise InvalidMeshError(f"{what} is empty")
    if array.dtype.kind not in "fiu":
        raise InvalidMeshError(f"{what} must be numbers in rows of three")
    if not (array.ndim == 2 and array.shape[1] == 3) and not (
        array.ndim == 1 and array.size % 3 == 0
    ):
        raise InvalidMeshError(f"{what} must be in rows of three, not of shape {array.shape}")
    if array.size > 3 * MOST_ROWS:
        raise InvalidMeshError(f"{what} has more than {MOST_ROWS:,} rows")
    return array.reshape(-1, 3)


def as_points(values: object, what: str) -> Points:
    points = np.ascontiguousarray(_rows_of_three(values, what), dtype=np.float64)
    if not (points.min() >= -LARGEST and points.max() <= LARGEST):
        row = int(np.argmin((np.abs(points) <= LARGEST).all(axis=1)))
        raise InvalidMeshError(
            f"{what}[{row}] is {tuple(points[row].tolist())}; "
            f"coordinates must be finite and within {LARGEST:g}"
        )
    return points


def as_triangles(indices: object, vertex_count: int) -> Triangles:
    """Without indices, each three vertices in turn are a triangle."""
    if indices is None:
        if vertex_count % 3:
            raise InvalidMeshError(
                f"{vertex_count} positions without indices are not whole triangles"
            )
        return np.arange(vertex_count, dtype=np.int32).reshape(-1, 3)
    rows = _rows_of_three(indices, "indices")
    usable = (rows >= 0) & (rows < vertex_count)
    if rows.dtype.kind == "f":
        usable &= rows == np.floor(rows)
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        raise InvalidMeshError(
            f"triangle {row} has the index {rows[row, column]}, which is out of range: "
            f"there are {vertex_count} vertices"
        )
    return np.ascontiguousarray(rows, dtype=np.int32)


def used_points(points: Points, triangles: Triangles) -> tuple[Points, Triangles]:
    """The same mesh without the vertices that no triangle names."""
    used = np.zeros(len(points), dtype=bool)
    used[triangles] = True
    if used.all():
        return points, triangles
    return points[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles]


def hashed(rows: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One number for each row of three, best mixed in its high bits."""
    keys = np.zeros(len(rows), dtype=np.uint64)
    for start in range(0, len(rows), _BATCH):
        key = keys[start : start + _BATCH]
        for column in rows[start : start + _BATCH].T:
            key ^= column
            key ^= key >> np.uint64(32)
            key *= np.uint64(0x9E3779B97F4A7C15)
    return keys


def _earlier_copies(points: Points) -> NDArray[np.int32]:
    """For each point, the first row with the same bits. It may miss a few, and give their own."""
    bits = np.ascontiguousarray(points, dtype=np.float64).view(np.uint64)
    keys, copies = hashed(bits), np.arange(len(points), dtype=np.int32)
    width = max(1, len(points).bit_length() - 1)
    table = np.empty(1 << width, dtype=np.int32)
    rows = copies.copy()
    # Points that find a stranger in their slot try again, with other bits of their key.
    for _ in range(3):
        slots = (keys >> np.uint64(64 - width)).view(np.int64)
        table[slots[::-1]] = rows[::-1]  # backwards, so that the first in a slot stays
        first = table.take(slots)
        found = np.empty(len(rows), dtype=bool)
        for start in range(0, len(rows), _BATCH):
            batch = slice(start, start + _BATCH)
            x, y, z = (bits.take(first[batch], axis=0) == bits.take(rows[batch], axis=0)).T
            found[batch] = x & y & z
        copies[rows] = np.where(found, first, rows)
        rows, keys = rows[~found], keys[~found] << np.uint64(16)
    return copies


def _sorted_order(points: Points) -> NDArray[np.intp]:
    """What `np.lexsort(points.T)` gives, sooner: only points that tie in z need the slow sort."""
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
    """The different positions, sorted by z, y and x, and where each point is among them."""
    # Sorting is the slow part, and a triangle soup repeats each vertex about six times.
    copies = _earlier_copies(points)
    rows = np.flatnonzero(copies == np.arange(len(points), dtype=np.int32))
    rows = rows[_sorted_order(points.take(rows, axis=0))]
    ordered = points.take(rows, axis=0)
    x, y, z = (ordered[1:] != ordered[:-1]).T
    is_new = np.ones(len(rows), dtype=bool)
    is_new[1:] = x | y | z
    renumbered = np.empty(len(points), dtype=np.int32)
    renumbered[rows] = np.cumsum(is_new) - 1
    return ordered.compress(is_new, axis=0), renumbered[copies]


def without_collapsed(triangles: Triangles) -> Triangles:
    """The triangles with three different corners."""
    a, b, c = triangles.T
    return triangles.compress((a != b) & (b != c) & (c != a), axis=0)


def weld(points: Points, triangles: Triangles) -> tuple[Points, Triangles]:
    """Join vertices at the same position, and drop triangles that collapse."""
    vertices, renumbered = _distinct(points)
    return vertices, without_collapsed(renumbered[triangles])


def _has_area(points: Points, triangles: Triangles) -> NDArray[np.bool_]:
    wide = np.empty(len(triangles), dtype=bool)
    for start in range(0, len(triangles), _BATCH):
        a, b, c = points.take(triangles[start : start + _BATCH].T, axis=0)
        (ux, uy, uz), (vx, vy, vz) = (b - a).T, (c - a).T
        longest = np.abs([ux, uy, uz, vx, vy, vz]).max(axis=0)
        normal = np.abs([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx])
        wide[start : start + _BATCH] = normal.max(axis=0) > 1e-9 * longest**2
    return wide


def with_area(points: Points, triangles: Triangles) -> Triangles:
    """The triangles that are wide enough to have a normal."""
    return triangles.compress(_has_area(points, triangles), axis=0)


def usable_triangles(
    points: Points, triangles: Triangles
) -> tuple[Points, Triangles, NDArray[np.int32]]:
    """The welded vertices, the triangles with an area, and the row that each had in `triangles`."""
    vertices, renumbered = _distinct(points)
    welded = renumbered[triangles]
    source = np.flatnonzero(_has_area(vertices, welded))
    return vertices, welded.take(source, axis=0), source.astype(np.int32)


def edge_uses(triangles: Triangles) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each edge, how many triangles run up it and how many run down it."""
    start = triangles.astype(np.int64).ravel()
    end = np.roll(triangles, -1, axis=1).astype(np.int64).ravel()
    keys = np.minimum(start, end) << 32 | np.maximum(start, end)
    edges, edge = np.unique(keys, return_inverse=True)
    up, down = (np.bincount(edge[way], minlength=len(edges)) for way in (start < end, start > end))
    return up, down


def unmatched_edges(triangles: Triangles) -> int:
    """How many edges lack a twin that runs the other way. A closed, evenly wound mesh has none."""
    up, down = edge_uses(triangles)
    return int(np.count_nonzero(up != down))
