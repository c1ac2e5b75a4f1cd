"""Converts custom properties to the plain JSON data that a level stores as "extras"."""

import math
from typing import Any

import bpy

_MAX_DEPTH = 30
# Add-on settings that are skipped by name. Looking them up in RNA for each object would be slow,
# and would miss "cycles" when Cycles is disabled.
_SETTINGS = ("velora", "velora_id", "cycles")


def _plain(value: Any, depth: int) -> Any:
    if depth > _MAX_DEPTH or isinstance(value, bytes):
        return None
    if isinstance(value, bpy.types.ID):
        return value.name_full
    if hasattr(value, "to_dict") or isinstance(value, dict):
        return {key: _plain(part, depth + 1) for key, part in value.items()}
    if hasattr(value, "to_list") or isinstance(value, list):
        return [_plain(part, depth + 1) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def extras_of(block: Any) -> dict[str, Any]:
    """Return the user's custom properties, without the add-on settings stored among them."""
    names = sorted(name for name in block.keys() if name not in _SETTINGS and name[:1] != "_")  # noqa: SIM118
    return {name: _plain(block[name], 0) for name in names if name not in block.bl_rna.properties}
