"""Layout helpers that several panels share."""

import textwrap
from collections.abc import Collection
from typing import Any

from .._model.problems import Problem
from .._playback.session import session_of
from .._results import is_known_stale, known_problems
from .._settings.scene import is_baked, scene_settings
from .operators import VELORA_OT_bake
from .problem_operators import draw_remedy

_ICONS = {"ERROR": "CANCEL", "WARNING": "ERROR", "NOTICE": "INFO"}
# In pixels, at a UI scale of 1: the width of an average letter, and the margins of a box's text.
_LETTER_WIDTH, _MARGINS = 6.0, 60


def settings_layout(panel: Any, has_keys: bool = False) -> Any:
    """Return the panel's layout with split labels.

    `has_keys` adds the keyframe decorator column.
    """
    layout = panel.layout
    layout.use_property_split, layout.use_property_decorate = True, has_keys
    return layout


def wide_column(layout: Any) -> Any:
    """Return a column whose numbers hold their labels, for those too long to stand beside them."""
    column = layout.column(align=True)
    column.use_property_split = False
    return column


def draw_text(layout: Any, context: Any, text: str) -> Any:
    """Draw text as one label per wrapped line, since labels do not wrap by themselves."""
    width = context.region.width / (context.preferences.system.ui_scale or 1.0)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(16, int((width - _MARGINS) / _LETTER_WIDTH))):
        column.label(text=line)
    return column


def draw_problem(layout: Any, context: Any, problem: Problem, title: str) -> Any:
    """Draw a problem in a box, and return the title row, which has room for a button."""
    box = layout.box()
    row = box.row()
    row.alert = problem.severity == "ERROR"
    row.label(text=title, icon=_ICONS[problem.severity])
    draw_text(box, context, problem.cause)
    draw_text(box, context, problem.fix).active = False
    draw_remedy(box, context, problem)
    return row


def draw_problems_of(layout: Any, context: Any, obj: Any, among: Collection[str] = _ICONS) -> None:
    for problem in known_problems(context.scene):
        if obj.name_full in problem.objects and problem.severity in among:
            draw_problem(layout, context, problem, problem.severity.title())


def draw_bake(layout: Any, context: Any) -> None:
    scene, column = context.scene, layout.column()
    row = column.row(align=True)
    row.scale_y, row.enabled = 1.3, not VELORA_OT_bake.running
    is_run = is_baked(scene) and scene_settings(scene).stored.is_run
    label = "Bake Instead" if is_run else "Bake Again" if is_baked(scene) else "Bake Simulation"
    row.operator("velora.bake", text=label, icon="KEYINGSET")
    clear = row.row(align=True)
    clear.active = is_baked(scene)
    clear.operator("velora.clear_bake", text="Clear" if is_baked(scene) else "", icon="X")

    status = column.row()
    session = session_of(scene)
    cache = session.newest_cache
    if bake := VELORA_OT_bake.running:
        status.progress(factor=bake.progress, text=f"Baking: {bake.status} (Esc cancels)")
    elif is_known_stale(scene):
        status.alert = True
        status.label(text="The bake is out of date", icon="ERROR")
    elif is_run:
        status.label(text="Recorded run", icon="REC")
    elif is_baked(scene):
        status.label(text="Baked: needs no add-on", icon="CHECKMARK")
    elif not scene_settings(scene).use_preview:
        status.label(text="The live preview is off", icon="PAUSE")
    elif cache is None and session.is_behind(scene):
        status.label(text="Live, starting", icon="TIME")
    elif cache and (cache.movers or cache.instances.groups):
        clock = cache.clock
        frame = min(clock.frame_at(cache.reached), clock.first_frame + clock.frame_count)
        status.label(text=f"Live, to frame {frame:.0f}", icon="TIME")
        status.operator("velora.refresh", text="", icon="FILE_REFRESH", emboss=False)
    else:
        status.label(text="No dynamic bodies yet", icon="INFO")


def draw_frame_toggle(layout: Any, heading: str, group: Any, switch: str, frame: str) -> Any:
    """A checkbox and its frame, in one row."""
    row = layout.row(heading=heading)
    row.prop(group, switch, text="")
    value = row.row()
    value.active = getattr(group, switch)
    value.prop(group, frame, text="")
    return row


def draw_unless_zero(layout: Any, group: Any, name: str, at_zero: str, start: float) -> None:
    """Draw a number for which 0 has a meaning of its own, and say that meaning in its place.

    A click on it sets the number to `start`.
    """
    is_zero, row = not getattr(group, name), wide_column(layout).row(align=True)
    if is_zero:
        label = group.bl_rna.properties[name].name.partition(" (")[0]
        button = row.operator("velora.set_number", text=f"{label}: {at_zero}")
    else:
        row.prop(group, name)
        button = row.operator("velora.set_number", text="", icon="X")
    button.path, button.value = group.path_from_id(name), start if is_zero else 0


def draw_strengths(layout: Any, settings: Any) -> None:
    column = wide_column(layout)
    row = column.row(align=True)
    row.prop(settings, "glue_strength")
    row.prop_decorator(settings, "glue_strength")
    column.prop(settings, "glue_shear")
    draw_unless_zero(column, settings, "glue_compression", "No Limit", 10.0)
    column.prop(settings, "glue_toughness")
