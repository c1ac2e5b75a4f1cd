"""Forces, types, filters and sleep."""

import math

import numpy as np
import pytest

from velora_core import BoxCollider, Quat, RemovedError, RigidBody, SphereCollider, World

from ..support.scenes import G, ball, crate, energy, floor, path, run, shape, steps, world_with


def test_an_impulse_at_a_point_pushes_and_turns():
    body = crate(y=0, mass=6)
    body.apply_impulse((0, 0, 3), point=(0.5, 0, 0))
    assert body.velocity == pytest.approx((0, 0, 0.5))
    assert body.angular_velocity == pytest.approx((0, -1.5, 0))


def test_a_force_at_a_point_lasts_one_step():
    body = crate(y=0, mass=6)
    world = world_with(body, gravity=0)
    body.apply_force((0, 0, 360), point=(0.5, 0, 0))
    run(world, 0.1)
    assert body.velocity == pytest.approx((0, 0, 0.5))
    assert body.angular_velocity == pytest.approx((0, -1.5, 0))


def test_a_body_turns_about_its_centre_of_mass():
    body = RigidBody(
        collider=SphereCollider(0.5, position=(2, 0, 0)), angular_velocity=(0, 0, math.pi)
    )
    world = world_with(body, gravity=0)
    run(world, 1)
    assert body.center_of_mass == pytest.approx((2, 0, 0), abs=1e-9)
    assert body.position == pytest.approx((4, 0, 0), abs=1e-9)
    assert (body.interpolated(0.5) - (2, 0, 0)).length() == pytest.approx(2, abs=1e-9)


def test_the_worlds_drag_is_for_bodies_with_none_of_their_own():
    plain = ball(velocity=(1, 0, 0), angular_velocity=(0, 1, 0), angular_drag=3)
    own = ball(y=5, velocity=(1, 0, 0), drag=0)
    world = world_with(plain, own, gravity=0)
    world.drag = 2
    run(world, 1)
    assert plain.velocity.x == pytest.approx(math.exp(-2))
    assert plain.angular_velocity.y == pytest.approx(math.exp(-3))
    assert own.velocity.x == 1


def test_strong_drag_reaches_terminal_velocity():
    body = ball(drag=500)
    run(world_with(body), 0.5)
    assert body.velocity.y == pytest.approx(-G / 500)


def test_bodies_that_touch_fall_in_step_with_one_that_does_not():
    pair, alone = [crate(), crate(y=1.5)], crate(x=5)
    run(world_with(*pair, alone), 1)
    assert pair[0].position.y == pytest.approx(alone.position.y, abs=1e-4)


def test_an_elastic_ball_neither_gains_nor_loses_height():
    body = ball(y=2.5, restitution=1)
    heights = path(world_with(floor(), body), body, 20)[:, 1]
    assert heights.max() < 2.501
    assert heights[-200:].max() > 2.49


def test_an_elastic_crate_dropped_flat_rebounds_flat():
    body = crate(y=2.5, restitution=0.7)
    heights = path(world_with(floor(), body), body, 1.3)[:, 1] - 0.5
    assert heights[80:].max() == pytest.approx(2 * 0.49, rel=0.01)
    assert body.angular_velocity.length() < 0.01


def test_the_bodys_surface_overrides_its_colliders():
    body = RigidBody(
        position=(0, 0.5, 0), velocity=(2, 0, 0), collider=BoxCollider(friction=1), friction=0
    )
    world = world_with(floor(), body)
    run(world, 1)
    assert body.velocity.x == pytest.approx(2, rel=1e-4)
    body.friction = None
    run(world, 1)
    assert body.velocity.x == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("own", "floors", "lands"),
    [
        ({}, {}, True),
        ({"layers": 3}, {"layers": 31}, True),
        ({"collides_with": [2, 31]}, {"layers": (5, 31)}, True),
        ({"collides_with": 1}, {}, False),
        ({}, {"collides_with": 1}, False),
        ({}, {"trigger": True}, False),
    ],
)
def test_both_sides_must_accept_a_collision(own, floors, lands):
    body = RigidBody(position=(0, 1, 0), collider=BoxCollider(**own))
    run(world_with(floor(**floors), body), 1)
    assert body.position.y == pytest.approx(0.5 if lands else 1 - G / 2, abs=0.001)


def test_static_and_kinematic_bodies_ignore_gravity_and_loads():
    fixed, driven = crate(static=True), crate(x=3, kinematic=True, velocity=(1, 0, 0))
    world = world_with(fixed, driven)
    for body in world.bodies:
        body.apply_impulse((0, 100, 0))
    run(world, 1)
    assert fixed.position == (0, 0.5, 0)
    assert driven.position == pytest.approx((4, 0.5, 0))


def test_move_to_arrives_in_one_step_and_stops():
    body = crate(kinematic=True)
    world = world_with(body)
    turned = Quat.from_axis_angle((0, 1, 0), 2.5)
    body.move_to((1, 2, 3), turned)
    world.step_once()
    assert (body.position, body.rotation) == ((1, 2, 3), turned)
    assert body.angular_velocity == pytest.approx((0, 300, 0))
    world.step_once()
    assert (body.position, body.velocity) == ((1, 2, 3), (0, 0, 0))


@pytest.mark.parametrize("velocity", [(1, 0, 0), (0, 2, 0), (0, -0.5, 0)])
def test_a_platform_wakes_its_rider_and_carries_it(velocity):
    platform = RigidBody(position=(0, -0.5, 0), collider=BoxCollider(6, 1, 6), kinematic=True)
    rider = crate()
    world = world_with(platform, rider)
    run(world, 1)
    assert rider.is_sleeping
    platform.velocity = velocity
    run(world, 2)
    assert rider.velocity == pytest.approx(velocity, abs=1e-3)
    assert rider.position.y - platform.position.y == pytest.approx(1, abs=0.001)


def test_a_turning_floor_carries_a_crate_round():
    table = RigidBody(collider=floor("mesh"), kinematic=True, angular_velocity=(0, 0.5, 0))
    rider = crate(x=2, velocity=(0, 0, -1), angular_velocity=(0, 0.5, 0))
    run(world_with(table, rider), math.pi)
    assert rider.position == pytest.approx((0, 0.5, -2), abs=0.02)


def test_a_released_body_keeps_the_velocity_that_it_was_moved_at():
    body = ball(kinematic=True)
    world = world_with(body, gravity=0)
    body.move_to((0.04, 0.5, 0))
    world.step_once()
    body.type = "dynamic"
    run(world, 1)
    assert body.position.x == pytest.approx(0.04 + 4.8)


@pytest.fixture
def sleeping_stack():
    ground, crates = floor(), [crate(y=0.5 + i) for i in range(3)]
    world = world_with(ground, *crates)
    run(world, 1)
    assert all(body.is_sleeping for body in crates)
    return world, ground, crates


def test_a_sleeper_does_not_move(sleeping_stack):
    world, _, _ = sleeping_stack
    before = world.state_hash()
    run(world, 1)
    assert world.state_hash() == before


@pytest.mark.parametrize(
    "disturb",
    [
        lambda world, ground, crates: world.remove(ground),
        lambda world, ground, crates: world.remove(crates[0]),
        lambda world, ground, crates: crates[0].set_pose((5, 0.5, 0)),
        lambda world, ground, crates: setattr(ground, "position", (0, -5, 0)),
        lambda world, ground, crates: setattr(ground, "collides_with", 7),
        lambda world, ground, crates: setattr(world, "gravity", -G),
        lambda world, ground, crates: crates[0].apply_impulse((300, 0, 0)),
        lambda world, ground, crates: world.add(ball(-2, velocity=(20, 0, 0), mass=500)),
        lambda world, ground, crates: world.add(
            BoxCollider(position=(0, 1.9, 0), rotation=(0, 0, 1, 3))
        ),
    ],
)
def test_a_whole_island_wakes(sleeping_stack, disturb):
    world, _, crates = sleeping_stack
    disturb(*sleeping_stack)
    run(world, 0.4)
    assert (crates[2].position - (0, 2.5, 0)).length() > 0.02


def test_a_body_can_start_asleep_in_the_air_until_it_is_hit():
    target = crate(y=5)
    target.sleep()
    world = world_with(target, ball(1.03, 9), ball(0, 30))
    for _ in steps(world, 2):
        assert target.is_sleeping, "the first ball only passes"
    run(world, 1)
    assert target.position.y < 4


def test_a_wall_that_starts_asleep_stands_on_its_floor_when_woken():
    wall = [crate(y=0.5 + i) for i in range(3)]
    for body in wall:
        body.sleep()
    world = world_with(floor(), *wall, ball(-3, 2.9, velocity=(5, 0, 0), mass=0.01))
    assert path(world, wall[0], 2)[:, 1].min() > 0.499


def test_slow_drift_in_space_is_not_put_to_sleep():
    body = ball(velocity=(0.005, 0, 0))
    run(world_with(body, gravity=0), 4)
    assert body.position.x == pytest.approx(0.02)


def test_a_removed_body_refuses_use_and_can_be_added_again():
    body = ball(velocity=(1, 0, 0))
    world = world_with(body, gravity=0)
    run(world, 1)
    world.remove(body)
    with pytest.raises(RemovedError, match="removed"):
        body.apply_impulse((1, 0, 0))
    other = World(0)
    other.add(body)
    run(other, 1)
    assert body.position.x == pytest.approx(2)
    assert world.bodies == ()


def test_random_edits_between_steps_keep_the_world_sound():
    rng = np.random.default_rng(11)
    world = world_with(floor("plane"))
    for _ in range(1500):
        place = rng.uniform(-1, 1, 3) * (2, 1, 2) + (0, 2, 0)
        if len(world.bodies) < 25:
            world.add((crate, ball)[rng.integers(2)](*place))
        body = world.bodies[rng.integers(len(world.bodies))]
        match rng.integers(8):
            case 0:
                world.remove(body)
            case 1:
                body.type = str(rng.choice(["dynamic", "dynamic", "kinematic", "static"]))
            case 2:
                body.position = place
            case 3:
                body.sleep()
            case 4:
                body.mass = rng.uniform(1, 100)
            case 5:
                body.collider.position = rng.uniform(-0.2, 0.2, 3)
        for _ in range(rng.integers(3)):
            world.step_once()
    assert np.isfinite(world.poses()).all()
    assert all(body.center_of_mass.y > -1 for body in world.bodies if body.type == "dynamic")


@pytest.mark.parametrize("fps", [30, 60, 120])
def test_a_platform_moved_once_a_frame_carries_its_rider(fps):
    platform = RigidBody(position=(0, -0.5, 0), collider=BoxCollider(2, 1, 2), kinematic=True)
    rider = crate(velocity=(2, 1, 0))
    world = world_with(platform, rider)
    for frame in range(1, 2 * fps + 1):
        platform.move_to((2 * frame / fps, frame / fps - 0.5, 0))
        world.step(1 / fps)
    assert platform.position == (4, 1.5, 0)
    assert rider.position == pytest.approx((4, 2.5, 0), abs=0.001)


def test_a_teleport_cancels_move_to():
    body = crate(kinematic=True)
    world = world_with(body)
    body.move_to((1, 0, 0))
    body.position = (50, 0, 0)
    world.step_once()
    assert (body.position, body.velocity) == ((50, 0, 0), (0, 0, 0))


def test_a_slab_just_past_its_balance_falls_instead_of_sleeping():
    tilt = Quat.from_axis_angle((0, 0, 1), -math.atan(0.2) - math.radians(0.5))
    slab = RigidBody(
        position=tilt.rotate((-0.2, 1, 0)), rotation=tilt, collider=BoxCollider(0.4, 2, 1)
    )
    run(world_with(floor(), slab), 6)
    assert slab.position.y == pytest.approx(0.2, abs=0.001)


def test_a_body_that_starts_asleep_falls_if_its_floor_is_removed_before_any_step():
    ground, body = floor(), crate()
    body.sleep()
    world = world_with(ground, body)
    world.remove(ground)
    run(world, 1)
    assert body.position.y == pytest.approx(0.5 - G / 2)


@pytest.mark.parametrize("mass", [0.5, 2])
def test_a_ball_bounces_off_a_book_on_the_floor_as_off_the_floor(mass):
    book = RigidBody(position=(0, 0.01, 0), collider=BoxCollider(0.2, 0.02, 0.25), mass=mass)
    body = ball(y=1.14, radius=0.12, restitution=0.8, mass=0.6)
    assert path(world_with(floor(), book, body), body, 1.2)[62:, 1].max() - 0.14 == pytest.approx(
        0.64, rel=0.02
    )


@pytest.mark.parametrize("friction", [0, 0.5])
def test_an_elastic_hull_never_gains_energy(friction):
    body = RigidBody(
        position=(0, 2, 0),
        rotation=(1, 2, 3, 4),
        collider=shape("hull", 0.5, 2),
        restitution=1,
        friction=friction,
    )
    world = world_with(floor("plane"), body)
    start = energy(world)
    assert max(energy(world) for _ in steps(world, 10)) < 1.002 * start


def test_made_up_ids_do_not_clash_between_worlds():
    moved, resident = crate(), crate(5)
    world_with(moved).remove(moved)
    world_with(resident, moved)
    assert moved.id != resident.id
