"""`obj.velora.ragdoll`, on an armature."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, IntProperty, PointerProperty, StringProperty

from .common import OVERRIDABLE, SETTING

# The format version of the JSON records below, and of the preview's bone constraints.
RAGDOLL_VERSION = 1
DEFAULT_PRESET = "Human"


class VeloraRagdollRecord(bpy.types.PropertyGroup):
    """Internal state of an armature. It is saved, undone and duplicated with the armature."""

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
        # The root part. A duplicated armature with no parts of its own finds the original's through
        # it.
        root: PointerProperty(type=bpy.types.Object, **OVERRIDABLE)
        # The preset that it was fitted with, for Fit Again. Empty in older files.
        preset: StringProperty(**OVERRIDABLE)
        # JSON that maps each bone that the ragdoll moves to the bone of the part that moves it.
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
