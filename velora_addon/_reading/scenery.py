"""Finds the objects with no Type that bodies collide with."""

from typing import Any

import bpy

from .._settings.assemblies import compound_of, proxy_of
from .._settings.body import bodies_of, body_type, is_passable, role_of
from .._settings.ground import objects_in_render_layers
from .._settings.members import is_impact_cloud
from .._settings.scene import scene_settings
from . import checks
from .animation.motion import is_carried
from .bodies.characters import character_of
from .directing.trigger_actions import collectible_of
from .geometry.models import renders_a_mesh


def scenery_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Return the scenery: objects that render as a mesh, have no type, and belong to no body."""
    if not scene_settings(scene).use_scenery:
        return []
    return only_scenery(scene, objects_in_render_layers(scene))


def only_scenery(scene: bpy.types.Scene, objects: list[Any]) -> list[bpy.types.Object]:
    untyped = [obj for obj in objects if body_type(obj) == "NONE" and renders_a_mesh(obj)]
    proxies = set(map(proxy_of, bodies_of(scene))) if untyped else set()
    return [
        obj
        for obj in untyped
        if role_of(obj) == "NONE"
        and obj not in proxies
        and not is_impact_cloud(obj)
        and not is_passable(obj)
        and not collectible_of(obj)
        and not compound_of(obj)
        and not is_carried(obj)
        and not character_of(obj)
        and not checks.follows_simulated_armature(obj)
    ]
