"""What follows the solver in a world with bonds: stress, breaks, and the new clusters."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    SortEntries,
    SortEntryRef,
    splat3,
    vec3,
    vec6,
)
from cython.cimports.velora_core.kernel.bodies.activation import propagate_waking
from cython.cimports.velora_core.kernel.bonds.clusters import is_drawn_apart, split_broken_clusters
from cython.cimports.velora_core.kernel.bonds.cracking import crack_active_clusters
from cython.cimports.velora_core.kernel.bonds.loads import gather_loads
from cython.cimports.velora_core.kernel.bonds.momentum import (
    plan_returns,
    return_momentum,
    roll_back,
)
from cython.cimports.velora_core.kernel.bonds.stress import break_bond, breaking_force
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.bonds import BondRef, ClusterRef
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import MAX_REPEATS, REPEAT_BUDGET


def break_bonds(world: WorldRef) -> cython.bint:
    """Returns whether the step must be taken again."""
    world.bonds.movers = world.kinematic  # with the anchored pieces that moved
    propagate_waking(world)
    gather_loads(world)
    crack_active_clusters(world)
    _break_from_other_anchors(world)
    may_repeat: cython.bint = world.bonds.repeats < min(
        MAX_REPEATS, REPEAT_BUDGET // max(world.awake.size(), 1)
    )
    is_repeated: cython.bint = plan_returns(world) and may_repeat
    slot: cython.int
    for slot in world.bonds.active:
        if world.bonds.clusters[slot].anchor_bond >= 0:
            _keep_awake_until_settled(world, world.bonds.clusters.ref(slot))
    has_given_way: cython.bint = False
    for slot in world.bonds.active:
        has_given_way |= world.bonds.clusters[slot].has_yielded
    split_broken_clusters(world)
    propagate_waking(world)
    if is_repeated:
        roll_back(world)
    elif has_given_way:
        return_momentum(world)
    return is_repeated


def _keep_awake_until_settled(world: WorldRef, cluster: ClusterRef) -> cython.void:
    index: cython.int
    for index in range(cluster.pieces.size()):
        body: BodyRef = world.bodies.ref(cluster.pieces[index].body)
        if not body.awake:
            body.awake = not (cluster.is_settled and body.can_sleep)
            body.rest_timer.time = world.dt
    world.awake_outdated = True


def _break_from_other_anchors(world: WorldRef) -> cython.void:
    """A cluster follows one anchor. Its bonds to any that moves differently break."""
    slot: cython.int
    index: cython.int
    for slot in range(world.bonds.clusters.size() if world.bonds.movers.size() > 0 else 0):
        cluster: ClusterRef = world.bonds.clusters.ref(slot)
        for index in cluster.kinematic_bonds:
            bond: BondRef = cluster.bonds.ref(index)
            joint: JointRef = world.joints.ref(bond.joint)
            if not bond.is_broken and is_drawn_apart(world, joint):
                if not cluster.is_active:
                    cluster.is_active = True
                    world.bonds.active.append(slot)
                pull: float = breaking_force(bond, 1)
                break_bond(world, cluster, bond, vec6(vec3(-pull, 0, 0), splat3(0)))


def sort_broken_joints(world: WorldRef) -> cython.void:
    """Put the bonds in the order of adding, which unlike that of the clusters survives saving."""
    order: SortEntries
    index: cython.int
    for index in world.broken_joints:
        entry: SortEntryRef = order.add()
        entry.key, entry.index = world.joints[index].bond_serial, index
    order.stable_sort_by_key()
    for index in range(order.size()):
        world.broken_joints[index] = order[index].index
