"""Keys for the bones of a ragdoll, read off what the preview shows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from .._channels import rest
from .._channels.curves import rotation_channel
from .._model import spatial
from .._model.description import Clock
from .._model.spatial import Array
from .._playback.posing import write_bones
from .._reading.stage import staged
from .._simulation.puppet import Puppet
from .keys import Keys, without_repeats

# By bone, and by the name of a channel.
BoneKeys = dict[str, dict[str, Keys]]


def bone_keys(
    scene: bpy.types.Scene,
    puppets: Iterable[Puppet],
    clock: Clock,
    steps: Sequence[int],
    poses_at: Callable[[int], Array],
) -> list[tuple[bpy.types.Object, BoneKeys]]:
    """`poses_at` gives the movers' world poses at one of the steps.

    Blender works out the channels, so that every way in which a bone inherits is allowed for.
    """
    objects = {obj.session_uid: obj for obj in scene.objects}
    armatures: dict[Puppet, Any] = {
        each: objects[each.ragdoll.key] for each in puppets if each.ragdoll.key in objects
    }
    if not armatures:
        return []
    names = {
        puppet: [name for name in puppet.ragdoll.bones if name in obj.pose.bones]
        for puppet, obj in armatures.items()
    }
    local = {each: np.empty((len(steps), len(names[each]), 4, 4), np.float32) for each in armatures}
    with rest.at_rest(scene.objects), staged(scene, list(armatures.values())) as stage:
        for row, step in enumerate(steps):
            moment = poses_at(step), step
            write_bones(objects, armatures, (moment, moment), 0.0, step)
            stage.go_to(clock.frame_at(step))
            for puppet, obj in armatures.items():
                local[puppet][row] = list(_bases(obj.evaluated_get(stage.depsgraph), names[puppet]))
    frames = np.array([clock.frame_at(step) for step in steps])
    return [
        (obj, _keys([obj.pose.bones[name] for name in names[puppet]], frames, local[puppet]))
        for puppet, obj in armatures.items()
    ]


def _bases(evaluated: Any, names: list[str]) -> Iterator[Any]:
    for bone in (evaluated.pose.bones[name] for name in names):
        spaces = {"from_space": "POSE", "to_space": "LOCAL"}
        yield evaluated.convert_space(pose_bone=bone, matrix=bone.matrix, **spaces)


def _keys(bones: list[Any], frames: Array, matrices: Array) -> BoneKeys:
    rotations, stretches = spatial.split_linear(matrices[..., :3, :3].astype(np.float64))
    scales = np.diagonal(stretches, axis1=-2, axis2=-1)
    turns: dict[int, tuple[str, Array]] = {}
    for mode, columns in spatial.rows_by_mode([bone.rotation_mode for bone in bones]).items():
        path, values = _rotation_channels(rotations[:, columns], mode)
        turns |= {column: (path, values[:, at]) for at, column in enumerate(columns.tolist())}
    keys: BoneKeys = {}
    for column, bone in enumerate(bones):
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
