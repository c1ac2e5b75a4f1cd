"""The digests of a mesh's layers as versions 0.1 and 0.2.0 took them. See `digests_1`."""

import hashlib
from collections.abc import Iterator
from typing import Any

import bmesh
import bpy
import numpy as np

from .._channels import points
from .._settings.body import body_type

_EDGE_LAYERS = ("crease_", "bevel_weight_")
# For each type of attribute: the name of its value, how many numbers that has, and their type.
_VALUES: dict[str, tuple[str, int, Any]] = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
    "INT32_2D": ("value", 2, np.int32),
    "QUATERNION": ("value", 4, np.float32),
}


def layers_read(obj: Any) -> Iterator[str]:
    """Only what may matter, so that unwrapping or painting a prop does not outdate a bake."""
    modifiers = [each for each in obj.modifiers if not points.is_velora_modifier(each)]
    if obj.type != "MESH" or not modifiers:
        return
    has_nodes = any(each.type == "NODES" for each in modifiers)
    has_uvs = any(getattr(each, "texture_coords", "") == "UV" for each in obj.modifiers)
    yield "attributes" if has_nodes or has_uvs else "edges"
    names_a_group = any(getattr(each, "vertex_group", "") for each in obj.modifiers)
    is_skinned = body_type(obj) != "DYNAMIC" and any(each.type == "ARMATURE" for each in modifiers)
    if obj.vertex_groups and (has_nodes or names_a_group or is_skinned):
        yield "weights"


def layers_digest(mesh: Any, layers: str) -> bytes:
    if not mesh.is_editmode:
        return _digest(mesh, layers)
    # In Edit Mode the layers are empty, and their values are with the edited mesh.
    copy = bpy.data.meshes.new(".Velora layers")
    edited = bmesh.from_edit_mesh(mesh).copy()
    try:
        edited.to_mesh(copy)
        return _digest(copy, layers)
    finally:
        edited.free()
        bpy.data.meshes.remove(copy)


def _digest(mesh: Any, layers: str) -> bytes:
    hasher = hashlib.blake2b(digest_size=16)
    if layers == "weights":
        weights = [(v.index, each.group, each.weight) for v in mesh.vertices for each in v.groups]
        hasher.update(np.array(weights).tobytes())
        return hasher.digest()
    for attribute in sorted(mesh.attributes, key=lambda each: each.name):
        name = attribute.name
        # Names with a dot hold the selection and the like.
        is_read = (
            not name.startswith(".") if layers == "attributes" else name.startswith(_EDGE_LAYERS)
        )
        if is_read and attribute.data_type in _VALUES:
            field, width, dtype = _VALUES[attribute.data_type]
            values = np.empty(len(attribute.data) * width, dtype=dtype)
            attribute.data.foreach_get(field, values)
            hasher.update(name.encode() + values.tobytes())
    return hasher.digest()
