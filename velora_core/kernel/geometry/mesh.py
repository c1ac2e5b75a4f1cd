"""Triangle meshes and heightfields: access to their triangles, and the test for active edges."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Ints,
    IntsRef,
    Vec3,
    empty_aabb,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.geometry.bvh import build_bvh, find_overlaps
from cython.cimports.velora_core.kernel.geometry.gjk import closest_on_triangle
from cython.cimports.velora_core.kernel.geometry.heightfield import (
    grid_fan,
    grid_neighbour,
    grid_point,
    grid_triangles,
    grid_vertex,
    triangle_over,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    TRIANGLE,
    BVHItemRef,
    Fan,
    FanRef,
    HeightGridRef,
    MeshRef,
    Shape,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import BEHIND_FACE_COSINE, EDGE_SLOPE


def connect_mesh(mesh: MeshRef) -> cython.void:
    """Derive adjacency and normals. Vertices must be welded, and every triangle have an area."""
    group_by_key(
        cython.address(mesh.triangles), 3, mesh.vertices.size(), cython.address(mesh.triangles_at)
    )
    index: cython.int
    mesh.normals.resize(mesh.triangles.size() // 3)
    for index in range(mesh.normals.size()):
        mesh.normals[index] = _measure_normal(mesh, index)
    _find_neighbours(mesh)


def _find_neighbours(mesh: MeshRef) -> cython.void:
    """Match the edges that leave each vertex with those that reach it, in linear time."""
    mesh.neighbours.fill(mesh.triangles.size(), -1)
    arriving: Ints  # by the vertex at its start: the edge that ends at the present one
    shares: Ints  # by vertex: how many edges join it to the present one
    arriving.fill(mesh.vertices.size(), -1)
    shares.fill(mesh.vertices.size(), 0)
    vertex: cython.int
    stage: cython.int
    entry: cython.int
    for vertex in range(mesh.vertices.size()):
        for stage in range(3):
            for entry in range(
                mesh.triangles_at.start[vertex], mesh.triangles_at.start[vertex + 1]
            ):
                triangle: cython.int = mesh.triangles_at.items[entry]
                corners: cython.p_int = mesh.triangles.ref(3 * triangle)
                corner: cython.int = 0 if corners[0] == vertex else 1 if corners[1] == vertex else 2
                after: cython.int = corners[(corner + 1) % 3]
                before: cython.int = corners[(corner + 2) % 3]
                if stage == 0:
                    arriving[before] = triangle
                    shares[before] += 1
                    shares[after] += 1
                elif stage == 2:
                    arriving[before], shares[before], shares[after] = -1, 0, 0
                elif shares[after] == 2:
                    mesh.neighbours[3 * triangle + corner] = arriving[after]


def build_mesh_bvh(mesh: MeshRef) -> cython.void:
    index: cython.int
    mesh.bvh.items.resize(mesh.triangles.size() // 3)
    for index in range(mesh.bvh.items.size()):
        a: Vec3 = mesh.vertices[mesh.triangles[3 * index]]
        b: Vec3 = mesh.vertices[mesh.triangles[3 * index + 1]]
        c: Vec3 = mesh.vertices[mesh.triangles[3 * index + 2]]
        item: BVHItemRef = mesh.bvh.items.ref(index)
        item.aabb = empty_aabb().including(a).including(b).including(c)
        item.id = index
    build_bvh(cython.address(mesh.bvh))


def _grid_of(mesh: MeshRef) -> HeightGridRef:
    return cython.address(mesh.grid) if mesh.grid.rows else cython.NULL


def vertex_of(mesh: MeshRef, triangle: cython.int, corner: cython.int) -> cython.int:
    if _grid_of(mesh):
        return grid_vertex(_grid_of(mesh), triangle, corner)
    return mesh.triangles[3 * triangle + corner]


def neighbour_of(mesh: MeshRef, triangle: cython.int, edge: cython.int) -> cython.int:
    """The triangle across the edge from that corner to the next.

    It is -1 unless exactly one other shares the edge, and faces the same way.
    """
    if _grid_of(mesh):
        return grid_neighbour(_grid_of(mesh), triangle, edge)
    return mesh.neighbours[3 * triangle + edge]


def point_at(mesh: MeshRef, vertex: cython.int) -> Vec3:
    return grid_point(_grid_of(mesh), vertex) if _grid_of(mesh) else mesh.vertices[vertex]


def normal_of(mesh: MeshRef, triangle: cython.int) -> Vec3:
    return _measure_normal(mesh, triangle) if _grid_of(mesh) else mesh.normals[triangle]


def _measure_normal(mesh: MeshRef, triangle: cython.int) -> Vec3:
    a: Vec3 = point_at(mesh, vertex_of(mesh, triangle, 0))
    b: Vec3 = point_at(mesh, vertex_of(mesh, triangle, 1))
    c: Vec3 = point_at(mesh, vertex_of(mesh, triangle, 2))
    return triangle_normal(a, b, c)


def triangle_normal(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    return (b - a).cross(c - a).normalized_or(vec3(0, 1, 0))


def find_fan(mesh: MeshRef, vertex: cython.int, fan: FanRef) -> cython.void:
    if _grid_of(mesh):
        grid_fan(_grid_of(mesh), vertex, fan)
    else:
        fan.triangles = mesh.triangles_at.items.ref(mesh.triangles_at.start[vertex])
        fan.count = mesh.triangles_at.start[vertex + 1] - mesh.triangles_at.start[vertex]


def find_triangles(mesh: MeshRef, aabb: AABB, found: IntsRef) -> cython.void:
    """Replace `found` with the triangles that may reach into `aabb`."""
    found.clear()
    if _grid_of(mesh):
        grid_triangles(_grid_of(mesh), aabb, found)
    else:
        find_overlaps(cython.address(mesh.bvh), aabb, found)


def load_triangle(mesh: MeshRef, index: cython.int, shape: ShapeRef) -> cython.void:
    corner: cython.int
    shape.kind = TRIANGLE
    shape.rounding = 0
    for corner in range(3):
        shape.corners[corner] = point_at(mesh, vertex_of(mesh, index, corner))
    shape.inside = (shape.corners[0] + shape.corners[1] + shape.corners[2]) * (1 / 3.0)


def size_triangle(shape: ShapeRef) -> cython.void:
    """Fill in a triangle's AABB, radius and thickness, so that it can be used outside a mesh."""
    aabb: AABB = empty_aabb().including(shape.corners[0]).including(shape.corners[1])
    aabb = aabb.including(shape.corners[2])
    shape.middle, shape.half = aabb.center(), aabb.size() * 0.5
    shape.thickness = shape.half.length()
    shape.radius = 2 * shape.thickness


def find_exit_triangle(mesh: MeshRef, point: Vec3, nearby: IntsRef) -> cython.int:
    """If a point is inside a one-sided mesh, the triangle to push it out through; otherwise -1."""
    exit_triangle: cython.int = -1
    height: float = 0
    if not mesh.one_sided:
        return -1
    if _grid_of(mesh):
        exit_triangle = triangle_over(_grid_of(mesh), point, cython.address(height))
        return exit_triangle if mesh.grid.bottom <= point.y < height else -1
    triangle: Shape
    weights: Vec3
    least: float = 1e300
    index: cython.int
    for index in nearby[0]:
        load_triangle(mesh, index, cython.address(triangle))
        nearest: Vec3 = closest_on_triangle(
            triangle.corners[0] - point,
            triangle.corners[1] - point,
            triangle.corners[2] - point,
            cython.address(weights),
        )
        depth: float = nearest.dot(mesh.normals[index])
        # Triangles that share the closest edge tie. The one that faces the point most directly
        # tells its side correctly.
        rank: float = nearest.length() - 1e-6 * abs(depth)
        if rank < least:
            least = rank
            exit_triangle = index if depth > BEHIND_FACE_COSINE * nearest.length() else -1
    return exit_triangle


def is_active_edge(mesh: MeshRef, index: cython.int, outward: Vec3) -> cython.bint:
    """Whether the triangle's supporting edge or vertex along `outward` may push along that.

    It may not if a neighbouring triangle reaches farther along `outward`. Such a push is a ghost
    contact: the bump that a box would feel at the inner edges of a flat floor.
    """
    top: cython.int = vertex_of(mesh, index, 0)
    partner: cython.int = vertex_of(mesh, index, 1)
    last: cython.int = vertex_of(mesh, index, 2)
    if (point_at(mesh, last) - point_at(mesh, partner)).dot(outward) > 0:
        partner, last = last, partner
    if (point_at(mesh, partner) - point_at(mesh, top)).dot(outward) > 0:
        top, partner = partner, top
    if (point_at(mesh, last) - point_at(mesh, partner)).dot(outward) > 0:
        partner = last
    tip: Vec3 = point_at(mesh, top)
    edge: Vec3 = tip - point_at(mesh, partner)
    if _rises(edge, outward):
        partner = top
        edge = splat3(0)
    if mesh.active_edges.size() > 0 and not _is_marked_active(mesh, index, top, partner):
        return False
    # Slopes are measured perpendicular to the edge: along a long edge, any rise would look slight.
    along: Vec3 = edge.normalized_or(splat3(0))

    fan: Fan
    find_fan(mesh, top, cython.address(fan))
    entry: cython.int
    corner: cython.int
    for entry in range(fan.count):
        shares_edge: cython.bint = False
        for corner in range(3):
            shares_edge |= vertex_of(mesh, fan.triangles[entry], corner) == partner
        for corner in range(3 if shares_edge else 0):
            vertex: cython.int = vertex_of(mesh, fan.triangles[entry], corner)
            if vertex not in (top, partner) and _rises(
                (point_at(mesh, vertex) - tip).reject(along), outward
            ):
                return False
    return True


def _is_marked_active(
    mesh: MeshRef, index: cython.int, first: cython.int, second: cython.int
) -> cython.bint:
    """Whether an active edge of the triangle has both vertices, which may be the same one."""
    edge: cython.int
    for edge in range(3):
        start: cython.int = vertex_of(mesh, index, edge)
        end: cython.int = vertex_of(mesh, index, (edge + 1) % 3)
        if (
            mesh.active_edges[index] >> edge & 1
            and first in (start, end)
            and second in (start, end)
        ):
            return True
    return False


def _rises(offset: Vec3, outward: Vec3) -> cython.bint:
    height: float = offset.dot(outward)
    return height > 0 and height * height > EDGE_SLOPE * EDGE_SLOPE * offset.length_squared()
