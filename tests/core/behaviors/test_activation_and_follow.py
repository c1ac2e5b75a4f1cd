"""Releasing, waiting, returning and following, against closed forms."""

import math

import pytest

from velora_core import (
    Activation,
    BoxCollider,
    Follow,
    InvalidValueError,
    InvalidWorldError,
    Keyframes,
    RigidBody,
    World,
    world_from_json,
)

from ..support.car_and_boat import run


def keyed(behavior, speed=2):
    """A crate whose keyframes take it along x."""
    world = World(gravity=10)
    crate = world.add(RigidBody(collider=BoxCollider(1, 1, 1)))
    crate.add_behavior(Keyframes([0, 10], [(0, 0, 0), (10 * speed, 0, 0)]))
    crate.add_behavior(behavior)
    return world, crate


def zone_at(world, x):
    collider = BoxCollider(1, 1, 1, trigger=True)
    return world.add(RigidBody(collider=collider, position=(x, 0, 0), static=True, id="zone"))


def test_a_released_body_flies_on_with_its_keyed_velocity_and_the_added_one():
    world, crate = keyed(activation := Activation(release_time=1, velocity=(0, 0, 3)))
    run(world, 1)
    assert (crate.type, activation.is_on_keyframes) == ("kinematic", True)
    assert crate.position == pytest.approx((2, 0, 0))
    run(world, 1)
    assert (crate.type, activation.is_on_keyframes) == ("dynamic", False)
    assert crate.position == pytest.approx((4, -5, 3))


def test_a_body_waits_until_it_enters_its_trigger():
    world, crate = keyed(Activation(wait_for="zone"))
    zone_at(world, 3.01)  # reached in the first step after 1 s
    run(world, 2)
    assert crate.velocity == pytest.approx((2, -10 * (1 - world.fixed_step), 0))


def test_a_body_can_wait_for_another_to_enter():
    world, crate = keyed(Activation(wait_for="zone", waits_for_other=True), speed=0)
    zone_at(world, 0)
    run(world, 1)
    assert crate.position == (0, 0, 0)
    visitor = world.add(RigidBody(collider=BoxCollider(0.1, 0.1, 0.1, layers=1, collides_with=0)))
    world.set_collisions_between(visitor, crate, False)
    run(world, 1)
    assert crate.velocity.y == pytest.approx(-10 * (1 - world.fixed_step))


def test_removing_the_trigger_releases_the_body():
    world, crate = keyed(activation := Activation(wait_for="zone"), speed=0)
    zone = zone_at(world, 5)
    run(world, 1)
    world.remove(zone)
    run(world, 1)
    assert activation.wait_for is None
    assert crate.velocity.y == pytest.approx(-10)


def test_a_frozen_body_hangs_where_it_is_and_then_falls_from_rest():
    world, crate = keyed(activation := Activation())
    run(world, 1)
    activation.is_frozen = True
    run(world, 1)
    assert crate.position == pytest.approx((0, -5, 0))
    activation.is_frozen = False
    run(world, 1)
    assert crate.position == pytest.approx((0, -10, 0))


def test_a_body_blends_back_to_its_keyframes():
    world, crate = keyed(Activation(release_time=1, return_time=2, return_duration=1))
    run(world, 2.5)
    assert crate.position == pytest.approx((5, (-5 - 10 * 0.5) / 2, 0))
    run(world, 1)
    assert crate.position == pytest.approx((7, 0, 0))


@pytest.mark.parametrize("strength", [0.1, 0.5, 1])
def test_a_follower_keeps_up_and_sags_by_gravity_over_the_squared_frequency(strength):
    world, crate = keyed(Follow(strength))
    run(world, 4)
    assert crate.position == pytest.approx((8, -10 / (60 * strength) ** 2, 0), abs=1e-6)


def test_a_follower_of_no_strength_falls():
    world, crate = keyed(Follow(0))
    run(world, 1)
    assert crate.position == pytest.approx((0, -5, 0))


@pytest.mark.parametrize("seconds", [0, 0.5, 1.5, 2.2, 3])
@pytest.mark.parametrize(
    "make", [lambda: Activation(wait_for="zone", return_time=2), lambda: Follow(0.2)]
)
def test_a_snapshot_resumes_bit_for_bit(make, seconds):
    world, _ = keyed(make())
    zone_at(world, 3)
    run(world, seconds)
    loaded = world_from_json(world.to_json())
    run(world, 1)
    run(loaded, 1)
    assert loaded.state_hash() == world.state_hash()


def test_bad_input_is_named():
    for make, cause in [
        (lambda: Activation(release_time=math.nan), "release_time"),
        (lambda: Activation(return_duration=-1), "return_duration"),
        (lambda: Activation(wait_for=3), "wait_for"),
        (lambda: Follow(-1), "strength"),
        (lambda: RigidBody().add_behavior(keyed(Follow())[1].behaviors[1]), "needs its own"),
    ]:
        with pytest.raises(InvalidValueError, match=cause):
            make()


def test_a_missing_trigger_is_named_and_can_still_be_added():
    world, _ = keyed(Activation(wait_for="zone"))
    with pytest.raises(InvalidWorldError, match="'zone'"):
        world_from_json(world.to_json())
    with pytest.raises(InvalidWorldError, match="'zone' is not in this world"):
        world.step_once()
    zone_at(world, 5)
    world.step_once()
    assert world.step_count == 1
