"""Gathers what acted on each piece in the last step, inertia included (d'Alembert's principle)."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Quat,
    Vec3,
    Vec6,
    splat3,
    vec6,
)
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of, velocity_at
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at
from cython.cimports.velora_core.kernel.bonds.clusters import is_movable
from cython.cimports.velora_core.kernel.bonds.momentum import trace_blows
from cython.cimports.velora_core.kernel.bonds.pieces import (
    activate_cluster_of,
    active_cluster_of,
    add_piece_load,
    in_cluster_frame,
    piece_of,
)
from cython.cimports.velora_core.kernel.bonds.pushes import find_pushes
from cython.cimports.velora_core.kernel.bonds.springs import no_load
from cython.cimports.velora_core.kernel.collision.debris import is_debris_pair
from cython.cimports.velora_core.kernel.collision.manifolds import (
    impulse_of,
    manifold_to_world,
    pair_impulse,
    world_point,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.bonds import (
    BodyStartRef,
    BondsRef,
    ClusterPieceRef,
    ClusterRef,
)
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.joints import DISTANCE, JointEdgeRef, JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import (
    RETURN_IMPULSE_SHARE,
    WEDGE_SHARE,
)
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED


def gather_loads(world: WorldRef) -> cython.void:
    """List the active clusters, and set their pieces' loads."""
    bonds: BondsRef = cython.address(world.bonds)
    index: cython.int
    pair: PairRef
    for index in world.touching:
        activate_cluster_of(world, world.pairs[index].body_a)
        activate_cluster_of(world, world.pairs[index].body_b)
    for index in world.active_joints:
        activate_cluster_of(world, world.joints[index].a)
        activate_cluster_of(world, world.joints[index].b)
    find_pushes(world, False)
    bonds.active.clear()
    for index in range(bonds.clusters.size()):
        if bonds.clusters[index].is_active:
            bonds.active.append(index)
            _load_by_body_forces(world, bonds.clusters.ref(index))
    if bonds.active.size() == 0:
        return
    trace_blows(world)
    for index in range(world.pairs.size()):
        pair = world.pairs.ref(index)
        if pair.manifold_count > 0 and _may_load(world, pair):
            _load_by_contact(world, pair)
    for index in range(bonds.joint_starts.size()):
        if not bonds.joint_starts[index].is_inner:
            edge: JointEdgeRef = world.joint_edges.ref(bonds.joint_starts[index].edge)
            _load_by_joint(world, world.joints.ref(edge.joint))
    for index in bonds.active:
        _load_by_wedges(world, bonds.clusters.ref(index))
    find_pushes(world, True)


def _may_load(world: WorldRef, pair: PairRef) -> cython.bint:
    """A pair with no impulse may lie in the path of a blow, unless both are debris."""
    if not (active_cluster_of(world, pair.body_a) or active_cluster_of(world, pair.body_b)):
        return False
    return pair_impulse(pair) > 0 or not is_debris_pair(
        world.colliders.ref(pair.a), world.colliders.ref(pair.b)
    )


def _load_by_body_forces(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Gravity, applied forces and inertia. An impulse on one piece shows as its inertia."""
    rotation: Quat = world.bodies[cluster.pieces[0].body].pose.rotation
    rate: float = 1 / world.dt
    cluster.impact_energy = cluster.total_impulse = cluster.max_impulse = cluster.path_weight = 0
    cluster.wedged_impulse = cluster.blow_impulse = cluster.blow_speed = 0
    cluster.is_cracked = False
    index: cython.int
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        body: BodyRef = world.bodies.ref(piece.body)
        start: BodyStartRef = world.bonds.starts.ref(piece.body)
        piece.path = piece.wedged = no_load()
        cluster.is_cracked |= body.is_debris
        piece.glue_scale = body.glue_scale * (1 - body.weakening)
        gained: Vec3 = (body.velocity - start.velocity.linear) * rate
        force: Vec3 = start.load.linear + (gravity_of(world, body) - gained) * body.mass
        force = rotation.apply_inverse(force.mul_elements(body.linear_factor))
        spin: Vec3 = rotation.apply_inverse(body.angular_velocity - start.velocity.angular) * rate
        torque: Vec3 = rotation.apply_inverse(start.load.angular) - piece.mass.angular.apply(spin)
        piece.load = vec6(force, torque + piece.mass.point.cross(force))


def _load_by_contact(world: WorldRef, pair: PairRef) -> cython.void:
    placed: WorldManifold
    total: float = 0
    energy: float = 0
    index: cython.int
    point: cython.int
    for index in range(pair.manifold_count):
        manifold: ManifoldRef = pair.manifolds + index
        impulse: float = impulse_of(manifold)
        manifold_to_world(world, pair, manifold, cython.address(placed))
        at: Vec3 = splat3(0)
        gap: float = UNBOUNDED
        for point in range(manifold.count):
            share: float = (
                manifold.impulses[point] / impulse if impulse > 0 else 1.0 / manifold.count
            )
            at += world_point(world, pair, cython.address(placed), point) * share
            gap = min(gap, placed.separations[point])
        closing: float = placed.normal.dot(
            _start_velocity(world, pair.body_a, at) - _start_velocity(world, pair.body_b, at)
        )
        depth: float = closing * world.dt - max(0.0, gap)
        if depth > 0:
            _note_path(world, pair.body_a, pair.body_b, at, placed.normal * -depth)
            _note_path(world, pair.body_b, pair.body_a, at, placed.normal * depth)
        if impulse > 0:
            force: Vec3 = placed.normal * (impulse / world.dt)
            if not world.xpbd:
                force += manifold.friction.unpack()
            _add_contact_load(world, pair.body_a, pair.body_b, at, -force)
            _add_contact_load(world, pair.body_b, pair.body_a, at, force)
            energy += 0.5 * impulse * max(0.0, closing)
            total += impulse
    for index in range(2 if total > 0 else 0):
        cluster: ClusterRef = active_cluster_of(world, pair.body_b if index else pair.body_a)
        if cluster:
            other: cython.int = world.bonds.leader_of[pair.body_a if index else pair.body_b]
            start: BodyStartRef = world.bonds.starts.ref(other)
            relayed: float = 0
            if start.striker:
                blow: float = world.bonds.starts[start.striker - 1].momentum.length()
                relayed = start.blow_energy * min(1.0, total / blow)
                if total > RETURN_IMPULSE_SHARE * blow:
                    cluster.blow_speed = max(cluster.blow_speed, 2 * start.blow_energy / blow)
            cluster.impact_energy += max(energy, relayed)
            cluster.total_impulse += total
            cluster.max_impulse = max(cluster.max_impulse, total)


def _add_contact_load(
    world: WorldRef, slot: cython.int, other: cython.int, point: Vec3, force: Vec3
) -> cython.void:
    """A blow that wedges into a crack loads it along the blow, and hardly across.

    Among rigid bodies a wedge's forces have no limit, and would split a wall to its ends. Real ones
    are relieved as soon as anything crumbles.
    """
    cluster: ClusterRef = active_cluster_of(world, slot)
    if not cluster:
        return
    point = _point_on(world, slot, point)
    striker: cython.int = world.bonds.starts[world.bonds.leader_of[other]].striker - 1
    if world.bodies[slot].is_debris and striker not in (-1, world.bonds.leader_of[slot]):
        blow: Vec3 = -world.bonds.starts[striker].momentum
        if blow.dot(force) > -0.5 * blow.length() * force.length():
            impulse: float = force.length() * world.dt
            along: Vec6 = vec6(blow * (impulse / blow.length()), splat3(0))
            piece_of(world, slot).wedged += in_cluster_frame(world, cluster, point, along)
            cluster.wedged_impulse += impulse
            cluster.blow_impulse = max(cluster.blow_impulse, blow.length())
            force *= WEDGE_SHARE
    add_piece_load(world, slot, point, force, splat3(0))


def _load_by_wedges(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Together they are no more than the momentum that the striker lost."""
    index: cython.int
    for index in range(cluster.pieces.size() if cluster.wedged_impulse > 0 else 0):
        share: float = (1 - WEDGE_SHARE) * min(1.0, cluster.blow_impulse / cluster.wedged_impulse)
        cluster.pieces[index].load += cluster.pieces[index].wedged * (share / world.dt)


def _note_path(
    world: WorldRef, slot: cython.int, other: cython.int, point: Vec3, overlap: Vec3
) -> cython.void:
    """Note that `other` would enter a piece by `overlap` in a step, if nothing stopped it."""
    cluster: ClusterRef = active_cluster_of(world, slot)
    if cluster:
        mass: float = cluster.mass.stiffness
        if is_movable(world.bodies.ref(other)):
            mass = min(mass, world.bonds.starts[world.bonds.leader_of[other]].mass)
        load: Vec6 = vec6(overlap * mass, splat3(0))
        piece_of(world, slot).path += in_cluster_frame(
            world, cluster, _point_on(world, slot, point), load
        )
        cluster.path_weight += load.linear.length()


def _point_on(world: WorldRef, slot: cython.int, point: Vec3) -> Vec3:
    """The nearest point of its bounding sphere, since the other body may have flown off since."""
    body: BodyRef = world.bodies.ref(slot)
    arm: Vec3 = point - body.center
    return body.center + arm * min(1.0, body.radius / max(arm.length(), 1e-300))


def _start_velocity(world: WorldRef, slot: cython.int, point: Vec3) -> Vec3:
    body: BodyRef = world.bodies.ref(slot)
    if not is_movable(body):
        return velocity_at(body, point)
    velocity: Vec6 = world.bonds.starts[slot].velocity
    return velocity.linear + velocity.angular.cross(point - body.center)


def _load_by_joint(world: WorldRef, joint: JointRef) -> cython.void:
    if is_movable(body_at(world, joint.a)) or is_movable(world.bodies.ref(joint.b)):
        on_a: Vec3 = body_at(world, joint.a).pose.apply(joint.frame_a.position)
        on_b: Vec3 = world.bodies[joint.b].pose.apply(joint.frame_b.position)
        add_piece_load(
            world, joint.a, on_a if joint.form == DISTANCE else on_b, -joint.force, -joint.torque
        )
        add_piece_load(world, joint.b, on_b, joint.force, joint.torque)
