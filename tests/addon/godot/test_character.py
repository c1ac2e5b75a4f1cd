"""The player, driven by its default keys, against play mode in Blender."""

import math

import bpy
import numpy as np
import pytest

from ..support import jointed, kit, playing
from .project import RATE, needs_godot

pytestmark = needs_godot

PRESETS = sorted(path.stem for path in (kit.ROOT / "presets" / "characters").glob("*.json"))
WALK = [("W", 0, 99)]


def slab(name, low, high, type="STATIC", **settings):
    return kit.box(name, np.add(low, high) / 2, np.subtract(high, low), type, **settings)


def ground(**settings):
    slab("Floor", (-50, -50, -1), (50, 150, 0), **settings)


def course_for(preset):
    """Ahead are a stair and then a ledge that is too tall. To the left is open floor."""

    def build():
        ground()
        bpy.context.view_layer.objects.active = hero = playing.hero()
        bpy.ops.velora.apply_character_preset(name=preset)
        step = hero.velora.character.step_height
        for n in range(5):
            slab(f"Step {n}", (-1, 2 + 0.45 * n, 0), (1, 9, 0.95 * step * (n + 1)))
        slab("Ledge", (-1, 6, 0), (1, 9, (0.95 * 5 + 1.15) * step))

    build.__name__ = f"course_{preset}"
    return build


COURSES = {preset: course_for(preset) for preset in PRESETS}


def lift():
    ground()
    playing.hero((0, 0, 0.2))
    deck = slab("Lift", (-2, -2, 0), (2, 2, 0.2), "KINEMATIC")
    kit.key(deck, "location", {1: (0, 0, 0.1), 49: (3, 0, 4.1), 97: (0, 0, 0.1)})
    bpy.context.scene.frame_end = 96


def turntable():
    playing.hero((1.5, 0, 0))
    deck = slab("Turntable", (-3, -3, -0.2), (3, 3, 0), "KINEMATIC")
    kit.key(deck, "rotation_euler", {1: (0, 0, 0), 121: (0, 0, math.tau)})
    bpy.context.scene.frame_end = 120


def conveyor():
    ground(surface_velocity=(1.5, 0, 0))
    playing.hero()


def ice():
    ground(friction=0.05)
    playing.hero()


def slopes():
    """A mesh of triangles: a ramp up, a ramp down, and a face that is too steep."""
    profile = [(-3, 0), (2, 0), (6, 3), (7, 3), (11, 0), (13, 0), (15, 4)]
    mesh = bpy.data.meshes.new("Hills")
    faces = [(2 * n, 2 * n + 1, 2 * n + 3, 2 * n + 2) for n in range(len(profile) - 1)]
    mesh.from_pydata([(x, y, z) for y, z in profile for x in (-3, 3)], [], faces)
    kit.add("Hills", mesh, type="NONE")
    playing.hero()


def tunnel():
    ground()
    slab("Roof", (-2, 2, 1.4), (2, 5, 2))
    playing.hero()


def cliff():
    slab("Floor", (-5, -5, -1), (5, 2, 0))
    bpy.context.scene.velora.play.fall_depth = 3
    playing.hero()


def obstacle(name, size, mass, bottom=0.0):
    ground()
    playing.hero(use_push_limit=True, push_strength=500)
    place = (0, 2 + size[1] / 2, bottom + size[2] / 2)
    return kit.box(name, place, size, use_mass=True, mass=mass)


def light_crate():
    obstacle("Obstacle", (0.3, 0.3, 0.3), 10)


def heavy_crate():
    obstacle("Obstacle", (1, 1, 1), 300)


def heavy_slab():
    obstacle("Obstacle", (3, 8, 0.14), 5000)


def jointed_deck():
    deck = obstacle("Obstacle", (3, 8, 0.1), 500, 0.1)
    limits = {"use_limit": True, "lower": 0, "upper": 2}
    joint = jointed.joint("SLIDER", deck, None, deck.location, linear_x=limits)
    joint.rotation_euler.y = -math.pi / 2


def seesaw():
    plank = obstacle("Obstacle", (1.5, 6, 0.1), 40, 0.45)
    plank.rotation_euler.x = 0.148
    jointed.joint("HINGE", plank, None, plank.location).rotation_euler.y = math.pi / 2


def rammed():
    ground()
    playing.hero()
    kit.box("Ram", (-2, 0, 1), use_mass=True, mass=200, gravity_scale=0, initial_velocity=(4, 0, 0))


def third_person():
    ground()
    slab("Wall", (-5, -2.5, 0), (5, -2, 6))
    playing.hero()
    bpy.context.scene.velora.play.view = "THIRD"


LEVELS = (
    *COURSES.values(),
    *(lift, turntable, conveyor, ice, slopes, tunnel, cliff, third_person, rammed),
    *(light_crate, heavy_crate, heavy_slab, jointed_deck, seesaw),
)


def in_blender(build, seconds, keys=()):
    """The feet at each tick, for the same keys."""
    build()
    run = playing.start()
    path = [playing.feet(run)]
    for tick in range(round(seconds * RATE)):
        down = {key for key, start, end in keys if round(start * RATE) <= tick < round(end * RATE)}
        playing.tap(
            run,
            forward=("W" in down) - ("S" in down),
            right=("D" in down) - ("A" in down),
            sprint="Shift" in down,
            crouch="C" in down,
            jump=any(key == "Space" and round(start * RATE) == tick for key, start, _ in keys),
        )
        path.append(playing.feet(run))
    run.stop()
    return np.array(path)


def both(project, engine, build, seconds, keys=()):
    return project.play(build, engine, seconds, keys).path("Hero"), in_blender(build, seconds, keys)


@pytest.mark.parametrize("preset", PRESETS)
def test_its_speeds_and_its_jump_are_within_3_percent(project, engine, preset):
    keys = [("Space", 0.5, 0.6), ("A", 2, 8), ("Shift", 4, 6), ("C", 6, 8)]
    paths = both(project, engine, COURSES[preset], 9, keys)
    # The jump's height, the three top speeds, the run-up, and the whole distance after braking.
    godot, blender = (
        [
            path[:, 2].max() - path[25, 2],
            *(path[(end - 1) * RATE, 0] - path[end * RATE, 0] for end in (4, 6, 8)),
            path[round(2.3 * RATE), 0],
            path[-1, 0],
        ]
        for path in paths
    )
    assert godot == pytest.approx(blender, rel=0.03)


@pytest.mark.parametrize("preset", PRESETS)
def test_it_climbs_the_same_stair_and_stops_at_the_same_ledge(project, engine, preset):
    godot, blender = both(project, engine, COURSES[preset], 11, [("W", 0, 5), ("S", 5, 11)])
    assert blender[5 * RATE, 2] > 1
    assert godot[5 * RATE] == pytest.approx(blender[5 * RATE], abs=0.02)
    arrivals = [np.argmax(path[:, 1] > 5) / RATE for path in (godot, blender)]
    assert arrivals[0] == pytest.approx(arrivals[1], rel=0.05)
    assert godot[-1] == pytest.approx(blender[-1], rel=0.03, abs=0.01)


@pytest.mark.parametrize("build", [lift, turntable, conveyor], ids=lambda build: build.__name__)
def test_it_rides_its_ground(project, engine, build):
    godot, blender = both(project, engine, build, 7)
    assert np.ptp(blender[:, 0]) > 2.9
    assert np.linalg.norm(godot - blender, axis=1).max() < 0.06


def test_a_jump_keeps_the_speed_of_a_lift(project, engine):
    godot, blender = both(project, engine, lift, 1.9, [("Space", 0.5, 0.6)])
    assert np.ptp(godot[30:80, 2]) == pytest.approx(np.ptp(blender[30:80, 2]), rel=0.03)
    assert godot[-1] == pytest.approx(blender[-1], abs=0.05)


def test_the_view_turns_with_a_turntable(project, engine):
    run = project.play(turntable, engine, 7)
    assert abs(run.rotations("Camera")[75] @ run.rotations("Turntable")[75]) > 0.999


@pytest.mark.parametrize(
    ("build", "keys"),
    [
        (slopes, WALK),
        (ice, [("W", 0.2, 2)]),
        (tunnel, WALK),
        (tunnel, [*WALK, ("C", 0, 1.5)]),
    ],
    ids=["slopes", "ice", "under a low roof", "crouched under it"],
)
def test_it_walks_the_same_path(project, engine, build, keys):
    godot, blender = both(project, engine, build, 5, keys)
    assert np.linalg.norm(godot - blender, axis=1).max() < 0.12


@pytest.mark.parametrize(("delay", "does_jump"), [(0.05, True), (0.15, False)])
def test_a_jump_counts_for_the_coyote_time(project, engine, delay, does_jump):
    at_edge = 0.05 + 2 / 4  # speeding up takes 0.1 s, and so loses half of that
    keys = [*WALK, ("Space", at_edge + delay, 2)]
    for path in both(project, engine, cliff, 1.3, keys):
        assert (path[:, 2].max() > 0.5) == does_jump


@pytest.mark.parametrize(("early", "does_jump"), [(0.08, True), (0.2, False)])
def test_a_jump_counts_shortly_before_landing(project, engine, early, does_jump):
    landing = 0.2 + 2 * 5 / jointed.G
    keys = [("Space", 0.2, 0.3), ("Space", landing - early, 3)]
    for path in both(project, engine, cliff, 1.7, keys):
        assert (path[-1, 2] > 1) == does_jump


def test_it_stands_still_on_a_slope_and_on_the_edge_of_a_step(project, engine):
    for build, seconds in ((slopes, 1), (COURSES["Default"], 0.8)):
        path = project.play(build, engine, 6, [("W", 0, seconds)]).path("Hero")
        assert path[-1, 2] > 0.5
        assert path[-1] == pytest.approx(path[2 * RATE], abs=0.003)


def test_it_respawns_after_a_fall(project, engine):
    path = project.play(cliff, engine, 3, [("W", 0, 1)]).path("Hero")
    assert path[:, 2].min() == pytest.approx(-4, abs=0.2)
    assert path[-1] == pytest.approx((0, 0, 0), abs=0.01)


@pytest.mark.parametrize(
    ("build", "height"), [(heavy_slab, 0.14), (jointed_deck, 0.2)], ids=["slab", "deck"]
)
def test_it_steps_onto_a_body_that_does_not_yield(project, engine, build, height):
    run = project.play(build, engine, 1.5, WALK)
    assert run.at("Hero")[2] == pytest.approx(height, abs=0.025)
    assert run.at("Hero")[1] > 5
    assert run.at("Obstacle")[1] == pytest.approx(6, abs=0.02)


def test_it_pushes_what_its_strength_can_move(project, engine):
    light, heavy = (project.play(build, engine, 2, WALK) for build in (light_crate, heavy_crate))
    assert light.at("Obstacle")[1] > 6
    assert light.path("Hero")[:, 2].max() < 0.02
    assert (heavy.at("Hero")[1], heavy.at("Obstacle")[1]) == pytest.approx((1.7, 2.5), abs=0.03)


def test_its_weight_tips_a_seesaw(project, engine):
    run = project.play(seesaw, engine, 3, [("W", 0, 1.7)])
    assert run.at("Hero")[1] > 6
    assert 0.1 < run.at("Hero")[2] < 0.4
    assert run.rotations("Obstacle")[-1, 0] == pytest.approx(-0.075, abs=0.01)


def test_a_heavy_body_knocks_it_back(project, engine):
    godot, blender = both(project, engine, rammed, 3)
    assert godot[-1, 0] == pytest.approx(blender[-1, 0], rel=0.25)


def test_the_camera_follows_keeps_out_of_walls_and_switches_view(project, engine):
    run = project.play(third_person, engine, 4, [("W", 0.5, 2), ("V", 3.5, 3.6)])
    eye = run.path("Hero") + np.array((0, 0, 1.65))
    assert -2 < run.at("Camera", 0.4)[1] < -1.7
    assert math.dist(run.at("Camera", 3.4), eye[round(3.4 * RATE)]) == pytest.approx(4, abs=0.02)
    assert run.at("Camera") == pytest.approx(eye[-1], abs=0.01)
