"""Object > Velora."""

from typing import Any

import bpy

from .joint_panels import draw_joint_tools


class VELORA_MT_object(bpy.types.Menu):
    bl_label = "Velora"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_menu_enum("velora.set_type", "type", text="Set Type")
        layout.operator("velora.copy_settings", icon="COPYDOWN")
        layout.operator("velora.remove_settings", icon="X")
        layout.operator("velora.split_into_bodies", icon="MOD_EXPLODE")
        layout.operator("velora.emit", icon="PARTICLES")
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("velora.settle", icon="TRIA_DOWN_BAR")
        layout.operator("velora.add_trigger", icon="MESH_CUBE")
        layout.operator("velora.bake")
        layout.operator("velora.bake_to_keyframes", text="Convert to Plain Keys...")
        layout.operator("velora.find_impacts", text="Find Impacts...")
        layout.separator()
        layout.operator_menu_enum("velora.fracture", "pattern", icon="MOD_EXPLODE")
        layout.operator("velora.find_first_hit")
        layout.operator("velora.add_debris")
        layout.operator("velora.pieces_to_objects")
        layout.separator()
        draw_joint_tools(layout)
        layout.operator("velora.glue", icon="MOD_BUILD")
        layout.operator_menu_enum("velora.make_cable", "kind", icon="CURVE_BEZCURVE")
        layout.operator("velora.make_ragdoll", icon="ARMATURE_DATA")
        layout.operator("velora.make_vehicle", icon="AUTO")


def draw_object_menu(menu: Any, _context: Any) -> None:
    menu.layout.menu("VELORA_MT_object")


CLASSES = (VELORA_MT_object,)
