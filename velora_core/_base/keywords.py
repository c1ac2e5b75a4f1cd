"""Errors for unknown keywords, which suggest Velora's name for another engine's, or for a typo."""

import inspect
import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import wraps
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)

# Other engines' names, in snake case, and ours. The error names the first that the callee takes.
_OURS = {
    "size": ("width",),
    "half_extents": ("width",),
    "sensor": ("trigger",),
    "offset": ("position",),
    "quaternion": ("rotation",),
    "collision_groups": ("layers",),
    "length": ("height",),
    "geometry": ("positions", "points"),
    "colliders": ("collider",),
    "type": ("static",),
    "linear_damping": ("drag",),
    "angular_damping": ("angular_drag",),
    "linear_velocity": ("velocity",),
    "body": ("a",),
    "body_a": ("a",),
    "body_b": ("b",),
    "timestep": ("fixed_step",),
    "time_step": ("fixed_step",),
    "substeps": ("solver_substeps",),
    "include_sensors": ("triggers",),
    "collides_with": ("layers",),
    "exclude": ("ignore",),
}
_HOW = {
    ("size", "width"): "'width', 'height' and 'depth'",
    ("half_extents", "width"): "'width', 'height' and 'depth', which are full sizes",
    ("length", "height"): "'height', which is from tip to tip",
    ("collision_groups", "layers"): "'layers', a list of numbers from 0 to 31",
    ("type", "static"): "'static=True' or 'kinematic=True'",
}


def unknown_keyword(
    callee: str, key: str, known: Collection[str], noun: str = "option"
) -> TypeError:
    snake = re.sub("(?<=[a-z])[A-Z]", lambda capital: f"_{capital[0]}", key).lower()
    names = (snake, *_OURS.get(snake, ()), *get_close_matches(snake, known, 1, 0.8))
    ours = next((name for name in names if name in known), None)
    advice = f". Use {_HOW.get((snake, ours), repr(ours))}" if ours else ""
    return TypeError(f"{callee} has no {noun} {key!r}{advice}")


def advises_on_keywords(options: type = object) -> Callable[[_Class], _Class]:
    """A class decorator. `options` is the TypedDict of its constructor's other keywords, if any.

    The keywords are looked at only once the constructor has failed.
    """

    def decorate(kind: Any) -> Any:
        constructor = kind.__init__

        @wraps(constructor)
        def construct(self: object, /, *values: object, **given: object) -> None:
            try:
                constructor(self, *values, **given)
            except TypeError:
                known = {
                    *inspect.signature(constructor).parameters,
                    *inspect.get_annotations(options),
                }
                if unknown := [key for key in given if key not in known]:
                    raise unknown_keyword(type(self).__name__, unknown[0], known) from None
                raise

        kind.__init__ = construct
        return kind

    return decorate
