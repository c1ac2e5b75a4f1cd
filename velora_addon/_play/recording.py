"""Records a game, and turns it into a bake with a camera.

With no character, an empty named "Velora Player" gets the path. What was collected is keyed far
below the level, and a platform that looped gets keys past the scene's end. The camera becomes the
scene's if that has none. Clear Bake leaves the added objects. An undo, a load or an error during a
run drops it.
"""

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from .._baking.baker import require_bakeable, store_bake
from .._keyframes import actions
from .._keyframes.keys import BodyKeys, KeySampler
from .._model import spatial
from .._model.description import Shape
from .._model.instance_keys import tracks_of
from .._model.spatial import Array
from .._model.tasks import complete
from .._outputs.base import BakeSamples, Output
from .._outputs.kinds import keys_of
from .._reading.reader import read_posed_objects
from .._settings.scene import scene_settings
from .._simulation.posing.delta_solver import DeltaSolver
from .driving import DrivingGame
from .walking import WalkingGame

# This custom property marks the objects that a recording added, so that the next one reuses them.
_MARK = "velora_run"
_CAMERA, _STAND_IN = "Velora Camera", "Velora Player"
# A body that moves less than this fraction of its size, and rotates less than this many radians, is
# only settling and gets no keys.
_STILL = 1e-3


class Recording:
    def __init__(
        self,
        scene: bpy.types.Scene,
        game: WalkingGame | DrivingGame,
        outputs: list[Output],
        has_avatar: bool,
    ) -> None:
        """Check now that the keys can be written, so that a recording is not lost afterwards."""
        require_bakeable(scene)
        keys = {body.key for body in game.movers} | keys_of(outputs)
        for obj in scene.objects:
            if obj.session_uid in keys or obj.get(_MARK):
                actions.require_bakeable_nla(obj)
        self._game, self._outputs = game, outputs
        self._added = [_CAMERA] if has_avatar else [_CAMERA, _STAND_IN]
        self._with_subframes = scene_settings(scene).use_subframe_keys
        self._stride = 1 if self._with_subframes else game.clock.steps_per_frame
        self._origin = self._world_poses()[:, :3]
        self._samples: list[Array] = []
        self._take_poses()

    @property
    def frame_count(self) -> int:
        """The number of recorded frames, not counting the first."""
        return (len(self._samples) - 1) * self._stride // self._game.clock.steps_per_frame

    def take(self) -> None:
        """Call this after each step."""
        for output in self._outputs:
            output.keep_step()
        self._take_poses()

    def _take_poses(self) -> None:
        if self._game.world.step_count % self._stride == 0:
            poses = self._world_poses()
            # Store positions relative to the start, so float32 is precise far from the origin too.
            poses[:, :3] -= self._origin
            self._samples.append(poses.astype(np.float32))

    def write(self, scene: bpy.types.Scene, field_of_view: float) -> None:
        """Store the recording as the scene's bake, replacing any earlier one."""
        game, present = self._game, {obj.session_uid: obj for obj in scene.objects}
        rows = {body.key: row for row, body in enumerate(game.movers) if body.key in present}
        shapes = {present[key]: game.movers[row].shape for key, row in rows.items()}
        for obj in shapes:
            actions.require_bakeable_nla(obj)
        size = Shape("SPHERE", np.full(3, game.player_size))
        for row, name in enumerate(self._added, len(game.movers)):
            obj = _own_object(scene, name, self._sample(0)[row])
            present[obj.session_uid], rows[obj.session_uid], shapes[obj] = obj, row, size
            if name == _CAMERA:
                self._fit_lens(obj.data, field_of_view)
                scene.camera = scene.camera or obj

        # The keys are deltas on top of each object's own animation, which does not loop past the
        # scene's end. So sample that animation over the whole length of the recording.
        clock = replace(game.clock, frame_count=self.frame_count)
        solver = DeltaSolver(read_posed_objects(scene, shapes, clock))
        order = [rows[body.key] for body in solver.movers]
        sampler = KeySampler(solver, clock, self.frame_count, self._with_subframes)
        has_moved = np.array([row >= len(game.movers) for row in order])
        for index, step in enumerate(sampler.steps):
            poses = solver.deltas(self._sample(index)[order], step)
            sampler.take_next(poses)
            has_moved |= solver.departs(poses, step, _STILL)
        keyed: list[tuple[bpy.types.Object, BodyKeys]] = [
            (present[body.key], keys)
            for body, keys, is_wanted in zip(solver.movers, sampler.keys(), has_moved, strict=True)
            if is_wanted
        ]
        samples = range(len(sampler.steps))
        instance_tracks = {
            group.key: tracks_of(
                [(None, self._sample(index)[group.rows].astype(np.float32)) for index in samples]
            )
            for group in game.instance_groups
            if group.key in present
        }
        take = BakeSamples(
            clock,
            sampler.steps,
            lambda step: self._sample(step // self._stride),
            keyed,
            instance_tracks,
            clock.steps_per_frame / self._stride,
        )
        problems = [*game.problems, *game.breaks.problems()]
        complete(store_bake(scene, self._outputs, take, problems, game.breaks.breaks, is_run=True))

    def _world_poses(self) -> Array:
        game = self._game
        added = [game.camera.pose(1.0)]
        if _STAND_IN in self._added and isinstance(game, WalkingGame):
            added.append(game.feet_pose())
        return np.concatenate([game.poses(), added])

    def _sample(self, index: int) -> Array:
        poses: Array = self._samples[index].astype(np.float64)
        poses[:, :3] += self._origin
        poses[:, 3:] = spatial.normalized(poses[:, 3:])
        return poses

    def _fit_lens(self, camera: Any, field_of_view: float) -> None:
        camera.lens = camera.sensor_width / 2 / math.tan(field_of_view / 2)
        camera.clip_start = self._game.camera.near_plane
        camera.clip_end = max(camera.clip_end, 1000 / self._game.meters_per_unit)


def _own_object(scene: bpy.types.Scene, name: str, pose: Array) -> Any:
    """Return the object that an earlier recording added, or create it at `pose`."""
    for obj in scene.objects:
        if obj.get(_MARK) == name and not obj.library:
            return obj
    made: Any = bpy.data.objects.new(name, bpy.data.cameras.new(name) if name == _CAMERA else None)
    made[_MARK] = name
    made.location, made.rotation_mode = pose[:3], "QUATERNION"
    made.rotation_quaternion = spatial.to_channels(pose[3:], "QUATERNION")
    scene.collection.objects.link(made)
    return made
