"""The material of inner faces for which the user has chosen none.

It is the outer material, unless that has an image that is mapped by UVs. Most such images are
atlases, whose details would repeat across the cuts. The inside then gets a copy of the material
in which each image is replaced by its mean colour on the object.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

import bpy

from .._bpy_helpers.curves import changing_paths
from .._bpy_helpers.nodes import nested_trees
from .image_colors import image_state, mean_color

# The custom property of such a copy. It holds its `name`, and the hashes of its `owner` (a material
# and a mesh), of that material's content as its `source`, and of its `own` content.
_MARK, _GROUP_MARK = "velora_inside_of", "velora_inside"


def default_for(outer: Any, mesh: Any, mesh_key: str) -> Any:
    """`mesh` has the pieces, and `mesh_key` identifies what they were cut from.

    A copy that the user has edited stays in use. Any other is made anew when `outer` changes.
    """
    if not (outer and _has_mapped_image(outer.node_tree)):
        return outer
    owner, source = _hashed(outer.name, mesh_key), _content_of(outer)
    copies = [it for it in bpy.data.materials if _is_copy(it) and it[_MARK]["owner"] == owner]
    current = (each for each in copies if each[_MARK]["source"] == source)
    if found := next(filter(_is_edited, copies), None) or next(current, None):
        return found
    inside = outer.copy()
    inside.name = f"{outer.name} Inside"
    _replace_images(inside.node_tree, mesh, mesh_key)
    own = _content_of(inside)
    inside[_MARK] = {"name": inside.name, "owner": owner, "source": source, "own": own}
    return inside


def discard_unused() -> None:
    data: Any = bpy.data
    unused = [each for each in data.materials if not each.users and _is_copy(each)]
    unused = [each for each in unused if not (each.library or _is_edited(each))]
    while unused:  # each pass frees the groups of what it removes
        data.batch_remove(unused)
        groups = (each for each in data.node_groups if _GROUP_MARK in each)
        unused = [each for each in groups if not (each.users or each.library)]


def _is_copy(material: Any) -> bool:
    """One that the user has renamed or duplicated is theirs."""
    return _MARK in material and bool(material[_MARK]["name"] == material.name)


def _is_edited(copy: Any) -> bool:
    return bool(copy[_MARK]["own"] != _content_of(copy))


def _hashed(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def _content_of(material: Any) -> str:
    trees = [list(_content(tree)) for tree in nested_trees(material.node_tree)]
    is_keyed = "diffuse_color" in changing_paths(material)
    return _hashed(is_keyed or material.diffuse_color[:], trees)


def _has_mapped_image(root: Any) -> bool:
    return any(_is_mapped_image(node) for tree in nested_trees(root) for node in tree.nodes)


def _is_mapped_image(node: Any) -> bool:
    is_image = node.type == "TEX_IMAGE" and node.image and node.projection != "BOX"
    return bool(is_image and any(output.is_linked for output in node.outputs))


def _content(tree: Any) -> Iterator[object]:
    """Yield what the user is likely to edit in a tree. A copy plays its animation by itself."""
    keyed = changing_paths(tree)
    for link in tree.links:
        yield [(each.node.name, each.identifier) for each in (link.from_socket, link.to_socket)]
    for node in tree.nodes:
        yield node.name, node.mute, getattr(node, "image", None) and image_state(node.image)
        yield getattr(node, "blend_type", None), getattr(node, "operation", None)
        if ramp := getattr(node, "color_ramp", None):
            yield [(each.position, each.color[:]) for each in ramp.elements]
        for socket in (*node.inputs, *node.outputs):
            is_number = socket.type in ("VALUE", "RGBA", "VECTOR")
            if is_number and not (keyed and socket.path_from_id("default_value") in keyed):
                yield socket.default_value if socket.type == "VALUE" else socket.default_value[:]


def _replace_images(tree: Any, mesh: Any, mesh_key: str) -> None:
    for node in list(tree.nodes):
        if _has_mapped_image(getattr(node, "node_tree", None)):
            node.node_tree = node.node_tree.copy()
            node.node_tree.name, node.node_tree[_GROUP_MARK] = f".{node.node_tree.name}", 1
            _replace_images(node.node_tree, mesh, mesh_key)
        elif _is_mapped_image(node):
            for output, color in zip(
                node.outputs, (mean_color(node, mesh, mesh_key), (1, 1, 1)), strict=True
            ):
                if targets := [link.to_socket for link in output.links]:
                    plain = tree.nodes.new("ShaderNodeRGB")
                    plain.location, plain.outputs[0].default_value = node.location, (*color, 1)
                    for target in targets:
                        tree.links.new(plain.outputs[0], target)
            tree.nodes.remove(node)
