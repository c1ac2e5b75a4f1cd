"""The ray-cast vehicle against closed forms."""

import math

import pytest

from velora_core import (
    BoxCollider,
    FixedJoint,
    InvalidValueError,
    Quat,
    RigidBody,
    SphereCollider,
    Vehicle,
    Wheel,
    World,
)

from ..support.car_and_boat import G, car, control, road, run, tilt


@pytest.mark.parametrize(("rate", "scale"), [(30, 1), (120, 1), (30, 0.02), (120, 0.02)])
def test_a_dropped_car_sags_by_its_weight_and_sleeps(rate, scale):
    world = road(rate)
    body, vehicle = car(world, scale, at=(0, 0.3 * scale, 0))
    run(world, 4)
    for wheel in vehicle.wheels:
        assert wheel.compression == pytest.approx(0.0981 * scale, rel=0.005)
        assert wheel.load == pytest.approx(body.mass * G / 4, rel=0.005)
        assert vehicle.wheel_pose(wheel).position.y == pytest.approx(wheel.radius, rel=0.002)
    assert body.is_sleeping


@pytest.mark.parametrize("heading", [0, 1.0, math.pi / 2])
def test_brakes_hold_on_a_slope_until_they_are_let_go(heading):
    slope = math.radians(20)
    world = road(60, slope)
    turn = Quat.from_axis_angle((1, 0, 0), slope) * Quat.from_axis_angle((0, 1, 0), heading)
    body, vehicle = car(world, turn=turn, brake_force=5000)
    body.can_sleep = False
    run(world, 4)
    start = body.position
    run(world, 2)
    assert body.position.distance_to(start) < 1e-4
    body.can_sleep = True
    run(world, 1.5)
    assert body.is_sleeping
    control(vehicle, brake_force=0)
    run(world, 1)
    pull = G * (math.sin(slope) * math.cos(heading) - 0.015 * math.cos(slope))
    assert vehicle.speed == pytest.approx(max(pull, 0), abs=0.1)


@pytest.mark.parametrize(
    ("rate", "grip", "scale"), [(30, 1, 1), (120, 1, 1), (60, 0.5, 1), (120, 1, 0.05)]
)
def test_it_brakes_in_the_distance_that_its_grip_predicts(rate, grip, scale):
    world, speed = road(rate), 20 * math.sqrt(scale)
    body, vehicle = car(world, scale, grip=grip, brake_force=1e5)
    body.velocity = (0, 0, speed)
    run(world, 0.2)
    assert all(wheel.sliding and wheel.spin_speed == 0 for wheel in vehicle.wheels)
    run(world, speed / grip / G + 1)
    assert body.position.z == pytest.approx(speed**2 / (2 * grip * G), rel=0.025)
    assert abs(body.position.x) < 1e-6


def test_drive_accelerates_it_and_rolls_its_wheels():
    world = road(60)
    body, vehicle = car(world)
    run(world, 2)
    control(vehicle, drive_force=900)
    run(world, 3)
    assert vehicle.speed == pytest.approx(3 * (3 - 0.015 * G), rel=0.005)
    assert vehicle.wheels[0].spin_angle * 0.32 == pytest.approx(body.position.z, rel=0.01)


@pytest.mark.parametrize("rate", [30, 120])
def test_it_turns_left_on_the_circle_of_its_steering(rate):
    world = road(rate)
    body, vehicle = car(world, rolling_resistance=0)
    body.velocity = (0, 0, 5)
    for wheel in vehicle.wheels[:2]:
        wheel.steer_angle = 0.1
    run(world, 2)
    assert vehicle.speed / body.angular_velocity.y == pytest.approx(2.6 / math.tan(0.1), rel=0.02)
    assert body.position.x > 1


def test_the_bump_stop_ends_the_travel():
    world = road(60)
    body, _ = car(world)
    body.mass = 12_000
    run(world, 3)
    assert body.position.y == pytest.approx(0.52, abs=0.002)


@pytest.mark.parametrize("mass", [100, 2400])
def test_it_pushes_back_on_what_it_drives_over(mass):
    world = World(gravity=G, fixed_step=1 / 120)
    world.add(BoxCollider(200, 1, 200, position=(0, -0.7, 0), friction=0))
    deck = BoxCollider(4, 0.2, 40, friction=0)
    barge = world.add(RigidBody(collider=deck, mass=mass, position=(0, -0.1, 0)))
    body, vehicle = car(world, drive_force=200, rolling_resistance=0)
    run(world, 1.5)
    assert body.velocity.z == pytest.approx(1, rel=0.02)
    assert barge.velocity.z * mass == pytest.approx(-1200 * body.velocity.z, rel=0.005)
    assert vehicle.wheels[0].ground is deck


def test_it_drives_over_loose_planks_without_flinging_them():
    world = road()
    planks = [
        world.add(RigidBody(collider=BoxCollider(3, 0.04, 0.5), mass=3, position=(0, 0.02, z)))
        for z in (3, 4, 5)
    ]
    body, _ = car(world, drive_force=500)
    run(world, 3.5)
    assert body.position.z == pytest.approx((2000 / 1200 - 0.015 * G) * 3.5**2 / 2, rel=0.1)
    assert tilt(body) < 3
    assert [plank.position.z for plank in planks] == pytest.approx([3, 4, 5], abs=0.05)


@pytest.mark.parametrize("mass", [0.05, 2])
def test_a_pebble_is_not_shot_off(mass):
    world = road()
    pebble = world.add(RigidBody(collider=SphereCollider(0.05), mass=mass, position=(0.8, 0.05, 2)))
    car(world, drive_force=500)
    run(world, 1.2)
    assert pebble.velocity.length() < 10


def test_a_sleeper_goes_with_its_platform_and_falls_without_it():
    world = World(gravity=G, fixed_step=1 / 60)
    lift = world.add(
        RigidBody(collider=BoxCollider(9, 1, 9), kinematic=True, position=(0, -0.5, 0))
    )
    body, _ = car(world, brake_force=5000)
    run(world, 2.5)
    assert body.is_sleeping
    lift.velocity = (1, 0, 0)
    run(world, 3)
    assert body.velocity.x == pytest.approx(1, abs=0.01)
    world.remove(lift)
    run(world, 1)
    assert body.velocity.y == pytest.approx(-G, rel=0.01)


def test_wheels_pass_through_triggers_and_other_layers():
    world = road(60)
    world.add(BoxCollider(9, 0.2, 9, trigger=True))
    world.add(BoxCollider(9, 0.3, 9, collides_with=5))
    body, _ = car(world)
    run(world, 1)
    assert body.position.y == pytest.approx(0.772, abs=0.001)


def test_bad_input_is_named():
    wheel = Wheel((0, 0, 0), 0.3, 0.3, 1e4, 1e3)
    for make, cause in [
        (lambda: Vehicle([]), "at least one wheel"),
        (lambda: Vehicle([wheel, wheel]), "twice"),
        (lambda: Vehicle([wheel], up=(0, 0, 1)), "parallel"),
        (lambda: Wheel((0, 0, 0), 0, 0.3, 1e4, 1e3), "radius"),
        (lambda: setattr(wheel, "drive_force", math.nan), "drive_force"),
        (lambda: RigidBody().add_behavior(car(road())[1]), "already on"),
    ]:
        with pytest.raises(InvalidValueError, match=cause):
            make()


def test_wheels_skip_what_a_joint_lets_the_chassis_pass_through():
    world = road()
    body, vehicle = car(world)
    skirt = RigidBody(position=(0, 0.3, 0), collider=BoxCollider(2, 0.02, 3), mass=12)
    world.add(FixedJoint(body, world.add(skirt), collide_connected=False))
    run(world, 2)
    for wheel in vehicle.wheels:
        assert wheel.ground.body is None
        assert wheel.load == pytest.approx(1212 * G / 4, rel=0.005)
