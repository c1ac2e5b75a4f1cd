"""From a normal to contact points: clips the shapes' supporting features against each other."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.geometry.features import (
    find_feature,
    insert_adjacent_vertex,
)
from cython.cimports.velora_core.kernel.geometry.support import support_of_a
from cython.cimports.velora_core.kernel.geometry.types import (
    CLIPPED_CORNERS,
    CONE,
    CYLINDER,
    HULL,
    PLANE,
    SPHERE,
    Feature,
    FeatureRef,
    GapRef,
    ShapePairRef,
)
from cython.cimports.velora_core.kernel.state.contacts import (
    MANIFOLD_POINTS,
    CandidateRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.tolerances.collision import (
    MIN_CAP_TILT,
    MIN_FACE_COSINE,
    PARALLEL_COSINE_SQUARED,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SAME_NORMAL_COSINE, SLOP
from cython.cimports.velora_core.kernel.tolerances.turning import (
    FLAT_FEATURE_SINE,
    MIN_ROLLING_TILT,
)


def add_contact_points(shapes: ShapePairRef, gap: GapRef, work: WorkspaceRef) -> cython.void:
    """Add the clipped points as candidates, and GJK's own point if it is deeper than them all."""
    if clip_features(shapes, gap, work) > gap.separation + 0.1 * SLOP * shapes.size:
        add_candidate(work, gap.point, gap.normal, gap.separation)


def clip_features(shapes: ShapePairRef, gap: GapRef, work: WorkspaceRef) -> float:
    """Add the clipped points as candidates. Returns their least separation.

    The face that is more nearly perpendicular to the normal is the reference face.
    """
    if shapes.a.kind == SPHERE or shapes.b.kind == SPHERE:
        return 1e300
    a: Feature
    b: Feature
    index: cython.int
    find_feature(
        shapes.a,
        shapes.axes.apply_inverse(gap.normal),
        shapes.axes.apply_inverse(gap.point - shapes.origin),
        cython.address(shapes.vertex_a),
        cython.address(a),
    )
    a.normal = shapes.axes.apply(a.normal)
    if a.adjacent_index:
        a.adjacent = shapes.origin + shapes.axes.apply(a.adjacent)
    for index in range(a.count):
        a.points[index] = shapes.origin + shapes.axes.apply(a.points[index])
    if shapes.b.kind == PLANE:
        return _clip_a(shapes, cython.address(a), cython.NULL, gap.normal, work)

    find_feature(
        shapes.b, -gap.normal, gap.point, cython.address(shapes.vertex_b), cython.address(b)
    )
    if a.count == 2 and b.count == 2:
        return _clip_segments(cython.address(a), cython.address(b), gap.normal, shapes.size, work)
    facing_a: float = a.normal.dot(gap.normal) if a.count > 2 else 0
    facing_b: float = -b.normal.dot(gap.normal) if b.count > 2 else 0
    if max(facing_a, facing_b) < MIN_FACE_COSINE:
        return 1e300
    if facing_b >= min(facing_a, SAME_NORMAL_COSINE):
        if facing_b > SAME_NORMAL_COSINE:
            gap.normal = -b.normal
        return _clip_a(shapes, cython.address(a), cython.address(b), gap.normal, work)
    if facing_a > SAME_NORMAL_COSINE:
        gap.normal = a.normal
    return _clip_to_face(cython.address(a), cython.address(b), gap.normal, True, work)


def add_candidate(work: WorkspaceRef, point: Vec3, normal: Vec3, separation: float) -> float:
    candidate: CandidateRef = work.candidates.add()
    candidate.point = point
    candidate.normal = normal
    candidate.separation = separation
    return separation


def _clip_a(
    shapes: ShapePairRef, a: FeatureRef, face: FeatureRef, normal: Vec3, work: WorkspaceRef
) -> float:
    """Clip a's feature to a face of b, or to the plane b if `face` is NULL.

    Four points cannot hold a pebble that tips over several facets in a step, or a coin that falls
    flat between two of them. Such a shape gets four extra points, in a second manifold.
    """
    wider: Feature
    needed: cython.bint = _find_extra_points(shapes, a, normal, cython.address(wider))
    least: float = _clip_to_b(a, face, normal, work)
    if needed:
        first: cython.int = work.candidates.size()
        _clip_to_b(cython.address(wider), face, normal, work)
        index: cython.int
        for index in range(first, work.candidates.size()):
            work.candidates[index].is_extra = True
    return least


def _find_extra_points(
    shapes: ShapePairRef, a: FeatureRef, normal: Vec3, out: FeatureRef
) -> cython.bint:
    """Returns whether a needs extra points, and puts them in `out`.

    For a hull they are the support points after a tilt each way, or the next corners of a face
    that it rolls round the rim of. For a round cap they lie midway between the usual four.
    """
    index: cython.int
    out.count, out.adjacent_index = 4, 0
    tipping: float = shapes.max_tilt
    if a.adjacent_index and a.adjacent_slope < tipping * tipping:
        lean: Vec3 = normal.perpendicular() * tipping
        for index in range(4):
            out.points[index] = support_of_a(shapes, normal + lean)
            lean = normal.cross(lean)
        return True
    if shapes.a.kind == HULL and a.count > MANIFOLD_POINTS:
        return _find_next_corners(shapes, a, normal, out)
    is_cap: cython.bint = shapes.a.kind in (CYLINDER, CONE) and a.count > 2
    tilt: float = a.normal.cross(normal).length() if is_cap else 0
    if tipping > MIN_CAP_TILT and FLAT_FEATURE_SINE < tilt < 4 * tipping:
        for index in range(4):
            out.points[index] = a.points[(2 * index + 1) * a.count // 8]
        return True
    return False


def _find_next_corners(
    shapes: ShapePairRef, face: FeatureRef, normal: Vec3, out: FeatureRef
) -> cython.bint:
    """A manifold's widest points leave out the corners beside its deepest one.

    Those would sink in and be lifted, one after another, which keeps a faceted barrel wobbling.
    """
    if face.normal.cross(normal).length() < MIN_ROLLING_TILT:
        return False
    reached: cython.bint = False
    side: cython.int
    for side in range(2):
        corner: Vec3 = face.points[face.count - 1 if side else 1]
        edge: Vec3 = (corner - face.points[0]).normalized_or(normal)
        reached |= abs(edge.dot(normal)) < shapes.max_tilt
        farther: Vec3 = support_of_a(shapes, normal + edge * shapes.max_tilt)
        out.points[1 + side] = corner
        out.points[3 * side] = farther if (farther - corner).dot(edge) > 0 else corner
    return reached


def _clip_to_b(a: FeatureRef, face: FeatureRef, normal: Vec3, work: WorkspaceRef) -> float:
    if face:
        return _clip_to_face(face, a, normal, False, work)
    insert_adjacent_vertex(a)
    least: float = 1e300
    index: cython.int
    for index in range(a.count):
        least = min(least, add_candidate(work, a.points[index], normal, a.points[index].y))
    return least


def _clip_to_face(
    face: FeatureRef, other: FeatureRef, normal: Vec3, face_is_a: cython.bint, work: WorkspaceRef
) -> float:
    """Keep the part of `other` that lies over `face`, seen along the normal."""
    insert_adjacent_vertex(other)
    spare: Feature
    target: FeatureRef = cython.address(spare)
    outward: Vec3 = normal if face_is_a else -normal
    index: cython.int
    start: Vec3 = face.points[face.count - 1]
    for index in range(face.count):
        if _clip_to_plane(other, start, outward.cross(face.points[index] - start), target):
            other, target = target, other
        start = face.points[index]
    least: float = 1e300
    scale: float = 1 / face.normal.dot(outward)
    for index in range(other.count):
        point: Vec3 = other.points[index]
        separation: float = (point - start).dot(face.normal) * scale
        if face_is_a:
            point -= normal * separation
        least = min(least, add_candidate(work, point, normal, separation))
    return least


def _clip_to_plane(
    source: FeatureRef, origin: Vec3, inward: Vec3, target: FeatureRef
) -> cython.bint:
    """One plane of Sutherland-Hodgman clipping.

    Returns False, with `target` unset, if it cuts nothing.
    """
    index: cython.int
    for index in range(source.count):
        if (source.points[index] - origin).dot(inward) < 0:
            break
    else:
        return False
    target.count = 0
    before: Vec3 = source.points[source.count - 1]
    height_before: float = (before - origin).dot(inward)
    for index in range(source.count):
        point: Vec3 = source.points[index]
        height: float = (point - origin).dot(inward)
        if target.count > CLIPPED_CORNERS - 2:
            break
        # Treated as a polygon, a segment would cross the plane twice. Count only one crossing.
        if (height < 0) != (height_before < 0) and (source.count > 2 or index == 1):
            fraction: float = height_before / (height_before - height)
            target.points[target.count] = before + (point - before) * fraction
            target.count += 1
        if height >= 0:
            target.points[target.count] = point
            target.count += 1
        before, height_before = point, height
    return True


def _clip_segments(
    a: FeatureRef, b: FeatureRef, normal: Vec3, size: float, work: WorkspaceRef
) -> float:
    """Two nearly parallel segments touch at both ends of the length that they share."""
    length: Vec3 = (b.points[1] - b.points[0]).reject(normal)
    along_a: Vec3 = a.points[1] - a.points[0]
    aligned: float = length.dot(along_a)
    if (
        aligned * aligned
        <= PARALLEL_COSINE_SQUARED * length.length_squared() * along_a.length_squared()
    ):
        return 1e300
    spare: Feature
    target: FeatureRef = cython.address(spare)
    if _clip_to_plane(a, b.points[0], length, target):
        a, target = target, a
    if _clip_to_plane(a, b.points[1], -length, target):
        a = target
    least: float = 1e300
    index: cython.int
    for index in range(a.count):
        fraction: float = (a.points[index] - b.points[0]).dot(length) / length.length_squared()
        offset: Vec3 = b.points[0] + (b.points[1] - b.points[0]) * fraction - a.points[index]
        # The second term: where two cylinders are askew, their round sides curve away from each
        # other.
        separation: float = offset.dot(normal) + offset.reject(normal).length_squared() / size
        least = min(least, add_candidate(work, a.points[index], normal, separation))
    return least
