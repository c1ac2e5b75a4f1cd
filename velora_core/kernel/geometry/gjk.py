"""The signed distance between two convex shapes.

Separated shapes are measured by GJK (Gilbert, Johnson and Keerthi, 1988). Penetrating shapes are
moved just apart along a trial normal and measured there by GJK, which gives a normal with no more
penetration than the last. Repeating that ends on a face of the Minkowski difference, usually at
once when the trial normal is the last step's. It finds a local minimum of the penetration, and
keeps round shapes exactly round. epa.py finds the global one.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Vec3,
    Vec3Ref,
    lowest_bit,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.sphere_capsule import closed_form_distance
from cython.cimports.velora_core.kernel.geometry.support import (
    center_of_a,
    separation_along,
    support,
    support_of_a,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    PLANE,
    Gap,
    GapRef,
    ShapePairRef,
    Simplex,
    SimplexRef,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import (
    BOX_FACE_COSINE,
    CLEARANCE,
    DISTANCE_PRECISION,
    FIRST_NORMAL_ITERATIONS,
    GJK_ITERATIONS,
    PENETRATION_ITERATIONS,
    SLOP,
)


def signed_distance(shapes: ShapePairRef, limit: float, gap: GapRef) -> cython.void:
    """Fill in `gap`, starting the search from `gap.normal`.

    A separation over `limit` may be an underestimate, and comes without a point.
    """
    rounding: float = shapes.a.rounding + shapes.b.rounding
    if shapes.b.kind == PLANE:
        gap.normal = vec3(0, -1, 0)
        gap.point = support_of_a(shapes, gap.normal)
        gap.separation = gap.point.y
    elif not (
        closed_form_distance(shapes, gap)
        or _lies_on_box_b(shapes, gap)
        or _lies_on_box_a(shapes, gap)
    ):
        _core_distance(shapes, limit + rounding, gap)
    gap.point += gap.normal * shapes.a.rounding
    gap.separation -= rounding


def _lies_on_box_b(shapes: ShapePairRef, gap: GapRef) -> cython.bint:
    """A shortcut: whether a's support point is over the face of box b that the normal is near.

    If so, its height above that face is the distance, and `gap` is filled in.
    """
    axis: cython.int = gap.normal.abs().longest_axis()
    if shapes.b.kind != BOX or abs(gap.normal.at(axis)) < BOX_FACE_COSINE:
        return False
    normal: Vec3 = unit_axis(axis) * (1 if gap.normal.at(axis) > 0 else -1)
    point: Vec3 = support_of_a(shapes, normal)
    height: float = -point.dot(normal) - shapes.b.half.at(axis)
    if not _is_over_face(shapes, shapes.b.half, point.reject(normal), height):
        return False
    gap.normal, gap.point, gap.separation = normal, point, height
    return True


def _lies_on_box_a(shapes: ShapePairRef, gap: GapRef) -> cython.bint:
    """The same with the shapes exchanged."""
    if shapes.a.kind != BOX:
        return False
    local: Vec3 = shapes.axes.apply_inverse(gap.normal)
    axis: cython.int = local.abs().longest_axis()
    if abs(local.at(axis)) < BOX_FACE_COSINE:
        return False
    outward: Vec3 = unit_axis(axis) * (1 if local.at(axis) > 0 else -1)
    normal: Vec3 = shapes.axes.apply(outward)
    on_b: Vec3 = support(shapes.b, -normal, cython.address(shapes.vertex_b))
    local = shapes.axes.apply_inverse(on_b - shapes.origin)
    height: float = local.dot(outward) - shapes.a.half.at(axis)
    if not _is_over_face(shapes, shapes.a.half, local.reject(outward), height):
        return False
    gap.normal, gap.point, gap.separation = normal, on_b - normal * height, height
    return True


def _is_over_face(shapes: ShapePairRef, half: Vec3, aside: Vec3, height: float) -> cython.bint:
    """Whether a point is over a box's face, and no nearer to its rim than it is deep.

    Nearer the rim, the least penetration might be through the side.
    """
    room: Vec3 = half - aside.abs()
    least: float = min(room.x, room.y, room.z)
    return (
        height > -shapes.shallow and least >= max(0.0, -height) - DISTANCE_PRECISION * shapes.size
    )


def _core_distance(shapes: ShapePairRef, limit: float, gap: GapRef) -> cython.void:
    """The signed distance between the cores, which are the shapes without their rounding."""
    storage: Simplex
    simplex: SimplexRef = cython.address(storage)
    _restart(shapes, simplex, gap.normal, gap)
    if gap.separation > limit:
        return
    first_normal: Vec3 = gap.normal
    first_separation: float = gap.separation
    if gap.separation < -shapes.shallow:
        _enter_along_centers(shapes, simplex, gap)
    _minimize_penetration(shapes, simplex, gap)
    if gap.separation < -shapes.shallow:
        # A deep penetration has several local minima. Try both shapes' axes, which are often the
        # best.
        best: Vec3 = first_normal
        most: float = first_separation
        index: cython.int
        for index in range(12):
            axis: cython.int = index % 3
            trial: Vec3 = unit_axis(axis)
            if index % 6 >= 3:
                trial = shapes.axes.column(axis)
            if index >= 6:
                trial = -trial
            found: float = separation_along(shapes, trial) + shapes.a.rounding + shapes.b.rounding
            if found > most:
                best, most = trial, found
        if most > gap.separation + 0.01 * SLOP * shapes.size:
            _restart(shapes, simplex, best, gap)
            _minimize_penetration(shapes, simplex, gap)
    _find_witness(simplex, gap)


def refine_penetration(shapes: ShapePairRef, normal: Vec3, gap: GapRef) -> cython.void:
    """Replace `gap` with the local minimum of penetration near `normal`, if that is shallower."""
    simplex: Simplex
    found: Gap
    _restart(shapes, cython.address(simplex), normal, cython.address(found))
    _minimize_penetration(shapes, cython.address(simplex), cython.address(found))
    _find_witness(cython.address(simplex), cython.address(found))
    found.point += found.normal * shapes.a.rounding
    found.separation -= shapes.a.rounding + shapes.b.rounding
    if found.separation > gap.separation + DISTANCE_PRECISION * shapes.size:
        gap[0] = found


def _find_witness(simplex: SimplexRef, gap: GapRef) -> cython.void:
    gap.point = splat3(0)
    index: cython.int
    for index in range(simplex.count):
        gap.point += simplex.on_a[index] * simplex.weights[index]


def _restart(shapes: ShapePairRef, simplex: SimplexRef, normal: Vec3, gap: GapRef) -> cython.void:
    """Reset the simplex to the support point along `normal`, and measure along that."""
    _add_support_point(shapes, simplex, 0, normal)
    simplex.count = 1
    simplex.weights[0] = 1
    gap.normal = normal
    gap.separation = -simplex.points[0].dot(normal)


def _add_support_point(
    shapes: ShapePairRef, simplex: SimplexRef, slot: cython.int, normal: Vec3
) -> cython.void:
    simplex.on_a[slot] = support_of_a(shapes, normal)
    on_b: Vec3 = support(shapes.b, -normal, cython.address(shapes.vertex_b))
    simplex.points[slot] = simplex.on_a[slot] - on_b


def _enter_along_centers(shapes: ShapePairRef, simplex: SimplexRef, gap: GapRef) -> cython.void:
    """Find a first normal: part the shapes along their centres, then close until they touch."""
    inside_a: Vec3 = center_of_a(shapes)
    inside_b: Vec3 = shapes.b.inside
    if shapes.b.kind == BOX:
        # Aim at the nearest point of the box's core. The centre of a wide floor is far to the side.
        core: Vec3 = shapes.b.half - splat3(0.5 * shapes.b.thickness)
        inside_b = inside_a.max(-core).min(core)
    direction: Vec3 = (inside_b - inside_a).normalized_or(gap.normal)
    _restart(shapes, simplex, direction, gap)
    clearance: float = CLEARANCE * shapes.size
    shift: float = 2 * clearance - gap.separation
    _attempt: cython.int
    for _attempt in range(FIRST_NORMAL_ITERATIONS):
        if shift <= 0:
            return
        _gjk(shapes, simplex, direction * shift, gap)
        closing: float = gap.normal.dot(direction)
        distance: float = gap.separation + shift * closing
        if gap.separation > -SLOP * shapes.size or closing <= 0:
            return
        if distance < 1.5 * clearance and _attempt > 0:
            return
        shift -= (distance - clearance) / closing


def _minimize_penetration(shapes: ShapePairRef, simplex: SimplexRef, gap: GapRef) -> cython.void:
    """Improve the normal by GJK runs, each from just outside the Minkowski difference."""
    clearance: float = CLEARANCE * shapes.size
    _attempt: cython.int
    for _attempt in range(PENETRATION_ITERATIONS):
        if gap.separation > 0.1 * clearance:
            _gjk(shapes, simplex, splat3(0), gap)
            return
        before: Vec3 = gap.normal
        _gjk(shapes, simplex, before * (clearance - gap.separation), gap)
        # A triangle that the origin projects into lies in the nearest face, whose normal is final.
        if (before - gap.normal).length_squared() < 1e-10 or (
            simplex.count == 3 and _contains_origin(simplex, gap.normal)
        ):
            return


def _contains_origin(simplex: SimplexRef, normal: Vec3) -> cython.bint:
    """Whether the origin, projected along `normal`, is inside the simplex's triangle."""
    a: float = simplex.points[1].cross(simplex.points[2]).dot(normal)
    b: float = simplex.points[2].cross(simplex.points[0]).dot(normal)
    c: float = simplex.points[0].cross(simplex.points[1]).dot(normal)
    return a * b > 0 and a * c > 0


def _gjk(shapes: ShapePairRef, simplex: SimplexRef, target: Vec3, gap: GapRef) -> cython.void:
    """GJK from `target`, which is known to lie outside the Minkowski difference."""
    precision: float = DISTANCE_PRECISION * shapes.size
    nearest: float = 1e300
    _attempt: cython.int
    for _attempt in range(GJK_ITERATIONS):
        offset: Vec3 = _reduce_simplex(simplex, target)
        distance: float = offset.length()
        if distance >= nearest or not distance > 0:
            return
        nearest = distance
        gap.normal = offset * (-1 / distance)
        _add_support_point(shapes, simplex, simplex.count, gap.normal)
        gap.separation = -simplex.points[simplex.count].dot(gap.normal)
        if distance - (gap.separation + target.dot(gap.normal)) <= precision:
            return
        simplex.weights[simplex.count] = 0
        simplex.count += 1
    _reduce_simplex(simplex, target)


def _reduce_simplex(simplex: SimplexRef, target: Vec3) -> Vec3:
    """Keep only the feature of the simplex nearest `target`.

    Returns the vector from `target` to it.
    """
    a: Vec3 = simplex.points[0] - target
    if simplex.count == 1:
        return a
    b: Vec3 = simplex.points[1] - target
    weights: Vec3
    nearest: Vec3
    dropped: cython.int = 3
    if simplex.count == 2:
        along: float = segment_fraction(a, b)
        weights = vec3(1 - along, along, 0)
        nearest = a + (b - a) * along
    elif simplex.count == 3:
        nearest = closest_on_triangle(a, b, simplex.points[2] - target, cython.address(weights))
    else:
        # The target is outside, so the answer lies on a face that has the newest point.
        c: Vec3 = simplex.points[2] - target
        d: Vec3 = simplex.points[3] - target
        facing: cython.int = _facing_faces(a, b, c, d)
        nearest, dropped = splat3(1e150), 0
        weights = vec3(1, 0, 0)
        other_weights: Vec3
        while facing:
            face: cython.int = lowest_bit(facing)
            facing &= facing - 1
            other: Vec3 = closest_on_triangle(
                d if face == 0 else a,
                d if face == 1 else b,
                d if face == 2 else c,
                cython.address(other_weights),
            )
            if other.length_squared() < nearest.length_squared():
                nearest, weights, dropped = other, other_weights, face
        simplex.points[dropped] = simplex.points[3]
        simplex.on_a[dropped] = simplex.on_a[3]
    simplex.count = 0
    index: cython.int
    for index in range(3):
        if weights.at(index) > 0:
            simplex.points[simplex.count] = simplex.points[index]
            simplex.on_a[simplex.count] = simplex.on_a[index]
            simplex.weights[simplex.count] = weights.at(index)
            simplex.count += 1
    return nearest


def _facing_faces(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> cython.int:
    """A bit for each face at d, opposite a, b and c, that the origin may be in front of."""
    a, b, c = a - d, b - d, c - d
    normal: Vec3 = b.cross(c)
    volume: float = a.dot(normal)
    if volume * volume <= 1e-20 * a.length_squared() * b.length_squared() * c.length_squared():
        return 7
    # Each product has the sign of minus one of the origin's barycentric coordinates.
    facing: cython.int = d.dot(normal) * volume >= 0
    facing += 2 * (d.dot(c.cross(a)) * volume >= 0) + 4 * (d.dot(a.cross(b)) * volume >= 0)
    return facing if facing else 7


def segment_fraction(a: Vec3, b: Vec3) -> float:
    """The parameter, from 0 at a to 1 at b, of the segment's point closest to the origin."""
    ahead: float = a.dot(a - b)
    whole: float = (b - a).length_squared()
    return 0.0 if ahead <= 0 else 1.0 if ahead >= whole else ahead / whole


def closest_on_triangle(a: Vec3, b: Vec3, c: Vec3, weights: Vec3Ref) -> Vec3:
    """The triangle's point closest to the origin. `weights` gets its barycentric coordinates."""
    normal: Vec3 = (b - a).cross(c - a)
    area: float = normal.length_squared()
    barycentric: Vec3 = vec3(
        b.cross(c - b).dot(normal), c.cross(a - c).dot(normal), a.cross(b - a).dot(normal)
    )
    if area <= 1e-22 * (b - a).length_squared() * (c - a).length_squared():
        barycentric = splat3(0)
    if barycentric.x > 0 and barycentric.y > 0 and barycentric.z > 0:
        weights[0] = barycentric * (1 / (barycentric.x + barycentric.y + barycentric.z))
        return normal * (normal.dot(a) / area)
    nearest: Vec3 = splat3(1e150)
    weights[0] = vec3(1, 0, 0)
    along: float
    point: Vec3
    if barycentric.x <= 0:
        along = segment_fraction(b, c)
        nearest = b + (c - b) * along
        weights[0] = vec3(0, 1 - along, along)
    if barycentric.y <= 0:
        along = segment_fraction(a, c)
        point = a + (c - a) * along
        if point.length_squared() < nearest.length_squared():
            nearest = point
            weights[0] = vec3(1 - along, 0, along)
    if barycentric.z <= 0:
        along = segment_fraction(a, b)
        point = a + (b - a) * along
        if point.length_squared() < nearest.length_squared():
            nearest = point
            weights[0] = vec3(1 - along, along, 0)
    return nearest
