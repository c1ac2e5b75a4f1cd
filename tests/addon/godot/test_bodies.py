"""Bodies, their surfaces and their layers do in Godot what they do in Velora."""

import math

import bpy
import numpy as np
import pytest

from ..support import jointed, kit
from .project import needs_godot

pytestmark = needs_godot

HINGE, PIVOT = (10, 0, 1.5), (15, 0, 4)


def only(*layers):
    return [index in layers for index in range(32)]


def slab(name="Floor", place=(0, 0, -0.5), size=(200, 200, 1), **settings):
    return kit.box(name, place, size, "STATIC", **settings)


def yard():
    slab()
    slab("Rink", (0, 4, 0.1), (3, 12, 0.2), friction=0.05)
    kit.box("Ice", (0, 0, 0.7), friction=0.05, initial_velocity=(0, 2, 0))
    kit.box("Balloon", (5, 0, 3), gravity_scale=0)
    slab("Shelf", (-6, 0, 2), (5, 2, 0.2), layers=only(3))
    kit.box("Ghost", (-5, 0, 3), collides_with=only(0))
    kit.box("Crate", (-7, 0, 3))
    push = {"initial_velocity": (0, 0.5, 0), "initial_spin": (0, 0, 1)}
    door = kit.box("Door", (10.5, 0, 1.5), (1, 0.06, 2), density=200, **push)
    jointed.joint("HINGE", door, None, HINGE, "Hinge")
    jointed.joint("BALL", kit.box("Bob", (16.2, 0, 2.4), 0.3), None, PIVOT, "Pivot")
    lift = kit.box("Lift", (22, 0, 1), (2, 2, 0.2), "KINEMATIC")
    kit.key(lift, "location", {1: (22, 0, 1), 121: (22, 0, 6), 241: (22, 0, 1)})
    kit.box("Cargo", (22, 0, 1.6))
    bpy.context.scene.frame_end = 240


FRICTIONS = [(own, floor) for own in (0.05, 0.5, 0.9) for floor in (0.1, 0.5, 1.0)]


def slides():
    for row, (own, floor) in enumerate(FRICTIONS):
        slab(f"Lane {row}", (20, 4 * row, -0.5), (50, 3, 1), friction=floor)
        place, size = (0, 4 * row, 0.1), (1, 1, 0.2)
        kit.box(f"Puck {row}", place, size, friction=own, initial_velocity=(4, 0, 0))
    slab("Lawn", (20, -8, -0.5), (50, 3, 1))
    kit.ball("Ball", (0, -8, 0.2), 0.2, initial_velocity=(1, 0, 0), initial_spin=(0, 5, 0))


BOUNCES = [(0.8, 0.3), (0.3, 0.3), (0.0, 0.3), (0.0, 0.7)]


def bounces():
    for row, (own, floor) in enumerate(BOUNCES):
        slab(f"Pad {row}", (0, 4 * row, -0.5), (3, 3, 1), restitution=floor)
        kit.ball(f"Ball {row}", (0, 4 * row, 3.5), restitution=own)


def layers():
    """No masks on Velora's own layers give these pairs in Godot."""
    slab()
    slab("Sieve", (0, 0, 2), (9, 2, 0.2), collides_with=only(1))
    slab("Shelf", (0, 5, 2), (9, 2, 0.2))
    kit.box("Caught", (-3, 0, 3), layers=only(0, 1))
    kit.box("Sifted", (0, 0, 3))
    kit.box("Shelved", (0, 5, 3))
    post = slab("Post", (3, 5, 3), (0.2, 0.2, 0.2))
    switched_off = {"enabled": False, "collide_when_off": False}
    jointed.joint("FIXED", kit.box("Exempt", (3, 5, 5)), post, **switched_off)


def settings():
    bpy.context.scene.gravity = (0, 0, -3)
    slab()
    kit.box("Falling", (0, 0, 40))
    kit.box("Heavy", (3, 0, 40), gravity_scale=2)
    kit.box("Feather", (6, 0, 40), drag=2, initial_velocity=(0, 5, 0))
    kit.box("Railed", (9, 0, 40), lock_location=(False, True, True), initial_velocity=(1, 1, 0))
    kit.box("Asleep", (20, 0, 5), start_asleep=True)
    kit.box("Top", (30, 0, 40), initial_spin=(0, 0, 2), angular_drag=1)
    kit.box("Upright", (33, 0, 40), initial_spin=(1, 1, 1), lock_rotation=(True, True, False))
    belt = slab("Belt", (0, 20, 0.5), (3, 20, 1), surface_velocity=(0, 1.5, 0))
    belt.rotation_euler.z = 0.3
    kit.box("Parcel", (0, 20, 1.25), 0.5)
    kit.box("Pillar", (-10, 0, 2.02), (0.3, 0.3, 4)).rotation_euler.x = 0.15


def sideways():
    bpy.context.scene.gravity = (2, 0, -1)
    kit.box("Drifting")


def cues():
    slab()
    thrown = kit.box("Thrown", (0, 0, 9), use_release=True, release_frame=25)
    kit.key(thrown, "location", {1: (0, 0, 9), 49: (4, 0, 9)})
    cue = kit.box("Cue", (-5, 5, 9), type="TRIGGER")
    kit.key(cue, "location", {1: (-5, 5, 9), 49: (3, 5, 9)})
    rock = kit.box("Rock", (0, 5, 9))
    rock.velora.direction.wake_trigger, rock.velora.direction.wake_when = cue, "TOUCHED"
    shuttle = kit.box("Shuttle", (0, 20, 1), (2, 2, 0.2), "KINEMATIC")
    kit.key(shuttle, "location", {1: (0, 20, 1), 49: (0, 20, 4)})
    kit.box("Rider", (0, 20, 1.35), 0.5)
    bpy.context.scene.frame_end = 48


LEVELS = (yard, slides, bounces, layers, settings, sideways, cues)


def test_each_body_shows_its_mesh(project, engine):
    run = project.play(yard, engine, 14)
    for id in project.in_velora(yard, 0).tracks:
        assert len(run.boxes(id)) == 1, id
    assert run.boxes("Rink")[0] == pytest.approx(
        np.array([(-1.5, -2, 0), (1.5, 10, 0.2)]), abs=1e-5
    )


def test_a_door_and_a_pendulum_swing_on_their_joints(project, engine):
    run = project.play(yard, engine, 14)
    door, bob = run.path("Door") - HINGE, run.path("Bob") - PIVOT
    assert np.hypot(np.hypot(door[:, 0], door[:, 1]) - 0.5, door[:, 2]).max() < 0.02
    assert np.abs(np.linalg.norm(bob, axis=1) - 2).max() < 0.05
    assert door[:, 0].min() < -0.4
    assert bob[:, 0].min() < -1


def test_ice_slides_and_a_weightless_body_floats(project, engine):
    run, wanted = project.play(yard, engine, 14), project.in_velora(yard, 5)
    assert run.at("Ice", 5)[1] == pytest.approx(wanted.at("Ice")[1], rel=0.05)
    assert run.at("Balloon")[2] == pytest.approx(3, abs=1e-4)


def test_a_box_falls_through_a_layer_that_it_ignores(project, engine):
    run = project.play(yard, engine, 14)
    assert (run.at("Ghost")[2], run.at("Crate")[2]) == pytest.approx((0.5, 2.6), abs=0.03)


def test_a_lift_starts_by_itself_loops_and_carries_its_cargo(project, engine):
    run = project.play(yard, engine, 14)
    for seconds in (4, 6, 14):
        assert run.at("Lift", seconds)[2] == pytest.approx(5, abs=0.02)
        assert run.at("Cargo", seconds) == pytest.approx((22, 0, 5.6), abs=0.05)


@pytest.mark.parametrize("row", range(len(FRICTIONS)), ids=map(str, FRICTIONS))
def test_a_pair_has_the_geometric_mean_of_its_frictions(project, engine, row):
    distance = 4**2 / (2 * jointed.G * math.sqrt(math.prod(FRICTIONS[row])))
    # One tick at the starting speed is 7 cm.
    assert project.play(slides, engine, 9).at(f"Puck {row}")[0] == pytest.approx(
        distance, rel=0.03, abs=0.07
    )


def test_a_ball_rolls_to_a_stop(project, engine):
    wanted = project.in_velora(slides, 9).at("Ball")[0]
    assert project.play(slides, engine, 9).at("Ball")[0] == pytest.approx(wanted, rel=0.15)


@pytest.mark.parametrize("row", range(len(BOUNCES)), ids=map(str, BOUNCES))
def test_a_pair_has_the_larger_of_its_bounces(project, engine, row):
    heights = project.play(bounces, engine, 1.6).path(f"Ball {row}")[:, 2] - 0.5
    rebound = heights[heights[:60].argmin() :].max()
    assert math.sqrt(rebound / 3) == pytest.approx(max(BOUNCES[row]), abs=0.05)


def test_both_bodies_must_accept_each_other(project, engine):
    run = project.play(layers, engine, 3)
    heights = [run.at(name)[2] for name in ("Caught", "Sifted", "Shelved", "Exempt")]
    assert heights == pytest.approx([2.6, 0.5, 2.6, 2.6], abs=0.03)


@pytest.mark.parametrize(
    "name",
    ["Falling", "Heavy", "Feather", "Railed", "Asleep", "Top", "Upright", "Parcel", "Pillar"],
)
def test_a_setting_acts_as_in_velora(project, engine, name):
    run, wanted = project.play(settings, engine, 2), project.in_velora(settings, 2)
    travel = math.dist(wanted.at(name), wanted.at(name, 0))
    assert math.dist(run.at(name), wanted.at(name)) < 0.03 + 0.015 * travel
    assert abs(run.rotations(name)[-1] @ wanted.rotations(name)[-1]) > math.cos(0.06 / 2)


def test_gravity_may_point_anywhere(project, engine):
    assert project.play(sideways, engine, 2).at("Drifting") == pytest.approx((4, 0, -2), abs=0.05)


@pytest.mark.parametrize(("name", "tolerance"), [("Thrown", 0.1), ("Rock", 0.25)])
def test_a_body_is_released_by_its_time_or_its_trigger(project, engine, name, tolerance):
    path, wanted = project.play(cues, engine, 3).path(name), project.in_velora(cues, 1.6).path(name)
    assert np.linalg.norm(path[: len(wanted)] - wanted, axis=1).max() < tolerance
    assert wanted[-1, 2] < 7.5


def test_a_platform_that_jumps_back_leaves_its_rider(project, engine):
    run, wanted = project.play(cues, engine, 3), project.in_velora(cues, 3)
    assert run.at("Shuttle", 2.5) == pytest.approx(wanted.at("Shuttle", 2.5), abs=0.01)
    assert run.at("Rider", 2.5) == pytest.approx(wanted.at("Rider", 2.5), abs=0.15)
