"""Water and air."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from reprlib import repr as brief
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._base import checks as check
from .._base.array_math import Array, sine, sine_and_cosine
from .._base.setting import Setting
from .._base.vectors import Vec3
from .._errors import InvalidValueError
from .._geometry.aabb import Box3
from .checks import at_least_zero, one_of, positive

Heights = Callable[[Array, Array, float], Any]
# In radians a second. They have no small common multiple, so gusts do not seem to repeat.
_GUST_FREQUENCIES = np.array([0.37, 0.91, 2.03])


class Medium(Protocol):
    """What a foil moves through."""

    @property
    def density(self) -> float: ...

    def velocity_at(self, points: Array, time: float, /) -> Any:
        """The medium's velocity: a row for each of the points, or one row for all."""


class Wave(NamedTuple):
    amplitude: float  # from the level to a crest
    length: float
    direction: float = 0.0  # radians from the first horizontal axis towards the second
    phase: float = 0.0


class Waves:
    """A height function that can be saved: sine waves that travel as on deep water."""

    def __init__(
        self, waves: Iterable[Iterable[float]], level: float = 0.0, gravity: float = 9.8
    ) -> None:
        try:
            given = [Wave(*wave) for wave in waves]
        except TypeError:
            raise InvalidValueError(
                f"waves must be a list of (amplitude, length, direction, phase), not {brief(waves)}"
            ) from None
        self._waves = tuple(
            Wave(
                at_least_zero(wave.amplitude, "amplitude"),
                positive(wave.length, "length"),
                check.number(wave.direction, "direction"),
                check.number(wave.phase, "phase"),
            )
            for wave in given
        )
        self._level, self._gravity = check.number(level, "level"), at_least_zero(gravity, "gravity")
        amplitudes, lengths, directions, phases = np.array(self._waves).reshape(-1, 4).T
        numbers = math.tau / lengths
        sines, cosines = sine_and_cosine(directions)
        rates = np.sqrt(self._gravity * numbers)
        self._terms = np.array([amplitudes, numbers * cosines, numbers * sines, rates, phases]).T

    @property
    def waves(self) -> tuple[Wave, ...]:
        return self._waves

    @property
    def level(self) -> float:
        return self._level

    @property
    def gravity(self) -> float:
        return self._gravity

    def __call__(self, a: Any, b: Any, time: float) -> Array:
        a, b = np.asarray(a), np.asarray(b)
        heights = np.full(np.broadcast(a, b).shape, self._level)
        for amplitude, along_a, along_b, rate, phase in self._terms.tolist():
            heights += amplitude * sine(along_a * a + along_b * b + (phase - rate * time))
        return heights

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Waves) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> object:
        return type(self), self._waves, self._level, self._gravity


def _check_height(value: Any, what: str) -> float | Heights:
    return value if callable(value) else check.number(value, f"{what}, unless it is a function,")


class Water:
    """All that is below a surface, or only the part of that within `bounds`.

    `height` is a number, or a function of two arrays and a time that gives an array. The two are
    the horizontal coordinates in order: x and z when Y-up, x and y when Z-up.
    """

    height = Setting(_check_height)
    density = Setting(positive)
    current = Setting(check.vector)
    bounds: Setting[Box3 | None] = Setting(one_of(Box3, type(None)))

    def __init__(
        self,
        height: float | Heights = 0.0,
        density: float = 1000.0,
        current: Any = (0.0, 0.0, 0.0),
        bounds: Box3 | None = None,
    ) -> None:
        self.height, self.density, self.current, self.bounds = height, density, current, bounds

    def heights_at(self, a: Any, b: Any, time: float) -> Array:
        a, b = np.broadcast_arrays(a, b)
        if not callable(height := self.height):
            return np.full(a.shape, height)
        found = height(a, b, time)
        try:
            heights = np.broadcast_to(np.asarray(found, dtype=np.float64), a.shape)
        except (TypeError, ValueError):
            heights = np.array(np.nan)
        if not (np.abs(heights) <= 1e9).all():
            raise InvalidValueError(
                f"The water's height must give a finite number for each point, not {brief(found)}"
            )
        return heights

    def covers(self, points: Any) -> Array:
        """Which of the points are within its bounds."""
        if self.bounds is None:
            return np.ones(len(points), dtype=bool)
        points = np.asarray(points)
        return np.asarray(((points >= self.bounds.min) & (points <= self.bounds.max)).all(axis=1))

    def velocity_at(self, points: Array, time: float) -> Vec3:
        return self.current


class Wind:
    """Moving air. Its speed varies about `velocity` by up to the fraction `gustiness`."""

    velocity = Setting(check.vector)
    density = Setting(positive)
    gustiness = Setting(lambda value, what: check.number(value, what, 0, 1))

    def __init__(
        self, velocity: Any = (0.0, 0.0, 0.0), density: float = 1.293, gustiness: float = 0.0
    ) -> None:
        self.velocity, self.density, self.gustiness = velocity, density, gustiness

    def velocity_at(self, points: Array, time: float) -> Vec3:
        if not self.gustiness:
            return self.velocity
        return self.velocity * (
            1
            + self.gustiness * float(sine(_GUST_FREQUENCIES * time).sum()) / len(_GUST_FREQUENCIES)
        )


def axes_of(up: str) -> tuple[int, int, int]:
    """The indices of the two horizontal axes, and of the vertical one."""
    return (0, 2, 1) if up == "y" else (0, 1, 2)
