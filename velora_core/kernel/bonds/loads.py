"""Gathers what acted on each piece in the last step, inertia included (d'Alembert's principle)."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import (
    IndexListsRef,
    Quat,
    Vec3,
    Vec6,
    splat3,
    vec6,
)
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.base.threads import prefetch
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
    Blows,
    BlowsRef,
    BodyStartRef,
    BondsRef,
    ClusterPieceRef,
    ClusterRef,
    LoadedPairRef,
)
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.joints import DISTANCE, JointEdgeRef, JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.bonds import (
    MIN_BLOW_SPEED,
    RETURN_IMPULSE_SHARE,
    WEDGE_SHARE,
)
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED
from cython.cimports.velora_core.kernel.tuning import BODY_GRAIN


def gather_loads(world: WorldRef) -> cython.void:
    """List the active clusters, and set their pieces' loads. `sum_blows` completes them."""
    bonds: BondsRef = cython.address(world.bonds)
    index: cython.int
    for index in world.touching:
        activate_cluster_of(world, world.pairs[index].body_a)
        activate_cluster_of(world, world.pairs[index].body_b)
    for index in world.active_joints:
        activate_cluster_of(world, world.joints[index].a)
        activate_cluster_of(world, world.joints[index].b)
    find_pushes(world, False)
    bonds.active.clear()
    bonds.loaded_pairs.clear()
    for index in range(bonds.clusters.size()):
        if bonds.clusters[index].is_active:
            bonds.active.append(index)
    if bonds.active.size() == 0:
        return
    _list_pairs(world)
    trace_blows(world)
    count: cython.int = world.bodies.size()
    parallel_for_world(cython.address(world.pool), _load_pieces_task, world, 0, count, BODY_GRAIN)
    for index in range(bonds.joint_starts.size()):
        if not bonds.joint_starts[index].is_inner:
            edge: JointEdgeRef = world.joint_edges.ref(bonds.joint_starts[index].edge)
            _load_by_joint(world, world.joints.ref(edge.joint))
    find_pushes(world, True)


def _list_pairs(world: WorldRef) -> cython.void:
    """Fill in `loaded_pairs`, `loading_pairs` and `loading_pairs_at`."""
    bonds: BondsRef = cython.address(world.bonds)
    bonds.queue.resize(world.pairs.size())
    count: cython.int = 0
    index: cython.int
    for index in range(world.pairs.size()):
        bonds.queue[count] = index
        count += world.pairs[index].manifold_count > 0
    bonds.loading_pairs.clear()
    bonds.keys.clear()
    for index in range(count):
        if index + 12 < count:
            prefetch(world.pairs[bonds.queue[index + 12]].manifolds.impulses)
        pair: PairRef = world.pairs.ref(bonds.queue[index])
        impulse: float = pair_impulse(pair)
        if impulse > 0:
            loaded: LoadedPairRef = bonds.loaded_pairs.add()
            loaded.a, loaded.b = bonds.leader_of[pair.body_a], bonds.leader_of[pair.body_b]
            loaded.a_dynamic, loaded.b_dynamic = pair.a_dynamic, pair.b_dynamic
            loaded.impulse = impulse
        # A pair with no impulse may lie in the path of a blow, unless both are debris.
        if max(bonds.cluster_of[pair.body_a], bonds.cluster_of[pair.body_b]) >= 0 and (
            impulse > 0
            or not is_debris_pair(world.colliders.ref(pair.a), world.colliders.ref(pair.b))
        ):
            bonds.loading_pairs.append(bonds.queue[index])
            bonds.keys.append(pair.body_a)
            bonds.keys.append(pair.body_b)
    lists: IndexListsRef = cython.address(bonds.loading_pairs_at)
    group_by_key(cython.address(bonds.keys), 2, world.bodies.size(), lists)


def _load_pieces_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    lists: IndexListsRef = cython.address(world.bonds.loading_pairs_at)
    slot: cython.int
    entry: cython.int
    for slot in range(first, end):
        cluster: ClusterRef = active_cluster_of(world, slot)
        if cluster:
            _load_by_body_forces(world, cluster, piece_of(world, slot))
            for entry in range(lists.start[slot], lists.start[slot + 1]):
                pair: PairRef = world.pairs.ref(world.bonds.loading_pairs[lists.items[entry]])
                _load_by_contact(world, cluster, piece_of(world, slot), pair)


def sum_blows(cluster: ClusterRef) -> cython.void:
    """Also adds the loads of wedges, which together are at most the striker's lost momentum."""
    total: BlowsRef = cython.address(cluster.blows)
    memset(total, 0, cython.sizeof(Blows))
    index: cython.int
    for index in range(cluster.pieces.size()):
        own: BlowsRef = cython.address(cluster.pieces.ref(index).blows)
        total.energy += own.energy
        total.total_impulse += own.total_impulse
        total.path_weight += own.path_weight
        total.wedged_impulse += own.wedged_impulse
        total.applied_force += own.applied_force
        total.joint_force += own.joint_force
        total.change_of_speed = max(total.change_of_speed, own.change_of_speed)
        total.max_impulse = max(total.max_impulse, own.max_impulse)
        total.striker_speed = max(total.striker_speed, own.striker_speed)
        total.striker_impulse = max(total.striker_impulse, own.striker_impulse)
    for index in range(cluster.pieces.size() if total.wedged_impulse > 0 else 0):
        share: float = (1 - WEDGE_SHARE) * min(1.0, total.striker_impulse / total.wedged_impulse)
        cluster.pieces[index].load += cluster.pieces[index].wedged * share


def _load_by_body_forces(
    world: WorldRef, cluster: ClusterRef, piece: ClusterPieceRef
) -> cython.void:
    """Gravity, applied forces and inertia. An impulse on one piece shows as its inertia."""
    rotation: Quat = world.bodies[cluster.pieces[0].body].pose.rotation
    rate: float = 1 / world.dt
    body: BodyRef = world.bodies.ref(piece.body)
    start: BodyStartRef = world.bonds.starts.ref(piece.body)
    memset(cython.address(piece.blows), 0, cython.sizeof(Blows))
    piece.path = piece.wedged = no_load()
    piece.glue_scale = body.glue_scale * (1 - body.weakening)
    kick: float = start.kick.length()
    if kick > MIN_BLOW_SPEED * world.meter:
        # It is a blow: its energy pays for breaks, and the piece gets back what they leave.
        piece.blows.energy, piece.blows.striker_speed = 0.5 * body.mass * kick * kick, kick
        piece.blows.total_impulse = piece.blows.max_impulse = body.mass * kick
    gained: Vec3 = (body.velocity - start.velocity.linear) * rate
    piece.blows.change_of_speed = gained.length() * world.dt
    piece.blows.applied_force = start.load.linear.length()
    force: Vec3 = start.load.linear + (gravity_of(world, body) - gained) * body.mass
    force = rotation.apply_inverse(force.mul_elements(body.linear_factor))
    spin: Vec3 = rotation.apply_inverse(body.angular_velocity - start.velocity.angular) * rate
    torque: Vec3 = rotation.apply_inverse(start.load.angular) - piece.mass.angular.apply(spin)
    piece.load = vec6(force, torque + piece.mass.point.cross(force))


def _load_by_contact(
    world: WorldRef, cluster: ClusterRef, piece: ClusterPieceRef, pair: PairRef
) -> cython.void:
    other: cython.int = pair.body_a + pair.body_b - piece.body
    sign: float = 1 if piece.body == pair.body_b else -1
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
        at = _point_on(world, piece.body, at)
        depth: float = closing * world.dt - max(0.0, gap)
        if depth > 0:
            _note_path(world, cluster, piece, other, at, placed.normal * (sign * depth))
        if impulse > 0:
            force: Vec3 = placed.normal * (impulse / world.dt)
            if not world.xpbd:
                force += manifold.friction.unpack()
            _add_contact_load(world, cluster, piece, other, at, force * sign)
            energy += 0.5 * impulse * max(0.0, closing)
            total += impulse
    start: BodyStartRef = world.bonds.starts.ref(world.bonds.leader_of[other])
    blows: BlowsRef = cython.address(piece.blows)
    if start.striker:
        energy = max(energy, start.blow_energy * min(1.0, total / start.blow_impulse))
        if total > RETURN_IMPULSE_SHARE * start.blow_impulse:
            speed: float = 2 * start.blow_energy / start.blow_impulse
            blows.striker_speed = max(blows.striker_speed, speed)
    blows.energy += energy
    blows.total_impulse += total
    blows.max_impulse = max(blows.max_impulse, total)


def _add_contact_load(
    world: WorldRef,
    cluster: ClusterRef,
    piece: ClusterPieceRef,
    other: cython.int,
    point: Vec3,
    force: Vec3,
) -> cython.void:
    """A blow that wedges into a crack loads it along the blow, and hardly across.

    Among rigid bodies a wedge's forces have no limit, and would split a wall to its ends. Real ones
    are relieved as soon as anything crumbles.
    """
    striker: cython.int = world.bonds.starts[world.bonds.leader_of[other]].striker - 1
    leader: cython.int = world.bonds.leader_of[piece.body]
    if striker not in (-1, leader) and world.bodies[piece.body].is_debris:
        blow: Vec3 = -world.bonds.starts[striker].momentum
        if blow.dot(force) > -0.5 * blow.length() * force.length():
            along: Vec6 = vec6(blow * (force.length() / blow.length()), splat3(0))
            piece.wedged += in_cluster_frame(world, cluster, point, along)
            piece.blows.wedged_impulse += force.length() * world.dt
            piece.blows.striker_impulse = max(piece.blows.striker_impulse, blow.length())
            force *= WEDGE_SHARE
    piece.load += in_cluster_frame(world, cluster, point, vec6(force, splat3(0)))


def _note_path(
    world: WorldRef,
    cluster: ClusterRef,
    piece: ClusterPieceRef,
    other: cython.int,
    point: Vec3,
    overlap: Vec3,
) -> cython.void:
    """Note that `other` would enter the piece by `overlap` in a step, if nothing stopped it."""
    mass: float = cluster.mass.stiffness
    if is_movable(world.bodies.ref(other)):
        mass = min(mass, world.bonds.starts[world.bonds.leader_of[other]].mass)
    piece.path += in_cluster_frame(world, cluster, point, vec6(overlap * mass, splat3(0)))
    piece.blows.path_weight += mass * overlap.length()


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
        _add_joint_load(
            world, joint.a, on_a if joint.form == DISTANCE else on_b, -joint.force, -joint.torque
        )
        _add_joint_load(world, joint.b, on_b, joint.force, joint.torque)


def _add_joint_load(
    world: WorldRef, slot: cython.int, point: Vec3, force: Vec3, torque: Vec3
) -> cython.void:
    if active_cluster_of(world, slot):
        add_piece_load(world, slot, point, force, torque)
        piece_of(world, slot).blows.joint_force += force.length()
