"""The operators that put bodies together: joints and glue."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, FloatProperty

from .._authoring.connect import JointOptions, chain, connect
from .._authoring.selection import glue, whole_bodies, whole_body
from .._authoring.tools import require_object_mode
from .._model.problems import count
from .._settings.body import GLUE_STRENGTH, body_settings, body_type
from .._settings.joint import JOINT_TYPES
from .._settings.members import joint_type
from .actions import Action, Result

_PIVOTS = (
    ("CONTACT", "Where They Meet", "Between the two bodies"),
    ("BODY", "Body", "At the origin of the body that is attached"),
    ("BASE", "Attached To", "At the origin of the body that it is attached to"),
    ("CURSOR", "3D Cursor", "At the 3D cursor"),
)
_AXES = (
    (
        "AUTO",
        "Auto",
        "Sliders and cones point at the body. Hinges are upright, or level in a chain",
    ),
    *((letter, letter, f"The world's {letter} axis") for letter in "XYZ"),
)


class _Joining(Action):
    bl_label: str
    bl_options: Any = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        type: str
        pivot: str
        axis: str
    else:
        type: EnumProperty(
            name="Joint",
            description="How the joined bodies may move",
            items=JOINT_TYPES[1:],
            default="BALL",
        )
        pivot: EnumProperty(name="Place", description="Where each joint is put", items=_PIVOTS)
        axis: EnumProperty(
            name="Axis", description="Which way each joint's axis points", items=_AXES
        )

    def join(self, context: Any, tool: Any) -> Result:
        require_object_mode(context, self.bl_label)
        objects, layer = whole_bodies(context.selected_editable_objects), context.view_layer
        untyped = sum(body_type(obj) == "NONE" for obj in objects)
        options = JointOptions(self.type, self.pivot, self.axis)
        made = tool(context.scene, objects, whole_body(layer.objects.active), options)
        layer.update()
        shown = [obj for obj in made if obj.visible_get()]
        for obj in (*context.selected_objects, *shown):
            obj.select_set(obj in shown)
        layer.objects.active = shown[-1] if shown else layer.objects.active
        note = f", and made {count(untyped, 'object')} Dynamic" if untyped else ""
        return self.done(f"Added {count(len(made), 'joint')}{note}")


class VELORA_OT_connect(_Joining, bpy.types.Operator):
    """Attach each selected mesh to the active one, or a single mesh to the world"""

    bl_idname = "velora.connect"
    bl_label = "Connect Selected"

    def run(self, context: Any) -> Result:
        return self.join(context, connect)


class VELORA_OT_chain(_Joining, bpy.types.Operator):
    """Attach each selected mesh to its nearest neighbour, outwards from the active one"""

    bl_idname = "velora.chain"
    bl_label = "Chain by Distance"

    def run(self, context: Any) -> Result:
        return self.join(context, chain)


class VELORA_OT_attach_to_world(Action, bpy.types.Operator):
    """Hold the joint's body to the world, in place of the body that is missing"""

    bl_idname = "velora.attach_to_world"
    bl_label = "Attach to World"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and joint_type(context.object) != "NONE"

    def run(self, context: Any) -> Result:
        body_settings(context.object).joint.base = None
        return {"FINISHED"}


class VELORA_OT_glue(Action, bpy.types.Operator):
    """Make the selected pieces dynamic, and bond them where they touch"""

    bl_idname = "velora.glue"
    bl_label = "Glue Selected"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        strength: float
    else:
        strength: FloatProperty(
            name="Strength (kPa)",
            description="Kilonewtons for each square metre of contact",
            default=GLUE_STRENGTH,
            min=1e-6,
            soft_min=1.0,
            step=1000,
        )

    def run(self, context: Any) -> Result:
        pieces = glue(self.strength, context.selected_editable_objects)
        return self.done(f"Glued {count(pieces, 'piece')}")


CLASSES = (VELORA_OT_connect, VELORA_OT_chain, VELORA_OT_attach_to_world, VELORA_OT_glue)
