"""Converts custom properties to the plain JSON data that a level stores as "extras"."""

import math
from collections.abc import Mapping
from typing import Any

import bpy

_MAX_DEPTH = 30
# Add-on settings that are skipped by name. Looking them up in RNA for each object would be slow,
# and would miss "cycles" when Cycles is disabled.
_SETTINGS = ("velora", "velora_id", "cycles")


def _plain(value: Any, depth: int, ids: Mapping[Any, str]) -> Any:
    if depth > _MAX_DEPTH or isinstance(value, bytes):
        return None
    if isinstance(value, bpy.types.ID):
        return ids.get(value) or getattr(value, "velora_id", "") or value.name_full
    if hasattr(value, "to_dict") or isinstance(value, dict):
        return {key: _plain(part, depth + 1, ids) for key, part in value.items()}
    if hasattr(value, "to_list") or isinstance(value, list):
        return [_plain(part, depth + 1, ids) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def extras_of(block: Any, ids: Mapping[Any, str] | None = None) -> dict[str, Any]:
    """Return the user's custom properties, without the add-on settings stored among them.

    A reference to an object becomes its id: the one in `ids`, or else the one that it has stored.
    """
    names = sorted(name for name in block.keys() if name not in _SETTINGS and name[:1] != "_")  # noqa: SIM118
    return {
        name: _plain(block[name], 0, ids or {})
        for name in names
        if name not in block.bl_rna.properties
    }
