"""Converts a body's `keyframes` behaviour to keys on its object."""

from itertools import pairwise
from typing import Any

import numpy as np

from velora_core import Keyframes
from velora_core._world_json.directing import read_keyframes

from .._bpy_helpers.curves import add_linear_keys, curves_of
from .._model.description import Clock
from .axes import Axes

Record = dict[str, Any]


def keyframes_in(body: Record) -> Keyframes | None:
    found = (each["settings"] for each in body.get("behaviors", ()) if each["type"] == "keyframes")
    settings = next(found, None)
    return read_keyframes(settings) if settings and body["type"] == "kinematic" else None


def times_of(clock: Clock) -> list[float]:
    """Return each frame's time in seconds from the first frame.

    The last is slightly early, so that a looping animation does not wrap back to its start.
    """
    seconds = np.arange(clock.frame_count + 1) * clock.steps_per_frame * clock.step_seconds
    seconds[-1] *= 1 - 1e-12
    return list(seconds.tolist())


def poses_of(body: Record, axes: Axes, clock: Clock, start: float = 0.0) -> list[Any]:
    """Return the body's world matrix at each frame.

    `start` is the world's time at the first frame.
    """
    keys = keyframes_in(body)
    placed = (keys.pose_at(start + time) for time in times_of(clock)) if keys else ()
    return [
        axes.pose({"position": position, "rotation": rotation or body["rotation"]})
        for position, rotation in placed
    ]


def insert_keys(obj: Any, poses: list[Any], clock: Clock) -> None:
    """Key one pose per frame, omitting keys inside constant stretches.

    The object must have no parent and no animation.
    """
    rotations = [pose.to_quaternion() for pose in poses]
    for before, quaternion in pairwise(rotations):
        quaternion.make_compatible(before)
    obj.rotation_mode = "QUATERNION"
    channels = {
        "location": np.array([pose.translation for pose in poses]),
        "rotation_quaternion": np.array(rotations),
    }
    for path in channels:
        obj.keyframe_insert(path, frame=clock.first_frame)
    for curve in curves_of(obj.animation_data):
        values = channels[curve.data_path][:, curve.array_index]
        changes = np.diff(values) != 0
        rows = np.flatnonzero(np.r_[True, changes] | np.r_[changes, False])
        curve.keyframe_points.clear()
        add_linear_keys(curve, clock.first_frame + rows, values[rows])
