"""Loads: thin stacks, tall towers, heavy on light, and bodies that start inside each other."""

import itertools

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConvexCollider,
    CylinderCollider,
    MeshCollider,
    Quat,
    RigidBody,
)

from ..support.scenes import (
    FLOORS,
    box_mesh,
    crate,
    floor,
    grid,
    lowest,
    path,
    run,
    run_until_asleep,
    shape,
    steps,
    world_with,
)


def tiles(x=0.0):
    return [
        RigidBody(
            position=(x, 0.001 + 0.002 * i, 0),
            collider=BoxCollider(0.024, 0.002, 0.024),
            can_sleep=False,
        )
        for i in range(20)
    ]


@pytest.mark.parametrize("hz", [60, 120, 240])
@pytest.mark.parametrize("kind", FLOORS)
def test_s5_a_stack_of_thin_tiles_keeps_its_height(kind, hz):
    stack = tiles()
    top = path(world_with(floor(kind), *stack, hz=hz), stack[-1], 3)
    assert np.abs(top - (0, 0.039, 0)).max() < 0.0005


def test_tiles_and_a_slab_share_one_scene():
    stack, slab = tiles(x=-12), RigidBody(position=(0, 0.6, 0), collider=BoxCollider(20, 1, 20))
    run(world_with(floor(), slab, *stack), 2)
    assert stack[-1].position.y == pytest.approx(0.039, abs=0.0001)
    assert lowest(slab) == pytest.approx(0, abs=0.001)


def test_thin_tiles_that_fall_together_land_in_order():
    stack = tiles()
    for level, tile in enumerate(stack):
        tile.position += (0, 0.1 + 0.0005 * level, 0)
    world = world_with(floor(), *stack)
    run(world, 2)
    assert world.poses()[:, 1] == pytest.approx(0.001 + 0.002 * np.arange(20), abs=0.0002)


@pytest.mark.parametrize("twist", [0, 0.3])
def test_a_tower_of_twenty_neither_drifts_nor_sinks(twist):
    tower = [
        crate(y=0.5 + i, rotation=Quat.from_axis_angle((0, 1, 0), twist * i), can_sleep=False)
        for i in range(20)
    ]
    moved = path(world_with(floor(), *tower), tower[-1], 10) - (0, 19.5, 0)
    assert np.hypot(moved[:, 0], moved[:, 2]).max() < 0.002
    assert np.abs(moved[:, 1]).max() < 0.003


def test_a_stack_of_coins_stands():
    coins = [
        RigidBody(
            position=(0.0003 * (i % 3), 0.001 + 0.002 * i, 0),
            collider=CylinderCollider(0.012, 0.002),
        )
        for i in range(15)
    ]
    world = world_with(floor(), *coins)
    start = world.poses()
    run(world, 2)
    assert np.abs(world.poses() - start)[:, :3].max() < 0.0002
    assert all(coin.is_sleeping for coin in coins)


@pytest.mark.parametrize("ratio", [10, 100, 1000])
@pytest.mark.parametrize("drop", [0, 1])
def test_a_heavy_box_lands_dead_on_a_light_one(ratio, drop):
    heavy = crate(y=1.5 + drop, mass=ratio, can_sleep=False)
    moved = path(world_with(floor(), crate(mass=1), heavy), heavy, 3) - (0, 1.5, 0)
    landed = moved[np.argmax(moved[:, 1] < 0) :]
    assert np.abs(landed).max() < 0.005
    assert np.ptp(moved[-120:], axis=0).max() < 1e-5


def blocks(pitch):
    return [
        RigidBody(
            position=(x * pitch, 0.125 + y * pitch, z * pitch),
            collider=BoxCollider(0.25, 0.25, 0.25),
        )
        for x, y, z in itertools.product(range(3), repeat=3)
    ]


def test_touching_blocks_stay_put():
    world = world_with(floor(), *blocks(0.25))
    start = world.poses()
    run(world, 2)
    assert np.abs(world.poses() - start)[:, :3].max() < 0.001


def test_overlapping_blocks_ooze_apart():
    world = world_with(floor(), *blocks(0.23))
    places = np.array([world.poses()[:, :3] for _ in steps(world, 2)])
    assert np.linalg.norm(np.diff(places, axis=0), axis=2).max() * 120 < 0.5
    assert max(contact.depth for contact in world.contacts) < 0.001


@pytest.mark.parametrize("kind", FLOORS)
def test_a_crate_sunk_in_the_floor_rises_without_a_hop(kind):
    body = crate(y=0.2)
    heights = path(world_with(floor(kind), body), body, 3)[:, 1]
    assert heights.max() < 0.5005
    assert body.position == pytest.approx((0, 0.5, 0), abs=0.002)


def test_a_tray_carries_more_bodies_than_there_are_colours():
    tray = RigidBody(position=(0, 0.1, 0), collider=BoxCollider(4, 0.2, 4))
    dice = [
        RigidBody(
            position=(0.3 * x - 1.5, 0.31, 0.3 * z - 1.5), collider=BoxCollider(0.2, 0.2, 0.2)
        )
        for x, z in itertools.product(range(11), repeat=2)
    ]
    world = world_with(floor(), tray, *dice)
    run(world, 1)
    assert world.poses()[1:, 1] == pytest.approx(0.3, abs=0.001)


def test_a_plate_that_starts_through_a_fine_mesh_is_not_launched():
    plate = RigidBody(
        position=(0, 0.08, 0),
        rotation=np.random.default_rng(1).normal(size=4),
        collider=shape("plate"),
    )
    assert lowest(plate) < -0.1
    assert path(world_with(MeshCollider(*grid(60, 3)), plate), plate, 2)[:, 1].max() < 0.12
    assert plate.position.y == pytest.approx(0.02, abs=0.001)


def test_a_crate_that_starts_through_a_slab_comes_out_on_top():
    body = crate(y=0.44)
    run(world_with(MeshCollider(*box_mesh(4, 0.02, 4), position=(0, -0.01, 0)), body), 2)
    assert body.position.y == pytest.approx(0.5, abs=0.001)


def test_sixty_askew_coins_stand_still():
    rng = np.random.default_rng(2)
    world = world_with(floor("plane"))
    for level in range(60):
        x, z = rng.uniform(-0.001, 0.001, 2)
        coin = CylinderCollider(0.012, 0.002)
        top = world.add(RigidBody(position=(x, 0.002 * level + 0.001, z), collider=coin))
    start = top.position
    assert run_until_asleep(world, 10)
    assert top.position.distance_to(start) < 0.0005


@pytest.mark.parametrize(("thickness", "stands"), [(0.12, True), (0.1, False)])
def test_a_round_arch_stands_if_it_is_thicker_than_0_108_of_its_radius(thickness, stands):
    world = world_with(floor("plane", friction=0.8))
    for ends in itertools.pairwise(np.linspace(0, np.pi, 42)):
        corners = itertools.product((2 - thickness, 2 + thickness), ends, (-0.5, 0.5))
        stone = ConvexCollider([(r * np.cos(a), r * np.sin(a), z) for r, a, z in corners])
        world.add(RigidBody(collider=stone, friction=0.8, density=2400))
    run_until_asleep(world, 6)
    assert (world.centers_of_mass()[20, 1] > 1.99) == stands


def test_coins_under_a_heavy_pile_do_not_keep_it_awake():
    rng = np.random.default_rng(1)
    world = world_with(MeshCollider(*box_mesh(2, 2, 2), position=(0, 1, 0)))
    for cell in np.ndindex(6, 5, 6):
        place = (np.array(cell) - (2.5, -0.6, 2.5)) * 0.24 + rng.uniform(-0.015, 0.015, 3)
        world.add(RigidBody(position=place, collider=BoxCollider(0.2, 0.2, 0.2), density=450))
        if cell[1] == 0 and cell[0] > 2:
            coin = CylinderCollider(0.01, 0.002)
            world.add(RigidBody(position=place * (1, 0, 1) + (0, 0.01, 0), collider=coin))
    world.add(RigidBody(position=(0, 1.5, 0), collider=BoxCollider(1.4, 0.5, 1.4), density=7800))
    assert run_until_asleep(world, 10)


def test_a_chain_of_capsule_rings_holds_a_hundred_times_a_links_mass():
    def ring():
        turns = [Quat.from_axis_angle((0, 0, 1), index * np.pi / 6) for index in range(12)]
        return [
            CapsuleCollider(0.02, 0.092, position=turn.rotate((0.0966, 0, 0)), rotation=turn)
            for turn in turns
        ]

    world = world_with()
    for index in range(10):
        turn = Quat.from_axis_angle((1, 0, 0), index * np.pi / 2)
        link = RigidBody(position=(0.148 * index, 0, 0), rotation=turn, collider=ring())
        link.mass, link.static = 100 if index == 9 else 1, index == 0
        world.add(link)
    for _ in steps(world, 4):
        assert np.linalg.norm(np.diff(world.poses()[:, :3], axis=0), axis=1).max() < 0.2
