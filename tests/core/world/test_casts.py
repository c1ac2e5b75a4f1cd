"""Casts, overlaps and filters in a world, and that its trees hide nothing."""

import itertools
import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConvexCollider,
    HeightfieldCollider,
    MeshCollider,
    PlaneCollider,
    Quat,
    RigidBody,
    SphereCollider,
    VeloraError,
    World,
    contact,
    time_of_impact_between,
)

from ..support import oracle
from ..support.oracle import CONVEX, KINDS, any_collider, apart, generator, seeded, unit
from ..support.scenes import ball, box_mesh, busy_world, crate, grid, world_with

ORIGIN, ALONG, UP, DOWN = (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, -1, 0)
HALF = (0.25, 0.25, 0.25)
GROUNDS = ("mesh", "heightfield", "boxes", "hulls", "closed meshes")


def test_casts_at_a_unit_box_five_metres_away():
    box = BoxCollider(position=(5, 0, 0), owner="box")
    world = world_with(box)
    assert world.raycast_first(ORIGIN, ALONG).distance == 4.5
    diamond = Quat.from_axis_angle(UP, math.pi / 4)
    for hit, distance in [
        (world.sphere_cast(ORIGIN, 0.25, ALONG, 10), 4.25),
        (world.sphere_cast(ORIGIN, 0, ALONG, 10), 4.5),
        (world.box_cast(ORIGIN, HALF, None, ALONG, 10), 4.25),
        (world.box_cast(ORIGIN, HALF, diamond, ALONG, 10), 4.5 - math.sqrt(0.125)),
        (world.capsule_cast(DOWN, UP, 0.25, ALONG, 10), 4.25),
        (world.capsule_cast(ALONG, ORIGIN, 0.25, ALONG, 10), 3.25),
        (world.shape_cast(BoxCollider(3, 3, 3), ALONG, 10, position=ALONG), 2),
    ]:
        assert (hit.collider, hit.owner, hit.triangle) == (box, "box", None)
        assert (hit.distance, hit.fraction) == pytest.approx((distance, distance / 10), abs=1e-12)
        assert apart(hit.normal, (-1, 0, 0)) < 1e-9
        assert oracle.off_surface(box, hit.point) < 1e-9
    assert world.sphere_cast(ORIGIN, 0.25, ALONG, 4.25).fraction == pytest.approx(1)
    assert world.sphere_cast(ORIGIN, 0.25, ALONG, 4.249) is None
    corner = world.sphere_cast((0, 0.8, 0), 0.5, ALONG)
    assert corner.distance == pytest.approx(4.1, abs=1e-12)
    assert apart(corner.normal, (-0.8, 0.6, 0)) < 1e-6


def test_touching_counts_as_overlapping():
    box = BoxCollider()
    world = world_with(box)
    for gap, found in ((0, [box]), (1e-6, [])):
        assert world.overlap_sphere((1 + gap, 0, 0), 0.5) == found
        assert world.overlap_sphere((0.5 + gap, 0.5, 0.5), 0) == found
        assert world.overlap_box((0.75 + gap, 0.75, 0.75), HALF) == found
        assert world.overlap_capsule((1 + gap, -3, 0), (1 + gap, 3, 0), 0.5) == found
        assert world.overlap_shape(BoxCollider(), position=(0, 1 + gap, 0)) == found


def level_ground(kind, turn, shift):
    """8 m square, with seams every metre and its top at a height of 0, then turned and moved."""
    pose = {"position": shift, "rotation": turn}
    if kind == "mesh":
        return [MeshCollider(*grid(8, 8), **pose)]
    if kind == "heightfield":
        return [HeightfieldCollider(np.zeros((9, 9)), **pose)]
    block = box_mesh(1, 1, 1)
    tile = {
        "boxes": BoxCollider(),
        "hulls": ConvexCollider(block[0]),
        "closed meshes": MeshCollider(*block),
    }[kind]
    return [
        tile.copy(position=turn.rotate((x, -0.5, z)) + shift, rotation=turn)
        for x, z in itertools.product(np.arange(-3.5, 4), repeat=2)
    ]


def on_level_ground(seed, kind, ground):
    """A world, a shape that just touches its ground, and the ground's axes."""
    rng = generator(seed, kind, ground)
    square = rng.random() < 0.5
    turn, shift = Quat(), np.zeros(3)
    if rng.random() < 0.5:
        turn, shift = Quat(*unit(rng.normal(size=4))), rng.normal(size=3) * 500
    shape = any_collider(kind, rng, square=square)
    lifted = shape.position + np.multiply(UP, oracle.reach(shape, np.array(DOWN)))
    shape = shape.copy(position=turn.rotate(lifted) + shift, rotation=turn * shape.rotation)
    angle = rng.integers(8) * math.pi / 4 if square else rng.uniform(0, 7)
    along = turn.rotate((math.cos(angle), 0, math.sin(angle)))
    return world_with(*level_ground(ground, turn, shift)), shape, along, turn.rotate(UP)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("kind", CONVEX)
@seeded(6)
def test_a_shape_slides_along_and_lifts_off_level_ground_without_a_hit(kind, ground, seed):
    world, shape, along, up = on_level_ground(seed, kind, ground)
    assert world.overlap_shape(shape)
    assert world.shape_cast(shape, along) is None
    assert world.shape_cast(shape, up) is None
    assert world.shape_cast(shape, along + up * 0.01) is None
    assert world.shape_cast(shape, along - up * 0.1).distance < 1e-6


@pytest.mark.parametrize("ground", ["mesh", "heightfield"])
@pytest.mark.parametrize("kind", CONVEX)
@seeded(8)
def test_seams_never_tilt_the_normal_of_level_ground(kind, ground, seed):
    world, shape, along, up = on_level_ground(seed, kind, ground)
    hit = world.shape_cast(shape, along - up, position=shape.position + up - along)
    assert hit.distance == pytest.approx(math.sqrt(2), abs=1e-9)
    assert apart(hit.normal, up) < 1e-7
    sunk = world.shape_cast(shape, along, position=shape.position - up * 1e-3)
    assert sunk.distance == 0
    assert apart(sunk.normal, up) < 1e-7
    assert sunk.triangle is not None


def test_a_shape_that_slides_along_a_floor_is_stopped_by_the_wall_of_the_same_mesh():
    world = world_with(MeshCollider(*box_mesh(10, 10, 10), position=(0, 5, 0)))
    for hit in (
        world.box_cast((0, 0.25, 0), HALF, None, ALONG),
        world.box_cast((0, 0.25, 4.75), HALF, None, ALONG),
        world.capsule_cast((0, 0.25, 0), UP, 0.25, ALONG),
    ):
        assert hit.distance == pytest.approx(4.75, abs=1e-12)
        assert apart(hit.normal, (-1, 0, 0)) < 1e-12


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("height", [3, 1e8])
def test_shapes_with_no_width_do_not_slip_through_seams(ground, height):
    world = world_with(*level_ground(ground, Quat(), ORIGIN))
    for x, z, size in itertools.product((0, 0.5, 0.3), (0, 0.5), (0, 1e-12, 1e-9)):
        for hit in (
            world.sphere_cast((x, height, z), size, DOWN),
            world.capsule_cast((x, height, z), (x, height + 1, z), size, DOWN),
            world.box_cast((x, height, z), (size, 0, 1), None, DOWN),
            world.box_cast((x, height, z), (1, 0, 1), None, DOWN),
        ):
            assert hit.distance == pytest.approx(height, abs=1e-7)
            # The edge of a separate tile has no one normal.
            assert hit.normal.y > (0 if ground == "closed meshes" else 1 - 1e-12)


@pytest.mark.parametrize("kind", CONVEX)
@seeded(10)
def test_a_cast_with_no_thickness_agrees_with_a_ray(kind, seed):
    rng = generator(seed, kind)
    target = any_collider(kind, rng)
    world, direction = world_with(target), unit(rng.normal(size=3))
    origin = target.position + rng.normal(size=3) * 0.1 - direction * 5
    ray, cast = world.raycast_first(origin, direction), world.sphere_cast(origin, 0, direction)
    assert (cast is None) == (ray is None)
    if ray:
        # A cast's precision is across the surface; along a slanting ray it is longer.
        assert abs((cast.distance - ray.distance) * ray.normal.dot(direction)) < 1e-8


def test_a_cast_that_starts_inside_hits_at_once_with_the_way_out():
    hit = world_with(BoxCollider(4, 1, 4)).sphere_cast((0, 0.4, 0), 0.25, ALONG, 3)
    assert (hit.distance, hit.fraction) == (0, 0)
    assert apart(hit.normal, UP) < 1e-12
    assert apart(hit.point, (0, 0.5, 0)) < 1e-12


def test_what_is_under_a_heightfield_overlaps_it_down_to_its_thickness():
    field = HeightfieldCollider(np.full((5, 5), 2.0), thickness=3)
    world = world_with(field)
    assert world.overlap_sphere((0.3, 0, 0), 0.1) == [field]
    assert world.overlap_sphere((0.3, -1.2, 0), 0.1) == []
    assert world.overlap_sphere((2.2, 0, 0), 0.1) == []
    assert world.raycast(ORIGIN, UP) == world.raycast(ORIGIN, DOWN) == []
    buried = world.sphere_cast((0.3, 0, 0.2), 0.1, ALONG)
    assert (buried.distance, buried.normal) == (0, UP)
    assert buried.triangle == field.raycast((0.3, 5, 0.2), DOWN).triangle
    assert contact(SphereCollider(0.1), field).depth == pytest.approx(2.1)
    assert contact(MeshCollider(*grid(30, 30)), field).depth == pytest.approx(2)


def test_a_cast_at_the_side_or_bottom_of_a_heightfield_stops_where_it_would_be_buried():
    world = world_with(HeightfieldCollider(np.full((5, 5), 2.0), thickness=3))
    for origin, direction, distance in (((-5, 0, 0), ALONG, 3), ((0, -5, 0), UP, 4)):
        hit = world.sphere_cast(origin, 0.1, direction)
        assert hit.distance == pytest.approx(distance)
        assert -hit.normal == direction


def first(hit):
    return hit and hit.collider


SEARCHES = {
    "raycast": lambda w, **f: first(next(iter(w.raycast(ORIGIN, ALONG, **f)), None)),
    "raycast_first": lambda w, **f: first(w.raycast_first(ORIGIN, ALONG, **f)),
    "raycast_many": lambda w, **f: w.raycast_many(ORIGIN, ALONG, **f).colliders[0],
    "sphere_cast": lambda w, **f: first(w.sphere_cast(ORIGIN, 0.1, ALONG, **f)),
    "box_cast": lambda w, **f: first(w.box_cast(ORIGIN, HALF, None, ALONG, **f)),
    "capsule_cast": lambda w, **f: first(w.capsule_cast(DOWN, UP, 0.1, ALONG, **f)),
    "shape_cast": lambda w, **f: first(w.shape_cast(BoxCollider(), ALONG, **f)),
    "overlap_sphere": lambda w, **f: [*w.overlap_sphere(ORIGIN, 20, **f), None][0],
    "overlap_box": lambda w, **f: [*w.overlap_box(ORIGIN, (20, 1, 1), **f), None][0],
    "overlap_capsule": lambda w, **f: [*w.overlap_capsule(ORIGIN, (20, 0, 0), 1, **f), None][0],
    "overlap_shape": lambda w, **f: [*w.overlap_shape(SphereCollider(20), **f), None][0],
}


@pytest.mark.parametrize("name", SEARCHES)
def test_every_query_obeys_every_filter(name):
    search, world = SEARCHES[name], World()
    off = world.add(BoxCollider(position=(2, 0, 0), enabled=False))
    trigger = world.add(BoxCollider(position=(4, 0, 0), trigger=True))
    near, far = BoxCollider(collides_with=9), BoxCollider(position=(2, 0, 0), layers=(0, 3))
    body = world.add(RigidBody(position=(6, 0, 0), collider=[near, far]))
    last = world.add(BoxCollider(position=(10, 0, 0), layers=31))
    assert search(world) is near
    assert search(world, triggers=True) is trigger
    assert search(world, layers=3) is far
    assert search(world, layers=[5, 31]) is last
    assert search(world, layers=5) is None
    assert search(world, ignore=near) is far
    assert search(world, ignore=body) is last
    assert search(world, ignore=iter([body, last, crate(), BoxCollider()])) is None
    assert search(world, predicate=lambda collider: collider.body is None) is last
    assert search(world, ignore=[], layers=None, predicate=None) is near
    off.enabled = True
    assert search(world) is off


@pytest.mark.parametrize("name", SEARCHES)
def test_a_bad_filter_is_refused_and_leaves_nothing_ignored(name):
    box = BoxCollider(position=(4, 0, 0))
    search, world = SEARCHES[name], world_with(box)
    for key, value in [("layers", 32), ("triggers", "yes"), ("ignore", "box"), ("predicate", 1)]:
        with pytest.raises(VeloraError, match=key):
            search(world, **{"ignore": box, key: value})
    with pytest.raises(TypeError, match="layer"):
        search(world, layer=1)
    with pytest.raises(ZeroDivisionError):
        search(world, predicate=lambda _: 1 / 0)
    assert search(world, predicate=lambda _: world.raycast(ORIGIN, ALONG)) is box


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("sphere_cast", (ORIGIN, -1, UP), "radius"),
        ("sphere_cast", (ORIGIN, 1, ORIGIN), "zero vector"),
        ("sphere_cast", (ORIGIN, 1, UP, math.nan), "distance"),
        ("box_cast", (ORIGIN, (1, -1, 1), None, UP), "half_extents"),
        ("box_cast", (ORIGIN, HALF, (0, 0, 0, 0), UP), "zero quaternion"),
        ("capsule_cast", (ORIGIN, (math.inf, 0, 0), 1, UP), "b.x"),
        ("shape_cast", (PlaneCollider(), UP), "convex"),
        ("shape_cast", (crate(), UP), "Collider"),
        ("overlap_sphere", ((math.nan, 0, 0), 1), "center.x"),
        ("overlap_box", (ORIGIN, 1), "half_extents"),
        ("overlap_capsule", (ORIGIN, UP, "1"), "radius"),
        ("overlap_shape", (MeshCollider(*grid(1, 1)),), "convex"),
        ("in_trigger", (BoxCollider(trigger=True),), "not a trigger of this world"),
    ],
)
def test_a_bad_cast_or_overlap_is_refused_and_the_world_goes_on(method, arguments, cause):
    world = world_with(PlaneCollider())
    with pytest.raises(VeloraError, match=cause):
        getattr(world, method)(*arguments)
    world.step_once()
    assert world.sphere_cast(UP, 0.5, DOWN).distance == pytest.approx(0.5)


@pytest.mark.parametrize("kind", KINDS)
def test_the_extremes_of_what_is_accepted_give_numbers(kind):
    world = world_with(any_collider(kind, generator(0)))
    for size, far in itertools.product((0, 1e-300, 1e-6, 1e7), (0, 1e-300, 1e9)):
        start, end = (0, far, 0), (0, far - size, 1e-300)
        for hit in (
            world.sphere_cast(start, size, DOWN),
            world.capsule_cast(start, end, size, DOWN),
            world.box_cast(start, (size, 0, size), None, DOWN),
        ):
            if hit:
                assert np.isfinite([hit.distance, *hit.point]).all()
                assert hit.normal.length() == pytest.approx(1)


def test_a_collider_that_is_cast_skips_its_own_body():
    parts = [CapsuleCollider(0.3, 1), BoxCollider(position=(0, -0.5, 0))]
    ground = PlaneCollider()
    world = world_with(ground, RigidBody(position=(0, 3, 0), collider=parts))
    assert world.shape_cast(parts[0], DOWN).distance == pytest.approx(2.5)
    assert world.overlap_shape(parts[0]) == []
    assert world.overlap_shape(parts[0].copy(), position=(0, 3, 0)) == parts


def check_against_brute_force(world, rng):
    solids = [part for part in world.colliders if part.enabled and not part.trigger]
    aim = solids[rng.integers(len(solids))].pose.position
    direction = unit(rng.normal(size=3))
    origin = aim - direction * 6
    hits = [hit for part in solids if (hit := part.raycast(origin, direction))]
    expected = {hit.collider: hit.distance for hit in hits}
    found = world.raycast(origin, direction)
    assert {hit.collider: hit.distance for hit in found} == pytest.approx(expected, abs=1e-9)
    assert world.raycast_first(origin, direction) == next(iter(found), None)

    probe = any_collider(CONVEX[rng.integers(6)], rng, 0.5, position=aim)
    assert set(world.overlap_shape(probe)) == {part for part in solids if contact(probe, part)}
    probe.position = origin
    shares = {time_of_impact_between(probe, direction * 9, part) for part in solids} - {None}
    hit = world.shape_cast(probe, direction, 9)
    assert (hit and hit.fraction) == (pytest.approx(min(shares), abs=1e-6) if shares else None)


def meddle(world, rng):
    body = world.bodies[rng.integers(len(world.bodies))]
    part, place = body.colliders[0], rng.uniform(-3, 3, 3) + np.multiply(UP, 3)
    match rng.integers(9):
        case 0:
            body.position = place
        case 1:
            body.type = str(rng.choice(["dynamic", "kinematic", "static"]))
        case 2:
            world.remove(body)
        case 3:
            world.add(any_collider(KINDS[rng.choice([0, 1, 4, 7, 8])], rng, position=place))
        case 4:
            part.position = rng.normal(size=3) * 0.3
        case 5:
            part.enabled = not part.enabled
        case 6:
            body.add_collider(any_collider(CONVEX[rng.integers(6)], rng, 0.5))
        case _:
            direction = unit(rng.normal(size=3))
            start = body.position - direction
            world.add(ball(*start, 0.2, mass=1e4, velocity=direction * 150))


@seeded(3)
def test_the_trees_hide_nothing_whatever_is_done_to_the_world(seed):
    world, rng = busy_world(32, seed), generator(seed)
    for _ in range(30):
        meddle(world, rng)
        for _ in range(rng.choice([0, 1, 1, 5])):
            world.step_once()
        check_against_brute_force(world, rng)


def test_a_body_that_was_struck_in_the_last_step_is_found_where_it_went():
    target = ball(0, 0, 0, 0.1, restitution=1)
    world = world_with(target, ball(-0.3, 0, 0, 0.1, mass=1e3, velocity=(200, 0, 0)), gravity=0)
    for _ in range(3):
        world.step_once()
        assert target.collider in world.overlap_sphere(target.position, 0.01)
    assert target.position.x > 1


@seeded(3)
def test_queries_between_steps_do_not_change_the_run(seed):
    def hashes(asks):
        world, rng, other = busy_world(32, seed), generator(seed), generator(seed, "asking")
        for step in range(150):
            if step % 6 == 0:
                meddle(world, rng)
            world.step_once()
            if asks:
                world.raycast_many(other.normal(size=(5, 3)), DOWN, ignore=world.bodies[0])
                world.sphere_cast((0, 5, 0), 0.3, other.normal(size=3))
                world.overlap_box(other.normal(size=3), HALF)
            yield world.state_hash()

    assert list(hashes(True)) == list(hashes(False))
