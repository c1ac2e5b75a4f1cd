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

    Edits are passed on just before each step. Bodies and joints go by integer keys, which may be
    used again once they are removed. A row of motion is 13 numbers: the position and rotation (x,
    y, z, w) of the body's frame, the velocity of its centre of mass, and its angular velocity.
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
