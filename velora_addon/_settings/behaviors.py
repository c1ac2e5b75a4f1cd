"""Water, wind, hulls, foils and vehicles in `obj.velora`. Enum items' numbers never change."""

import math
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty

from .common import KEYABLE, SETTING

ROLES = (
    ("NONE", "None", "It has no special part to play", "BLANK1", 0),
    ("WATER", "Water", "Dynamic bodies float on the top of its mesh", "MOD_OCEAN", 1),
    ("WIND", "Wind", "It blows along its Z axis, on every sail in the scene", "FORCE_WIND", 2),
    ("SAIL", "Sail", "Cloth that the air pushes, on the dynamic body above it", "MOD_CLOTH", 3),
    ("WING", "Wing", "A stiff foil in the air, on the dynamic body above it", "MOD_THICKNESS", 4),
    ("KEEL", "Keel or Rudder", "A foil in the water, on the dynamic body above it", "MOD_WAVE", 5),
    ("WHEEL", "Wheel", "It carries the vehicle that it is a child of", "MESH_TORUS", 6),
)
FOILS = ("SAIL", "WING", "KEEL")
FORWARDS = {
    "NEG_Y": (0, -1, 0),
    "POS_Y": (0, 1, 0),
    "NEG_X": (-1, 0, 0),
    "POS_X": (1, 0, 0),
    "NEG_Z": (0, 0, -1),
    "POS_Z": (0, 0, 1),
}
_FORWARDS = [
    (name, f"{'-' if name[0] == 'N' else '+'}{name[-1]}", "The front is along this axis", number)
    for number, name in enumerate(FORWARDS)
]
_DISPLACES = (
    ("SHAPE", "Its Shape", "What it collides with. An open boat displaces only its planks", 0),
    ("SEALED", "Sealed Hull", "Its shape with the hollows filled, as if no water could get in", 1),
    ("NONE", "Nothing", "It takes no notice of water", 2),
)
_SPANS = (
    ("AUTO", "Auto", "The upright side if it has one, and else the longer", 0),
    *((name, name, "This axis of the object", number) for number, name in enumerate("XYZ", 1)),
)
_STEERS = (
    ("AUTO", "Auto", "It steers if it is at the front", 0),
    ("FIXED", "Fixed", "It does not steer", 1),
    ("STEERED", "Steered", "It steers. At the back it turns the other way", 2),
)


def _number(name: str, description: str, default: float, **options: Any) -> Any:
    given = {"min": 0.0, **SETTING, **options}
    return FloatProperty(name=name, description=description, default=default, **given)


def _share(name: str, description: str, default: float, **options: Any) -> Any:
    return _number(name, description, default, **{"max": 1.0, "subtype": "FACTOR", **options})


class VeloraWater(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        density: _number(
            "Density",
            "In kilograms for each cubic metre: fresh water is 1000, and the sea 1025",
            1025.0,
            min=0.001,
            step=1000,
            precision=0,
        )
        current: FloatVectorProperty(
            name="Current",
            description="The water's velocity, along the world's axes",
            subtype="VELOCITY",
            unit="VELOCITY",
            **SETTING,
        )
        is_endless: BoolProperty(
            name="Endless",
            description="Go on beyond the mesh, level and bottomless. When off, the water ends "
            "at the mesh's outline, to within 1/256 of its width, and a flat mesh "
            "has no bottom",
            **SETTING,
        )


class VeloraWind(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        speed: _number(
            "Speed", "How fast the air moves. 8 m/s sails well", 8.0, unit="VELOCITY", **KEYABLE
        )
        gustiness: _share("Gusts", "The share by which the speed strays up and down", 0.0)


class VeloraHull(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        displaces: EnumProperty(
            name="Displaces", description="What keeps water out", items=_DISPLACES, **SETTING
        )
        linear_drag: _number(
            "Drag",
            "Slows it in water, as a rate for each second. A crate has 1, and a yacht 0.06",
            1.0,
        )
        angular_drag: _number(
            "Spin Drag", "Slows its turning in water, as a rate for each second", 1.0
        )
        heave_damping: _number(
            "Bob Damping", "Calms its rise and fall, as a rate for each second", 3.0
        )


class VeloraFoil(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        span: EnumProperty(
            name="Span",
            description="The direction of its mast or spar. Flow along that does nothing",
            items=_SPANS,
            **SETTING,
        )
        area_scale: _number(
            "Area", "Multiplies the area of its mesh. Key it to 0 to furl a sail", 1.0, **KEYABLE
        )


class VeloraWheel(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        steering: EnumProperty(
            name="Steering",
            description="Whether the vehicle's Steering turns this wheel",
            items=_STEERS,
            **SETTING,
        )
        is_driven: BoolProperty(
            name="Driven", description="The engine turns it", default=True, **SETTING
        )


class VeloraVehicle(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        enabled: BoolProperty(
            name="Vehicle", description="Ride on the children whose Role is Wheel", **SETTING
        )
        forward: EnumProperty(
            name="Front", description="The object's axis that leads", items=_FORWARDS, **SETTING
        )
        throttle: _share(
            "Throttle", "The share of its Acceleration. Below 0 it reverses", 0.0, min=-1, **KEYABLE
        )
        steering: _share(
            "Steering", "The share of its Lock: 1 is left, and -1 right", 0.0, min=-1, **KEYABLE
        )
        brake: _share("Brake", "The share of its Braking", 0.0, **KEYABLE)
        acceleration: _number(
            "Acceleration", "At full throttle from rest, for any mass", 4.0, unit="ACCELERATION"
        )
        top_speed: _number(
            "Top Speed", "The engine's push fades to nothing here", 40.0, min=1e-3, unit="VELOCITY"
        )
        braking: _number(
            "Braking",
            "At full brake, for any mass. Beyond Grip times gravity, the wheels lock",
            8.0,
            unit="ACCELERATION",
        )
        steering_lock: _number(
            "Lock",
            "How far the wheels turn at full steering",
            math.radians(32),
            max=math.radians(70),
            subtype="ANGLE",
        )
        grip: _number(
            "Grip", "A coefficient of friction: 1 on a dry road, and 0.1 on ice", 1.0, soft_max=2.0
        )
        travel: _number(
            "Travel", "How far a wheel moves up and down, as a ratio to its radius", 0.9, min=0.01
        )
        sag: _share(
            "Softness",
            "The share of the travel that its own weight takes up",
            0.33,
            min=0.02,
            max=0.9,
        )
        damping: _share("Damping", "The share of the damping that allows no bounce at all", 0.4)
        lean: _share(
            "Lean", "The share of its true lean in a corner. At 1 a tall car can roll over", 0.4
        )


GROUPS = {
    "water": VeloraWater,
    "wind": VeloraWind,
    "hull": VeloraHull,
    "foil": VeloraFoil,
    "wheel": VeloraWheel,
    "vehicle": VeloraVehicle,
}
