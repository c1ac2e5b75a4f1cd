"""Shows a character's animation on its armature, through a temporary NLA track that plays solo.

The track's action has one key for each channel. Unlike the preview's constraints it leaves IK and
the other constraints of a rig working. Blender copies animated values into the bones' own channels,
so the action also keeps the user's values, from which they are restored even after an undo.
"""

import json
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.curves import HAS_SLOTS, add_linear_keys, assign, slot_curves
from .._model.clips import Clips
from .._model.spatial import Array

_NAME = "Velora Walk"
# The custom property of the track's action. It holds what `remove` restores, as JSON.
_MARK = "velora_walk"


class ClipTrack:
    def __init__(self, armature: Any, clips: Clips) -> None:
        bones = armature.pose.bones
        had_data = armature.animation_data is not None
        data = armature.animation_data or armature.animation_data_create()
        self._action: Any = bpy.data.actions.new(_NAME)
        self._action[_MARK] = json.dumps(
            {
                "values": [(b, name, getattr(bones[b], name)[:]) for b, name, _ in clips.channels],
                "solo": next((track.name for track in data.nla_tracks if track.is_solo), ""),
                "use_nla": data.use_nla,
                "had_data": had_data,
            }
        )
        slot = self._action.slots.new("OBJECT", armature.name) if HAS_SLOTS else None
        curves = slot_curves(self._action, slot, create=True) if HAS_SLOTS else self._action.fcurves
        self._keys = []
        for bone, name, columns in clips.channels:
            for index in range(columns.stop - columns.start):
                curve = curves.new(bones[bone].path_from_id(name), index=index)
                add_linear_keys(curve, np.zeros(1), np.zeros(1))
                self._keys.append(curve.keyframe_points[0].co)
        self._shown = np.zeros(len(self._keys))
        track = data.nla_tracks.new()
        track.name = _NAME
        assign(track.strips.new(_NAME, 0, self._action), self._action, slot)
        track.is_solo = data.use_nla = True

    def show(self, values: Array) -> None:
        changed = np.flatnonzero(values != self._shown)
        for index, value in zip(changed.tolist(), values[changed].tolist(), strict=True):
            self._keys[index][1] = value
        self._shown = values
        self._action.update_tag()


def remove(objects: Iterable[Any]) -> None:
    """Take the tracks off, and give the bones the user's values back. Main thread only."""
    actions = set()
    for obj in objects:
        data: Any = obj.animation_data if obj.type == "ARMATURE" else None
        for track in list(data.nla_tracks) if data else ():
            action = track.strips[0].action if track.strips else None
            if action and _MARK in action:
                track.is_solo = False  # removing it would leave all other animation switched off
                data.nla_tracks.remove(track)
                _restore(obj, json.loads(action[_MARK]))
                actions.add(action)
    if actions:
        bpy.data.batch_remove(actions)


def _restore(obj: Any, kept: dict[str, Any]) -> None:
    data = obj.animation_data
    for bone, name, values in kept["values"]:
        if bone in obj.pose.bones:
            setattr(obj.pose.bones[bone], name, values)
    data.use_nla = kept["use_nla"]
    if solo := data.nla_tracks.get(kept["solo"]):
        solo.is_solo = True
    if not (kept["had_data"] or data.action or data.nla_tracks or data.drivers):
        obj.animation_data_clear()
