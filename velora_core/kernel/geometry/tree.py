"""A bounding-volume tree over boxes, for the triangles of a mesh and the colliders of a world."""

import cython
from cython.cimports.velora_core.kernel.algebra import Box, IntsRef, Vec3, empty_box
from cython.cimports.velora_core.kernel.geometry.types import (
    NodeStack,
    TreeItem,
    TreeItemRef,
    TreeNodeRef,
    TreeRef,
)


def build_tree(tree: TreeRef) -> cython.void:
    """Build the nodes over `tree.items`, which are reordered."""
    tree.nodes.clear()
    tree.leaf_of.resize(tree.items.size())
    if tree.items.size() > 0:
        tree.nodes.add().parent = -1
        _split(tree, 0, 0, tree.items.size(), 0)


def _split(
    tree: TreeRef, index: cython.int, first: cython.int, end: cython.int, depth: cython.int
) -> cython.void:
    box: Box = empty_box()
    item: cython.int
    if end - first <= 4:
        for item in range(first, end):
            box = box.joined(tree.items[item].box)
            tree.leaf_of[item] = index
        tree.nodes[index].first = first
        tree.nodes[index].count = end - first
    else:
        # Past this depth the items are simply halved, which bounds the stack of a query.
        middle: cython.int = _partition(tree, first, end) if depth < 56 else first
        if middle in (first, end):
            middle = (first + end) // 2
        child: cython.int = tree.nodes.size()
        tree.nodes.add().parent = index
        tree.nodes.add().parent = index
        tree.nodes[index].first = child
        _split(tree, child, first, middle, depth + 1)
        _split(tree, child + 1, middle, end, depth + 1)
        box = tree.nodes[child].box.joined(tree.nodes[child + 1].box)
    tree.nodes[index].box = box


def _partition(tree: TreeRef, first: cython.int, end: cython.int) -> cython.int:
    """Divide the items at the middle of their centres' longest extent."""
    items: TreeItemRef = tree.items.ref(0)
    centers: Box = empty_box()
    item: cython.int
    for item in range(first, end):
        centers = centers.including(items[item].box.center())
    axis: cython.int = centers.size().longest_axis()
    middle: Vec3 = centers.center()
    cut: cython.int = first
    for item in range(first, end):
        if items[item].box.center().at(axis) < middle.at(axis):
            held: TreeItem = items[item]
            items[item] = items[cut]
            items[cut] = held
            cut += 1
    return cut


def move_item(tree: TreeRef, item: cython.int, box: Box) -> cython.void:
    """Give an item a new box. Its ancestors only grow, so the tree wears until it is rebuilt."""
    tree.items[item].box = box
    index: cython.int = tree.leaf_of[item]
    while index >= 0 and not tree.nodes[index].box.contains(box):
        tree.nodes[index].box = tree.nodes[index].box.joined(box)
        index = tree.nodes[index].parent


def find_overlaps(tree: TreeRef, box: Box, found: IntsRef) -> cython.void:
    """Append the id of every item that overlaps `box`."""
    if tree.nodes.size() == 0:
        return
    stack: NodeStack
    stack.nodes[0] = 0
    height: cython.int = 1
    item: cython.int
    while height > 0:
        height -= 1
        node: TreeNodeRef = tree.nodes.ref(stack.nodes[height])
        if node.count == 0:
            stack.nodes[height] = node.first + 1
            height += tree.nodes[node.first + 1].box.overlaps(box)
            stack.nodes[height] = node.first
            height += tree.nodes[node.first].box.overlaps(box)
        for item in range(node.first, node.first + node.count):
            if tree.items[item].box.overlaps(box):
                found.append(tree.items[item].id)
