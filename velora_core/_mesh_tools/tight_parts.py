"""Tight decomposition: parts that keep a mesh's mating features, and stay inside its surface.

Tubes get capsules. Other solids are split along their concave edges. The parts are then merged
wherever their joint hull fits as well, and trimmed where they stand outside the mesh.
"""

import numpy as np

from .._base.array_math import dot, unit
from ..kernel.bindings.decomposition import Surface, convex_hull
from .capsules import Capsule, fit_tube
from .features import Features
from .shells import Shells
from .splitting import MAX_MERGE_CORNERS, Part, merge_convex, split
from .tubes import find_tube

# Beyond this many parts only teeth and profiles are split further, and only where the gap is more
# than this many tolerances. A doubly curved mesh would otherwise use every part that it may.
_USUAL_PARTS, _COARSE_GAP = 128, 4.0
# A part is a sliver if it is thinner than this fraction of the parts' upper quartile.
_SLIVER_WIDTH = 0.25
# A sliver may be widened towards this many neighbours.
_SLIVER_NEIGHBORS = 4
# The rest are in tolerances. A part with no wider gap is exact, and merging keeps it so.
_EXACT_GAP = 0.02
# A part is trimmed where it stands outside the mesh by more than this.
_TRIM_SLACK = 0.05
# Trimming may remove a layer this many times as thick as the part's gap, or as the tolerance.
_TRIM_DEPTH = 3.0


def tight_parts(
    shells: list[Shells], features: Features, tolerance: float, epsilon: float, max_parts: int
) -> tuple[list[Part], list[Capsule]]:
    """`tolerance` is a length."""
    parts: list[Part] = []
    capsules: list[Capsule] = []
    surfaces: list[Surface] = []
    are_solid: list[bool] = []
    for index, shell in enumerate(shells):
        surface, is_solid = shell.surface(epsilon), shell.solid_count == len(shell.triangles)
        # Each other shell needs at least one part.
        room = max_parts - len(parts) - len(capsules) - len(surfaces) - (len(shells) - 1 - index)
        tube = find_tube(shell.points, shell.triangles) if is_solid else None
        if fitted := tube and fit_tube(tube, surface, shell.volume(), room):
            parts += fitted[0]
            capsules += fitted[1]
        else:
            surfaces.append(surface)
            are_solid.append(is_solid)

    room = max_parts - len(parts) - len(capsules)
    stages = [(min(room, _USUAL_PARTS + len(surfaces) - 1), 0.0)]
    if features.has_teeth or features.has_profile:
        stages.append((room, _COARSE_GAP * tolerance))
    wholes = [each.whole(tolerance, solid) for each, solid in zip(surfaces, are_solid, strict=True)]
    pieces = split(wholes, tolerance, stages)
    for index, surface in enumerate(surfaces):
        own = [piece for piece in pieces if piece.shell == index]
        if are_solid[index]:
            own = _widened(_merged(own, surface, tolerance, epsilon), surface, tolerance)
            parts += _trimmed(own, surface, tolerance)
        else:
            parts += merge_convex(own, epsilon)
    return parts, capsules


def _merged(parts: list[Part], surface: Surface, tolerance: float, epsilon: float) -> list[Part]:
    """Each part, the largest first, takes in the neighbours that leave its gap no worse.

    The joint hull may overlap other parts. So the wedges between a gear's teeth become one disc.
    """
    if len(parts) < 2:
        return parts
    parts = sorted(parts, key=lambda part: -convex_hull(part.corners, epsilon)[1])
    low = np.array([part.corners.min(axis=0) for part in parts]) - 4 * epsilon
    high = np.array([part.corners.max(axis=0) for part in parts]) + 4 * epsilon
    is_left = np.array([len(part.corners) <= MAX_MERGE_CORNERS for part in parts])
    exact = max(_EXACT_GAP * tolerance, 2 * epsilon)
    merged = [part for part, is_small in zip(parts, is_left, strict=True) if not is_small]
    for row, part in enumerate(parts):
        if not is_left[row]:
            continue
        is_left[row] = False
        # A hull that is too wide stays so as the part grows, so each neighbour is tried only once.
        is_untried = is_left.copy()
        while (
            near := np.flatnonzero(is_untried & ((low <= high[row]) & (high >= low[row])).all(1))
        ).size:
            is_untried[near] = False
            for other in near:
                gaps = part.gap, parts[other].gap
                limit = max(*gaps, tolerance if min(gaps) > exact else exact)
                # One part that could not be split must not spread its gap to the others.
                limit = min(limit, _COARSE_GAP * tolerance)
                if joined := surface.joined(part.corners, parts[other].corners, limit):
                    part = Part(np.array(joined[0]), max(joined[1], *gaps), part.shell)
                    is_left[other] = False
                    low[row] = np.minimum(low[row], low[other])
                    high[row] = np.maximum(high[row], high[other])
        merged.append(part)
    return merged


def _widened(parts: list[Part], surface: Surface, tolerance: float) -> list[Part]:
    """Extend slivers into the solid beside them.

    The step's tolerances scale with a part's thickness, so one sliver makes its body costly.
    """
    widths = np.array([surface.width(part.corners) for part in parts])
    thicknesses = np.sqrt(dot(widths, widths))
    wanted = _SLIVER_WIDTH * float(np.quantile(thicknesses, 0.75))
    centers = np.array([part.corners.mean(axis=0) for part in parts])
    widened = list(parts)
    for row in np.flatnonzero(thicknesses < wanted):
        offsets = centers - centers[row]
        nearest = np.argsort(dot(offsets, offsets), kind="stable")[1 : _SLIVER_NEIGHBORS + 1]
        # A new vertex across the sliver, or else on the way to a neighbour's centre.
        across = unit(widths[row])
        steps = np.array([across, -across, *unit(offsets[nearest])])
        steps = steps[np.abs(dot(steps, across)) > 0.2]
        steps *= 2 * wanted / np.abs(dot(steps, across))[:, None]
        part = parts[row]
        limit = max(part.gap, _TRIM_SLACK * tolerance)
        for step in np.concatenate([steps, steps / 2, steps / 4]):
            if joined := surface.joined(part.corners, (centers[row] + step)[None], limit):
                widened[row] = part._replace(corners=np.array(joined[0]))
                break
    return widened


def _trimmed(parts: list[Part], surface: Surface, tolerance: float) -> list[Part]:
    trimmed = []
    for part in parts:
        most = _TRIM_DEPTH * max(part.gap, tolerance)
        if corners := surface.trimmed(part.corners, _TRIM_SLACK * tolerance, most):
            trimmed.append(part._replace(corners=np.array(corners)))
    return trimmed or parts
