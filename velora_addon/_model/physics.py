"""A body's physical settings, and how each maps to `obj.velora` and to the engine.

A field that is declared with `_mapped` is read from Blender, checked, passed to the engine,
converted to a level's axes and imported from a level with no further code.
"""

# ruff: noqa: RUF009  (`_mapped` returns a `dataclasses.field`)

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeVar

from .spatial import Triple

Flags = tuple[bool, bool, bool]
# Which of the engine's constructors takes the value. "body" means dynamic bodies only.
Target = Literal["body", "collider"]
# How a change of axes affects the value: a vector is rotated, and per-axis flags are permuted.
Kind = Literal["scalar", "vector", "axis_flags"]

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class SettingMap:
    target: Target
    kind: Kind
    setting: str  # the property of `obj.velora`
    option: str  # the engine's keyword, which is also the key in world JSON


def _mapped(
    default: _Value, target: Target, kind: Kind = "scalar", setting: str = "", option: str = ""
) -> _Value:
    """Declare a mapped field of `Physics`. `setting` and `option` default to the field's name."""
    return field(default=default, metadata={"map": SettingMap(target, kind, setting, option)})


@dataclass(frozen=True)
class Glue:
    strength: float  # force per area, in kilograms and Blender units
    gap: float
    group: int
    to_static: bool
    shear: float = 1.0  # this and the next are multiples of `strength`
    compression: float = math.inf
    toughness: float = 1.0
    is_implied: bool = False  # it comes with Fracture, so the body need not touch anything
    # The rest vary the bonds between separate objects. A `Fracture` has its own.
    chunk: int = 0  # 0 is none
    chunk_strength: float = 1.0  # multiplies `strength` between bodies of one chunk
    brick: int = 0  # this and the next act as those two do
    brick_strength: float = 1.0
    grain: Triple = (0.0, 0.0, 0.0)  # a direction in the body's axes, or zero
    grain_strength: float = 1.0  # multiplies `strength` along that
    reinforcement: float = 0.0  # as in `Fracture`
    rebar_group: int = 0


@dataclass(frozen=True)
class Physics:
    """The settings of one body. Density is in kilograms per cubic Blender unit."""

    friction: float = _mapped(0.5, "collider")
    restitution: float = _mapped(0.0, "collider")
    rolling_resistance: float = _mapped(0.02, "collider")
    surface_velocity: Triple = _mapped((0.0, 0.0, 0.0), "collider", "vector")  # in the body's axes
    drag: float = _mapped(0.0, "body")
    angular_drag: float = _mapped(0.0, "body")
    gravity_scale: float = _mapped(1.0, "body")
    spin: Triple = _mapped((0.0, 0.0, 0.0), "body", "vector", "initial_spin", "angular_velocity")
    velocity: Triple = _mapped((0.0, 0.0, 0.0), "body", "vector", "initial_velocity")
    lock_location: Flags = _mapped(
        (False, False, False), "body", "axis_flags", option="lock_position"
    )
    lock_rotation: Flags = _mapped((False, False, False), "body", "axis_flags")

    # The remaining fields are not direct copies of one setting, and are converted by separate code.
    density: float = 1000.0
    mass: float | None = None
    has_center_at_origin: bool = False  # otherwise the centre of mass is the shape's centroid
    moments: Triple | None = None  # moments of inertia per kilogram that override the shape's
    start_asleep: bool = False
    layers: tuple[int, ...] = (0,)
    collides_with: tuple[int, ...] = tuple(range(32))
    is_trigger: bool = False
    glue: Glue | None = None
    glue_scale: float = 1.0  # a keyed Strength, over that of `glue`
    takes_glue: bool = False  # whether it is a static or animated body that glue can bond to


# The mapping of each mapped field of `Physics`, by field name.
SETTING_MAPS: dict[str, SettingMap] = {
    each.name: replace(found, setting=found.setting or each.name, option=found.option or each.name)
    for each in fields(Physics)
    if (found := each.metadata.get("map"))
}


def engine_options(physics: Physics, target: Target) -> dict[str, Any]:
    """Return the mapped settings, as keywords for `RigidBody` or for a collider."""
    return {
        each.option: getattr(physics, name)
        for name, each in SETTING_MAPS.items()
        if each.target == target
    }
