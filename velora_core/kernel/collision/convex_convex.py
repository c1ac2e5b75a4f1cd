"""Contact points between two convex shapes: where they are now, or at their time of impact."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.collision.clipping import add_contact_points
from cython.cimports.velora_core.kernel.collision.ghost_contacts import replace_convex_ghost_contact
from cython.cimports.velora_core.kernel.geometry.features import find_feature
from cython.cimports.velora_core.kernel.geometry.gjk import signed_distance
from cython.cimports.velora_core.kernel.geometry.types import PLANE, Feature, GapRef, ShapePairRef
from cython.cimports.velora_core.kernel.state.contacts import (
    CandidateRef,
    PredictionRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.tolerances.collision import (
    ADVANCEMENT_ITERATIONS,
    SWEPT_CONTACT_TRAVEL,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SAME_NORMAL_COSINE, SLOP


def collide_convex(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, work: WorkspaceRef
) -> float:
    """Add candidates, starting from `gap.normal`. Returns the new `Contact.valid_distance`."""
    signed_distance(shapes, prediction.margin, gap)
    if gap.separation > prediction.margin:
        return gap.separation
    prediction.distance = gap.separation
    if replace_convex_ghost_contact(shapes, prediction, gap, work):
        return 0
    origin: Vec3 = shapes.origin
    valid_distance: float = 0
    normal: Vec3 = gap.normal
    if advance_to_impact(shapes, prediction, gap):
        if prediction.has_slider and gap.normal.dot(normal) < SAME_NORMAL_COSINE:
            prediction.needs_support_planes = True  # it passes an edge, perhaps at a seam
            if _is_on_face_of_b(shapes, gap):
                prediction.distance = 0  # the face's plane is the support, however near it is
        add_contact_points(shapes, gap, work)
        if (shapes.origin - origin).length_squared() == 0:
            valid_distance = prediction.margin
    undo_advancement(shapes, origin, work, 0)
    return valid_distance


def _is_on_face_of_b(shapes: ShapePairRef, gap: GapRef) -> cython.bint:
    face: Feature
    find_feature(
        shapes.b, -gap.normal, gap.point, cython.address(shapes.vertex_b), cython.address(face)
    )
    return face.count > 2 and -face.normal.dot(gap.normal) > SAME_NORMAL_COSINE


def needs_advancement(shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef) -> cython.bint:
    """Whether a will cross the gap's plane, moving so far that the normal may change on the way."""
    return (
        SLOP * shapes.size < gap.separation < prediction.motion.dot(gap.normal)
        and prediction.motion.length() > SWEPT_CONTACT_TRAVEL * shapes.size
        and shapes.b.kind != PLANE
    )


def advance_to_impact(shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef) -> cython.bint:
    """Move a fast `a` along its path until it almost touches, by conservative advancement.

    Returns False if it passes by.
    """
    if not needs_advancement(shapes, prediction, gap):
        return True
    slop: float = SLOP * shapes.size
    remaining: float = 1
    _attempt: cython.int
    for _attempt in range(ADVANCEMENT_ITERATIONS):
        closing: float = prediction.motion.dot(gap.normal)
        if closing <= 0:
            return False
        if gap.separation <= slop or gap.separation >= closing * remaining:
            break
        fraction: float = (gap.separation - 0.5 * slop) / closing
        remaining -= fraction
        shapes.origin += prediction.motion * fraction
        signed_distance(shapes, 1e300, gap)
    return True


def undo_advancement(
    shapes: ShapePairRef, origin: Vec3, work: WorkspaceRef, first: cython.int
) -> cython.void:
    """Undo `advance_to_impact`, for the pair and for the candidates from `first` on."""
    lead: Vec3 = shapes.origin - origin
    shapes.origin = origin
    index: cython.int
    for index in range(first, work.candidates.size()):
        candidate: CandidateRef = work.candidates.ref(index)
        candidate.point -= lead
        candidate.separation += lead.dot(candidate.normal)
        candidate.slide = lead.reject(candidate.normal)
