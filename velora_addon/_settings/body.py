"""`obj.velora`."""

from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .behaviors import (
    ROLES,
    VeloraFoil,
    VeloraHull,
    VeloraVehicle,
    VeloraWater,
    VeloraWheel,
    VeloraWind,
)
from .body_items import CENTERS, INERTIAS, INSTANCES, MESH_SOURCES, PARTS, SHAPES, TYPES
from .body_record import VeloraBodyRecord
from .bonds import VeloraBonds
from .cable import VeloraCable
from .character import VeloraCharacter
from .common import KEYABLE, OVERRIDABLE, SETTING
from .direction import VeloraDirection, VeloraField
from .emitter import VeloraEmitter
from .fracture import VeloraFracture
from .ground_in_use import keep_wider_ground
from .joint import VeloraJoint
from .lifespan import drive_visibility
from .mass_defaults import start_mass
from .ragdoll import VeloraRagdoll
from .trigger import VeloraTrigger

LAYER_COUNT = 32
# The settings of a body that take keyframes. `Physics` and the engine use the same names.
LAYER_NAMES = ("layers", "collides_with")
SURFACE_NAMES = ("friction", "restitution", "surface_velocity", *LAYER_NAMES)
KEYED_NAMES = (*SURFACE_NAMES, "mass", "drag", "angular_drag", "gravity_scale", "glue_strength")
GLUE_STRENGTH = 3000.0  # in kilopascals, about that of concrete
MAY_BE_PASSABLE = ("NONE", "STATIC", "KINEMATIC")
HAVE_GEOMETRY = ("MESH", "CURVE", "SURFACE", "FONT", "META")
# The custom property of the collection through which an empty shows the bodies that it emits.
HOST_MARK = "velora_host"


def _type_assigned(settings: Any, context: object) -> None:
    """A new character gets a person's strength. A stored one that never had it set has no limit."""
    SETTING["update"](settings, context)
    settings.stored.knows_ground = True
    if settings.type == "STATIC":
        keep_wider_ground(settings.id_data)
    if settings.type == "CHARACTER" and not settings.character.is_property_set("use_push_limit"):
        settings.character.use_push_limit = True


def _use_mass_assigned(settings: Any, context: object) -> None:
    SETTING["update"](settings, context)
    start_mass(settings, context)


def _lifespan_assigned(settings: Any, context: object) -> None:
    SETTING["update"](settings, context)
    drive_visibility(settings.id_data)


_LIFESPAN = SETTING | {"update": _lifespan_assigned}


class VeloraBody(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        type: str
        shape: str
        parts: str
        proxy: bpy.types.Object | None
        instances: str
        mesh_source: str
        use_deform: bool
        is_solid: bool
        friction: float
        restitution: float
        rolling_resistance: float
        surface_velocity: tuple[float, float, float]
        density: float
        use_mass: bool
        mass: float
        center_of_mass: str
        inertia: str
        lock_location: tuple[bool, bool, bool]
        lock_rotation: tuple[bool, bool, bool]
        drag: float
        angular_drag: float
        gravity_scale: float
        initial_velocity: tuple[float, float, float]
        initial_spin: tuple[float, float, float]
        start_asleep: bool
        use_release: bool
        release_frame: int
        use_appear: bool
        appear_frame: int
        use_vanish: bool
        vanish_frame: int
        layers: list[bool]
        collides_with: list[bool]
        use_glue: bool
        glue_strength: float
        glue_shear: float
        glue_compression: float
        glue_toughness: float
        glue_gap: float
        glue_group: int
        glue_to_static: bool
        bone: str
        role: str
        water: Any
        wind: Any
        hull: Any
        foil: Any
        wheel: Any
        vehicle: Any
        character: VeloraCharacter
        direction: VeloraDirection
        bonds: Any
        cable: VeloraCable
        emitter: VeloraEmitter
        trigger: VeloraTrigger
        field: VeloraField
        fracture: Any
        joint: VeloraJoint
        ragdoll: VeloraRagdoll
        stored: VeloraBodyRecord
    else:
        type: EnumProperty(
            name="Type",
            description="The object's part in the simulation",
            items=TYPES,
            **SETTING | {"update": _type_assigned},
        )
        shape: EnumProperty(
            name="Shape", description="What the object collides with", items=SHAPES, **SETTING
        )
        parts: EnumProperty(
            name="Parts", description="What a compound is made of", items=PARTS, **SETTING
        )
        proxy: PointerProperty(
            name="Proxy",
            description=(
                "Collide with this object's mesh instead, and take the mass from it. A "
                "child counts where it stands; any other object's mesh is used in place "
                "of the body's own, so copies can share it. It may be hidden, and is "
                "never scenery"
            ),
            type=bpy.types.Object,
            poll=lambda settings, obj: obj != settings.id_data and is_solid(obj),
            **SETTING,
        )
        instances: EnumProperty(
            name="Instances",
            description="How the instances that Geometry Nodes give it are simulated",
            items=INSTANCES,
            **SETTING,
        )
        mesh_source: EnumProperty(
            name="Source",
            description="Which state of a mesh object gives the shape",
            items=MESH_SOURCES,
            **SETTING,
        )
        use_deform: BoolProperty(
            name="Deforming",
            description="Follow the mesh as it deforms. When off, the first frame's mesh collides",
            default=True,
            **SETTING,
        )
        is_solid: BoolProperty(
            name="Solid",
            description="When off, the player and all bodies pass through it, as through foliage",
            default=True,
            **SETTING,
        )
        friction: FloatProperty(
            name="Friction",
            description="A coefficient: 0 is ice and 1 rubber. A pair uses the geometric mean",
            default=0.5,
            min=0.0,
            soft_max=1.5,
            **KEYABLE,
        )
        restitution: FloatProperty(
            name="Bounce",
            description="The share of its speed kept in a bounce. Two surfaces use the larger",
            min=0.0,
            max=1.0,
            subtype="FACTOR",
            **KEYABLE,
        )
        rolling_resistance: FloatProperty(
            name="Roll Friction",
            description="A coefficient that brings a sphere, capsule, cylinder or cone to rest",
            default=0.02,
            min=0.0,
            soft_max=0.5,
            step=0.5,
            precision=3,
            **SETTING,
        )
        surface_velocity: FloatVectorProperty(
            name="Surface Velocity",
            description="Makes a conveyor: how the surface moves, along the object's own axes",
            subtype="VELOCITY",
            min=-1e6,
            max=1e6,
            **KEYABLE,
        )
        density: FloatProperty(
            name="Density (kg/m³)",
            description="In kilograms for each cubic metre: water is 1000",
            default=1000.0,
            min=0.0,
            soft_min=1.0,
            step=1000,
            precision=0,
            **SETTING,
        )
        use_mass: BoolProperty(
            name="Set Mass",
            description="Give the mass itself instead of a density",
            **SETTING | {"update": _use_mass_assigned},
        )
        mass: FloatProperty(
            name="Mass (kg)",
            description="In kilograms, whatever the scene's unit scale",
            default=1.0,
            min=0.0,
            soft_min=0.001,
            precision=3,
            **KEYABLE,
        )
        center_of_mass: EnumProperty(
            name="Center of Mass",
            description="The point that the body balances on and turns about",
            items=CENTERS,
            **SETTING,
        )
        inertia: EnumProperty(
            name="Inertia", description="How hard the body is to turn", items=INERTIAS, **SETTING
        )
        lock_location: BoolVectorProperty(
            name="Lock Location",
            description="Keep the center of mass from moving along these axes of the world",
            subtype="XYZ",
            **SETTING,
        )
        lock_rotation: BoolVectorProperty(
            name="Lock Rotation",
            description="Keep the body from turning about these axes of the world",
            subtype="XYZ",
            **SETTING,
        )
        drag: FloatProperty(
            name="Drag",
            description="Slows movement. At 1, a body loses 63% of its speed in a second",
            min=0.0,
            soft_max=10.0,
            precision=3,
            **KEYABLE,
        )
        angular_drag: FloatProperty(
            name="Spin Drag",
            description="Slows turning. At 1, a body loses 63% of its spin in a second",
            min=0.0,
            soft_max=10.0,
            precision=3,
            **KEYABLE,
        )
        gravity_scale: FloatProperty(
            name="Gravity",
            description="Multiplies the scene's gravity for this body. Negative values rise",
            default=1.0,
            soft_min=-2.0,
            soft_max=2.0,
            **KEYABLE,
        )
        initial_velocity: FloatVectorProperty(
            name="Velocity",
            description="Along the world's axes, given at the first frame or added at the release",
            subtype="VELOCITY",
            unit="VELOCITY",
            **SETTING,
        )
        initial_spin: FloatVectorProperty(
            name="Spin",
            description="Turn in a second about the world's axes, given like the velocity",
            subtype="XYZ",
            unit="ROTATION",
            step=1000,
            **SETTING,
        )
        start_asleep: BoolProperty(
            name="Start Asleep", description="Stay in place until something hits it", **SETTING
        )
        use_release: BoolProperty(
            name="Release",
            description="Follow the object's animation at first, then leave with its speed",
            **SETTING,
        )
        release_frame: IntProperty(
            name="Release Frame",
            description="The last frame at which the object follows its animation",
            default=1,
            **SETTING,
        )
        use_appear: BoolProperty(
            name="Appear", description="Be hidden, and touch nothing, until a frame", **_LIFESPAN
        )
        appear_frame: IntProperty(
            name="Appear Frame",
            description="The first frame at which the object is there",
            default=1,
            **_LIFESPAN,
        )
        use_vanish: BoolProperty(
            name="Vanish", description="Be hidden, and touch nothing, from a frame on", **_LIFESPAN
        )
        vanish_frame: IntProperty(
            name="Vanish Frame",
            description="The first frame at which the object is gone",
            default=100,
            **_LIFESPAN,
        )
        layers: BoolVectorProperty(
            name="Layers",
            description="The collision layers that the body is on",
            size=LAYER_COUNT,
            default=[layer == 0 for layer in range(LAYER_COUNT)],
            subtype="LAYER",
            **KEYABLE,
        )
        collides_with: BoolVectorProperty(
            name="Collides With",
            description="Two bodies collide if each is on a layer that the other has ticked here",
            size=LAYER_COUNT,
            default=[True] * LAYER_COUNT,
            subtype="LAYER",
            **KEYABLE,
        )
        use_glue: BoolProperty(
            name="Glue",
            description="Stick to the glued pieces that it touches, until a load breaks the bond",
            **SETTING,
        )
        glue_strength: FloatProperty(
            name="Strength (kPa)",
            description="Kilonewtons of pull for each square metre. Two pieces use the weaker",
            default=GLUE_STRENGTH,
            min=1e-6,
            soft_min=1.0,
            step=1000,
            precision=1,
            **KEYABLE,
        )
        glue_shear: FloatProperty(
            name="Shear (x Strength)",
            description="Multiplies Strength to give the strength in shear",
            default=1.0,
            min=0.001,
            max=1000.0,
            **SETTING,
        )
        glue_compression: FloatProperty(
            name="Compression (x Strength)",
            description="Multiplies Strength to give that under pressure. 0 is no limit",
            min=0.0,
            max=1000.0,
            step=100,
            **SETTING,
        )
        glue_toughness: FloatProperty(
            name="Toughness",
            description="As a ratio to concrete. With less, lighter blows make longer cracks",
            default=1.0,
            min=0.002,
            max=100.0,
            precision=3,
            **SETTING,
        )
        glue_gap: FloatProperty(
            name="Gap",
            description="The widest gap that glue bridges, up to a quarter of a piece's thickness",
            default=0.02,
            min=0.0,
            subtype="DISTANCE",
            **SETTING,
        )
        glue_group: IntProperty(
            name="Group", description="Pieces stick only to those of this number", min=0, **SETTING
        )
        glue_to_static: BoolProperty(
            name="Stick to Ground",
            description="Also stick to the Static and Animated bodies that it touches",
            default=True,
            **SETTING,
        )
        bone: StringProperty(
            name="Bone", description="The bone that this part of a ragdoll stands for", **SETTING
        )
        role: EnumProperty(
            name="Role",
            description="The part that an object with no Type plays",
            items=ROLES,
            **SETTING,
        )
        water: PointerProperty(type=VeloraWater, **OVERRIDABLE)
        wind: PointerProperty(type=VeloraWind, **OVERRIDABLE)
        hull: PointerProperty(type=VeloraHull, **OVERRIDABLE)
        foil: PointerProperty(type=VeloraFoil, **OVERRIDABLE)
        wheel: PointerProperty(type=VeloraWheel, **OVERRIDABLE)
        vehicle: PointerProperty(type=VeloraVehicle, **OVERRIDABLE)
        character: PointerProperty(type=VeloraCharacter, **OVERRIDABLE)
        direction: PointerProperty(type=VeloraDirection, **OVERRIDABLE)
        bonds: PointerProperty(type=VeloraBonds, **OVERRIDABLE)
        cable: PointerProperty(type=VeloraCable, **OVERRIDABLE)
        emitter: PointerProperty(type=VeloraEmitter, **OVERRIDABLE)
        trigger: PointerProperty(type=VeloraTrigger, **OVERRIDABLE)
        field: PointerProperty(type=VeloraField, **OVERRIDABLE)
        fracture: PointerProperty(type=VeloraFracture, **OVERRIDABLE)
        joint: PointerProperty(type=VeloraJoint, **OVERRIDABLE)
        ragdoll: PointerProperty(type=VeloraRagdoll, **OVERRIDABLE)
        stored: PointerProperty(type=VeloraBodyRecord, options={"HIDDEN"}, **OVERRIDABLE)


def body_settings(obj: bpy.types.Object) -> VeloraBody:
    return cast(VeloraBody, obj.velora)  # type: ignore[attr-defined]


def has_settings(obj: bpy.types.Object) -> bool:
    """Whether the object has settings. Reading `obj.velora` would create an empty group."""
    return obj.is_property_set("velora", ghost=False)


def body_type(obj: bpy.types.Object) -> str:
    return body_settings(obj).type if has_settings(obj) else "NONE"


def is_passable(obj: bpy.types.Object) -> bool:
    """Whether Solid is off, on a type of object that has that switch."""
    return (
        has_settings(obj) and not body_settings(obj).is_solid and body_type(obj) in MAY_BE_PASSABLE
    )


def role_of(obj: bpy.types.Object) -> str:
    """Return the object's Role, which applies only if it has no Type."""
    return body_settings(obj).role if has_settings(obj) and body_type(obj) == "NONE" else "NONE"


def is_instance(obj: bpy.types.Object) -> bool:
    """Whether the object is an empty that instances a collection."""
    is_set = obj.type == "EMPTY" and obj.instance_type == "COLLECTION"
    return is_set and bool(obj.instance_collection) and not has_host(obj)


def has_host(obj: Any) -> bool:
    """Whether it is an empty that instances a collection only to show what it emits."""
    return bool(obj.instance_collection) and HOST_MARK in obj.instance_collection


def is_solid(obj: bpy.types.Object) -> bool:
    """Whether the object is of a kind that can have a mesh, or instances of one."""
    may_scatter = obj.type in ("POINTCLOUD", "CURVES") and bool(obj.modifiers)
    return obj.type in HAVE_GEOMETRY or may_scatter or is_instance(obj)


def bodies_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if body_type(obj) not in ("NONE", "EMITTER")]


def emitters_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if body_type(obj) == "EMITTER"]
