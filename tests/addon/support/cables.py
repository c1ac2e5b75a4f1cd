"""Builds cables, and measures them as they are shown."""

import math

import bpy
import numpy as np

from velora_addon._reading.geometry.visible import visible_meshes

from . import kit


def curve(*splines, name="Rope", kind="POLY", closed=False):
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    for points in splines:
        spline = data.splines.new(kind)
        spline.points.add(len(points) - 1)
        for point, place in zip(spline.points, points, strict=True):
            point.co = (*place, 1)
        spline.use_cyclic_u, spline.use_endpoint_u = closed, not closed
    return kit.add(name, data, type="NONE")


def make(obj, kind="ROPE", **settings):
    for other in bpy.context.scene.objects:
        other.select_set(other == obj)
    bpy.context.view_layer.objects.active = obj
    bpy.context.view_layer.update()
    assert bpy.ops.velora.make_cable(kind=kind) == {"FINISHED"}
    for name, value in settings.items():
        setattr(obj.velora.cable, name, value)
    return obj


def rope(*points, kind="ROPE", **settings):
    return make(curve(points), kind, **settings)


def surface(obj, frame):
    """The world positions of all the vertices that it shows."""
    kit.go(frame)
    meshes = visible_meshes(bpy.context.evaluated_depsgraph_get(), [obj])[obj]
    return np.concatenate([mesh.positions for mesh in meshes])


def middle(obj, frame):
    """The centre of each ring of a tube."""
    return surface(obj, frame).reshape(-1, 12, 3).mean(axis=1)


def arc(center, radius, first, last):
    angles = np.radians(np.linspace(first, last, 24))
    return [(center[0] + radius * math.cos(a), 0, center[2] + radius * math.sin(a)) for a in angles]


def cylinder(name, location, radius, depth, type="STATIC", **settings):
    """Along y."""
    bpy.ops.mesh.primitive_cylinder_add(
        radius=radius, depth=depth, location=location, rotation=(math.pi / 2, 0, 0)
    )
    obj = bpy.context.object
    obj.name, obj.velora.type = name, type
    for setting, value in settings.items():
        setattr(obj.velora, setting, value)
    return obj


def catenary(span, length, x):
    """The heights below two level ends, at distances from the middle."""
    a = span
    for _ in range(2000):
        a = span / 2 / math.asinh(length / 2 / a)
    return a * (np.cosh(x / a) - math.cosh(span / 2 / a))
