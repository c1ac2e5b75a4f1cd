"""Loads anchored pieces where they meet a kinematic body, a static one or another anchored piece.

Neither side is dynamic, so the solver has no contact there. A penalty force stands in for it.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    IntsRef,
    SortEntries,
    SortEntryRef,
    splat3,
)
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.bonds.clusters import is_movable
from cython.cimports.velora_core.kernel.bonds.pieces import (
    activate_cluster_of,
    add_piece_load,
    piece_of,
)
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import (
    find_colliders,
    rebuild_trees,
)
from cython.cimports.velora_core.kernel.collision.filters import can_collide
from cython.cimports.velora_core.kernel.geometry.types import Gap
from cython.cimports.velora_core.kernel.queries.overlaps import collider_distance
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.bonds import ClusterPieceRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import MIN_PUSH_SPEED, PUSH_DEPTH
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED


def find_pushes(world: WorldRef, loads: cython.bint) -> cython.void:
    """Load the pushed pieces, or without `loads` only make their clusters active."""
    found: IntsRef = cython.address(world.bonds.queue)
    order: SortEntries
    rebuild_trees(world)
    slot: cython.int
    other: cython.int
    for slot in world.bonds.movers:
        body: BodyRef = world.bodies.ref(slot)
        index: cython.int = -1 if body.is_character else body.first_collider
        while index >= 0:
            collider: ColliderRef = world.colliders.ref(index)
            region: AABB = collider.swept_aabb.swept(collider.travel)
            find_colliders(world, region, found)
            order.clear()  # sums must not depend on the shape of the trees
            for other in found[0]:
                if _may_push(world, collider, world.colliders.ref(other)):
                    entry: SortEntryRef = order.add()
                    entry.key, entry.index = world.colliders[other].serial, other
            order.sort_by_key()
            for other in range(order.size()):
                _push(world, collider, world.colliders.ref(order[other].index), loads)
            index = collider.next


def _may_push(world: WorldRef, moving: ColliderRef, other: ColliderRef) -> cython.bint:
    body: BodyRef = world.bodies.ref(other.body)
    return (
        (body.is_anchored or world.bodies[moving.body].is_anchored)
        and not (is_movable(body) or body.is_character)
        and world.bonds.cluster_of[moving.body] != world.bonds.cluster_of[other.body]
        and moving.swept_aabb.swept(moving.travel).overlaps(other.swept_aabb)
        and can_collide(world, moving, other)
    )


def _push(world: WorldRef, a: ColliderRef, b: ColliderRef, loads: cython.bint) -> cython.void:
    """Load them by the depth that they will reach in the next step, if they are closing."""
    if not loads:
        activate_cluster_of(world, a.body)
        activate_cluster_of(world, b.body)
        return
    gap: Gap
    margin: float = (a.travel - b.travel).length() + a.angular_travel + b.angular_travel
    if not collider_distance(
        a, b, margin, True, cython.address(gap), cython.address(world.workspace)
    ):
        return
    closing: float = gap.normal.dot(
        velocity_at(world.bodies.ref(a.body), gap.point)
        - velocity_at(world.bodies.ref(b.body), gap.point)
    )
    depth: float = closing * world.dt - gap.separation
    if closing < MIN_PUSH_SPEED or depth <= 0:
        return
    side: cython.int
    for side in range(2):
        slot: cython.int = b.body if side else a.body
        if world.bodies[slot].is_anchored and piece_of(world, slot).capacity < UNBOUNDED:
            piece: ClusterPieceRef = piece_of(world, slot)
            depths: float = depth / (PUSH_DEPTH * piece.size)
            force: float = piece.capacity * depths * depths
            piece.blows.total_impulse += force * world.dt
            piece.blows.energy += 0.5 * force * world.dt * closing
            add_piece_load(
                world, slot, gap.point, gap.normal * (force if side else -force), splat3(0)
            )
