"""Presets, and settings for a whole selection."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, FloatProperty, StringProperty

from .._authoring.selection import apply_material, copy_settings, remove_settings, set_type
from .._authoring.splitting import split_into_bodies
from .._model.problems import RefusedError, count
from .._settings import presets
from .._settings.body import body_settings, body_type
from .._settings.body_items import TYPES
from .._settings.scene import scene_settings
from .actions import Action, Dialog, Result

KINDS = {"MATERIAL": presets.MATERIALS, "QUALITY": presets.QUALITY}
_KIND_ITEMS = (
    ("MATERIAL", "Material", "The density and the surface of the selected bodies", 0),
    ("QUALITY", "Quality", "The scene's step rate, substeps and subframe keys", 1),
)


class VELORA_OT_set_type(Action, bpy.types.Operator):
    """Give every selected mesh this part in the simulation"""

    bl_idname = "velora.set_type"
    bl_label = "Set Velora Type"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        type: str
    else:
        type: EnumProperty(name="Type", description="Their part in the simulation", items=TYPES)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(item[2] for item in TYPES if item[0] == properties.type)

    def run(self, context: Any) -> Result:
        changed = set_type(self.type, context.selected_editable_objects)
        return self.done(f"Set the type of {count(changed, 'object')}")


class VELORA_OT_copy_settings(Action, bpy.types.Operator):
    """Give the selection the Velora settings of the active object, but not its keys or joint"""

    bl_idname = "velora.copy_settings"
    bl_label = "Copy Settings to Selected"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        copied = copy_settings(context.object, context.selected_editable_objects)
        return self.done(f"Copied the settings to {count(copied, 'object')}")


class VELORA_OT_remove_settings(Action, bpy.types.Operator):
    """Take the selected objects out of the simulation, and forget their Velora settings"""

    bl_idname = "velora.remove_settings"
    bl_label = "Remove from Selected"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        removed = remove_settings(context.selected_editable_objects)
        return self.done(f"Removed the settings of {count(removed, 'object')}")


class VELORA_OT_split_into_bodies(Action, bpy.types.Operator):
    """Apply the modifiers, and make each loose piece, such as an Array's copy, a body of its own"""

    bl_idname = "velora.split_into_bodies"
    bl_label = "Split into Bodies"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        return self.done(f"Split into {count(split_into_bodies(context), 'object')}")


class VELORA_OT_set_number(Action, bpy.types.Operator):
    """Switch between a number of your own and none"""

    bl_idname = "velora.set_number"
    bl_label = "Set Number"
    bl_options = {"UNDO", "INTERNAL"}

    if TYPE_CHECKING:
        path: str
        value: float
    else:
        path: StringProperty(
            name="Path", description="The data path of the active object's setting"
        )
        value: FloatProperty(name="Value", description="The number that the setting gets")

    def run(self, context: Any) -> Result:
        owner, _, name = self.path.rpartition(".")
        try:
            group = context.object.path_resolve(owner)
            setattr(group, name, type(getattr(group, name))(self.value))
        except (AttributeError, TypeError, ValueError) as error:
            raise RefusedError(f'The active object has no number "{self.path}" to set.') from error
        return {"FINISHED"}


class _PresetAction(Action):
    properties: Any
    if TYPE_CHECKING:
        kind: str
    else:
        kind: EnumProperty(
            name="Kind",
            description="Which settings the preset holds",
            items=_KIND_ITEMS,
            options={"HIDDEN"},
        )
        name: StringProperty(name="Name", description="The preset's name, as its menu shows it")


class VELORA_OT_apply_preset(_PresetAction, bpy.types.Operator):
    """Give the selected bodies this material, or the scene this quality"""

    bl_idname = "velora.apply_preset"
    bl_label = "Apply Preset"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Any) -> Result:
        name = self.properties.name
        if self.kind == "QUALITY":
            presets.apply_preset(name, scene_settings(context.scene), presets.QUALITY)
            return self.done(f"The quality is now {name}")
        objects = {*context.selected_editable_objects, context.object} - {None}
        return self.done(f"Made {count(apply_material(name, objects), 'object')} of {name}")


class VELORA_OT_save_preset(Dialog, _PresetAction, bpy.types.Operator):
    """Keep these settings as a preset of your own, for every file"""

    bl_idname = "velora.save_preset"
    bl_label = "Save Preset"
    bl_options = {"INTERNAL"}

    def run(self, context: Any) -> Result:
        obj, is_material = context.object, self.kind == "MATERIAL"
        if is_material and (obj is None or body_type(obj) == "NONE"):
            raise RefusedError("The active object has no Velora type, and so no material to save.")
        settings = body_settings(obj) if is_material else scene_settings(context.scene)
        path = presets.save_preset(self.properties.name, settings, KINDS[self.kind])
        return self.done(f"Wrote {path}")


class VELORA_OT_remove_preset(_PresetAction, bpy.types.Operator):
    """Delete this preset of your own from the disk"""

    bl_idname = "velora.remove_preset"
    bl_label = "Remove Preset"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> Result:
        return context.window_manager.invoke_confirm(self, event)  # type: ignore[no-any-return]

    def run(self, context: Any) -> Result:
        presets.remove_preset(self.properties.name, KINDS[self.kind])
        return self.done(f"Removed {self.properties.name}")


CLASSES = (
    VELORA_OT_set_type,
    VELORA_OT_copy_settings,
    VELORA_OT_remove_settings,
    VELORA_OT_split_into_bodies,
    VELORA_OT_set_number,
    VELORA_OT_apply_preset,
    VELORA_OT_save_preset,
    VELORA_OT_remove_preset,
)
