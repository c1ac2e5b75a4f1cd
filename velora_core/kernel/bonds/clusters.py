"""Groups the bonded bodies into clusters: all after an edit, and one cluster's after a break."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import DoublesRef, Pose, Vec3
from cython.cimports.velora_core.kernel.base.threads import ThreadPoolRef
from cython.cimports.velora_core.kernel.bodies.activation import find_root, union_bodies, wake
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at, wake_joint
from cython.cimports.velora_core.kernel.bonds.fragments import find_loose_pieces
from cython.cimports.velora_core.kernel.bonds.kept_state import crumble
from cython.cimports.velora_core.kernel.bonds.layout import describe_bond, lay_out_cluster
from cython.cimports.velora_core.kernel.collision.aabbs import (
    renew_colliders,
)
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import move_proxy
from cython.cimports.velora_core.kernel.collision.manifolds import clear_forces
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.bonds import (
    BondEntry,
    BondRef,
    BondsRef,
    ClusterPieceRef,
    ClusterRef,
)
from cython.cimports.velora_core.kernel.state.contacts import BroadPhasePair, PairRef
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.bonds import MAX_BOND_GAP, MIN_CRUMBLING
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED
from cython.cimports.velora_core.kernel.tuning import COPY_GRAIN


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
        # Find its pairs again: it had none within its cluster, nor with the ground if anchored.
        index: cython.int = world.bodies[slot].first_collider
        while index >= 0:
            move_proxy(world, index, world.colliders[index].swept_aabb)
            index = world.colliders[index].next


def _list_live_bonds(world: WorldRef) -> cython.void:
    """Put in `bonds.ungrouped` those that hold a dynamic body, and drop the stale entries."""
    bonds: BondsRef = cython.address(world.bonds)
    bonds.ungrouped.clear()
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
            describe_bond(world, entry.joint, bonds.ungrouped.add())
    bonds.entries.resize(kept)


def sum_glued_masses(world: WorldRef, masses: DoublesRef) -> cython.void:
    """By body: its mass with all that is glued to it. Unlike the clusters, this needs no step."""
    world.union_find.resize(world.bodies.size())
    masses.fill(world.bodies.size(), 0)
    slot: cython.int
    for slot in world.body_order:
        world.union_find[slot] = slot
    index: cython.int
    for index in range(world.bonds.entries.size()):
        entry: BondEntry = world.bonds.entries[index]
        joint: JointRef = world.joints.ref(entry.joint)
        is_live: cython.bint = joint.bond_serial == entry.serial and joint.is_bond_enabled
        if is_live and body_at(world, joint.a).kind == world.bodies[joint.b].kind == DYNAMIC:
            union_bodies(world, joint.a, joint.b)
    for slot in world.body_order:
        masses[0][find_root(world, slot)] += world.bodies[slot].mass
    for slot in world.body_order:
        masses[0][slot] = masses[0][find_root(world, slot)]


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
    has_split: cython.bint = False
    slot: cython.int
    index: cython.int
    for slot in bonds.active:
        cluster: ClusterRef = bonds.clusters.ref(slot)
        if not cluster.has_broken:
            continue
        if not has_split:
            world.flagged.fill(world.bodies.size(), 0)
        has_split = True
        find_loose_pieces(cluster)
        bonds.bodies.clear()
        for index in range(cluster.pieces.size()):
            bonds.bodies.append(cluster.pieces[index].body)
            if cluster.pieces[index].is_loose:
                _release(world, cluster.pieces[index].body)
                if cluster.anchor_bond >= 0:
                    _push_off(world, cluster.pieces.ref(index))
        _spread_crumbling(world, cluster)
        _ungroup(world, cluster)
        bonds.clusters.reset(slot)
        bonds.free_clusters.append(slot)
        bonds.cluster_count -= 1
        _group(world)
    if has_split:
        count: cython.int = world.pairs.size()
        pool: ThreadPoolRef = cython.address(world.pool)
        parallel_for_world(pool, _loosen_pairs_task, world, 0, count, COPY_GRAIN)


def _spread_crumbling(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Once any piece has crumbled, all that have no anchor are debris."""
    has_debris: cython.bint = False
    index: cython.int
    for index in range(cluster.pieces.size()):
        has_debris |= world.bodies[cluster.pieces[index].body].is_debris
    for index in range(cluster.pieces.size() if has_debris else 0):
        if cluster.anchor_bond < 0 or cluster.pieces[index].is_loose:
            crumble(world, world.bodies.ref(cluster.pieces[index].body), MIN_CRUMBLING)


def _release(world: WorldRef, slot: cython.int) -> cython.void:
    """Wake a loose piece, and have it look for pairs with its old cluster and the ground."""
    body: BodyRef = world.bodies.ref(slot)
    wake(world, body)
    world.woke = world.flagged[slot] = True
    renew_colliders(world, body)


def _push_off(world: WorldRef, piece: ClusterPieceRef) -> cython.void:
    """Give a piece that left its anchor the step's applied force, less what its bonds bore.

    The step held it still, and a blast may last no longer than that.
    """
    force: Vec3 = world.bonds.starts[piece.body].load.linear
    if force.length() > piece.capacity:
        body: BodyRef = world.bodies.ref(piece.body)
        body.velocity += force * ((1 - piece.capacity / force.length()) * world.dt / body.mass)


def _loosen_pairs_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """Update the pairs of the pieces in `world.flagged`, which have come loose.

    Their warm starts are reset, as the forces that held up a whole cluster would throw them off.
    """
    index: cython.int
    entry: cython.int
    for index in range(first, end):
        pair: PairRef = world.pairs.ref(index)
        if world.flagged[pair.body_a] or world.flagged[pair.body_b]:
            _set_dynamic_flags(world, pair)
            for entry in range(pair.manifold_count):
                world.contacts[pair.contact].valid_distance = 0  # it may have crumbled
                clear_forces(pair.manifolds + entry)


def _set_dynamic_flags(world: WorldRef, pair: PairRef) -> cython.void:
    """An anchored piece is not dynamic to its pairs."""
    pair.a_dynamic = is_movable(world.bodies.ref(pair.body_a))
    pair.b_dynamic = is_movable(world.bodies.ref(pair.body_b))


def _ungroup(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Move its bonds to `bonds.ungrouped`, and report the broken ones."""
    index: cython.int
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        if bond.is_broken:
            world.broken_joints.append(bond.joint)
        bond.a = cluster.pieces[bond.a].body if bond.a >= 0 else -1
        bond.b = cluster.pieces[bond.b].body if bond.b >= 0 else -1
    world.bonds.ungrouped.swap(cython.address(cluster.bonds))


def _group(world: WorldRef) -> cython.void:
    """Make the clusters of `bonds.bodies` and the intact ones of `bonds.ungrouped`."""
    bonds: BondsRef = cython.address(world.bonds)
    slot: cython.int
    bond: BondRef
    world.union_find.resize(world.bodies.size())
    for slot in bonds.bodies:
        world.union_find[slot] = bonds.leader_of[slot] = slot
        bonds.cluster_of[slot], world.bodies[slot].is_anchored = -1, False
    index: cython.int
    for index in range(bonds.ungrouped.size()):
        bond = bonds.ungrouped.ref(index)
        if min(bond.a, bond.b) >= 0 and not bond.is_broken:
            union_bodies(world, bond.a, bond.b)
    bonds.queue.clear()
    for index in range(bonds.ungrouped.size()):
        bond = bonds.ungrouped.ref(index)
        if bond.is_broken:
            continue
        root: cython.int = find_root(world, max(bond.a, bond.b))
        if bonds.cluster_of[root] < 0:
            if bonds.free_clusters.size() == 0:
                bonds.free_clusters.append(bonds.clusters.size())
                bonds.clusters.add()
            bonds.cluster_of[root] = bonds.free_clusters.pop()
            bonds.queue.append(bonds.cluster_of[root])
            bonds.cluster_count += 1
        bonds.clusters[bonds.cluster_of[root]].bonds.append(bond[0])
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


def _update_pair_flags(world: WorldRef) -> cython.void:
    """Also drops the pairs in which nothing can move."""
    kept: cython.int = 0
    index: cython.int
    for index in range(world.pairs.size()):
        pair: BroadPhasePair = world.pairs[index]
        _set_dynamic_flags(world, cython.address(pair))
        is_same_cluster: cython.bint = (
            world.bonds.leader_of[pair.body_a] == world.bonds.leader_of[pair.body_b]
        )
        if is_same_cluster or not (pair.a_dynamic or pair.b_dynamic):
            world.free_contacts.append(pair.contact)
        else:
            world.pairs[kept] = pair
            kept += 1
    world.pairs.resize(kept)
    world.pairs_listed = False


def is_movable(body: BodyRef) -> cython.bint:
    return body.kind == DYNAMIC and not body.is_anchored
