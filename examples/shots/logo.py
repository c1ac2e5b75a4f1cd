"""Balls swell out of nothing inside hidden letters, and push each other aside until they fill them.

Run it in the Text Editor, in an empty scene.
"""

from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context
scene = context.scene
scene.frame_end = 60

ops.object.text_add()
logo = context.object
logo.name, logo.data.body, logo.data.align_x = "Logo", "GO", "CENTER"
logo.data.offset, logo.data.extrude, logo.data.space_character = 0.03, 0.05, 1.1
ops.object.convert(target="MESH")
logo.hide_render, logo.display_type = True, "WIRE"

ops.mesh.primitive_plane_add()
balls = context.object
balls.name = "Balls"
ops.node.new_geometry_nodes_modifier()
tree = balls.modifiers[0].node_group


def node(kind: str, inputs: dict[Any, Any], output: Any = 0, **settings: Any) -> Any:
    made = tree.nodes.new(kind)
    made.location = 200 * len(tree.nodes) - 800, 300 * (len(tree.nodes) % 2)
    for name, value in settings.items():
        setattr(made, name, value)
    for name, value in inputs.items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[name])
        else:
            made.inputs[name].default_value = value
    return made.outputs[output]


letters = node("GeometryNodeObjectInfo", {"Object": logo}, "Geometry")
upwards = node("ShaderNodeSeparateXYZ", {0: node("GeometryNodeInputNormal", {})}, "Z")
is_front = node("ShaderNodeMath", {0: upwards, 1: 0.9}, operation="GREATER_THAN")
points = node("GeometryNodeDistributePointsOnFaces", {0: letters, 1: is_front, "Density": 1500})
chance = node("ShaderNodeTexWhiteNoise", {})
depth = node("ShaderNodeMapRange", {0: chance, 3: -0.02, 4: -0.08})
inside = node(
    "GeometryNodeSetPosition", {0: points, "Offset": node("ShaderNodeCombineXYZ", {2: depth})}
)
size = node("ShaderNodeMapRange", {0: node("ShaderNodeTexWhiteNoise", {}), 3: 0.6, 4: 1.4})
frame = node("GeometryNodeInputSceneTime", {}, "Frame")
scale = node(
    "ShaderNodeMapRange", {0: frame, 1: 1, 2: 45, 4: size}, interpolation_type="SMOOTHSTEP"
)
ball = node("GeometryNodeSetShadeSmooth", {0: node("GeometryNodeMeshUVSphere", {"Radius": 0.0185})})
result = node("GeometryNodeInstanceOnPoints", {0: inside, "Instance": ball, "Scale": scale})

paint: Any = bpy.data.materials.new("Ball")
paint.use_nodes = True
shading, links = paint.node_tree.nodes, paint.node_tree.links
ramp = shading.new("ShaderNodeValToRGB")
first, last = ramp.color_ramp.elements
first.color, last.color = (0.8, 0.02, 0.1, 1), (1, 0.45, 0.02, 1)
links.new(shading.new("ShaderNodeObjectInfo").outputs["Random"], ramp.inputs[0])
links.new(ramp.outputs[0], shading["Principled BSDF"].inputs["Base Color"])
painted = node("GeometryNodeSetMaterial", {0: result, "Material": paint})
tree.links.new(painted, tree.nodes["Group Output"].inputs[0])

# Physics
logo.velora.type, logo.velora.friction = "STATIC", 0
balls.velora.type, balls.velora.drag, balls.velora.gravity_scale = "DYNAMIC", 4, 0
ops.velora.bake()
