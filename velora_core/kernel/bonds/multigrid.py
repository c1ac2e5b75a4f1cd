"""An aggregation multigrid preconditioner for a network of rigid bodies and springs.

Each coarser grid takes groups of neighbouring nodes as rigid (after Vanek, Mandel and Brezina,
1996, without smoothing). A V-cycle with symmetric Gauss-Seidel sweeps then carries a load across
the whole network, in time that is linear in its size.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Float6, zero_float6
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.bonds.network_springs import (
    invert_spring,
    join_spring,
    motion_under,
    pull_of,
)
from cython.cimports.velora_core.kernel.state.networks import (
    GridRef,
    LinkRef,
    NetworkRef,
    NodeRef,
    NodeSpringsRef,
    SpringRef,
)
from cython.cimports.velora_core.kernel.tolerances.bonds import COARSE_STIFFNESS, STRONG_LINK

from velora_core.kernel.base import inline


def add_grid(network: NetworkRef, node_count: cython.int) -> GridRef:
    """With no springs yet. Put its links in `network.unsorted`."""
    if network.grid_count == network.grids.size():
        network.grids.add()
    grid: GridRef = network.grids.ref(network.grid_count)
    network.grid_count += 1
    grid.nodes.resize(node_count)
    grid.springs.clear()
    grid.springs.resize(node_count)
    grid.links.clear()
    network.unsorted.clear()
    return grid


def build_grids(network: NetworkRef) -> cython.void:
    """Complete the finest grid, and add the coarser ones."""
    _take_links(network, network.grids.ref(0))
    while network.grids[network.grid_count - 1].links.size() > 0:
        group_count: cython.int = _group_nodes(network.grids.ref(network.grid_count - 1))
        coarse: GridRef = add_grid(network, group_count)
        fine: GridRef = coarse - 1
        index: cython.int
        for index in range(fine.nodes.size()):
            if fine.nodes[index].parent >= 0:
                own: NodeSpringsRef = fine.springs.ref(index)
                group: NodeSpringsRef = coarse.springs.ref(fine.nodes[index].parent)
                join_spring(cython.address(group.mass), cython.address(own.mass), 1)
                join_spring(
                    cython.address(group.ground), cython.address(own.ground), COARSE_STIFFNESS
                )
        for index in range(fine.links.size()):
            a: cython.int = fine.nodes[fine.links[index].a].parent
            b: cython.int = fine.nodes[fine.links[index].b].parent
            if a != b:
                link: LinkRef = network.unsorted.add()
                link.a, link.b = min(a, b), max(a, b)
                spring: SpringRef = cython.address(fine.links.ref(index).spring)
                join_spring(cython.address(link.spring), spring, COARSE_STIFFNESS)
        _take_links(network, coarse)
    network.shift = -1


def _take_links(network: NetworkRef, grid: GridRef) -> cython.void:
    """Sort `network.unsorted` into the grid, merging the links that join the same nodes."""
    index: cython.int
    entry: cython.int
    network.keys.resize(network.unsorted.size())
    for index in range(network.unsorted.size()):
        network.keys[index] = network.unsorted[index].a
    group_by_key(cython.address(network.keys), 1, grid.nodes.size(), cython.address(network.groups))
    network.places.fill(grid.nodes.size(), -1)
    for index in range(grid.nodes.size()):
        node: NodeRef = grid.nodes.ref(index)
        node.first_link, node.parent, node.strongest = grid.links.size(), -1, -1
        grid.springs[index].diagonal = grid.springs[index].ground
        for entry in range(network.groups.start[index], network.groups.start[index + 1]):
            link: LinkRef = network.unsorted.ref(network.groups.items[entry])
            if network.places[link.b] >= node.first_link:
                same: LinkRef = grid.links.ref(network.places[link.b])
                join_spring(cython.address(same.spring), cython.address(link.spring), 1)
            else:
                network.places[link.b] = grid.links.size()
                grid.links.append(link[0])
        node.end_link = grid.links.size()
    for index in range(grid.links.size()):
        _attach(grid, grid.links[index].a, index)
        _attach(grid, grid.links[index].b, index)


@inline
def _attach(grid: GridRef, index: cython.int, link: cython.int) -> cython.void:
    spring: SpringRef = cython.address(grid.links.ref(link).spring)
    join_spring(cython.address(grid.springs.ref(index).diagonal), spring, 1)
    node: NodeRef = grid.nodes.ref(index)
    if node.strongest < 0 or spring.stiffness > grid.links[node.strongest].spring.stiffness:
        node.strongest = link


def _group_nodes(grid: GridRef) -> cython.int:
    """Give each linked node a parent, which it shares with another. Returns how many there are."""
    count: cython.int = 0
    index: cython.int
    entry: cython.int
    node: NodeRef
    link: LinkRef
    for index in range(grid.nodes.size()):
        node = grid.nodes.ref(index)
        if node.parent >= 0 or node.strongest < 0:
            continue
        least: float = STRONG_LINK * grid.links[node.strongest].spring.stiffness
        for entry in range(node.first_link, node.end_link):
            link = grid.links.ref(entry)
            if grid.nodes[link.b].parent < 0 and link.spring.stiffness >= least:
                grid.nodes[link.b].parent = node.parent = count
        if node.parent >= 0:
            count += 1
    for index in range(grid.nodes.size()):
        node = grid.nodes.ref(index)
        if node.parent < 0 and node.strongest >= 0:
            link = grid.links.ref(node.strongest)
            other: NodeRef = grid.nodes.ref(link.a + link.b - index)
            if other.parent < 0:
                other.parent = count
                count += 1
            node.parent = other.parent
    return count


def set_shift(network: NetworkRef, shift: float) -> cython.void:
    """Invert the diagonal blocks of stiffness + `shift` * mass."""
    level: cython.int
    index: cython.int
    for level in range(network.grid_count if shift != network.shift else 0):
        grid: GridRef = network.grids.ref(level)
        for index in range(grid.nodes.size()):
            block: SpringRef = cython.address(grid.nodes.ref(index).inverse)
            block[0] = grid.springs[index].diagonal
            join_spring(block, cython.address(grid.springs.ref(index).mass), shift)
            invert_spring(block)
    network.shift = shift


def run_v_cycle(network: NetworkRef) -> cython.void:
    """Estimate the motions of the finest nodes from their loads, which are overwritten."""
    level: cython.int
    last: cython.int = network.grid_count - 1
    for level in range(last):
        _sweep_forward(network.grids.ref(level))
        _restrict(network.grids.ref(level), network.grids.ref(level + 1))
    _sweep_backward(network.grids.ref(last))
    for level in range(last - 1, -1, -1):
        _correct(network.grids.ref(level), network.grids.ref(level + 1))
        _sweep_backward(network.grids.ref(level))


def _sweep_forward(grid: GridRef) -> cython.void:
    """From no motion. Each node's load is left with the pull of the nodes before it added."""
    nodes: NodeRef = grid.nodes.ref(0)
    links: LinkRef = grid.links.ref(0)
    index: cython.int
    entry: cython.int
    for index in range(grid.nodes.size()):
        node: NodeRef = nodes + index
        node.motion = motion_under(node, node.load)
        for entry in range(node.first_link, node.end_link):
            later: NodeRef = nodes + links[entry].b
            later.load += pull_of(cython.address(links[entry].spring), node, later)


def _restrict(grid: GridRef, coarse: GridRef) -> cython.void:
    """Load the coarse grid with the forward sweep's residual: the pull of the later nodes."""
    nodes: NodeRef = grid.nodes.ref(0)
    links: LinkRef = grid.links.ref(0)
    groups: NodeRef = coarse.nodes.ref(0)
    index: cython.int
    for index in range(coarse.nodes.size()):
        groups[index].load = zero_float6()
    for index in range(grid.links.size()):
        group: NodeRef = groups + nodes[links[index].a].parent
        group.load += pull_of(cython.address(links[index].spring), nodes + links[index].b, group)


def _correct(grid: GridRef, coarse: GridRef) -> cython.void:
    """Add the pull of the coarse grid's motion. The backward sweep needs no more of it."""
    nodes: NodeRef = grid.nodes.ref(0)
    links: LinkRef = grid.links.ref(0)
    groups: NodeRef = coarse.nodes.ref(0)
    index: cython.int
    for index in range(grid.links.size()):
        group: NodeRef = groups + nodes[links[index].a].parent
        later: NodeRef = nodes + links[index].b
        later.load += pull_of(cython.address(links[index].spring), group, later)


def _sweep_backward(grid: GridRef) -> cython.void:
    nodes: NodeRef = grid.nodes.ref(0)
    links: LinkRef = grid.links.ref(0)
    index: cython.int
    entry: cython.int
    for index in range(grid.nodes.size() - 1, -1, -1):
        node: NodeRef = nodes + index
        load: Float6 = node.load
        for entry in range(node.first_link, node.end_link):
            load += pull_of(cython.address(links[entry].spring), nodes + links[entry].b, node)
        node.motion = motion_under(node, load)
