"""The panels for what a simulation shows: its overlays and its output."""

from typing import Any

import bpy

from .._authoring.impacts import are_impacts_stale
from .._settings.scene import scene_settings
from .scene_panels import ScenePanel


def _draw_overlays(layout: Any, scene: Any, columns: int) -> None:
    settings = scene_settings(scene)
    flow = layout.grid_flow(columns=columns, align=True)
    for name in type(settings.overlay).__annotations__:
        flow.prop(settings.overlay, name)
    flow.prop(settings, "show_joints", text="Joints")


class VELORA_PT_scene_overlays(ScenePanel, bpy.types.Panel):
    bl_label = "Overlays"
    bl_parent_id = "VELORA_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        _draw_overlays(self.layout, context.scene, columns=1)


class VELORA_PT_viewport_overlays(bpy.types.Panel):
    bl_label = "Velora"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_parent_id = "VIEW3D_PT_overlay"

    def draw(self, context: Any) -> None:
        _draw_overlays(self.layout, context.scene, columns=2)


class VELORA_PT_output(ScenePanel, bpy.types.Panel):
    bl_label = "Impacts and Keyframes"
    bl_parent_id = "VELORA_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator("velora.find_impacts", text="Find Impacts...", icon="PARTICLES")
        if are_impacts_stale(context.scene):
            row = layout.row()
            row.alert = True
            row.label(text="The impacts are out of date", icon="ERROR")
        layout.operator("velora.add_debris", icon="OUTLINER_OB_VOLUME")
        layout.operator(
            "velora.bake_to_keyframes", text="Convert to Plain Keys...", icon="KEYINGSET"
        )


CLASSES = (
    VELORA_PT_scene_overlays,
    VELORA_PT_viewport_overlays,
    VELORA_PT_output,
)
