"""Contact points between a convex shape, such as a box, and the triangles of a mesh."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, Vec3
from cython.cimports.velora_core.kernel.collision.clipping import add_contact_points, clip_features
from cython.cimports.velora_core.kernel.collision.convex_convex import (
    advance_to_impact,
    needs_advancement,
    undo_advancement,
)
from cython.cimports.velora_core.kernel.collision.ghost_contacts import (
    add_hidden_contact,
    add_landing_contact,
    find_hiding_plane,
    flush_height,
    is_polyhedron,
    may_hide_patch_contacts,
)
from cython.cimports.velora_core.kernel.collision.patch_cylinder import collide_cylinder_with_patch
from cython.cimports.velora_core.kernel.collision.patch_polyhedron import (
    collide_polyhedron_with_patch,
)
from cython.cimports.velora_core.kernel.collision.patch_sphere_capsule import (
    collide_capsule_with_patch,
)
from cython.cimports.velora_core.kernel.geometry.gjk import closest_on_triangle, signed_distance
from cython.cimports.velora_core.kernel.geometry.mesh import (
    find_exit_triangle,
    is_active_edge,
    load_triangle,
    normal_of,
)
from cython.cimports.velora_core.kernel.geometry.mesh_patch import build_mesh_patch
from cython.cimports.velora_core.kernel.geometry.support import center_of_a, incenter, support_of_a
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CAPSULE,
    CYLINDER,
    HULL,
    SPHERE,
    Gap,
    GapRef,
    MeshPatchRef,
    MeshRef,
    Shape,
    ShapePairRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.contacts import (
    CandidateRef,
    PredictionRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.tolerances.collision import (
    BACK_FACE_COSINE,
    FRONT_BIAS,
    PATCH_MAX_TRAVEL,
    PATCH_MAX_VERTICES,
    PATCH_MIN_TRIANGLES,
    PATCH_TILT_MARGIN,
    SIDE_COSINE,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import (
    SAME_NORMAL_COSINE,
    SLOP,
)


def load_exit_triangle(
    shapes: ShapePairRef, mesh: MeshRef, work: WorkspaceRef, gap: GapRef
) -> cython.bint:
    """Whether a's centre is inside a one-sided mesh.

    If so, b becomes the triangle to push it out through, and `gap` is measured to that one's plane.
    """
    if not mesh.one_sided:
        return False
    center: Vec3 = center_of_a(shapes)
    if mesh.grid.rows > 0 and center.y < mesh.grid.bottom:
        # It still comes up if the sphere within it reaches into the heightfield.
        center.y = min(mesh.grid.bottom, center.y + 0.5 * shapes.a.thickness)
    exit_triangle: cython.int = find_exit_triangle(mesh, center, cython.address(work.triangles))
    if exit_triangle >= 0:
        load_triangle(mesh, exit_triangle, shapes.b)
        _measure_to_plane(shapes, -normal_of(mesh, exit_triangle), gap)
    return exit_triangle >= 0


def _measure_to_plane(shapes: ShapePairRef, into_face: Vec3, gap: GapRef) -> cython.void:
    gap.normal = into_face
    gap.point = support_of_a(shapes, into_face) + into_face * shapes.a.rounding
    gap.separation = (shapes.b.corners[0] - gap.point).dot(into_face)


def collide_mesh(
    shapes: ShapePairRef, prediction: PredictionRef, mesh: MeshRef, region: AABB, work: WorkspaceRef
) -> float:
    """Add candidates from `find_near_triangles`. Returns the new `Contact.valid_distance`."""
    if (work.is_behind or mesh.grid.rows > 0) and _push_out(shapes, mesh, work):
        return 0
    if work.near_triangles.size() == 0:
        return prediction.margin
    valid_distance: float = prediction.margin
    is_patch: cython.bint = prediction.support_plane_count == 0 and _build_patch(
        shapes, mesh, region, work
    )
    if not (is_patch and _collide_patch(shapes, prediction, mesh, work)):
        valid_distance = _collide_triangles(shapes, prediction, mesh, work)
    prediction.needs_support_planes = (
        prediction.has_slider
        and work.candidates.size() > 0
        and (not is_patch or may_hide_patch_contacts(shapes, prediction, work))
    )
    # A support plane may be gone in the next step.
    return 0 if prediction.has_ghost_contact else valid_distance


def _push_out(shapes: ShapePairRef, mesh: MeshRef, work: WorkspaceRef) -> cython.bint:
    """Whether a is inside a one-sided mesh. If so, adds the candidates that push it out."""
    whole: ShapeRef = shapes.b
    triangle: Shape
    shapes.b = cython.address(triangle)
    gap: Gap
    is_inside: cython.bint = load_exit_triangle(shapes, mesh, work, cython.address(gap))
    if is_inside:
        add_contact_points(shapes, cython.address(gap), work)
    shapes.b = whole
    return is_inside


def _build_patch(
    shapes: ShapePairRef, mesh: MeshRef, region: AABB, work: WorkspaceRef
) -> cython.bint:
    """Whether the near triangles form a mesh patch."""
    if work.triangles.size() < PATCH_MIN_TRIANGLES:
        return False
    edges: cython.int
    for edges in mesh.active_edges:
        if edges != 7:
            return False
    patch: MeshPatchRef = cython.address(work.patch)
    patch.region.low, patch.region.high = region.low - shapes.origin, region.high - shapes.origin
    center: Vec3 = shapes.axes.apply(incenter(shapes.a))
    return build_mesh_patch(patch, mesh, cython.address(work.near_triangles), shapes.origin, center)


def _collide_patch(
    shapes: ShapePairRef, prediction: PredictionRef, mesh: MeshRef, work: WorkspaceRef
) -> cython.bint:
    """Add the candidates on the patch. Returns False if a is too fast, or of the wrong kind."""
    kind: cython.int = shapes.a.kind
    patch: MeshPatchRef = cython.address(work.patch)
    if prediction.motion.reject(patch.axes.z).length() > PATCH_MAX_TRAVEL * shapes.size:
        return False
    patch.max_separation = prediction.margin + 2 * max(0.0, -prediction.motion.dot(patch.axes.z))
    patch.max_tilt = shapes.max_tilt + PATCH_TILT_MARGIN
    if kind == BOX or (kind == HULL and shapes.a.hull.vertices.size() <= PATCH_MAX_VERTICES):
        collide_polyhedron_with_patch(shapes, prediction, work)
    elif kind in (SPHERE, CAPSULE):
        collide_capsule_with_patch(shapes, prediction, work)
    elif kind == CYLINDER:
        collide_cylinder_with_patch(shapes, prediction, mesh, work)
    else:
        return False
    return True


def _collide_triangles(
    shapes: ShapePairRef, prediction: PredictionRef, mesh: MeshRef, work: WorkspaceRef
) -> float:
    """Test the near triangles one by one. Returns the new `Contact.valid_distance`."""
    whole: ShapeRef = shapes.b
    triangle: Shape
    shapes.b = cython.address(triangle)
    valid_distance: float = prediction.margin
    prediction.distance = prediction.margin
    origin: Vec3 = shapes.origin
    index: cython.int
    entry: cython.int
    for index in work.near_triangles:
        first: cython.int = work.candidates.size()
        load_triangle(mesh, index, shapes.b)
        _collide_triangle(shapes, prediction, mesh, index, work)
        if (shapes.origin - origin).length_squared() > 0:
            undo_advancement(shapes, origin, work, first)
            valid_distance = 0
        for entry in range(first, work.candidates.size()):
            candidate: CandidateRef = work.candidates.ref(entry)
            if candidate.is_support:  # a face's plane may be nearer than the face
                prediction.distance = min(prediction.distance, candidate.separation)
    shapes.b = whole
    return valid_distance


def _collide_triangle(
    shapes: ShapePairRef,
    prediction: PredictionRef,
    mesh: MeshRef,
    index: cython.int,
    work: WorkspaceRef,
) -> cython.void:
    """Add the candidates of one triangle, leaving out the ghost contacts at its inactive edges."""
    storage: Gap
    gap: GapRef = cython.address(storage)
    corner: Vec3 = shapes.b.corners[0]
    normal: Vec3 = normal_of(mesh, index)
    in_front: cython.bint = normal.dot(corner - center_of_a(shapes)) < FRONT_BIAS * shapes.size
    into_face: Vec3 = -normal if in_front else normal
    # The back of a one-sided triangle never pushes, but its open edges do.
    has_face: cython.bint = in_front or not mesh.one_sided
    _measure_to_plane(shapes, into_face, gap)
    if gap.separation > prediction.margin:
        return
    slop: float = SLOP * shapes.size
    to_plane: Gap = storage
    origin: Vec3 = shapes.origin
    first: cython.int = work.candidates.size()
    if (
        has_face
        and gap.separation > -slop
        and _lies_over(shapes.b, normal, gap.point)
        and not needs_advancement(shapes, prediction, gap)
    ):
        prediction.distance = min(prediction.distance, gap.separation)
        if not _replace_ghost_contact(shapes, prediction, gap, mesh, index, work):
            add_contact_points(shapes, gap, work)
            _mark_supports(work, first)
        return

    weights: Vec3
    nearest: Vec3 = closest_on_triangle(
        corner - shapes.origin,
        shapes.b.corners[1] - shapes.origin,
        shapes.b.corners[2] - shapes.origin,
        cython.address(weights),
    )
    if nearest.length() > shapes.a.radius + shapes.a.rounding + prediction.margin:
        return
    if gap.separation < -slop:
        gap.normal = nearest.normalized_or(into_face)
    signed_distance(shapes, prediction.margin, gap)
    if gap.separation > prediction.margin:
        return
    prediction.distance = min(prediction.distance, gap.separation)
    if _replace_ghost_contact(shapes, prediction, gap, mesh, index, work):
        if not has_face:
            work.candidates.resize(first)
        return
    if not advance_to_impact(shapes, prediction, gap):
        return
    if has_face and _add_flush_points(shapes, gap, into_face, work):
        _mark_supports(work, first)
        return
    facing: float = gap.normal.dot(into_face)
    if not has_face:
        if facing < SIDE_COSINE and is_active_edge(mesh, index, -gap.normal):
            add_contact_points(shapes, gap, work)
    elif abs(facing) > SAME_NORMAL_COSINE:
        gap.normal = into_face if facing > 0 else -into_face
        add_contact_points(shapes, gap, work)
        _mark_supports(work, first)
    elif not is_active_edge(mesh, index, -gap.normal):
        lead: Vec3 = shapes.origin - origin
        reaches: cython.bint = gap.separation < slop + (prediction.motion - lead).dot(gap.normal)
        if reaches and _is_heading_onto(shapes, prediction, cython.address(to_plane), normal):
            # It will cross a concave edge onto this face, as at the foot of a ramp.
            to_plane.point += lead
            to_plane.separation -= lead.dot(into_face)
            add_contact_points(shapes, cython.address(to_plane), work)
        elif facing > -BACK_FACE_COSINE:
            gap.normal = into_face
            _add_face_points(shapes, gap, work)
    else:
        add_contact_points(shapes, gap, work)


def _is_heading_onto(
    shapes: ShapePairRef, prediction: PredictionRef, to_plane: GapRef, normal: Vec3
) -> cython.bint:
    """Whether a's lowest point meets the triangle's plane in this step, and over the triangle.

    Elsewhere that plane may be no surface. The facets of a shaft would jam the wheel around it.
    """
    closing: float = prediction.motion.dot(to_plane.normal)
    if not -SLOP * shapes.size < to_plane.separation < closing or closing <= 0:
        return False
    if not is_polyhedron(shapes.a.kind):
        return True  # a round side rolls on over each facet of a hollow
    landing: Vec3 = to_plane.point + prediction.motion * (to_plane.separation / closing)
    # On the way up a ramp it lands on the very edge, so the end of its path counts too.
    return _lies_over(shapes.b, normal, landing) or _lies_over(
        shapes.b, normal, to_plane.point + prediction.motion
    )


def _add_flush_points(
    shapes: ShapePairRef, gap: GapRef, into_face: Vec3, work: WorkspaceRef
) -> cython.bint:
    """Whether a lies on the triangle, and wholly in front of it. If so, adds the face's points.

    GJK's normal may then be an edge's, or have a's slight tilt.
    """
    tolerance: float = flush_height(shapes.a)
    flush: Gap
    _measure_to_plane(shapes, into_face, cython.address(flush))
    if flush.separation < max(gap.separation, 0.0) - tolerance:
        return False
    first: cython.int = work.candidates.size()
    flush.point = gap.point
    least: float = clip_features(shapes, cython.address(flush), work)
    if least > max(gap.separation, flush.separation) + 0.1 * tolerance:
        work.candidates.resize(first)
    return work.candidates.size() > first


def _mark_supports(work: WorkspaceRef, first: cython.int) -> cython.void:
    index: cython.int
    for index in range(first, work.candidates.size()):
        work.candidates[index].is_support = True


def _replace_ghost_contact(
    shapes: ShapePairRef,
    prediction: PredictionRef,
    gap: GapRef,
    mesh: MeshRef,
    index: cython.int,
    work: WorkspaceRef,
) -> cython.bint:
    """Whether a support plane hides the triangle. If so, adds candidates along its normal."""
    flat: Gap
    if prediction.support_plane_count == 0 or not find_hiding_plane(
        shapes, prediction, gap, normal_of(mesh, index), cython.address(flat)
    ):
        return False
    is_same: cython.bint = flat.normal.dot(gap.normal) > SAME_NORMAL_COSINE
    if is_same and abs(flat.normal.dot(normal_of(mesh, index))) > SAME_NORMAL_COSINE:
        return add_landing_contact(shapes, prediction, gap, work)  # it is itself the support
    if is_same and is_active_edge(mesh, index, -gap.normal):
        add_contact_points(shapes, gap, work)  # its edge is
    else:
        add_hidden_contact(shapes, prediction, gap, cython.address(flat), work)
    return True


def _lies_over(triangle: ShapeRef, normal: Vec3, point: Vec3) -> cython.bint:
    index: cython.int
    start: Vec3 = triangle.corners[2]
    for index in range(3):
        if (triangle.corners[index] - start).cross(point - start).dot(normal) < 0:
            return False
        start = triangle.corners[index]
    return True


def _add_face_points(shapes: ShapePairRef, gap: GapRef, work: WorkspaceRef) -> cython.void:
    """At an inactive edge, add only the points over the face, with the face's normal."""
    kept: cython.int = work.candidates.size()
    # Drop points far deeper than the true penetration. A crate that has sunk slightly into a ledge
    # is far behind the plane of the wall below, but does not overlap that wall.
    deepest: float = 4 * min(gap.separation, 0.0) - 2 * SLOP * shapes.size
    first: cython.int = kept
    clip_features(shapes, gap, work)
    index: cython.int
    for index in range(first, work.candidates.size()):
        if work.candidates[index].separation >= deepest:
            work.candidates[kept] = work.candidates[index]
            kept += 1
    work.candidates.resize(kept)
