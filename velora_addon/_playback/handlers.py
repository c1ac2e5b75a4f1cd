"""Every handler that Velora installs. Edits only raise flags; the work waits until it is needed."""

import threading
import time
from contextlib import nullcontext
from typing import Any

import bpy

from .._channels import bones, deltas, points
from .._export import changes, sidecar
from .._settings import upgrade
from .._settings.scene import is_baked
from . import heartbeat
from .posing import dismiss_swarms, keep_animation
from .session import all_sessions, end_sessions, interrupt_play, is_playing, session_of

_changes = 0


def change_count() -> int:
    """Changes whenever anything may have moved or been edited."""
    return _changes


def _count_change(*_: object) -> None:
    global _changes
    _changes += 1


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _note_updates(depsgraph: Any, is_frame_change: bool = False) -> None:
    sessions = [each for each in all_sessions() if each.fingerprint.has_blocks]
    touched = []
    for update in depsgraph.updates if sessions else ():
        block = update.id.original
        touched.append(block.session_uid)
        # Vertex weights are kept in the mesh, but an edit of them is reported for the object.
        has_weights = update.is_updated_geometry and getattr(block, "vertex_groups", None)
        # Every frame reports a skinned mesh, though, and reading its weights is slow.
        if has_weights and block.data and not (is_frame_change and block.find_armature()):
            touched.append(block.data.session_uid)
    for session in sessions:
        session.fingerprint.touch(touched)


def _frame_changed(scene: bpy.types.Scene, depsgraph: Any) -> None:
    if is_playing():
        _note_updates(depsgraph, is_frame_change=True)
        return
    if is_baked(scene):
        return
    session = session_of(scene)
    # A render was prepared for before it began, and only looks poses up.
    if depsgraph.mode == "VIEWPORT" and _on_main_thread() and not heartbeat.is_rendering():
        if session.is_idle(scene, any(map(depsgraph.id_type_updated, ("SCENE", "COLLECTION")))):
            return
        # A script's edits are reported here, with no update of their own before the frame change.
        _note_updates(depsgraph, is_frame_change=True)
        session.refresh(scene)
    if session.rig is None:
        return
    if not _on_main_thread():
        session.simulate_to(scene.frame_current_final)
    with nullcontext() if _on_main_thread() else heartbeat.main_thread_waiting():
        session.show(scene)
        if depsgraph.mode == "RENDER" and session.rig:
            keep_animation(scene, session.rig, depsgraph)


def _edited(scene: bpy.types.Scene, depsgraph: Any) -> None:
    if depsgraph.mode == "VIEWPORT":
        _note_updates(depsgraph)
        session_of(scene).edited_at = time.monotonic()


def _render_starting(*_: object) -> None:
    if _on_main_thread():
        heartbeat.prepare_render()
    else:
        heartbeat.await_preparation()


def _file_closing(*_: object) -> None:
    interrupt_play("a file was loaded", keep_recording=False)
    end_sessions()


# By object: what a pose had changed of it, as `update_tag` names that.
_shown_before_undo: dict[int, set[Any]] = {}


def _undoing(*_: object) -> None:
    interrupt_play("an edit was undone or redone", keep_recording=False)
    for obj in bpy.data.objects:
        if bones.is_held(obj) or points.is_posed(obj):
            _shown_before_undo[obj.session_uid] = {"OBJECT", "DATA"}
        elif deltas.is_posed(obj):
            _shown_before_undo[obj.session_uid] = {"OBJECT"}
    # The preview adds its modifier between undo steps. Blender would keep the object as unchanged,
    # free the modifier's nodes as new, and crash.
    dismiss_swarms(list(bpy.data.objects), ())
    # Blender 4.2 would update an outdated view layer in the middle of the undo, from collections
    # that it has freed, and crash. Reading the layer updates it now.
    for scene in bpy.data.scenes:
        for layer in scene.view_layers:
            layer.objects.active  # noqa: B018


def _file_replaced(*_: object) -> None:
    """After a load or an undo, objects may hold a pose from an autosave or an undo step."""
    deltas.forget_writes()
    points.discard_unused()
    deltas.release(bpy.data.objects)
    for session in all_sessions():
        session.distrust()


def _undone(*_: object) -> None:
    _file_replaced()
    # Blender puts back what was posed since the last undo step, but goes on showing the pose.
    for obj in bpy.data.objects if _shown_before_undo else ():
        if parts := _shown_before_undo.get(obj.session_uid):
            obj.update_tag(refresh=parts)
    _shown_before_undo.clear()


_posed_before_save: list[tuple[int, tuple[float, ...]]] = []
_held_before_save: dict[int, list[str]] = {}
_swarms_before_save: dict[int, Any] = {}


def _saving(path: str, *_: object) -> None:
    interrupt_play("the file was saved", keep_recording=True)
    posed = [obj for obj in bpy.data.objects if deltas.is_posed(obj)]
    _posed_before_save[:] = [(obj.session_uid, deltas.current(obj)) for obj in posed]
    held = [obj for obj in bpy.data.objects if bones.is_held(obj)]
    _held_before_save.update({obj.session_uid: bones.held_bones(obj) for obj in held})
    swarms = [obj for obj in bpy.data.objects if points.is_posed(obj)]
    _swarms_before_save.update({obj.session_uid: points.shown(obj) for obj in swarms})
    with changes.own_writes():
        deltas.release([*posed, *held, *swarms])
    upgrade.before_save()
    sidecar.prepare_sidecars(path)


def _saved(path: str, *_: object) -> None:
    with changes.own_writes():
        try:
            sidecar.save_sidecars(path)
        finally:
            _save_ended()


def _save_ended(*_: object) -> None:
    is_due = _posed_before_save or _held_before_save or _swarms_before_save
    objects = {obj.session_uid: obj for obj in bpy.data.objects} if is_due else {}
    for key, values in _posed_before_save:
        deltas.repose(objects[key], values)
    for key, names in _held_before_save.items():
        bones.resume(objects[key], names)
    for key, poses in _swarms_before_save.items():
        points.show(objects[key], poses)
    _swarms_before_save.clear()
    _posed_before_save.clear()
    _held_before_save.clear()


_HANDLERS: tuple[tuple[str, Any], ...] = (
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
    *sidecar.HANDLERS,
    *upgrade.HANDLERS,
)


def install() -> None:
    for name, handler in _HANDLERS:
        getattr(bpy.app.handlers, name).append(bpy.app.handlers.persistent(handler))
    heartbeat.start()


def remove() -> None:
    interrupt_play("the add-on was turned off", keep_recording=False)
    heartbeat.stop()
    for name, handler in _HANDLERS:
        installed = getattr(bpy.app.handlers, name)
        if handler in installed:
            installed.remove(handler)
    # Blender hides its data from add-ons at some moments of starting and quitting.
    deltas.release(getattr(bpy.data, "objects", ()))
    end_sessions()
    sidecar.forget_sidecars()
