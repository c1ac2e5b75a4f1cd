"""Checks and welds the arrays that hulls and meshes are made from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._checks import LARGEST
from ._errors import InvalidMeshError

Points = NDArray[np.float64]
Triangles = NDArray[np.int32]

MOST_ROWS = 50_000_000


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
    usable = (np.abs(points) <= LARGEST).all(axis=1)
    if not usable.all():
        row = int(np.argmin(usable))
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
    usable = (rows >= 0) & (rows < vertex_count) & (rows == np.floor(rows))
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        raise InvalidMeshError(
            f"triangle {row} has the index {rows[row, column]}, which is out of range: "
            f"there are {vertex_count} vertices"
        )
    return np.ascontiguousarray(rows, dtype=np.int32)


def weld(points: Points, triangles: Triangles) -> tuple[Points, Triangles]:
    """Join vertices at the same position, and drop triangles that collapse."""
    order = np.lexsort(points.T)
    ordered = points[order]
    is_new = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    renumbered = np.empty(len(points), dtype=np.int32)
    renumbered[order] = np.cumsum(is_new) - 1
    welded = renumbered[triangles]
    return ordered[is_new], welded[(welded != np.roll(welded, 1, axis=1)).all(axis=1)]


def with_area(points: Points, triangles: Triangles) -> Triangles:
    """The triangles that are wide enough to have a normal."""
    first = points[triangles[:, 1]] - points[triangles[:, 0]]
    second = points[triangles[:, 2]] - points[triangles[:, 0]]
    longest = np.maximum(np.abs(first).max(axis=1), np.abs(second).max(axis=1))
    kept: Triangles = triangles[np.abs(np.cross(first, second)).max(axis=1) > 1e-9 * longest**2]
    return kept


def unmatched_edges(triangles: Triangles) -> int:
    """How many edges lack a twin that runs the other way. A closed, evenly wound mesh has none."""
    start = triangles.astype(np.int64).ravel()
    end = np.roll(triangles, -1, axis=1).astype(np.int64).ravel()
    _, edge = np.unique(np.minimum(start, end) << 32 | np.maximum(start, end), return_inverse=True)
    return int(np.count_nonzero(np.bincount(edge, weights=np.sign(end - start))))
