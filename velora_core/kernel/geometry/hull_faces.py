"""Merges a hull's coplanar triangles into polygons, so that it rests on whole faces."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Ints,
    IntsRef,
    SortEntries,
    SortEntryRef,
    Vec3,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.types import FaceRef, HullRef


def _area_vector(hull: HullRef, triangle: cython.int) -> Vec3:
    a: Vec3 = hull.vertices[hull.triangles[3 * triangle]]
    b: Vec3 = hull.vertices[hull.triangles[3 * triangle + 1]]
    return (b - a).cross(hull.vertices[hull.triangles[3 * triangle + 2]] - a)


def merge_faces(hull: HullRef, flatness: float) -> cython.void:
    """Grow a face from each triangle in turn.

    The largest go first, as their normals are the most accurate.
    """
    hull.faces.clear()
    hull.corners.clear()
    by_area: SortEntries
    members: Ints
    last_face: Ints
    index: cython.int
    for index in range(hull.triangles.size() // 3):
        sort_entry: SortEntryRef = by_area.add()
        sort_entry.key, sort_entry.index = -_area_vector(hull, index).length_squared(), index
    by_area.stable_sort_by_key()
    hull.face_of.fill(by_area.size(), -1)
    last_face.fill(hull.vertices.size(), -1)
    for index in range(by_area.size()):
        if hull.face_of[by_area[index].index] < 0:
            face: FaceRef = hull.faces.add()
            face.normal = _area_vector(hull, by_area[index].index).normalized_or(vec3(0, 1, 0))
            _flood_fill(
                hull,
                by_area[index].index,
                flatness,
                cython.address(members),
                cython.address(last_face),
            )
            _outline(hull, face, cython.address(members), flatness)


def _flood_fill(
    hull: HullRef, seed: cython.int, flatness: float, members: IntsRef, last_face: IntsRef
) -> cython.void:
    """Give the newest face the triangles in the plane of `seed`, and list their vertices."""
    face: cython.int = hull.faces.size() - 1
    normal: Vec3 = hull.faces[face].normal
    origin: Vec3 = hull.vertices[hull.triangles[3 * seed]]
    members.clear()
    _add_to_face(hull, seed, members, last_face)
    done: cython.int = 0
    entry: cython.int
    corner: cython.int
    while done < members.size():
        vertex: cython.int = members[0][done]
        done += 1
        for entry in range(hull.triangles_at.start[vertex], hull.triangles_at.start[vertex + 1]):
            triangle: cython.int = hull.triangles_at.items[entry]
            if hull.face_of[triangle] >= 0:
                continue
            warp: float = 0
            for corner in range(3):
                offset: Vec3 = hull.vertices[hull.triangles[3 * triangle + corner]] - origin
                warp = max(warp, abs(offset.dot(normal)))
            if warp <= flatness and _area_vector(hull, triangle).dot(normal) >= 0:
                _add_to_face(hull, triangle, members, last_face)


def _add_to_face(
    hull: HullRef, triangle: cython.int, members: IntsRef, last_face: IntsRef
) -> cython.void:
    face: cython.int = hull.faces.size() - 1
    hull.face_of[triangle] = face
    corner: cython.int
    for corner in range(3):
        vertex: cython.int = hull.triangles[3 * triangle + corner]
        if last_face[0][vertex] != face:
            last_face[0][vertex] = face
            members.append(vertex)


def _outline(hull: HullRef, face: FaceRef, members: IntsRef, flatness: float) -> cython.void:
    """The face's corners: the 2D convex hull of its vertices, by Andrew's monotone chain."""
    # A skew direction, so that the rows of a regular grid do not tie.
    side: Vec3 = face.normal.perpendicular()
    along: Vec3 = side + face.normal.cross(side) * 0.3183
    order: SortEntries
    vertex: cython.int
    for vertex in members[0]:
        sort_entry: SortEntryRef = order.add()
        sort_entry.key, sort_entry.index = hull.vertices[vertex].dot(along), vertex
    order.stable_sort_by_key()
    face.first = hull.corners.size()
    sweep: cython.int
    index: cython.int
    for sweep in range(2):
        base: cython.int = hull.corners.size()
        for index in range(order.size()):
            vertex = order[order.size() - 1 - index if sweep else index].index
            while hull.corners.size() >= base + 2:
                before: Vec3 = hull.vertices[hull.corners[hull.corners.size() - 2]]
                bend: Vec3 = hull.vertices[hull.corners[hull.corners.size() - 1]] - before
                chord: Vec3 = hull.vertices[vertex] - before
                if bend.cross(chord).dot(face.normal) > 0.01 * flatness * chord.length():
                    break
                hull.corners.pop()
            hull.corners.append(vertex)
        hull.corners.pop()
    face.count = hull.corners.size() - face.first
