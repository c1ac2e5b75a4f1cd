"""`obj.velora.bonds`: what makes some of a glued object's bonds stronger than others."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import FloatProperty, FloatVectorProperty, IntProperty

from .common import SETTING
from .fracture import CHUNK_STRENGTH, GRAIN_STRENGTH, REINFORCEMENT


class VeloraBonds(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        factor: FloatProperty(
            name="Factor",
            description="Multiplies Strength, so that pieces can differ and still share its keys",
            default=1.0,
            min=1e-9,
            max=1e6,
            soft_max=2.0,
            **SETTING,
        )
        chunk: IntProperty(
            name="Chunk",
            description="Pieces with the same number hold together more firmly. 0 is none",
            min=0,
            **SETTING,
        )
        chunk_strength: FloatProperty(**CHUNK_STRENGTH, **SETTING)
        brick: IntProperty(
            name="Brick",
            description="Pieces with the same number are parts of one brick. 0 is none",
            min=0,
            **SETTING,
        )
        brick_strength: FloatProperty(
            name="Within Brick",
            description="Multiplies the strength of the bonds within a brick",
            default=10.0,
            min=1.0,
            max=1e9,
            soft_max=100.0,
            **SETTING,
        )
        grain: FloatVectorProperty(
            name="Grain",
            description="The direction of the fibres: a number for each local axis. All 0 is none",
            subtype="XYZ",
            min=-1.0,
            max=1.0,
            **SETTING,
        )
        grain_strength: FloatProperty(**GRAIN_STRENGTH, **SETTING)
        reinforcement: FloatProperty(**REINFORCEMENT, **SETTING)
        rebar_group: IntProperty(
            name="Rebar Group", description="Bars join only pieces of this number", min=0, **SETTING
        )
