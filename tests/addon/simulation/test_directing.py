"""Keyed settings, returning to and following an animation, and triggers."""

import math

import bpy
import numpy as np
import pytest

from velora_core import load_world

from ..support import kit
from ..support.jointed import select
from .test_fields import field


@pytest.fixture(autouse=True)
def short(scene):
    scene.frame_end = 75


def test_keyed_gravity_is_followed(scene):
    cube = kit.box()
    kit.key(scene, "gravity", {1: (0, 0, 0), 25: (0, 0, -12)})
    assert kit.position(cube, 25)[2] == pytest.approx(-2, abs=0.007)
    assert not scene.velora.problems


def test_a_change_of_gravity_lifts_what_rests_but_not_what_started_asleep(scene):
    kit.floor()
    resting, hanging = kit.box("Resting", (0, 0, 0.5)), kit.box("Up", (3, 0, 3), start_asleep=True)
    kit.key(scene, "gravity", {48.95: (0, 0, -9.81), 49: (0, 0, 4)})
    assert kit.position(resting, 73)[2] == pytest.approx(2.5, abs=0.02)
    assert kit.position(hanging) == pytest.approx((3, 0, 3), abs=1e-9)


def test_keyed_speed_gives_the_motion_of_the_time_that_has_passed(scene):
    cube = kit.box(initial_velocity=(1, 0, 0))
    kit.key(scene, "velora.time_scale", {1: 0.1, 25: 2.1})
    assert kit.position(cube, 25)[0] == pytest.approx(1.1, abs=1e-4)
    assert kit.position(cube)[2] == pytest.approx(-9.81 / 2 * 1.1**2, abs=0.012)


def test_a_stack_stands_through_a_sudden_slow_motion(scene):
    kit.floor()
    top = [kit.box("Box", (0, 0, 0.5 + level)) for level in range(5)][-1]
    kit.key(scene, "velora.time_scale", {4: 1, 5: 0.001, 20: 0.001, 21: 1})
    heights = [kit.position(top, frame)[2] for frame in range(1, 50)]
    assert heights == pytest.approx([4.5] * 49, abs=0.003)


def test_a_release_in_slow_motion_keeps_its_speed_on_the_screen(scene):
    scene.use_gravity = False
    cube = kit.box(use_release=True, release_frame=11)
    kit.key(cube, "location", {1: (0, 0, 0), 11: (2, 0, 0)})
    kit.key(scene, "velora.time_scale", {1: 1, 5: 0.25})
    assert kit.position(cube, 21)[0] == pytest.approx(4, rel=1e-4)


def test_a_driver_on_the_speed_is_reported_and_not_fed_back(scene):
    cube = kit.box(initial_velocity=(1, 0, 0))
    scene.driver_add("velora.time_scale").driver.expression = "frame / 10"
    assert kit.position(cube, 25)[0] == pytest.approx(1, abs=1e-4)
    assert "Speed has a driver" in scene.velora.problems[0].cause


@pytest.mark.parametrize("keyed", ["Floor", "Box"])
def test_keyed_friction_lets_a_resting_body_slide(scene, keyed):
    scene.gravity = (2, 0, -9.81)
    kit.floor()
    cube = kit.box(location=(0, 0, 0.5))
    kit.key(scene.objects[keyed], "velora.friction", {48.95: 0.5, 49: 0})
    assert kit.position(cube, 49)[0] == pytest.approx(0, abs=1e-3)
    assert kit.position(cube, 73)[0] == pytest.approx(1, abs=0.01)


def test_a_level_has_the_friction_of_the_first_frame(tmp_path):
    kit.key(kit.box(), "velora.friction", {1: 0.25, 9: 1})
    kit.go(9)
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    assert load_world(tmp_path / "level.json").colliders[0].friction == 0.25


def test_a_body_goes_back_to_its_animation_without_a_jerk():
    kit.floor().location.z = -9
    cube = kit.box(use_release=True, release_frame=5, initial_spin=(2, 0, 1))
    kit.key(cube, "location", {1: (0, 0, 0), 61: (6, 0, 0)})
    cues = cube.velora.direction
    cues.use_return, cues.return_frame, cues.return_duration = True, 17, 24
    assert kit.position(cube, 17) == pytest.approx((1.6, 0, -9.81 / 8), abs=0.01)
    before, at, after = (kit.position(cube, frame)[2] for frame in (16.8, 17, 17.2))
    assert after - at == pytest.approx(at - before, rel=0.02)
    for frame in (41, 50):
        assert kit.position(cube, frame) == pytest.approx(((frame - 1) / 10, 0, 0), abs=1e-5)
        assert kit.matrix(cube)[:3, :3] == pytest.approx(np.eye(3), abs=1e-5)
    assert not kit.problems_of("Box")
    cues.return_frame = 3
    assert "does not return" in kit.problems_of("Box")[0].cause


@pytest.mark.parametrize("strength", [0.1, 0.4, 1])
def test_a_follower_hangs_below_its_animation_as_on_a_spring(strength):
    cube = kit.box(size=(1, 0.5, 0.2))
    cube.velora.direction.follow_strength = strength
    kit.key(cube, "location", {1: (0, 0, 0), 73: (3, 0, 0)})
    kit.key(cube, "rotation_euler", {1: (0, 0, 0), 73: (0, 0, 3)})
    sag = 9.81 / (60 * strength) ** 2
    assert kit.position(cube, 61) == pytest.approx((2.5, 0, -sag), abs=2e-4)
    assert math.atan2(*kit.matrix(cube)[1::-1, 0]) == pytest.approx(2.5, abs=1e-3)
    assert not kit.problems_of("Box")


def test_a_follower_stops_at_a_wall_and_drops_when_its_strength_is_keyed_away():
    kit.box("Wall", (2, 0, 0), (1, 9, 90), "STATIC", friction=0)
    cube = kit.box()
    kit.key(cube, "location", {1: (0, 0, 0), 13: (2, 0, 0)})
    kit.key(cube, "velora.direction.follow_strength", {48.95: 0.3, 49: 0})
    assert kit.position(cube, 49)[0] == pytest.approx(1, abs=0.01)
    assert kit.position(cube, 73)[2] == pytest.approx(-4.905 - 0.03, abs=0.02)


def waiting(name, location, trigger, when="TOUCHED", **settings):
    cube = kit.box(name, location, **settings)
    cube.velora.direction.wake_trigger, cube.velora.direction.wake_when = trigger, when
    return cube


def test_a_moving_volume_wakes_touching_bodies_one_by_one():
    sweep = kit.box("Sweep", type="TRIGGER")
    kit.key(sweep, "location", {1: (-2, 0, 0), 73: (1, 0, 0)})
    cubes = [waiting("Box", (x, 0, 0), sweep, friction=0) for x in (0, 1.01)]
    assert kit.position(cubes[0], 24)[2] == 0
    assert kit.position(cubes[0], 49)[2] == pytest.approx(-4.905, abs=0.17)
    assert kit.position(cubes[1], 48)[2] == 0
    assert kit.position(cubes[1], 73)[2] < -4


def test_an_added_trigger_holds_the_selection_until_it_is_moved_through_it(scene):
    lower, upper, floor = kit.box(location=(5, 0, 3)), kit.box(location=(5, 0, 6)), kit.floor()
    select(lower, upper, floor)
    scene.cursor.location = (5, 0, 1)
    bpy.ops.velora.add_trigger()
    (trigger,) = bpy.context.selected_objects
    assert (trigger.velora.type, trigger.hide_render) == ("TRIGGER", True)
    kit.key(trigger, "location", {1: (5, 0, 1), 10: (5, 0, 3)})
    assert [kit.position(obj, 48)[2] for obj in (lower, upper)] == pytest.approx([0.5, 6], abs=1e-3)
    with pytest.raises(RuntimeError, match="Select the dynamic bodies"):
        bpy.ops.velora.add_trigger()


def test_a_body_that_starts_in_its_trigger_wakes_at_once():
    cube = waiting("Box", (0, 0, 0), kit.box("Zone", size=3, type="TRIGGER"))
    assert kit.position(cube, 25)[2] == pytest.approx(-4.905, abs=0.1)


def test_a_trap_springs_when_another_body_enters_it():
    wire = kit.box("Wire", (0, 0, 0), type="TRIGGER")
    kit.box("Post", (0, 0.6, 0), (0.1, 0.5, 1), "STATIC")
    kit.box("Walker", (-1.55, 0, 0), 0.1, gravity_scale=0, initial_velocity=(1, 0, 0))
    dart = waiting("Dart", (5, 0, 0), wire, "ENTERED", gravity_scale=0, initial_velocity=(0, 2, 0))
    assert kit.position(dart, 24)[1] == 0
    assert kit.position(dart, 49)[1] == pytest.approx(2, abs=0.04)
    wire.velora.type = "NONE"
    assert "no Trigger" in kit.problems_of("Dart")[0].cause


def directed_scene(scene):
    scene.frame_end = 20
    cube, wind = kit.tumbler(use_mass=True), field("WIND", strength=3)
    zone = kit.box("Zone", (0, 0, 3), 2, "TRIGGER")
    cube.velora.direction.wake_trigger = zone
    kit.key(wind, "field.flow", {1: 0, 20: 1})
    kit.key(scene, "gravity", {1: (0, 0, -1), 20: (0, 0, -9)})
    kit.key(scene, "velora.time_scale", {1: 1, 20: 0.5})
    kit.key(cube, "velora.friction", {1: 0.1, 20: 0.9})
    kit.key(cube, "velora.direction.field_weight", {1: 1, 20: 2})
    return cube, wind, zone


EDITS = {
    "strength": lambda cube, wind, zone: setattr(wind.field, "strength", 9),
    "field key": lambda cube, wind, zone: kit.key(wind, "field.flow", {10: 3}),
    "field turned": lambda cube, wind, zone: setattr(wind, "rotation_euler", (1, 0, 0)),
    "field deleted": lambda cube, wind, zone: bpy.data.objects.remove(wind),
    "field added": lambda cube, wind, zone: field("FORCE", strength=5),
    "gravity key": lambda *_: kit.key(bpy.context.scene, "gravity", {10: (3, 0, 0)}),
    "speed key": lambda *_: kit.key(bpy.context.scene, "velora.time_scale", {10: 0.1}),
    "field scale": lambda *_: setattr(bpy.context.scene.velora, "field_scale", 3),
    "follow": lambda cube, *_: setattr(cube.velora.direction, "follow_strength", 0.2),
    "wake when": lambda cube, *_: setattr(cube.velora.direction, "wake_when", "ENTERED"),
    "no trigger": lambda cube, *_: setattr(cube.velora.direction, "wake_trigger", None),
    "trigger moved": lambda cube, wind, zone: setattr(zone, "location", (9, 9, 9)),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("is_baked", [False, True])
def test_an_edit_reaches_the_preview_and_outdates_the_bake(scene, edit, is_baked):
    cube, *others = directed_scene(scene)
    if is_baked:
        bpy.ops.velora.bake()
    before = kit.position(cube, 18)
    assert not scene.velora.is_bake_stale
    EDITS[edit](cube, *others)
    assert scene.velora.is_bake_stale == is_baked
    assert (np.abs(kit.position(cube, 18) - before).max() > 1e-3) != is_baked


def test_a_directed_pose_depends_only_on_the_time(scene):
    directed_scene(scene)
    played = kit.matrices(range(1, 21), ["Tumbler"])
    for start in (20, 7):
        kit.go(start)
        bpy.ops.velora.refresh()
        assert np.array_equal(kit.matrices(range(20, 0, -1), ["Tumbler"])[::-1], played)
    bpy.ops.velora.bake()
    assert kit.matrices(range(1, 21), ["Tumbler"]) == pytest.approx(played, abs=1e-5)
    assert not scene.velora.is_bake_stale


@pytest.mark.parametrize("mass", [0.5, 1000])
def test_following_a_rotation_does_not_depend_on_a_keyed_mass(mass):
    boxes = [kit.box(name, (x, 0, 3), use_mass=True, mass=20) for name, x in (("A", 0), ("B", 5))]
    for box in boxes:
        box.velora.direction.follow_strength = 1
        kit.key(box, "rotation_euler", {1: (0, 0, 0), 20: (0, 0, 0), 30: (0, 0, 1)})
    kit.key(boxes[0], "velora.mass", {1: 20, 10: mass})
    for frame in (22, 31, 40):
        kit.go(frame)
        assert np.allclose(kit.matrix(boxes[0])[:3, :3], kit.matrix(boxes[1])[:3, :3], atol=1e-4)
