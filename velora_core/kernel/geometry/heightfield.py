"""A grid of heights, seen as triangles.

Vertices and cells are numbered row by row. Cell i has triangles 2 i and 2 i + 1, which share the
diagonal from its (+x, -z) corner to its (-x, +z) one.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, IntsRef, Vec3, empty_aabb, vec3
from cython.cimports.velora_core.kernel.geometry.bvh import build_bvh
from cython.cimports.velora_core.kernel.geometry.types import (
    BLOCK_CELLS,
    BVHItemRef,
    BVHRef,
    FanRef,
    HeightGridRef,
)


def grid_point(grid: HeightGridRef, vertex: cython.int) -> Vec3:
    row: cython.int = vertex // grid.columns
    column: cython.int = vertex - row * grid.columns
    return grid.first + vec3(column * grid.cell_x, grid.heights[vertex], row * grid.cell_z)


def grid_vertex(grid: HeightGridRef, triangle: cython.int, corner: cython.int) -> cython.int:
    cell: cython.int = triangle >> 1
    first: cython.int = cell + cell // (grid.columns - 1)
    if corner == 0:
        return first + (triangle & 1)
    if corner == 1:
        return first + grid.columns
    return first + 1 + (triangle & 1) * grid.columns


def grid_neighbour(grid: HeightGridRef, triangle: cython.int, edge: cython.int) -> cython.int:
    """The triangle across the edge from that corner to the next, or -1 at the grid's border."""
    second: cython.int = triangle & 1
    if edge == 1 - second:
        return triangle ^ 1
    row: cython.int = (triangle >> 1) // (grid.columns - 1)
    column: cython.int = (triangle >> 1) - row * (grid.columns - 1)
    if edge == 2 * second:
        column += 2 * second - 1
    else:
        row += 2 * second - 1
    if 0 <= row < grid.rows - 1 and 0 <= column < grid.columns - 1:
        return 2 * (row * (grid.columns - 1) + column) + 1 - second
    return -1


def grid_fan(grid: HeightGridRef, vertex: cython.int, fan: FanRef) -> cython.void:
    """List the triangles around a vertex: up to six."""
    fan.triangles, fan.count = fan.storage, 0
    row: cython.int = vertex // grid.columns
    column: cython.int = vertex - row * grid.columns
    side: cython.int
    for side in range(4):
        r: cython.int = row - (side >> 1)
        c: cython.int = column - (side & 1)
        if 0 <= r < grid.rows - 1 and 0 <= c < grid.columns - 1:
            fan.storage[fan.count] = 2 * (r * (grid.columns - 1) + c) + (side == 3)
            fan.count += 1
            if side in (1, 2):
                fan.storage[fan.count] = fan.storage[fan.count - 1] + 1
                fan.count += 1


def _cell_at(offset: float, size: float, points: cython.int) -> cython.int:
    return cython.cast(cython.int, max(0.0, min(offset / size, points - 2.0)))


def grid_triangles(grid: HeightGridRef, aabb: AABB, found: IntsRef) -> cython.void:
    """Append the triangles of the cells whose AABBs overlap `aabb`."""
    low: Vec3 = aabb.low - grid.first
    high: Vec3 = aabb.high - grid.first
    if min(high.x, high.z) < 0 or aabb.low.x > -grid.first.x or aabb.low.z > -grid.first.z:
        return
    row: cython.int
    column: cython.int
    first: cython.int = _cell_at(low.x, grid.cell_x, grid.columns)
    last: cython.int = _cell_at(high.x, grid.cell_x, grid.columns)
    for row in range(
        _cell_at(low.z, grid.cell_z, grid.rows), _cell_at(high.z, grid.cell_z, grid.rows) + 1
    ):
        near: cython.p_double = grid.heights.ref(row * grid.columns)
        far: cython.p_double = near + grid.columns
        for column in range(first, last + 1):
            top: float = max(near[column], near[column + 1], far[column], far[column + 1])
            base: float = min(near[column], near[column + 1], far[column], far[column + 1])
            if top >= low.y and base <= high.y:
                found.append(2 * (row * (grid.columns - 1) + column))
                found.append(2 * (row * (grid.columns - 1) + column) + 1)


def triangle_over(grid: HeightGridRef, point: Vec3, height: cython.p_double) -> cython.int:
    """The triangle straight above or below a point, and its height there; -1 off the grid."""
    if abs(point.x) > -grid.first.x or abs(point.z) > -grid.first.z:
        return -1
    offset: Vec3 = point - grid.first
    column: cython.int = _cell_at(offset.x, grid.cell_x, grid.columns)
    row: cython.int = _cell_at(offset.z, grid.cell_z, grid.rows)
    u: float = offset.x / grid.cell_x - column
    v: float = offset.z / grid.cell_z - row
    near: cython.p_double = grid.heights.ref(row * grid.columns + column)
    far: cython.p_double = near + grid.columns
    second: cython.bint = u + v > 1
    if second:
        height[0] = far[1] + (far[0] - far[1]) * (1 - u) + (near[1] - far[1]) * (1 - v)
    else:
        height[0] = near[0] + (near[1] - near[0]) * u + (far[0] - near[0]) * v
    return 2 * (row * (grid.columns - 1) + column) + second


def build_grid_bvh(grid: HeightGridRef, bvh: BVHRef) -> cython.void:
    """Build a BVH over square blocks of cells, so that casts can skip empty space."""
    row: cython.int
    column: cython.int
    r: cython.int
    c: cython.int
    for row in range((grid.rows - 2) // BLOCK_CELLS + 1):
        for column in range((grid.columns - 2) // BLOCK_CELLS + 1):
            item: BVHItemRef = bvh.items.add()
            item.aabb = empty_aabb()
            for r in range(row * BLOCK_CELLS, min(grid.rows, (row + 1) * BLOCK_CELLS + 1)):
                for c in range(
                    column * BLOCK_CELLS, min(grid.columns, (column + 1) * BLOCK_CELLS + 1)
                ):
                    item.aabb = item.aabb.including(grid_point(grid, r * grid.columns + c))
    build_bvh(bvh)
