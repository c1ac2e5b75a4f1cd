"""The channels that a bake has keys on, and the user's own values of them.

They are the delta location and rotation. Axis Angle has no delta, so there it is the rotation
itself. The user's values are stored on the object, and so are duplicated and saved with it.
"""

from typing import Any

from .._bpy_helpers.curves import DELTA_PATHS, rotation_channel
from .._settings.body import body_settings, has_settings

AXIS_ANGLE = "rotation_axis_angle"

Values = dict[str, tuple[float, ...]]


def is_baked(obj: Any) -> bool:
    return has_settings(obj) and body_settings(obj).stored.is_baked


def rotation_path(mode: str) -> str:
    return AXIS_ANGLE if mode == "AXIS_ANGLE" else f"delta_{rotation_channel(mode)}"


def stored(obj: Any) -> Values:
    """Return the user's stored values of the channels that a bake overwrites, by data path."""
    record: Any = body_settings(obj).stored
    row = record.deltas[:]
    values = dict(zip(DELTA_PATHS, (row[:3], row[3:6], row[6:]), strict=True))
    if record.has_axis_angle:
        values[AXIS_ANGLE] = record.axis_angle[:]
    return values


def current(obj: Any) -> Values:
    """Return the current values of the channels that a bake overwrites, by data path."""
    return {path: getattr(obj, path)[:] for path in stored(obj)}


def store(obj: Any) -> None:
    """Store the current values of the channels as the user's own."""
    record: Any = body_settings(obj).stored
    record.deltas = [value for path in DELTA_PATHS for value in getattr(obj, path)]
    if record.has_axis_angle:
        record.axis_angle = obj.rotation_axis_angle


def write(obj: Any, values: Values) -> None:
    for path, value in values.items():
        setattr(obj, path, value)
    if AXIS_ANGLE in values and (mode := obj.rotation_mode) != "AXIS_ANGLE":
        # The user changed the rotation mode while the object was baked, and Blender converted the
        # simulated rotation. Restore the stored one in Axis Angle, and let Blender convert that.
        obj.rotation_mode = "AXIS_ANGLE"
        obj.rotation_axis_angle, obj.rotation_mode = values[AXIS_ANGLE], mode


def begin_bake(obj: Any) -> None:
    record = body_settings(obj).stored
    if not record.is_baked:
        if obj.rotation_mode == "AXIS_ANGLE":
            record.has_axis_angle = True
        store(obj)
        record.is_baked = True


def end_bake(obj: Any) -> None:
    record = body_settings(obj).stored
    write(obj, stored(obj))
    record.is_baked = record.has_axis_angle = False
