"""Divides a hull into cells for buoyancy, and groups them into blocks.

Across one block, the water's surface is treated as a plane.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._base.array_math import Array, dot, matrices_of
from .._errors import InvalidMeshError
from .._geometry.voxels import Voxels
from .._world.collider import Collider

_SIDE = 4  # the length of a block's side, in cells
_SLOTS = _SIDE**3
# The cells along each side of a collider, and the most colliders that get so many. In a hull with
# more colliders, each is a single block.
_FINE, _FEW_PARTS = 8, 4


class Cells(NamedTuple):
    """A row for each block, in the body's frame."""

    centers: Array
    edges: Array  # a cell's three edge vectors
    offsets: Array  # of the cells from the block's centre, by axis and then by cell
    volumes: Array  # by cell; 0 where there is none
    totals: Array
    radii: Array  # of the sphere about the centre that holds all the block's cells

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def of_voxels(voxels: Voxels) -> Cells:
    return _blocks(voxels.centers / voxels.cell_size, np.eye(3) * voxels.cell_size, voxels.volume)


def of_colliders(colliders: Sequence[Collider]) -> Cells:
    """Each collider gets cells in its own proportions, so a plank is as accurate as a cube."""
    solids = [each for each in colliders if each.volume > 0 and not each.trigger]
    if not solids:
        raise InvalidMeshError(
            "The hull has no volume, so it cannot float. Give it a solid collider, or Voxels"
        )
    count = _FINE if len(solids) <= _FEW_PARTS else _SIDE
    return Cells.joined([_of_collider(each, count) for each in solids])


def _of_collider(collider: Collider, count: int) -> Cells:
    mesh = collider.to_geometry(24)
    low, high = mesh.positions.min(axis=0), mesh.positions.max(axis=0)
    # Rounded, because a round shape's vertices come from sines that differ between platforms.
    points = np.round((mesh.positions - low) / (high - low), 6)
    grid, count = _grid(points.tobytes(), mesh.indices.astype(np.int64).tobytes(), count)
    turn = matrices_of(np.array([collider.rotation]))[0]
    cells = _blocks(grid, (turn * (high - low) / count).T, collider.volume)
    # The cells' centroid is only approximate, so they are shifted onto the true one.
    mean = (cells.centers * cells.totals[:, None]).sum(axis=0) / cells.totals.sum()
    solid = collider.mass_properties()
    center = dot(turn, np.array(solid.center) if solid else (low + high) / 2) + np.array(
        collider.position
    )
    return cells._replace(centers=cells.centers + (center - mean))


@lru_cache(maxsize=64)
def _grid(points: bytes, triangles: bytes, count: int) -> tuple[Array, int]:
    """Voxelises a mesh that fills a unit cube.

    Returns the solid cells' centres, in cells, and the number of cells along a side.
    """
    mesh = np.frombuffer(points).reshape(-1, 3), np.frombuffer(triangles, np.int64).reshape(-1, 3)
    while True:
        try:
            return Voxels.from_mesh(*mesh, cell_size=1 / count).centers * count, count
        except InvalidMeshError:  # no cell is inside, as for a thin diagonal plate
            if count >= 64:
                raise
            count *= 2


def _blocks(grid: Array, edges: Array, volume: float) -> Cells:
    places = np.floor((grid - grid.min(axis=0) + 0.5) / _SIDE)
    order = np.lexsort(places.T)
    points, places = dot(grid[order, None], edges.T), places[order]
    index = np.arange(len(points))
    is_first = np.concatenate([[True], (places[1:] != places[:-1]).any(axis=1)])
    slots = (index - np.maximum.accumulate(index * is_first)) % _SLOTS
    blocks, starts = np.cumsum(slots == 0) - 1, np.flatnonzero(slots == 0)

    counts = np.bincount(blocks)
    centers = np.add.reduceat(points, starts) / counts[:, None]
    apart = points - centers[blocks]
    offsets, volumes = np.zeros((len(starts), 3, _SLOTS)), np.zeros((len(starts), _SLOTS))
    offsets[blocks, :, slots], volumes[blocks, slots] = apart, volume / len(points)
    radii = np.sqrt(np.maximum.reduceat(dot(apart, apart), starts))
    radii += np.sqrt(dot(edges, edges).sum()) / 2
    every = np.tile(edges, (len(starts), 1, 1))
    return Cells(centers, every, offsets, volumes, volumes.sum(axis=1), radii)
