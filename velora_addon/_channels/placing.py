"""Edits the start poses of objects: their own location and rotation at the first frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from mathutils import Matrix

from .._model import spatial
from .._settings.scene import first_frame


def place(obj: Any, target: Matrix) -> None:
    """Set an object's location and rotation to match a world matrix, and keep its scale.

    Assigning `matrix_world` would also rewrite the scale, and change the signs of a mirrored one.
    """
    to_own = obj.matrix_basis @ obj.matrix_world.inverted_safe()
    before, after = np.array(obj.matrix_basis), np.array(to_own @ target)
    start, end = spatial.pose_of(np.array([before, after]))
    turn, mode = spatial.multiply(end[3:], spatial.inverse(start[3:])), obj.rotation_mode
    obj.location = np.add(obj.location, end[:3] - start[:3])

    if mode == "AXIS_ANGLE":
        values = np.array(obj.rotation_axis_angle[:])
        rotation = spatial.multiply(turn, spatial.from_channels(values, mode))
        obj.rotation_axis_angle = spatial.to_channels(rotation, mode, values).tolist()
        return
    # Near gimbal lock, Euler angles from mathutils' single precision are off by up to 0.2 degrees.
    path = "rotation_euler" if spatial.is_euler(mode) else "rotation_quaternion"
    channels = [np.array(getattr(obj, each)[:]) for each in (f"delta_{path}", path)]
    delta, own = (spatial.from_channels(each, mode) for each in channels)
    whole = spatial.multiply(turn, spatial.multiply(delta, own))
    own = spatial.multiply(spatial.inverse(delta), whole)
    setattr(obj, path, spatial.to_channels(own, mode, channels[1]).tolist())


@contextmanager
def at_first_frame(scene: Any) -> Iterator[None]:
    """Go to the first frame for the block. There objects have no preview or baked pose."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        scene.frame_set(first_frame(scene))
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
