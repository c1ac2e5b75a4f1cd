"""Reads many bodies, or applies forces to them, in one call. Each array has a row for each slot."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Doubles, Vec3, Vectors, splat3, vec3
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.properties import add_load, is_asleep
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def read_masses(simulation: Simulation, slots: cython.int[::1], out: cython.double[:, ::1]) -> None:
    """Each row gets the centre of mass, the mass, and whether the body sleeps."""
    world: WorldRef = simulation.world()
    index: cython.int
    axis: cython.int
    for index in range(slots.shape[0]):
        body: BodyRef = world.bodies.ref(slots[index])
        for axis in range(3):
            out[index, axis] = body.center.at(axis)
        out[index, 3] = body.mass
        out[index, 4] = is_asleep(body)


def add_loads(
    simulation: Simulation, slots: cython.int[::1], loads: cython.double[:, ::1], wakes: cython.bint
) -> None:
    """Each row of `loads` is a force and a torque. Unless `wakes`, sleeping bodies are skipped."""
    world: WorldRef = simulation.world()
    index: cython.int
    for index in range(slots.shape[0]):
        body: BodyRef = world.bodies.ref(slots[index])
        force: Vec3 = vec3(loads[index, 0], loads[index, 1], loads[index, 2])
        torque: Vec3 = vec3(loads[index, 3], loads[index, 4], loads[index, 5])
        add_load(world, body, force, torque, wakes)


def note_hits(
    simulation: Simulation,
    slots: cython.int[::1],
    hits: cython.double[:, ::1],
    time: float,
    least: float,
) -> None:
    """Call after every step. A hit is a change of velocity by contacts, of `least` or more.

    A row holds the time of the last hit and its change of velocity, whether that was in the last
    step, and the velocity after that step. A hit that takes several steps is added up.
    """
    world: WorldRef = simulation.world()
    impulses: Vectors
    impulses.fill(world.bodies.size(), splat3(0))
    index: cython.int
    entry: cython.int
    point: cython.int
    changes: Doubles  # of each body's velocity, where that is enough
    changes.fill(world.bodies.size(), 0)
    for index in range(slots.shape[0]):
        body: BodyRef = world.bodies.ref(slots[index])
        before: Vec3 = vec3(hits[index, 3], hits[index, 4], hits[index, 5])
        if body.kind == DYNAMIC and (body.velocity - before).length() >= least:
            changes[slots[index]] = (body.velocity - before).length()
        for point in range(3):
            hits[index, 3 + point] = body.velocity.at(point)
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if changes[pair.body_a] + changes[pair.body_b] == 0:
            continue
        for entry in range(pair.manifold_count):
            manifold: ManifoldRef = pair.manifolds + entry
            normal: Vec3 = world.colliders[pair.b].pose.rotation.apply(manifold.normal.unpack())
            for point in range(manifold.count):
                impulses[pair.body_a] -= normal * manifold.impulses[point]
                impulses[pair.body_b] += normal * manifold.impulses[point]
    for index in range(slots.shape[0]):
        slot: cython.int = slots[index]
        change: float = changes[slot]
        is_hit: cython.bint = (
            change > 0 and impulses[slot].length() >= least * world.bodies[slot].mass
        )
        if is_hit and hits[index, 2] == 0:
            hits[index, 0], hits[index, 1] = time, change
        elif is_hit:
            hits[index, 1] += change
        hits[index, 2] = is_hit
