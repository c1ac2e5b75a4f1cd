"""Surfaces that move while their colliders stay where they are."""

import math

import pytest

from velora_core import (
    BoxCollider,
    CharacterController,
    CylinderCollider,
    InvalidValueError,
    Quat,
    RigidBody,
    SphereCollider,
    world_from_json,
)

from ..support.scenes import FLOORS, G, crate, floor, run, run_until_asleep, world_with


@pytest.mark.parametrize("solver", ["soft", "xpbd"])
@pytest.mark.parametrize("kind", FLOORS)
def test_friction_brings_a_crate_up_to_the_belts_speed(kind, solver):
    body = crate()
    world = world_with(floor(kind, surface_velocity=(2, 0, 0)), body, solver=solver)
    run(world, 0.2)
    assert body.velocity.x == pytest.approx(0.5 * G * 0.2, rel=0.02)
    run(world, 4.8)
    assert body.velocity == pytest.approx((2, 0, 0), abs=0.002)
    assert body.position.x == pytest.approx(2 * 5 - 2**2 / (2 * 0.5 * G), abs=0.02)


def test_the_velocity_is_in_the_colliders_axes_and_along_its_surface():
    ramp = floor(slope=-0.2, surface_velocity=(1, 5, 0))
    body = crate(*ramp.rotation.rotate((0, 0.5, 0)), rotation=ramp.rotation)
    run(world_with(ramp, body), 2)
    assert body.velocity == pytest.approx((math.cos(0.2), math.sin(0.2), 0), abs=0.002)


def test_the_axes_of_a_cylinder_are_its_own_and_not_the_kernels():
    belt = CylinderCollider(5, 1, axis="z", surface_velocity=(0, 1, 0))
    belt.rotation = Quat.from_axis_angle((1, 0, 0), math.pi / 2)
    body = crate(y=1)
    run(world_with(belt, body), 1)
    assert body.velocity == pytest.approx((0, 0, 1), abs=0.002)


def test_a_ball_rolls_back_at_five_sevenths_of_the_belts_speed():
    body = RigidBody(position=(0, 0.1, 0), collider=SphereCollider(0.1, rolling_resistance=0))
    run(world_with(floor(surface_velocity=(1.4, 0, 0)), body), 1)
    assert body.velocity.x == pytest.approx(0.4, rel=0.005)


def test_a_dynamic_body_drives_on_its_own_tracks():
    tracks = BoxCollider(2, 0.5, 1, surface_velocity=(-1, 0, 0))
    tank = RigidBody(position=(0, 0.25, 0), collider=tracks)
    run(world_with(floor(), tank), 2)
    assert tank.velocity == pytest.approx((1, 0, 0), abs=0.002)


def test_a_belt_wakes_its_load_when_it_starts_and_lets_it_sleep_when_it_stops():
    belt, body = floor(), crate()
    world = world_with(belt, body)
    assert run_until_asleep(world, 2)
    belt.surface_velocity = (0, 0, 0.0005)
    run(world, 4)
    assert body.velocity.z == pytest.approx(0.0005, rel=0.01)
    belt.surface_velocity = (0, 0, 0)
    assert run_until_asleep(world, 2)


def test_a_crate_that_a_wall_held_back_moves_on_once_it_is_gone():
    wall, body = BoxCollider(1, 4, 4, position=(1.2, 0, 0)), crate()
    world = world_with(floor(surface_velocity=(1, 0, 0)), wall, body)
    run(world, 5)
    assert body.position.x == pytest.approx(0.2, abs=0.001)
    world.remove(wall)
    run(world, 1)
    assert body.velocity.x == pytest.approx(1, abs=0.002)


def test_a_belt_carries_a_character_who_keeps_its_speed_in_a_jump():
    player = CharacterController()
    world = world_with(floor(surface_velocity=(2, 0, 0)), player)
    run(world, 1)
    start = player.position.x
    run(world, 1)
    assert player.position.x - start == pytest.approx(2, abs=0.002)
    player.jump()
    run(world, 0.1)
    assert not player.is_grounded
    assert player.position.x - start == pytest.approx(2.2, abs=0.02)


def test_a_belt_is_saved():
    body = crate()
    world = world_with(floor(surface_velocity=(2, 0, 0)), body)
    run(world, 0.1)
    loaded = world_from_json(world.to_json())
    assert loaded.colliders[0].surface_velocity == (2, 0, 0)
    run(world, 1)
    run(loaded, 1)
    assert loaded.state_hash() == world.state_hash()


@pytest.mark.parametrize("value", [(math.nan, 0, 0), (1, 2), 3, (1e9, 0, 0)])
def test_a_bad_velocity_is_refused(value):
    with pytest.raises(InvalidValueError, match="surface_velocity"):
        BoxCollider(surface_velocity=value)
