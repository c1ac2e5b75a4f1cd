"""Writes the level's keyframes as glTF animation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._export.record import Record
from .exporter_types import float_accessor, make

# Godot loops a clip whose name ends like this, and removes the ending.
LEVEL_CLIP = "Level-loop"


def _keyed(record: Record) -> Iterator[tuple[Record, Record]]:
    """Yield the bodies that their keyframes move, each with those."""
    for body in record["bodies"]:
        behaviors = {each["type"]: each["settings"] for each in body.get("behaviors", ())}
        if body["type"] == "kinematic" and "keyframes" in behaviors:
            yield body, behaviors["keyframes"]


def key_accessors(record: Record) -> list[list[Any]]:
    """For each keyed body, the accessors of its times, positions and rotations."""
    found = []
    for body, keys in _keyed(record):
        times = np.array(keys["times"], dtype="<f4")
        rotations = keys.get("rotations") or [body["rotation"]] * len(times)
        # Times must increase, also after they are rounded to single precision.
        is_kept = np.diff(times, append=np.inf) > 0
        columns = (times, keys["positions"], rotations)
        found.append([float_accessor(np.asarray(each)[is_kept]) for each in columns])
    return found


def rewrite(
    gltf: Any,
    record: Record,
    accessors: list[list[int]],
    bodies: dict[str, int],
    objects: dict[int, Any],
) -> None:
    """Gather all that moves by itself in one first clip. A body that waits gets a clip of its own.

    The exporter has written a clip for each action. Those of armatures, and those that no object
    is playing, stay as they are.
    """
    level = make("Animation", name=LEVEL_CLIP, channels=[], samplers=[])
    clips = [level]
    for (body, keys), (times, *values) in zip(_keyed(record), accessors, strict=True):
        clip = level
        if keys.get("is_paused"):
            clips.append(clip := make("Animation", name=body["id"], channels=[], samplers=[]))
        for path, output in zip(("translation", "rotation"), values, strict=True):
            target = make("AnimationChannelTarget", node=bodies[body["id"]], path=path)
            sampler = make("AnimationSampler", input=times, output=output, interpolation="LINEAR")
            _append(clip, make("AnimationChannel", target=target), sampler)
    for written in gltf.animations or ():
        channels, samplers = written.channels, written.samplers
        written.channels, written.samplers = [], []
        for channel in channels:
            if channel.target.node is not None or channel.target.path == "pointer":
                is_playing = _action_name(objects.get(channel.target.node)) == written.name
                _append(level if is_playing else written, channel, samplers[channel.sampler])
        clips.append(written)
    gltf.animations = [clip for clip in clips if clip.channels]


def _append(clip: Any, channel: Any, sampler: Any) -> None:
    channel.sampler = len(clip.samplers)
    clip.channels.append(channel)
    clip.samplers.append(sampler)


def _action_name(obj: Any) -> str | None:
    data = obj.animation_data if obj and obj.type != "ARMATURE" else None
    return data.action.name if data and data.action else None
