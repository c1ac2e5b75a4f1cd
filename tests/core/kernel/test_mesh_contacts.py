"""Contacts on a gentle mesh, which are found between features and not triangle by triangle."""

import math

import numpy as np
import pytest

from velora_core import BoxCollider, CapsuleCollider, MeshCollider, Quat, RigidBody, extend

from ..support.scenes import G, any_rotation, ball, grid, run, shape, world_with

SIMPLE = ["box", "plate", "sphere", "capsule", "hull"]


def bumps(x, z):
    return 0.06 * np.sin(3 * x) * np.sin(2.5 * z) + 0.1 * x


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("name", SIMPLE)
def test_the_deepest_contact_is_as_deep_as_a_cast_finds(name, side):
    ground, rng = MeshCollider(*grid(24, 6, bumps)), np.random.default_rng(2)
    world, down = world_with(ground), np.array([0, -side, 0])
    for seed in range(40):
        probe, turn = shape(name, 0.8, seed), Quat(*any_rotation(rng)).normalized()
        start = np.array([rng.uniform(-2, 2), 2 * side, rng.uniform(-2, 2)])
        hit = world.shape_cast(probe, down, position=start, rotation=turn)
        body = RigidBody(
            position=start + down * (hit.distance + 1e-4), rotation=turn, collider=probe
        )
        points = []
        extend.collide(probe, probe.pose, ground, ground.pose, points, 0.01)
        deepest = max(points, key=lambda point: point.depth)
        assert deepest.depth == pytest.approx(1e-4 * abs(hit.normal.y), abs=2e-6), body.position
        assert deepest.normal == pytest.approx(hit.normal, abs=0.02)


def test_a_box_balances_on_a_peak_and_a_log_on_a_ridge():
    peak = MeshCollider(*grid(16, 4, lambda x, z: -0.1 * (abs(x) + abs(z))))
    ridge = MeshCollider(*grid(16, 4, lambda x, z: -0.2 * abs(x) + 0 * z), position=(0, 0, 6))
    box = RigidBody(position=(0, 0.1, 0), collider=BoxCollider(1, 0.2, 1))
    log = RigidBody(position=(0, 0.1, 6.1), collider=CapsuleCollider(0.1, 1, axis="x"))
    run(world_with(peak, ridge, box, log), 0.5)
    assert box.position == pytest.approx((0, 0.1, 0), abs=2e-4)
    assert log.position == pytest.approx((0, 0.1, 6.1), abs=2e-4)


def test_a_ball_rolls_in_a_fine_dish_as_a_pendulum_swings():
    dish = MeshCollider(*grid(200, 2, lambda x, z: 2 - np.sqrt(4 - x * x) + 0 * z))
    angle, reach = 0.15, 2 - 0.1
    place = (reach * math.sin(angle), 2 - reach * math.cos(angle))
    roller = ball(*place, radius=0.1, rolling_resistance=0)
    run(world_with(dish, roller), math.pi * math.sqrt(1.4 * reach / G))
    assert roller.position.x == pytest.approx(-place[0], rel=0.01)


def test_the_open_edge_of_a_level_sheet_stops_what_hits_it_from_the_side():
    box = RigidBody(position=(-2.6, 0.2, 0), velocity=(1, 0, 0), collider=BoxCollider(1, 1, 1))
    box.lock_rotation = True
    run(world_with(MeshCollider(*grid(16, 4)), box, gravity=0), 0.5)
    assert box.position.x == pytest.approx(-2.5, abs=1e-3)


@pytest.mark.parametrize("cells", [1, 40])
@pytest.mark.parametrize("x", [0, 0.33])
@pytest.mark.parametrize("name", ["sphere", "box", "capsule"])
def test_a_body_that_is_centred_on_a_floor_comes_up(cells, x, name):
    body = RigidBody(position=(x, 0, 0), collider=shape(name, 0.2))
    run(world_with(MeshCollider(*grid(cells, 4, lambda u, _: 0 * u)), body), 2)
    assert body.colliders[0].bounds.min.y == pytest.approx(0, abs=0.002)
