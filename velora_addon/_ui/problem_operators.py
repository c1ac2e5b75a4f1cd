"""The operators of the Problems panel, which select a problem's objects and apply its fix."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import IntProperty

from .._authoring.remedies import REMEDIES, apply_remedy
from .._model.problems import Problem, RefusedError, count
from .._playback.session import require_not_playing, session_of
from .._results import known_problems
from .actions import Action, Result


class _ProblemAction(Action):
    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(
            name="Problem", description="Its number in the Problems panel, from 0", min=0
        )


class VELORA_OT_select_problem(_ProblemAction, bpy.types.Operator):
    """Select the objects that have this problem"""

    bl_idname = "velora.select_problem"
    bl_label = "Select Objects"
    bl_options = {"INTERNAL", "UNDO"}

    def run(self, context: Any) -> Result:
        problems = known_problems(context.scene)[self.index : self.index + 1]
        names = {name for problem in problems for name in problem.objects}
        for obj in context.view_layer.objects:
            obj.select_set(obj.name_full in names)
            if obj.name_full in names:
                context.view_layer.objects.active = obj
        return {"FINISHED"}


class VELORA_OT_fix_problem(_ProblemAction, bpy.types.Operator):
    """Apply the fix for this problem to all the objects that have it"""

    bl_idname = "velora.fix_problem"
    bl_label = "Fix Problem"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        problems = known_problems(context.scene)[properties.index : properties.index + 1]
        return next((REMEDIES[p.remedy].description for p in problems if p.remedy in REMEDIES), "")

    def run(self, context: Any) -> Result:
        require_not_playing()
        problems = context.scene.velora.problems
        if self.index >= len(problems):
            found = f"the scene has {count(len(problems), 'problem')}, numbered from 0"
            raise RefusedError(f"There is no problem number {self.index}: {found}.")
        fixed = apply_remedy(context.scene, problems[self.index])
        session_of(context.scene).restart(context.scene)
        return self.done(f"Fixed {count(fixed, 'object') if fixed else 'the scene'}")


def draw_remedy(layout: Any, context: Any, problem: Problem) -> None:
    if remedy := REMEDIES.get(problem.remedy):
        button = layout.operator("velora.fix_problem", text=remedy.label, icon="TOOL_SETTINGS")
        button.index = known_problems(context.scene).index(problem)


CLASSES = (VELORA_OT_select_problem, VELORA_OT_fix_problem)
