"""A body as a backend is told of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._geometry.mass_properties import MassProperties
from .._world.backend_protocol import BodySpec, ColliderSpec

if TYPE_CHECKING:
    from .._world.body import RigidBody
    from .._world.collider import Collider
    from .._world.world import World


def _collider_spec(collider: Collider, body: RigidBody) -> ColliderSpec:
    surface = collider._surface_on(body)
    return ColliderSpec._make(
        (collider, collider.position, collider.rotation, *surface, *collider._masks())
    )


def body_spec(body: RigidBody, colliders: Iterable[Collider], world: World) -> BodySpec:
    """Triggers and disabled colliders are left out, as nothing meets them."""
    solid = (part for part in colliders if part.enabled and not part.trigger)
    gravity_scale, own_gravity = body._gravity_in(world)
    weight = body.mass_properties
    if body._inertia[0] != weight.inertia:  # a needle is given more, so that it can be solved
        weight = MassProperties._trusted(weight.mass, weight.center, body._inertia[0])
    return BodySpec(
        type=body.type,
        colliders=tuple(_collider_spec(part, body) for part in solid),
        mass_properties=weight,
        gravity_scale=gravity_scale,
        own_gravity=own_gravity,
        drag=body._drag_in(world),
        angular_drag=body.angular_drag,
        lock_position=body.lock_position,
        lock_rotation=body.lock_rotation,
        can_sleep=body.can_sleep,
    )
