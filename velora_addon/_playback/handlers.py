"""Every handler that Velora installs. Edits only set flags, and the work is done when needed."""

import sys
import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import bpy

from .. import _runtime
from .._channels import points, rest, stored_pieces
from .._export import changes, sidecar
from .._migration import game_level
from .._migration.upgrade import upgrade_file, upgrade_fingerprints
from .._reading.change_detection.digests import KINDS
from .._settings.scene import is_baked
from . import exporters, interaction, jobs, operators, timer, worker
from .session import (
    all_sessions,
    interrupt_play,
    is_playing,
    release_everything,
    session_of,
)

# In seconds: how long the user's own frame change waits for its poses.
_WAIT_SECONDS = 0.03


@dataclass
class _State:
    # Counts edits and frame changes.
    changes: int = 0
    # Whether the current frame change began with edits that the preview has not processed.
    has_pending_edits: bool = False
    # Whether it must have its exact poses, unlike most that the user makes by hand.
    waits: bool = True
    # Whether frames are being evaluated for a render or an exporter that blocks the main thread.
    # The viewport's depsgraph is not evaluated meanwhile, so the poses written look like pending
    # edits.
    is_exporting: bool = False
    # By session_uid: what the pose had changed on each object, as `update_tag` refresh flags.
    shown_before_undo: dict[int, set[Any]] = field(default_factory=dict)
    # The scenes whose poses were displayed when a save began. The one to show last is at the end.
    shown_before_save: list[bpy.types.Scene] = field(default_factory=list)


_state = _runtime.per_file(_State)


def change_count() -> int:
    """Return a counter that increases whenever anything may have moved or been edited."""
    return _state.changes


def _count_change(*_: object) -> None:
    _state.changes += 1


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _note_updates(depsgraph: Any, is_frame_change: bool = False) -> None:
    sessions = [each for each in all_sessions() if each.has_hashes]
    touched = []
    for update in depsgraph.updates if sessions else ():
        block = update.id.original
        touched.append(block.session_uid)
        # Vertex weights are kept in the mesh, but an edit of them is reported for the object.
        has_weights = update.is_updated_geometry and getattr(block, "vertex_groups", None)
        # A skinned mesh is reported at every frame, though, and reading its weights is slow.
        if has_weights and block.data and not (is_frame_change and block.find_armature()):
            touched.append(block.data.session_uid)
    for session in all_sessions():
        session.note_edits(touched, depsgraph.id_type_updated("ACTION"))


def _pending_kinds(scene: bpy.types.Scene) -> set[str]:
    """The kinds of data-block that were edited since Blender last evaluated the scene."""
    context: Any = bpy.context
    layers = [context.view_layer] if context.scene == scene else scene.view_layers
    graphs: Any = [layer.depsgraph for layer in layers]
    if None in graphs:
        return {"SCENE", *KINDS}
    return {kind for kind in ("SCENE", *KINDS) for each in graphs if each.id_type_updated(kind)}


def _frame_changing(scene: bpy.types.Scene, *_: object) -> None:
    """Write the poses before Blender evaluates the frame, so that cloth and the like see them.

    A script's edits trigger no depsgraph update of their own, and are reported only after the frame
    change. While some are pending, the poses are provisional, and `_frame_changed` checks them.
    """
    session, frame = session_of(scene), scene.frame_current_final
    if jobs.is_committing() and _on_main_thread() and sys._getframe().f_back:
        # A script has changed the frame. Blender 4.2 crashes if the commit deletes data-blocks here
        # for another scene that it has not evaluated yet.
        jobs.finish_commits(scene)
    # During a render or an export the scene is not read: that was done before it began.
    may_read = _on_main_thread() and not timer.is_rendering() and not _state.is_exporting
    pending = _pending_kinds(scene) if may_read else set()
    # A frame change itself tags the scene. Ignore that, as the scene's settings are read at every
    # refresh anyway.
    _state.has_pending_edits = not may_read or bool(pending - {"SCENE"})
    if is_playing():
        return
    _state.waits = not (may_read and interaction.is_by_hand(sys._getframe()))
    if session.shown_frame == frame - 1 and not _state.waits:
        _state.waits = interaction.has_own_simulations(scene)
    if may_read and not is_baked(scene):
        # Provisional poses matter only to Blender's own simulations, and those advance only between
        # consecutive frames. After any other jump, wait for `_frame_changed`.
        if _state.has_pending_edits and session.shown_frame != frame - 1:
            return
        if not _state.has_pending_edits and not session.is_idle(scene, bool(pending)):
            session.refresh(scene, waits=_state.waits)
    if not session.has_poses_to_show():
        return
    if not _state.waits:
        _show_if_ready(scene)
        return
    if not _on_main_thread():
        session.simulate_to(frame)
    with nullcontext() if _on_main_thread() else timer.main_thread_waiting():
        session.show(scene)


def _frame_changed(scene: bpy.types.Scene, depsgraph: Any) -> None:
    if not _on_main_thread() or timer.is_rendering():
        return
    is_prepared, _state.is_exporting = _state.is_exporting, depsgraph.mode != "VIEWPORT"
    operators.watch_interface()
    if not _state.has_pending_edits or (_state.is_exporting and is_prepared):
        return
    session = session_of(scene)
    if _state.is_exporting:  # an exporter's own depsgraph does not report the edits
        session.invalidate()
    else:
        _note_updates(depsgraph, is_frame_change=True)
    waits = _state.waits or _state.is_exporting
    has_relinked = any(map(depsgraph.id_type_updated, ("SCENE", "COLLECTION")))
    if not is_baked(scene) and not session.is_idle(scene, has_relinked):
        session.refresh(scene, waits=waits)
    if waits:
        session.show(scene)
    else:
        _show_if_ready(scene)


def _show_if_ready(scene: bpy.types.Scene) -> None:
    context: Any = bpy.context
    session, screen = session_of(scene), context.screen
    if session.is_behind(scene) or session.reading_status:
        session.catch_up(
            scene, _WAIT_SECONDS, screen.is_animation_playing and not screen.is_scrubbing
        )
    else:
        session.show(scene)


def _edited(scene: bpy.types.Scene, depsgraph: Any) -> None:
    if depsgraph.mode == "VIEWPORT":
        _state.is_exporting = False
        if session_of(scene).is_posing:
            return
        upgrade_fingerprints()
        exporters.install()
        _note_updates(depsgraph)
        session_of(scene).edited_at = time.monotonic()
        operators.watch_interface()


def _render_starting(*_: object) -> None:
    if _on_main_thread():
        timer.prepare_render()
        _state.is_exporting = True
    else:
        timer.await_preparation()


def _file_closing(*_: object) -> None:
    interrupt_play("a file was loaded", keep_recording=False)
    jobs.stop_all()
    worker.pause()
    _runtime.reset_file()


def _undoing(*_: object) -> None:
    interrupt_play("an edit was undone or redone", keep_recording=False)
    if jobs.stop_all():
        # Without a step of their own, Blender would keep the objects that a job has changed, free
        # their new actions, and crash.
        bpy.ops.ed.undo_push(message="Bake")
    for obj in bpy.data.objects:
        if parts := rest.posed_parts(obj):
            _state.shown_before_undo[obj.session_uid] = parts
    # The preview adds its constraints and modifiers between undo steps, so remove them first.
    # Otherwise Blender would keep the object as unchanged, free the constraint's target or the
    # modifier's node group as newer than the step, and crash.
    release_everything()
    points.detach_previews(list(bpy.data.objects))
    stored_pieces.unlink_for_undo()
    # Blender 4.2 would update an outdated view layer in the middle of the undo, from collections
    # that it has freed, and crash. Reading the layer updates it now.
    for scene in bpy.data.scenes:
        for layer in scene.view_layers:
            layer.objects.active  # noqa: B018


def _file_replaced(*_: object) -> None:
    """Remove stale poses after a load or an undo, which an autosave or an undo step may contain."""
    upgrade_file()
    points.discard_unused()
    release_everything()
    for session in all_sessions():
        session.invalidate()


def _undone(*_: object) -> None:
    stored_pieces.relink_after_undo()
    _file_replaced()
    # The undo restores objects that were posed since the last undo step, but Blender goes on
    # drawing the pose until they are tagged.
    for obj in bpy.data.objects if _state.shown_before_undo else ():
        if parts := _state.shown_before_undo.get(obj.session_uid):
            obj.update_tag(refresh=parts)
    _state.shown_before_undo.clear()
    operators.after_undo()


def _saving(path: str, *_: object) -> None:
    interrupt_play("the file was saved", keep_recording=True)
    jobs.finish_commits()
    shown = [scene for scene in bpy.data.scenes if session_of(scene).is_shown]
    _state.shown_before_save[:] = sorted(shown, key=lambda scene: scene == bpy.context.scene)
    with changes.own_writes():
        release_everything()
        stored_pieces.sync_materials(bpy.data.objects)
        points.discard_unused()
    game_level.before_save()
    sidecar.prepare_sidecars(path)


def _saved(path: str, *_: object) -> None:
    with changes.own_writes():
        try:
            sidecar.save_sidecars(path)
        finally:
            _save_ended()


def _save_ended(*_: object) -> None:
    while _state.shown_before_save:
        scene = _state.shown_before_save.pop(0)
        session_of(scene).show_again(scene)


_HANDLERS: tuple[tuple[str, Any], ...] = (
    # These check for pending edits before a frame change, so they must run before poses are
    # written.
    *sidecar.HANDLERS,
    ("frame_change_pre", _frame_changing),
    ("frame_change_post", _frame_changed),
    ("depsgraph_update_post", _edited),
    ("frame_change_post", _count_change),
    ("depsgraph_update_post", _count_change),
    ("load_post", _count_change),
    ("render_init", _render_starting),
    ("load_pre", _file_closing),
    ("load_post", _file_replaced),
    ("undo_pre", _undoing),
    ("redo_pre", _undoing),
    ("undo_post", _undone),
    ("redo_post", _undone),
    ("save_pre", _saving),
    ("save_post", _saved),
    ("save_post_fail", _save_ended),
    *game_level.HANDLERS,
)


def install() -> None:
    for name, handler in _HANDLERS:
        getattr(bpy.app.handlers, name).append(bpy.app.handlers.persistent(handler))
    timer.start()
    operators.install()
    exporters.install()


def remove() -> None:
    interrupt_play("the add-on was turned off", keep_recording=False)
    jobs.stop_all()
    timer.stop()
    worker.shut_down()
    operators.remove()
    exporters.remove()
    for name, handler in _HANDLERS:
        installed = getattr(bpy.app.handlers, name)
        if handler in installed:
            installed.remove(handler)
    # `bpy.data` is restricted at some points of startup and shutdown.
    if hasattr(bpy.data, "objects"):
        release_everything()
