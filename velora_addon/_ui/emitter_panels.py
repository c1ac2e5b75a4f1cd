"""The panels of an emitter. The bodies' mass, surface and layers use those of any body."""

from typing import Any

import bpy

from .._settings.body import body_settings
from .body_panels import BodySection, draw_launch
from .widgets import draw_frame_toggle, settings_layout, wide_column


class VELORA_PT_emission(BodySection, bpy.types.Panel):
    bl_label = "Emission"
    types = ("EMITTER",)

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self), body_settings(context.object).emitter
        for name in ("source_object", "source_collection", "count"):
            layout.prop(settings, name)
        column = layout.column(align=True)
        column.prop(settings, "start_frame", text="Frame Start")
        column.prop(settings, "end_frame")
        draw_frame_toggle(layout, "Lifetime", settings, "use_lifetime", "lifetime")
        layout.row().prop(settings, "emit_from", expand=True)
        if context.object.type == "EMPTY":
            layout.prop(context.object, "empty_display_type", text="Form")
            layout.prop(context.object, "empty_display_size", text="Size")
        column = wide_column(layout)
        for name in ("size_variation", "random_rotation", "seed"):
            column.prop(settings, name)


class VELORA_PT_emission_velocity(BodySection, bpy.types.Panel):
    bl_label = "Velocity"
    types = ("EMITTER",)

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self), body_settings(context.object)
        for name in ("speed", "spread", "inherit_velocity"):
            layout.prop(settings.emitter, name)
        draw_launch(layout, settings)
        column = wide_column(layout)
        column.prop(settings.emitter, "speed_variation")
        column.prop(settings.emitter, "random_spin")


CLASSES = (VELORA_PT_emission, VELORA_PT_emission_velocity)
