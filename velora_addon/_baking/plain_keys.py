"""Samples baked objects as keys on location and rotation, with the deltas folded in."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.curves import (
    DELTA_PATHS,
    bake_curves,
    curves_of,
    is_bake,
    rotation_channel,
    user_frame_range,
)
from .._channels import deltas, rest
from .._keyframes.keys import Keys, reduced, without_repeats
from .._model import spatial
from .._model.limits import require_memory
from .._model.spatial import Array
from .._model.tasks import Progress, Task, batches, for_each, in_background
from .._reading.animation.temporary_scene import temporary_scene
from .._reading.geometry.meshes import corners_of

_ROTATIONS = ("rotation_euler", "rotation_quaternion", "rotation_axis_angle")
POSE_PATHS = ("location", *_ROTATIONS, *DELTA_PATHS)
_FRAME_BYTES = 7 * 72  # Blender's memory for the 7 keyframes of one object at one frame
_ENDS = list(accumulate((3, 3, 4, 4, 3, 3, 4), initial=0))
# The columns of each path in a table of samples.
_COLUMNS, _WIDTH = dict(zip(POSE_PATHS, map(range, _ENDS, _ENDS[1:]), strict=True)), _ENDS[-1]
# The objects that are sampled together are limited to this many poses. Each use of a temporary
# scene makes Blender rebuild the depsgraph of the user's, so its batches are larger.
_POSES_FROM_CURVES, _POSES_FROM_SCENE = 5_000, 20_000
_FOLDED_TOGETHER, _MEASURED_TOGETHER = 1000, 1000  # in objects


def plain_keys(scene: bpy.types.Scene, objects: list[Any], tolerance: float) -> Task[list[Keys]]:
    """Return each object's keys over the bake's range, extended to that of its own animation."""
    if not objects:
        return []
    baked = yield from _baked_frames(objects)
    values = yield from _sample(scene, objects, baked)
    sizes = (yield from _sizes(scene, objects, float(baked[0]))) if tolerance > 0 else {}
    ranges = yield from for_each("reading keys", lambda o: user_frame_range(o, POSE_PATHS), objects)
    spans = {obj: span for obj, span in zip(objects, ranges, strict=True) if span}
    first = math.floor(min([baked[0], *(span[0] for span in spans.values())]))
    last = math.ceil(max([baked[-1], *(span[1] for span in spans.values())]))
    require_memory((last - first) * len(spans) * _FRAME_BYTES, "The keys outside the frame range")
    before = np.arange(first, baked[0], dtype=np.float32)
    after = np.arange(math.floor(baked[-1]) + 1, last + 1, dtype=np.float32)
    early = yield from _sample(scene, list(spans), before, at_rest=True)
    late = yield from _sample(scene, list(spans), after)

    def keys_of(obj: Any) -> Keys:
        frames, rows = baked, values[obj]
        if obj in spans:
            frames = np.concatenate([before, baked, after])
            rows = _joined([early[obj], rows, late[obj]], plain_mode(obj))
        keys = without_repeats(frames, rows[:, : 6 if spatial.is_euler(obj.rotation_mode) else 7])
        return reduced(keys, tolerance, *sizes[obj]) if tolerance > 0 else keys

    return (yield from for_each("choosing keys", keys_of, objects))


def _baked_frames(objects: list[Any]) -> Task[Array]:
    """The bake's whole frames, and those of its other keys, which may have been set by hand."""
    found: set[bytes] = set()

    def add(obj: Any) -> None:
        for curve in bake_curves(obj):
            places = np.empty(2 * len(curve.keyframe_points), dtype=np.float32)
            curve.keyframe_points.foreach_get("co", places)
            found.add(places[::2].tobytes())

    yield from for_each("reading keys", add, objects)
    keyed = np.unique(np.frombuffer(b"".join(found), dtype=np.float32))
    return np.union1d(keyed, np.arange(keyed[0], keyed[-1], dtype=np.float32))


def _sample(
    scene: bpy.types.Scene, objects: list[Any], frames: Array, at_rest: bool = False
) -> Task[dict[Any, Array]]:
    """Return each object's local location and rotation channels, with a row for each frame."""
    if not len(frames):
        return {obj: np.zeros((0, 7), dtype=np.float32) for obj in objects}
    direct = [] if at_rest else list(filter(_plays_only_its_action, objects))
    others = list({*objects} - {*direct})
    found: dict[Any, Array] = {}
    channels: dict[Any, Array] = {}
    for batch in batches(direct, _POSES_FROM_CURVES // len(frames) + 1):
        yield Progress("sampling", len(channels) / len(objects))
        channels |= {obj: _from_curves(obj, frames.tolist()) for obj in batch}
    for batch in batches(others, _POSES_FROM_SCENE // len(frames) + 1):
        yield Progress("sampling", len(channels) / len(objects))
        with rest.at_rest(scene.objects if at_rest else ()):
            channels |= zip(batch, _from_scene(scene, batch, frames), strict=True)
    by_mode = spatial.rows_by_mode([obj.rotation_mode for obj in objects])
    for mode, rows in by_mode.items():
        for batch in batches([objects[row] for row in rows], _FOLDED_TOGETHER):
            yield Progress("sampling")
            table = np.array([channels.pop(obj) for obj in batch])
            values = yield from in_background(_folded, table, mode, plain_mode(batch[0]))
            found |= zip(batch, values, strict=True)
    return found


def _plays_only_its_action(obj: Any) -> bool:
    """Whether its channels are just the values of its action's curves."""
    data = obj.animation_data
    if data is None or data.nla_tracks or data.drivers or data.action_influence != 1:
        return False
    is_plain = (data.action_blend_type, data.action_extrapolation) == ("REPLACE", "HOLD")
    return is_plain and is_bake(data.action)


def _from_curves(obj: Any, frames: list[float]) -> Array:
    """Return the `POSE_PATHS` at each frame. It is many times faster than `_from_scene`."""
    table = np.empty((len(frames), _WIDTH), dtype=np.float32)
    table[:] = [value for path in POSE_PATHS for value in getattr(obj, path)[:]]
    for curve in curves_of(obj.animation_data):
        columns = _COLUMNS.get(curve.data_path, range(0))
        is_off = curve.mute or curve.is_empty or (curve.group and curve.group.mute)
        if curve.array_index < len(columns) and not is_off:
            table[:, columns[curve.array_index]] = list(map(curve.evaluate, frames))
    return table


def _from_scene(scene: bpy.types.Scene, objects: Sequence[Any], frames: Array) -> Array:
    """Return the evaluated `POSE_PATHS`, by object and frame."""
    table = np.empty((len(objects), len(frames), _WIDTH), dtype=np.float32)
    with temporary_scene(scene, list(objects)) as temporary:
        for row, frame in enumerate(frames.tolist()):
            temporary.go_to(frame)
            for path, columns in _COLUMNS.items():
                table[:, row, columns] = temporary.read(path, len(columns))
    return table


def _folded(table: Array, mode: str, plain: str) -> Array:
    """Fold the deltas into the location and the rotation, for objects of one rotation mode."""
    values = np.zeros((*table.shape[:2], 7), dtype=np.float32)
    previous = None
    for row in range(table.shape[1]):
        read = {path: table[:, row, columns] for path, columns in _COLUMNS.items()}
        values[:, row, :3] = read["location"] + read["delta_location"]
        if previous is None and spatial.is_euler(mode):
            previous = read["rotation_euler"]
        previous = spatial.to_channels(_total_rotation(read, mode), plain, previous)
        values[:, row, 3 : 3 + previous.shape[1]] = previous
    return values


def _sizes(
    scene: bpy.types.Scene, objects: list[Any], frame: float
) -> Task[dict[Any, tuple[float, float]]]:
    sizes: dict[Any, tuple[float, float]] = {}
    for batch in batches(objects, _MEASURED_TOGETHER):
        yield Progress("measuring", len(sizes) / len(objects))
        with temporary_scene(scene, list(batch)) as temporary:
            temporary.go_to(frame)
            sizes |= {obj: _size(obj.evaluated_get(temporary.depsgraph)) for obj in batch}
    return sizes


def _joined(parts: list[Array], mode: str) -> Array:
    """Concatenate rows of location and rotation, keeping the rotation channels continuous."""
    rows = np.concatenate(parts)
    rotations = rows[:, 3 : 6 if spatial.is_euler(mode) else 7]
    for row, turn in enumerate(spatial.from_channels(rotations[1:].astype(np.float64), mode), 1):
        rotations[row] = spatial.to_channels(turn, mode, rotations[row - 1])
    return rows


def plain_mode(obj: Any) -> str:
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
