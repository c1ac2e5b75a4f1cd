"""Approximates the materials that Blender's glTF exporter cannot translate."""

import copy
import functools
from typing import Any

import numpy as np

from .._model.spatial import Array

# The roughness that stands in for each shader other than the Principled BSDF, by node type.
_ROUGHNESS = {"BSDF_DIFFUSE": 1.0, "BSDF_TOON": 1.0, "BSDF_GLOSSY": 0.3, "BSDF_GLASS": 0.1}
_WHITE = [1, 1, 1]
_MAX_DEPTH = 8


def approximate(exported: Any, material: Any) -> None:
    """Give a plain colour to a glTF material whose colour the exporter did not find.

    The exporter writes white for a procedural texture, and white metal for a shader other than the
    Principled BSDF.
    """
    pbr = exported.pbr_metallic_roughness
    nodes = material.node_tree.nodes if material.node_tree else ()
    used = [node for node in nodes if any(output.is_linked for output in node.outputs)]
    kinds = {node.type for node in used}
    if pbr is None or not used:
        return
    shaders = (
        node for kind in ("BSDF_PRINCIPLED", *_ROUGHNESS) for node in used if node.type == kind
    )
    shader = next(shaders, None) or next((node for node in used if node.type == "GROUP"), None)
    if "BSDF_PRINCIPLED" not in kinds:
        if pbr.metallic_roughness_texture is None:
            pbr.metallic_factor = 0.0
            pbr.roughness_factor = _ROUGHNESS.get(shader.type if shader else "", material.roughness)
        # An emission that a node group computes is exported as full white.
        is_unknown = exported.emissive_factor == _WHITE and not exported.emissive_texture
        if is_unknown and "EMISSION" not in kinds:
            exported.emissive_factor = None
    factor = pbr.base_color_factor or [1.0] * 4
    if pbr.base_color_texture or factor[:3] != _WHITE or kinds & {"VERTEX_COLOR", "ATTRIBUTE"}:
        return
    inputs = _color_inputs(shader) if shader else []
    color = _mean_color(inputs[0]) if inputs else None
    color = np.array(material.diffuse_color[:3]) if color is None else color
    pbr.base_color_factor = [*np.clip(color, 0, 1).tolist(), factor[3]]


def uses_object_color(material: Any) -> bool:
    """Whether a shader takes its colour straight from an Object Info node's Color."""
    return any(
        link.from_node.type == "OBJECT_INFO"
        and link.from_socket.identifier == "Color"
        and link.to_node.type in ("BSDF_PRINCIPLED", *_ROUGHNESS)
        and link.to_socket == _color_inputs(link.to_node)[0]
        for link in (material.node_tree.links if material.node_tree else ())
    )


def apply_object_colors(gltf: Any, objects: dict[int, Any], names: set[str]) -> None:
    """Copy the named materials for each object's colour. `objects` is by node index.

    glTF has no colour on a node, so the mesh is copied too. The copies share their vertices.
    """

    @functools.cache
    def colored_material(index: int | None, color: tuple[float, ...]) -> int | None:
        if index is None or gltf.materials[index].name not in names:
            return index
        material = copy.copy(gltf.materials[index])
        pbr = material.pbr_metallic_roughness = copy.copy(material.pbr_metallic_roughness)
        pbr.base_color_factor = [*color, (pbr.base_color_factor or [1.0] * 4)[3]]
        gltf.materials.append(material)
        return len(gltf.materials) - 1

    @functools.cache
    def colored_mesh(index: int, color: tuple[float, ...]) -> int:
        mesh = copy.copy(gltf.meshes[index])
        materials = [colored_material(each.material, color) for each in mesh.primitives]
        if materials == [each.material for each in mesh.primitives]:
            return index
        mesh.primitives = [copy.copy(each) for each in mesh.primitives]
        for primitive, material in zip(mesh.primitives, materials, strict=True):
            primitive.material = material
        gltf.meshes.append(mesh)
        return len(gltf.meshes) - 1

    for index, obj in objects.items() if names else ():
        if (node := gltf.nodes[index]).mesh is not None:
            node.mesh = colored_mesh(node.mesh, tuple(np.clip(obj.color[:3], 0, 1).tolist()))


def _color_inputs(node: Any) -> list[Any]:
    return [socket for socket in node.inputs if socket.enabled and socket.type == "RGBA"]


def _mean_color(socket: Any, depth: int = 0) -> Array | None:
    """Estimate an input's colour as the mean of the colours that feed it. None if none does."""
    if not socket.is_linked:
        return np.array(socket.default_value[:3])
    node = socket.links[0].from_node
    if node.type == "RGB":
        colors = [node.outputs[0].default_value[:3]]
    elif node.type == "VALTORGB":
        colors = [node.color_ramp.evaluate(at)[:3] for at in np.linspace(0.1, 0.9, 5)]
    else:
        inputs = _color_inputs(node) if depth < _MAX_DEPTH else []
        colors = [color for each in inputs if (color := _mean_color(each, depth + 1)) is not None]
    return np.mean(colors, axis=0) if colors else None
