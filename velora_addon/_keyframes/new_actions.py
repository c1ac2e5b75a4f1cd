"""Actions that are filled with keys before any object plays them, so that it can be cancelled."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy

from .._bpy_helpers.blocks import exists, for_each_remaining
from .._bpy_helpers.curves import HAS_SLOTS, add_linear_keys, keyframe_strip
from .._model.tasks import Task, for_each
from .keys import Keys

Channels = dict[str, Keys]  # by data path
# Blender finds an object's slot by linear search, whenever it builds the depsgraph or plays a
# frame, and copies the whole action after any change to it.
_MAX_SLOTS = 1000


class NewActions:
    """Shared actions with a slot for each object, or before Blender 4.4 an action for each."""

    def __init__(self, scene_name: str, suffix: str, mark: dict[str, Any] | None = None) -> None:
        """`suffix` ends the actions' names, and `mark` has their custom properties."""
        self._scene_name, self._suffix, self._mark = scene_name, suffix, mark or {}
        self._names: dict[Any, str] = {}  # the name that each action should have
        # By an object's session_uid: its action and the index of its slot, which unlike the slot
        # itself is safe to keep while a task pauses.
        self._places: dict[int, tuple[Any, int]] = {}

    def fill(
        self, keyed: Sequence[tuple[Any, Channels]], group_of: Callable[[Channels], str]
    ) -> Task[None]:
        """Write each object's keys. `group_of` names the group of their curves, if any."""
        yield from for_each("making actions", lambda each: self._place_of(each[0]), keyed)
        # Blender rebuilds the depsgraph after each time slice that adds a curve, so add all first.
        yield from for_each("making actions", lambda e: self._add_curves(*e, group_of(e[1])), keyed)
        yield from for_each("writing keys", lambda each: self._add_keys(*each), keyed)

    def write(self, obj: Any, channels: Channels, group: str = "") -> list[Any]:
        """Write more keys of one object, and return their F-curves."""
        self._add_curves(obj, channels, group)
        return self._add_keys(obj, channels)

    def action_of(self, obj: Any) -> tuple[Any, Any]:
        """Return an object's action and its slot."""
        action, row = self._place_of(obj)
        return action, action.slots[row] if HAS_SLOTS else None

    def curves_of(self, obj: Any) -> Any:
        return self._home_of(obj).fcurves

    def rename(self) -> Task[None]:
        """Give the actions the names that were taken by those which they have replaced."""
        yield from for_each_remaining("naming actions", self._rename, list(self._names))

    def discard_unused(self) -> None:
        if unused := [action for action in self._names if exists(action) and not action.users]:
            bpy.data.batch_remove(unused)

    def _rename(self, action: Any) -> None:
        if action.name != self._names[action]:
            action.name = self._names[action]

    def _place_of(self, obj: Any) -> tuple[Any, int]:
        if (key := obj.session_uid) not in self._places:
            self._places[key] = (
                self._new_slot(obj) if HAS_SLOTS else (self._new(f"{obj.name} {self._suffix}"), 0)
            )
        return self._places[key]

    def _new_slot(self, obj: Any) -> tuple[Any, int]:
        full, row = divmod(len(self._places), _MAX_SLOTS)
        name = f"{self._scene_name} {self._suffix}" + (f" {full + 1}" if full else "")
        action = next(reversed(self._names)) if row else self._new(name)
        keyframe_strip(action).channelbags.new(action.slots.new("OBJECT", obj.name))
        return action, row

    def _new(self, name: str) -> Any:
        action = bpy.data.actions.new(name)
        for key, value in self._mark.items():
            action[key] = value
        self._names[action] = name
        return action

    def _home_of(self, obj: Any) -> Any:
        """Return what holds an object's curves and their groups."""
        action, slot = self.action_of(obj)
        return keyframe_strip(action).channelbag(slot) if HAS_SLOTS else action

    def _add_curves(self, obj: Any, channels: Channels, label: str) -> None:
        home = self._home_of(obj)
        group = home.groups.new(label) if label else None
        for path, keys in channels.items():
            for index in range(keys.values.shape[1]):
                curve = home.fcurves.new(path, index=index)
                if group:
                    curve.group = group

    def _add_keys(self, obj: Any, channels: Channels) -> list[Any]:
        curves, filled = self.curves_of(obj), []
        for path, keys in channels.items():
            for index, values in enumerate(keys.values.T):
                filled.append(curve := curves.find(path, index=index))
                add_linear_keys(curve, keys.frames, values)
        return filled
