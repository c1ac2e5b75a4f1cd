"""The values of animated settings, step by step."""

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import animated_channels, curves_of, drivers_of
from ..._model.spatial import Array
from .temporary_scene import temporary_scene

Columns = dict[str, Array]


def sample_settings(
    scene: bpy.types.Scene,
    objects: list[Any],
    prefix: str,
    frames: list[float],
    only: Collection[str] | None = None,
) -> dict[int, Columns]:
    """Sample the animated properties whose data paths start with `prefix`.

    The result is indexed by session_uid, and then by the path without the prefix. `only` restricts
    it to the given full paths.
    """
    found: dict[int, Columns] = {}
    indirect: dict[Any, list[str]] = {}
    for obj in objects:
        animated = (path for path, _ in animated_channels(obj) if path.startswith(prefix))
        paths = sorted({p for p in animated if (only is None or p in only) and _field(obj, p)})
        if paths and _plays_one_action(obj):
            curves = [c for c in curves_of(obj.animation_data) if not (c.is_empty or c.mute)]
            found[obj.session_uid] = {
                path.removeprefix(prefix): _column(obj, own, frames)
                for path in paths
                if (own := [curve for curve in curves if curve.data_path == path])
            }
        elif paths:
            indirect[obj] = paths
    if not indirect:
        return found

    rows: dict[Any, list[list[Any]]] = {obj: [] for obj in indirect}
    with temporary_scene(scene, list(indirect)) as temporary:
        for frame in frames:
            temporary.go_to(frame)
            for obj, paths in indirect.items():
                evaluated = obj.evaluated_get(temporary.depsgraph)
                rows[obj].append([np.array(evaluated.path_resolve(path)) for path in paths])
    for obj, paths in indirect.items():
        columns = zip(paths, zip(*rows[obj], strict=True), strict=True)
        found[obj.session_uid] = {path.removeprefix(prefix): np.array(v) for path, v in columns}
    return found


def _field(obj: Any, path: str) -> Any:
    """Return the RNA property at a path, or None unless it is an animatable float or boolean."""
    owner, _, name = path.rpartition(".")
    try:
        field = obj.path_resolve(owner).bl_rna.properties.get(name)
    except (ValueError, AttributeError):
        return None
    return field if field and field.is_animatable and field.type in ("BOOLEAN", "FLOAT") else None


def _plays_one_action(obj: Any) -> bool:
    """Return whether one action at full influence is the object's only animation.

    Its F-curves can then be evaluated directly, which is many times faster than changing the frame.
    """
    data = obj.animation_data
    return not (data.nla_tracks or drivers_of(obj)) and data.action_influence == 1


def _column(obj: Any, curves: list[Any], frames: list[float]) -> Array:
    """Evaluate the F-curves of one data path. An array property gives a row for each frame."""
    path = curves[0].data_path
    if not _field(obj, path).is_array:
        return _evaluated(obj, curves[0], frames)
    values = np.tile(obj.path_resolve(path)[:], (len(frames), 1))
    for curve in curves:
        values[:, curve.array_index] = _evaluated(obj, curve, frames)
    return values


def _evaluated(obj: Any, curve: Any, frames: list[float]) -> Array:
    field = _field(obj, curve.data_path)
    values = np.array([curve.evaluate(frame) for frame in frames])
    if field.type == "BOOLEAN":
        return values >= 1
    return np.asarray(np.clip(values, field.hard_min, field.hard_max))
