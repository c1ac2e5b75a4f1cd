"""Converts the joints of a world record to the settings and transforms of joint empties."""

import math
from typing import Any

from mathutils import Matrix

from .axes import Axes, matrix_of

Record = dict[str, Any]
_ENDLESS = 1e9
_GAINS = ("stiffness", "damping")
# The engine's hinge and twist axis is the frame's x, while a joint empty's is its z.
_X_AS_Z = Matrix(((0, 0, 1, 0), (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 0, 1)))


def has_empty(joint: Record) -> bool:
    """Whether the joint is imported as an empty.

    Glue is a setting of its bodies, a target joint has no counterpart, and a joint with all axes
    free and no drive only disables a collision.
    """
    is_idle = {*map(str, joint.get("linear", [0])), *map(str, joint.get("angular", []))} == {"free"}
    is_idle = is_idle and not any(joint["linear_drives"] + joint["angular_drives"])
    return joint["type"] not in ("glue", "target") and not is_idle


def sides_of(joint: Record) -> tuple[str, str]:
    """Return the record's side letters ("a" or "b") for the joint's base and for its body."""
    return ("a", "b") if joint["body_b"] else ("b", "a")


def place_of(joint: Record, side: str, bodies: dict[str, Record], axes: Axes) -> Any:
    frame = joint.get(f"frame_{side}") or {"position": joint[f"anchor_{side}"]}
    body = bodies.get(joint[f"body_{side}"])
    place = axes.relabel @ (matrix_of(body) if body else Matrix.Identity(4)) @ matrix_of(frame)
    return place @ _X_AS_Z if joint["type"] in ("hinge", "cone_twist") else place


def _axis(name: str, motion: Any, drive: Record | None, meters: float) -> Record:
    is_angular, is_limited = name.startswith("angular"), isinstance(motion, list)
    values: Record = {"lock": motion == "locked", "use_limit": is_limited, "use_drive": bool(drive)}
    if is_limited:
        values["lower"] = -_ENDLESS if motion[0] is None else motion[0]
        values["upper"] = _ENDLESS if motion[1] is None else motion[1]
    if drive:
        values |= {key: drive[key] for key in ("target_position", "target_velocity")}
        values |= {"drive": "MOTOR", "use_max_force": drive["max_force"] is not None}
        if drive["max_force"] is not None:
            values["max_force"] = drive["max_force"] * meters ** (1 + is_angular)
        if drive["frequency"] is not None:
            values |= {"drive": "SERVO", "frequency": drive["frequency"]}
        elif drive["stiffness"] is not None:
            gains = {key: (drive[key] or 0) * meters ** (2 * is_angular) for key in _GAINS}
            values |= {"drive": "SPRING", **gains}
    return {f"{name}.{key}": value for key, value in values.items()}


def settings_of(joint: Record, meters: float) -> Record:
    """Return a joint's settings, keyed by their paths under `obj.velora.joint`."""
    kind, strengths = joint["type"], (joint["break_force"], joint["break_torque"])
    settings: Record = {
        "type": kind.upper(),
        "enabled": joint["enabled"],
        "collide": "ALWAYS" if joint["collide_connected"] else "NEVER",
        "use_break": strengths != (None, None),
        "friction": joint.get("friction", 0) * meters**2,
        "linear_friction": joint.get("linear_friction", 0) * meters,
    }
    if settings["use_break"]:
        force, torque = (_ENDLESS**2 if each is None else each for each in strengths)
        settings |= {"break_force": force * meters, "break_torque": torque * meters**2}
    if kind in ("hinge", "slider"):
        name = "angular_z" if kind == "hinge" else "linear_x"
        settings |= _axis(name, joint["limits"], joint["motor"], meters)
    elif kind == "six_dof":
        for group in ("linear", "angular"):
            for axis, *parts in zip("xyz", joint[group], joint[f"{group}_drives"], strict=True):
                settings |= _axis(f"{group}_{axis}", parts[0], parts[1], meters)
    elif kind == "cone_twist":
        settings |= _cone_twist_settings(joint, meters)
    elif kind == "distance":
        settings |= {"use_length": True, "length": joint["length"]}
        settings["type"] = "ROPE" if joint["slack"] else "SPRING" if joint["compliance"] else "ROD"
        if joint["compliance"]:
            settings |= {"stiffness": 1 / joint["compliance"], "damping": joint["damping"]}
    return settings


def _cone_twist_settings(joint: Record, meters: float) -> Record:
    swing, drive = joint["swing_limit"], joint["orientation_drive"]
    settings: Record = {"use_spring": bool(drive and drive["frequency"])}
    if settings["use_spring"]:
        settings |= {
            "spring_frequency": drive["frequency"],
            "spring_damping": drive["damping_ratio"],
        }
    if swing is None and joint["twist_limits"] is None:
        return settings | {"type": "BALL"}
    x, y = swing if isinstance(swing, list) else (math.pi if swing is None else swing,) * 2
    settings |= {"use_swing_limit": swing is not None, "swing_x": x, "swing_y": y}
    return settings | _axis("angular_z", joint["twist_limits"], None, meters)
