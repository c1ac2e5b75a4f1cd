"""Hides an object before it appears and after it vanishes.

Drivers on its visibility do that. Their expressions are simple ones, which Blender evaluates with
no Python and no add-on.
"""

import re
from typing import Any

from .._bpy_helpers.curves import drivers_of

_PATHS = ("hide_viewport", "hide_render")
_OURS = re.compile(r"not -?\d+ <= frame < -?\d+")
_FAR = 9_999_999  # beyond every frame


def frames_present(settings: Any) -> tuple[int | None, int | None]:
    """Return the frames at which a body appears and vanishes, each None if it is not set."""
    return (
        settings.appear_frame if settings.use_appear else None,
        settings.vanish_frame if settings.use_vanish else None,
    )


def release_frames(settings: Any, with_appearance: bool = True) -> list[float]:
    """Return the frames that a dynamic body waits for before it is simulated."""
    frames: list[float] = [settings.release_frame] * settings.use_release
    return [*frames, settings.appear_frame] if settings.use_appear and with_appearance else frames


def drive_visibility(obj: Any) -> None:
    """Add, change or remove the drivers of an object, and of its children that are not bodies."""
    appear, vanish = frames_present(obj.velora)
    first, end = -_FAR if appear is None else appear, _FAR if vanish is None else vanish
    expression = "" if appear is vanish is None else f"not {first} <= frame < {end}"
    family = [obj]
    for member in family:
        family += [child for child in member.children if _follows_parent(child)]
        for path in _PATHS if member.is_editable else ():
            _drive(member, path, expression)


def _follows_parent(obj: Any) -> bool:
    if not obj.is_property_set("velora", ghost=False):
        return True
    return obj.velora.type in ("NONE", "STATIC") and frames_present(obj.velora) == (None, None)


def _drive(obj: Any, path: str, expression: str) -> None:
    """A switch that the user has turned on, or has given a driver, is left alone."""
    curve = next((each for each in drivers_of(obj) if each.data_path == path), None)
    if curve is None and expression and not getattr(obj, path):
        obj.driver_add(path).driver.expression = expression
    elif curve is not None and _OURS.fullmatch(curve.driver.expression):
        if expression:
            curve.driver.expression = expression
        else:
            obj.driver_remove(path)
            setattr(obj, path, False)
