"""Approximates the materials that Blender's glTF exporter cannot translate."""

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
