"""Pin Textures: makes Object and Generated texture coordinates move with the pieces.

Blender takes both from where a point is now, so on one mesh of moving pieces a texture would slide.
Pieces store both as attributes. A node group uses those where they exist, so the material looks
the same as before on every other object.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from .._bpy_helpers.nodes import nested_trees
from .._channels.stored_pieces import GENERATED, REST
from .._settings.members import group_of

_MARK, _NAME = "velora_rest_coordinates", "Velora Rest Coordinates"
_OUTPUTS = {"Object": REST, "Generated": GENERATED}
# These use Generated coordinates if nothing is linked to their Vector.
_PROCEDURAL = {"TEX_BRICK", "TEX_CHECKER", "TEX_GABOR", "TEX_GRADIENT", "TEX_MAGIC", "TEX_NOISE"}
_PROCEDURAL |= {"TEX_VORONOI", "TEX_WAVE"}


def sliding_materials(obj: Any) -> list[Any]:
    """Return an object's editable materials whose textures would slide over its pieces."""
    fracture = group_of(obj, "fracture")
    materials = [
        *(slot.material for slot in obj.material_slots),
        fracture and fracture.inner_material,
    ]
    return [each for each in dict.fromkeys(materials) if each and any(_sliding_inputs(each))]


def pin_textures(objects: Iterable[Any]) -> int:
    """Return how many materials were changed."""
    materials = dict.fromkeys(each for obj in objects for each in sliding_materials(obj))
    for material in materials:
        added: dict[Any, Any] = {}
        for socket, output in list(_sliding_inputs(material)):
            if (tree := socket.id_data) not in added:
                left = min(node.location.x for node in tree.nodes)
                node = added[tree] = tree.nodes.new("ShaderNodeGroup")
                node.node_tree, node.location = _group(), (left - 220, socket.node.location.y)
            tree.links.new(added[tree].outputs[output], socket)
    return len(materials)


def _sliding_inputs(material: Any) -> Iterator[tuple[Any, str]]:
    """Yield each input that gets such coordinates, and their name."""
    trees = nested_trees(material.node_tree)
    for tree in (each for each in trees if not each.library and _MARK not in each):
        for link in tree.links:
            source, name = link.from_node, link.from_socket.name
            if (
                source.type == "TEX_COORD"
                and name in _OUTPUTS
                and not (name == "Object" and source.object)
            ):
                yield link.to_socket, name
        for node in (each for each in tree.nodes if each.type in _PROCEDURAL):
            vector = node.inputs.get("Vector")
            if vector and vector.enabled and not vector.is_linked:
                yield vector, "Generated"


def _group() -> Any:
    groups: Any = bpy.data.node_groups
    if found := next((each for each in groups if _MARK in each), None):
        return found
    group = groups.new(_NAME, "ShaderNodeTree")
    group[_MARK] = 1

    def node(kind: str, column: int, row: int, **settings: Any) -> Any:
        made = group.nodes.new(kind)
        made.location = 220 * column, -260 * row
        for name, value in settings.items():
            setattr(made, name, value)
        return made

    own, result = node("ShaderNodeTexCoord", 0, 2), node("NodeGroupOutput", 4, 0)
    # A missing attribute reads as zero, which a piece's Generated coordinates all but never are.
    length = node("ShaderNodeVectorMath", 1, 2, operation="LENGTH")
    is_piece = node("ShaderNodeMath", 2, 2, operation="GREATER_THAN")
    is_piece.inputs[1].default_value = 0.0
    group.links.new(length.outputs["Value"], is_piece.inputs[0])
    for row, (name, attribute) in enumerate(_OUTPUTS.items()):
        group.interface.new_socket(name, in_out="OUTPUT", socket_type="NodeSocketVector")
        stored = node("ShaderNodeAttribute", 0, row, attribute_name=attribute).outputs["Vector"]
        mix = node("ShaderNodeMix", 3, row, data_type="VECTOR")
        sources = is_piece.outputs[0], own.outputs[name], stored
        for source, socket in zip(sources, (s for s in mix.inputs if s.enabled), strict=True):
            group.links.new(source, socket)
        group.links.new(next(s for s in mix.outputs if s.enabled), result.inputs[name])
        if attribute == GENERATED:
            group.links.new(stored, length.inputs[0])
    return group
