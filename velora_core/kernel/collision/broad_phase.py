"""Finds the pairs of colliders that may touch.

The trees and the padded boxes only decide which links exist. A link whose tight bounds do not
overlap holds nothing, so none of this needs saving.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.velora_core.kernel.activity import mover_of, wake
from cython.cimports.velora_core.kernel.algebra import Box, IntsRef, Vec3, splat3, vec3
from cython.cimports.velora_core.kernel.collision.filters import can_collide
from cython.cimports.velora_core.kernel.collision.trees import rebuild_trees, repad
from cython.cimports.velora_core.kernel.dynamics.motion import acceleration_of
from cython.cimports.velora_core.kernel.geometry.features import bounds_at
from cython.cimports.velora_core.kernel.geometry.tree import find_overlaps
from cython.cimports.velora_core.kernel.geometry.types import (
    CAPSULE,
    CONE,
    CYLINDER,
    PLANE,
    TRIANGLE,
)
from cython.cimports.velora_core.kernel.state import (
    DYNAMIC,
    BodyRef,
    ColliderRef,
    Link,
    StoreRef,
)
from cython.cimports.velora_core.kernel.tolerances import SPECULATIVE_MARGIN


def swing_of(collider: ColliderRef, turn: Vec3) -> float:
    """How far a turn about its own origin can move the collider's outline."""
    kind: cython.int = collider.shape.kind
    if kind in (CAPSULE, CYLINDER, CONE):
        turn = turn.cross(collider.pose.rotation.apply(vec3(0, 1, 0)))
    return turn.length() * collider.shape.radius


def update_bounds(store: StoreRef, body: BodyRef) -> cython.void:
    """Work out where the body's colliders may be during the coming step."""
    slot: cython.int = body.first_collider
    while slot >= 0:
        collider: ColliderRef = store.colliders.ref(slot)
        collider.travel = splat3(0)
        collider.swing = 0
        if body.awake:
            turn: Vec3 = body.spin * store.dt
            lever: Vec3 = collider.pose.apply(collider.shape.inside) - body.center
            collider.travel = body.velocity * store.dt + turn.cross(lever)
            bend: float = 0.5 * turn.cross(turn.cross(lever)).length()
            collider.swing = min(swing_of(collider, turn) + bend, 2 * body.radius)
            if body.kind == DYNAMIC:
                collider.travel += acceleration_of(store, body) * (store.dt * store.dt)
        margin: float = SPECULATIVE_MARGIN * collider.shape.thickness if body.kind == DYNAMIC else 0
        bounds: Box = bounds_at(cython.address(collider.shape), collider.pose)
        collider.bounds = bounds.swept(collider.travel).padded(collider.swing + margin)
        if not collider.padded.contains(collider.bounds):
            repad(store, slot, collider.bounds)
        slot = collider.next


def key_of(a: ColliderRef, b: ColliderRef) -> uint64_t:
    return cython.cast(uint64_t, min(a.serial, b.serial)) << 32 | max(a.serial, b.serial)


def drop_changed_links(store: StoreRef) -> cython.void:
    """Forget the contacts of colliders that were edited or removed, waking what they touched."""
    if not store.edited:
        return
    kept: cython.int = 0
    index: cython.int
    for index in range(store.links.size()):
        link: Link = store.links[index]
        a: ColliderRef = store.colliders.ref(link.a)
        b: ColliderRef = store.colliders.ref(link.b)
        if a.changed or b.changed:
            if store.contacts[link.contact].manifolds.size() > 0:
                if not a.changed:
                    wake(store, store.bodies.ref(link.body_a))
                if not b.changed:
                    wake(store, store.bodies.ref(link.body_b))
            store.free_contacts.append(link.contact)
        else:
            if (a.resurfaced or b.resurfaced) and store.contacts[link.contact].manifolds.size() > 0:
                wake(store, mover_of(store, cython.address(link)))
            store.links[kept] = link
            kept += 1
    store.links.resize(kept)
    for index in range(store.colliders.size()):
        store.colliders[index].changed = store.colliders[index].resurfaced = False
    store.edited = store.links_listed = False


def update_links(store: StoreRef) -> cython.void:
    """Link the colliders whose padded boxes have come to overlap, and unlink those that parted."""
    rebuild_trees(store)
    if store.queued.size() == 0:
        return
    store.new_links.clear()
    store.stirring.fill(store.bodies.size(), 0)
    slot: cython.int
    for slot in store.queued:
        if store.colliders[slot].body >= 0:
            store.stirring[store.colliders[slot].body] = 1
            _find_partners(store, slot)
    store.new_links.sort_by_key()
    _merge_links(store)
    for slot in store.queued:
        store.colliders[slot].queued = False
    store.queued.clear()


def _find_partners(store: StoreRef, slot: cython.int) -> cython.void:
    collider: ColliderRef = store.colliders.ref(slot)
    dynamic: cython.bint = store.bodies[collider.body].kind == DYNAMIC
    found: IntsRef = cython.address(store.workspace.found)
    found.clear()
    find_overlaps(cython.address(store.moving.tree), collider.padded, found)
    if dynamic:
        find_overlaps(cython.address(store.fixed.tree), collider.padded, found)
    partner: cython.int
    for partner in found[0]:
        other: ColliderRef = store.colliders.ref(partner)
        if (
            not (other.queued and partner < slot)
            and (dynamic or store.bodies[other.body].kind == DYNAMIC)
            and can_collide(store, collider, other)
            and not store.links.find(key_of(collider, other))
        ):
            store.new_links.append(make_link(store, slot, partner))


def make_link(store: StoreRef, a: cython.int, b: cython.int) -> Link:
    if goes_first(store.colliders.ref(b), store.colliders.ref(a)):
        a, b = b, a
    link: Link
    link.key = key_of(store.colliders.ref(a), store.colliders.ref(b))
    link.a, link.b = a, b
    link.body_a, link.body_b = store.colliders[a].body, store.colliders[b].body
    link.contact = -1
    return link


def goes_first(a: ColliderRef, b: ColliderRef) -> cython.bint:
    """Points are kept on the smaller shape, where single precision is enough."""
    if max(a.shape.kind, b.shape.kind) >= TRIANGLE and a.shape.kind != b.shape.kind:
        return b.shape.kind == PLANE or (a.shape.kind != PLANE and a.shape.kind < b.shape.kind)
    extra: float = (b.shape.radius + b.shape.rounding) - (a.shape.radius + a.shape.rounding)
    return extra > 0 or (extra == 0 and a.serial > b.serial)


def _merge_links(store: StoreRef) -> cython.void:
    store.merged_links.clear()
    fresh: cython.int = 0
    index: cython.int
    for index in range(store.links.size()):
        link: Link = store.links[index]
        while fresh < store.new_links.size() and store.new_links[fresh].key < link.key:
            _open_link(store, store.new_links[fresh])
            fresh += 1
        # A link that is still near is left for the narrow phase, which wakes what it held up.
        if (
            not (store.stirring[link.body_a] or store.stirring[link.body_b])
            or store.colliders[link.a].padded.overlaps(store.colliders[link.b].padded)
            or store.contacts[link.contact].near
        ):
            store.merged_links.append(link)
        else:
            store.free_contacts.append(link.contact)
    for index in range(fresh, store.new_links.size()):
        _open_link(store, store.new_links[index])
    store.links.swap(cython.address(store.merged_links))


def _open_link(store: StoreRef, link: Link) -> cython.void:
    if store.free_contacts.size() == 0:
        store.free_contacts.append(store.contacts.size())
        store.contacts.add()
    link.contact = store.free_contacts.pop()
    store.contacts[link.contact].near = False
    store.contacts[link.contact].closing = 0
    store.contacts[link.contact].manifolds.clear()
    store.merged_links.append(link)
