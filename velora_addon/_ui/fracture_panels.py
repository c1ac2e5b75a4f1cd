"""The Fracture panel in the Physics tab."""

from typing import Any

import bpy

from .._authoring.rest_coordinates import sliding_materials
from .._channels import stored_pieces
from .._reading.fracture.sources import CUTTABLE, ROUGH_PATTERNS
from .._settings.body import body_settings
from .._settings.members import cable_of, fracture_of
from .body_panels import BodyPanel, BodySection
from .widgets import draw_strengths, draw_unless_zero, settings_layout, wide_column

_PATTERN_SETTINGS = {
    "CONCRETE": ("chips",),
    "WOOD": ("splinter_length",),
    "BRICKS": ("split_bricks",),
}


class VELORA_PT_body_fracture(BodySection, bpy.types.Panel):
    bl_label = "Fracture"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return super().poll(context) and obj.type in CUTTABLE and not cable_of(obj)

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(body_settings(context.object).fracture, "enabled", text="")

    def draw(self, context: Any) -> None:
        layout, obj = settings_layout(self), context.object
        if not (settings := fracture_of(obj)):
            layout.operator_menu_enum("velora.fracture", "pattern", icon="MOD_EXPLODE")
            return
        layout.prop(settings, "pattern")
        _draw_pattern(layout, settings)
        draw_unless_zero(layout, settings, "thickness", "Automatic", max(obj.dimensions) / 100)
        layout.prop(settings, "inner_material")
        layout.prop(settings, "show_cracks")
        if holder := stored_pieces.holder_of(obj):
            notes = stored_pieces.notes_of(holder)
            layout.label(
                text=f"Pieces: {notes['count']:,}. Bonds: {notes['bonds']:,}", icon="LINKED"
            )
        if sliding_materials(obj):
            layout.operator("velora.pin_textures", icon="TEXTURE")
        row = layout.row(align=True)
        row.operator("velora.add_debris", text="Dust and Grit")
        row.operator("velora.pieces_to_objects", text="To Objects")


def _draw_pattern(layout: Any, settings: Any) -> None:
    pattern = settings.pattern
    if pattern == "BRICKS":
        layout.prop(settings, "use_brick_size")
    column = layout.column(align=True)
    if pattern == "BRICKS" and settings.use_brick_size:
        column.prop(settings, "brick_length")
        column.prop(settings, "brick_height")
    else:
        column.prop(settings, "points_object" if pattern == "POINTS" else "pieces")
    column.prop(settings, "seed")
    if pattern == "WOOD":
        layout.prop(settings, "grain")
    column = wide_column(layout)
    for name in (*_PATTERN_SETTINGS.get(pattern, ()), *["roughness"] * (pattern in ROUGH_PATTERNS)):
        column.prop(settings, name)
    if pattern in ("BRICKS", "POINTS"):
        return
    layout.prop(settings, "focus")
    if settings.focus == "OBJECT":
        layout.prop(settings, "focus_object")
    elif settings.focus == "HIT":
        layout.operator("velora.find_first_hit", icon="VIEWZOOM")
    if settings.focus != "NONE":
        column = wide_column(layout)
        radius = max(settings.id_data.dimensions) / 4
        draw_unless_zero(column, settings, "focus_radius", "Automatic", radius)
        if pattern != "GLASS":
            column.prop(settings, "focus_share")


class VELORA_PT_body_fracture_strength(BodyPanel, bpy.types.Panel):
    bl_label = "Strength"
    bl_parent_id = "VELORA_PT_body_fracture"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and bool(fracture_of(context.object))

    def draw(self, context: Any) -> None:
        layout, obj = settings_layout(self, has_keys=True), context.object
        body, settings = body_settings(obj), fracture_of(obj)
        draw_strengths(layout.column(), body)
        layout.prop(settings, "reinforcement")
        if name := {"WOOD": "grain_strength", "BRICKS": "mortar_strength"}.get(settings.pattern):
            layout.prop(settings, name)
        row = layout.row(align=True)
        row.prop_search(
            settings, "strength_attribute", obj, "vertex_groups", results_are_suggestions=True
        )
        row.prop(settings, "invert_strength", text="", icon="ARROW_LEFTRIGHT")
        column = wide_column(layout)
        column.prop(settings, "chunks")
        if settings.chunks:
            column.prop(settings, "chunk_strength")
        layout.prop(body, "glue_to_static")


CLASSES = (VELORA_PT_body_fracture, VELORA_PT_body_fracture_strength)
