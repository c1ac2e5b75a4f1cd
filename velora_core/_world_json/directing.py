"""Keyframes, force fields, tracks and markers, to plain data and back."""

import math
from collections.abc import Callable, Mapping
from reprlib import repr as brief
from typing import Any

from .._base import checks as check
from .._base.extras import plain_record
from .._errors import InvalidWorldError
from .._world.body import RigidBody
from .._world.force_field import Absorber, FieldSites, ForceField
from .._world.joint import Joint
from .._world.kernel_behavior import (
    StatefulBehavior,
    body_of_behavior,
    restore_state,
    saved_state,
    settings_of,
)
from .._world.keyframes import Keyframes
from .._world.marker import Marker
from .._world.track import Track
from .._world.world import World
from . import registry
from .joints import plain_value, read_value
from .records import Record, extras_of, keywords_in, present, read_each, required, typed

_MAY_BE_INFINITE = ("teleport_speed", "max_distance", "max_radius")


def _with_infinities(arguments: Record) -> Record:
    return arguments | {k: math.inf for k in _MAY_BE_INFINITE if arguments.get(k, 0) is None}


def keyframes_record(keyframes: Keyframes) -> Record:
    record = {
        name: getattr(keyframes, name) for name in ("times", "positions", "rotations", "loop")
    }
    if keyframes.teleport_speed < math.inf:
        record["teleport_speed"] = keyframes.teleport_speed
    return record | ({"is_paused": True} if keyframes.is_paused else {}) | saved_state(keyframes)


def read_keyframes(record: Record) -> Keyframes:
    for key in ("times", "positions"):
        required(record, key)
    keyframes = Keyframes(**_with_infinities(keywords_in(record, Keyframes)))
    if "state" in record:
        restore_state(keyframes, {"state": record["state"]})
    return keyframes


def _keyframes_of(owner: ForceField | Absorber) -> Record:
    return {"keyframes": keyframes_record(owner.keyframes)} if owner.keyframes else {}


def _keyframes_in(record: Record) -> Record:
    given = record.get("keyframes")
    return {"keyframes": None if given is None else read_keyframes(typed(given, "keyframes", dict))}


def field_record(field: ForceField) -> Record:
    record = {"id": field.id, "name": field.name, "body": field.body and field.body.id}
    record |= {name: plain_value(value) for name, value in settings_of(field).items()}
    absorbers = [
        {"positions": each.positions.ravel(), "indices": each.indices.ravel()}
        | {"transmission": each.transmission, **_keyframes_of(each)}
        for each in field.absorbers
    ]
    parts = _keyframes_of(field) | ({"absorbers": absorbers} if absorbers else {})
    if field.sites:
        arrays = vars(field.sites).items()
        parts["sites"] = {name: each.ravel() for name, each in arrays if each is not None}
    return record | plain_record(parts, "The field") | extras_of(field)


def _read_absorber(record: Record) -> Absorber:
    required(record, "positions")
    return Absorber(**keywords_in(record, Absorber) | _keyframes_in(record))


def _read_sites(record: Any) -> FieldSites | None:
    if record is None:
        return None
    required(typed(record, "sites", dict), "positions")
    return FieldSites(**keywords_in(record, FieldSites))


def _named(id: object, what: str, find: Callable[[str], Any], noun: str) -> Any:
    found = None if id is None else find(typed(id, what, str))
    if id is not None and found is None:
        raise InvalidWorldError(f"{what}: {noun} has the id {brief(id)}")
    return found


def read_field(record: Record, bodies: Mapping[Any, RigidBody]) -> ForceField:
    required(record, "type")
    parts = {
        "body": _named(record.get("body"), "body", bodies.get, "no body"),
        "sites": _read_sites(record.get("sites")),
        "absorbers": read_each(record, "absorbers", _read_absorber),
    }
    return ForceField(
        **_with_infinities(keywords_in(record, ForceField)) | parts | _keyframes_in(record)
    )


def track_record(track: Track) -> Record | None:
    """None if its target is a behaviour that is not saved."""
    target = track.target
    record: Record = {"target": getattr(target, "id", None)}
    if isinstance(target, StatefulBehavior) and (body := body_of_behavior(target)):
        saved = [each for each in body.behaviors if registry.behaviors.has(each)]
        if not registry.behaviors.has(target):
            return None
        index = next(index for index, each in enumerate(saved) if each is target)
        record = {"target": body.id, "behavior": index}
    record |= {"setting": track.setting, "interpolation": track.interpolation, "loop": track.loop}
    return record | {"times": list(track.times), "values": list(map(plain_value, track.values))}


def read_track(record: Record, world: World) -> Track:
    target = _named(record.get("target"), "target", world.find, "nothing") or world
    if record.get("behavior") is not None:
        behaviors = target.behaviors if isinstance(target, RigidBody) else ()
        target = behaviors[check.integer(record["behavior"], "behavior", 0, len(behaviors) - 1)]
    setting = typed(required(record, "setting"), "setting", str)
    values = typed(required(record, "values"), "values", list)
    if isinstance(target, Joint):
        values = [read_value(value, setting) for value in values]
    elif setting in _MAY_BE_INFINITE:
        values = [math.inf if value is None else value for value in values]
    options = present(record, ["interpolation", "loop"])
    return Track(target, setting, required(record, "times"), values, **options)


def marker_record(marker: Marker) -> Record:
    pose = {"position": list(marker.position), "rotation": list(marker.rotation)}
    return {"id": marker.id, "name": marker.name, **pose} | extras_of(marker)


def read_marker(record: Record) -> Marker:
    return Marker(**keywords_in(record, Marker))
