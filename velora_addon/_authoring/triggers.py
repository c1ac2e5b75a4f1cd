"""Add Trigger: creates a trigger box that wakes the selected bodies."""

from typing import Any

import bmesh
import bpy
import numpy as np

from .._model.problems import RefusedError
from .._settings.body import body_settings, body_type
from .bounds import boxes_of
from .tools import collection_for, require_object_mode, select_only

# The box's size as a multiple of the selection's width (its middle AABB extent), so that one sweep
# along the selection touches every body.
_WIDTH = 1.2


def add_trigger(context: Any) -> tuple[bpy.types.Object, int]:
    """Add a trigger at the 3D cursor and select it. Return it and the number of waiting bodies."""
    require_object_mode(context, "Add Trigger")
    bodies = [obj for obj in context.selected_editable_objects if body_type(obj) == "DYNAMIC"]
    if not bodies:
        raise RefusedError("Select the dynamic bodies that should wait for the trigger.")
    corners = np.concatenate([box.corners for box in boxes_of(context.scene, bodies)])
    width = float(np.median(np.ptp(corners, axis=0)))

    trigger = bpy.data.objects.new("Trigger", _cube(_WIDTH * width or 1.0))
    trigger.location = context.scene.cursor.location
    trigger.display_type, trigger.hide_render = "WIRE", True
    collection_for(context.scene, bodies[0]).objects.link(trigger)
    body_settings(trigger).type = "TRIGGER"
    for obj in bodies:
        body_settings(obj).direction.wake_trigger = trigger
    select_only(context, [trigger])
    return trigger, len(bodies)


def _cube(size: float) -> bpy.types.Mesh:
    mesh, shape = bpy.data.meshes.new("Trigger"), bmesh.new()
    bmesh.ops.create_cube(shape, size=size)
    shape.to_mesh(mesh)
    shape.free()
    return mesh
