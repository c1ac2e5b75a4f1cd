"""The "solver" section: impulses, manifolds and timers, for this version of the engine alone."""

from __future__ import annotations

import base64
import hashlib
import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base import checks as check
from .._errors import InvalidWorldError
from .._version import __version__
from ..kernel.bindings import joints, snapshot
from . import fields

if TYPE_CHECKING:
    from .._world.world import World

_DESCRIBED = ("settings", "colliders", "characters", "joints", "no_collisions", "geometries")
_MOTION = ("position", "rotation", "velocity", "angular_velocity")
_OF_BODY = (
    *(name for name in fields.BODY if name not in _MOTION),
    *("type", "sleeping", "mass", "behaviors", "extras"),
)
_OF_COLLIDER = (*fields.COLLIDER, "shape", "extras")
_STATE = ("bodies", "contacts", "walkers", "characters", "joints")
_TIMERS = ("_since_jump_pressed", "_since_grounded", "_updated_ahead")


def _digest(record: dict[str, Any], section: dict[str, Any]) -> str:
    described = {key: record.get(key) for key in _DESCRIBED}
    # Sorting each body's keys, and writing its numbers as text, would take three times as long.
    bodies = record.get("bodies", ())
    parts = [part for body in bodies for part in body.get("colliders", ())]
    described["bodies"] = [
        [list(map(body.get, _OF_BODY)) for body in bodies],
        [len(body.get("colliders", ())) for body in bodies],
        [list(map(part.get, _OF_COLLIDER)) for part in parts],
    ]
    text = json.dumps(described, sort_keys=True, default=repr)
    digest = hashlib.sha256(text.encode())
    for name in _MOTION:
        with suppress(TypeError, ValueError):  # one is left out, or is not a list
            digest.update(np.array([body.get(name) for body in bodies], dtype="<f8").tobytes())
    for key in _STATE:
        digest.update(f"{section.get(key)};".encode(errors="replace"))
    return digest.hexdigest()


def _encode(numbers: object) -> str:
    return base64.b64encode(np.array(numbers, dtype="<f8").tobytes()).decode()


def _decode(text: str) -> Any:
    numbers = np.frombuffer(base64.b64decode(text, validate=True), dtype="<f8")
    if not (np.abs(numbers) <= 1e30).all():
        raise ValueError("a number is out of range")
    return numbers


def _walking(world: World) -> list[int]:
    return [body._slot for body in world.bodies if body._walks]


def solver_section(world: World, record: dict[str, Any]) -> dict[str, Any]:
    simulation = world._simulation
    slots = [collider._slot for collider in world.colliders]
    section = {
        "engine": __version__,
        "remainder": world._remainder,
        "unstepped": world._unstepped,
        "bodies": _encode([snapshot.save_body(simulation, body._slot) for body in world.bodies]),
        "contacts": _encode(snapshot.save_contacts(simulation, slots)),
        "walkers": _encode(snapshot.save_characters(simulation, _walking(world), slots)),
        "characters": _encode([[vars(one)[name] for name in _TIMERS] for one in world.characters]),
        "joints": _encode([joints.save_joint(simulation, joint._slot) for joint in world.joints]),
    }
    return section | {"digest": _digest(record, section)}


def restore_solver(world: World, record: dict[str, Any]) -> None:
    """Use the section if it is this version's and the record has not been edited since."""
    section = record.get("solver")
    if (
        not isinstance(section, dict)
        or section.get("engine") != __version__
        or section.get("digest") != _digest(record, section)
    ):
        return
    simulation = world._simulation
    try:
        world._remainder = check.number(section["remainder"], "remainder", 0, world.fixed_step)
        world._unstepped = check.not_negative(section["unstepped"], "unstepped")
        slots = [collider._slot for collider in world.colliders]
        snapshot.restore_contacts(simulation, slots, _decode(section["contacts"]).tolist())
        walkers = _decode(section["walkers"]).tolist()
        snapshot.restore_characters(simulation, _walking(world), slots, walkers)
        timers = _decode(section["characters"]).reshape(-1, len(_TIMERS)).tolist()
        for character, row in zip(world.characters, timers, strict=True):
            vars(character).update(zip(_TIMERS, row, strict=True))
        if world.joints:
            rows = _decode(section["joints"]).reshape(len(world.joints), -1).tolist()
            for joint, row in zip(world.joints, rows, strict=True):
                joints.restore_joint(simulation, joint._slot, row)
        if world.bodies:
            rows = _decode(section["bodies"]).reshape(len(world.bodies), -1).tolist()
            for body, row in zip(world.bodies, rows, strict=True):
                snapshot.restore_body(simulation, body._slot, row)
    except (KeyError, StopIteration, TypeError, ValueError) as error:
        raise InvalidWorldError(
            f'The "solver" section is damaged ({error}); remove it to load the rest'
        ) from None
