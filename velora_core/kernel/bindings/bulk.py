"""Reads many bodies, or applies forces to them, in one call. Each array has a row for each slot."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, vec3
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.properties import add_load, is_asleep
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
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
