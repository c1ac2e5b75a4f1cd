"""A scene's first frame as the record of a level."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from typing import Any

import bpy
import numpy as np

from velora_core import CharacterController, Quat, Vec3, part_to_json
from velora_core._base.garbage import gc_paused

from .._model.gravity import player_gravity
from .._model.problems import Problem, RefusedError, merged
from .._reading.reader import read_level
from .._settings.body import body_settings, body_type
from .._settings.character import read_tuning
from .._simulation.builder import build_world
from .._simulation.fleet import Fleet
from .axes import to_y_up
from .copies import with_shared_meshes
from .extras import extras_of
from .ids import ids_of, unused
from .lookalikes import Lookalikes
from .platforms import keyframes_of

Record = dict[str, Any]


@dataclass(frozen=True)
class Level:
    record: Record
    objects: dict[str, bpy.types.Object]  # by id; a glued bond or an instance has none
    owners: dict[str, int]  # by the id of each body, the session_uid of the object that gave it
    problems: list[Problem]
    instancers: tuple[str, ...]  # the names of the objects whose instances are dynamic bodies


@gc_paused()
def level_of(
    scene: bpy.types.Scene,
    may_be_empty: bool = False,
    is_whole: bool = True,
    only: Collection[int] | None = None,
    shares_meshes: bool = True,
) -> Level:
    """Unless it `is_whole`, it has no scenery and no extras. `only` is as for `read_level`."""
    description = read_level(scene, is_whole, only)
    alike = Lookalikes(description)
    converted = to_y_up(with_shared_meshes(alike.distinct) if shares_meshes else alike.distinct)
    built = build_world(converted, up="y")
    fleet = Fleet(built.world, converted, built.pairs())
    problems = merged([*description.problems, *alike.extended([*built.problems, *fleet.problems])])
    if not built.bodies and not may_be_empty:
        reasons = "".join(f" {problem}" for problem in problems if problem.severity == "ERROR")
        raise RefusedError(f"The scene has no bodies and no scenery to export.{reasons}")
    record = built.world.to_json(solver_state=False)
    _name_geometries(record)
    pairs = alike.expand(built.bodies, record["bodies"])
    record["bodies"] = [each for _, each in pairs]
    objects = _give_ids(scene, record)
    for owner, block in _owners(scene, record, objects) if is_whole else ():
        if extras := extras_of(block):
            owner["extras"] = extras

    led = {}
    for body in record["bodies"]:
        obj = objects.get(body["id"])
        if obj and body_type(obj) == "CHARACTER":
            _make_character(obj, body, record, player_gravity(description.environment)[0])
        elif obj and body["type"] == "kinematic":
            led[obj] = body
    for obj, keys in keyframes_of(scene, list(led), description.environment.clock).items():
        led[obj]["behaviors"] = [{"type": "keyframes", "settings": keys}]
    swarming = (body.subject for body, _ in pairs if body.instance and body.type == "dynamic")
    owners = {each["id"]: body.owner for body, each in pairs}
    return Level(record, objects, owners, problems, tuple(dict.fromkeys(swarming)))


def _owners(scene: Any, record: Record, objects: dict[str, Any]) -> list[tuple[Record, Any]]:
    parts = (*record["bodies"], *record["joints"])
    return [(record, scene), *((p, objects[p["id"]]) for p in parts if p["id"] in objects)]


def _give_ids(scene: bpy.types.Scene, record: Record) -> dict[str, bpy.types.Object]:
    """Replace the names and the serial numbers that the engine was given, which do not last."""
    lasting = ids_of(scene.objects)
    by_name = {obj.name_full: obj for obj in lasting}
    taken = set(lasting.values())
    objects: dict[str, bpy.types.Object] = {}
    renamed: dict[str | None, str | None] = {None: None}

    def identify(part: Record, otherwise: str) -> str:
        obj = by_name.get(part["name"])
        id = lasting[obj] if obj and lasting[obj] not in objects else unused(otherwise, taken)
        if obj:
            objects[id] = obj
        part["id"] = id
        return id

    for body in record["bodies"]:
        given = body["id"]
        id = renamed[given] = identify(body, given)
        for index, collider in enumerate(body["colliders"]):
            collider["id"] = unused(f"{id}/{index}", taken)
    for joint in record["joints"]:
        joint["body_a"], joint["body_b"] = renamed[joint["body_a"]], renamed[joint["body_b"]]
        identify(joint, joint["id"] if joint["name"] else f"{joint['body_a']}+{joint['body_b']}")
    record["no_collisions"] = [[renamed[id] for id in pair] for pair in record["no_collisions"]]
    # By id, a renaming changes one line of the file.
    record["bodies"].sort(key=lambda body: body["id"])
    record["joints"].sort(key=lambda joint: joint["id"])
    return objects


def _name_geometries(record: Record) -> None:
    """By their contents, so that adding or changing one does not rename the rest."""
    keys: dict[str, str] = {}
    for key, geometry in record["geometries"].items():
        digest = hashlib.sha256()
        for numbers in map(np.array, geometry.values()):
            digest.update(repr(numbers.shape).encode() + numbers.astype("<f8").tobytes())
        keys[key] = f"{key.partition('-')[0]}-{digest.hexdigest()[:16]}"
    for collider in (each for body in record["bodies"] for each in body["colliders"]):
        if "geometry" in (shape := collider["shape"]):
            shape["geometry"] = keys[shape["geometry"]]
    record["geometries"] = {
        keys[key]: record["geometries"][key] for key in sorted(keys, key=keys.__getitem__)
    }


def _make_character(obj: bpy.types.Object, body: Record, record: Record, gravity: float) -> None:
    """The builder made it an animated capsule, in the frame of its object."""
    meters, (capsule,) = record["meters_per_unit"], body["colliders"]
    position, turn = Vec3(*body["position"]), Quat(*body["rotation"])
    center = position + turn.rotate(capsule["position"])
    character = part_to_json(
        CharacterController(
            position=center,
            id=body["id"],
            name=body["name"],
            layers=capsule["layers"],
            collides_with=capsule["collides_with"],
            **read_tuning(body_settings(obj).character).for_engine(meters, gravity),
        )
    )
    body |= character["body"]
    body["colliders"][0]["id"] = capsule["id"]
    record["characters"].append(character | {"body": body["id"]})
    # Its frame is now upright, at the capsule's centre, and its joints must stay where they were.
    for joint, side in product(record["joints"], "ab"):
        if joint[f"body_{side}"] != body["id"]:
            continue
        frame = joint.get(f"frame_{side}")
        anchor = frame["position"] if frame else joint[f"anchor_{side}"]
        anchor[:] = position + turn.rotate(anchor) - center
        if frame:
            frame["rotation"] = list(turn * frame["rotation"])
