"""Turns the touches before and after a step into events."""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.velora_core.kernel.state import (
    ENTER,
    EXIT,
    STAY,
    EventRef,
    StoreRef,
    TouchesRef,
    TouchRef,
    WatchRef,
)


def listeners(store: StoreRef, a: cython.int, b: cython.int, first: cython.int) -> cython.int:
    """A bit for each phase that someone wants of a pair. `first` is 0, or PHASES for triggers."""
    return (store.listens | store.colliders[a].listens | store.colliders[b].listens) >> first & 7


def earlier(watch: WatchRef, key: uint64_t) -> TouchRef:
    touch: TouchRef = watch.before.find(key)
    return touch if touch and touch.a >= 0 else cython.NULL


def seek(touches: TouchesRef, key: uint64_t, place: cython.p_int) -> TouchRef:
    """Like `earlier`, for keys that are asked for in rising order."""
    while place[0] < touches.size() and touches[0][place[0]].key < key:
        place[0] += 1
    touch: TouchRef = touches.ref(place[0])
    return touch if place[0] < touches.size() and touch.key == key and touch.a >= 0 else cython.NULL


def report_changes(store: StoreRef, watch: WatchRef, first: cython.int) -> cython.void:
    """What ended comes first, so that leaving one room is heard before entering the next."""
    index: cython.int
    touch: TouchRef
    place: cython.int = 0
    for index in range(watch.before.size()):
        touch = watch.before.ref(index)
        if touch.a >= 0 and not seek(cython.address(watch.now), touch.key, cython.address(place)):
            touch.speed = touch.impulse = 0
            _report(store, touch, first, EXIT)
    place = 0
    for index in range(watch.now.size()):
        touch = watch.now.ref(index)
        known: TouchRef = seek(cython.address(watch.before), touch.key, cython.address(place))
        _report(store, touch, first, STAY if known else ENTER)
    watch.before.swap(cython.address(watch.now))


def _report(store: StoreRef, touch: TouchRef, first: cython.int, phase: cython.int) -> cython.void:
    if listeners(store, touch.a, touch.b, first) >> phase & 1:
        event: EventRef = store.events.add()
        event.kind, event.touch = first + phase, touch[0]


def end_touches(
    store: StoreRef, watch: WatchRef, first: cython.int, slot: cython.int
) -> cython.void:
    """Report the exits of a collider that is about to be removed, and forget them."""
    index: cython.int
    for index in range(watch.before.size()):
        touch: TouchRef = watch.before.ref(index)
        if slot in (touch.a, touch.b):
            touch.speed = touch.impulse = 0
            _report(store, touch, first, EXIT)
            touch.a = touch.b = -1


def keep_recalled(watch: WatchRef) -> cython.void:
    """Count the touches in `now` among those that were there before."""
    index: cython.int
    for index in range(watch.before.size()):
        watch.now.append(watch.before[index])
    watch.now.sort_by_key()
    watch.before.swap(cython.address(watch.now))
