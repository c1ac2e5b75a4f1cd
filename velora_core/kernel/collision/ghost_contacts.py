"""Detects ghost contacts: false hits on the side, bevel or edge of a tile in a flat floor.

A crate that has sunk slightly into one tile would otherwise hit the next one, and be thrown up by
its bevel. The normal from GJK is only one of the planes that separate two convex shapes. If the
floor's plane separates them too, the contact takes the floor's normal in place of its own.

The floor's plane is a *support plane*, which comes from another contact of the same body: see
support_planes.py. A pair in which neither body is a floor to the other tries its shapes' largest
faces instead, since a second pass over every pair of a pile would cost too much.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, unit_axis
from cython.cimports.velora_core.kernel.collision.clipping import (
    add_candidate,
    add_contact_points,
    clip_features,
)
from cython.cimports.velora_core.kernel.geometry.features import find_feature
from cython.cimports.velora_core.kernel.geometry.support import (
    center_of_a,
    separation_along,
    support,
    support_of_a,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CONE,
    CYLINDER,
    HULL,
    MESH,
    PLANE,
    TRIANGLE,
    Feature,
    Gap,
    GapRef,
    ShapePairRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.contacts import (
    CandidateRef,
    PredictionRef,
    SupportPlaneRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.tolerances.collision import (
    COPLANAR_COSINE,
    FLUSH_HEIGHT,
    LARGEST_FACES,
    MAX_PLANE_TILT,
    SIDE_COSINE,
    SPECULATIVE_MARGIN,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SAME_NORMAL_COSINE, SLOP


def is_polyhedron(kind: cython.int) -> cython.bint:
    return kind in (BOX, HULL)


def flush_height(shape: ShapeRef) -> float:
    """How far an obstacle may stand above the floor that this shape slides on, and not stop it."""
    return min(FLUSH_HEIGHT, 2 * SLOP * (shape.radius + shape.rounding))


def replace_convex_ghost_contact(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, work: WorkspaceRef
) -> cython.bint:
    """Whether `gap` is a ghost contact. If so, adds the candidates that take its place."""
    if shapes.b.kind == PLANE:
        return False
    if not prediction.has_slider:
        return not prediction.loaded and _slides_along_a_face(shapes, prediction, gap)
    prediction.needs_support_planes = _may_be_flush(shapes, prediction, gap)
    flat: Gap
    if not find_hiding_plane(shapes, prediction, gap, gap.normal, cython.address(flat)):
        return False
    if flat.normal.dot(gap.normal) > SAME_NORMAL_COSINE:
        return add_landing_contact(shapes, prediction, gap, work)
    add_hidden_contact(shapes, prediction, gap, cython.address(flat), work)
    return True


def add_landing_contact(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, work: WorkspaceRef
) -> cython.bint:
    """Whether the body lands in this step on the support plane that `gap` lies in.

    If so, adds the present points: at the time of impact it might be over the obstacle's edge.
    """
    if not SLOP * shapes.size < gap.separation < prediction.motion.dot(gap.normal):
        return False
    prediction.has_ghost_contact = True
    add_contact_points(shapes, gap, work)
    return True


def add_hidden_contact(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, flat: GapRef, work: WorkspaceRef
) -> cython.void:
    """Add candidates along `flat`, from `find_hiding_plane`, in place of those along `gap`."""
    prediction.has_ghost_contact = True
    first: cython.int = work.candidates.size()
    clip_features(shapes, flat, work)
    if shapes.b.kind == TRIANGLE:
        _drop_sunken_points(shapes, flat.normal, first, work)
    closing: float = prediction.motion.dot(gap.normal) + prediction.angular_travel
    lands: cython.bint = _sinking(prediction, flat.normal) > flat.separation + SLOP * shapes.size
    if lands and closing > gap.separation and work.candidates.size() == first:
        # The body comes down beside the obstacle, and then reaches it. Hold its lowest point.
        lowest: Vec3 = support_of_a(shapes, flat.normal) + flat.normal * shapes.a.rounding
        if not prediction.a_slides:
            lowest = support(shapes.b, -flat.normal, cython.address(shapes.vertex_b))
            lowest -= flat.normal * (shapes.b.rounding + flat.separation)
        add_candidate(work, lowest, flat.normal, max(flat.separation, min(gap.separation, 0.0)))


def _drop_sunken_points(
    shapes: ShapePairRef, normal: Vec3, first: cython.int, work: WorkspaceRef
) -> cython.void:
    """Keep the candidates at the triangle's top. A manifold would prefer a body's own corners,
    which hold nothing up while they are over a groove.
    """
    top: float = support(shapes.b, -normal, cython.address(shapes.vertex_b)).dot(normal)
    kept: cython.int = first
    index: cython.int
    for index in range(first, work.candidates.size()):
        depth: float = work.candidates[index].point.dot(normal) + work.candidates[index].separation
        if depth - top < 0.1 * flush_height(shapes.a):
            work.candidates[kept] = work.candidates[index]
            kept += 1
    work.candidates.resize(kept)


def _sinking(prediction: PredictionRef, normal: Vec3) -> float:
    """A bound on how much the pair's separation along `normal` shrinks in this step."""
    return max(0.0, prediction.motion.dot(normal)) + prediction.angular_travel


def find_hiding_plane(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, face: Vec3, flat: GapRef
) -> cython.bint:
    """Measure `flat` along the nearest support plane that the obstacle is behind, if any.

    The obstacle is behind a plane if the body is as far from it, along that plane's normal, as from
    the support. The plane may be the contact's own. `face` is another normal along which the
    obstacle might push: a triangle's.
    """
    tolerance: float = flush_height(shapes.a if prediction.a_slides else shapes.b)
    nearest: float = max(gap.separation, 0.0) + 0.001 * tolerance
    found: cython.bint = False
    index: cython.int
    for index in range(prediction.support_plane_count):
        plane: SupportPlaneRef = cython.address(prediction.support_planes[index])
        if plane.rank > nearest or (plane.is_foreign and _crosses(shapes, prediction, plane)):
            continue
        # The tolerance shrinks with the angle, or each facet of a bowl would hide the next.
        normal: Vec3 = plane.normal
        sine: float = max(normal.cross(gap.normal).length(), normal.cross(face).length())
        least: float = plane.separation - tolerance * sine
        height: float = separation_along(shapes, normal)
        is_same: cython.bint = normal.dot(gap.normal) > SAME_NORMAL_COSINE
        if height < least and not is_same:
            normal = _align_with_obstacle(shapes, prediction, normal, gap.point)
            height = separation_along(shapes, normal)
            if height < least:
                continue
        lowest: float = min(plane.separation, 0.0) - tolerance - SLOP * shapes.size
        stays_clear: cython.bint = height - _sinking(prediction, normal) >= lowest
        if plane.is_firm or stays_clear or is_same:
            nearest, found = plane.rank, plane.is_firm or stays_clear
            flat.normal, flat.separation, flat.point = normal, height, gap.point
    return found


def _crosses(
    shapes: ShapePairRef, prediction: PredictionRef, plane: SupportPlaneRef
) -> cython.bint:
    """Whether the body's collider reaches through a plane that another of its colliders rests on.

    The parts round a wheel's bore each have a plane of their own on its shaft.
    """
    beyond: Vec3
    if prediction.a_slides:
        beyond = support_of_a(shapes, plane.normal) + plane.normal * shapes.a.rounding - plane.point
    elif shapes.b.kind < MESH:
        beyond = plane.point - support(shapes.b, -plane.normal, cython.address(shapes.vertex_b))
        beyond += plane.normal * shapes.b.rounding
    else:
        return False
    allowed: float = flush_height(shapes.a if prediction.a_slides else shapes.b)
    allowed += MAX_PLANE_TILT * beyond.length() - min(plane.separation, 0.0)
    return beyond.dot(plane.normal) > allowed


def _align_with_obstacle(
    shapes: ShapePairRef, prediction: PredictionRef, normal: Vec3, near: Vec3
) -> Vec3:
    """Turn `normal` slightly, to be perpendicular to a face of the obstacle if it nearly is.

    A support plane may have the slight tilt of the body, which adds up along a long plank.
    """
    face: Feature
    found: Vec3
    if prediction.a_slides:
        find_feature(shapes.b, -normal, near, cython.address(shapes.vertex_b), cython.address(face))
        found = -face.normal
    else:
        local: Vec3 = shapes.axes.apply_inverse(normal)
        find_feature(shapes.a, local, local, cython.address(shapes.vertex_a), cython.address(face))
        found = shapes.axes.apply(face.normal)
    return found if found.dot(normal) > COPLANAR_COSINE else normal


def _may_be_flush(shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef) -> cython.bint:
    """False if the obstacle is a box, and the body is well within the rim of one of its faces."""
    obstacle: ShapeRef = shapes.b if prediction.a_slides else shapes.a
    if obstacle.kind != BOX:
        return True
    axis: cython.int
    for axis in range(3):
        face: Vec3 = unit_axis(axis) if prediction.a_slides else shapes.axes.column(axis)
        face = _towards_b(shapes, face)
        if (
            face.dot(gap.normal) < SAME_NORMAL_COSINE
            and separation_along(shapes, face) > -SPECULATIVE_MARGIN * shapes.size - FLUSH_HEIGHT
        ):
            return True
    return False


def _towards_b(shapes: ShapePairRef, direction: Vec3) -> Vec3:
    return -direction if direction.dot(shapes.b.inside - center_of_a(shapes)) < 0 else direction


def _slides_along_a_face(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef
) -> cython.bint:
    """Whether one of the largest faces of either shape separates the pair all step."""
    index: cython.int
    for index in range(_count_largest_faces(shapes.b)):
        if _slides_along(shapes, prediction, gap, _largest_face(shapes.b, index)):
            return True
    for index in range(_count_largest_faces(shapes.a)):
        face: Vec3 = shapes.axes.apply(_largest_face(shapes.a, index))
        if _slides_along(shapes, prediction, gap, face):
            return True
    return False


def _count_largest_faces(shape: ShapeRef) -> cython.int:
    if shape.kind == HULL:
        return min(shape.hull.faces.size(), LARGEST_FACES)
    return 3 if shape.kind == BOX else 1 if shape.kind in (CYLINDER, CONE) else 0


def _largest_face(shape: ShapeRef, index: cython.int) -> Vec3:
    """Its normal, up to the sign. A hull's faces are in the order of their largest triangles."""
    return shape.hull.faces[index].normal if shape.kind == HULL else unit_axis((index + 1) % 3)


def _slides_along(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, face: Vec3
) -> cython.bint:
    face = _towards_b(shapes, face)
    sinking: float = _sinking(prediction, face)
    closing: float = prediction.motion.dot(gap.normal)
    if face.dot(gap.normal) > SIDE_COSINE and closing <= max(gap.separation, 4 * sinking):
        return False
    slop: float = max(SLOP * shapes.size, min(flush_height(shapes.a), flush_height(shapes.b)))
    return sinking <= 2 * slop and sinking - slop <= separation_along(shapes, face) <= slop


def may_hide_patch_contacts(
    shapes: ShapePairRef, prediction: PredictionRef, work: WorkspaceRef
) -> cython.bint:
    """Whether a slides towards the side of a shallow groove in a mesh patch that is else flat."""
    deepest: CandidateRef = work.candidates.ref(0)
    index: cython.int
    for index in range(1, work.candidates.size()):
        if work.candidates[index].separation < deepest.separation:
            deepest = work.candidates.ref(index)
    for index in range(work.candidates.size()):
        other: CandidateRef = work.candidates.ref(index)
        if (
            other.normal.dot(deepest.normal) < COPLANAR_COSINE
            and prediction.motion.reject(deepest.normal).dot(other.normal) > other.separation
        ):
            break
    else:
        return False
    floor: float = (deepest.point - shapes.origin).dot(deepest.normal) + deepest.separation
    for index in range(work.patch.vertices.size()):
        if work.patch.vertices[index].at.dot(deepest.normal) < floor - flush_height(shapes.a):
            return False
    return True
