"""The options and the update callback that all stored settings share."""

from dataclasses import dataclass, field
from typing import Any

from .. import _runtime

# Raise this when a stored value changes its meaning, and convert older ones when a file loads.
SETTINGS_VERSION = 1

OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}


@dataclass
class _State:
    revision: int = 0
    # By each object's session_uid, the revision at which a setting of it was last assigned.
    assigned_at: dict[int, int] = field(default_factory=dict)


_state = _runtime.per_registration(_State)


def revision() -> int:
    """Return a counter that increases whenever any Velora setting is assigned."""
    return _state.revision


def objects_assigned_since(revision: int) -> set[int]:
    return {key for key, at in _state.assigned_at.items() if at > revision}


def _assigned(settings: Any, _context: object) -> None:
    _state.revision += 1
    record = settings.id_data.velora.stored
    record.version = max(record.version, SETTINGS_VERSION)
    if settings.id_data.id_type == "OBJECT":
        record.knows_game_level = True
        _state.assigned_at[settings.id_data.session_uid] = _state.revision


# An `update` callback is also what makes Blender report a script's assignment as an edit. Empty
# `options` make the property non-animatable, since the simulation would ignore its keys.
SETTING: dict[str, Any] = {"update": _assigned, "options": set(), **OVERRIDABLE}
# For the settings that are sampled at every step.
KEYABLE: dict[str, Any] = SETTING | {"options": {"ANIMATABLE"}}
