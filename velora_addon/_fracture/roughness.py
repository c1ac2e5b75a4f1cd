"""Makes cuts rough, by bending space.

The solid is bent, cut by flat cells, and bent back. So both sides of a crack match, and the outer
surface returns to exactly where it was. The bend is a series of shears, each by a triangle wave.
A shear is exactly invertible and keeps volumes, however strong it is.
"""

from dataclasses import dataclass

import numpy as np

from .._model import spatial
from .._model.spatial import Array
from . import sampling
from .layouts import Layout
from .sampling import Random
from .solids import Solid

_WAVES = 18
# The slope of each wave at a roughness of 1.
_SLOPE = 0.3
# Wood has this many more waves along its grain, of this slope, which fray the ends of splinters.
_FIBRE_WAVES, _FIBRE_SLOPE = 5, 0.8
# A piece is this many triangles wide: as many as fit the budget, within these limits.
_DIVISIONS, _TRIANGLE_BUDGET = (1.5, 6.0), 300_000
# About how many triangles a piece has for each square of its divisions.
_TRIANGLES_PER_DIVISION = 18


@dataclass(frozen=True, eq=False)
class Bend:
    spacing: float  # the edge length that resolves the waves
    frequencies: Array  # by wave: its direction over its length
    amplitudes: Array  # each at right angles to its frequency
    phases: Array

    def apply(self, points: Array) -> Array:
        return self._sheared(points, range(len(self.phases)), 1)

    def undo(self, points: Array) -> Array:
        return self._sheared(points, range(len(self.phases))[::-1], -1)

    def _sheared(self, points: Array, waves: range, sign: int) -> Array:
        columns = points.T.copy()
        for wave in waves:
            x, y, z = self.frequencies[wave]
            turns = x * columns[0] + y * columns[1] + z * columns[2] + self.phases[wave]
            heights = 4 * np.abs(turns - np.round(turns)) - 1
            columns += (sign * self.amplitudes[wave])[:, None] * heights
        return np.ascontiguousarray(columns.T)


def bend_for(random: Random, solid: Solid, layout: Layout, roughness: float) -> Bend:
    """`solid` is in the pattern's space."""
    count, axes = len(layout.sites), sampling.principal_axes(solid)
    length, _, depth = np.ptp(solid.points @ axes.T, axis=0)
    # The width of a piece in a bulky solid, in a thin wall, or in a rod.
    size = max(
        (solid.volume / count) ** (1 / 3), (solid.areas.sum() / 6 / count) ** 0.5, length / count
    )
    divisions = np.clip((_TRIANGLE_BUDGET / _TRIANGLES_PER_DIVISION / count) ** 0.5, *_DIVISIONS)
    spacing = float(size / divisions)
    ways = sampling.directions(random, _WAVES)
    sideways = sampling.directions(random, _WAVES)
    slope = _SLOPE * roughness
    if depth < 2 * spacing:
        sideways[:] = axes[2]  # a plate bends only within its own plane, and stays flat
    else:
        # The two sides of a thin wall have different triangles, and would bend through each other.
        slope = min(slope, _SLOPE * solid.thickness / spacing)
    # Most waves are short, so that a crack is jagged more than it is curved.
    lengths = 2 * spacing * max(size / spacing, 2) ** (np.linspace(0, 1, _WAVES) ** 2)
    amplitudes = spatial.normalized(np.cross(ways, sideways)) * (slope * lengths / 4)[:, None]
    frequencies = ways / lengths[:, None]
    if layout.grain.any():
        across = np.cross(sampling.directions(random, _FIBRE_WAVES), layout.grain)
        widths = np.geomspace(2.1 * spacing, 4 * spacing, _FIBRE_WAVES)[:, None]
        frequencies = np.concatenate([frequencies, spatial.normalized(across) / widths])
        fibres = layout.grain * _FIBRE_SLOPE * roughness * widths / 4
        amplitudes = np.concatenate([amplitudes / 2, fibres])
    return Bend(spacing, frequencies, amplitudes, random.random(len(frequencies)))
