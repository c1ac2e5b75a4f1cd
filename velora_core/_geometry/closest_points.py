"""Closest points between points, segments, triangles and solid boxes.

Where two shapes intersect, both results are the same point, which lies in both.
"""

from .._base import checks as check
from .._base.vectors import Quat, Vec3, VecLike
from ..kernel.bindings import shape_queries, shapes
from .aabb import Box3
from .obb import OBB, as_obb, is_empty_box, placed_box
from .results import Placed


def closest_point_on_segment(point: VecLike, start: VecLike, end: VecLike) -> Vec3:
    """The point of a segment that is nearest to `point`."""
    point, start, end = _points(point, start, end)
    return start + (end - start) * shape_queries.closest_fraction(point, start, end)


def closest_point_on_triangle(point: VecLike, a: VecLike, b: VecLike, c: VecLike) -> Vec3:
    """The point of a triangle that is nearest to `point`."""
    return Vec3(
        *shape_queries.nearest_point_of_triangle(check.vector(point, "point"), _points(a, b, c))
    )


def closest_point_on_box(point: VecLike, box: OBB | Box3) -> Vec3:
    """The point of a solid box that is nearest to `point`."""
    return (box if isinstance(box, Box3) else check.instance(box, "box", OBB)).closest_point(point)


def closest_points_between_segments(
    start_a: VecLike, end_a: VecLike, start_b: VecLike, end_b: VecLike
) -> tuple[Vec3, Vec3]:
    """The closest points of two segments: the one on the first, then the one on the second."""
    start_a, end_a, start_b, end_b = _points(start_a, end_a, start_b, end_b)
    on_a, on_b = shape_queries.closest_fractions(start_a, end_a, start_b, end_b)
    return start_a + (end_a - start_a) * on_a, start_b + (end_b - start_b) * on_b


def closest_points_segment_triangle(
    start: VecLike, end: VecLike, a: VecLike, b: VecLike, c: VecLike
) -> tuple[Vec3, Vec3]:
    """The closest points of a segment and a triangle, in that order."""
    start, end, a, b, c = _points(start, end, a, b, c)
    crossing = shape_queries.ray_at_triangle([a, b, c], False, start, _heading(start, end))
    if crossing and crossing[0] <= start.distance_to(end):
        return Vec3(*crossing[1]), Vec3(*crossing[1])
    pairs = [(point, closest_point_on_triangle(point, a, b, c)) for point in (start, end)]
    pairs += [
        closest_points_between_segments(start, end, *edge) for edge in ((a, b), (b, c), (c, a))
    ]
    return min(pairs, key=lambda pair: pair[0].distance_to(pair[1]))


def closest_points_segment_box(start: VecLike, end: VecLike, box: OBB | Box3) -> tuple[Vec3, Vec3]:
    """The closest points of a segment and a solid box, in that order."""
    start, end = _points(start, end)
    box = as_obb(box, "box", Box3.from_points([start, end]))
    if crossing := shape_queries.ray(
        placed_box(box), start, _heading(start, end), start.distance_to(end)
    ):
        return Vec3(*crossing[1]), Vec3(*crossing[1])
    extent = max(box.half_extents.length(), start.distance_to(end), 1e-12)
    on_segment, on_box = shape_queries.nearest_points(
        placed_triangle([start, end, end]), placed_box(box), extent
    )
    return Vec3(*on_segment), Vec3(*on_box)


def box_intersects_triangle(box: OBB | Box3, a: VecLike, b: VecLike, c: VecLike) -> bool:
    """Whether a solid box and a triangle intersect or touch."""
    corners = _points(a, b, c)
    return not is_empty_box(box) and bool(
        shape_queries.intersects(
            placed_box(as_obb(box, "box", Box3.from_points(corners))), placed_triangle(corners)
        )
    )


def _points(*given: VecLike) -> list[Vec3]:
    return [check.vector(point, "Each point") for point in given]


def _heading(start: Vec3, end: Vec3) -> Vec3:
    return Vec3(x=1.0) if start == end else check.direction(end - start, "direction")


def placed_triangle(corners: list[Vec3]) -> Placed:
    return shapes.triangle(corners), Vec3(), Quat(), None
