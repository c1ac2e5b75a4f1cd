"""`scene.velora.overlay`. None of it changes a simulation."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty

from .common import SETTING


class VeloraOverlay(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        show_shapes: bool
        show_centers: bool
        show_contacts: bool
        show_velocities: bool
        show_paths: bool
        show_launch: bool
    else:
        show_shapes: BoolProperty(
            name="Shapes",
            description=(
                "Outline what really collides: green moves, blue rests, orange follows its "
                "animation, white is static and violet is a trigger"
            ),
            **SETTING,
        )
        show_centers: BoolProperty(
            name="Centers of Mass",
            description="Mark the point about which each dynamic body balances",
            **SETTING,
        )
        show_contacts: BoolProperty(
            name="Contacts",
            description="Mark where bodies push on each other, and in which direction. It is "
            "slow, since it runs the simulation a second time",
            **SETTING,
        )
        show_velocities: BoolProperty(
            name="Velocities",
            description="Draw an arrow to where each body would be in a quarter of a second",
            **SETTING,
        )
        show_paths: BoolProperty(
            name="Paths of Selected",
            description="Trace the centres of up to 500 selected bodies through the whole shot",
            **SETTING,
        )
        show_launch: BoolProperty(
            name="Launch of Selected",
            description="Draw the starting velocity and spin of the selected bodies as arrows",
            default=True,
            **SETTING,
        )
