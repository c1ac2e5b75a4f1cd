"""A fractured object as plain data: how it is to be cut, its pieces, and the bonds between them.

Positions are in the object's frame, with its scale applied.
"""

from dataclasses import dataclass, field

import numpy as np

from .spatial import Array, Triple

MAX_PIECES = 20_000


@dataclass(frozen=True)
class CutOptions:
    """Everything but the mesh that decides the pieces. A length of 0 is chosen from the mesh."""

    pattern: str = "CONCRETE"
    pieces: int = 50
    seed: int = 0
    roughness: float = 0.0
    thickness: float = 0.0  # of open sheets
    chips: float = 0.0  # the fraction of the pieces that are chips
    grain: int | None = None  # the axis of wood's grain, or None for the longest side
    splinter_length: float = 1.0  # in widths
    up: int = 2  # the axis along which bricks are stacked
    brick_size: tuple[float, float] | None = None  # length and height
    split_bricks: float = 0.0  # the fraction of the bricks that can break in two
    points: tuple[Triple, ...] = ()
    focus: Triple | None = None  # pieces are smaller near this
    focus_radius: float = 0.0
    focus_share: float = 0.5  # the fraction of the pieces that gather there


@dataclass(frozen=True, eq=False)
class Bonds:
    """The faces that pieces share, with a row for each pair of pieces."""

    pairs: Array
    areas: Array
    centers: Array
    normals: Array  # from the first of the pair to the second


@dataclass(frozen=True, eq=False)
class Pieces:
    """What the simulation needs of a cut."""

    centers: Array  # the centroid of each piece
    volumes: Array
    is_exposed: Array  # whether it has a part of the object's surface
    bricks: Array  # the number of its brick, which is its own unless that can break in two
    hull_points: Array  # the corners of all the convex hulls, each about its piece's centroid
    hull_sizes: Array  # how many corners each hull has
    hull_pieces: Array  # the piece of each hull, in ascending order
    bonds: Bonds
    grain: Array = field(default_factory=lambda: np.zeros(3))  # a unit vector, for wood

    def hulls(self) -> list[list[Array]]:
        """Return the corners of each piece's convex parts."""
        found: list[list[Array]] = [[] for _ in self.centers]
        corners = np.split(self.hull_points, np.cumsum(self.hull_sizes)[:-1])
        for piece, points in zip(self.hull_pieces.tolist(), corners, strict=True):
            found[piece].append(points)
        return found

    def field_weights(self) -> Array:
        """Return each piece's share of a force field, by area. The whole feels it as one body."""
        areas = np.cbrt(self.volumes) ** 2
        return np.asarray(areas / areas.sum())


@dataclass(frozen=True, eq=False)
class Fracture:
    """The bonds within one fractured object."""

    keys: list[int]  # the body of each piece, which `bonds.pairs` index
    bonds: Bonds  # each centre and normal is in the frame of the pair's first body
    strength: float  # force per area, in kilograms and Blender units
    factors: Array  # by bond: its strength is this times `strength`
    reinforcement: float = 0.0  # the force per area that tears the bars across a crack


def grain_factors(normals: Array, grain: Array, ratio: float) -> Array:
    """1 for a bond between fibres, up to `ratio` for one that cuts across them."""
    return np.asarray(1 + (ratio - 1) * (normals @ grain) ** 2)
