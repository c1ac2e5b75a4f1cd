"""A mesh's triangles in blocks of eight, under a BVH with eight children to a node.

The narrow phase tests a node or a block in one SIMD operation. Both are in single precision, so a
search may find a little too much, but never too little.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    IntsRef,
    Vec3,
    lowest_bit,
)
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideVec,
    set_lane,
    wide,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.base.threads import prefetch_range
from cython.cimports.velora_core.kernel.geometry.mesh import point_at, vertex_of
from cython.cimports.velora_core.kernel.geometry.types import (
    BLOCK_TRIANGLES,
    BlockNode,
    BlockNodeRef,
    BVHRef,
    MeshRef,
    TriangleBlockRef,
)


def build_triangle_blocks(mesh: MeshRef) -> cython.void:
    """Collapse the mesh's binary BVH."""
    _add_node(mesh, 0)


def _first_item(bvh: BVHRef, node: cython.int) -> cython.int:
    while bvh.nodes[node].count == 0:
        node = bvh.nodes[node].first
    return bvh.nodes[node].first


def _count_items(bvh: BVHRef, node: cython.int) -> cython.int:
    last: cython.int = node
    while bvh.nodes[last].count == 0:
        last = bvh.nodes[last].first + 1
    return bvh.nodes[last].first + bvh.nodes[last].count - _first_item(bvh, node)


def _add_node(mesh: MeshRef, root: cython.int) -> cython.int:
    """Open the largest subtree under `root` until there are eight. Returns the new node's index."""
    bvh: BVHRef = cython.address(mesh.bvh)
    node: BlockNode
    node.children[0] = root
    count: cython.int = 1
    lane: cython.int
    while count < BLOCK_TRIANGLES:
        largest: cython.int = -1
        most: cython.int = BLOCK_TRIANGLES
        for lane in range(count):
            items: cython.int = _count_items(bvh, node.children[lane])
            if items > most:
                largest, most = lane, items
        if largest < 0:
            break
        node.children[largest] = bvh.nodes[node.children[largest]].first
        node.children[count] = node.children[largest] + 1
        count += 1
    index: cython.int = mesh.block_nodes.size()
    mesh.block_nodes.add()
    node.lanes = (1 << count) - 1
    node.low = node.high = wide_zeros()
    for lane in range(count):
        aabb: AABB = bvh.nodes[node.children[lane]].aabb
        node.children[lane] = _add_child(mesh, node.children[lane])
        set_lane(cython.address(node.low), lane, aabb.low)
        set_lane(cython.address(node.high), lane, aabb.high)
    mesh.block_nodes[index] = node
    return index


def _add_child(mesh: MeshRef, root: cython.int) -> cython.int:
    count: cython.int = _count_items(cython.address(mesh.bvh), root)
    if count > BLOCK_TRIANGLES:
        return _add_node(mesh, root)
    first: cython.int = _first_item(cython.address(mesh.bvh), root)
    block: TriangleBlockRef = mesh.blocks.add()
    block.count = count
    lane: cython.int
    for lane in range(count):
        block.triangles[lane] = mesh.bvh.items[first + lane].id
    load_block(mesh, block)
    return -mesh.blocks.size()


def load_block(mesh: MeshRef, block: TriangleBlockRef) -> cython.void:
    """Fill in the corners of the block's triangles. Unused lanes repeat the last."""
    block.origin = point_at(mesh, vertex_of(mesh, block.triangles[0], 0))
    lane: cython.int
    corner: cython.int
    for lane in range(BLOCK_TRIANGLES):
        triangle: cython.int = block.triangles[min(lane, block.count - 1)]
        for corner in range(3):
            point: Vec3 = point_at(mesh, vertex_of(mesh, triangle, corner))
            set_lane(cython.address(block.corners[corner]), lane, point - block.origin)


def find_blocks(mesh: MeshRef, aabb: AABB, found: IntsRef, queue: IntsRef) -> cython.void:
    """Replace `found` with the blocks whose AABBs overlap `aabb`. `queue` is scratch.

    Rounding keeps the order of two numbers or makes them equal, so no overlap is missed.
    """
    low: WideVec = broadcast(aabb.low)
    high: WideVec = broadcast(aabb.high)
    found.clear()
    queue.fill(1, 0)
    while queue.size() > 0:
        node: BlockNodeRef = mesh.block_nodes.ref(queue.pop())
        lanes: cython.int = node.lanes & overlap_bits(node.low, node.high, low, high)
        while lanes:
            child: cython.int = node.children[lowest_bit(lanes)]
            lanes &= lanes - 1
            if child < 0:
                found.append(~child)
                prefetch_range(mesh.blocks.ref(~child), mesh.blocks.ref(~child) + 1)
            else:
                queue.append(child)
                prefetch_range(mesh.block_nodes.ref(child), mesh.block_nodes.ref(child) + 1)


def overlap_bits(
    low: WideVec, high: WideVec, other_low: WideVec, other_high: WideVec
) -> cython.int:
    """A bit for each lane in which the two AABBs overlap."""
    apart: Wide = low.x.greater(other_high.x).mask_or(other_low.x.greater(high.x))
    apart = apart.mask_or(low.y.greater(other_high.y)).mask_or(other_low.y.greater(high.y))
    apart = apart.mask_or(low.z.greater(other_high.z)).mask_or(other_low.z.greater(high.z))
    return apart.bits() ^ 255


def broadcast(vector: Vec3) -> WideVec:
    return wide_vec(wide(vector.x), wide(vector.y), wide(vector.z))
