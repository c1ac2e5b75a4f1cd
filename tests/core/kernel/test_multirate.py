"""Islands of very unlike masses, in which only some contacts take the fine substeps."""

from itertools import product

import numpy as np
import pytest

from velora_core import BoxCollider, PlaneCollider, RigidBody, world_from_json

from ..support.scenes import G, energy, lowest, run, run_until_asleep, steps, world_with

TILE, CRATE = 0.004, 0.3


def crates_on_tiles(side=4, layers=3, floor=None, **settings):
    """Crates of 13 kg in bond, under a slab of 200 kg. The corner ones stand on tiles of 20 g."""
    world = world_with(floor or PlaneCollider(), **settings)
    tiles, pitch = [], CRATE + 0.01
    for layer in range(layers):
        row = (np.arange(side - layer % 2) + layer % 2 / 2 - (side - 1) / 2) * pitch
        for x, z in product(row, row):
            height, bottom = CRATE, layer * CRATE
            if layer == 0 and min(abs(x), abs(z)) == row[-1]:
                shape = BoxCollider(0.2, TILE, 0.2)
                tiles.append(RigidBody(position=(x, TILE / 2, z), collider=shape, mass=0.02))
                height, bottom = CRATE - TILE, TILE
            shape = BoxCollider(CRATE, height, CRATE)
            world.add(RigidBody(position=(x, bottom + height / 2, z), collider=shape, mass=13))
    for tile in tiles:
        world.add(tile)
    shape = BoxCollider(side * pitch, 0.1, side * pitch)
    slab = world.add(RigidBody(position=(0, layers * CRATE + 0.07, 0), collider=shape, mass=200))
    return world, tiles, slab


def test_light_tiles_carry_their_load_and_the_stack_sleeps_level():
    world, tiles, slab = crates_on_tiles()
    start = energy(world)
    for _ in steps(world, 0.5):
        assert min(map(lowest, tiles)) > -0.1 * TILE
        assert energy(world) < start + 1e-4 * abs(start)
    assert run_until_asleep(world, 2)
    assert lowest(slab) == pytest.approx(3 * CRATE, abs=0.001)


def test_the_floor_carries_the_whole_weight():
    floor = PlaneCollider()
    world, _, _ = crates_on_tiles(floor=floor)
    for body in world.bodies:
        body.can_sleep = False
    run(world, 1.5)
    on_floor = [each for each in world.contacts if floor in (each.collider_a, each.collider_b)]
    force = sum(each.normal_impulse for each in on_floor) / world.fixed_step
    assert force == pytest.approx(G * sum(body.mass for body in world.bodies), rel=0.002)


def test_a_stack_on_ice_keeps_its_momentum():
    world, _, slab = crates_on_tiles(floor=PlaneCollider(friction=0))
    slab.velocity = (1, 0, 0)
    run(world, 1)
    momentum = sum(body.mass * body.velocity.x for body in world.bodies)
    assert momentum == pytest.approx(200, rel=0.001)


def test_a_large_one_resumes_from_a_snapshot_on_any_threads():
    world, _, _ = crates_on_tiles(side=9, layers=5, threads=1)
    run(world, 0.15)
    loaded = world_from_json(world.to_json())
    loaded.threads = 3
    run(world, 0.2)
    run(loaded, 0.2)
    assert loaded.state_hash() == world.state_hash()
