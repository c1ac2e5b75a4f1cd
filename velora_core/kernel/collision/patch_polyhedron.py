"""Contact points between a box or a hull and a mesh patch.

Seen along the patch's mean normal, the gap is linear between the places where a vertex of one lies
over the other, or two edges cross. So only those places can touch first.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Mat3,
    Vec3,
    Vec3Ref,
    empty_aabb,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.collision.patch_normals import (
    add_patch_contact,
    clamp_normal_to_edge,
    clamp_normal_to_vertex,
    is_heading_into,
)
from cython.cimports.velora_core.kernel.geometry.mesh_patch import can_touch_vertex, height_over
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    ConvexEdgeRef,
    FaceRef,
    HullEdgeRef,
    HullRef,
    MeshPatchRef,
    PatchFaceRef,
    PatchVertexRef,
    RayInterval,
    RayIntervalRef,
    ShapePairRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.contacts import PredictionRef, WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances.geometry import PATCH_COSINE


def collide_polyhedron_with_patch(
    shapes: ShapePairRef, prediction: PredictionRef, work: WorkspaceRef
) -> cython.void:
    patch: MeshPatchRef = cython.address(work.patch)
    headroom: float = patch.max_separation / PATCH_COSINE
    ceiling: float = -1e300
    index: cython.int
    for index in range(patch.vertices.size()):
        patch.vertices[index].flat = patch.axes.apply_inverse(patch.vertices[index].at)
        ceiling = max(ceiling, patch.vertices[index].flat.z + headroom)
    footprint: AABB = _list_low_features(shapes, patch, ceiling)
    if patch.hull_edges.size() == 0:
        return
    footprint.low.z -= headroom
    footprint.high.z = 1e300
    _collide_with_faces(shapes, prediction, footprint, work)
    for index in range(patch.convex_edges.size()):
        _collide_with_edge(shapes, patch.convex_edges.ref(index), footprint, work)
    for index in range(patch.vertices.size()):
        vertex: PatchVertexRef = patch.vertices.ref(index)
        if can_touch_vertex(patch, vertex) and footprint.overlaps(
            empty_aabb().including(vertex.flat)
        ):
            _collide_with_vertex(shapes, vertex, work)


def _list_low_features(shapes: ShapePairRef, patch: MeshPatchRef, ceiling: float) -> AABB:
    """List the shape's vertices and the parts of its edges below `ceiling`. Returns their AABB."""
    axes: Mat3
    axes.x = patch.axes.apply_inverse(shapes.axes.x)
    axes.y = patch.axes.apply_inverse(shapes.axes.y)
    axes.z = patch.axes.apply_inverse(shapes.axes.z)
    up: Vec3 = vec3(axes.x.z, axes.y.z, axes.z.z)
    patch.hull_vertices.clear()
    patch.hull_indices.clear()
    patch.hull_edges.clear()
    hull: HullRef = shapes.a.hull
    index: cython.int
    entry: cython.int
    other: cython.int
    low: Vec3
    if shapes.a.kind == BOX:
        for index in range(8):
            low = axes.apply(_box_corner(shapes.a, index))
            if low.z < ceiling:
                patch.hull_vertices.append(low)
                for entry in range(3):
                    other = index ^ 1 << entry
                    end: Vec3 = axes.apply(_box_corner(shapes.a, other))
                    _add_hull_edge(patch, low, end, other > index, ceiling)
    else:
        for index in range(hull.vertices.size()):
            if hull.vertices[index].dot(up) < ceiling:
                low = axes.apply(hull.vertices[index])
                patch.hull_vertices.append(low)
                patch.hull_indices.append(index)
                for entry in range(hull.neighbours.start[index], hull.neighbours.start[index + 1]):
                    other = hull.neighbours.items[entry]
                    _add_hull_edge(
                        patch, low, axes.apply(hull.vertices[other]), other > index, ceiling
                    )
    footprint: AABB = empty_aabb()
    for index in range(patch.hull_edges.size()):
        footprint = footprint.including(patch.hull_edges[index].start).including(
            patch.hull_edges[index].end
        )
    return footprint


def _box_corner(box: ShapeRef, index: cython.int) -> Vec3:
    return box.half.mul_elements(vec3(2 * (index & 1) - 1, (index & 2) - 1, (index >> 1 & 2) - 1))


def _add_hull_edge(
    patch: MeshPatchRef, start: Vec3, end: Vec3, is_forward: cython.bint, ceiling: float
) -> cython.void:
    """An edge with both ends low comes twice, and is kept when `is_forward`."""
    if end.z >= ceiling:
        end = start + (end - start) * ((ceiling - start.z) / (end.z - start.z))
    elif not is_forward:
        return
    hull_edge: HullEdgeRef = patch.hull_edges.add()
    hull_edge.start, hull_edge.end = start, end


def _side(start: Vec3, end: Vec3, place: Vec3) -> float:
    """Positive if `place` is left of the line, seen from above.

    Swapping the ends negates it exactly.
    """
    return (start.x - place.x) * (end.y - place.y) - (start.y - place.y) * (end.x - place.x)


def _face_under(patch: MeshPatchRef, place: Vec3, first: cython.int) -> cython.int:
    """The index in `patch.near_faces`, from `first` on, of a face under `place`, or -1."""
    index: cython.int
    for index in range(first, patch.near_faces.size()):
        face: PatchFaceRef = patch.faces.ref(patch.near_faces[index])
        a: Vec3 = patch.vertices[face.corners[0]].flat
        b: Vec3 = patch.vertices[face.corners[1]].flat
        c: Vec3 = patch.vertices[face.corners[2]].flat
        if min(_side(a, b, place), min(_side(b, c, place), _side(c, a, place))) >= 0:
            return index
    return -1


def _collide_with_faces(
    shapes: ShapePairRef,
    prediction: PredictionRef,
    footprint: AABB,
    work: WorkspaceRef,
) -> cython.void:
    patch: MeshPatchRef = cython.address(work.patch)
    motion: Vec3 = patch.axes.apply_inverse(prediction.motion)
    footprint = footprint.swept(vec3(motion.x, motion.y, 0))
    patch.near_faces.clear()
    index: cython.int
    face: PatchFaceRef
    for index in range(patch.faces.size()):
        face = patch.faces.ref(index)
        aabb: AABB = empty_aabb().including(patch.vertices[face.corners[0]].flat)
        aabb = aabb.including(patch.vertices[face.corners[1]].flat)
        if aabb.including(patch.vertices[face.corners[2]].flat).overlaps(footprint):
            patch.near_faces.append(index)
    for index in range(patch.hull_vertices.size()):
        corner: Vec3 = patch.hull_vertices[index]
        place: Vec3 = patch.axes.apply(corner)
        now: cython.int = _face_under(patch, corner, 0)
        found: cython.int = now
        # There can be several, where one layer of the mesh lies on another.
        while found >= 0:
            face = patch.faces.ref(patch.near_faces[found])
            add_patch_contact(shapes, work, place, face.normal, height_over(patch, face, place))
            found = _face_under(patch, corner, found + 1)
        found = _face_under(patch, corner + motion, 0)
        if found >= 0 and found != now:
            face = patch.faces.ref(patch.near_faces[found])
            if is_heading_into(shapes, prediction, patch, face, place):
                add_patch_contact(shapes, work, place, face.normal, height_over(patch, face, place))


def _collide_with_edge(
    shapes: ShapePairRef, edge: ConvexEdgeRef, footprint: AABB, work: WorkspaceRef
) -> cython.void:
    patch: MeshPatchRef = cython.address(work.patch)
    start: Vec3 = patch.vertices[edge.start].flat
    end: Vec3 = patch.vertices[edge.end].flat
    if not empty_aabb().including(start).including(end).overlaps(footprint):
        return
    ahead: Vec3 = vec3(end.x - start.x, end.y - start.y, 0)
    ahead *= 1 / ahead.length_squared()
    index: cython.int
    for index in range(patch.hull_edges.size()):
        hull_edge: HullEdgeRef = patch.hull_edges.ref(index)
        before: float = _side(start, end, hull_edge.start)
        after: float = _side(start, end, hull_edge.end)
        if (before < 0) == (after < 0):
            continue
        along: Vec3 = hull_edge.end - hull_edge.start
        crossing: Vec3 = hull_edge.start + along * (before / (before - after))
        fraction: float = (crossing - start).dot(ahead)
        height: float = crossing.z - start.z - (end.z - start.z) * fraction
        if (fraction < 0) | (fraction > 1) | (height * PATCH_COSINE > patch.max_separation):
            continue
        up: Vec3 = (end - start).cross(along * (after - before)).normalized_or(vec3(0, 0, 1))
        up = patch.axes.apply(up)
        if clamp_normal_to_edge(patch, edge, cython.address(up), patch.max_tilt):
            place: Vec3 = patch.axes.apply(crossing)
            add_patch_contact(
                shapes, work, place, up, up.dot(place - patch.vertices[edge.start].at)
            )


def _collide_with_vertex(
    shapes: ShapePairRef, vertex: PatchVertexRef, work: WorkspaceRef
) -> cython.void:
    patch: MeshPatchRef = cython.address(work.patch)
    outward: Vec3
    rise: float = _line_entry(
        shapes.a,
        patch,
        shapes.axes.apply_inverse(vertex.at),
        shapes.axes.apply_inverse(patch.axes.z),
        cython.address(outward),
    )
    if rise <= patch.max_separation / PATCH_COSINE:
        up: Vec3 = -shapes.axes.apply(outward)
        if clamp_normal_to_vertex(patch, vertex, cython.address(up), patch.max_tilt):
            place: Vec3 = vertex.at + patch.axes.z * rise
            add_patch_contact(shapes, work, place, up, rise * up.dot(patch.axes.z))


def _line_entry(
    shape: ShapeRef, patch: MeshPatchRef, start: Vec3, direction: Vec3, outward: Vec3Ref
) -> float:
    """The distance at which a line enters the shape, or 1e300. `outward` gets the normal.

    The faces at a hull's low vertices bound all of it that is low enough to touch.
    """
    span: RayInterval
    span.entry, span.exit, span.normal = -1e300, 1e300, -direction
    index: cython.int
    entry: cython.int
    for index in range(6 if shape.kind == BOX else 0):
        normal: Vec3 = unit_axis(index >> 1) * (2 * (index & 1) - 1)
        height: float = normal.dot(start) - shape.half.at(index >> 1)
        _clip_line(cython.address(span), normal, height, direction)
    hull: HullRef = shape.hull
    for index in patch.hull_indices:
        for entry in range(hull.neighbours.start[index], hull.neighbours.start[index + 1]):
            face: FaceRef = hull.faces.ref(hull.faces_at[entry])
            height = face.normal.dot(start) - face.offset
            _clip_line(cython.address(span), face.normal, height, direction)
    outward[0] = span.normal
    return span.entry if span.entry <= span.exit else 1e300


def _clip_line(span: RayIntervalRef, normal: Vec3, height: float, direction: Vec3) -> cython.void:
    """Keep the part of the line that is behind a plane. It starts `height` in front of that."""
    closing: float = -normal.dot(direction)
    if closing <= 1e-9:
        span.exit = min(span.exit, height / min(closing, -1e-9))
    elif height > span.entry * closing:
        span.entry, span.normal = height / closing, normal
