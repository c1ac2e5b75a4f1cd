"""Shows a game in a scene by posing objects and setting the frame, and restores both afterwards."""

import math
from contextlib import ExitStack, suppress
from typing import Any

import bpy
import numpy as np

from velora_core import VeloraError

from .._bpy_helpers.curves import user_curves
from .._channels import constraints, rest
from .._model import spatial
from .._model.instance_keys import InstanceFrame
from .._model.limits import refusing_without_memory
from .._model.problems import RefusedError, UnusableError
from .._outputs.base import Poses
from .._outputs.clips import ClipOutput
from .._outputs.kinds import outputs_of
from .._playback import timer
from .._playback.session import release_everything, require_not_playing, suspend_preview
from .._reading.animation.motion import TRANSFORM_PATHS
from .._reading.environment import frame_stretch
from .._settings.body import body_settings
from .._settings.character import Tuning
from .._settings.members import is_vehicle
from .._settings.scene import first_frame, scene_settings
from .._simulation.setups import ScriptError
from .controls import PlayerInput
from .driving import DrivingGame
from .new_game import character_error, new_game, read_field_of_view, read_game_settings, speed_of
from .recording import Recording
from .walking import WalkingGame

# The player's model is hidden while the camera is closer than this many capsule radii.
_INSIDE_MODEL = 2.0


class PlaySession:
    def __init__(
        self,
        scene: bpy.types.Scene,
        player: bpy.types.Object | None,
        yaw: float = 0.0,
        record: bool = False,
    ) -> None:
        """Start play.

        With no `player`, walk from the 3D cursor, facing `yaw`. A vehicle is driven.
        """
        require_not_playing()
        if timer.is_rendering():
            raise RefusedError("A render is running. Wait for it, or cancel it.")
        self._scene_key = scene.session_uid
        vehicle, player = (player, None) if player and is_vehicle(player) else (None, player)
        self._player_key = player.session_uid if player else None
        # Cache the objects, since looking them up at each tick is slow in a large scene. That is
        # safe: play ends before an undo or a load, and a deleted object raises ReferenceError.
        self._player, self._objects = player, {obj.session_uid: obj for obj in scene.objects}
        self.game = new_game(scene, player or vehicle, yaw)
        self.game.scripts.set_up()
        self.has_model = isinstance(self.game, DrivingGame) or self.game.has_model
        self._speed = speed_of(scene, self.game.clock)
        self._outputs = outputs_of(
            self.game.description, self.game.movers, self.game.instance_groups
        )
        animator = self.game.animator if isinstance(self.game, WalkingGame) else None
        self._outputs += [ClipOutput(animator)] if animator else []
        self.recording = (
            Recording(scene, self.game, self._outputs, bool(player or vehicle)) if record else None
        )
        if self.recording:
            self.game.after_step = self.recording.take
        self._is_animated = bool(bpy.data.actions) or any(
            body.surface or len(body.path) > 1 for body in self.game.movers
        )
        self._hidden_rows: list[int] = []  # the posed triggers, which the overlay draws instead
        self.is_running = True
        self.summary = ""  # why it stopped, and what became of the recording
        self.has_recorded = False
        # Callers push further cleanup callbacks here, which run when play stops.
        self.cleanup = ExitStack()
        try:
            self._take_over(scene)
            self._show(scene)
        except BaseException:
            self.stop(keep_recording=False)
            raise

    @property
    def scene(self) -> Any:
        """The scene, or None. It is looked up each time, since it can be deleted during play."""
        return next((each for each in bpy.data.scenes if each.session_uid == self._scene_key), None)

    @property
    def character(self) -> Tuning | None:
        """The character settings in use, or None if the player has been deleted."""
        if self._player is None:
            return scene_settings(self.scene).character
        try:
            return body_settings(self._player).character
        except ReferenceError:
            return None

    @property
    def shows_player(self) -> bool:
        game = self.game
        return (
            isinstance(game, DrivingGame)
            or game.camera.distance > _INSIDE_MODEL * game.player.radius
        )

    @property
    def field_of_view(self) -> float:
        return read_field_of_view(self.scene)

    def tick(self, seconds: float, intent: PlayerInput, budget: float = math.inf) -> None:
        """Advance the game and show the result. On any error, play stops and restores the scene."""
        try:
            scene = self.scene
            character = self.character if scene else None
            if character is None:
                self.stop("the player was deleted" if scene else "the scene was deleted")
                return
            # Only a script can set a non-finite value. Keep the last valid rules then.
            with suppress(UnusableError):
                game_settings = read_game_settings(scene, character)
                try:
                    self.game.apply_settings(game_settings)
                except VeloraError as error:
                    self.stop(f"a setting cannot be used. {character_error(error)}".rstrip("."))
                    return
            self.game.advance(seconds * self._speed, intent, budget)
            self._show(scene)
        except ScriptError as error:
            self.stop(f"a script failed: {error.reason}. See {error.place}")
        except BaseException:
            self.stop("of an error", keep_recording=False)
            raise

    def stop(self, reason: str = "", keep_recording: bool = True) -> None:
        """Restore the scene, and then write the recording. A second call does nothing."""
        if not self.is_running:
            return
        self.is_running = False
        self.summary = f"Play stopped because {reason}." if reason else ""
        self.cleanup.close()
        if self.recording:
            self.summary = f"{self.summary} {self._save(self.recording, keep_recording)}".strip()

    def _take_over(self, scene: Any) -> None:
        place, values = (scene.frame_current, scene.frame_subframe), _animated_values(scene)
        suspend_preview(self.stop)
        self.cleanup.callback(self._restore, place, values)
        rest.hide_poses(scene.objects)
        for output in self._outputs:
            output.attach_for_play(self._objects, self.cleanup)
        # Hide the trigger objects. The overlay draws them translucent instead, so that the player
        # can see into and out of them.
        keys = {trigger.body.key for trigger in self.game.triggers.all}
        keys -= {obj.parent.session_uid for obj in scene.objects if obj.parent}
        hidden = [obj for obj in scene.objects if obj.session_uid in keys]
        self._hidden_rows = [
            row
            for row, body in enumerate(self.game.movers)
            if body.key in keys and body.parent_space
        ]
        constraints.attach_preview((obj, True) for obj in hidden)
        below = spatial.matrix_of(np.array([0, 0, -self.game.out_of_sight, *spatial.IDENTITY]))
        for obj in hidden:
            constraints.show_absolute(obj, below)

    def _restore(self, place: tuple[int, float], values: list[tuple[int, str, Any]]) -> None:
        try:
            release_everything()
        finally:
            suspend_preview(None)
        scene = self.scene
        if scene is None:
            return
        # This also restores a bake's poses and, through the frame handler, those of the preview.
        scene.frame_set(place[0], subframe=place[1])
        objects = {obj.session_uid: obj for obj in scene.objects}
        for key, path, kept in values:
            with suppress(KeyError, ValueError):  # deleted meanwhile
                if (now := objects[key].path_resolve(path))[:] != kept:
                    now[:] = kept

    def _show(self, scene: Any) -> None:
        game = self.game
        self.camera_pose = game.camera.pose(game.alpha)
        # Write the poses before changing the frame, so that Blender evaluates the scene only once.
        self._write(scene, self._poses())
        if self._is_animated:
            frame = game.frame * frame_stretch(scene)
            scene.frame_set(math.floor(frame), subframe=frame % 1)

    def _poses(self) -> Poses:
        game = self.game
        first, second = ((poses.copy(), step) for poses, step in game.ends)
        hides_player = self._player_key is not None and not self.shows_player
        for poses, _ in (first, second):
            poses[self._hidden_rows + [-1] * hides_player, 2] -= game.out_of_sight
        instances = [
            InstanceFrame(spatial.blend(first[0][group.rows], second[0][group.rows], game.alpha))
            for group in game.instance_groups
        ]
        return Poses(first, second, game.alpha, game.world.step_count, instances)

    def _write(self, scene: Any, poses: Poses) -> None:
        for output in self._outputs:
            try:
                output.write(self._objects, poses)
            except ReferenceError:  # an object was deleted
                self._objects = {obj.session_uid: obj for obj in scene.objects}
                output.write(self._objects, poses)

    def _save(self, recording: Recording, is_wanted: bool) -> str:
        scene, frames = self.scene, recording.frame_count
        if not (is_wanted and scene and frames):
            return "Nothing was recorded."
        try:
            with refusing_without_memory():
                recording.write(scene, self.field_of_view)
        except RefusedError as error:
            return f"Nothing was recorded: {error}"
        self.has_recorded = True
        last = first_frame(scene) + round(frames * frame_stretch(scene))
        summary = f"Recorded up to frame {last}."
        if last > scene.frame_end:
            summary += f" The scene ends at {scene.frame_end}: raise End to see it all."
        return summary


def _animated_values(scene: bpy.types.Scene) -> list[tuple[int, str, Any]]:
    """Return the values of keyed transforms, since a frame change discards unkeyed edits."""
    found = []
    for obj in scene.objects:
        for path in {curve.data_path for curve in user_curves(obj)}:
            if path.rpartition(".")[2].startswith(TRANSFORM_PATHS):
                with suppress(ValueError, TypeError):  # a curve for a bone that is gone
                    values: Any = obj.path_resolve(path)
                    if not isinstance(values, str):
                        found.append((obj.session_uid, path, values[:]))
    return found
