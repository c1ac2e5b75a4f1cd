"""Creates the engine's joints from those of a description."""

import math
from typing import Any

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.joints import ANGULAR_AXES, DISTANCE_KINDS, LINEAR_AXES, Axis, Joint, JointSettings
from ..._model.spatial import Array

_COLLIDE = {"NEVER": False, "ALWAYS": True, "UNLESS_OVERLAPPING": "unless_overlapping"}
# The engine's hinge and twist axis is a joint frame's x, and Blender's is z. This quaternion maps
# Blender's z, x, y to the engine's x, y, z.
_Z_FIRST = np.array([-0.5, -0.5, -0.5, 0.5])
_ABOUT_Z = ("HINGE", "BALL", "CONE_TWIST")


def make_joint(
    joint: Joint, body: core.RigidBody, base: core.RigidBody | None, meters: float, label: str
) -> core.Joint:
    """Create the engine's joint. `meters` is metres per Blender unit, and `label` its id."""
    # The engine measures body b relative to body a, but a single body a relative to the world.
    a, b = (base, body) if base else (body, None)
    on_a, on_b = (joint.on_base, joint.on_body) if base else (joint.on_body, joint.on_base)
    options = changing_options(joint.kind, joint.settings[0], meters)
    options |= {"id": label, "name": joint.name}
    options["collide_connected"] = _COLLIDE[joint.settings[0].collide]
    if joint.kind in DISTANCE_KINDS:
        options["slack"] = joint.kind == "ROPE"
        return core.DistanceJoint(a, b, anchor_a=on_a[:3], anchor_b=on_b[:3], **options)
    kinds: dict[str, Any] = {
        "FIXED": core.FixedJoint,
        "BALL": core.ConeTwistJoint,
        "HINGE": core.HingeJoint,
        "SLIDER": core.SliderJoint,
        "CONE_TWIST": core.ConeTwistJoint,
        "SIX_DOF": core.SixDofJoint,
    }
    frames = {"frame_a": _frame(joint.kind, on_a), "frame_b": _frame(joint.kind, on_b)}
    made: core.Joint = kinds[joint.kind](a, b, **frames, **options)
    return made


def changing_options(kind: str, settings: JointSettings, meters: float) -> dict[str, Any]:
    """Return the attributes of the engine's joint that keys can change."""
    options: dict[str, Any] = {
        "enabled": settings.enabled,
        "break_force": settings.break_force / meters if settings.use_break else math.inf,
        "break_torque": settings.break_torque / meters**2 if settings.use_break else math.inf,
    }
    if kind in (*_ABOUT_Z, "SIX_DOF"):
        options["friction"] = settings.friction / meters**2
    if kind in ("SLIDER", "SIX_DOF"):
        options["linear_friction"] = settings.linear_friction / meters
    if kind in ("HINGE", "SLIDER"):
        name = "angular_z" if kind == "HINGE" else "linear_x"
        options |= {"limits": settings.axis(name).limits, "motor": _drive(settings, name, meters)}
    if kind in ("BALL", "CONE_TWIST"):
        spring = settings.spring_frequency, settings.spring_damping
        options["orientation_drive"] = (
            core.OrientationDrive(frequency=spring[0], damping_ratio=spring[1])
            if settings.use_spring
            else None
        )
    if kind == "CONE_TWIST":
        swing = settings.swing_x, settings.swing_y
        # Clamp the angles, since 180 degrees in float32 is slightly more than pi.
        cone = tuple(min(angle, math.pi) for angle in swing)
        options["swing_limit"] = cone if settings.use_swing_limit else None
        options["twist_limits"] = settings.angular_z.limits
    if kind == "SIX_DOF":
        for group, names in (("linear", LINEAR_AXES), ("angular", ANGULAR_AXES)):
            options[group] = tuple(_freedom(settings.axis(name)) for name in names)
            options[f"{group}_drives"] = tuple(_drive(settings, name, meters) for name in names)
    if kind in DISTANCE_KINDS and settings.use_length:
        options["length"] = settings.length
    if kind == "SPRING":
        options |= {"compliance": 1 / settings.stiffness, "damping": settings.damping}
    return options


def _frame(kind: str, pose: Array) -> core.JointFrame:
    rotation = spatial.multiply(pose[3:], _Z_FIRST) if kind in _ABOUT_Z else pose[3:]
    return core.JointFrame(core.Vec3(*pose[:3].tolist()), core.Quat(*rotation.tolist()))


def _freedom(axis: Axis) -> Any:
    return "locked" if axis.limits == (0, 0) else axis.limits or "free"


def _drive(settings: JointSettings, name: str, meters: float) -> core.JointDrive | None:
    axis, is_angular = settings.axis(name), name in ANGULAR_AXES
    if axis.lock or not axis.use_drive:
        return None
    cap = axis.max_force / meters ** (1 + is_angular) if axis.use_max_force else math.inf
    options = {"target_velocity": axis.target_velocity, "max_force": cap}
    if axis.drive == "SERVO":
        options |= {"target_position": axis.target_position, "frequency": axis.frequency}
    elif axis.drive == "SPRING":
        if not (axis.stiffness or axis.damping):
            return None
        scale = meters**-2 if is_angular else 1.0
        options |= {"stiffness": axis.stiffness * scale, "damping": axis.damping * scale}
        options["target_position"] = axis.target_position
    return core.JointDrive(**options)
