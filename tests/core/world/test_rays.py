"""Rays against every shape, alone and in a world."""

import itertools
import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    HeightfieldCollider,
    MeshCollider,
    PlaneCollider,
    RigidBody,
    SphereCollider,
    Vec3,
    VeloraError,
    World,
)

from ..support import oracle
from ..support.oracle import CONVEX, KINDS, any_collider, apart, generator, seeded, unit
from ..support.scenes import box_mesh, busy_world, run, world_with

DOWN = (0, -1, 0)
STEPS = [step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)]


def check_solid(solid, origin, direction, size=1.0):
    """A point of the surface, at which the ray goes in through a tangent plane, is the first."""
    hit, close = solid.raycast(origin, direction), 1e-11 * size
    if hit is None:
        along = lambda far: oracle.level(solid, origin + far[:, None] * direction)  # noqa: E731
        assert oracle.least_along(along, 10 * size) > -close
        return
    point, normal = np.array(hit.point), np.array(hit.normal)
    assert apart(point, origin + direction * hit.distance) < close
    assert np.linalg.norm(normal) == pytest.approx(1, abs=1e-12)
    assert hit.triangle is None
    start = oracle.level(solid, origin)
    if start < -close:
        assert hit.distance == 0
        assert apart(normal, -direction) < 1e-12
    elif start > close:
        assert oracle.off_surface(solid, point) < close
        assert oracle.reach(solid, normal) == pytest.approx(point @ normal, abs=close)
        assert normal @ direction < 1e-7


@pytest.mark.parametrize("size", [1e-4, 1, 1e5])
@pytest.mark.parametrize("kind", CONVEX)
@seeded(6)
def test_a_ray_stops_where_it_first_meets_a_solid(kind, size, seed):
    rng = generator(seed, kind, size)
    solid = any_collider(kind, rng, size)
    for origin, aim in rng.normal(size=(6, 2, 3)) * [[0.6 * size], [0.2 * size]]:
        check_solid(solid, origin + solid.position, unit(aim - origin), size)


@pytest.mark.parametrize("kind", CONVEX)
@seeded(10)
def test_rays_along_axes_faces_and_edges_are_exact(kind, seed):
    rng = generator(seed, kind)
    solid = any_collider(kind, rng, square=True)
    for _ in range(10):
        step = np.array(STEPS[rng.integers(26)])
        origin = solid.position + rng.integers(-3, 4, 3) / 4 - step * rng.integers(3)
        check_solid(solid, np.array(origin), unit(step))


@pytest.mark.parametrize("kind", CONVEX)
@seeded(10)
def test_a_grazing_ray_hits_from_a_hair_inside_and_misses_from_a_hair_outside(kind, seed):
    rng = generator(seed, kind)
    solid = any_collider(kind, rng)
    middle = np.array(solid.pose.to_world(solid.mass_properties().center))
    away = unit(rng.normal(size=3))
    hit = solid.raycast(middle + 5 * away, -away)
    tangent = unit(np.cross(hit.normal, rng.normal(size=3)))
    assert solid.raycast(hit.point + hit.normal * 1e-9 - tangent * 5, tangent) is None
    assert solid.raycast(hit.point - away * 1e-9 - tangent * 5, tangent).distance < 5


@pytest.mark.parametrize("kind", KINDS)
@seeded(10)
def test_a_ray_from_very_far_hits_the_same_spot(kind, seed):
    rng = generator(seed, kind)
    world = World()
    target = world.add(any_collider(kind, rng))
    direction = unit(rng.normal(size=3) * 0.3 - oracle.frame(target)[1][:, 1])
    near, far = (
        world.raycast_first(target.position - direction * away, direction) for away in (10, 1e8)
    )
    assert (near is None) == (far is None)
    if near and abs(near.normal.dot(direction)) > 0.1:
        assert far.distance - 1e8 == pytest.approx(near.distance - 10, abs=1e-6)


@pytest.mark.parametrize(
    ("solid", "origin", "direction", "distance", "normal"),
    [
        (BoxCollider(), (-5, 0, 0), (1, 0, 0), 4.5, (-1, 0, 0)),
        (BoxCollider(), (-5, 0.5, 0.5), (9, 0, 0), 4.5, (-1, 0, 0)),
        (BoxCollider(), (0, 0.5, 0), DOWN, 0, (0, 1, 0)),
        (BoxCollider(), (0, 0.5, 0), (0, 1, 0), None, None),
        (SphereCollider(1), (-5, 1, 0), (1, 0, 0), 5, (0, 1, 0)),
        (CapsuleCollider(0.5, 3), (0.3, 5, 0), DOWN, 3.6, (0.6, 0.8, 0)),
        (CapsuleCollider(0.5, 3, axis="x"), (5, 0, 0), (-1, 0, 0), 3.5, (1, 0, 0)),
        (CapsuleCollider(0.5, 3), (-5, 1.45, 0.45), (1, 0, 0), None, None),
        (CylinderCollider(1, 2), (1, 5, 0), DOWN, 4, (0, 1, 0)),
        (CylinderCollider(1, 2, axis="z"), (0.6, 5, 0.9), DOWN, 4.2, (0.6, 0.8, 0)),
        (ConeCollider(3, 4), (0, 5, 0), DOWN, 3, (0, 1, 0)),
        (ConeCollider(3, 4), (0, -5, 0), (0, 1, 0), 3, DOWN),
        (ConeCollider(3, 4), (0, 3, 0), (0, 1, 0), None, None),
        (ConeCollider(3, 4), (-5, 2.1, 0), (1, 0, 0), None, None),
        (ConeCollider(3, 4), (-4.5, 4, 0), (3, -4, 0), 5, (-0.8, 0.6, 0)),
        (ConeCollider(3, 4), (-2.9, 6, 0), (3, -4, 0), None, None),
        (ConeCollider(3, 4), (3, -6, 0), (-3, 4, 0), 5, DOWN),
        (ConeCollider(3, 4, axis="x"), (5, 0, 0), (-1, 0, 0), 3, (1, 0, 0)),
        (ConvexCollider([(0, 0, 0), (2, 0, 0), (0, 0, 2)]), (1.5, 1, 1.5), DOWN, None, None),
        (PlaneCollider(), (7, 3, 1), (4, -3, 0), 5, (0, 1, 0)),
        (PlaneCollider(), (0, 1, 0), (1, 0, 0), None, None),
        (PlaneCollider(), (0, -1, 0), (1, 0, 0), 0, (-1, 0, 0)),
        (PlaneCollider(axis="z"), (1e8, 0, 2), (0, 0, -1), 2, (0, 0, 1)),
    ],
)
def test_rays_match_figures_worked_out_by_hand(solid, origin, direction, distance, normal):
    hit = world_with(solid).raycast_first(origin, direction)
    assert hit == solid.raycast(origin, direction)
    if distance is None:
        assert hit is None
    else:
        assert hit.distance == pytest.approx(distance, abs=1e-12)
        assert apart(hit.normal, normal) < 1e-12


@seeded(40)
def test_rays_through_a_cones_tip_and_along_its_side_are_exact(seed):
    rng = generator(seed)
    cone = any_collider("cone", rng)
    origin, axes = oracle.frame(cone)
    tip = origin + axes[:, 1] * cone.height / 2
    spoke = unit(np.cross(axes[:, 1], rng.normal(size=3))) * cone.radius
    for spread in (0, rng.random()):
        inward = unit(spoke * spread - axes[:, 1] * cone.height)
        assert cone.raycast(tip - inward * 2, inward).distance == pytest.approx(2, abs=1e-9)
        check_solid(cone, tip - inward * 2, inward)
        check_solid(cone, tip + inward * 3, -inward)
    slant = unit(spoke - axes[:, 1] * cone.height)
    for sign in (1, -1):
        check_solid(cone, origin + rng.normal(size=3) * 0.1 - sign * slant * 3, sign * slant)


def terrain(rng, kind, size=1.0):
    field = HeightfieldCollider(
        rng.normal(size=rng.integers(3, 14, 2)) * size * rng.choice([0, 0.1]),
        0.7 * size,
        cell_depth=1.1 * size,
        axis="xyz"[rng.integers(3)],
        position=rng.normal(size=3) * size * rng.choice([0, 1000]),
        rotation=rng.normal(size=4) if rng.random() < 0.5 else (0, 0, 0, 1),
    )
    mesh = MeshCollider(*field.to_geometry(), position=field.position, rotation=field.rotation)
    return {"heightfield": field, "mesh": mesh}[kind], oracle.frame(field)[1]


@pytest.mark.parametrize("size", [1e-4, 1, 1e4])
@pytest.mark.parametrize("kind", ["mesh", "heightfield"])
@seeded(8)
def test_a_ray_finds_the_nearest_triangle_and_a_heightfield_only_from_above(kind, size, seed):
    rng = generator(seed, kind, size)
    ground, axes = terrain(rng, kind, size)
    faces = oracle.triangles(ground)
    for start, aim in rng.normal(size=(12, 2, 3)) * (3, 0.3, 3) * size @ axes.T:
        origin, direction = start + ground.position, unit(aim - start)
        distances = oracle.ray_distances(faces, origin, direction, kind == "heightfield")
        hit = ground.raycast(origin, direction)
        if hit is None:
            assert np.isinf(distances).all()
            continue
        assert hit.triangle == distances.argmin()
        assert hit.distance == pytest.approx(distances.min(), abs=1e-9 * size)
        assert np.allclose(ground.world_triangle(hit.triangle), faces[hit.triangle], 0, 1e-9 * size)
        assert np.allclose(np.diff(faces[hit.triangle], axis=0) @ hit.normal, 0, atol=1e-9 * size)
        assert hit.normal.dot(direction) < 0


@pytest.mark.parametrize("away", [3, 1e7])
@pytest.mark.parametrize("kind", ["mesh", "heightfield"])
@seeded(10)
def test_no_ray_slips_through_an_edge_or_a_vertex(kind, away, seed):
    rng = generator(seed, kind)
    ground, axes = terrain(rng, kind)
    faces = oracle.triangles(ground)
    aims = np.concatenate([faces, (faces + np.roll(faces, 1, 1)) / 2]).reshape(-1, 3)
    level = abs((aims - ground.position) @ axes[:, ::2])
    aims = aims[(level < level.max(0) - 0.01).all(1)]
    world = world_with(ground)
    for slant in (0, 0.3):
        directions = unit(rng.uniform(-slant, slant, aims.shape) - axes[:, 1])
        hits = world.raycast_many(aims - directions * away, directions)
        assert np.allclose(hits.distances, away, rtol=0, atol=1e-10 + 1e-14 * away)


def test_a_mesh_has_no_inside_and_no_ray_gets_out_of_a_closed_one():
    room = MeshCollider(*box_mesh(2, 2, 2))
    for step in STEPS:
        hit = room.raycast((0, 0, 0), step)
        assert apart(hit.point, step) < 1e-12
        assert hit.normal.dot(step) < 0
    assert room.raycast((-5, 1, 0), (1, 0, 0)).distance == 4


def test_triangles_keep_their_numbers_when_some_have_no_area():
    mesh = MeshCollider([(0, 0, 0), (1, 0, 0), (0, 0, 1)], [(0, 0, 1), (1, 1, 1), (0, 1, 2)])
    assert mesh.raycast((0.2, 1, 0.2), DOWN).triangle == 2


def test_raycast_gives_every_collider_once_with_the_nearest_first():
    world = World()
    boxes = {x: world.add(BoxCollider(position=(x, 0, 0), owner=x)) for x in (9, 5, -3, 7)}
    clone = world.add(RigidBody(position=(5, 0, 0), collider=BoxCollider(owner="clone")))
    hits = world.raycast((0, 0, 0), (2, 0, 0), 10)
    assert [(hit.owner, hit.body, hit.distance, hit.fraction) for hit in hits] == [
        (5, None, 4.5, 0.45),
        ("clone", clone, 4.5, 0.45),
        (7, None, 6.5, 0.65),
        (9, None, 8.5, 0.85),
    ]
    assert world.raycast_first((0, 0, 0), (1, 0, 0), 10) == hits[0]
    assert world.raycast_first((0, 0, 0), (1, 0, 0)).fraction == 0
    assert world.raycast_first((0, 0, 0), (1, 0, 0), 4.5).fraction == 1
    assert world.raycast((0, 0, 0), (1, 0, 0), 4.499) == []
    assert world.raycast_first((7, 0, 0), (1, 0, 0), 0).collider is boxes[7]
    assert World().raycast((0, 0, 0), DOWN) == []


def test_many_rays_give_the_very_hits_that_single_ones_do():
    world, rng = busy_world(), generator(0)
    run(world, 0.5)
    origins, directions = rng.normal(size=(2, 300, 3)) * 2
    limits = rng.choice([0, 1, 3, math.inf], 300)
    for filters in ({}, {"ignore": world.bodies[::2], "predicate": lambda c: c.shape != "mesh"}):
        hits = world.raycast_many(origins, directions, limits, **filters)
        rays = zip(origins, directions, limits, strict=True)
        singles = [world.raycast_first(*ray, **filters) for ray in rays]
        assert list(hits) == singles
        assert hits.colliders == [hit and hit.collider for hit in singles]
        assert hits.hit.tolist() == [hit is not None for hit in singles]
        assert np.isinf(hits.distances[~hits.hit]).all()
        assert np.isnan(hits.points[~hits.hit]).all()
        assert 0 < hits.hit.sum() < 300


def test_many_rays_take_vectors_in_any_form_and_one_row_for_all():
    world = world_with(PlaneCollider())
    for origins in (
        [Vec3(0, 1, 0), (0, 2, 0)],
        [(0, 1, 0), Vec3(0, 2, 0)],
        np.array([(0, 0), (1, 2), (0, 0)], np.float32).T,
    ):
        assert world.raycast_many(origins, Vec3(0, -1, 0)).distances.tolist() == [1, 2]
    assert world.raycast_many((0, 2, 0), DOWN, [1, 3]).hit.tolist() == [False, True]
    assert world.raycast_many((0, 2, 0), [(0, -1e-300, 0), (0, -1e100, 0)]).hit.all()
    for nothing in ([], np.empty((0, 3))):
        assert list(world.raycast_many(nothing, DOWN)) == []
    assert world.raycast_many((0, 1, 0), [DOWN, DOWN])[-1].distance == 1


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("raycast", ((0, math.nan, 0), DOWN), "origin.y"),
        ("raycast", ((0, 1, 0), (0, 0, 0)), "zero vector"),
        ("raycast", ((0, 1, 0), (math.inf, 0, 0)), "direction.x"),
        ("raycast_first", ("up", DOWN), "origin"),
        ("raycast_first", ((0, 1, 0), DOWN, -1), "max_distance"),
        ("raycast_first", ((0, 1, 0), DOWN, math.nan), "max_distance"),
        ("raycast_many", ([DOWN, (0, math.nan, 0)], DOWN), r"origins\[1\]"),
        ("raycast_many", (DOWN, [DOWN, (0, 0, 0)]), r"directions\[1\] is a zero"),
        ("raycast_many", ([DOWN] * 2, [DOWN] * 3), "2 origins, 3 directions"),
        ("raycast_many", ([], [DOWN] * 3), "0 origins, 3 directions"),
        ("raycast_many", ([DOWN, (1, 2)], DOWN), "rows of 3"),
        ("raycast_many", (None, DOWN), "rows of 3"),
        ("raycast_many", ([[], []], DOWN), "rows of 3"),
        ("raycast_many", (DOWN, "down"), "rows of 3"),
        ("raycast_many", (DOWN, DOWN, [1, -1]), "negative"),
        ("raycast_many", (DOWN, DOWN, math.nan), "max_distance"),
    ],
)
def test_a_bad_ray_is_refused_and_the_world_goes_on(method, arguments, cause):
    ground = PlaneCollider()
    world = world_with(ground)
    with pytest.raises(VeloraError, match=cause):
        getattr(world, method)(*arguments, ignore=ground)
    world.step_once()
    assert world.raycast_first((0, 1, 0), DOWN).distance == 1
