"""Charges cut the columns on one side of a concrete frame, and its slabs tilt and hang.

Run it in the Text Editor, in an empty scene.
"""

from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context
scene = context.scene
scene.frame_end = 80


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

concrete, parts = material("Concrete", (0.5, 0.49, 0.46)), []
for level in (0, 3, 6, 9):
    parts.append(box("Slab", (11, 7, 0.25), (0, 0, level + 2.875), concrete))
    for x in (-5, -1.7, 1.7, 5):
        for y in (-3, 0, 3):
            parts.append(box("Column", (0.4, 0.4, 2.8), (x, y, level + 1.39), concrete))
for part in parts:
    part.select_set(True)
context.view_layer.objects.active = parts[0]
ops.object.join()
building = context.object
building.name = "Building"
ops.velora.fracture(pattern="CONCRETE", pieces=1000, seed=1)
building.velora.fracture.inner_material = material("Broken Concrete", (0.3, 0.28, 0.25))
# Sound concrete may only tilt and stay whole. This has half its strength.
building.velora.glue_strength = 1500
# Steel bars let cracked slabs bend and hang.
building.velora.fracture.reinforcement = 500

# Concrete has no strength inside this box, which jumps into the ground floor for a moment.
charges = box("Charges", (6, 8, 2), (3, 0, -1.5), None)
charges.velora.type, charges.velora.trigger.weakening = "TRIGGER", 1
charges.display_type, charges.hide_render = "WIRE", True
for frame, height in ((7, -1.5), (8, 1.1), (11, 1.1), (12, -1.5)):
    charges.location.z = height
    charges.keyframe_insert("location", frame=frame)

# Loose pieces would still carry the load, so a blast along each row of columns throws them out.
for x in (-1.6, 1.7):
    ops.object.effector_add(type="FORCE", location=(x, 0, 0), rotation=(1.57, 0, 0))
    context.object.name, context.object.parent = "Blast", charges
    blast = context.object.field
    blast.shape, blast.strength = "LINE", 2e8
    blast.use_max_distance, blast.distance_max = True, 1

ops.object.light_add(type="SUN", rotation=(0.9, 0, -0.6))
context.object.data.energy = 4
ops.object.camera_add(location=(8, -35, 8), rotation=(1.51, 0, 0.18))
scene.camera, scene.render.resolution_y = context.object, 1200
scene.world = bpy.data.worlds.new("Sky")
scene.world.color = (0.3, 0.36, 0.45)

ops.velora.bake()
ops.velora.add_debris()
