"""Smooth noise from integer arithmetic, so that it is the same on every machine."""

import itertools

import numpy as np

from ..._model.spatial import Array

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
# Hash multipliers. Any large odd numbers work: they spread neighbouring cells over all 64 bits.
_SPREAD = np.array([0x9E3779B97F4A7C15, 0xD1B54A32D192ED03, 0x8CB92BA72F3D8DD7], dtype=np.uint64)
_FIELDS = np.array([0, 21, 42], dtype=np.uint64)
_LARGEST = 2**21 - 1


def vector_noise(points: Array, seed: int) -> Array:
    """Return 3D value noise: three values from -1 to 1 per point, with a feature size of 1."""
    cells = np.floor(np.clip(points, -1e15, 1e15))
    inside = np.clip(points - cells, 0.0, 1.0)
    eased = (inside * inside * (3 - 2 * inside))[:, None]
    weights = np.where(_CORNERS, eased, 1 - eased).prod(axis=2)
    corners = (cells.astype(np.int64)[:, None] + _CORNERS).astype(np.uint64)
    bits = (corners * _SPREAD).sum(axis=2, dtype=np.uint64) + np.uint64(seed + 1)
    for factor in _SPREAD:
        bits = (bits ^ (bits >> np.uint64(31))) * factor
    bits ^= bits >> np.uint64(29)
    values = ((bits[..., None] >> _FIELDS) & np.uint64(_LARGEST)) * (2 / _LARGEST) - 1
    return np.asarray((weights[..., None] * values).sum(axis=1))
