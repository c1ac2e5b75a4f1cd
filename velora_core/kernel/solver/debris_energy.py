"""Takes back the energy that debris gains from reinforcement, or from being squeezed."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, Vec6, splat3, vec6
from cython.cimports.velora_core.kernel.base.simd import row, wide
from cython.cimports.velora_core.kernel.bodies.integration import (
    acceleration_of,
    angular_acceleration_of,
)
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.islands.islands import island_body
from cython.cimports.velora_core.kernel.joints.results import solved_turn
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, STATIC, BodyRef
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.joints import (
    ANGULAR_AXES,
    BREAKABLE,
    DRIVEN,
    LINEAR_AXES,
    SLERP_DRIVE,
    JointRef,
)
from cython.cimports.velora_core.kernel.state.solver import FIRST_ROW, IslandRef, SolverRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.bonds import MAX_EJECTION_SPEED


def is_reinforced_debris(world: WorldRef, island: IslandRef) -> cython.bint:
    if not island.is_debris or island.is_driven:
        return False
    features: cython.int = 0
    index: cython.int
    for index in range(island.first_joint, island.first_joint + island.joint_count):
        features |= world.joints[world.island_joints[index]].features
    return _is_reinforcement(features)


def _is_reinforcement(features: cython.int) -> cython.bint:
    """Whether joints with these features can break, and have no spring or motor to add energy."""
    drives: cython.int = DRIVEN * (LINEAR_AXES | ANGULAR_AXES) | SLERP_DRIVE
    return features & (BREAKABLE | drives) == BREAKABLE


def limit_reinforced_energy(solver: SolverRef, island: IslandRef) -> cython.void:
    """If the constraints added kinetic energy, keep the fraction of their work that leaves least.

    Bars between light, slender pieces are far stiffer than the substeps of debris can follow, so
    their network would vibrate ever faster until it burst.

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


def limit_ejection(solver: SolverRef, island: IslandRef) -> cython.void:
    """Slow the pieces that leave much faster than anything that could have hit them.

    A rigid wedge that is squeezed shoots out at any speed, where a real one is crushed.
    """
    world: WorldRef = world_of(solver)
    limit: float = MAX_EJECTION_SPEED * world.meter
    is_known: cython.bint = False
    place: cython.int
    for place in range(island.first_row, island.first_row + island.body_count):
        slot: cython.int = solver.members[place - FIRST_ROW]
        linear: Vec3 = solver.velocity[place].linear()
        spin: Vec3 = solver.velocity[place].angular()
        if linear.length() + spin.length() * world.summaries[slot].radius <= limit:
            continue
        body: BodyRef = world.bodies.ref(slot)
        speed: float = _rms_speed(body, vec6(linear, body.pose.rotation.apply_inverse(spin)))
        if speed > limit and not is_known:
            limit = _speed_limit(world, island)
            is_known = True
        if speed > limit and not _may_be_pulled(world, island, slot):
            solver.velocity[place] = solver.velocity[place] * wide(limit / speed)
            solver.displacement[place] = solver.displacement[place] * wide(limit / speed)
            if body.rotation_index:
                turn: Quat = quat_exp(solver.displacement[place].angular())
                solver.delta_rotation[place] = row(turn.v, turn.w, splat3(0))


def _may_be_pulled(world: WorldRef, island: IslandRef, slot: cython.int) -> cython.bint:
    """Whether it has a joint other than reinforcement, which could give it any speed."""
    index: cython.int
    for index in range(island.joint_count if world.bodies[slot].joints > 0 else 0):
        joint: JointRef = world.joints.ref(world.island_joints[island.first_joint + index])
        if slot in (joint.a, joint.b) and not (
            _is_reinforcement(joint.features)
            and body_at(world, joint.a).is_debris
            and world.bodies[joint.b].is_debris
        ):
            return True
    return False


def _speed_limit(world: WorldRef, island: IslandRef) -> float:
    """That of its fastest debris, or what a bounce off another body can give with the ejection.

    Debris adds nothing to its own speed, or a jammed heap would raise its limit in every step.
    """
    debris: float = 0
    others: float = 0
    index: cython.int
    side: cython.int
    for index in range(island.first_pair, island.first_pair + island.pair_count):
        pair: PairRef = world.pairs.ref(world.island_pairs[index])
        for side in range(2):
            body: BodyRef = world.bodies.ref(pair.body_b if side else pair.body_a)
            speed: float = world.colliders[pair.b if side else pair.a].surface_velocity.length()
            if body.kind == DYNAMIC and body.is_debris:
                debris = max(debris, _rms_speed(body, _free_velocity(world, body)))
            elif body.kind != STATIC:
                speed += body.velocity.length() + body.angular_velocity.length() * body.radius
                if body.kind == DYNAMIC:
                    speed += acceleration_of(world, body).length() * world.dt
            others = max(others, speed)
    return max(debris, 2 * others + MAX_EJECTION_SPEED * world.meter)


def _rms_speed(body: BodyRef, velocity: Vec6) -> float:
    """The root mean square over its mass, so that spin counts. That is in the body's frame."""
    turning: float = velocity.angular.dot(body.inertia.apply(velocity.angular)) / body.mass
    return sqrt(velocity.linear.length_squared() + turning)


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
    return (solved_turn(solver, body) * body.pose.rotation).normalized()
