"""Checks the arrays that bulk calls take, such as `add_instances` and `raycast_many`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InvalidValueError
from .checks import LARGEST

Numbers = NDArray[np.float64]
_PLAIN = (list, tuple, int, float, np.ndarray)


def as_rows(values: Any, what: str, width: int, largest: float = LARGEST) -> Numbers:
    """An (n, `width`) array, from a list of rows or from a single row.

    With a width of 1 it takes a flat list. Every number must be within `largest`.
    """
    names = "xyzw"[:width]
    try:
        if width > 1 and hasattr(values, names[-1]):
            values = [values]
        if (
            width > 1
            and isinstance(values, list | tuple)
            and any(
                hasattr(kind, names[-1]) or not issubclass(kind, _PLAIN)
                for kind in set(map(type, values))
            )
        ):
            values = [
                [getattr(value, name) for name in names] if hasattr(value, names[-1]) else value
                for value in values
            ]
        array = np.asarray(values)
    except (TypeError, ValueError, AttributeError):
        array = np.array(None)
    flat = width == 1 and array.ndim < 2
    if array.dtype.kind not in "fiu" or not (
        flat or array.shape == (0,) or (array.ndim in (1, 2) and array.shape[-1] == width)
    ):
        raise InvalidValueError(f"{what} must be numbers{f' in rows of {width}' * (width > 1)}")
    rows = array.astype(np.float64, copy=False).reshape(-1, width)
    if not (usable := np.abs(rows) <= largest).all():
        row = int(np.argmin(usable.all(axis=1)))
        raise InvalidValueError(
            f"{what}[{row}] is {tuple(rows[row].tolist())}; it must be numbers within {largest:g}"
        )
    return rows


def common_length(**arrays: Numbers) -> int:
    """The number of rows that the arrays share. An array of one row goes with any number."""
    lengths = {what: len(rows) for what, rows in arrays.items() if len(rows) != 1}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{length} {what}" for what, length in lengths.items())
        raise InvalidValueError(f"The numbers of rows differ: {counts}")
    return next(iter(lengths.values()), 1)
