"""The draw handlers for the overlays, for joints and for scripts' drawings."""

from typing import Any

import bpy

from .. import _runtime
from .._playback.session import is_playing, session_of
from . import crack_overlay, data_requests, drawing, joint_overlay, scene_overlays

_handles = _runtime.per_registration(list[object])


def install() -> None:
    for draw in () if bpy.app.background else (joint_overlay.draw, _draw):
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_VIEW"))


def remove() -> None:
    for handle in _handles:
        bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
    data_requests.stop()


def _draw() -> None:
    context: Any = bpy.context
    every = list(drawing.shown)
    # A scene with no bodies has no digest.
    if (
        context.space_data.overlay.show_overlays
        and session_of(context.scene).digest
        and not is_playing()
    ):
        every += scene_overlays.drawings_of(
            context.scene, lambda: context.selected_objects
        ).values()
    if context.space_data.overlay.show_overlays:
        crack_overlay.draw(context)
    for each in every:
        each._draw()
