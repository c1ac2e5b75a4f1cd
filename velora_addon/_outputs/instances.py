"""Shows simulated instances through a Geometry Nodes modifier, live and in a bake."""

import zlib
from contextlib import ExitStack

import bpy

from .._bpy_helpers.blocks import exists
from .._channels import deltas, points
from .._keyframes.actions import BakeWriter
from .._model.description import Description
from .._model.instance_groups import InstanceGroup
from .._model.problems import RefusedError
from .._settings.body import body_settings
from .base import BakeSamples, Objects, Output, PendingKeys, Poses


class InstanceOutput(Output):
    def __init__(self, description: Description, groups: list[InstanceGroup]) -> None:
        self._transforms, self._clock = description.owner_transforms, description.environment.clock
        self._groups, self._is_described = groups, False
        self.keys = [group.key for group in groups]

    def attach(self, objects: Objects, is_new: bool) -> bool:
        has_emptied = False
        for group in self._groups:
            # If the object is baked, the bake belongs to another scene, and that has been reported.
            if (obj := objects.get(group.key)) is not None and not points.is_baked(obj):
                if not (is_attached := points.is_attached(obj, group)):
                    points.attach(obj, group)
                    has_emptied = True
                if is_new or not (is_attached and self._is_described):
                    points.describe(obj, group)
                    self._describe_owner(obj, group)
        self._is_described = True
        return has_emptied

    def attach_for_play(self, objects: Objects, cleanup: ExitStack) -> None:
        for group in self._groups:
            cleanup.enter_context(points.overridden(objects[group.key], group))
            self._describe_owner(objects[group.key], group)

    def _describe_owner(self, obj: bpy.types.Object, group: InstanceGroup) -> None:
        points.describe_owner(obj, group, self._transforms[group.key], self._clock)

    def write(self, objects: Objects, poses: Poses) -> None:
        for group, frame in zip(self._groups, poses.instances, strict=True):
            if (obj := objects.get(group.key)) is not None and not points.is_baked(obj):
                points.show(obj, frame)

    def write_start(self, objects: Objects, poses: Poses) -> None:
        """An emitter's bodies and a cable's links exist only as they are shown."""
        for group, frame in zip(self._groups, poses.instances, strict=True):
            if (obj := objects.get(group.key)) is None or points.is_baked(obj):
                continue
            if group.sources or group.segments:
                points.show(obj, frame)
            else:
                points.hide(obj)

    def bake(self, scene: bpy.types.Scene, samples: BakeSamples) -> PendingKeys:
        groups = [group for group in self._groups if group.key in samples.instance_tracks]
        objects = {obj.session_uid: obj for obj in scene.objects} if groups else {}
        for group in groups:
            if group.key not in objects:
                raise RefusedError(f'Nothing was baked: "{group.name}" has left the scene.')
            if (count := len(samples.instance_tracks[group.key].states)) > points.MAX_POSES:
                raise RefusedError(
                    f'Nothing was baked: the instances of "{group.name}" need {count:,} poses, and '
                    f"one object holds {points.MAX_POSES:,}. Split them between objects, shorten "
                    "the scene, or turn off Subframe Keys."
                )

        def write(_writer: BakeWriter) -> None:
            for group in groups:
                obj, tracks = objects[group.key], samples.instance_tracks[group.key]
                if not exists(obj):
                    continue
                deltas.begin_bake(obj)
                body_settings(obj).stored.keys_checksum = f"{zlib.crc32(tracks.states.data):08x}"
                timing = samples.clock.first_frame, samples.instance_keys_per_frame
                points.bake(obj, group, tracks, *timing)
                self._describe_owner(obj, group)

        return PendingKeys(0, write)
