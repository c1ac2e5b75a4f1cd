"""Finds the objects whose bodies may have changed since a scene's sidecar was last written.

The depsgraph reports each edited object, and each object that depends on an edited data-block. What
it does not report is compared instead: names, custom properties, and the objects that it does not
evaluate. A `Fingerprint` of all the objects would take as long as building the level.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy

from .. import _runtime
from .._settings import common
from .inputs import Inputs, coupled_objects

# The kinds of data-block whose edits can move or shape an object.
_EDITABLE = (
    *("OBJECT", "MESH", "ACTION", "KEY", "CURVE", "CURVES", "META", "LATTICE", "ARMATURE"),
    *("NODETREE", "TEXTURE", "IMAGE", "COLLECTION", "PARTICLE", "POINTCLOUD"),
)


@dataclass
class _SceneEdits:
    """The edits of one scene since its last save.

    It holds session_uids and no references to Blender data, which an undo could free.
    """

    inputs: Inputs
    coupled: set[int]
    revision: int
    reported: set[int] = field(default_factory=set)


@dataclass
class _State:
    # By the session_uid of the scene.
    scene_edits: dict[int, _SceneEdits] = field(default_factory=dict)
    # Whether the add-on itself is removing or restoring the preview's poses.
    is_writing: bool = False
    # Whether the depsgraph update under way began with edited data-blocks.
    has_pending_edits: bool = False


_state = _runtime.per_file(_State)


def take_edits(scene: bpy.types.Scene, inputs: Inputs) -> set[int] | None:
    """Return the session_uids of the data-blocks that have changed since the last call.

    Return None if the whole level must be rebuilt: there is no earlier state to compare with, or an
    edited body is coupled to other bodies.
    """
    last, edited = _state.scene_edits.get(scene.session_uid), None
    if last and last.inputs.shared == inputs.shared:
        before, now = last.inputs.labels, inputs.labels
        keys = before.keys() | now.keys()
        edited = {key for key in keys if before.get(key) != now.get(key)}
        edited |= (last.reported & keys) - {scene.session_uid}
        assigned = common.objects_assigned_since(last.revision)
        # Instances can take their settings from a source object outside the scene, so an assignment
        # to an unknown object rebuilds the whole level.
        edited = edited | assigned if assigned <= keys else None
    coupled = last.coupled if last and edited == set() else coupled_objects(scene, inputs)
    _state.scene_edits[scene.session_uid] = _SceneEdits(inputs, coupled, common.revision())
    return (
        edited
        if last and edited is not None and edited.isdisjoint(last.coupled | coupled)
        else None
    )


def forget_edits(*_: object) -> None:
    _state.scene_edits.clear()


def _report_pending_edits() -> None:
    """Evaluate the depsgraph, since a script's edits are not reported until then."""
    if _state.scene_edits and (layer := bpy.context.view_layer):
        layer.update()


@contextmanager
def own_writes() -> Iterator[None]:
    """Ignore depsgraph updates while poses are removed or restored, which changes no level."""
    _report_pending_edits()
    try:
        _state.is_writing = True
        yield
        _report_pending_edits()
    finally:
        _state.is_writing = False


def before_update(scene: Any, *_: object) -> None:
    """Note whether the coming depsgraph update includes real edits.

    Blender reports everything animated whenever the time changes, and when playback starts. Only
    before evaluation can that be told apart from an edit, which has tagged its data-block.
    """
    if threading.current_thread() is not threading.main_thread():  # called from a render thread
        return
    graphs = (
        [layer.depsgraph for layer in scene.view_layers if layer.depsgraph]
        if _state.scene_edits
        else []
    )
    _state.has_pending_edits = any(
        each.id_type_updated(kind) for each in graphs for kind in _EDITABLE
    )


def after_update(_scene: object, depsgraph: Any) -> None:
    if not _state.scene_edits or _state.is_writing or depsgraph.mode != "VIEWPORT":
        return
    # An object that was edited while it was hidden is reported when its collection shows it again.
    if not (_state.has_pending_edits or depsgraph.id_type_updated("COLLECTION")):
        return
    edited = {
        each.id.original.session_uid for each in depsgraph.updates if not _is_shading_only(each)
    }
    for edits in _state.scene_edits.values():
        edits.reported |= edited


def _is_shading_only(update: Any) -> bool:
    """Whether a depsgraph update changed only an object's materials."""
    return bool(
        update.is_updated_shading
        and not (update.is_updated_transform or update.is_updated_geometry)
        and update.id.id_type == "OBJECT"
    )
