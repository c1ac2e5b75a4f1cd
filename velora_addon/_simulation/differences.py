"""Finds the first step at which two descriptions can give different results."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from .._model.description import Body, Clock, Description, Surface
from .._model.direction import Absorber, BodyDirection, Direction, Field
from .._model.joints import Joint

# By class: the fields that hold samples with a row for each step, or mappings of those.
_SAMPLED: dict[type, tuple[str, ...]] = {
    Absorber: ("path",),
    Body: ("path", "scaling"),
    BodyDirection: (
        "keyed",
        "keyed_layers",
        "surface_velocity",
        "states",
        "follow",
        "field_weight",
    ),
    Direction: ("field_scale", "gravity", "seconds"),
    Field: ("path", "values"),
    Joint: ("settings",),
    Surface: ("stretches",),
}
# The fields that the world does not depend on.
_UNUSED: dict[type, tuple[str, ...]] = {
    Body: ("parent_space",),
    Clock: ("frame_count",),
    Description: ("problems", "owner_transforms"),
}


def common_steps(old: Description, new: Description) -> float:
    """Return for how many steps the two surely give the same result. It may be infinite."""
    first = _Comparison(new.environment.clock).of(old, new)
    return max(first - 1, 0)  # a step leads animated bodies to the next row


class _Comparison:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._known: dict[tuple[int, int], float] = {}  # bodies share their shapes and settings

    def of(self, old: Any, new: Any, is_sampled: bool = False) -> float:
        if old is new:
            return math.inf
        if type(old) is not type(new):
            return 0
        if isinstance(old, Mapping):
            if old.keys() != new.keys():
                return 0
            return self._least((old[key], new[key], is_sampled) for key in old)
        if is_sampled:
            return _first_other_row(old, new)
        if isinstance(old, np.ndarray):
            return math.inf if np.array_equal(old, new) else 0
        if isinstance(old, list | tuple):
            pairs = zip(old, new, strict=False)
            return self._least((*pair, False) for pair in pairs) if len(old) == len(new) else 0
        if not is_dataclass(old):
            return math.inf if old == new else 0
        if (key := (id(old), id(new))) not in self._known:
            self._known[key] = self._of_fields(old, new)
        return self._known[key]

    def _of_fields(self, old: Any, new: Any) -> float:
        sampled, unused = _SAMPLED.get(type(old), ()), _UNUSED.get(type(old), ())
        first = math.inf
        if isinstance(old, Body):
            sampled = sampled if old.path_steps is None else ()
            if old.release_step != new.release_step:
                # A release takes the velocity of the frame before it.
                earlier = min(old.release_step, new.release_step)
                first, unused = earlier - self._clock.steps_per_frame - 1, (*unused, "release_step")
        names = (each.name for each in fields(old) if each.name not in unused)
        found = self._least((getattr(old, n), getattr(new, n), n in sampled) for n in names)
        return min(first, found)

    def _least(self, pairs: Any) -> float:
        least = math.inf
        for pair in pairs:
            if (least := min(least, self.of(*pair))) <= 0:
                break
        return least


def _first_other_row(old: Any, new: Any) -> float:
    """The last row of each stands for all later ones."""
    rows = np.arange(max(len(old), len(new)))
    if isinstance(old, tuple):
        differs = [old[min(r, len(old) - 1)] != new[min(r, len(new) - 1)] for r in rows]
    elif old.shape[1:] != new.shape[1:]:
        return 0
    else:
        unequal = old.take(rows, 0, mode="clip") != new.take(rows, 0, mode="clip")
        differs = unequal.reshape(len(rows), -1).any(axis=1)
    return int(np.argmax(differs)) if np.any(differs) else math.inf
