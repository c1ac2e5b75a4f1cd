"""Derives a cluster's shape from its bonds' frames, and its mass from its pieces.

Nothing is taken from the bodies' poses, so a cluster never drifts, and needs no saving.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    Mat3,
    Pose,
    Sym3,
    Vec3,
    pack,
    quat,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.base.threads import prefetch_range
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at
from cython.cimports.velora_core.kernel.bonds.kept_state import bond_load
from cython.cimports.velora_core.kernel.bonds.springs import add_spring
from cython.cimports.velora_core.kernel.bonds.stress import (
    breaking_force,
    set_load,
    sum_carried_loads,
)
from cython.cimports.velora_core.kernel.geometry.series import cube_root
from cython.cimports.velora_core.kernel.geometry.solids import scaled_inertia
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, KINEMATIC, BodyRef
from cython.cimports.velora_core.kernel.state.bonds import (
    BondRef,
    BondsRef,
    ClusterPieceRef,
    ClusterRef,
)
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import MIN_BOND_LENGTH


def lay_out_cluster(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Fill in a cluster that has only its pieces' bodies, and bonds from `describe_bond`."""
    bonds: BondsRef = cython.address(world.bonds)
    index: cython.int
    cluster.anchor_bond, cluster.is_new = -1, True
    largest: float = 0
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        joint: JointRef = world.joints.ref(bond.joint)
        prefetch_range(cython.address(joint.frame_a), joint.strength)
        bond.a = bonds.piece_of[bond.a] if bond.a >= 0 else -1
        bond.b = bonds.piece_of[bond.b] if bond.b >= 0 else -1
        if min(bond.a, bond.b) < 0 and bond.area > largest:
            cluster.anchor_bond, largest = index, bond.area
    _place_pieces(world, cluster)
    _sum_masses(world, cluster)
    for index in range(cluster.bonds.size()):
        _place_bond(world, cluster, cluster.bonds.ref(index))
    sum_carried_loads(cluster)
    for index in range(cluster.pieces.size()):
        slot: cython.int = cluster.pieces[index].body
        world.bodies[slot].is_anchored = cluster.anchor_bond >= 0
        bonds.leader_of[slot] = slot if cluster.anchor_bond >= 0 else cluster.pieces[0].body
    if cluster.anchor_bond >= 0:
        _list_bonds_to_other_anchors(world, cluster)
        held: BondRef = cluster.bonds.ref(cluster.anchor_bond)
        frames: JointRef = world.joints.ref(held.joint)
        inside: Pose = _frame_in_cluster(cluster, held, frames)
        on_anchor: Pose = frames.frame_a if held.a < 0 else frames.frame_b
        cluster.anchor_offset = on_anchor * _inverse(inside)


def anchor_of(world: WorldRef, bond: BondRef) -> BodyRef:
    joint: JointRef = world.joints.ref(bond.joint)
    return body_at(world, joint.a if bond.a < 0 else joint.b)


def _list_bonds_to_other_anchors(world: WorldRef, cluster: ClusterRef) -> cython.void:
    followed: BodyRef = anchor_of(world, cluster.bonds.ref(cluster.anchor_bond))
    index: cython.int
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        if min(bond.a, bond.b) < 0:
            anchor: BodyRef = anchor_of(world, bond)
            if anchor != followed and KINEMATIC in (anchor.kind, followed.kind):
                cluster.kinematic_bonds.append(index)


def _inverse(pose: Pose) -> Pose:
    inverse: Pose
    inverse.rotation = pose.rotation.inverse()
    inverse.position = -inverse.rotation.apply(pose.position)
    return inverse


def _frame_in_cluster(cluster: ClusterRef, bond: BondRef, joint: JointRef) -> Pose:
    if bond.a >= 0:
        return cluster.pieces[bond.a].rest * joint.frame_a
    return cluster.pieces[bond.b].rest * joint.frame_b


def _place_pieces(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Set each piece's `rest` pose, by a breadth-first search from the first.

    Here `fragment` is -1 for a piece that has not been reached, and `bonds.keys` is the queue.
    """
    bonds: BondsRef = cython.address(world.bonds)
    count: cython.int = cluster.pieces.size()
    index: cython.int
    bonds.keys.clear()
    for index in range(cluster.bonds.size()):
        is_inner: cython.bint = min(cluster.bonds[index].a, cluster.bonds[index].b) >= 0
        bonds.keys.append(cluster.bonds[index].a if is_inner else count)
        bonds.keys.append(cluster.bonds[index].b if is_inner else count)
    group_by_key(cython.address(bonds.keys), 2, count + 1, cython.address(bonds.neighbors))
    for index in range(count):
        cluster.pieces[index].fragment = -1
    cluster.pieces[0].rest.rotation, cluster.pieces[0].fragment = quat(splat3(0), 1), 0
    bonds.keys.fill(1, 0)
    reached: cython.int = 0
    while reached < bonds.keys.size():
        here: cython.int = bonds.keys[reached]
        reached += 1
        for index in range(bonds.neighbors.start[here], bonds.neighbors.start[here + 1]):
            bond: BondRef = cluster.bonds.ref(bonds.neighbors.items[index])
            other: ClusterPieceRef = cluster.pieces.ref(bond.a + bond.b - here)
            if other.fragment < 0:
                joint: JointRef = world.joints.ref(bond.joint)
                near: Pose = joint.frame_a if bond.a == here else joint.frame_b
                far: Pose = joint.frame_b if bond.a == here else joint.frame_a
                other.rest, other.fragment = cluster.pieces[here].rest * near * _inverse(far), 0
                other.rest.rotation = other.rest.rotation.normalized()
                bonds.keys.append(bond.a + bond.b - here)


def _sum_masses(world: WorldRef, cluster: ClusterRef) -> cython.void:
    index: cython.int
    piece: ClusterPieceRef
    for index in range(cluster.pieces.size()):
        piece = cluster.pieces.ref(index)
        body: BodyRef = world.bodies.ref(piece.body)
        piece.mass.stiffness, piece.mass.point = body.mass, piece.rest.apply(body.local_center)
        piece.mass.angular = piece.rest.rotation.matrix().transform(body.inertia)
        add_spring(cython.address(cluster.mass), cython.address(piece.mass), 1)
        volume: float = _box_volume(body)
        piece.size = cube_root(volume)
        cluster.volume += volume
    for index in range(cluster.pieces.size()):
        piece = cluster.pieces.ref(index)
        piece.mass.point -= cluster.mass.point
        reach: float = piece.mass.point.length() + world.bodies[piece.body].radius
        cluster.radius = max(cluster.radius, reach)


def _extents(body: BodyRef) -> Sym3:
    """E, for which u . E u is the squared length along u of a box of the body's inertia."""
    inertia: Sym3 = body.inertia
    half: float = 0.5 * (inertia.xx + inertia.yy + inertia.zz)
    inertia.xx, inertia.yy, inertia.zz = inertia.xx - half, inertia.yy - half, inertia.zz - half
    return scaled_inertia(inertia, -12 / body.mass)


def _box_volume(body: BodyRef) -> float:
    it: Sym3 = _extents(body)
    rows: Vec3 = vec3(it.xy, it.yy, it.yz).cross(vec3(it.xz, it.yz, it.zz))
    trace: float = it.xx + it.yy + it.zz
    return sqrt(max(rows.dot(vec3(it.xx, it.xy, it.xz)), 1e-12 * trace * trace * trace, 1e-100))


def describe_bond(world: WorldRef, slot: cython.int, bond: BondRef) -> cython.void:
    """Fill in all that does not depend on its cluster, and so outlasts a split."""
    joint: JointRef = world.joints.ref(slot)
    bond.joint, bond.toughness = slot, joint.toughness
    bond.a = joint.a if body_at(world, joint.a).kind == DYNAMIC else -1
    bond.b = joint.b if world.bodies[joint.b].kind == DYNAMIC else -1
    bond.area = joint.area
    set_load(bond, bond_load(joint))
    bond.thickness, bond.across = sqrt(bond.area), pack(vec3(0, 1, 0))
    index: cython.int
    for index in range(3):
        bond.strength[index] = max(joint.stress_limits[index], 1e-30)
    for index in range(2):
        bond.limits[index] = max(joint.strength[index], 1e-30)
    length: float = 0
    for index in range(2):
        if (bond.b if index else bond.a) >= 0:
            body: BodyRef = world.bodies.ref(bond.b if index else bond.a)
            frame: Pose = joint.frame_b if index else joint.frame_a
            axes: Mat3 = frame.rotation.matrix()
            length += abs(axes.x.dot(body.local_center - frame.position))
            _fit_face(bond, _extents(body), axes)
    bond.stiffness = bond.area / max(length, MIN_BOND_LENGTH * sqrt(bond.area))


def _place_bond(world: WorldRef, cluster: ClusterRef, bond: BondRef) -> cython.void:
    frame: Pose = _frame_in_cluster(cluster, bond, world.joints.ref(bond.joint))
    bond.axis, bond.w = pack(frame.rotation.v), frame.rotation.w
    bond.point, bond.overload = pack(frame.position - cluster.mass.point), 0
    cluster.toughness += bond.toughness / cluster.bonds.size()
    force: float = breaking_force(bond, 1)
    torque: float = min(force * bond.thickness / 6, bond.limits[1])
    index: cython.int
    for index in range(2):
        if (bond.b if index else bond.a) >= 0:
            piece: ClusterPieceRef = cluster.pieces.ref(bond.b if index else bond.a)
            piece.capacity = max(piece.capacity, min(force, torque / piece.size))


def _fit_face(bond: BondRef, extents: Sym3, axes: Mat3) -> cython.void:
    """A face is taken as square, unless a piece is too thin for that, as a shard of a pane is."""
    yy: float = axes.y.dot(extents.apply(axes.y))
    zz: float = axes.z.dot(extents.apply(axes.z))
    yz: float = axes.y.dot(extents.apply(axes.z))
    spread: float = vec3(0, 0.5 * (yy - zz), yz).length()
    greatest: float = 0.5 * (yy + zz) + spread
    least: float = max(0.5 * (yy + zz) - spread, 1e-8 * greatest)
    if not greatest > 0:
        return
    # A face that is larger than the piece keeps the piece's proportions.
    thickness: float = sqrt(max(least, bond.area * sqrt(least / greatest)))
    if thickness < bond.thickness:
        across: Vec3 = vec3(0, yz, least - yy) if yy > zz else vec3(0, least - zz, yz)
        bond.thickness, bond.across = thickness, pack(across.normalized_or(bond.across.unpack()))
