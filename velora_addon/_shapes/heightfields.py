"""Terrain as a grid of heights."""

import numpy as np

import velora_core as core

from .._model import spatial
from .._model.description import Shape
from .._model.problems import UnusableError
from .._model.spatial import Array

# A vertex counts as a grid node if it is within this fraction of a cell of one.
_ON_GRID = 1e-3
# A mesh that is not a grid is sampled by downward rays, about four per vertex. These are the limits
# on the number of rows.
_MIN_ROWS, _MAX_ROWS = 33, 1025
_HALF_TURN = np.array([1.0, 0.0, 0.0, 0.0])


def heightfield(points: Array, triangles: Array, is_upside_down: bool) -> Shape:
    """Return the heightfield of a mesh's upper surface.

    `is_upside_down` says that a mirrored scale has turned that surface towards the body's -z.
    """
    rotation = _HALF_TURN if is_upside_down else spatial.IDENTITY
    upright = spatial.rotate(rotation, points)
    low, high = upright.min(axis=0), upright.max(axis=0)
    size = high - low
    if not size[:2].all():
        cause = "Seen along its Z axis it has no area, so it is no heightfield."
        raise UnusableError(cause, "Set Shape to Auto.", "AUTO_SHAPE")
    # Columns run along x and rows along -y.
    fractions = (upright[:, :2] - (low[0], high[1])) / (size[0], -size[1])
    heights = _from_grid(fractions, upright[:, 2])
    if heights is None:
        heights = _from_above(upright, triangles, low, high)
    middle = (low + high) / 2
    return Shape(
        "HEIGHTFIELD", size, spatial.rotate(rotation, middle), rotation, heights=heights - middle[2]
    )


def _from_grid(fractions: Array, levels: Array) -> Array | None:
    columns, rows = (1 + int((np.diff(np.sort(each)) > 1e-5).sum()) for each in fractions.T)
    places = fractions * (columns - 1, rows - 1)
    cells = np.round(places).astype(np.intp)
    if columns * rows != len(levels) or np.abs(places - cells).max() > _ON_GRID:
        return None
    heights = np.full((rows, columns), np.nan)
    heights[cells[:, 1], cells[:, 0]] = levels
    return None if np.isnan(heights).any() else heights


def _from_above(points: Array, triangles: Array, low: Array, high: Array) -> Array:
    """Sample the heights by downward ray casts. A ray that misses gets the mesh's lowest z."""
    world = core.World(up="z", threads=1)
    try:
        world.add(core.MeshCollider(points, triangles))
    except core.VeloraError as error:
        cause = f"It is no grid, and its top cannot be measured: {str(error).rstrip('.')}."
        raise UnusableError(cause, "Give it faces, and check its size.") from error
    count = int(np.clip(2 * np.sqrt(len(points)), _MIN_ROWS, _MAX_ROWS))
    size = high - low
    # Move the outermost rays inwards slightly, since a ray exactly on the boundary could miss.
    fractions = np.clip(np.linspace(0, 1, count), 1e-5, 1 - 1e-5)
    x, y = np.meshgrid(low[0] + fractions * size[0], high[1] - fractions * size[1])
    origins = np.stack([x, y, np.full_like(x, high[2] + size.max() / 100)], axis=-1)
    hits = world.raycast_many(origins.reshape(-1, 3), (0, 0, -1))
    return np.asarray(np.where(hits.hit, hits.points[:, 2], low[2]).reshape(count, count))
