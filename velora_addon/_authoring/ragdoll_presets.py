"""Ragdoll presets: which bones get a part, and the angle limits of their joints.

To write your own, copy the add-on's `presets/ragdolls/Human.json` to
`scripts/presets/velora/ragdolls/` in Blender's user folder, and choose it under Adjust Last
Operation. In it, `parts` lists the parts, and `other` is the one for the bones of a skeleton that
is not recognised. `friction` is each joint's, as a share of the torque with which its limb pulls
when level. A part has these fields:

- `bones`: names in lower case, without prefix, side, punctuation or leading zeros.
- `parent`: an earlier part.
- `paired`: whether there is a left and a right one.
- `twist`, `bend`, `spread`: limits in degrees. One that is left out is locked.
- `neutral`: where it points at zero: `rest`, `parent`, `out`, `forward`, `back`, `up` or `down`.
- `bends`, `spreads`: the directions in which positive angles take it.
- `buckle`: the bend, in degrees, towards which a weak spring pulls. It keeps knees from locking.
- `radius`: that of its capsule, as a share of its length.
"""

import math
from dataclasses import dataclass
from typing import Any

from .._settings.presets import parse_preset

PRESET_VERSION = 1
# Directions in the character's own axes: outward (mirrored for each side), forward and up.
DIRECTIONS = {
    "out": (1.0, 0.0, 0.0),
    "forward": (0.0, 1.0, 0.0),
    "back": (0.0, -1.0, 0.0),
    "up": (0.0, 0.0, 1.0),
    "down": (0.0, 0.0, -1.0),
}


@dataclass(frozen=True)
class Role:
    name: str
    bones: tuple[str, ...]  # bone names that match this role, the likeliest first
    parent: str | None
    is_paired: bool
    radius: float  # capsule radius as a fraction of the length; used if there is no mesh
    neutral: str  # the limb's direction at zero angles: a direction, "parent" or "rest"
    bends: str  # where a positive bend moves the tip; `spreads` is the same for spread
    spreads: str
    limits: tuple[tuple[float, float], ...]  # twist, bend and spread, in radians
    buckle: float  # target bend of a weak spring in radians, or 0 for no spring


@dataclass(frozen=True)
class RagdollPreset:
    roles: tuple[Role, ...]  # parents first
    other: Role  # for the bones of a skeleton that is not recognised
    friction: float  # joint friction, as a fraction of the gravity torque of a horizontal limb


def load_preset(name: str) -> RagdollPreset:
    return parse_preset("ragdolls", name, _preset)


def _preset(record: Any) -> RagdollPreset:
    if record["version"] > PRESET_VERSION:
        raise ValueError("it was made by a newer Velora")
    roles: dict[str, Role] = {}
    for name, entry in record.get("parts", {}).items():
        role = _role(name, entry)
        if role.parent not in (roles or [None]):
            raise ValueError(f'"{name}" must come after its parent; only the first part has none')
        roles[name] = role
    friction = _number(record.get("friction", 0.0), 0.0, 100.0)
    return RagdollPreset(tuple(roles.values()), _role("other", record["other"]), friction)


def _role(name: str, entry: Any) -> Role:
    limits = []
    for angle in ("twist", "bend", "spread"):
        lower, upper = (math.radians(_number(each, -180, 180)) for each in entry.get(angle, (0, 0)))
        if lower > upper:
            raise ValueError(f'the {angle} of "{name}" is inverted')
        limits.append((lower, upper))
    neutral = entry.get("neutral", "rest")
    bends, spreads = entry.get("bends", "forward"), entry.get("spreads", "out")
    if {bends, spreads, *{neutral} - {"parent", "rest"}} - DIRECTIONS.keys():
        raise ValueError(f'the directions of "{name}" must be among {", ".join(DIRECTIONS)}')
    radius = _number(entry.get("radius", 0.2), 0.01, 10.0)
    bones, is_paired = tuple(map(str, entry.get("bones", ()))), bool(entry.get("paired"))
    parent, buckle = entry.get("parent"), math.radians(_number(entry.get("buckle", 0), -180, 180))
    ways = neutral, bends, spreads
    return Role(name, bones, parent, is_paired, radius, *ways, tuple(limits), buckle)


def _number(value: Any, least: float, most: float) -> float:
    if type(value) not in (int, float) or not least <= value <= most:
        raise ValueError(f"{value!r} is not a number from {least:g} to {most:g}")
    return float(value)
