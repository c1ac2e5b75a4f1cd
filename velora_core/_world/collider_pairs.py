"""Any two colliders against each other, where they are. They need not be in a world."""

from .._base import checks as check
from .._base.vectors import Vec3, VecLike
from .._geometry.obb import impact_share
from ..kernel.bindings import shape_queries
from .collider import Collider, Placed
from .results import ColliderPose, ContactPoint, to_contact_point

_NOWHERE = Vec3()


def contact(
    a: Collider, b: Collider, offset: VecLike = _NOWHERE, *, margin: float = 0.0
) -> ContactPoint | None:
    """Where they are deepest in each other once a is moved by `offset`; None if they are apart.

    Shapes within `margin` give their closest points, with a negative depth. Filters are ignored.
    """
    moved = _placed(a, "a", check.vector(offset, "offset"))
    found = shape_queries.penetration(moved, _placed(b, "b"), check.distance(margin, "margin"))
    return None if found is None else to_contact_point(found)


def time_of_impact_between(a: Collider, movement: VecLike, b: Collider) -> float | None:
    """The share of `movement` after which a meets b: 0 if they overlap, None if it does not."""
    return impact_share(_placed(a, "a"), movement, _placed(b, "b"))


def _placed(collider: Collider, what: str, offset: Vec3 = _NOWHERE) -> Placed:
    position, rotation = check.instance(collider, what, Collider).pose
    return collider._placed(ColliderPose(position + offset, rotation))
