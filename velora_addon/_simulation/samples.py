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


class SparseSamples:
    """A batch of arrays whose rows are at given steps, and are interpolated linearly."""

    def __init__(self, arrays: list[Array], steps: list[Array]) -> None:
        lengths = np.array([len(rows) for rows in arrays])
        self._rows, self._steps = np.concatenate(arrays), np.concatenate(steps)
        self._last = np.cumsum(lengths) - 1
        self._first = self._last - lengths + 1
        self.last_step = int(self._steps.max())
        # Shifting each array's steps past the previous one's lets one search serve them all.
        self._shifts = np.arange(len(arrays)) * (self.last_step + 1)
        self._order = self._steps + np.repeat(self._shifts, lengths)

    def at(self, step: int) -> Array:
        found = np.searchsorted(self._order, self._shifts + min(step, self.last_step), "right")
        before = np.maximum(found - 1, self._first)
        after = np.minimum(before + 1, self._last)
        start, span = self._steps[before], self._steps[after] - self._steps[before]
        weights = np.clip((step - start) / np.maximum(span, 1), 0, 1)
        change = self._rows[after] - self._rows[before]
        return np.asarray(self._rows[before] + (change.T * weights).T)
