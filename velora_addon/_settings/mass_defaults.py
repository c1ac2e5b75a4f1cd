"""Gives forces and stiffnesses first values that suit the body's mass, as they are switched on.

No fixed force suits both a die and the default cube, which weighs 8 tonnes. A value that was typed
is never changed. The properties' declared defaults stay, since stored files rely on them.

Torques are for a lever as long as the heavier dynamic body. A spring's stiffness is that at which
the weight stretches it by a fifth of that length, or turns it by 0.2 rad.
"""

import math
from typing import Any

import numpy as np

from .._model.gravity import EARTH_GRAVITY

# A new spring stretches by about this fraction of its length under the weight that it holds.
SPRING_SAG = 0.2
# The break limits and a drive's limit, as multiples of the body's weight.
_BREAK_WEIGHTS, _DRIVE_WEIGHTS = 10.0, 2.0
_DAMPING_RATIO = 0.1


def start_mass(settings: Any, context: Any) -> None:
    """Set Mass to density x volume when the panel turns it on. Scripts keep its default of 1 kg."""
    is_click = context.area is not None and context.area.type == "PROPERTIES"
    if is_click and settings.use_mass and not settings.is_property_set("mass", ghost=False):
        settings.mass = _rounded(_mass_by_density(settings.id_data, context), 4)


def start_break_limits(joint: Any, context: Any) -> None:
    """Fit the limits that are unset, or that still have the value that they were last fitted to."""
    record = joint.id_data.velora.stored
    fitted = dict(zip(("break_force", "break_torque"), record.fitted_limits, strict=True))
    untouched = [
        name
        for name, value in fitted.items()
        if not joint.is_property_set(name, ghost=False) or getattr(joint, name) == value != 0
    ]
    if untouched and (load := _load_of(joint, context)):
        force = _BREAK_WEIGHTS * load[0] * EARTH_GRAVITY
        limits = {"break_force": _rounded(force, 2), "break_torque": _rounded(force * load[1], 2)}
        for name in untouched:
            setattr(joint, name, limits[name])
        record.fitted_limits = [limits[name] if name in untouched else 0.0 for name in limits]


def start_spring(joint: Any, context: Any) -> None:
    if joint.type == "SPRING" and (load := _load_of(joint, context)):
        _start(joint, stiffness=load[0] * EARTH_GRAVITY / (SPRING_SAG * load[1]))


def start_drive(axis: Any, context: Any, is_angular: bool) -> None:
    is_spring = axis.use_drive and axis.drive == "SPRING"
    if not (is_spring or axis.use_max_force):
        return
    if not (load := _load_of(axis.id_data.velora.joint, context)):
        return
    mass, size = load
    lever = size if is_angular else 1.0
    weight = mass * EARTH_GRAVITY * lever
    if axis.use_max_force:
        _start(axis, max_force=_DRIVE_WEIGHTS * weight)
    if is_spring:
        stiffness = weight / (SPRING_SAG * (1.0 if is_angular else size))
        critical = 2 * math.sqrt(stiffness * mass) * lever
        # A typed stiffness goes with the declared damping, and not with this one.
        if not axis.is_property_set("stiffness", ghost=False):
            _start(axis, stiffness=stiffness, damping=_DAMPING_RATIO * critical)


def _start(group: Any, **values: float) -> None:
    for name, value in values.items():
        if math.isfinite(value) and not group.is_property_set(name, ghost=False):
            setattr(group, name, _rounded(value, 2))


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _load_of(joint: Any, context: Any) -> tuple[float, float] | None:
    """Return the mass in kg and the size in metres of the joint's heavier dynamic body."""
    ends = [obj for obj in (joint.body, joint.base) if obj]
    moving = [obj for obj in ends if obj.velora.type == "DYNAMIC"] or ends[:1]
    loads = [
        (
            obj.velora.mass if obj.velora.use_mass else _mass_by_density(obj, context),
            float(_sides(obj, context).max()) or 1.0,
        )
        for obj in moving
    ]
    return max(loads) if loads and max(loads)[0] > 0 else None


def _mass_by_density(obj: Any, context: Any) -> float:
    """Estimate the mass from a closed mesh's volume, or else the bounds'. With none it is 1 kg."""
    volume, mesh = float(_sides(obj, context).prod()), _evaluated(obj, context).data
    if obj.type == "MESH" and mesh.polygons and len(mesh.loops) == 2 * len(mesh.edges):
        points = np.empty(3 * len(mesh.vertices), np.float32)
        corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
        mesh.vertices.foreach_get("co", points)
        mesh.loop_triangles.foreach_get("vertices", corners)
        triangles = points.reshape(-1, 3)[corners].reshape(-1, 3, 3).astype(float)
        volume = abs(float(np.linalg.det(triangles).sum() * _scale(obj, context).prod())) / 6
    mass = float(obj.velora.density * volume)
    return mass if 0 < mass < math.inf else 1.0


def _evaluated(obj: Any, context: Any) -> Any:
    """The object as last evaluated. An update callback must not start an evaluation."""
    depsgraph = context.view_layer.depsgraph if context.view_layer else None
    return obj.evaluated_get(depsgraph) if depsgraph and obj.modifiers else obj


def _sides(obj: Any, context: Any) -> Any:
    return np.ptp(np.array(obj.bound_box), axis=0) * _scale(obj, context)


def _scale(obj: Any, context: Any) -> Any:
    """Metres for each local unit. `matrix_world` would be stale while a script builds a scene."""
    scale = np.abs(np.array(obj.scale) * obj.delta_scale)
    if obj.parent:
        scale *= np.abs((obj.parent.matrix_world @ obj.matrix_parent_inverse).to_scale())
    units = context.scene.unit_settings
    return scale * (1.0 if units.system == "NONE" else units.scale_length)
