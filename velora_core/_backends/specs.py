"""Builds the `BodySpec` that describes a body to a backend."""

from collections.abc import Iterable

from .._geometry.mass_properties import unchecked
from .._geometry.solids import as_solid
from .._world.backend_protocol import BodySpec, ColliderSpec
from .._world.body import RigidBody
from .._world.collider import Collider, filter_masks, material_of
from .._world.handle import handle_of
from .._world.world import World
from ..kernel.bindings import shapes


def _collider_spec(collider: Collider, body: RigidBody) -> ColliderSpec:
    pose = collider.position, collider.rotation
    return ColliderSpec(collider, *pose, *material_of(collider, body), *filter_masks(collider))


def body_spec(body: RigidBody, colliders: Iterable[Collider], world: World) -> BodySpec:
    """Triggers and disabled colliders are left out, as nothing collides with them."""
    handle = handle_of(body)
    solid = (part for part in colliders if part.enabled and not part.trigger)
    gravity_scale, own_gravity = handle.gravity_in(world)
    properties = unchecked(*as_solid(*shapes.solver_inertia(handle.mass)))
    return BodySpec(
        type=body.type,
        colliders=tuple(_collider_spec(part, body) for part in solid),
        mass_properties=properties,
        gravity_scale=gravity_scale,
        own_gravity=own_gravity,
        drag=handle.drag_in(world),
        angular_drag=body.angular_drag,
        lock_position=body.lock_position,
        lock_rotation=body.lock_rotation,
        can_sleep=body.can_sleep,
    )
