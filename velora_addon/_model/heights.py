"""Rasterises the upper surface of a mesh into a grid of heights."""

import numpy as np

from .spatial import Array

_ON_EDGE = 1e-9
# A triangle whose bounding box has this many grid nodes is quicker to do on its own than in bulk.
_LARGE = 1000


def top_heights(points: Array, triangles: Array, low: Array, high: Array) -> Array:
    """Return the mesh's greatest z at each integer (x, y) from `low` to `high` inclusive.

    The height is minus infinity where no triangle covers the grid node.
    """
    sides = (points[:, :2] < low) @ (1, 2) + (points[:, :2] > high) @ (4, 8)
    corners = points[triangles[np.bitwise_and.reduce(sides[triangles], axis=1) == 0]]
    first = np.maximum(np.ceil(corners[..., :2].min(axis=1) - _ON_EDGE), low).astype(np.intp)
    last = np.minimum(np.floor(corners[..., :2].max(axis=1) + _ON_EDGE), high).astype(np.intp)
    widths = np.maximum(last - first + 1, 0)
    a, b, c = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    areas = b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0]
    widths[~(np.abs(areas) > _ON_EDGE)] = 0

    # Test each triangle at every grid node in its 2D bounding box, using barycentric coordinates.
    shape = high - low + 1
    heights, counts = np.full(shape, -np.inf), widths.prod(axis=1)
    for row in np.flatnonzero(counts >= _LARGE).tolist():
        (x, y), (right, top) = first[row], last[row] + 1
        found = _heights_at(
            np.arange(x, right)[:, None], np.arange(y, top), a[row], b[row], c[row], areas[row]
        )
        box = heights[x - low[0] : right - low[0], y - low[1] : top - low[1]]
        np.maximum(box, found, out=box)
    counts[counts >= _LARGE] = 0
    owners = np.repeat(np.arange(len(corners)), counts)
    places = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    x, y = first[owners].T + np.divmod(places, widths[owners, 1])
    found = _heights_at(x, y, a[owners].T, b[owners].T, c[owners].T, areas[owners])
    np.maximum.at(heights.ravel(), (x - low[0]) * shape[1] + y - low[1], found)
    return heights


def _heights_at(x: Array, y: Array, a: Array, b: Array, c: Array, areas: Array) -> Array:
    """Return the z of triangles with a corner `a` and edges `b` and `c`, or -inf outside them."""
    u = ((x - a[0]) * c[1] - (y - a[1]) * c[0]) / areas
    v = ((y - a[1]) * b[0] - (x - a[0]) * b[1]) / areas
    is_in = (u >= -_ON_EDGE) & (v >= -_ON_EDGE) & (u + v <= 1 + _ON_EDGE)
    return np.where(is_in, a[2] + u * b[2] + v * c[2], -np.inf)


def areas_along(points: Array, triangles: Array, axis: int) -> Array:
    """Return each triangle's signed area projected along an axis, negative for a back face."""
    a, b, c = np.moveaxis(points[triangles], 1, 0)
    return np.asarray(np.cross(b - a, c - a)[:, axis] / 2)


def has_two_sides(areas: Array) -> bool:
    """Return whether signed areas from `areas_along` cancel, as those of a closed mesh do."""
    return bool(abs(areas.sum()) < 1e-3 * np.abs(areas).sum())
