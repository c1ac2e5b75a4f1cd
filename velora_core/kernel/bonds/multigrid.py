"""An aggregation multigrid preconditioner for a network of rigid bodies and springs.

Each coarser grid takes groups of neighbouring nodes as rigid (after Vanek, Mandel and Brezina,
1996, without smoothing). A V-cycle with symmetric Gauss-Seidel sweeps then carries a load across
the whole network, in time that is linear in its size.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec6
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.bonds.springs import (
    add_spring,
    inverted_spring,
    load_of,
    no_load,
    yield_to,
)
from cython.cimports.velora_core.kernel.state.bonds import (
    GridRef,
    LinkRef,
    NetworkRef,
    NodeRef,
    PointSpring,
    PointSpringRef,
)
from cython.cimports.velora_core.kernel.tolerances.bonds import COARSE_STIFFNESS, STRONG_LINK

from velora_core.kernel.base import inline


def build_grids(network: NetworkRef) -> cython.void:
    """Complete the finest grid from `network.unsorted`, and add the coarser ones."""
    _take_links(network, network.grids.ref(0))
    while network.grids[network.grids.size() - 1].links.size() > 0:
        coarse: GridRef = network.grids.add()
        fine: GridRef = coarse - 1
        coarse.nodes.resize(_group_nodes(fine))
        network.unsorted.clear()
        index: cython.int
        for index in range(fine.nodes.size()):
            node: NodeRef = fine.nodes.ref(index)
            if node.parent >= 0:
                parent: NodeRef = coarse.nodes.ref(node.parent)
                add_spring(cython.address(parent.mass), cython.address(node.mass), 1)
                add_spring(
                    cython.address(parent.ground), cython.address(node.ground), COARSE_STIFFNESS
                )
        for index in range(fine.links.size()):
            a: cython.int = fine.nodes[fine.links[index].a].parent
            b: cython.int = fine.nodes[fine.links[index].b].parent
            if a != b:
                link: LinkRef = network.unsorted.add()
                link.a, link.b = min(a, b), max(a, b)
                spring: PointSpringRef = cython.address(fine.links.ref(index).spring)
                add_spring(cython.address(link.spring), spring, COARSE_STIFFNESS)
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
        node.first_link, node.diagonal = grid.links.size(), node.ground
        node.parent = node.strongest = -1
        for entry in range(network.groups.start[index], network.groups.start[index + 1]):
            link: LinkRef = network.unsorted.ref(network.groups.items[entry])
            if network.places[link.b] >= node.first_link:
                same: LinkRef = grid.links.ref(network.places[link.b])
                add_spring(cython.address(same.spring), cython.address(link.spring), 1)
            else:
                network.places[link.b] = grid.links.size()
                grid.links.append(link[0])
        node.end_link = grid.links.size()
    for index in range(grid.links.size()):
        _attach(grid, grid.nodes.ref(grid.links[index].a), index)
        _attach(grid, grid.nodes.ref(grid.links[index].b), index)


def _attach(grid: GridRef, node: NodeRef, link: cython.int) -> cython.void:
    spring: PointSpringRef = cython.address(grid.links.ref(link).spring)
    add_spring(cython.address(node.diagonal), spring, 1)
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
    for level in range(network.grids.size() if shift != network.shift else 0):
        for index in range(network.grids[level].nodes.size()):
            node: NodeRef = network.grids[level].nodes.ref(index)
            block: PointSpring = node.diagonal
            add_spring(cython.address(block), cython.address(node.mass), shift)
            node.inverse = inverted_spring(block)
    network.shift = shift


def run_v_cycle(network: NetworkRef) -> cython.void:
    """Estimate the motions of the finest nodes from their loads, which are overwritten."""
    level: cython.int
    last: cython.int = network.grids.size() - 1
    for level in range(last):
        _descend(network.grids.ref(level), network.grids.ref(level + 1))
    _sweep_backward(network.grids.ref(last))
    for level in range(last - 1, -1, -1):
        _correct(network.grids.ref(level), network.grids.ref(level + 1))
        _sweep_backward(network.grids.ref(level))


def _descend(grid: GridRef, coarse: GridRef) -> cython.void:
    """Sweep forward from no motion, and load the coarse grid with the residual.

    Each node's load is left with the pull of the nodes before it added.
    """
    nodes: NodeRef = grid.nodes.ref(0)
    link: LinkRef
    index: cython.int
    entry: cython.int
    for index in range(grid.nodes.size()):
        motion: Vec6 = yield_to(cython.address(nodes[index].inverse), nodes[index].load)
        nodes[index].motion = motion
        for entry in range(nodes[index].first_link, nodes[index].end_link):
            link = grid.links.ref(entry)
            nodes[link.b].load += load_of(cython.address(link.spring), motion)
    for index in range(coarse.nodes.size()):
        coarse.nodes[index].load = no_load()
    for index in range(grid.nodes.size()):
        if nodes[index].parent >= 0:
            coarse.nodes[nodes[index].parent].load += _pull_of_later_nodes(grid, nodes + index)


@inline
def _pull_of_later_nodes(grid: GridRef, node: NodeRef) -> Vec6:
    pull: Vec6 = no_load()
    entry: cython.int
    for entry in range(node.first_link, node.end_link):
        link: LinkRef = grid.links.ref(entry)
        pull += load_of(cython.address(link.spring), grid.nodes[link.b].motion)
    return pull


def _correct(grid: GridRef, coarse: GridRef) -> cython.void:
    """Add the pull of the coarse grid's motion. The backward sweep needs no more of it."""
    entry: cython.int
    for entry in range(grid.links.size()):
        link: LinkRef = grid.links.ref(entry)
        motion: Vec6 = coarse.nodes[grid.nodes[link.a].parent].motion
        grid.nodes[link.b].load += load_of(cython.address(link.spring), motion)


def _sweep_backward(grid: GridRef) -> cython.void:
    index: cython.int
    for index in range(grid.nodes.size() - 1, -1, -1):
        node: NodeRef = grid.nodes.ref(index)
        load: Vec6 = node.load + _pull_of_later_nodes(grid, node)
        node.motion = yield_to(cython.address(node.inverse), load)
