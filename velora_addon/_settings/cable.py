"""`obj.velora.cable`. Files store an enum item's number, so the numbers here never change."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from .common import SETTING

_ENDS = (
    ("AUTO", "Auto", "Attach it to the body that it touches, or else to the world", 0),
    ("WORLD", "World", "Hold it where it is", 1),
    ("FREE", "Free", "Leave it loose", 2),
    ("OBJECT", "Object", "Attach it to a chosen body, or to any animated object", 3),
)


def mean_scale(obj: Any) -> float:
    return float(obj.matrix_world.median_scale) or 1.0


def _thickness(settings: Any) -> float:
    obj = settings.id_data
    return 2 * obj.data.bevel_depth * mean_scale(obj) if obj.type == "CURVE" else 0.0


def _set_thickness(settings: Any, value: float) -> None:
    obj = settings.id_data
    if obj.type == "CURVE" and obj.data.is_editable:
        obj.data.bevel_depth = value / (2 * mean_scale(obj))


def _end(name: str) -> Any:
    description = f"What holds the {name.lower()} of each spline"
    return EnumProperty(name=name, description=description, items=_ENDS, **SETTING)


def _end_object(name: str) -> Any:
    def choose(settings: Any, context: Any) -> None:
        if getattr(settings, f"{name}_object"):
            setattr(settings, name, "OBJECT")
        SETTING["update"](settings, context)

    options: dict[str, Any] = SETTING | {"update": choose}
    return PointerProperty(
        name="Object",
        description=f"The object that holds the {name}",
        type=bpy.types.Object,
        poll=lambda settings, obj: obj != settings.id_data,
        **options,
    )


class VeloraCable(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        enabled: bool
        thickness: float
        stiffness: float
        damping: float
        keeps_shape: bool
        segments: int
        link_object: Any
        start: str
        end: str
        start_object: Any
        end_object: Any
    else:
        enabled: BoolProperty(name="Cable", description="Let this curve bend", **SETTING)
        thickness: FloatProperty(
            name="Thickness",
            description="Its diameter, or the width of a link. It is twice the curve's Bevel Depth",
            min=0.0,
            precision=4,
            step=0.1,
            subtype="DISTANCE",
            get=_thickness,
            set=_set_thickness,
            options=set(),
        )
        stiffness: FloatProperty(
            name="Stiffness",
            description="At 0 it hangs like a chain. At 1, a level free end that is 100 "
            "thicknesses long droops by an eighth of its length",
            default=0.03,
            min=0.0,
            max=100.0,
            soft_max=1.0,
            subtype="FACTOR",
            **SETTING,
        )
        damping: FloatProperty(
            name="Damping",
            description="How fast a cable that is held stops swinging, per second. It acts only "
            "if something other than a dynamic body holds the cable",
            default=1.5,
            min=0.0,
            max=1000.0,
            soft_max=10.0,
            **SETTING,
        )
        keeps_shape: BoolProperty(
            name="Keep Shape",
            description="Spring back to the shape that is drawn, and not to a straight line",
            **SETTING,
        )
        segments: IntProperty(
            name="Segments",
            description="The number of rigid parts in a spline. At 0 each is about 2.5 "
            "thicknesses long, and shorter in tight bends",
            min=0,
            soft_max=500,
            **SETTING,
        )
        link_object: PointerProperty(
            name="Link",
            description="Show a chain of this mesh, scaled to the Thickness, with every other "
            "link turned. Without it the cable is a tube in the curve's first "
            "material, with UVs along it in units of its girth",
            type=bpy.types.Object,
            poll=lambda _settings, obj: obj.type == "MESH",
            **SETTING,
        )
        start: _end("Start")
        end: _end("End")
        start_object: _end_object("start")
        end_object: _end_object("end")
