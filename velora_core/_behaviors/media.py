"""Water and air."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from reprlib import repr as brief
from typing import Any, ClassVar, NamedTuple, Protocol
from weakref import WeakSet

import numpy as np

from .._base import checks as check
from .._base.array_math import Array
from .._base.setting import Setting
from .._base.vectors import Vec3
from .._errors import InvalidValueError
from .._geometry.aabb import Box3
from .._world.kernel_behavior import Record, StatefulBehavior
from .._world.world import World
from ..kernel.bindings import behaviors as kernel
from .checks import at_least_zero, one_of, positive

Heights = Callable[[Array, Array, float], Any]
# A sample's heights are taken this many spreads along each of the two horizontal axes.
_SIDES = np.array([[1.0, -1.0, 0.0, 0.0], [0.0, 0.0, 1.0, -1.0]])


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
    """A height function that can be saved: sine waves that travel as on deep water.

    `Waves([(amplitude, length, direction, phase), ...], level=0, gravity=9.8)` is their sum. A
    direction is in radians from `a` towards `b`.
    """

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
        a, b = np.broadcast_arrays(a, b)
        heights = np.empty(a.shape)
        water = {"type": "water", "height": waves_record(self)}
        a, b = (np.array(each, np.float64).ravel() for each in (a, b))
        kernel.water_heights(water, a, b, time, heights.reshape(-1))
        return heights

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Waves) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> object:
        return type(self), self._waves, self._level, self._gravity


def waves_record(waves: Waves) -> Record:
    return {"waves": waves.waves, "level": waves.level, "gravity": waves.gravity}


class _SharedMedium:
    """Tells the behaviours that are in it of each change."""

    def _changed(self) -> None:
        for behavior in tuple(vars(self).get("_users", ())):
            behavior._medium_changed(self)


def _check_height(value: Any, what: str) -> float | Heights:
    return value if callable(value) else check.number(value, f"{what}, unless it is a function,")


class Water(_SharedMedium):
    """All that is below a surface, or only the part of that within `bounds`.

    `Water` takes these, with their defaults:

    - `height` (0): A number, `Waves`, or any `f(a, b, time)` on arrays. `a, b` are x, z when Y-up
      and x, y when Z-up.
    - `density`, `current` (1000, zero): kg/m³, and a velocity.
    - `bounds` (None): A `Box3` outside which there is no water.

    `heights_at(a, b, time)` gives its surface over arrays of places, and `covers(points)` says
    which points are within its bounds.
    """

    height = Setting(_check_height, "_changed")
    density = Setting(positive, "_changed")
    current = Setting(check.vector, "_changed")
    bounds: Setting[Box3 | None] = Setting(one_of(Box3, type(None)), "_changed")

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


class Wind(_SharedMedium):
    """Moving air. Its speed varies about `velocity` by up to the fraction `gustiness`."""

    velocity = Setting(check.vector, "_changed")
    density = Setting(positive, "_changed")
    gustiness = Setting(lambda value, what: check.number(value, what, 0, 1), "_changed")

    def __init__(
        self, velocity: Any = (0.0, 0.0, 0.0), density: float = 1.293, gustiness: float = 0.0
    ) -> None:
        self.velocity, self.density, self.gustiness = velocity, density, gustiness

    def velocity_at(self, points: Array, time: float) -> Vec3:
        return Vec3(*kernel.wind_velocity(wind_record(self), time))


def wind_record(wind: Wind) -> Record:
    return {
        "type": "wind",
        "velocity": wind.velocity,
        "density": wind.density,
        "gustiness": wind.gustiness,
    }


def _is_built_in(medium: Medium) -> bool:
    """Whether the kernel can sample it, or else Python must."""
    return type(medium) is Wind or (type(medium) is Water and type(medium.height) in (float, Waves))


def _kernel_record(medium: Any) -> Record:
    if not _is_built_in(medium):
        return {"type": "water" if isinstance(medium, Water) else "wind"}
    if isinstance(medium, Wind):
        return wind_record(medium)
    height = waves_record(medium.height) if callable(medium.height) else medium.height
    bounds = medium.bounds and (medium.bounds.min, medium.bounds.max)
    return {
        "type": "water",
        "height": height,
        "bounds": bounds,
        "density": medium.density,
        "current": medium.current,
    }


def _sample(medium: Medium, rows: Array, world: World, dt: float) -> None:
    """Fill in the kernel's samples: see `copy_samples`."""
    points, spreads = rows[:, :3], rows[:, 3:4]
    rows[:, 4:12], rows[:, 15] = 0, medium.density
    rows[:, 12:15] = medium.velocity_at(points.copy(), world.time)
    if not np.isfinite(rows[:, 12:]).all():
        raise InvalidValueError("A medium's velocity_at must give finite numbers")
    if isinstance(medium, Water):
        a = (points[:, :1] + spreads * _SIDES[0]).ravel()
        b = (points[:, 2 if world.up == "y" else 1, None] + spreads * _SIDES[1]).ravel()
        for first, time in ((4, world.time), (8, world.time + dt)):
            rows[:, first : first + 4] = medium.heights_at(a, b, time).reshape(-1, 4)
        rows[:, 15] *= medium.covers(points.copy())


class FluidBehavior(StatefulBehavior):
    """A behaviour in a medium, which is its setting of the name `_medium_name`."""

    _medium_name: ClassVar[str]

    def _settings(self) -> Record:
        medium = getattr(self, self._medium_name)
        if isinstance(medium, _SharedMedium):
            vars(medium).setdefault("_users", WeakSet()).add(self)
        return super()._settings() | {self._medium_name: _kernel_record(medium)}

    def _medium_changed(self, medium: object = None) -> None:
        if self._bindings and medium in (None, getattr(self, self._medium_name)):
            self._send(self._medium_name, FluidBehavior._settings(self)[self._medium_name])
            self._refresh()

    def _hosted_medium(self) -> tuple[Callable[..., None], object] | None:
        medium = getattr(self, self._medium_name)
        return None if _is_built_in(medium) else (_sample, medium)

    def _readings(self) -> tuple[float, Vec3]:
        reading, force = kernel.readings(*self._binding())
        return reading, Vec3(*force)
