"""Swept AABBs: where each collider may be during the coming step."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Vec3,
    empty_aabb,
    pack,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.base.threads import prefetch_write
from cython.cimports.velora_core.kernel.bodies.integration import acceleration_of
from cython.cimports.velora_core.kernel.bodies.work_order import prefetch_bodies
from cython.cimports.velora_core.kernel.bodies.workers import workspace_of
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import move_proxy
from cython.cimports.velora_core.kernel.collision.turning import turn_of
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.types import CAPSULE, CONE, CYLINDER
from cython.cimports.velora_core.kernel.state.bodies import (
    DYNAMIC,
    BodyRef,
    ColliderRef,
    SolverColliderRef,
)
from cython.cimports.velora_core.kernel.state.contacts import WorkspaceRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.collision import SPECULATIVE_MARGIN
from cython.cimports.velora_core.kernel.tuning import BODY_GRAIN


def angular_travel_of(collider: ColliderRef, delta_rotation: Vec3) -> float:
    """How far a rotation about its origin can move the collider's surface.

    Rotation about the axis of a capsule, cylinder or cone does not count.
    """
    kind: cython.int = collider.shape.kind
    if kind in (CAPSULE, CYLINDER, CONE):
        delta_rotation = delta_rotation.cross(collider.pose.rotation.apply(vec3(0, 1, 0)))
    return delta_rotation.length() * collider.shape.radius


def update_aabbs(world: WorldRef, body: BodyRef) -> cython.void:
    slot: cython.int = body.first_collider
    while slot >= 0:
        if _update_swept_aabb(world, body, slot):
            move_proxy(world, slot, world.colliders[slot].swept_aabb)
        slot = world.colliders[slot].next


def update_awake_aabbs(world: WorldRef) -> cython.void:
    """Compute the AABBs in parallel, and then update the broad-phase trees on this thread."""
    parallel_for_world(
        cython.address(world.pool),
        _update_aabbs_task,
        world,
        0,
        world.work_order.size(),
        BODY_GRAIN,
    )
    worker: cython.int
    slot: cython.int
    for worker in range(world.pool.size()):
        work: WorkspaceRef = workspace_of(world, worker)
        for slot in work.moved_proxies:
            move_proxy(world, slot, world.colliders[slot].swept_aabb)
        work.moved_proxies.clear()


def _update_aabbs_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        prefetch_bodies(world, world.work_order.ref(index), end - index)
        if index + 2 < end and world.bodies[world.work_order[index + 2]].first_collider >= 0:
            solver_collider: SolverColliderRef = world.solver_colliders.ref(
                world.bodies[world.work_order[index + 2]].first_collider
            )
            prefetch_write(solver_collider, solver_collider + 1)
        body: BodyRef = world.bodies.ref(world.work_order[index])
        slot: cython.int = body.first_collider
        while slot >= 0:
            if _update_swept_aabb(world, body, slot):
                workspace_of(world, worker).moved_proxies.append(slot)
            slot = world.colliders[slot].next


def _update_swept_aabb(world: WorldRef, body: BodyRef, slot: cython.int) -> cython.bint:
    """Returns whether the collider's swept AABB has left its fat AABB."""
    collider: ColliderRef = world.colliders.ref(slot)
    predict_travel(world, body, slot)
    is_dynamic: cython.bint = body.kind == DYNAMIC or body.is_anchored  # kinematic only in a step
    margin: float = SPECULATIVE_MARGIN * collider.shape.thickness if is_dynamic else 0
    bounds: AABB = shape_aabb(cython.address(collider.shape), collider.pose)
    collider.swept_aabb = bounds.swept(collider.travel).expanded(collider.angular_travel + margin)
    return not collider.fat_aabb.contains(collider.swept_aabb)


def predict_travel(world: WorldRef, body: BodyRef, slot: cython.int) -> cython.void:
    """Set how far one of the body's colliders moves and turns in `world.dt`."""
    collider: ColliderRef = world.colliders.ref(slot)
    collider.travel = splat3(0)
    collider.angular_travel = collider.spin = collider.turn = 0
    if body.awake:
        delta_rotation: Vec3 = body.angular_velocity * world.dt
        lever: Vec3 = collider.pose.apply(collider.shape.inside) - body.center
        collider.travel = body.velocity * world.dt + delta_rotation.cross(lever)
        bend: float = 0.5 * delta_rotation.cross(delta_rotation.cross(lever)).length()
        swing: float = angular_travel_of(collider, delta_rotation)
        collider.angular_travel = min(swing + bend, 2 * body.radius)
        collider.spin = delta_rotation.length()
        collider.turn = turn_of(collider, lever, swing)
        if body.kind == DYNAMIC:
            collider.travel += acceleration_of(world, body) * (world.dt * world.dt)
    update_solver_collider(world, slot)


def update_solver_collider(world: WorldRef, slot: cython.int) -> cython.void:
    collider: ColliderRef = world.colliders.ref(slot)
    body: BodyRef = world.bodies.ref(collider.body)
    solver_collider: SolverColliderRef = world.solver_colliders.ref(slot)
    dynamic: cython.bint = body.kind == DYNAMIC
    solver_collider.axis, solver_collider.w = (
        pack(collider.pose.rotation.v),
        collider.pose.rotation.w,
    )
    solver_collider.origin = pack(collider.pose.position - body.center)
    solver_collider.travel, solver_collider.angular_travel = (
        pack(collider.travel * dynamic),
        collider.angular_travel * dynamic,
    )
    is_revolved: cython.bint = collider.shape.kind in (CYLINDER, CONE)
    solver_collider.round_radius = collider.shape.half.x if is_revolved else collider.shape.rounding
    solver_collider.extent = min(collider.shape.radius + collider.shape.rounding, 1e30)
    solver_collider.sqrt_friction = sqrt(collider.friction)
    solver_collider.restitution = collider.restitution
    solver_collider.rolling_resistance = collider.rolling_resistance


def mark_colliders_new(world: WorldRef, body: BodyRef) -> cython.void:
    slot: cython.int = body.first_collider
    while slot >= 0:
        if not world.colliders[slot].is_new:
            world.colliders[slot].is_new = True
            world.new_colliders.append(slot)
        slot = world.colliders[slot].next


def renew_colliders(world: WorldRef, body: BodyRef) -> cython.void:
    """Have them look for pairs as new ones do, so that what they overlap is parted gently."""
    slot: cython.int = body.first_collider
    while slot >= 0:
        world.colliders[slot].fat_aabb = empty_aabb()
        slot = world.colliders[slot].next
    mark_colliders_new(world, body)
    update_aabbs(world, body)
