"""Checks the shapes and filters of a world's ray casts, shape casts and overlaps, and runs them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from reprlib import repr as brief
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from .._base import checks as check
from .._base.keywords import unknown_keyword
from .._base.vectors import AXES, Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidValueError, InvalidWorldError
from .._geometry.results import ColliderPose, Placed
from ..kernel.bindings import queries, shapes
from .body import RigidBody
from .character import CharacterController
from .collider import Collider, is_convex, make_hit, placed_shape
from .handle import handle_of
from .ray_batch import RayHits, cast_batch
from .results import Hit

if TYPE_CHECKING:
    from .context import WorldContext

Member: TypeAlias = RigidBody | Collider | CharacterController


class QueryFilter(TypedDict, total=False):
    """The keywords that every query takes.

    A query sees the world as it is now: the last step's poses, and every edit since. It is exact
    against every shape, and never changes how the world runs.

    >>> from velora_core import BoxCollider, RigidBody, SphereCollider, World
    >>> world = World()
    >>> wall = world.add(BoxCollider(1, 4, 4, position=(5, 0, 0), layers=1, owner="wall"))
    >>> ball = world.add(RigidBody(position=(2, 0, 0), collider=SphereCollider(0.5)))
    >>> [hit.distance for hit in world.raycast((0, 0, 0), (1, 0, 0))] == [1.5, 4.5]
    True
    >>> world.raycast_first((0, 0, 0), (1, 0, 0), ignore=ball).owner == "wall"
    True
    >>> boom = world.sphere_cast((0, 0, 0), 0.25, (1, 0, 0), 10, layers=1)
    >>> round(boom.distance, 6) == 4.25 and boom.normal.x == -1
    True
    >>> world.overlap_sphere((3.5, 0, 0), 1.1) == [wall, ball.collider]
    True
    >>> fan = world.raycast_many((0, 0, 0), [(1, 0, 0), (1, 0.4, 0), (0, 1, 0)])
    >>> fan.colliders == [ball.collider, wall, None]
    True

    The queries of a `World`:

    - `raycast(origin, direction, max_distance)`: A `Hit` for each collider on the way, nearest
      first.
    - `raycast_first(...)`: The nearest, or None.
    - `raycast_many(origins, directions, max_distance)`: The nearest for each row, as arrays: `hit`,
      `distances`, `points`, `normals`, `colliders`. A miss has an infinite distance, and NaN for
      its vectors.
    - `sphere_cast(origin, radius, direction, distance)`: The first `Hit` of a moving shape, or
      None.
    - `box_cast(center, half_extents, rotation, direction, distance)`: The same.
    - `capsule_cast(a, b, radius, direction, distance)`: The same; `a` and `b` are the centres of
      its ends.
    - `shape_cast(collider, direction, distance)`: The same for any convex collider, skipping its
      own body.
    - `overlap_sphere`, `overlap_box`, `overlap_capsule`, `overlap_shape`: The colliders that it
      overlaps or touches.
    - `in_trigger(trigger)`: The colliders that are in a trigger.

    A `Hit` has `collider`, `body`, `owner`, `distance`, `fraction`, `point`, a `normal` that faces
    the caster, and the `triangle` of a mesh or heightfield. A collider has a `raycast` of its own.

    Filters, with their defaults:

    - `layers` (all): Only colliders on one of these.
    - `triggers` (False): Whether triggers count.
    - `ignore`: A body, character or collider, or several.
    - `predicate`: Only colliders for which this function is true.

    - A ray or cast that starts inside a solid hits it at distance 0. A cast's normal is then the
      shortest way out.
    - A cast that only slides along a surface, or leaves it, does not hit it.
    - A mesh has no inside, and is hit from both sides. Rays hit a heightfield only from above.
    """

    layers: int | Iterable[int] | None  # only colliders on one of these; by default all
    triggers: bool  # whether triggers count; by default not
    ignore: Member | Iterable[Member] | None
    predicate: Callable[[Collider], object] | None  # only colliders for which it is true


def placed_capsule(a: VecLike, b: VecLike, radius: float) -> Placed:
    start, end = check.vector(a, "a"), check.vector(b, "b")
    radius = check.number(radius, "radius", 0, check.SIZES[1])
    turn = Quat() if start == end else Quat.from_to(AXES[1], end - start)
    return (
        shapes.capsule(radius, start.distance_to(end) + 2 * radius),
        (start + end) / 2,
        turn,
        None,
    )


def placed_sphere(center: VecLike, what: str, radius: float) -> Placed:
    center = check.vector(center, what)
    return placed_capsule(center, center, radius)


def placed_convex(shape: Collider, position: VecLike | None, rotation: QuatLike | None) -> Placed:
    if not is_convex(check.instance(shape, "shape", Collider)):
        raise InvalidValueError(f"Only a convex shape can be cast or overlapped, not {shape!r}")
    at, turn = shape.pose
    pose = ColliderPose(
        at if position is None else check.vector(position, "position"),
        turn if rotation is None else check.rotation(rotation, "rotation"),
    )
    return *placed_shape(shape, pose)[:3], None


def in_world(context: WorldContext, collider: Collider) -> bool:
    parent = handle_of(collider).parent
    return parent is not None and parent.context is context


def kernel_filter(
    context: WorldContext, filters: QueryFilter, own: Collider | None = None
) -> tuple[int, bool, list[int]]:
    """The layer mask, whether triggers count, and the slots to skip, with those of `own`'s body."""
    parent = None if own is None else handle_of(own).parent
    skipped = list(parent.colliders) if parent else []
    if not filters and not skipped:
        return 0xFFFFFFFF, False, []
    for key in filters.keys() - QueryFilter.__annotations__:
        raise unknown_keyword("A query", key, QueryFilter.__annotations__, "filter")
    if filters.get("predicate") is not None:
        check.function(filters["predicate"], "predicate")
    for item in check.one_or_more(filters.get("ignore")):
        if isinstance(item, CharacterController):
            item = item.body
        if not isinstance(item, RigidBody | Collider):
            raise InvalidValueError(f"ignore takes bodies and colliders, not {brief(item)}")
        skipped += item.colliders if isinstance(item, RigidBody) else [item]
    return (
        check.mask(check.layers(filters.get("layers"), "layers")) or 0xFFFFFFFF,
        check.flag(filters.get("triggers", False), "triggers"),
        [handle_of(collider).slot for collider in skipped if in_world(context, collider)],
    )


def cast(
    context: WorldContext,
    shape: Placed | None,
    origin: Vec3,
    direction: VecLike,
    max_distance: float,
    filters: QueryFilter,
    wants_all: bool,
    own: Collider | None = None,
) -> list[Hit]:
    """Casts a shape, or with None a ray. Without `wants_all` it gives only the nearest hit."""
    heading = check.direction(direction, "direction")
    accepted, predicate = kernel_filter(context, filters, own), filters.get("predicate")
    needs_all = wants_all or predicate is not None
    hits = []
    for collider, row in queries.cast(
        context.simulation, shape, origin, heading, max_distance, accepted, needs_all
    ):
        if predicate is None or predicate(collider):
            hits.append(make_hit(collider, row, max_distance))
            if not wants_all:
                break
    return hits


def cast_shape(
    context: WorldContext,
    shape: Placed,
    direction: VecLike,
    distance: float,
    filters: QueryFilter,
    own: Collider | None = None,
) -> Hit | None:
    limit = check.distance(distance, "distance")
    hits = cast(context, shape, shape[1], direction, limit, filters, False, own)
    return hits[0] if hits else None


def cast_rays(
    context: WorldContext,
    origins: object,
    directions: object,
    max_distance: object,
    filters: QueryFilter,
) -> RayHits:
    accepted = kernel_filter(context, filters)
    if (predicate := filters.get("predicate")) is not None:
        refused = [part for part in context.world.colliders if not predicate(part)]
        accepted[2].extend(handle_of(part).slot for part in refused if in_world(context, part))
    return cast_batch(context.simulation, origins, directions, max_distance, accepted)


def overlap(
    context: WorldContext, shape: Placed, filters: QueryFilter, own: Collider | None = None
) -> list[Collider]:
    found = queries.overlapping(context.simulation, shape, kernel_filter(context, filters, own))
    predicate = filters.get("predicate")
    return [collider for collider in found if predicate is None or predicate(collider)]


def in_trigger(context: WorldContext, trigger: Collider) -> list[Collider]:
    if not in_world(context, check.instance(trigger, "trigger", Collider)) or not trigger.trigger:
        raise InvalidWorldError(f"{trigger!r} is not a trigger of this world")
    return list(queries.in_trigger(context.simulation, handle_of(trigger).slot))
