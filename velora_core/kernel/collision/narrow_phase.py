"""Brings the manifolds of every active pair up to date."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.activity import mark_stirring, mover_of, wake
from cython.cimports.velora_core.kernel.algebra import Box, Pose, Quat, Vec3, vec3
from cython.cimports.velora_core.kernel.boundary.host import hosted_contacts
from cython.cimports.velora_core.kernel.collision.convex_pair import collide_convex
from cython.cimports.velora_core.kernel.collision.manifolds import (
    build_manifolds,
    is_loaded,
    place,
    size_of,
    velocity_at,
)
from cython.cimports.velora_core.kernel.collision.mesh_pair import collide_mesh, gather_triangles
from cython.cimports.velora_core.kernel.collision.seams import has_corners
from cython.cimports.velora_core.kernel.collision.sleepers import disturb
from cython.cimports.velora_core.kernel.geometry.features import bounds_at
from cython.cimports.velora_core.kernel.geometry.types import (
    CUSTOM,
    MESH,
    PLANE,
    TRIANGLE,
    Gap,
    Pair,
    PairRef,
)
from cython.cimports.velora_core.kernel.state import (
    DYNAMIC,
    Approach,
    ApproachRef,
    BodyRef,
    ColliderRef,
    ContactRef,
    FloorRef,
    LinkRef,
    Patch,
    StoreRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.tolerances import (
    RECYCLE_DISTANCE,
    ROUND_RECYCLE_DISTANCE,
    SLOP,
    SPECULATIVE_MARGIN,
)


def update_contacts(store: StoreRef) -> cython.void:
    """Update the pairs that have an awake body or a new collider, and wake the bodies they hit."""
    arrivals: cython.bint = store.arrivals.size() > 0
    index: cython.int
    mark_stirring(store)
    for index in store.arrivals:
        if store.colliders[index].body >= 0:
            store.stirring[store.colliders[index].body] = 1
    for index in range(store.links.size()):
        link: LinkRef = store.links.ref(index)
        if not (store.stirring[link.body_a] or store.stirring[link.body_b]):
            continue
        a: BodyRef = store.bodies.ref(link.body_a)
        b: BodyRef = store.bodies.ref(link.body_b)
        if a.rides == link.body_b + 1 or b.rides == link.body_a + 1:
            # A walker only weighs on its ground, which must be free to lift it.
            store.contacts[link.contact].near = False
            store.contacts[link.contact].manifolds.clear()
        elif (
            a.awake
            or b.awake
            or (arrivals and (store.colliders[link.a].arrived or store.colliders[link.b].arrived))
        ):
            rested: cython.bint = store.contacts[link.contact].manifolds.size() > 0
            if _update_contact(store, link, cython.address(store.workspace)):
                store.workspace.doubted.append(index)
            if a.kind == DYNAMIC and not a.awake:
                disturb(store, link, link.a, link.b, rested)
            elif b.kind == DYNAMIC and not b.awake:
                disturb(store, link, link.b, link.a, rested)
    _look_again(store, cython.address(store.workspace))
    # Waking waits until here, so that no pair's fate depends on the pairs before it.
    for index in store.disturbed:
        wake(store, store.bodies.ref(index))
    store.disturbed.clear()
    for index in store.arrivals:
        store.colliders[index].arrived = False
    store.arrivals.clear()


def _look_again(store: StoreRef, work: WorkspaceRef) -> cython.void:
    """Redo the hits on the side of a ledge, now that the floors each body will meet are known."""
    if work.doubted.size() == 0:
        return
    index: cython.int
    other: cython.int
    link: LinkRef
    for index in work.doubted:
        mover_of(store, store.links.ref(index)).doubted = True
    work.found.clear()
    for index in range(store.links.size()):
        link = store.links.ref(index)
        if mover_of(store, link).doubted and _is_with_scenery(store, link):
            work.found.append(index)
    for index in work.doubted:
        link = store.links.ref(index)
        mover_of(store, link).doubted = False
        for other in work.found:
            if mover_of(store, store.links.ref(other)) == mover_of(store, link):
                _add_floors(store, store.links.ref(other), link, work)
        store.contacts[link.contact].covered = 0
        _update_contact(store, link, work)
        store.contacts[link.contact].covered = 0
        work.floors.clear()
    work.doubted.clear()


def _is_with_scenery(store: StoreRef, link: LinkRef) -> cython.bint:
    return store.bodies[link.body_a].kind != DYNAMIC or store.bodies[link.body_b].kind != DYNAMIC


def _add_floors(store: StoreRef, source: LinkRef, user: LinkRef, work: WorkspaceRef) -> cython.void:
    """The planes of one link's manifolds, as another link of the same body sees them."""
    frame: Pose = store.colliders[user.b].pose
    a_moves: cython.bint = store.bodies[source.body_a].kind == DYNAMIC
    sign: float = 1 if a_moves == (store.bodies[user.body_a].kind == DYNAMIC) else -1
    patch: Patch
    index: cython.int
    for index in range(store.contacts[source.contact].manifolds.size()):
        place(
            store,
            source,
            store.contacts[source.contact].manifolds.ref(index),
            cython.address(patch),
        )
        point: Vec3 = store.bodies[source.body_a].center + patch.arms[0]
        if a_moves:
            point += patch.normal * patch.separations[0]
        floor: FloorRef = work.floors.add()
        floor.point = frame.rotation.unapply(point - frame.position)
        floor.normal = frame.rotation.unapply(patch.normal) * sign


def _update_contact(store: StoreRef, link: LinkRef, work: WorkspaceRef) -> cython.bint:
    """Returns whether a hit in it may be false, and needs a second look."""
    a: ColliderRef = store.colliders.ref(link.a)
    b: ColliderRef = store.colliders.ref(link.b)
    contact: ContactRef = store.contacts.ref(link.contact)
    if not a.bounds.overlaps(b.bounds):
        contact.near = False
        contact.manifolds.clear()
        return False
    pose: Pose = a.pose.seen_from(b.pose)
    size: float = size_of(store, link)
    approach: Approach
    reach: float = _foresee(store, link, cython.address(approach))
    if not contact.near:
        contact.near = True
        contact.misplaced = a.arrived or b.arrived
        contact.axis = (-pose.position).unit_or(vec3(0, -1, 0))
    elif _still_holds(contact, a, b, pose, size, reach):
        return False

    # The solver's last pass looks a little way past the end of the step.
    approach.motion = b.pose.rotation.unapply(approach.motion) * (1 + 0.2 / store.substeps)
    approach.reach = reach
    approach.margin = reach + SPECULATIVE_MARGIN * size
    approach.loaded = is_loaded(contact)
    approach.start = pose.position
    approach.a_moves = store.bodies[link.body_a].kind == DYNAMIC
    approach.with_scenery = _is_with_scenery(store, link) and mover_of(store, link).awake
    approach.floors, approach.floor_count = work.floors.ref(0), work.floors.size()
    approach.asks_for_floors = False
    storage: Pair
    pair: PairRef = cython.address(storage)
    set_up_pair(pair, a, b, pose, size)
    pair.tipping = min(0.3, 1.5 * reach / (a.shape.radius + a.shape.rounding))
    contact.built = pose
    find_candidates(a, b, pair, cython.address(approach), contact, work)
    build_manifolds(contact, pair, cython.address(approach), work)
    if contact.manifolds.size() == 0 or contact.manifolds[0].points[0].separation > -SLOP * size:
        contact.misplaced = False
    return approach.asks_for_floors


def find_candidates(
    a: ColliderRef,
    b: ColliderRef,
    pair: PairRef,
    approach: ApproachRef,
    contact: ContactRef,
    work: WorkspaceRef,
) -> cython.void:
    """Replace the workspace's candidates with those of a pair that is at `contact.built`."""
    work.candidates.clear()
    contact.covered = 0
    custom: cython.bint = a.shape.kind == CUSTOM or b.shape.kind == CUSTOM
    if (custom and hosted_contacts(a, b, approach.margin, work)) or a.shape.kind > TRIANGLE:
        return
    if b.shape.kind < MESH:
        gap: Gap
        gap.normal = contact.axis
        contact.covered = collide_convex(pair, approach, cython.address(gap), work)
        contact.axis = gap.normal
        return
    region: Box = bounds_at(pair.a, contact.built).padded(approach.margin)
    # A bullet needs the triangles along its path, not all those within its range.
    path: Box = bounds_at(pair.a, contact.built).swept(approach.motion)
    aside: float = max(0.0, approach.reach - approach.motion.length())
    path = path.padded(approach.swing + pair.size + aside)
    region.low, region.high = region.low.upper(path.low), region.high.lower(path.high)
    covered: float = collide_mesh(pair, approach, gather_triangles(b, region, work), work)
    if approach.margin <= pair.size and not custom:
        contact.covered = covered


def set_up_pair(
    pair: PairRef, a: ColliderRef, b: ColliderRef, pose: Pose, size: float
) -> cython.void:
    pair.a, pair.b = cython.address(a.shape), cython.address(b.shape)
    pair.axes = pose.rotation.matrix()
    pair.origin = pose.position
    pair.size = size
    pair.vertex_a = pair.vertex_b = 0


def _foresee(store: StoreRef, link: LinkRef, approach: ApproachRef) -> float:
    """Fill in the pair's motion, in world axes. Returns how much nearer they can come."""
    a: ColliderRef = store.colliders.ref(link.a)
    b: ColliderRef = store.colliders.ref(link.b)
    body_a: BodyRef = store.bodies.ref(link.body_a)
    body_b: BodyRef = store.bodies.ref(link.body_b)
    on_b: Vec3 = b.pose.position
    travel_b: Vec3 = b.travel
    swing_b: float = b.swing
    if body_b.awake and (b.shape.kind == MESH or b.shape.kind == PLANE):
        # Only the part of a wide turning shape that is near `a` matters.
        on_b = a.pose.position
        travel_b = velocity_at(body_b, on_b) * store.dt
        swing_b = body_b.spin.length() * store.dt * (a.shape.radius + a.shape.rounding)
    approach.motion = (velocity_at(body_a, a.pose.position) - velocity_at(body_b, on_b)) * store.dt
    approach.swing = a.swing + swing_b
    # Two bodies falling together must already be in contact when the lower one is stopped.
    farthest: float = max((a.travel - travel_b).squared(), a.travel.squared(), travel_b.squared())
    return sqrt(farthest) + approach.swing


def _still_holds(
    contact: ContactRef, a: ColliderRef, b: ColliderRef, pose: Pose, size: float, reach: float
) -> cython.bint:
    """Whether the pair has moved so little that its manifolds, or its lack of them, stand."""
    turn: Quat = pose.rotation * contact.built.rotation.inverse()
    moved: float = (pose.position - contact.built.position).length()
    moved += 2 * turn.v.length() * (a.shape.radius + a.shape.rounding)
    if moved + reach >= contact.covered:
        return False
    if contact.manifolds.size() == 0 and b.shape.kind != MESH:
        return True
    flat: cython.bint = has_corners(a.shape.kind) and (
        has_corners(b.shape.kind) or b.shape.kind == MESH or b.shape.kind == PLANE
    )
    return moved < (RECYCLE_DISTANCE if flat else ROUND_RECYCLE_DISTANCE) * size
