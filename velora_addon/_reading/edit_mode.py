"""In Edit Mode, Blender evaluates an object without some of its modifiers.

By default that holds for Boolean, Decimate, Displace and Remesh, among others.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from .._channels import points
from .._model.problems import Problem, listed


def skipped_modifiers(obj: Any) -> list[str]:
    """Return the names of the viewport modifiers that Edit Mode has turned off for now."""
    if not obj.modifiers or not getattr(obj.data, "is_editmode", False):
        return []
    skipped = (each for each in obj.modifiers if each.show_viewport and not each.show_in_editmode)
    return [each.name for each in skipped if not points.is_velora_modifier(each)]


def objects_with_skipped_modifiers() -> set[int]:
    """Return their session_uids. Duplicates that share the edited mesh are among them."""
    if not any(obj.mode == "EDIT" for obj in bpy.data.objects):
        return set()
    return {obj.session_uid for obj in bpy.data.objects if skipped_modifiers(obj)}


def edit_mode_warnings(objects: Iterable[Any]) -> Iterator[Problem]:
    for obj in objects:
        if names := skipped_modifiers(obj):
            cause = f"While its mesh is in Edit Mode, its shape is read without {listed(names)}."
            yield Problem("WARNING", (obj.name_full,), cause, "Leave Edit Mode.")
