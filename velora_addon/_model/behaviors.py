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
    bounds: Array | None  # two opposite corners of its AABB, or None if it is endless
    density: float
    current: Array
    surface: "Surface | None"  # None if the water is flat and does not move
    path: Array
    # A boolean x-y grid over the bounds that marks where there is water. None if it fills them.
    wet_cells: Array | None = None
    # Indices in `Behaviors.waters` of the waters that take precedence where they overlap this one.
    overridden_by: tuple[int, ...] = ()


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
    center: Array  # as modelled, in the chassis's frame
    radius: float
    steering: str
    is_driven: bool
    name: str = ""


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
        """The keys of the wheels' placeholder bodies, which hold a pose and do not collide."""
        return {wheel.key for vehicle in self.vehicles for wheel in vehicle.wheels}

    def converted(self, convert: Callable[[Array], Array]) -> "Behaviors":
        """Return a copy with `convert` applied to every vector, for a change of axes.

        All water must be flat, because water surfaces are not converted.
        """
        waters = (
            replace(
                p,
                current=convert(p.current),
                bounds=p.bounds if p.bounds is None else convert(p.bounds),
            )
            for p in self.waters
        )
        vehicles = (
            replace(
                vehicle,
                up=convert(vehicle.up),
                forward=convert(vehicle.forward),
                wheels=tuple(
                    replace(wheel, center=convert(wheel.center)) for wheel in vehicle.wheels
                ),
            )
            for vehicle in self.vehicles
        )
        foils = tuple(replace(foil, frames=convert(foil.frames)) for foil in self.foils)
        return replace(
            self,
            waters=tuple(waters),
            winds=convert(self.winds),
            foils=foils,
            vehicles=tuple(vehicles),
        )
