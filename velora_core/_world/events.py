"""The event objects that listeners receive."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .._base.vectors import Vec3
    from .body import RigidBody
    from .collider import Collider
    from .joint import Joint
    from .results import Contact


@dataclass(frozen=True, slots=True)
class CollisionEvent:
    """A collision or a trigger's overlap, as one side sees it. An exit has the last values."""

    collider: Collider
    other: Collider
    body: RigidBody | None
    other_body: RigidBody | None
    point: Vec3
    normal: Vec3  # towards `collider`
    speed: float  # of approach; 0 except on entering
    impulse: float  # along the normal, over the step

    @property
    def owner(self) -> Any:
        """The `owner` of the other collider."""
        return self.other.owner


@dataclass(frozen=True, slots=True)
class ContactEvent:
    """Two solid colliders began or ceased to touch."""

    collider_a: Collider
    collider_b: Collider
    body_a: RigidBody | None
    body_b: RigidBody | None
    point: Vec3
    normal: Vec3  # from b towards a
    speed: float
    impulse: float
    points: tuple[Contact, ...]  # empty for "contact_end"


@dataclass(frozen=True, slots=True)
class TriggerEvent:
    """A collider came into a trigger, or left it."""

    trigger: Collider
    collider: Collider
    body: RigidBody | None  # the body of `collider`
    point: Vec3
    normal: Vec3  # out of the trigger
    speed: float


@dataclass(frozen=True, slots=True)
class JointBreakEvent:
    """A joint broke under this load, and has been removed from the world."""

    joint: Joint
    force: Vec3
    torque: Vec3
    energy: float = 0.0  # for glue, in joules: an estimate of the work of opening the crack
