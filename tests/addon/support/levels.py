"""A scene with one of everything that a level can hold."""

import bpy

from . import kit


def joint(kind, body, base=None, location=(0, 0, 0), **settings):
    obj = kit.empty(kind.title(), location)
    obj.rotation_euler = (0.2, 0.4, 0.6)
    group = obj.velora.joint
    group.type, group.body, group.base = kind, body, base
    for path, value in settings.items():
        owner, _, name = path.rpartition("__")
        setattr(getattr(group, owner) if owner else group, name, value)
    return obj


def awkward_box():
    """Off-centre, scaled, parented, and doubled in length by a modifier."""
    parent = kit.empty("Parent", (1, 2, 3))
    parent.rotation_euler, parent.scale = (0.3, 0.2, 0.9), (2, 2, 2)
    box = kit.add("Awkward", kit.box_mesh(1, center=(0.4, 0.1, -0.2)), (0.5, 0, 1))
    box.parent, box.rotation_euler, box.scale = parent, (0.5, -0.4, 0.1), (0.5, -0.3, 0.2)
    box.modifiers.new("Array", "ARRAY")
    return box


def hidden_parents():
    """Bodies that are hidden in renders, with children that are not. Coin is ahead, along +Y."""
    kit.floor()
    hull = kit.box("Hull", (4, 0, 3))
    coin, zone = (kit.box(n, (x, 2, 1), type="TRIGGER") for n, x in (("Coin", 0), ("Zone", -4)))
    coin.velora.trigger.is_collectible = True
    between = kit.box("Between", size=0.7, type="NONE")
    between.parent = hull
    for name, parent in (("Cargo", between), ("Gem", coin), ("Sign", zone)):
        parent.hide_render = True
        kit.box(name, size=0.4, type="NONE", is_solid=False).parent = parent
    hull.hide_render = True


def furnished():
    kit.floor()
    awkward_box().velora.initial_velocity = (1, 2, 3)
    parts = {}
    for index, shape in enumerate(["SPHERE", "CAPSULE", "CYLINDER", "CONE", "CONVEX", "BOX"]):
        parts[shape] = kit.box(shape.title(), (3 * index, -6, 2), shape=shape, friction=0.3)
        parts[shape].scale.z = 2
    parts["BOX"]["loot"] = {"gold": 3, "tags": ["a", "門"]}
    parts["BOX"].velora.drag = 0.5
    kit.add("Bin", kit.without_top(kit.box_mesh(2)), (-5, 0, 1), type="NONE")
    kit.box("Goal", (-5, 5, 1), type="TRIGGER")
    kit.empty("Hero", (0, 8, 0)).velora.type = "CHARACTER"
    bpy.data.objects["Hero"].velora.character.speed = 6
    lift = kit.box("Lift", (8, 8, 1), type="KINEMATIC")
    lift.scale = (2, 2, 0.2)
    kit.key(lift, "location", {1: (8, 8, 1), 25: (8, 8, 3)})
    motor = {"angular_z__use_limit": True, "angular_z__use_drive": True}
    joint("HINGE", parts["SPHERE"], None, (0, -6, 4), use_break=True, **motor)
    joint("SLIDER", parts["CAPSULE"], parts["CYLINDER"], (4, -6, 2), linear_x__use_limit=True)
    joint("CONE_TWIST", parts["CONE"], None, (9, -6, 4), swing_x=0.3, use_spring=True)
    joint("SIX_DOF", parts["CONVEX"], parts["BOX"], (13, -6, 2), angular_y__lock=False)
    joint("ROPE", parts["BOX"], None, (15, -6, 6))
