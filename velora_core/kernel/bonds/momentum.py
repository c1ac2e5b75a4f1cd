"""Gives back the momentum that a cluster took before it was found to have given way.

The solver saw the cluster as whole, so a bullet has bounced off a pane that it should have gone
through. The bullet and the pieces then get back the share of their change of velocity whose energy
the breaks did not take. If the stop cost a distance that would show, the step is taken again.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Ints, IntsRef, Vec3, Vec6, vec6
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of, set_pose
from cython.cimports.velora_core.kernel.bonds.clusters import is_movable
from cython.cimports.velora_core.kernel.bonds.pieces import active_cluster_of
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.bonds import (
    BodyStartRef,
    BondsRef,
    ClusterRef,
    JointStartRef,
    LoadedPairRef,
)
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.solver import IslandRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import (
    MAX_LOST_TRAVEL,
    MIN_BLOW_SPEED,
    RETURN_DEPTH,
    RETURN_IMPULSE_SHARE,
)
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED


def record_starts(world: WorldRef) -> cython.void:
    bonds: BondsRef = cython.address(world.bonds)
    bonds.starts.clear()
    bonds.starts.resize(world.bodies.size())
    slot: cython.int
    for slot in world.awake:
        body: BodyRef = world.bodies.ref(slot)
        start: BodyStartRef = bonds.starts.ref(slot)
        start.velocity = vec6(body.velocity, body.angular_velocity)
        start.load = vec6(body.force, body.torque)
        start.last_load = vec6(body.last_force, body.last_torque)
        start.target_mode = body.target_mode


def trace_blows(world: WorldRef) -> cython.void:
    """Find each body's change of momentum, and its striker: see `BodyStart.striker`.

    A ball that strikes a wall through loose pieces brings its energy, though they hardly move.
    """
    bonds: BondsRef = cython.address(world.bonds)
    slot: cython.int
    start: BodyStartRef
    for slot in world.awake:
        if is_movable(world.bodies.ref(slot)):
            start = bonds.starts.ref(bonds.leader_of[slot])
            start.mass += world.bodies[slot].mass
            start.momentum += _change_of_velocity(world, slot).linear * world.bodies[slot].mass
    has_striker: cython.bint = False
    for slot in world.awake:
        start = bonds.starts.ref(slot)
        if start.momentum.length() > MIN_BLOW_SPEED * world.meter * start.mass:
            start.striker, has_striker = slot + 1, True
            start.blow_impulse = start.momentum.length()
            start.blow_energy = 0.5 * start.momentum.length_squared() / start.mass
    index: cython.int
    _hop: cython.int
    for _hop in range(RETURN_DEPTH - 1 if has_striker else 0):
        for index in range(bonds.loaded_pairs.size()):
            pair: LoadedPairRef = bonds.loaded_pairs.ref(index)
            a: BodyStartRef = bonds.starts.ref(pair.a)
            b: BodyStartRef = bonds.starts.ref(pair.b)
            if pair.a_dynamic and pair.b_dynamic and a.blow_energy != b.blow_energy:
                if a.blow_energy < b.blow_energy:
                    a, b = b, a
                if pair.impulse > RETURN_IMPULSE_SHARE * a.blow_impulse:
                    b.striker, b.blow_energy = a.striker, a.blow_energy
                    b.blow_impulse = a.blow_impulse


def plan_returns(world: WorldRef) -> cython.bint:
    """Set each body's `returned` and `kept`. Returns whether any body lost a visible distance."""
    bonds: BondsRef = cython.address(world.bonds)
    size: float = UNBOUNDED
    slot: cython.int
    index: cython.int
    start: BodyStartRef
    for slot in bonds.active:
        cluster: ClusterRef = bonds.clusters.ref(slot)
        for index in range(cluster.pieces.size() if cluster.has_yielded else 0):
            start = bonds.starts.ref(cluster.pieces[index].body)
            start.returned, start.impulse = cluster.remaining, cluster.blows.total_impulse
            start.kept = 1 - cluster.remaining  # for anchored pieces, which are in no island
            start.least_impulse = RETURN_IMPULSE_SHARE * cluster.blows.max_impulse
            if cluster.pieces[index].is_loose:
                size = min(size, cluster.radius, 2 * cluster.pieces[index].size)
    for slot in bonds.active:
        if bonds.clusters[slot].has_yielded:
            break
    else:
        return False
    _hop: cython.int
    for _hop in range(RETURN_DEPTH):
        _spread_returns(world)
    for index in range(world.islands.size()):
        _limit_returns(world, world.islands.ref(index))
    _repay_pushers(world)
    lost: float = 0
    for slot in world.awake:
        start = bonds.starts.ref(slot)
        leader: BodyStartRef = bonds.starts.ref(bonds.leader_of[slot])
        start.returned, start.kept = leader.returned, leader.kept
        if start.returned > 0:
            lost = max(lost, start.returned * _change_of_velocity(world, slot).linear.length())
    return lost * world.dt > MAX_LOST_TRAVEL * size


def _limit_returns(world: WorldRef, island: IslandRef) -> cython.void:
    """In free flight all get the same share back, which keeps the island's momentum.

    Otherwise only the part of a body's change that went into the break is returned or kept. A slab
    that crushed a pebble was stopped by the ground, and a car was slowed by the bricks that it
    pushed. If the step is taken again, so are those hits.
    """
    most: float = 0
    share: float = 0
    index: cython.int
    start: BodyStartRef
    for index in range(island.first_body, island.first_body + island.body_count):
        start = world.bonds.starts.ref(world.island_bodies[index])
        if start.returned * start.impulse >= most and start.returned > 0:
            most, share = start.returned * start.impulse, start.returned
    for index in range(island.first_body, island.first_body + island.body_count):
        start = world.bonds.starts.ref(world.island_bodies[index])
        cluster: ClusterRef = active_cluster_of(world, world.island_bodies[index])
        part: float = 1
        if not island.supported:
            start.returned = share
        elif not (cluster and cluster.has_yielded):
            part = min(1.0, 2 * start.impulse / max(start.momentum.length(), 1e-300))
        start.kept = part * (1 - start.returned) if start.returned > 0 else 0
        start.returned *= part


def _repay_pushers(world: WorldRef) -> cython.void:
    """Give the momentum that bodies return or keep to the one that pushed them, so none is lost.

    A car that breaks many loose lumps in one step would otherwise be repaid for only one of them.
    """
    pushers: Ints
    _find_pushers(world, cython.address(pushers))
    slot: cython.int
    for slot in world.awake:
        if pushers[slot] != slot and pushers[pushers[slot]] == pushers[slot]:
            start: BodyStartRef = world.bonds.starts.ref(slot)
            pusher: BodyStartRef = world.bonds.starts.ref(pushers[slot])
            taken: float = -start.momentum.dot(pusher.momentum) / pusher.momentum.length_squared()
            if taken > 0 and world.islands[world.island_of[slot]].supported:
                most: float = max(pusher.returned, start.returned)
                pusher.returned = min(most, pusher.returned + start.returned * taken)
                pusher.kept = min(1.0, pusher.kept + start.kept * taken)


def _find_pushers(world: WorldRef, pushers: IntsRef) -> cython.void:
    """By body with a share: the one with the most blow energy whose push reached it, or itself.

    Unlike `BodyStart.striker`, this follows contacts that carried only a small part of the blow.
    """
    index: cython.int
    for index in range(world.bodies.size()):
        pushers.append(index)
    starts: BodyStartRef = world.bonds.starts.ref(0)
    _hop: cython.int
    for _hop in range(RETURN_DEPTH):
        for index in range(world.bonds.loaded_pairs.size()):
            pair: LoadedPairRef = world.bonds.loaded_pairs.ref(index)
            a: cython.int = pair.a
            b: cython.int = pair.b
            if starts[pushers[0][a]].blow_energy < starts[pushers[0][b]].blow_energy:
                a, b = b, a
            pusher: cython.int = starts[pushers[0][a]].striker - 1
            if pair.a_dynamic and pair.b_dynamic and pusher >= 0 and starts[b].returned > 0:
                pushers[0][b] = pusher


def _spread_returns(world: WorldRef) -> cython.void:
    """Pass `returned` on to the bodies that pressed hard on those that have it."""
    index: cython.int
    for index in range(world.bonds.loaded_pairs.size()):
        pair: LoadedPairRef = world.bonds.loaded_pairs.ref(index)
        if pair.b_dynamic:
            _pass_on(world.bonds.starts.ref(pair.a), world.bonds.starts.ref(pair.b), pair.impulse)
        if pair.a_dynamic:
            _pass_on(world.bonds.starts.ref(pair.b), world.bonds.starts.ref(pair.a), pair.impulse)


def _pass_on(source: BodyStartRef, start: BodyStartRef, impulse: float) -> cython.void:
    is_more: cython.bint = source.returned * source.impulse > start.returned * start.impulse
    if is_more and impulse > source.least_impulse:
        start.returned, start.impulse = source.returned, source.impulse
        start.least_impulse = source.least_impulse


def _change_of_velocity(world: WorldRef, slot: cython.int) -> Vec6:
    """In the last step, less as much of it as gravity and applied forces can explain."""
    body: BodyRef = world.bodies.ref(slot)
    start: BodyStartRef = world.bonds.starts.ref(slot)
    change: Vec6 = vec6(body.velocity, body.angular_velocity) - start.velocity
    fall: Vec3 = (gravity_of(world, body) + start.load.linear * (1 / body.mass)) * world.dt
    share: float = change.linear.dot(fall) / max(fall.length_squared(), 1e-300)
    change.linear -= fall * max(0.0, min(share, 1.0))
    return change


def return_momentum(world: WorldRef) -> cython.void:
    slot: cython.int
    for slot in world.body_order:
        returned: float = world.bonds.starts[slot].returned
        body: BodyRef = world.bodies.ref(slot)
        if returned > 0 and body.awake and is_movable(body):
            change: Vec6 = _change_of_velocity(world, slot) * returned
            body.velocity -= change.linear
            body.angular_velocity -= change.angular


def roll_back(world: WorldRef) -> cython.void:
    """Put the awake bodies back at the start of the step, with the impulses that they keep."""
    slot: cython.int
    for slot in world.awake:
        body: BodyRef = world.bodies.ref(slot)
        start: BodyStartRef = world.bonds.starts.ref(slot)
        if body.is_character:
            continue
        velocity: Vec6 = start.velocity
        if start.kept > 0:
            velocity += _change_of_velocity(world, slot) * start.kept
        body.velocity, body.angular_velocity = velocity.linear, velocity.angular
        body.force, body.torque = start.load.linear, start.load.angular
        body.last_force, body.last_torque = start.last_load.linear, start.last_load.angular
        body.target_mode, body.delay = start.target_mode, 0
        set_pose(world, body, body.previous)
    index: cython.int
    for index in range(world.bonds.joint_starts.size()):
        joint_start: JointStartRef = world.bonds.joint_starts.ref(index)
        joint: JointRef = world.joints.ref(world.joint_edges[joint_start.edge].joint)
        if not joint_start.is_inner:
            joint.twist, joint.broken = joint_start.twist, False
    kept: cython.int = 0
    for index in range(world.broken_joints.size()):
        world.broken_joints[kept] = world.broken_joints[index]
        kept += world.joints[world.broken_joints[index]].broken
    world.broken_joints.resize(kept)
