"""The load on a bond, and how near it is to breaking."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    DoublesRef,
    Packed3,
    Quat,
    Vec3,
    Vec6,
    pack,
    quat,
    splat3,
    vec3,
    vec6,
)
from cython.cimports.velora_core.kernel.base.threads import prefetch
from cython.cimports.velora_core.kernel.bonds.equilibrium import impedance_of
from cython.cimports.velora_core.kernel.bonds.kept_state import (
    crumble,
    set_bond_load,
    update_bond_force,
)
from cython.cimports.velora_core.kernel.bonds.springs import no_load
from cython.cimports.velora_core.kernel.state.bonds import (
    BondRef,
    ClusterRef,
    ClusterTask,
    parallel_for_cluster,
)
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import (
    CRACK_OPENING,
    CRUMBLING,
    CRUMBLING_SPEED,
    GLUE_FRICTION,
    MAX_CRUMBLING,
    MIN_BLOW_SPEED,
    MIN_CRUMBLING,
)
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED
from cython.cimports.velora_core.kernel.tuning import BOND_GRAIN

from velora_core.kernel.base import inline


@inline
def rotation_of(bond: BondRef) -> Quat:
    return quat(bond.axis.unpack(), bond.w)


@inline
def present_load(bond: BondRef) -> Vec6:
    return vec6(bond.force.unpack(), bond.torque.unpack())


@inline
def set_load(bond: BondRef, load: Vec6) -> cython.void:
    bond.force, bond.torque = _rounded(load.linear), _rounded(load.angular)


@inline
def trial_load(cluster: ClusterRef, bond: BondRef, gain: float) -> Vec6:
    """Its load, with that of `gain` times the motion that was solved for."""
    if gain == 0:
        return present_load(bond)
    stretch: Vec6 = no_load()
    if bond.a >= 0:
        stretch = cluster.network.motions[bond.a]
    if bond.b >= 0:
        stretch -= cluster.network.motions[bond.b]
    stretch = stretch * (gain * bond.stiffness)
    rotation: Quat = rotation_of(bond)
    force: Vec3 = rotation.apply_inverse(
        stretch.linear + stretch.angular.cross(bond.point.unpack())
    )
    torque: Vec3 = rotation.apply_inverse(stretch.angular) * (bond.area / 12)
    return present_load(bond) + vec6(force, torque)


@inline
def glue_scale_of(cluster: ClusterRef, bond: BondRef) -> float:
    scale: float = cluster.pieces[max(bond.a, bond.b)].glue_scale
    if min(bond.a, bond.b) >= 0:
        scale = min(scale, cluster.pieces[min(bond.a, bond.b)].glue_scale)
    return scale


@inline
def overload_of(bond: BondRef, load: Vec6, scale: float) -> float:
    """The greatest of stress over strength, in tension, shear and compression.

    Stresses are those of a beam of rectangular section. Pressure takes up bending as it does in
    masonry, which must tip over an edge to open, and adds to the shear strength by Coulomb's law.
    """
    width: float = bond.area / bond.thickness
    pressure: float = max(0.0, load.linear.x)
    across: Vec3 = bond.across.unpack()
    along: Vec3 = vec3(0, -across.z, across.y)
    # Each moment over its lever is a force.
    bending: float = vec3(
        0, load.angular.dot(along) / bond.thickness, load.angular.dot(across) / width
    ).length()
    tension: float = max(0.0, 6 * bending - 3 * pressure) + (pressure - load.linear.x)
    # Roark's approximation to the torsional section modulus of a rectangle.
    twisting: float = abs(load.angular.x) * (3 / bond.thickness + 1.8 / width)
    sliding: float = vec3(0, load.linear.y, load.linear.z).length()
    shear: float = sliding + twisting - GLUE_FRICTION * pressure
    stress: float = max(
        tension / bond.strength[0], shear / bond.strength[1], pressure / bond.strength[2]
    )
    overload: float = stress / (bond.area * max(scale, 1e-30))
    if min(bond.limits[0], bond.limits[1]) < 0.5 * UNBOUNDED:
        force: float = sliding + (pressure - load.linear.x) - GLUE_FRICTION * pressure
        torque: float = load.angular.length() - 0.5 * pressure * bond.thickness
        overload = max(overload, force / bond.limits[0], torque / bond.limits[1])
    return min(overload, UNBOUNDED)


def update_overloads(cluster: ClusterRef, gain: float) -> float:
    """Set each bond's overload under its `trial_load`. Returns the greatest."""
    results: DoublesRef = cython.address(cluster.network.results)
    results.fill(cluster.bonds.size() // BOND_GRAIN + 1, 0)
    _for_bonds(cluster, _overloads_task, gain)
    most: float = 0
    overload: float
    for overload in results[0]:
        most = max(most, overload)
    return most


@inline
def _for_bonds(cluster: ClusterRef, task: ClusterTask, gain: float) -> cython.void:
    cluster.network.factor = gain
    parallel_for_cluster(cluster.network.pool, task, cluster, 0, cluster.bonds.size(), BOND_GRAIN)


def _overloads_task(
    cluster: ClusterRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    most: float = 0
    index: cython.int
    for index in range(first, end):
        bond: BondRef = cluster.bonds.ref(index)
        bond.overload = 0
        if not bond.is_broken and not cluster.pieces[max(bond.a, bond.b)].is_loose:
            load: Vec6 = trial_load(cluster, bond, cluster.network.factor)
            bond.overload = overload_of(bond, load, glue_scale_of(cluster, bond))
            most = max(most, bond.overload)
    cluster.network.results[first // BOND_GRAIN] = most


def take_up_loads(cluster: ClusterRef, gain: float) -> cython.void:
    """Make each bond's `trial_load` its load."""
    _for_bonds(cluster, _take_up_task, gain)
    sum_carried_loads(cluster)


def _take_up_task(
    cluster: ClusterRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        bond: BondRef = cluster.bonds.ref(index)
        if not bond.is_broken:
            set_load(bond, trial_load(cluster, bond, cluster.network.factor))


@inline
def _rounded(load: Vec3) -> Packed3:
    return pack(load.flushed(1e-30).min(splat3(UNBOUNDED)).max(splat3(-UNBOUNDED)))


def sum_carried_loads(cluster: ClusterRef) -> cython.void:
    index: cython.int
    for index in range(cluster.pieces.size()):
        cluster.pieces[index].carried = no_load()
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        if bond.is_broken:
            continue
        rotation: Quat = rotation_of(bond)
        force: Vec3 = rotation.apply(bond.force.unpack())
        torque: Vec3 = rotation.apply(bond.torque.unpack()) + bond.point.unpack().cross(force)
        if bond.a >= 0:
            cluster.pieces[bond.a].carried += vec6(force, torque)
        if bond.b >= 0:
            cluster.pieces[bond.b].carried -= vec6(force, torque)


def store_bond_loads(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Copy the loads to the joints. A fragment that came off starts again with none."""
    index: cython.int
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        if index + 8 < cluster.bonds.size():
            prefetch(world.joints[cluster.bonds[index + 8].joint].cache)
        if not bond.is_broken:
            if cluster.pieces[max(bond.a, bond.b)].is_loose:
                set_load(bond, no_load())
            set_bond_load(world.joints.ref(bond.joint), present_load(bond))


@inline
def breaking_force(bond: BondRef, glue_scale: float) -> float:
    """In pure tension."""
    return min(bond.strength[0] * bond.area * glue_scale, bond.limits[0])


def work_to_break(cluster: ClusterRef, bond: BondRef) -> float:
    force: float = breaking_force(bond, glue_scale_of(cluster, bond))
    return force * CRACK_OPENING * bond.toughness * bond.thickness


def is_struck(world: WorldRef, cluster: ClusterRef) -> cython.bint:
    """Whether its loads come from an impact, and not from its weight or a slow push."""
    return cluster.blows.energy > MIN_BLOW_SPEED * world.meter * cluster.blows.total_impulse


def _crumbling_share(world: WorldRef, cluster: ClusterRef, bond: BondRef) -> float:
    """Under 1 for very weak glue, whose great overloads do not make the pieces any softer."""
    strength: float = bond.strength[0] * glue_scale_of(cluster, bond)
    return min(1.0, strength / (impedance_of(world, cluster) * CRUMBLING_SPEED * world.meter))


def break_bond(world: WorldRef, cluster: ClusterRef, bond: BondRef, load: Vec6) -> cython.void:
    joint: JointRef = world.joints.ref(bond.joint)
    bond.is_broken = cluster.has_broken = True
    set_load(bond, load)
    set_bond_load(joint, present_load(bond))
    update_bond_force(world, joint)
    joint.broken = True
    joint.energy = work_to_break(cluster, bond)
    if min(bond.a, bond.b) >= 0:
        depth: float = MIN_CRUMBLING
        if min(world.bodies[joint.a].joints, world.bodies[joint.b].joints) > 0:
            depth = MAX_CRUMBLING  # reinforcement can bend only if the crack's faces crush
        elif cluster.network.shift > 0 and is_struck(world, cluster):
            depth = min(
                CRUMBLING * bond.overload * _crumbling_share(world, cluster, bond), MAX_CRUMBLING
            )
            depth = max(depth, MIN_CRUMBLING)
        crumble(world, world.bodies.ref(joint.a), depth)
        crumble(world, world.bodies.ref(joint.b), depth)
