"""Solves for a network's motion by conjugate gradients, with a V-cycle as the preconditioner.

Sums are made part by part, so that they do not depend on the number of threads.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Float3,
    Float6,
    Vec3,
    Vec6,
    float3,
    splat3,
    vec6,
)
from cython.cimports.velora_core.kernel.bonds.network_springs import load_on, motion_at, tension_of
from cython.cimports.velora_core.kernel.bonds.v_cycle import (
    first_link_of,
    for_border,
    for_nodes,
    for_parts,
    run_v_cycle,
)
from cython.cimports.velora_core.kernel.state.networks import (
    GridRef,
    IterateRef,
    LinkRef,
    NetworkRef,
    NodeRef,
    SpringRef,
)
from cython.cimports.velora_core.kernel.tolerances.bonds import ROUNDING_ENERGY

from velora_core.kernel.base import inline


def refine(network: NetworkRef, error: float, limit: cython.int) -> cython.void:
    """Iterate until two iterations in a row have changed the motion by less than `error`.

    The error is relative, in the energy norm. `network.factor` passes the method's beta, and then
    its alpha, to the tasks.
    """
    last_increase: float = network.energy
    _iteration: cython.int
    for _iteration in range(limit):
        run_v_cycle(network)
        network.results.fill(network.grid.part_count + 1, 0)
        for_nodes(network, _rho_task)
        rho: float = _sum_results(network)
        if not rho > ROUNDING_ENERGY * network.energy:
            break
        network.factor = rho / network.rho if network.rho > 0 else 0
        network.rho = rho
        network.factor = rho / _multiply(network)
        if not 0 < network.factor < 1e30:
            break
        for_nodes(network, _advance_task)
        increase: float = network.factor * rho
        network.energy += increase
        if increase + last_increase <= error * error * network.energy:
            break
        last_increase = increase
    _store_motions(network)


def _sum_results(network: NetworkRef) -> float:
    total: float = 0
    result: float
    for result in network.results:
        total += result
    return total * network.unit * network.unit


def _rho_task(
    network: NetworkRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """The result is the dot product of the residual and the preconditioned residual."""
    grid: GridRef = network.grid
    part: cython.int
    index: cython.int
    for part in range(first, end):
        products: Float3 = float3(splat3(0))
        for index in range(grid.starts[part], grid.starts[part + 1]):
            products += grid.nodes[index].motion.products(network.iterates[index].residual)
        network.results[part] = products.sum()


def _multiply(network: NetworkRef) -> float:
    """Set each `direction`, and `product` to the load that it needs. Returns their dot product."""
    for_parts(network, _multiply_task)
    for_border(network, _multiply_task)
    products: Float3 = float3(splat3(0))
    index: cython.int
    for index in network.grid.border_links:
        products += _stretch(
            network.grid.nodes.ref(0), network.iterates.ref(0), network.grid.links.ref(index)
        )
    network.results[network.grid.part_count] += products.sum()
    return _sum_results(network)


def _multiply_task(
    network: NetworkRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """The new direction is the preconditioned residual plus beta times the last direction."""
    grid: GridRef = network.grid
    nodes: NodeRef = grid.nodes.ref(0)
    links: LinkRef = grid.links.ref(0)
    iterates: IterateRef = network.iterates.ref(0)
    beta: cython.float = network.factor
    part: cython.int
    index: cython.int
    for part in range(first, end):
        end_node: cython.int = grid.starts[part + 1]
        products: Float3 = float3(splat3(0))
        for index in range(grid.starts[part], end_node):
            iterates[index].direction = nodes[index].motion + iterates[index].direction * beta
            spring: SpringRef = cython.address(iterates[index].own)
            stretch: Float6 = motion_at(spring, nodes + index, iterates[index].direction)
            load: Float6 = tension_of(spring, stretch)
            products += stretch.products(load)
            iterates[index].product = load_on(nodes + index, spring, load)
        for index in range(first_link_of(grid, part), first_link_of(grid, part + 1)):
            if links[index].b < end_node:
                products += _stretch(nodes, iterates, links + index)
        network.results[part] = products.sum()


@inline
def _stretch(nodes: NodeRef, iterates: IterateRef, link: LinkRef) -> Float3:
    """Add a link's load to its nodes' products. Returns its terms of the dot product."""
    spring: SpringRef = cython.address(link.spring)
    stretch: Float6 = motion_at(spring, nodes + link.a, iterates[link.a].direction)
    stretch -= motion_at(spring, nodes + link.b, iterates[link.b].direction)
    load: Float6 = tension_of(spring, stretch)
    iterates[link.a].product += load_on(nodes + link.a, spring, load)
    iterates[link.b].product -= load_on(nodes + link.b, spring, load)
    return stretch.products(load)


def _advance_task(
    network: NetworkRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """Move by alpha times the direction, and load the nodes for the next V-cycle."""
    alpha: cython.float = network.factor
    index: cython.int
    for index in range(network.grid.starts[first], network.grid.starts[end]):
        it: IterateRef = network.iterates.ref(index)
        it.motion += it.direction * alpha
        it.residual -= it.product * alpha
        network.grid.nodes[index].load = it.residual


def _store_motions(network: NetworkRef) -> cython.void:
    grid: GridRef = network.grids.ref(0)
    piece: cython.int
    for piece in range(grid.node_of.size()):
        node: NodeRef = grid.nodes.ref(grid.node_of[piece])
        it: IterateRef = network.iterates.ref(grid.node_of[piece])
        turn: Vec3 = it.motion.angular.unpack()
        motion: Vec6 = vec6(
            it.motion.linear.unpack() - turn.cross(node.inverse.point.unpack()), turn
        )
        network.motions[piece] = motion * network.unit
        node.load = it.residual  # for a further `refine`
