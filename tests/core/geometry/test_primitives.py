"""The public geometry: boxes, rays, closest points, the BVH and the bounds of colliders."""

import itertools
import math

import numpy as np
import pytest

from velora_core import (
    BVH,
    OBB,
    Box3,
    BoxCollider,
    HeightfieldCollider,
    MeshCollider,
    PlaneCollider,
    Quat,
    Ray,
    RigidBody,
    VeloraError,
    box_intersects_triangle,
    closest_point_on_box,
    closest_point_on_segment,
    closest_point_on_triangle,
    closest_points_between_segments,
    closest_points_segment_box,
    closest_points_segment_triangle,
    contact,
    time_of_impact_between,
)

from ..support import oracle
from ..support.oracle import (
    CONVEX,
    any_collider,
    apart,
    generator,
    seeded,
    to_segments,
    to_triangles,
    unit,
)

ORIGIN, UP, NAN = (0, 0, 0), (0, 1, 0), (0, math.nan, 0)
CUBE = Box3((-1, -1, -1), (1, 1, 1))
LAYOUTS = pytest.mark.parametrize("layout", ["any", "lattice", "flat", "line", "nearly a line"])


def points(seed, layout, count):
    """All but "any" are rich in parallel, crossing, coplanar and zero-length cases."""
    rng = generator(seed, layout)
    if layout == "lattice":
        return rng.integers(-1, 2, (count, 3)).astype(float)
    squeeze = {"any": 1, "flat": (1, 0, 1), "line": (1, 0, 0), "nearly a line": (1, 1e-6, 1e-6)}
    turn = oracle.matrix(rng.normal(size=4)) if rng.random() < 0.7 else np.eye(3)
    return rng.normal(size=(count, 3)) * squeeze[layout] @ turn


def any_obb(rng, square):
    box = any_collider("box", rng, square=square)
    return OBB(box.position, box.half_extents, box.rotation), box


def to_box(point, box):
    origin, axes = oracle.frame(box)
    return np.linalg.norm(np.maximum(abs((point - origin) @ axes) - box.half_extents, 0), axis=-1)


def least_from_segment(start, end, distance):
    """By ternary search, as the distance to a convex shape is convex along a line."""
    low, high = 0.0, 1.0
    for _ in range(60):
        a, b = low + (high - low) * 0.45, low + (high - low) * 0.55
        nearer = distance(start + (end - start) * a) < distance(start + (end - start) * b)
        low, high = (low, b) if nearer else (a, high)
    return distance(start + (end - start) * low)


def check_closest(found, start, end, distance):
    on_segment, on_other = np.array(found)
    assert to_segments(on_segment, start, end) < 1e-9
    assert distance(on_other) < 1e-9
    assert apart(*found) == pytest.approx(least_from_segment(start, end, distance), abs=1e-9)


@LAYOUTS
@seeded(20)
def test_the_closest_point_of_a_segment_and_of_a_triangle(layout, seed):
    point, a, b, c = points(seed, layout, 4)
    found = np.array(closest_point_on_segment(point, a, b))
    assert to_segments(found, a, b) < 1e-12
    assert apart(found, point) == pytest.approx(to_segments(point, a, b), abs=1e-12)
    found, face = np.array(closest_point_on_triangle(point, a, b, c)), np.array([[a, b, c]])
    assert to_triangles(found, face)[0] < 1e-9
    assert apart(found, point) == pytest.approx(to_triangles(point, face)[0], abs=1e-9)


@LAYOUTS
@seeded(20)
def test_the_closest_points_of_two_segments(layout, seed):
    start, end, a, b = points(seed, layout, 4)
    found = closest_points_between_segments(start, end, a, b)
    check_closest(found, start, end, lambda point: to_segments(point, a, b))


@LAYOUTS
@seeded(10)
def test_the_closest_points_of_a_segment_and_a_triangle(layout, seed):
    start, end, *face = points(seed, layout, 5)
    found = closest_points_segment_triangle(start, end, *face)
    check_closest(found, start, end, lambda point: to_triangles(point, np.array([face]))[0])


@LAYOUTS
@seeded(10)
def test_the_closest_points_of_a_box(layout, seed):
    start, end = points(seed, layout, 2)
    obb, box = any_obb(generator(seed), layout == "lattice")
    check_closest(closest_points_segment_box(start, end, obb), start, end, lambda p: to_box(p, box))
    found = closest_point_on_box(start, obb)
    assert to_box(np.array(found), box) < 1e-12
    assert apart(found, start) == pytest.approx(to_box(start, box), abs=1e-12)


@LAYOUTS
@seeded(20)
def test_a_box_meets_a_triangle_unless_an_axis_parts_them(layout, seed):
    face = points(seed, layout, 3) / 2
    obb, box = any_obb(generator(seed), layout == "lattice")
    sides = np.concatenate([oracle.frame(box)[1].T, face - np.roll(face, 1, 0)])
    axes = np.cross(sides[:, None], sides).reshape(-1, 3)
    axes = unit(axes[np.linalg.norm(axes, axis=1) > 1e-12])
    assert box_intersects_triangle(obb, *face) == (
        oracle.overlap_along(box, face, axes).min() > -1e-9
    )


@pytest.mark.parametrize("square", [False, True])
@seeded(60)
def test_oriented_boxes_agree_with_the_fifteen_axes(square, seed):
    rng = generator(seed)
    (first, a), (second, b) = any_obb(rng, square), any_obb(rng, square)
    sides = np.concatenate([oracle.frame(a)[1].T, oracle.frame(b)[1].T])
    axes = np.cross(sides[:, None], sides).reshape(-1, 3)
    axes = unit(axes[np.linalg.norm(axes, axis=1) > 1e-9])
    depths, move = oracle.overlap_along(a, b, axes), first.separate(second)
    assert first.intersects(second) == (move is not None) == (depths.min() > -1e-9)
    if move is not None:
        assert move.length() == pytest.approx(depths.min(), abs=1e-9)
        assert (depths - axes @ move).min() == pytest.approx(0, abs=1e-9)

    # They overlap while they do so along every axis.
    movement = rng.normal(size=3) * 0.5 + (b.position - a.position)
    rates = axes @ movement
    enters, leaves = (depths / rates)[rates < 0].max(), (depths / rates)[rates > 0].min()
    share = max(0, enters) if enters < min(1, leaves) and leaves > 1e-9 else None
    assert first.time_of_impact(movement, second) == pytest.approx(share, abs=1e-7)


def test_an_oriented_box_knows_its_corners_and_bounds():
    obb, box = any_obb(generator(0), False)
    assert np.allclose(obb.corners, oracle.corners(box))
    assert np.allclose(obb.axes, oracle.frame(box)[1].T)
    assert np.allclose(obb.bounds.corners, Box3.from_points(obb.corners).corners)
    for corner in obb.corners:
        assert obb.contains_point(corner + (obb.center - corner) * 0.01)
        assert not obb.contains_point(corner - (obb.center - corner) * 0.01)
    assert OBB.from_box(CUBE) == OBB(ORIGIN, (1, 1, 1))


def test_boxes_combine_as_sets_do():
    other, empty = Box3((1, 0, 0), (3, 2, 2)), Box3()
    assert (other.center, other.size) == ((2, 1, 1), (2, 2, 2))
    assert other == Box3.from_center_and_size((2, 1, 1), (2, 2, 2)) == CUBE.translated((2, 1, 1))
    assert CUBE.intersects(other)
    assert not CUBE.intersects(other.translated((1e-9, 0, 0)))
    assert CUBE.intersection(other) == Box3((1, 0, 0), (1, 1, 1))
    assert CUBE.union(other) == CUBE.including((3, 2, 2)) == Box3((-1, -1, -1), (3, 2, 2))
    assert CUBE.expanded(1).contains_box(CUBE)
    assert not CUBE.contains_box(other)
    assert CUBE.contains_point((1, 1, 1))
    assert CUBE.closest_point((5, 0.5, -5)) == closest_point_on_box((5, 0.5, -5), CUBE)
    assert CUBE.closest_point((5, 0.5, -5)) == (1, 0.5, -1)
    assert empty == Box3.from_points([]) == empty.expanded(1) == empty.translated(UP)
    assert empty.union(CUBE) == CUBE.union(CUBE.expanded(-2)) == CUBE
    assert (empty.is_empty, empty.size, empty.corners) == (True, ORIGIN, ())
    assert CUBE.contains_box(empty)
    turned = CUBE.transformed(UP, Quat.from_axis_angle(UP, math.pi / 4))
    assert turned.max == pytest.approx((math.sqrt(2), 2, math.sqrt(2)))


def test_empty_and_endless_boxes_work_wherever_a_box_does():
    ground, obb = PlaneCollider().bounds, OBB((0, 0.5, 0), (1, 1, 1))
    assert ground == Box3([-math.inf] * 3, (math.inf, 0, math.inf))
    assert Ray((5, 3, 0), (4, -3, 0)).intersect_box(ground) == pytest.approx(5, abs=1e-12)
    assert obb.intersects(ground)
    assert not OBB((0, 1.000001, 0), (1, 1, 1)).intersects(ground)
    assert obb.separate(ground) == pytest.approx((0, 0.5, 0), abs=1e-12)
    assert OBB((0, 3, 0), (1, 1, 1)).time_of_impact((9, -4, 0), ground) == pytest.approx(0.5)
    assert box_intersects_triangle(ground, UP, (1, 1, 0), (0, -1, 0))
    assert closest_points_segment_box(UP, (1, 2, 0), ground)[1] == pytest.approx(ORIGIN)
    assert Ray(UP, UP).intersect_box(Box3()) is None
    assert not obb.intersects(Box3())
    assert obb.separate(Box3()) is obb.time_of_impact(UP, Box3()) is None
    assert not box_intersects_triangle(Box3(), ORIGIN, UP, (1, 0, 0))


def test_a_ray_measures_to_triangles_and_boxes():
    ray, face = Ray((0, 5, 0), (0, -2, 0)), [(-1, 0, -1), (0, 0, 1), (1, 0, -1)]
    assert ray.at(2) == (0, 3, 0)
    assert ray.intersect_triangle(*face, one_sided=True) == ray.intersect_triangle(*face[::-1]) == 5
    assert ray.intersect_triangle(*face[::-1], one_sided=True) is None
    assert ray.intersect_triangle(ORIGIN, ORIGIN, ORIGIN) is None
    assert Ray((0, 5, 0), UP).intersect_triangle(*face) is None
    assert ray.intersect_box(CUBE) == 4
    assert ray.intersect_box(Box3((0, 0, 0), (1, 0, 1))) == 5
    assert Ray(ORIGIN, UP).intersect_box(CUBE) == 0
    diamond = OBB(ORIGIN, (1, 1, 1), Quat.from_axis_angle((0, 0, 1), math.pi / 4))
    assert ray.intersect_obb(diamond) == pytest.approx(5 - math.sqrt(2))


@seeded(15)
def test_trees_of_triangles_agree_with_brute_force(seed):
    rng = generator(seed)
    soup = rng.normal(size=(200, 1, 3)) * 2 + rng.normal(size=(200, 3, 3)) * 0.4
    pose = {"position": rng.normal(size=3), "rotation": rng.normal(size=4)}
    tree, mesh = BVH(soup.reshape(-1, 3)), MeshCollider(soup.reshape(-1, 3), **pose)
    field = HeightfieldCollider(rng.normal(size=(9, 12)), 0.6, axis="xyz"[seed % 3], **pose)
    assert (len(tree), tree.triangle(7)) == (200, tuple(map(tuple, soup[7])))
    for source, faces in ((tree, soup), *((c, oracle.triangles(c)) for c in (mesh, field))):
        low, high = np.sort(rng.normal(size=(2, 3)) * 2, axis=0)
        high[0] = rng.choice([high[0], math.inf])
        near, visited = ((faces.min(1) <= high) & (faces.max(1) >= low)).all(1), []
        found = source.triangles_near(Box3(low, high), visited.append)
        assert found == visited
        assert set(found) <= set(np.flatnonzero(near))
        passed_over = set(np.flatnonzero(near)) - set(found)
        assert not any(box_intersects_triangle(Box3(low, high), *faces[i]) for i in passed_over)
        assert source is not tree or not passed_over
        assert source.triangles_near(Box3()) == []
    for origin, direction in rng.normal(size=(10, 2, 3)):
        distances = oracle.ray_distances(soup, origin, unit(direction))
        hit = tree.raycast(origin, direction, 3)
        expected = (distances.argmin(), distances.min()) if distances.min() <= 3 else None
        assert (hit and hit[:2]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", [*CONVEX, "mesh", "heightfield"])
@seeded(8)
def test_bounds_hold_a_collider_and_fit_a_convex_one_exactly(kind, seed):
    rng = generator(seed, kind)
    collider = any_collider(kind, rng)
    RigidBody(position=(9, 1, 2), rotation=rng.normal(size=4), collider=collider, static=True)
    shape = collider if kind in CONVEX else oracle.triangles(collider).reshape(-1, 3)
    bounds, obb = collider.bounds, collider.obb
    axes = np.array(obb.axes)
    spare = np.array(
        [
            bounds.max - oracle.reach(shape, np.eye(3)),
            -bounds.min - oracle.reach(shape, -np.eye(3)),
            obb.half_extents + axes @ obb.center - oracle.reach(shape, axes),
            obb.half_extents - axes @ obb.center - oracle.reach(shape, -axes),
        ]
    )
    assert spare.min() > -1e-12
    assert spare.max() < 1e-12 or kind not in CONVEX
    around = unit(rng.normal(size=(2000, 3)))
    farthest = (oracle.reach(shape, around) - around @ collider.pose.position).max()
    assert farthest < collider.bounding_radius + 1e-12
    assert farthest > 0.99 * collider.bounding_radius or kind == "heightfield"


@pytest.mark.parametrize(("axis", "turn"), list(itertools.product("xyz", (0, 0.3))))
def test_a_plane_is_bounded_only_on_a_side_that_it_faces_squarely(axis, turn):
    plane = PlaneCollider(axis=axis, position=(1, 2, 3), rotation=(turn, turn, turn, 1))
    ends = [end for end in (*plane.bounds.min, *plane.bounds.max) if math.isfinite(end)]
    assert ends == ([] if turn else ["xyz".index(axis) + 1])
    assert plane.bounding_radius == math.inf
    assert plane.obb.contains_point(plane.pose.to_world((-1, -1, -1)))
    assert not plane.obb.contains_point(plane.pose.to_world((1, 1, 1)))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Box3(NAN, UP), "min.y"),
        (lambda: Box3.from_points([UP, 1]), "Each point"),
        (lambda: Box3.from_points(None), "points"),
        (lambda: Box3().closest_point(UP), "empty"),
        (lambda: CUBE.union(UP), "Box3"),
        (lambda: OBB(ORIGIN, (1, -1, 1)), "half_extents"),
        (lambda: OBB.from_box(Box3()), "empty"),
        (lambda: OBB.from_box(PlaneCollider().bounds), "endless"),
        (lambda: OBB(ORIGIN, UP).separate(BoxCollider()), "other"),
        (lambda: OBB(ORIGIN, UP).time_of_impact(NAN, CUBE), "movement.y"),
        (lambda: Ray(ORIGIN, ORIGIN), "zero vector"),
        (lambda: Ray(ORIGIN, UP).intersect_triangle(UP, UP, NAN), "corner"),
        (lambda: closest_points_between_segments(UP, UP, UP, NAN), "point"),
        (lambda: closest_points_segment_box(UP, UP, Box3()), "empty"),
        (lambda: closest_point_on_box(UP, None), "box"),
        (lambda: BVH([]), "positions|triangle"),
        (lambda: BVH(np.eye(3)).triangle(1), "index"),
        (lambda: BVH(np.eye(3)).triangles_near(CUBE, 3), "visit"),
        (lambda: contact(BoxCollider(), CUBE), "b must be a Collider"),
        (lambda: contact(BoxCollider(), BoxCollider(), margin=-1), "margin"),
        (lambda: time_of_impact_between(BoxCollider(), NAN, BoxCollider()), "movement.y"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(VeloraError, match=cause):
        call()
