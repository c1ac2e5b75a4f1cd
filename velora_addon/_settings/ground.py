"""Decides whether meshes with no Type are solid on the timeline.

The rule: they are, until the scene has a Static object. Bodies that got their Type in a release
without this rule switch it off, so a stored scene keeps its result.

A body's own children, proxy and Boolean cutters never count, nor does what an emitter copies.
"""

from collections.abc import Iterator
from typing import Any

import bpy

from .._bpy_helpers.curves import animated_channels
from .assemblies import compound_of, proxy_of
from .body import body_settings, body_type, has_settings, is_passable, role_of
from .ground_in_use import note_ground
from .scene import scene_settings

_FALLING = ("DYNAMIC", "EMITTER")


def objects_in_render_layers(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Return the objects of the collections that some view layer renders."""
    found: dict[int, bpy.types.Object] = {}
    layers = [layer.layer_collection for layer in scene.view_layers if layer.use]
    for layer in layers:
        if not layer.exclude and not layer.collection.hide_render:
            found |= {obj.session_uid: obj for obj in layer.collection.objects}
            layers.extend(layer.children)
    return list(found.values())


def ground_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Return the meshes with no Type that bodies collide with on the timeline."""
    ground = []
    if bodies := _bodies_on_untyped_ground(scene):
        helpers = {helper for body in bodies for helper in _helpers_of(body)}
        rendered = objects_in_render_layers(scene)
        ground = [obj for obj in rendered if _can_be_ground(obj) and obj not in helpers]
    note_ground(scene, ground)
    return ground


def _bodies_on_untyped_ground(scene: Any) -> list[Any]:
    """Return the objects that have a Type, or none if the scene ignores those that have not."""
    settings: Any = scene_settings(scene) if scene.is_property_set("velora", ghost=False) else None
    mode = settings.untyped_meshes if settings else "AUTO"
    if mode == "IGNORED" or (settings and not settings.use_scenery):
        return []
    is_chosen = bool(settings) and settings.is_property_set("untyped_meshes", ghost=False)
    bodies, has_falling = [], False
    for obj in filter(has_settings, scene.objects):
        own = body_settings(obj)
        if (kind := own.type) == "STATIC" and mode == "AUTO" and not compound_of(obj):
            return []
        if kind in _FALLING and not (is_chosen or own.stored.knows_ground):
            return []
        has_falling |= kind in _FALLING
        if kind != "NONE":
            bodies.append(obj)
    return bodies if has_falling else []


def _helpers_of(body: Any) -> Iterator[Any]:
    """Yield the objects that only give a body its shape, or that it makes copies of."""
    settings: Any = body_settings(body)
    yield proxy_of(body)
    yield from (each.object for each in body.modifiers if each.type == "BOOLEAN")
    if settings.type == "EMITTER":
        yield settings.emitter.source_object
        if collection := settings.emitter.source_collection:
            yield from collection.all_objects
    if settings.is_property_set("fracture", ghost=False):
        yield from (settings.fracture.points_object, settings.fracture.focus_object)
    if settings.is_property_set("cable", ghost=False):
        yield settings.cable.link_object


def _can_be_ground(obj: Any) -> bool:
    if obj.type != "MESH" or obj.hide_render or body_type(obj) != "NONE" or not obj.data.polygons:
        return False
    if ("hide_render", 0) in animated_channels(obj):
        return False  # or the result would depend on the frame at which the scene is read
    if obj.rigid_body and obj.rigid_body.type == "ACTIVE":
        return False  # Blender's own simulation moves it
    above = obj
    while above:
        if body_type(above) in (*_FALLING, "CHARACTER") or role_of(above) != "NONE":
            return False
        above = above.parent
    return not is_passable(obj)
