"""Builds the JSON record of a level from a scene.

Bodies are listed by id, so that a diff shows only what changed. An empty that a trigger animates is
a body with no colliders. A cable is its segments and joints.
"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from velora_core._base.garbage import gc_paused

from .._model.description import Body, Description
from .._model.problems import Problem, RefusedError, merged
from .._model.spatial import Array
from .._reading.markers import read_markers
from .._reading.reader import read_level, read_timeline
from .._simulation.driver import LEVEL_SYSTEMS, Simulation, level_omissions
from .._simulation.systems.base import LevelSystem
from .axes import poses_to_y_up, to_y_up
from .extras import extras_of
from .identical_bodies import IdenticalBodies
from .ids import ids_of, unused
from .shared_meshes import with_shared_meshes

Record = dict[str, Any]


@dataclass(frozen=True)
class Level:
    record: Record
    objects: dict[str, bpy.types.Object]  # by id; a glued bond or an instance has none
    owners: dict[str, int]  # maps each body's id to the session_uid of its source object
    problems: list[Problem]
    description: Description  # as it was read, Z-up
    ids: dict[int, str]  # maps each body's key to its id


@gc_paused()
def level_of(
    scene: bpy.types.Scene,
    may_be_empty: bool = False,
    is_whole: bool = True,
    only: Collection[int] | None = None,
    shares_meshes: bool = True,
    unbroken: Collection[Body] = (),
) -> Level:
    """Build the level.

    Without `is_whole` it has no scenery and no extras. See `read_level` for `only` and `unbroken`.
    """
    description = read_level(scene, is_whole, only, unbroken)
    identical = IdenticalBodies(description)
    converted = to_y_up(
        with_shared_meshes(identical.distinct) if shares_meshes else identical.distinct
    )
    simulation = Simulation(converted, LEVEL_SYSTEMS, up="y", is_game=True, loops=True)
    problems = merged([*description.problems, *identical.extended(simulation.problems)])
    if not simulation.bodies and not may_be_empty:
        reasons = "".join(f" {problem}" for problem in problems if problem.severity == "ERROR")
        raise RefusedError(f"The scene has no bodies and no scenery to export.{reasons}")
    record = simulation.world.to_json(solver_state=False)
    _name_geometries(record)
    pairs = identical.expand(simulation.bodies, record["bodies"])
    record["bodies"] = [each for _, each in pairs]
    if is_whole and only is None and (markers := read_markers(scene)):
        record["markers"] = [_marker(obj.name_full, pose) for obj, pose in markers.items()]
    stable_ids = ids_of(scene.objects)
    objects = _give_ids(stable_ids, record)
    for owner, block in _owners(scene, record, objects) if is_whole else ():
        if extras := extras_of(block, stable_ids):
            owner["extras"] = extras
    by_id = sorted(pairs, key=lambda pair: pair[1]["id"])
    for system in simulation.systems:
        if isinstance(system, LevelSystem):
            system.to_level(record, by_id)
    owners = {each["id"]: body.owner for body, each in pairs}
    ids = {body.key: each["id"] for body, each in pairs}
    return Level(record, objects, owners, problems, description, ids)


def with_omissions(scene: bpy.types.Scene, level: Level) -> Level:
    """Add a problem for each feature that the timeline simulates and a level cannot store."""
    return replace(level, problems=merged([*level.problems, *omissions_of(scene)]))


def omissions_of(scene: bpy.types.Scene) -> list[Problem]:
    try:
        description = read_timeline(scene)
    except RefusedError as error:
        return [
            Problem(
                "WARNING", (), "What the level leaves out of the shot is not known.", str(error)
            )
        ]
    return list(level_omissions(description))


def _marker(name: str, pose: Array) -> Record:
    converted = poses_to_y_up(pose).tolist()
    return {"id": None, "name": name, "position": converted[:3], "rotation": converted[3:]}


def _owners(scene: Any, record: Record, objects: dict[str, Any]) -> list[tuple[Record, Any]]:
    parts = [
        part for key in ("bodies", "joints", "fields", "markers") for part in record.get(key, ())
    ]
    return [(record, scene), *((p, objects[p["id"]]) for p in parts if p["id"] in objects)]


def _give_ids(stable_ids: dict[Any, str], record: Record) -> dict[str, bpy.types.Object]:
    """Replace the engine's ids, which are names and serial numbers, by stable ones.

    Return the objects by id.
    """
    by_name = {obj.name_full: obj for obj in stable_ids}
    taken = set(stable_ids.values())
    objects: dict[str, bpy.types.Object] = {}
    renamed: dict[str | None, str | None] = {None: None}

    def identify(part: Record, otherwise: str) -> str:
        obj = by_name.get(part["name"])
        id = stable_ids[obj] if obj and stable_ids[obj] not in objects else unused(otherwise, taken)
        if obj:
            objects[id] = obj
        part["id"] = id
        return id

    for body in record["bodies"]:
        given = body["id"]
        id = renamed[given] = identify(body, given)
        for index, collider in enumerate(body["colliders"]):
            given = collider["id"]
            renamed[given] = collider["id"] = unused(f"{id}/{index}", taken)
    for joint in record["joints"]:
        given = joint["id"]
        joint["body_a"], joint["body_b"] = renamed[joint["body_a"]], renamed[joint["body_b"]]
        renamed[given] = identify(
            joint, given if joint["name"] else f"{joint['body_a']}+{joint['body_b']}"
        )
    for field in record.get("fields", ()):
        given, field["body"] = field["id"], renamed[field["body"]]
        renamed[given] = identify(field, field["name"])
    for marker in record.get("markers", ()):
        identify(marker, marker["name"])
    for track in record.get("tracks", ()):
        track["target"] = renamed[track["target"]]
    for settings in (
        each["settings"] for body in record["bodies"] for each in body.get("behaviors", ())
    ):
        for key in settings.keys() & ("wait_for", "target", "requires"):
            settings[key] = renamed[settings[key]]
        for wheel in settings.get("wheels", ()):
            wheel["id"] = stable_ids.get(by_name.get(wheel["id"]), wheel["id"])
    record["no_collisions"] = [[renamed[id] for id in pair] for pair in record["no_collisions"]]
    # Sort by id, so that renaming an object changes only one line of the file.
    for key in ("bodies", "joints", "markers"):
        record.get(key, []).sort(key=lambda part: part["id"])
    record.get("tracks", []).sort(key=lambda track: track["target"] or "")
    return objects


def _name_geometries(record: Record) -> None:
    """Key the geometries by content hash, so adding or changing one does not rename the rest."""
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
