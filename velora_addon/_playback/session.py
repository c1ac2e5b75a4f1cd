"""One scene's live simulation: keeping it current, and showing it at a frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import bpy
import numpy as np

from .._baking.edits import edit_problems
from .._channels import constraints, rest
from .._model.limits import refusing_without_memory
from .._model.problems import Problem, RefusedError, merged
from .._reading.fingerprint import Fingerprint
from .._reading.reader import read_timeline
from .._settings import fields
from .._settings.members import members_of
from .._settings.scene import is_baked, scene_settings
from .._simulation.preview import Corrections, PreviewSolver
from .._simulation.swarms import Swarm
from .._simulation.track import Track
from .posing import (
    attach_constraints,
    dismiss_swarms,
    prepare_swarms,
    write_bones,
    write_poses,
    write_swarms,
)

_sessions: dict[int, "Session"] = {}
# An object can be in several scenes, and shows the pose of the one that was shown last.
_last_shown: "Session | None" = None
# While play mode poses objects, the preview keeps off them, and this ends it.
_end_play: Callable[[str, bool], None] | None = None


def lend_to_play(end: Callable[[str, bool], None] | None) -> None:
    global _end_play
    _end_play = end


def is_playing() -> bool:
    return _end_play is not None


def require_not_playing() -> None:
    if is_playing():
        raise RefusedError("Play mode is running. Press Esc in its viewport first.")


def interrupt_play(reason: str, keep_recording: bool) -> None:
    if _end_play:
        _end_play(reason, keep_recording)


def session_of(scene: bpy.types.Scene) -> "Session":
    if scene.session_uid not in _sessions:
        _sessions[scene.session_uid] = Session()
    return _sessions[scene.session_uid]


def all_sessions() -> list["Session"]:
    return list(_sessions.values())


def end_sessions() -> None:
    global _last_shown
    _sessions.clear()
    _last_shown = None


def release_everything() -> None:
    """Take every pose, and all that the preview added to objects to show it, out of the file."""
    rest.release(bpy.data.objects)
    constraints.discard_origin()
    for session in _sessions.values():
        session.forget_shown()


def _census(scene: bpy.types.Scene) -> tuple[int, bytes]:
    """Changes with any Velora setting, and whenever an object joins or leaves the scene."""
    keys = np.empty(len(scene.objects), dtype=np.int32)
    scene.objects.foreach_get("session_uid", keys)
    return fields.revision(), keys.tobytes()


@dataclass(frozen=True)
class Rig:
    """A simulation, and the means to show it."""

    track: Track
    solver: PreviewSolver


class Session:
    def __init__(self) -> None:
        self.fingerprint = Fingerprint()
        self.digest = ""  # of the scene when it was last looked at
        self.rig: Rig | None = None
        self.edited_at: float | None = 0.0  # None once the last edit has been looked at
        self.shown_frame: float | None = None
        self.bake_edits: list[Problem] = []
        self._source: object = None  # what the rig was made from
        self._refusal: list[Problem] = []
        self._idle: tuple[int, bytes] | None = None
        self._shown: Corrections | None = None  # what the constraints hold, if that is known
        self._has_checked_constraints = self._has_checked_keys = False

    @property
    def problems(self) -> list[Problem]:
        return merged(self.rig.track.problems if self.rig else self._refusal)

    @property
    def swarms(self) -> list[Swarm]:
        return self.rig.track.instances.swarms if self.rig else []

    @property
    def is_on_view(self) -> bool:
        return self.rig is not None and self.shown_frame is not None

    def is_idle(self, scene: bpy.types.Scene, has_relinked: bool) -> bool:
        """A cheap test that the scene had no bodies, and cannot have gained one.

        Without `has_relinked`, which says that some collection has changed, it takes no time.
        """
        if self.edited_at is not None or self._idle is None:
            return False
        return self._idle == _census(scene) if has_relinked else self._idle[0] == fields.revision()

    def note_edits(self, session_uids: list[int], has_keys: bool) -> None:
        """`has_keys` says that an action is among the edited data-blocks."""
        self.fingerprint.touch(session_uids)
        self._has_checked_constraints = False
        self._has_checked_keys &= not has_keys

    def distrust(self) -> None:
        """Forget what is known about the scene. The track stays if it turns out unchanged."""
        self.fingerprint = Fingerprint()
        self.edited_at = 0.0
        self._idle = None
        self._has_checked_keys = False
        self.forget_shown()

    def restart(self, scene: bpy.types.Scene) -> None:
        """Read and simulate afresh, whatever the fingerprint says."""
        self.distrust()
        self._source = None
        if bpy.app.background:
            # With a window the heartbeat catches up, without holding up the interface.
            scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)

    def forget_shown(self) -> None:
        self._shown = self.shown_frame = None
        self._has_checked_constraints = False

    def refresh(self, scene: bpy.types.Scene, even_if_hidden: bool = False) -> None:
        """Look at the scene, and read it again if it has changed. Main thread only."""
        if is_playing():
            return
        self.edited_at = None
        members = members_of(scene)
        has_bake = is_baked(scene)
        self._idle = None if members or has_bake else _census(scene)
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
        if source is None or source != self._source:
            self._read(scene, source, bool(members))
        if not self._has_checked_constraints:
            self._attach(scene)

    def _read(self, scene: bpy.types.Scene, source: object, has_members: bool) -> None:
        # Dropped before reading, so that an error cannot leave an outdated track in play.
        previous, self.rig, self._source, self._refusal = self.rig, None, source, []
        if previous or source:
            self.forget_shown()
            gone = {body.key for body in previous.track.movers} if previous else set()
            gone |= {each.ragdoll.key for each in previous.track.puppets} if previous else set()
            rest.hide_poses(
                [*scene.objects, *(obj for obj in bpy.data.objects if obj.session_uid in gone)]
            )
        if source:
            try:
                with refusing_without_memory():
                    track = Track(read_timeline(scene))
                self.rig = Rig(track, PreviewSolver(track.movers))
            except RefusedError as error:
                self._refusal = [Problem("ERROR", (), str(error), "Nothing is simulated.")]
            except Exception as error:
                # Blender only prints what a handler raises, and few users see the console.
                cause = f"Velora failed while reading the scene: {error!r}."
                self._refusal = [Problem("ERROR", (), cause, "The console has the details.")]
                raise
        if previous or has_members:
            kept = {swarm.key for each in _sessions.values() for swarm in each.swarms}
            dismiss_swarms(scene.objects, kept)

    def _attach(self, scene: bpy.types.Scene) -> None:
        """Give the bodies their constraints and modifiers, and take constraints off the rest.

        An undo, a duplication or the user may have removed, copied or changed any of them.
        """
        self._has_checked_constraints, self._shown = True, None
        live = {each.session_uid for each in bpy.data.scenes if scene_settings(each).use_preview}
        rigs = [each.rig for key, each in _sessions.items() if each.rig and key in live]
        wanted = {key for rig in rigs for key in rig.solver.keys}
        for obj in bpy.data.objects:
            if obj.constraints and obj.session_uid not in wanted:
                constraints.remove(obj, constraints.PREVIEW)
        if not wanted:
            constraints.discard_origin()
        if self.rig and scene.session_uid in live:
            objects = {obj.session_uid: obj for obj in scene.objects}
            if attach_constraints(objects, self.rig.solver):
                self.shown_frame = None
        prepare_swarms(scene, self.swarms, is_new=self.shown_frame is None)

    def simulate_to(self, frame: float) -> None:
        """Do the slow part of `show`, which touches nothing of Blender's."""
        if rig := self.rig:
            rig.track.extend(math.ceil(rig.track.clock.step_at(frame)))

    def has_poses_to_show(self) -> bool:
        """Or another scene's poses to take off."""
        return self.rig is not None or _last_shown not in (None, self)

    def show(self, scene: bpy.types.Scene) -> None:
        """Pose the bodies for the scene's current frame. Safe on a render's thread."""
        global _last_shown
        if is_playing():
            return
        if _last_shown not in (None, self):
            rest.hide_poses(scene.objects)
            self._shown = _last_shown = None
            for session in _sessions.values():
                session._shown = None
        if self.rig is None or is_baked(scene):  # it may have been baked since the last look
            return
        frame = scene.frame_current_final
        if scene_settings(scene).use_preview:
            self._write(scene, self.rig, frame)
        else:
            rest.hide_poses(scene.objects)
            self._shown = None
        _last_shown, self.shown_frame = self, frame

    def show_again(self, scene: bpy.types.Scene) -> None:
        """After `release_everything`, without a look at the scene. Main thread only."""
        self._attach(scene)
        self.show(scene)

    def _write(self, scene: bpy.types.Scene, rig: Rig, frame: float) -> None:
        objects, track = {obj.session_uid: obj for obj in scene.objects}, rig.track
        first, second, weight = track.around(frame)
        if first[1] == 0 and not weight:
            wanted = rig.solver.at_start(first[0])
            keys = [*(each.key for each in self.swarms), *(p.ragdoll.key for p in track.puppets)]
            rest.hide_poses(objects[key] for key in keys if key in objects)
        else:
            wanted = rig.solver.between(first, second, weight)
            if self.swarms:
                write_swarms(objects, self.swarms, track.instances_at(frame))
            write_bones(objects, track.puppets, (first, second), weight, first[1] + weight)
        write_poses(objects, rig.solver, wanted, self._shown)
        self._shown = wanted
