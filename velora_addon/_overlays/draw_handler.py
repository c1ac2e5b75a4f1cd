"""The draw handlers for the overlays, for joints and for scripts' drawings."""

from typing import Any

import bpy

from .. import _runtime
from .._playback.session import is_playing, session_of
from . import crack_overlay, data_requests, drawing, joint_overlay, progress_overlay, scene_overlays

_handles = _runtime.per_registration(list[tuple[Any, object]])


def install() -> None:
    viewport, timeline = bpy.types.SpaceView3D, bpy.types.SpaceDopeSheetEditor
    handlers: tuple[tuple[Any, Any, str], ...] = (
        (viewport, joint_overlay.draw, "POST_VIEW"),
        (viewport, _draw, "POST_VIEW"),
        (viewport, progress_overlay.draw_notice, "POST_PIXEL"),
        (timeline, progress_overlay.draw_bar, "POST_PIXEL"),
    )
    for space, draw, stage in () if bpy.app.background else handlers:
        _handles.append((space, space.draw_handler_add(draw, (), "WINDOW", stage)))


def remove() -> None:
    for space, handle in _handles:
        space.draw_handler_remove(handle, "WINDOW")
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
