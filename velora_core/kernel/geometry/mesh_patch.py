"""Joins the triangles near a convex shape into one surface, a *mesh patch*.

That needs a height field over their mean plane: all normals near the mean, the shape's centre above
every triangle, and no open edge nearby. Terrain and bowls qualify. The contacts are found in
collision/patch_*.py.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, IntsRef, Vec3, empty_aabb, splat3
from cython.cimports.velora_core.kernel.geometry.mesh import (
    neighbour_of,
    normal_of,
    point_at,
    vertex_of,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    ConvexEdgeRef,
    MeshPatchRef,
    MeshRef,
    PatchFaceRef,
    PatchVertexRef,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import FLAT_SINE, PATCH_COSINE


def build_mesh_patch(
    patch: MeshPatchRef, mesh: MeshRef, triangles: IntsRef, origin: Vec3, center: Vec3
) -> cython.bint:
    """Whether the triangles form a patch. `patch.region` and `center` count from `origin`."""
    patch.vertices.clear()
    patch.faces.resize(triangles.size())
    size: cython.int = 16
    while size < 4 * triangles.size():
        size *= 2
    patch.table.fill(size, -1)
    first: Vec3 = point_at(mesh, vertex_of(mesh, triangles[0][0], 0)) - origin
    behind: cython.bint = normal_of(mesh, triangles[0][0]).dot(center - first) < 0
    if behind and mesh.one_sided:
        return False
    up: Vec3 = splat3(0)
    index: cython.int
    corner: cython.int
    for index in range(triangles.size()):
        face: PatchFaceRef = patch.faces.ref(index)
        face.triangle = triangles[0][index]
        face.normal = normal_of(mesh, face.triangle) * (-1 if behind else 1)
        if face.normal.dot(patch.faces[0].normal) < 2 * PATCH_COSINE * PATCH_COSINE - 1:
            return False
        up += face.normal
        for corner in range(3):
            vertex: cython.int = vertex_of(
                mesh, triangles[0][index], 2 - corner if behind else corner
            )
            face.corners[corner] = _vertex_for(patch, mesh, vertex, origin)
            point: PatchVertexRef = patch.vertices.ref(face.corners[corner])
            face.next_edges[corner] = point.first_edge
            point.first_edge = 3 * index + corner
    patch.axes.z = up.normalized_or(patch.faces[0].normal)
    for index in range(patch.faces.size()):
        face = patch.faces.ref(index)
        if face.normal.dot(patch.axes.z) < PATCH_COSINE or height_over(patch, face, center) <= 0:
            return False
    patch.axes.x = patch.axes.z.perpendicular()
    patch.axes.y = patch.axes.z.cross(patch.axes.x)
    return _find_convex_edges(patch, mesh, behind)


def height_over(patch: MeshPatchRef, face: PatchFaceRef, place: Vec3) -> float:
    return face.normal.dot(place - patch.vertices[face.corners[0]].at)


def _vertex_for(patch: MeshPatchRef, mesh: MeshRef, vertex: cython.int, origin: Vec3) -> cython.int:
    """The patch's index for a vertex of the mesh, added if new. The hash table probes linearly."""
    mask: cython.int = patch.table.size() - 1
    place: cython.int = cython.cast(cython.longlong, vertex) * 1597334677 >> 20 & mask
    while patch.table[place] >= 0:
        if patch.vertices[patch.table[place]].vertex == vertex:
            return patch.table[place]
        place = place + 1 & mask
    patch.table[place] = patch.vertices.size()
    point: PatchVertexRef = patch.vertices.add()
    point.at, point.vertex, point.first_edge = point_at(mesh, vertex) - origin, vertex, -1
    return patch.table[place]


def end_of(patch: MeshPatchRef, edge: cython.int) -> cython.int:
    return patch.faces[edge // 3].corners[(edge + 1) % 3]


def next_edge(patch: MeshPatchRef, edge: cython.int) -> cython.int:
    """The next edge that leaves the same vertex, or -1."""
    return patch.faces[edge // 3].next_edges[edge % 3]


def _find_convex_edges(patch: MeshPatchRef, mesh: MeshRef, behind: cython.bint) -> cython.bint:
    """List the convex edges, and mark the rim. Returns False if the region has an open edge."""
    patch.convex_edges.clear()
    index: cython.int
    corner: cython.int
    for index in range(patch.faces.size()):
        face: PatchFaceRef = patch.faces.ref(index)
        for corner in range(3):
            start: cython.int = face.corners[corner]
            end: cython.int = face.corners[(corner + 1) % 3]
            other: cython.int = neighbour_of(
                mesh, face.triangle, (4 - corner) % 3 if behind else corner
            )
            back: cython.int = patch.vertices[end].first_edge
            while back >= 0 and patch.faces[back // 3].triangle != other:
                back = next_edge(patch, back)
            if back < 0:
                patch.vertices[start].on_rim = patch.vertices[end].on_rim = True
            if other < 0 or (back >= 0 and start < end):
                aabb: AABB = empty_aabb().including(patch.vertices[start].at)
                if aabb.including(patch.vertices[end].at).overlaps(patch.region):
                    if other < 0:
                        return False
                    _add_if_convex(patch, start, end, index, back // 3)
    return True


def can_touch_vertex(patch: MeshPatchRef, vertex: PatchVertexRef) -> cython.bint:
    """Whether it is a peak or a corner of a ridge, and near the shape."""
    return (
        vertex.convex_edges > 1
        and not vertex.on_rim
        and patch.region.overlaps(empty_aabb().including(vertex.at))
    )


def _add_if_convex(
    patch: MeshPatchRef, start: cython.int, end: cython.int, left: cython.int, right: cython.int
) -> cython.void:
    along: Vec3 = patch.vertices[end].at - patch.vertices[start].at
    bend: float = patch.faces[left].normal.cross(patch.faces[right].normal).dot(along)
    if bend > 0 and bend * bend > FLAT_SINE * FLAT_SINE * along.length_squared():
        edge: ConvexEdgeRef = patch.convex_edges.add()
        edge.start, edge.end, edge.left, edge.right = start, end, left, right
        patch.vertices[start].convex_edges += 1
        patch.vertices[end].convex_edges += 1
