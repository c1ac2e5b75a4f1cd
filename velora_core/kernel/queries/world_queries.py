"""Queries against a whole world. Call `refit_trees` first. Results go in `world.hits`."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, IntsRef, aabb_around, splat3
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import find_colliders
from cython.cimports.velora_core.kernel.geometry.bvh import next_bvh_item, start_bvh_cast
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.types import BVHCast, BVHRef, Gap, Hit
from cython.cimports.velora_core.kernel.queries.casts import cast_ray, cast_shape
from cython.cimports.velora_core.kernel.queries.overlaps import overlaps
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import WorkspaceRef
from cython.cimports.velora_core.kernel.state.world import QueryRef, WorldRef
from cython.cimports.velora_core.kernel.tolerances.queries import TOUCH_PRECISION


def _passes(query: QueryRef, collider: ColliderRef) -> cython.bint:
    return (
        (collider.layers & query.layers) != 0
        and (query.triggers or not collider.trigger)
        and not collider.ignored
    )


def _aabb_of(query: QueryRef) -> AABB:
    if not query.probe:
        return aabb_around(query.origin, splat3(0))
    aabb: AABB = shape_aabb(cython.address(query.probe.shape), query.probe.pose)
    return aabb.expanded(
        2 * TOUCH_PRECISION * (query.probe.shape.radius + query.probe.shape.rounding)
    )


def cast_through_world(world: WorldRef, query: QueryRef) -> cython.void:
    """Cast a ray or a shape, recording a hit for each collider on the way, or only the nearest."""
    world.hits.clear()
    aabb: AABB = _aabb_of(query)
    _cast_through_tree(world, query, cython.address(world.static_tree.bvh), aabb)
    _cast_through_tree(world, query, cython.address(world.moving_tree.bvh), aabb)


def _cast_through_tree(world: WorldRef, query: QueryRef, bvh: BVHRef, aabb: AABB) -> cython.void:
    work: WorkspaceRef = cython.address(world.workspace)
    cast: BVHCast
    start_bvh_cast(cython.address(cast), bvh, aabb, query.direction)
    hit: Hit
    while True:
        narrowing: cython.bint = world.hits.size() > 0 and not query.wants_all
        hit.distance = world.hits[0].distance if narrowing else query.limit
        hit.triangle = -1
        hit.collider = next_bvh_item(cython.address(cast), hit.distance)
        if hit.collider < 0:
            return
        target: ColliderRef = world.colliders.ref(hit.collider)
        if not _passes(query, target):
            continue
        if query.probe:
            # Look past the best hit so far: a hit just beyond a cast's limit is reported at the
            # limit, and would pass for a tie.
            hit.distance = min(query.limit, 1.000001 * hit.distance + query.probe.shape.thickness)
            if not cast_shape(query.probe, query.direction, target, cython.address(hit), work):
                continue
        elif not cast_ray(target, query.origin, query.direction, cython.address(hit), work):
            continue
        if not narrowing:
            world.hits.append(hit)
        elif hit.distance < world.hits[0].distance or (
            hit.distance == world.hits[0].distance
            and target.serial < world.colliders[world.hits[0].collider].serial
        ):
            world.hits[0] = hit


def find_overlapping(world: WorldRef, query: QueryRef) -> cython.void:
    world.hits.clear()
    found: IntsRef = cython.address(world.workspace.found)
    find_colliders(world, _aabb_of(query), found)
    gap: Gap
    slot: cython.int
    for slot in found[0]:
        target: ColliderRef = world.colliders.ref(slot)
        if _passes(query, target) and overlaps(
            query.probe, target, cython.address(gap), cython.address(world.workspace)
        ):
            world.hits.add().collider = slot
