"""Queries against a world. `wanted` is a layer mask, whether triggers count, and slots to skip."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import IntsRef, vec3
from cython.cimports.velora_core.kernel.bindings.callbacks import handle_of
from cython.cimports.velora_core.kernel.bindings.shape_queries import from_hit, load_collider
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import to_vector
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_trees
from cython.cimports.velora_core.kernel.events.triggers import find_trigger_candidates
from cython.cimports.velora_core.kernel.geometry.types import Gap, HitRef
from cython.cimports.velora_core.kernel.queries.overlaps import overlaps
from cython.cimports.velora_core.kernel.queries.world_queries import (
    cast_through_world,
    find_overlapping,
)
from cython.cimports.velora_core.kernel.state.bodies import Collider
from cython.cimports.velora_core.kernel.state.world import Query, QueryRef, WorldRef


def begin(simulation: Simulation, wanted: Any, query: QueryRef) -> WorldRef:
    world: WorldRef = simulation.world()
    query.layers, query.triggers = wanted[0], wanted[1]
    query.probe = cython.NULL
    query.wants_all = False
    for slot in wanted[2]:
        world.colliders[slot].ignored = True
    refit_trees(world)
    simulation.busy = True
    return world


def end(simulation: Simulation, wanted: Any) -> cython.int:
    for slot in wanted[2]:
        simulation.state.colliders[slot].ignored = False
    return simulation.finish_work()


def cast(
    simulation: Simulation,
    placed: Any,
    origin: Any,
    direction: Any,
    limit: float,
    wanted: Any,
    wants_all: bool,
) -> list[Any]:
    """For each hit, nearest first: the collider; and its distance, point, normal and triangle."""
    query: Query
    probe: Collider
    query.origin, query.direction, query.limit = to_vector(origin), to_vector(direction), limit
    if placed is not None:
        load_collider(placed, cython.address(probe))
    world: WorldRef = begin(simulation, wanted, cython.address(query))
    if placed is not None:
        query.probe = cython.address(probe)
    query.wants_all = wants_all
    cast_through_world(world, cython.address(query))
    end(simulation, wanted)
    found = []
    index: cython.int
    for index in range(world.hits.size()):
        hit: HitRef = world.hits.ref(index)
        serial = world.colliders[hit.collider].serial
        found.append((hit.distance, serial, (simulation.handles[hit.collider], from_hit(hit))))
    return [entry[2] for entry in sorted(found)]


def cast_rays(
    simulation: Simulation,
    rays: cython.double[:, ::1],
    wanted: Any,
    results: cython.double[:, ::1],
    found: cython.int[:, ::1],
) -> list[Any]:
    """Each row of `rays` is an origin, a direction and a limit. One that hits gets a distance,
    point and normal, and a slot and a triangle. Returns the colliders by slot.
    """
    query: Query
    world: WorldRef = begin(simulation, wanted, cython.address(query))
    row: cython.int
    axis: cython.int
    with cython.nogil:
        for row in range(rays.shape[0]):
            query.origin = vec3(rays[row, 0], rays[row, 1], rays[row, 2])
            query.direction = vec3(rays[row, 3], rays[row, 4], rays[row, 5])
            query.limit = rays[row, 6]
            cast_through_world(world, cython.address(query))
            if world.workspace.failure:
                break
            if world.hits.size() > 0:
                hit: HitRef = world.hits.ref(0)
                results[row, 0] = hit.distance
                found[row, 0], found[row, 1] = hit.collider, hit.triangle
                for axis in range(3):
                    results[row, 1 + axis] = hit.point.at(axis)
                    results[row, 4 + axis] = hit.normal.at(axis)
    end(simulation, wanted)
    return list(simulation.handles)


def colliders_of(world: WorldRef) -> list[Any]:
    """The colliders in `world.hits`, in the order of adding."""
    by_serial = {}
    index: cython.int
    for index in range(world.hits.size()):
        slot: cython.int = world.hits[index].collider
        by_serial[world.colliders[slot].serial] = handle_of(world.colliders.ref(slot))
    return [by_serial[serial] for serial in sorted(by_serial)]


def overlapping(simulation: Simulation, placed: Any, wanted: Any) -> list[Any]:
    query: Query
    probe: Collider
    load_collider(placed, cython.address(probe))
    world: WorldRef = begin(simulation, wanted, cython.address(query))
    query.probe = cython.address(probe)
    find_overlapping(world, cython.address(query))
    end(simulation, wanted)
    return colliders_of(world)


def in_trigger(simulation: Simulation, slot: cython.int) -> list[Any]:
    world: WorldRef = simulation.world()
    refit_trees(world)
    world.hits.clear()
    simulation.busy = True
    gap: Gap
    other: cython.int
    visitors: IntsRef = find_trigger_candidates(world, slot)
    for other in visitors[0]:
        if overlaps(
            world.colliders.ref(slot),
            world.colliders.ref(other),
            cython.address(gap),
            cython.address(world.workspace),
        ):
            world.hits.add().collider = other
    simulation.finish_work()
    return colliders_of(world)
