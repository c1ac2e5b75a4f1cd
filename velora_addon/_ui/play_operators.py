"""`bpy.ops.velora.play`, and the operators that set a character up."""

import traceback
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, StringProperty

from .._model.problems import RefusedError
from .._play.window import PlayWindow
from .._reading.bodies.characters import choose_player, read_placement
from .._reading.environment import read_environment
from .._settings.body import body_settings, body_type
from .._settings.character import Tuning
from .._settings.presets import apply_preset, save_preset
from .._settings.scene import scene_settings
from .actions import Action, Dialog, Result
from .operators import VELORA_OT_bake


class VELORA_OT_play(Action, bpy.types.Operator):
    """Walk the scene as its Character object, or from the 3D cursor. An active vehicle is driven"""

    bl_idname = "velora.play"
    bl_label = "Walk"
    # It returns FINISHED, and so pushes an undo step, only if it has recorded something.
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        record: bool
    else:
        record: BoolProperty(
            name="Record", description="Keep the run as keyframes", options={"SKIP_SAVE"}
        )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        if properties.record:
            return "Walk, and keep the run as keyframes with a camera. It replaces the scene's bake"
        return cls.__doc__ or ""

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Play mode or a bake is already running")
        return PlayWindow.current is None and VELORA_OT_bake.running is None

    def run(self, context: Any) -> Result:
        self._play = PlayWindow(context, self.record)
        context.window_manager.modal_handler_add(self)
        try:
            _capture(self._play)
        except Exception as error:
            self._fail(error)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Result:
        play, result = self._play, None
        try:
            result = self._respond(event) if play.run.is_running else None
        except Exception as error:
            self._fail(error)
        # Keep the timer running until the operator that captures the mouse has also seen the stop.
        if play.run.is_running or VELORA_OT_play_capture.is_running:
            return result or {"PASS_THROUGH"}
        play.close()
        for problem in (*play.run.game.problems, *play.run.game.breaks.problems()):
            self.report({"INFO" if problem.severity == "NOTICE" else "WARNING"}, str(problem))
        if play.run.summary:
            self.report({"INFO"}, play.run.summary)
        return {"FINISHED" if play.run.has_recorded else "CANCELLED"}

    def cancel(self, context: Any) -> None:
        self._play.close()

    def _respond(self, event: Any) -> Result:
        play = self._play
        if event.type == "TIMER":
            play.tick()
        elif event.type == "ESC" and event.value == "PRESS":
            play.run.stop()
            return {"RUNNING_MODAL"}
        # While the mouse is free, the rest of Blender works, but the viewport being played in
        # ignores input.
        elif event.value == "PRESS" and play.viewport.area:
            is_over_viewport = play.viewport.is_under(event.mouse_x, event.mouse_y)
            if play.is_mouse_key(event) or (is_over_viewport and event.type == "LEFTMOUSE"):
                _capture(play)
                return {"RUNNING_MODAL"}
            if is_over_viewport and not (event.ctrl or event.oskey):
                return {"RUNNING_MODAL"}
        return {"PASS_THROUGH"}

    def _fail(self, error: Exception) -> None:
        traceback.print_exception(error)
        self._play.run.stop(keep_recording=False)
        self._play.run.summary = ""
        self.report({"ERROR"}, f"Play stopped on an error: {error!r}. The console has the details.")


class VELORA_OT_play_capture(bpy.types.Operator):
    """Give the mouse and the keys to play mode"""

    # This is a separate operator because GRAB_CURSOR grabs the pointer for an operator's whole
    # life.
    bl_idname = "velora.play_capture"
    bl_label = "Capture Mouse"
    bl_options = {"INTERNAL", "BLOCKING", "GRAB_CURSOR"}

    is_running = False

    @classmethod
    def poll(cls, context: Any) -> bool:
        return (
            PlayWindow.current is not None
            and PlayWindow.current.run.is_running
            and not cls.is_running
        )

    def invoke(self, context: Any, event: Any) -> Result:
        if PlayWindow.current is None:
            return {"CANCELLED"}
        self._play = PlayWindow.current
        self._play.take_mouse(event.mouse_x, event.mouse_y)
        type(self).is_running = True
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Result:
        is_for_play = event.type == "ESC" or event.type.startswith("TIMER")
        if self._play.has_mouse and not is_for_play:
            self._play.steer(event)
        if self._play.has_mouse:
            return {"PASS_THROUGH" if is_for_play else "RUNNING_MODAL"}
        self.cancel(context)
        return {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        type(self).is_running = False


def _capture(play: PlayWindow) -> None:
    preferences: Any = bpy.context.preferences
    kept = preferences.inputs.use_mouse_continuous, preferences.is_dirty
    # Without Continuous Grab the pointer, and so the camera, would stop at the screen's edge.
    preferences.inputs.use_mouse_continuous = True
    try:
        with bpy.context.temp_override(area=play.viewport.area, region=play.viewport.region):
            operators: Any = bpy.ops
            operators.velora.play_capture("INVOKE_DEFAULT")
    finally:
        preferences.inputs.use_mouse_continuous, preferences.is_dirty = kept


def end_play() -> None:
    """End play mode. When a class is unregistered, Blender drops its operator without `cancel`."""
    if PlayWindow.current:
        PlayWindow.current.close()
    VELORA_OT_play_capture.is_running = False


def character_in(context: Any) -> Tuning:
    """Return the character settings to show: those being played, or those that Walk would use."""
    if shown := getattr(context, "velora_character", None):
        return shown  # type: ignore[no-any-return]
    run = PlayWindow.current.run if PlayWindow.current else None
    if run and run.is_running and run.scene == context.scene and (played := run.character):
        return played
    player = choose_player(context.view_layer)
    return (body_settings(player) if player else scene_settings(context.scene)).character


class _PresetAction(Action):
    if TYPE_CHECKING:
        name: str
    else:
        name: StringProperty(name="Name", description="The preset's name, as its menu shows it")


class VELORA_OT_apply_character_preset(_PresetAction, bpy.types.Operator):
    """Give the character the size and the feel of this preset"""

    bl_idname = "velora.apply_character_preset"
    bl_label = "Apply Character Preset"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> Result:
        apply_preset(self.properties.name, character_in(context))
        return {"FINISHED"}


class VELORA_OT_save_character_preset(Dialog, _PresetAction, bpy.types.Operator):
    """Keep the character's settings for other files. One of the same name is replaced"""

    bl_idname = "velora.save_character_preset"
    bl_label = "Save Character Preset"

    def run(self, context: Any) -> Result:
        return self.done(f"Wrote {save_preset(self.properties.name, character_in(context))}")


class VELORA_OT_fit_character(Action, bpy.types.Operator):
    """Make the capsule as tall as the character's meshes, and as wide as their narrower side"""

    bl_idname = "velora.fit_character"
    bl_label = "Fit to Model"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> Result:
        settings, environment = character_in(context), read_environment(context.scene)
        obj: Any = settings.id_data
        is_object = isinstance(obj, bpy.types.Object) and body_type(obj) == "CHARACTER"
        size = (
            read_placement(context.scene, obj, environment.clock.first_frame).size
            if is_object
            else None
        )
        if size is None or not min(size) > 0:
            raise RefusedError(
                "There is no model to fit: give a Character object a mesh or children."
            )
        x, y, z = (side * environment.meters_per_unit for side in size)
        settings.crouch_height *= z / settings.height
        settings.radius, settings.height = min(x, y, z) / 2, z
        return {"FINISHED"}


CLASSES = (
    VELORA_OT_play,
    VELORA_OT_play_capture,
    VELORA_OT_apply_character_preset,
    VELORA_OT_save_character_preset,
    VELORA_OT_fit_character,
)
