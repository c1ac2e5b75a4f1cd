"""The narrow phase's second pass: redoes the pairs that may have ghost contacts.

By now each body's other contacts are known. Each gives a *support plane*, and an obstacle that is
behind one cannot stop the body from sliding along it: see ghost_contacts.py. A body's pairs are
redone nearest first, so that a ghost contact is gone before its plane could hide anything.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.velora_core.kernel.base.algebra import (
    IntsRef,
    Pose,
    SortEntryRef,
    Vec3,
    splat3,
)
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.bodies.workers import collision_pool, workspace_of
from cython.cimports.velora_core.kernel.collision.ghost_contacts import flush_height
from cython.cimports.velora_core.kernel.collision.manifolds import (
    carries_force,
    is_compound,
    manifold_to_world,
    slider_of,
)
from cython.cimports.velora_core.kernel.collision.narrow_phase import update_contact
from cython.cimports.velora_core.kernel.geometry.types import SPHERE
from cython.cimports.velora_core.kernel.state.bodies import (
    DYNAMIC,
    HAS_GHOST_CANDIDATE,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.contacts import (
    ContactRef,
    GhostCandidateRef,
    ManifoldRef,
    PairRef,
    SupportPlane,
    SupportPlaneRef,
    WorkspaceRef,
    WorldManifold,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.collision import (
    FLUSH_HEIGHT,
    MAX_BORE_BIAS,
    MIN_BORE_PARTS,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SAME_NORMAL_COSINE
from cython.cimports.velora_core.kernel.tolerances.turning import FINE_FACET_COSINE
from cython.cimports.velora_core.kernel.tuning import SEARCH_GRAIN


def resolve_ghost_contacts(world: WorldRef) -> cython.void:
    """Redo the pairs that the workers have listed in `ghost_pairs`."""
    ghost_pairs: IntsRef = cython.address(world.workspace.ghost_pairs)
    index: cython.int
    for index in range(1, world.pool.size()):
        ghost_pairs.take_from(cython.address(workspace_of(world, index).ghost_pairs))
    if ghost_pairs.size() == 0:
        return
    for index in ghost_pairs[0]:
        world.body_flags[slider_of(world, world.pairs.ref(index))] |= HAS_GHOST_CANDIDATE
    _list_pairs_by_body(world)
    for index in ghost_pairs[0]:
        pair: PairRef = world.pairs.ref(index)
        if pair.manifold_count > 0:
            world.ghost_candidates.find(_key(slider_of(world, pair), index)).may_be_ghost = True
    ghost_pairs.clear()
    count: cython.int = world.ghost_candidates.size()
    parallel_for_world(collision_pool(world), _resolve_task, world, 0, count, SEARCH_GRAIN)


def _key(body: cython.int, index: cython.int) -> uint64_t:
    return cython.cast(uint64_t, body) << 32 | index


def _list_pairs_by_body(world: WorldRef) -> cython.void:
    world.ghost_candidates.clear()
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        in_a: cython.bint = world.body_flags[pair.body_a] & HAS_GHOST_CANDIDATE
        in_b: cython.bint = world.body_flags[pair.body_b] & HAS_GHOST_CANDIDATE
        if pair.manifold_count > 0 and (in_a or in_b):
            # A pair may be redone for its slider, so the other body's worker must not read it.
            slider: cython.int = slider_of(world, pair)
            if in_a and slider != pair.body_b:
                world.ghost_candidates.add().key = _key(pair.body_a, index)
            if in_b and slider != pair.body_a:
                world.ghost_candidates.add().key = _key(pair.body_b, index)
    world.ghost_candidates.sort_by_key()


def _resolve_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """All the pairs of one body go to the worker whose range has the first of them."""
    candidates: GhostCandidateRef = world.ghost_candidates.ref(0)
    index: cython.int
    for index in range(first, end):
        body: uint64_t = candidates[index].key >> 32
        if index == 0 or candidates[index - 1].key >> 32 != body:
            count: cython.int = world.ghost_candidates.place_of((body + 1) << 32) - (
                candidates + index
            )
            _resolve_body(world, body, candidates + index, count, workspace_of(world, worker))


def _resolve_body(
    world: WorldRef,
    body: cython.int,
    candidates: GhostCandidateRef,
    count: cython.int,
    work: WorkspaceRef,
) -> cython.void:
    if _surrounds_a_support(world, body, candidates, count):
        return
    work.body_planes.clear()
    work.ghost_order.clear()
    entry: cython.int
    index: cython.int
    for entry in range(count):
        index = cython.cast(cython.int, candidates[entry].key)
        pair: PairRef = world.pairs.ref(index)
        if candidates[entry].may_be_ghost:
            waiting: SortEntryRef = work.ghost_order.add()
            waiting.key, waiting.index = _least_rank(world, body, pair), index
        else:
            _keep_planes(world, body, pair, work)
    work.ghost_order.stable_sort_by_key()
    for entry in range(work.ghost_order.size()):
        index = work.ghost_order[entry].index
        if _offer_planes(world, body, world.pairs.ref(index), work):
            world.contacts[world.pairs[index].contact].valid_distance = 0
            update_contact(world, index, work)
        work.support_planes.clear()
        _keep_planes(world, body, world.pairs.ref(index), work)


def _surrounds_a_support(
    world: WorldRef, body: cython.int, candidates: GhostCandidateRef, count: cython.int
) -> cython.bint:
    """Whether its parts face one collider from all sides: a shaft, which is no floor."""
    if count < MIN_BORE_PARTS or not is_compound(world, world.bodies.ref(body)):
        return False
    total: Vec3 = splat3(0)
    parts: cython.int = 0
    shaft: cython.int = -1
    entry: cython.int
    for entry in range(count):
        pair: PairRef = world.pairs.ref(cython.cast(cython.int, candidates[entry].key))
        plane: SupportPlane = _plane_of(world, body, pair, 0, False)
        if shaft != pair.a + pair.b - plane.collider:
            total, parts, shaft = splat3(0), 0, pair.a + pair.b - plane.collider
        total, parts = total + plane.normal, parts + 1
        if parts >= MIN_BORE_PARTS and total.length() < MAX_BORE_BIAS * parts:
            return True
    return False


def _plane_of(
    world: WorldRef, body: cython.int, pair: PairRef, index: cython.int, is_suspect: cython.bint
) -> SupportPlane:
    """The plane of one of the pair's manifolds, in world axes, with its normal out of `body`.

    If `is_suspect`, the manifold is new and may be a ghost contact, with a force that it inherited
    from the floor or a separation that is too small.
    """
    manifold: ManifoldRef = pair.manifolds + index
    in_world: WorldManifold
    manifold_to_world(world, pair, manifold, cython.address(in_world))
    is_a: cython.bint = pair.body_a == body
    plane: SupportPlane
    plane.normal = in_world.normal if is_a else -in_world.normal
    plane.body = pair.body_b if is_a else pair.body_a
    plane.separation, plane.is_firm = 1e300, True
    contact: ContactRef = world.contacts.ref(pair.contact)
    loaded: cython.bint = carries_force(manifold) and not (
        is_suspect and contact.turned >> index & 1
    )
    point: cython.int
    for point in range(manifold.count):
        plane.separation = min(plane.separation, in_world.separations[point])
    at: Vec3 = world.bodies[pair.body_a].center + in_world.arms[0]
    plane.point = at + in_world.normal * (in_world.separations[0] * is_a)
    plane.collider = pair.a if is_a else pair.b
    own: ColliderRef = world.colliders.ref(plane.collider)
    # Depth only breaks ties: a ghost contact may be deeper than the floor's, in its own direction.
    plane.rank = max(plane.separation, 1e-6 * plane.separation)
    tolerance: float = flush_height(cython.address(own.shape))
    velocity: Vec3 = velocity_at(world.bodies.ref(pair.body_a), at)
    velocity -= velocity_at(world.bodies.ref(pair.body_b), at)
    if is_suspect and max(plane.separation, 0.0) < contact.distance - 0.01 * tolerance:
        plane.rank = contact.distance + tolerance
    elif loaded:
        plane.rank -= tolerance
    elif abs(velocity.dot(in_world.normal)) * world.dt + abs(plane.separation) < 0.5 * tolerance:
        plane.rank -= 0.5 * tolerance  # the body already slides along it
    return plane


def _least_rank(world: WorldRef, body: cython.int, pair: PairRef) -> float:
    least: float = 1e300
    index: cython.int
    for index in range(pair.manifold_count):
        least = min(least, _plane_of(world, body, pair, index, True).rank)
    return least


def _keep_planes(
    world: WorldRef, body: cython.int, pair: PairRef, work: WorkspaceRef
) -> cython.void:
    """Add the pair's planes to the body's. Of one support's parallel planes, keep the nearest."""
    index: cython.int
    other: cython.int
    for index in range(pair.manifold_count):
        plane: SupportPlane = _plane_of(world, body, pair, index, False)
        for other in range(work.body_planes.size()):
            kept: SupportPlaneRef = work.body_planes.ref(other)
            if kept.normal.dot(plane.normal) > SAME_NORMAL_COSINE and _move_together(
                world, kept.body, plane.body
            ):
                if plane.rank < kept.rank:
                    kept[0] = plane
                break
        else:
            work.body_planes.append(plane)


def _move_together(world: WorldRef, first: cython.int, second: cython.int) -> cython.bint:
    a: BodyRef = world.bodies.ref(first)
    b: BodyRef = world.bodies.ref(second)
    return first == second or (
        a.kind != DYNAMIC
        and b.kind != DYNAMIC
        and (velocity_at(a, b.center) - b.velocity).length() * world.dt < FLUSH_HEIGHT
    )


def _offer_planes(
    world: WorldRef, body: cython.int, pair: PairRef, work: WorkspaceRef
) -> cython.bint:
    """Put the planes for one pair in `work.support_planes`, in its frame.

    Returns False if none of them could hide one of its manifolds.
    """
    obstacle: cython.int = pair.body_b if pair.body_a == body else pair.body_a
    index: cython.int
    for index in range(work.body_planes.size()):
        work.support_planes.append(work.body_planes[index])
        is_firm: cython.bint = _move_together(world, work.body_planes[index].body, obstacle)
        work.support_planes[index].is_firm = is_firm
    least: float = _least_rank(world, body, pair)
    first_own: cython.int = work.support_planes.size()
    for index in range(pair.manifold_count):
        own: SupportPlane = _plane_of(world, body, pair, index, True)
        own.is_firm = own.rank <= least  # the others may be ghost contacts themselves
        work.support_planes.append(own)
    may_hide: cython.bint = False
    other: cython.int
    for index in range(first_own, work.support_planes.size()):
        target: SupportPlaneRef = work.support_planes.ref(index)
        # A ball follows the facets of a mesh one by one, so none of them hides another.
        is_ball: cython.bint = world.colliders[pair.a].shape.kind == SPHERE
        for other in range(first_own if is_ball else work.support_planes.size()):
            plane: SupportPlaneRef = work.support_planes.ref(other)
            # Nor do those of a smooth mesh, which has no groove.
            alike: float = SAME_NORMAL_COSINE if other < first_own else FINE_FACET_COSINE
            may_hide |= (
                plane.rank <= max(target.separation, 0.0) + FLUSH_HEIGHT
                and plane.normal.dot(target.normal) < alike
            )
    frame: Pose = world.colliders[pair.b].pose
    for index in range(work.support_planes.size()):
        plane = work.support_planes.ref(index)
        normal: Vec3 = frame.rotation.apply_inverse(plane.normal)
        plane.normal = normal if pair.body_a == body else -normal
        plane.point = frame.apply_inverse(plane.point)
        plane.is_foreign = plane.collider != pair.a and plane.collider != pair.b
    return may_hide
