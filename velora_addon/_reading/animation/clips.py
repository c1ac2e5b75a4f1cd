"""Finds a character's idle, walk, run, jump and fall actions, and samples their F-curves."""

import math
import re
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import HAS_SLOTS, holders_of, is_bake, rotation_channel, slot_curves
from ..._model.clips import STATES, Clip, Clips, make_continuous, name_mismatch
from ..._model.spatial import Array
from ..._settings.body import body_settings
from ..._settings.members import is_ragdoll

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.(location|rotation_\w+|scale)')
_AT_REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}
# A longer action is cut off here. That is over a minute, and a cycle takes a second or two.
_MAX_FRAMES = 2000
# A root that travels by less than this share of the character's height in a second is in place.
_IN_PLACE = 0.1

_Curves = dict[tuple[str, str, int], Any]  # by bone, property and index


def armature_of(character: Any) -> Any:
    """Return the armature that a character is, or has as a descendant."""
    parts = [character, *character.children_recursive]
    found = (obj for obj in parts if obj.type == "ARMATURE" and obj.pose and not is_ragdoll(obj))
    return next(found, None)


def actions_of(character: Any) -> dict[str, Any]:
    """Return the action of each state that has one: as chosen in the panel, or by its name."""
    armature, settings = armature_of(character), body_settings(character).character
    if armature is None:
        return {}
    used, found = {holder.action for holder in holders_of(armature)}, {}
    for state in STATES:
        named = [
            (action not in used, mismatch, action.name_full, action)
            for action in bpy.data.actions
            if (mismatch := name_mismatch(action.name.replace(armature.name, ""), state))
            is not None
        ]
        chosen = getattr(settings, f"{state}_action")
        ranked = sorted(named, key=lambda each: (each[1], each[0], each[2]))
        for action in [chosen] if chosen else [each[3] for each in ranked]:
            if not is_bake(action) and _bone_curves(action, armature):
                found[state] = action
                break
    return found


def read_clips(scene: Any, character: Any, height: float) -> Clips | None:
    """`height` is the character's, in Blender units."""
    if not (actions := actions_of(character)):
        return None
    armature = armature_of(character)
    curves = {state: _bone_curves(action, armature) for state, action in actions.items()}
    keyed = sorted({(bone, name) for each in curves.values() for bone, name, _ in each})
    starts = np.cumsum([0, *(len(_AT_REST[name]) for _, name in keyed)]).tolist()
    channels = tuple((*each, slice(starts[at], starts[at + 1])) for at, each in enumerate(keyed))
    rest = np.concatenate([_AT_REST[name] for _, name in keyed]).astype(np.float64)
    fps, scale = scene.render.fps / scene.render.fps_base, armature.matrix_world.median_scale
    by_name = {"idle": Clip(np.array([rest, rest]), 1.0, 0.0)}
    for state, action in actions.items():
        start, end = action.frame_range
        count = min(max(math.ceil(end - start), 1), _MAX_FRAMES)
        frames = np.linspace(start, min(end, start + count), count + 1).tolist()
        values, travel = np.tile(rest, (count + 1, 1)), 0.0
        for bone, name, columns in channels:
            for index, column in enumerate(values[:, columns].T):
                if curve := curves[state].get((bone, name, index)):
                    column[:] = np.nan_to_num([curve.evaluate(frame) for frame in frames])
            if name == "location":
                travel = max(travel, _remove_travel(values[:, columns]))
            elif name == "rotation_quaternion":
                make_continuous(values[:, columns])
        seconds = max(frames[-1] - start, 1) / fps
        speed = travel * scale / seconds
        by_name[state] = Clip(values, seconds, speed if speed > _IN_PLACE * height else 0.0)
    turns = [range(at.start, at.stop) for _, name, at in channels if name == "rotation_quaternion"]
    quaternions = np.array(turns, dtype=np.intp).reshape(-1, 4)
    return Clips(armature.session_uid, channels, by_name, quaternions)


def _remove_travel(locations: Array) -> float:
    """Remove a bone's root motion, as the controller moves the character. Returns its length."""
    travel = locations[-1] - locations[0]
    locations -= np.linspace(0, 1, len(locations))[:, None] * travel
    return float(np.linalg.norm(travel))


def _bone_curves(action: Any, armature: Any) -> _Curves:
    """The curves that move the armature's bones, from the action's slot that has the most.

    There are none if most are for other bones, as the action then belongs to another armature.
    """
    groups = [slot_curves(action, slot) for slot in action.slots] if HAS_SLOTS else [action.fcurves]
    best: _Curves = {}
    for group in groups:
        found, strangers = {}, 0
        for curve in group:
            if (match := _BONE_PATH.fullmatch(curve.data_path)) and not (
                curve.mute or curve.is_empty
            ):
                bone = armature.pose.bones.get(bpy.utils.unescape_identifier(match[1]))
                strangers += bone is None
                if bone and match[2] in ("location", "scale", rotation_channel(bone.rotation_mode)):
                    found[bone.name, match[2], curve.array_index] = curve
        if len(found) > max(len(best), strangers):
            best = found
    return best
