"""Triangle meshes: their tree, and which normals their edges and corners may push along."""

import cython
from cython.cimports.velora_core.kernel.algebra import IntsRef, Vec3, empty_box, splat3, vec3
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
    partner: cython.int = mesh.triangles[3 * index + 1]
    last: cython.int = mesh.triangles[3 * index + 2]
    if (mesh.vertices[last] - mesh.vertices[partner]).dot(outward) > 0:
        partner, last = last, partner
    if (mesh.vertices[partner] - mesh.vertices[top]).dot(outward) > 0:
        top, partner = partner, top
    if (mesh.vertices[last] - mesh.vertices[partner]).dot(outward) > 0:
        partner = last
    edge: Vec3 = mesh.vertices[top] - mesh.vertices[partner]
    if _rises(edge, outward):
        partner = top
        edge = splat3(0)
    # Slopes are taken across the edge: along a long one, any rise would look slight.
    along: Vec3 = edge.unit_or(splat3(0))

    entry: cython.int
    corner: cython.int
    for entry in range(mesh.triangles_at.start[top], mesh.triangles_at.start[top + 1]):
        corners: cython.p_int = mesh.triangles.ref(3 * mesh.triangles_at.items[entry])
        if partner in (corners[0], corners[1], corners[2]):
            for corner in range(3):
                offset: Vec3 = mesh.vertices[corners[corner]] - mesh.vertices[top]
                if corners[corner] != partner and _rises(offset.across(along), outward):
                    return False
    return True


def _rises(offset: Vec3, outward: Vec3) -> cython.bint:
    height: float = offset.dot(outward)
    return height > 0 and height * height > EDGE_SLOPE * EDGE_SLOPE * offset.squared()
