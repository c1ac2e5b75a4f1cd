"""The scene's own animated values: gravity, speed and the strength of force fields."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import animated_channels, curves_of
from ..._model.spatial import Array

SPEED, FIELD_SCALE = "velora.time_scale", "velora.field_scale"
PATHS = ("gravity", "use_gravity", SPEED, FIELD_SCALE)


def _curves(scene: Any) -> list[Any]:
    curves = curves_of(scene.animation_data) if scene.animation_data else ()
    return [c for c in curves if c.data_path in PATHS and not c.mute and not c.is_empty]


def is_keyed(scene: bpy.types.Scene, *paths: str) -> bool:
    return any(curve.data_path in paths for curve in _curves(scene))


def setting_over(scene: Any, path: str, frames: Iterable[float]) -> Array:
    """Return a `scene.velora` setting at each frame, or a single value if it has no keys."""
    field = scene.velora.bl_rna.properties[path.removeprefix("velora.")]
    curve = next((each for each in _curves(scene) if each.data_path == path), None)
    if curve is not None:
        values = [curve.evaluate(frame) for frame in frames]
    else:
        # A value set by a driver or an NLA strip is valid only at the current frame, so use the
        # default instead.
        is_directed = (path, 0) in animated_channels(scene)
        values = [field.default if is_directed else scene.path_resolve(path)]
    finite = np.where(np.isfinite(values), values, field.default)
    return np.asarray(np.clip(finite, field.hard_min, field.hard_max))


def gravity_over(scene: Any, frames: list[float]) -> Array:
    gravity = np.tile(scene.gravity[:], (len(frames), 1))
    is_on = np.full(len(frames), scene.use_gravity)
    for curve in _curves(scene):
        if curve.data_path == "gravity":
            gravity[:, curve.array_index] = [curve.evaluate(frame) for frame in frames]
        elif curve.data_path == "use_gravity":
            is_on = np.array([curve.evaluate(frame) > 0.5 for frame in frames])
    return np.asarray(np.where(is_on[:, None], gravity, 0.0))


def timelines_digest(scene: Any, first: float, frame_count: int) -> bytes:
    """Return bytes for the fingerprint that change with the scene's keys or its field scale.

    They are empty when nothing is keyed and the scale is 1, so that older bakes stay up to date.
    """
    frames = (first + np.arange(2 * frame_count + 3) / 2).tolist() if _curves(scene) else [first]
    keyed = [(c.data_path, c.array_index, list(map(c.evaluate, frames))) for c in _curves(scene)]
    scale = setting_over(scene, FIELD_SCALE, frames[:1]).tolist()
    return repr((keyed, scale)).encode() if keyed or scale != [1.0] else b""
