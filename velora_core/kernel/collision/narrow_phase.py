"""Brings the manifolds of every active pair up to date."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.activity import wake
from cython.cimports.velora_core.kernel.algebra import Box, Pose, Quat, Vec3, splat3, vec3
from cython.cimports.velora_core.kernel.collision.convex_pair import collide_convex, has_corners
from cython.cimports.velora_core.kernel.collision.manifolds import build_manifolds, place, size_of
from cython.cimports.velora_core.kernel.collision.mesh_pair import collide_mesh
from cython.cimports.velora_core.kernel.geometry.features import bounds_at
from cython.cimports.velora_core.kernel.geometry.types import MESH, PLANE, Gap, Pair, PairRef
from cython.cimports.velora_core.kernel.state import (
    DYNAMIC,
    KINEMATIC,
    Approach,
    ApproachRef,
    BodyRef,
    ColliderRef,
    ContactRef,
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
    for index in range(store.links.size()):
        link: LinkRef = store.links.ref(index)
        a: BodyRef = store.bodies.ref(link.body_a)
        b: BodyRef = store.bodies.ref(link.body_b)
        if (
            a.awake
            or b.awake
            or (arrivals and (store.colliders[link.a].arrived or store.colliders[link.b].arrived))
        ):
            rested: cython.bint = store.contacts[link.contact].manifolds.size() > 0
            _update_contact(store, link, cython.address(store.workspace))
            if a.kind == DYNAMIC and not a.awake:
                _disturb(store, link, link.a, link.b, rested)
            elif b.kind == DYNAMIC and not b.awake:
                _disturb(store, link, link.b, link.a, rested)
    # Waking waits until here, so that no pair's fate depends on the pairs before it.
    for index in store.disturbed:
        wake(store, store.bodies.ref(index))
    store.disturbed.clear()
    for index in store.arrivals:
        store.colliders[index].arrived = False
    store.arrivals.clear()


def _update_contact(store: StoreRef, link: LinkRef, work: WorkspaceRef) -> cython.void:
    a: ColliderRef = store.colliders.ref(link.a)
    b: ColliderRef = store.colliders.ref(link.b)
    contact: ContactRef = store.contacts.ref(link.contact)
    if not a.bounds.overlaps(b.bounds):
        contact.near = False
        contact.manifolds.clear()
        return
    pose: Pose = a.pose.seen_from(b.pose)
    size: float = size_of(store, link)
    approach: Approach
    reach: float = _foresee(store, link, cython.address(approach))
    if not contact.near:
        contact.near = True
        contact.misplaced = a.arrived or b.arrived
        contact.axis = (-pose.position).unit_or(vec3(0, -1, 0))
    elif _still_holds(contact, a, b, pose, size, reach):
        return

    # The solver's last pass looks a little way past the end of the step.
    approach.motion = b.pose.rotation.unapply(approach.motion) * (1 + 0.2 / store.substeps)
    approach.margin = reach + SPECULATIVE_MARGIN * size
    approach.loaded = _is_loaded(contact)
    storage: Pair
    pair: PairRef = cython.address(storage)
    set_up_pair(pair, a, b, pose, size)
    pair.tipping = min(0.3, 1.5 * reach / (a.shape.radius + a.shape.rounding))
    work.candidates.clear()
    contact.built = pose
    if b.shape.kind == MESH:
        region: Box = bounds_at(pair.a, pose).padded(approach.margin)
        # A bullet needs the triangles along its path, not all those within its range.
        path: Box = bounds_at(pair.a, pose).swept(approach.motion)
        path = path.padded(approach.swing + size + max(0.0, reach - approach.motion.length()))
        region.low, region.high = region.low.upper(path.low), region.high.lower(path.high)
        contact.covered = collide_mesh(pair, cython.address(approach), region, work)
        if approach.margin > size:
            contact.covered = 0
    else:
        gap: Gap
        gap.normal = contact.axis
        contact.covered = collide_convex(pair, cython.address(approach), cython.address(gap), work)
        contact.axis = gap.normal
    build_manifolds(contact, pair, cython.address(approach), work)
    if contact.manifolds.size() == 0 or contact.manifolds[0].points[0].separation > -SLOP * size:
        contact.misplaced = False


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


def velocity_at(body: BodyRef, point: Vec3) -> Vec3:
    return body.velocity + body.spin.cross(point - body.center)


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


def _is_loaded(contact: ContactRef) -> cython.bint:
    index: cython.int
    point: cython.int
    for index in range(contact.manifolds.size()):
        for point in range(contact.manifolds[index].count):
            if contact.manifolds[index].points[point].force > 0:
                return True
    return False


def _disturb(
    store: StoreRef, link: LinkRef, sleeper: cython.int, other: cython.int, rested: cython.bint
) -> cython.void:
    """Wake a sleeper that is hit or whose support moves. One that is only passed sleeps on."""
    contact: ContactRef = store.contacts.ref(link.contact)
    body: BodyRef = store.bodies.ref(store.colliders[other].body)
    slop: float = SLOP * size_of(store, link)
    if not body.awake:
        # Scenery put down inside a sleeper wakes it, unless the sleeper was only just put there.
        if not store.colliders[sleeper].arrived and _least_gap(store, link) < -slop:
            store.disturbed.append(store.colliders[sleeper].body)
    elif (rested and body.kind == KINEMATIC) or _least_gap(store, link) < slop:
        store.disturbed.append(store.colliders[sleeper].body)
    elif contact.manifolds.size() > 0:
        contact.manifolds.clear()
        contact.covered = 0


def _least_gap(store: StoreRef, link: LinkRef) -> float:
    """The least separation of the pair's points, now or at the end of the step."""
    contact: ContactRef = store.contacts.ref(link.contact)
    a: BodyRef = store.bodies.ref(link.body_a)
    b: BodyRef = store.bodies.ref(link.body_b)
    fall: Vec3 = splat3(0)
    if a.kind == DYNAMIC and a.awake:
        fall += store.gravity * (a.gravity_scale * store.dt)
    if b.kind == DYNAMIC and b.awake:
        fall -= store.gravity * (b.gravity_scale * store.dt)
    patch: Patch
    least: float = 1e300
    index: cython.int
    point: cython.int
    for index in range(contact.manifolds.size()):
        place(store, link, contact.manifolds.ref(index), cython.address(patch))
        for point in range(contact.manifolds[index].count):
            at: Vec3 = a.center + patch.arms[point]
            closing: float = (velocity_at(a, at) - velocity_at(b, at) + fall).dot(patch.normal)
            least = min(least, patch.separations[point] - max(0.0, closing) * store.dt)
    return least
