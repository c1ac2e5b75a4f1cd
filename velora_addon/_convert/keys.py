"""Writes keyframes for settings whose animation in Blender was sampled frame by frame."""

from typing import Any

import numpy as np

from .._bpy_helpers.curves import animated_channels, curves_of
from .._model.spatial import Array

_CONSTANT = 0  # the enum value of CONSTANT interpolation


def assign_by_frame(owner: Any, path: str, first_frame: int, values: Array) -> bool:
    """Set a property of an ID, with keys if it changes. Return False if keys cannot be added.

    Blender uses a frame's value throughout the step that ends at that frame. So each key has
    constant interpolation and comes one frame earlier, and the first frame's value is never used.
    """
    values = values[1:] if len(values) > 1 else values
    group, _, name = path.rpartition(".")
    setattr(owner.path_resolve(group), name, values[0].tolist())
    columns = enumerate(values.T) if values.ndim > 1 else [(-1, values)]
    were_added = [_add_keys(owner, path, index, first_frame, each) for index, each in columns]
    return all(were_added)


def _add_keys(owner: Any, path: str, index: int, first_frame: int, values: Array) -> bool:
    """Key each change of one channel. `index` is -1 for a property that is not an array."""
    rows = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    # An action that several objects share gets the keys only once.
    if len(rows) == 1 or (path, max(index, 0)) in animated_channels(owner):
        return True
    action = owner.animation_data and owner.animation_data.action
    if owner.library or (action and action.library):
        return False
    owner.keyframe_insert(path, index=index, frame=first_frame)
    curve = curves_of(owner.animation_data).find(path, index=max(index, 0))
    keys = curve.keyframe_points
    keys.add(len(rows) - 1)
    keys.foreach_set("co", np.column_stack([first_frame + rows, values[rows]]).ravel().tolist())
    keys.foreach_set("interpolation", [_CONSTANT] * len(rows))
    curve.update()
    return True
