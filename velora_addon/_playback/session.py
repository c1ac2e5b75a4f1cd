"""A scene's live simulation: keeps it up to date, and shows its poses at a frame."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import bpy
import numpy as np

from .. import _runtime
from .._channels import constraints, points, rest, stored_pieces
from .._keyframes.edits import edit_problems
from .._model.description import Description
from .._model.limits import refusing_without_memory
from .._model.problems import Problem, RefusedError, merged
from .._outputs.base import Output, Poses
from .._outputs.kinds import keys_of, outputs_of
from .._reading.change_detection.fingerprint import Fingerprint
from .._reading.change_detection.setting_edits import Edits, read_edits, with_edits
from .._reading.reader import read_timeline
from .._settings import common
from .._settings.members import members_of
from .._settings.scene import is_baked, scene_settings
from .._simulation.cache import SimulationCache
from .._simulation.setups import SETUPS
from . import worker

# How long one refresh that need not wait may spend on hashing.
_HASHING_SECONDS = 0.05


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


def _scene_signature(scene: bpy.types.Scene) -> tuple[int, bytes]:
    """Return a value that changes with any Velora setting, and with the scene's set of objects."""
    keys = np.empty(len(scene.objects), dtype=np.int32)
    scene.objects.foreach_get("session_uid", keys)
    return common.revision(), keys.tobytes()


def _cuts_of(members: list[bpy.types.Object]) -> list[str]:
    return list(filter(None, map(stored_pieces.key_of, members)))


@dataclass(frozen=True)
class Preview:
    """A simulation, and the outputs that show it."""

    cache: SimulationCache
    outputs: list[Output]


def _built(description: Description, edits: Edits, earlier: Future[Preview] | None) -> Preview:
    """It touches no Blender data. `earlier` has ended."""
    is_usable = earlier is not None and not earlier.cancelled() and not earlier.exception()
    with refusing_without_memory():
        cache = SimulationCache.following(
            earlier.result().cache if earlier and is_usable else None,
            with_edits(description, edits) if edits else description,
        )
    return Preview(cache, outputs_of(cache.description, cache.movers, cache.instances.groups))


class Session:
    def __init__(self) -> None:
        self.fingerprint = Fingerprint()
        self.digest = ""  # the scene's fingerprint at the last refresh
        self.preview: Preview | None = None
        # The newest preview, which the worker may still be building. It replaces `preview` once it
        # has the poses to show, and until then `_is_outdated` is set.
        self._newest: Future[Preview] | None = None
        self._is_outdated = False
        self._description: Description | None = None  # as it was last read, without later edits
        self.edited_at: float | None = 0.0  # None once the last edit has been processed
        self.is_posing = False  # whether the updates that Blender reports are only its own poses
        self.shown_frame: float | None = None
        self._written_frame = 0.0  # the last `shown_frame` that was not None
        self.bake_edits: list[Problem] = []
        self._source: Any = None  # the cache key of the inputs that `preview` was built from
        self._starts_afresh = False  # the next read keeps nothing of the last simulation
        self._cuts: list[str] = []  # the keys of the stored pieces that it was built from
        self._refusal: list[Problem] = []
        self._idle: tuple[int, bytes] | None = None
        self._has_checked_constraints = self._has_checked_keys = False

    @property
    def problems(self) -> list[Problem]:
        return merged(self.preview.cache.problems if self.preview else self._refusal)

    @property
    def posed_keys(self) -> set[int]:
        """The session_uids of the objects that its preview changes."""
        return keys_of(self.preview.outputs) if self.preview else set()

    @property
    def is_shown(self) -> bool:
        return self.preview is not None and self.shown_frame is not None

    @property
    def newest_cache(self) -> SimulationCache | None:
        """The simulation of the scene as it was last read. None while its world is being built."""
        task = self._newest
        return task.result().cache if task and task.done() and not task.exception() else None

    def is_behind(self, scene: bpy.types.Scene) -> bool:
        """Whether the poses that are shown are not yet those of the scene's frame."""
        is_late = self.preview is not None and self.shown_frame != scene.frame_current_final
        return self._is_outdated or is_late

    def is_idle(self, scene: bpy.types.Scene, has_relinked: bool) -> bool:
        """Test cheaply that the scene had no bodies and cannot have gained one.

        `has_relinked` says that a collection has changed. Without it the test takes constant time.
        """
        if self.edited_at is not None or self._idle is None:
            return False
        return (
            self._idle == _scene_signature(scene)
            if has_relinked
            else self._idle[0] == common.revision()
        )

    def note_edits(self, session_uids: list[int], has_keys: bool) -> None:
        """`has_keys` says that an action is among the edited data-blocks."""
        self.fingerprint.touch(session_uids)
        self._has_checked_constraints = False
        self._has_checked_keys &= not has_keys

    def invalidate(self) -> None:
        """Discard the cached hashes. The simulation cache is kept if the scene proves unchanged."""
        self.fingerprint = Fingerprint()
        self.edited_at = 0.0
        self._idle = None
        self._has_checked_keys = False
        self.forget_shown()

    def restart(self, scene: bpy.types.Scene) -> None:
        """Read and simulate the scene again, even if its fingerprint is unchanged."""
        self.invalidate()
        self._source, self._starts_afresh = None, True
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

        Unless it `waits`, the old preview stays until `catch_up` replaces it. Main thread only.
        """
        if is_playing():
            return
        if not (waits or self.fingerprint.rehash(scene, _HASHING_SECONDS)):
            self.edited_at = 0.0  # for the timer to go on
            return
        self.edited_at = None
        members = members_of(scene)
        has_bake = is_baked(scene)
        self._idle = None if members or has_bake else _scene_signature(scene)
        self.digest = self.fingerprint.take(scene, members) if self._idle is None else ""
        if not self._has_checked_keys:
            self.bake_edits = edit_problems(scene.objects) if has_bake else []
            self._has_checked_keys = True
        is_wanted = (
            members and not has_bake and (even_if_hidden or scene_settings(scene).use_preview)
        )
        # Names and Blender's own simulation do not change the result, but problems mention them.
        world = scene.rigidbody_world
        labels = [(obj.session_uid, obj.name_full, bool(obj.rigid_body)) for obj in members]
        source = (self.digest, labels, bool(world and world.enabled)) if is_wanted else None
        had_pieces = bool(self._cuts)
        # An undo can bring back older pieces without changing the fingerprint.
        if source is None or source != self._source or self._cuts != _cuts_of(members):
            self._read(scene, source, bool(members), waits)
            self._cuts = _cuts_of(members)
        if waits:
            self.await_preview(scene)
        if not (self._has_checked_constraints or self._is_outdated):
            self._attach(scene)
        if self._cuts:
            stored_pieces.sync_materials(bpy.data.objects)
        if had_pieces or self._cuts:
            points.discard_unused()

    def _read(self, scene: bpy.types.Scene, source: Any, has_members: bool, waits: bool) -> None:
        earlier, self._newest = None if self._starts_afresh else self._newest, None
        last, description = self._source, self._description
        self._source, self._refusal, self._starts_afresh = source, [], False
        self._description, self._is_outdated = None, False
        edits = None
        try:
            with self._reporting():
                if source and last and description and source[1:] == last[1:]:
                    edits = read_edits(scene, self.fingerprint, description)
                if source and edits is None:
                    with refusing_without_memory():
                        description = read_timeline(scene)
                    self.fingerprint.mark()
                if source and description:
                    work = partial(_built, description, edits or {}, earlier)
                    # A script's callbacks may use bpy, so they keep to the main thread.
                    self._newest = (worker.run_here if SETUPS or waits else worker.submit)(work)
                    self._description, self._is_outdated = description, True
        finally:
            if self._newest is None and (self.preview or has_members):
                self._replace(scene, None)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except RefusedError as error:
            self._refusal = [Problem("ERROR", (), str(error), "Nothing is simulated.")]
        except Exception as error:
            # Blender only prints what a handler raises, and few users see the console.
            cause = f"Velora failed while reading the scene: {error!r}."
            self._refusal = [Problem("ERROR", (), cause, "The console has the details.")]
            raise

    def await_preview(self, scene: bpy.types.Scene) -> None:
        """Wait for the newest preview to be built, and replace the old one. Main thread only."""
        if self._is_outdated and self._newest:
            self._is_outdated, preview = False, None
            try:
                with self._reporting():
                    preview = self._newest.result()
            finally:
                self._replace(scene, preview)
            self._attach(scene)

    def _replace(self, scene: bpy.types.Scene, preview: Preview | None) -> None:
        previous, self.preview = self.preview, preview
        if previous or self._source:
            self.forget_shown()
            gone = keys_of(previous.outputs) if previous else set()
            rest.hide_poses(
                {*scene.objects, *(obj for obj in bpy.data.objects if obj.session_uid in gone)}
            )
        previews = (each.preview for each in _state.sessions.values() if each.preview)
        kept = {group.key for each in previews for group in each.cache.instances.groups}
        points.detach_previews(scene.objects, kept)

    def catch_up(self, scene: bpy.types.Scene, patience: float = 0.0, plays: bool = False) -> None:
        """Show the scene's frame if it is ready within `patience` seconds. Main thread only.

        Otherwise the last poses stay, or if the timeline `plays`, the latest are shown.
        """
        if is_playing() or not (self._newest and self._newest.done()):
            return
        frame = scene.frame_current_final
        if cache := self.newest_cache:
            if not SETUPS:
                worker.run_ahead(cache)
            if not cache.extend(cache.step_needed(frame), patience, only_waits=not SETUPS):
                if not plays:
                    return
                frame = cache.clock.first_frame + cache.reached // cache.clock.steps_per_frame
        self.await_preview(scene)
        if frame != self.shown_frame or _state.last_shown is not self:
            self._show(scene, frame)

    def catch_up_between_frames(self, scene: Any, layer: Any, patience: float = 0.0) -> None:
        """Blender reports these poses as edits, which would have every posed object hashed again.

        So the view layer is updated before them, for the user's edits, and after them.
        """
        layer.update()
        self.catch_up(scene, patience)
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
        return bool(self.preview or self._is_outdated) or _state.last_shown not in (None, self)

    def show(self, scene: bpy.types.Scene) -> None:
        """Pose the bodies for the scene's current frame. Safe on a render's thread."""
        if threading.current_thread() is threading.main_thread() and not is_playing():
            self.await_preview(scene)
        self._show(scene, scene.frame_current_final)

    def _show(self, scene: bpy.types.Scene, frame: float) -> None:
        if is_playing():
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
