"""Stores a fractured object's pieces in the file.

A *holder* is an object in no scene. Its mesh has the faces of all the pieces, in the fractured
object's own space, and a custom property has the `Pieces` that the simulation needs. Objects with
the same cut and materials share one. A cut is never edited: another holder replaces it.
"""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cache
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.meshes import MeshData, read_mesh_data
from .._model.fracture import Bonds, Pieces
from .._model.graphs import members
from .._model.spatial import Array
from .._settings.members import group_of
from . import inner_materials

# The attributes of a holder's mesh. The first four are for the user's materials and nodes.
INSIDE, PIECE, REST, GENERATED = "velora_inside", "velora_piece", "velora_rest", "velora_generated"
# On the points of a cut: the piece on its other side, its middle, and how far the two pieces may
# part there before it is drawn. The last is negative on the outer surface.
ACROSS, MIDDLE, SLACK = "velora_across", "velora_middle", "velora_slack"
# Equal for the points of a piece that are at one place, and stored apart so a cut can be hidden.
VERTEX = "velora_vertex"
# The name of the node that shows a holder, and of its group's custom property with the key.
NODE, KEY = "Pieces", "velora_cut"
_DATA, _NOTES, _MATERIALS = "velora_pieces", "velora_notes", "velora_materials"
_NAME = ".Velora Pieces"
_ONLY_FOR_DRAWING = (ACROSS, MIDDLE, SLACK, VERTEX)


def new_holder(mesh: Any, key: str, pieces: Pieces, notes: dict[str, Any], names: list[str]) -> Any:
    """`names` has the name of each outer material, or "" where the object's slot gives it."""
    holder: Any = bpy.data.objects.new(_NAME, mesh)
    mesh.name, holder.hide_render, holder.hide_viewport = _NAME, True, True
    arrays = {each.name: getattr(pieces, each.name) for each in fields(Pieces)}
    bonds = vars(arrays.pop("bonds"))
    np.savez(data := io.BytesIO(), **arrays, **{f"bond_{name}": bonds[name] for name in bonds})
    holder[KEY], holder[_DATA], holder[_MATERIALS] = key, data.getvalue(), json.dumps(names)
    write_notes(holder, notes)
    for _ in range(len(names) + 1):
        mesh.materials.append(None)
    return holder


def pieces_in(holder: Any) -> Pieces | None:
    """Return what a holder stores, or None if that is damaged."""
    try:
        with np.load(io.BytesIO(holder[_DATA])) as arrays:
            bonds = Bonds(*(arrays[f"bond_{each.name}"] for each in fields(Bonds)))
            names = (each.name for each in fields(Pieces) if each.name != "bonds")
            pieces = Pieces(**{name: arrays[name] for name in names}, bonds=bonds)
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile):
        return None
    return pieces if PIECE in holder.data.attributes else None


def closed_meshes(holder: Any, stretch: Array) -> list[MeshData]:
    """Return a closed mesh for each piece, about the object's origin and with a scale applied."""
    whole = read_mesh_data(holder.data).transformed(stretch)
    labels = whole.attributes[VERTEX].values.ravel()
    owners = whole.attributes[PIECE].values.ravel()[whole.triangles[:, 0]]
    kept = {name: each for name, each in whole.attributes.items() if name not in _ONLY_FOR_DRAWING}
    whole = replace(whole, attributes=kept)
    return [whole.subset(faces, labels) for faces in members(owners, notes_of(holder)["count"])]


def notes_of(holder: Any) -> dict[str, Any]:
    """Return the facts about a cut that its reader stored."""
    return dict(json.loads(holder.get(_NOTES, "{}")))


def write_notes(holder: Any, notes: dict[str, Any]) -> None:
    holder[_NOTES] = json.dumps(notes)


def holder_of(obj: Any) -> Any:
    settings = group_of(obj, "fracture")
    holder = settings and settings.is_property_set("stored", ghost=False) and settings.stored.holder
    return holder if holder and KEY in holder else None


def key_of(obj: Any) -> str:
    return str(holder[KEY]) if (holder := holder_of(obj)) else ""


def assign(obj: Any, holder: Any) -> None:
    record = group_of(obj, "fracture").stored
    if record.holder != holder:
        record.holder, record.key = holder, holder[KEY] if holder else ""


def holders() -> list[Any]:
    objects: Any = bpy.data.objects
    return [obj for obj in objects if obj.name.startswith(_NAME) and KEY in obj]


def shown_socket(obj: Any) -> Any:
    """Return the input through which the object's last Velora modifier shows pieces, or None."""
    groups = (each.node_group for each in reversed(obj.modifiers) if each.type == "NODES")
    node = next((group.nodes.get(NODE) for group in groups if group and KEY in group), None)
    return node.inputs["Object"] if node else None


def sync_materials(objects: Iterable[Any]) -> None:
    """Give the pieces their object's materials, which a bake does not fix. Main thread only."""
    users: dict[Any, dict[tuple[Any, ...], list[Any]]] = {}
    default_inside = cache(_default_inside)  # duplicates share it, and it reads whole node trees
    for obj in (each for each in objects if group_of(each, "fracture") and not each.library):
        socket = shown_socket(obj)
        for holder in {holder_of(obj), socket and socket.default_value} - {None}:
            outer = _outer_materials(obj, holder)
            inner = group_of(obj, "fracture").inner_material or default_inside(outer[0], holder)
            users.setdefault(holder, {}).setdefault((*outer, inner), []).append(obj)
    for holder, by_materials in users.items():
        present = tuple(holder.data.materials)
        keeper = present if present in by_materials else next(iter(by_materials))
        for materials, group in by_materials.items():
            is_kept = materials == keeper and (materials == present or not holder.library)
            own = holder if is_kept else _copy_for(group, holder)
            for slot, material in enumerate(materials[: len(present)]):
                if own.data.materials[slot] != material:
                    own.data.materials[slot] = material


def _outer_materials(obj: Any, holder: Any) -> list[Any]:
    slots = [slot.material for slot in obj.material_slots]
    return [
        bpy.data.materials.get(name) if name else slots[min(row, len(slots) - 1)] if slots else None
        for row, name in enumerate(json.loads(holder.get(_MATERIALS, '[""]')))
    ]


def _default_inside(outer: Any, holder: Any) -> Any:
    return inner_materials.default_for(outer, holder.data, notes_of(holder)["mesh"])


def _copy_for(objects: list[Any], holder: Any) -> Any:
    copy = holder.copy()
    copy.data = holder.data.copy()
    for obj in objects:
        if holder_of(obj) == holder:
            assign(obj, copy)
        if (socket := shown_socket(obj)) and socket.default_value == holder:
            socket.default_value = copy
    return copy


def discard_unused() -> None:
    """Delete the pieces of objects that are gone, are cut anew, or are no longer fractured."""
    if not (found := holders()):
        return
    for obj in bpy.data.objects:
        if holder_of(obj) and not obj.library and not group_of(obj, "fracture").enabled:
            assign(obj, None)
    unlink_from_scenes(found)
    unused = [holder for holder in found if not holder.users and not holder.library]
    if unused:
        bpy.data.batch_remove([*unused, *(each.data for each in unused if each.data.users == 1)])
    inner_materials.discard_unused()


def unlink_from_scenes(objects: list[Any]) -> None:
    """Take objects that only hold data out of the collections where appending has put them."""
    wanted = set(objects)
    for collection in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
        if wanted and not (collection.library or collection.override_library):
            for obj in wanted.intersection(collection.objects):
                collection.objects.unlink(obj)


def unlink_for_undo() -> None:
    """Clear the pointers to and from holders, which may have been set since the last undo step.

    Blender would keep their owners as unchanged, free what they point to, and crash.
    """
    local = {holder for holder in holders() if not holder.library}
    for obj in bpy.data.objects if local else ():
        if holder_of(obj) in local:
            group_of(obj, "fracture").stored.holder = None
        if (socket := shown_socket(obj)) and socket.default_value in local:
            socket.default_value = None
    for holder in local:
        for slot in range(len(holder.data.materials)):
            holder.data.materials[slot] = None


def relink_after_undo() -> None:
    by_key = {holder[KEY]: holder for holder in holders()}
    objects = list(bpy.data.objects) if by_key else []
    for obj in objects:
        settings = group_of(obj, "fracture")
        if settings and settings.enabled and not holder_of(obj):
            settings.stored.holder = by_key.get(settings.stored.key)
        if (socket := shown_socket(obj)) and not socket.default_value:
            socket.default_value = by_key.get(socket.id_data[KEY])
    sync_materials(objects)
