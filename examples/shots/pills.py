"""Pills pour into a glass, which then tips over and spills them.

Run it in the Text Editor, in an empty scene.
"""

import math
from typing import Any

import bmesh
import bpy

ops: Any = bpy.ops
context: Any = bpy.context
scene = context.scene
scene.frame_end = 130

ops.mesh.primitive_plane_add(size=4)
table = context.object
table.name = "Table"

ops.mesh.primitive_cylinder_add(vertices=48, radius=0.04, depth=0.1, location=(0, 0, 0.05))
glass = context.object
glass.name = "Glass"
shell = bmesh.new()
shell.from_mesh(glass.data)
shell.faces.remove(max(shell.faces, key=lambda face: face.calc_center_median().z))
shell.to_mesh(glass.data)
glass.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.003
glass.modifiers.new("Edge Split", "EDGE_SPLIT")
ops.object.shade_smooth()
# It turns about the edge of its base.
scene.cursor.location = (0.04, 0, 0)
ops.object.origin_set(type="ORIGIN_CURSOR")
glass.keyframe_insert("rotation_euler", frame=72)
glass.rotation_euler.y = math.pi / 2
glass.keyframe_insert("rotation_euler", frame=92)

for name, color in (("Red", (0.7, 0.03, 0.02, 1)), ("White", (0.9, 0.9, 0.85, 1))):
    ops.mesh.primitive_uv_sphere_add(segments=16, ring_count=9, radius=0.004, location=(0, 0, 0.17))
    ops.object.shade_smooth()
    pill = context.object
    pill.name, pill.active_material = f"{name} Pill", bpy.data.materials.new(name)
    pill.active_material.use_nodes, pill.active_material.diffuse_color = True, color
    pill.active_material.node_tree.nodes["Principled BSDF"].inputs[0].default_value = color
    for vertex in pill.data.vertices:
        vertex.co.z += math.copysign(0.005, vertex.co.z)
scene.objects["Red Pill"].select_set(True)

# Physics
table.velora.type = "STATIC"
glass.velora.type, glass.velora.friction = "KINEMATIC", 0.1
ops.velora.emit()
emitter = context.object
emitter.dimensions = (0.05, 0.05, 0)
settings = emitter.velora
settings.emitter.count, settings.emitter.end_frame = 300, 56
settings.shape, settings.friction, settings.restitution = "CAPSULE", 0.3, 0.2
settings.initial_velocity, settings.emitter.random_spin = (0, 0, -0.4), math.radians(600)
scene.velora.time_scale = 0.5
ops.velora.bake()
