"""Finds the mating features of a solid: the holes, teeth and profiles that other bodies engage.

They may be a tiny share of its size, like the teeth of a large gear, and still decide how it moves.
The dents of a rock or the panels of a crate do not.
"""

import math
from typing import NamedTuple

import numpy as np

from .._base.array_math import Array, cross, dot, unit
from .shells import Shells, area_vectors, concave_edges

# Rays are cast from at most this many triangles.
_RAY_TRIANGLES = 384
# Besides the normal, four rays are cast at this slope to it. They find the far side of a tooth gap
# whose flanks lean apart.
_RAY_SLOPE = 0.5
# Two triangles face each other across a hollow if their normals are over 107 degrees apart.
_FACING_COSINE = -0.3
# A hollow is a groove, and not a pit, if it runs on both ways for this many times its width.
_GROOVE_LENGTH = 2.0
# A triangle is the flank of a tooth if the groove before it and the solid behind it differ in width
# by less than this factor, and the groove is narrower than this fraction of the mesh's size.
_TOOTH_RATIO, _WIDEST_TOOTH_GAP = 3.0, 0.25
# A mesh has teeth if flanks have the first fraction of its area, or the second of its triangles.
# Those of a gear cut from sheet have little area.
_TOOTH_AREA, _TOOTH_TRIANGLES = 0.04, 0.1
# A mesh has a profile if this fraction of its concave edges, weighted by length and angle, lie
# within 8 degrees of one direction.
_PROFILE_SHARE, _PARALLEL_COSINE = 0.8, 0.99
# A profile's concave edges turn by at least this much in all, in radians, so that one shallow
# crease does not count.
_PROFILE_TURN = 1.0
# The width of the hollows, or of the walls, is the one that this fraction of the area falls below.
_NARROW_SHARE = 0.25
# As a fraction of the mesh's size: the least width that hollows and walls are taken to have.
_NARROWEST = 0.01


class Features(NamedTuple):
    has_hole: bool  # one that goes right through
    has_teeth: bool
    has_profile: bool  # it is a concave outline, extruded
    width: float  # of its narrow hollows, or its size if it has no mating feature
    wall: float  # the thickness of its thin parts

    @property
    def has_any(self) -> bool:
        return self.has_hole or self.has_teeth or self.has_profile


class _Hollows(NamedTuple):
    """What rays from a sample of the triangles find."""

    areas: Array  # the share of the mesh's area that each triangle stands for
    gaps: Array  # the width of the air before it
    grooves: Array  # the same where that air is a groove, and elsewhere infinite
    walls: Array  # the thickness of the solid behind it


def find_features(shells: Shells, size: float, epsilon: float) -> Features:
    if not shells.solid_count:
        return Features(False, False, False, size, size)
    areas, gaps, grooves, walls = _measure_hollows(shells, epsilon)
    is_flank = (grooves < _TOOTH_RATIO * walls) & (walls < _TOOTH_RATIO * grooves)
    is_flank &= grooves < _WIDEST_TOOTH_GAP * size
    found = Features(
        _has_hole(shells),
        math.fsum(areas[is_flank].data) > _TOOTH_AREA or bool(is_flank.mean() > _TOOTH_TRIANGLES),
        _has_profile(shells),
        size,
        _narrow(walls, areas, size),
    )
    return found._replace(width=_narrow(gaps, areas, size)) if found.has_any else found


def _narrow(widths: Array, areas: Array, size: float) -> float:
    """A low quantile, weighted by area, of the widths that are under `size`."""
    rows = np.argsort(widths, kind="stable")[: np.count_nonzero(widths < size)]
    if not len(rows):
        return size
    passed = np.cumsum(areas[rows])
    width = float(widths[rows[np.searchsorted(passed, _NARROW_SHARE * passed[-1])]])
    return max(width, _NARROWEST * size)


def _measure_hollows(shells: Shells, epsilon: float) -> _Hollows:
    triangles = shells.triangles[: shells.solid_count]
    vectors = area_vectors(shells.points, triangles)
    areas = np.sqrt(dot(vectors, vectors))
    count = min(len(triangles), _RAY_TRIANGLES)
    # One triangle from each of `count` equal runs. A fixed stride could keep in step with the rows
    # of a regular mesh, so its place in the run follows the golden ratio.
    places = np.arange(count) + np.arange(count) * 0.6180339887 % 1
    rows = (places * len(triangles) / count).astype(np.intp) if count < len(areas) else slice(None)
    a, b, c = shells.points[triangles[rows].T]
    centers, normals, along = (a + b + c) / 3, unit(vectors[rows]), unit(b - a)
    sideways = _RAY_SLOPE * np.stack([0 * along, along, -along, *[cross(normals, along)] * 2])
    sideways[4] *= -1
    surface = shells.surface(epsilon)
    rays = unit(normals + sideways)
    cast = surface.cast_rays(np.tile(centers, (5, 1)), rays.reshape(-1, 3), False)
    gaps, hits = (np.reshape(each, (5, -1)) for each in cast)
    walls = np.array(surface.cast_rays(centers, -normals, True)[0])

    opposite = unit(area_vectors(shells.points, shells.triangles[hits.ravel()])).reshape(rays.shape)
    is_facing = (gaps < 1e300) & (dot(opposite, normals) < _FACING_COSINE)
    is_facing &= shells.labels[hits] == shells.labels[: len(triangles)][rows]
    faced = np.flatnonzero(is_facing.any(axis=0))
    nearest = np.where(is_facing, gaps, np.inf).argmin(axis=0)[faced], faced
    middles = centers[faced] + rays[nearest] * gaps[nearest][:, None] / 2
    runs = unit(cross(normals[faced], opposite[nearest]))
    lengths = np.minimum(*(surface.cast_rays(middles, way, False)[0] for way in (runs, -runs)))
    is_groove = (lengths > _GROOVE_LENGTH * gaps[nearest]) & runs.any(axis=1)
    grooves = np.full(count, np.inf)
    grooves[faced[is_groove]] = gaps[nearest][is_groove]

    shares = areas[rows] * (len(areas) / count / math.fsum(areas.data))
    return _Hollows(shares, gaps.min(axis=0), grooves, walls)


def _has_hole(shells: Shells) -> bool:
    """Whether a shell's Euler characteristic V - E + F, which is 2 less 2 for each hole, is 0 or
    less. A closed triangle mesh has E = 3 F / 2.
    """
    labels = shells.labels[: shells.solid_count]
    by_vertex = np.full(len(shells.points), -1)
    by_vertex[shells.triangles[: shells.solid_count]] = labels[:, None]
    faces = np.bincount(labels)
    vertices = np.bincount(by_vertex[by_vertex >= 0], minlength=len(faces))
    return bool(((faces > 0) & (2 * vertices <= faces)).any())


def _has_profile(shells: Shells) -> bool:
    edges, angles = concave_edges(shells)
    if not len(edges):
        return False
    weights, directions = np.sqrt(dot(edges, edges)) * angles, unit(edges)
    is_parallel = np.abs(dot(directions, directions[weights.argmax()])) > _PARALLEL_COSINE
    is_most = math.fsum(weights[is_parallel].data) > _PROFILE_SHARE * math.fsum(weights.data)
    return is_most and math.fsum(angles[is_parallel].data) > _PROFILE_TURN
