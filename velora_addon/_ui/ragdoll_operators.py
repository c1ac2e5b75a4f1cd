"""The operators that make and remove a ragdoll."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import IntProperty, StringProperty

from .._authoring.ragdoll import make_ragdoll, remove_ragdoll
from .._model.problems import RefusedError, count
from .._settings.members import is_ragdoll, ragdoll_of
from .._settings.presets import presets_in
from .._settings.ragdoll import DEFAULT_PRESET
from .actions import Action, Result


def _armature_of(obj: Any) -> Any:
    """Return the object if it is an armature, or else its ragdoll's or its deforming armature."""
    if obj is None or obj.type == "ARMATURE":
        return obj
    return ragdoll_of(obj) or obj.find_armature()


def _preset_names(_operator: object, _context: object, _text: str) -> list[str]:
    return list(presets_in("ragdolls"))


class VELORA_OT_make_ragdoll(Action, bpy.types.Operator):
    """Fit bodies and joints to the active armature. An earlier ragdoll of it is replaced"""

    bl_idname = "velora.make_ragdoll"
    bl_label = "Ragdoll from Armature"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        preset: str
        start_frame: int
    else:
        preset: StringProperty(
            name="Preset",
            description="Which bones get parts, and how far they bend",
            default=DEFAULT_PRESET,
            search=_preset_names,
        )
        start_frame: IntProperty(
            name="Goes Limp At",
            description="The last frame that is animated. The current frame unless given",
            options={"SKIP_SAVE"},
        )

    def run(self, context: Any) -> Result:
        armature = _armature_of(context.view_layer.objects.active)
        if armature is None:
            raise RefusedError("Make an armature the active object.")
        if not self.properties.is_property_set("start_frame"):
            self.start_frame = context.scene.frame_current
        parts = make_ragdoll(context.scene, armature, self.preset, self.start_frame)
        return self.done(f"Made a ragdoll of {count(len(parts), 'part')}")


class VELORA_OT_remove_ragdoll(Action, bpy.types.Operator):
    """Delete the active armature's ragdoll, and leave its bones as they were"""

    bl_idname = "velora.remove_ragdoll"
    bl_label = "Remove Ragdoll"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        armature = _armature_of(context.view_layer.objects.active)
        if armature is None or not is_ragdoll(armature):
            raise RefusedError("Make the armature of a ragdoll the active object.")
        remove_ragdoll(context.scene, armature)
        return self.done("Removed the ragdoll")


CLASSES = (VELORA_OT_make_ragdoll, VELORA_OT_remove_ragdoll)
