"""Finds how a cluster would deform under the loads that its bonds do not yet carry.

The pieces are rigid, and each bond is a spring of its area over its length (Kawai's rigid-body-
spring model, 1978). The method is conjugate gradients, preconditioned by multigrid.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Vec6, splat3, sym3
from cython.cimports.velora_core.kernel.bonds.multigrid import build_grids, run_v_cycle, set_shift
from cython.cimports.velora_core.kernel.bonds.springs import (
    add_spring,
    inverted_spring,
    load_of,
    no_load,
    yield_to,
)
from cython.cimports.velora_core.kernel.state.bonds import (
    BondRef,
    ClusterPieceRef,
    ClusterRef,
    GridRef,
    IterateRef,
    LinkRef,
    NetworkRef,
    NodeRef,
    PointSpring,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import SOUND_SPEED


def bond_spring(bond: BondRef) -> PointSpring:
    """It bends and twists as a square face of its area would bend."""
    spring: PointSpring
    angular: float = bond.stiffness * bond.area / 12
    spring.stiffness, spring.point = bond.stiffness, bond.point
    spring.angular = sym3(angular, angular, angular, 0, 0, 0)
    return spring


def build_network(cluster: ClusterRef) -> cython.void:
    """Does nothing if it is up to date."""
    network: NetworkRef = cython.address(cluster.network)
    if network.grids.size() > 0:
        return
    grid: GridRef = network.grids.add()
    grid.nodes.resize(cluster.pieces.size())
    network.iterates.resize(cluster.pieces.size())
    index: cython.int
    for index in range(cluster.pieces.size()):
        grid.nodes[index].mass = cluster.pieces[index].mass
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        if bond.is_broken or cluster.pieces[max(bond.a, bond.b)].is_loose:
            continue
        spring: PointSpring = bond_spring(bond)
        if min(bond.a, bond.b) < 0:
            node: NodeRef = grid.nodes.ref(max(bond.a, bond.b))
            add_spring(cython.address(node.ground), cython.address(spring), 1)
        else:
            link: LinkRef = network.unsorted.add()
            link.a, link.b, link.spring = min(bond.a, bond.b), max(bond.a, bond.b), spring
    build_grids(network)
    network.unsorted.release()


def begin_solving(cluster: ClusterRef, shift: float) -> cython.void:
    """Start on (stiffness + `shift` * mass) motion = load - carried."""
    build_network(cluster)
    network: NetworkRef = cython.address(cluster.network)
    set_shift(network, shift)
    network.alignment = network.energy = 0
    index: cython.int
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        it: IterateRef = network.iterates.ref(index)
        it.load = it.motion = it.direction = no_load()
        if not piece.is_loose:
            it.load = piece.load - piece.carried
        it.residual = it.load


def refine(network: NetworkRef, error: float, limit: cython.int) -> cython.void:
    """Iterate until two iterations in a row have changed the motion by less than `error`."""
    last_gain: float = network.energy
    index: cython.int
    _iteration: cython.int
    for _iteration in range(limit):
        if not _choose_direction(network):
            return
        curvature: float = _multiply(network)
        if not curvature > 0:
            return
        length: float = network.alignment / curvature
        for index in range(network.iterates.size()):
            it: IterateRef = network.iterates.ref(index)
            it.motion += it.direction * length
            it.residual -= it.product * length
        gain: float = length * network.alignment
        network.energy += gain
        if gain + last_gain <= error * error * network.energy:
            return
        last_gain = gain


def _choose_direction(network: NetworkRef) -> cython.bint:
    """Returns False if the residual is only rounding error."""
    nodes: NodeRef = network.grids[0].nodes.ref(0)
    iterates: IterateRef = network.iterates.ref(0)
    index: cython.int
    for index in range(network.iterates.size()):
        nodes[index].load = iterates[index].residual
    run_v_cycle(network)
    alignment: float = 0
    for index in range(network.iterates.size()):
        alignment += nodes[index].motion.dot(iterates[index].residual)
    if not alignment > 1e-12 * network.energy:
        return False
    kept: float = alignment / network.alignment if network.alignment > 0 else 0
    network.alignment = alignment
    for index in range(network.iterates.size()):
        iterates[index].direction = nodes[index].motion + iterates[index].direction * kept
    return True


def _multiply(network: NetworkRef) -> float:
    """Set each `product` to the load that `direction` needs. Returns the sum of their products."""
    grid: GridRef = network.grids.ref(0)
    iterates: IterateRef = network.iterates.ref(0)
    index: cython.int
    for index in range(grid.nodes.size()):
        node: NodeRef = grid.nodes.ref(index)
        motion: Vec6 = iterates[index].direction
        iterates[index].product = load_of(cython.address(node.ground), motion)
        iterates[index].product += load_of(cython.address(node.mass), motion * network.shift)
    for index in range(grid.links.size()):
        link: LinkRef = grid.links.ref(index)
        stretch: Vec6 = iterates[link.a].direction - iterates[link.b].direction
        load: Vec6 = load_of(cython.address(link.spring), stretch)
        iterates[link.a].product += load
        iterates[link.b].product -= load
    curvature: float = 0
    for index in range(grid.nodes.size()):
        curvature += iterates[index].direction.dot(iterates[index].product)
    return curvature


def natural_frequency(world: WorldRef, cluster: ClusterRef) -> float:
    """In rad/s: that of a vibration in the shape of the motion found, by Rayleigh's quotient."""
    momentum: Vec6 = no_load()
    inertia: float = 0
    index: cython.int
    for index in range(cluster.pieces.size()):
        motion: Vec6 = cluster.network.iterates[index].motion
        own: Vec6 = load_of(cython.address(cluster.pieces.ref(index).mass), motion)
        momentum += own
        inertia += own.dot(motion)
    if cluster.anchor_bond < 0:  # the motion of the whole is no vibration
        inverse: PointSpring = inverted_spring(cluster.mass)
        inverse.point = splat3(0)
        inertia -= yield_to(cython.address(inverse), momentum).dot(momentum)
    return sqrt(youngs_modulus(world, cluster) * cluster.network.energy / max(inertia, 1e-300))


def youngs_modulus(world: WorldRef, cluster: ClusterRef) -> float:
    speed: float = SOUND_SPEED * world.meter
    return cluster.mass.stiffness / cluster.volume * (speed * speed)
