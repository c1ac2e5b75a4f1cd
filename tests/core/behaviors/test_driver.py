"""A vehicle's throttle, steering and brake, against closed forms."""

import math

import pytest

from velora_core import (
    BoxCollider,
    Driver,
    InvalidValueError,
    PlaneCollider,
    RigidBody,
    Track,
    Vehicle,
    Wheel,
    World,
    world_from_json,
)

from ..support.car_and_boat import run

WHEELBASE, TRACK_WIDTH = 2.6, 1.6


def driven(**settings):
    world = World()
    world.add(PlaneCollider())
    shape = BoxCollider(1.75, 0.7, 4.1)
    chassis = world.add(RigidBody(collider=shape, mass=1200, position=(0, 0.772, 0)))
    wheels = [
        Wheel((x, -0.2, z), 0.32, 0.35, 30_000, 2400, rolling_resistance=0)
        for z in (WHEELBASE / 2, -WHEELBASE / 2)
        for x in (TRACK_WIDTH / 2, -TRACK_WIDTH / 2)
    ]
    for wheel in wheels:
        wheel.is_steered, wheel.is_driven = wheel.mount.z > 0, True
    vehicle = Vehicle(wheels, up=(0, 1, 0), forward=(0, 0, 1), driver=Driver(**settings))
    return world, chassis, chassis.add_behavior(vehicle)


def test_full_throttle_approaches_the_top_speed_as_a_hyperbolic_tangent():
    world, _, car = driven(throttle=1, top_speed=10, acceleration=4)
    run(world, 3)
    assert car.speed == pytest.approx(10 * math.tanh(4 * 3 / 10), rel=0.005)


def test_the_brake_slows_at_its_rate_and_the_car_then_sleeps():
    world, chassis, car = driven(brake=0.5, braking=8)
    chassis.velocity = (0, 0, 10)
    run(world, 1)
    assert car.speed == pytest.approx(6, rel=0.005)
    run(world, 6)
    assert chassis.is_sleeping
    car.driver.brake, car.driver.throttle = 0, 1
    run(world, 0.5)
    assert car.speed == pytest.approx(2, rel=0.02)


def test_the_steered_wheels_turn_about_one_point():
    world, _, car = driven(steering=0.5, steering_lock=0.6)
    world.step_once()
    radius = WHEELBASE / math.tan(0.3)
    inner, outer = (math.atan2(WHEELBASE, radius + side * TRACK_WIDTH / 2) for side in (-1, 1))
    assert [wheel.steer_angle for wheel in car.wheels] == pytest.approx([inner, outer, 0, 0])


def test_an_assisted_driver_brakes_before_it_reverses():
    world, chassis, car = driven(throttle=-1, is_assisted=True)
    chassis.velocity = (0, 0, 10)
    world.step_once()
    assert all(wheel.brake_force > 0 == wheel.drive_force for wheel in car.wheels)
    run(world, 2)
    assert car.speed < -2


def test_a_driver_that_is_off_leaves_the_wheels_alone():
    world, _, car = driven(throttle=1, enabled=False)
    car.wheels[0].brake_force = 7
    world.step_once()
    assert (car.wheels[0].brake_force, car.wheels[0].drive_force) == (7, 0)


def test_a_snapshot_with_keyed_steering_resumes_bit_for_bit():
    world, _, car = driven(throttle=1, is_assisted=True)
    world.add(Track(car, "driver.steering", [0, 1], [1, -1], interpolation="constant"))
    run(world, 1.1)
    loaded = world_from_json(world.to_json())
    run(world, 1)
    run(loaded, 1)
    assert loaded.state_hash() == world.state_hash()


@pytest.mark.parametrize(
    ("name", "value"), [("throttle", 2), ("brake", -0.1), ("top_speed", 0), ("steering", "left")]
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InvalidValueError, match=name):
        Driver(**{name: value})
