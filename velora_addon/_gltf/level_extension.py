"""The extension VELORA_world: the level's world JSON in the .glb, which the Godot plugin reads.

At the root it has `world`, without the geometries that the file's shapes already hold, and `play`.
On a node it names the part of the world that the node stands for.
"""

import json
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from .._export.ids import ids_of
from .._export.record import Level, Record
from .._reading.animation.clips import read_clips
from .._reading.bodies.characters import choose_player, choose_vehicle
from .._settings.scene import scene_settings
from .._simulation.monitors.falls import lowest_extent
from .bone_clips import clips_record
from .nodes import GltfNodeTree, matrix_of
from .object_nodes import ObjectNodes

NAME = "VELORA_world"
_HEADER = struct.Struct("<4sIII4s")  # the file's header, and that of its JSON chunk


def tag(tree: GltfNodeTree, index: int, **meaning: str | bool) -> None:
    tree.extend(index, NAME, meaning)


def tag_objects(
    tree: GltfNodeTree,
    found: ObjectNodes,
    scene: Any,
    level: Level,
    bone_nodes: list[tuple[Any, int]],
) -> None:
    """Tag the nodes of markers, joints' empties, wheels and ragdolls' bones."""
    keys = {id: obj.session_uid for obj, id in ids_of(scene.objects).items()}
    for marker in level.record.get("markers", ()):
        if (index := found.of_object(keys[marker["id"]])) is None:
            index = tree.add(marker["name"], None, matrix_of(marker))
        tree.nodes[index].extras = marker.get("extras", {}) | {"velora_id": marker["id"]}
        tag(tree, index, marker=marker["id"])
    bodies = set(level.ids.values())
    for joint in level.record["joints"]:
        index = found.of_object(keys.get(joint["id"], 0))
        if index is not None and joint["id"] not in bodies:
            is_bare = tree.is_plain(index) and not tree.nodes[index].children
            tag(tree, index, joint=joint["id"], is_placeholder=is_bare)
    for behavior in (each for body in level.record["bodies"] for each in body.get("behaviors", ())):
        for wheel in behavior["settings"].get("wheels", ()):
            if (index := found.of_object(keys.get(wheel["id"], 0))) is not None:
                tree.nodes[index].extras = {"velora_id": wheel["id"]}
                tag(tree, index, wheel=wheel["id"])
    ids = level.ids
    for node, carrier in bone_nodes:
        if carrier in ids:
            node.extensions = (node.extensions or {}) | {NAME: {"carrier": ids[carrier]}}


def bottom_of(level: Level, *types: str) -> float:
    """The height of the lowest point of the solid bodies of some types, other than planes."""
    solids = [
        body
        for body in level.description.bodies
        if body.type in types and not body.physics.is_trigger and body.shape.kind != "PLANE"
    ]
    return -lowest_extent(solids, np.array([0.0, 0.0, -1.0]))


def play_settings(scene: Any, view_layer: Any, level: Level) -> Record:
    """Who is played, with what clips and what camera. Lengths are in the level's units."""
    play, unit = scene_settings(scene).play, level.record["meters_per_unit"]
    played = choose_vehicle(view_layer) or choose_player(view_layer)
    lowest = bottom_of(level, "static", "kinematic", "dynamic")
    numbers = {
        "field_of_view": play.field_of_view,
        "boom_length": play.boom_length / unit,
        "fall_height": lowest - play.fall_depth / unit,
    }
    player = next((id for id, obj in level.objects.items() if obj == played), None)
    heights = [each["height"] for each in level.record["characters"] if each["body"] == player]
    clips = read_clips(scene, played, heights[0]) if heights else None
    return {
        "player": player,
        "animation": clips and clips_record(scene, clips),
        "is_third_person": play.view == "THIRD",
        **{key: float(value) for key, value in numbers.items() if math.isfinite(value)},
    }


def embed(path: Path, record: Record, play: Record) -> None:
    """Add the root's extension to a written .glb.

    The exporter would drop the nulls and the empty lists of world JSON, which have meanings.
    """
    data = path.read_bytes()
    magic, version, _, length, kind = _HEADER.unpack_from(data)
    end = _HEADER.size + length
    document = json.loads(data[_HEADER.size : end])
    world = {key: value for key, value in record.items() if key != "geometries"}
    document.setdefault("extensions", {})[NAME] = {"world": world, "play": play}
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    total = len(data) - length + len(text)
    path.write_bytes(_HEADER.pack(magic, version, total, len(text), kind) + text + data[end:])
