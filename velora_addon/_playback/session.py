"""A scene's live simulation: keeps it up to date, and shows its poses at a frame."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy

from .. import _runtime
from .._channels import constraints, points, rest, stored_pieces
from .._model.problems import Problem, RefusedError, merged
from .._outputs.base import Poses
from .._outputs.kinds import keys_of
from .._outputs.objects import ObjectOutput
from .._settings.scene import is_baked, scene_settings
from .._simulation.cache import SimulationCache
from .._simulation.setups import SETUPS
from . import jobs, worker
from .updater import Preview, Updater


@dataclass
class _State:
    # By the session_uid of the scene.
    sessions: dict[int, "Session"] = field(default_factory=dict)
    # An object can be in several scenes, and has the pose of the session that was shown last.
    last_shown: "Session | None" = None
    # A callback that stops play mode. It is set while play mode poses the objects.
    end_play: Callable[[str, bool], None] | None = None


_state = _runtime.per_file(_State)


def suspend_preview(end: Callable[[str, bool], None] | None) -> None:
    """Suspend the preview until this is called with None. `interrupt_play` calls `end`."""
    _state.end_play = end


def is_playing() -> bool:
    return _state.end_play is not None


def is_suspended() -> bool:
    """Whether something else poses the objects, or is half way through baking them."""
    return is_playing() or jobs.is_committing()


def require_not_playing() -> None:
    if is_playing():
        raise RefusedError("Play mode is running. Press Esc in its viewport first.")


def interrupt_play(reason: str, keep_recording: bool) -> None:
    if _state.end_play:
        _state.end_play(reason, keep_recording)


def session_of(scene: bpy.types.Scene) -> "Session":
    if scene.session_uid not in _state.sessions:
        _state.sessions[scene.session_uid] = Session()
    return _state.sessions[scene.session_uid]


def all_sessions() -> list["Session"]:
    return list(_state.sessions.values())


def release_everything() -> None:
    """Remove every pose from the file, with all that the preview added to objects to show it."""
    rest.release(bpy.data.objects)
    constraints.discard_origin()
    for session in _state.sessions.values():
        session.forget_shown()


def _only_moved(preview: Preview) -> set[int]:
    """Return the session_uids of the objects of which a preview poses nothing but the transform."""
    others = [each for each in preview.outputs if not isinstance(each, ObjectOutput)]
    return keys_of(preview.outputs) - keys_of(others)


class Session:
    def __init__(self) -> None:
        self._updater = Updater()
        self.preview: Preview | None = None
        self.edited_at: float | None = 0.0  # None once the last edit has been processed
        self.is_posing = False  # whether the updates that Blender reports are only its own
        self.shown_frame: float | None = None
        self._written_frame = 0.0  # the last `shown_frame` that was not None
        self._has_checked_constraints = False

    @property
    def digest(self) -> str:
        """The scene's fingerprint at the last refresh."""
        return self._updater.digest

    @property
    def has_hashes(self) -> bool:
        """Whether `note_edits` has any use for the data-blocks."""
        return self._updater.fingerprint.has_blocks

    @property
    def bake_edits(self) -> list[Problem]:
        return self._updater.bake_edits

    @property
    def reading_status(self) -> str:
        """What a refresh that has paused is doing, or "" if there is none."""
        return self._updater.status

    @property
    def problems(self) -> list[Problem]:
        return merged(self.preview.cache.problems if self.preview else self._updater.refusal)

    @property
    def posed_keys(self) -> set[int]:
        """The session_uids of the objects that its preview changes."""
        return keys_of(self.preview.outputs) if self.preview else set()

    @property
    def is_shown(self) -> bool:
        return self.preview is not None and self.shown_frame is not None

    @property
    def newest_cache(self) -> SimulationCache | None:
        """The simulation of the scene as it was last read. None while it is being read or built."""
        task = self._updater.newest
        return task.result().cache if task and task.done() and not task.exception() else None

    def is_behind(self, scene: bpy.types.Scene) -> bool:
        """Whether the poses that are shown are not yet those of the scene's frame."""
        is_late = self.preview is not None and self.shown_frame != scene.frame_current_final
        return self._updater.is_outdated or is_late

    def is_idle(self, scene: bpy.types.Scene, has_relinked: bool) -> bool:
        """Test cheaply that the scene had no bodies and cannot have gained one.

        `has_relinked` says that a collection has changed. Without it the test takes constant time.
        """
        return self.edited_at is None and self._updater.is_idle(scene, has_relinked)

    def note_edits(self, session_uids: list[int], has_keys: bool) -> None:
        """`has_keys` says that an action is among the edited data-blocks."""
        self._updater.note_edits(session_uids, has_keys)
        self._has_checked_constraints = False

    def invalidate(self) -> None:
        """Discard the cached hashes. The simulation cache is kept if the scene proves unchanged."""
        self._updater.invalidate()
        self.edited_at = 0.0
        self.forget_shown()

    def restart(self, scene: bpy.types.Scene) -> None:
        """Read and simulate the scene again, even if its fingerprint is unchanged."""
        self.invalidate()
        self._updater.start_afresh()
        if bpy.app.background:
            # Only without a window: with one, the timer catches up without blocking the UI.
            scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)

    def forget_shown(self) -> None:
        self.shown_frame, self._has_checked_constraints = None, False
        self._forget_writes()

    def _forget_writes(self) -> None:
        for output in self.preview.outputs if self.preview else ():
            output.forget()

    def refresh(
        self, scene: bpy.types.Scene, even_if_hidden: bool = False, waits: bool = True
    ) -> None:
        """Update the scene's fingerprint, and read the scene again if it changed.

        Unless it `waits`, it works for one time slice, and the old preview stays until `catch_up`
        replaces it. The edits so far must have been noted. Main thread only.
        """
        if is_suspended():
            return
        updater, had_pieces = self._updater, self._updater.has_pieces
        self.edited_at = None
        try:
            if not updater.update(scene, even_if_hidden, waits):
                self.edited_at = 0.0  # for the timer to go on
                return
        except Exception:
            if updater.refusal:
                self._replace(scene, None)
            raise
        if updater.newest is None and (self.preview or updater.has_members):
            self._replace(scene, None)
        if waits:
            self.await_preview(scene)
        if not (self._has_checked_constraints or updater.is_outdated):
            self._attach(scene)
        if updater.has_pieces:
            stored_pieces.sync_materials(bpy.data.objects)
        if had_pieces or updater.has_pieces:
            points.discard_unused()

    def await_preview(self, scene: bpy.types.Scene) -> None:
        """Wait for the newest preview to be read and built, and take it. Main thread only."""
        if self.reading_status:
            self.refresh(scene)
        else:
            self._take_preview(scene)

    def _take_preview(self, scene: bpy.types.Scene, shows_next: bool = False) -> None:
        """`shows_next` says that the caller writes the new poses at once."""
        if self._updater.is_outdated and self._updater.newest:
            preview = None
            try:
                preview = self._updater.take_preview()
            finally:
                self._replace(scene, preview, shows_next)
            self._attach(scene)

    def _replace(
        self, scene: bpy.types.Scene, preview: Preview | None, shows_next: bool = False
    ) -> None:
        previous, self.preview = self.preview, preview
        if previous or self._updater.is_wanted:
            self.forget_shown()
            gone = keys_of(previous.outputs) if previous else set()
            rewritten: set[int] = set()  # these need not be taken back to rest first
            if previous and preview and shows_next:
                rewritten = _only_moved(previous) & _only_moved(preview)
            objects = {obj.session_uid: obj for obj in scene.objects}
            if gone := gone.difference(objects):
                objects |= {o.session_uid: o for o in bpy.data.objects if o.session_uid in gone}
            rest.hide_poses(obj for key, obj in objects.items() if key not in rewritten)
        previews = (each.preview for each in _state.sessions.values() if each.preview)
        kept = {group.key for each in previews for group in each.cache.instances.groups}
        points.detach_previews(scene.objects, kept)

    def catch_up(self, scene: bpy.types.Scene, patience: float = 0.0, plays: bool = False) -> None:
        """Show the scene's frame if it is ready within `patience` seconds. Main thread only.

        Otherwise the last poses stay, or if the timeline `plays`, the latest are shown.
        """
        newest = self._updater.newest
        if is_suspended() or not (newest and newest.done()):
            return
        frame = scene.frame_current_final
        if cache := self.newest_cache:
            if not SETUPS:
                worker.run_ahead(cache)
            if not cache.extend(cache.step_needed(frame), patience, only_waits=not SETUPS):
                if not plays:
                    return
                frame = cache.clock.first_frame + cache.reached // cache.clock.steps_per_frame
        self._take_preview(scene, shows_next=True)
        if frame != self.shown_frame or _state.last_shown is not self:
            self._show(scene, frame)

    @contextmanager
    def between_frames(self, layer: Any) -> Iterator[None]:
        """Blender reports what the block writes as edits, which would all be hashed again.

        So the view layer is updated before the block, for the user's edits, and after it.
        """
        layer.update()
        yield
        self.is_posing = True
        try:
            layer.update()
        finally:
            self.is_posing = False

    def _attach(self, scene: bpy.types.Scene) -> None:
        """Add the preview's constraints and modifiers, and remove constraints from other objects.

        An undo, a duplication or the user may have removed, copied or changed any of them.
        """
        self._has_checked_constraints = True
        self._forget_writes()
        live = {each.session_uid for each in bpy.data.scenes if scene_settings(each).use_preview}
        previews = [
            each.preview for key, each in _state.sessions.items() if each.preview and key in live
        ]
        wanted = {body.key for each in previews for body in each.cache.movers}
        for obj in bpy.data.objects:
            if obj.constraints and obj.session_uid not in wanted:
                constraints.remove(obj, constraints.PREVIEW)
        if not wanted:
            constraints.discard_origin()
        if self.preview and scene.session_uid in live:
            objects = {obj.session_uid: obj for obj in scene.objects}
            for output in self.preview.outputs:
                if output.attach(objects, is_new=self.shown_frame is None):
                    self.shown_frame = None

    def simulate_to(self, frame: float) -> None:
        """Simulate up to a frame. This is the slow part of `show`, and touches no Blender data."""
        if preview := self.preview:
            preview.cache.extend(preview.cache.step_needed(frame))

    def has_poses_to_show(self) -> bool:
        """Whether `show` has work to do: poses to write, or another scene's poses to remove."""
        return bool(self.preview or self._updater.is_outdated) or _state.last_shown not in (
            None,
            self,
        )

    def show(self, scene: bpy.types.Scene) -> None:
        """Pose the bodies for the scene's current frame. Safe on a render's thread."""
        if threading.current_thread() is threading.main_thread() and not is_suspended():
            self.await_preview(scene)
        self._show(scene, scene.frame_current_final)

    def _show(self, scene: bpy.types.Scene, frame: float) -> None:
        if is_suspended():
            return
        if _state.last_shown not in (None, self):
            rest.hide_poses(scene.objects)
            _state.last_shown = None
            for session in _state.sessions.values():
                session._forget_writes()
        if self.preview is None or is_baked(scene):  # it may have been baked since the last refresh
            return
        if scene_settings(scene).use_preview:
            self._write(scene, self.preview, frame)
        else:
            rest.hide_poses(scene.objects)
            self._forget_writes()
        _state.last_shown, self.shown_frame, self._written_frame = self, frame, frame

    def show_again(self, scene: bpy.types.Scene) -> None:
        """Restore the poses after `release_everything`, without a refresh. Main thread only."""
        self._attach(scene)
        self._show(scene, self._written_frame)

    def _write(self, scene: bpy.types.Scene, preview: Preview, frame: float) -> None:
        objects, cache = {obj.session_uid: obj for obj in scene.objects}, preview.cache
        first, second, weight = cache.around(frame)
        instances = cache.instances_at(frame) if cache.instances.groups else []
        poses = Poses(first, second, weight, first[1] + weight, instances)
        for output in preview.outputs:
            (output.write if poses.step else output.write_start)(objects, poses)
