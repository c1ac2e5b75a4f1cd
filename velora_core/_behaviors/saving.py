"""Saves and loads the built-in behaviours. Their "state" is the history for an exact resume."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._base import checks as check
from .._errors import InvalidWorldError, UnsavedWarning
from .._geometry.aabb import Box3
from .._geometry.voxels import Voxels
from .._world.handle import handle_of
from .._world_json.parts import collider_from_json, part_to_json
from .._world_json.records import Record, present, required
from .._world_json.registry import register_saved_behavior
from .batch import HISTORY_SIZE, history_of
from .buoyancy import Buoyancy
from .foil import Foil
from .keyframes import Keyframes
from .media import Medium, Water, Waves, Wind
from .polar import Polar
from .tyre_solver import WheelSettings
from .vehicle import Vehicle
from .wheel import STATE_SIZE, Wheel

_STATE_VERSION = 1
_INFINITE = 1e30  # JSON has no infinity
_KEYFRAMES = ("times", "positions", "rotations", "loop")
_BUOYANCY = ("volume", "heave_damping", "linear_drag", "angular_drag", "slam_coefficient")
_FOIL = ("area", "center", "pivot", "span", "chord", "angle")
_VEHICLE = ("up", "forward", "lean")
_WHEEL = ("mount", *WheelSettings._fields)
_WATER, _WIND = ("density", "current"), ("velocity", "density", "gustiness")
_WAVES, _POLAR = ("waves", "level", "gravity"), ("lift", "drag", "mirrored")
_POLARS = {"sail": Polar.sail, "symmetric": Polar.symmetric}


def register() -> None:
    register_saved_behavior("keyframes", Keyframes, _save_keyframes, _load_keyframes)
    register_saved_behavior("buoyancy", Buoyancy, _save_buoyancy, _load_buoyancy)
    register_saved_behavior("foil", Foil, _save_foil, _load_foil)
    register_saved_behavior("vehicle", Vehicle, _save_vehicle, _load_vehicle)


def _fields(source: object, names: Iterable[str]) -> Record:
    return {name: getattr(source, name) for name in names}


def _state(*parts: Iterable[float]) -> Record:
    values = [value for part in parts for value in part]
    return {"state": {"version": _STATE_VERSION, "values": values}} if any(values) else {}


def _values(record: Record, count: int) -> list[float]:
    """The saved state. One of another version is read as zeros, so the resume is not exact."""
    state = record.get("state")
    if state is None or state["version"] != _STATE_VERSION:
        return [0.0] * count
    if len(state["values"]) != count:
        raise InvalidWorldError(f"state must have {count} values; remove it to load the rest")
    return [check.number(value, "Each value of state", -1e30, 1e30) for value in state["values"]]


def _warn(what: str, stand_in: str) -> None:
    warnings.warn(f"Not saved: {what}. It loads as {stand_in}", UnsavedWarning, stacklevel=2)


def _save_keyframes(keyframes: Keyframes) -> Record:
    return _fields(keyframes, _KEYFRAMES)


def _load_keyframes(record: Record) -> Keyframes:
    times, positions = required(record, "times"), required(record, "positions")
    return Keyframes(times, positions, **present(record, _KEYFRAMES[2:]))


def _save_medium(medium: Medium) -> Record:
    if type(medium) not in (Water, Wind):
        plain = "Water" if isinstance(medium, Water) else "Wind" if isinstance(medium, Wind) else ""
        _warn(f"the medium {type(medium).__name__}", f"plain {plain}" if plain else "still air")
    if not isinstance(medium, Water):
        wind = medium if isinstance(medium, Wind) else Wind(density=medium.density)
        return {"type": "wind", **_fields(wind, _WIND)}
    height: Any = medium.height
    if type(height) is Waves:
        height = _fields(height, _WAVES)
    elif callable(height):
        name = getattr(height, "__name__", type(height).__name__)
        _warn(f"the water's height function {name}", "flat water at 0")
        height = 0.0
    bounds = medium.bounds and np.clip(
        [medium.bounds.min, medium.bounds.max], -_INFINITE, _INFINITE
    )
    return {"type": "water", "height": height, "bounds": bounds, **_fields(medium, _WATER)}


def _load_medium(record: Record) -> Any:
    if record["type"] == "wind":
        return Wind(**present(record, _WIND))
    if record["type"] != "water":
        raise InvalidWorldError(f"a medium's type must be water or wind, not {record['type']!r}")
    height, bounds = record.get("height", 0.0), record.get("bounds")
    if isinstance(height, dict):
        height = Waves(**present(height, _WAVES))
    return Water(height, bounds=bounds and Box3(*bounds), **present(record, _WATER))


def _save_buoyancy(buoyancy: Buoyancy) -> Record:
    hull, record = buoyancy.hull, _fields(buoyancy, _BUOYANCY)
    if isinstance(hull, Voxels):
        record["voxels"] = {"centers": hull.centers.ravel(), "cell_size": hull.cell_size}
    elif hull is not None:
        record["collider"] = part_to_json(hull)
    return {"water": _save_medium(buoyancy.water), **record, **_state(history_of(buoyancy))}


def _load_buoyancy(record: Record) -> Buoyancy:
    hull: Any = None
    if "voxels" in record:
        hull = Voxels(record["voxels"]["centers"], record["voxels"]["cell_size"])
    elif "collider" in record:
        hull = collider_from_json(record["collider"])
    buoyancy = Buoyancy(_load_medium(record["water"]), hull, **present(record, _BUOYANCY))
    history_of(buoyancy)[:] = _values(record, HISTORY_SIZE)
    return buoyancy


def _save_foil(foil: Foil) -> Record:
    names = (name for name, make in _POLARS.items() if make() is foil.polar)
    polar = next(names, None) or _fields(foil.polar, _POLAR)
    record = {"medium": _save_medium(foil.medium), "polar": polar, **_fields(foil, _FOIL)}
    return record | _state(history_of(foil))


def _load_foil(record: Record) -> Foil:
    given = record["polar"]
    if isinstance(given, str) and given not in _POLARS:
        raise InvalidWorldError(f"polar must be sail, symmetric or a table, not {given!r}")
    polar = _POLARS[given]() if isinstance(given, str) else Polar(**present(given, _POLAR))
    foil = Foil(_load_medium(record["medium"]), polar=polar, **present(record, _FOIL))
    history_of(foil)[:] = _values(record, HISTORY_SIZE)
    return foil


def _save_vehicle(vehicle: Vehicle) -> Record:
    wheels = [_fields(wheel, _WHEEL) | _state(handle_of(wheel).state) for wheel in vehicle.wheels]
    return {"wheels": wheels, **_fields(vehicle, _VEHICLE), **_state(history_of(vehicle))}


def _load_vehicle(record: Record) -> Vehicle:
    wheels = [Wheel(**present(each, _WHEEL)) for each in record["wheels"]]
    for wheel, each in zip(wheels, record["wheels"], strict=True):
        handle_of(wheel).state = _values(each, STATE_SIZE)
    vehicle = Vehicle(wheels, **present(record, _VEHICLE))
    history_of(vehicle)[:] = _values(record, HISTORY_SIZE)
    return vehicle
