"""A car takes a ramp, lands in a wall of boxes, turns and stops. Its controls are keyed.

Run it in the Text Editor, in an empty scene. To drive it yourself, select the car and press Walk.
"""

import math
from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context
scene = context.scene
scene.frame_end = 200


def block(name: str, place: Any, size: Any, color: Any) -> Any:
    ops.mesh.primitive_cube_add(size=1, location=place)
    made = context.object
    made.name, made.scale, made.color = name, size, color
    return made


def attach(child: Any, parent: Any) -> None:
    context.view_layer.update()
    child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted()


ops.mesh.primitive_plane_add(size=300)
context.object.name, context.object.velora.type = "Ground", "STATIC"
ramp = block("Ramp", (0, -20, 0.3), (4, 6, 0.3), (0.7, 0.55, 0.1, 1))
ramp.rotation_euler.x, ramp.velora.type = math.radians(-10), "STATIC"
for row in range(4):
    for column in range(6 - row):
        place = (0.72 * (column + row / 2 - 2.5) + 0.05, -32, 0.35 + 0.7 * row)
        box = block("Box", place, (0.7, 0.7, 0.7), (0.55, 0.35 + 0.03 * column, 0.18, 1))
        box.velora.type, box.velora.density, box.velora.start_asleep = "DYNAMIC", 15, True

car = block("Car", (0, 0, 0.68), (1.6, 4.1, 0.6), (0.05, 0.2, 0.65, 1))
attach(block("Cabin", (0, 0.3, 1.2), (1.4, 2, 0.45), (0.03, 0.04, 0.06, 1)), car)
wheels = []
for x, y in ((0.9, -1.3), (-0.9, -1.3), (0.9, 1.3), (-0.9, 1.3)):
    ops.mesh.primitive_cylinder_add(
        radius=0.38, depth=0.26, location=(x, y, 0.38), rotation=(0, math.pi / 2, 0)
    )
    wheel = context.object
    wheel.name, wheel.color = "Wheel", (0.02, 0.02, 0.02, 1)
    attach(block("Spoke", (x, y, 0.38), (0.28, 0.55, 0.1), (0.8, 0.8, 0.8, 1)), wheel)
    wheels.append(wheel)

for obj in scene.objects:
    obj.select_set(obj in wheels)
context.view_layer.objects.active = car
ops.velora.make_vehicle()
controls = car.velora.vehicle
controls.acceleration = 5
cues: dict[str, dict[int, float]] = {
    "throttle": {100: 1, 110: 0},
    "steering": {112: 0, 124: 0.35},
    "brake": {132: 0, 140: 1},
}
for name, keys in cues.items():
    for frame, value in keys.items():
        setattr(controls, name, value)
        controls.keyframe_insert(name, frame=frame)

ops.velora.bake()
