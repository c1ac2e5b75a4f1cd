"""Buoyancy and foils against closed forms."""

import math

import numpy as np
import pytest

from velora_core import (
    Box3,
    BoxCollider,
    Buoyancy,
    DistanceJoint,
    Foil,
    InvalidMeshError,
    InvalidValueError,
    MassProperties,
    Polar,
    Quat,
    RigidBody,
    SphereCollider,
    Voxels,
    Water,
    Waves,
    Wind,
    World,
)
from velora_core._base.array_math import arctan2

from ..support.car_and_boat import G, boat, run, tilt

CUBE = Voxels.from_mesh(*BoxCollider(1, 1, 1).to_geometry(), cell_size=0.1)


def afloat(collider=None, density=500, rate=120, water=None, hull=None, up="y", **options):
    world = World(gravity=G, fixed_step=1 / rate, up=up)
    body = world.add(
        RigidBody(collider=collider or BoxCollider(1, 1, 1), density=density, **options)
    )
    return world, body, body.add_behavior(Buoyancy(water or Water(), hull))


@pytest.mark.parametrize("share", [0.15, 0.9])
def test_a_cube_floats_at_the_draft_of_its_density_and_sleeps(share):
    world, cube, buoyancy = afloat(density=1000 * share, hull=CUBE)
    run(world, 7)
    assert 0.5 - cube.position.y == pytest.approx(share, abs=5e-4)
    assert buoyancy.submerged_fraction == pytest.approx(share, abs=5e-4)
    assert cube.is_sleeping


def test_three_quarters_of_a_cube_lift_their_weight_of_water():
    world, _, buoyancy = afloat(hull=CUBE, position=(0, -0.25, 0))
    world.step_once()
    assert buoyancy.last_force == pytest.approx((0, 7357.5, 0), abs=1e-6)


def test_a_cube_of_half_the_density_does_not_stay_upright():
    world, cube, _ = afloat(rate=30, rotation=Quat.from_axis_angle((0, 0, 1), 0.05))
    run(world, 15)
    assert tilt(cube) > 35


@pytest.mark.parametrize("rate", [30, 60, 240])
def test_bobbing_follows_the_damped_spring_at_any_rate(rate):
    world, raft, buoyancy = afloat(BoxCollider(4, 1, 4), rate=rate, position=(0, 0.02, 0))
    buoyancy.slam_coefficient, buoyancy.heave_damping = 0, 0
    pace = math.sqrt(G / 0.5 - 0.25)
    run(world, 1.4)
    expected = 0.02 * math.exp(-0.7) * (math.cos(1.4 * pace) + 0.5 / pace * math.sin(1.4 * pace))
    assert raft.position.y == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("rate", [30, 120])
@pytest.mark.parametrize(
    ("size", "density"), [((0.04, 0.02, 0.04), 240), ((0.004, 0.002, 0.004), 240), ((1, 0.1, 1), 5)]
)
def test_light_and_small_bodies_settle_from_above_and_below(size, density, rate):
    for start in (0.3, -0.3):
        turn = Quat.from_axis_angle((1, 0, 1), 0.2)
        world, body, buoyancy = afloat(
            BoxCollider(*size), density, rate, position=(0, start, 0), rotation=turn
        )
        run(world, 5)
        assert buoyancy.submerged_fraction == pytest.approx(density / 1000, rel=0.02)
        assert body.velocity.length() < 0.01


@pytest.mark.parametrize("rate", [60, 120])
def test_cargo_sinks_a_light_raft_by_its_weight_and_both_sleep(rate):
    world, raft, _ = afloat(BoxCollider(2, 0.4, 2), 25, rate, position=(0, 0.1, 0))
    cargo = world.add(RigidBody(collider=BoxCollider(1, 0.2, 1), mass=400, position=(0, 0.4, 0)))
    run(world, 8)
    assert 0.2 - raft.position.y == pytest.approx(0.11, abs=5e-4)
    assert raft.is_sleeping
    assert cargo.is_sleeping


def test_a_tether_holds_the_whole_lift_of_a_light_buoy():
    world, buoy, _ = afloat(SphereCollider(0.5), 10, position=(0, -2, 0), can_sleep=False)
    rope = world.add(DistanceJoint(buoy, None, anchor_a=(0, -2, 0), anchor_b=(0, -4, 0)))
    run(world, 1)
    assert rope.force.length() == pytest.approx(990 * G * math.pi / 6, rel=1e-3)


def test_a_sleeper_wakes_when_the_water_rises():
    world, cube, buoyancy = afloat(density=900, rate=30, position=(0, -0.4, 0))
    run(world, 2)
    assert cube.is_sleeping
    buoyancy.water.height = 1
    run(world, 10)
    assert cube.position.y == pytest.approx(0.6, abs=1e-3)


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_raft_rides_a_long_wave(up):
    waves, vertical = Waves([(0.5, 60, 1.0)], level=2), "xyz".index(up)
    size = np.where(np.arange(3) == vertical, 0.2, 1)
    world, raft, _ = afloat(BoxCollider(*size), rate=60, water=Water(waves), up=up)
    raft.position = 2 * np.eye(3)[vertical]
    run(world, 2)
    for _ in range(6):
        run(world, 0.5)
        a, b = np.delete(raft.position, vertical)
        assert raft.position[vertical] == pytest.approx(waves(a, b, world.time), abs=0.015)


def test_a_current_carries_and_bounds_end_the_water():
    pool = Water(current=(1, 0, 0), bounds=Box3((-2, -5, -2), (8, 5, 2)))
    world, raft, _ = afloat(BoxCollider(1, 0.2, 1), rate=30, water=pool)
    run(world, 5)
    assert raft.velocity.x == pytest.approx(1 - math.exp(-5), abs=0.01)
    run(world, 8)
    assert raft.position.y < -10


@pytest.mark.parametrize("degrees", [60, 120])
def test_a_boat_rights_itself(degrees):
    world = World(gravity=G, fixed_step=1 / 30)
    body, *_ = boat(world, heel=math.radians(degrees))
    run(world, 20)
    assert tilt(body) < 2


def sail(rate):
    world = World(gravity=G, fixed_step=1 / rate)
    body, sails, rudder = boat(world, wind=(8, 0, 0))
    for each in sails:
        each.angle = -1.0
    for _ in range(30 * rate):
        bow = body.vector_to_world((0, 0, 1))
        rudder.angle = min(max(math.atan2(bow.x, bow.z), -0.25), 0.25)
        world.step_once()
    return body


def test_a_boat_makes_way_across_the_wind_at_any_rate():
    coarse, fine = sail(20), sail(60)
    assert 2 < fine.velocity.z < 4
    assert abs(fine.velocity.x) < 0.15 * fine.velocity.z
    assert 2 < tilt(fine) < 25
    assert coarse.velocity.z == pytest.approx(fine.velocity.z, rel=0.01)


def held(foil):
    world = World()
    world.add(RigidBody(kinematic=True)).add_behavior(foil)
    world.step_once()
    return foil.last_force


def test_lift_and_drag_are_those_of_the_polar_and_the_span_feels_nothing():
    angle = math.radians(5)
    foil = Foil(Wind((0, 7, -10)), 2, (0, 0, 0), Polar.symmetric(), angle=angle)
    lift, pressure = math.tau * angle, 0.5 * 1.293 * 100 * 2
    expected = (pressure * lift, 0, -pressure * (0.008 + 0.1 * lift**2))
    assert held(foil) == pytest.approx(expected, rel=1e-6, abs=1e-6)
    assert foil.angle_of_attack == pytest.approx(angle)


def test_a_keel_does_nothing_out_of_the_water():
    water = Water(current=(1, 0, 0))
    forces = [held(Foil(water, 1, (0, y, 0), Polar.symmetric())).x for y in (-2, 0, 2)]
    assert forces == pytest.approx([1004, 502, 0])


@pytest.mark.parametrize("rate", [30, 120])
def test_a_sheet_of_paper_falls_flat_at_its_terminal_speed(rate):
    world = World(gravity=G, fixed_step=1 / rate)
    sheet = world.add(RigidBody(collider=BoxCollider(0.3, 0.001, 0.2), mass=0.001))
    sheet.add_behavior(Foil(Wind(), 0.06, (0, 0, 0), Polar.symmetric(), span=(1, 0, 0)))
    sheet.velocity = (0, -20, 0)
    run(world, 2)
    assert -sheet.velocity.y == pytest.approx(math.sqrt(0.002 * G / 1.293 / 0.06 / 2.008), rel=1e-3)


@pytest.mark.parametrize("rate", [30, 120])
def test_a_glider_never_gains_energy(rate):
    world = World(gravity=G, fixed_step=1 / rate)
    glider = world.add(
        RigidBody(collider=BoxCollider(0.3, 0.01, 0.3), mass=0.01, velocity=(0, 0, 5))
    )
    for area, z, angle in ((0.06, -0.01, 0), (0.015, -0.25, 0.06)):
        wing = Foil(Wind(), area, (0, 0, z), Polar.symmetric(), span=(1, 0, 0), angle=angle)
        glider.add_behavior(wing)
    energies = []
    for _ in range(12):
        energies.append(glider.kinetic_energy + 0.01 * G * glider.position.y)
        run(world, 0.25)
    assert (np.diff(energies) < 0).all()
    assert glider.position.y > -3


def test_the_portable_functions_agree_with_the_platforms():
    angles = np.linspace(-50, 50, 2001)
    heights = Water(Waves([(1, math.tau)])).heights_at(angles, 0, 0)
    assert heights == pytest.approx(np.sin(angles), abs=1e-10)
    y, x = np.sin(angles), np.cos(angles)
    assert arctan2(y, x) == pytest.approx(np.arctan2(y, x), abs=1e-9)


def test_bad_input_is_named():
    with pytest.raises(InvalidMeshError, match="no volume"):
        RigidBody().add_behavior(Buoyancy(Water()))
    for make, cause in [
        (lambda: Buoyancy(0.0), "water must be a Water"),
        (lambda: afloat()[1].add_behavior(afloat()[2]), "needs its own"),
        (lambda: Water(density=-1), "density"),
        (lambda: Waves([1, 2]), "amplitude, length"),
        (lambda: Polar([0, 1], [0]), "equally many"),
        (lambda: Foil("air", 1, (0, 0, 0), Polar.sail()), "medium"),
        (lambda: Foil(Wind(), 1, (0, 0, 0), Polar.sail(), chord=(0, 2, 0)), "parallel"),
        (afloat(water=Water(lambda a, b, time: a * math.nan))[0].step_once, "finite number"),
    ]:
        with pytest.raises(InvalidValueError, match=cause):
            make()


def test_the_hull_follows_a_collider_that_is_moved_under_a_given_mass():
    weight = MassProperties.box(1, 1, 1, mass=500)
    world, body, _ = afloat(mass_properties=weight, lock_rotation=True)
    run(world, 0.1)
    body.collider.position = (0, -0.2, 0)
    run(world, 5)
    assert body.position.y == pytest.approx(0.2, abs=1e-3)


def test_water_answers_for_plain_numbers_and_lists():
    water = Water(Waves([(0.5, 8)]), bounds=Box3((0, 0, 0), (1, 1, 1)))
    assert water.heights_at(2, 0, 0) == pytest.approx(0.5)
    assert water.heights_at(2, [0, 1], 0) == pytest.approx([0.5, 0.5])
    assert Water(3).heights_at([0, 1], [0, 1], 0).tolist() == [3, 3]
    assert water.covers([(0.5, 0.5, 0.5), (2, 0, 0)]).tolist() == [True, False]
