"""Finds how a cluster would deform under the loads that its bonds do not yet carry.

The pieces are rigid, and each bond is a spring of its area over its length (Kawai's rigid-body-
spring model, 1978). conjugate_gradients.py solves it in single precision. Pieces keep their loads
in double precision, so the rounding error of one solve is part of the next one's load.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    Vec3,
    Vec6,
    float3,
    float6,
    splat3,
    zero_float6,
)
from cython.cimports.velora_core.kernel.bonds.multigrid import (
    add_grid,
    build_grids,
)
from cython.cimports.velora_core.kernel.bonds.network_springs import (
    join_spring,
    packed_spring,
)
from cython.cimports.velora_core.kernel.bonds.springs import (
    inverted_spring,
    load_for_motion,
    motion_for_load,
    no_load,
)
from cython.cimports.velora_core.kernel.bonds.v_cycle import set_shift
from cython.cimports.velora_core.kernel.state.bonds import (
    BondRef,
    ClusterPieceRef,
    ClusterRef,
    PointSpring,
)
from cython.cimports.velora_core.kernel.state.networks import (
    GridRef,
    IterateRef,
    LinkRef,
    NetworkRef,
    Spring,
    SpringRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import SOUND_SPEED


def _bond_spring(bond: BondRef) -> Spring:
    """It bends and twists as a square face of its area would bend."""
    spring: Spring
    spring.stiffness, spring.point = bond.stiffness, float3(bond.point.unpack())
    spring.angular.diagonal = float3(splat3(bond.stiffness * bond.area / 12))
    spring.angular.others = float3(splat3(0))
    return spring


def build_network(cluster: ClusterRef) -> cython.void:
    """Does nothing if it is up to date."""
    network: NetworkRef = cython.address(cluster.network)
    if network.grid_count > 0:
        return
    grid: GridRef = add_grid(network, cluster.pieces.size())
    network.iterates.resize(cluster.pieces.size())
    network.motions.resize(cluster.pieces.size())
    index: cython.int
    for index in range(cluster.pieces.size()):
        grid.springs[index].mass = packed_spring(cython.address(cluster.pieces.ref(index).mass))
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        if bond.is_broken or cluster.pieces[max(bond.a, bond.b)].is_loose:
            continue
        spring: Spring = _bond_spring(bond)
        if min(bond.a, bond.b) < 0:
            ground: SpringRef = cython.address(grid.springs.ref(max(bond.a, bond.b)).ground)
            join_spring(ground, cython.address(spring), 1)
        else:
            link: LinkRef = network.unsorted.add()
            link.a, link.b, link.spring = min(bond.a, bond.b), max(bond.a, bond.b), spring
    build_grids(network)


def begin_solving(cluster: ClusterRef, shift: float) -> cython.void:
    """Set up (stiffness + `shift` * mass) motion = load - carried, for `refine` to solve."""
    build_network(cluster)
    network: NetworkRef = cython.address(cluster.network)
    grid: GridRef = network.grids.ref(0)
    set_shift(network, shift)
    network.rho = network.energy = 0
    largest: Vec3 = splat3(1e-100)
    index: cython.int
    load: Vec6
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        load = no_load() if piece.is_loose else piece.load - piece.carried
        load.angular -= grid.nodes[grid.node_of[index]].inverse.point.unpack().cross(load.linear)
        largest = largest.max(load.linear.abs().max(load.angular.abs()))
        network.motions[index] = load
    network.unit = max(largest.x, largest.y, largest.z)
    for index in range(cluster.pieces.size()):
        node: cython.int = grid.node_of[index]
        it: IterateRef = network.iterates.ref(node)
        load = network.motions[index] * (1 / network.unit)
        it.residual = float6(float3(load.linear), float3(load.angular))
        grid.nodes[node].load = it.residual
        it.motion = it.direction = zero_float6()
        it.own = grid.springs[node].ground
        join_spring(cython.address(it.own), cython.address(grid.springs.ref(node).mass), shift)


def natural_frequency(world: WorldRef, cluster: ClusterRef) -> float:
    """In rad/s: that of a vibration in the shape of the motion found, by Rayleigh's quotient."""
    momentum: Vec6 = no_load()
    inertia: float = 0
    index: cython.int
    for index in range(cluster.pieces.size()):
        motion: Vec6 = cluster.network.motions[index]
        own: Vec6 = load_for_motion(cython.address(cluster.pieces.ref(index).mass), motion)
        momentum += own
        inertia += own.dot(motion)
    if cluster.anchor_bond < 0:  # leave out the rigid motion of the whole
        inverse: PointSpring = inverted_spring(cluster.mass)
        inverse.point = splat3(0)
        inertia -= motion_for_load(cython.address(inverse), momentum).dot(momentum)
    return sqrt(youngs_modulus(world, cluster) * cluster.network.energy / max(inertia, 1e-300))


def youngs_modulus(world: WorldRef, cluster: ClusterRef) -> float:
    return impedance_of(world, cluster) * SOUND_SPEED * world.meter


def impedance_of(world: WorldRef, cluster: ClusterRef) -> float:
    """Density times the speed of sound: the stress of an elastic wave, for each unit of speed."""
    return cluster.mass.stiffness / cluster.volume * SOUND_SPEED * world.meter
