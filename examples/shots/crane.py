"""A crane winds a crate up on a cable, and swings it round.

Run it in the Text Editor, in an empty scene.
"""

import math
from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context
scene = context.scene
scene.frame_end = 170
YELLOW, STEEL = (0.9, 0.55, 0.02, 1), (0.05, 0.05, 0.06, 1)


def finish(name: str, color: tuple[float, ...], parent: Any = None) -> Any:
    obj = context.object
    obj.name, obj.color, obj.parent = name, color, parent
    return obj


ops.mesh.primitive_plane_add(size=200)
finish("Ground", (0.3, 0.3, 0.32, 1))
ops.mesh.primitive_cube_add(location=(0, 0, 0.2), scale=(0.9, 0.9, 0.2))
finish("Base", STEEL)
ops.mesh.primitive_cube_add(location=(0, 0, 2.2), scale=(0.2, 0.2, 1.8))
finish("Mast", YELLOW)

ops.object.empty_add()
jib = context.object
jib.keyframe_insert("rotation_euler", frame=60)
jib.rotation_euler.z = math.radians(-55)
jib.keyframe_insert("rotation_euler", frame=170)
for side in (-1, 1):
    place = {"location": (1.25, 0.25 * side, 4.1), "rotation": (0, 0, -0.04 * side)}
    ops.mesh.primitive_cube_add(scale=(2.2, 0.05, 0.12), **place)
    finish("Jib", YELLOW, jib)

# Two cones make the sheave's groove.
for side in (-1, 1):
    place = {"location": (3.3, 0.06 * side, 4.1), "rotation": (side * math.pi / 2, 0, 0)}
    ops.mesh.primitive_cone_add(radius1=0.36, radius2=0.24, depth=0.12, **place)
    finish("Sheave", YELLOW, jib)
place = {"location": (-0.7, 0, 4.1), "rotation": (math.pi / 2, 0, 0)}
ops.mesh.primitive_cylinder_add(radius=0.3, depth=0.55, **place)
drum = finish("Drum", YELLOW, jib)
drum.keyframe_insert("rotation_euler", frame=10)
drum.rotation_euler.y = -5.5
drum.keyframe_insert("rotation_euler", frame=85)

ops.mesh.primitive_cube_add(location=(3.57, 0, 0.4), scale=(0.55, 0.4, 0.4))
finish("Crate", (0.45, 0.2, 0.07, 1))

# From the top of the drum, over the sheave, down to the crate.
bend = [math.radians(angle) for angle in range(90, -1, -15)]
over = [(3.3 + 0.275 * math.cos(angle), 0, 4.1 + 0.275 * math.sin(angle)) for angle in bend]
places = [(-0.7, 0.1, 4.42), *over, (3.57, 0, 0.8)]
curve: Any = bpy.data.curves.new("Cable", "CURVE")
curve.dimensions, curve.bevel_depth = "3D", 0.02
points = curve.splines.new("POLY").points
points.add(len(places) - 1)
for point, position in zip(points, places, strict=True):
    point.co = (*position, 1)
cable = bpy.data.objects.new("Cable", curve)
scene.collection.objects.link(cable)
context.view_layer.objects.active, cable.color = cable, STEEL

# Physics
for name in ("Ground", "Base", "Mast"):
    scene.objects[name].velora.type = "STATIC"
for name in ("Sheave", "Sheave.001", "Drum"):
    scene.objects[name].velora.type = "KINEMATIC"
# The sheave does not turn, so it has no friction.
for name in ("Sheave", "Sheave.001"):
    scene.objects[name].velora.friction = 0
scene.objects["Crate"].velora.type = "DYNAMIC"
ops.velora.make_cable(kind="CABLE")
ops.velora.bake()
