"""A character as an importer leaves it: in centimetres, turned upright, with root motion."""

import math

import bpy
from mathutils import Quaternion

from . import kit

# Each action bends the arm to its own angle.
ANGLES = {"Breathing Idle": 0.1, "Walking": 0.5, "Fast Run": 0.9, "Jump": 1.3, "Falling Idle": 1.7}
WALK_SPEED = 2.0  # of the root motion in "Walking", in m/s


def imported_hero(names=tuple(ANGLES), with_ik=False):
    """An empty is the Character. Its armature has hips, an arm, and a shin that can aim."""
    hero = kit.empty("Hero")
    hero.velora.type, hero.velora.character.forward = "CHARACTER", "POS_Y"
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(rig)
    rig.parent, rig.scale, rig.rotation_euler.x = hero, (0.01,) * 3, math.pi / 2
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, head, tail, parent in (
        ("rig:Hips", (0, 90, 0), (0, 140, 0), None),
        ('Arm "L"', (20, 140, 0), (70, 140, 0), "rig:Hips"),
        ("Shin", (0, 90, 0), (0, 0, 0), "rig:Hips"),
        ("Foot", (0, 0, 0), (0, 0, 20), None),
    ):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones.get(parent or "")
    bpy.ops.object.mode_set(mode="OBJECT")
    skin = kit.add("Shin", kit.box_mesh((50, 180, 30), (0, 90, 0)), type="NONE")
    skin.vertex_groups.new(name="rig:Hips").add(range(8), 1, "REPLACE")
    skin.modifiers.new("Armature", "ARMATURE").object = skin.parent = rig
    hips, arm, shin, foot = (rig.pose.bones[n] for n in ("rig:Hips", 'Arm "L"', "Shin", "Foot"))
    if with_ik:
        ik = shin.constraints.new("IK")
        ik.target, ik.subtarget, ik.chain_count = rig, "Foot", 1
    for name in names:
        rig.animation_data_create().action = None
        for frame in (1, 25):
            arm.rotation_quaternion = Quaternion((1, 0, 0), ANGLES[name])
            hips.location.z = 100 * WALK_SPEED * (frame == 25 and name == "Walking")
            foot.location.x = 30 * ANGLES[name]
            arm.keyframe_insert("rotation_quaternion", frame=frame)
            for bone in (hips, foot):
                bone.keyframe_insert("location", frame=frame)
        for curve in kit.curves(rig):
            curve.keyframe_points[0].interpolation = "LINEAR"
        rig.animation_data.action.name = f"Rig|{name}|Base Layer"
        rig.animation_data.action.use_fake_user = True
    rig.animation_data_clear()
    arm.rotation_quaternion, hips.location.z, foot.location.x = (1, 0, 0, 0), 0, 0
    bpy.context.view_layer.objects.active = hero
    return hero, rig


def bone_matrix(rig, name):
    """In the world."""
    evaluated = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return evaluated.matrix_world @ evaluated.pose.bones[name].matrix


def arm_angle(rig):
    evaluated = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return evaluated.pose.bones['Arm "L"'].rotation_quaternion.normalized().angle
