"""Samples a character's clips for a page or Godot: every bone, with IK and constraints applied."""

import base64
from typing import Any

import numpy as np

from .._channels import clip_track, rest
from .._model import spatial
from .._model.clips import STATES, Clips
from .._reading.animation.temporary_scene import temporary_scene

# The exporter keeps a bone's own axes, and turns the root bones from Z-up to Y-up.
_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def clips_record(scene: Any, clips: Clips) -> dict[str, Any]:
    """The `Animation` of runtimes/js/player/rules.ts."""
    armature = next(obj for obj in scene.objects if obj.session_uid == clips.armature)
    names = armature.pose.bones.keys()
    parents = [names.index(bone.parent.name) if bone.parent else -1 for bone in armature.pose.bones]
    records = {}
    try:
        with rest.at_rest(scene.objects), temporary_scene(scene, [armature]) as temporary:
            track = clip_track.ClipTrack(armature, clips)
            for name, clip in clips.by_name.items():
                matrices = np.empty((len(clip.values), len(names), 4, 4), np.float32)
                for values, row in zip(clip.values, matrices, strict=True):
                    track.show(values)
                    temporary.go_to(scene.frame_start)
                    evaluated = armature.evaluated_get(temporary.depsgraph)
                    evaluated.pose.bones.foreach_get("matrix", row.ravel())
                samples = _local_transforms(matrices.swapaxes(2, 3).astype(np.float64), parents)
                records[name] = {"seconds": clip.seconds, "speed": clip.speed, "samples": samples}
    finally:
        clip_track.remove([armature])
    return {"bones": names, "clips": records, "states": {s: clips.name_for(s) for s in STATES}}


def _local_transforms(matrices: spatial.Array, parents: list[int]) -> str:
    """For each frame and bone a position, a quaternion and a scale, as float32 in Base64."""
    inverses = np.linalg.pinv(matrices)[:, parents]
    inverses[:, np.array(parents) < 0] = _TO_Y_UP
    local = inverses @ matrices
    rotations, stretches = spatial.split_linear(local[..., :3, :3])
    parts = [local[..., :3, 3], rotations, np.diagonal(stretches, axis1=-2, axis2=-1)]
    return base64.b64encode(np.concatenate(parts, axis=2).astype("<f4").tobytes()).decode()
