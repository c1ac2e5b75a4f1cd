"""Saves and loads the built-in behaviours. Their "state" is the history for an exact resume."""

import warnings
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .._errors import InvalidWorldError, UnsavedWarning
from .._geometry.aabb import Box3
from .._geometry.voxels import Voxels
from .._world.kernel_behavior import (
    KernelBehavior,
    links_of,
    restore_state,
    saved_state,
    settings_of,
)
from .._world.keyframes import Keyframes
from .._world_json.directing import keyframes_record, read_keyframes
from .._world_json.parts import collider_from_json
from .._world_json.records import Record, keywords_in, present
from .._world_json.registry import register_saved_behavior
from .activation import Activation, Follow
from .buoyancy import Buoyancy, hull_record
from .driver import Driver
from .foil import Foil
from .media import Medium, Water, Waves, Wind, waves_record, wind_record
from .polar import Polar, polar_record
from .trigger_action import TriggerAction
from .vehicle import Vehicle, vehicle_record
from .wheel import Wheel

_Behavior = TypeVar("_Behavior", bound=KernelBehavior)
_INFINITE = 1e30  # JSON has no infinity
_POLARS = {"sail": Polar.sail, "symmetric": Polar.symmetric}


def register() -> None:
    register_saved_behavior("keyframes", Keyframes, keyframes_record, read_keyframes)
    register_saved_behavior("activation", Activation, _save, partial(_load, Activation))
    register_saved_behavior("trigger_action", TriggerAction, _save, partial(_load, TriggerAction))
    register_saved_behavior("follow", Follow, _save, partial(_load, Follow))
    register_saved_behavior("buoyancy", Buoyancy, _save_buoyancy, _load_buoyancy)
    register_saved_behavior("foil", Foil, _save_foil, _load_foil)
    register_saved_behavior("vehicle", Vehicle, _save_vehicle, _load_vehicle)


def _save(behavior: KernelBehavior) -> Record:
    ids = {name: getattr(body, "id", body) for name, body in links_of(behavior).items()}
    return settings_of(behavior) | saved_state(behavior) | ids


def _load(kind: type[_Behavior], record: Record, **loaded: Any) -> _Behavior:
    """`loaded` are the arguments that are not plain data."""
    behavior = kind(**keywords_in(record, kind) | loaded)
    restore_state(behavior, present(record, ["state"]))
    return behavior


def _warn(what: str, stand_in: str) -> None:
    warnings.warn(f"Not saved: {what}. It loads as {stand_in}", UnsavedWarning, stacklevel=2)


def _save_medium(medium: Medium) -> Record:
    if type(medium) not in (Water, Wind):
        plain = "Water" if isinstance(medium, Water) else "Wind" if isinstance(medium, Wind) else ""
        _warn(f"the medium {type(medium).__name__}", f"plain {plain}" if plain else "still air")
    if not isinstance(medium, Water):
        wind = medium if isinstance(medium, Wind) else Wind(density=medium.density)
        return wind_record(wind)
    height: Any = medium.height
    if type(height) is Waves:
        height = waves_record(height)
    elif callable(height):
        name = getattr(height, "__name__", type(height).__name__)
        _warn(f"the water's height function {name}", "flat water at 0")
        height = 0.0
    bounds = medium.bounds and np.clip(
        [medium.bounds.min, medium.bounds.max], -_INFINITE, _INFINITE
    )
    rest = {"density": medium.density, "current": medium.current}
    return {"type": "water", "height": height, "bounds": bounds, **rest}


def _load_medium(record: Record) -> Any:
    if record["type"] == "wind":
        return Wind(**keywords_in(record, Wind))
    if record["type"] != "water":
        raise InvalidWorldError(f"a medium's type must be water or wind, not {record['type']!r}")
    height, bounds = record.get("height", 0.0), record.get("bounds")
    if isinstance(height, dict):
        height = Waves(**keywords_in(height, Waves))
    return Water(height, bounds=bounds and Box3(*bounds), **present(record, ["density", "current"]))


def _save_buoyancy(buoyancy: Buoyancy) -> Record:
    record = {"water": _save_medium(buoyancy.water), "volume": buoyancy.volume}
    return record | hull_record(buoyancy.hull) | _save(buoyancy)


def _load_buoyancy(record: Record) -> Buoyancy:
    hull: Any = None
    if "voxels" in record:
        hull = Voxels(record["voxels"]["centers"], record["voxels"]["cell_size"])
    elif "collider" in record:
        hull = collider_from_json(record["collider"])
    return _load(Buoyancy, record, water=_load_medium(record["water"]), hull=hull)


def _save_foil(foil: Foil) -> Record:
    names = (name for name, make in _POLARS.items() if make() is foil.polar)
    polar = next(names, None) or polar_record(foil.polar)
    return {"medium": _save_medium(foil.medium)} | _save(foil) | {"polar": polar}


def _load_foil(record: Record) -> Foil:
    given = record["polar"]
    if isinstance(given, str) and given not in _POLARS:
        raise InvalidWorldError(f"polar must be sail, symmetric or a table, not {given!r}")
    polar = _POLARS[given]() if isinstance(given, str) else Polar(**keywords_in(given, Polar))
    return _load(Foil, record, medium=_load_medium(record["medium"]), polar=polar)


def _save_vehicle(vehicle: Vehicle) -> Record:
    record = vehicle_record(vehicle)
    for wheel, own in zip(vehicle.wheels, record["wheels"], strict=True):
        own |= {} if wheel.id is None else {"id": wheel.id}
    return {key: value for key, value in record.items() if value is not None}


def _load_vehicle(record: Record) -> Vehicle:
    wheels = [Wheel(**keywords_in(each, Wheel)) for each in record["wheels"]]
    given = record.get("driver")
    driver = None if given is None else Driver(**keywords_in(given, Driver))
    vehicle = Vehicle(wheels, driver=driver, **present(record, ["up", "forward", "lean"]))
    states = {
        "wheels": [present(each, ["state"]) for each in record["wheels"]],
        "driver": present(given or {}, ["state"]),
    }
    restore_state(vehicle, present(record, ["state"]) | states)
    return vehicle
