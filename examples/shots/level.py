"""A small level with no game code: coins, a seesaw, a key, a locked door, lava and a lift.

Run it in the Text Editor, in an empty scene, and press Walk.
"""

import math
from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context
scene = context.scene
scene.frame_end = 96
scene.velora.play.view, scene.velora.play.boom_length = "THIRD", 5

GRASS, STONE, WOOD = (0.2, 0.42, 0.14), (0.5, 0.5, 0.55), (0.5, 0.27, 0.1)
GOLD, RED, BLUE, ICE = (1, 0.66, 0.05), (0.8, 0.08, 0.03), (0.08, 0.3, 0.8), (0.65, 0.85, 1)


def painted(name: str, color: tuple[float, float, float]) -> Any:
    """Names and colours the object that was just added."""
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color, material.use_nodes = (*color, 1), True
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    context.object.name = name
    context.object.data.materials.append(material)
    return context.object


def block(name: str, place: Any, size: Any, color: tuple[float, float, float] = STONE) -> Any:
    ops.mesh.primitive_cube_add(size=1, location=place, scale=size)
    return painted(name, color)


def trigger(obj: Any, **settings: Any) -> Any:
    obj.velora.type = "TRIGGER"
    for name, value in settings.items():
        setattr(obj.velora.trigger, name, value)
    return obj


def key(obj: Any, path: str, index: int, values: dict[int, float]) -> None:
    for frame, value in values.items():
        getattr(obj, path)[index] = value
        obj.keyframe_insert(path, index=index, frame=frame)


def attach(child: Any, parent: Any) -> None:
    scene.frame_set(1)
    child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted()


def spin(obj: Any) -> None:
    obj.driver_add("rotation_euler", 2).driver.expression = "(frame - 1) * pi / 24"


# Scenery needs no type.
block("Lawn", (0, 13, -0.5), (16, 38, 1), GRASS)
for x in (-4.75, 4.75):
    block("Wall", (x, 18, 1.75), (6.5, 0.5, 3.5))
block("Terrace", (0, 29, 1.5), (16, 6, 3))
rink = block("Ice", (-5, 5, 0.01), (5, 8, 0.04), ICE)
rink.velora.type, rink.velora.friction = "STATIC", 0.03
ops.mesh.primitive_ico_sphere_add(subdivisions=2, radius=0.9, location=(0.3, 12, 0.3))
painted("Bush", (0.05, 0.25, 0.06)).velora.is_solid = False
crate = block("Crate", (1, 1.4, 0.25), (0.5, 0.5, 0.5), WOOD)
crate.velora.type, crate.velora.density = "DYNAMIC", 80

seesaw = block("Seesaw", (0, 7, 0.5), (2, 5, 0.16), WOOD)
seesaw.rotation_euler.x = math.asin(0.42 / 2.5)
seesaw.velora.type, seesaw.velora.density = "DYNAMIC", 60
ops.mesh.primitive_cylinder_add(
    radius=0.2, depth=2, location=(0, 7, 0.2), rotation=(0, math.pi / 2, 0)
)
painted("Log", WOOD)
ops.object.empty_add(location=(0, 7, 0.5), rotation=(0, math.pi / 2, 0))
hinge = context.object
hinge.name, hinge.velora.joint.type, hinge.velora.joint.body = "Seesaw Hinge", "HINGE", seesaw

for place in ((0, 2.5, 0.9), (0, 7, 1.5), (0, 10.5, 0.9), (0, 20, 0.9), (0, 29, 3.9)):
    ops.mesh.primitive_cylinder_add(
        radius=0.3, depth=0.08, location=place, rotation=(math.pi / 2, 0, 0)
    )
    spin(trigger(painted("Coin", GOLD), is_collectible=True))

ops.mesh.primitive_torus_add(
    major_radius=0.25, minor_radius=0.07, location=(4, 14, 1.3), rotation=(math.pi / 2, 0, 0)
)
door_key = trigger(painted("Key", RED), is_collectible=True)
door_key.velora.shape = "SPHERE"
attach(block("Key Shaft", (4, 14, 0.75), (0.1, 0.1, 0.65), RED), door_key)
attach(block("Key Bit", (4.14, 14, 0.55), (0.22, 0.1, 0.16), RED), door_key)
spin(door_key)

door = block("Door", (0, 18, 1.75), (3, 0.3, 3.5), RED)
key(door, "location", 0, {1: 0, 24: -3})
trigger(block("Lock", (0, 16.7, 1), (3, 2, 2)), target=door, requires=door_key, is_checkpoint=True)

lava = block("Lava", (5, 22, 0.01), (5, 5, 0.04), (1, 0.25, 0))
trigger(block("Heat", (5, 22, 0.1), (4.6, 4.6, 0.2)), respawns=True)
block("Pad", (-5, 23.5, 0.02), (1.6, 1.6, 0.06), BLUE)
spring = trigger(block("Spring", (-5, 23.5, 0.2), (1.2, 1.2, 0.3)), launch_speed=10)
spring.rotation_euler.x = math.radians(-15)

lift = block("Lift", (0, 24.45, 0.05), (3, 3, 0.2), BLUE)
key(lift, "location", 2, {1: 0.05, 48: 2.95})
attach(
    trigger(block("Lift Sensor", (0, 25, 1), (2.6, 1.8, 1.6)), target=lift, playback="HOLD"), lift
)

# The player: boxes on an armature, whose actions are found by their names.
LIMBS = {  # the head and the tail of each bone, and the width of its box
    "Body": ((0, 0, 0.85), (0, 0, 1.42), 0.42),
    "Head": ((0, 0, 1.45), (0, 0, 1.8), 0.32),
    "Arm.L": ((-0.3, 0, 1.4), (-0.3, 0, 0.8), 0.14),
    "Arm.R": ((0.3, 0, 1.4), (0.3, 0, 0.8), 0.14),
    "Leg.L": ((-0.12, 0, 0.85), (-0.12, 0, 0), 0.18),
    "Leg.R": ((0.12, 0, 0.85), (0.12, 0, 0), 0.18),
}
ops.object.armature_add(location=(0, 0, 0), enter_editmode=True)
hero = context.object
hero.name, bones = "Hero", hero.data.edit_bones
bones.remove(bones[0])
for name, (head, tail, _) in LIMBS.items():
    bone = bones.new(name)
    bone.head, bone.tail, bone.parent = head, tail, bones.get("Body") if name != "Body" else None
ops.object.mode_set(mode="OBJECT")
for name, (head, tail, width) in LIMBS.items():
    middle, size = (head[0], 0, (head[2] + tail[2]) / 2), abs(head[2] - tail[2])
    part = block(
        f"Hero {name}", middle, (width, 0.75 * width, size), GOLD if name == "Head" else BLUE
    )
    part.vertex_groups.new(name=name).add(range(8), 1, "REPLACE")
    part.modifiers.new("Armature", "ARMATURE").object = part.parent = hero

# For each action: its frames, the swing of the legs and of the arms, and how high the arms are.
ACTIONS = {
    "Idle": (48, 0, 0.05, 0),
    "Walk": (16, 0.6, 0.5, 0),
    "Run": (12, 1.0, 1.1, 0.3),
    "Jump": (12, 0.3, 0, 2.6),
    "Fall": (10, 0.3, 0.3, 2.0),
}
for name, (frames, legs, arms, raised) in ACTIONS.items():
    hero.animation_data_create().action = None
    for side, sign in (("L", 1), ("R", -1)):
        for limb, swing, offset in (("Leg", legs * sign, 0), ("Arm", -arms * sign, raised)):
            bone = hero.pose.bones[f"{limb}.{side}"]
            bone.rotation_mode = "XYZ"
            swings = {1: swing, 1 + frames // 2: -swing, 1 + frames: swing}
            key(bone, "rotation_euler", 0, {frame: offset + to for frame, to in swings.items()})
    hero.animation_data.action.name, hero.animation_data.action.use_fake_user = name, True
hero.animation_data.action = bpy.data.actions["Idle"]
hero.velora.type, hero.velora.character.forward = "CHARACTER", "POS_Y"

context.view_layer.objects.active = hero
scene.frame_set(1)
