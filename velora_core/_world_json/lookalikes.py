"""Loads a body that differs from an earlier one only in its names and motion, as a copy of it.

Checking its settings and weighing it again would be most of the time of loading a large world.
"""

import marshal
from itertools import repeat

from .._base import checks as check
from .._base.vectors import Quat, Vec3
from .._errors import VeloraError
from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.world import World
from . import fields
from .part_reader import PartReader
from .records import Record

_OWN = ("id", "name", "position", "rotation", "velocity", "angular_velocity")
_SHARED = (*(name for name in fields.BODY if name not in _OWN), "type", "mass", "behaviors")
_SHARED_BY_COLLIDERS = (*(name for name in fields.COLLIDER if name != "id"), "shape", "extras")
_ABSENT = repeat(...)
_ZERO, _UNTURNED = Vec3(), Quat()


def _likeness(record: Record) -> bytes | None:
    parts = record.get("colliders", [])
    if record.get("behaviors") or record.get("stands") or not isinstance(parts, list):
        return None
    for part in parts:
        shape = part.get("shape") if isinstance(part, dict) else None
        # Copies of a custom shape would share its lists and arrays, which their owner may change.
        if not isinstance(shape, dict) or "settings" in shape:
            return None
    # As bytes, for True and 1 are equal as keys, and only one of them is a number.
    shapes = [[*map(part.get, _SHARED_BY_COLLIDERS, _ABSENT)] for part in parts]
    try:
        return marshal.dumps(([*map(record.get, _SHARED, _ABSENT)], shapes), 2)
    except ValueError:
        return None


def _set_id(member: RigidBody | Collider, record: Record) -> None:
    member._id = check.text(record.get("id"), "id")
    member._id_is_given = member._id is not None


class BodyLoader:
    def __init__(self, world: World, reader: PartReader) -> None:
        self._world, self._reader = world, reader
        self._models: dict[bytes | None, RigidBody] = {}

    def add(self, record: Record) -> None:
        likeness = _likeness(record)
        if likeness is not None and likeness in self._models:
            try:
                return self._add_copy(self._models[likeness], record)
            except VeloraError:
                pass  # reading it in full says just where the fault is
        self._models[likeness] = self._world.add(self._reader.body(record))

    def _add_copy(self, model: RigidBody, record: Record) -> None:
        world, body = self._world, model._twin()
        position = check.vector(record.get("position", _ZERO), "position")
        rotation = check.rotation(record.get("rotation", _UNTURNED), "rotation")
        velocity = check.vector(record.get("velocity", _ZERO), "velocity")
        spin = check.vector(record.get("angular_velocity", _ZERO), "angular_velocity")
        sleeps = check.flag(record.get("sleeping", False), "sleeping")
        body.name, body.extras = record.get("name"), record.get("extras")
        _set_id(body, record)
        for collider, part in zip(body.colliders, record.get("colliders", []), strict=True):
            _set_id(collider, part)
        world._ids.require_unused([body, *body.colliders])
        world._add_twin(body, position, rotation, velocity, spin)
        if sleeps:
            body.sleep()
