"""Sails, keels, rudders and wings."""

from __future__ import annotations

from reprlib import repr as brief
from typing import Any

from .._base import checks as check
from .._base.setting import Setting, optional
from .._base.vectors import Vec3
from .._errors import InvalidValueError
from .._world.kernel_behavior import FOIL, Record, Synced
from .checks import at_least_zero, direction, one_of, require_not_parallel
from .media import FluidBehavior, Medium
from .polar import Polar, polar_record


def _check_medium(value: Any, what: str) -> Medium:
    if not callable(getattr(value, "velocity_at", None)) or isinstance(value, type):
        raise InvalidValueError(
            f"{what} must be Wind, Water, or have a density and velocity_at, not {brief(value)}"
        )
    at_least_zero(getattr(value, "density", None), f"The density of the {what}")
    medium: Medium = value
    return medium


class Foil(FluidBehavior):
    """A surface that makes lift and drag in a medium. Its vectors are in the body's frame.

    >>> from velora_core import Foil, Polar, RigidBody, Wind, World
    >>> world = World()
    >>> mast = world.add(RigidBody(kinematic=True))
    >>> wind = Wind((8, 0, 0))
    >>> sail = mast.add_behavior(Foil(wind, area=16, center=(0, 4, -1), polar=Polar.sail()))
    >>> sail.angle = -1.0
    >>> world.step_once()
    >>> sail.last_force.z > 400  # forwards, across the wind
    True

    A foil feels the flow at its centre, without the part along its span. Its force is 1/2 density x
    v² x `area` times the polar's lift and drag. It reports `angle_of_attack` and `last_force`.

    `Foil` takes these, with their defaults:

    - `medium`: `Wind(velocity, density=1.293, gustiness=0)`; `Water`, where it fades as it leaves
      the surface; or any object with `density` and `velocity_at(points, time)`.
    - `area`, `center`: In m², and a point in the body's frame.
    - `span`, `chord` (+y, +z): In the body's frame. The chord points to the leading edge.
    - `angle`, `pivot` (0, the centre): The trim: a turn about the span, through the pivot.
    - `polar`: `Polar.sail()` stalls at 18°, and `Polar.symmetric()` at 15°. `Polar(lift, drag)`
      takes evenly spaced values from 0 to 180°, or from -180° with `mirrored=False`.
    """

    _kind, _medium_name = FOIL, "medium"
    medium = Setting(_check_medium, "_medium_changed")
    area = Synced(at_least_zero)
    center = Synced(check.vector)
    polar: Synced[Polar] = Synced(one_of(Polar))
    pivot = Synced(optional(check.vector))
    span = Synced(direction)
    chord = Synced(direction)
    angle = Synced(check.number)

    def __init__(
        self,
        medium: Medium,
        area: float,
        center: Any,
        polar: Polar,
        *,
        pivot: Any = None,
        span: Any = (0.0, 1.0, 0.0),
        chord: Any = (0.0, 0.0, 1.0),
        angle: float = 0.0,
    ) -> None:
        self.medium, self.area, self.center, self.polar = medium, area, center, polar
        self.pivot, self.span, self.chord, self.angle = pivot, span, chord, angle
        require_not_parallel(self.span, self.chord, "span and chord")
        super().__init__()

    @property
    def angle_of_attack(self) -> float:
        """Its angle of attack in the last step: positive if the flow goes towards span x chord."""
        return self._readings()[0]

    @property
    def last_force(self) -> Vec3:
        return self._readings()[1]

    def _settings(self) -> Record:
        return super()._settings() | {"polar": polar_record(self.polar)}

    def _send(self, name: str, value: Any) -> None:
        super()._send(name, polar_record(value) if name == "polar" else value)
