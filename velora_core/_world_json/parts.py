"""One collider, body, character or joint as plain data, apart from any world."""

from collections.abc import Iterable, Mapping
from reprlib import repr as brief
from typing import Any

from .._errors import InvalidValueError, InvalidWorldError
from .._world.body import RigidBody
from .._world.character import CharacterController
from .._world.collider import Collider
from .._world.joint import Joint
from .geometries import Geometries
from .joints import joint_record, read_joint
from .part_reader import MeshSource, PartReader, read_character
from .records import Record, required, typed, within
from .writer import body_record, character_record, collider_record, warn_unsaved

Given = Mapping[str, Any]


def part_to_json(part: Collider | RigidBody | CharacterController | Joint) -> Record:
    """The record of one member, as in a world's record, but complete in itself.

    It includes the hulls and meshes that it uses, and a character's includes its body.
    """
    geometries, unsaved = Geometries(), list[str]()
    if isinstance(part, Joint):
        if any(body and body.id is None for body in (part.body_a, part.body_b)):
            raise InvalidValueError(f"The bodies of {part!r} need ids, or to be in a world")
        return joint_record(part)
    if isinstance(part, Collider):
        record = collider_record(part, geometries)
    elif isinstance(part, RigidBody):
        record = body_record(part, geometries, unsaved)
    elif isinstance(part, CharacterController):
        record = character_record(part) | {"body": body_record(part.body, geometries, unsaved)}
    else:
        raise InvalidValueError(f"{brief(part)} is not a collider, a body, a character or a joint")
    warn_unsaved(unsaved, 2)
    return record | ({"geometries": geometries.records} if geometries.records else {})


def _as_record(given: object, what: str) -> Record:
    return typed(dict(given) if isinstance(given, Mapping) else given, what, dict)


def _reader(record: Record, meshes: MeshSource | None, world: Given | None) -> PartReader:
    source = record if world is None else _as_record(world, "world")
    return PartReader(source.get("geometries", {}), meshes)


def collider_from_json(
    record: Given, meshes: MeshSource | None = None, *, world: Given | None = None
) -> Collider:
    """Builds a collider from its record.

    If that comes from a world's record, pass the latter as `world`: it holds the hulls and meshes.
    """
    record = _as_record(record, "A collider")
    with within("collider"):
        return _reader(record, meshes, world).collider(record)


def body_from_json(
    record: Given, meshes: MeshSource | None = None, *, world: Given | None = None
) -> RigidBody:
    """Builds a body from its record. `meshes` and `world` are as for `collider_from_json`."""
    record = _as_record(record, "A body")
    with within("body"):
        return _reader(record, meshes, world).body(record)


def character_from_json(
    record: Given, meshes: MeshSource | None = None, *, world: Given | None = None
) -> CharacterController:
    """Builds a character and its body, which is read from `world` if the record only names it."""
    record = _as_record(record, "A character")
    with within("character"):
        body = required(record, "body")
        if isinstance(body, str):
            bodies = typed(_as_record(world or {}, "world").get("bodies", []), "bodies", list)
            found = [each for each in bodies if isinstance(each, dict) and each.get("id") == body]
            if not found:
                raise InvalidWorldError(f"no body in `world` has the id {brief(body)}")
            body = found[0]
        reader = _reader(record, meshes, world)
        return read_character(record, reader.body(typed(body, "body", dict)), None)


def joint_from_json(record: Given, bodies: Mapping[str, RigidBody] | Iterable[RigidBody]) -> Joint:
    """Builds a joint from its record.

    `bodies` must hold the bodies that it names: in a dictionary by id, or in a list such as
    `world.bodies`.
    """
    record = _as_record(record, "A joint")
    if not isinstance(bodies, Iterable):
        raise InvalidValueError(f"bodies must be a list or a dictionary, not {brief(bodies)}")
    by_id: Mapping[Any, RigidBody] = (
        bodies if isinstance(bodies, Mapping) else {getattr(b, "id", None): b for b in bodies}
    )
    with within("joint"):
        return read_joint(record, by_id)
