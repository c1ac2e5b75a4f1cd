"""What every stored setting has in common."""

from typing import Any

# Raise this when a stored value changes its meaning, and convert older ones when a file loads.
SETTINGS_VERSION = 1

OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}

_revision = 0
_assigned_at: dict[int, int] = {}  # by each object's session_uid, the revision of its last setting


def revision() -> int:
    """Changes whenever any Velora setting is assigned."""
    return _revision


def objects_assigned_since(revision: int) -> set[int]:
    return {key for key, at in _assigned_at.items() if at > revision}


def _assigned(settings: Any, _context: object) -> None:
    global _revision
    _revision += 1
    record = settings.id_data.velora.stored
    record.version = max(record.version, SETTINGS_VERSION)
    if settings.id_data.id_type == "OBJECT":
        record.knows_game_level = True
        _assigned_at[settings.id_data.session_uid] = _revision


# Having an `update` is also what makes Blender report an assignment from a script as an edit.
# The empty options refuse keyframes, which the simulation would not follow.
SETTING: dict[str, Any] = {"update": _assigned, "options": set(), **OVERRIDABLE}
# For the settings that are sampled at every step.
KEYABLE: dict[str, Any] = SETTING | {"options": {"ANIMATABLE"}}
