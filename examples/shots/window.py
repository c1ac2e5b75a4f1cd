"""A stone shatters a window, which shows no crack until it is hit.

Run it in the Text Editor, in an empty scene.
"""

from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context
scene = context.scene
scene.frame_end = 36


def material(name: str, color: Any, **inputs: float) -> Any:
    made: Any = bpy.data.materials.new(name)
    made.diffuse_color, made.use_nodes = (*color, 1), True
    shader = made.node_tree.nodes["Principled BSDF"]
    for key, value in ({"base_color": (*color, 1), "roughness": 0.8} | inputs).items():
        shader.inputs[key.replace("_", " ").title()].default_value = value
    return made


def box(name: str, size: Any, place: Any, surface: Any) -> Any:
    ops.mesh.primitive_cube_add(size=1, location=place, scale=size)
    context.object.name, context.object.active_material = name, surface
    return context.object


ops.mesh.primitive_plane_add(size=400)
ground = context.object
ground.name, ground.velora.type = "Ground", "STATIC"
ground.active_material = material("Ground", (0.03, 0.035, 0.04))

paint = material("Paint", (0.7, 0.68, 0.62))
for x in (-0.65, 0.65):
    box("Jamb", (0.1, 0.08, 2.1), (x, 0, 1.05), paint).velora.type = "STATIC"
box("Sill", (1.2, 0.08, 0.5), (0, 0, 0.25), paint).velora.type = "STATIC"
box("Head", (1.2, 0.08, 0.1), (0, 0, 2.05), paint).velora.type = "STATIC"

box("Room", (20, 0.1, 8), (0, 4, 4), material("Dark", (0.01, 0.012, 0.016)))

ops.mesh.primitive_ico_sphere_add(radius=0.13, location=(0, 1.2, 1.35))
stone = context.object
stone.name, stone.velora.type, stone.velora.initial_velocity = "Stone", "DYNAMIC", (0, -5, 1.2)
stone.active_material = material("Stone", (0.2, 0.16, 0.12))
stone.velora.density = 2700

glass = material("Glass", (0.8, 0.95, 0.92), transmission_weight=0.85, roughness=0)
pane = box("Pane", (1.2, 0.006, 1.5), (0, 0, 1.25), glass)
ops.velora.fracture(pattern="GLASS", pieces=150, seed=1)
pane.velora.fracture.inner_material = material("Glass Edge", (0.5, 0.85, 0.75), roughness=0.3)
# Tougher glass drags more of its shards after the stone.
pane.velora.glue_strength, pane.velora.glue_toughness = 6000, 0.3
ops.velora.find_first_hit()

ops.object.light_add(type="SUN", rotation=(0.9, 0, -0.6))
context.object.data.energy = 4
ops.object.camera_add(location=(1.1, -3.9, 1.5), rotation=(1.51, 0, 0.27))
scene.camera, scene.render.resolution_y = context.object, 1200
scene.world = bpy.data.worlds.new("Sky")
scene.world.color = (0.3, 0.36, 0.45)

ops.velora.bake()
