"""Builds shapes from their sizes, points and triangles."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Ints,
    IntsRef,
    Quat,
    Vec3,
    VectorsRef,
    hash_multiplier,
    quat,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.heightfield import build_grid_bvh
from cython.cimports.velora_core.kernel.geometry.hull import build_hull, init_hull_shape
from cython.cimports.velora_core.kernel.geometry.mesh import build_mesh_bvh, connect_mesh
from cython.cimports.velora_core.kernel.geometry.triangle_blocks import build_triangle_blocks
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CAPSULE,
    CONE,
    CYLINDER,
    MESH,
    PLANE,
    SPHERE,
    HeightGridRef,
    MeshRef,
    Shape,
    ShapeDataRef,
    SortedPoints,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import MIN_TRIANGLE_ASPECT


def _blank_shape(kind: cython.int) -> Shape:
    shape: Shape
    memset(cython.address(shape), 0, cython.sizeof(Shape))
    shape.kind = kind
    return shape


def box_shape(size: Vec3) -> Shape:
    shape: Shape = _blank_shape(BOX)
    shape.half = size * 0.5
    shape.radius = shape.half.length()
    shape.thickness = min(size.x, size.y, size.z)
    return shape


def capsule_shape(radius: float, height: float) -> Shape:
    """It is a sphere if it is no taller than it is wide."""
    half: float = max(0.0, 0.5 * height - radius)
    shape: Shape = _blank_shape(CAPSULE if half > 0 else SPHERE)
    shape.radius, shape.half = half, vec3(0, half, 0)
    shape.rounding, shape.thickness = radius, 2 * radius
    return shape


def cylinder_shape(radius: float, height: float) -> Shape:
    shape: Shape = box_shape(vec3(2 * radius, height, 2 * radius))
    shape.kind = CYLINDER
    shape.radius = sqrt(radius * radius + 0.25 * height * height)
    return shape


def cone_shape(radius: float, height: float) -> Shape:
    shape: Shape = cylinder_shape(radius, height)
    shape.kind = CONE
    # The width of the largest sphere that fits inside.
    shape.thickness = 2 * radius * height / (radius + sqrt(radius * radius + height * height))
    return shape


def plane_shape() -> Shape:
    return _blank_shape(PLANE)


def rotation_from_y(axis: cython.int) -> Quat:
    """Round shapes stand along y. This rotation takes y to an axis."""
    if axis == 1:
        return quat(splat3(0), 1)
    half: float = sqrt(0.5)
    return quat(vec3(0, 0, -half) if axis == 0 else vec3(half, 0, 0), half)


def build_hull_shape(data: ShapeDataRef, points: VectorsRef) -> cython.void:
    """`points` is reduced to the hull's corners."""
    data.hull.has_volume = build_hull(cython.address(data.hull), points)
    data.hull.solid = init_hull_shape(cython.address(data.hull), cython.address(data.shape))
    data.center, data.hull.solid.center = data.hull.solid.center, splat3(0)


def build_mesh_shape(data: ShapeDataRef, rows: IntsRef) -> cython.void:
    """Weld the vertices of `data.mesh`, and keep the triangles that have an area.

    `rows` gets the index that each of those had. If there are none, the shape is not usable.
    """
    mesh: MeshRef = cython.address(data.mesh)
    renumbered: Ints
    weld_points(cython.address(mesh.vertices), cython.address(renumbered))
    row: cython.int
    corner: cython.int
    for row in range(mesh.triangles.size() // 3):
        first: cython.int = 3 * rows.size()
        for corner in range(3):
            mesh.triangles[first + corner] = renumbered[mesh.triangles[3 * row + corner]]
        origin: Vec3 = mesh.vertices[mesh.triangles[first]]
        u: Vec3 = mesh.vertices[mesh.triangles[first + 1]] - origin
        v: Vec3 = mesh.vertices[mesh.triangles[first + 2]] - origin
        longest: float = _largest(u.abs().max(v.abs()))
        if _largest(u.cross(v).abs()) > MIN_TRIANGLE_ASPECT * longest * longest:
            rows.append(row)
    mesh.triangles.resize(3 * rows.size())
    if rows.size() > 0:
        connect_mesh(mesh)
        build_mesh_bvh(mesh)
        build_triangle_blocks(mesh)
        bound_shape(data, MESH, mesh.bvh.nodes[0].aabb)


def _largest(vector: Vec3) -> float:
    return max(vector.x, vector.y, vector.z)


def build_heightfield_shape(
    data: ShapeDataRef, cell_x: float, cell_z: float, thickness: float
) -> cython.void:
    """The grid of `data.mesh` already has its rows, its columns and its heights."""
    grid: HeightGridRef = cython.address(data.mesh.grid)
    grid.cell_x, grid.cell_z = cell_x, cell_z
    grid.first = vec3((grid.columns - 1) * cell_x, 0, (grid.rows - 1) * cell_z) * -0.5
    build_grid_bvh(grid, cython.address(data.mesh.bvh))
    bounds: AABB = data.mesh.bvh.nodes[0].aabb
    bounds.low.y = grid.bottom = bounds.low.y - thickness
    data.mesh.one_sided = True
    data.shape.thickness = thickness
    bound_shape(data, MESH, bounds)


def bound_shape(data: ShapeDataRef, kind: cython.int, bounds: AABB) -> cython.void:
    data.shape.kind = kind
    data.shape.mesh = cython.address(data.mesh)
    data.shape.half = bounds.size() * 0.5
    data.shape.middle = data.shape.inside = bounds.center()
    data.shape.radius = data.shape.half.length()


def weld_points(points: VectorsRef, renumbered: IntsRef) -> cython.void:
    """Reduce points to the distinct ones, sorted by z, y and x, and give each one's new index.

    A hash table finds them first, as sorting is slow and a triangle soup repeats each six times.
    """
    mask: cython.int = 1
    while mask < 2 * points.size():
        mask = 2 * mask + 1
    table: Ints
    table.fill(mask + 1, -1)
    distinct: SortedPoints
    index: cython.int
    for index in range(points.size()):
        point: Vec3 = points[0][index] + splat3(0)  # adding 0 turns -0.0 into 0.0
        place: cython.int = _hash_of(point) & mask
        while table[place] >= 0 and memcmp(
            cython.address(distinct.ref(table[place]).key),
            cython.address(point),
            cython.sizeof(Vec3),
        ):
            place = (place + 1) & mask
        if table[place] < 0:
            table[place] = distinct.size()
            distinct.add().key = point
            distinct[table[place]].index = table[place]
        renumbered.append(table[place])
    distinct.sort_by_key()
    points.release()
    for index in range(distinct.size()):
        points.append(distinct[index].key)
        table[distinct[index].index] = index
    for index in range(renumbered.size()):
        renumbered[0][index] = table[renumbered[0][index]]


def _hash_of(point: Vec3) -> cython.int:
    key: uint64_t = 0
    bits: uint64_t = 0
    axis: cython.int
    for axis in range(3):
        part: float = point.at(axis)
        memcpy(cython.address(bits), cython.address(part), 8)
        key ^= bits
        key = (key ^ key >> 32) * hash_multiplier(0)
    return cython.cast(cython.int, key >> 33)
