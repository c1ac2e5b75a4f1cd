"""Sets up bodies that stand, steers them, and reads back how they stand."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.algebra import Vec3
from cython.cimports.velora_core.kernel.boundary.shapes import Geometry
from cython.cimports.velora_core.kernel.boundary.simulation import Simulation
from cython.cimports.velora_core.kernel.boundary.values import from_vector, to_vector
from cython.cimports.velora_core.kernel.collision.trees import fit_trees
from cython.cimports.velora_core.kernel.editing import refresh_body
from cython.cimports.velora_core.kernel.geometry.types import Shape
from cython.cimports.velora_core.kernel.state import (
    BodyRef,
    ColliderRef,
    StoreRef,
    StrideRef,
    Walker,
    WalkerRef,
)
from cython.cimports.velora_core.kernel.walking.displacement import has_room
from cython.cimports.velora_core.kernel.walking.surroundings import start_stride


def set_walking(simulation: Simulation, slot: cython.int, walks: bool) -> None:
    """A body that walks must also be made kinematic."""
    store: StoreRef = simulation.store()
    body: BodyRef = store.bodies.ref(slot)
    if walks == body.walks:
        return
    body.walks, body.rides, store.walking_outdated = walks, 0, True
    blank: Walker = store.walkers.add()[0]
    store.walkers.resize(max(store.walkers.size() - 1, slot + 1))
    blank.ground, blank.placed = -1, True
    store.walkers[slot] = blank
    # So that it hears of a collider that is removed before the next step.
    store.walking.append(slot)


def tune(
    simulation: Simulation,
    slot: cython.int,
    step_height: float,
    snap_distance: float,
    strength: float,
    steered: bool,
) -> None:
    walker: WalkerRef = simulation.store().walkers.ref(slot)
    walker.step_height, walker.snap_distance = step_height, snap_distance
    walker.strength, walker.steered = strength, steered


def steer(simulation: Simulation, slot: cython.int, velocity: Any, lag: Any) -> None:
    """The next step covers the distance of `velocity` less `lag`, and ends at `velocity`."""
    simulation.body(slot).velocity = to_vector(velocity)
    simulation.state.walkers[slot].lag = to_vector(lag)


def stance(simulation: Simulation, slot: cython.int) -> Any:
    """Its footing, its velocity, that of its ground, and the normal under it."""
    walker: WalkerRef = simulation.store().walkers.ref(slot)
    return (
        walker.footing,
        from_vector(simulation.state.bodies[slot].velocity),
        from_vector(walker.ground_velocity),
        from_vector(walker.normal),
    )


def landing_speed(simulation: Simulation, slot: cython.int) -> float:
    return simulation.store().walkers[slot].landing


def turned(simulation: Simulation, slot: cython.int) -> float:
    return simulation.store().walkers[slot].turned


def fits(simulation: Simulation, slot: cython.int, geometry: Geometry, rise: float) -> bool:
    """Whether a walker's collider could be this shape instead, that much higher."""
    store: StoreRef = simulation.store()
    collider: ColliderRef = store.colliders.ref(slot)
    shape: Shape = collider.shape
    simulation.busy = True
    fit_trees(store)
    collider.shape = geometry.shape
    stride: StrideRef = start_stride(store, collider.body)
    stride.shift = store.up * rise
    room: cython.bint = has_room(store)
    collider.shape = shape
    simulation.finish_work()
    return bool(room)


def lift(simulation: Simulation, slot: cython.int, offset: Any) -> None:
    """Move it and its last pose alike, keeping its footing."""
    store: StoreRef = simulation.store()
    body: BodyRef = store.bodies.ref(slot)
    shift: Vec3 = to_vector(offset)
    body.previous.position += shift
    body.pose.position += shift
    refresh_body(store, body)
