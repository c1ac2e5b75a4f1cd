"""Checks the vertex and index arrays of hulls and meshes, and measures their triangles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.checks import LARGEST
from .._errors import InvalidMeshError

Points = NDArray[np.float64]
Triangles = NDArray[np.int32]

MAX_ROWS = 50_000_000
# Long arrays are worked through in batches, whose temporaries stay in the processor's cache.
BATCH = 8192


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
    if array.size > 3 * MAX_ROWS:
        raise InvalidMeshError(f"{what} has more than {MAX_ROWS:,} rows")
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


def has_area(points: Points, triangles: Triangles) -> NDArray[np.bool_]:
    wide = np.empty(len(triangles), dtype=bool)
    for start in range(0, len(triangles), BATCH):
        a, b, c = points.take(triangles[start : start + BATCH].T, axis=0)
        (ux, uy, uz), (vx, vy, vz) = (b - a).T, (c - a).T
        longest = np.abs([ux, uy, uz, vx, vy, vz]).max(axis=0)
        normal = np.abs([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx])
        wide[start : start + BATCH] = normal.max(axis=0) > 1e-9 * longest**2
    return wide


def with_area(points: Points, triangles: Triangles) -> Triangles:
    """The triangles that are not degenerate: those wide enough to have a normal."""
    return triangles.compress(has_area(points, triangles), axis=0)


def edge_uses(triangles: Triangles) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each edge, how many triangles traverse it in one direction, and how many in the other."""
    start = triangles.astype(np.int64).ravel()
    end = np.roll(triangles, -1, axis=1).astype(np.int64).ravel()
    keys = np.minimum(start, end) << 32 | np.maximum(start, end)
    edges, edge = np.unique(keys, return_inverse=True)
    up, down = (np.bincount(edge[way], minlength=len(edges)) for way in (start < end, start > end))
    return up, down


def unmatched_edges(triangles: Triangles) -> int:
    """How many edges are not traversed equally often in each direction.

    A closed mesh with consistent winding has none.
    """
    up, down = edge_uses(triangles)
    return int(np.count_nonzero(up != down))
