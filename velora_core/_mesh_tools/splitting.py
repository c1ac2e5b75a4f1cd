"""Splits the most concave piece until all are nearly convex, then merges needless splits."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from .._geometry.mesh_data import Points
from ..kernel.bindings.decomposition import Fragment, convex_hull

# A part with more vertices than this is curved, and never merges into an exact hull.
MAX_MERGE_CORNERS = 100
# Two parts merge if their joint hull exceeds their summed volume and area by at most this fraction.
_MERGE_TOLERANCE = 1e-4
# A fragment is left as it is after this many cuts in a row that leave nothing on one side.
_MAX_STALLS = 8


class Part(NamedTuple):
    corners: Points
    gap: float
    shell: int


class _Candidate(NamedTuple):
    priority: float
    order: int  # breaks ties
    fragment: Fragment
    shell: int
    is_whole: bool
    stalls: int  # how many cuts in a row have left nothing on one side


def split(wholes: list[Fragment], tolerance: float, stages: list[tuple[int, float]]) -> list[Part]:
    """Split each shell's whole fragment until its parts are within `tolerance`.

    Each stage has the most parts that it may reach, and the least gap that it splits.
    """
    parts: list[Part] = []
    queue: list[_Candidate] = []
    counter = count()

    def classify(fragment: Fragment, shell: int, stalls: int) -> None:
        is_stuck = stalls == _MAX_STALLS
        gap, covers_flat_face, is_whole = fragment.evaluate(not is_stuck)
        if gap <= tolerance and not covers_flat_face and not is_whole:
            gap, covers_flat_face, is_whole = fragment.evaluate(False)
        if is_stuck or (gap <= tolerance and not covers_flat_face):
            parts.append(Part(np.array(fragment.corners()), gap, shell))
        else:
            candidate = _Candidate(-gap, next(counter), fragment, shell, is_whole, stalls)
            heapq.heappush(queue, candidate)

    for shell, whole in enumerate(wholes):
        classify(whole, shell, 0)
    for max_parts, least_gap in stages:
        while queue and len(parts) + len(queue) < max_parts and -queue[0].priority >= least_gap:
            worst = heapq.heappop(queue)
            halves = worst.fragment.halves()
            for half in halves:
                classify(half, worst.shell, worst.stalls + 1 if len(halves) == 1 else 0)
    for left in sorted(queue):
        gap = -left.priority if left.is_whole else left.fragment.evaluate(False)[0]
        parts.append(Part(np.array(left.fragment.corners()), gap, left.shell))
    return parts


def merge_convex(parts: list[Part], epsilon: float) -> list[Part]:
    """Two parts of a shell become one wherever together they are convex."""
    done = [part for part in parts if len(part.corners) > MAX_MERGE_CORNERS]
    pending = [part for part in parts if len(part.corners) <= MAX_MERGE_CORNERS]
    if len(pending) < 2:
        return parts
    # Flat parts have no volume, so areas are compared too.
    measures = np.array([convex_hull(part.corners, epsilon)[1:] for part in pending])
    low = np.array([part.corners.min(axis=0) for part in pending]) - 4 * epsilon
    high = np.array([part.corners.max(axis=0) for part in pending]) + 4 * epsilon
    shells = np.array([part.shell for part in pending])
    for row, part in enumerate(pending):
        near = (low <= high[row]).all(axis=1) & (high >= low[row]).all(axis=1)
        near &= shells == part.shell
        for other in np.flatnonzero(near[row + 1 :]) + row + 1:
            both = np.concatenate([part.corners, pending[other].corners])
            corners, volume, area = convex_hull(both, epsilon)
            most_volume, most_area = (measures[row] + measures[other]) * (1 + _MERGE_TOLERANCE)
            if volume <= most_volume + area * epsilon / 4 and area <= most_area:
                gap = max(part.gap, pending[other].gap)
                pending[other] = Part(np.array(corners), gap, part.shell)
                measures[other] = volume, area
                low[other] = np.minimum(low[row], low[other])
                high[other] = np.maximum(high[row], high[other])
                break
        else:
            done.append(part)
    return done
