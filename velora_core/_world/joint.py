"""`Joint`, the base of all joints: two bodies, the load between them, and when it breaks."""

from __future__ import annotations

import math
from functools import cache
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, TypedDict

from .._base import checks as check
from .._base.extras import Extras
from .._base.setting import Setting, checks_of
from .._base.vectors import ZERO, Vec3
from .._errors import InvalidValueError
from ..kernel.bindings import joints as kernel
from .body import RigidBody
from .handle import Handle

if TYPE_CHECKING:
    from .context import WorldContext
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


class JointHandle(Handle):
    __slots__ = ("context", "is_broken", "last_load", "last_twist")

    id_prefix = "joint"

    def __init__(self, id: str | None) -> None:
        self.id, self.id_is_given, self.slot, self.removed_from = id, id is not None, -1, None
        self.context: WorldContext | None = None
        self.is_broken = False
        # What the kernel held when the joint left its world.
        self.last_load, self.last_twist = (ZERO, ZERO), 0.0

    def approximate_twist(self) -> float:
        """In radians, within half a turn of the true angle. It tells the number of whole turns."""
        if self.context is None:
            return self.last_twist
        return kernel.approximate_twist(self.context.simulation, self.slot)


class Joint:
    """Connects body `a` to body `b`, or to the world. Its settings may be changed between steps.

    It breaks when its mean load over one step passes `break_force` or `break_torque`. A joint that
    is not `enabled` does nothing. `collide_connected="unless_overlapping"` becomes True or False
    once the joint is in a world.
    """

    type: ClassVar[str]
    collide_connected = Setting(_check_colliding, "_write_flags")
    enabled = Setting(check.flag, "_write_flags")
    break_force = Setting(check.load, "_write")
    break_torque = Setting(check.load, "_write")
    name = Setting(check.text)
    extras = Extras()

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
        if not hasattr(self, "type"):
            raise TypeError(f"{type(self).__name__} is abstract; make a HingeJoint, for example")
        self._a = check.instance(a, "a", RigidBody)
        self._b = None if b is None else check.instance(b, "b", RigidBody)
        if a is b:
            raise InvalidValueError(f"A joint needs two different bodies, but has {a!r} twice")
        self.collide_connected, self.enabled = collide_connected, enabled
        self.break_force, self.break_torque = break_force, break_torque
        self.name, self.owner, self.extras = name, owner, extras
        self._handle = JointHandle(check.text(id, "id"))

    def __copy__(self) -> NoReturn:
        raise InvalidValueError("A joint cannot be copied; make another")

    def __repr__(self) -> str:
        label = self.name or self._handle.id
        return f"<{type(self).__name__}{f' {label!r}' if label else ''}>"

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._handle.id

    @property
    def world(self) -> World | None:
        context = self._handle.context
        return context.world if context else None

    @property
    def body_a(self) -> RigidBody:
        return self._a

    @property
    def body_b(self) -> RigidBody | None:
        return self._b

    @property
    def broken(self) -> bool:
        """Whether it broke, and so was removed from its world. Adding it again repairs it."""
        return self._handle.is_broken

    @property
    def force(self) -> Vec3:
        """The mean force on b in the last step, in the world's axes; on a if there is no b."""
        return self._load()[0]

    @property
    def torque(self) -> Vec3:
        """The torque that goes with `force`, about the anchor."""
        return self._load()[1]

    def _load(self) -> tuple[Vec3, Vec3]:
        context = self._handle.context
        if context is None:
            return self._handle.last_load
        context.validate_load_reading(self)
        return context.joints.read_load(self)

    def _record(self) -> dict[str, Any]:
        kind: type = type(self)
        return {"type": self.type} | {name: vars(self)[name] for name in _setting_names(kind)}

    def _write(self) -> None:
        if context := self._handle.context:
            context.joints.write(self)

    def _write_flags(self) -> None:
        if context := self._handle.context:
            context.joint_changed(self)
            context.joints.write_flags(self)


@cache
def _setting_names(kind: type) -> frozenset[str]:
    return frozenset(name for base in kind.__mro__ for name in checks_of(base)) - {"name"}


def kernel_record(joint: Joint) -> dict[str, Any]:
    """Its settings, as the kernel reads them."""
    return joint._record()


def base_and_moving(joint: Joint) -> tuple[RigidBody | None, RigidBody]:
    """The kernel's order of the two bodies. The base is None for a joint to the world."""
    return (None, joint.body_a) if joint.body_b is None else (joint.body_a, joint.body_b)
