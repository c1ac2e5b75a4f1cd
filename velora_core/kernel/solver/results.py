"""Copies an accepted solution from the solver's rows back to the bodies."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, splat3
from cython.cimports.velora_core.kernel.base.simd import Wide, get_lane, row, wide
from cython.cimports.velora_core.kernel.bodies.integration import acceleration_of, integrate_pose
from cython.cimports.velora_core.kernel.bodies.work_order import prefetch_bodies
from cython.cimports.velora_core.kernel.collision.ccd import finish_body_move
from cython.cimports.velora_core.kernel.collision.manifolds import slider_of
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.geometry.types import PLANE, SPHERE
from cython.cimports.velora_core.kernel.islands.islands import island_body
from cython.cimports.velora_core.kernel.joints.results import move_rotated_body, solved_turn
from cython.cimports.velora_core.kernel.solver.debris_energy import (
    is_reinforced_debris,
    limit_ejection,
    limit_reinforced_energy,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.solver import (
    LANES,
    ConstraintRef,
    ContactBatchRef,
    IslandRef,
    ResidualRef,
    SolverRef,
    constraint_at,
    contact_batch,
    is_accepted,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.solver import MAX_REBOUND_SCALE, THIN_OBSTACLE
from cython.cimports.velora_core.kernel.tolerances.turning import MAX_TURN


def accept_island(solver: SolverRef, island: IslandRef) -> cython.void:
    """Make the corrections that need the whole island, before any of its bodies moves."""
    if solver.bounced and not island.is_driven:
        _limit_restitution_energy(solver, island)
    if solver.bounced and island.time_left < 2 * world_of(solver).dt:
        _travel_after_rebound(solver, island)
    if is_reinforced_debris(world_of(solver), island):
        limit_reinforced_energy(solver, island)
    if island.is_debris:
        limit_ejection(solver, island)
    # Symplectic Euler overshoots a free fall by h / 2 times the change of velocity. An unsupported
    # island is moved back by that, to keep pace with a lone body, whose fall is exact.
    island.fall_offset = splat3(0)
    if not island.supported:
        mass: float = 0
        index: cython.int
        for index in range(island.body_count):
            body: BodyRef = island_body(world_of(solver), island, index)
            mass += body.mass
            island.fall_offset += (solver.velocity[body.row].linear() - body.velocity) * body.mass
        island.fall_offset *= 0.5 * solver.h / mass


def store_bodies(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """Set the velocities and poses of the bodies whose islands were accepted."""
    world: WorldRef = world_of(solver)
    index: cython.int
    for index in range(first, end):
        prefetch_bodies(world, solver.members.ref(index), end - index)
        slot: cython.int = solver.members[index]
        island: IslandRef = world.islands.ref(world.island_of[slot])
        if not is_accepted(solver, island):
            continue
        body: BodyRef = world.bodies.ref(slot)
        body.substep_level, body.low_error_steps, body.contact_damping = (
            island.next_level,
            island.low_error_steps,
            island.contact_damping,
        )
        body.velocity = solver.velocity[body.row].linear()
        body.angular_velocity = solver.velocity[body.row].angular()
        body.demand = max(0, body.demand - 1)
        body.is_clamped = solver.is_clamped[body.row]
        motion: Vec3 = solver.displacement[body.row].linear() - island.fall_offset
        if body.rotation_index:
            move_rotated_body(solver, body, motion)
        else:
            integrate_pose(world, body, motion, solver.displacement[body.row].angular())
        finish_body_move(world, slot)


def _limit_restitution_energy(solver: SolverRef, island: IslandRef) -> cython.void:
    """Scale restitution down if it would leave the island with more energy than it had.

    Newton's law of restitution can do that when several points hit at once, or with friction.
    """
    world: WorldRef = world_of(solver)
    # With a fraction s of the restitution, twice the energy gained is gain + 2 slope s + curve s^2.
    # Its root is the fraction to keep.
    gain: float = 0
    slope: float = 0
    curve: float = 0
    index: cython.int
    body: BodyRef
    for index in range(island.body_count):
        body = island_body(world, island, index)
        velocity: Vec3 = solver.free_velocity[body.row].linear()
        change: Vec3 = solver.velocity[body.row].linear() - velocity
        fallen: float = acceleration_of(world, body).dot(solver.displacement[body.row].linear())
        gain += body.mass * (
            velocity.length_squared() - body.velocity.length_squared() - 2 * fallen
        )
        slope += body.mass * velocity.dot(change)
        curve += body.mass * change.length_squared()
        omega: Vec3 = body.pose.rotation.apply_inverse(solver.free_velocity[body.row].angular())
        before: Vec3 = body.pose.rotation.apply_inverse(body.angular_velocity)
        change = body.pose.rotation.apply_inverse(solver.velocity[body.row].angular()) - omega
        gain += omega.dot(body.inertia.apply(omega)) - before.dot(body.inertia.apply(before))
        gain -= 2 * body.torque.dot(solver.displacement[body.row].angular())
        slope += omega.dot(body.inertia.apply(change))
        curve += change.dot(body.inertia.apply(change))
    if curve == 0 or gain + 2 * slope + curve <= 1e-5 * curve:
        return
    fraction: float = (sqrt(max(0.0, slope * slope - curve * gain)) - slope) / curve
    for index in range(island.body_count):
        body = island_body(world, island, index)
        restitution: Wide = solver.velocity[body.row] - solver.free_velocity[body.row]
        solver.velocity[body.row] = solver.free_velocity[body.row] + restitution * wide(
            max(0.0, min(1.0, fraction))
        )


def _travel_after_rebound(solver: SolverRef, island: IslandRef) -> cython.void:
    """Move the bodies by their rebound dv, for the time t that was left of the step.

    Applied forces slow the rebound meanwhile. It is scaled by the s that keeps the energy:
    s^2 E + 2 s t W = E, where E = sum(m dv^2) and W = -sum(m a . dv).
    """
    world: WorldRef = world_of(solver)
    seconds: float = island.time_left
    energy: float = 0
    power: float = 0
    index: cython.int
    body: BodyRef
    rebound: Wide
    for index in range(island.body_count):
        body = island_body(world, island, index)
        rebound = solver.velocity[body.row] - solver.free_velocity[body.row]
        omega: Vec3 = body.pose.rotation.apply_inverse(rebound.angular())
        energy += body.mass * rebound.linear().length_squared()
        energy += omega.dot(body.inertia.apply(omega))
        power -= body.mass * acceleration_of(world, body).dot(rebound.linear())
        if body.first_collider >= 0 and not _is_lone_sphere(world, body):
            seconds = min(seconds, MAX_TURN / max(omega.length(), 1e-300))
    if energy <= 0:
        return
    ratio: float = seconds * power / energy
    scale: float = min(sqrt(ratio * ratio + 1) - ratio, MAX_REBOUND_SCALE)
    for index in range(island.body_count):
        body = island_body(world, island, index)
        rebound = (solver.velocity[body.row] - solver.free_velocity[body.row]) * wide(scale)
        solver.velocity[body.row] = solver.free_velocity[body.row] + rebound
        solver.displacement[body.row] += rebound * wide(seconds)
        if body.rotation_index:
            whole: Quat = quat_exp(rebound.angular() * seconds) * solved_turn(solver, body)
            solver.delta_rotation[body.row] = row(whole.v, whole.w, splat3(0))


def _is_lone_sphere(world: WorldRef, body: BodyRef) -> cython.bint:
    collider: ColliderRef = world.colliders.ref(body.first_collider)
    return collider.shape.kind == SPHERE and collider.next < 0 and body.joints == 0


def plan_depenetration(solver: SolverRef) -> cython.void:
    """Set `Body.depenetration` for the contacts that ended deeper than MAX_PENETRATION."""
    world: WorldRef = world_of(solver)
    index: cython.int
    lane: cython.int
    for index in range(solver.manifolds.batch_count):
        residual: ResidualRef = solver.residuals.ref(index)
        for lane in range(LANES if residual.excess_penetration.greater(wide(0)).any() else 0):
            excess: float = residual.excess_penetration.get(lane)
            if excess > 0 and is_accepted(solver, world.islands.ref(residual.islands[lane])):
                batch: ContactBatchRef = contact_batch(solver, index)
                constraint: ConstraintRef = constraint_at(
                    cython.address(solver.manifolds), index, lane
                )
                _set_depenetration(
                    world, constraint, get_lane(cython.address(batch.normal), lane) * excess
                )


def _set_depenetration(world: WorldRef, constraint: ConstraintRef, overlap: Vec3) -> cython.void:
    """Flag the crushed body for CCD, and plan to move it out of a thin, immovable obstacle.

    A crushed pebble may enter a crate, but not pass the floor.
    """
    pair: PairRef = world.pairs.ref(constraint.item)
    slot: cython.int = slider_of(world, pair)
    is_a: cython.bint = slot == pair.body_a
    other: ColliderRef = world.colliders.ref(pair.b if is_a else pair.a)
    if slot < 0 or other.shape.kind == PLANE:
        return
    body: BodyRef = world.bodies.ref(slot)
    body.is_crushed = True
    if (
        other.shape.thickness < THIN_OBSTACLE * world.pair_deltas[constraint.item].size
        and pair.a_dynamic != pair.b_dynamic
        and overlap.length_squared() > body.depenetration.length_squared()
    ):
        body.depenetration = -overlap if is_a else overlap
