"""Resizes many bodies in one call, and moves their neighbours out of them."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Doubles,
    Ints,
    IntsRef,
    Sym3,
    Vec3,
    sym3,
    vec3,
)
from cython.cimports.velora_core.kernel.behaviors.growth import (
    make_room,
    peak_speed,
)
from cython.cimports.velora_core.kernel.behaviors.resizing import (
    refresh_resized,
    scale_convex_shape,
)
from cython.cimports.velora_core.kernel.bindings.shapes import Geometry
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.properties import set_mass
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def flag_bodies(world: WorldRef, slots: cython.int[::1], flags: IntsRef) -> cython.int:
    flags.fill(world.bodies.size(), False)
    index: cython.int
    for index in range(slots.shape[0]):
        flags[0][slots[index]] = True
    return 0


def scale_colliders(
    simulation: Simulation, shapes: Any, rows: cython.int[:, ::1], sizes: cython.double[:, ::1]
) -> None:
    """Give convex colliders scaled copies of their shapes. Call `set_masses` afterwards.

    `shapes` has pairs of an original and its copy. Each of `rows` is a collider's slot and an index
    in `shapes`, and each of `sizes` a factor and the shape's new position in its body.
    """
    world: WorldRef = simulation.world()
    index: cython.int
    for index in range(rows.shape[0]):
        original: Geometry = shapes[rows[index, 1]][0]
        copy: Geometry = shapes[rows[index, 1]][1]
        scale_convex_shape(
            cython.address(original.data), cython.address(copy.data), sizes[index, 0]
        )
        collider: ColliderRef = world.colliders.ref(rows[index, 0])
        collider.shape = copy.data.shape
        collider.local.position = vec3(sizes[index, 1], sizes[index, 2], sizes[index, 3])


def set_masses(simulation: Simulation, slots: cython.int[::1], rows: cython.double[:, ::1]) -> None:
    """Each row is a mass, its centre, and the inertia's xx, yy, zz, xy, xz and yz."""
    world: WorldRef = simulation.world()
    at: cython.int
    for at in range(slots.shape[0]):
        inertia: Sym3 = sym3(
            rows[at, 4], rows[at, 5], rows[at, 6], rows[at, 7], rows[at, 8], rows[at, 9]
        )
        center: Vec3 = vec3(rows[at, 1], rows[at, 2], rows[at, 3])
        set_mass(world.bodies.ref(slots[at]), rows[at, 0], center, inertia)
    flags: Ints
    flag_bodies(world, slots, cython.address(flags))
    refresh_resized(world, cython.address(flags))


def count_slots(simulation: Simulation) -> int:
    return int(simulation.world().bodies.size())


def read_peak_speeds(simulation: Simulation, out: cython.double[::1]) -> None:
    """`out` has a number for each slot."""
    world: WorldRef = simulation.world()
    slot: cython.int
    for slot in range(out.shape[0]):
        out[slot] = peak_speed(world.bodies.ref(slot))


def push_neighbors(
    simulation: Simulation, slots: cython.int[::1], before: cython.double[::1]
) -> None:
    """`before` is from `read_peak_speeds` before the step."""
    world: WorldRef = simulation.world()
    flags: Ints
    flag_bodies(world, slots, cython.address(flags))
    speeds: Doubles
    slot: cython.int
    for slot in range(world.bodies.size()):
        speeds.append(
            before[slot] if slot < before.shape[0] else peak_speed(world.bodies.ref(slot))
        )
    make_room(world, cython.address(flags), cython.address(speeds))
