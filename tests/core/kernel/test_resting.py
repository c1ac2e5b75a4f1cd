"""Every shape comes to rest on every other at zero gap, at any size and any distance."""

import itertools

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    ConvexCollider,
    CylinderCollider,
    MeshCollider,
    Quat,
    RigidBody,
    SphereCollider,
)

from ..support.scenes import (
    FLOORS,
    SHAPES,
    any_rotation,
    ball,
    box_mesh,
    busy_world,
    crate,
    energy,
    floor,
    grid,
    lowest,
    path,
    run,
    shape,
    steps,
    tilt_degrees,
    world_with,
)


@pytest.mark.parametrize("size", [0.02, 1])
@pytest.mark.parametrize("kind", FLOORS)
@pytest.mark.parametrize("name", SHAPES)
def test_a_thrown_shape_loses_energy_and_rests_on_the_floor(name, kind, size):
    rng = np.random.default_rng(3)
    body = RigidBody(
        position=(0, 2 * size, 0),
        rotation=any_rotation(rng),
        angular_velocity=rng.normal(size=3) * 2 / size**0.5,
        collider=shape(name, size),
    )
    world = world_with(floor(kind, size=40 * size), body)
    start = least = energy(world)
    for _ in steps(world, 2):
        least = min(least, energy(world))
        assert energy(world) < least + 0.005 * start
        assert lowest(body) > -0.05 * size
    run(world, 15)
    assert body.is_sleeping
    assert lowest(body) == pytest.approx(0, abs=0.0002)


@pytest.mark.parametrize(("upper", "lower"), list(itertools.product(SHAPES, repeat=2)))
def test_two_shapes_meet_at_their_surfaces(upper, lower):
    rng = np.random.default_rng(5)
    a = RigidBody(
        position=(0.1, 1.5, 0),
        rotation=any_rotation(rng),
        velocity=(0, -3, 0),
        collider=shape(upper),
    )
    b = RigidBody(rotation=any_rotation(rng), collider=shape(lower))
    world = world_with(a, b, gravity=0)
    momentum, before = a.velocity * a.mass, energy(world)
    depths = [contact.depth for _ in steps(world, 1) for contact in world.contacts]
    assert depths
    assert abs(max(depths)) < 0.002
    assert a.velocity * a.mass + b.velocity * b.mass == pytest.approx(momentum, abs=1e-4 * a.mass)
    assert energy(world) < before


def test_s1_an_origin_off_to_the_side_does_not_tip_a_cube():
    body = RigidBody(position=(1, 1, 0), collider=BoxCollider(1, 1, 1, position=(-1, -0.5, 0)))
    run(world_with(floor(), body), 2)
    assert tilt_degrees(body) < 0.1
    assert body.position == pytest.approx((1, 1, 0), abs=0.001)


def test_s2_an_origin_at_the_base_rests_on_the_floor():
    body = RigidBody(position=(0, 0.2, 0), collider=BoxCollider(1, 1, 1, position=(0, 0.5, 0)))
    run(world_with(floor(), body), 2)
    assert body.position.y == pytest.approx(0, abs=0.001)


def test_s3_a_tilted_cube_falls_flat():
    body = crate(y=2.5, rotation=Quat.from_axis_angle((1, 0, 0), np.radians(33)))
    run(world_with(floor(), body), 4)
    assert tilt_degrees(body) < 0.1
    assert body.position.y == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("distance", [0, 1000, 100_000])
def test_s4_a_die_rests_on_a_mesh_however_far_from_the_origin(distance):
    corners, triangles = grid(1, 2)
    ground = MeshCollider(corners + np.array([distance, 0, 0]), triangles)
    die = RigidBody(
        position=(distance, 0.1, 0), rotation=(1, 2, 3, 4), collider=BoxCollider(0.02, 0.02, 0.02)
    )
    run(world_with(ground, die), 3)
    assert die.is_sleeping
    assert die.position.y == pytest.approx(0.01, abs=0.0002)


def test_s7_a_cube_falls_into_an_open_bin():
    corners, triangles = box_mesh(1, 1, 1)
    body = RigidBody(position=(0, 2, 0), collider=BoxCollider(0.2, 0.2, 0.2))
    run(world_with(MeshCollider(corners, triangles[2:], position=(0, 0.5, 0)), body), 2)
    assert body.position.y == pytest.approx(0.1, abs=0.001)


def test_a_mesh_is_solid_from_behind():
    body = crate(y=1)
    run(world_with(MeshCollider(*grid(4, 8), rotation=(1, 0, 0, 0)), body), 2)
    assert body.position.y == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize(("overhang", "stays"), [(0.45, True), (0.55, False)])
def test_a_crate_falls_off_a_ledge_only_when_its_centre_is_past_it(as_mesh, overhang, stays):
    place = {"position": (-2, -2, 0)}
    ledge = MeshCollider(*box_mesh(4, 4, 4), **place) if as_mesh else BoxCollider(4, 4, 4, **place)
    body = crate(x=overhang - 0.5)
    run(world_with(ledge, body), 3)
    if stays:
        assert body.position == pytest.approx((overhang - 0.5, 0.5, 0), abs=0.001)
    else:
        assert body.position.y < -2


@pytest.mark.parametrize("kind", FLOORS)
def test_a_post_dropped_upright_stays_upright(kind):
    post = RigidBody(position=(0, 2, 0), collider=BoxCollider(0.1, 2, 0.1))
    run(world_with(floor(kind), post), 3)
    assert post.position == pytest.approx((0, 1, 0), abs=0.001)


def test_a_small_box_stands_at_the_rim_of_a_round_table():
    box = RigidBody(
        position=(0.94 * np.cos(0.4), 0.05, 0.94 * np.sin(0.4)),
        collider=BoxCollider(0.06, 0.06, 0.06),
    )
    run(world_with(CylinderCollider(1, 0.04, position=(0, -0.02, 0)), box), 2)
    assert box.is_sleeping
    assert tilt_degrees(box) < 0.2


def test_a_log_rests_in_the_groove_between_two_others():
    def log(x):
        return CylinderCollider(0.2, 2, axis="z", position=(x, 0, 0))

    body = RigidBody(position=(0.02, 0.5, 0.3), collider=log(0))
    run(world_with(log(-0.2), log(0.2), body), 3)
    assert body.is_sleeping
    assert body.position == pytest.approx((0, 0.2 * 3**0.5, 0.3), abs=0.001)


def test_a_ball_settles_at_the_bottom_of_a_bowl():
    bowl = MeshCollider(*grid(40, 2, lambda x, z: 0.5 * (x * x + z * z)))
    body = ball(0.6, 0.5, 0.1, radius=0.1)
    run(world_with(bowl, body), 30)
    assert body.is_sleeping
    assert body.position == pytest.approx((0, 0.1, 0), abs=0.03)


def test_a_finely_faceted_pebble_comes_to_rest():
    points = np.random.default_rng(2).normal(size=(800, 3))
    points *= (0.01, 0.004, 0.007) / np.linalg.norm(points, axis=1, keepdims=True)
    pebble = RigidBody(
        position=(0, 0.05, 0), rotation=(1, 2, 3, 4), collider=ConvexCollider(points)
    )
    run(world_with(floor(), pebble), 12)
    assert pebble.is_sleeping
    assert lowest(pebble) == pytest.approx(0, abs=0.0001)


def test_a_flat_hull_topples_in_the_time_that_a_thin_box_does():
    def falling_time(collider):
        tilt = Quat.from_axis_angle((0, 0, 1), 0.3)
        body = RigidBody(position=tilt.rotate((0, 0.501, 0)), rotation=tilt, collider=collider)
        heights = path(world_with(floor("mesh"), body), body, 2)[:, 1]
        assert heights[-1] == pytest.approx(0, abs=0.003)
        return np.argmax(heights < 0.02) / 120

    sheet = ConvexCollider([(0, y, z) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
    assert falling_time(sheet) == pytest.approx(falling_time(BoxCollider(0.004, 1, 1)), abs=0.02)


def test_a_bowl_of_everything_settles_without_overlap():
    world = busy_world()
    world.remove(world.bodies[0])
    start = energy(world)
    for _ in range(40):
        run(world, 0.25)
        assert energy(world) < start
    assert max(contact.depth for contact in world.contacts) < 0.003
    assert all(body.is_sleeping for body in world.bodies)
    x, y, z = world.poses()[:, :3].T
    assert (y > 0.15 * (x * x + z * z)).all()


def test_concentric_balls_separate():
    a, b = (RigidBody(collider=SphereCollider(0.5)) for _ in range(2))
    run(world_with(a, b, gravity=0), 5)
    assert (a.position - b.position).length() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("kind", FLOORS)
def test_the_far_corners_of_a_box_that_lands_hard_stay_out_of_the_floor(kind):
    rng = np.random.default_rng(4)
    boxes = [
        RigidBody(
            position=(3 * (i % 8) - 11, 3, 3 * (i // 8) - 7),
            rotation=any_rotation(rng),
            angular_velocity=4 * rng.normal(size=3),
            collider=shape("box", 1, i),
        )
        for i in range(40)
    ]
    world = world_with(floor(kind), *boxes)
    run(world, 0.6)
    assert min(lowest(box) for _ in steps(world, 0.4) for box in boxes) > -0.01
