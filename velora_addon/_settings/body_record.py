"""`obj.velora.stored`."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import (
    BoolProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .common import OVERRIDABLE


class VeloraBodyRecord(bpy.types.PropertyGroup):
    """Internal state of an object. It is saved, undone and duplicated with the object."""

    if TYPE_CHECKING:
        version: int
        is_posed: bool
        is_baked: bool
        deltas: list[float]
        has_axis_angle: bool
        axis_angle: list[float]
        pose_target: Any
        keys_checksum: str
        moved_track: str
        blending: str
        knows_game_level: bool
        knows_ground: bool
        fitted_limits: list[float]
    else:
        version: IntProperty(**OVERRIDABLE)
        # Set only in autosaves of 0.2.0 and earlier, whose preview used the delta transform.
        is_posed: BoolProperty(**OVERRIDABLE)
        is_baked: BoolProperty(**OVERRIDABLE)
        # The user's delta location, Euler and quaternion, kept while `is_posed` or `is_baked`.
        deltas: FloatVectorProperty(size=10, **OVERRIDABLE)
        # The user's axis-angle rotation, kept while a bake has keys on it.
        has_axis_angle: BoolProperty(**OVERRIDABLE)
        axis_angle: FloatVectorProperty(size=4, **OVERRIDABLE)
        # The empty that holds the bake's keys, if the object itself cannot.
        pose_target: PointerProperty(type=bpy.types.Object, **OVERRIDABLE)
        # Identifies the bake, since baking another scene that shares the object can replace it.
        keys_checksum: StringProperty(**OVERRIDABLE)
        # The NLA track to which a bake moved the user's action.
        moved_track: StringProperty(**OVERRIDABLE)
        # How the user's action was blended with the NLA before the bake, as JSON.
        blending: StringProperty(**OVERRIDABLE)
        # False if its settings were last touched by a release that had no `is_game_level`.
        knows_game_level: BoolProperty(**OVERRIDABLE)
        # False if it got its Type in a release whose timeline ignored all meshes with no Type.
        knows_ground: BoolProperty(**OVERRIDABLE)
        # The break force and torque that Velora chose for its joint, to tell them from typed ones.
        fitted_limits: FloatVectorProperty(size=2, **OVERRIDABLE)
