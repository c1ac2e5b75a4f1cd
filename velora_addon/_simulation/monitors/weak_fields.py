"""Finds the fields that are far too weak to move what they reach, and the Strength that would."""

import math
from collections.abc import Iterator

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.description import Body, Description
from ..._model.direction import Field
from ..._model.problems import Problem
from ..._model.spatial import Array

_PUSHING = ("FORCE", "WIND", "VORTEX", "TURBULENCE", "HARMONIC")
# A field is weak if no body gets this share of the force that would visibly move it.
_WEAK = 0.01
# Distances are measured to about this many of a field's vertices.
_SAMPLED_POINTS = 200


def weak_fields(
    description: Description, pairs: list[tuple[Body, core.RigidBody]]
) -> Iterator[Problem]:
    """A field counts at its strongest and without its falloff, as bodies may yet come near it.

    Call it before the objects' Force Fields settings have been applied to the bodies.
    """
    direction, environment = description.direction, description.environment
    fields = [f for f in direction.fields if f.kind in _PUSHING and f.carrier is None]
    dynamic = [pair for pair in pairs if pair[0].type == "dynamic"] if fields else []
    if not dynamic:
        return
    places = np.array([body.path[0, :3] for body, _ in dynamic])
    # The force that visibly moves a body is its weight. Without gravity, it is the force that moves
    # the body by its diameter in the first second.
    gravity = math.hypot(*environment.gravity)
    needed = np.array(
        [
            rigid.mass * (gravity * abs(rigid.gravity_scale) or 4 * body.shape.reach)
            for body, rigid in dynamic
        ]
    )
    for row, (body, rigid) in enumerate(dynamic):
        needed[row] /= rigid.field_weight
        if (own := direction.bodies.get(body.key)) and own.field_weight is not None:
            needed[row] /= max(np.abs(own.field_weight).max(), 1e-30)
    for field in fields:
        strength = _peak(field, "strength") + _peak(field, "noise")
        scale = _peak(field, "weight") * np.abs(direction.field_scale).max()
        distances = _distances(field, places)
        gains = scale * _gains(field, distances)
        is_reached = (gains > 0) & (needed > 0) & (needed < 1e20)
        if strength and is_reached.any() and (strength * gains < _WEAK * needed)[is_reached].all():
            enough = np.median(
                (needed / (gains * _falloff(field, distances)).clip(1e-30))[is_reached]
            )
            cause = "Its field is far too weak to move the bodies that it reaches."
            fix = f"A Strength of about {float(f'{enough:.2g}'):,.12g} would. Or make them lighter."
            yield Problem("NOTICE", (field.name,), cause, fix)


def _peak(field: Field, name: str) -> float:
    return float(np.abs(field.values[name]).max())


def _distances(field: Field, places: Array) -> Array:
    local = spatial.rotate(spatial.inverse(field.path[0, 3:]), places - field.path[0, :3])
    if field.sites:
        points = field.sites.points[:: 1 + len(field.sites.points) // _SAMPLED_POINTS]
        return np.asarray(np.min([np.linalg.norm(local - p, axis=1) for p in points], axis=0))
    is_line = field.shape == "LINE" or (field.shape == "PLANE" and field.kind == "VORTEX")
    axes = (1, 1, 0) if is_line else (0, 0, 1) if field.shape == "PLANE" else (1, 1, 1)
    return np.asarray(np.linalg.norm(local * axes, axis=1))


def _gains(field: Field, distances: Array) -> Array:
    """Return the force on each body for each unit of Strength, without the falloff."""
    gains = distances if field.kind in ("HARMONIC", "VORTEX") else np.ones(len(distances))
    if field.kind == "FORCE" and _peak(field, "use_gravity_falloff"):
        gains = 1 / distances.clip(1e-4) ** 2
    if field.sites and field.shape == "POINTS" and field.kind != "HARMONIC":
        gains = gains * len(field.sites.points) * field.sites.weight
    is_bounded = field.values["use_max_distance"].all() and field.falloff_type == "SPHERE"
    if is_bounded and len(field.path) == 1:
        gains = gains * (distances <= _peak(field, "distance_max"))
    return np.asarray(gains * _peak(field, "apply_to_location"))


def _falloff(field: Field, distances: Array) -> Array:
    start = _peak(field, "distance_min") * _peak(field, "use_min_distance")
    return np.asarray((1 + (distances - start).clip(0)) ** -_peak(field, "falloff_power"))
