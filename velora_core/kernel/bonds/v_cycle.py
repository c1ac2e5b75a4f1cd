"""The multigrid V-cycle, with symmetric Gauss-Seidel sweeps.

It carries a load across the whole network, in time that is linear in its size. A task's items are
a grid's parts, and the border counts as one more.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Float6, zero_float6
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
    NetworkTask,
    NodeRef,
    SpringRef,
    parallel_for_network,
)

from velora_core.kernel.base import inline


@inline
def for_parts(network: NetworkRef, task: NetworkTask) -> cython.void:
    """Run a task on the parts of `network.grid`, and not on its border."""
    parallel_for_network(network.pool, task, network, 0, network.grid.part_count, 1)


@inline
def for_border(network: NetworkRef, task: NetworkTask) -> cython.void:
    if network.grid.part_count > 1:
        task(network, network.grid.part_count, network.grid.part_count + 1, 0)


@inline
def for_nodes(network: NetworkRef, task: NetworkTask) -> cython.void:
    for_parts(network, task)
    for_border(network, task)


@inline
def first_link_of(grid: GridRef, part: cython.int) -> cython.int:
    return grid.nodes[grid.starts[part] - 1].end_link if grid.starts[part] > 0 else 0


def set_shift(network: NetworkRef, shift: float) -> cython.void:
    """Invert the diagonal blocks of stiffness + `shift` * mass."""
    level: cython.int
    if shift != network.shift:
        network.shift = shift
        for level in range(network.grid_count):
            network.grid = network.grids.ref(level)
            for_nodes(network, _invert_task)


def _invert_task(
    network: NetworkRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    grid: GridRef = network.grid
    index: cython.int
    for index in range(grid.starts[first], grid.starts[end]):
        block: SpringRef = cython.address(grid.nodes.ref(index).inverse)
        block[0] = grid.springs[index].diagonal
        join_spring(block, cython.address(grid.springs.ref(index).mass), network.shift)
        invert_spring(block)


def run_v_cycle(network: NetworkRef) -> cython.void:
    """Estimate the motions of the finest nodes from their loads, which are overwritten."""
    last: GridRef = network.grids.ref(network.grid_count - 1)
    network.grid = network.grids.ref(0)
    while network.grid != last:
        _sweep_forward(network)
        _restrict(network)
        network.grid += 1
    for_nodes(network, _backward_task)
    while network.grid != network.grids.ref(0):
        network.grid -= 1
        _correct(network)
        for_border(network, _backward_task)
        for_parts(network, _backward_task)


def _sweep_forward(network: NetworkRef) -> cython.void:
    """Starts from zero motion, and adds the pull of the earlier nodes to each node's load."""
    for_parts(network, _forward_task)
    nodes: NodeRef = network.grid.nodes.ref(0)
    index: cython.int
    for index in network.grid.border_links:
        link: LinkRef = network.grid.links.ref(index)
        nodes[link.b].load += pull_of(cython.address(link.spring), nodes + link.a, nodes + link.b)
    for_border(network, _forward_task)


def _forward_task(
    network: NetworkRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    nodes: NodeRef = network.grid.nodes.ref(0)
    links: LinkRef = network.grid.links.ref(0)
    end_node: cython.int = network.grid.starts[end]
    index: cython.int
    entry: cython.int
    for index in range(network.grid.starts[first], end_node):
        node: NodeRef = nodes + index
        node.motion = motion_under(node, node.load)
        for entry in range(node.first_link, node.end_link):
            if links[entry].b < end_node:
                later: NodeRef = nodes + links[entry].b
                later.load += pull_of(cython.address(links[entry].spring), node, later)


def _restrict(network: NetworkRef) -> cython.void:
    """Load the coarser grid with the forward sweep's residual."""
    grid: GridRef = network.grid
    groups: NodeRef = (grid + 1).nodes.ref(0)
    grid.pulls.resize(grid.nodes.size())
    for_nodes(network, _restrict_task)
    index: cython.int
    for index in range((grid + 1).nodes.size()):
        groups[index].load = zero_float6()
    for index in range(grid.nodes.size()):
        if grid.nodes[index].parent >= 0:
            groups[grid.nodes[index].parent].load += grid.pulls[index]


def _restrict_task(
    network: NetworkRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """A node's residual is the pull of the later nodes. It is taken about its group's centre."""
    grid: GridRef = network.grid
    nodes: NodeRef = grid.nodes.ref(0)
    links: LinkRef = grid.links.ref(0)
    groups: NodeRef = (grid + 1).nodes.ref(0)
    index: cython.int
    for index in range(grid.starts[first], grid.starts[end]):
        grid.pulls[index] = zero_float6()
    for index in range(first_link_of(grid, first), first_link_of(grid, end)):
        link: LinkRef = links + index
        group: NodeRef = groups + nodes[link.a].parent
        grid.pulls[link.a] += pull_of(cython.address(link.spring), nodes + link.b, group)


def _correct(network: NetworkRef) -> cython.void:
    """Add the pull of the coarser grid's motion. The backward sweep needs no more of it."""
    for_parts(network, _correct_task)
    index: cython.int
    for index in network.grid.border_links:
        _correct_by(network.grid, network.grid.links.ref(index))
    for_border(network, _correct_task)


def _correct_task(
    network: NetworkRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    grid: GridRef = network.grid
    end_node: cython.int = grid.starts[end]
    index: cython.int
    for index in range(first_link_of(grid, first), first_link_of(grid, end)):
        if grid.links[index].b < end_node:
            _correct_by(grid, grid.links.ref(index))


@inline
def _correct_by(grid: GridRef, link: LinkRef) -> cython.void:
    group: NodeRef = (grid + 1).nodes.ref(grid.nodes[link.a].parent)
    later: NodeRef = grid.nodes.ref(link.b)
    later.load += pull_of(cython.address(link.spring), group, later)


def _backward_task(
    network: NetworkRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    nodes: NodeRef = network.grid.nodes.ref(0)
    links: LinkRef = network.grid.links.ref(0)
    index: cython.int
    entry: cython.int
    for index in range(network.grid.starts[end] - 1, network.grid.starts[first] - 1, -1):
        node: NodeRef = nodes + index
        load: Float6 = node.load
        for entry in range(node.first_link, node.end_link):
            load += pull_of(cython.address(links[entry].spring), nodes + links[entry].b, node)
        node.motion = motion_under(node, load)
