"""Puts a bake on an object next to the user's own animation, and takes it off again.

- With no action of its own, the object gets the bake as its action.
- An action that keys other channels stays where it is, and the bake plays from an NLA track.
- An action that keys the same channels moves to an NLA track below the bake.
"""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.blocks import exists, for_each_remaining
from .._bpy_helpers.curves import (
    BAKE_MARK,
    BAKE_TRACK,
    BONE_GROUP,
    DELTA_PATHS,
    HAS_SLOTS,
    OBJECT_GROUP,
    assign,
    copy_keys,
    curves_of,
    holders_of,
    is_bake,
    is_baked_curve,
    slot_of,
)
from .._channels import bones, deltas, rest
from .._model.problems import RefusedError
from .._model.spatial import Array
from .._model.tasks import Task, batches, for_each
from .._settings.body import body_settings
from . import targets
from .edits import keys_checksum
from .keys import BodyKeys, BoneKeys, Keys
from .new_actions import Channels, NewActions

# Version 2 added keys on Axis Angle rotations, and pose targets.
BAKE_VERSION = 2

_PLAIN = ("REPLACE", "HOLD", 1.0)
# Blender rebuilds the depsgraph after each deletion of actions, so there are only a few.
_DISCARDED_PARTS = 5


def require_bakeable_nla(obj: bpy.types.Object) -> None:
    """Raise `RefusedError` if the object's NLA state would hide the bake or be changed by it."""
    data = obj.animation_data
    if data is None:
        return
    if data.use_tweak_mode:
        raise RefusedError(f'"{obj.name_full}" is in NLA tweak mode. Leave it and try again.')
    if any(track.is_solo for track in data.nla_tracks):
        raise RefusedError(f'"{obj.name_full}" has a solo NLA track, which would hide the bake.')
    # An earlier bake may hold the user's keys, or have moved the user's action to an NLA track.
    has_own = data.action and (not is_bake(data.action) or _user_curves([data]))
    if not data.use_nla and (has_own or body_settings(obj).stored.moved_track):
        raise RefusedError(f'"{obj.name_full}" has its NLA switched off, which the bake needs.')


class BakeWriter:
    """Writes the keys of a bake. Nothing in the scene changes until `prepare` has ended.

    Where actions have slots, the objects share actions, so that most bakes export as one clip.
    """

    def __init__(self, name: str) -> None:
        self.actions = NewActions(name, "Velora Bake", {BAKE_MARK: BAKE_VERSION})
        # By object: the paths and the frames that have keys.
        self._written: dict[Any, tuple[set[str], list[float]]] = {}
        self._constrained: dict[Any, tuple[Keys, Keys]] = {}  # poses and stretches

    def prepare(self, bodies: Sequence[tuple[Any, BodyKeys]]) -> Task[None]:
        """Write the bodies' keys into actions that nothing plays yet."""
        keyed = yield from for_each("making actions", lambda each: self._channels(*each), bodies)
        yield from self.actions.fill(keyed, _group_of)

    def _channels(self, obj: Any, keys: BodyKeys) -> tuple[Any, Channels]:
        frames, values = keys.pose.frames, keys.pose.values
        if keys.stretch is not None:
            self._constrained[obj] = keys.pose, keys.stretch
            return obj, {}
        channels = {
            "delta_location": Keys(frames, values[:, :3]),
            deltas.rotation_path(obj.rotation_mode): Keys(frames, values[:, 3:]),
        }
        self._note(obj, channels, frames)
        return obj, channels

    def write_bones(self, obj: Any, keys: BoneKeys, has_constraints_applied: bool = True) -> None:
        if not exists(obj):
            return
        bones.begin_bake(obj, keys)
        if has_constraints_applied:
            bones.mute_constraints(obj, keys)
        channels = {
            obj.pose.bones[bone].path_from_id(name): each
            for bone, by_name in keys.items()
            for name, each in by_name.items()
        }
        deltas.begin_bake(obj)  # so that clearing the bake after a failure restores the bones
        self._note(obj, channels, next(iter(channels.values())).frames)
        self.actions.write(obj, channels, BONE_GROUP)

    def finish(self) -> Task[None]:
        """Make the objects play what has been written. An earlier bake must have been removed."""
        yield from for_each_remaining("finishing", self._constrain, list(self._constrained))
        yield from for_each_remaining("finishing", self._attach, objects := list(self._written))
        yield from self.actions.rename()
        yield from for_each_remaining("checking the keys", _store_checksum, objects)

    def _note(self, obj: Any, channels: Channels, frames: Array) -> None:
        """`frames` spans the bake."""
        paths, ends = self._written.setdefault(obj, (set(DELTA_PATHS), []))
        paths.update(channels)
        ends += float(frames[0]), float(frames[-1])

    def _constrain(self, obj: Any) -> None:
        poses, stretches = self._constrained[obj]
        deltas.begin_bake(obj)
        constraint, frames = targets.constrain(obj, poses, stretches), poses.frames
        # Before the first frame the object plays its own animation, as it does in the preview.
        influence = Keys(frames[0] + np.array([-1.0, 0.0]), np.array([[0.0], [1.0]]))
        channels = {constraint.path_from_id("influence"): influence}
        self._note(obj, channels, np.array([frames[0] - 1, frames[-1]]))
        (curve,) = self.actions.write(obj, channels, OBJECT_GROUP)
        curve.keyframe_points[0].interpolation = "CONSTANT"

    def _attach(self, obj: Any) -> None:
        paths, ends = self._written[obj]
        deltas.begin_bake(obj)
        action, slot = self.actions.action_of(obj)
        _attach(obj, action, slot, paths, min(ends), max(ends))


def _group_of(channels: Channels) -> str:
    return OBJECT_GROUP if set(channels).difference(DELTA_PATHS) else ""


def _store_checksum(obj: Any) -> None:
    body_settings(obj).stored.keys_checksum = keys_checksum(obj)


def _attach(obj: Any, action: Any, slot: Any, paths: set[str], first: float, last: float) -> None:
    data, record = obj.animation_data or obj.animation_data_create(), body_settings(obj).stored
    record.blending = json.dumps(_blending(data))
    if not any(track.strips and not track.mute for track in data.nla_tracks):
        # The action's blend settings have no effect while no NLA strip plays. Reset them, so that
        # they do not take effect when the bake adds a strip.
        _set_blending(data, _PLAIN)

    if any(curve.data_path in paths for curve in curves_of(data)):
        start, end = data.action.frame_range
        span = min(start, first), max(end, last)
        track, strip = _add_strip(data, data.action, slot_of(data), *span)
        strip.blend_type, strip.extrapolation, influence = _blending(data)
        if influence < 1:
            strip.influence, strip.use_animated_influence = influence, True
            for key in strip.fcurves.find("influence").keyframe_points:
                key.co.y = influence
        track.name = record.moved_track = _unused_name(data, "Before Velora Bake")
        assign(data, None, None)

    if data.action is None:
        _set_blending(data, _PLAIN)
        assign(data, action, slot)
    else:
        track, _ = _add_strip(data, action, slot, first, last)
        track.name = _unused_name(data, BAKE_TRACK)


def _blending(data: Any) -> tuple[str, str, float]:
    return data.action_blend_type, data.action_extrapolation, data.action_influence


def _set_blending(data: Any, values: tuple[str, str, float]) -> None:
    if _blending(data) != tuple(values):
        data.action_blend_type, data.action_extrapolation, data.action_influence = values


def _add_strip(data: Any, action: Any, slot: Any, first: float, last: float) -> tuple[Any, Any]:
    """Add a new top track that plays the action at its own frames."""
    track = data.nla_tracks.new()
    strip = track.strips.new(action.name, int(first), action)
    assign(strip, action, slot)
    strip.use_sync_length = False
    last = max(last, first + 1)
    # Blender clamps the start to the end and vice versa, so set the start again after the end.
    strip.action_frame_start, strip.action_frame_end = first, last
    strip.action_frame_start = first
    strip.frame_start_ui = first
    strip.extrapolation = "HOLD"
    return track, strip


def _unused_name(data: Any, name: str) -> str:
    while name in data.nla_tracks:
        name += "'"
    return name


def detach(obj: Any) -> list[Any]:
    """Take the bake off an object. Returns the bake's actions, which may now be unused."""
    record, data = body_settings(obj).stored, obj.animation_data
    holders = [holder for holder in holders_of(obj) if is_bake(holder.action)]
    actions = [holder.action for holder in holders]
    user_curves = _user_curves(holders)
    if data is not None:
        if is_bake(data.action):
            assign(data, None, None)
        for track in list(data.nla_tracks):
            baked = [strip for strip in track.strips if is_bake(strip.action)]
            for strip in baked:
                track.strips.remove(strip)
            if baked and not track.strips:
                data.nla_tracks.remove(track)
        _restore_action(data, data.nla_tracks.get(record.moved_track))
        if record.blending:  # a bake of instances leaves the animation alone
            _set_blending(data, json.loads(record.blending))
        _keep_user_curves(obj, user_curves)
        if not (data.action or data.nla_tracks or data.drivers):
            obj.animation_data_clear()
    record.moved_track = record.blending = record.keys_checksum = ""
    targets.unconstrain(obj)
    rest.end_bake(obj)
    return actions


def discard_task(bakes: Collection[Any]) -> Task[None]:
    """As `discard`, in a few parts: freeing the keys of 10,000 objects takes seconds."""
    size = math.ceil(len(bakes) / _DISCARDED_PARTS) or 1
    yield from for_each("finishing", discard, batches(list(bakes), size))


def discard(bakes: Collection[Any]) -> None:
    """Delete the detached bake actions that no object plays and that have no fake user."""
    bakes = list(filter(exists, bakes))
    unused = [action for action in bakes if action.users == 0]
    for action in bakes if HAS_SLOTS else ():
        if action.users == 0 or action.use_fake_user:
            continue
        slots = [slot for slot in action.slots if slot.target_id_type == "OBJECT"]
        owners = [user for slot in action.slots for user in slot.users()]
        # Blender puts new keys of a shape key or a material into its object's action. If only those
        # still use the action, keep it as an ordinary one.
        if owners and not any(slot.users() for slot in slots):
            for slot in slots:
                action.slots.remove(slot)
            del action[BAKE_MARK]
            action.name = f"{owners[0].name}Action"
    bpy.data.batch_remove(unused)


def _restore_action(data: Any, track: Any) -> None:
    # If the user has since changed the NLA or assigned an action, leave the old one in its strip.
    if track is None or len(track.strips) != 1 or data.action is not None:
        return
    strip = track.strips[0]
    assign(data, strip.action, slot_of(strip))
    data.nla_tracks.remove(track)


def _user_curves(holders: list[Any]) -> list[Any]:
    """Return the F-curves that the user added to a bake's action by keying a baked object."""
    return [c for holder in holders for c in curves_of(holder) if not is_baked_curve(c)]


def _keep_user_curves(obj: Any, user_curves: list[Any]) -> None:
    data = obj.animation_data
    if user_curves and data.action is None:
        data.action = bpy.data.actions.new(f"{obj.name}Action")
    if user_curves and HAS_SLOTS and data.action_slot is None:
        data.action_slot = data.action.slots.new("OBJECT", obj.name)
    for user_curve in user_curves:
        curves = curves_of(data, create=True)
        path, index = user_curve.data_path, user_curve.array_index
        curve = curves.find(path, index=index) or curves.new(path, index=index)
        copy_keys(user_curve, curve)
