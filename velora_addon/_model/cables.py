"""Cables as plain data. Each is a row of capsules, which lie along their local up axes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from . import spatial
from .spatial import Array

# For one object. Every segment is a body and a joint.
MAX_SEGMENTS = 5000
# What holds an end: a value of its Start or End setting, or the session_uid of an object.
Holder = Literal["AUTO", "WORLD", "FREE"] | int

# The automatic length of a segment is this many thicknesses, or less in a tight bend, where
# neighbours are at most _MAX_BEND radians apart. A spline has between these two counts.
_THICKNESSES, _MAX_BEND = 2.5, 0.3
_FEWEST, _MOST = 30, 120
# In thicknesses. Any shorter, and a capsule would touch the next but one.
SHORTEST = 1.05


@dataclass(frozen=True, eq=False)
class Cable:
    """One spline."""

    name: str  # its object's
    keys: list[int]  # of its segments, in order
    lengths: Array  # of its segments
    radius: float
    is_closed: bool
    holders: tuple[Holder, Holder]
    bending_length: float  # the cube root of bending stiffness over weight per length (Peirce)
    damping: float
    keeps_shape: bool


@dataclass(frozen=True)
class Segment:
    """Marks a body as a segment of a cable. It has an `Instance` too."""

    spline: int
    is_first: bool
    is_last: bool  # both are false in a closed loop
    is_closed: bool


def length_of(points: Array) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def divided(points: Array, count: int) -> Array:
    """Return `count` + 1 points at equal distances along a polyline."""
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
    places = np.linspace(0, along[-1], count + 1)
    return np.column_stack([np.interp(places, along, axis) for axis in points.T])


def segment_count(points: Array, thickness: float) -> int:
    length = length_of(points)
    most = max(int(length / (SHORTEST * thickness)), 1)
    count = int(np.clip(length / (_THICKNESSES * thickness), _FEWEST, _MOST))
    # A single corner stays as sharp however short the segments are, so ignore the sharpest few.
    directions = spatial.normalized(np.diff(divided(points, count), axis=0))
    bends = np.sort(np.linalg.norm(np.diff(directions, axis=0), axis=1))
    count = int(count * np.clip(bends[-3] / _MAX_BEND, 1, 3))
    return min(count, most)


def segment_poses(nodes: Array) -> Array:
    """Return a pose between each two nodes, with z along the cable and no twist between them."""
    rotation, last = spatial.IDENTITY, np.array([0.0, 0.0, 1.0])
    rotations = []
    for direction in spatial.normalized(np.diff(nodes, axis=0)):
        arc = np.append(np.cross(last, direction), 1 + last @ direction)
        if arc[3] < 1e-9:  # it doubles back: any half turn across it will do
            arc = np.append(spatial.rotate(rotation, np.array([1.0, 0.0, 0.0])), 0)
        rotation = spatial.normalized(spatial.multiply(spatial.normalized(arc), rotation))
        rotations.append(rotation)
        last = direction
    return np.column_stack([(nodes[:-1] + nodes[1:]) / 2, rotations])
