"""The `Backend` protocol, and the descriptions of bodies and steps that a backend is given."""

from __future__ import annotations

from collections.abc import Set
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from .._base.vectors import Quat, Vec3
    from .._geometry.mass_properties import MassProperties
    from .collider import Collider
    from .joint import Joint

Keys = NDArray[np.int32]
Rows = NDArray[np.float64]


class ColliderSpec(NamedTuple):
    """A solid part of a body, with the body's overrides applied. Read fields by name."""

    collider: Collider  # for its shape and sizes, which never change
    position: Vec3  # in the body's frame
    rotation: Quat
    friction: float
    restitution: float
    rolling_resistance: float
    layers: int  # a bit for each layer that it is on
    accepts: int


class BodySpec(NamedTuple):
    """All of a body but its motion, with the world's defaults applied. Read fields by name."""

    type: str
    colliders: tuple[ColliderSpec, ...]
    mass_properties: MassProperties
    gravity_scale: float  # it falls with this much of the world's gravity, plus its own
    own_gravity: Vec3
    drag: float
    angular_drag: float
    lock_position: str
    lock_rotation: str
    can_sleep: bool


class StepSettings(NamedTuple):
    """The world's settings for one step. Read fields by name."""

    dt: float
    gravity: Vec3
    substeps: int
    bounce_threshold: float
    threads: int


class Backend(Protocol):
    """An engine that moves the bodies of one world.

    Implement `velora_core.backends.Backend`. An instance serves one world, which passes on its
    edits just before each step. Bodies and joints go by integer keys, which are used again after
    removal. A row of motion is 13 numbers: the position and rotation (x, y, z, w) of the body's
    frame, the velocity of its centre of mass, and its angular velocity.

    - `name`: What world JSON calls it.
    - `features`: A set of the keys of `FEATURES`. The world refuses whatever needs another.
    - `set_body(key, body)`, `remove_body(key)`: Adds or changes a body from a `BodySpec`, whose
      `colliders` are `ColliderSpec`s.
    - `set_joint(key, joint, a, b)`, `remove_joint(key)`: Adds or changes a joint between two keys;
      `b` is None for the world.
    - `set_collisions(a, b, enabled)`: Parts a pair of bodies. This also carries
      `collide_connected`.
    - `write_motion(keys, motion, asleep)`: For bodies that are new, or that the program has
      changed. `motion` is (n, 13): position, rotation, velocity of the centre of mass, angular
      velocity. Kinematic bodies move by these velocities.
    - `step(settings, keys, loads)`: One step of a `StepSettings`. `loads` is (n, 6): force and
      torque on those bodies, for this step only.
    - `read_motion(keys)`: Returns `(motion, asleep)`.
    - `read_joint_loads(keys)`: Returns (n, 6): each joint's mean `force` and `torque`. Only with
      the feature `"joint_loads"`.

    Every backend has dynamic and static bodies, gravity, forces, friction and sleep. This one has
    too little to pass the whole suite:

    >>> import numpy as np
    >>> from velora_core import World
    >>> from velora_core.backends import register_backend
    >>> from velora_core.conformance import run_conformance
    >>> class Falling:
    ...     name, features = "falling", {"box"}
    ...     def __init__(self):
    ...         self.rows = {}
    ...     def write_motion(self, keys, motion, asleep):
    ...         self.rows.update(zip(keys, motion))
    ...     def remove_body(self, key):
    ...         del self.rows[key]
    ...     def step(self, settings, keys, loads):
    ...         for row in self.rows.values():
    ...             row[7:10] += np.multiply(settings.gravity, settings.dt)
    ...             row[:3] += row[7:10] * settings.dt
    ...     def read_motion(self, keys):
    ...         return [self.rows[key] for key in keys], [False] * len(keys)
    ...     set_body = set_joint = remove_joint = set_collisions = lambda *arguments: None
    >>> register_backend("falling", Falling)
    >>> results = run_conformance(lambda: World(backend="falling"), ["projectile", "stack", "rope"])
    >>> [result.status for result in results] == ["passed", "failed", "refused"]
    True

    If a backend raises, or returns a wrong shape or a number that is not finite, `step` raises a
    `BackendError` that names the method and, for a bad number, the body. No body moves and no time
    passes, and the next step writes every body's motion again.
    """

    @property
    def name(self) -> str:
        """What world JSON calls it."""

    @property
    def features(self) -> Set[str]:
        """The names in `FEATURES` that it supports. The world refuses whatever needs another."""

    def set_body(self, key: int, body: BodySpec) -> None:
        """Add a body, whose motion is written next, or change one and keep its motion."""

    def remove_body(self, key: int) -> None:
        """Remove a body. Its joints and its collision exclusions have been removed already."""

    def set_joint(self, key: int, joint: Joint, a: int, b: int | None) -> None:
        """Add or change a joint between these bodies. `set_collisions` says if they collide."""

    def remove_joint(self, key: int) -> None: ...

    def set_collisions(self, a: int, b: int, enabled: bool) -> None: ...

    def write_motion(self, keys: Keys, motion: Rows, asleep: NDArray[np.bool_]) -> None:
        """Set the motion of bodies that are new, or that the program has moved or woken."""

    def step(self, settings: StepSettings, keys: Keys, loads: Rows) -> None:
        """Advance once. Each load is a force at the centre of mass and a torque, for this step."""

    def read_motion(self, keys: Keys) -> tuple[ArrayLike, ArrayLike]:
        """A row of motion for each body, and whether each sleeps."""

    def read_joint_loads(self, keys: Keys) -> ArrayLike:
        """`Joint.force` and `Joint.torque`, in the last step, as rows of six. For "joint_loads"."""
