"""Triangle meshes: their tree, and which normals their edges and corners may push along."""

import cython
from cython.cimports.velora_core.kernel.algebra import IntsRef, Vec3, empty_box, vec3
from cython.cimports.velora_core.kernel.geometry.tree import build_tree
from cython.cimports.velora_core.kernel.geometry.types import (
    TRIANGLE,
    ListsRef,
    MeshRef,
    ShapeRef,
    TreeItemRef,
)
from cython.cimports.velora_core.kernel.tolerances import EDGE_SLOPE


def list_triangles_by_vertex(
    triangles: IntsRef, vertex_count: cython.int, lists: ListsRef
) -> cython.void:
    index: cython.int
    lists.start.fill(vertex_count + 1, 0)
    lists.items.resize(triangles.size())
    for index in range(triangles.size()):
        lists.start[triangles[0][index]] += 1
    for index in range(vertex_count):
        lists.start[index + 1] += lists.start[index]
    for index in range(triangles.size() - 1, -1, -1):
        vertex: cython.int = triangles[0][index]
        lists.start[vertex] -= 1
        lists.items[lists.start[vertex]] = index // 3


def finish_mesh(mesh: MeshRef) -> cython.void:
    """Derive the rest from welded vertices and triangles that each have an area."""
    list_triangles_by_vertex(
        cython.address(mesh.triangles), mesh.vertices.size(), cython.address(mesh.triangles_at)
    )
    index: cython.int
    mesh.tree.items.resize(mesh.triangles.size() // 3)
    for index in range(mesh.tree.items.size()):
        a: Vec3 = mesh.vertices[mesh.triangles[3 * index]]
        b: Vec3 = mesh.vertices[mesh.triangles[3 * index + 1]]
        c: Vec3 = mesh.vertices[mesh.triangles[3 * index + 2]]
        mesh.normals.append((b - a).cross(c - a).unit_or(vec3(0, 1, 0)))
        item: TreeItemRef = mesh.tree.items.ref(index)
        item.box = empty_box().including(a).including(b).including(c)
        item.id = index
    build_tree(cython.address(mesh.tree))


def load_triangle(mesh: MeshRef, index: cython.int, shape: ShapeRef) -> cython.void:
    corner: cython.int
    shape.kind = TRIANGLE
    shape.rounding = 0
    for corner in range(3):
        shape.corners[corner] = mesh.vertices[mesh.triangles[3 * index + corner]]
    shape.inside = (shape.corners[0] + shape.corners[1] + shape.corners[2]) * (1 / 3.0)


def is_exposed(mesh: MeshRef, index: cython.int, outward: Vec3) -> cython.bint:
    """Whether the edge or corner of a triangle that reaches farthest along `outward` is active.

    It is not if a neighbour reaches farther still: a push from it would be the bump that a box
    feels at the seams of a flat floor.
    """
    top: cython.int = mesh.triangles[3 * index]
    corner: cython.int
    vertex: cython.int
    for corner in range(1, 3):
        vertex = mesh.triangles[3 * index + corner]
        if (mesh.vertices[vertex] - mesh.vertices[top]).dot(outward) > 0:
            top = vertex
    partner: cython.int = top
    for corner in range(3):
        vertex = mesh.triangles[3 * index + corner]
        if vertex != top and not _rises(mesh.vertices[top] - mesh.vertices[vertex], outward):
            partner = vertex

    entry: cython.int
    for entry in range(mesh.triangles_at.start[top], mesh.triangles_at.start[top + 1]):
        corners: cython.p_int = mesh.triangles.ref(3 * mesh.triangles_at.items[entry])
        if corners[0] == partner or corners[1] == partner or corners[2] == partner:
            for corner in range(3):
                if _rises(mesh.vertices[corners[corner]] - mesh.vertices[top], outward):
                    return False
    return True


def _rises(offset: Vec3, outward: Vec3) -> cython.bint:
    height: float = offset.dot(outward)
    return height > 0 and height * height > EDGE_SLOPE * EDGE_SLOPE * offset.squared()
