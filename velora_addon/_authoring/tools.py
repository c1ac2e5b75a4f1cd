"""Helpers that the authoring tools share: mode checks, new objects and the selection."""

from typing import Any

import bpy

from .._model.problems import RefusedError
from .._playback.session import require_not_playing
from .._settings.body import body_settings


def require_object_mode(context: Any, tool: str) -> None:
    """Raise outside Object Mode, where changing the active object leaves others stuck in a mode."""
    require_not_playing()
    if context.mode != "OBJECT":
        raise RefusedError(f"{tool} works in Object Mode.")


def collection_for(scene: bpy.types.Scene, obj: Any) -> Any:
    """Return the collection for new objects that belong with `obj`.

    That is one of its own editable collections in this scene, or else the scene collection.
    """
    shown = set(scene.collection.children_recursive)
    usable = (each for each in obj.users_collection if each in shown and each.is_editable)
    return next((each for each in usable if not each.override_library), scene.collection)


def add_joint(name: str, kind: str, body: Any, base: Any, collection: Any, size: float) -> Any:
    """Create a joint's empty at the origin, and link it to `collection`."""
    empty: Any = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.empty_display_size = "PLAIN_AXES", size
    empty.show_in_front = True
    collection.objects.link(empty)
    joint = body_settings(empty).joint
    joint.type, joint.body, joint.base = kind, body, base
    return empty


def select_only(context: Any, objects: list[Any]) -> None:
    """Replace the selection by these objects, and make the first one active."""
    for obj in context.selected_objects:
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    context.view_layer.objects.active = objects[0]
