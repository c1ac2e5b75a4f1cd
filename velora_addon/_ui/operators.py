"""Bake, Clear Bake, converting and refreshing: the operators on a whole scene."""

from typing import Any

import bpy

from .._baking.baker import bake_task, clear_bake
from .._convert.rigid_bodies import convert_rigid_bodies
from .._model.problems import Problem, count
from .._model.tasks import Task
from .._playback.session import session_of
from .actions import Action, Result, TaskJob


class VELORA_OT_bake(TaskJob, bpy.types.Operator):
    """Simulate the whole frame range into keyframes, which play without Velora"""

    bl_idname = "velora.bake"
    bl_label = "Bake Simulation"
    bl_options = {"REGISTER", "UNDO"}
    doing = "baking"

    def task(self, context: Any) -> Task[tuple[int, list[Problem]]]:
        return bake_task(context.scene)

    def conclude(self, result: tuple[int, list[Problem]]) -> Result:
        bodies, problems = result
        return self.done(f"Baked {count(bodies, 'body')}", problems)


class VELORA_OT_clear_bake(Action, bpy.types.Operator):
    """Remove the baked keyframes, put your own animation back and return to the live preview"""

    bl_idname = "velora.clear_bake"
    bl_label = "Clear Bake"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        cleared, problems = clear_bake(context.scene)
        return self.done(f"Cleared the bake of {count(cleared, 'object')}", problems)


class VELORA_OT_convert_rigid_bodies(Action, bpy.types.Operator):
    """Take over Blender's rigid bodies. Their simulation is switched off and its settings kept"""

    bl_idname = "velora.convert_rigid_bodies"
    bl_label = "Convert Rigid Bodies"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        conversion = convert_rigid_bodies(context.scene)
        joints = f" and {count(conversion.joints, 'constraint')}" if conversion.joints else ""
        summary = f"Converted {count(conversion.count, 'object')}{joints}"
        return self.done(summary, conversion.problems)


class VELORA_OT_refresh(Action, bpy.types.Operator):
    """Read the scene and simulate it again, after a change that Velora cannot see"""

    bl_idname = "velora.refresh"
    bl_label = "Refresh Preview"

    def run(self, context: Any) -> Result:
        session_of(context.scene).restart(context.scene)
        return {"FINISHED"}


CLASSES = (
    VELORA_OT_bake,
    VELORA_OT_clear_bake,
    VELORA_OT_convert_rigid_bodies,
    VELORA_OT_refresh,
)
