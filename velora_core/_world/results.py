"""The immutable values that a world returns: contacts, hits and the profile of a step."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.vectors import Vec3

if TYPE_CHECKING:
    from .body import RigidBody
    from .collider import Collider


class Profile(NamedTuple):
    """The seconds that the stages of a step took, without the Python that ran around it."""

    pairs: float  # the broad phase
    contacts: float
    islands: float  # grouping, waking and sleeping
    solver: float
    sweep: float  # continuous collision detection
    walking: float
    events: float

    @property
    def total(self) -> float:
        return sum(self)


class Contact(NamedTuple):
    """A point at which two colliders pushed on each other during the last step, or overlap."""

    collider_a: Collider
    collider_b: Collider
    point: Vec3
    normal: Vec3  # from b towards a
    depth: float  # of penetration; negative for a gap
    normal_impulse: float  # over the whole step

    @property
    def body_a(self) -> RigidBody | None:
        return self.collider_a.body

    @property
    def body_b(self) -> RigidBody | None:
        return self.collider_b.body


class ContactNormal(Vec3):
    """The normal of a contact, towards the body. It also has the contact's points and impulse."""

    points: tuple[Contact, ...] = ()  # in each, `collider_a` is the body's own

    @property
    def normal(self) -> Vec3:
        return Vec3(*self)

    @property
    def impulse(self) -> float:
        """Along the normal, over the whole step."""
        return sum(point.normal_impulse for point in self.points)


@dataclass(frozen=True, slots=True)
class Hit:
    """Where a ray or a cast shape first touches a collider. The normal faces the caster."""

    collider: Collider
    distance: float
    point: Vec3
    normal: Vec3
    fraction: float  # of the distance that was asked for; 0 if that was infinite
    triangle: int | None  # the index of the triangle, for a mesh or a heightfield

    @property
    def body(self) -> RigidBody | None:
        return self.collider.body

    @property
    def owner(self) -> Any:
        return self.collider.owner


def to_contacts(rows: list[Any], first: Any = None) -> list[Contact]:
    """Converts the kernel's rows. If `first` is given, it becomes each contact's `collider_a`."""
    return [
        Contact(b, a, Vec3(*point) + Vec3(*normal) * depth, -Vec3(*normal), depth, impulse)
        if b is first
        else Contact(a, b, Vec3(*point), Vec3(*normal), depth, impulse)
        for a, b, point, normal, depth, impulse in rows
    ]
