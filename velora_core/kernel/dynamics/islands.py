"""Islands: awake dynamic bodies joined by contacts. They are solved together and sleep together."""

import cython
from cython.cimports.velora_core.kernel.activity import group_of, join_groups
from cython.cimports.velora_core.kernel.algebra import splat3
from cython.cimports.velora_core.kernel.collision.broad_phase import update_bounds
from cython.cimports.velora_core.kernel.dynamics.types import IslandRef
from cython.cimports.velora_core.kernel.state import (
    COASTING,
    DYNAMIC,
    KINEMATIC,
    BodyRef,
    LinkRef,
    StoreRef,
)
from cython.cimports.velora_core.kernel.tolerances import (
    ADRIFT_SLEEP_SHARE,
    SLEEP_SECONDS,
    SLEEP_STRAY,
)


def find_islands(store: StoreRef) -> cython.void:
    """Fill `store.islands`. Islands, and the bodies and links in each, keep the world's order."""
    slot: cython.int
    index: cython.int
    body: BodyRef
    link: LinkRef
    island: IslandRef
    for slot in store.awake:
        store.bodies[slot].group = slot
        store.bodies[slot].island = -1
    store.touching.clear()
    for index in range(store.links.size()):
        link = store.links.ref(index)
        if _mover(store, link).awake and store.contacts[link.contact].manifolds.size() > 0:
            store.touching.append(index)
            join_groups(store, link)

    store.islands.clear()
    for slot in store.awake:
        body = store.bodies.ref(slot)
        if body.kind == DYNAMIC:
            root: BodyRef = store.bodies.ref(group_of(store, slot))
            if root.island < 0:
                root.island = store.islands.size()
                store.islands.add()
            body.island = root.island
            store.islands[body.island].body_count += 1
    for index in store.touching:
        link = store.links.ref(index)
        island = store.islands.ref(_mover(store, link).island)
        island.link_count += 1
        island.manifold_count += store.contacts[link.contact].manifolds.size()
        island.stirred |= _is_driven(store, link.body_a) or _is_driven(store, link.body_b)
    _list_members(store)


def _mover(store: StoreRef, link: LinkRef) -> BodyRef:
    dynamic: cython.bint = store.bodies[link.body_a].kind == DYNAMIC
    return store.bodies.ref(link.body_a if dynamic else link.body_b)


def _is_driven(store: StoreRef, slot: cython.int) -> cython.bint:
    return store.bodies[slot].kind == KINEMATIC and store.bodies[slot].awake


def _list_members(store: StoreRef) -> cython.void:
    bodies: cython.int = 0
    links: cython.int = 0
    index: cython.int
    island: IslandRef
    for index in range(store.islands.size()):
        island = store.islands.ref(index)
        island.first_body, island.first_link = bodies, links
        bodies += island.body_count
        links += island.link_count
        island.body_count = island.link_count = 0
    store.island_bodies.resize(bodies)
    store.island_links.resize(links)
    for index in store.awake:
        if store.bodies[index].kind == DYNAMIC:
            island = store.islands.ref(store.bodies[index].island)
            store.island_bodies[island.first_body + island.body_count] = index
            island.body_count += 1
    for index in store.touching:
        island = store.islands.ref(_mover(store, store.links.ref(index)).island)
        store.island_links[island.first_link + island.link_count] = index
        island.link_count += 1


def member(store: StoreRef, island: IslandRef, index: cython.int) -> BodyRef:
    return store.bodies.ref(store.island_bodies[island.first_body + index])


def settle_island(store: StoreRef, island: IslandRef) -> cython.void:
    """Clear the island's loads, and put it to sleep once all of it has been still for long."""
    shortest: float = 1e300
    index: cython.int
    for index in range(island.body_count):
        body: BodyRef = member(store, island, index)
        if not island.stirred and _is_still(body, island.link_count > 0):
            body.still_time += store.dt
        else:
            body.still_time = 0
            body.still_pose = body.pose
        shortest = min(shortest, body.still_time)
        body.force = body.torque = splat3(0)
    if shortest >= SLEEP_SECONDS:
        for index in range(island.body_count):
            put_to_sleep(store, member(store, island, index))


def _is_still(body: BodyRef, touching: cython.bint) -> cython.bint:
    """Judged by how far it has strayed, which sees a slow push-out and overlooks a tremor."""
    if not body.can_sleep or body.force.squared() > 0 or body.torque.squared() > 0:
        return False
    allowed: float = SLEEP_STRAY if touching else SLEEP_STRAY * ADRIFT_SLEEP_SHARE
    size: float = min(body.radius, 1.0) if body.radius > 0 else 1
    moved: float = (body.center - body.still_pose.apply(body.local_center)).length()
    turned: float = 2 * (body.pose.rotation * body.still_pose.rotation.inverse()).v.length()
    return moved < allowed * size and turned < allowed


def put_to_sleep(store: StoreRef, body: BodyRef) -> cython.void:
    body.awake = False
    body.velocity = body.spin = body.force = body.torque = splat3(0)
    body.previous = body.pose
    body.steering = COASTING
    store.awake_outdated = True
    update_bounds(store, body)
