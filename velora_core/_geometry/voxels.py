"""A solid as equal cubes."""

from __future__ import annotations

import math

import numpy as np

from .._base import checks as check
from .._base.vectors import Vec3
from .._errors import InvalidMeshError, InvalidValueError
from .mass_properties import MassProperties, at_mass_or_density, unchecked
from .mesh_data import Points, as_points, as_triangles, used_points
from .solids import cells_solid
from .voxel_grid import solid_centers

DEFAULT_CELLS_ALONG_LONGEST_SIDE = 16
# If every cell were solid, their centres would take 240 MB.
_MAX_CELLS = 10_000_000


class Voxels:
    """Equal cubes that stand in for a solid, in the frame of the mesh that they came from.

    `Voxels.from_mesh(positions, indices, cell_size)` keeps the cells whose centres are inside a
    mesh. Without a `cell_size`, `cells_along_longest_side` (16) sets it.

    >>> from velora_core import Voxels
    >>> corners = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
    >>> walls = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (0, 2, 6, 4), (1, 5, 7, 3)]  # no lid
    >>> faces = [half for a, b, c, d in walls for half in ((a, b, c), (a, c, d))]
    >>> voxels = Voxels.from_mesh(corners, faces, cell_size=0.1)
    >>> voxels.count == 1000 and voxels.centers.shape == (1000, 3)
    True
    >>> abs(voxels.mass_properties(density=500).mass - 500) < 1e-9
    True

    It also has `cell_size`, `cell_volume` and `volume`. `Voxels(centers, cell_size)` takes your own
    cells.

    - A ray is sent to each cell along each axis, and the cell is solid if at least two of them
      cross the mesh an odd number of times. Winding does not matter, nor does an opening that faces
      along one axis, such as a missing deck. A large slanted opening can mislead two rays.
    - Where closed parts overlap, the overlap counts as empty.
    - The grid over the mesh's bounds may have up to 10,000,000 cells. More raises
      `InvalidValueError`.
    - A mesh that encloses no cell raises `InvalidMeshError`.
    """

    def __init__(self, centers: object, cell_size: float) -> None:
        self._keep(as_points(centers, "centers"), check.size(cell_size, "cell_size"))

    def _keep(self, centers: Points, cell_size: float) -> None:
        self._centers, self._cell_size = centers, cell_size
        centers.flags.writeable = False

    @classmethod
    def from_mesh(
        cls,
        positions: object,
        indices: object = None,
        cell_size: float | None = None,
        cells_along_longest_side: int = DEFAULT_CELLS_ALONG_LONGEST_SIDE,
    ) -> Voxels:
        """The cells whose centres are inside a mesh, which may be wound any way and have holes.

        A `cell_size` wins over `cells_along_longest_side`. The grid over the mesh's bounds may
        have up to 10,000,000 cells.
        """
        across = check.integer(cells_along_longest_side, "cells_along_longest_side", 1, _MAX_CELLS)
        points = as_points(positions, "positions")
        points, triangles = used_points(points, as_triangles(indices, len(points)))
        low, high = points.min(axis=0), points.max(axis=0)
        sides = (high - low).tolist()
        if min(sides) <= 1e-9 * max(sides):
            raise InvalidMeshError("The mesh is flat, so it encloses no volume")
        size = check.size(max(sides) / across if cell_size is None else cell_size, "cell_size")
        # Rounding up instead would make every box too big, by up to a whole cell each way.
        counts = [max(1, round(side / size)) for side in sides]
        if math.prod(counts) > _MAX_CELLS:
            raise InvalidValueError(
                f"A cell_size of {size:g} needs {math.prod(counts):,} cells to cover the mesh, and "
                f"the limit is {_MAX_CELLS:,}; use larger cells"
            )
        centers = solid_centers(points, triangles, (low + high) / 2, np.full(3, size), counts)
        if not len(centers):
            raise InvalidMeshError(
                f"The mesh encloses no cell of size {size:g}: it is too thin for that, or too open"
            )
        voxels = cls.__new__(cls)
        voxels._keep(centers, size)
        return voxels

    def __len__(self) -> int:
        return len(self._centers)

    def __repr__(self) -> str:
        return f"<Voxels: {len(self)} cells of size {self._cell_size:g}>"

    @property
    def cell_size(self) -> float:
        return self._cell_size

    @property
    def centers(self) -> Points:
        """A read-only array with a row for each cell."""
        return self._centers

    @property
    def count(self) -> int:
        return len(self)

    @property
    def cell_volume(self) -> float:
        return self._cell_size * self._cell_size * self._cell_size

    @property
    def volume(self) -> float:
        return self.cell_volume * len(self)

    def mass_properties(
        self, *, mass: float | None = None, density: float | None = None
    ) -> MassProperties:
        """The mass properties of the cubes. The density is 1000 unless it or a mass is given."""
        side = self._cell_size
        solid = cells_solid(self._centers, Vec3(side, side, side))
        return at_mass_or_density(unchecked(*solid), mass, density)
