"""Contact points between two convex shapes, where they are now or where they are about to meet."""

import cython
from cython.cimports.velora_core.kernel.algebra import Vec3, vec3
from cython.cimports.velora_core.kernel.collision.clipping import add_contact_points
from cython.cimports.velora_core.kernel.geometry.distance import (
    measure_gap,
    separation_along,
    support,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CYLINDER,
    HULL,
    PLANE,
    GapRef,
    HullRef,
    PairRef,
)
from cython.cimports.velora_core.kernel.state import ApproachRef, CandidateRef, WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances import SLOP, SWEPT_CONTACT_TRAVEL


def collide_convex(pair: PairRef, approach: ApproachRef, gap: GapRef, work: WorkspaceRef) -> float:
    """Add candidates, starting from the gap's normal. Returns the distance that they cover."""
    measure_gap(pair, approach.margin, gap)
    if gap.separation > approach.margin:
        return gap.separation
    origin: Vec3 = pair.origin
    covered: float = 0
    if advance_to_impact(pair, approach, gap) and not _slides_past(pair, approach, gap):
        add_contact_points(pair, gap, work)
        if (pair.origin - origin).squared() == 0:
            covered = approach.margin
    return_to(pair, origin, work, 0)
    return covered


def is_sweeping(pair: PairRef, approach: ApproachRef, gap: GapRef) -> cython.bint:
    """Whether a will cross this gap's plane, and is fast enough to be elsewhere by then."""
    return (
        SLOP * pair.size < gap.separation < approach.motion.dot(gap.normal)
        and approach.motion.length() > SWEPT_CONTACT_TRAVEL * pair.size
        and pair.b.kind != PLANE
    )


def advance_to_impact(pair: PairRef, approach: ApproachRef, gap: GapRef) -> cython.bint:
    """Move a fast `a` along its path until it all but touches. Returns False if it flies past."""
    if not is_sweeping(pair, approach, gap):
        return True
    slop: float = SLOP * pair.size
    remaining: float = 1
    _attempt: cython.int
    for _attempt in range(16):
        closing: float = approach.motion.dot(gap.normal)
        if closing <= 0:
            return False
        if gap.separation <= slop or gap.separation >= closing * remaining:
            break
        share: float = (gap.separation - 0.5 * slop) / closing
        remaining -= share
        pair.origin += approach.motion * share
        measure_gap(pair, 1e300, gap)
    return True


def return_to(pair: PairRef, origin: Vec3, work: WorkspaceRef, first: cython.int) -> cython.void:
    """Undo `advance_to_impact`, for the pair and for the candidates from `first` on."""
    lead: Vec3 = pair.origin - origin
    pair.origin = origin
    index: cython.int
    for index in range(first, work.candidates.size()):
        candidate: CandidateRef = work.candidates.ref(index)
        candidate.point -= lead
        candidate.separation += lead.dot(candidate.normal)
        candidate.slide = lead.across(candidate.normal)


def _slides_past(pair: PairRef, approach: ApproachRef, gap: GapRef) -> cython.bint:
    """Whether the shapes only meet at the edge of a face that they are flush along."""
    if approach.loaded or pair.b.kind == PLANE:
        return False
    if pair.b.kind == HULL:
        return _is_flush_with_hull(pair, approach, gap)
    axis: cython.int
    for axis in range(3):
        if has_flat_faces(pair.b.kind):
            face: Vec3 = vec3(axis == 0, axis == 1, axis == 2)
            if is_flush(pair, approach, gap, face, not has_corners(pair.a.kind)):
                return True
        if has_flat_faces(pair.a.kind) and is_flush(
            pair, approach, gap, pair.axes.column(axis), False
        ):
            return True
    return False


def _is_flush_with_hull(pair: PairRef, approach: ApproachRef, gap: GapRef) -> cython.bint:
    """Try the faces around the corner of b that is nearest to where a would meet it."""
    hull: HullRef = pair.b.hull
    support(
        pair.b, pair.origin.unit_or(gap.normal) * 0.01 - gap.normal, cython.address(pair.vertex_b)
    )
    corner: cython.int = pair.vertex_b
    entry: cython.int
    for entry in range(hull.triangles_at.start[corner], hull.triangles_at.start[corner + 1]):
        face: Vec3 = hull.faces[hull.face_of[hull.triangles_at.items[entry]]].normal
        if is_flush(pair, approach, gap, face, not has_corners(pair.a.kind)):
            return True
    return False


def has_corners(kind: cython.int) -> cython.bint:
    return kind in (BOX, HULL)


def has_flat_faces(kind: cython.int) -> cython.bint:
    return has_corners(kind) or kind == CYLINDER


def is_flush(
    pair: PairRef, approach: ApproachRef, gap: GapRef, face: Vec3, rolls: cython.bint
) -> cython.bint:
    """Whether the pair stays level with `face` all step, though the gap points elsewhere.

    A crate that has sunk a hair into one floor tile would otherwise hit the side of the next, and
    a ball would be thrown up by its edge.
    """
    if face.dot(pair.b.inside - pair.origin) < 0:
        face = -face
    sinking: float = max(0.0, approach.motion.dot(face)) + approach.swing
    if face.dot(gap.normal) > 0.7:
        closing: float = approach.motion.dot(gap.normal)
        if not rolls or closing <= max(gap.separation, 4 * sinking):
            return False
    slop: float = SLOP * pair.size
    return sinking - slop <= separation_along(pair, face) <= slop
