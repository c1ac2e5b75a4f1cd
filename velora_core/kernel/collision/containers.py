"""Finds the moving bodies that may hold others, and the bodies that their walls may overtake."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, IntsRef, Vec3, aabb_around, splat3
from cython.cimports.velora_core.kernel.bodies.activation import dynamic_body_of
from cython.cimports.velora_core.kernel.bodies.integration import last_displacement, velocity_at
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_body, step_aabb
from cython.cimports.velora_core.kernel.collision.manifolds import pair_size
from cython.cimports.velora_core.kernel.geometry.bvh import find_overlaps
from cython.cimports.velora_core.kernel.state.bodies import (
    AWAKE,
    AWAKE_DYNAMIC,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.collision import CCD_TRAVEL, CONTAINER_SIZE_RATIO


def may_be_container(world: WorldRef, body: BodyRef) -> cython.bint:
    """Whether a dynamic body has several colliders, or is a jointed panel, and is unbroken."""
    if body.first_collider < 0 or body.is_debris:
        return False
    collider: ColliderRef = world.colliders.ref(body.first_collider)
    if collider.next >= 0 or body.joints == 0:
        return collider.next >= 0
    half: Vec3 = collider.shape.half
    median: float = max(min(half.x, half.y), min(max(half.x, half.y), half.z))
    return median > collider.shape.thickness


def may_contain(world: WorldRef, container: BodyRef, body: BodyRef) -> cython.bint:
    return container.radius > CONTAINER_SIZE_RATIO * body.radius and may_be_container(
        world, container
    )


def refit_to_path(world: WorldRef, container: BodyRef) -> cython.void:
    """Make its AABBs hold the path that it really took. The trees may then need rebuilding."""
    slot: cython.int = container.first_collider
    while slot >= 0:
        world.colliders[slot].swept_aabb = step_aabb(world.colliders.ref(slot))
        slot = world.colliders[slot].next
    refit_body(world, container)


def list_contents(world: WorldRef, container: BodyRef) -> cython.void:
    """Add to `world.contents` the awake bodies near its path that it may contain."""
    path: AABB = aabb_around(container.center, splat3(container.radius))
    path = path.swept(-last_displacement(container))
    found: IntsRef = cython.address(world.workspace.found)
    found.clear()
    find_overlaps(cython.address(world.moving_tree.bvh), path, found)
    slot: cython.int
    for slot in found[0]:
        collider: ColliderRef = world.colliders.ref(slot)
        if (
            world.body_flags[collider.body] & AWAKE_DYNAMIC
            and collider.swept_aabb.overlaps(path)
            and may_contain(world, container, world.bodies.ref(collider.body))
        ):
            world.contents.append(collider.body)


def flag_overtaken_bodies(world: WorldRef) -> cython.void:
    """Flag for CCD the slow bodies that a kinematic one passed fast."""
    index: cython.int
    for index in world.kinematic:
        if world.bodies[index].awake and not world.bodies[index].is_character:
            break
    else:
        return
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if pair.aabbs_overlap and pair.a_dynamic != pair.b_dynamic:
            slot: cython.int = dynamic_body_of(pair)
            other: cython.int = pair.body_a + pair.body_b - slot
            if world.body_flags[other] & world.body_flags[slot] & AWAKE:
                body: BodyRef = world.bodies.ref(slot)
                travel: Vec3 = velocity_at(world.bodies.ref(other), body.center) * world.dt
                travel -= last_displacement(body)
                if travel.length() > CCD_TRAVEL * pair_size(world, pair):
                    world.flagged[slot] = body.fast = True
