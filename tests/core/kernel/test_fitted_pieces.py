"""Loose pieces that fit each other exactly come apart as those of a cracked object do."""

import numpy as np
import pytest

from velora_core import BoxCollider, ConvexCollider, RigidBody, world_from_json

from ..support.scenes import ball, floor, run, world_with


def voronoi_cell(site, sites):
    """Its outline within the unit square."""
    outline = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
    for other in sites:
        heights = (outline - (site + other) / 2) @ (other - site)
        kept = []
        for here, height in enumerate(heights):
            if height * heights[here - 1] < 0:
                share = height / (height - heights[here - 1])
                kept.append(outline[here] + share * (outline[here - 1] - outline[here]))
            if height <= 0:
                kept.append(outline[here])
        outline = np.array(kept)
    return outline


def prism(outline, thickness, **options):
    middle = np.mean(outline, axis=0)
    points = [(x, y, z) for x, y in outline - middle for z in (-thickness / 2, thickness / 2)]
    collider = ConvexCollider(points, friction=0.6)
    return RigidBody(position=(*middle, 0), collider=collider, density=2500, **options)


def framed_sheet(thickness, seed=0, hz=120, asleep=False):
    """A square metre in 64 pieces, on the floor between two jambs and under a lintel."""
    world = world_with(floor(), hz=hz)
    for x, y, width, height in ((-0.1, 0.5, 0.2, 1), (1.1, 0.5, 0.2, 1), (0.5, 1.1, 1.4, 0.2)):
        world.add(BoxCollider(width, height, 0.3, position=(x, y, 0), friction=0.6))
    cells = np.indices((8, 8)).reshape(2, -1).T
    sites = (cells + np.random.default_rng(seed).uniform(0.1, 0.9, cells.shape)) / 8
    pieces = [world.add(prism(voronoi_cell(site, sites), thickness)) for site in sites]
    for piece in pieces if asleep else ():
        piece.sleep()
    return world, pieces


@pytest.mark.parametrize("hz", [120, 960])
@pytest.mark.parametrize("asleep", [False, True])
@pytest.mark.parametrize("thickness", [0.006, 0.015])
def test_a_stone_goes_through_loose_shards_at_any_step_rate(thickness, asleep, hz):
    """The shards in its way weigh under a quarter of what it does. Jammed, they threw it back."""
    world, _ = framed_sheet(thickness, hz=hz, asleep=asleep)
    stone = world.add(ball(0.5, 0.5, 0.5, radius=0.06, mass=5, velocity=(0, 0, -15)))
    run(world, 0.1)
    assert -stone.velocity.z > 15 / 2


@pytest.mark.parametrize("seed", range(3))
def test_blocks_stand_exactly_until_they_are_hit(seed):
    world, _ = framed_sheet(0.1, seed)
    start = world.poses()
    world.add(ball(0.5, 0.5, 0.2, radius=0.01, mass=0.005, velocity=(0, 0, -5)))
    run(world, 1)
    assert np.abs(world.poses()[:64, :3] - start[:, :3]).max() < 2e-4


def test_shards_that_start_asleep_stay_so():
    world, _ = framed_sheet(0.006, asleep=True)
    start = world.poses()
    run(world, 0.5)
    assert (world.poses() == start).all()


def test_a_stack_of_hulls_with_square_faces_stays_exact_when_it_is_hit():
    world = world_with(floor())
    square = np.array([(0, 0), (0.2, 0), (0.2, 0.2), (0, 0.2)])
    corners = np.indices((4, 8)).reshape(2, -1).T * 0.2
    blocks = [world.add(prism(square + corner, 0.2)) for corner in corners]
    world.add(ball(0.1, 1.5, 0.5, radius=0.08, mass=10, velocity=(0, 0, -10)))
    run(world, 1)
    assert blocks[-1].position.y == pytest.approx(1.5, abs=5e-4)


@pytest.mark.parametrize("thickness", [0.006, 0.1])
def test_a_world_resumes_exactly_around_the_hit_on_any_number_of_threads(thickness):
    world, _ = framed_sheet(thickness)
    world.threads = 1
    world.add(ball(0.5, 0.5, 0.5, radius=0.06, mass=20, velocity=(0, 0, -15)))
    for _ in range(8):
        copy = world_from_json(world.to_json())
        copy.threads = 2
        world.step_once()
        copy.step_once()
        assert copy.state_hash() == world.state_hash()
