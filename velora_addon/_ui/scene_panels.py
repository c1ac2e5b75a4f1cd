"""The panels in the Scene tab."""

from typing import Any

import bpy

from .._results import known_problems
from .._settings.scene import is_baked, scene_settings
from .level_operators import draw_kept_file
from .play_panels import draw_play
from .preset_menus import VELORA_PT_quality_presets
from .widgets import draw_bake, draw_frame_toggle, draw_problem, settings_layout


class ScenePanel:
    bl_space_type: Any = "PROPERTIES"
    bl_region_type: Any = "WINDOW"
    bl_context = "scene"


class VELORA_PT_scene(ScenePanel, bpy.types.Panel):
    bl_label = "Velora"

    def draw(self, context: Any) -> None:
        layout, scene = settings_layout(self, has_keys=True), context.scene
        settings = scene_settings(scene)
        if scene.rigidbody_world and scene.rigidbody_world.enabled:
            layout.operator("velora.convert_rigid_bodies", icon="RIGID_BODY")
        draw_bake(layout, context)
        row = layout.row()
        row.active = not is_baked(scene)
        row.prop(settings, "use_preview")
        draw_frame_toggle(layout, "Start At", settings, "use_start_frame", "start_frame")
        layout.prop(settings, "time_scale")
        layout.prop(settings, "field_scale", text="Fields")
        layout.prop(settings, "untyped_meshes")
        draw_play(layout)


def draw_problems(layout: Any, context: Any) -> None:
    problems = known_problems(context.scene)
    if not problems:
        layout.label(text="None found", icon="CHECKMARK")
    for index, problem in enumerate(problems):
        others = len(problem.objects) - 1
        title = problem.objects[0] if problem.objects else "Scene"
        row = draw_problem(layout, context, problem, title + f" and {others} more" * (others > 0))
        if problem.objects:
            select = row.operator("velora.select_problem", text="", icon="RESTRICT_SELECT_OFF")
            select.index = index


class VELORA_PT_problems(ScenePanel, bpy.types.Panel):
    bl_label = "Problems"
    bl_parent_id = "VELORA_PT_scene"

    def draw(self, context: Any) -> None:
        draw_problems(self.layout, context)


class VELORA_PT_quality(ScenePanel, bpy.types.Panel):
    bl_label = "Quality"
    bl_parent_id = "VELORA_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, _context: Any) -> None:
        VELORA_PT_quality_presets.draw_button(self.layout)

    def draw(self, context: Any) -> None:
        layout = settings_layout(self)
        for name in ("step_rate", "solver_substeps", "use_subframe_keys"):
            layout.prop(scene_settings(context.scene), name)


class VELORA_PT_level(ScenePanel, bpy.types.Panel):
    bl_label = "Export and Import"
    bl_parent_id = "VELORA_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = settings_layout(self)
        for name in ("use_save_world", "is_game_level", "use_scenery"):
            layout.prop(scene_settings(context.scene), name)
        draw_kept_file(layout, context.scene)
        layout.operator("velora.export_world", text="Export World JSON...", icon="EXPORT")
        layout.operator("velora.export_gltf", text="Export glTF...", icon="EXPORT")
        layout.operator("velora.export_page", text="Export Web Page...", icon="EXPORT")
        layout.operator("velora.import_world", text="Import World JSON...", icon="IMPORT")


CLASSES = (VELORA_PT_scene, VELORA_PT_problems, VELORA_PT_quality, VELORA_PT_level)
