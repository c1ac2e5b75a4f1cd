"""Builds kernel shapes from sizes and arrays."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Ints,
    IntsRef,
    Vectors,
    VectorsRef,
    vec3,
)
from cython.cimports.velora_core.kernel.bindings.values import (
    from_vector,
    to_aabb,
    to_pose,
    to_symmetric,
    to_vector,
)
from cython.cimports.velora_core.kernel.geometry.heightfield import triangle_over
from cython.cimports.velora_core.kernel.geometry.mass_properties import mass_properties
from cython.cimports.velora_core.kernel.geometry.mesh import (
    size_triangle,
)
from cython.cimports.velora_core.kernel.geometry.shapes import (
    bound_shape,
    box_shape,
    build_heightfield_shape,
    build_hull_shape,
    build_mesh_shape,
    capsule_shape,
    cone_shape,
    cylinder_shape,
    plane_shape,
    weld_points,
)
from cython.cimports.velora_core.kernel.geometry.solids import (
    combined_solid,
    conditioned_inertia,
    placed_solid,
    shape_solid,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    CUSTOM,
    TRIANGLE,
    FaceRef,
    HeightGridRef,
    HullRef,
    MassProperties,
    Shape,
    Solids,
)
from cython.cimports.velora_core.kernel.properties import shape_pose


class Geometry:
    """A shape that never changes, which any number of colliders may share.

    A world points into it, so it must outlive them. Its fields are declared in the .pxd.
    """

    if not cython.compiled:
        data: Any


def primitive(shape: Shape) -> Geometry:
    geometry: Geometry = Geometry()
    geometry.data.shape = shape
    return geometry


def box(width: float, height: float, depth: float) -> Geometry:
    return primitive(box_shape(vec3(width, height, depth)))


def capsule(radius: float, height: float) -> Geometry:
    return primitive(capsule_shape(radius, height))


def cylinder(radius: float, height: float) -> Geometry:
    return primitive(cylinder_shape(radius, height))


def cone(radius: float, height: float) -> Geometry:
    return primitive(cone_shape(radius, height))


def plane() -> Geometry:
    return primitive(plane_shape())


def hull(points: Any) -> tuple[Geometry, Any, bool]:
    """The hull, the points that define it, and whether it has volume."""
    geometry: Geometry = Geometry()
    cloud: Vectors
    read_points(points, cython.address(cloud))
    with cython.nogil:
        build_hull_shape(cython.address(geometry.data), cython.address(cloud))
    kept = [from_vector(cloud[index]) for index in range(cloud.size())]
    return geometry, kept, geometry.data.hull.has_volume


def mesh(vertices: Any, triangles: Any, rows: cython.int[::1]) -> tuple[Geometry, int]:
    """The mesh, and how many triangles have an area. `rows` gets the index of each of those."""
    geometry: Geometry = Geometry()
    read_points(vertices, cython.address(geometry.data.mesh.vertices))
    read_triangles(triangles, cython.address(geometry.data.mesh.triangles))
    kept: Ints
    index: cython.int
    with cython.nogil:
        build_mesh_shape(cython.address(geometry.data), cython.address(kept))
    for index in range(kept.size()):
        rows[index] = kept[index]
    return geometry, kept.size()


def weld(points: cython.double[:, ::1], renumbered: cython.int[::1]) -> int:
    """Move the distinct points to the front, and return their count. See `weld_points`."""
    cloud: Vectors
    places: Ints
    read_points(points, cython.address(cloud))
    weld_points(cython.address(cloud), cython.address(places))
    index: cython.int
    for index in range(places.size()):
        renumbered[index] = places[index]
    for index in range(3 * cloud.size()):
        points[index // 3, index % 3] = cloud[index // 3].at(index % 3)
    return int(cloud.size())


def heightfield(
    heights: cython.double[:, ::1], cell_x: float, cell_z: float, thickness: float
) -> Geometry:
    geometry: Geometry = Geometry()
    grid: HeightGridRef = cython.address(geometry.data.mesh.grid)
    grid.rows, grid.columns = heights.shape[0], heights.shape[1]
    index: cython.int
    grid.heights.resize(grid.rows * grid.columns)
    for index in range(grid.heights.size()):
        grid.heights[index] = heights[index // grid.columns, index % grid.columns]
    with cython.nogil:
        build_heightfield_shape(cython.address(geometry.data), cell_x, cell_z, thickness)
    return geometry


def custom(corners: Any, thickness: float) -> Geometry:
    geometry: Geometry = Geometry()
    geometry.data.shape.thickness = thickness
    bound_shape(cython.address(geometry.data), CUSTOM, to_aabb(corners))
    return geometry


def triangle(corners: Any) -> Geometry:
    """A single triangle, for queries. With two equal corners it is a segment."""
    geometry: Geometry = Geometry()
    geometry.data.shape.kind = TRIANGLE
    geometry.data.center = (
        to_vector(corners[0]) + to_vector(corners[1]) + to_vector(corners[2])
    ) * (1 / 3.0)
    index: cython.int
    for index in range(3):
        geometry.data.shape.corners[index] = to_vector(corners[index]) - geometry.data.center
    size_triangle(cython.address(geometry.data.shape))
    return geometry


def offset_of(geometry: Geometry) -> Any:
    """Where the kernel's origin of the shape is, in the frame that it was given in."""
    return from_vector(geometry.data.center)


def hull_surface(geometry: Geometry) -> tuple[Any, Any, Any, Any]:
    """Its vertices, triangles, each vertex's index among the input points, and its faces.

    A face is its normal, its plane's offset and its corners.
    """
    hull: HullRef = cython.address(geometry.data.hull)
    index: cython.int
    faces = []
    for index in range(hull.faces.size()):
        face: FaceRef = hull.faces.ref(index)
        corners = [hull.corners[entry] for entry in range(face.first, face.first + face.count)]
        offset: float = face.offset + face.normal.dot(geometry.data.center)
        faces.append((from_vector(face.normal), offset, corners))
    vertices = [
        from_vector(hull.vertices[index] + geometry.data.center)
        for index in range(hull.vertices.size())
    ]
    triangles = [hull.triangles[index] for index in range(hull.triangles.size())]
    return vertices, triangles, [hull.sources[index] for index in range(len(vertices))], faces


def surface_height(geometry: Geometry, x: float, z: float) -> Any:
    height: float = 0
    grid: HeightGridRef = cython.address(geometry.data.mesh.grid)
    return height if triangle_over(grid, vec3(x, 0, z), cython.address(height)) >= 0 else None


def solid(vertices: Any, triangles: Any) -> Any:
    """The volume and centre of a closed mesh, and its inertia for each unit of density."""
    points: Vectors
    corners: Ints
    read_points(vertices, cython.address(points))
    read_triangles(triangles, cython.address(corners))
    return from_solid(mass_properties(cython.address(points), cython.address(corners)))


def solid_of(geometry: Geometry) -> Any:
    """As `solid`, for a convex shape, in the frame that it was given in."""
    measured: MassProperties = shape_solid(cython.address(geometry.data.shape))
    measured.center += geometry.data.center
    return from_solid(measured)


def placed(given: Any, position: Any, rotation: Any, axis: cython.int) -> Any:
    """Mass properties at a pose. With an `axis` other than 1, y is first turned to that."""
    return from_solid(placed_solid(to_solid(given), shape_pose(to_pose(position, rotation), axis)))


def combined(parts: Any) -> Any:
    solids: Solids
    for part in parts:
        solids.append(to_solid(part))
    return from_solid(combined_solid(cython.address(solids)))


def solver_inertia(given: Any) -> Any:
    """The same mass properties, with the inertia that the solver uses."""
    measured: MassProperties = to_solid(given)
    measured.inertia = conditioned_inertia(measured.inertia)
    return from_solid(measured)


def to_solid(given: Any) -> MassProperties:
    measured: MassProperties
    measured.volume, measured.center = given.mass, to_vector(given.center)
    measured.inertia = to_symmetric(given.inertia)
    return measured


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
