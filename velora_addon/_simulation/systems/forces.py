"""Gives the world Blender's force fields, and bodies their Follow Animation springs."""

import math

import numpy as np

import velora_core as core

from ..._model.direction import Field
from ..._model.spatial import Array
from ..monitors.weak_fields import weak_fields
from .base import Context, LevelSystem

# A body has no charge and no particle size, so of the last two it feels only the flow.
_TYPES = {"MAGNET": "magnetic", "CHARGE": "force", "LENNARDJ": "force"}
_SAME_NAMES = (
    "strength",
    "flow",
    "noise",
    "size",
    "linear_drag",
    "quadratic_drag",
    "weight",
    "falloff_power",
)


class ForceSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        direction, self._keys = context.description.direction, context.keys
        self._world = context.world
        rigids = {body.key: rigid for body, rigid in context.pairs if body.type == "dynamic"}
        for field in direction.fields:
            if field.carrier is None or field.carrier in rigids:
                try:
                    self._add_field(field, direction.field_scale, rigids.get(field.carrier or 0))
                except core.VeloraError as error:
                    context.report_refusal(field.name, error)
        context.problems += weak_fields(context.description, context.pairs)
        for key, own in direction.bodies.items():
            if own.field_weight is not None and key in rigids:
                weights = own.field_weight * rigids[key].field_weight
                rigids[key].field_weight = float(weights[0])
                self._keys.add_track(rigids[key], "field_weight", weights)
            if own.follow is not None and key in rigids:
                strengths = np.maximum(own.follow, 0.0)
                follow = rigids[key].add_behavior(core.Follow(float(strengths[0])))
                self._keys.add_track(follow, "strength", strengths)

    def _add_field(self, field: Field, scale: Array, carrier: core.RigidBody | None) -> None:
        keys, settings = self._keys, _settings_of(field) | {"scale": scale}
        shape, sites = field.shape.lower(), None
        if found := field.sites:
            sites = core.FieldSites(found.points, found.indices, found.axes)
            settings["weight"] = settings["weight"] * found.weight
        elif shape in ("surface", "points"):
            shape = "point"
        absorbers = [
            core.Absorber(
                each.points,
                each.triangles,
                transmission=each.transmission,
                keyframes=keys.keyframes(each.path),
            )
            for each in field.absorbers
            if len(each.triangles)
        ]
        made = core.ForceField(
            _TYPES.get(field.kind, field.kind.lower()),
            position=field.path[0, :3],
            rotation=field.path[0, 3:],
            keyframes=keys.keyframes(field.path) if len(field.path) > 1 else None,
            body=carrier,
            affects_body=field.carrier != field.key,
            shape=shape,
            falloff=field.falloff_type.lower(),
            side=field.z_direction.lower(),
            seed=field.seed,
            always_wakes=field.always_wakes,
            sites=sites,
            absorbers=absorbers,
            name=field.name,
            **{name: values[0].item() for name, values in settings.items()},
        )
        self._world.add(made)
        for name, values in settings.items():
            keys.add_track(made, name, values)


def _settings_of(field: Field) -> dict[str, Array]:
    """Return the settings that can be keyed, each with a row for every step or just one."""
    values = field.values

    def switched(flag: str, name: str, otherwise: float) -> Array:
        return np.where(values[flag], np.maximum(values[name], 0.0), otherwise)

    settings = {name: values[name] for name in _SAME_NAMES} | {
        "enabled": values["apply_to_location"].astype(bool),
        "inverse_square": values["use_gravity_falloff"].astype(bool),
        "world_noise": values["use_global_coords"].astype(bool),
        "radial_power": values["radial_falloff"],
        "min_distance": switched("use_min_distance", "distance_min", 0.0),
        "max_distance": switched("use_max_distance", "distance_max", math.inf),
        "min_radius": switched("use_radial_min", "radial_min", 0.0),
        "max_radius": switched("use_radial_max", "radial_max", math.inf),
    }
    for name in ("size", "falloff_power", "radial_power"):  # an F-curve can overshoot
        settings[name] = np.maximum(settings[name], 0.0)
    if field.kind in ("CHARGE", "LENNARDJ"):
        settings["strength"] = settings["noise"] = np.zeros(1)
    return settings
