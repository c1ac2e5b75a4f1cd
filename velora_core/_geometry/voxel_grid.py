"""Finds which cells of a grid have their centres inside a mesh."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .mesh_data import Points, Triangles

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int64]

# How far the rays are moved off the cells' centres, in cells. Models are built on round numbers, so
# rays through the exact centres would graze faces and pass through shared edges. The offset differs
# by axis, to miss diagonals too.
_RAY_OFFSET = np.array([1.0e-6, 1.2599e-6, 1.5874e-6])
_BATCH = 1 << 15


def solid_centers(
    points: Points, triangles: Triangles, middle: _Floats, size: _Floats, counts: Sequence[int]
) -> Points:
    """The centres of the solid cells, in a grid of `counts` cells of `size` around `middle`.

    A ray along each axis votes for a cell if it crosses the mesh an odd number of times on its way
    there. Two votes win, so winding does not matter and a hole misleads only the ray through it.
    """
    half = (np.array(counts) - 1) / 2
    on_grid = (points - middle) / size + half - _RAY_OFFSET  # cell centres lie at integers
    votes = np.zeros(counts, dtype=np.uint8)
    for axis in range(3):
        order = [(axis + 1) % 3, (axis + 2) % 3, axis]
        view = votes.transpose(order)
        view += _odd_crossings(on_grid[:, order], triangles, view.shape)
    solid = votes >= 2
    centers = np.empty((np.count_nonzero(solid), 3))
    for axis, index in enumerate(np.indices(counts, sparse=True)):
        along = middle[axis] + (index - half[axis]) * size[axis]
        centers[:, axis] = np.broadcast_to(along, solid.shape)[solid]
    return centers


def _odd_crossings(points: Points, triangles: Triangles, shape: Sequence[int]) -> NDArray[np.uint8]:
    """1 for each cell with an odd number of triangles before it along the last axis.

    Each triangle is rasterised by scan lines: first into rows, then each row into columns.
    """
    rows, columns, layers = shape
    # Overflow does not change the parity.
    crossings = np.zeros(rows * columns * (layers + 1), dtype=np.uint8)
    for start in range(0, len(triangles), _BATCH):
        batch = triangles[start : start + _BATCH]
        # With their corners sorted, two triangles compute their shared edge with the same
        # arithmetic, so a ray through that edge is counted by exactly one of them.
        batch = np.take_along_axis(batch, np.argsort(points[batch, 0], axis=1), axis=1)
        a, b, c = points[batch.T]
        for triangle, row in _integers_between(a[:, 0], c[:, 0], rows):
            first, second, third = a[triangle], b[triangle], c[triangle]
            early = (row < second[:, 0])[:, None]
            one = _cut(first, third, row)
            other = _cut(np.where(early, first, second), np.where(early, second, third), row)
            low, high = np.minimum(one[:, 0], other[:, 0]), np.maximum(one[:, 0], other[:, 0])
            for span, column in _integers_between(low, high, columns):
                layer = _ceiling(_cut(one[span], other[span], column)[:, 0], layers)
                np.add.at(
                    crossings, (row[span] * columns + column) * (layers + 1) + layer, np.uint8(1)
                )
    before = np.cumsum(crossings.reshape(rows, columns, -1)[:, :, :-1], axis=2, dtype=np.uint8)
    return before & np.uint8(1)


def _cut(start: _Floats, end: _Floats, at: _Ints) -> _Floats:
    """The other coordinates of each segment, where its first coordinate is `at`."""
    share = (at - start[:, 0]) / (end[:, 0] - start[:, 0])
    cut: _Floats = start[:, 1:] + (end[:, 1:] - start[:, 1:]) * share[:, None]
    return cut


def _ceiling(values: _Floats, limit: int) -> _Ints:
    whole: _Ints = np.clip(np.ceil(values), 0, limit).astype(np.int64)
    return whole


def _integers_between(low: _Floats, high: _Floats, limit: int) -> Iterator[tuple[_Ints, _Ints]]:
    """Batches of (i, n), for every n in `range(limit)` with `low[i] <= n < high[i]`."""
    stop = _ceiling(high, limit)
    ends = np.cumsum(stop - _ceiling(low, limit))
    total = int(ends[-1])
    for start in range(0, total, _BATCH):
        places = np.arange(start, min(start + _BATCH, total), dtype=np.int64)
        owner = np.searchsorted(ends, places, side="right")
        yield owner, stop[owner] - (ends[owner] - places)
