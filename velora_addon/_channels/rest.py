"""Returns objects to the state that the user gave them, whichever way a pose is shown on them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .._settings.body import has_settings
from . import bones, constraints, deltas, points
from .curves import bake_curves


def hide_poses(objects: Iterable[Any]) -> None:
    """Take the preview's poses off. Safe on a render's thread."""
    for obj in objects:
        if obj.constraints:
            constraints.hide(obj)
        if has_settings(obj):
            bones.release([obj])
            points.release(obj)


def release(objects: Iterable[Any]) -> None:
    """Take the preview's poses off, and its constraints too. Main thread only."""
    objects = list(objects)
    for obj in objects:
        if obj.constraints:
            constraints.remove(obj, constraints.PREVIEW)
    hide_poses(objects)


@contextmanager
def at_rest(objects: Iterable[Any]) -> Iterator[None]:
    """Take poses and bakes off for a while, so that no simulation feeds on an earlier one."""
    objects = list(objects)
    known = list(filter(has_settings, objects))
    baked = [(obj, deltas.current(obj)) for obj in known if deltas.is_baked(obj)]
    curves = [curve for obj, _ in baked for curve in bake_curves(obj) if not curve.mute]
    try:
        for curve in curves:
            curve.mute = True
        for obj, _ in baked:
            deltas.write(obj, deltas.stored(obj))
        with constraints.muted(objects), bones.at_rest(known), points.at_rest(known):
            yield
    finally:
        for curve in curves:
            curve.mute = False
        for obj, shown in baked:
            deltas.write(obj, shown)
