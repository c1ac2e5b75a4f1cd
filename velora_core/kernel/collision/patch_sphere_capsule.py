"""Contact points between a sphere or a capsule and a mesh patch."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.collision.patch_normals import (
    add_patch_contact,
    clamp_normal_to_edge,
    clamp_normal_to_vertex,
    is_heading_into,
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
from cython.cimports.velora_core.kernel.tolerances.geometry import EDGE_SLOPE, FLAT_SINE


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
            _collide_side(shapes, tip, patch.convex_edges.ref(index), work)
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


def _lies_over(patch: MeshPatchRef, face: PatchFaceRef, place: Vec3, margin: float) -> cython.bint:
    a: Vec3 = patch.vertices[face.corners[0]].at - place
    b: Vec3 = patch.vertices[face.corners[1]].at - place
    c: Vec3 = patch.vertices[face.corners[2]].at - place
    least: float = min(face.normal.dot(a.cross(b)), face.normal.dot(b.cross(c)))
    least = min(least, face.normal.dot(c.cross(a)))
    return least >= 0 or least * least <= margin * margin * (
        (b - a).length_squared() + (c - a).length_squared()
    )


def _collide_sphere(
    shapes: ShapePairRef, prediction: PredictionRef, center: Vec3, work: WorkspaceRef
) -> cython.void:
    patch: MeshPatchRef = cython.address(work.patch)
    # An edge too flat to be listed as convex leaves a thin wedge that is over neither of its faces.
    margin: float = 2 * FLAT_SINE * (shapes.a.rounding + patch.max_separation)
    index: cython.int
    for index in range(patch.faces.size()):
        face: PatchFaceRef = patch.faces.ref(index)
        height: float = height_over(patch, face, center)
        if height <= shapes.a.rounding + patch.max_separation and (
            _lies_over(patch, face, center, margin)
            or (
                is_heading_into(shapes, prediction, patch, face, center)
                and _lies_over(patch, face, center + prediction.motion, margin)
            )
        ):
            add_patch_contact(shapes, work, center, face.normal, height)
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


def _collide_side(
    shapes: ShapePairRef, tip: Vec3, edge: ConvexEdgeRef, work: WorkspaceRef
) -> cython.void:
    """Add the contact where the capsule's axis crosses a convex edge, between the ends of both."""
    patch: MeshPatchRef = cython.address(work.patch)
    start: Vec3 = patch.vertices[edge.start].at
    along: Vec3 = patch.vertices[edge.end].at - start
    up: Vec3 = tip.cross(along)
    denominator: float = up.length_squared()
    on_core: float = start.cross(along).dot(up)
    on_edge: float = start.cross(tip).dot(up)
    if abs(on_core) < denominator and 0 < on_edge < denominator:
        place: Vec3 = tip * (on_core / denominator)
        up = (up if up.dot(patch.axes.z) > 0 else -up).normalized_or(patch.axes.z)
        separation: float = up.dot(place - start)
        if clamp_normal_to_edge(patch, edge, cython.address(up), patch.max_tilt):
            add_patch_contact(shapes, work, place, up, separation)
