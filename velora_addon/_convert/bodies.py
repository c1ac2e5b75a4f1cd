"""Converts the settings of a Blender rigid body to Velora's, including their animation.

- Active with Dynamic off becomes Static.
- Keys that let a body go become Release At the last held frame. Keys that take it back for good
  become Return At, over one frame. Any others become keys on Animated and Frozen.
- Keys and drivers on mass, friction, bounciness, damping and collections become constant keys, one
  for each frame in which the value changes.
- Start Deactivated, with Deactivation on, becomes Start Asleep, unless the body is Animated first.
- Roll Friction is 0, as Blender has none.
- A mesh with no vertices becomes a body on no layer and with no collider, which joints can hold.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from .._bpy_helpers.curves import animated_channels, changing_paths
from .._model.direction import ANIMATED, FREE, FROZEN
from .._model.problems import Problem
from .._model.spatial import Array
from .._reading.animation.keyed_settings import sample_settings
from .._reading.animation.motion import TRANSFORM_PATHS, ancestors
from .._reading.environment import read_environment
from .._settings.body import LAYER_COUNT, body_settings
from .._settings.members import is_field
from .keys import assign_by_frame
from .materials import RestitutionMap, drag_from, friction_from
from .shapes import has_no_geometry

_PREFIX = "rigid_body."
_SAMPLED = (
    *("kinematic", "enabled", "mass", "friction", "restitution"),
    *("linear_damping", "angular_damping", "collision_collections"),
)
# These settings can be animated in Blender and affect its result, but Velora cannot animate them.
_NOT_ANIMATABLE = ("type", "collision_shape", "use_deactivation")


class BodyConverter:
    def __init__(self, scene: Any, objects: list[Any], gravity_weights: Array | None) -> None:
        """`gravity_weights` has one value per frame, like every sampled array in this class."""
        clock = read_environment(scene).clock
        self._first_frame = round(clock.first_frame)
        self._gravity_weights = np.ones(1) if gravity_weights is None else gravity_weights
        frames = [clock.first_frame + frame for frame in range(clock.frame_count + 1)]
        paths = [_PREFIX + name for name in _SAMPLED]
        self._keyed = sample_settings(scene, objects, _PREFIX, frames, only=paths)
        self._states = {obj: self._states_of(obj) for obj in objects}
        self._movers = {obj for obj in objects if FREE in self._states[obj]}
        self._bounces = RestitutionMap(
            Counter(obj.rigid_body.restitution for obj in self._movers),
            {obj.rigid_body.restitution for obj in objects if obj not in self._movers},
        )
        self._inexact_bounces = self._bounces.inexact()

    def _values(self, obj: Any, name: str) -> Array:
        found = self._keyed.get(obj.session_uid, {})
        return found.get(name, np.array([getattr(obj.rigid_body, name)]))

    def _states_of(self, obj: Any) -> Array:
        """Return the state (ANIMATED, FREE or FROZEN) during the step that ends at each frame.

        No step ends at the first frame, so it copies the state of the second.
        """
        is_free = self._values(obj, "enabled") & (obj.rigid_body.type == "ACTIVE")
        states = np.where(self._values(obj, "kinematic"), ANIMATED, np.where(is_free, FREE, FROZEN))
        states[0] = states[min(1, len(states) - 1)]
        return states

    def convert(self, obj: Any) -> list[Problem]:
        rigid, settings, states = obj.rigid_body, body_settings(obj), self._states[obj]
        is_mover = obj in self._movers
        settings.type = "DYNAMIC" if is_mover else "KINEMATIC" if ANIMATED in states else "STATIC"
        settings.mass, settings.use_mass = rigid.mass, True
        settings.rolling_resistance = 0.0  # Blender has none
        # In Blender, a body that starts as Animated is awake even with Start Deactivated.
        is_deactivated = rigid.use_deactivation and rigid.use_start_deactivated
        settings.start_asleep = is_deactivated and bool(states[0] != ANIMATED)
        # Blender's bodies collide when they share a collection.
        groups = self._values(obj, "collision_collections") & (not has_no_geometry(obj))
        layers = np.zeros((len(groups), LAYER_COUNT), dtype=bool)
        layers[:, : groups.shape[1]] = groups

        bounce_from = self._bounces.of_mover if is_mover else self._bounces.of_scenery
        by_frame = {
            "layers": layers,
            "collides_with": layers,
            "mass": self._values(obj, "mass"),
            "friction": self._mapped(obj, "friction", friction_from),
            "restitution": self._mapped(obj, "restitution", bounce_from),
            "drag": self._mapped(obj, "linear_damping", drag_from),
            "angular_drag": self._mapped(obj, "angular_damping", drag_from),
            "gravity_scale": self._gravity_weights[: None if is_mover else 1],
        }
        if is_mover:
            settings.lock_location, settings.lock_rotation = obj.lock_location, obj.lock_rotation
            if is_field(obj):  # Blender applies no field to a body that has one
                settings.direction.field_weight = 0.0
            if not self._set_directions(obj, states):
                by_frame["direction.is_animated"] = states == ANIMATED
                by_frame["direction.is_frozen"] = states == FROZEN
        were_keyed = [
            assign_by_frame(obj, f"velora.{name}", self._first_frame, values)
            for name, values in by_frame.items()
        ]
        return list(self._problems(obj, all(were_keyed)))

    def _mapped(self, obj: Any, name: str, function: Callable[[float], float]) -> Array:
        return np.array([function(value) for value in self._values(obj, name).tolist()])

    def _set_directions(self, obj: Any, states: Array) -> bool:
        """Set Release At and Return At from the states.

        Return False if they cannot express them all.
        """
        settings = body_settings(obj)
        spans = [(state, len(list(frames))) for state, frames in groupby(states.tolist())]
        # Blender already simulates the step that ends at the first FREE frame, so release one frame
        # earlier.
        frame = self._first_frame - 1
        if spans[0][0] != FREE:
            if spans[1][0] != FREE or (spans[0][0] == FROZEN and _is_keyed_to_move(obj)):
                return False
            frame += spans.pop(0)[1]
            settings.use_release, settings.release_frame = True, frame
        if [state for state, _ in spans] == [FREE, ANIMATED]:
            directions = settings.direction
            directions.use_return, directions.return_duration = True, 1
            directions.return_frame = frame + spans[0][1]
            return True
        return len(spans) == 1

    def _problems(self, obj: Any, has_all_keys: bool) -> Iterator[Problem]:
        names, states = (obj.name_full,), self._states[obj]
        if obj in self._movers and obj.rigid_body.restitution in self._inexact_bounces:
            cause = "Velora uses the larger of two bounces, so it rebounds differently off some."
            yield Problem("NOTICE", names, cause, "Adjust its Bounce if that shows.")
        if (states == FROZEN).all() and _is_keyed_to_move(obj):
            cause = "With Animated off, Blender's bodies did not feel its animation. Velora's do."
            yield Problem("NOTICE", names, cause, "Remove its keys if it should stay in place.")
        keyed = {path.removeprefix(_PREFIX) for path, _ in animated_channels(obj)}
        if not keyed.isdisjoint(_NOT_ANIMATABLE):
            cause = "Its type, shape or Deactivation is animated, and the first frame's was taken."
            yield Problem("WARNING", names, cause, "Check its Velora settings.")
        if not has_all_keys:
            cause = "Its action is linked, so its animated settings could not be given keys."
            yield Problem("WARNING", names, cause, "Make the action local, and key them by hand.")


def _is_keyed_to_move(obj: Any) -> bool:
    paths = (path for link in (obj, *ancestors(obj)) for path in changing_paths(link))
    return any(path.startswith(TRANSFORM_PATHS) for path in paths)
