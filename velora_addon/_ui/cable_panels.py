"""Make Cable, and a cable's panel."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty

from .._authoring.cable import make_cables
from .._model.problems import count
from .._settings.body import body_settings
from .actions import Action, Result
from .body_panels import BodySection
from .widgets import draw_unless_zero, settings_layout

_KINDS = (
    ("ROPE", "Rope", "Light, limp and rough"),
    ("CABLE", "Cable", "Steel wire, which is heavy and springy"),
    ("CHAIN", "Chain", "Steel links"),
)


class VELORA_OT_make_cable(Action, bpy.types.Operator):
    """Let the selected curves hang and bend. Each end holds on to what it touches, or stays put"""

    bl_idname = "velora.make_cable"
    bl_label = "Make Cable"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        kind: str
    else:
        kind: EnumProperty(name="Kind", description="What it is made of", items=_KINDS)

    def run(self, context: Any) -> Result:
        return self.done(f"Made {count(len(make_cables(context, self.kind)), self.kind.lower())}")


class VELORA_PT_cable(BodySection, bpy.types.Panel):
    bl_label = "Cable"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.object.type == "CURVE"

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(body_settings(context.object).cable, "enabled", text="")

    def draw(self, context: Any) -> None:
        layout, cable = settings_layout(self), body_settings(context.object).cable
        if not cable.enabled:
            layout.operator_menu_enum("velora.make_cable", "kind", icon="CURVE_BEZCURVE")
            return
        for end in ("start", "end"):
            layout.prop(cable, end)
            if getattr(cable, end) == "OBJECT":
                layout.prop(cable, f"{end}_object")
        for name in ("thickness", "stiffness", "keeps_shape", "damping"):
            layout.prop(cable, name)
        draw_unless_zero(layout, cable, "segments", "Automatic", 20)
        layout.prop(cable, "link_object")


CLASSES = (VELORA_OT_make_cable, VELORA_PT_cable)
