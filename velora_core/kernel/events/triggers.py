"""Trigger events: what is in each trigger. Two static colliders never report each other."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, IntsRef, Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import last_displacement, velocity_at
from cython.cimports.velora_core.kernel.bodies.pair_keys import collider_pair_key
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_trees, step_aabb
from cython.cimports.velora_core.kernel.collision.filters import passes_filters
from cython.cimports.velora_core.kernel.events.tracker import (
    keep_seeded,
    listener_mask,
    previous_touch,
    report_changes,
)
from cython.cimports.velora_core.kernel.geometry.bvh import find_overlaps
from cython.cimports.velora_core.kernel.geometry.types import Gap, Hit
from cython.cimports.velora_core.kernel.queries.casts import cast_shape
from cython.cimports.velora_core.kernel.queries.overlaps import overlaps
from cython.cimports.velora_core.kernel.state.bodies import STATIC, BodyRef, Collider, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import WorkspaceRef
from cython.cimports.velora_core.kernel.state.events import PHASES, Touch, TouchRef, TouchTrackerRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.collision import CCD_TRAVEL


def find_trigger_candidates(world: WorldRef, slot: cython.int) -> IntsRef:
    """The colliders that may be in a trigger, or may have crossed it during the last step."""
    trigger: ColliderRef = world.colliders.ref(slot)
    found: IntsRef = cython.address(world.workspace.found)
    found.clear()
    aabb: AABB = step_aabb(trigger)
    find_overlaps(cython.address(world.moving_tree.bvh), aabb, found)
    if world.bodies[trigger.body].kind != STATIC:
        find_overlaps(cython.address(world.static_tree.bvh), aabb, found)
    kept: cython.int = 0
    index: cython.int
    for index in range(found.size()):
        other: ColliderRef = world.colliders.ref(found[0][index])
        found[0][kept] = found[0][index]
        kept += passes_filters(world, trigger, other) and step_aabb(other).overlaps(aabb)
    found.resize(kept)
    return found


def seed_overlaps(world: WorldRef) -> cython.void:
    """After listeners change, record what is inside already, so that it sends no enter event.

    A collider that was only just placed there does send one.
    """
    tracker: TouchTrackerRef = cython.address(world.overlaps)
    tracker.outdated = False
    if not tracker.active:
        tracker.before.clear()
        return
    _list_overlaps(world, True)
    keep_seeded(tracker)


def report_overlaps(world: WorldRef) -> cython.void:
    _list_overlaps(world, False)
    world.overlaps.now.sort_by_key()
    report_changes(world, cython.address(world.overlaps), PHASES)


def _list_overlaps(world: WorldRef, seeding: cython.bint) -> cython.void:
    slot: cython.int
    other: cython.int
    if not world.triggers_listed:
        world.triggers_listed = True
        world.triggers.clear()
        for slot in range(world.colliders.size()):
            if world.colliders[slot].body >= 0 and world.colliders[slot].trigger:
                world.triggers.append(slot)
    world.overlaps.now.clear()
    if world.triggers.size() > 0:
        refit_trees(world)
    for slot in world.triggers:
        candidates: IntsRef = find_trigger_candidates(world, slot)
        for other in candidates[0]:
            candidate: ColliderRef = world.colliders.ref(other)
            repeated: cython.bint = (
                candidate.trigger and candidate.serial < world.colliders[slot].serial
            )
            if not repeated and listener_mask(world, slot, other, PHASES):
                _try_pair(world, slot, other, seeding)


def _try_pair(
    world: WorldRef, slot: cython.int, other: cython.int, seeding: cython.bint
) -> cython.void:
    a: ColliderRef = world.colliders.ref(slot)
    b: ColliderRef = world.colliders.ref(other)
    body_a: BodyRef = world.bodies.ref(a.body)
    body_b: BodyRef = world.bodies.ref(b.body)
    touch: Touch
    touch.key, touch.a, touch.b = collider_pair_key(a, b), slot, other
    touch.speed = touch.impulse = 0
    known: TouchRef = previous_touch(cython.address(world.overlaps), touch.key)
    if seeding:
        if a.is_new or b.is_new or world.overlaps.before.find(touch.key):
            return
    elif world.tick not in (body_a.moved_at, body_b.moved_at):
        if known:
            known.speed = 0
            world.overlaps.now.append(known[0])
        return
    gap: Gap
    if overlaps(a, b, cython.address(gap), cython.address(world.workspace)):
        touch.point, touch.normal = gap.point, -gap.normal
    elif seeding or known or not _crossed(world, a, b, cython.address(touch)):
        return
    if not known:
        relative: Vec3 = velocity_at(body_b, touch.point) - velocity_at(body_a, touch.point)
        touch.speed = max(0.0, relative.dot(touch.normal))
    world.overlaps.now.append(touch)


def has_visited(world: WorldRef, trigger: ColliderRef, other: ColliderRef) -> cython.bint:
    """Whether a collider is in a trigger, or passed right through it in the last step."""
    gap: Gap
    touch: Touch
    work: WorkspaceRef = cython.address(world.workspace)
    return overlaps(trigger, other, cython.address(gap), work) or _crossed(
        world, trigger, other, cython.address(touch)
    )


def _crossed(world: WorldRef, a: ColliderRef, b: ColliderRef, touch: TouchRef) -> cython.bint:
    """Whether a fast pair passed right through each other during the step."""
    motion: Vec3 = _travel(world.bodies.ref(b.body)) - _travel(world.bodies.ref(a.body))
    hit: Hit
    hit.distance = motion.length()
    if hit.distance <= CCD_TRAVEL * (a.shape.thickness + b.shape.thickness):
        return False
    start: Collider = b[0]
    start.pose.position -= motion
    work: WorkspaceRef = cython.address(world.workspace)
    direction: Vec3 = motion * (1 / hit.distance)
    if not cast_shape(cython.address(start), direction, a, cython.address(hit), work):
        return False
    touch.point, touch.normal = hit.point, -hit.normal
    return hit.distance > 0


def _travel(body: BodyRef) -> Vec3:
    return last_displacement(body) if body.awake else splat3(0)
