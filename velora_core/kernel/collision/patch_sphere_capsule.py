"""Contact points between a sphere or a capsule and a mesh patch."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.collision.patch_normals import (
    add_patch_contact,
    clamp_normal_to_edge,
    clamp_normal_to_vertex,
    collide_side_with_edge,
    meets_face,
)
from cython.cimports.velora_core.kernel.geometry.gjk import segment_fraction
from cython.cimports.velora_core.kernel.geometry.mesh_patch import can_touch_vertex, height_over
from cython.cimports.velora_core.kernel.geometry.types import (
    CAPSULE,
    ConvexEdgeRef,
    MeshPatchRef,
    PatchFaceRef,
    PatchVertexRef,
    ShapePairRef,
)
from cython.cimports.velora_core.kernel.state.contacts import PredictionRef, WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances.geometry import EDGE_SLOPE


def collide_capsule_with_patch(
    shapes: ShapePairRef, prediction: PredictionRef, work: WorkspaceRef
) -> cython.void:
    patch: MeshPatchRef = cython.address(work.patch)
    tip: Vec3 = shapes.axes.apply(shapes.a.half)
    _collide_sphere(shapes, prediction, tip, work)
    index: cython.int
    if shapes.a.kind == CAPSULE:
        _collide_sphere(shapes, prediction, -tip, work)
        for index in range(patch.convex_edges.size()):
            collide_side_with_edge(shapes, tip, 0, patch.convex_edges.ref(index), work)
    for index in range(patch.vertices.size()):
        vertex: PatchVertexRef = patch.vertices.ref(index)
        if can_touch_vertex(patch, vertex):
            fraction: float = segment_fraction(tip - vertex.at, -tip - vertex.at)
            place: Vec3 = tip * (1 - 2 * fraction)
            up: Vec3 = (place - vertex.at).normalized_or(patch.axes.z)
            tolerance: float = patch.max_tilt if 0 < fraction < 1 else EDGE_SLOPE
            if _is_near(shapes, patch, place - vertex.at) and clamp_normal_to_vertex(
                patch, vertex, cython.address(up), tolerance
            ):
                add_patch_contact(shapes, work, place, up, (place - vertex.at).length())


def _is_near(shapes: ShapePairRef, patch: MeshPatchRef, offset: Vec3) -> cython.bint:
    reach: float = shapes.a.rounding + patch.max_separation
    return offset.length_squared() <= reach * reach


def _collide_sphere(
    shapes: ShapePairRef, prediction: PredictionRef, center: Vec3, work: WorkspaceRef
) -> cython.void:
    patch: MeshPatchRef = cython.address(work.patch)
    index: cython.int
    for index in range(patch.faces.size()):
        face: PatchFaceRef = patch.faces.ref(index)
        if meets_face(shapes, prediction, patch, face, center):
            add_patch_contact(shapes, work, center, face.normal, height_over(patch, face, center))
    for index in range(patch.convex_edges.size()):
        edge: ConvexEdgeRef = patch.convex_edges.ref(index)
        start: Vec3 = patch.vertices[edge.start].at
        along: Vec3 = patch.vertices[edge.end].at - start
        ahead: float = (center - start).dot(along)
        if 0 < ahead < along.length_squared():
            offset: Vec3 = center - start - along * (ahead / along.length_squared())
            if _is_near(shapes, patch, offset):
                up: Vec3 = offset.normalized_or(patch.axes.z)
                if clamp_normal_to_edge(patch, edge, cython.address(up), 0):
                    add_patch_contact(shapes, work, center, up, offset.length())
