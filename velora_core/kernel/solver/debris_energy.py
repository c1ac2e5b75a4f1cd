"""Keeps reinforced debris from gaining energy.

Bars between light, slender pieces are far stiffer than the substeps of debris can follow. Their
network then vibrates ever faster, until the bars break and the pieces fly off.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, Vec6, quat, vec6
from cython.cimports.velora_core.kernel.base.simd import WideRef, row
from cython.cimports.velora_core.kernel.bodies.integration import (
    acceleration_of,
    angular_acceleration_of,
)
from cython.cimports.velora_core.kernel.islands.islands import island_body
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.joints import (
    ANGULAR_AXES,
    BREAKABLE,
    DRIVEN,
    LINEAR_AXES,
    SLERP_DRIVE,
)
from cython.cimports.velora_core.kernel.state.solver import IslandRef, SolverRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of


def is_reinforced_debris(world: WorldRef, island: IslandRef) -> cython.bint:
    """Whether it has breakable joints, and no spring or motor that may add energy."""
    if not island.is_debris or island.is_driven:
        return False
    features: cython.int = 0
    index: cython.int
    for index in range(island.first_joint, island.first_joint + island.joint_count):
        features |= world.joints[world.island_joints[index]].features
    drives: cython.int = DRIVEN * (LINEAR_AXES | ANGULAR_AXES) | SLERP_DRIVE
    return features & (BREAKABLE | drives) == BREAKABLE


def limit_debris_energy(solver: SolverRef, island: IslandRef) -> cython.void:
    """If the constraints added kinetic energy, keep the fraction of their work that leaves least.

    With a fraction s of their impulses, twice the energy gained is 2 slope s + curve s^2. One
    fraction for all the bodies keeps the island's momentum.
    """
    world: WorldRef = world_of(solver)
    slope: float = 0
    curve: float = 0
    index: cython.int
    body: BodyRef
    free: Vec6
    change: Vec6
    for index in range(island.body_count):
        body = island_body(world, island, index)
        free = _free_velocity(world, body)
        change = _solved_velocity(solver, body) - free
        impulse: Vec6 = vec6(change.linear * body.mass, body.inertia.apply(change.angular))
        slope += free.dot(impulse)
        curve += change.dot(impulse)
    if 2 * slope + curve <= 0 or curve == 0:
        return
    for index in range(island.body_count):
        body = island_body(world, island, index)
        free = _free_velocity(world, body)
        kept: Vec6 = free + (_solved_velocity(solver, body) - free) * max(0.0, -slope / curve)
        spin: Vec3 = _end_rotation(solver, body).apply(kept.angular)
        solver.velocity[body.row] = row(kept.linear, 0, spin)


def _free_velocity(world: WorldRef, body: BodyRef) -> Vec6:
    """At the end of a step with no constraints. The angular part is in the body's frame."""
    spin: Vec3 = body.angular_velocity + angular_acceleration_of(body) * world.dt
    return vec6(
        body.velocity + acceleration_of(world, body) * world.dt,
        body.pose.rotation.apply_inverse(spin),
    )


def _solved_velocity(solver: SolverRef, body: BodyRef) -> Vec6:
    """Likewise, with the constraints."""
    spin: Vec3 = _end_rotation(solver, body).apply_inverse(solver.velocity[body.row].angular())
    return vec6(solver.velocity[body.row].linear(), spin)


def _end_rotation(solver: SolverRef, body: BodyRef) -> Quat:
    """The solver turns the inertia of jointed bodies only."""
    if not body.rotation_index:
        return body.pose.rotation
    turn: WideRef = solver.delta_rotation.ref(body.row)
    return (quat(turn.linear(), turn.get(3)) * body.pose.rotation).normalized()
