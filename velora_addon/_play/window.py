"""Connects a `PlaySession` to a window: its viewport, mouse, keys, drawing and status bar."""

import time
from collections.abc import Callable
from typing import Any

import bpy

from .._model.problems import RefusedError
from .._reading.bodies.characters import choose_player, choose_vehicle
from .._settings.preferences import KEY_NAMES, bound_keys, preference
from .controls import Controls
from .driving import DrivingGame
from .overlay import Overlay
from .play_session import PlaySession
from .viewport import Viewport, find_viewport, view_yaw

_TICK_SECONDS = 1 / 120
# The most real time that one tick may spend on steps, so that Esc still works in a world that is
# too heavy for real time.
_BUDGET_SECONDS = 0.05
_FAR_CLIP_METERS = 1000.0


class PlayWindow:
    # The instance whose modal operator is still running. Its `run` may have stopped already.
    current: "PlayWindow | None" = None

    def __init__(self, context: Any, record: bool) -> None:
        area = find_viewport(context) if context.window and not bpy.app.background else None
        if area is None:
            raise RefusedError("Play mode needs a window with a 3D viewport.")
        # In other modes, an undo step stores only the data being edited, and not the new keys.
        if record and context.mode not in ("OBJECT", "POSE"):
            raise RefusedError("Recording needs Object Mode, or it could not be undone.")
        window, space = context.window, area.spaces.active
        player = choose_vehicle(context.view_layer) or choose_player(context.view_layer)
        self.run = PlaySession(context.scene, player, view_yaw(space), record)
        self.viewport = Viewport(window, space)
        self.has_mouse = False
        self._overlay = Overlay(self.run)
        self._pointer: tuple[int, int] | None = None
        self._home = 0, 0
        self._drawing_error: Exception | None = None
        self._read_preferences()
        try:
            self._take_over(window)
        except BaseException:
            self.run.stop(keep_recording=False)
            raise
        self._timer = context.window_manager.event_timer_add(_TICK_SECONDS, window=window)
        self._ticked_at = time.perf_counter()
        PlayWindow.current = self

    def close(self) -> None:
        """Remove the timer and stop.

        Call this when the operator ends: until then it needs timer events to notice that the run
        has stopped.
        """
        if PlayWindow.current is self:
            PlayWindow.current = None
            manager: Any = bpy.context.window_manager
            manager.event_timer_remove(self._timer)
        self.run.stop(keep_recording=False)

    def tick(self) -> None:
        now, run = time.perf_counter(), self.run
        seconds, self._ticked_at = now - self._ticked_at, now
        if not run.is_running:
            return
        if self._drawing_error:
            raise self._drawing_error
        if reason := self._interruption():
            run.stop(reason)
            return
        run.tick(seconds, self._controls.take(), _BUDGET_SECONDS)
        if run.is_running:
            self._look()

    def take_mouse(self, x: int, y: int) -> None:
        """Hide the pointer and let it turn the camera. It returns to (x, y) when it is freed."""
        self._read_preferences()
        self.has_mouse, self._home, self._pointer = True, (x, y), None
        self.viewport.window.cursor_modal_set("NONE")
        self._show_status()

    def free_mouse(self) -> None:
        """Show the pointer again.

        Held keys are released, as their release events may go elsewhere.
        """
        self._controls.release_all()
        had_mouse, self.has_mouse, window = self.has_mouse, False, self.viewport.window
        if had_mouse and window:
            window.cursor_modal_restore()
            window.cursor_warp(*self._home)
            self._show_status()

    def steer(self, event: Any) -> None:
        """Handle an input event while the mouse is captured."""
        if event.type == "MOUSEMOVE":
            if self._pointer:
                x, y = self._pointer
                self._controls.move_mouse(event.mouse_x - x, event.mouse_y - y)
            self._pointer = event.mouse_x, event.mouse_y
        elif event.type == "TRACKPADPAN":
            self._controls.scroll(event.mouse_y - event.mouse_prev_y)
        elif event.type == "TRACKPADZOOM":
            self._controls.scroll(event.mouse_prev_x - event.mouse_x)
        elif event.type == "WINDOW_DEACTIVATE" or self.is_mouse_key(event):
            self.free_mouse()
        elif event.value in ("PRESS", "DOUBLE_CLICK"):
            self._controls.press(event.type)
        elif event.value == "RELEASE":
            self._controls.release(event.type)

    def is_mouse_key(self, event: Any) -> bool:
        return bool(
            event.type == self._keys["mouse"] and event.value == "PRESS" and not event.is_repeat
        )

    def _read_preferences(self) -> None:
        self._keys = bound_keys()
        self._controls = Controls(
            self._keys, preference("mouse_sensitivity"), preference("invert_mouse")
        )

    def _take_over(self, window: Any) -> None:
        if _is_timeline_playing():
            bpy.ops.screen.animation_cancel(restore_frame=False)
        later = self.run.cleanup.callback
        later(_redraw_all)
        later(self.viewport.restore)
        later(lambda: bpy.data.workspaces[0].status_text_set(None))
        later(self.free_mouse)
        self.viewport.take_over()
        space_type: Any = bpy.types.SpaceView3D
        for draw, draw_type in (
            (self._overlay.draw_world, "POST_VIEW"),
            (self._draw_readouts, "POST_PIXEL"),
        ):
            handle = space_type.draw_handler_add(self._guarded, (draw,), "WINDOW", draw_type)
            later(space_type.draw_handler_remove, handle, "WINDOW")
        window.workspace.status_text_set(lambda header, _: self._draw_status(header.layout))
        self._look()
        _redraw_all()

    def _interruption(self) -> str:
        if self.viewport.area is None:
            return "its viewport was closed"
        if self.run.scene and self.viewport.window.scene != self.run.scene:
            return "the window changed to another scene"
        return "the timeline began to play" if _is_timeline_playing() else ""

    def _look(self) -> None:
        run, game = self.run, self.run.game
        far_clip = _FAR_CLIP_METERS / game.meters_per_unit
        self.viewport.look(run.camera_pose, run.field_of_view, game.camera.near_plane, far_clip)
        # Other viewports show the capsule and the triggers, and no scene change redraws them.
        for area in self.viewport.window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()

    def _guarded(self, draw: Callable[[bool], None]) -> None:
        """Call a draw function, and store any exception for the next tick to raise.

        Blender would only print it at every redraw.
        """
        context: Any = bpy.context
        if self._drawing_error is None and context.scene == self.run.scene:
            try:
                draw(context.region == self.viewport.region)
            except Exception as error:
                self._drawing_error = error

    def _draw_readouts(self, is_players_view: bool) -> None:
        if is_players_view:
            self._overlay.draw_readouts([] if self.has_mouse else ["Click here to play on"])

    def _show_status(self) -> None:
        """Redraw the status bar. Clearing its plain text is the only way to trigger that."""
        self.viewport.window.workspace.status_text_set_internal(None)

    def _draw_status(self, layout: Any) -> None:
        names = {action: KEY_NAMES.get(key, "?") for action, key in self._keys.items()}
        hints = [(f"Click or {names['mouse']}", "Play on")]
        if self.has_mouse:
            drives = isinstance(self.run.game, DrivingGame)
            ways = " ".join(names[way] for way in ("forward", "left", "back", "right"))
            hints = [
                (ways, "Drive" if drives else "Move"),
                ("Mouse", "Look"),
                *(
                    [(names["jump"], "Brake")]
                    if drives
                    else [(names[each], each.title()) for each in ("sprint", "jump", "crouch")]
                ),
                *([] if drives else [(names["take"], "Pick up"), (names["throw"], "Throw")]),
                (names["view"], "View"),
                ("Wheel", "Distance"),
                (names["respawn"], "Respawn"),
                (names["mouse"], "Free the mouse" if drives else "Free the mouse to tune"),
            ]
        hints.append(("Esc", "Stop and keep the recording" if self.run.recording else "Stop"))
        layout.label(text="      ".join(f"{key}: {meaning}" for key, meaning in hints))


def _is_timeline_playing() -> bool:
    screen = bpy.context.screen
    return bool(screen and screen.is_animation_playing)


def _redraw_all() -> None:
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()
