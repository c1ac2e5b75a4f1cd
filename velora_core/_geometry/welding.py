"""Joins vertices that nearly coincide, such as the two sides of a UV seam."""

import numpy as np
from numpy.typing import NDArray

from .._base import checks as check
from .mesh_data import (
    Points,
    Triangles,
    hashed,
    unmatched_edges,
    used_points,
    weld,
    without_collapsed,
)

_Rows = NDArray[np.intp]

# Of the longest side: about ten times the rounding error of single precision.
_DEFAULT_TOLERANCE = 1e-6
# Bounds the work when a tolerance is so large that crowds of vertices share a cell.
_MOST_NEIGHBORS = 64


def close_seams(
    points: Points, triangles: Triangles, tolerance: object
) -> tuple[Points, Triangles]:
    """Weld vertices within `tolerance` of each other, and drop what collapses or is unused."""
    reach = None if tolerance is None else check.not_negative(tolerance, "weld_tolerance")
    points, triangles = used_points(*weld(points, triangles))
    # A mesh that is closed already keeps its finest details, unless a tolerance was asked for.
    if reach == 0 or not len(triangles) or (reach is None and not unmatched_edges(triangles)):
        return points, triangles
    if reach is None:
        reach = _DEFAULT_TOLERANCE * float((points.max(axis=0) - points.min(axis=0)).max())
    joined = _leaders(points, reach).astype(np.int32)[triangles]
    return used_points(points, without_collapsed(joined))


def _leaders(points: Points, reach: float) -> _Rows:
    """For each point, the first that it is linked to by steps no longer than `reach`."""
    leaders = np.arange(len(points))
    offsets = points - points.min(axis=0)
    cell = max(4.01 * reach, 1e-12 * float(offsets.max()))
    # One grid would part neighbours on either side of a grid line. Of four, each shifted by a
    # quarter of a cell, an axis can part them in only one, so they share a cell in at least one.
    for shift in (0.0, 0.25, 0.5, 0.75):
        keys = hashed((offsets / cell + shift).astype(np.uint64))
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        places = np.arange(len(points))
        for gap in range(1, _MOST_NEIGHBORS + 1):
            places = places[places + gap < len(points)]
            places = places[keys[places] == keys[places + gap]]
            if not len(places):
                break
            a, b = order[places], order[places + gap]
            apart = leaders[a] != leaders[b]
            a, b = a[apart], b[apart]
            x, y, z = (points[a] - points[b]).T
            near = x * x + y * y + z * z <= reach * reach
            leaders = linked(leaders, a[near], b[near])
    return leaders


def linked(leaders: _Rows, a: _Rows, b: _Rows) -> _Rows:
    """Merge the group of each of `a` with that of its partner in `b`."""
    while (apart := leaders[a] != leaders[b]).any():
        a, b = leaders[a[apart]], leaders[b[apart]]
        np.minimum.at(leaders, np.maximum(a, b), np.minimum(a, b))
        while ((above := leaders[leaders]) != leaders).any():
            leaders = above
    return leaders
