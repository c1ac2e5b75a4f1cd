"""Many sampled arrays, read a step at a time."""

import numpy as np

from .._model.spatial import Array


class Samples:
    """A batch of arrays with one row per step. An array's last row applies to all later steps."""

    def __init__(self, arrays: list[Array], row_shape: tuple[int, ...] = ()) -> None:
        """`row_shape` is needed only where there may be no arrays."""
        lengths = np.array([len(rows) for rows in arrays], dtype=np.intp)
        self._rows = np.concatenate(arrays) if arrays else np.empty((0, *row_shape))
        self._last = np.cumsum(lengths) - 1
        self._first = self._last - lengths + 1

    def at(self, step: int) -> Array:
        return np.asarray(self._rows[np.minimum(self._first + step, self._last)])
