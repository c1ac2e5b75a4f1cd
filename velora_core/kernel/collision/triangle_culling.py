"""Drops the triangles that are too far from a convex shape to touch it, eight at a time.

Most of those in its AABB are. Two separating axes are tried for each: its normal, and the direction
from the shape's origin to the nearest point of its edges.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    IntsRef,
    Packed3,
    Vec3,
    lowest_bit,
    vec3,
)
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideVec,
    reciprocal,
    select_vec,
    wide,
    wide_vec,
)
from cython.cimports.velora_core.kernel.base.threads import prefetch
from cython.cimports.velora_core.kernel.geometry.mesh import find_triangles
from cython.cimports.velora_core.kernel.geometry.support import incenter, support
from cython.cimports.velora_core.kernel.geometry.triangle_blocks import (
    broadcast,
    find_blocks,
    load_block,
    overlap_bits,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    BLOCK_TRIANGLES,
    CONE,
    CUSTOM,
    CYLINDER,
    HULL,
    MESH,
    TRIANGLE,
    MeshRef,
    ShapePairRef,
    ShapeRef,
    TriangleBlock,
    TriangleBlockRef,
)
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import PredictionRef, WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances.collision import CULLING_PRECISION


def find_near_triangles(
    collider: ColliderRef,
    shapes: ShapePairRef,
    prediction: PredictionRef,
    region: AABB,
    work: WorkspaceRef,
) -> MeshRef:
    """List the triangles in `region` in `work.triangles`, and those of them that may give a contact
    in `work.near_triangles`. Sets `work.is_behind` if a's centre is behind one of the first.
    """
    work.near_triangles.clear()
    work.is_behind = False
    mesh: MeshRef = collider.shape.mesh
    index: cython.int
    lanes: cython.int
    if collider.shape.kind == MESH and mesh.blocks.size() > 0:
        find_blocks(mesh, region, cython.address(work.blocks), cython.address(work.triangles))
        for index in work.blocks:
            lanes = _lanes_in(mesh.blocks.ref(index), region)
            if lanes:
                _append_lanes(mesh.blocks.ref(index), lanes, cython.address(work.triangles))
                _cull(mesh.blocks.ref(index), lanes, shapes, prediction, work)
        _prefetch_triangles(mesh, cython.address(work.near_triangles))
        return mesh
    mesh = gather_triangles(collider, region, work)
    block: TriangleBlock
    block.count = 0
    for index in range(work.triangles.size()):
        block.triangles[block.count] = work.triangles[index]
        block.count += 1
        if block.count == BLOCK_TRIANGLES or index == work.triangles.size() - 1:
            load_block(mesh, cython.address(block))
            _cull(cython.address(block), (1 << block.count) - 1, shapes, prediction, work)
            block.count = 0
    return mesh


def gather_triangles(collider: ColliderRef, region: AABB, work: WorkspaceRef) -> MeshRef:
    """List in `work.triangles` those of a mesh or custom shape that may reach into `region`."""
    if collider.shape.kind == CUSTOM:
        work.custom_triangles(collider, region, work)
        return cython.address(work.custom_mesh)
    find_triangles(collider.shape.mesh, region, cython.address(work.triangles))
    return collider.shape.mesh


def _prefetch_triangles(mesh: MeshRef, triangles: IntsRef) -> cython.void:
    """Load them side by side: a large mesh is out of the cache, and each would wait in turn."""
    index: cython.int
    corner: cython.int
    for index in triangles[0]:
        prefetch(mesh.triangles.ref(3 * index))
        prefetch(mesh.neighbours.ref(3 * index))
        prefetch(mesh.normals.ref(index))
    for index in triangles[0]:
        for corner in range(3):
            prefetch(mesh.vertices.ref(mesh.triangles[3 * index + corner]))


def _append_lanes(block: TriangleBlockRef, lanes: cython.int, triangles: IntsRef) -> cython.void:
    while lanes:
        triangles.append(block.triangles[lowest_bit(lanes)])
        lanes &= lanes - 1


def _lanes_in(block: TriangleBlockRef, region: AABB) -> cython.int:
    """A bit for each triangle whose AABB overlaps the region."""
    a: WideVec = block.corners[0]
    b: WideVec = block.corners[1]
    c: WideVec = block.corners[2]
    low: WideVec = wide_vec(a.x.min(b.x).min(c.x), a.y.min(b.y).min(c.y), a.z.min(b.z).min(c.z))
    high: WideVec = wide_vec(a.x.max(b.x).max(c.x), a.y.max(b.y).max(c.y), a.z.max(b.z).max(c.z))
    return ((1 << block.count) - 1) & overlap_bits(
        low, high, broadcast(region.low - block.origin), broadcast(region.high - block.origin)
    )


def _cull(
    block: TriangleBlockRef,
    lanes: cython.int,
    shapes: ShapePairRef,
    prediction: PredictionRef,
    work: WorkspaceRef,
) -> cython.void:
    offset: WideVec = broadcast(block.origin - shapes.origin)
    a: WideVec = block.corners[0] + offset
    b: WideVec = block.corners[1] + offset
    c: WideVec = block.corners[2] + offset
    normal: WideVec = _unit((b - a).cross(c - a))
    center: WideVec = broadcast(shapes.axes.apply(incenter(shapes.a)))
    work.is_behind |= normal.dot(a - center).greater(wide(0)).bits() & lanes != 0
    squared: Wide = a.length_squared().max(b.length_squared()).max(c.length_squared())
    rounding: Wide = squared.max(offset.length_squared()).sqrt() * wide(CULLING_PRECISION)
    limit: Wide = wide(prediction.margin) + rounding
    axis: WideVec = _unit(_nearer(_nearest_on(a, b), _nearer(_nearest_on(b, c), _nearest_on(c, a))))
    _attempt: cython.int
    for _attempt in range(2):
        gap: Wide = axis.dot(a).min(axis.dot(b)).min(axis.dot(c)) - _reach(shapes, axis)
        # Manifold reduction keeps points up to three times the approach away.
        approach: Wide = axis.dot(broadcast(prediction.motion)).max(wide(0))
        lanes &= ~gap.greater(limit + approach + approach).bits()
        if not lanes:
            return
        axis = select_vec(normal.dot(a).greater(wide(0)), normal, -normal)
    _append_lanes(block, lanes, cython.address(work.near_triangles))


def _unit(vector: WideVec) -> WideVec:
    """Zero for a vector that is too short to have a direction, which then separates nothing."""
    squared: Wide = vector.length_squared()
    return vector * reciprocal(squared.sqrt()).where(squared.greater(wide(1e-30)))


def _nearest_on(start: WideVec, end: WideVec) -> WideVec:
    along: WideVec = end - start
    fraction: Wide = -start.dot(along) * reciprocal(along.length_squared())
    return start + along * fraction.max(wide(0)).min(wide(1))


def _nearer(first: WideVec, second: WideVec) -> WideVec:
    return select_vec(first.length_squared().greater(second.length_squared()), second, first)


def _reach(shapes: ShapePairRef, axis: WideVec) -> Wide:
    """A bound on how far a extends from its origin along each axis, which is in b's axes."""
    shape: ShapeRef = shapes.a
    x: Wide = axis.dot(broadcast(shapes.axes.x))
    y: Wide = axis.dot(broadcast(shapes.axes.y))
    z: Wide = axis.dot(broadcast(shapes.axes.z))
    reach: Wide = wide(0)
    index: cython.int
    if shape.kind == HULL and shape.hull.packed.size() > 0:
        for index in range(shape.hull.packed.size()):
            vertex: Packed3 = shape.hull.packed[index]
            reach = reach.max(x * wide(vertex.x) + y * wide(vertex.y) + z * wide(vertex.z))
    elif shape.kind in (HULL, TRIANGLE):
        for index in range(BLOCK_TRIANGLES):
            direction: Vec3 = vec3(x.get(index), y.get(index), z.get(index))
            corner: Vec3 = support(shape, direction, cython.address(shapes.vertex_a))
            reach.set(index, corner.dot(direction))
    elif shape.kind in (CYLINDER, CONE):
        reach = (x * x + z * z).sqrt() * wide(shape.half.x) + y.abs() * wide(shape.half.y)
    else:
        reach = wide_vec(x.abs(), y.abs(), z.abs()).dot(broadcast(shape.half))
    return reach + wide(shape.rounding + CULLING_PRECISION * (shape.radius + shape.rounding))
