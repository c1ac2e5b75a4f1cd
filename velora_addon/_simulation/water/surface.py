"""A mesh that is not flat, or that moves, as the height function of water."""

import math

import numpy as np

from ..._model.description import Surface
from ..._model.heights import areas_along, has_two_sides, top_heights
from ..._model.spatial import Array

# The grid has about two nodes per mesh vertex along each axis, within these limits.
_MIN_NODES, _MAX_NODES = 64, 2048
# Heights are computed only around the queried points, with a margin of this many nodes.
_MARGIN = 6


class WaterSurface:
    """A water height function, rasterised at whole frames and interpolated between them."""

    def __init__(self, surface: Surface, path: Array) -> None:
        self._surface, self._path = surface, path
        self._last_frame = math.ceil(
            max(surface.last_step, len(path) - 1) / surface.steps_per_frame
        )
        self._is_solid = has_two_sides(areas_along(self._points(0), surface.triangles, 2))
        self._nodes = min(max(math.isqrt(2 * len(surface.triangles)), _MIN_NODES), _MAX_NODES)
        self._grids: dict[int, _Grid] = {}
        self._clock = 0, 0.0, 1.0

    def set_step(self, row: int, time: float, seconds: float) -> None:
        """Record the world time, the animation row and the length of the coming step."""
        self._clock = row, time, seconds

    def __call__(self, x: Array, y: Array, time: float) -> Array:
        row, start, seconds = self._clock
        step = row + round((time - start) / seconds, 6)
        frame, weight = divmod(max(step, 0) / self._surface.steps_per_frame, 1)
        before = self._grid(int(frame)).at(x, y)
        if not weight or frame >= self._last_frame:
            return before
        return np.asarray(before + (self._grid(int(frame) + 1).at(x, y) - before) * weight)

    def _grid(self, frame: int) -> "_Grid":
        frame = min(frame, self._last_frame)
        if frame not in self._grids:
            points = self._points(frame)
            level = points[:, 2].max() if self._is_solid else points[:, 2].mean()
            self._grids = {
                near: grid for near, grid in self._grids.items() if abs(near - frame) < 2
            }
            self._grids[frame] = _Grid(points, self._surface.triangles, self._nodes, level)
        return self._grids[frame]

    def _points(self, frame: int) -> Array:
        return self._surface.in_world(self._path, frame * self._surface.steps_per_frame)


class _Grid:
    def __init__(self, points: Array, triangles: Array, nodes: int, level: float) -> None:
        """`level` is the height of the grid nodes that the mesh does not cover."""
        self._origin = points[:, :2].min(axis=0)
        self._scale = nodes / np.maximum(np.ptp(points[:, :2], axis=0), 1e-9)
        self._points = np.column_stack([(points[:, :2] - self._origin) * self._scale, points[:, 2]])
        self._triangles, self._nodes, self._level = triangles, nodes, level
        self._low, self._high = np.full(2, 2 * nodes), np.full(2, -nodes)

    def at(self, x: Array, y: Array) -> Array:
        places = (np.array([x, y]) - self._origin[:, None]) * self._scale[:, None]
        places = np.clip(places, -1, self._nodes + 1)
        nodes = np.floor(places).astype(np.intp)
        low, high = nodes.min(axis=1), nodes.max(axis=1) + 1
        if (low < self._low).any() or (high > self._high).any():
            self._low = np.minimum(self._low, low - _MARGIN)
            self._high = np.maximum(self._high, high + _MARGIN)
            found = top_heights(self._points, self._triangles, self._low, self._high)
            self._heights = np.where(np.isfinite(found), found, self._level)
        (u, v), (i, j), heights = places - nodes, nodes - self._low[:, None], self._heights
        near = heights[i, j] + (heights[i + 1, j] - heights[i, j]) * u
        far = heights[i, j + 1] + (heights[i + 1, j + 1] - heights[i, j + 1]) * u
        return np.asarray(near + (far - near) * v)
