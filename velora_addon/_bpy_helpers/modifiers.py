"""The other data-blocks that a modifier reads."""

from functools import cache
from typing import Any

import bpy

from .nodes import input_blocks, nodes_of

ACTIVE_CAMERA = "GeometryNodeInputActiveCamera"
# The render settings that a Camera Info node reads.
FRAMING = ("resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y")
_BLOCK_SOCKETS = ("OBJECT", "COLLECTION", "MATERIAL", "IMAGE")


def pointed_to(*structs: Any) -> list[Any]:
    """Return the data-blocks that the structs' pointer properties refer to."""
    values = (getattr(each, name) for each in structs for name in _pointer_names(each.__class__))
    return [value for value in values if isinstance(value, bpy.types.ID)]


@cache
def _pointer_names(cls: Any) -> list[str]:
    # Merely reading an add-on's group of settings would add it to the file.
    pointers = (p for p in cls.bl_rna.properties if p.type == "POINTER" and not p.is_runtime)
    return [p.identifier for p in pointers if p.identifier not in ("rna_type", "original")]


def blocks_read(modifier: Any) -> list[Any]:
    """Return the data-blocks that are set in a modifier, in its inputs or in its nodes."""
    nodes = nodes_of(modifier)
    sockets = (each for node in nodes for each in node.inputs if each.type in _BLOCK_SOCKETS)
    return list(dict.fromkeys([*pointed_to(modifier, *nodes, *sockets), *input_blocks(modifier)]))


def cameras_of(scene: Any) -> list[tuple[int, Any]]:
    """Return what an Active Camera node gives, with the frame from which it does."""
    bound = [(each.frame, each.camera) for each in scene.timeline_markers if each.camera]
    return sorted(bound, key=lambda pair: pair[0]) or [(0, scene.camera)] * bool(scene.camera)


def objects_in(blocks: list[Any]) -> list[Any]:
    """Return the objects among some data-blocks, and those in the collections among them."""
    inner = (obj for each in blocks if each.id_type == "COLLECTION" for obj in each.all_objects)
    return [*(each for each in blocks if each.id_type == "OBJECT"), *inner]
