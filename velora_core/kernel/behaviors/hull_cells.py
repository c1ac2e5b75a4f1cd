"""Divides a hull into cells for buoyancy, and groups them into blocks.

Across one block, the water's surface is treated as a plane.
"""

import cython
from cython.cimports.libc.math import floor, sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    Ints,
    Mat3,
    Pose,
    Vec3,
    Vectors,
    VectorsRef,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.solids import shape_solid
from cython.cimports.velora_core.kernel.geometry.types import (
    CAPSULE,
    CONE,
    CYLINDER,
    HULL,
    SPHERE,
    MassProperties,
    ShapeRef,
    SortedPoints,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    CellBlockRef,
    HullCellsRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    BLOCK_SIDE,
    FEW_HULL_PARTS,
    FINE_CELLS,
    MAX_CELLS,
)


def displaces(shape: ShapeRef) -> cython.bint:
    return shape.kind < HULL or (shape.kind == HULL and shape.hull.has_volume)


def update_cells(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Make the cells from the body's solid colliders, unless they are given or still current."""
    body: BodyRef = world.bodies.ref(behavior.body)
    cells: HullCellsRef = cython.address(behavior.cells)
    if cells.is_given or cells.shape_changes == body.shape_changes:
        return
    cells.shape_changes = body.shape_changes
    cells.blocks.clear()
    cells.offsets.clear()
    solids: Ints
    slot: cython.int = body.first_collider
    while slot >= 0:
        collider: ColliderRef = world.colliders.ref(slot)
        if displaces(cython.address(collider.shape)) and not collider.trigger:
            solids.append(slot)
        slot = collider.next
    for slot in solids:
        collider = world.colliders.ref(slot)
        count: cython.int = FINE_CELLS if solids.size() <= FEW_HULL_PARTS else BLOCK_SIDE
        add_shape_cells(cells, cython.address(collider.shape), collider.local, count)


def add_shape_cells(
    cells: HullCellsRef, shape: ShapeRef, pose: Pose, count: cython.int
) -> cython.void:
    """A shape gets cells in its own proportions, so a plank is as accurate as a cube."""
    size: Vec3 = (shape.half + splat3(shape.rounding)) * 2
    grid: Vectors
    index: cython.int
    while True:
        for index in range(count * count * count):
            cell: Vec3 = vec3(index % count, index // count % count, index // (count * count))
            share: Vec3 = (cell + splat3(0.5)) * (1.0 / count) - splat3(0.5)
            if _contains(shape, shape.middle + size.mul_elements(share)):
                grid.append(cell)
        if grid.size() > 0 or count >= MAX_CELLS:
            break
        count *= 2
    if grid.size() == 0:
        grid.append(splat3(0))
    axes: Mat3 = pose.rotation.matrix()
    axes.x *= size.x / count
    axes.y *= size.y / count
    axes.z *= size.z / count
    # The cells' centroid is only approximate, so they are shifted onto the true one.
    solid: MassProperties = shape_solid(shape)
    total: Vec3 = splat3(0)
    for index in range(grid.size()):
        total += grid[index]
    origin: Vec3 = pose.apply(solid.center) - axes.apply(total * (1.0 / grid.size()))
    add_cells(cells, cython.address(grid), axes, origin, solid.volume / grid.size())


def _contains(shape: ShapeRef, point: Vec3) -> cython.bint:
    """For a point within the shape's AABB."""
    index: cython.int
    across: float = sqrt(point.x * point.x + point.z * point.z)
    if shape.kind == HULL:
        for index in range(shape.hull.faces.size()):
            if shape.hull.faces[index].normal.dot(point) > shape.hull.faces[index].offset:
                return False
    elif shape.kind in (SPHERE, CAPSULE):
        return vec3(across, max(abs(point.y) - shape.half.y, 0.0), 0).length() <= shape.rounding
    elif shape.kind == CYLINDER:
        return across <= shape.half.x
    elif shape.kind == CONE:
        return across <= shape.half.x * (0.5 - 0.5 * point.y / shape.half.y)
    return True


def add_cells(
    cells: HullCellsRef, grid: VectorsRef, axes: Mat3, origin: Vec3, cell_volume: float
) -> cython.void:
    """Add the cells at `origin` + `axes` * each point of `grid`."""
    low: Vec3 = grid[0][0]
    index: cython.int
    for index in range(grid.size()):
        low = low.min(grid[0][index])
    order: SortedPoints
    for index in range(grid.size()):
        place: Vec3 = (grid[0][index] - low + splat3(0.5)) * (1.0 / BLOCK_SIDE)
        order.add().key = vec3(floor(place.x), floor(place.y), floor(place.z))
        order[index].index = index
    order.stable_sort_by_key()
    first: cython.int = cells.offsets.size()
    for index in range(order.size()):
        cells.offsets.append(origin + axes.apply(grid[0][order[index].index]))
        if index + 1 == order.size() or (order[index + 1].key - order[index].key).length() > 0:
            _close_block(cells, first, axes, cell_volume)
            first = cells.offsets.size()


def _close_block(
    cells: HullCellsRef, first: cython.int, axes: Mat3, cell_volume: float
) -> cython.void:
    block: CellBlockRef = cells.blocks.add()
    block.first, block.count, block.cell_volume = first, cells.offsets.size() - first, cell_volume
    block.edges[0], block.edges[1], block.edges[2] = axes.x, axes.y, axes.z
    index: cython.int
    for index in range(first, cells.offsets.size()):
        block.center += cells.offsets[index]
    block.center *= 1.0 / block.count
    for index in range(first, cells.offsets.size()):
        cells.offsets[index] -= block.center
        block.radius = max(block.radius, cells.offsets[index].length())
    block.radius += 0.5 * vec3(axes.x.length(), axes.y.length(), axes.z.length()).length()
