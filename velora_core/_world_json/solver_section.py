"""The "solver" section of a record: the impulses, manifolds and timers for an exact resume.

Only the version of the engine that wrote it can use it.
"""

from __future__ import annotations

import base64
import hashlib
import json
from contextlib import suppress
from typing import Any

import numpy as np

from .._base import checks as check
from .._errors import InvalidWorldError
from .._version import __version__
from .._world.context import WorldContext
from .._world.solver_state import restore_solver_state, save_solver_state
from . import fields

_DESCRIBED = ("settings", "colliders", "characters", "joints", "no_collisions", "geometries")
_MOTION = ("position", "rotation", "velocity", "angular_velocity")
_OF_BODY = (
    *(name for name in fields.BODY if name not in _MOTION),
    *("type", "sleeping", "mass", "behaviors", "extras"),
)
_OF_COLLIDER = (
    *(name for name in fields.COLLIDER if name != "surface_velocity"),
    "shape",
    "extras",
)
_STATE = ("bodies", "contacts", "walkers", "characters", "joints")


def _digest(record: dict[str, Any], section: dict[str, Any]) -> str:
    """A hash of the world and its solver state, to detect an edit of either after saving."""
    described = {key: record.get(key) for key in _DESCRIBED}
    described |= {key: record[key] for key in ("fields", "tracks") if key in record}
    # Bodies are hashed as lists in a fixed order, and their motion as bytes. Sorting their keys and
    # writing those numbers as text would take three times as long.
    bodies = record.get("bodies", ())
    parts = [part for body in bodies for part in body.get("colliders", ())]
    described["bodies"] = [
        [list(map(body.get, _OF_BODY)) for body in bodies],
        [len(body.get("colliders", ())) for body in bodies],
        [list(map(part.get, _OF_COLLIDER)) for part in parts],
        *(
            [index, part["surface_velocity"]]
            for index, part in enumerate(parts)
            if "surface_velocity" in part
        ),
    ]
    text = json.dumps(described, sort_keys=True, default=repr)
    digest = hashlib.sha256(text.encode())
    for name in _MOTION:
        with suppress(TypeError, ValueError):  # a body omits it, or it is not a list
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


def solver_section(context: WorldContext, record: dict[str, Any]) -> dict[str, Any]:
    clock = context.simulation.clock()
    section = {
        "engine": __version__,
        "remainder": clock["remainder"],
        "unstepped": clock["unstepped"],
        **{name: _encode(numbers) for name, numbers in save_solver_state(context).items()},
    }
    return section | {"digest": _digest(record, section)}


def restore_solver(context: WorldContext, record: dict[str, Any]) -> None:
    """Restores the solver state, if this version wrote it and the record has not been edited."""
    section = record.get("solver")
    if (
        not isinstance(section, dict)
        or section.get("engine") != __version__
        or section.get("digest") != _digest(record, section)
    ):
        return
    world, simulation = context.world, context.simulation
    try:
        clock = {
            "remainder": check.number(section["remainder"], "remainder", 0, world.fixed_step),
            "unstepped": check.not_negative(section["unstepped"], "unstepped"),
        }
        simulation.set_clock(simulation.clock() | clock)
        names = (*_STATE, "pushes") if world.fields else _STATE
        restore_solver_state(context, {name: _decode(section[name]) for name in names})
    except (KeyError, StopIteration, TypeError, ValueError) as error:
        raise InvalidWorldError(
            f'The "solver" section is damaged ({error}); remove it to load the rest'
        ) from None
