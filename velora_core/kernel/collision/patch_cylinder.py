"""Contact points between a cylinder and a mesh patch, in closed form.

GJK would take some twenty iterations for each triangle, as it only approaches a round surface.
"""

import cython
from cython.cimports.libc.math import copysign, sqrt
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.collision.clipping import clip_features
from cython.cimports.velora_core.kernel.collision.patch_normals import (
    add_patch_contact,
    clamp_normal_to_edge,
    clamp_normal_to_vertex,
    collide_side_with_edge,
    meets_face,
)
from cython.cimports.velora_core.kernel.geometry.mesh import load_triangle
from cython.cimports.velora_core.kernel.geometry.mesh_patch import can_touch_vertex, height_over
from cython.cimports.velora_core.kernel.geometry.types import (
    ConvexEdgeRef,
    Gap,
    MeshPatchRef,
    MeshRef,
    PatchFaceRef,
    PatchVertexRef,
    Shape,
    ShapePairRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.contacts import PredictionRef, WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances.collision import MAX_FLAT_CAP_TILT
from cython.cimports.velora_core.kernel.tolerances.geometry import FLAT_SINE, PATCH_COSINE


def collide_cylinder_with_patch(
    shapes: ShapePairRef, prediction: PredictionRef, mesh: MeshRef, work: WorkspaceRef
) -> cython.void:
    patch: MeshPatchRef = cython.address(work.patch)
    tip: Vec3 = shapes.axes.y * shapes.a.half.y
    index: cython.int
    for index in range(patch.faces.size()):
        _collide_with_face(shapes, prediction, mesh, patch.faces.ref(index), work)
    for index in range(patch.convex_edges.size()):
        edge: ConvexEdgeRef = patch.convex_edges.ref(index)
        collide_side_with_edge(shapes, tip, shapes.a.half.x, edge, work)
        _collide_rim_with_edge(shapes, tip, edge, work)
        _collide_rim_with_edge(shapes, -tip, edge, work)
    for index in range(patch.vertices.size()):
        if can_touch_vertex(patch, patch.vertices.ref(index)):
            _collide_with_vertex(shapes, patch.vertices.ref(index), work)


def _collide_with_face(
    shapes: ShapePairRef,
    prediction: PredictionRef,
    mesh: MeshRef,
    face: PatchFaceRef,
    work: WorkspaceRef,
) -> cython.void:
    """Add the lowest point of each rim. A cap that may come to lie flat is clipped to the face."""
    patch: MeshPatchRef = cython.address(work.patch)
    uphill: Vec3 = face.normal.reject(shapes.axes.y)
    down: Vec3 = uphill.normalized_or(shapes.axes.x) * -shapes.a.half.x
    tip: Vec3 = shapes.axes.y * copysign(shapes.a.half.y, -face.normal.dot(shapes.axes.y))
    if uphill.length() < MAX_FLAT_CAP_TILT * patch.max_tilt:
        _clip_cap(shapes, mesh, face, down + tip, work)
    end: cython.int
    for end in range(2):
        place: Vec3 = down - tip if end else down + tip
        if meets_face(shapes, prediction, patch, face, place):
            add_patch_contact(shapes, work, place, face.normal, height_over(patch, face, place))


def _clip_cap(
    shapes: ShapePairRef, mesh: MeshRef, face: PatchFaceRef, lowest: Vec3, work: WorkspaceRef
) -> cython.void:
    gap: Gap
    gap.normal, gap.point = -face.normal, shapes.origin + lowest
    gap.separation = height_over(cython.address(work.patch), face, lowest)
    whole: ShapeRef = shapes.b
    triangle: Shape
    load_triangle(mesh, face.triangle, cython.address(triangle))
    shapes.b = cython.address(triangle)
    clip_features(shapes, cython.address(gap), work)
    shapes.b = whole


def _collide_rim_with_edge(
    shapes: ShapePairRef, center: Vec3, edge: ConvexEdgeRef, work: WorkspaceRef
) -> cython.void:
    """Add the places where the rim crosses the edge, seen along the patch's mean normal."""
    patch: MeshPatchRef = cython.address(work.patch)
    start: Vec3 = patch.vertices[edge.start].at
    along: Vec3 = patch.vertices[edge.end].at - start
    across: Vec3 = along.cross(patch.axes.z)
    # The rim's points are center + u * a + v * b, and the edge's upright plane fixes a.
    u: Vec3 = across.reject(shapes.axes.y)
    squared: float = u.length_squared()
    offset: float = across.dot(start - center)
    room: float = shapes.a.half.x * shapes.a.half.x * squared - offset * offset
    if room <= 0 or squared <= FLAT_SINE * FLAT_SINE * across.length_squared():
        return
    v: Vec3 = shapes.axes.y.cross(u) * (sqrt(room) / squared)
    u *= offset / squared
    side: cython.int
    for side in range(2):
        radial: Vec3 = u - v if side else u + v
        place: Vec3 = center + radial
        ahead: float = (place - start).cross(patch.axes.z).dot(across) / across.length_squared()
        height: float = (place - start - along * ahead).dot(patch.axes.z)
        if 0 <= ahead <= 1 and height * PATCH_COSINE <= patch.max_separation:
            up: Vec3 = along.cross(shapes.axes.y.cross(radial)).normalized_or(patch.axes.z)
            up *= copysign(1.0, up.dot(patch.axes.z))
            if clamp_normal_to_edge(patch, edge, cython.address(up), patch.max_tilt):
                add_patch_contact(shapes, work, place, up, up.dot(place - start))


def _collide_with_vertex(
    shapes: ShapePairRef, vertex: PatchVertexRef, work: WorkspaceRef
) -> cython.void:
    """Add the cylinder's point that is nearest to the vertex."""
    axial: float = vertex.at.dot(shapes.axes.y)
    to_cap: Vec3 = shapes.axes.y * copysign(1.0, axial)
    radial: Vec3 = vertex.at.reject(shapes.axes.y)
    to_side: Vec3 = radial.normalized_or(shapes.axes.x)
    past_cap: float = abs(axial) - shapes.a.half.y
    past_side: float = radial.length() - shapes.a.half.x
    outward: Vec3 = to_cap if past_cap > past_side else to_side
    separation: float = max(past_cap, past_side)
    if min(past_cap, past_side) > 0:
        separation = sqrt(past_cap * past_cap + past_side * past_side)
        outward = (to_cap * past_cap + to_side * past_side).normalized_or(outward)
    up: Vec3 = -outward
    patch: MeshPatchRef = cython.address(work.patch)
    if clamp_normal_to_vertex(patch, vertex, cython.address(up), patch.max_tilt):
        add_patch_contact(shapes, work, vertex.at - outward * separation, up, separation)
