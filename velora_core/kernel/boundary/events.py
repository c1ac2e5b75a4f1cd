"""Tells the kernel who listens, and reads back what they should hear."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.boundary.host import handle_of
from cython.cimports.velora_core.kernel.boundary.simulation import Simulation
from cython.cimports.velora_core.kernel.boundary.values import from_vector
from cython.cimports.velora_core.kernel.events.watch import end_touches
from cython.cimports.velora_core.kernel.state import PHASES, StoreRef, TouchRef


def listen(simulation: Simulation, slot: cython.int, mask: cython.int) -> None:
    store: StoreRef = simulation.store()
    gained: cython.int = mask & ~store.colliders[slot].listens
    store.colliders[slot].listens = mask
    store.collisions.outdated |= (gained & 7) != 0
    store.overlaps.outdated |= (gained >> PHASES) != 0


def watch(simulation: Simulation, own: cython.int, anyone: cython.int) -> None:
    """`own` is the world's mask, and `anyone` is that joined with every collider's."""
    store: StoreRef = simulation.store()
    collisions: cython.bint = (anyone & 7) != 0
    overlaps: cython.bint = (anyone >> PHASES) != 0
    store.collisions.outdated |= own != store.listens or collisions != store.collisions.active
    store.overlaps.outdated |= own != store.listens or overlaps != store.overlaps.active
    store.listens, store.collisions.active, store.overlaps.active = own, collisions, overlaps


def listed(store: StoreRef) -> list[Any]:
    """For each event: its kind, a, b, the point, the normal from b, the speed and the impulse."""
    found = []
    index: cython.int
    for index in range(store.events.size()):
        touch: TouchRef = cython.address(store.events[index].touch)
        a, b = handle_of(store.colliders.ref(touch.a)), handle_of(store.colliders.ref(touch.b))
        point, normal = from_vector(touch.point), from_vector(touch.normal)
        found.append((store.events[index].kind, a, b, point, normal, touch.speed, touch.impulse))
    store.events.clear()
    return found


def take_events(simulation: Simulation) -> list[Any]:
    return listed(simulation.store())


def take_farewells(simulation: Simulation, slot: cython.int) -> list[Any]:
    """The exits that removing a collider causes."""
    store: StoreRef = simulation.store()
    store.events.clear()
    end_touches(store, cython.address(store.collisions), 0, slot)
    end_touches(store, cython.address(store.overlaps), PHASES, slot)
    return listed(store)
