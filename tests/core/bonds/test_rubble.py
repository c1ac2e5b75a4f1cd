"""Broken pieces gain no energy, keep out of each other, and come to rest."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    GlueJoint,
    Quat,
    RigidBody,
    Vec3,
)

from ..support.linkages import Y, Z, add_block
from ..support.scenes import ball, energy, floor, run, steps, world_with


@pytest.mark.parametrize("seed", range(4))
def test_a_block_that_shatters_gains_no_energy(seed):
    rng, world = np.random.default_rng(seed), world_with(floor())
    for piece in add_block(world, (4, 5, 3), 10 ** rng.uniform(4, 6), 0.2, (0, 1, 0)).values():
        piece.angular_velocity = rng.normal(size=3) * 5
    bonds, before = len(world.joints), energy(world)
    assert max(energy(world) for _ in steps(world, 2)) <= before
    assert len(world.joints) < bonds


@pytest.mark.parametrize("seed", range(3))
def test_rubble_comes_to_rest_on_the_floor_and_hardly_overlaps(seed):
    rng, world = np.random.default_rng(seed), world_with(floor())
    pieces = add_block(world, (5, 8, 5), 1e3, 0.2, (0, 2, 0)).values()
    for piece in pieces:
        piece.angular_velocity = rng.normal(size=3) * 3
    run(world, 8)
    assert all(piece.is_sleeping for piece in pieces)
    centers = np.array([piece.position for piece in pieces])
    assert centers[:, 1].min() > 0.098
    distances = np.linalg.norm(centers - centers[:, None], axis=2) + np.eye(len(centers))
    assert distances.min() > 0.85 * 0.2


@pytest.mark.parametrize("strength", [1, 300, 3000])
@pytest.mark.parametrize("drop", [0, 0.002])
def test_a_wall_whose_glue_cannot_bear_its_weight_does_not_sink_into_itself(strength, drop):
    world = world_with(floor())
    pieces = add_block(world, (6, 10, 1), strength, 0.2, (0, drop, 0))
    bonds = len(world.joints)
    run(world, 2)
    assert len(world.joints) < bonds
    tops = [pieces[column, 9, 0].position.y for column in range(6)]
    assert tops == pytest.approx([1.9] * 6, abs=0.005)


@pytest.mark.parametrize("aim", [1.93, 2, 2.05])
@pytest.mark.parametrize("strength", [1e4, 1e5, 3e5])
def test_what_stands_beside_a_hole_in_a_wall_does_not_sink_into_itself(strength, aim):
    """Ten courses that each crumbled in full would lose 0.18 m."""
    world = world_with(floor())
    pieces = add_block(world, (20, 10, 1), strength, 0.2)
    world.add(ball(aim, 1.9, 2, radius=0.2, mass=260, velocity=(0, 0, -20)))
    run(world, 2)
    tops = [pieces[column, 9, 0].position.y for column in range(20)]
    standing = [top for top in tops if top > 1.5]
    assert 10 <= len(standing) < 20
    assert min(standing) > 1.86


def test_the_force_between_shards_that_have_crossed_does_not_grow_with_their_overlap():
    """One lies between two parts of the other, and enters both. In a heap it would throw them."""

    def greatest_impulse(overlap):
        def plates(x, y):
            places = (x, y, 0), (-x, -y, 0)
            return [BoxCollider(0.06, 0.012, 0.06, position=place) for place in places]

        outer = RigidBody(collider=plates(0, 0.012 - overlap), density=2500)
        inner = RigidBody(collider=plates(0.025, 0), density=2500)
        world = world_with(outer, inner, gravity=0)
        world.add(GlueJoint(outer, inner, area=1e-4, strength=1))
        inner.apply_impulse((0.01, 0, 0))
        return max(sum(each.normal_impulse for each in world.contacts) for _ in steps(world, 0.5))

    assert 0 < greatest_impulse(0.008) < 1.2 * greatest_impulse(0.002)


@pytest.mark.parametrize("height", [1, 4])
def test_a_post_that_is_barely_past_its_balance_topples_among_rubble_at_rest(height):
    world = world_with(floor())
    add_block(world, (8, 2, 8), 1, 0.4, (-1.4, 0, -1.4))
    run(world, 0.1)
    lean = Quat.from_axis_angle(Z, -math.atan(0.1 / height) - 0.02)
    middle = Vec3(0.05, 0.8, 0) + lean.rotate((-0.05, height / 2, 0))
    post = RigidBody(position=middle, rotation=lean, collider=BoxCollider(0.1, height, 0.1))
    world.add(post)
    world.add(GlueJoint(post, anchor=(0.05, 0.8, 0), axis=-Y, area=1e-4, strength=1))
    run(world, 5)
    assert post.position.y < 1


@pytest.mark.parametrize("can_sleep", [True, False])
def test_one_piece_that_may_not_sleep_keeps_rubble_awake(can_sleep):
    world = world_with(floor())
    piece = add_block(world, (6, 3, 6), 1, 0.4)[3, 1, 3]
    piece.can_sleep = can_sleep
    assert any(piece.is_sleeping for _ in steps(world, 2)) == can_sleep
