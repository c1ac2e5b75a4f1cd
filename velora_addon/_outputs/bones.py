"""Shows ragdolls on their armatures' bones: through constraints live, and as keys in a bake."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.curves import rotation_channel
from .._channels import bones, rest
from .._keyframes.actions import BakeWriter
from .._keyframes.keys import BoneKeys, without_repeats
from .._model import spatial
from .._model.spatial import Array
from .._reading.animation.temporary_scene import temporary_scene
from .._simulation.posing.ragdoll_poser import RagdollPoser
from .base import BakeSamples, Objects, Output, PendingKeys, Poses


class BoneOutput(Output):
    def __init__(self, posers: list[RagdollPoser]) -> None:
        self._posers = posers
        self.keys = [each.ragdoll.key for each in posers]

    def write(self, objects: Objects, poses: Poses) -> None:
        for poser in self._posers:
            obj = objects.get(poser.ragdoll.key)
            if obj is not None and poses.step > poser.ragdoll.release_step:
                rows = poser.between(poses.first, poses.second, poses.weight)
                bones.hold(obj, poser.ragdoll.bones, rows.tolist())
            elif obj is not None:
                bones.hide(obj)

    def bake(self, scene: bpy.types.Scene, samples: BakeSamples) -> PendingKeys:
        found = self._keys(scene, samples) if self._posers else []

        def write(writer: BakeWriter) -> None:
            for obj, keys in found:
                writer.write_bones(obj, keys)

        channels = (
            keys for _, by_bone in found for bone in by_bone.values() for keys in bone.values()
        )
        return PendingKeys(sum(keys.values.size for keys in channels), write)

    def _keys(self, scene: bpy.types.Scene, samples: BakeSamples) -> list[tuple[Any, BoneKeys]]:
        """Apply each sampled pose, and read the bones' local transforms back from Blender.

        Letting Blender convert them handles all of a bone's parent inheritance options.
        """
        objects = {obj.session_uid: obj for obj in scene.objects}
        armatures: dict[RagdollPoser, Any] = {
            each: objects[each.ragdoll.key] for each in self._posers if each.ragdoll.key in objects
        }
        if not armatures:
            return []
        names = {
            poser: [name for name in poser.ragdoll.bones if name in obj.pose.bones]
            for poser, obj in armatures.items()
        }
        local = {
            each: np.empty((len(samples.steps), len(names[each]), 4, 4), np.float32)
            for each in armatures
        }
        with (
            rest.at_rest(scene.objects),
            temporary_scene(scene, list(armatures.values())) as temporary,
        ):
            for row, step in enumerate(samples.steps):
                sample = samples.poses_at(step), step
                self.write(objects, Poses(sample, sample, 0.0, step, ()))
                temporary.go_to(samples.clock.frame_at(step))
                for poser, obj in armatures.items():
                    evaluated = obj.evaluated_get(temporary.depsgraph)
                    local[poser][row] = list(_bases(evaluated, names[poser]))
        frames = np.array([samples.clock.frame_at(step) for step in samples.steps])
        return [
            (obj, _keys([obj.pose.bones[name] for name in names[poser]], frames, local[poser]))
            for poser, obj in armatures.items()
        ]


def _bases(evaluated: Any, names: list[str]) -> Iterator[Any]:
    for bone in (evaluated.pose.bones[name] for name in names):
        spaces = {"from_space": "POSE", "to_space": "LOCAL"}
        yield evaluated.convert_space(pose_bone=bone, matrix=bone.matrix, **spaces)


def _keys(pose_bones: list[Any], frames: Array, matrices: Array) -> BoneKeys:
    rotations, stretches = spatial.split_linear(matrices[..., :3, :3].astype(np.float64))
    scales = np.diagonal(stretches, axis1=-2, axis2=-1)
    turns: dict[int, tuple[str, Array]] = {}
    for mode, columns in spatial.rows_by_mode([bone.rotation_mode for bone in pose_bones]).items():
        path, values = _rotation_channels(rotations[:, columns], mode)
        turns |= {column: (path, values[:, at]) for at, column in enumerate(columns.tolist())}
    keys: BoneKeys = {}
    for column, bone in enumerate(pose_bones):
        channels = [("location", matrices[:, column, :3, 3]), turns[column]]
        channels.append(("scale", scales[:, column]))
        keys[bone.name] = {
            path: without_repeats(frames, values.astype(np.float32)) for path, values in channels
        }
    return keys


def _rotation_channels(rotations: Array, mode: str) -> tuple[str, Array]:
    rows: list[Array] = []
    for rotation in rotations:
        rows.append(spatial.to_channels(rotation, mode, rows[-1] if rows else None))
    return rotation_channel(mode), np.array(rows)
