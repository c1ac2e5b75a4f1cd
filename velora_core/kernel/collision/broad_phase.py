"""Finds the pairs of colliders that may touch, with one tree for static ones and one for the rest.

The trees and the padded boxes only decide which links exist. A link whose tight bounds do not
overlap holds nothing, so none of this needs saving.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.velora_core.kernel.activity import wake
from cython.cimports.velora_core.kernel.algebra import Box, IntsRef, Vec3, splat3, vec3
from cython.cimports.velora_core.kernel.geometry.features import bounds_at
from cython.cimports.velora_core.kernel.geometry.tree import build_tree, find_overlaps, move_item
from cython.cimports.velora_core.kernel.geometry.types import (
    CAPSULE,
    CONE,
    CYLINDER,
    MESH,
    PLANE,
    TreeItemRef,
)
from cython.cimports.velora_core.kernel.state import (
    DYNAMIC,
    STATIC,
    BodyRef,
    ColliderRef,
    LayerRef,
    Link,
    LinkRef,
    StoreRef,
)
from cython.cimports.velora_core.kernel.tolerances import SPECULATIVE_MARGIN, TREE_PADDING


def layer_of(store: StoreRef, body: BodyRef) -> LayerRef:
    return cython.address(store.fixed) if body.kind == STATIC else cython.address(store.moving)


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
                pull: Vec3 = store.gravity * body.gravity_scale + body.force * (1 / body.mass)
                collider.travel += pull * (store.dt * store.dt)
        margin: float = SPECULATIVE_MARGIN * collider.shape.thickness if body.kind == DYNAMIC else 0
        bounds: Box = bounds_at(cython.address(collider.shape), collider.pose)
        collider.bounds = bounds.swept(collider.travel).padded(collider.swing + margin)
        if not collider.padded.contains(collider.bounds):
            _repad(store, body, slot)
        slot = collider.next


def _repad(store: StoreRef, body: BodyRef, slot: cython.int) -> cython.void:
    collider: ColliderRef = store.colliders.ref(slot)
    collider.padded = collider.bounds
    if body.kind != STATIC:
        padding: float = TREE_PADDING * (collider.shape.radius + collider.shape.rounding)
        collider.padded = collider.bounds.swept(collider.travel * 2).padded(padding)
    layer: LayerRef = layer_of(store, body)
    layer.moves += 1
    if layer.moves > 2 * layer.tree.items.size():
        layer.outdated = True
    if not layer.outdated:
        move_item(cython.address(layer.tree), collider.item, collider.padded)
    if not collider.queued:
        collider.queued = True
        store.queued.append(slot)


def _rebuild(store: StoreRef, layer: LayerRef) -> cython.void:
    layer.tree.items.clear()
    index: cython.int
    for index in range(store.colliders.size()):
        collider: ColliderRef = store.colliders.ref(index)
        if collider.body >= 0 and layer_of(store, store.bodies.ref(collider.body)) == layer:
            item: TreeItemRef = layer.tree.items.add()
            item.box, item.id = collider.padded, index
    build_tree(cython.address(layer.tree))
    for index in range(layer.tree.items.size()):
        store.colliders[layer.tree.items[index].id].item = index
    layer.outdated = False
    layer.moves = 0


def can_collide(a: ColliderRef, b: ColliderRef) -> cython.bint:
    return (
        a.body != b.body
        and (a.layers & b.accepts) != 0
        and (b.layers & a.accepts) != 0
        and not a.trigger
        and not b.trigger
    )


def key_of(a: ColliderRef, b: ColliderRef) -> uint64_t:
    return cython.cast(uint64_t, min(a.serial, b.serial)) << 32 | max(a.serial, b.serial)


def find_link(store: StoreRef, key: uint64_t) -> LinkRef:
    low: cython.int = 0
    high: cython.int = store.links.size()
    while low < high:
        middle: cython.int = (low + high) // 2
        if store.links[middle].key < key:
            low = middle + 1
        else:
            high = middle
    if low < store.links.size() and store.links[low].key == key:
        return store.links.ref(low)
    return cython.NULL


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
            store.links[kept] = link
            kept += 1
    store.links.resize(kept)
    for index in range(store.colliders.size()):
        store.colliders[index].changed = False
    store.edited = False


def update_links(store: StoreRef) -> cython.void:
    """Link the colliders whose padded boxes have come to overlap, and unlink those that parted."""
    if store.fixed.outdated:
        _rebuild(store, cython.address(store.fixed))
    if store.moving.outdated:
        _rebuild(store, cython.address(store.moving))
    if store.queued.size() == 0:
        return
    store.new_links.clear()
    slot: cython.int
    for slot in store.queued:
        if store.colliders[slot].body >= 0:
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
            and can_collide(collider, other)
            and not find_link(store, key_of(collider, other))
        ):
            store.new_links.append(make_link(store, slot, partner))


def make_link(store: StoreRef, a: cython.int, b: cython.int) -> Link:
    if _goes_first(store.colliders.ref(b), store.colliders.ref(a)):
        a, b = b, a
    link: Link
    link.key = key_of(store.colliders.ref(a), store.colliders.ref(b))
    link.a, link.b = a, b
    link.body_a, link.body_b = store.colliders[a].body, store.colliders[b].body
    link.contact = -1
    return link


def _goes_first(a: ColliderRef, b: ColliderRef) -> cython.bint:
    """Points are kept on the smaller shape, where single precision is enough."""
    if a.shape.kind == MESH or a.shape.kind == PLANE:
        return False
    if b.shape.kind == MESH or b.shape.kind == PLANE:
        return True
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
            store.colliders[link.a].padded.overlaps(store.colliders[link.b].padded)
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
    store.contacts[link.contact].manifolds.clear()
    store.merged_links.append(link)
