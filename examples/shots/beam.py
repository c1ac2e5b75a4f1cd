"""A steel ball falls on a pine beam, which snaps into long splinters.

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
ground.active_material = material("Ground", (0.09, 0.09, 0.09))

stone = material("Stone", (0.25, 0.25, 0.25))
for x in (-1.1, 1.1):
    box("Support", (0.2, 0.4, 0.8), (x, 0, 0.4), stone).velora.type = "STATIC"

ops.mesh.primitive_uv_sphere_add(radius=0.2, location=(0, 0, 2))
ops.object.shade_smooth()
ball = context.object
ball.name, ball.velora.type, ball.velora.initial_velocity = "Ball", "DYNAMIC", (0, 0, -1)
ball.active_material = material("Steel", (0.2, 0.2, 0.22), metallic=1, roughness=0.3)
ops.velora.apply_preset(kind="MATERIAL", name="Steel")

beam = box("Beam", (2.6, 0.15, 0.15), (0, 0, 0.875), material("Old Pine", (0.25, 0.12, 0.045)))
ops.velora.fracture(pattern="WOOD", pieces=200, seed=1)
beam.velora.fracture.inner_material = material("Fresh Pine", (0.8, 0.55, 0.27))
beam.velora.glue_strength = 5000
# It only lies on its supports.
beam.velora.glue_to_static = False
ops.velora.find_first_hit()

ops.object.light_add(type="SUN", rotation=(0.9, 0, -0.6))
context.object.data.energy = 4
ops.object.camera_add(location=(-0.8, -4.1, 1.4), rotation=(1.4, 0, -0.19))
scene.camera, scene.render.resolution_y = context.object, 1200
scene.world = bpy.data.worlds.new("Sky")
scene.world.color = (0.3, 0.36, 0.45)

ops.velora.bake()
