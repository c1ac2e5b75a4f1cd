"""The world JSON reader: builds a world from a record. Each error names its place in the record."""

from collections.abc import Mapping
from itertools import compress
from reprlib import repr as brief
from typing import Any

from .._base import checks as check
from .._base.garbage import gc_paused
from .._errors import InvalidWorldError
from .._world.backend_protocol import Backend
from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.world import World, context_of
from . import fields
from .directing import read_field, read_marker, read_track
from .joints import read_joint
from .part_reader import MeshSource, PartReader, read_character
from .records import Record, present, read_each, required, typed, within
from .solver_section import restore_solver
from .unknown_keys import near_misses, warn_of


def _check_format(record: Record) -> None:
    if record.get("format") != fields.FORMAT:
        raise InvalidWorldError(f'This is not a Velora world: "format" must be "{fields.FORMAT}"')
    version = check.integer(required(record, "version"), "version", 1, 2**31, InvalidWorldError)
    if version > fields.VERSION:
        raise InvalidWorldError(
            f"This world is in format version {version}, and this Velora reads up to "
            f"{fields.VERSION}. Update Velora to open it"
        )


def _add_character(world: World, record: Record, bodies: dict[str | None, RigidBody]) -> None:
    """Removes the character's body from `bodies`, so that no other character can claim it."""
    id = typed(required(record, "body"), "body", str)
    if (body := bodies.pop(id, None)) is None:
        raise InvalidWorldError(f"no body has the id {brief(id)}, or another character has it")
    context_of(world).characters[read_character(record, body, world.up)] = None


def _exclude_pairs(world: World, pairs: list[Any]) -> None:
    if not pairs:
        return
    members: list[RigidBody | Collider] = [*world.bodies, *context_of(world).loose_colliders]
    by_id = {member.id: member for member in members}
    for index, pair in enumerate(pairs):
        with within(f"no_collisions[{index}]"):
            if len(typed(pair, "a pair", list)) != 2:
                raise InvalidWorldError(f"a pair must be two ids, not {brief(pair)}")
            for id in pair:
                if typed(id, "an id", str) not in by_id:
                    raise InvalidWorldError(f"no body or loose collider has the id {brief(id)}")
            world.set_collisions_between(by_id[pair[0]], by_id[pair[1]], False)


def _add_directing(world: World, record: Record, bodies: dict[str | None, RigidBody]) -> None:
    with within("behaviors"):
        context_of(world).behaviors.link_bodies()
    read_each(record, "fields", lambda field: world.add(read_field(field, bodies)))
    read_each(record, "tracks", lambda track: world.add(read_track(track, world)))
    world.markers = read_each(record, "markers", read_marker)


def world_from_json(
    record: Mapping[str, Any],
    meshes: MeshSource | None = None,
    *,
    backend: Backend | str | None = None,
) -> World:
    """The world that `World.to_json` describes.

    `meshes` supplies the triangles of named meshes, as `(positions, indices)`: it is a function
    of the name, or a dictionary. `backend` replaces the one that the record names; "velora" is
    the built-in one. A key that looks misspelt gives an `UnknownKeyWarning`.
    """
    return read_world(record, meshes, backend, "")


def read_world(
    given: object, meshes: MeshSource | None, backend: Backend | str | None, prefix: str
) -> World:
    """`prefix` starts each message. Warnings point two calls up, at the user's code."""
    misses = []
    try:
        record = typed(dict(given) if isinstance(given, Mapping) else given, "A world", dict)
        with gc_paused():
            misses = near_misses(record)
            world = _world_of(record, meshes, backend)
    except InvalidWorldError as error:
        # A misspelt key may well be why another is missing.
        hints = "".join(f"\n{miss}" for miss in misses)
        raise type(error)(f"{prefix}{error}{hints}") from error.__cause__
    warn_of(misses, prefix, 3)
    return world


def _world_of(record: Record, meshes: MeshSource | None, backend: Backend | str | None) -> World:
    _check_format(record)
    with within("world"):
        settings = present(typed(record.get("settings", {}), "settings", dict), fields.SETTINGS)
        if backend is None and record.get("backend") is not None:
            backend = typed(record["backend"], "backend", str)
        settings["backend"] = backend
        world = World(up=required(record, "up"), **present(record, ["meters_per_unit"]), **settings)
        simulation = context_of(world).simulation
        clock = {
            "time": check.number(record.get("time", 0), "time", 0, 1e15),
            "step_count": check.integer(record.get("step_count", 0), "step_count", 0, 2**62),
        }
        simulation.set_clock(simulation.clock() | clock)
        world.extras = record.get("extras")
    reader = PartReader(record.get("geometries", {}), meshes)
    read_each(record, "colliders", lambda collider: world.add(reader.collider(collider)))
    # Making every body and then adding them is a fifth faster than alternating. Both passes go
    # through `read_each`, so that an error names its place.
    made = iter(read_each(record, "bodies", reader.body))
    read_each(record, "bodies", lambda _: world.add(next(made)))
    bodies = {body.id: body for body in world.bodies}
    free = dict(bodies)
    read_each(record, "characters", lambda character: _add_character(world, character, free))
    asleep = list(compress(world.bodies, world.sleeping()))
    _exclude_pairs(world, typed(record.get("no_collisions", []), "no_collisions", list))
    read_each(record, "joints", lambda joint: world.add(read_joint(joint, bodies)))
    _add_directing(world, record, bodies)
    for body in asleep:
        body.sleep()
    if world.backend is None:
        restore_solver(context_of(world), record)
    return world
