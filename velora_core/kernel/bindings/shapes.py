"""Builds kernel shapes from sizes and arrays."""

from typing import Any

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Ints,
    IntsRef,
    Vectors,
    VectorsRef,
    vec3,
)
from cython.cimports.velora_core.kernel.bindings.values import from_vector, to_aabb, to_vector
from cython.cimports.velora_core.kernel.geometry.heightfield import build_grid_bvh, triangle_over
from cython.cimports.velora_core.kernel.geometry.hull import build_hull, init_hull_shape
from cython.cimports.velora_core.kernel.geometry.mass_properties import mass_properties
from cython.cimports.velora_core.kernel.geometry.mesh import (
    build_mesh_bvh,
    connect_mesh,
    size_triangle,
)
from cython.cimports.velora_core.kernel.geometry.triangle_blocks import build_triangle_blocks
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CAPSULE,
    CONE,
    CUSTOM,
    CYLINDER,
    MESH,
    PLANE,
    SPHERE,
    TRIANGLE,
    FaceRef,
    HeightGridRef,
    HullRef,
    MassProperties,
)


class Geometry:
    """A shape that never changes, which any number of colliders may share.

    A world points into it, so it must outlive them. Its fields are declared in the .pxd.
    """

    if not cython.compiled:
        shape: Any
        hull: Any
        mesh: Any
        center: Any  # of a hull, in the frame of the points that it was made from


def box(width: float, height: float, depth: float) -> Geometry:
    geometry: Geometry = Geometry()
    geometry.shape.kind = BOX
    geometry.shape.half = vec3(width, height, depth) * 0.5
    geometry.shape.radius = geometry.shape.half.length()
    geometry.shape.thickness = min(width, height, depth)
    return geometry


def capsule(radius: float, height: float) -> Geometry:
    geometry: Geometry = Geometry()
    geometry.shape.radius = max(0.0, 0.5 * height - radius)
    geometry.shape.kind = CAPSULE if geometry.shape.radius > 0 else SPHERE
    geometry.shape.half = vec3(0, geometry.shape.radius, 0)
    geometry.shape.rounding = radius
    geometry.shape.thickness = 2 * radius
    return geometry


def cylinder(radius: float, height: float) -> Geometry:
    geometry: Geometry = box(2 * radius, height, 2 * radius)
    geometry.shape.kind = CYLINDER
    geometry.shape.radius = sqrt(radius * radius + 0.25 * height * height)
    return geometry


def cone(radius: float, height: float) -> Geometry:
    geometry: Geometry = cylinder(radius, height)
    geometry.shape.kind = CONE
    # The width of the largest sphere that fits inside.
    geometry.shape.thickness = (
        2 * radius * height / (radius + sqrt(radius * radius + height * height))
    )
    return geometry


def plane() -> Geometry:
    geometry: Geometry = Geometry()
    geometry.shape.kind = PLANE
    return geometry


def hull(points: Any) -> tuple[Geometry, Any, bool, Any]:
    """The hull, the points that define it, whether it has volume, and its mass properties."""
    geometry: Geometry = Geometry()
    cloud: Vectors
    read_points(points, cython.address(cloud))
    has_volume: cython.bint
    measured: MassProperties
    with cython.nogil:
        has_volume = build_hull(cython.address(geometry.hull), cython.address(cloud))
        measured = init_hull_shape(cython.address(geometry.hull), cython.address(geometry.shape))
    geometry.center = measured.center
    kept = [from_vector(cloud[index]) for index in range(cloud.size())]
    return geometry, kept, has_volume, from_solid(measured)


def mesh(vertices: Any, triangles: Any) -> Geometry:
    geometry: Geometry = Geometry()
    read_points(vertices, cython.address(geometry.mesh.vertices))
    read_triangles(triangles, cython.address(geometry.mesh.triangles))
    with cython.nogil:
        connect_mesh(cython.address(geometry.mesh))
        build_mesh_bvh(cython.address(geometry.mesh))
        build_triangle_blocks(cython.address(geometry.mesh))
    return bounded(geometry, MESH, geometry.mesh.bvh.nodes[0].aabb)


def heightfield(
    heights: cython.double[:, ::1], cell_x: float, cell_z: float, thickness: float
) -> Geometry:
    geometry: Geometry = Geometry()
    grid: HeightGridRef = cython.address(geometry.mesh.grid)
    grid.rows, grid.columns = heights.shape[0], heights.shape[1]
    grid.cell_x, grid.cell_z = cell_x, cell_z
    grid.first = vec3((grid.columns - 1) * cell_x, 0, (grid.rows - 1) * cell_z) * -0.5
    index: cython.int
    grid.heights.resize(grid.rows * grid.columns)
    for index in range(grid.heights.size()):
        grid.heights[index] = heights[index // grid.columns, index % grid.columns]
    with cython.nogil:
        build_grid_bvh(grid, cython.address(geometry.mesh.bvh))
    bounds: AABB = geometry.mesh.bvh.nodes[0].aabb
    bounds.low.y = grid.bottom = bounds.low.y - thickness
    geometry.mesh.one_sided = True
    geometry.shape.thickness = thickness
    return bounded(geometry, MESH, bounds)


def custom(corners: Any, thickness: float) -> Geometry:
    geometry: Geometry = Geometry()
    geometry.shape.thickness = thickness
    return bounded(geometry, CUSTOM, to_aabb(corners))


def bounded(geometry: Geometry, kind: cython.int, bounds: AABB) -> Geometry:
    geometry.shape.kind = kind
    geometry.shape.mesh = cython.address(geometry.mesh)
    geometry.shape.half = bounds.size() * 0.5
    geometry.shape.middle = geometry.shape.inside = bounds.center()
    geometry.shape.radius = geometry.shape.half.length()
    return geometry


def triangle(corners: Any) -> Geometry:
    """A single triangle, for queries. With two equal corners it is a segment."""
    geometry: Geometry = Geometry()
    geometry.shape.kind = TRIANGLE
    geometry.center = (to_vector(corners[0]) + to_vector(corners[1]) + to_vector(corners[2])) * (
        1 / 3.0
    )
    index: cython.int
    for index in range(3):
        geometry.shape.corners[index] = to_vector(corners[index]) - geometry.center
    size_triangle(cython.address(geometry.shape))
    return geometry


def offset_of(geometry: Geometry) -> Any:
    """Where the kernel's origin of the shape is, in the frame that it was given in."""
    return from_vector(geometry.center)


def hull_surface(geometry: Geometry) -> tuple[Any, Any, Any, Any]:
    """Its vertices, triangles, each vertex's index among the input points, and its faces.

    A face is its normal, its plane's offset and its corners.
    """
    hull: HullRef = cython.address(geometry.hull)
    index: cython.int
    faces = []
    for index in range(hull.faces.size()):
        face: FaceRef = hull.faces.ref(index)
        corners = [hull.corners[entry] for entry in range(face.first, face.first + face.count)]
        offset: float = face.offset + face.normal.dot(geometry.center)
        faces.append((from_vector(face.normal), offset, corners))
    vertices = [
        from_vector(hull.vertices[index] + geometry.center) for index in range(hull.vertices.size())
    ]
    triangles = [hull.triangles[index] for index in range(hull.triangles.size())]
    return vertices, triangles, [hull.sources[index] for index in range(len(vertices))], faces


def surface_height(geometry: Geometry, x: float, z: float) -> Any:
    height: float = 0
    grid: HeightGridRef = cython.address(geometry.mesh.grid)
    return height if triangle_over(grid, vec3(x, 0, z), cython.address(height)) >= 0 else None


def solid(vertices: Any, triangles: Any) -> Any:
    """The volume and centre of a closed mesh, and its inertia for each unit of density."""
    points: Vectors
    corners: Ints
    read_points(vertices, cython.address(points))
    read_triangles(triangles, cython.address(corners))
    return from_solid(mass_properties(cython.address(points), cython.address(corners)))


def from_solid(measured: MassProperties) -> Any:
    xy, xz, yz = measured.inertia.xy, measured.inertia.xz, measured.inertia.yz
    rows = (
        (measured.inertia.xx, xy, xz),
        (xy, measured.inertia.yy, yz),
        (xz, yz, measured.inertia.zz),
    )
    return measured.volume, from_vector(measured.center), rows


def read_points(source: cython.double[:, ::1], points: VectorsRef) -> cython.int:
    index: cython.int
    for index in range(source.shape[0]):
        points.append(vec3(source[index, 0], source[index, 1], source[index, 2]))
    return 0


def read_triangles(source: cython.int[:, ::1], triangles: IntsRef) -> cython.int:
    index: cython.int
    for index in range(3 * source.shape[0]):
        triangles.append(source[index // 3, index % 3])
    return 0
