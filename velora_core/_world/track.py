"""`Track`: keys on one setting of a world, a body, a collider, a joint, a field or a behaviour."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base import checks as check
from .._base.arrays import as_rows
from .._base.setting import Check, Setting, checks_of
from .._base.vectors import Vec3
from .._errors import InvalidValueError, InvalidWorldError
from .body import RigidBody
from .collider import Collider
from .force_field import ForceField
from .handle import handle_of
from .joint import Joint
from .kernel_behavior import TRACK, Record, StatefulBehavior, Synced, WorldMember, body_of_behavior

if TYPE_CHECKING:
    from .context import WorldContext

# Settings that have no effect on the step, or that decide when the steps are.
_UNKEYED = ("name", "threads", "meters_per_unit", "fixed_step", "max_sub_steps")


def _check_gravity(value: object, what: str) -> float | Vec3:
    if isinstance(value, Iterable):
        return check.vector(value, what, 1e6)
    return check.number(value, what, -1e6, 1e6)


def _check_of(owner: object, name: str) -> Check[Any]:
    home = next((kind for kind in type(owner).__mro__ if name in vars(kind)), object)
    found = vars(home).get(name)
    if isinstance(found, Setting) and name not in _UNKEYED and not name.startswith("_"):
        return checks_of(home)[name]
    if isinstance(found, property) and name in ("mass", "gravity") and found.fset:
        return check.mass if name == "mass" else _check_gravity
    raise InvalidValueError(f"{brief(name)} is not a setting of {brief(owner)} that can be keyed")


class Track(WorldMember):
    """Sets `setting` of `target` before each step, to its value at the middle of that step.

    >>> from velora_core import RigidBody, Track, World
    >>> world = World(gravity=10)
    >>> balloon = world.add(RigidBody())
    >>> _ = world.add(Track(balloon, "gravity_scale", times=[0, 1], values=[0, -1]))
    >>> for _ in range(120):
    ...     world.step_once()
    >>> abs(balloon.velocity.y - 5) < 1e-9
    True

    The `interpolation` is `"linear"`, which needs numbers or vectors, or `"constant"`, which holds
    each value until the next time.

    - The target is the world, a body, a collider, a joint, a field, or a built-in behaviour other
      than `Keyframes`. It must be in the world first, and its tracks are removed with it.
    - A dot reaches into a part of a behaviour: `"driver.throttle"`, `"medium.velocity"` or
      `"water.current"`.
    - Poses and velocities cannot be keyed, nor can the settings that decide when the steps are.
    - `world.tracks` lists them. `world.remove(track)` leaves the setting as it is.
    """

    _kind = TRACK
    loop = Synced(check.flag)

    def __init__(
        self,
        target: Any,
        setting: str,
        times: object,
        values: Iterable[Any],
        *,
        interpolation: str = "linear",
        loop: bool = False,
    ) -> None:
        super().__init__(None, "track")
        self._is_of_world = hasattr(target, "step_once")
        parts = RigidBody | Collider | Joint | ForceField | StatefulBehavior
        if not (self._is_of_world or isinstance(target, parts)):
            raise InvalidValueError(f"A track cannot set {brief(target)}")
        self._target, self._setting = target, check.instance(setting, "setting", str)
        *self._path, self._name = setting.split(".")
        self._interpolation = check.choice(interpolation, "interpolation", ("linear", "constant"))
        self._times = as_rows(times, "times", 1).ravel().copy()
        check_value = _check_of(self._owner(), self._name)
        given = values.tolist() if isinstance(values, np.ndarray) else check.one_or_more(values)
        self._values = tuple(check_value(value, setting) for value in given)
        if len(self._values) != len(self._times):
            raise InvalidValueError(
                f"There are {len(self._values)} values for {len(self._times)} times"
            )
        if interpolation == "linear" and set(map(type, self._values)) not in ({float}, {Vec3}):
            raise InvalidValueError(
                f'{setting} needs the interpolation "constant", as it is not a number or a vector'
            )
        self.loop = loop
        self._binding()

    def __repr__(self) -> str:
        return f"<Track {self._setting!r} of {self._target!r}>"

    @property
    def target(self) -> Any:
        return self._target

    @property
    def setting(self) -> str:
        return self._setting

    @property
    def times(self) -> tuple[float, ...]:
        return tuple(self._times.tolist())

    @property
    def values(self) -> tuple[Any, ...]:
        return self._values

    @property
    def interpolation(self) -> str:
        return self._interpolation

    def _owner(self) -> object:
        def part(owner: object, name: str) -> object:
            return getattr(owner, name, None) if name in ("water", "medium", "driver") else None

        return reduce(part, self._path, self._target)

    def _settings(self) -> Record:
        return {"times": self._times, "interpolation": self._interpolation, "loop": self.loop}

    def _validate(self, context: WorldContext) -> None:
        target = self._target
        if isinstance(target, StatefulBehavior):
            target = body_of_behavior(target)
        elif isinstance(target, Collider):
            target = (parent := handle_of(target).parent) and parent.body
        if (target if self._is_of_world else target and target.world) is not context.world:
            raise InvalidWorldError(f"{self!r} sets what is not in this world; add that first")


def apply_key(track: Track, key: int, share: float) -> None:
    """Set its setting to the value that is `share` of the way from one key to the next."""
    value = track._values[key]
    if share:
        value = value + (track._values[key + 1] - value) * share
    setattr(track._owner(), track._name, value)


def keeps_dormant(track: Track) -> bool:
    """Whether bodies that have been asleep since the start stay so when it sets its value."""
    return track._is_of_world or isinstance(track.target, RigidBody)
