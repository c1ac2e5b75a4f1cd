"""A small level with one of everything."""

import math

import bmesh
import bpy
from mathutils import Matrix


def block(name, location, size, color, type="NONE"):
    shape, mesh = bmesh.new(), bpy.data.meshes.new(name)
    bmesh.ops.create_cube(shape, size=1, matrix=Matrix.Diagonal((*size, 1)))
    shape.to_mesh(mesh)
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*color, 1)
    mesh.materials.append(material)
    obj = bpy.data.objects.new(name, mesh)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    if type != "NONE":
        obj.velora.type = type
    return obj


def build():
    for obj in list(bpy.data.objects):
        bpy.data.objects.remove(obj)
    stone, wood = (0.62, 0.6, 0.56), (0.75, 0.42, 0.16)
    block("Floor", (0, 0, -0.5), (200, 200, 1), (0.3, 0.33, 0.36))
    block("Wall", (0, 15, 2.5), (30, 1, 5), (0.45, 0.5, 0.58))
    block("Terrace", (-7, 12, 0.9), (8, 5, 1.8), stone)
    for step in range(9):
        height = 0.18 * (step + 1)
        block("Stair", (-4.5, 6.1 + 0.4 * step, height / 2), (2.5, 0.4, height), stone)
    block("Ramp", (-8.5, 7, 0.8), (2.5, 5.4, 0.2), stone).rotation_euler.x = math.radians(19.5)
    for x, z in ((2.6, 0.4), (3.5, 0.4), (4.4, 0.4), (3.05, 1.2), (3.95, 1.2), (3.5, 2)):
        block("Stack", (x, 8, z), (0.8, 0.8, 0.8), wood, "DYNAMIC").velora.density = 40
    block("Crate", (0.45, 2, 0.4), (0.8, 0.8, 0.8), wood, "DYNAMIC").velora.density = 40
    block("Checkpoint", (0, 4, 1.3), (2.4, 2.4, 2.5), stone, "TRIGGER")
    block("Exit", (-7, 12.5, 3.05), (2, 2, 2.4), stone, "TRIGGER")
    lift = block("Lift", (-1, 12, 0.1), (3, 3, 0.2), (0.15, 0.45, 0.8))
    for frame, z in ((1, 0.1), (50, 1.7), (200, 1.7), (251, 0.1)):
        lift.location.z = z
        lift.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(7)
