"""Water, wind, foils and vehicles as plain data.

Like `Body.path`, an array of values has a row for each step, or a single one if nothing changes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from .spatial import Array

if TYPE_CHECKING:
    from .description import Surface


@dataclass(frozen=True, eq=False)
class Water:
    level: float
    bounds: Array | None  # two opposite corners
    density: float
    current: Array
    surface: "Surface | None"  # unless it is flat and still
    path: Array
    wet_cells: Array | None = None  # by x and y over the bounds, unless it fills them
    gives_way_to: tuple[int, ...] = ()  # the numbers of the pools that count where they overlap it


@dataclass(frozen=True)
class Hull:
    displaces: str = "SHAPE"
    linear_drag: float = 1.0
    angular_drag: float = 1.0
    heave_damping: float = 3.0


@dataclass(frozen=True, eq=False)
class Foil:
    """A sail, a wing or a keel."""

    name: str
    role: str
    body: int
    areas: Array
    frames: Array  # by step: its centre, span and chord in the body's frame


@dataclass(frozen=True, eq=False)
class Wheel:
    key: int
    center: Array  # in the chassis's frame, where the user put it
    radius: float
    steering: str
    is_driven: bool


@dataclass(frozen=True, eq=False)
class Vehicle:
    body: int
    up: Array
    forward: Array
    wheels: tuple[Wheel, ...]
    tuning: Mapping[str, float]  # by the names in `obj.velora.vehicle`
    controls: Array  # by step: throttle, steering and brake


@dataclass(frozen=True, eq=False)
class Behaviors:
    waters: tuple[Water, ...] = ()
    hulls: Mapping[int, Hull] = field(default_factory=dict)  # by the key of the object
    winds: Array = field(default_factory=lambda: np.zeros((1, 3)))
    gustiness: float = 0.0
    foils: tuple[Foil, ...] = ()
    vehicles: tuple[Vehicle, ...] = ()

    @property
    def wheel_keys(self) -> set[int]:
        """Of the bodies that only show where a wheel is."""
        return {wheel.key for vehicle in self.vehicles for wheel in vehicle.wheels}

    def converted(self, turn: Callable[[Array], Array]) -> "Behaviors":
        """With other axes, for every vector in it. Its water must be flat."""
        waters = (
            replace(
                p, current=turn(p.current), bounds=p.bounds if p.bounds is None else turn(p.bounds)
            )
            for p in self.waters
        )
        vehicles = (
            replace(
                vehicle,
                up=turn(vehicle.up),
                forward=turn(vehicle.forward),
                wheels=tuple(replace(wheel, center=turn(wheel.center)) for wheel in vehicle.wheels),
            )
            for vehicle in self.vehicles
        )
        foils = tuple(replace(foil, frames=turn(foil.frames)) for foil in self.foils)
        return replace(
            self,
            waters=tuple(waters),
            winds=turn(self.winds),
            foils=foils,
            vehicles=tuple(vehicles),
        )
