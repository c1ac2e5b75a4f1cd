"""Stairs, seams, platforms and ramps, at four rates, on boxes and on triangles."""

import math

import numpy as np
import pytest

from velora_core import HeightfieldCollider, MeshCollider, Quat, RigidBody

from ..support.obstacle_course import (
    MAKES,
    RATES,
    SKIN,
    block,
    course,
    ground,
    made_of,
    make_character,
    ramp,
    stairs,
    trail,
)
from ..support.scenes import grid, run


@RATES
@MAKES
def test_w1_ten_steps_are_climbed_from_rest_with_no_loss_of_speed(make, hz):
    player = make_character(-0.276)  # its round bottom all but touches the first edge
    world = course(player, ground(), *stairs(), make=make, hz=hz)
    player.set_intent(1, 0)
    feet, grounded = trail(world, player, 1.5)
    assert grounded
    assert feet[-1] == pytest.approx((-0.276 + 6 - 0.2, 1.8 + SKIN, 0), abs=1e-4)
    assert np.diff(feet[:, 1]).min() > -1e-4


@RATES
@MAKES
@pytest.mark.parametrize("effort", [1, 0.05])
@pytest.mark.parametrize(
    ("height", "climbs"), [(0.29, True), (0.3, True), (0.31, False), (0.35, False)]
)
def test_w1_a_single_step_is_climbed_only_up_to_the_step_height(height, climbs, effort, make, hz):
    player = make_character(-0.3)
    world = course(player, ground(), block((0, 20), (0, height)), make=make, hz=hz)
    player.set_intent(effort, 0)
    feet, grounded = trail(world, player, 2)
    assert grounded
    assert feet[:, 1].max() == pytest.approx(height * climbs + SKIN, abs=1e-4)
    assert (feet[-1, 0] > 0) == climbs


@RATES
@MAKES
def test_w2_stairs_along_a_wall_up_and_down(make, hz):
    player = make_character(-1, z=0.5)
    world = course(player, ground(), *stairs(), block((-40, 40), (0, 5), (1, 2)), make=make, hz=hz)
    along, into = math.cos(math.radians(30)), math.sin(math.radians(30))
    player.set_intent(along, into)
    feet, grounded = trail(world, player, 2)
    assert grounded
    assert feet[-1, 1:] == pytest.approx((1.8 + SKIN, 0.7 - SKIN), abs=2e-4)
    assert player.velocity == pytest.approx((4 * along, 0, 0), abs=0.01)
    for sprint in (False, True):
        player.set_intent(-along, into, sprint)
        feet, grounded = trail(world, player, 2.5)
        assert grounded
        assert feet[-1, 1] == pytest.approx(SKIN, abs=1e-4)
        player.teleport((4, 2.7, 0))
        world.step_once()


def seamed(make):
    """A floor, and a wall at z = 1."""
    if make in ("boxes", "mesh"):
        tiles = [
            block((i, i + 1), y, z)
            for i in range(20)
            for y, z in [((-1, 0), (0, 1)), ((0, 2), (1, 2))]
        ]
        return [part for tile in tiles for part in made_of(make, [tile])]
    upright = {"position": (10, 0, 1), "rotation": Quat.from_axis_angle((1, 0, 0), -math.pi / 2)}
    if make == "dense":
        sheet = MeshCollider(*grid(200, 20))
    else:
        sheet = HeightfieldCollider(np.zeros((201, 201)), 0.1)
    return [sheet.copy(position=(10, 0, 0)), sheet.copy(**upright)]


@RATES
@pytest.mark.parametrize("make", ["boxes", "mesh", "dense", "heightfield"])
@pytest.mark.parametrize("into", [0, 0.5])
def test_w3_seams_cost_no_speed_and_make_no_bump(into, make, hz):
    player = make_character(0.5, z=0.7 - SKIN)
    world = course(player, others=seamed(make), hz=hz)
    along = math.sqrt(1 - into**2)
    player.set_intent(along, into)
    run(world, 0.7)
    feet, grounded = trail(world, player, 3.5)
    assert grounded
    assert np.diff(feet[:, 0]) * hz == pytest.approx(4 * along, rel=0.002)
    assert np.ptp(feet[:, 1:], axis=0).max() < 1e-4


@RATES
@pytest.mark.parametrize("make", ["boxes", "mesh", "dense"])
def test_w3_a_jump_along_a_seamed_wall_keeps_its_speed(make, hz):
    player = make_character(0.5, z=0.7 - SKIN)
    world = course(player, others=seamed(make), hz=hz)
    player.set_intent(1, 0)
    run(world, 0.5)
    player.jump()
    feet, _ = trail(world, player, 1.5)
    assert np.diff(feet[:, 0]) * hz == pytest.approx(4, rel=0.002)
    assert np.ptp(feet[:, 2]) < 1e-4


@RATES
@MAKES
@pytest.mark.parametrize(
    ("velocity", "spin"),
    [((0, 3, 0), 0), ((0, -3, 0), 0), ((3, 0, 0), 0), ((0, 0, 0), 1.5), ((0, -2, 2), -1)],
    ids=["up", "down", "sideways", "turning", "all at once"],
)
def test_w4_a_platform_carries_it_and_stops(velocity, spin, make, hz):
    platform = RigidBody(collider=made_of(make, [block((-3, 3), (-0.2, 0))]), kinematic=True)
    player = make_character(2)
    world = course(player, others=[platform], hz=hz)
    start = player.feet
    platform.velocity, platform.angular_velocity = velocity, (0, spin, 0)
    assert trail(world, player, 10)[1]
    assert player.standing_on is platform
    assert player.carried_yaw == pytest.approx(10 * spin, abs=1e-6)
    assert player.ground_velocity.distance_to(platform.point_velocity(player.feet)) < 0.1
    assert platform.point_to_local(player.feet) == pytest.approx(start, abs=1e-6)
    platform.velocity = platform.angular_velocity = (0, 0, 0)
    assert trail(world, player, 1)[1]
    assert platform.point_to_local(player.feet) == pytest.approx(start, abs=1e-6)


@RATES
@MAKES
@pytest.mark.parametrize("degrees", [30, 44, 45, 46, 60])
def test_w5_ramps_are_climbed_and_held_only_up_to_the_limit(degrees, make, hz):
    player = make_character(-1)
    world = course(player, ground(), ramp(degrees), make=make, hz=hz)
    player.set_intent(1, 0)
    feet, grounded = trail(world, player, 1.5)
    assert grounded
    if degrees > 45:
        assert feet[:, 1].max() < 0.001
        return
    angle = math.radians(degrees)
    assert feet[-1, 0] == pytest.approx(4.8, abs=1e-4)
    assert feet[-1, 1] == pytest.approx(
        4.8 * math.tan(angle) + 0.3 / math.cos(angle) - 0.3, abs=0.001
    )
    assert player.ground_normal == pytest.approx((-math.sin(angle), math.cos(angle), 0))
    player.set_intent(0, 0)
    run(world, 0.2)
    feet, grounded = trail(world, player, 10)
    assert grounded
    assert np.ptp(feet, axis=0).max() < 1e-6
    player.set_intent(-1, 0, sprint=True)
    assert trail(world, player, 1.5)[1]


@RATES
@MAKES
@pytest.mark.parametrize("degrees", [46, 60])
@pytest.mark.parametrize("effort", [0, 1])
def test_w5_it_slides_down_a_steep_ramp_however_it_pushes(effort, degrees, make, hz):
    angle = math.radians(degrees)
    player = make_character(4, 4 * math.tan(angle) + 0.3 / math.cos(angle) - 0.3)
    world = course(player, ground(), ramp(degrees), make=make, hz=hz)
    player.set_intent(effort, 0)
    run(world, 0.5)
    assert player.ground_state == "steep"
    assert player.velocity.length() == pytest.approx(9.81 * math.sin(angle) * world.time, rel=0.01)
    for _ in range(4):
        player.jump()
        run(world, 0.1)
    run(world, 3)
    assert player.is_grounded
    assert player.feet.y < 0.001
