"""A bounding-volume tree over boxes, for the triangles of a mesh and the colliders of a world."""

import cython
from cython.cimports.velora_core.kernel.algebra import Box, IntsRef, Vec3, empty_box, vec3
from cython.cimports.velora_core.kernel.geometry.types import (
    NodeStack,
    TreeItem,
    TreeItemRef,
    TreeNodeRef,
    TreeRef,
    WalkRef,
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
    index: cython.int = tree.leaf_of[item] if item < tree.leaf_of.size() else -1
    while index >= 0 and not tree.nodes[index].box.contains(box):
        tree.nodes[index].box = tree.nodes[index].box.joined(box)
        index = tree.nodes[index].parent


def find_overlaps(tree: TreeRef, box: Box, found: IntsRef) -> cython.void:
    """Append the id of every item that overlaps `box`."""
    item: cython.int
    for item in range(tree.leaf_of.size(), tree.items.size()):
        if tree.items[item].box.overlaps(box):
            found.append(tree.items[item].id)
    stack: NodeStack
    stack.nodes[0] = 0
    height: cython.int = tree.nodes.size() > 0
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


def start_walk(walk: WalkRef, tree: TreeRef, box: Box, direction: Vec3) -> cython.void:
    """Get ready to list the items that `box` meets as it moves along `direction`."""
    # The padding keeps a ray that runs exactly along a side, or ends exactly on one.
    box = box.padded(1e-12 * (1 + box.low.length() + box.high.length()))
    walk.tree, walk.low, walk.high = tree, box.low, box.high
    walk.slowness = vec3(_inverse(direction.x), _inverse(direction.y), _inverse(direction.z))
    walk.nodes[0], walk.entries[0] = 0, 0
    walk.height = tree.nodes.size() > 0
    walk.item, walk.end = tree.leaf_of.size(), tree.items.size()


def _inverse(value: float) -> float:
    return 1 / value if abs(value) > 1e-150 else 1e150


def _meets(walk: WalkRef, box: Box, limit: float) -> cython.bint:
    first: Vec3 = (box.low - walk.high).times(walk.slowness)
    second: Vec3 = (box.high - walk.low).times(walk.slowness)
    near: Vec3 = first.lower(second)
    far: Vec3 = first.upper(second)
    walk.entry = max(max(near.x, near.y), max(near.z, 0.0))
    walk.exit = min(min(far.x, far.y), min(far.z, limit)) * (1 + 1e-12)
    return walk.entry <= walk.exit


def next_item(walk: WalkRef, limit: float) -> cython.int:
    """The id of another item met within `limit`, roughly the nearest first, or -1 at the end."""
    nodes: TreeNodeRef = walk.tree.nodes.ref(0)
    while True:
        while walk.item < walk.end:
            item: TreeItemRef = walk.tree.items.ref(walk.item)
            walk.item += 1
            if _meets(walk, item.box, limit) and item.id >= 0:
                return item.id
        if walk.height == 0:
            return -1
        walk.height -= 1
        if walk.entries[walk.height] > limit * (1 + 1e-12):
            continue
        index: cython.int = walk.nodes[walk.height]
        while index >= 0 and nodes[index].count == 0:
            child: cython.int = nodes[index].first
            meets_first: cython.bint = _meets(walk, nodes[child].box, limit)
            first_entry: float = walk.entry
            if not _meets(walk, nodes[child + 1].box, limit):
                index = child if meets_first else -1
            elif meets_first:
                swapped: cython.int = walk.entry < first_entry
                index = child + swapped
                walk.nodes[walk.height] = child + 1 - swapped
                walk.entries[walk.height] = max(first_entry, walk.entry)
                walk.height += 1
            else:
                index = child + 1
        if index >= 0:
            walk.item, walk.end = nodes[index].first, nodes[index].first + nodes[index].count
