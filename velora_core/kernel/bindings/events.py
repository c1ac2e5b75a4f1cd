"""Tells the kernel who listens, and reads back what they should hear."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.bindings.callbacks import handle_of
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import from_vector
from cython.cimports.velora_core.kernel.events.tracker import end_touches
from cython.cimports.velora_core.kernel.properties import listen_to_world
from cython.cimports.velora_core.kernel.state.events import PHASES, TouchRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def listen(simulation: Simulation, slot: cython.int, mask: cython.int) -> None:
    world: WorldRef = simulation.world()
    gained: cython.int = mask & ~world.colliders[slot].event_mask
    world.colliders[slot].event_mask = mask
    world.collisions.outdated |= (gained & 7) != 0
    world.overlaps.outdated |= (gained >> PHASES) != 0


def set_world_mask(simulation: Simulation, own: cython.int, anyone: cython.int) -> None:
    """`own` is the world's event mask, and `anyone` is the union of that and every collider's."""
    listen_to_world(simulation.world(), own, anyone)


def listed(world: WorldRef) -> list[Any]:
    """For each event: its kind, a, b, the point, the normal from b, the speed and the impulse."""
    found = []
    index: cython.int
    for index in range(world.events.size()):
        touch: TouchRef = cython.address(world.events[index].touch)
        a, b = handle_of(world.colliders.ref(touch.a)), handle_of(world.colliders.ref(touch.b))
        point, normal = from_vector(touch.point), from_vector(touch.normal)
        found.append((world.events[index].kind, a, b, point, normal, touch.speed, touch.impulse))
    world.events.clear()
    return found


def take_events(simulation: Simulation) -> list[Any]:
    return listed(simulation.world())


def take_exit_events(simulation: Simulation, slot: cython.int) -> list[Any]:
    """The exits that removing a collider causes."""
    world: WorldRef = simulation.world()
    world.events.clear()
    end_touches(world, cython.address(world.collisions), 0, slot)
    end_touches(world, cython.address(world.overlaps), PHASES, slot)
    return listed(world)
