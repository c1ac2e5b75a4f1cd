"""The Walk button, and the panels of play mode and of characters."""

from typing import Any

import bpy

from .._model.clips import STATES
from .._reading.animation.clips import actions_of, armature_of
from .._settings.preferences import preference
from .._settings.presets import character_presets
from .._settings.scene import scene_settings
from .widgets import wide_column

_GROUPS = {
    "Size": ("radius", "height", "crouch_height"),
    "Speed": ("speed", "sprint_speed", "crouch_speed", "acceleration", "deceleration"),
    "Jump": ("jump_speed", "gravity_scale", "air_control", "jump_buffer", "coyote_time"),
    "Ground": ("step_height", "slope_limit", "snap_distance"),
    "Strength": ("mass", "use_push_limit", "push_strength", "reach", "throw_speed"),
}


def draw_play(layout: Any) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.3
    row.operator("velora.play", text="Walk", icon="ARMATURE_DATA").record = False
    row.operator("velora.play", text="Record", icon="REC").record = True


def draw_header_button(menu: Any, _context: Any) -> None:
    if preference("show_header_button"):
        menu.layout.operator("velora.play", icon="ARMATURE_DATA")


def draw_character(layout: Any, settings: Any) -> None:
    # Tells the operators below whose settings these are.
    layout.context_pointer_set("velora_character", settings)
    layout.menu("VELORA_MT_character_presets", icon="PRESET")
    is_object = isinstance(settings.id_data, bpy.types.Object)
    if is_object:
        layout.prop(settings, "forward")
    for title, names in _GROUPS.items():
        header, body = layout.panel(
            f"velora_{title}", default_closed=title in ("Ground", "Strength")
        )
        header.label(text=title)
        if body is None:
            continue
        column = wide_column(body)
        for name in names:
            if name != "push_strength" or settings.use_push_limit:
                column.prop(settings, name)
        if title == "Size" and is_object:
            body.context_pointer_set("velora_character", settings)
            body.operator("velora.fit_character")
    if is_object and armature_of(settings.id_data):
        _draw_actions(layout, settings)


def _draw_actions(layout: Any, settings: Any) -> None:
    header, body = layout.panel("velora_Animation")
    header.label(text="Animation")
    found = actions_of(settings.id_data) if body else {}
    for state in STATES if body else ():
        name, row = f"{state}_action", body.row()
        row.alert = bool(getattr(settings, name)) and state not in found
        row.prop(settings, name, placeholder=found[state].name if state in found else "None found")


class VELORA_MT_character_presets(bpy.types.Menu):
    bl_label = "Presets"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for name in character_presets():
            layout.operator("velora.apply_character_preset", text=name, translate=False).name = name
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("velora.save_character_preset", text="Save As...", icon="ADD")


def draw_play_settings(layout: Any, scene: Any) -> None:
    settings = scene_settings(scene)
    for name in ("view", "field_of_view", "boom_length", "fall_depth", "use_loop", "show_stats"):
        layout.prop(settings.play, name)
    layout.prop(settings, "use_scenery")


CLASSES = (VELORA_MT_character_presets,)
