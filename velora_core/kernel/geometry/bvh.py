"""A bounding volume hierarchy (BVH) of AABBs, for a mesh's triangles and a world's colliders."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, IntsRef, Vec3, empty_aabb, vec3
from cython.cimports.velora_core.kernel.geometry.types import (
    BVHCastRef,
    BVHItem,
    BVHItemRef,
    BVHNodeRef,
    BVHRef,
    NodeStack,
)
from cython.cimports.velora_core.kernel.tuning import BVH_LEAF_ITEMS


def build_bvh(bvh: BVHRef) -> cython.void:
    """Build the nodes over `bvh.items`, which are reordered."""
    bvh.nodes.clear()
    bvh.leaf_of.resize(bvh.items.size())
    if bvh.items.size() > 0:
        bvh.nodes.add().parent = -1
        _split(bvh, 0, 0, bvh.items.size(), 0)


def _split(
    bvh: BVHRef, index: cython.int, first: cython.int, end: cython.int, depth: cython.int
) -> cython.void:
    aabb: AABB = empty_aabb()
    item: cython.int
    if end - first <= BVH_LEAF_ITEMS:
        for item in range(first, end):
            aabb = aabb.merged(bvh.items[item].aabb)
            bvh.leaf_of[item] = index
        bvh.nodes[index].first = first
        bvh.nodes[index].count = end - first
    else:
        # Past this depth the items are simply halved, which bounds the stack of a query.
        middle: cython.int = _partition(bvh, first, end) if depth < 56 else first
        if middle in (first, end):
            middle = (first + end) // 2
        child: cython.int = bvh.nodes.size()
        bvh.nodes.add().parent = index
        bvh.nodes.add().parent = index
        bvh.nodes[index].first = child
        _split(bvh, child, first, middle, depth + 1)
        _split(bvh, child + 1, middle, end, depth + 1)
        aabb = bvh.nodes[child].aabb.merged(bvh.nodes[child + 1].aabb)
    bvh.nodes[index].aabb = aabb


def _partition(bvh: BVHRef, first: cython.int, end: cython.int) -> cython.int:
    """Divide the items at the middle of their centres' longest extent."""
    items: BVHItemRef = bvh.items.ref(0)
    centers: AABB = empty_aabb()
    item: cython.int
    for item in range(first, end):
        centers = centers.including(items[item].aabb.center())
    axis: cython.int = centers.size().longest_axis()
    middle: Vec3 = centers.center()
    cut: cython.int = first
    for item in range(first, end):
        if items[item].aabb.center().at(axis) < middle.at(axis):
            swapped_item: BVHItem = items[item]
            items[item] = items[cut]
            items[cut] = swapped_item
            cut += 1
    return cut


def move_item(bvh: BVHRef, item: cython.int, aabb: AABB) -> cython.void:
    """Give an item a new AABB. Its ancestors only grow, so the BVH degrades until it is rebuilt."""
    bvh.items[item].aabb = aabb
    index: cython.int = bvh.leaf_of[item] if item < bvh.leaf_of.size() else -1
    while index >= 0 and not bvh.nodes[index].aabb.contains(aabb):
        bvh.nodes[index].aabb = bvh.nodes[index].aabb.merged(aabb)
        index = bvh.nodes[index].parent


def find_overlaps(bvh: BVHRef, aabb: AABB, found: IntsRef) -> cython.void:
    """Append the id of every item that overlaps `aabb`."""
    item: cython.int
    for item in range(bvh.leaf_of.size(), bvh.items.size()):
        if bvh.items[item].aabb.overlaps(aabb):
            found.append(bvh.items[item].id)
    stack: NodeStack
    stack.nodes[0] = 0
    height: cython.int = bvh.nodes.size() > 0
    while height > 0:
        height -= 1
        node: BVHNodeRef = bvh.nodes.ref(stack.nodes[height])
        if node.count == 0:
            stack.nodes[height] = node.first + 1
            height += bvh.nodes[node.first + 1].aabb.overlaps(aabb)
            stack.nodes[height] = node.first
            height += bvh.nodes[node.first].aabb.overlaps(aabb)
        for item in range(node.first, node.first + node.count):
            if bvh.items[item].aabb.overlaps(aabb):
                found.append(bvh.items[item].id)


def start_bvh_cast(cast: BVHCastRef, bvh: BVHRef, aabb: AABB, direction: Vec3) -> cython.void:
    """Begin to list the items that `aabb` meets as it moves along `direction`."""
    # The margin catches a ray that runs exactly along a side, or ends exactly on one.
    aabb = aabb.expanded(1e-12 * (1 + aabb.low.length() + aabb.high.length()))
    cast.bvh, cast.low, cast.high = bvh, aabb.low, aabb.high
    cast.inverse_direction = vec3(
        _inverse(direction.x), _inverse(direction.y), _inverse(direction.z)
    )
    cast.nodes[0], cast.entries[0] = 0, 0
    cast.height = bvh.nodes.size() > 0
    cast.item, cast.end = bvh.leaf_of.size(), bvh.items.size()


def _inverse(value: float) -> float:
    return 1 / value if abs(value) > 1e-150 else 1e150


def _slab_test(cast: BVHCastRef, aabb: AABB, limit: float) -> cython.bint:
    """Whether the moving AABB meets `aabb` within `limit`. Sets `cast.entry` and `cast.exit`."""
    first: Vec3 = (aabb.low - cast.high).mul_elements(cast.inverse_direction)
    second: Vec3 = (aabb.high - cast.low).mul_elements(cast.inverse_direction)
    near: Vec3 = first.min(second)
    far: Vec3 = first.max(second)
    cast.entry = max(max(near.x, near.y), max(near.z, 0.0))
    cast.exit = min(min(far.x, far.y), min(far.z, limit)) * (1 + 1e-12)
    return cast.entry <= cast.exit


def next_bvh_item(cast: BVHCastRef, limit: float) -> cython.int:
    """The id of another item met within `limit`, roughly the nearest first, or -1 at the end."""
    nodes: BVHNodeRef = cast.bvh.nodes.ref(0)
    while True:
        while cast.item < cast.end:
            item: BVHItemRef = cast.bvh.items.ref(cast.item)
            cast.item += 1
            if _slab_test(cast, item.aabb, limit) and item.id >= 0:
                return item.id
        if cast.height == 0:
            return -1
        cast.height -= 1
        if cast.entries[cast.height] > limit * (1 + 1e-12):
            continue
        index: cython.int = cast.nodes[cast.height]
        while index >= 0 and nodes[index].count == 0:
            child: cython.int = nodes[index].first
            meets_first: cython.bint = _slab_test(cast, nodes[child].aabb, limit)
            first_entry: float = cast.entry
            if not _slab_test(cast, nodes[child + 1].aabb, limit):
                index = child if meets_first else -1
            elif meets_first:
                swapped: cython.int = cast.entry < first_entry
                index = child + swapped
                cast.nodes[cast.height] = child + 1 - swapped
                cast.entries[cast.height] = max(first_entry, cast.entry)
                cast.height += 1
            else:
                index = child + 1
        if index >= 0:
            cast.item, cast.end = nodes[index].first, nodes[index].first + nodes[index].count
