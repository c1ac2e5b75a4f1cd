"""A shape's AABB, and its supporting feature (face, edge or vertex) in a direction."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Mat3,
    Pose,
    Vec3,
    aabb_around,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.base.threads import prefetch_range
from cython.cimports.velora_core.kernel.geometry.support import support
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CAPSULE,
    CONE,
    CYLINDER,
    FEATURE_CORNERS,
    HULL,
    PLANE,
    TRIANGLE,
    FaceRef,
    FeatureRef,
    HullRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import (
    ADJACENT_SLOPE_SQUARED,
    FLAT_CAP_SINE,
)
from cython.cimports.velora_core.kernel.tuning import PREFETCHED_VERTICES


def shape_aabb(shape: ShapeRef, pose: Pose) -> AABB:
    if shape.kind == PLANE:
        return aabb_around(splat3(0), splat3(1e100))
    axes: Mat3 = pose.rotation.matrix()
    aabb: AABB = aabb_around(pose.apply(shape.middle), axes.abs().apply(shape.half))
    # The AABB of a rotated box is loose for a round shape, so intersect it with the bounding
    # sphere's.
    sphere: AABB = aabb_around(pose.apply(shape.inside), splat3(shape.radius))
    aabb.low = aabb.low.max(sphere.low)
    aabb.high = aabb.high.min(sphere.high)
    return aabb.expanded(shape.rounding)


def prefetch_hull_header(shape: ShapeRef) -> cython.void:
    """Start to load what `prefetch_hull` reads. In a heap of distinct hulls, none is cached."""
    if shape.kind == HULL:
        prefetch_range(cython.address(shape.hull.blocks), cython.address(shape.hull.sources))


def prefetch_hull(shape: ShapeRef, with_faces: cython.bint) -> cython.void:
    """Start to load what `support` reads of a small hull, and perhaps what `find_feature` does."""
    if shape.kind != HULL or shape.hull.vertices.size() > PREFETCHED_VERTICES:
        return
    hull: HullRef = shape.hull
    prefetch_range(hull.blocks.begin(), hull.blocks.end())
    if with_faces:
        prefetch_range(hull.neighbours.start.begin(), hull.neighbours.start.end())
        prefetch_range(hull.faces_at.begin(), hull.faces_at.end())
        prefetch_range(hull.faces.begin(), hull.faces.end())
        prefetch_range(hull.corners.begin(), hull.corners.end())
        prefetch_range(hull.vertices.begin(), hull.vertices.end())
        prefetch_range(hull.neighbours.items.begin(), hull.neighbours.items.end())


def find_feature(
    shape: ShapeRef, direction: Vec3, near: Vec3, vertex: cython.p_int, out: FeatureRef
) -> cython.void:
    """The face, or else the edge or vertex, that best faces `direction`, in the shape's frame.

    `near` is where the other shape touches. A round cap becomes a polygon with a corner there.
    """
    out.normal = direction
    out.adjacent_index = 0
    if shape.kind == BOX:
        _box_face(shape.half, direction, out)
    elif shape.kind == HULL:
        support(shape, direction, vertex)
        _hull_face(shape.hull, direction, vertex[0], out)
    elif shape.kind == TRIANGLE:
        _triangle_face(shape, direction, out)
    elif shape.kind == CYLINDER or shape.kind == CONE:
        _round_feature(shape, direction, near, out)
    else:
        out.points[0] = direction * shape.rounding + shape.half
        out.points[1] = direction * shape.rounding - shape.half
        out.count = 2 if shape.kind == CAPSULE else 1


def _box_face(half: Vec3, direction: Vec3, out: FeatureRef) -> cython.void:
    axis: cython.int = direction.abs().longest_axis()
    sign: float = 1 if direction.at(axis) >= 0 else -1
    out.normal = unit_axis(axis) * sign
    center: Vec3 = out.normal * half.at(axis)
    u: Vec3 = vec3(half.x * (axis == 2), half.y * (axis == 0), half.z * (axis == 1)) * sign
    v: Vec3 = vec3(half.x * (axis == 1), half.y * (axis == 2), half.z * (axis == 0))
    out.points[0] = center + u + v
    out.points[1] = center - u + v
    out.points[2] = center - u - v
    out.points[3] = center + u - v
    out.count = 4


def _hull_face(hull: HullRef, direction: Vec3, vertex: cython.int, out: FeatureRef) -> cython.void:
    chosen: cython.int = 0
    most: float = -1e300
    entry: cython.int
    for entry in range(hull.neighbours.start[vertex], hull.neighbours.start[vertex + 1]):
        facing: float = hull.faces[hull.faces_at[entry]].normal.dot(direction)
        # Take this face if it is better, without a branch to mispredict.
        chosen += (hull.faces_at[entry] - chosen) & -cython.cast(cython.int, facing > most)
        most = max(most, facing)
    best: FaceRef = hull.faces.ref(chosen)
    out.normal = best.normal
    out.count = min(best.count, FEATURE_CORNERS)
    # The support vertex comes first. A face with too many corners keeps that vertex's two
    # neighbours, and is sampled evenly between them.
    lead: cython.int = 0
    while lead < best.count - 1 and hull.corners[best.first + lead] != vertex:
        lead += 1
    for entry in range(out.count):
        corner: cython.int = lead + entry
        if best.count > FEATURE_CORNERS and entry > 0:
            corner = lead + 1 + (entry - 1) * (best.count - 2) // (FEATURE_CORNERS - 2)
        if corner >= best.count:
            corner -= best.count
        out.points[entry] = hull.vertices[hull.corners[best.first + corner]]
    if out.count > 2:
        _find_adjacent_vertex(hull, direction, vertex, out)


def _find_adjacent_vertex(
    hull: HullRef, direction: Vec3, vertex: cython.int, out: FeatureRef
) -> cython.void:
    """Find the neighbour of `vertex`, off the face, that is nearest to touching.

    With contacts on one face at a time, a finely faceted hull rocks between faces for ever.
    """
    flattest: float = ADJACENT_SLOPE_SQUARED
    entry: cython.int
    for entry in range(hull.neighbours.start[vertex], hull.neighbours.start[vertex + 1]):
        edge: Vec3 = hull.vertices[hull.neighbours.items[entry]] - hull.vertices[vertex]
        rise: float = edge.dot(direction)
        if rise * rise < flattest * edge.length_squared():
            off_face: float = edge.dot(out.normal)
            if off_face * off_face > 1e-8 * edge.length_squared():
                flattest = rise * rise / edge.length_squared()
                out.adjacent_slope = flattest
                out.adjacent = hull.vertices[vertex] + edge
                ahead: Vec3 = (out.points[1] - out.points[0]).normalized_or(edge)
                behind: Vec3 = (out.points[out.count - 1] - out.points[0]).normalized_or(edge)
                out.adjacent_index = 1 if edge.dot(ahead - behind) > 0 else out.count


def insert_adjacent_vertex(feature: FeatureRef) -> cython.void:
    """Make the adjacent vertex one of the points, which are then no longer coplanar."""
    index: cython.int
    if feature.adjacent_index:
        for index in range(feature.count, feature.adjacent_index, -1):
            feature.points[index] = feature.points[index - 1]
        feature.points[feature.adjacent_index] = feature.adjacent
        feature.count += 1


def _triangle_face(shape: ShapeRef, direction: Vec3, out: FeatureRef) -> cython.void:
    normal: Vec3 = (shape.corners[1] - shape.corners[0]).cross(shape.corners[2] - shape.corners[0])
    behind: cython.int = normal.dot(direction) < 0
    out.normal = (-normal if behind else normal).normalized_or(direction)
    out.points[0] = shape.corners[0]
    out.points[1] = shape.corners[1 + behind]
    out.points[2] = shape.corners[2 - behind]
    out.count = 3


def _round_feature(shape: ShapeRef, direction: Vec3, near: Vec3, out: FeatureRef) -> cython.void:
    """For a cylinder or a cone: a segment of its side, or a polygon in its cap."""
    radius: float = shape.half.x
    top: Vec3 = vec3(0, shape.half.y, 0)
    radial: Vec3 = vec3(direction.x, 0, direction.z)
    tilt: float = radial.length()
    flat: cython.bint = tilt < FLAT_CAP_SINE
    rim: Vec3 = (vec3(near.x, 0, near.z) if flat else radial).normalized_or(vec3(1, 0, 0)) * radius
    on_cap: float = abs(direction.y)
    on_side: float = tilt
    if shape.kind == CONE:
        on_cap = -direction.y
        on_side = (2 * top.y * tilt + radius * direction.y) / (rim + top * 2).length()
    if on_side >= on_cap:
        out.points[0] = rim - top
        out.points[1] = top if shape.kind == CONE else rim + top
        out.count = 2
        return

    # A tilted cap gets fewer corners: it rolls on its rim, and corners close to the lowest one
    # would brake it.
    out.count = 16 if flat else 8
    cosine: float = 0.5 * sqrt(2 + sqrt(2.0)) if flat else sqrt(0.5)
    sine: float = sqrt(1 - cosine * cosine)
    out.normal = vec3(0, 1 if direction.y > 0 else -1, 0)
    corner: cython.int
    for corner in range(out.count):
        out.points[corner] = out.normal * top.y + rim
        rim = rim * cosine + out.normal.cross(rim) * sine


def aabb_in_frame(aabb: AABB, pose: Pose) -> AABB:
    """The AABB, in the frame of `pose`, that encloses a world AABB."""
    half: Vec3 = pose.rotation.inverse().matrix().abs().apply(aabb.size() * 0.5)
    return aabb_around(pose.apply_inverse(aabb.center()), half)
