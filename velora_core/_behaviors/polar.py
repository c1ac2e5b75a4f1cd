"""How a foil's lift and drag depend on its angle of attack."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache
from reprlib import repr as brief

import numpy as np

from .._base import checks as check
from .._base.array_math import Array, sine_and_cosine
from .._errors import InvalidValueError
from .checks import one_of

_DEGREE = math.pi / 180


class Polar:
    """Coefficients of lift and drag at evenly spaced angles of attack, from 0 to half a turn.

    Negative angles mirror them. With `mirrored=False` they run from minus half a turn instead.
    """

    def __init__(self, lift: Iterable[float], drag: Iterable[float], mirrored: bool = True) -> None:
        self._lift, self._drag = _column(lift, "lift", -100), _column(drag, "drag", 0)
        self._mirrored: bool = one_of(bool)(mirrored, "mirrored")
        if len(self._lift) != len(self._drag) or len(self._lift) < 2:
            raise InvalidValueError("lift and drag must be equally many numbers, two or more")
        self._table = np.array([self._lift, self._drag])

    @staticmethod
    @cache
    def sail() -> Polar:
        """A cloth sail, which takes a camber to either side. It stalls at 18 degrees."""
        return _stalling_polar(0.3, 3.8, 1.5, stall=18, blend=12, least_drag=0.05, induced=0.12)

    @staticmethod
    @cache
    def symmetric() -> Polar:
        """A keel, a rudder or a flat wing. It stalls at 15 degrees."""
        return _stalling_polar(
            0.0, math.tau, 2.0, stall=15, blend=10, least_drag=0.008, induced=0.1
        )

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
        angles = np.asarray(angle, dtype=np.float64)
        angles = angles - math.tau * np.rint(angles / math.tau)
        last = len(self._lift) - 1
        place = last * (np.abs(angles) / math.pi if self._mirrored else angles / math.tau + 0.5)
        below = np.minimum(place.astype(np.intp), last - 1)
        low, high = self._table[:, below], self._table[:, below + 1]
        lift, drag = low + (high - low) * (place - below)
        return (lift * np.sign(angles) if self._mirrored else lift), drag


def _column(values: Iterable[float], what: str, least: float) -> tuple[float, ...]:
    if not isinstance(values, Iterable):
        raise InvalidValueError(f"{what} must be a list of numbers, not {brief(values)}")
    return tuple(check.number(value, f"Each of {what}", least, 100) for value in values)


def _stalling_polar(
    camber: float,
    slope: float,
    most: float,
    *,
    stall: float,
    blend: float,
    least_drag: float,
    induced: float,
) -> Polar:
    """Lift grows linearly up to the stall angle, and then blends into that of a flat plate."""
    degrees = np.arange(91.0)
    angles = degrees * _DEGREE
    # A sail's camber builds up over the first three degrees, as it fills.
    attached = np.minimum(camber * np.minimum(degrees / 3, 1) + slope * angles, most)
    share = np.clip((degrees - stall) / blend, 0, 1)
    share = share * share * (3 - 2 * share)
    sines, cosines = sine_and_cosine(angles)
    lift = (1 - share) * attached + share * 2 * sines * cosines
    drag = least_drag + (1 - share) * induced * attached * attached + share * 2 * sines * sines
    # From 90 to 180 degrees the trailing edge leads, and the table is mirrored.
    return Polar([*lift, *(0.0 - lift[-2::-1])], [*drag, *drag[-2::-1]])
