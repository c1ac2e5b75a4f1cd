"""Compares the touches before and after a step, and reports enter, stay and exit events."""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.velora_core.kernel.state.events import (
    ENTER,
    EXIT,
    STAY,
    EventRef,
    TouchesRef,
    TouchRef,
    TouchTrackerRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef


def listener_mask(world: WorldRef, a: cython.int, b: cython.int, first: cython.int) -> cython.int:
    """A bit for each phase that someone wants for a pair. `first` is 0, or PHASES for triggers."""
    return (
        world.event_mask | world.colliders[a].event_mask | world.colliders[b].event_mask
    ) >> first & 7


def previous_touch(tracker: TouchTrackerRef, key: uint64_t) -> TouchRef:
    """The pair's touch from before this step, or NULL."""
    touch: TouchRef = tracker.before.find(key)
    return touch if touch and touch.a >= 0 else cython.NULL


def seek_touch(touches: TouchesRef, key: uint64_t, place: cython.p_int) -> TouchRef:
    """Find a touch by a linear scan from `place`, for keys that are asked for in rising order."""
    while place[0] < touches.size() and touches[0][place[0]].key < key:
        place[0] += 1
    touch: TouchRef = touches.ref(place[0])
    return touch if place[0] < touches.size() and touch.key == key and touch.a >= 0 else cython.NULL


def report_changes(world: WorldRef, tracker: TouchTrackerRef, first: cython.int) -> cython.void:
    """Report exits first, so that leaving one room is heard before entering the next."""
    index: cython.int
    touch: TouchRef
    place: cython.int = 0
    for index in range(tracker.before.size()):
        touch = tracker.before.ref(index)
        if touch.a >= 0 and not seek_touch(
            cython.address(tracker.now), touch.key, cython.address(place)
        ):
            touch.speed = touch.impulse = 0
            _report(world, touch, first, EXIT)
    place = 0
    for index in range(tracker.now.size()):
        touch = tracker.now.ref(index)
        known: TouchRef = seek_touch(
            cython.address(tracker.before), touch.key, cython.address(place)
        )
        _report(world, touch, first, STAY if known else ENTER)
    tracker.before.swap(cython.address(tracker.now))


def _report(world: WorldRef, touch: TouchRef, first: cython.int, phase: cython.int) -> cython.void:
    if listener_mask(world, touch.a, touch.b, first) >> phase & 1:
        event: EventRef = world.events.add()
        event.kind, event.touch = first + phase, touch[0]


def end_touches(
    world: WorldRef, tracker: TouchTrackerRef, first: cython.int, slot: cython.int
) -> cython.void:
    """Report the exits of a collider that is about to be removed, and forget them."""
    index: cython.int
    for index in range(tracker.before.size()):
        touch: TouchRef = tracker.before.ref(index)
        if slot in (touch.a, touch.b):
            touch.speed = touch.impulse = 0
            _report(world, touch, first, EXIT)
            touch.a = touch.b = -1


def keep_seeded(tracker: TouchTrackerRef) -> cython.void:
    """Merge the touches in `now` into `before`."""
    index: cython.int
    for index in range(tracker.before.size()):
        tracker.now.append(tracker.before[index])
    tracker.now.sort_by_key()
    tracker.before.swap(cython.address(tracker.now))
