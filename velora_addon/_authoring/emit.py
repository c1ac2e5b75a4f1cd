"""Emit Selected: replaces the selection by an emitter that pours copies of it."""

import math
from typing import Any

import bmesh
import bpy
import numpy as np

from .._channels.placing import at_first_frame
from .._model.gravity import EARTH_GRAVITY
from .._model.problems import RefusedError
from .._reading.environment import read_environment
from .._reading.geometry.visible import visible_meshes
from .._settings.body import body_settings, body_type, is_solid
from .._settings.scene import first_frame
from .tools import collection_for, require_object_mode, select_only

# The share of a disc that newborn bodies may cover while they fall clear of it.
_COVERAGE = 0.2


def emit(context: Any, count: int, frames: int) -> Any:
    """Add a disc where the selection is, wide enough for it to fall from with no backlog."""
    require_object_mode(context, "Emit Selected")
    scene = context.scene
    chosen = [
        o for o in context.selected_editable_objects if is_solid(o) and body_type(o) != "EMITTER"
    ]
    with at_first_frame(scene):
        meshes = visible_meshes(context.evaluated_depsgraph_get(), chosen)
    if not meshes:
        raise RefusedError("Select the meshes to emit.")
    clouds = [np.concatenate([each.positions for each in parts]) for parts in meshes.values()]
    width = max(float(np.ptp(points, axis=0).max()) for points in clouds)
    center = np.mean([points.mean(axis=0) for points in clouds], axis=0)
    environment = read_environment(scene)
    gravity = math.hypot(*environment.gravity) or EARTH_GRAVITY / environment.meters_per_unit
    seconds = frames * environment.clock.steps_per_frame * environment.clock.step_seconds
    # The number of bodies that have fallen less than their own width at any one time.
    newborn_count = count * min(math.sqrt(2 * width / gravity) / max(seconds, 1e-9), 1.0)

    sources = sorted(meshes, key=lambda obj: obj.name)
    emitter = bpy.data.objects.new(
        "Emitter", _disc(width / 2 * math.sqrt(max(newborn_count / _COVERAGE, 4)))
    )
    emitter.location = center.tolist()
    collection_for(scene, sources[0]).objects.link(emitter)
    body_settings(emitter).type, settings = "EMITTER", body_settings(emitter).emitter
    settings.count, settings.start_frame = count, first_frame(scene)
    settings.end_frame = settings.start_frame + frames
    if len(sources) == 1:
        settings.source_object = sources[0]
    else:
        settings.source_collection = collection = bpy.data.collections.new("Emitted")
        for obj in sources:
            collection.objects.link(obj)
    for obj in sources:
        if body_type(obj) != "NONE":
            body_settings(obj).type = "NONE"
        obj.hide_render = True
        obj.hide_set(True)
    select_only(context, [emitter])
    return emitter


def _disc(radius: float) -> bpy.types.Mesh:
    mesh, shape = bpy.data.meshes.new("Emitter"), bmesh.new()
    bmesh.ops.create_circle(shape, cap_ends=True, segments=32, radius=radius)
    shape.to_mesh(mesh)
    shape.free()
    return mesh
