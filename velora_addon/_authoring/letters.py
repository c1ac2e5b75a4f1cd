"""Tells which letter of a text each face of its mesh belongs to, so that an i keeps its dot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._model.spatial import Array

# The temporary face attribute that holds the letter's number.
_LETTER = "velora_letter"
# These modifiers copy letters, and the copies must come apart.
_COPYING = ("ARRAY", "MIRROR", "NODES")
_MAX_MATERIALS = 32_767


def has_letters(obj: Any) -> bool:
    if obj.type != "FONT" or len(obj.data.body_format) > _MAX_MATERIALS:
        return False
    return not any(each.type in _COPYING for each in obj.modifiers)


@contextmanager
def marking_letters(texts: list[Any]) -> Iterator[list[str]]:
    """The block converts the texts to meshes, whose faces then get their letter's number.

    Yields a name for each number. Only a character's material index reaches its faces, so that
    carries its place in the text meanwhile.
    """
    names: list[str] = []
    originals = []
    slot_counts = [len(obj.data.materials) for obj in texts]
    for obj in texts:
        originals.append((len(names), [each.material_index for each in obj.data.body_format]))
        names += (f"{obj.name} {character}" for character in obj.data.body)
        # Blender 4.2 ignores an index that has no slot.
        for _ in range(len(obj.data.materials), len(obj.data.body_format)):
            obj.data.materials.append(None)
        for place, each in enumerate(obj.data.body_format):
            each.material_index = place
    yield names
    for obj, (first, materials), slot_count in zip(texts, originals, slot_counts, strict=True):
        places = np.zeros(len(obj.data.polygons), dtype=np.int32)
        obj.data.polygons.foreach_get("material_index", places)
        # A modifier may have given faces a material of its own.
        places = places.clip(0, len(materials) - 1)
        obj.data.attributes.new(_LETTER, "INT", "FACE").data.foreach_set("value", first + places)
        for _ in range(slot_count, min(len(materials), len(obj.data.materials))):
            obj.data.materials.pop(index=slot_count)
        obj.data.polygons.foreach_set("material_index", np.take(materials, places))


def letter_links(mesh: Any) -> Array:
    """Return pairs of vertices that tie the faces of each letter together."""
    if _LETTER not in mesh.attributes:
        return np.empty((0, 2), dtype=np.intp)
    numbers, starts = np.empty((2, len(mesh.polygons)), dtype=np.int32)
    corners = np.empty(len(mesh.loops), dtype=np.int32)
    mesh.attributes[_LETTER].data.foreach_get("value", numbers)
    mesh.polygons.foreach_get("loop_start", starts)
    mesh.loops.foreach_get("vertex_index", corners)
    _, firsts, letters = np.unique(numbers, return_index=True, return_inverse=True)
    return np.column_stack([corners[starts[firsts[letters]]], corners[starts]])


def name_letter(obj: Any, names: list[str]) -> None:
    """Name a split piece if it is a letter, and drop the attribute."""
    if (layer := obj.data.attributes.get(_LETTER)) is not None:
        obj.name = names[layer.data[0].value] if layer.data else obj.name
        obj.data.attributes.remove(layer)
