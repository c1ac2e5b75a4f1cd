"""Water that ends at the outline of its mesh."""

from typing import Any

import numpy as np

import velora_core as core

from .._model.spatial import Array


class Pond(core.Water):
    """Z is up. `wet_cells` is a grid of flags over the x and y of its bounds."""

    def __init__(self, water: core.Water, bounds: core.Box3, wet_cells: Array) -> None:
        super().__init__(water.height, water.density, water.current, bounds)
        self._wet_cells, self._corner = wet_cells, np.array(bounds.min[:2])
        self._cell_size = np.array(bounds.size[:2]) / wet_cells.shape

    def covers(self, points: Any) -> Array:
        places = (np.asarray(points)[:, :2] - self._corner) / self._cell_size
        x, y = np.clip(places, 0, np.subtract(self._wet_cells.shape, 1)).astype(np.intp).T
        return np.asarray(super().covers(points) & self._wet_cells[x, y])
