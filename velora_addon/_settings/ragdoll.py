"""`obj.velora.ragdoll`, on an armature."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, IntProperty, PointerProperty, StringProperty

from .common import OVERRIDABLE, SETTING

# Of the records in JSON below, and of the constraints by which the preview holds bones.
RAGDOLL_VERSION = 1
DEFAULT_PRESET = "Human"


class VeloraRagdollRecord(bpy.types.PropertyGroup):
    """The add-on's own notes on an armature. They are saved, undone and duplicated with it."""

    if TYPE_CHECKING:
        version: int
        root: bpy.types.Object | None
        preset: str
        carriers: str
        is_held: bool
        muted: str
        channels: str
    else:
        version: IntProperty(**OVERRIDABLE)  # 0 while there is no ragdoll
        # One of the parts. It leads a copy of the armature that has none to those of the original.
        root: PointerProperty(type=bpy.types.Object, **OVERRIDABLE)
        # The one that it was fitted with, for Fit Again. Empty in older files.
        preset: StringProperty(**OVERRIDABLE)
        # For each bone that the ragdoll moves, the bone whose part carries it.
        carriers: StringProperty(**OVERRIDABLE)
        is_held: BoolProperty(**OVERRIDABLE)
        # The bones and names of the user's constraints that the preview or a bake has muted.
        muted: StringProperty(**OVERRIDABLE)
        # The user's values of the channels that a bake has keys on, by bone.
        channels: StringProperty(**OVERRIDABLE)


class VeloraRagdoll(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        start_frame: int
        stored: VeloraRagdollRecord
    else:
        start_frame: IntProperty(
            name="Goes Limp At",
            description="The last frame that is animated. The ragdoll takes its pose and speed",
            default=1,
            **SETTING,
        )
        stored: PointerProperty(type=VeloraRagdollRecord, options={"HIDDEN"}, **OVERRIDABLE)
