"""Walking a scene: where it starts, how it moves, and what the world does meanwhile."""

import math
import re

import bpy
import numpy as np
import pytest

from velora_addon._model.problems import RefusedError
from velora_addon._play.controls import Controls, PlayerInput
from velora_addon._settings.preferences import bound_keys
from velora_core import load_world

from ..support import kit, marks
from ..support.playing import crate, feet, hero, hold, platform, start, tap


def test_a_level_with_no_settings_is_walked_from_the_cursor():
    level = kit.floor("NONE")
    wall = kit.box("Wall", (3, 5.5, 1), (4, 1, 2), "NONE")
    run = start(at=(3, 1, 0))
    hold(run, 2, forward=1)
    assert feet(run) == pytest.approx((3, 4.7, 0), abs=0.03)
    assert not any(obj.is_property_set("velora", ghost=False) for obj in (level, wall))


def test_a_level_built_from_collection_instances_is_walked_and_exported(scene, tmp_path):
    wall, room = bpy.data.collections.new("Wall"), bpy.data.collections.new("Room")
    wall.instance_offset = (10, 0, 0)

    def place(obj, home=None, shows=None):
        if shows:
            obj.instance_type, obj.instance_collection = "COLLECTION", shows
        if home:
            scene.collection.objects.unlink(obj)
            home.objects.link(obj)
        return obj

    slab = place(kit.box("Slab", (10, 0, 0), (1, 1, 9), "NONE"), wall)
    slab.modifiers.new("Row", "ARRAY").count = 4
    place(kit.floor("NONE"), room)
    place(kit.box("Helper", (0, 1, 1), type="NONE"), room).hide_render = True
    place(kit.empty("Far Wall", (-3, 2, 0)), room, wall)
    place(kit.empty("Level", (0, 0, -1)), shows=room).scale = (2, 2, 2)
    place(kit.empty("Nothing Solid"), shows=bpy.data.collections.new("Lamps"))
    run = start()
    hold(run, 2, forward=1)
    run.stop()
    assert feet(run) == pytest.approx((0, 2.7, -1), abs=0.03)
    assert run.game.problems == []

    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    hit = load_world(tmp_path / "level.json").raycast_first((0, 1, 0), (0, 0, -1))
    assert (hit.body.name, hit.distance) == ("Level", pytest.approx(3))

    slab.velora.type = "DYNAMIC"
    assert "only fixed scenery" in start().game.problems[0].cause


@pytest.mark.parametrize("rate", [5, 24, 60, 240])
def test_the_viewports_rate_does_not_change_the_walk(rate):
    kit.floor()
    run = start()
    first = hold(run, 1, rate, forward=1)[-1]
    assert hold(run, 1, rate, forward=1)[-1] - first == pytest.approx((0, 4, 0), abs=1e-3)
    assert run.game.world.step_count == 240


def test_poses_are_drawn_between_steps(scene):
    scene.velora.step_rate, scene.velora.play.view = 24, "THIRD"
    kit.floor()
    player = hero()
    run = start()
    hold(run, 1, forward=1)
    drawn = []
    for _ in range(12):
        run.tick(0.007, PlayerInput(forward=1))
        drawn.append((kit.position(player)[1], run.camera_pose[1]))
    assert np.diff(drawn, axis=0) == pytest.approx(4 * 0.007, abs=1e-4)


def test_a_world_too_heavy_for_real_time_slows_down():
    kit.floor()
    run = start()
    run.tick(60, PlayerInput())
    assert run.game.world.time == pytest.approx(0.25)
    run.tick(0.2, PlayerInput(turn=1), budget=-1)
    assert (run.game.world.step_count, run.game.camera.yaw) == (31, pytest.approx(1))


def test_sprinting_crouching_and_turning():
    kit.floor()
    run = start()
    hold(run, 0.5, forward=1, sprint=True)
    assert run.game.stats.speed == pytest.approx(7, rel=0.01)
    tap(run, turn=math.pi / 2)
    way = hold(run, 1, forward=1, crouch=True)
    assert way[-1] - way[-31] == pytest.approx((-1, 0, 0), abs=0.01)
    assert run.camera_pose[2] == pytest.approx(1.05, abs=0.03)


def test_the_figures_measure_a_jump_and_a_slope():
    kit.floor().rotation_euler.y = math.radians(20)
    run = start()
    hold(run, 0.5, forward=1)
    tap(run, forward=1, jump=True)
    hold(run, 0.2, forward=1)
    assert dict(run.game.stats.rows())["Ground"] == "In the air"
    hold(run, 1.2, forward=1)
    jump, rows = run.game.stats.last_jump, dict(run.game.stats.rows())
    assert (jump.height, jump.distance) == pytest.approx((25 / 19.62, 40 / 9.81), rel=0.03)
    assert (rows["Speed"], rows["Ground"], rows["Slope"]) == ("4.0 m/s", "On Floor", "20°")


def test_tuning_applies_in_the_middle_of_play(scene):
    kit.floor()
    settings = hero().velora.character
    run = start()
    settings.speed, settings.height, scene.velora.play.view = 2, 0.4, "THIRD"
    hold(run, 1, forward=1)
    assert run.game.stats.speed == pytest.approx(2, rel=0.01)
    assert (run.game.player.radius, run.game.player.height) == pytest.approx((0.2, 0.4))
    settings.height, settings.radius, settings.speed = 3, 1, math.nan
    hold(run, 0.2, forward=1)
    settings.speed = 3
    hold(run, 1, forward=1)
    assert (run.game.player.radius, run.game.stats.speed) == pytest.approx((1, 3), rel=0.01)
    assert run.game.is_third_person


@pytest.mark.parametrize(("unit", "gravity"), [(0.01, 9.81), (0.01, 981), (10, 9.81), (1, 0)])
def test_a_character_is_the_same_in_metres_at_any_unit_scale(scene, unit, gravity):
    scene.unit_settings.scale_length, scene.gravity.z = unit, -gravity
    kit.floor().scale = [1 / unit] * 3
    run = start()
    hold(run, 0.5, forward=1)
    assert run.camera_pose[2] * unit == pytest.approx(1.65, abs=0.03)
    tap(run, forward=1, jump=True)
    hold(run, 1.3, forward=1)
    jump = run.game.stats.last_jump
    assert (jump.height, jump.distance) == pytest.approx((25 / 19.62, 40 / 9.81), rel=0.03)
    assert any("as on Earth" in each.cause for each in run.game.problems) == (gravity != 981)


def test_a_crate_is_pushed_and_shown_where_it_is():
    kit.floor()
    box = crate()
    run = start()
    hold(run, 1.5, forward=1)
    assert kit.position(box)[1] > feet(run)[1] + 0.7 > 3


@pytest.mark.parametrize("type", ["NONE", "STATIC", "KINEMATIC"])
def test_a_keyframed_platform_carries_the_player(type):
    lift = platform({1: (0, 0, 0), 49: (4, 0, 2)}, type)
    run = start()
    landed = hold(run, 0.5)[-1]
    hold(run, 1)
    assert kit.position(lift) == pytest.approx((3, 0, 1.5), abs=0.02)
    assert feet(run) - landed == pytest.approx((2, 0, 1), abs=0.002)


def test_a_turning_platform_turns_the_view():
    platform({1: (0, 0, 0), 49: (0, 0, 2)}, path="rotation_euler")
    run = start(at=(1, 0, 0))
    hold(run, 1)
    assert run.game.camera.yaw == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("loops", "x"), [(True, 2), (False, 0)])
def test_past_the_last_frame_the_animation_loops_or_stops(scene, loops, x):
    scene.frame_end, scene.velora.play.use_loop = 48, loops
    ferry = platform({1: (0, 0, 0), 25: (2, 0, 0), 49: (0, 0, 0)})
    run = start()
    slip = hold(run, 0.5)[-1, 0] - 1
    hold(run, 4.5)
    assert kit.position(ferry)[0] == pytest.approx(x, abs=0.02)
    assert feet(run)[0] - slip == pytest.approx(x, abs=0.002)


def test_a_platform_that_jumps_back_does_not_fling_the_player(scene):
    scene.frame_end = 24
    kit.floor().location.z = -0.3
    platform({1: (0, 0, 0), 25: (8, 0, 0)})
    run = start()
    way = hold(run, 1.3)
    assert np.abs(np.diff(way[:, 0])).max() < 8 / 60 + 0.01
    assert feet(run)[0] > 7


def test_a_held_body_is_released_once(scene):
    scene.frame_end = 24
    kit.floor()
    ball = kit.box("Held", (5, 0, 3), use_release=True, release_frame=13)
    run = start()
    hold(run, 0.4)
    assert kit.position(ball)[2] == pytest.approx(3)
    hold(run, 1.9)
    assert kit.position(ball)[2] == pytest.approx(0.5, abs=0.01)


def test_a_trigger_is_lit_while_the_player_is_in_it():
    kit.floor()
    kit.box("Gate", (0, 3, 1), (2, 2, 4), "TRIGGER")
    run = start()
    triggers = run.game.triggers
    seen = []
    for seconds in (0.2, 0.6, 1.2):
        hold(run, seconds, forward=1)
        seen.append((triggers.glow(triggers.all[0]), triggers.around_player()))
    assert seen == [(0, []), (1, ["Gate"]), (0, [])]


def test_the_boom_jumps_in_before_a_wall_and_eases_out(scene):
    scene.velora.play.view = "THIRD"
    kit.floor()
    kit.box("Wall", (0, -2, 3), (2, 1, 6), "NONE")
    run = start()
    tap(run)
    assert -1.5 < run.camera_pose[1] < -1.3
    tap(run, turn=math.pi)
    assert run.game.camera.distance < 2
    hold(run, 2)
    assert run.game.camera.distance == pytest.approx(4, abs=0.01)
    tap(run, tilt=1.5)
    assert 0.1 < run.camera_pose[2] < 0.2


def test_the_eye_glides_over_a_step_and_into_a_crouch():
    kit.floor()
    kit.box("Step", (0, 6, 0.15), (4, 10, 0.3), "NONE")
    run = start()
    hold(run, 0.2)
    heights = []
    for tick in range(120):
        run.tick(1 / 120, PlayerInput(forward=1, crouch=tick > 60))
        heights.append(run.camera_pose[2])
    assert max(heights) == pytest.approx(1.95, abs=0.04)
    assert heights[-1] == pytest.approx(1.35, abs=0.03)
    assert np.abs(np.diff(heights)).max() < 0.08


def test_the_model_turns_to_where_it_goes_and_is_out_of_the_first_persons_sight(scene):
    kit.floor()
    player = hero()
    run = start()
    assert np.linalg.norm(kit.position(player)) > 1000
    tap(run, switch_view=True)
    hold(run, 1, right=1)
    assert kit.position(player) == pytest.approx(feet(run), abs=0.04)
    assert kit.matrix(player)[:3, 1] == pytest.approx((1, 0, 0), abs=0.01)
    assert scene.velora.play.view == "FIRST"


def test_a_fall_and_a_key_both_respawn():
    kit.box("Island", (0, 0, -0.5), (2, 2, 1), "NONE")
    run = start()
    lowest = hold(run, 0.5, forward=1)[-1, 2], hold(run, 2)[:, 2].min()
    assert min(lowest) == pytest.approx(-11, abs=0.3)
    assert (run.game.respawns, *feet(run)) == pytest.approx((1, 0, 0, 0), abs=0.03)
    hold(run, 0.2, right=1, turn=0.01)
    tap(run, respawn=True)
    assert (run.game.camera.yaw, *feet(run)) == pytest.approx((0, 0, 0, 0), abs=0.03)


def test_a_long_fall_onto_an_endless_plane_is_no_fall_out_of_the_level():
    kit.floor(shape="PLANE")
    run = start(at=(100, 0, 30))
    hold(run, 3)
    assert (run.game.respawns, feet(run)[2]) == pytest.approx((0, 0), abs=0.03)


@pytest.mark.parametrize(
    ("center", "size", "expected"),
    [
        ((0, 0, 0), (2, 2, 2), (0, 0, 1)),  # Blender's default cube
        ((0, 0, 8), (9, 9, 1), (0, 0, 8.5)),  # terrain above the cursor
    ],
)
def test_a_cursor_inside_or_under_the_level_starts_on_top(center, size, expected):
    kit.box("Level", center, size, "NONE")
    run = start()
    hold(run, 1)
    assert feet(run) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("x", "bottom", "z"), [(0, -2, 5), (0.1, -2, -1), (0, -0.5, -0.5)])
def test_a_cursor_left_at_the_origin_gets_out_of_a_pillar_but_not_of_a_room(x, bottom, z):
    kit.floor().location.z = -1
    kit.box("Shell", (0, 0, (5 + bottom) / 2), (3, 3, 5 - bottom), "STATIC", shape="MESH")
    run = start(at=(x, 0, 0))
    assert hold(run, 1)[-1, 2] == pytest.approx(z, abs=0.01)


def test_a_cursor_on_a_thin_wall_starts_on_the_side_that_was_seen():
    kit.floor()
    wall = kit.floor("NONE")
    wall.rotation_euler.x = math.pi / 2
    run = start(at=(0, 0, 1))
    hold(run, 1)
    assert feet(run) == pytest.approx((0, -0.33, 0), abs=0.03)


def test_with_nothing_to_stand_on_play_is_refused(scene):
    kit.floor("NONE")
    with pytest.raises(RefusedError, match="nothing to stand on below the 3D cursor"):
        start(at=(50, 0, 0))
    with pytest.raises(RefusedError, match="not a number"):
        start(at=(math.nan, 0, 0))
    scene.velora.use_scenery = False
    hero()
    with pytest.raises(RefusedError, match=r'below "Hero".*Add Scenery'):
        start()


def test_an_edit_that_is_still_in_edit_mode_is_walked_on():
    bpy.ops.mesh.primitive_plane_add(size=10)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.translate(value=(0, 0, -1))
    run = start()
    hold(run, 1)
    run.stop()
    assert (feet(run)[2], bpy.context.mode) == (pytest.approx(-1, abs=0.03), "EDIT_MESH")


def test_without_a_window_the_operator_refuses():
    kit.floor()
    with pytest.raises(RuntimeError, match="needs a window"):
        bpy.ops.velora.play()


def test_the_default_keys_work_without_an_entry_in_the_preferences():
    controls = Controls(bound_keys())
    for key in ("W", "A", "LEFT_SHIFT", "SPACE", "C", "X"):
        controls.press(key)
    assert controls.take() == PlayerInput(1, -1, sprint=True, crouch=True, jump=True, brake=True)
    controls.press("SPACE")  # the repeat of a held key
    controls.release("A")
    assert controls.take() == PlayerInput(1, 0, sprint=True, crouch=True, brake=True)
    controls.release_all()
    assert controls.take() == PlayerInput()


def test_a_tap_between_two_ticks_counts_once_and_keys_can_be_changed():
    controls = Controls({"forward": "Z", "jump": "WHEELDOWNMOUSE"}, sensitivity=2, invert=True)
    for key in ("Z", "W", "RIGHT_ARROW", "WHEELDOWNMOUSE", "WHEELUPMOUSE"):
        controls.press(key)
    for key in ("Z", "RIGHT_ARROW"):
        controls.release(key)
    controls.move_mouse(100, 50)
    intent = controls.take()
    assert (intent.forward, intent.right, intent.jump, intent.zoom) == (1, 1, True, -1)
    assert np.degrees((intent.turn, intent.tilt)) == pytest.approx((-24, -12))
    assert controls.take() == PlayerInput()


@marks.needs_shared
@pytest.mark.parametrize(
    "name", ["avian_character_demo.glb", "ecctrl_testMap.glb", "recast_nav_test.obj"]
)
def test_other_peoples_levels_are_walked_as_they_are_imported(name, capfd):
    load = bpy.ops.wm.obj_import if name.endswith(".obj") else bpy.ops.import_scene.gltf
    try:
        load(filepath=str(kit.SHARED_SCENES / name))
    except RuntimeError as error:
        if not re.search(r"OSError: .*draco", str(error)):
            raise
        capfd.readouterr()
        pytest.skip("the level is compressed, and this bpy wheel has no Draco decoder")
    run = start()
    hold(run, 2)
    assert run.game.player.is_grounded
    ways = []
    for _ in range(4):
        tap(run, turn=math.pi / 2)
        ways.append(hold(run, 1, forward=1))
    assert np.ptp(np.concatenate(ways), axis=0).max() > 3.5
    assert not [problem for problem in run.game.problems if problem.severity != "NOTICE"]
