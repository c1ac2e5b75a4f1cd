"""A body's settings, checked and in the engine's units."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import bpy

from .._model.description import Glue, Physics
from .._model.problems import UnusableError
from .._settings.body import body_settings
from .._shapes.inertia import bullet_inertia
from .meshes import Model


def read_physics(obj: bpy.types.Object, meters_per_unit: float) -> Physics:
    settings = body_settings(obj)
    kind, glue = settings.type, None
    if kind == "DYNAMIC" and settings.use_glue:
        strength = 1000 * settings.glue_strength * meters_per_unit
        glue = Glue(strength, settings.glue_gap, settings.glue_group, settings.glue_to_static)
    physics = Physics(
        friction=settings.friction,
        restitution=settings.restitution,
        rolling_resistance=settings.rolling_resistance,
        density=settings.density * meters_per_unit**3,
        mass=settings.mass if settings.use_mass else None,
        has_center_at_origin=settings.center_of_mass == "ORIGIN",
        lock_location=settings.lock_location[:],
        lock_rotation=settings.lock_rotation[:],
        drag=settings.drag,
        angular_drag=settings.angular_drag,
        gravity_scale=settings.gravity_scale,
        velocity=settings.initial_velocity[:],
        spin=settings.initial_spin[:],
        start_asleep=settings.start_asleep,
        layers=layer_numbers(settings.layers[:]),
        collides_with=layer_numbers(settings.collides_with[:]),
        is_trigger=kind == "TRIGGER",
        glue=glue,
        takes_glue=kind in ("STATIC", "KINEMATIC"),
    )
    _check(physics, kind == "DYNAMIC")
    return physics


def with_inertia(physics: Physics, obj: bpy.types.Object, model: Model) -> Physics:
    settings = body_settings(obj)
    if settings.inertia == "SHAPE" or not model.pieces:
        return physics
    x, y, z = bullet_inertia(model.joined.points, settings.shape).tolist()
    return replace(physics, moments=(x, y, z))


def layer_numbers(flags: Sequence[bool]) -> tuple[int, ...]:
    return tuple(compress(range(len(flags)), flags))


def _check(physics: Physics, is_dynamic: bool) -> None:
    """Only the numbers that its type makes use of."""
    numbers = {"Friction": physics.friction, "Bounce": physics.restitution}
    numbers["Roll Friction"] = physics.rolling_resistance
    if is_dynamic:
        mass = physics.mass
        label, amount = ("Density", physics.density) if mass is None else ("Mass", mass)
        if not amount > 0:
            raise UnusableError(f"Its {label} is not above zero.", f"Give it a positive {label}.")
        numbers |= {"Drag": physics.drag, "Spin Drag": physics.angular_drag}
        numbers |= {"Gravity": physics.gravity_scale, "Spin": sum(physics.spin)}
        numbers["Velocity"] = sum(physics.velocity)
    if glue := physics.glue:
        numbers |= {"glue's Strength": glue.strength, "glue's Gap": glue.gap}
    for label, value in numbers.items():
        if not math.isfinite(value):
            raise UnusableError(f"Its {label} is not a finite number.", "Type in a new value.")
