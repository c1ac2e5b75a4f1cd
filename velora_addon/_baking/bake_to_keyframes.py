"""Turns a bake into keys on location and rotation, as if they had been animated by hand."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.curves import (
    DELTA_PATHS,
    HAS_SLOTS,
    add_linear_keys,
    assign,
    bake_curves,
    copy_keys,
    curves_of,
    drivers_of,
    is_bake,
    rotation_channel,
    slot_curves,
    user_frame_range,
)
from .._channels import deltas, rest
from .._keyframes import actions, targets
from .._keyframes.keys import Keys, reduced, without_repeats
from .._model import spatial
from .._model.limits import require_memory
from .._model.problems import Problem, RefusedError, listed
from .._model.spatial import Array
from .._playback.session import require_not_playing, session_of
from .._reading.animation.temporary_scene import temporary_scene
from .._reading.behaviors.roles import carrier_of
from .._reading.change_detection.fingerprint import Fingerprint
from .._reading.geometry.meshes import corners_of
from .._settings.behaviors import FOILS
from .._settings.body import body_settings, body_type, role_of
from .._settings.members import is_ragdoll, ragdoll_of
from .._settings.scene import is_baked, scene_settings
from .baker import Bake, clear_bake
from .impacts import impacts_kept

_ROTATIONS = ("rotation_euler", "rotation_quaternion", "rotation_axis_angle")
_POSE_PATHS = ("location", *_ROTATIONS, *DELTA_PATHS)
_FRAME_BYTES = 7 * 72  # Blender's memory for the 7 keyframes of one object at one frame
_WIDTHS = dict(zip(_POSE_PATHS, (3, 3, 4, 4, 3, 3, 4), strict=True))


class KeyframeBake:
    """A Convert to Plain Keys operation in progress, which bakes first if necessary.

    To cancel it, discard the object without calling `finish`.
    """

    def __init__(self, scene: bpy.types.Scene) -> None:
        require_not_playing()
        _require_keyable(scene)
        self._bake = Bake(scene) if _needs_baking(scene) else None

    @property
    def status(self) -> str:
        return self._bake.status if self._bake else ""

    def advance(self, seconds: float) -> bool:
        return self._bake is None or self._bake.advance(seconds)

    def finish(self, scene: bpy.types.Scene, tolerance: float) -> tuple[int, int, list[Problem]]:
        """Return how many objects got keys, how many keys they got, and the bake's problems."""
        problems = self._bake.finish(scene) if self._bake else []
        return *_make_plain(scene, tolerance), problems


def _needs_baking(scene: bpy.types.Scene) -> bool:
    record = scene_settings(scene).stored
    return not is_baked(scene) or not (
        record.is_run or record.bake_digest == Fingerprint().take(scene)
    )


def _require_keyable(scene: bpy.types.Scene) -> None:
    """Refuse objects on which something would override the keys, or add to them."""
    objects = [o for o in scene.objects if body_type(o) == "DYNAMIC" or deltas.is_baked(o)]
    for names, cause in (
        ([obj for obj in objects if not obj.is_editable], "is linked from another file"),
        (
            [obj for obj in objects if _is_overridden(obj)],
            "has a driver or a strip on its transform",
        ),
    ):
        if names:
            subject = listed(sorted(obj.name_full for obj in names))
            raise RefusedError(f"{subject} {cause}, so it cannot have plain keys. Use Bake.")


def _is_overridden(obj: Any) -> bool:
    moved = body_settings(obj).stored.moved_track
    tracks = [t for t in getattr(obj.animation_data, "nla_tracks", ()) if t.name != moved]
    strips = (strip for track in tracks for strip in track.strips if not is_bake(strip.action))
    in_strips = any(curve.data_path in DELTA_PATHS for each in strips for curve in curves_of(each))
    return in_strips or any(curve.data_path in _POSE_PATHS for curve in drivers_of(obj))


def _make_plain(scene: bpy.types.Scene, tolerance: float) -> tuple[int, int]:
    """Return how many objects got keys, and how many keys. Ragdolls stay in the bake."""
    objects = [
        obj
        for obj in scene.objects
        if deltas.is_baked(obj) and not is_ragdoll(obj) and not ragdoll_of(obj) and bake_curves(obj)
    ]
    if not objects:
        raise RefusedError("The bake moves no objects, but only bones or instances.")
    constrained = [obj for obj in objects if body_settings(obj).stored.pose_target]
    keyed = [obj for obj in objects if not body_settings(obj).stored.pose_target]
    every = list(_keys_of(scene, keyed, tolerance)) if keyed else []
    with impacts_kept(scene):
        for obj in constrained:
            targets.hand_over(obj)
        actions.discard({action for obj in objects for action in actions.detach(obj)})
        shared = bpy.data.actions.new(f"{scene.name} Keys") if HAS_SLOTS and keyed else None
        for obj, keys in zip(keyed, every, strict=True):
            _write(obj, keys, shared or bpy.data.actions.new(f"{obj.name} Keys"))
        # Sampling an Animated body is slow, and is needed only if simulated bodies remain to hit
        # it.
        role = "KINEMATIC" if is_baked(scene) else "NONE"
        for obj in objects:
            if body_type(obj) == "DYNAMIC":
                body_settings(obj).type = role
        for obj in scene.objects:
            if role_of(obj) in ("WHEEL", *FOILS) and carrier_of(obj) is None:
                body_settings(obj).role = "NONE"
    if is_baked(scene):
        scene_settings(scene).stored.bake_digest = Fingerprint().take(scene)
        session_of(scene).restart(scene)
    else:
        clear_bake(scene)
    return len(objects), sum(len(keys.frames) for keys in every)


def _baked_frames(objects: list[Any]) -> Array:
    """The bake's whole frames, and those of its other keys, which may have been set by hand."""
    found = []
    for curve in (curve for obj in objects for curve in bake_curves(obj)):
        found.append(np.empty(2 * len(curve.keyframe_points), dtype=np.float32))
        curve.keyframe_points.foreach_get("co", found[-1])
    keyed = np.unique(np.concatenate(found)[::2])
    return np.union1d(keyed, np.arange(keyed[0], keyed[-1], dtype=np.float32))


def _keys_of(scene: bpy.types.Scene, objects: list[Any], tolerance: float) -> Iterator[Keys]:
    """Yield each object's keys over the bake's range, extended to that of its own animation."""
    baked = _baked_frames(objects)
    values, sizes = _sample(scene, objects, baked)
    spans = {obj: span for obj in objects if (span := user_frame_range(obj, _POSE_PATHS))}
    first = math.floor(min([baked[0], *(span[0] for span in spans.values())]))
    last = math.ceil(max([baked[-1], *(span[1] for span in spans.values())]))
    require_memory((last - first) * len(spans) * _FRAME_BYTES, "The keys outside the frame range")
    before = np.arange(first, baked[0], dtype=np.float32)
    after = np.arange(math.floor(baked[-1]) + 1, last + 1, dtype=np.float32)
    with rest.at_rest(scene.objects) if len(before) else nullcontext():
        early = dict(zip(spans, _sample(scene, list(spans), before)[0], strict=True))
    late = dict(zip(spans, _sample(scene, list(spans), after)[0], strict=True))

    for obj, rows, size in zip(objects, values, sizes, strict=True):
        frames = baked
        if obj in spans:
            frames = np.concatenate([before, baked, after])
            rows = _joined([early[obj], rows, late[obj]], _plain_mode(obj))
        keys = without_repeats(frames, rows[:, : 6 if spatial.is_euler(obj.rotation_mode) else 7])
        yield reduced(keys, tolerance, *size) if tolerance > 0 else keys


def _sample(
    scene: bpy.types.Scene, objects: list[Any], frames: Array
) -> tuple[Array, list[tuple[float, float]]]:
    """Sample the objects' local transforms, with the deltas folded in.

    Returns locations and rotation channels indexed by object and frame, and each object's `_size`.
    """
    values = np.zeros((len(objects), len(frames), 7), dtype=np.float32)
    if not values.size:
        return values, []
    rows_by_mode = spatial.rows_by_mode([obj.rotation_mode for obj in objects])
    previous: dict[str, Array] = {}
    with temporary_scene(scene, objects) as temporary:
        for column, frame in enumerate(frames.tolist()):
            temporary.go_to(frame)
            if not column:
                sizes = [_size(obj.evaluated_get(temporary.depsgraph)) for obj in objects]
            read = {path: temporary.read(path, width) for path, width in _WIDTHS.items()}
            values[:, column, :3] = read["location"] + read["delta_location"]
            for mode, rows in rows_by_mode.items():
                turn = _total_rotation({path: each[rows] for path, each in read.items()}, mode)
                own = read["rotation_euler"][rows] if spatial.is_euler(mode) else None
                plain = _plain_mode(objects[rows[0]])
                previous[mode] = spatial.to_channels(turn, plain, previous.get(mode, own))
                values[rows, column, 3 : 3 + previous[mode].shape[1]] = previous[mode]
    return values, sizes


def _joined(parts: list[Array], mode: str) -> Array:
    """Concatenate rows of location and rotation, keeping the rotation channels continuous."""
    rows = np.concatenate(parts)
    rotations = rows[:, 3 : 6 if spatial.is_euler(mode) else 7]
    for row, turn in enumerate(spatial.from_channels(rotations[1:].astype(np.float64), mode), 1):
        rotations[row] = spatial.to_channels(turn, mode, rotations[row - 1])
    return rows


def _plain_mode(obj: Any) -> str:
    """Return the rotation mode to key in.

    Axis Angle becomes Quaternion, since linear interpolation of its channels can deviate far from
    the true rotation.
    """
    return "QUATERNION" if obj.rotation_mode == "AXIS_ANGLE" else str(obj.rotation_mode)


def _total_rotation(channels: dict[str, Array], mode: str) -> Array:
    """Return the quaternion of the delta rotation times the rotation."""
    own = spatial.from_channels(channels[rotation_channel(mode)], mode)
    if mode == "AXIS_ANGLE":
        return own
    return spatial.multiply(spatial.from_channels(channels[deltas.rotation_path(mode)], mode), own)


def _size(evaluated: Any) -> tuple[float, float]:
    """Return the scale of an object's parent space, and its bounding radius in the world.

    The radius of an empty includes its descendants.
    """
    parent = evaluated.matrix_world @ evaluated.matrix_basis.inverted_safe()
    origin, reach, parts = np.array(evaluated.matrix_world.translation), 0.0, [evaluated]
    parts += evaluated.original.children_recursive if evaluated.type == "EMPTY" else ()
    for part in parts:
        reach = max(reach, float(np.linalg.norm(corners_of(part) - origin, axis=1).max()))
    return float(np.linalg.norm(np.array(parent.to_3x3()), 2)), reach or 1.0


def _write(obj: Any, keys: Keys, action: Any) -> None:
    data = obj.animation_data or obj.animation_data_create()
    slot = action.slots.new("OBJECT", obj.name) if HAS_SLOTS else None
    curves = slot_curves(action, slot, create=True) if HAS_SLOTS else action.fcurves
    for curve in curves_of(data):
        if curve.data_path not in _POSE_PATHS:
            copy_keys(curve, curves.new(curve.data_path, index=curve.array_index))
    if data.action:
        data.action.use_fake_user = True
    obj.rotation_mode = _plain_mode(obj)
    rotation = rotation_channel(obj.rotation_mode)
    paths = [("location", i) for i in range(3)] + [(rotation, i) for i in range(4)]
    for (path, index), column in zip(paths, keys.values.T, strict=False):
        add_linear_keys(curves.new(path, index=index), keys.frames, column)
    obj.delta_location = obj.delta_rotation_euler = (0, 0, 0)
    obj.delta_rotation_quaternion = (1, 0, 0, 0)
    data.action_blend_type, data.action_influence = "REPLACE", 1.0
    assign(data, action, slot)
