"""`obj.velora.emitter`. Files store an enum item's number, so the numbers here never change."""

import math
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from .common import SETTING

_PLACES = (
    ("VOLUME", "Volume", "Anywhere inside it, or on it if it has no inside", 0),
    ("SURFACE", "Surface", "Anywhere on its faces", 1),
)


def _factor(name: str, description: str, default: float = 0.0, most: float = 1.0) -> Any:
    limits: Any = {"default": default, "min": 0.0, "max": most, "subtype": "FACTOR"}
    return FloatProperty(name=name, description=description, **limits, **SETTING)


class VeloraEmitter(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        source_object: bpy.types.Object | None
        source_collection: bpy.types.Collection | None
        count: int
        start_frame: int
        end_frame: int
        use_lifetime: bool
        lifetime: int
        seed: int
        emit_from: str
        speed: float
        speed_variation: float
        spread: float
        inherit_velocity: float
        random_spin: float
        random_rotation: float
        size_variation: float
    else:
        source_object: PointerProperty(
            name="Object",
            description="The object to emit, with its modifiers and at its own scale. It may be "
            "hidden",
            type=bpy.types.Object,
            poll=lambda settings, obj: obj != settings.id_data,
            **SETTING,
        )
        source_collection: PointerProperty(
            name="Collection",
            description="Emit the objects of this collection, in equal numbers and random order",
            type=bpy.types.Collection,
            **SETTING,
        )
        count: IntProperty(
            name="Count",
            description="The number of bodies that it emits in all",
            default=100,
            min=0,
            soft_max=100_000,
            **SETTING,
        )
        start_frame: IntProperty(
            name="Start", description="The frame of the first birth", default=1, **SETTING
        )
        end_frame: IntProperty(
            name="End",
            description="The frame by which all are born, if there is room. Start gives one burst",
            default=50,
            **SETTING,
        )
        use_lifetime: BoolProperty(
            name="Lifetime", description="Remove each body some time after its birth", **SETTING
        )
        lifetime: IntProperty(
            name="Lifetime",
            description="For how many frames each body exists",
            default=50,
            min=1,
            **SETTING,
        )
        seed: IntProperty(
            name="Seed", description="Another number gives other places and sizes", min=0, **SETTING
        )
        emit_from: EnumProperty(
            name="From", description="Where bodies are born", items=_PLACES, **SETTING
        )
        speed: FloatProperty(
            name="Speed",
            description="Along the normal of a surface, or else along the emitter's own Z axis",
            unit="VELOCITY",
            min=-1e6,
            max=1e6,
            **SETTING,
        )
        speed_variation: _factor("Random Speed", "The most by which a body is slower, as a share")
        spread: FloatProperty(
            name="Spread",
            description="The widest angle by which a body's direction strays",
            subtype="ANGLE",
            min=0.0,
            max=math.pi,
            **SETTING,
        )
        inherit_velocity: _factor(
            "Inherit", "How much of the emitter's own velocity a body starts with", 1.0
        )
        random_spin: FloatProperty(
            name="Random Spin/s",
            description="The most turn in a second that is added, about a random axis",
            subtype="ANGLE",
            min=0.0,
            max=1e4,
            step=1000,
            **SETTING,
        )
        random_rotation: _factor(
            "Random Rotation", "At 0 each body is turned as its source is, and at 1 any way", 1.0
        )
        size_variation: _factor(
            "Random Size", "The most by which a body is smaller, as a share", most=0.99
        )
