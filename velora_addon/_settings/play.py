"""`scene.velora.play`. Files store an enum item's number, so the numbers here never change."""

import math
from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty

from .common import SETTING

_VIEWS = (
    ("FIRST", "First Person", "Look through the character's eyes", 0),
    ("THIRD", "Third Person", "Follow the character from behind", 1),
)


class VeloraPlay(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        view: str
        field_of_view: float
        boom_length: float
        fall_depth: float
        use_loop: bool
        show_stats: bool
    else:
        view: EnumProperty(
            name="View", description="Where the camera is when play starts", items=_VIEWS, **SETTING
        )
        field_of_view: FloatProperty(
            name="Field of View",
            description="Across the longer side of the viewport",
            default=math.radians(90),
            min=math.radians(20),
            max=math.radians(130),
            subtype="ANGLE",
            step=100,
            **SETTING,
        )
        boom_length: FloatProperty(
            name="Distance (m)",
            description="From the character to the third-person camera, where no wall is between",
            default=4.0,
            min=0.001,
            max=1000.0,
            soft_max=20.0,
            **SETTING,
        )
        fall_depth: FloatProperty(
            name="Respawn (m)",
            description="Go back to the start after falling this far below the lowest object",
            default=10.0,
            min=0.0,
            max=100000.0,
            soft_max=100.0,
            step=100,
            **SETTING,
        )
        use_loop: BoolProperty(
            name="Loop Animation",
            description="Start the animation again after the last frame. When off, it stops there",
            default=True,
            **SETTING,
        )
        show_stats: BoolProperty(
            name="Show Figures",
            description="Show the speed over the ground, what you stand on and its slope, the "
            "last jump, and the triggers that you are in",
            default=True,
            **SETTING,
        )
