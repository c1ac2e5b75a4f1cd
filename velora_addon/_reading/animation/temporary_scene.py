"""A temporary scene that evaluates objects at any frame without changing the user's frame.

It holds only the requested objects, so unrelated ones cost nothing. It has no rigid body world, so
Blender's own simulation cannot move anything in it. Main thread only: creating or removing a scene
from a render's thread crashes Blender.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import animated_channels
from ..._bpy_helpers.modifiers import ACTIVE_CAMERA, FRAMING, cameras_of
from ..._bpy_helpers.names import metaball_family
from ..._model.spatial import Array
from .scene_drivers import drivers_redirected

_NAME = ".Velora stage"
_WITH_GEOMETRY = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD", "VOLUME"}
_WITH_GEOMETRY |= {"GPENCIL", "GREASEPENCIL"}
_HANDLERS = (
    "frame_change_pre",
    "frame_change_post",
    "depsgraph_update_pre",
    "depsgraph_update_post",
)


class TemporaryScene:
    def __init__(self, scene: Any, objects: list[bpy.types.Object], hides_some: bool) -> None:
        self._scene, self._objects = scene, objects
        self._is_all_listed = False if hides_some else None

    @property
    def depsgraph(self) -> Any:
        return self._scene.view_layers[0].depsgraph

    def go_to(self, frame: float) -> None:
        whole = math.floor(frame)
        with _handlers_off():
            self._scene.frame_set(whole, subframe=frame - whole)

    @contextmanager
    def running_simulation_zones(self, source: Any) -> Iterator[None]:
        """Let simulation zones advance as frames follow each other, as they do in playback.

        Only an active depsgraph runs them. That also writes animated values to the original
        objects, so it ends at the frame of `source`, whose values those had.
        """
        scene, context = self._scene, bpy.context
        scene.frame_start, scene.frame_end = source.frame_start, source.frame_end + 1
        self.go_to(source.frame_start)
        with _handlers_off(), context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            context.evaluated_depsgraph_get()
        try:
            yield
        finally:
            self.go_to(source.frame_current_final)

    def read(self, name: str, width: int) -> Array:
        """Return an evaluated vector or matrix property, one row per object and column-major."""
        depsgraph = self.depsgraph
        listed = depsgraph.view_layer_eval.objects
        if self._is_all_listed is None:
            self._is_all_listed = [obj.original for obj in listed] == self._objects
        if self._is_all_listed:
            values = np.empty((len(listed), width), dtype=np.float32)
            listed.foreach_get(name, values.ravel())
            return values
        # Disabled objects are missing from the view layer, so read the objects one by one.
        each = (getattr(obj.evaluated_get(depsgraph), name) for obj in self._objects)
        return np.array([np.ravel(value, order="F") for value in each]).reshape(-1, width)


@contextmanager
def temporary_scene(
    source: bpy.types.Scene, objects: list[bpy.types.Object]
) -> Iterator[TemporaryScene]:
    scene = bpy.data.scenes.new(_NAME)
    made: list[bpy.types.ID] = [scene]
    try:
        _copy_settings(source, scene)
        hidden, families = (
            [],
            (each for o in objects for each in metaball_family(o, source.objects)),
        )
        for obj in dict.fromkeys([*objects, *families]):
            scene.collection.objects.link(obj)
            if obj.hide_viewport or ("hide_viewport", 0) in animated_channels(obj):
                hidden.append(obj)
        if hidden:
            driver_owner = bpy.data.objects.new(_NAME, None)
            made.append(driver_owner)
            scene.collection.objects.link(driver_owner)
            _depend_on(driver_owner, hidden)
        with drivers_redirected(source, scene):
            yield TemporaryScene(scene, objects, bool(hidden))
    finally:
        bpy.data.batch_remove(made)


def _copy_settings(source: Any, scene: Any) -> None:
    """Copy what nodes can read from their scene."""
    for name in ("fps", "fps_base", *FRAMING):
        setattr(scene.render, name, getattr(source.render, name))
    # Blender evaluates a scene's camera, and all that it follows, whether or not it is used.
    nodes = (node for tree in bpy.data.node_groups for node in tree.nodes)
    is_used = any(node.bl_idname == ACTIVE_CAMERA for node in nodes)
    for frame, camera in cameras_of(source) if is_used else ():
        scene.camera = scene.timeline_markers.new("", frame=frame).camera = camera


@contextmanager
def _handlers_off() -> Iterator[None]:
    """Remove all frame-change and depsgraph handlers for the block.

    Velora's and the user's would mistake the temporary scene and its frame for the real ones.
    """
    lists = [getattr(bpy.app.handlers, name) for name in _HANDLERS]
    kept = [list(handlers) for handlers in lists]
    try:
        for handlers in lists:
            handlers.clear()
        yield
    finally:
        for handlers, functions in zip(lists, kept, strict=True):
            handlers[:] = functions


def _depend_on(driver_owner: Any, hidden: list[bpy.types.Object]) -> None:
    """Add a driver that depends on the hidden objects.

    Blender evaluates a disabled object only if a visible one depends on it.
    """
    driver = driver_owner.driver_add("empty_display_size").driver
    driver.type = "SUM"
    for obj in hidden:
        for bone in ("", *(obj.pose.bones.keys() if obj.pose else ())):
            variable = driver.variables.new()
            variable.type = "TRANSFORMS"
            variable.targets[0].id, variable.targets[0].bone_target = obj, bone
        # Reading `dimensions` adds a dependency on the geometry. It adds none for an object without
        # geometry.
        if obj.type in _WITH_GEOMETRY:
            target = driver.variables.new().targets[0]
            target.id, target.data_path = obj, "dimensions[0]"
