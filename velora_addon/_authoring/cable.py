"""Make Cable: turns curves into ropes, cables or chains."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np

from .._model.problems import RefusedError, listed
from .._reading.environment import read_environment
from .._settings.body import body_settings
from .._settings.cable import mean_scale
from .tools import collection_for, require_object_mode


class _Kind(NamedTuple):
    density: float  # in kg/m^3, with the air between its strands
    stiffness: float
    friction: float
    thickness: float  # in metres


KINDS = {
    "ROPE": _Kind(800, 0.03, 0.6, 0.02),
    "CABLE": _Kind(5000, 0.15, 0.3, 0.02),
    "CHAIN": _Kind(7850, 0.0, 0.4, 0.06),
}
# A curve with no bevel gets its kind's thickness, within these shares of its length.
_THINNEST, _THICKEST = 0.001, 0.02
# A chain link's length and the diameter of its wire, in link widths.
_LINK_LENGTH, _WIRE = 1.66, 0.28


def make_cables(context: Any, kind: str) -> list[Any]:
    require_object_mode(context, "Make Cable")
    chosen = {*context.selected_objects, context.object}
    curves = sorted((o for o in chosen if o and o.type == "CURVE"), key=lambda obj: obj.name)
    if not curves:
        raise RefusedError("Select a curve. To make one of a mesh's edges, use Object > Convert.")
    if linked := [o.name_full for o in curves if not (o.is_editable and o.data.is_editable)]:
        raise RefusedError(f"{listed(linked)} is linked from another file. Make it local first.")
    lengths = [
        max((each.calc_length() for each in obj.data.splines), default=0) * mean_scale(obj)
        for obj in curves
    ]
    if empty := [obj.name for obj, length in zip(curves, lengths, strict=True) if not length > 0]:
        raise RefusedError(f"{listed(empty)} has no length.")
    preset, meters = KINDS[kind], read_environment(context.scene).meters_per_unit
    link = _add_link(context.scene, curves[0]) if kind == "CHAIN" else None
    for obj, length in zip(curves, lengths, strict=True):
        settings = body_settings(obj)
        settings.type = "DYNAMIC"
        settings.density, settings.friction = preset.density, preset.friction
        cable = settings.cable
        cable.enabled, cable.stiffness, cable.link_object = True, preset.stiffness, link
        if not cable.thickness:
            usual = preset.thickness / meters
            cable.thickness = min(max(usual, _THINNEST * length), _THICKEST * length)
            obj.data.use_fill_caps, obj.data.dimensions = True, "3D"
            obj.data.fill_mode = "FULL"
    return curves


def _add_link(scene: Any, curve: Any) -> Any:
    """Add a hidden link, which the user can edit and paint."""
    turns = np.concatenate([np.linspace(0, math.pi, 9), np.linspace(math.pi, math.tau, 9)])
    outward = np.column_stack([np.sin(turns), np.cos(turns), 0 * turns])
    middles = outward * (1 - _WIRE) / 2
    middles[:, 0] += np.repeat([1, -1], 9) * (_LINK_LENGTH - 1) / 2
    angles = np.arange(10)[:, None] * math.tau / 10 + math.pi / 2
    around = outward[:, None] * np.cos(angles) + np.sin(angles) * (0, 0, 1)
    points = middles[:, None] + around * (_WIRE / 2)
    grid = np.arange(points.size // 3).reshape(points.shape[:2])
    shifts = ((0, 0), (0, -1), (-1, -1), (-1, 0))
    faces = np.stack([np.roll(grid, each, (0, 1)) for each in shifts], axis=2).reshape(-1, 4)
    mesh = bpy.data.meshes.new("Link")
    mesh.from_pydata(points.reshape(-1, 3).tolist(), [], faces.tolist())
    mesh.shade_smooth()
    mesh.materials.append(curve.active_material)
    link = bpy.data.objects.new("Link", mesh)
    collection_for(scene, curve).objects.link(link)
    link.hide_render = True
    link.hide_set(True)
    return link
