"""Rays, casts and overlaps against a world. They see the stepped poses, and every edit since."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack

from .._base import checks as check
from .._base.vectors import AXES, Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidValueError, InvalidWorldError
from .._geometry.obb import OBB
from ..kernel.bindings import queries, shapes
from .body import RigidBody
from .character import CharacterController
from .collider import Collider
from .ray_batch import RayHits, cast_batch
from .results import ColliderPose, Hit

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation

Member: TypeAlias = RigidBody | Collider | CharacterController


class QueryFilter(TypedDict, total=False):
    """The keywords that every query takes."""

    layers: int | Iterable[int] | None  # only colliders on one of these; by default all
    triggers: bool  # whether triggers count; by default not
    ignore: Member | Iterable[Member] | None
    predicate: Callable[[Collider], object] | None  # only colliders for which it is true


def _capsule(a: VecLike, b: VecLike, radius: float) -> Any:
    start, end = check.vector(a, "a"), check.vector(b, "b")
    radius = check.number(radius, "radius", 0, check.SIZES[1])
    turn = Quat() if start == end else Quat.from_to(AXES[1], end - start)
    return (
        shapes.capsule(radius, start.distance_to(end) + 2 * radius),
        (start + end) / 2,
        turn,
        None,
    )


def _sphere(center: VecLike, what: str, radius: float) -> Any:
    center = check.vector(center, what)
    return _capsule(center, center, radius)


def _convex(shape: Collider, position: VecLike | None, rotation: QuatLike | None) -> Any:
    if not check.instance(shape, "shape", Collider)._is_convex:
        raise InvalidValueError(f"Only a convex shape can be cast or overlapped, not {shape!r}")
    at, turn = shape.pose
    pose = ColliderPose(
        at if position is None else check.vector(position, "position"),
        turn if rotation is None else check.rotation(rotation, "rotation"),
    )
    return *shape._placed(pose)[:3], None


class Queries:
    """The part of `World` that answers questions about space."""

    _simulation: Simulation

    def raycast(
        self,
        origin: VecLike,
        direction: VecLike,
        max_distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> list[Hit]:
        """Where a ray first meets each collider, nearest first. From inside, that is at once."""
        limit = check.distance(max_distance, "max_distance")
        return self._cast(None, check.vector(origin, "origin"), direction, limit, filters, True)

    def raycast_first(
        self,
        origin: VecLike,
        direction: VecLike,
        max_distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        limit = check.distance(max_distance, "max_distance")
        hits = self._cast(None, check.vector(origin, "origin"), direction, limit, filters, False)
        return hits[0] if hits else None

    def raycast_many(
        self,
        origins: object,
        directions: object,
        max_distance: object = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> RayHits:
        """The nearest hit of each ray. Each argument has a row for each ray, or one for all."""
        wanted = self._wanted(filters)
        if (predicate := filters.get("predicate")) is not None:
            refused = [part for part in self.colliders if not predicate(part)]
            wanted[2].extend(part._slot for part in refused if self._has(part))
        return cast_batch(self._simulation, origins, directions, max_distance, wanted)

    def sphere_cast(
        self,
        origin: VecLike,
        radius: float,
        direction: VecLike,
        distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        """The first thing that a sphere would touch on its way."""
        return self._sweep(_sphere(origin, "origin", radius), direction, distance, filters)

    def box_cast(
        self,
        center: VecLike,
        half_extents: VecLike,
        rotation: QuatLike | None,
        direction: VecLike,
        distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        return self._sweep(
            OBB(center, half_extents, rotation)._placed, direction, distance, filters
        )

    def capsule_cast(
        self,
        a: VecLike,
        b: VecLike,
        radius: float,
        direction: VecLike,
        distance: float = math.inf,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        """`a` and `b` are the centres of its ends."""
        return self._sweep(_capsule(a, b, radius), direction, distance, filters)

    def shape_cast(
        self,
        shape: Collider,
        direction: VecLike,
        distance: float = math.inf,
        *,
        position: VecLike | None = None,
        rotation: QuatLike | None = None,
        **filters: Unpack[QueryFilter],
    ) -> Hit | None:
        """Cast any convex collider, from where it is or a given pose. It skips its own body."""
        return self._sweep(_convex(shape, position, rotation), direction, distance, filters, shape)

    def overlap_sphere(
        self, center: VecLike, radius: float, **filters: Unpack[QueryFilter]
    ) -> list[Collider]:
        """The colliders that a sphere overlaps or touches, in the order that they were added."""
        return self._overlap(_sphere(center, "center", radius), filters)

    def overlap_box(
        self,
        center: VecLike,
        half_extents: VecLike,
        rotation: QuatLike | None = None,
        **filters: Unpack[QueryFilter],
    ) -> list[Collider]:
        return self._overlap(OBB(center, half_extents, rotation)._placed, filters)

    def overlap_capsule(
        self, a: VecLike, b: VecLike, radius: float, **filters: Unpack[QueryFilter]
    ) -> list[Collider]:
        """`a` and `b` are the centres of its ends."""
        return self._overlap(_capsule(a, b, radius), filters)

    def overlap_shape(
        self,
        shape: Collider,
        *,
        position: VecLike | None = None,
        rotation: QuatLike | None = None,
        **filters: Unpack[QueryFilter],
    ) -> list[Collider]:
        """For any convex collider, where it is or at a given pose. It skips its own body."""
        return self._overlap(_convex(shape, position, rotation), filters, shape)

    def in_trigger(self, trigger: Collider) -> list[Collider]:
        """The colliders that are in a trigger now, and that it would report."""
        if not self._has(check.instance(trigger, "trigger", Collider)) or not trigger.trigger:
            raise InvalidWorldError(f"{trigger!r} is not a trigger of this world")
        return list(queries.in_trigger(self._simulation, trigger._slot))

    @property
    def colliders(self) -> tuple[Collider, ...]:
        raise NotImplementedError

    def _has(self, collider: Collider) -> bool:
        holder = collider._holder
        return holder is not None and holder._simulation is self._simulation

    def _wanted(
        self, filters: QueryFilter, own: Collider | None = None
    ) -> tuple[int, bool, list[int]]:
        skipped = list(own._holder.colliders) if own is not None and own._holder else []
        if not filters and not skipped:
            return 0xFFFFFFFF, False, []
        for key in filters.keys() - QueryFilter.__annotations__:
            raise TypeError(f"A query has no filter {key!r}")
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
            [collider._slot for collider in skipped if self._has(collider)],
        )

    def _cast(
        self,
        placed: Any,
        origin: Vec3,
        direction: VecLike,
        limit: float,
        filters: QueryFilter,
        wants_all: bool,
        own: Collider | None = None,
    ) -> list[Hit]:
        heading, wanted = check.direction(direction, "direction"), self._wanted(filters, own)
        predicate = filters.get("predicate")
        every = wants_all or predicate is not None
        hits = []
        for collider, facts in queries.cast(
            self._simulation, placed, origin, heading, limit, wanted, every
        ):
            if predicate is None or predicate(collider):
                hits.append(collider._hit(facts, limit))
                if not wants_all:
                    break
        return hits

    def _sweep(
        self,
        placed: Any,
        direction: VecLike,
        distance: float,
        filters: QueryFilter,
        own: Collider | None = None,
    ) -> Hit | None:
        limit = check.distance(distance, "distance")
        hits = self._cast(placed, placed[1], direction, limit, filters, False, own)
        return hits[0] if hits else None

    def _overlap(
        self, placed: Any, filters: QueryFilter, own: Collider | None = None
    ) -> list[Collider]:
        found = queries.overlapping(self._simulation, placed, self._wanted(filters, own))
        predicate = filters.get("predicate")
        return [collider for collider in found if predicate is None or predicate(collider)]
