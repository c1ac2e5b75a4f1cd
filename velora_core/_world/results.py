"""The small, unchanging values that the engine hands back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.vectors import Quat, Vec3, VecLike

if TYPE_CHECKING:
    from .body import RigidBody
    from .collider import Collider


class ColliderPose(NamedTuple):
    """Where a collider's own frame is in the world."""

    position: Vec3 = Vec3()
    rotation: Quat = Quat()

    def to_world(self, point: VecLike) -> Vec3:
        return self.position + self.rotation.rotate(point)

    def to_local(self, point: VecLike) -> Vec3:
        return self.rotation.inverse().rotate(-self.position + point)


class ContactPoint(NamedTuple):
    """Where two shapes touch. Moving a by `normal * depth` parts them."""

    point_a: Vec3
    point_b: Vec3
    normal: Vec3  # from b towards a
    depth: float  # negative for a gap

    def flipped(self) -> ContactPoint:
        """The same with a and b exchanged."""
        return ContactPoint(self.point_b, self.point_a, -self.normal, self.depth)


class SweepHit(NamedTuple):
    """Where a ray meets a surface. The normal faces the ray."""

    distance: float
    point: Vec3
    normal: Vec3


class Profile(NamedTuple):
    """The seconds that the stages of a step took, without the Python that ran around it."""

    pairs: float  # finding the colliders that are near each other
    contacts: float
    islands: float  # grouping, waking and sleeping
    solver: float
    sweep: float  # stopping fast bodies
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
    depth: float  # negative for a gap
    normal_impulse: float  # over the whole step

    @property
    def body_a(self) -> RigidBody | None:
        return self.collider_a.body

    @property
    def body_b(self) -> RigidBody | None:
        return self.collider_b.body


class ContactNormal(Vec3):
    """The normal of a contact, towards the body. It also has the contact's points and impulse."""

    points: tuple[Contact, ...] = ()  # the body's collider is their a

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
    fraction: float  # of the distance that was asked for; 0 if that was endless
    triangle: int | None  # of a mesh or heightfield

    @property
    def body(self) -> RigidBody | None:
        return self.collider.body

    @property
    def owner(self) -> Any:
        return self.collider.owner


def to_contacts(rows: list[Any], first: Any = None) -> list[Contact]:
    """From the kernel's rows. If `first` is given, it is their a."""
    return [
        Contact(b, a, Vec3(*point) + Vec3(*normal) * depth, -Vec3(*normal), depth, impulse)
        if b is first
        else Contact(a, b, Vec3(*point), Vec3(*normal), depth, impulse)
        for a, b, point, normal, depth, impulse in rows
    ]


def to_contact_point(row: Any) -> ContactPoint:
    return ContactPoint(Vec3(*row[0]), Vec3(*row[1]), Vec3(*row[2]), row[3])
