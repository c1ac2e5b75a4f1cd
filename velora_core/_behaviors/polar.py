"""How a foil's lift and drag depend on its angle of attack."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from reprlib import repr as brief

import numpy as np

from .._base import checks as check
from .._base.array_math import Array
from .._errors import InvalidValueError
from ..kernel.bindings import behaviors as kernel
from .checks import one_of


class Polar:
    """Coefficients of lift and drag at evenly spaced angles of attack, from 0 to half a turn.

    Negative angles mirror them. With `mirrored=False` they run from minus half a turn instead.
    """

    def __init__(self, lift: Iterable[float], drag: Iterable[float], mirrored: bool = True) -> None:
        self._lift, self._drag = _column(lift, "lift", -100), _column(drag, "drag", 0)
        self._mirrored: bool = one_of(bool)(mirrored, "mirrored")
        if len(self._lift) != len(self._drag) or len(self._lift) < 2:
            raise InvalidValueError("lift and drag must be equally many numbers, two or more")

    @staticmethod
    @cache
    def sail() -> Polar:
        """A cloth sail, which takes a camber to either side. It stalls at 18 degrees."""
        return _stalling_polar(is_sail=True)

    @staticmethod
    @cache
    def symmetric() -> Polar:
        """A keel, a rudder or a flat wing. It stalls at 15 degrees."""
        return _stalling_polar(is_sail=False)

    @property
    def lift(self) -> tuple[float, ...]:
        return self._lift

    @property
    def drag(self) -> tuple[float, ...]:
        return self._drag

    @property
    def mirrored(self) -> bool:
        return self._mirrored

    def at(self, angle: float | Array) -> tuple[Array, Array]:
        """The lift and the drag at one or more angles, in radians."""
        angles = np.array(angle, np.float64)
        found = np.empty((2, angles.size))
        kernel.polar_coefficients(polar_record(self), angles.ravel(), found)
        lift, drag = found.reshape(2, *angles.shape)
        return lift, drag


def polar_record(polar: Polar) -> dict[str, object]:
    return {"lift": polar.lift, "drag": polar.drag, "mirrored": polar.mirrored}


def _column(values: Iterable[float], what: str, least: float) -> tuple[float, ...]:
    if not isinstance(values, Iterable):
        raise InvalidValueError(f"{what} must be a list of numbers, not {brief(values)}")
    return tuple(check.number(value, f"Each of {what}", least, 100) for value in values)


def _stalling_polar(is_sail: bool) -> Polar:
    lift, drag = zip(*kernel.stalling_polar(is_sail), strict=True)
    return Polar(lift, drag)
