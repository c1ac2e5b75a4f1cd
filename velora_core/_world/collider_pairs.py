"""Contact and time of impact between two colliders, which need not be in a world."""

from .._base import checks as check
from .._base.vectors import ZERO, Vec3, VecLike
from .._geometry.obb import impact_fraction
from .._geometry.results import ColliderPose, ContactPoint, Placed, to_contact_point
from ..kernel.bindings import shape_queries
from .collider import Collider, placed_shape


def contact(
    a: Collider, b: Collider, offset: VecLike = ZERO, *, margin: float = 0.0
) -> ContactPoint | None:
    """The point of deepest penetration, once a is moved by `offset`; None if they are apart.

    Shapes within `margin` give their closest points, with a negative depth. Filters are ignored.

    >>> from velora_core import BoxCollider, SphereCollider, contact, time_of_impact_between
    >>> ball, crate = SphereCollider(0.5, position=(0, 3, 0)), BoxCollider(2, 2, 2)
    >>> contact(ball, crate) is None
    True
    >>> round(contact(ball, crate, offset=(0, -1.6, 0)).depth, 6) == 0.1
    True
    >>> round(time_of_impact_between(ball, (0, -3, 0), crate), 6) == 0.5
    True
    """
    moved = _placed(a, "a", check.vector(offset, "offset"))
    found = shape_queries.penetration(moved, _placed(b, "b"), check.distance(margin, "margin"))
    return None if found is None else to_contact_point(found)


def time_of_impact_between(a: Collider, movement: VecLike, b: Collider) -> float | None:
    """The fraction of `movement` at which a hits b: 0 if they overlap, and None if it misses."""
    return impact_fraction(_placed(a, "a"), movement, _placed(b, "b"))


def _placed(collider: Collider, what: str, offset: Vec3 = ZERO) -> Placed:
    position, rotation = check.instance(collider, what, Collider).pose
    return placed_shape(collider, ColliderPose(position + offset, rotation))
