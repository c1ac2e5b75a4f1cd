"""The motion of animated bodies, as the keyframes that a level gives them."""

from typing import Any

import bpy
import numpy as np

from .._channels import rest
from .._model import spatial
from .._model.description import Clock
from .._model.spatial import Array
from .._reading.motion import may_move, sample
from .._reading.stage import staged
from .axes import poses_to_y_up

# A key is dropped if it is this near the line between its neighbours, in units and in radians.
_STRAIGHT = 2e-5
_LONGEST_SPAN = 64  # frames, which bounds the search
_SHARPEST_TURN = 0.9  # as the cosine of half of it, since a loader turns the short way


def keyframes_of(
    scene: bpy.types.Scene, objects: list[bpy.types.Object], clock: Clock
) -> dict[bpy.types.Object, dict[str, Any]]:
    """They loop over the scene's frame range, as in play mode."""
    if not (moving := [obj for obj in objects if may_move(obj)]):
        return {}
    frames = [clock.first_frame + frame for frame in range(clock.frame_count + 1)]
    with rest.at_rest(scene.objects), staged(scene, moving) as stage:
        motions = sample(stage, moving, frames)
    found = {}
    for obj in moving:
        if (motion := motions.get(obj.session_uid)) and len(motion.path) > 1:
            rows = _corners(motion.path)
            numbers = rows + [clock.frame_count] * (rows[-1] < clock.frame_count)
            poses = poses_to_y_up(motion.path[np.minimum(numbers, rows[-1])])
            found[obj] = {
                "times": [frame * clock.steps_per_frame * clock.step_seconds for frame in numbers],
                "positions": poses[:, :3].tolist(),
                "rotations": poses[:, 3:].tolist(),
                "loop": True,
            }
    return found


def _corners(path: Array) -> list[int]:
    kept = [0]
    for end in range(2, len(path)):
        if end - kept[-1] > _LONGEST_SPAN or not _is_straight(path[kept[-1] : end + 1]):
            kept.append(end - 1)
    return [*kept, len(path) - 1]


def _is_straight(poses: Array) -> bool:
    if abs(poses[0, 3:] @ poses[-1, 3:]) < _SHARPEST_TURN:
        return False
    turns = spatial.rotation_vector(spatial.multiply(poses[:, 3:], spatial.inverse(poses[0, 3:])))
    offsets = np.concatenate([poses[:, :3] - poses[0, :3], turns], axis=1)
    return bool(np.abs(offsets - np.linspace(0, offsets[-1], len(poses))).max() < _STRAIGHT)
