"""What every kind of shape needs on a mesh patch, such as the normals that it may push along.

On a patch (geometry/mesh_patch.py) each contact is found once, between two features: a vertex of
the shape over a face, an edge across a convex edge, or a convex vertex under a face of the shape.
That takes a fraction of the work of testing each triangle.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, Vec3Ref
from cython.cimports.velora_core.kernel.geometry.mesh_patch import end_of, height_over, next_edge
from cython.cimports.velora_core.kernel.geometry.types import (
    ConvexEdgeRef,
    MeshPatchRef,
    PatchFaceRef,
    PatchVertexRef,
    ShapePairRef,
)
from cython.cimports.velora_core.kernel.state.contacts import (
    CandidateRef,
    PredictionRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import (
    EDGE_SLOPE,
    FLAT_SINE,
    SAME_NORMAL_COSINE,
    SLOP,
)


def add_patch_contact(
    shapes: ShapePairRef, work: WorkspaceRef, place: Vec3, up: Vec3, separation: float
) -> cython.void:
    """Add a candidate. `place` is on the shape's core, and `up` points from the patch to it."""
    if separation - shapes.a.rounding <= work.patch.max_separation:
        candidate: CandidateRef = work.candidates.add()
        candidate.point = shapes.origin + place - up * shapes.a.rounding
        candidate.normal = -up
        candidate.separation = separation - shapes.a.rounding


def is_heading_into(
    shapes: ShapePairRef,
    prediction: PredictionRef,
    patch: MeshPatchRef,
    face: PatchFaceRef,
    place: Vec3,
) -> cython.bint:
    """Whether a point that is about to be over the face will hit it, as at the foot of a ramp."""
    gap: float = height_over(patch, face, place) - shapes.a.rounding
    return -SLOP * shapes.size < gap < -prediction.motion.dot(face.normal)


def meets_face(
    shapes: ShapePairRef,
    prediction: PredictionRef,
    patch: MeshPatchRef,
    face: PatchFaceRef,
    place: Vec3,
) -> cython.bint:
    """Whether a point of a round shape's core is near the face and over it, or heading into it."""
    if height_over(patch, face, place) > shapes.a.rounding + patch.max_separation:
        return False
    # An edge too flat to be listed as convex leaves a thin wedge that is over neither of its faces.
    margin: float = 2 * FLAT_SINE * (shapes.size + patch.max_separation)
    return _lies_over(patch, face, place, margin) or (
        is_heading_into(shapes, prediction, patch, face, place)
        and _lies_over(patch, face, place + prediction.motion, margin)
    )


def _lies_over(patch: MeshPatchRef, face: PatchFaceRef, place: Vec3, margin: float) -> cython.bint:
    a: Vec3 = patch.vertices[face.corners[0]].at - place
    b: Vec3 = patch.vertices[face.corners[1]].at - place
    c: Vec3 = patch.vertices[face.corners[2]].at - place
    least: float = min(face.normal.dot(a.cross(b)), face.normal.dot(b.cross(c)))
    least = min(least, face.normal.dot(c.cross(a)))
    return least >= 0 or least * least <= margin * margin * (
        (b - a).length_squared() + (c - a).length_squared()
    )


def collide_side_with_edge(
    shapes: ShapePairRef, tip: Vec3, radius: float, edge: ConvexEdgeRef, work: WorkspaceRef
) -> cython.void:
    """Add the contact where the shape's axis crosses a convex edge, between the ends of both.

    `radius` is that of its core.
    """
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
        place -= up * radius
        separation: float = up.dot(place - start)
        if clamp_normal_to_edge(patch, edge, cython.address(up), patch.max_tilt):
            add_patch_contact(shapes, work, place, up, separation)


def clamp_normal_to_edge(
    patch: MeshPatchRef, edge: ConvexEdgeRef, up: Vec3Ref, tolerance: float
) -> cython.bint:
    """Clamp `up` between the normals of the edge's two faces.

    Returns False if it was outside them by a slope of more than `tolerance`.
    """
    along: Vec3 = patch.vertices[edge.end].at - patch.vertices[edge.start].at
    left: Vec3 = patch.faces[edge.left].normal
    right: Vec3 = patch.faces[edge.right].normal
    past_left: float = up.cross(left).dot(along)
    past_right: float = right.cross(up[0]).dot(along)
    past: float = max(past_left, past_right)
    if past > 0:
        up[0] = left if past_left > past_right else right
    return past <= 0 or past * past <= tolerance * tolerance * along.length_squared()


def clamp_normal_to_vertex(
    patch: MeshPatchRef, vertex: PatchVertexRef, up: Vec3Ref, tolerance: float
) -> cython.bint:
    """The same for a vertex, which pushes only along normals that no neighbour is higher along."""
    steepest: float = 0
    nearest: Vec3 = patch.faces[vertex.first_edge // 3].normal
    edge: cython.int = vertex.first_edge
    while edge >= 0:
        offset: Vec3 = patch.vertices[end_of(patch, edge)].at - vertex.at
        rise: float = max(0.0, offset.dot(up[0]))
        if rise * rise > tolerance * tolerance * offset.length_squared():
            return False
        steepest = max(steepest, rise * rise / offset.length_squared())
        if patch.faces[edge // 3].normal.dot(up[0]) > nearest.dot(up[0]):
            nearest = patch.faces[edge // 3].normal
        edge = next_edge(patch, edge)
    if steepest > EDGE_SLOPE * EDGE_SLOPE or nearest.dot(up[0]) > SAME_NORMAL_COSINE:
        up[0] = nearest
    return True
