"""Water that does not fill its bounds: it ends at its mesh's outline, or where other water is."""

from typing import Any

import numpy as np

import velora_core as core

from ..._model.spatial import Array


class MaskedWater(core.Water):
    """Water limited by `wet_cells`, a boolean grid over the x and y of its bounds. Z is up."""

    def __init__(self, water: core.Water, wet_cells: Array | None) -> None:
        super().__init__(water.height, water.density, water.current, water.bounds)
        self._wet_cells = wet_cells
        self.overridden_by: list[core.Water] = []

    def covers(self, points: Any) -> Array:
        is_covered = super().covers(points)
        if self.bounds and self._wet_cells is not None:
            counts = np.array(self._wet_cells.shape)
            shares = (np.asarray(points)[:, :2] - self.bounds.min[:2]) / self.bounds.size[:2]
            x, y = np.clip(shares * counts, 0, counts - 1).astype(np.intp).T
            is_covered &= self._wet_cells[x, y]
        for other in self.overridden_by:
            is_covered &= ~other.covers(points)
        return is_covered
