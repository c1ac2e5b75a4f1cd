"""Builds scenes for Blender's own rigid body simulation, and runs them in both engines."""

import bpy
import numpy as np

from . import kit
from .jointed import select


def assign(target, **settings):
    for name, value in settings.items():
        setattr(target, name, value)
    return target


def rigid(obj, type="ACTIVE", **settings):
    """Undamped, unless the settings say otherwise."""
    obj.velora.type = "NONE"
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add(type=type)
    assign(obj.rigid_body, **{"linear_damping": 0, "angular_damping": 0} | settings)
    return obj


def ground(**settings):
    slab = kit.box("Ground", (0, 0, -0.5), (100, 100, 1))
    return rigid(slab, "PASSIVE", collision_shape="BOX", **settings)


def constraint(kind, first, second, **settings):
    obj = kit.empty("Constraint")
    select(obj)
    bpy.ops.rigidbody.constraint_add(type=kind)
    assign(obj.rigid_body_constraint, object1=first, object2=second, **settings)
    return obj


def field(type, location=(0, 0, 0), rotation=(0, 0, 0), **settings):
    """With no Flow, unless the settings say otherwise."""
    bpy.ops.object.effector_add(type=type, location=location, rotation=rotation)
    assign(bpy.context.object.field, **{"flow": 0} | settings)
    return bpy.context.object


def both_paths(obj, last=48):
    """The object's positions by frame, in Blender's simulation and then in Velora's."""
    theirs = np.array([kit.position(obj, frame) for frame in range(1, last + 1)])
    bpy.ops.velora.convert_rigid_bodies()
    return theirs, np.array([kit.position(obj, frame) for frame in range(1, last + 1)])
