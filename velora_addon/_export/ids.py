"""Stable ids by which a game refers to objects. An id starts as the name and survives renaming."""

from collections.abc import Iterable
from typing import Any

import bpy

from .._settings.body import HAVE_GEOMETRY, body_type
from .._settings.members import is_field, joint_type


def unused(wanted: str, taken: set[str]) -> str:
    """Return `wanted`, with a number appended if it is taken, and add the result to `taken`."""
    id, number = wanted, 1
    while id in taken:
        number += 1
        id = f"{wanted}-{number}"
    taken.add(id)
    return id


def ids_of(objects: Iterable[Any]) -> dict[Any, str]:
    """Return a unique id for each object.

    A duplicate inherits its original's stored id but has a later `session_uid`, so it is the one
    that gets a new id.
    """
    ids: dict[Any, str] = {}
    taken: set[str] = set()
    oldest_first = sorted(objects, key=lambda obj: obj.session_uid)
    for obj in oldest_first:
        if obj.velora_id and obj.velora_id not in taken:
            ids[obj] = unused(obj.velora_id, taken)
    return ids | {obj: unused(obj.name_full, taken) for obj in oldest_first if obj not in ids}


def stamp_ids(scene: bpy.types.Scene, with_scenery: bool = True) -> None:
    """Store the id of each object that may go into a level."""
    for obj, id in ids_of(scene.objects).items():
        if obj.velora_id == id or not obj.is_editable:
            continue
        is_placed = obj.type in (*HAVE_GEOMETRY, "EMPTY") or obj.instance_type != "NONE"
        is_used = body_type(obj) != "NONE" or joint_type(obj) != "NONE" or is_field(obj)
        if is_used or (with_scenery and is_placed):
            obj.velora_id = id
