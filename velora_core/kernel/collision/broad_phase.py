"""The broad phase: finds the pairs of colliders whose fat AABBs overlap.

Only colliders whose fat AABB has changed search the trees. A pair whose swept AABBs do not overlap
holds no state, so the trees and fat AABBs never affect a result and need no saving.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import IntsRef
from cython.cimports.velora_core.kernel.bodies.activation import dynamic_body_of, wake
from cython.cimports.velora_core.kernel.bodies.pair_keys import collider_pair_key
from cython.cimports.velora_core.kernel.bodies.workers import workspace_of
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import rebuild_trees
from cython.cimports.velora_core.kernel.collision.filters import can_collide
from cython.cimports.velora_core.kernel.geometry.bvh import find_overlaps
from cython.cimports.velora_core.kernel.geometry.types import PLANE, TRIANGLE
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import (
    BroadPhasePair,
    PairRef,
    PairsRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.collision import (
    MAX_PAIRS,
    MAX_PAIRS_PER_COLLIDER,
)
from cython.cimports.velora_core.kernel.tuning import SEARCH_GRAIN


def drop_changed_pairs(world: WorldRef) -> cython.void:
    """Remove the pairs of colliders that were edited or removed, and wake what they touched."""
    if not world.edited:
        return
    kept: cython.int = 0
    index: cython.int
    for index in range(world.pairs.size()):
        pair: BroadPhasePair = world.pairs[index]
        a: ColliderRef = world.colliders.ref(pair.a)
        b: ColliderRef = world.colliders.ref(pair.b)
        if a.changed or b.changed:
            if pair.manifold_count > 0:
                if not a.changed:
                    wake(world, world.bodies.ref(pair.body_a))
                if not b.changed:
                    wake(world, world.bodies.ref(pair.body_b))
            world.free_contacts.append(pair.contact)
        else:
            if (a.material_changed or b.material_changed) and pair.manifold_count > 0:
                wake(world, world.bodies.ref(dynamic_body_of(cython.address(pair))))
            world.pairs[kept] = pair
            kept += 1
    world.pairs.resize(kept)
    for index in range(world.colliders.size()):
        world.colliders[index].changed = world.colliders[index].material_changed = False
    world.edited = world.pairs_listed = False


def update_pairs(world: WorldRef) -> cython.void:
    """Add the pairs whose fat AABBs have come to overlap, and remove those that have separated.

    If that would make too many pairs it adds none, and sets `world.too_many_pairs`.
    """
    rebuild_trees(world)
    if world.queued.size() == 0:
        return
    count: cython.int = world.queued.size()
    parallel_for_world(cython.address(world.pool), _find_pairs_task, world, 0, count, SEARCH_GRAIN)
    fresh: PairsRef = cython.address(world.workspace.new_pairs)
    worker: cython.int
    for worker in range(1, world.pool.size()):
        fresh.take_from(cython.address(workspace_of(world, worker).new_pairs))
    if fresh.size() > _room_for_pairs(world):
        world.too_many_pairs = True
        fresh.release()
        return
    # Until the narrow phase resets them, the flags mark the bodies whose fat AABBs changed.
    world.body_flags.fill(world.bodies.size(), 0)
    slot: cython.int
    for slot in world.queued:
        world.colliders[slot].queued = False
        if world.colliders[slot].body >= 0:
            world.body_flags[world.colliders[slot].body] = 1
    world.queued.clear()
    fresh_count: cython.int = fresh.size()
    if fresh_count > 0:
        fresh.sort_by_key()
        _merge_pairs(world, fresh)
        fresh.clear()
        if fresh_count > 4096 + world.pairs.size() // 4:
            fresh.release()  # the first step finds every pair; later ones need far less room


def _find_pairs_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        work: WorkspaceRef = workspace_of(world, worker)
        if work.new_pairs.size() > _room_for_pairs(world):
            return
        if world.colliders[world.queued[index]].body >= 0:
            _find_partners(world, world.queued[index], work)


def _room_for_pairs(world: WorldRef) -> cython.int:
    colliders: cython.int = world.colliders.size() - world.free_colliders.size()
    return max(0, MAX_PAIRS + MAX_PAIRS_PER_COLLIDER * colliders - world.pairs.size())


def _find_partners(world: WorldRef, slot: cython.int, work: WorkspaceRef) -> cython.void:
    collider: ColliderRef = world.colliders.ref(slot)
    dynamic: cython.bint = world.bodies[collider.body].kind == DYNAMIC
    found: IntsRef = cython.address(work.found)
    found.clear()
    find_overlaps(cython.address(world.moving_tree.bvh), collider.fat_aabb, found)
    if dynamic:
        find_overlaps(cython.address(world.static_tree.bvh), collider.fat_aabb, found)
    partner: cython.int
    for partner in found[0]:
        other: ColliderRef = world.colliders.ref(partner)
        if (
            not (other.queued and partner < slot)
            and (dynamic or world.bodies[other.body].kind == DYNAMIC)
            and can_collide(world, collider, other)
            and not world.pairs.find(collider_pair_key(collider, other))
        ):
            work.new_pairs.append(make_pair(world, slot, partner))


def make_pair(world: WorldRef, a: cython.int, b: cython.int) -> BroadPhasePair:
    if goes_first(world.colliders.ref(b), world.colliders.ref(a)):
        a, b = b, a
    pair: BroadPhasePair
    pair.key = collider_pair_key(world.colliders.ref(a), world.colliders.ref(b))
    pair.a, pair.b = a, b
    pair.body_a, pair.body_b = world.colliders[a].body, world.colliders[b].body
    pair.a_dynamic = world.bodies[pair.body_a].kind == DYNAMIC
    pair.b_dynamic = world.bodies[pair.body_b].kind == DYNAMIC
    pair.contact = -1
    pair.collision_level = pair.has_motion = pair.meets_facet = 0
    pair.manifolds = cython.NULL
    pair.aabbs_overlap = pair.initial_overlap = pair.manifold_count = pair.point_counts = 0
    return pair


def goes_first(a: ColliderRef, b: ColliderRef) -> cython.bint:
    """Whether a should be the pair's first collider: the convex one, or else the smaller.

    Contact points are stored relative to it, where single precision is enough.
    """
    if max(a.shape.kind, b.shape.kind) >= TRIANGLE and a.shape.kind != b.shape.kind:
        return b.shape.kind == PLANE or (a.shape.kind != PLANE and a.shape.kind < b.shape.kind)
    extra: float = (b.shape.radius + b.shape.rounding) - (a.shape.radius + a.shape.rounding)
    return extra > 0 or (extra == 0 and a.serial > b.serial)


def _merge_pairs(world: WorldRef, fresh: PairsRef) -> cython.void:
    """Merge the sorted new pairs into `world.pairs`, in place from the back."""
    old: cython.int = _drop_separated(world)
    new: cython.int = fresh.size()
    world.pairs.resize(old + new)
    while new > 0:
        if old > 0 and world.pairs[old - 1].key > fresh[0][new - 1].key:
            old -= 1
            world.pairs[old + new] = world.pairs[old]
        else:
            new -= 1
            world.pairs[old + new] = fresh[0][new]
            world.pairs[old + new].contact = _allocate_contact(world)


def _drop_separated(world: WorldRef) -> cython.int:
    """Remove the pairs whose fat AABBs have separated. Returns the count left."""
    kept: cython.int = 0
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        # A pair that was in use is left for the narrow phase, which wakes the body that it
        # supported.
        if (
            pair.aabbs_overlap
            or not (world.body_flags[pair.body_a] or world.body_flags[pair.body_b])
            or world.colliders[pair.a].fat_aabb.overlaps(world.colliders[pair.b].fat_aabb)
        ):
            if kept < index:
                world.pairs[kept] = pair[0]
            kept += 1
        else:
            world.free_contacts.append(pair.contact)
    return kept


def _allocate_contact(world: WorldRef) -> cython.int:
    if world.free_contacts.size() == 0:
        world.contacts.add()
        return world.contacts.size() - 1
    slot: cython.int = world.free_contacts.pop()
    world.contacts[slot].impact_speed = 0
    world.contacts[slot].manifolds.clear()
    return slot
