"""Cuts the worst piece in two until all are nearly convex, then joins what needed no cut."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from .._geometry.mesh_data import Points
from ..kernel.bindings.decomposition import Fragment, Surface, convex_hull

# Parts with more corners than this are curved, and two of them never make an exact hull.
_JOINABLE_CORNERS = 100
# Share of their volume by which the hull of two parts may exceed them, and still be exact.
_JOIN_SLACK = 1e-4


class Part(NamedTuple):
    corners: Points
    gap: float
    shell: int


class _Waiting(NamedTuple):
    urgency: float
    arrival: int  # breaks ties
    fragment: Fragment
    shell: int
    is_whole: bool


def split(surfaces: list[Surface], tolerance: float, most: int) -> list[Part]:
    parts: list[Part] = []
    waiting: list[_Waiting] = []
    arrivals = count()

    def admit(fragment: Fragment, shell: int) -> None:
        gap, buries_flat, is_whole = fragment.evaluate(True)
        if gap <= tolerance and not buries_flat and not is_whole:
            gap, buries_flat, is_whole = fragment.evaluate(False)
        if gap <= tolerance and not buries_flat:
            parts.append(Part(np.array(fragment.corners()), gap, shell))
        else:
            heapq.heappush(waiting, _Waiting(-gap, next(arrivals), fragment, shell, is_whole))

    for shell, surface in enumerate(surfaces):
        admit(surface.whole(tolerance), shell)
    # A cut may leave nothing on one side, so the cuts are counted as well as the parts.
    for _ in range(2 * most):
        if not waiting or len(parts) + len(waiting) >= most:
            break
        worst = heapq.heappop(waiting)
        for half in worst.fragment.halves():
            admit(half, worst.shell)
    for left in sorted(waiting):
        gap = -left.urgency if left.is_whole else left.fragment.evaluate(False)[0]
        parts.append(Part(np.array(left.fragment.corners()), gap, left.shell))
    return parts


def joined(parts: list[Part], noise: float) -> list[Part]:
    """Two parts of a shell become one wherever together they are convex."""
    done = [part for part in parts if len(part.corners) > _JOINABLE_CORNERS]
    pending = [part for part in parts if len(part.corners) <= _JOINABLE_CORNERS]
    if len(pending) < 2:
        return parts
    # Flat parts have no volume to tell by, so area is compared too.
    measures = np.array([convex_hull(part.corners, noise)[1:] for part in pending])
    low = np.array([part.corners.min(axis=0) for part in pending]) - 4 * noise
    high = np.array([part.corners.max(axis=0) for part in pending]) + 4 * noise
    shells = np.array([part.shell for part in pending])
    for row, part in enumerate(pending):
        near = (low <= high[row]).all(axis=1) & (high >= low[row]).all(axis=1)
        near &= shells == part.shell
        for other in np.flatnonzero(near[row + 1 :]) + row + 1:
            both = np.concatenate([part.corners, pending[other].corners])
            corners, volume, area = convex_hull(both, noise)
            most_volume, most_area = (measures[row] + measures[other]) * (1 + _JOIN_SLACK)
            if volume <= most_volume + area * noise / 4 and area <= most_area:
                gap = max(part.gap, pending[other].gap)
                pending[other] = Part(np.array(corners), gap, part.shell)
                measures[other] = volume, area
                low[other] = np.minimum(low[row], low[other])
                high[other] = np.maximum(high[row], high[other])
                break
        else:
            done.append(part)
    return done
