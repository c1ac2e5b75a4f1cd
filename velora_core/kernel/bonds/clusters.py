"""Groups the bonded bodies into clusters: all after an edit, and one cluster's after a break."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Pose
from cython.cimports.velora_core.kernel.base.threads import prefetch_range
from cython.cimports.velora_core.kernel.bodies.activation import find_root, union_bodies, wake
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at, crumble, wake_joint
from cython.cimports.velora_core.kernel.bonds.fragments import find_loose_pieces
from cython.cimports.velora_core.kernel.bonds.layout import lay_out_cluster
from cython.cimports.velora_core.kernel.collision.aabbs import (
    renew_colliders,
)
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import move_proxy
from cython.cimports.velora_core.kernel.collision.manifolds import clear_forces
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.bonds import BondEntry, BondsRef, ClusterRef
from cython.cimports.velora_core.kernel.state.contacts import BroadPhasePair, PairRef
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import MAX_BOND_GAP, MIN_CRUMBLING
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED


def find_clusters(world: WorldRef) -> cython.void:
    """Call at the start of a step. A bond whose bodies have been placed apart breaks."""
    bonds: BondsRef = cython.address(world.bonds)
    slot: cython.int
    if bonds.cluster_count > 0 or bonds.outdated:
        for slot in range(bonds.leader_of.size(), world.bodies.size()):
            bonds.leader_of.append(slot)
            bonds.cluster_of.append(-1)
            bonds.piece_of.append(-1)
    if not bonds.outdated:
        return
    bonds.outdated = False
    bonds.bodies.clear()
    for slot in range(world.bodies.size()):
        bonds.cluster_of[slot], bonds.leader_of[slot] = -1, slot
    for slot in world.body_order:
        if world.bodies[slot].was_bonded:
            bonds.bodies.append(slot)
    bonds.clusters.clear()
    bonds.free_clusters.clear()
    bonds.cluster_count = 0
    _list_live_bonds(world)
    _group(world)
    _update_pair_flags(world)
    for slot in bonds.bodies:
        world.bodies[slot].was_bonded = world.bodies[slot].bonds > 0
        # It has no pairs with what it was one with, nor with the ground if it was anchored.
        index: cython.int = world.bodies[slot].first_collider
        while index >= 0:
            move_proxy(world, index, world.colliders[index].swept_aabb)
            index = world.colliders[index].next


def _list_live_bonds(world: WorldRef) -> cython.void:
    """List in `bonds.joints` those that hold a dynamic body, and drop the void entries."""
    bonds: BondsRef = cython.address(world.bonds)
    bonds.joints.clear()
    kept: cython.int = 0
    index: cython.int
    for index in range(bonds.entries.size()):
        entry: BondEntry = bonds.entries[index]
        joint: JointRef = world.joints.ref(entry.joint)
        if joint.bond_serial != entry.serial:
            continue
        bonds.entries[kept] = entry
        kept += 1
        kind: cython.int = min(body_at(world, joint.a).kind, world.bodies[joint.b].kind)
        if not joint.is_bond_enabled or kind != DYNAMIC:
            continue
        if is_drawn_apart(world, joint):
            joint.broken = True
            joint.energy = 0
            world.broken_joints.append(entry.joint)
            wake_joint(world, joint)
        else:
            bonds.joints.append(entry.joint)
    bonds.entries.resize(kept)


def is_drawn_apart(world: WorldRef, joint: JointRef) -> cython.bint:
    """Whether its frames are farther apart than a bond that can break could hold them."""
    if min(joint.stress_limits[0], joint.strength[0]) >= UNBOUNDED:
        return False
    base: BodyRef = body_at(world, joint.a)
    moving: BodyRef = world.bodies.ref(joint.b)
    offset: Pose = (moving.pose * joint.frame_b).relative_to(base.pose * joint.frame_a)
    size: float = max(
        base.radius * (base.kind == DYNAMIC), moving.radius * (moving.kind == DYNAMIC)
    )
    return (
        offset.position.length() > MAX_BOND_GAP * max(2 * size, sqrt(joint.area))
        or offset.rotation.v.length() > MAX_BOND_GAP
    )


def split_broken_clusters(world: WorldRef) -> cython.void:
    """Replace each active cluster that has lost bonds with its fragments."""
    bonds: BondsRef = cython.address(world.bonds)
    some: cython.bint = False
    slot: cython.int
    index: cython.int
    for slot in bonds.active:
        cluster: ClusterRef = bonds.clusters.ref(slot)
        if not cluster.has_broken:
            continue
        some = True
        find_loose_pieces(cluster)
        bonds.bodies.clear()
        bonds.joints.clear()
        for index in range(cluster.pieces.size()):
            bonds.bodies.append(cluster.pieces[index].body)
            if cluster.pieces[index].is_loose:
                _release(world, cluster.pieces[index].body)
        _spread_crumbling(world, cluster)
        for index in range(cluster.bonds.size()):
            if cluster.bonds[index].is_broken:
                world.broken_joints.append(cluster.bonds[index].joint)
            else:
                bonds.joints.append(cluster.bonds[index].joint)
        bonds.clusters.reset(slot)
        bonds.free_clusters.append(slot)
        bonds.cluster_count -= 1
        _group(world)
    if some:
        _update_pair_flags(world)
        _reset_warm_starts(world)


def _spread_crumbling(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Once any piece has crumbled, all that have no anchor are debris."""
    some: cython.bint = False
    index: cython.int
    for index in range(cluster.pieces.size()):
        some |= world.bodies[cluster.pieces[index].body].is_debris
    for index in range(cluster.pieces.size() if some else 0):
        if cluster.anchor_bond < 0 or cluster.pieces[index].is_loose:
            crumble(world, world.bodies.ref(cluster.pieces[index].body), MIN_CRUMBLING)


def _release(world: WorldRef, slot: cython.int) -> cython.void:
    """Have a piece look for contacts with those that it was one with, and with the ground."""
    body: BodyRef = world.bodies.ref(slot)
    wake(world, body)
    world.woke = True
    renew_colliders(world, body)


def _reset_warm_starts(world: WorldRef) -> cython.void:
    """The forces that held up a whole cluster would throw a loose piece off."""
    index: cython.int
    entry: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if pair.manifold_count > 0 and (
            world.colliders[pair.a].is_new or world.colliders[pair.b].is_new
        ):
            world.contacts[pair.contact].valid_distance = 0  # it may have crumbled
            for entry in range(pair.manifold_count):
                clear_forces(pair.manifolds + entry)


def _group(world: WorldRef) -> cython.void:
    """Make the clusters of `bonds.bodies` and `bonds.joints`."""
    bonds: BondsRef = cython.address(world.bonds)
    slot: cython.int
    joint: JointRef
    world.union_find.resize(world.bodies.size())
    for slot in bonds.bodies:
        world.union_find[slot] = bonds.leader_of[slot] = slot
        bonds.cluster_of[slot], world.bodies[slot].is_anchored = -1, False
    index: cython.int
    for index in range(bonds.joints.size()):
        if index + 8 < bonds.joints.size():
            joint = world.joints.ref(bonds.joints[index + 8])
            prefetch_range(joint, joint.cache + 6)
        joint = world.joints.ref(bonds.joints[index])
        if body_at(world, joint.a).kind == world.bodies[joint.b].kind:
            union_bodies(world, joint.a, joint.b)
    bonds.queue.clear()
    for slot in bonds.joints:
        root: cython.int = find_root(world, _piece_body(world, world.joints.ref(slot)))
        if bonds.cluster_of[root] < 0:
            if bonds.free_clusters.size() == 0:
                bonds.free_clusters.append(bonds.clusters.size())
                bonds.clusters.add()
            bonds.cluster_of[root] = bonds.free_clusters.pop()
            bonds.queue.append(bonds.cluster_of[root])
            bonds.cluster_count += 1
        bonds.clusters[bonds.cluster_of[root]].bonds.add().joint = slot
    for slot in bonds.bodies:
        index = bonds.cluster_of[find_root(world, slot)]
        if index >= 0:
            bonds.cluster_of[slot], bonds.piece_of[slot] = (
                index,
                bonds.clusters[index].pieces.size(),
            )
            bonds.clusters[index].pieces.add().body = slot
    for slot in bonds.queue:
        lay_out_cluster(world, bonds.clusters.ref(slot))


def _piece_body(world: WorldRef, joint: JointRef) -> cython.int:
    return joint.b if world.bodies[joint.b].kind == DYNAMIC else joint.a


def _update_pair_flags(world: WorldRef) -> cython.void:
    """An anchored piece is not dynamic to its pairs. Drop those in which nothing can move."""
    kept: cython.int = 0
    index: cython.int
    for index in range(world.pairs.size()):
        pair: BroadPhasePair = world.pairs[index]
        pair.a_dynamic = is_movable(world.bodies.ref(pair.body_a))
        pair.b_dynamic = is_movable(world.bodies.ref(pair.body_b))
        is_one: cython.bint = (
            world.bonds.leader_of[pair.body_a] == world.bonds.leader_of[pair.body_b]
        )
        if is_one or not (pair.a_dynamic or pair.b_dynamic):
            world.free_contacts.append(pair.contact)
        else:
            world.pairs[kept] = pair
            kept += 1
    world.pairs.resize(kept)
    world.pairs_listed = False


def is_movable(body: BodyRef) -> cython.bint:
    return body.kind == DYNAMIC and not body.is_anchored
