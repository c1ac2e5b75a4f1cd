"""Writes the sidecar: a world JSON file next to the .blend, updated at each save.

Only a file that Velora wrote and nobody has edited is replaced or removed. A failure is reported
but does not fail the save, since the .blend has already been written.

A save also keeps a file of version 1, an export with scenery or custom properties unless Game Level
is on, the sidecar of another .blend's scene, and a game level while linked objects are missing. It
replaces an unedited sidecar of version 2, with a notice if scenery or custom properties go. Save As
and Save Copy write beside the new file, and linked scenes get none.

The sidecar is complete when the save returns. Only edited bodies are built again, unless they are
directed, or tied to others by joints, glue or parents.
"""

import json
import os
import sys
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from .. import _runtime
from .._model.limits import refusing_without_memory
from .._model.problems import Problem, RefusedError, Severity
from .._reading.scenery import scenery_of
from .._settings.body import body_type
from .._settings.scene import is_game_level, writes_on_save
from . import changes
from .atomic_write import write_file
from .checksum import SUFFIX_KEY, OwnFile, read_own
from .ids import ids_of, stamp_ids
from .inputs import inputs_of
from .level_text import LevelText
from .record import level_of
from .sidecar_names import (
    MAIN_SUFFIX,
    assign_suffixes,
    named_suffix,
    sidecar_path,
    stored_suffix,
    suffixes_on_disk,
)

_SAVED = "The .blend itself was saved."
_Signature = tuple[int, ...] | None


@dataclass(frozen=True)
class _Written:
    path: Path
    signature: _Signature
    text: LevelText


@dataclass(frozen=True)
class SidecarResult:
    """The result of writing one scene's sidecar at the last save."""

    path: Path
    problem: Problem | None = None
    is_current: bool = False
    is_kept: bool = False  # an existing file at the path was not overwritten


@dataclass
class _State:
    # These two are keyed by the scene's session_uid.
    outcomes: dict[int, SidecarResult] = field(default_factory=dict)
    written: dict[int, _Written] = field(default_factory=dict)
    # Cache of the files whose checksum is not valid. Checking them again would slow every save.
    foreign: dict[Path, _Signature] = field(default_factory=dict)


_state = _runtime.per_file(_State)


def prepare_sidecars(blend_path: str) -> None:
    """Assign ids and sidecar suffixes. Call this before a save, so that the .blend stores them."""
    if not blend_path:  # the startup file
        return
    scenes = [scene for scene in bpy.data.scenes if not scene.library]
    off = [scene for scene in scenes if not writes_on_save(scene)]
    writing = [scene for scene in scenes if scene not in off and _has_level(scene)]
    assign_suffixes(Path(blend_path), writing, off)
    for scene in writing:
        stamp_ids(scene, with_scenery=is_game_level(scene))


def save_sidecars(blend_path: str) -> None:
    _state.outcomes.clear()
    scenes = [scene for scene in bpy.data.scenes if not scene.library and writes_on_save(scene)]
    if not blend_path or not scenes:
        return
    blend = Path(blend_path)
    for scene in filter(stored_suffix, scenes):
        _state.outcomes[scene.session_uid] = _save(scene, sidecar_path(blend, stored_suffix(scene)))
    _remove_unused(blend, scenes)
    for outcome in _state.outcomes.values():
        if outcome.problem:
            print(f"Velora: {outcome.problem}", file=sys.stderr)


def write_over_kept(scene: bpy.types.Scene) -> Path:
    """Write the scene's sidecar over the file that the last save did not overwrite."""
    if (path := kept_file(scene)) is None:
        raise RefusedError("The last save kept no file in the place of this scene's sidecar.")
    stamp_ids(scene, with_scenery=is_game_level(scene))
    _write(scene, path, _updated(scene, None, None), None)
    note_replaced(scene, path)
    return path


def outcomes() -> list[SidecarResult]:
    return list(_state.outcomes.values())


def save_problems(scene: bpy.types.Scene) -> list[Problem]:
    outcome = _state.outcomes.get(scene.session_uid)
    return [outcome.problem] if outcome and outcome.problem else []


def kept_file(scene: bpy.types.Scene) -> Path | None:
    """The file that the last save did not write over."""
    outcome = _state.outcomes.get(scene.session_uid)
    return outcome.path if outcome and outcome.is_kept else None


def note_replaced(scene: bpy.types.Scene, path: Path) -> None:
    if kept_file(scene) == path:
        del _state.outcomes[scene.session_uid]


def _has_level(scene: bpy.types.Scene) -> bool:
    if any(body_type(obj) != "NONE" for obj in scene.objects):
        return True
    return is_game_level(scene) and (bool(scenery_of(scene)) or _has_missing_links())


def _has_missing_links() -> bool:
    blocks: Any = (bpy.data.collections, bpy.data.objects, bpy.data.meshes)
    return bool(bpy.data.libraries) and any(each.is_missing for kind in blocks for each in kind)


def _signature(path: Path) -> _Signature:
    """Return stat values that change with the content or permissions, or None for no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _own_file(path: Path) -> OwnFile | None:
    signature = _signature(path)
    if signature is None or _state.foreign.get(path) == signature:
        return None
    if (own := read_own(path)) is None:
        _state.foreign[path] = signature
    return own


def _problem(cause: str, fix: str, severity: Severity = "WARNING") -> Problem:
    return Problem(severity, (), cause, fix)


def _save(scene: bpy.types.Scene, path: Path) -> SidecarResult:
    try:
        with refusing_without_memory():
            return _update(scene, path)
    except RefusedError as error:
        return SidecarResult(path, _problem(str(error), _SAVED))


def _update(scene: bpy.types.Scene, path: Path) -> SidecarResult:
    is_whole = is_game_level(scene)
    edited = changes.take_edits(scene, inputs_of(scene, is_whole))
    # Pop the cached text, so that a failure below cannot leave a stale one for the next save.
    last = _state.written.pop(scene.session_uid, None)
    if last and edited == set() and (last.path, last.signature) == (path, _signature(path)):
        _state.written[scene.session_uid] = last
        return SidecarResult(path, is_current=True)

    existing, notice = _own_file(path), None
    if existing is None and os.path.isfile(path):
        cause = f'"{path.name}" was changed outside Blender, or is not Velora\'s own, and is kept.'
        fix = f"{_SAVED} Under Export and Import, load the file or write over it."
        return SidecarResult(path, _problem(cause, fix), is_kept=True)
    if existing and existing.suffix not in (None, stored_suffix(scene)):
        owner = path.with_name(path.name.removesuffix(str(existing.suffix)) + ".blend")
        if os.path.isfile(owner):
            cause = f'"{path.name}" is the level of a scene in "{owner.name}", and is kept.'
            fix = "Save that file again, and its level moves to another name."
            return SidecarResult(path, _problem(cause, fix), is_kept=True)
    if existing and is_whole and _has_missing_links():
        cause = f'Linked data is missing, so "{path.name}" is kept as it was.'
        return SidecarResult(path, _problem(cause, f"{_SAVED} Relocate the library."), is_kept=True)
    if existing and existing.suffix is None and not is_whole and _holds_more(existing, scene):
        if not existing.version_2:
            cause = f'"{path.name}" is an exported level with more than a save writes, and is kept.'
            fix = "Under Export and Import, turn Game Level on to have each save update it."
            return SidecarResult(path, _problem(cause, fix), is_kept=True)
        cause = f'"{path.name}" no longer holds scenery and custom properties.'
        notice = _problem(cause, "If a game needs them, turn Game Level on and save.", "NOTICE")

    _write(scene, path, _updated(scene, edited, last), existing)
    return SidecarResult(path, notice, is_current=True)


def _updated(scene: bpy.types.Scene, edited: set[int] | None, last: _Written | None) -> LevelText:
    """Return the level's current text. Where possible, only the edited objects are read again."""
    read = partial(level_of, scene, may_be_empty=True, is_whole=is_game_level(scene))
    if last and edited is not None and (not edited or last.text.replace(edited, read(only=edited))):
        return last.text
    return LevelText(read())


def _write(scene: bpy.types.Scene, path: Path, text: LevelText, existing: OwnFile | None) -> None:
    content = text.content({SUFFIX_KEY: stored_suffix(scene)})
    if existing is None or existing.content != content:
        write_file(path, content)
    _state.written[scene.session_uid] = _Written(path, _signature(path), text)


def _holds_more(own: OwnFile, scene: bpy.types.Scene) -> bool:
    """Whether the file has custom properties or scenery, which only a game level includes."""
    record = json.loads(own.content)
    untyped = {id for obj, id in ids_of(scene.objects).items() if body_type(obj) == "NONE"}
    parts = (record, *record["bodies"], *record["joints"], *record.get("fields", ()))
    return (
        "markers" in record
        or any("extras" in part for part in parts)
        or any(body["id"] in untyped for body in record["bodies"])
    )


def _remove_unused(blend: Path, scenes: list[bpy.types.Scene]) -> None:
    """Delete the sidecars of scenes that have lost their bodies, or were renamed or deleted."""
    in_use = {stored_suffix(scene) for scene in bpy.data.scenes if not scene.library}
    # A version 2 file does not record that it is a sidecar, so look for it under its scene's name.
    expected = {MAIN_SUFFIX, *(named_suffix(scene, blend, set()) for scene in scenes)}
    # Compare files and not names, since the file system may be case-insensitive.
    used = {_signature(sidecar_path(blend, suffix)) for suffix in filter(None, in_use)}
    for suffix in sorted((expected | suffixes_on_disk(blend)) - in_use):
        path = sidecar_path(blend, suffix)
        own = _signature(path) not in used and _own_file(path)
        if not own or not (own.suffix == suffix or _is_older_sidecar(own)):
            continue
        try:
            path.resolve().unlink()
        except OSError as error:
            cause = f'"{path.name}" is out of date, and could not be removed: {error.strerror}.'
            # A scene has room for one problem, and one about its own sidecar matters more.
            result = _state.outcomes.get(key := scenes[0].session_uid, SidecarResult(path))
            _state.outcomes[key] = replace(
                result, problem=result.problem or _problem(cause, _SAVED)
            )


def _is_older_sidecar(own: OwnFile) -> bool:
    """Whether this is a version 2 sidecar.

    Version 2 never wrote a sidecar with only static bodies, so such a file is an export.
    """
    bodies = json.loads(own.content)["bodies"] if own.version_2 else []
    return any(body["type"] != "static" for body in bodies)


HANDLERS = (
    ("depsgraph_update_pre", changes.before_update),
    ("depsgraph_update_post", changes.after_update),
    ("frame_change_pre", changes.before_update),
    ("frame_change_post", changes.after_update),
    ("undo_post", changes.forget_edits),
    ("redo_post", changes.forget_edits),
)
