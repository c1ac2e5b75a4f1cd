"""`obj.velora.trigger`. Files store an enum item's number, so the numbers here never change."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty

from .common import SETTING
from .direction import is_trigger

_PLAYBACKS = (
    ("FORWARD", "Forward", "Play to the end. An animation that ends as it began can play again", 0),
    ("REVERSE", "Reverse", "Play back to the start", 1),
    ("TOGGLE", "Toggle", "Play the other way each time", 2),
    ("HOLD", "While Inside", "Play forward while something is inside, and back when it leaves", 3),
)


class VeloraTrigger(bpy.types.PropertyGroup):
    """What a Trigger does when the player enters it."""

    if TYPE_CHECKING:
        target: bpy.types.Object | None
        playback: str
        is_collectible: bool
        is_checkpoint: bool
        respawns: bool
        launch_speed: float
        weakening: float
        requires: bpy.types.Object | None
        reacts_to_bodies: bool
    else:
        target: PointerProperty(
            type=bpy.types.Object,
            name="Animate",
            description="An object with keys on its transform. It waits until a trigger plays it",
            **SETTING,
        )
        playback: EnumProperty(
            name="Play", description="How its animation is played", items=_PLAYBACKS, **SETTING
        )
        is_collectible: BoolProperty(
            name="Collect",
            description="The trigger and its children vanish when entered, as a coin or a key does",
            **SETTING,
        )
        is_checkpoint: BoolProperty(
            name="Checkpoint",
            description="From now on the player respawns on the floor under this trigger",
            **SETTING,
        )
        respawns: BoolProperty(
            name="Respawn",
            description="Send the player back to the start or the last checkpoint, as lava does",
            **SETTING,
        )
        weakening: FloatProperty(
            name="Weaken",
            description="The share of its strength that glue or a fracture loses inside this",
            min=0.0,
            max=1.0,
            precision=3,
            subtype="FACTOR",
            **SETTING,
        )
        launch_speed: FloatProperty(
            name="Launch (m/s)",
            description="Throw what enters along the trigger's own Z axis",
            min=0.0,
            soft_max=30.0,
            max=10_000.0,
            step=100,
            **SETTING,
        )
        requires: PointerProperty(
            type=bpy.types.Object,
            name="Requires",
            description="Do nothing until this other Trigger has been entered or collected",
            poll=lambda settings, obj: obj != settings.id_data and is_trigger(settings, obj),
            **SETTING,
        )
        reacts_to_bodies: BoolProperty(
            name="Bodies Too",
            description="Dynamic bodies set it off as the player does: a crate, a ball or a car",
            **SETTING,
        )
