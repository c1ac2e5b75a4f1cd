"""Bodies and instances whose scale is animated."""

import math
from typing import Any

import numpy as np

from ..._model import spatial
from ..._model.description import Clock
from ..._model.limits import require_memory
from ..._model.spatial import Array
from ..animation.motion import Motion
from .deforming import may_deform
from .instances import Instances, read_instances

# The memory per instance and step: a matrix, and the pose and the scale derived from it.
_INSTANCE_BYTES = 600


def with_defined_rotations(path: Array, stretches: Array) -> Array:
    """Give each step with zero scale the rotation of the next step that has a scale.

    The rotation of a zero matrix is undefined.
    """
    is_sized = stretches.any(axis=(1, 2))
    if is_sized.all() or not is_sized.any():
        return path
    sized = np.flatnonzero(is_sized)
    rows = sized[np.minimum(np.searchsorted(sized, np.arange(len(path))), len(sized) - 1)]
    return np.hstack([path[:, :3], path[rows, 3:]])


def instances_until(
    scene: Any, obj: Any, motion: Motion, clock: Clock, last: int
) -> tuple[Instances, Array]:
    """Return an object's instances at step `last`, and their world matrices at each step to it.

    Instances are matched across frames by index. At a frame with a different number of instances,
    they all get zero scale.
    """
    per_frame = clock.steps_per_frame
    frames = math.ceil(last / per_frame)
    final = read_instances(scene, [obj], clock.frame_at(last))[obj.session_uid]
    size = last * len(final.geometries) * _INSTANCE_BYTES
    require_memory(size, f'The animation of "{obj.name_full}"')
    own = np.repeat(final.matrices[None], frames + 1, axis=0)
    for frame in range(frames if may_deform(obj) else 0):
        found = read_instances(scene, [obj], clock.first_frame + frame)[obj.session_uid]
        if len(found.matrices) == len(final.matrices):
            own[frame] = found.matrices
        else:
            own[frame, :, :3, :3] = 0.0

    steps = np.arange(last + 1)
    times = np.interp(steps, [*range(0, last, per_frame), last], np.arange(frames + 1))
    before = np.minimum(times.astype(int), frames - 1)
    rows = np.minimum(steps, len(motion.path) - 1)
    outer = spatial.matrix_of(motion.path[rows])
    outer[:, :3, :3] = outer[:, :3, :3] @ motion.stretch[rows]
    with np.errstate(invalid="ignore"):
        blended = own[before] + (times - before)[:, None, None, None] * np.diff(own, axis=0)[before]
        return final, np.asarray(outer[:, None] @ blended)
