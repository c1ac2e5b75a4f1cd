"""Tells whether a scene would still give the level that it last gave, without building it.

Blender reports each edited object, and each object that depends on an edited data-block. A report
for one of the level's inputs counts as a change. What Blender does not report is compared instead:
names, custom properties, Velora's settings, and the objects that it does not evaluate.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy

from .._reading.fingerprint import Fingerprint
from .._reading.joints import markers_of
from .._reading.motion import holders
from .._reading.reader import scenery_of
from .._settings import fields
from .._settings.body import body_settings, has_settings
from .._settings.members import joint_type
from .extras import extras_of

# Editing one of these tags no object until the depsgraph is next evaluated.
_EDITABLE = (
    *("OBJECT", "MESH", "ACTION", "KEY", "CURVE", "CURVES", "META", "LATTICE", "ARMATURE"),
    *("NODETREE", "TEXTURE", "IMAGE", "COLLECTION", "PARTICLE", "POINTCLOUD", "SCENE"),
)


@dataclass(frozen=True)
class Inputs:
    """What a level is made from. It holds no Blender data, which an undo could free."""

    keys: frozenset[int]  # the session_uid of each object and each instanced collection
    unreported: tuple[object, ...]


# By scene: the inputs of its last level, for as long as no edit of them has been reported.
_unedited: dict[int, Inputs] = {}
_is_writing = False
_has_pending_edits = False


def inputs_of(scene: Any, is_whole: bool) -> Inputs:
    scenery = scenery_of(scene) if is_whole else []
    objects, collections = _objects_read(scene, scenery)
    if scene == bpy.context.scene:
        layer = bpy.context.view_layer
        unevaluated = [obj for obj in objects if not obj.visible_get(view_layer=layer)]
    else:
        unevaluated = objects
    unreported = (
        is_whole,
        fields.revision(),
        [(obj.session_uid, obj.name_full, obj.velora_id) for obj in objects],
        [obj.session_uid for obj in (*scenery, *unevaluated)],
        # This covers the scene's time, gravity and units as well.
        Fingerprint().take(scene, unevaluated),
        # As text, since 1, 1.0 and True are equal but are written differently.
        repr([extras_of(each) for each in (scene, *objects)]) if is_whole else "",
    )
    return Inputs(frozenset(each.session_uid for each in (*objects, *collections)), unreported)


def _objects_read(scene: Any, scenery: list[Any]) -> tuple[list[Any], set[Any]]:
    """Those that the reader looks at, and the collections that they instance.

    Parents, targets and the like are not needed: an edit of one is reported for these too.
    """
    every = list(scene.objects)
    used = list(filter(has_settings, every))
    found = dict.fromkeys([*used, *scenery])
    held = [
        obj for obj in every if obj not in found and any(each in found for each in holders(obj))
    ]
    proxies = filter(None, (body_settings(obj).proxy for obj in used))
    markers = markers_of([obj for obj in used if joint_type(obj) != "NONE"])
    objects, collections = list(dict.fromkeys([*found, *held, *proxies, *markers])), set()
    for obj in objects:
        if (shown := obj.instance_collection) and shown not in collections:
            collections.update([shown, *shown.children_recursive])
            objects += shown.all_objects
    return objects, collections


def is_unchanged(scene: bpy.types.Scene, inputs: Inputs) -> bool:
    return _unedited.get(scene.session_uid) == inputs


def watch(scene: bpy.types.Scene, inputs: Inputs) -> None:
    _unedited[scene.session_uid] = inputs


def forget_all(*_: object) -> None:
    _unedited.clear()


def report_pending_edits() -> None:
    """A script's edits are reported only when the depsgraph is next evaluated."""
    if _unedited and (layer := bpy.context.view_layer):
        layer.update()


@contextmanager
def own_writes() -> Iterator[None]:
    """For taking poses off and putting them back, which changes no level."""
    global _is_writing
    report_pending_edits()
    try:
        _is_writing = True
        yield
        report_pending_edits()
    finally:
        _is_writing = False


def note_updates(_scene: object, depsgraph: Any) -> None:
    if not _unedited or _is_writing or depsgraph.mode != "VIEWPORT":
        return
    edited = {each.id.original.session_uid for each in depsgraph.updates if not _is_look(each)}
    for key in [key for key, inputs in _unedited.items() if not inputs.keys.isdisjoint(edited)]:
        del _unedited[key]


def _is_look(update: Any) -> bool:
    """Whether only a material of it has changed."""
    return bool(
        update.is_updated_shading
        and not (update.is_updated_transform or update.is_updated_geometry)
        and update.id.id_type == "OBJECT"
    )


def before_frame_change(scene: Any, *_: object) -> None:
    """A frame change reports all that is animated, together with any edits that were waiting."""
    global _has_pending_edits
    graphs = [layer.depsgraph for layer in scene.view_layers] if _unedited else []
    graphs = [each for each in graphs if each and scene == bpy.context.scene]
    _has_pending_edits = any(each.id_type_updated(kind) for each in graphs for kind in _EDITABLE)


def after_frame_change(scene: object, depsgraph: Any) -> None:
    if _has_pending_edits:
        note_updates(scene, depsgraph)
