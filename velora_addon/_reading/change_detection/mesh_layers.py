"""The geometry of a mesh for a digest: its shape, and the layers that modifiers read from it."""

from collections.abc import Iterator
from typing import Any

import bmesh
import bpy
import numpy as np

from ..._bpy_helpers.meshes import ATTRIBUTE_VALUES
from ..._channels import points
from ..._settings.members import fracture_of
from .properties import array_of, checksum

_EDGE_LAYERS = ("crease_", "bevel_weight_", ".edge_verts")
# These modifiers are known to read no mesh layers other than `_EDGE_LAYERS` and vertex weights.
_PLAIN_MODIFIERS = {"SUBSURF", "MULTIRES", "BEVEL", "MIRROR", "ARRAY", "SOLIDIFY", "ARMATURE"}
_PLAIN_MODIFIERS |= {"TRIANGULATE", "WEIGHTED_NORMAL", "BOOLEAN", "SIMPLE_DEFORM"}
_PLAIN_MODIFIERS |= {"LATTICE", "CURVE", "SMOOTH", "WELD", "SCREW", "COLLISION", "REMESH", "CAST"}
_PLAIN_MODIFIERS |= {"SHRINKWRAP", "HOOK", "WIREFRAME"}


def layers_read(obj: Any) -> Iterator[str]:
    """Yield the groups of mesh layers that may affect the object's evaluated shape.

    The others are not hashed, so that unwrapping or painting an object does not outdate a bake.
    """
    modifiers = [each for each in obj.modifiers if not points.is_velora_modifier(each)]
    if obj.type != "MESH":
        return
    if fracture := fracture_of(obj):  # its pieces have copies of the UVs and the attributes
        yield "attributes"
    elif modifiers:
        yield "edges" if all(map(_is_plain, modifiers)) else "attributes"
    is_painted = bool(fracture and fracture.strength_attribute)
    reads_weights = is_painted or any(map(_may_read_weights, modifiers))
    if obj.vertex_groups and (
        reads_weights or obj.data.shape_keys or obj.parent_type == "ARMATURE"
    ):
        yield "weights"


def _is_plain(modifier: Any) -> bool:
    return modifier.type in _PLAIN_MODIFIERS and getattr(modifier, "limit_method", "") != "WEIGHT"


def _may_read_weights(modifier: Any) -> bool:
    return (
        modifier.type == "ARMATURE"
        or not _is_plain(modifier)
        or bool(getattr(modifier, "vertex_group", ""))
    )


def geometry_of(mesh: Any, layers: str) -> object:
    """Return checksums of a mesh's "shape", or of the layers that `layers_read` names."""
    if not mesh.is_editmode:
        return _geometry(mesh, layers)
    # Edits reach the mesh itself only when the user leaves Edit Mode.
    copy = bpy.data.meshes.new(".Velora layers")
    edited = bmesh.from_edit_mesh(mesh).copy()
    try:
        edited.to_mesh(copy)
        return _geometry(copy, layers)
    finally:
        edited.free()
        bpy.data.meshes.remove(copy)


def _geometry(mesh: Any, layers: str) -> object:
    if layers == "weights":
        weights = [(v.index, each.group, each.weight) for v in mesh.vertices for each in v.groups]
        return checksum(np.array(weights))
    if layers == "shape":
        starts = array_of(mesh.polygons, "loop_start", 1, np.int32)
        return checksum(starts), attributes_of(mesh, ("position", ".corner_vert"))
    if layers == "edges":
        return attributes_of(mesh, _EDGE_LAYERS)
    radii = [checksum(array_of(layer.data, "radius", 2)) for layer in mesh.skin_vertices]
    return attributes_of(mesh), attributes_of(mesh, _EDGE_LAYERS), radii


def attributes_of(geometry: Any, starts: tuple[str, ...] = ()) -> object:
    """Return checksums of the attributes with these name prefixes, or of all visible ones."""
    found = []
    for attribute in sorted(geometry.attributes, key=lambda each: each.name):
        name = attribute.name
        # Attributes whose names start with a dot are internal, such as the selection.
        is_read = name.startswith(starts) if starts else not name.startswith(".")
        if is_read and attribute.data_type in ATTRIBUTE_VALUES and len(attribute.data):
            values = array_of(attribute.data, *ATTRIBUTE_VALUES[attribute.data_type])
            found.append((name, attribute.domain, checksum(values)))
    return found
