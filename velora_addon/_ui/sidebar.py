"""The Velora tab of the viewport's sidebar: the add-on's main tools, in the order of their use."""

from typing import Any

import bpy

from .._results import known_problems
from .._settings.body import body_settings, body_type, is_solid, role_of
from .._settings.members import cable_of, fracture_of, joint_type
from .body_panels import draw_ground_status, draw_material
from .play_operators import character_in
from .play_panels import draw_character, draw_play, draw_play_settings
from .scene_panels import draw_problems
from .widgets import draw_bake, settings_layout

_TYPE_BUTTONS = {"DYNAMIC": "Dynamic", "STATIC": "Static", "KINEMATIC": "Animated", "NONE": "None"}


def _draw_tool_settings(layout: Any, obj: Any) -> None:
    """Draw the settings that are changed first after Emit Selected, Make Cable or Fracture."""
    settings, column = body_settings(obj), layout.column(align=True)
    if settings.type == "EMITTER":
        column.prop(settings.emitter, "count")
        column.prop(settings.emitter, "start_frame", text="Frame Start")
        column.prop(settings.emitter, "end_frame")
    elif cable := cable_of(obj):
        column.prop(cable, "thickness")
        column.prop(cable, "stiffness")
    elif fracture := fracture_of(obj):
        has_size = fracture.pattern == "BRICKS" and fracture.use_brick_size
        if fracture.pattern != "POINTS" and not has_size:
            column.prop(fracture, "pieces")
        column.prop(settings, "glue_strength")


class _Sidebar:
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "Velora"


class VELORA_PT_home(_Sidebar, bpy.types.Panel):
    bl_label = "Selection"

    def draw(self, context: Any) -> None:
        layout, obj = settings_layout(self), context.object
        kind = body_type(obj) if obj else None
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.scale_y, grid.enabled = 1.2, bool(context.selected_objects)
        for name, label in _TYPE_BUTTONS.items():
            grid.operator("velora.set_type", text=label, depress=name == kind).type = name
        if obj is None or not context.selected_objects:
            layout.label(text="Select a mesh", icon="RESTRICT_SELECT_OFF")
            return
        if kind not in _TYPE_BUTTONS:
            layout.prop(body_settings(obj), "type")
        if kind in ("DYNAMIC", "STATIC", "KINEMATIC", "EMITTER"):
            draw_material(layout, body_settings(obj))
            column = layout.column(align=True)
            column.prop(body_settings(obj), "friction")
            column.prop(body_settings(obj), "restitution")
            _draw_tool_settings(layout, obj)
        elif kind == "NONE" and is_solid(obj):
            draw_ground_status(layout, context)
        if {kind, joint_type(obj), role_of(obj)} != {"NONE"}:
            layout.label(text="More in the Physics tab", icon="PHYSICS")


class VELORA_PT_tools(_Sidebar, bpy.types.Panel):
    bl_label = "Tools"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        column = layout.column(align=True)
        column.enabled = bool(context.selected_objects)
        column.operator_menu_enum("velora.fracture", "pattern", icon="MOD_EXPLODE")
        column.operator_menu_enum("velora.connect", "type", icon="RIGID_BODY_CONSTRAINT")
        column.operator_menu_enum("velora.make_cable", "kind", icon="CURVE_BEZCURVE")
        column.separator()
        column.operator("velora.emit", icon="PARTICLES")
        column.operator("velora.settle", icon="TRIA_DOWN_BAR")
        layout.menu("VELORA_MT_object", text="All Tools")


class VELORA_PT_simulation(_Sidebar, bpy.types.Panel):
    bl_label = "Simulation"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if context.scene.rigidbody_world and context.scene.rigidbody_world.enabled:
            layout.operator("velora.convert_rigid_bodies", icon="RIGID_BODY")
        draw_bake(layout, context)
        draw_play(layout)


class VELORA_PT_sidebar_problems(_Sidebar, bpy.types.Panel):
    bl_label = "Problems"

    def draw_header_preset(self, context: Any) -> None:
        layout: Any = self.layout
        if problems := known_problems(context.scene):
            layout.label(text=str(len(problems)), icon="ERROR")

    def draw(self, context: Any) -> None:
        draw_problems(self.layout, context)


class VELORA_PT_play(_Sidebar, bpy.types.Panel):
    bl_label = "Walk Settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        draw_play_settings(settings_layout(self), context.scene)


class VELORA_PT_player(_Sidebar, bpy.types.Panel):
    bl_label = "Character"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self), character_in(context)
        if isinstance(settings.id_data, bpy.types.Object):
            layout.label(text=settings.id_data.name, icon="ARMATURE_DATA", translate=False)
        else:
            layout.label(text="Starts at the 3D cursor", icon="CURSOR")
        draw_character(layout, settings)


CLASSES = (
    VELORA_PT_home,
    VELORA_PT_tools,
    VELORA_PT_simulation,
    VELORA_PT_sidebar_problems,
    VELORA_PT_play,
    VELORA_PT_player,
)
