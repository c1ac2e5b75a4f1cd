"""Casts a ray down from each wheel, to find the ground and how it moves."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at, world_inverse_inertia
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_trees
from cython.cimports.velora_core.kernel.collision.filters import is_excluded, passes_filters
from cython.cimports.velora_core.kernel.geometry.types import HitRef
from cython.cimports.velora_core.kernel.queries.world_queries import cast_through_world
from cython.cimports.velora_core.kernel.state.behaviors import BehaviorRef, WheelRef
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.world import Query, WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    MIN_GROUND_MASS_RATIO,
    MIN_WHEEL_COSINE,
)


def cast_wheel_rays(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Also lists each dynamic body under a wheel in `world.bodies_under_wheels`."""
    chassis: BodyRef = world.bodies.ref(behavior.body)
    refit_trees(world)
    query: Query
    query.probe = cython.NULL
    query.layers, query.triggers, query.wants_all = 0, False, True
    query.layers = ~query.layers
    query.direction = -chassis.pose.rotation.apply(behavior.vehicle.up)
    index: cython.int
    for index in range(behavior.wheels.size()):
        wheel: WheelRef = behavior.wheels.ref(index)
        query.origin = chassis.pose.apply(wheel.settings.mount)
        query.limit = wheel.settings.suspension_length + wheel.settings.radius
        cast_through_world(world, cython.address(query))
        hit: HitRef = _nearest_support(world, behavior.body, -query.direction)
        wheel.ground, wheel.distance, wheel.normal = -1, query.limit, splat3(0)
        if hit:
            wheel.ground, wheel.distance, wheel.normal = hit.collider, hit.distance, hit.normal
        wheel.point = query.origin + query.direction * wheel.distance
        wheel.ground_velocity, wheel.is_ground_at_rest = splat3(0), True
        if hit:
            _measure_ground(world, wheel)


def _nearest_support(world: WorldRef, chassis: cython.int, up: Vec3) -> HitRef:
    best: HitRef = cython.NULL
    index: cython.int
    for index in range(world.hits.size()):
        hit: HitRef = world.hits.ref(index)
        ground: ColliderRef = world.colliders.ref(hit.collider)
        if hit.distance <= 0 or hit.normal.dot(up) < MIN_WHEEL_COSINE:
            continue
        is_nearer: cython.bint = not best or hit.distance < best.distance
        if best and hit.distance == best.distance:
            is_nearer = ground.serial < world.colliders[best.collider].serial
        if is_nearer and _can_support(world, ground, chassis):
            best = hit
    return best


def _can_support(world: WorldRef, ground: ColliderRef, chassis: cython.int) -> cython.bint:
    """Wheels roll on what the chassis would collide with."""
    under: BodyRef = world.bodies.ref(ground.body)
    if under.kind == DYNAMIC and under.mass < MIN_GROUND_MASS_RATIO * world.bodies[chassis].mass:
        return False
    slot: cython.int = world.bodies[chassis].first_collider
    if slot < 0:
        return not is_excluded(world, chassis, ground.body)
    while slot >= 0 and not passes_filters(world, world.colliders.ref(slot), ground):
        slot = world.colliders[slot].next
    return slot >= 0


def _measure_ground(world: WorldRef, wheel: WheelRef) -> cython.void:
    ground: ColliderRef = world.colliders.ref(wheel.ground)
    under: BodyRef = world.bodies.ref(ground.body)
    wheel.ground_serial = ground.serial
    belt: Vec3 = ground.pose.rotation.apply(ground.surface_velocity)
    wheel.ground_velocity = velocity_at(under, wheel.point) + belt.reject(wheel.normal)
    speed: float = under.velocity.length() + under.angular_velocity.length() + belt.length()
    wheel.is_ground_at_rest = speed == 0 and not (under.kind == DYNAMIC and under.awake)
    if under.kind == DYNAMIC:
        world.bodies_under_wheels.append(ground.body)


def ground_inverse_mass(world: WorldRef, wheel: WheelRef, direction: Vec3) -> float:
    """The ground's inverse effective mass along a direction.

    It is multiplied by the number of wheels on the same body, which makes it an upper bound.
    """
    slot: cython.int = world.colliders[wheel.ground].body if wheel.ground >= 0 else -1
    if slot < 0 or world.bodies[slot].kind != DYNAMIC:
        return 0
    sharing: cython.int = 0
    other: cython.int
    for other in world.bodies_under_wheels:
        sharing += other == slot
    under: BodyRef = world.bodies.ref(slot)
    lever: Vec3 = (wheel.point - under.center).cross(direction)
    return sharing * (1 / under.mass + lever.dot(world_inverse_inertia(under).apply(lever)))
