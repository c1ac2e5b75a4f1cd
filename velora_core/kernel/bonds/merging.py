"""Makes each cluster one body for the length of a step, and then its pieces again.

A free cluster's first piece, its *leader*, takes the mass, the colliders, the contacts and the
joints of them all. The pieces of an anchored cluster are kinematic, and move with the anchor.
Outside the step every piece is a dynamic body of its own.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, Vec6, splat3, vec6
from cython.cimports.velora_core.kernel.base.threads import ThreadPoolRef
from cython.cimports.velora_core.kernel.bodies.activation import (
    propagate_waking,
    reset_sleep_timers,
)
from cython.cimports.velora_core.kernel.bodies.integration import (
    apply_axis_locks,
    gravity_of,
    set_pose,
    update_kinematic_velocity,
    velocity_at,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.bonds.layout import anchor_of
from cython.cimports.velora_core.kernel.bonds.pieces import active_cluster_of, piece_of
from cython.cimports.velora_core.kernel.bonds.springs import no_load
from cython.cimports.velora_core.kernel.collision.aabbs import update_aabbs, update_solver_collider
from cython.cimports.velora_core.kernel.geometry.series import quat_log
from cython.cimports.velora_core.kernel.geometry.solids import conditioned_inertia, inverted_inertia
from cython.cimports.velora_core.kernel.islands.sleep import put_to_sleep
from cython.cimports.velora_core.kernel.state.bodies import (
    DYNAMIC,
    KINEMATIC,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.bonds import (
    BodyStartRef,
    BondsRef,
    ClusterPieceRef,
    ClusterRef,
    JointStartRef,
    OwnPropertiesRef,
)
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.joints import JointEdgeRef, JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tuning import BODY_GRAIN, CLUSTER_GRAIN, COPY_GRAIN


def merge_clusters(world: WorldRef) -> cython.void:
    bonds: BondsRef = cython.address(world.bonds)
    bonds.own_properties.resize(bonds.clusters.size())
    bonds.own_poses.resize(world.colliders.size())
    _move_joints_to_leaders(world)
    pool: ThreadPoolRef = cython.address(world.pool)
    parallel_for_world(pool, _merge_task, world, 0, bonds.clusters.size(), CLUSTER_GRAIN)
    index: cython.int
    for index in range(bonds.clusters.size()):
        cluster: ClusterRef = bonds.clusters.ref(index)
        if cluster.pieces.size() > 0:
            if cluster.anchor_bond >= 0:
                _follow_anchor(world, cluster)
            cluster.is_new = False
            world.awake_outdated |= cluster.is_active
    parallel_for_world(pool, _move_pairs_to_leaders, world, 0, world.pairs.size(), COPY_GRAIN)
    propagate_waking(world)


def _merge_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        cluster: ClusterRef = world.bonds.clusters.ref(index)
        if cluster.pieces.size() > 0:
            _begin_cluster_step(world, cluster)
            if cluster.anchor_bond < 0:
                _merge(world, cluster, world.bonds.own_properties.ref(index))


def _move_pairs_to_leaders(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    leader_of: cython.p_int = world.bonds.leader_of.ref(0)
    index: cython.int
    for index in range(first, end):
        pair: PairRef = world.pairs.ref(index)
        pair.body_a, pair.body_b = leader_of[pair.body_a], leader_of[pair.body_b]


def _begin_cluster_step(world: WorldRef, cluster: ClusterRef) -> cython.void:
    cluster.is_active = cluster.is_disturbed = cluster.has_broken = False
    cluster.has_yielded = cluster.is_cracked = False
    cluster.remaining = 1
    index: cython.int
    for index in range(cluster.pieces.size()):
        body: BodyRef = world.bodies.ref(cluster.pieces[index].body)
        cluster.is_cracked |= body.is_debris
        if body.awake:
            cluster.is_active = True
            cluster.is_disturbed |= body.rest_timer.time == 0


def _follow_anchor(world: WorldRef, cluster: ClusterRef) -> cython.void:
    anchor: BodyRef = anchor_of(world, cluster.bonds.ref(cluster.anchor_bond))
    if anchor.awake and not anchor.is_character:
        update_kinematic_velocity(world, anchor)
    is_moving: cython.bint = (
        anchor.awake
        and anchor.velocity.length_squared() + anchor.angular_velocity.length_squared() > 0
    )
    cluster.is_active |= is_moving
    index: cython.int
    for index in range(cluster.pieces.size()):
        body: BodyRef = world.bodies.ref(cluster.pieces[index].body)
        body.kind = KINEMATIC
        if is_moving:
            body.awake, body.angular_velocity = True, anchor.angular_velocity
            body.velocity = velocity_at(anchor, body.center)
            _set_kick_on_moving_anchor(world, cluster.pieces[index].body, anchor)
        elif body.awake or cluster.is_new:
            _set_kick(world, cluster.pieces[index].body, splat3(0))
            body.awake = False
            body.velocity = body.angular_velocity = splat3(0)
            if cluster.is_new or cluster.is_disturbed or body.moved_at + 1 >= world.tick:
                update_aabbs(world, body)


def _set_kick(world: WorldRef, slot: cython.int, cluster_velocity: Vec3) -> cython.void:
    start: BodyStartRef = world.bonds.starts.ref(slot)
    start.kick = start.velocity.linear - cluster_velocity


def _set_kick_on_moving_anchor(world: WorldRef, slot: cython.int, anchor: BodyRef) -> cython.void:
    """The anchor's own acceleration is no kick, so the piece may also have its last velocity."""
    body: BodyRef = world.bodies.ref(slot)
    turn: Vec3 = quat_log(anchor.pose.rotation * anchor.previous.rotation.inverse())
    pivot: Vec3 = anchor.previous.apply(anchor.local_center)
    arm: Vec3 = anchor.previous.apply(anchor.pose.apply_inverse(body.center)) - pivot
    last: Vec3 = (anchor.center - pivot + turn.cross(arm)) * (1 / world.dt)
    own: Vec3 = world.bonds.starts[slot].velocity.linear
    is_last: cython.bint = (own - last).length() < (own - body.velocity).length()
    _set_kick(world, slot, last if is_last else body.velocity)


def _merge(world: WorldRef, cluster: ClusterRef, own: OwnPropertiesRef) -> cython.void:
    slot: cython.int = cluster.pieces[0].body
    leader: BodyRef = world.bodies.ref(slot)
    _swap_properties(leader, own)
    leader.mass, leader.local_center = cluster.mass.stiffness, cluster.mass.point
    leader.inertia = conditioned_inertia(cluster.mass.angular)
    leader.inverse_inertia, leader.radius = inverted_inertia(leader.inertia), cluster.radius
    leader.center = leader.pose.apply(leader.local_center)
    leader.drag, leader.angular_drag, leader.can_sleep = own.drag, own.angular_drag, own.can_sleep
    leader.linear_factor, leader.angular_factor = own.linear_factor, own.angular_factor
    leader.locked, leader.rotation_locked = own.locked, own.rotation_locked
    leader.joints = own.joints
    _sum_pieces(world, cluster, leader, own)
    leader.awake = cluster.is_active
    if cluster.is_disturbed:
        reset_sleep_timers(leader)
    head: cython.int = -1
    index: cython.int
    for index in range(cluster.pieces.size() - 1, -1, -1):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        body: BodyRef = world.bodies.ref(piece.body)
        if cluster.is_active:
            center: Vec3 = leader.center + leader.pose.rotation.apply(piece.mass.point)
            _set_kick(world, piece.body, velocity_at(leader, center))
        piece.first_collider, body.first_collider = body.first_collider, -1
        place: cython.int = piece.first_collider
        while place >= 0:
            collider: ColliderRef = world.colliders.ref(place)
            world.bonds.own_poses[place] = collider.local
            collider.body, collider.local = slot, piece.rest * collider.local
            if not cluster.is_active:
                update_solver_collider(world, place)
            piece.last_collider, place = place, collider.next
            if place < 0:
                collider.next, head = head, piece.first_collider
    leader.first_collider = head


def _sum_pieces(
    world: WorldRef, cluster: ClusterRef, leader: BodyRef, own: OwnPropertiesRef
) -> cython.void:
    """Give the leader the pieces' momentum, loads, drag and locks, and put the others to sleep."""
    gravity: Vec3 = gravity_of(world, leader)
    momentum: Vec6 = no_load()
    load: Vec6 = no_load()
    index: cython.int
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        body: BodyRef = world.bodies.ref(piece.body)
        if index > 0:
            share: float = piece.mass.stiffness / leader.mass
            leader.drag += (body.drag - own.drag) * share
            leader.angular_drag += (body.angular_drag - own.angular_drag) * share
            leader.can_sleep &= body.can_sleep
            leader.joints += body.joints
            leader.locked |= body.locked
            leader.rotation_locked |= body.rotation_locked
            leader.linear_factor = leader.linear_factor.min(body.linear_factor)
            leader.angular_factor = leader.angular_factor.min(body.angular_factor)
            body.awake = False
        arm: Vec3 = leader.pose.rotation.apply(piece.mass.point)
        force: Vec3 = body.force + (gravity_of(world, body) - gravity) * piece.mass.stiffness
        load += vec6(force, body.torque + arm.cross(force))
        linear: Vec3 = body.velocity * piece.mass.stiffness
        spin: Vec3 = piece.mass.angular.apply(
            leader.pose.rotation.apply_inverse(body.angular_velocity)
        )
        momentum += vec6(linear, leader.pose.rotation.apply(spin) + arm.cross(linear))
    if cluster.is_active:
        leader.force, leader.torque = load.linear, load.angular
        leader.velocity = momentum.linear * (1 / leader.mass)
        leader.angular_velocity = world_inverse_inertia(leader).apply(momentum.angular)
        apply_axis_locks(leader)


def _swap_properties(body: BodyRef, own: OwnPropertiesRef) -> cython.void:
    body.mass, own.mass = own.mass, body.mass
    body.radius, own.radius = own.radius, body.radius
    body.drag, own.drag = own.drag, body.drag
    body.angular_drag, own.angular_drag = own.angular_drag, body.angular_drag
    body.local_center, own.local_center = own.local_center, body.local_center
    body.linear_factor, own.linear_factor = own.linear_factor, body.linear_factor
    body.angular_factor, own.angular_factor = own.angular_factor, body.angular_factor
    body.inertia, own.inertia = own.inertia, body.inertia
    body.inverse_inertia, own.inverse_inertia = own.inverse_inertia, body.inverse_inertia
    body.locked, own.locked = own.locked, body.locked
    body.rotation_locked, own.rotation_locked = own.rotation_locked, body.rotation_locked
    body.can_sleep, own.can_sleep = own.can_sleep, body.can_sleep
    body.joints, own.joints = own.joints, body.joints


def _move_joints_to_leaders(world: WorldRef) -> cython.void:
    """A joint within a cluster, such as reinforcement, is switched off until the cluster splits."""
    bonds: BondsRef = cython.address(world.bonds)
    bonds.joint_starts.clear()
    index: cython.int
    for index in range(world.joint_edges.size()):
        edge: JointEdgeRef = world.joint_edges.ref(index)
        if not edge.enabled:
            continue
        start: JointStartRef = bonds.joint_starts.add()
        cluster: cython.int = bonds.cluster_of[edge.a]
        start.edge = index
        start.is_inner = edge.a != edge.b and cluster >= 0 and cluster == bonds.cluster_of[edge.b]
        if start.is_inner:
            edge.enabled = False
            continue
        joint: JointRef = world.joints.ref(edge.joint)
        start.a, start.b, start.twist = joint.a, joint.b, joint.twist
        start.frame_a, start.frame_b = joint.frame_a, joint.frame_b
        edge.a, edge.b = bonds.leader_of[edge.a], bonds.leader_of[edge.b]
        if joint.a >= 0 and edge.a != joint.a:
            joint.a, joint.frame_a = edge.a, piece_of(world, joint.a).rest * joint.frame_a
        if edge.b != joint.b:
            joint.b, joint.frame_b = edge.b, piece_of(world, joint.b).rest * joint.frame_b


def separate_clusters(world: WorldRef) -> cython.void:
    bonds: BondsRef = cython.address(world.bonds)
    pool: ThreadPoolRef = cython.address(world.pool)
    parallel_for_world(pool, _follow_leaders_task, world, 0, world.bodies.size(), BODY_GRAIN)
    index: cython.int
    for index in range(bonds.clusters.size()):
        cluster: ClusterRef = bonds.clusters.ref(index)
        if cluster.pieces.size() > 0 and cluster.anchor_bond >= 0:
            _place_by_anchor(world, cluster)
        elif cluster.pieces.size() > 0:
            _restore_leader(world, cluster, bonds.own_properties.ref(index))
        world.awake_outdated |= cluster.is_active
    parallel_for_world(pool, _move_pairs_to_owners, world, 0, world.pairs.size(), COPY_GRAIN)
    for index in range(bonds.joint_starts.size()):
        start: JointStartRef = bonds.joint_starts.ref(index)
        edge: JointEdgeRef = world.joint_edges.ref(start.edge)
        edge.enabled = True
        if not start.is_inner:
            joint: JointRef = world.joints.ref(edge.joint)
            joint.a, joint.b = start.a, start.b
            joint.frame_a, joint.frame_b = start.frame_a, start.frame_b
            edge.a, edge.b = start.b if start.a < 0 else start.a, start.b
    world.pairs_listed = False


def _place_by_anchor(world: WorldRef, cluster: ClusterRef) -> cython.void:
    anchor: BodyRef = anchor_of(world, cluster.bonds.ref(cluster.anchor_bond))
    frame: Pose = anchor.pose * cluster.anchor_offset
    has_moved: cython.bint = anchor.awake
    cluster.is_active |= has_moved
    index: cython.int
    for index in range(cluster.pieces.size()):
        body: BodyRef = world.bodies.ref(cluster.pieces[index].body)
        body.kind = DYNAMIC
        if not cluster.is_active:
            continue
        if not body.awake:
            body.previous = body.pose
        if has_moved:
            _place(world, body, frame * cluster.pieces[index].rest)
        body.force = body.torque = splat3(0)
        body.rest_timer.time = world.dt


def _place(world: WorldRef, body: BodyRef, pose: Pose) -> cython.void:
    pose.rotation = pose.rotation.normalized()
    set_pose(world, body, pose)


def _move_pairs_to_owners(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        pair: PairRef = world.pairs.ref(index)
        pair.body_a, pair.body_b = world.colliders[pair.a].body, world.colliders[pair.b].body


def _follow_leaders_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """Make each piece but the leader a body again, which moves as the leader does."""
    slot: cython.int
    for slot in range(first, end):
        if world.bonds.leader_of[slot] != slot:
            leader: BodyRef = world.bodies.ref(world.bonds.leader_of[slot])
            body: BodyRef = world.bodies.ref(slot)
            _restore_colliders(world, piece_of(world, slot))
            if leader.awake or active_cluster_of(world, slot):
                body.previous = body.pose
                _place(world, body, leader.pose * piece_of(world, slot).rest)
                _copy_motion(body, leader, velocity_at(leader, body.center))


def _restore_leader(world: WorldRef, cluster: ClusterRef, own: OwnPropertiesRef) -> cython.void:
    leader: BodyRef = world.bodies.ref(cluster.pieces[0].body)
    cluster.is_active |= leader.awake
    center: Vec3 = leader.pose.apply(own.local_center)
    velocity: Vec3 = velocity_at(leader, center)
    _swap_properties(leader, own)
    leader.center = center
    _restore_colliders(world, cluster.pieces.ref(0))
    if cluster.is_active:
        set_pose(world, leader, leader.pose)
        _copy_motion(leader, leader, velocity)
        index: cython.int
        for index in range(0 if leader.awake else cluster.pieces.size()):
            put_to_sleep(world, world.bodies.ref(cluster.pieces[index].body))


def _restore_colliders(world: WorldRef, piece: ClusterPieceRef) -> cython.void:
    place: cython.int = piece.first_collider
    world.bodies[piece.body].first_collider = place
    while place >= 0:
        collider: ColliderRef = world.colliders.ref(place)
        collider.body, collider.local = piece.body, world.bonds.own_poses[place]
        if place == piece.last_collider:
            collider.next = -1
        place = collider.next


def _copy_motion(body: BodyRef, whole: BodyRef, velocity: Vec3) -> cython.void:
    body.awake, body.was_pushed = whole.awake, whole.was_pushed
    body.velocity, body.angular_velocity = velocity, whole.angular_velocity
    body.delta_rotation = whole.delta_rotation
    body.force = body.torque = splat3(0)
    body.substep_level, body.low_error_steps = whole.substep_level, whole.low_error_steps
    body.contact_damping = whole.contact_damping
    # Only `wake` leaves a timer at 0, which tells the next step of a disturbance.
    body.rest_timer.time = max(whole.rest_timer.time, 1e-30)
