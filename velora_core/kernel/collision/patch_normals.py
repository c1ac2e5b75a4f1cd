"""The normals that a mesh patch's edges and vertices may push along, for both kinds of shape.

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
