"""Nothing tunnels, and nothing is hit that is only passed."""

import numpy as np
import pytest

from velora_core import BoxCollider, MeshCollider, RigidBody, SphereCollider

from ..support.scenes import (
    SHAPES,
    any_rotation,
    ball,
    box_mesh,
    energy,
    floor,
    grid,
    run,
    shape,
    steps,
    world_with,
)

WALLS = {
    "box": lambda: BoxCollider(40, 0.01, 40),
    "sheet": lambda: MeshCollider(*grid(1, 40)),
    "fine sheet": lambda: MeshCollider(*grid(100, 40)),
}


@pytest.mark.parametrize("wall", WALLS)
def test_s6_bullets_stop_at_a_thin_wall(wall):
    balls = [ball(i - 5, 3 + 0.083 * i, radius=0.025, velocity=(0, -100, 0)) for i in range(10)]
    world = world_with(WALLS[wall](), *balls, gravity=0)
    run(world, 0.5)
    surface = 0.005 if wall == "box" else 0
    assert world.poses()[:, 1] == pytest.approx(surface + 0.025, abs=0.001)


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("name", [*SHAPES, "rod"])
def test_no_shape_gets_through_however_it_spins(name, wall):
    rng = np.random.default_rng(7)
    world = world_with(WALLS[wall](), gravity=0)
    for i in range(20):
        world.add(
            RigidBody(
                position=(i % 5 - 2, rng.uniform(1, 3), i // 5 - 2),
                rotation=any_rotation(rng),
                velocity=(rng.normal() * 10, -rng.uniform(5, 300), rng.normal() * 10),
                angular_velocity=rng.normal(size=3) * 80,
                collider=BoxCollider(0.01, 0.6, 0.01) if name == "rod" else shape(name, 0.1, i),
            )
        )
    before = energy(world)
    for _ in steps(world, 0.4):
        x, y, z = world.poses()[:, :3].T
        assert (y[np.maximum(abs(x), abs(z)) < 20] > -0.005).all()
    assert energy(world) < before


@pytest.mark.parametrize("as_mesh", [False, True])
def test_ricochets_stay_inside_a_closed_room(as_mesh):
    rng = np.random.default_rng(8)
    walls = [MeshCollider(*box_mesh(2, 2, 2))]
    if not as_mesh:
        walls = [
            BoxCollider(*(2.02 - 2.01 * axis), position=side * axis)
            for axis in np.eye(3)
            for side in (-1.005, 1.005)
        ]
    world = world_with(*walls)
    for i in range(30):
        world.add(
            RigidBody(
                position=(0.3 * (i % 5) - 0.6, 0.3 * (i // 5) - 0.75, 0),
                velocity=rng.normal(size=3) * 80,
                collider=shape(SHAPES[i % len(SHAPES)], 0.1, i),
                restitution=0.9,
            )
        )
    before = energy(world)
    for _ in steps(world, 2):
        assert np.abs([body.center_of_mass for body in world.bodies]).max() < 1.005
        assert energy(world) < 1.001 * before


def test_a_bullet_hands_its_momentum_to_a_thin_plate():
    bullet = ball(-5.3, 0, radius=0.02, mass=0.1, velocity=(300, 0, 0))
    plate = RigidBody(collider=BoxCollider(0.01, 1, 1), mass=2.9)
    run(world_with(bullet, plate, gravity=0), 0.2)
    assert bullet.position.x < plate.position.x
    assert plate.velocity.x == pytest.approx(10, rel=1e-3)


def test_a_fast_kinematic_bat_hits_a_ball():
    body = ball(3.2, radius=0.03)
    bat = RigidBody(
        position=(0, 0.5, 0), collider=BoxCollider(0.02, 1, 1), kinematic=True, velocity=(90, 0, 0)
    )
    run(world_with(body, bat, gravity=0), 0.2)
    assert body.position.x > bat.position.x
    assert body.velocity.x == pytest.approx(90, rel=1e-3)


def test_a_struck_ball_is_not_driven_through_the_wall_behind_it():
    struck = ball(-0.3, radius=0.03, mass=0.1)
    hammer = ball(-3.1, radius=0.1, mass=1, velocity=(100, 0, 0))
    run(world_with(BoxCollider(0.01, 40, 40), struck, hammer, gravity=0), 0.3)
    assert hammer.position.x < struck.position.x < 0


@pytest.mark.parametrize(
    "obstacle", [lambda: SphereCollider(0.5), BoxCollider, lambda: MeshCollider(*box_mesh(1, 1, 1))]
)
@pytest.mark.parametrize("start", np.linspace(-3, -2.2, 5))
def test_a_bullet_that_only_flies_past_is_not_deflected(obstacle, start):
    bullet = ball(start, 0.56, radius=0.05, velocity=(100, 0, 0))
    run(world_with(obstacle(), bullet, gravity=0), 0.1)
    assert bullet.velocity == pytest.approx((100, 0, 0), abs=1e-3)
    assert bullet.position.x == pytest.approx(start + 10, abs=1e-3)


def test_a_fast_wheel_rolls_without_being_held_back():
    body = ball(
        -15,
        0.05,
        radius=0.05,
        velocity=(30, 0, 0),
        angular_velocity=(0, 0, -600),
        rolling_resistance=0,
    )
    run(world_with(floor("mesh"), body), 1)
    assert body.position == pytest.approx((15, 0.05, 0), abs=0.01)


def test_a_million_metres_a_second_ends_in_finite_numbers():
    body = RigidBody(
        position=(0, 5, 0),
        velocity=(0, -1e6, 0),
        angular_velocity=(1e6, 0, 3e5),
        collider=shape("box"),
    )
    world = world_with(floor("mesh"), body)
    run(world, 0.1)
    assert np.isfinite(world.poses()).all()
    assert np.isfinite(world.velocities()).all()


@pytest.mark.parametrize("name", ["sphere", "box", "plate"])
def test_a_turning_drum_keeps_its_contents(name):
    drum = RigidBody(
        collider=MeshCollider(*box_mesh(2, 2, 2)), kinematic=True, angular_velocity=(0, 0, 6)
    )
    contents = [
        RigidBody(position=(0.3 * (i % 4) - 0.45, 0.3 * (i // 4), 0), collider=shape(name, 0.15, i))
        for i in range(12)
    ]
    run(world_with(drum, *contents), 5)
    assert max(np.abs(drum.rotation.inverse().rotate(body.position)).max() for body in contents) < 1


def test_ricochets_stay_inside_a_room_that_moves():
    rng = np.random.default_rng(9)
    room = RigidBody(collider=MeshCollider(*box_mesh(2, 2, 2)), kinematic=True, velocity=(1, 0, 0))
    balls = [
        ball(0.15 * i - 0.75, radius=0.03, velocity=rng.normal(size=3) * 60, restitution=0.9)
        for i in range(10)
    ]
    run(world_with(room, *balls), 2)
    assert max(np.abs(body.position - room.position).max() for body in balls) < 1


@pytest.mark.parametrize("name", ["sphere", "hull"])
def test_a_pebble_is_not_crushed_through_a_mesh(name):
    pebble = RigidBody(position=(0.1, 0.02, 0.1), collider=shape(name, 0.03))
    run(world_with(floor("mesh"), pebble, RigidBody(position=(0, 1, 0), collider=BoxCollider())), 2)
    assert pebble.position.y > 0
