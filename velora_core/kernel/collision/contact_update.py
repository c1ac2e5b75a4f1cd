"""Runs the narrow phase over all active pairs, resolves ghost contacts, and wakes what is hit."""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.velora_core.kernel.base.algebra import IntsRef, Pose, Vec3
from cython.cimports.velora_core.kernel.base.threads import prefetch
from cython.cimports.velora_core.kernel.bodies.activation import (
    dynamic_body_of,
    propagate_waking,
    update_body_flags,
    wake,
)
from cython.cimports.velora_core.kernel.bodies.work_order import order_pairs_by_worker
from cython.cimports.velora_core.kernel.bodies.workers import collision_pool, workspace_of
from cython.cimports.velora_core.kernel.collision.manifolds import drop_manifolds, manifold_to_world
from cython.cimports.velora_core.kernel.collision.narrow_phase import (
    update_contact,
    update_pair_delta,
)
from cython.cimports.velora_core.kernel.collision.wake_on_contact import contact_wakes
from cython.cimports.velora_core.kernel.state.bodies import (
    AWAKE,
    HAS_GHOST_CANDIDATE,
    HAS_GROUND_BODY,
    HAS_NEW_COLLIDER,
)
from cython.cimports.velora_core.kernel.state.contacts import (
    ContactRef,
    GhostCandidateRef,
    PairRef,
    SupportPlaneRef,
    WorkspaceRef,
    WorldManifold,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tuning import PAIR_GRAIN, SEARCH_GRAIN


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
            _update_pair(world, index, workspace_of(world, worker))


def _prefetch_contact(world: WorldRef, pair: PairRef) -> cython.void:
    if pair.aabbs_overlap:
        contact: ContactRef = world.contacts.ref(pair.contact)
        prefetch(contact)
        prefetch(cython.address(contact.axis))
        prefetch(pair.manifolds)
        prefetch(cython.cast(cython.p_char, pair.manifolds) + 96)


def _is_character_on_ground(world: WorldRef, pair: PairRef) -> cython.bint:
    return (
        world.bodies[pair.body_a].ground_body == pair.body_b + 1
        or world.bodies[pair.body_b].ground_body == pair.body_a + 1
    )


def _update_pair(world: WorldRef, index: cython.int, work: WorkspaceRef) -> cython.void:
    pair: PairRef = world.pairs.ref(index)
    had_manifolds: cython.bint = pair.manifold_count > 0
    if update_contact(world, index, work):
        work.ghost_pairs.append(index)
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


def _ghost_key(world: WorldRef, index: cython.int) -> uint64_t:
    return cython.cast(uint64_t, dynamic_body_of(world.pairs.ref(index))) << 32 | index


def resolve_ghost_contacts(world: WorldRef) -> cython.void:
    """Redo the pairs with possible ghost contacts, now that each body's other contacts are known.

    A hit on the side of a tile is a ghost contact if the body is about to land on another surface
    that is coplanar with the tile's top: see ghost_contacts.py.
    """
    ghost_pairs: IntsRef = cython.address(world.workspace.ghost_pairs)
    index: cython.int
    for index in range(1, world.pool.size()):
        ghost_pairs.take_from(cython.address(workspace_of(world, index).ghost_pairs))
    if ghost_pairs.size() == 0:
        return
    for index in ghost_pairs[0]:
        world.body_flags[dynamic_body_of(world.pairs.ref(index))] |= HAS_GHOST_CANDIDATE
    world.ghost_candidates.clear()
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if (
            not (pair.a_dynamic and pair.b_dynamic)
            and world.body_flags[dynamic_body_of(pair)] & HAS_GHOST_CANDIDATE
        ):
            world.ghost_candidates.add().key = _ghost_key(world, index)
    world.ghost_candidates.sort_by_key()
    for index in ghost_pairs[0]:
        world.ghost_candidates.find(_ghost_key(world, index)).may_be_ghost = True
    ghost_pairs.clear()
    parallel_for_world(
        collision_pool(world),
        _resolve_ghosts_task,
        world,
        0,
        world.ghost_candidates.size(),
        SEARCH_GRAIN,
    )


def _resolve_ghosts_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """All the candidates of one body go to the worker whose range has the first of them."""
    candidates: GhostCandidateRef = world.ghost_candidates.ref(0)
    index: cython.int
    for index in range(first, end):
        body: uint64_t = candidates[index].key >> 32
        if index == 0 or candidates[index - 1].key >> 32 != body:
            count: cython.int = world.ghost_candidates.place_of((body + 1) << 32) - (
                candidates + index
            )
            _resolve_body_ghosts(world, candidates + index, count, workspace_of(world, worker))


def _resolve_body_ghosts(
    world: WorldRef, candidates: GhostCandidateRef, count: cython.int, work: WorkspaceRef
) -> cython.void:
    entry: cython.int
    other: cython.int
    for entry in range(count):
        if candidates[entry].may_be_ghost:
            index: cython.int = cython.cast(cython.int, candidates[entry].key)
            pair: PairRef = world.pairs.ref(index)
            for other in range(count):
                source: PairRef = world.pairs.ref(cython.cast(cython.int, candidates[other].key))
                _add_support_planes(world, source, pair, work)
            world.contacts[pair.contact].valid_distance = 0
            update_contact(world, index, work)
            world.contacts[pair.contact].valid_distance = 0
            work.support_planes.clear()


def _add_support_planes(
    world: WorldRef, source: PairRef, target: PairRef, work: WorkspaceRef
) -> cython.void:
    """Add the planes of `source`'s manifolds, in the frame of `target`, a pair of the same body."""
    frame: Pose = world.colliders[target.b].pose
    a_dynamic: cython.bint = source.a_dynamic
    sign: float = 1 if a_dynamic == target.a_dynamic else -1
    world_manifold: WorldManifold
    index: cython.int
    for index in range(source.manifold_count):
        manifold_to_world(world, source, source.manifolds + index, cython.address(world_manifold))
        point: Vec3 = world.bodies[source.body_a].center + world_manifold.arms[0]
        if a_dynamic:
            point += world_manifold.normal * world_manifold.separations[0]
        plane: SupportPlaneRef = work.support_planes.add()
        plane.point = frame.rotation.apply_inverse(point - frame.position)
        plane.normal = frame.rotation.apply_inverse(world_manifold.normal) * sign
