"""Detects ghost contacts: false hits on the side or edge of a tile in a flat floor.

A crate that has sunk slightly into one tile would otherwise hit the side of the next, and a sphere
would be thrown up by its edge.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, unit_axis
from cython.cimports.velora_core.kernel.geometry.mesh import find_fan, normal_of, vertex_of
from cython.cimports.velora_core.kernel.geometry.support import (
    separation_along,
    support,
    support_of_a,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CYLINDER,
    HULL,
    PLANE,
    Fan,
    GapRef,
    HullRef,
    MeshRef,
    ShapePairRef,
)
from cython.cimports.velora_core.kernel.state.contacts import PredictionRef, SupportPlaneRef
from cython.cimports.velora_core.kernel.tolerances.collision import COPLANAR_COSINE, SIDE_COSINE
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP


def is_convex_ghost_contact(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef
) -> cython.bint:
    """Whether two convex shapes meet only at the edge of a face that they slide along."""
    if prediction.loaded or shapes.b.kind == PLANE:
        return False
    if shapes.b.kind == HULL:
        return _is_flush_with_hull(shapes, prediction, gap)
    axis: cython.int
    for axis in range(3):
        if _has_flat_faces(shapes.b.kind):
            face: Vec3 = unit_axis(axis)
            if is_flush(shapes, prediction, gap, face, not is_polyhedron(shapes.a.kind)):
                return True
        if _has_flat_faces(shapes.a.kind) and is_flush(
            shapes, prediction, gap, shapes.axes.column(axis), False
        ):
            return True
    return False


def _is_flush_with_hull(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef
) -> cython.bint:
    """Try the faces around the corner of b that is nearest to where a would meet it."""
    hull: HullRef = shapes.b.hull
    support(
        shapes.b,
        shapes.origin.normalized_or(gap.normal) * 0.01 - gap.normal,
        cython.address(shapes.vertex_b),
    )
    corner: cython.int = shapes.vertex_b
    entry: cython.int
    for entry in range(hull.triangles_at.start[corner], hull.triangles_at.start[corner + 1]):
        face: Vec3 = hull.faces[hull.face_of[hull.triangles_at.items[entry]]].normal
        if is_flush(shapes, prediction, gap, face, not is_polyhedron(shapes.a.kind)):
            return True
    return False


def is_polyhedron(kind: cython.int) -> cython.bint:
    return kind in (BOX, HULL)


def _has_flat_faces(kind: cython.int) -> cython.bint:
    return is_polyhedron(kind) or kind == CYLINDER


def is_triangle_ghost_contact(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, mesh: MeshRef, index: cython.int
) -> cython.bint:
    """Whether a is heading for a triangle in the side of a tile whose top it is flush with."""
    if prediction.motion.dot(gap.normal) <= max(gap.separation, 0.01 * SLOP * shapes.size):
        return False
    corner: cython.int
    entry: cython.int
    fan: Fan
    side: Vec3 = normal_of(mesh, index)
    for corner in range(3):
        find_fan(mesh, vertex_of(mesh, index, corner), cython.address(fan))
        for entry in range(fan.count):
            top: Vec3 = normal_of(mesh, fan.triangles[entry])
            if abs(top.dot(side)) < SIDE_COSINE and is_flush(
                shapes, prediction, gap, top, not is_polyhedron(shapes.a.kind)
            ):
                return True
    return False


def is_flush(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, face: Vec3, is_round: cython.bint
) -> cython.bint:
    """Whether the plane with normal `face` separates the pair all step, though `gap` points
    elsewhere.

    That holds if a slides along the plane, or lands on another surface that is coplanar with it.
    """
    if face.dot(shapes.b.inside - shapes.origin) < 0:
        face = -face
    sinking: float = max(0.0, prediction.motion.dot(face)) + prediction.angular_travel
    closing: float = prediction.motion.dot(gap.normal)
    facing: float = face.dot(gap.normal)
    sliding: cython.bint = facing <= SIDE_COSINE or (
        is_round and closing > max(gap.separation, 4 * sinking)
    )
    landing: cython.bint = (
        prediction.one_dynamic
        and facing < COPLANAR_COSINE
        and closing + prediction.angular_travel > gap.separation
    )
    if not sliding and not landing:
        return False
    slop: float = SLOP * shapes.size
    height: float = separation_along(shapes, face)
    if sliding and sinking - slop <= height <= slop:
        return True
    height += (shapes.origin - prediction.start).dot(face)
    return landing and -slop <= height < sinking and _has_coplanar_support(shapes, prediction, face)


def _has_coplanar_support(
    shapes: ShapePairRef, prediction: PredictionRef, face: Vec3
) -> cython.bint:
    """Whether another contact of the body will stop it at the plane of `face`.

    The other contacts are known only in a second pass, which this asks for.
    """
    prediction.needs_support_planes = True
    top: Vec3 = support(shapes.b, -face, cython.address(shapes.vertex_b))
    if not prediction.a_dynamic:
        top = support_of_a(shapes, face) + prediction.start - shapes.origin
    index: cython.int
    for index in range(prediction.support_plane_count):
        plane: SupportPlaneRef = cython.address(prediction.support_planes[index])
        coplanar: cython.bint = abs((plane.point - top).dot(face)) < SLOP * shapes.size
        if coplanar and plane.normal.dot(face) > COPLANAR_COSINE:
            return True
    return False
