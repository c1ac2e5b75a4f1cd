"""Approximates the materials that Blender's glTF exporter cannot translate."""

from typing import Any

# The roughness of shaders that have no Principled BSDF, by node type. None reads its input.
_ROUGHNESS = {"BSDF_DIFFUSE": 1.0, "BSDF_TOON": 1.0, "BSDF_GLOSSY": None, "BSDF_GLASS": None}


def approximate(exported: Any, material: Any) -> None:
    """Give a plain colour to a glTF material whose colour the exporter did not find.

    The exporter writes white for a procedural texture, and white metal for a shader other than the
    Principled BSDF. The viewport display colour stands in for a colour that nodes compute.
    """
    pbr = exported.pbr_metallic_roughness
    nodes = material.node_tree.nodes if material.node_tree else ()
    if pbr is None or not nodes:
        return
    used = [node for node in nodes if any(output.is_linked for output in node.outputs)]
    shader = next((node for node in used if node.type == "BSDF_PRINCIPLED"), None)
    if shader is None:
        shader = next((node for node in used if node.type in _ROUGHNESS), None)
        if pbr.metallic_roughness_texture is None:
            roughness = _ROUGHNESS[shader.type] if shader else material.roughness
            pbr.metallic_factor = 0.0
            pbr.roughness_factor = 0.3 if roughness is None else roughness
    if pbr.base_color_texture or (pbr.base_color_factor or [1, 1, 1])[:3] != [1, 1, 1]:
        return
    if any(node.type in ("VERTEX_COLOR", "ATTRIBUTE") for node in used):
        return
    socket = shader.inputs[0] if shader else None
    color = socket.default_value if socket and not socket.is_linked else material.diffuse_color
    alpha = pbr.base_color_factor[3] if pbr.base_color_factor else 1.0
    pbr.base_color_factor = [*(min(max(value, 0.0), 1.0) for value in color[:3]), alpha]
