"""Turns the `velora_*` attributes of an instance into the settings of its body."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._model.description import Clock
from ..._model.physics import Physics
from ..._model.spatial import Array
from .history import Member


def directed_settings(
    member: Member, physics: Physics, is_dynamic: bool, clock: Clock, meters_per_unit: float
) -> tuple[Physics, dict[str, tuple[Array, Array]]]:
    """Return an instance's settings and its `Body.overrides`, given those of its object."""
    if not (member.start or member.changing):
        return physics, {}
    changes: dict[str, Any] = {}
    overrides: dict[str, tuple[Array, Array]] = {}
    start = member.start if is_dynamic else {}
    if "density" in start:
        changes |= {"density": float(start["density"]) * meters_per_unit**3, "mass": None}
    if "mass" in start:
        changes["mass"] = float(start["mass"])
        overrides["mass"] = np.zeros(1, dtype=int), np.array([changes["mass"]])
    changes |= {name: tuple(start[name].tolist()) for name in ("velocity", "spin") if name in start}
    for name, (frames, values) in member.changing.items():
        otherwise = getattr(physics, name, 0.0)
        if frames[0] > member.frames[0]:
            frames, values = np.append(member.frames[0], frames), np.append(otherwise, values)
        values = np.where(np.isnan(values), otherwise, values)
        if name != "follow":
            changes[name] = float(values[0])
        if name != "follow" or is_dynamic:
            overrides[name] = frames * clock.steps_per_frame, values
    return replace(physics, **changes), overrides
