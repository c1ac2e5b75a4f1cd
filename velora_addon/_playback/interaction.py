"""Tells the user's own frame changes, which need not wait for their poses, from all others."""

from types import FrameType
from typing import Any

import bpy

# Blender's simulations take a step at each new frame, and would keep a collider that was late.
_SIMULATIONS = {"CLOTH", "SOFT_BODY", "FLUID", "DYNAMIC_PAINT", "PARTICLE_SYSTEM"}
_NAVIGATING = ("ANIM_OT", "VIEW2D_OT", "VIEW3D_OT", "SCREEN_OT")


def modal_operators(manager: Any) -> list[str]:
    return [each.bl_idname for window in manager.windows for each in window.modal_operators]


def is_by_hand(handler: FrameType) -> bool:
    """Whether the user scrubs, jumps or plays. `handler` is the frame-change handler's own frame.

    A script is on the stack below it. An operator that steps through frames, such as a viewport
    render or an exporter, has an editor in its context, which Blender's event loop has not.
    """
    context: Any = bpy.context
    manager, screen = context.window_manager, context.screen
    if bpy.app.background or handler.f_back or screen is None or manager.is_interface_locked:
        return False
    if not all(name.startswith(_NAVIGATING) for name in modal_operators(manager)):
        return False
    return bool(screen.is_animation_playing or screen.is_scrubbing or context.area is None)


def has_own_simulations(scene: Any) -> bool:
    world = scene.rigidbody_world
    modifiers = (each for obj in scene.objects for each in obj.modifiers if each.show_viewport)
    return bool(world and world.enabled) or any(
        each.type in _SIMULATIONS or (each.type == "NODES" and len(each.bakes))
        for each in modifiers
    )
