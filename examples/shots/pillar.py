"""A steel ball breaks a concrete pillar into lumps, chips and dust.

Run it in the Text Editor, in an empty scene.
"""

from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context
scene = context.scene
scene.frame_end = 48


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

ops.mesh.primitive_uv_sphere_add(radius=0.25, location=(-2, 0, 1.5))
ops.object.shade_smooth()
ball = context.object
ball.name, ball.velora.type, ball.velora.initial_velocity = "Ball", "DYNAMIC", (15, 0, 0.5)
ball.active_material = material("Steel", (0.2, 0.2, 0.22), metallic=1, roughness=0.3)
ops.velora.apply_preset(kind="MATERIAL", name="Steel")

pillar = box("Pillar", (0.5, 0.5, 3), (0, 0, 1.5), material("Concrete", (0.5, 0.49, 0.46)))
ops.velora.fracture(pattern="CONCRETE", pieces=300, seed=5)
pillar.velora.fracture.inner_material = material("Broken Concrete", (0.3, 0.28, 0.25))
ops.velora.find_first_hit()

ops.object.light_add(type="SUN", rotation=(0.9, 0, -0.6))
context.object.data.energy = 4
ops.object.camera_add(location=(-0.6, -7.4, 1.9), rotation=(1.52, 0, -0.16))
scene.camera, scene.render.resolution_y = context.object, 1200
scene.world = bpy.data.worlds.new("Sky")
scene.world.color = (0.3, 0.36, 0.45)

ops.velora.bake()
ops.velora.add_debris()
