"""What Blender's force fields do to many bodies at once.

Directions and falloff are Blender's, and tests compare them with its own rigid bodies. Blender
divides a strength by the frame rate; here it is a force, so the frame rate changes nothing.
"""

from typing import NamedTuple

import numpy as np

from ..._model import spatial
from ..._model.description import at_step
from ..._model.direction import Field
from ..._model.spatial import Array
from .absorption import transmission
from .noise import vector_noise

_Values = dict[str, float]

_Z = np.array([0.0, 0.0, 1.0])
# The frequency of a field's Noise Amount, in random values per second.
_GUSTS = 4.0


class FieldLoad(NamedTuple):
    """A field's effect, one row per body: force = push - resistance * v + cross(v, flux)."""

    push: Array
    resistance: Array
    flux: Array


def field_load(
    field: Field, pose: Array, row: int, time: float, centers: Array, speeds: Array, scale: float
) -> FieldLoad | None:
    """Return the load of a field at a world pose, or None while the field is off.

    `scale` multiplies the push.
    """
    values = {name: float(at_step(column, row)) for name, column in field.values.items()}
    if not (values["apply_to_location"] and values["weight"]):
        return None
    push, resistance, flux = np.zeros(centers.shape), np.zeros(len(centers)), 0 * centers
    turn = spatial.to_matrix(pose[3:])
    local = (centers - pose[:3]) @ turn
    outward = _outward(field, local)
    share = values["weight"] * _falloff(field, values, local, np.linalg.norm(outward, axis=1))
    for absorber in field.absorbers:
        share *= transmission(absorber, row, centers, centers - outward @ turn.T)
    if field.kind == "DRAG":
        drag = np.maximum(values["linear_drag"] + values["quadratic_drag"] * speeds, 0.0)
        return FieldLoad(push, share * drag, flux)

    strength = share * values["strength"]
    if values["noise"]:
        gusts = np.zeros(centers.shape)
        gusts[:, 0], gusts[:, 1] = time * _GUSTS, np.arange(len(centers))
        strength += share * values["noise"] * vector_noise(gusts, field.seed)[:, 0]
    if field.kind == "TURBULENCE":
        places = centers if values["use_global_coords"] else local
        push = scale * strength[:, None] * vector_noise(places / (values["size"] or 1), field.seed)
    elif field.kind == "MAGNET":
        lines = _unit(np.cross(_Z, outward)) if field.shape in ("POINT", "LINE") else _Z
        flux = (strength[:, None] * lines) @ turn.T
    elif field.kind not in ("CHARGE", "LENNARDJ"):  # a body has no charge and no particle size
        push = scale * _push(field, values, local, outward, strength[:, None]) @ turn.T

    if field.kind == "HARMONIC":
        damping = 2 * values["quadratic_drag"] * abs(values["strength"]) ** 0.5
        return FieldLoad(push, (share > 0) * max(damping, 0.0), flux)
    resistance += share * max(values["flow"], 0.0)
    if field.kind == "VORTEX" and field.shape != "POINT":
        resistance += share > 0
    return FieldLoad(push, resistance, flux)


def _outward(field: Field, local: Array) -> Array:
    """Return the vector to each body from the nearest point of the field's point, line or plane."""
    if field.shape == "LINE" or (field.shape == "PLANE" and field.kind == "VORTEX"):
        return np.asarray(local * (1.0, 1.0, 0.0))
    return np.asarray(local * _Z) if field.shape == "PLANE" else local


def _push(field: Field, values: _Values, local: Array, outward: Array, strength: Array) -> Array:
    """Return the force of a Wind, Force, Harmonic or Vortex field, in the field's frame."""
    if field.kind == "WIND":
        return np.asarray(strength * _Z)
    distance = np.linalg.norm(outward, axis=1, keepdims=True)
    if field.kind == "FORCE":
        if values["use_gravity_falloff"]:
            strength = strength / np.maximum(distance, 1e-4) ** 2
        return np.asarray(strength * _unit(outward))
    if field.kind == "HARMONIC":
        return np.asarray(strength * (values["size"] - distance) * _unit(outward))
    around = np.cross(_Z, local)
    if field.shape == "POINT":
        return np.asarray(strength * distance * _unit(around))
    # The second term is the centripetal force that keeps a body of 1 kg on its circle.
    return np.asarray(strength * around + strength**2 * np.cross(_Z, around))


def _falloff(field: Field, values: _Values, local: Array, distance: Array) -> Array:
    height, radius = local[:, 2], np.hypot(local[:, 0], local[:, 1])
    along = distance if field.falloff_type == "SPHERE" else np.abs(height)
    share = _fade(
        along,
        values["falloff_power"],
        values["distance_min"] * values["use_min_distance"],
        values["distance_max"] if values["use_max_distance"] else np.inf,
    )
    if field.falloff_type != "SPHERE":
        share *= _fade(
            radius if field.falloff_type == "TUBE" else np.degrees(np.arctan2(radius, height)),
            values["radial_falloff"],
            values["radial_min"] * values["use_radial_min"],
            values["radial_max"] if values["use_radial_max"] else np.inf,
        )
    side = {"POSITIVE": 1.0, "NEGATIVE": -1.0}.get(field.z_direction, 0.0)
    return np.asarray(share * (side * height >= 0))


def _fade(distance: Array, power: float, start: float, end: float) -> Array:
    return np.asarray((distance <= end) / (1 + np.maximum(distance - start, 0.0)) ** power)


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 1e-12, lengths, np.inf))
