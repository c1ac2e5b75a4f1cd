"""A body's settings, checked and in the engine's units."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import bpy

from ..._bpy_helpers.curves import animated_channels
from ..._model.physics import SETTING_MAPS, Glue, Physics
from ..._model.problems import UnusableError
from ..._settings.body import GLUE_STRENGTH, VeloraBody, body_settings
from ..._settings.members import group_of
from ..._shapes.inertia import bullet_inertia
from ..geometry.meshes import Model


def read_physics(
    obj: bpy.types.Object, meters_per_unit: float, is_glued: bool = False, is_dynamic: bool = False
) -> Physics:
    """`is_dynamic` checks the settings as those of a dynamic body, whatever the object's Type."""
    settings = body_settings(obj)
    kind, glue, glue_scale = settings.type, None, 1.0
    if kind == "DYNAMIC" and (settings.use_glue or is_glued):
        strength = settings.glue_strength
        if _is_keyed(obj, "glue_strength"):
            strength, glue_scale = GLUE_STRENGTH, strength / GLUE_STRENGTH
        glue = Glue(
            1000 * strength * meters_per_unit,
            settings.glue_gap,
            settings.glue_group,
            settings.glue_to_static,
            settings.glue_shear,
            settings.glue_compression or math.inf,
            settings.glue_toughness,
        )
        if not is_glued and (bonds := group_of(obj, "bonds")):
            glue = replace(
                glue,
                strength=glue.strength * bonds.factor,
                chunk=bonds.chunk,
                chunk_strength=bonds.chunk_strength,
                brick=bonds.brick,
                brick_strength=bonds.brick_strength,
                rebar_group=bonds.rebar_group,
                grain=bonds.grain[:],
                grain_strength=bonds.grain_strength,
                reinforcement=1000 * bonds.reinforcement * meters_per_unit,
            )
    mapped: dict[str, Any] = {}
    for name, each in SETTING_MAPS.items():
        value = getattr(settings, each.setting)
        mapped[name] = value if each.kind == "scalar" else value[:]
    physics = Physics(
        **mapped,
        density=settings.density * meters_per_unit**3,
        mass=settings.mass if settings.use_mass else None,
        has_center_at_origin=settings.center_of_mass == "ORIGIN",
        start_asleep=settings.start_asleep,
        layers=layer_numbers(settings.layers[:]),
        collides_with=layer_numbers(settings.collides_with[:]),
        is_trigger=kind == "TRIGGER",
        glue=glue,
        glue_scale=glue_scale,
        takes_glue=kind in ("STATIC", "KINEMATIC") and not _is_conveyor(obj),
    )
    _check(physics, is_dynamic or kind == "DYNAMIC")
    return physics


def _is_keyed(obj: bpy.types.Object, setting: str) -> bool:
    return any(path == f"velora.{setting}" for path, _ in animated_channels(obj))


def _is_conveyor(obj: bpy.types.Object) -> bool:
    return _is_keyed(obj, "surface_velocity") or any(body_settings(obj).surface_velocity)


def with_inertia(physics: Physics, obj: bpy.types.Object, model: Model) -> Physics:
    settings = body_settings(obj)
    if settings.inertia == "SHAPE" or not model.pieces:
        return physics
    x, y, z = bullet_inertia(model.joined.points, settings.shape).tolist()
    return replace(physics, moments=(x, y, z))


def layer_numbers(flags: Sequence[bool]) -> tuple[int, ...]:
    return tuple(compress(range(len(flags)), flags))


def _check(physics: Physics, is_dynamic: bool) -> None:
    """Raise `UnusableError` for an invalid value in any setting that the body's type uses."""
    if is_dynamic:
        mass = physics.mass
        label, amount = ("Density", physics.density) if mass is None else ("Mass", mass)
        if not amount > 0:
            raise UnusableError(f"Its {label} is not above zero.", f"Give it a positive {label}.")
    for name, each in SETTING_MAPS.items():
        value = getattr(physics, name)
        is_used = is_dynamic or each.target == "collider"
        if is_used and not math.isfinite(value if each.kind == "scalar" else sum(value)):
            raise _not_finite(VeloraBody.bl_rna.properties[each.setting].name)
    if glue := physics.glue:
        for label, value in (
            ("Strength", glue.strength * physics.glue_scale),
            ("Gap", glue.gap),
            ("Shear", glue.shear),
            ("Compression", 1 / glue.compression),
            ("Toughness", glue.toughness),
            ("Within Chunks", glue.chunk_strength),
            ("Within Brick", glue.brick_strength),
            ("Grain", sum(glue.grain) + glue.grain_strength),
            ("Rebar", glue.reinforcement),
        ):
            if not math.isfinite(value):
                raise _not_finite(f"glue's {label}")


def _not_finite(label: str) -> UnusableError:
    return UnusableError(f"Its {label} is not a finite number.", "Type in a new value.")
