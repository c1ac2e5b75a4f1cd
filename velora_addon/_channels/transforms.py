"""An object's own transform as a channel: constraints in the preview, and deltas in a bake."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._bpy_helpers.curves import bake_curves
from . import constraints, deltas

UPDATE_TAGS = {"OBJECT"}


def is_posed(obj: Any) -> bool:
    return bool(obj.constraints) and constraints.is_shown(obj)


def hide(obj: Any) -> None:
    if obj.constraints:
        constraints.hide(obj)


def end_bake(obj: Any) -> None:
    deltas.end_bake(obj)


@contextmanager
def at_rest(objects: list[Any]) -> Iterator[None]:
    baked = [(obj, deltas.current(obj)) for obj in objects if deltas.is_baked(obj)]
    curves = [curve for obj, _ in baked for curve in bake_curves(obj) if not curve.mute]
    try:
        for curve in curves:
            curve.mute = True
        for obj, _ in baked:
            deltas.write(obj, deltas.stored(obj))
        with constraints.muted(objects):
            yield
    finally:
        for curve in curves:
            curve.mute = False
        for obj, shown in baked:
            deltas.write(obj, shown)
