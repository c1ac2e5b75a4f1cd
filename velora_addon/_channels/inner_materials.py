"""The material of inner faces for which the user has chosen none.

It is the outer material, unless that has an image that is mapped by UVs. Most such images are
atlases, whose details would repeat across the cuts. The inside then gets a copy of the material
in which each image is replaced by its mean colour on the object.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from .. import _runtime
from .._bpy_helpers.meshes import attribute_rows, rows_of
from .._bpy_helpers.nodes import nested_trees
from .._model.spatial import Array

# The custom property of such a copy and of its node groups. It holds what the copy was made from.
_MARK = "velora_inside_of"
_SAMPLES, _THUMBNAIL = 4096, 128
_MISSING = (0.5, 0.5, 0.5)
# By the key of a mesh and the session_uid of an image. A large image takes a while to read.
_colors = _runtime.per_file(dict[tuple[str, int], tuple[float, ...]])


def default_for(outer: Any, mesh: Any, mesh_key: str) -> Any:
    """`mesh` has the pieces, and `mesh_key` identifies what they were cut from."""
    if not (outer and _has_mapped_image(outer.node_tree)):
        return outer
    content = [list(_content(tree)) for tree in nested_trees(outer.node_tree)]
    key = hashlib.blake2b(repr((outer.name, mesh_key, content)).encode()).hexdigest()
    if found := next((each for each in bpy.data.materials if each.get(_MARK) == key), None):
        return found
    inside = outer.copy()
    inside.name, inside[_MARK] = f"{outer.name} Inside", key
    _replace_images(inside.node_tree, mesh, mesh_key)
    return inside


def discard_unused() -> None:
    kinds: Any = bpy.data.materials, bpy.data.node_groups
    # Each pass frees the groups of the copies that it removes.
    while unused := [each for kind in kinds for each in kind if _is_unused_copy(each)]:
        bpy.data.batch_remove(unused)


def _is_unused_copy(block: Any) -> bool:
    return _MARK in block and not (block.users or block.library)


def _has_mapped_image(root: Any) -> bool:
    return any(_is_mapped_image(node) for tree in nested_trees(root) for node in tree.nodes)


def _is_mapped_image(node: Any) -> bool:
    is_image = node.type == "TEX_IMAGE" and node.image and node.projection != "BOX"
    return bool(is_image and any(output.is_linked for output in node.outputs))


def _content(tree: Any) -> Iterator[object]:
    """Yield what the user is likely to edit in a tree. A copy plays its animation by itself."""
    for link in tree.links:
        yield (
            link.from_node.name,
            link.from_socket.identifier,
            link.to_node.name,
            link.to_socket.identifier,
        )
    for node in tree.nodes:
        yield node.name, node.mute, getattr(getattr(node, "image", None), "name", None)
        yield getattr(node, "blend_type", None), getattr(node, "operation", None)
        if ramp := getattr(node, "color_ramp", None):
            yield [(each.position, each.color[:]) for each in ramp.elements]
        for socket in () if tree.animation_data else (*node.inputs, *node.outputs):
            value: Any = getattr(socket, "default_value", None)
            yield (
                value[:] if socket.type in ("RGBA", "VECTOR") else socket.type == "VALUE" and value
            )


def _replace_images(tree: Any, mesh: Any, mesh_key: str) -> None:
    for node in list(tree.nodes):
        if _has_mapped_image(getattr(node, "node_tree", None)):
            node.node_tree = node.node_tree.copy()
            node.node_tree.name, node.node_tree[_MARK] = f".{node.node_tree.name}", ""
            _replace_images(node.node_tree, mesh, mesh_key)
        elif _is_mapped_image(node):
            if (key := (mesh_key, node.image.session_uid)) not in _colors:
                _colors[key] = _mean_color(node.image, _surface_uvs(mesh))
            for output, color in zip(node.outputs, (_colors[key], (1, 1, 1)), strict=True):
                if targets := [link.to_socket for link in output.links]:
                    plain = tree.nodes.new("ShaderNodeRGB")
                    plain.location, plain.outputs[0].default_value = node.location, (*color, 1)
                    for target in targets:
                        tree.links.new(plain.outputs[0], target)
            tree.nodes.remove(node)


def _surface_uvs(mesh: Any) -> Array:
    """Return the UVs of points that are spread evenly over the faces of the first material."""
    layer = next(each for each in mesh.uv_layers if each.active_render)
    corners = attribute_rows(mesh.attributes[layer.name]).reshape(-1, 3, 2)
    slots = attribute_rows(mesh.attributes["material_index"]).ravel()
    areas = rows_of(mesh.polygons, "area", 1, np.float32).ravel().astype(np.float64)
    weights = areas * (slots == slots.min()) + 1e-30
    random = np.random.Generator(np.random.PCG64(0))
    faces = random.choice(len(weights), _SAMPLES, p=weights / weights.sum())
    return np.asarray(
        (random.dirichlet((1, 1, 1), _SAMPLES)[..., None] * corners[faces]).sum(axis=1)
    )


def _mean_color(image: Any, uvs: Array) -> tuple[float, ...]:
    """Return a linear colour. Transparent texels do not count."""
    if not all(image.size):
        return _MISSING
    # A copy is loaded from the file, and so lacks what has been painted since.
    small = image if image.is_dirty else image.copy()
    if small != image:
        small.scale(_THUMBNAIL, _THUMBNAIL)
    size, pixels = np.array(small.size), np.empty(len(small.pixels), dtype=np.float32)
    small.pixels.foreach_get(pixels)
    if small != image:
        bpy.data.images.remove(small)
    x, y = (np.floor(np.nan_to_num(uvs) % 1 * size).astype(int) % size).T
    texels = pixels.reshape(size[1], size[0], -1)[y, x].astype(np.float64)
    colors = np.broadcast_to(texels[:, :3], (len(texels), 3))
    if not image.is_float and image.colorspace_settings.name == "sRGB":
        colors = np.where(colors > 0.04045, ((colors + 0.055) / 1.055) ** 2.4, colors / 12.92)
    weights = texels[:, 3] + 1e-6 if texels.shape[1] == 4 else None
    return tuple(np.average(colors, axis=0, weights=weights).tolist())
