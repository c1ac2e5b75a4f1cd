"""Shows how far the preview is simulated: a bar in the timeline, and a notice in the viewport."""

from typing import Any

import blf
import bpy

from .._playback.session import is_playing, session_of
from .._reading.environment import frame_stretch
from .._settings.scene import is_baked, scene_settings
from .rectangles import fill_rectangle

_SIMULATED, _REMAINING = (0.2, 0.75, 0.65, 0.9), (0.2, 0.75, 0.65, 0.2)
_NOTICE = (1.0, 0.75, 0.2, 1.0)
# In pixels at a scale of 1. The bar lies above Blender's own, and the scroll bar.
_BAR_BOTTOM, _BAR_HEIGHT, _FONT, _MARGIN = 20, 4, 12, 20


def notice_of(scene: Any) -> str:
    session = session_of(scene)
    if is_playing() or is_baked(scene) or not session.is_behind(scene):
        return ""
    doing = session.reading_status.partition(",")[0]
    return f"Velora: these poses are out of date{f' ({doing})' if doing else ''}"


def simulated_frames(scene: Any) -> tuple[float, float, float] | None:
    """Return the first frame, the last that is simulated and the last of all, if it is live."""
    cache = session_of(scene).newest_cache
    if cache is None or is_baked(scene) or not scene_settings(scene).use_preview:
        return None
    clock, stretch = cache.clock, frame_stretch(scene)
    last = clock.first_frame + clock.frame_count
    return (
        clock.first_frame * stretch,
        min(clock.frame_at(cache.reached), last) * stretch,
        last * stretch,
    )


def draw_bar() -> None:
    context: Any = bpy.context
    if not context.space_data.show_cache or not (frames := simulated_frames(context.scene)):
        return
    first, reached, last = (
        context.region.view2d.view_to_region(f, 0, clip=False)[0] for f in frames
    )
    scale = context.preferences.system.ui_scale
    low, high = _BAR_BOTTOM * scale, (_BAR_BOTTOM + _BAR_HEIGHT) * scale
    fill_rectangle((first, low, reached, high), _SIMULATED)
    fill_rectangle((reached, low, last, high), _REMAINING)


def draw_notice() -> None:
    context: Any = bpy.context
    if text := notice_of(context.scene):
        scale = context.preferences.system.ui_scale
        blf.size(0, _FONT * scale)
        blf.color(0, *_NOTICE)
        blf.position(0, (context.region.width - blf.dimensions(0, text)[0]) / 2, _MARGIN * scale, 0)
        blf.draw(0, text)
