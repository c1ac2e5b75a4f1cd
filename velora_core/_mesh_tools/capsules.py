"""Fits a bent tube of round wire with capsules along its inside, and hulls along its outside.

Linked rings touch on the inside of their bends. There capsules are smooth across the wire, whereas
hulls would rest ridge on ridge and rock. The hulls keep the outside exact, so that a ring rolls and
lies as its mesh would.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._base.array_math import Array, arctan2, cross, dot, unit
from .._geometry.mesh_data import Points
from ..kernel.bindings.decomposition import Surface
from .splitting import Part
from .tubes import Tube

# A section is round if, once its ellipse is scaled to a circle, its sides are at least this
# fraction as far from its centre as its farthest vertex. A hexagon has 0.87, and a square 0.71.
_ROUNDNESS = 0.83
# The greatest ratio of the axes of a round section.
_MAX_ASPECT = 3.0
# A tube must be round for this fraction of its length, and bend by this many radians in all.
_ROUND_SHARE, _LEAST_BEND = 0.5, 1.5
# A section where the tube bends by fewer radians is straight, and has no inside.
_STRAIGHT = 1e-3
# The sections may sweep this many times the mesh's volume. A hollow pipe's sweep far more.
_MAX_SWEPT_VOLUME = 1.25
# In an oval section a capsule moves towards the inside, while it loses less radius than that
# distance over this. The factor is large enough to keep it in the middle of a hexagon.
_RADIUS_WEIGHT = 1.3
# Values that differ by less than this fraction are equal but for the mesh's rounding.
_TIE = 1e-3
# The rest are in wire radii. The centre line may leave a capsule's axis, and a hull's, this far.
# Finer capsules would multiply the contacts between two links.
_CAPSULE_SAG, _HULL_SAG = 0.08, 0.15
# A vertex on the inside of a bend is left out of the hulls if it is this near a capsule.
_CAPSULE_REACH = 0.2
# A hull that stands off the mesh by more than the first is trimmed. With more than the second, the
# mesh is no tube.
_TRIMMED_GAP, _MAX_GAP = 0.03, 0.35


class Capsule(NamedTuple):
    start: Array
    end: Array
    radius: float


class _Circles(NamedTuple):
    """For each section, a circle inside it."""

    centers: Points
    radii: Array  # 0 where the section takes no capsule
    inwards: Points  # towards the centre of the bend, or zero


def fit_tube(
    tube: Tube, surface: Surface, volume: float, max_parts: int
) -> tuple[list[Part], list[Capsule]] | None:
    """None if the tube is not bent, round and solid, or needs more than `max_parts`."""
    circles = _inscribed_circles(tube, volume) if len(tube.sections) > 3 else None
    if circles is None:
        return None
    count = len(tube.sections)
    ends = _farthest(circles.centers) if tube.is_closed else np.zeros(1, dtype=np.intp)
    rows, corners = (ends[0] + np.arange(count + tube.is_closed)) % count, ends - ends[0]
    centers, radii = circles.centers[rows], circles.radii[rows]
    wire = float(np.median(radii[radii > 0]))
    has_capsule = (radii[:-1] > 0) & (radii[1:] > 0)
    capsules = [
        _capsule(centers[first : last + 1], radii[first : last + 1])
        for first, last in _runs(centers, radii, has_capsule, corners, _CAPSULE_SAG * wire)
        if has_capsule[first]
    ]
    runs = _runs(centers, radii, has_capsule, corners, _HULL_SAG * wire)
    if len(capsules) + len(runs) > max_parts:
        return None
    outsides = _outsides(tube, circles)
    parts = []
    for first, last in runs:
        rest = np.concatenate([outsides[row] for row in rows[first + 1 : last + 1]])
        joined = surface.joined(outsides[rows[first]], rest, _MAX_GAP * wire)
        if joined is None:
            return None
        hull, gap = np.array(joined[0]), joined[1]
        if gap > _TRIMMED_GAP * wire:
            hull = np.array(surface.trimmed(hull, _TRIMMED_GAP * wire / 2, 2 * gap))
        if len(hull):
            parts.append(Part(hull, gap, 0))
    return parts, capsules


def _inscribed_circles(tube: Tube, volume: float) -> _Circles | None:
    centers = np.array([section.mean(axis=0) for section in tube.sections])
    steps = np.roll(centers, -1, axis=0) - centers
    if not tube.is_closed:
        steps[-1] = 0
    lengths, after = np.sqrt(dot(steps, steps)), unit(steps)
    before = np.roll(after, 1, axis=0)
    bends = np.sqrt(dot(after - before, after - before))
    bends[(lengths == 0) | (np.roll(lengths, 1) == 0)] = 0
    inwards = unit(after - before) * (bends > _STRAIGHT)[:, None]

    rows = np.flatnonzero([len(section) == tube.sides for section in tube.sections])
    offsets = np.array([tube.sections[row] for row in rows]) - centers[rows, None]
    tangents = unit(after + before)[rows]
    across = np.where(inwards[rows].any(axis=1)[:, None], inwards[rows], offsets[:, 0])
    up = unit(cross(tangents, across))
    # A section at a bend is a mitre, which is wider than the tube on either side of it.
    narrowing = np.sqrt(np.maximum(1 - bends[rows] ** 2 / 4, 0))
    x = dot(offsets, cross(up, tangents)[:, None]) * narrowing[:, None]
    y = dot(offsets, up[:, None])
    areas, radii, shifts = np.zeros((3, len(centers)))
    areas[rows], radii[rows], shifts[rows] = _fit_polygons(x, y, bends[rows] > _STRAIGHT)

    spans = (lengths + np.roll(lengths, 1)) / 2
    is_tube = (
        math.fsum(spans[radii > 0].data) > _ROUND_SHARE * math.fsum(spans.data)
        and math.fsum(bends[radii > 0].data) > _LEAST_BEND
        and math.fsum((areas * spans).data) < _MAX_SWEPT_VOLUME * volume
    )
    if not tube.is_closed:  # a capsule's round end must not pass the tube's end
        along = np.cumsum(lengths) - lengths
        radii[np.minimum(along, along[-1] - along) < radii] = 0
    if not is_tube or not radii.any():
        return None
    return _Circles(centers + inwards * shifts[:, None], radii, inwards)


def _fit_polygons(x: Array, y: Array, is_bent: Array) -> tuple[Array, Array, Array]:
    """For polygons around the origin: the area, and the radius and x of a circle inside each.

    The radius is 0 if the polygon is not round.
    """
    order = np.argsort(arctan2(y, x), axis=1, kind="stable")
    x, y = np.take_along_axis(x, order, 1), np.take_along_axis(y, order, 1)
    dx, dy = np.roll(x, -1, axis=1) - x, np.roll(y, -1, axis=1) - y
    doubled_areas = x * dy - y * dx
    sides = np.maximum(np.sqrt(dx * dx + dy * dy), 1e-150)
    distances, slopes = doubled_areas / sides, dy / sides

    # With the covariance C of the vertices, sqrt(v^T C^-1 v) is the length of v after the ellipse
    # is scaled to a circle. Areas are scaled by 1 / sqrt(det C).
    xx, xy, yy = ((a * b).mean(axis=1, keepdims=True) for a, b in ((x, x), (x, y), (y, y)))
    determinant = np.maximum(xx * yy - xy * xy, 1e-300)

    def scaled_length(u: Array, v: Array) -> Array:
        return np.asarray(np.sqrt(np.abs(yy * u * u - 2 * xy * u * v + xx * v * v) / determinant))

    heights = doubled_areas / np.sqrt(determinant) / np.maximum(scaled_length(dx, dy), 1e-150)
    is_round = heights.min(axis=1) > _ROUNDNESS * scaled_length(x, y).max(axis=1)
    is_round &= _MAX_ASPECT * distances.min(axis=1) > np.sqrt(x * x + y * y).max(axis=1)

    trials = (x.max(axis=1) * is_bent)[:, None] * (np.arange(48) / 64)
    radii = (distances[:, None] - trials[..., None] * slopes[:, None]).min(axis=2)
    best = np.arange(len(x)), (trials + _RADIUS_WEIGHT * radii).argmax(axis=1)
    return doubled_areas.sum(axis=1) / 2, radii[best] * is_round, trials[best] * is_round


def _deviations(centers: Points) -> Points:
    """The offset of each point from the segment between the first and the last."""
    offsets, chord = centers - centers[0], centers[-1] - centers[0]
    fractions = np.clip(dot(offsets, chord) / max(float(dot(chord, chord)), 1e-300), 0, 1)
    return np.asarray(offsets - fractions[:, None] * chord)


def _runs(
    centers: Points, radii: Array, kinds: Array, corners: Array, sag: float
) -> list[tuple[int, int]]:
    """Divide a row of sections into runs that are straight and even to within `sag`.

    A run is split at its farthest section (Douglas and Peucker, 1973), and at all that tie with it.
    The runs are then as symmetric as the tube, or a chain would not hang straight. Runs also end at
    `corners`, and a step between sections whose `kinds` is False is a run by itself.
    """
    bare = np.flatnonzero(~kinds)
    pending = list(pairwise(np.unique([0, len(centers) - 1, *corners, *bare, *bare + 1]).tolist()))
    runs = []
    while pending:
        first, last = pending.pop()
        offsets = _deviations(centers[first : last + 1])
        steps = radii[first : last + 1] - (radii[first] + radii[last]) / 2
        errors = np.maximum(np.sqrt(dot(offsets, offsets)), 2 * np.abs(steps))
        if last == first + 1 or errors.max() <= sag:
            runs.append((first, last))
            continue
        # A taper is worst at its ends, so it is halved.
        inner = errors[1:-1] if errors[1:-1].max() > errors[0] else -np.abs(steps[1:-1])
        splits = first + 1 + np.flatnonzero(inner >= inner.max() - _TIE * sag)
        pending += pairwise([first, *splits.tolist(), last])
    return sorted(runs)


def _farthest(centers: Points) -> Array:
    """The sections at the two ends of a closed tube. For a circle, the one furthest along x."""
    offsets = centers - centers.mean(axis=0)
    distances = dot(offsets, offsets)
    rows = np.flatnonzero(distances >= (1 - _TIE) * distances.max())
    return rows if len(rows) < len(centers) / 2 else offsets[:, 0].argmax(keepdims=True)


def _capsule(centers: Points, radii: Array) -> Capsule:
    """The capsule inside a run: halfway between its chord and its arc, and thinner by as much."""
    offsets = _deviations(centers)
    half = offsets[dot(offsets, offsets).argmax()] / 2
    radius = float(radii.min()) - math.sqrt(dot(half, half))
    return Capsule(centers[0] + half, centers[-1] + half, radius)


def _outsides(tube: Tube, circles: _Circles) -> list[Points]:
    """The vertices of each section that its capsules do not stand for."""
    radii = circles.radii
    has_capsules = (radii > 0) & (np.roll(radii, 1) > 0) & (np.roll(radii, -1) > 0)
    outsides = []
    for section, center, radius, inward in zip(
        tube.sections, circles.centers, radii * has_capsules, circles.inwards, strict=True
    ):
        offsets = section - center
        is_near = dot(offsets, offsets) < ((1 + _CAPSULE_REACH) * radius) ** 2
        outsides.append(section[~(is_near & (dot(offsets, inward) > 0.05 * radius))])
    return outsides
