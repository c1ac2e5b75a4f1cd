"""`obj.velora.direction` and `obj.velora.field`.

Files store an enum item's number, so the numbers here never change.
"""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from .common import KEYABLE, SETTING

_WAKE_WHEN = (
    ("TOUCHED", "Touched", "The trigger reaches this body, as when it sweeps through a wall", 0),
    ("ENTERED", "Tripped", "Another body enters the trigger. Static ones do not count", 1),
)


def is_trigger(_settings: object, obj: Any) -> bool:
    return bool(obj.is_property_set("velora", ghost=False) and obj.velora.type == "TRIGGER")


class VeloraDirection(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        follow_strength: float
        field_weight: float
        is_animated: bool
        is_frozen: bool
        use_return: bool
        return_frame: int
        return_duration: int
        wake_trigger: bpy.types.Object | None
        wake_when: str
    else:
        follow_strength: FloatProperty(
            name="Follow Animation",
            description=(
                "Pulls the body towards its own animation while it still collides, alike "
                "for any mass. At 0 it is free. Under Earth's gravity it hangs 27 cm "
                "below its animation at 0.1, and 2.7 mm at 1"
            ),
            min=0.0,
            max=1.0,
            subtype="FACTOR",
            **KEYABLE,
        )
        field_weight: FloatProperty(
            name="Force Fields",
            description="Multiplies the force of every field on this body. At 0 it feels none",
            default=1.0,
            min=0.0,
            soft_max=10.0,
            **KEYABLE,
        )
        is_animated: BoolProperty(
            name="Animated",
            description=(
                "Follow the object's animation while this is on, and leave with its speed. "
                "Key it to catch and release the body any number of times"
            ),
            **KEYABLE,
        )
        is_frozen: BoolProperty(
            name="Frozen",
            description="Stay in place while this is on, whatever hits the body. Key it to "
            "pause. It goes on from rest",
            **KEYABLE,
        )
        use_return: BoolProperty(
            name="Return",
            description="Leave the simulation at a frame, and ease back into its own animation",
            **SETTING,
        )
        return_frame: IntProperty(
            name="Return Frame",
            description="The last frame at which the body is simulated",
            default=100,
            **SETTING,
        )
        return_duration: IntProperty(
            name="Over Frames",
            description="How many frames it takes to get back to its animation",
            default=12,
            min=1,
            soft_max=100,
            **SETTING,
        )
        wake_trigger: PointerProperty(
            type=bpy.types.Object,
            name="Wait for Trigger",
            description="The body follows its animation, whatever hits it, until this Trigger "
            "wakes it. It then gets its Velocity and Spin",
            poll=is_trigger,
            **SETTING,
        )
        wake_when: EnumProperty(
            name="Wake When",
            description="What has to happen to the trigger for this body to wake",
            items=_WAKE_WHEN,
            **SETTING,
        )


class VeloraField(bpy.types.PropertyGroup):
    """How the object's force field acts on Velora's bodies. Particles and cloth ignore these."""

    if TYPE_CHECKING:
        weight: float
        match_rigid_bodies: bool
    else:
        weight: FloatProperty(
            name="Weight",
            description="Multiplies this field's effect on Velora's bodies. At 0 it has none",
            default=1.0,
            min=0.0,
            soft_max=1.0,
            **KEYABLE,
        )
        match_rigid_bodies: BoolProperty(
            name="Match Rigid Bodies",
            description=(
                "Act as on Blender's own rigid bodies: any push wakes a body, and "
                "Turbulence is half as strong. A Drag field's Quadratic is the linear "
                "term, and its Linear times the frame rate the quadratic one. Each "
                "counts up to 2"
            ),
            **SETTING,
        )
