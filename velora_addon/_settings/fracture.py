"""`obj.velora.fracture`. Files store an enum item's number, so the numbers here never change."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .._model.fracture import MAX_PIECES
from .common import OVERRIDABLE, SETTING

PATTERNS = (
    (
        "CONCRETE",
        "Concrete",
        "Uneven lumps, and small chips where cracks meet",
        "MESH_ICOSPHERE",
        0,
    ),
    ("GLASS", "Glass", "Shards that run out from one point", "FREEZE", 1),
    ("WOOD", "Wood", "Long splinters along the grain", "ALIGN_JUSTIFY", 2),
    (
        "BRICKS",
        "Bricks",
        "Level courses of bricks that follow walls around corners, with weak "
        "mortar. Courses are whole, so the count can be a third off",
        "MOD_BUILD",
        3,
    ),
    ("POINTS", "Points", "A piece around each point of another object", "POINTCLOUD_DATA", 4),
)
_FOCUSES = (
    ("NONE", "Nothing", "Pieces are alike everywhere. Glass cracks from its middle", 0),
    ("OBJECT", "Object", "Pieces are smaller near another object's origin", 1),
    ("HIT", "First Hit", "Pieces are smaller where Find First Hit saw it struck", 2),
)
_GRAINS = (
    ("AUTO", "Longest Side", "Along the longest side of the mesh", 0),
    ("X", "X", "Along the object's X axis", 1),
    ("Y", "Y", "Along the object's Y axis", 2),
    ("Z", "Z", "Along the object's Z axis", 3),
)
PIECES: dict[str, Any] = {
    "name": "Pieces",
    "description": f"The number of pieces to aim for, up to {MAX_PIECES:,}. Loose parts add more",
    "default": 50,
    "min": 1,
    "soft_min": 2,
    "soft_max": 2000,
}
SEED: dict[str, Any] = {
    "name": "Seed",
    "description": "Another number gives other cracks",
    "min": 0,
}
REINFORCEMENT: dict[str, Any] = {
    "name": "Rebar (kPa)",
    "description": "Unseen bars across the largest bonds, which hold cracked parts together. They "
    "bend at 0.3 of this stress, and tear at the whole. Try 500",
    "min": 0.0,
    "max": 1e9,
    "step": 1000,
    "precision": 1,
}


def _ratio(name: str, description: str, default: float, most: float) -> dict[str, Any]:
    limits = {"default": default, "min": 1.0, "max": most, "step": 50}
    return {"name": name, "description": description, **limits}


GRAIN_STRENGTH = _ratio("Along Grain", "Multiplies the strength of wood along its grain", 10.0, 1e3)
CHUNK_STRENGTH = _ratio(
    "Within Chunks", "Multiplies the strength of the bonds within a chunk", 5.0, 1e4
)


def _fraction(name: str, description: str, default: float, most: float = 1.0) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=0.0,
        max=most,
        subtype="FACTOR",
        **SETTING,
    )


def _length(name: str, description: str, default: float = 0.0, least: float = 0.0) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=least,
        max=1e5,
        precision=3,
        step=1,
        subtype="DISTANCE",
        **SETTING,
    )


def _other_object(name: str, description: str) -> Any:
    return PointerProperty(
        name=name,
        description=description,
        type=bpy.types.Object,
        poll=lambda settings, obj: obj != settings.id_data and obj.name[0] != ".",
        **SETTING,
    )


class VeloraFractureRecord(bpy.types.PropertyGroup):
    """Where an object's pieces are stored."""

    if TYPE_CHECKING:
        holder: Any
        key: str
    else:
        holder: PointerProperty(type=bpy.types.Object, **OVERRIDABLE)  # it is in no scene
        key: StringProperty(**OVERRIDABLE)  # finds the holder again after an undo


class VeloraFracture(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        enabled: BoolProperty(
            name="Fracture", description="Cut it into pieces that hold until they break", **SETTING
        )
        pattern: EnumProperty(
            name="Pattern", description="The shapes of the pieces", items=PATTERNS, **SETTING
        )
        pieces: IntProperty(**PIECES, **SETTING)
        seed: IntProperty(**SEED, **SETTING)
        inner_material: PointerProperty(
            name="Inside",
            description="The material of the faces that the cuts make. If empty, the first slot's, "
            "with the mean color of each image in its place",
            type=bpy.types.Material,
            **SETTING,
        )
        roughness: _fraction(
            "Roughness",
            "How jagged the cracks are. At 0 they are flat, and the mesh is lighter. "
            "It applies to Concrete, Wood and Points",
            0.5,
        )
        thickness: _length(
            "Thickness",
            "Make every open surface a wall this thick, behind its faces. At 0, holes are filled "
            "and only sheets get a thickness",
        )
        chips: _fraction("Chips", "The share of the pieces that are small chips", 0.2, 0.5)
        grain: EnumProperty(
            name="Grain", description="The direction of the fibres", items=_GRAINS, **SETTING
        )
        splinter_length: FloatProperty(
            **_ratio("Splinter Length", "The ratio of a splinter's length to its width", 8.0, 50.0),
            **SETTING,
        )
        use_brick_size: BoolProperty(
            name="Set Brick Size", description="Give the bricks' size instead of a count", **SETTING
        )
        brick_length: _length("Length", "A brick's length, with its mortar", 0.225, 1e-4)
        brick_height: _length("Height", "A brick's height, with its mortar", 0.075, 1e-4)
        split_bricks: _fraction(
            "Split Bricks", "The share of the bricks that can break in two", 0.1
        )
        points_object: _other_object(
            "Points",
            "A mesh or a point cloud, with a vertex or a point in the middle of each "
            "piece. Points from Geometry Nodes need Blender 4.5, or Points to "
            "Vertices",
        )
        focus: EnumProperty(
            name="Smaller Near", description="Where pieces are smaller", items=_FOCUSES, **SETTING
        )
        focus_object: _other_object("Object", "Pieces are smaller near this object's origin")
        has_hit: BoolProperty(name="Hit Found", description="Whether Hit has been set", **SETTING)
        hit: FloatVectorProperty(
            name="Hit",
            description="Where the object is first struck, in its own space",
            subtype="TRANSLATION",
            min=-1e9,
            max=1e9,
            **SETTING,
        )
        focus_radius: _length("Radius", "How far the small pieces reach. At 0 it suits the object")
        focus_share: _fraction("Share", "The share of the pieces that gather there", 0.5, 0.95)
        strength_attribute: StringProperty(
            name="Painted",
            description="A vertex group or an attribute. Its value at the nearest point of the "
            "surface multiplies a bond's strength",
            **SETTING,
        )
        invert_strength: BoolProperty(
            name="Invert", description="Make the painted parts weak, and the rest strong", **SETTING
        )
        grain_strength: FloatProperty(**GRAIN_STRENGTH, **SETTING)
        mortar_strength: _fraction(
            "Mortar",
            "The strength of mortar, over that of a brick. Mortar also holds the "
            "bricks to other objects",
            0.1,
        )
        chunks: IntProperty(
            name="Chunks",
            description="The number of groups that break off whole, and can break again later",
            min=0,
            max=MAX_PIECES,
            soft_max=50,
            **SETTING,
        )
        chunk_strength: FloatProperty(**CHUNK_STRENGTH, **SETTING)
        reinforcement: FloatProperty(**REINFORCEMENT, **SETTING)
        show_cracks: BoolProperty(
            name="Show Cracks",
            description="Outline the pieces at the first frame, while the object is selected",
            default=True,
            options=set(),
            **OVERRIDABLE,
        )
        stored: PointerProperty(type=VeloraFractureRecord, options={"HIDDEN"}, **OVERRIDABLE)
