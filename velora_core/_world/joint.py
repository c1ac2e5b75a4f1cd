"""What every joint has: two bodies, the load between them, and a point at which it breaks."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, TypedDict

from .._base import checks as check
from .._base.extras import Extras
from .._base.setting import Setting
from .._base.vectors import Vec3
from .._errors import InvalidValueError
from .._joints.values import check_load
from ..kernel.bindings import joints as kernel
from .body import RigidBody
from .joint_definition import Plan

if TYPE_CHECKING:
    from .world import World

Colliding = bool | Literal["unless_overlapping"]


class JointOptions(TypedDict, total=False):
    """The keywords that every joint takes."""

    collide_connected: Colliding
    break_force: float
    break_torque: float
    enabled: bool
    owner: Any
    id: str | None
    name: str | None
    extras: dict[str, Any] | None


def _check_colliding(value: object, what: str) -> Colliding:
    if not isinstance(value, str):
        return check.flag(value, what)
    if value != "unless_overlapping":
        raise InvalidValueError(
            f"{what} must be True, False or 'unless_overlapping', not {brief(value)}"
        )
    return "unless_overlapping"


class Joint(ABC):
    """Ties body `a` to body `b`, or to the world. Its settings may be changed between steps.

    It breaks when its mean load over one step passes `break_force` or `break_torque`. A joint that
    is not `enabled` does nothing. `collide_connected="unless_overlapping"` becomes True or False
    once the joint is in a world.
    """

    type: ClassVar[str]
    _id_stem = "joint"
    collide_connected = Setting(_check_colliding, "_write_presence")
    enabled = Setting(check.flag, "_write_presence")
    break_force = Setting(check_load, "_write")
    break_torque = Setting(check_load, "_write")
    name = Setting(check.text)
    extras = Extras()
    _first_twist = 0.0  # its whole turns, until it is in a world

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None,
        *,
        collide_connected: Colliding = True,
        break_force: float = math.inf,
        break_torque: float = math.inf,
        enabled: bool = True,
        owner: Any = None,
        id: str | None = None,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
    ) -> None:
        self._a = check.instance(a, "a", RigidBody)
        self._b = None if b is None else check.instance(b, "b", RigidBody)
        if a is b:
            raise InvalidValueError(f"A joint needs two different bodies, but has {a!r} twice")
        self.collide_connected, self.enabled = collide_connected, enabled
        self.break_force, self.break_torque = break_force, break_torque
        self.name, self.owner, self.extras = name, owner, extras
        self._id, self._id_is_given = check.text(id, "id"), id is not None
        self._world: World | None = None
        self._slot = -1
        self._broken = False
        self._left: object = None  # the events of the world that it was last removed from
        self._last_loads = Vec3(), Vec3()

    def __copy__(self) -> NoReturn:
        raise InvalidValueError("A joint cannot be copied; make another")

    def __repr__(self) -> str:
        label = self.name or self._id
        return f"<{type(self).__name__}{f' {label!r}' if label else ''}>"

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._id

    @property
    def world(self) -> World | None:
        return self._world

    @property
    def body_a(self) -> RigidBody:
        return self._a

    @property
    def body_b(self) -> RigidBody | None:
        return self._b

    @property
    def broken(self) -> bool:
        """Whether it broke, and so left its world. Adding it again mends it."""
        return self._broken

    @property
    def force(self) -> Vec3:
        """On b, or on a if there is no b: the mean over its last step, in the world's axes."""
        return self._measured()[0]

    @property
    def torque(self) -> Vec3:
        """As `force`, about the anchor."""
        return self._measured()[1]

    def _measured(self) -> tuple[Vec3, Vec3]:
        if self._world and self._world._bridge:
            self._world._bridge.vet_reading(self)
        return self._loads()

    def _loads(self) -> tuple[Vec3, Vec3]:
        if self._world is None:
            return self._last_loads
        if self._world._bridge:
            self._world._bridge.ties.fetch_load(self)
        force, torque = kernel.loads(self._world._simulation, self._slot)
        return Vec3(*force), Vec3(*torque)

    @property
    def _roles(self) -> tuple[RigidBody | None, RigidBody]:
        """The base, and the body that moves against it."""
        return (None, self._a) if self._b is None else (self._a, self._b)

    @abstractmethod
    def _plan(self) -> Plan: ...

    def _write(self) -> None:
        if self._world:
            if self._world._bridge:
                self._world._bridge.revise_joint(self)
            plan = self._plan()
            force, torque = plan.strength
            plan.strength = min(force, self.break_force), min(torque, self.break_torque)
            kernel.write(self._world._simulation, self._slot, plan, self.enabled)

    def _write_presence(self) -> None:
        if self._world:
            if self._world._bridge:
                self._world._bridge.revise_joint(self)
            self._world._joints.write_presence(self)
