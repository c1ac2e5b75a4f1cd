"""Runs the narrow phase over all active pairs, resolves ghost contacts, and wakes what is hit."""

import cython
from cython.cimports.velora_core.kernel.base.threads import prefetch
from cython.cimports.velora_core.kernel.bodies.activation import (
    dynamic_body_of,
    propagate_waking,
    update_body_flags,
    wake,
)
from cython.cimports.velora_core.kernel.bodies.work_order import order_pairs_by_worker
from cython.cimports.velora_core.kernel.bodies.workers import collision_pool, workspace_of
from cython.cimports.velora_core.kernel.collision.debris import note_disturbed_pieces
from cython.cimports.velora_core.kernel.collision.filters import stands_on_body
from cython.cimports.velora_core.kernel.collision.manifolds import drop_manifolds
from cython.cimports.velora_core.kernel.collision.narrow_phase import (
    rebuild_contact,
    recycle_contact,
    update_pair_delta,
)
from cython.cimports.velora_core.kernel.collision.support_planes import resolve_ghost_contacts
from cython.cimports.velora_core.kernel.collision.wake_on_contact import contact_wakes
from cython.cimports.velora_core.kernel.geometry.features import prefetch_hull, prefetch_hull_header
from cython.cimports.velora_core.kernel.state.bodies import (
    AWAKE,
    HAS_GROUND_BODY,
    HAS_NEW_COLLIDER,
)
from cython.cimports.velora_core.kernel.state.contacts import (
    ContactRef,
    PairRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tuning import PAIR_GRAIN, REBUILD_BATCH


def update_contacts(world: WorldRef) -> cython.void:
    """Update the pairs that have an awake body or a new collider."""
    index: cython.int
    worker: cython.int
    update_body_flags(world)
    for index in world.new_colliders:
        if world.colliders[index].body >= 0:
            world.body_flags[world.colliders[index].body] |= HAS_NEW_COLLIDER
    for index in world.kinematic:
        world.body_flags[index] |= HAS_GROUND_BODY * (world.bodies[index].ground_body > 0)
    order_pairs_by_worker(world)
    world.pair_deltas.resize(world.pairs.size())
    parallel_for_world(
        collision_pool(world), _update_pairs_task, world, 0, world.pairs.size(), PAIR_GRAIN
    )
    resolve_ghost_contacts(world)
    # Waking is deferred to here, so that no pair's result depends on the order of the pairs.
    for worker in range(world.pool.size()):
        for index in workspace_of(world, worker).to_wake:
            wake(world, world.bodies.ref(index))
        workspace_of(world, worker).to_wake.clear()
    for index in world.new_colliders:
        world.colliders[index].is_new = False
    world.new_colliders.clear()
    if world.woke:
        propagate_waking(world)
        _fill_woken_deltas(world)


def _update_pairs_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    work: WorkspaceRef = workspace_of(world, worker)
    in_order: cython.bint = world.pair_order.items.size() == 0
    entry: cython.int
    for entry in range(first, end):
        index: cython.int = entry if in_order else world.pair_order.items[entry]
        pair: PairRef = world.pairs.ref(index)
        flags: cython.int = world.body_flags[pair.body_a] | world.body_flags[pair.body_b]
        if not flags:
            continue
        if entry + 6 < end:
            upcoming: cython.int = entry + 6 if in_order else world.pair_order.items[entry + 6]
            _prefetch_contact(world, world.pairs.ref(upcoming))
        if flags & HAS_GROUND_BODY and _is_character_on_ground(world, pair):
            # A character has no contact with the body it stands on, which must be free to lift it.
            # Its weight is applied as a force.
            pair.aabbs_overlap = False
            drop_manifolds(world, pair)
        elif flags & AWAKE or world.colliders[pair.a].is_new or world.colliders[pair.b].is_new:
            had_manifolds: cython.bint = pair.manifold_count > 0
            if recycle_contact(world, index):
                _wake_if_hit(world, pair, had_manifolds, work)
                continue
            work.stale_pairs.append(index)
            prefetch_hull_header(cython.address(world.colliders.ref(pair.a).shape))
            prefetch_hull_header(cython.address(world.colliders.ref(pair.b).shape))
            if work.stale_pairs.size() == REBUILD_BATCH:
                _rebuild_stale_pairs(world, work)
    _rebuild_stale_pairs(world, work)


def _rebuild_stale_pairs(world: WorldRef, work: WorkspaceRef) -> cython.void:
    """They are gathered first, so that each one's hulls can load during the work on the last."""
    pair: PairRef
    entry: cython.int
    for entry in range(work.stale_pairs.size()):
        if entry + 1 < work.stale_pairs.size():
            pair = world.pairs.ref(work.stale_pairs[entry + 1])
            prefetch_hull(cython.address(world.colliders.ref(pair.a).shape), pair.manifold_count)
            prefetch_hull(cython.address(world.colliders.ref(pair.b).shape), pair.manifold_count)
        pair = world.pairs.ref(work.stale_pairs[entry])
        had_manifolds: cython.bint = pair.manifold_count > 0
        if rebuild_contact(world, work.stale_pairs[entry], work):
            work.ghost_pairs.append(work.stale_pairs[entry])
        _wake_if_hit(world, pair, had_manifolds, work)
        note_disturbed_pieces(world, pair, work)
    work.stale_pairs.clear()


def _prefetch_contact(world: WorldRef, pair: PairRef) -> cython.void:
    if pair.aabbs_overlap:
        contact: ContactRef = world.contacts.ref(pair.contact)
        prefetch(contact)
        prefetch(cython.address(contact.axis))
        prefetch(pair.manifolds)
        prefetch(cython.cast(cython.p_char, pair.manifolds) + 96)


def _is_character_on_ground(world: WorldRef, pair: PairRef) -> cython.bint:
    return stands_on_body(world, world.bodies.ref(pair.body_a), pair.body_b) or stands_on_body(
        world, world.bodies.ref(pair.body_b), pair.body_a
    )


def _wake_if_hit(
    world: WorldRef, pair: PairRef, had_manifolds: cython.bint, work: WorkspaceRef
) -> cython.void:
    if pair.a_dynamic and not world.body_flags[pair.body_a] & AWAKE:
        if contact_wakes(world, pair, pair.a, pair.b, had_manifolds):
            work.to_wake.append(pair.body_a)
    elif (
        pair.b_dynamic
        and not world.body_flags[pair.body_b] & AWAKE
        and contact_wakes(world, pair, pair.b, pair.a, had_manifolds)
    ):
        work.to_wake.append(pair.body_b)


def _fill_woken_deltas(world: WorldRef) -> cython.void:
    """Fill in the deltas of pairs that were skipped as asleep, and that the solver now needs."""
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        slept: cython.bint = (
            not (world.body_flags[pair.body_a] | world.body_flags[pair.body_b]) & AWAKE
        )
        if pair.manifold_count > 0 and slept and world.bodies[dynamic_body_of(pair)].awake:
            update_pair_delta(world, index)
