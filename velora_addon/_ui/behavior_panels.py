"""The panels for water, wind, hulls, foils and vehicles."""

from typing import Any

import bpy

from .._settings.behaviors import FOILS, GROUPS
from .._settings.body import body_settings, role_of
from .._settings.members import is_vehicle
from .body_panels import BodyPanel, BodySection
from .widgets import draw_problems_of, settings_layout

_VEHICLE = (
    ("throttle", "steering", "brake"),
    ("forward",),
    ("acceleration", "top_speed", "braking", "steering_lock", "grip"),
    ("travel", "sag", "damping", "lean"),
)


def _draw_group(layout: Any, obj: Any, group: str) -> None:
    for name in GROUPS[group].__annotations__:
        layout.prop(getattr(body_settings(obj), group), name)


class VELORA_PT_body_role(BodyPanel, bpy.types.Panel):
    bl_label = "Role"
    bl_parent_id = "VELORA_PT_body"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and body_settings(obj).role != "NONE"

    def draw(self, context: Any) -> None:
        layout, obj = settings_layout(self, has_keys=True), context.object
        layout.prop(body_settings(obj), "role")
        if (role := role_of(obj)) != "NONE":
            _draw_group(layout, obj, "foil" if role in FOILS else role.lower())
            draw_problems_of(layout, context, obj, ("ERROR", "WARNING"))


class VELORA_PT_body_hull(BodySection, bpy.types.Panel):
    bl_label = "In Water"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        _draw_group(settings_layout(self), context.object, "hull")


class VELORA_PT_body_vehicle(BodySection, bpy.types.Panel):
    bl_label = "Vehicle"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(body_settings(context.object).vehicle, "enabled", text="")

    def draw(self, context: Any) -> None:
        layout, obj = settings_layout(self, has_keys=True), context.object
        layout.operator("velora.make_vehicle", icon="AUTO")
        if not is_vehicle(obj):
            return
        row = layout.row(align=True)
        row.operator("velora.play", text="Drive", icon="PLAY").record = False
        row.operator("velora.play", text="Record", icon="REC").record = True
        for names in _VEHICLE:
            column = layout.column(align=True)
            for name in names:
                column.prop(body_settings(obj).vehicle, name)


CLASSES = (
    VELORA_PT_body_role,
    VELORA_PT_body_hull,
    VELORA_PT_body_vehicle,
)
