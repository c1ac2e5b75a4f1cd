"""Converts a joint to limits and drives, which the OMI and Khronos extensions write alike."""

import math
from typing import Any

Record = dict[str, Any]
# Damping in 1/s; stands in for a motor's infinite damping, which JSON cannot store.
_MOTOR_RATE = 1000.0


def _limits(group: str, motions: list[Any]) -> list[Record]:
    locked = [axis for axis, motion in enumerate(motions) if motion == "locked"]
    found: list[Record] = [{f"{group}Axes": locked, "min": 0, "max": 0}] if locked else []
    for axis, motion in enumerate(motions):
        if isinstance(motion, list) and motion != [None, None]:
            ends = zip(("min", "max"), motion, strict=True)
            found.append({f"{group}Axes": [axis]} | {k: end for k, end in ends if end is not None})
    return found


def _drive(group: str, axis: int, drive: Record) -> Record:
    mode, stiffness, damping = "force", drive["stiffness"] or 0, drive["damping"] or 0
    if drive["frequency"] is not None:
        omega = math.tau * drive["frequency"]
        mode, stiffness, damping = "acceleration", omega**2, 2 * drive["damping_ratio"] * omega
    elif drive["stiffness"] is None and drive["damping"] is None:
        mode, damping = "acceleration", _MOTOR_RATE
    made = {"type": group, "mode": mode, "axis": axis}
    if stiffness:
        made |= {"positionTarget": drive.get("target_position", 0), "stiffness": stiffness}
    if damping:
        made |= {"velocityTarget": drive.get("target_velocity", 0), "damping": damping}
    max_force = drive.get("max_force", drive.get("max_torque"))
    return made if max_force is None else made | {"maxForce": max_force}


def _distance(joint: Record) -> Record:
    limit = {"linearAxes": [0, 1, 2], "max": joint["length"]}
    limit["min"] = 0 if joint["slack"] else joint["length"]
    return {"limits": [limit | ({"stiffness": 1 / c} if (c := joint["compliance"]) else {})]}


def settings_of(joint: Record) -> Record:
    if (kind := joint["type"]) == "distance":
        return _distance(joint)
    motions = {group: list(joint.get(group, ["locked"] * 3)) for group in ("linear", "angular")}
    drives = {group: list(joint.get(f"{group}_drives", [None] * 3)) for group in motions}
    cone = []
    if kind in ("hinge", "slider"):
        group = "angular" if kind == "hinge" else "linear"
        motions[group][0], drives[group][0] = joint["limits"], joint["motor"]
    elif kind == "cone_twist":
        swing = joint["swing_limit"]
        y, z = swing if isinstance(swing, list) else (swing, swing)
        motions["angular"] = [
            joint["twist_limits"],
            *([None] * 2 if y == z else ([-y, y], [-z, z])),
        ]
        # Loaders apply the range to each of the two axes, so a minimum of 0 would halve the cone.
        if y == z and y is not None:
            cone = [{"angularAxes": [1, 2], "min": -y, "max": y}]
    if joint.get("orientation_drive"):
        drives["angular"] = [own or joint["orientation_drive"] for own in drives["angular"]]
    return {
        "limits": [limit for group in motions for limit in _limits(group, motions[group])] + cone,
        "drives": [
            _drive(group, axis, drive)
            for group in drives
            for axis, drive in enumerate(drives[group])
            if drive
        ],
    }


def from_other_end(settings: Record) -> Record:
    """The same limits and drives for a joint whose ends are swapped, which negates each axis."""

    def limit_of(limit: Record) -> Record:
        if len(limit.get("linearAxes") or limit["angularAxes"]) > 1:  # a distance, or a cone
            return limit
        ends = {"min": "max", "max": "min"}
        return {ends.get(key, key): -end if key in ends else end for key, end in limit.items()}

    def drive_of(drive: Record) -> Record:
        return {key: -value if key.endswith("Target") else value for key, value in drive.items()}

    return {
        "limits": list(map(limit_of, settings["limits"])),
        "drives": list(map(drive_of, settings.get("drives", ()))),
    }
