"""Reduces an animated body's pose at every frame to the keyframes that a level stores."""

from typing import Any

import numpy as np

from ..._model import spatial
from ..._model.description import Clock
from ..._model.spatial import Array

# A key is dropped if linear interpolation reproduces it to this, in Blender units and radians.
_TOLERANCE = 2e-5
_LONGEST_SPAN = 64  # frames between keys, which bounds the search
# The smallest cos(angle / 2) between neighbouring keys, since loaders interpolate along the
# shortest arc.
_MIN_HALF_ANGLE_COSINE = 0.9


def looping_keyframes(path: Array, clock: Clock) -> dict[str, Any]:
    """The settings of a `keyframes` behaviour that loops over the frame range, as in play mode."""
    rows = _key_rows(path)
    frames = rows + [clock.frame_count] * (rows[-1] < clock.frame_count)
    poses = path[np.minimum(frames, rows[-1])]
    return {
        "times": [frame * clock.steps_per_frame * clock.step_seconds for frame in frames],
        "positions": poses[:, :3].tolist(),
        "rotations": poses[:, 3:].tolist(),
        "loop": True,
    }


def _key_rows(path: Array) -> list[int]:
    kept = [0]
    for end in range(2, len(path)):
        if end - kept[-1] > _LONGEST_SPAN or not _is_linear(path[kept[-1] : end + 1]):
            kept.append(end - 1)
    return [*kept, len(path) - 1]


def _is_linear(poses: Array) -> bool:
    if abs(poses[0, 3:] @ poses[-1, 3:]) < _MIN_HALF_ANGLE_COSINE:
        return False
    turns = spatial.rotation_vector(spatial.multiply(poses[:, 3:], spatial.inverse(poses[0, 3:])))
    offsets = np.concatenate([poses[:, :3] - poses[0, :3], turns], axis=1)
    return bool(np.abs(offsets - np.linspace(0, offsets[-1], len(poses))).max() < _TOLERANCE)
