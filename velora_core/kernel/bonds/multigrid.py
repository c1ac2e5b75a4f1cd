"""Builds the grids of an aggregation multigrid preconditioner for a network of rigid bodies.

Each coarser grid takes groups of neighbouring nodes as rigid (after Vanek, Mandel and Brezina,
1996, without smoothing). v_cycle.py applies it.
"""

import cython
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.bonds.network_springs import (
    join_spring,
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
from cython.cimports.velora_core.kernel.tuning import MAX_PARTS, PART_NODES

from velora_core.kernel.base import inline


def add_grid(network: NetworkRef, node_count: cython.int) -> GridRef:
    """Append a grid with no springs. The caller then puts its links in `network.unsorted`."""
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
    _sort_links(network, network.grids.ref(0))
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
        _sort_links(network, coarse)
        for index in range(fine.nodes.size() if coarse.part_count > 1 else 0):
            if fine.nodes[index].parent >= 0:
                fine.nodes[index].parent = coarse.node_of[fine.nodes[index].parent]
    network.shift = -1


def _number_nodes(network: NetworkRef, grid: GridRef) -> cython.void:
    """Divide the nodes into parts and a border, and renumber those of `network.unsorted`.

    Parts are runs of the given order, in which neighbours are mostly near. Their number depends on
    the size alone, so that the result does not depend on the number of threads.
    """
    count: cython.int = grid.nodes.size()
    grid.part_count = 1
    while grid.part_count < MAX_PARTS and 2 * grid.part_count * PART_NODES <= count:
        grid.part_count *= 2
    grid.node_of.resize(count)
    index: cython.int
    if grid.part_count == 1:
        grid.starts.fill(3, count)
        grid.starts[0] = 0
        for index in range(count):
            grid.node_of[index] = index
        return
    part_size: cython.int = count // grid.part_count + 1
    network.keys.resize(count)
    for index in range(count):
        network.keys[index] = index // part_size
    link: LinkRef
    for index in range(network.unsorted.size()):
        link = network.unsorted.ref(index)
        if link.a // part_size != link.b // part_size:
            network.keys[link.b] = grid.part_count
    group_by_key(
        cython.address(network.keys), 1, grid.part_count + 1, cython.address(network.groups)
    )
    grid.starts = network.groups.start
    network.unsorted_springs = grid.springs
    for index in range(count):
        grid.node_of[network.groups.items[index]] = index
        grid.springs[index] = network.unsorted_springs[network.groups.items[index]]
    for index in range(network.unsorted.size()):
        link = network.unsorted.ref(index)
        a: cython.int = grid.node_of[link.a]
        b: cython.int = grid.node_of[link.b]
        link.a, link.b = min(a, b), max(a, b)


def _sort_links(network: NetworkRef, grid: GridRef) -> cython.void:
    """Sort `network.unsorted` into the grid, merging the links that join the same nodes."""
    index: cython.int
    entry: cython.int
    _number_nodes(network, grid)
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
    grid.border_links.clear()
    for index in range(grid.links.size()):
        _attach(grid, grid.links[index].a, index)
        _attach(grid, grid.links[index].b, index)
        if grid.links[index].a < grid.starts[grid.part_count] <= grid.links[index].b:
            grid.border_links.append(index)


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
