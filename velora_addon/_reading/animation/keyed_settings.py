"""The values of animated settings, step by step."""

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import animated_channels, curves_of, drivers_of
from ..._model.spatial import Array
from ..change_detection.properties import PropertyReader, plain
from .expressions import needs_python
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
    # Of the objects that have the same drivers, only the first is evaluated.
    indirect: dict[Any, list[str]] = {}
    by_drivers: dict[object, Any] = {}
    alike: dict[Any, Any] = {}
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
            first = by_drivers.setdefault(_drivers_key(obj, paths) or obj, obj)
            indirect[first], alike[obj] = paths, first
    if not indirect:
        return found

    rows: dict[Any, list[list[Any]]] = {obj: [] for obj in indirect}
    with temporary_scene(scene, list(indirect)) as temporary:
        for frame in frames:
            temporary.go_to(frame)
            depsgraph = temporary.depsgraph
            for obj, paths in indirect.items():
                evaluated = obj.evaluated_get(depsgraph)
                rows[obj].append([np.array(evaluated.path_resolve(path)) for path in paths])
    for obj, paths in indirect.items():
        columns = zip(paths, zip(*rows[obj], strict=True), strict=True)
        found[obj.session_uid] = {path.removeprefix(prefix): np.array(v) for path, v in columns}
    return found | {obj.session_uid: dict(found[first.session_uid]) for obj, first in alike.items()}


def _drivers_key(obj: Any, paths: list[str]) -> str | None:
    """Return all that the paths' values depend on, or None unless that is only other objects."""
    data, inputs = obj.animation_data, list[Any]()
    curves = [each for each in drivers_of(obj) if each.data_path in paths]
    targets = (it for each in curves for var in each.driver.variables for it in var.targets)
    if data.action or data.nla_tracks or any(each.id == obj for each in targets):
        return None
    if any(each.driver.use_self or needs_python(each) for each in curves):
        return None
    reader = PropertyReader(obj, inputs.append)
    content = [reader.read(each) for each in curves]
    # A setting keeps its own value where it has no driver, or one that does not run.
    own = [plain(obj.path_resolve(path)) for path in paths]
    return repr((paths, content, own, [each.session_uid for each in inputs]))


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
