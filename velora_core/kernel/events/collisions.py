"""Collision events: which solid colliders touch, read from the manifolds that the step used."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import IntsRef, Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import acceleration_of, velocity_at
from cython.cimports.velora_core.kernel.collision.manifolds import (
    carries_force,
    is_loaded,
    is_touching,
    manifold_to_world,
    pair_size,
    world_point,
)
from cython.cimports.velora_core.kernel.events.tracker import (
    keep_seeded,
    listener_mask,
    previous_touch,
    report_changes,
    seek_touch,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.contacts import (
    ContactRef,
    ManifoldRef,
    PairRef,
    WorldManifold,
)
from cython.cimports.velora_core.kernel.state.events import Touch, TouchRef, TouchTrackerRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.collision import TOUCH_DISTANCE
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP


def record_closing_speeds(world: WorldRef) -> cython.void:
    """Record the impact speed of each new contact. Call before the solver changes velocities."""
    index: cython.int
    pair: PairRef
    for index in world.awake:
        world.bodies[index].was_pushed = world.bodies[index].on_floor
    for index in world.touching:
        pair = world.pairs.ref(index)
        if is_loaded(world.contacts.ref(pair.contact)):
            world.bodies[pair.body_a].was_pushed = world.bodies[pair.body_b].was_pushed = True
    for index in world.touching:
        pair = world.pairs.ref(index)
        world.contacts[pair.contact].impact_speed = 0
        if listener_mask(world, pair.a, pair.b, 0) and not previous_touch(
            cython.address(world.collisions), pair.key
        ):
            world.contacts[pair.contact].impact_speed = _closing_speed(world, pair)


def _closing_speed(world: WorldRef, pair: PairRef) -> float:
    """The normal speed of the point that will be deepest, at the moment it reaches the surface."""
    contact: ContactRef = world.contacts.ref(pair.contact)
    a: BodyRef = world.bodies.ref(pair.body_a)
    b: BodyRef = world.bodies.ref(pair.body_b)
    # Only a body in free flight accelerates across the gap. One that is supported, or was only just
    # woken, does not.
    pull: Vec3 = splat3(0)
    if a.kind == DYNAMIC and not a.was_pushed and a.velocity.length_squared() > 0:
        pull += acceleration_of(world, a)
    if b.kind == DYNAMIC and not b.was_pushed and b.velocity.length_squared() > 0:
        pull -= acceleration_of(world, b)
    world_manifold: WorldManifold
    least: float = 1e300
    speed: float = 0
    index: cython.int
    point: cython.int
    for index in range(contact.manifolds.size()):
        manifold_to_world(world, pair, contact.manifolds.ref(index), cython.address(world_manifold))
        for point in range(contact.manifolds[index].count):
            at: Vec3 = a.center + world_manifold.arms[point]
            closing: float = (velocity_at(a, at) - velocity_at(b, at)).dot(world_manifold.normal)
            gap: float = world_manifold.separations[point]
            if gap - closing * world.dt < least:
                least = gap - closing * world.dt
                gained: float = 2 * pull.dot(world_manifold.normal) * max(0.0, gap)
                speed = sqrt(max(0.0, max(0.0, closing) * closing + gained))
    return speed


def measure_touch(world: WorldRef, pair: PairRef, within: float, touch: TouchRef) -> cython.bint:
    """Whether the pair pushed, or is nearer than `within` pair sizes. If so, fill in `touch`."""
    contact: ContactRef = world.contacts.ref(pair.contact)
    touch.key, touch.a, touch.b = pair.key, pair.a, pair.b
    touch.speed = touch.impulse = 0
    strongest: float = -1
    world_manifold: WorldManifold
    index: cython.int
    point: cython.int
    for index in range(contact.manifolds.size()):
        manifold: ManifoldRef = contact.manifolds.ref(index)
        manifold_to_world(world, pair, manifold, cython.address(world_manifold))
        if not is_touching(
            manifold, cython.address(world_manifold), within * pair_size(world, pair)
        ):
            continue
        impulse: float = 0
        moment: Vec3 = splat3(0)
        # After a rebound they are apart. The point stays on an immovable side, or between them.
        share: float = 0 if carries_force(manifold) else 0.5 * (1 + pair.a_dynamic - pair.b_dynamic)
        for point in range(manifold.count):
            impulse += manifold.impulses[point]
            at: Vec3 = world_point(world, pair, cython.address(world_manifold), point)
            at += world_manifold.normal * (share * max(0.0, world_manifold.separations[point]))
            moment += at * manifold.impulses[point]
        touch.impulse += impulse
        if impulse > strongest:
            strongest = impulse
            touch.normal = -world_manifold.normal
            touch.point = world_point(world, pair, cython.address(world_manifold), 0)
            if impulse > 0:
                touch.point = moment * (1 / impulse)
    return strongest >= 0


def seed_collisions(world: WorldRef) -> cython.void:
    """After listeners change, record what touches already, so that it sends no enter event."""
    tracker: TouchTrackerRef = cython.address(world.collisions)
    tracker.outdated = False
    if not tracker.active:
        tracker.before.clear()
        return
    touch: Touch
    tracker.now.clear()
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if (
            not (world.colliders[pair.a].changed or world.colliders[pair.b].changed)
            and listener_mask(world, pair.a, pair.b, 0)
            and not tracker.before.find(pair.key)
            and measure_touch(world, pair, TOUCH_DISTANCE, cython.address(touch))
        ):
            tracker.now.append(touch)
    _add_character_contacts(world, True)
    keep_seeded(tracker)


def report_collisions(world: WorldRef) -> cython.void:
    tracker: TouchTrackerRef = cython.address(world.collisions)
    tracker.now.clear()
    touch: Touch
    reached: cython.int = 0
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if not listener_mask(world, pair.a, pair.b, 0):
            continue
        known: TouchRef = seek_touch(
            cython.address(tracker.before), pair.key, cython.address(reached)
        )
        moved: cython.bint = world.tick in (
            world.bodies[pair.body_a].moved_at,
            world.bodies[pair.body_b].moved_at,
        )
        if known and not moved:
            tracker.now.append(known[0])
            tracker.now[tracker.now.size() - 1].speed = 0
        elif moved and measure_touch(
            world, pair, SLOP if known else TOUCH_DISTANCE, cython.address(touch)
        ):
            touch.speed = 0 if known else world.contacts[pair.contact].impact_speed
            tracker.now.append(touch)
    if world.character_contacts.size() > 0:
        _add_character_contacts(world, False)
        tracker.now.sort_by_key()
    report_changes(world, tracker, 0)


def _add_character_contacts(world: WorldRef, seeding: cython.bint) -> cython.void:
    """Add the contacts that characters found themselves, unless the solver has the same pair."""
    tracker: TouchTrackerRef = cython.address(world.collisions)
    fresh: IntsRef = cython.address(world.workspace.found)
    fresh.clear()
    index: cython.int
    for index in range(world.character_contacts.size()):
        touch: TouchRef = world.character_contacts.ref(index)
        if index > 0 and world.character_contacts[index - 1].key == touch.key:
            continue
        if not listener_mask(world, touch.a, touch.b, 0) or (
            seeding and tracker.before.find(touch.key)
        ):
            continue
        found: TouchRef = tracker.now.find(touch.key)
        if not found:
            fresh.append(index)
        elif not previous_touch(tracker, touch.key):
            found.speed = max(found.speed, touch.speed)
    for index in fresh[0]:
        tracker.now.append(world.character_contacts[index])
        if previous_touch(tracker, world.character_contacts[index].key):
            tracker.now[tracker.now.size() - 1].speed = 0
