"""Shows a character's clips on its armature: on an NLA track live, and as keys in a bake."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

import bpy
import numpy as np

from .._channels.clip_track import ClipTrack
from .._keyframes.actions import BakeWriter
from .._keyframes.keys import BoneKeys, without_repeats
from .._model.clips import Animator, make_continuous
from .base import BakeSamples, Objects, Output, PendingKeys, Poses


class ClipOutput(Output):
    def __init__(self, animator: Animator) -> None:
        self._animator, self._clips = animator, animator.clips
        self.keys = [animator.clips.armature]
        self._track: ClipTrack | None = None
        self._mixes: list[Mapping[str, tuple[float, float]]] = [animator.mix]  # by step

    def keep_step(self) -> None:
        self._mixes.append(self._animator.mix)

    def attach_for_play(self, objects: Objects, cleanup: ExitStack) -> None:
        self._track = ClipTrack(objects[self._clips.armature], self._clips)

    def write(self, objects: Objects, poses: Poses) -> None:
        with suppress(ReferenceError):  # the user has deleted the track's action
            if self._track:
                self._track.show(self._clips.blend(self._animator.mix))

    def bake(self, scene: bpy.types.Scene, samples: BakeSamples) -> PendingKeys:
        armature: Any = next((obj for obj in scene.objects if obj.session_uid in self.keys), None)
        frames = np.array([samples.clock.frame_at(step) for step in samples.steps])
        values = np.array([self._clips.blend(self._mixes[step]) for step in samples.steps])
        keys: BoneKeys = {}
        for bone, name, columns in self._clips.channels:
            if armature and bone in armature.pose.bones:
                rows = values[:, columns]
                if name == "rotation_quaternion":
                    make_continuous(rows)
                keys.setdefault(bone, {})[name] = without_repeats(frames, rows.astype(np.float32))

        def write(writer: BakeWriter) -> None:
            if keys:
                writer.write_bones(armature, keys, has_constraints_applied=False)

        return PendingKeys(values.size, write)
