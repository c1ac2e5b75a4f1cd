"""A recorded run is a bake that shows what was played."""

import math

import bpy
import numpy as np
import pytest

from velora_addon._model import spatial
from velora_addon._model.problems import RefusedError
from velora_addon._play.controls import PlayerInput

from ..support import kit
from ..support.playing import crate, feet, hero, hold, platform, snapshot, start


def record(frames, names, **intent):
    """Play, and note at each frame the matrices of these objects and the camera's pose."""
    run = start(record=True)
    # A step further, since what is drawn is one step behind.
    run.tick(run.game.clock.step_seconds, PlayerInput(**intent))
    seen, views = [], []
    for _ in range(frames):
        run.tick(1 / 24, PlayerInput(**intent))
        seen.append([kit.matrix(bpy.data.objects[name]) for name in names])
        views.append(run.camera_pose)
    run.stop()
    return run, np.array(seen), np.array(views)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_the_keys_show_the_run_without_the_addon(scene, mode):
    scene.velora.play.view = "THIRD"
    kit.floor()
    hero().rotation_mode = mode
    crate()
    resting = crate("Resting", (8, 8, 0.5))
    run, seen, views = record(48, ["Hero", "Crate"], forward=1, right=0.05)
    assert run.summary == "Recorded up to frame 49."
    assert seen[-1, 1, 1, 3] > 3
    assert resting.animation_data is None
    with kit.addon_absent():
        assert kit.matrices(range(2, 50), ["Hero", "Crate"]) == pytest.approx(seen, abs=1e-3)
        cameras = kit.matrices(range(2, 50), [scene.camera.name])[:, 0]
    assert cameras[:, :3, 3] == pytest.approx(views[:, :3], abs=1e-3)
    assert cameras[:, :3, :3] == pytest.approx(spatial.to_matrix(views[:, 3:]), abs=1e-3)
    assert scene.camera.data.angle == pytest.approx(math.pi / 2)


def test_in_first_person_the_model_is_recorded_where_it_walked():
    kit.floor()
    player = hero()
    run = start(record=True)
    hold(run, 1, forward=1)
    run.stop()
    assert kit.position(player, 25) == pytest.approx(feet(run), abs=1e-3)


def test_without_a_character_an_empty_stands_in_and_is_used_again(scene):
    kit.floor("NONE")
    own = scene.camera = kit.add("Mine", bpy.data.cameras.new("Mine"), type="NONE")
    for intent in ({"forward": 1}, {"right": 1}):
        run = start(at=(1, 2, 0), record=True)
        hold(run, 1, **intent)
        run.stop()
        assert kit.position(bpy.data.objects["Velora Player"], 25) == pytest.approx(
            feet(run), abs=1e-3
        )
    assert sorted(scene.objects.keys()) == ["Floor", "Mine", "Velora Camera", "Velora Player"]
    assert scene.camera == own


def test_the_users_animation_is_kept_and_clear_bake_returns_to_it(scene):
    scene.velora.play.view = "THIRD"
    kit.floor()
    player = hero()
    kit.key(player, "location", {1: (0, 0, 0), 25: (-5, 0, 0)})
    kit.key(player, "delta_rotation_euler", {1: (0, 0, 0), 25: (0, 0, 1)})
    action = player.animation_data.action
    before = kit.matrices(range(1, 26), ["Hero"])
    _, seen, _ = record(24, ["Hero"], forward=1)
    assert seen[-1, 0, :3, 3] == pytest.approx((0, 3.8, 0), abs=0.25)
    assert kit.matrices(range(2, 26), ["Hero"]) == pytest.approx(seen, abs=1e-3)
    bpy.ops.velora.clear_bake()
    assert player.animation_data.action == action
    assert kit.matrices(range(1, 26), ["Hero"]) == pytest.approx(before)


def test_a_platform_that_looped_is_recorded_past_the_scenes_end(scene):
    scene.frame_end = 24
    ferry = platform({1: (0, 0, 0), 13: (1, 0, 0), 25: (0, 0, 0)})
    run, seen, _ = record(40, ["Platform"])
    assert "The scene ends at 24" in run.summary
    assert kit.matrices(range(2, 42), ["Platform"]) == pytest.approx(seen, abs=1e-3)

    # The next play shows it where it collides, and not where the recording has it.
    scene.frame_end = 100
    run = start()
    hold(run, 1.5)
    assert kit.position(ferry)[0] == pytest.approx(0, abs=1e-3)


def test_so_is_one_that_follows_a_path(scene):
    scene.frame_end = 24
    bpy.ops.curve.primitive_bezier_circle_add(radius=1)
    circle, ferry = bpy.context.object, kit.box("Ferry", (0, 0, -0.5), (6, 6, 1), "NONE")
    follow = ferry.constraints.new("FOLLOW_PATH")
    follow.target, follow.use_fixed_location, follow.use_curve_follow = circle, True, True
    kit.key(ferry, f"{follow.path_from_id()}.offset_factor", {1: 0, 25: 0.25})
    _, seen, _ = record(40, ["Ferry"])
    assert kit.matrices(range(26, 42), ["Ferry"]) == pytest.approx(seen[24:], abs=1e-3)


def test_a_platform_within_the_range_needs_no_keys():
    ferry = platform({1: (0, 0, 0), 25: (1, 0, 0)})
    record(12, [])
    assert not ferry.animation_data.nla_tracks


def test_a_recording_is_never_called_out_of_date(scene):
    kit.floor()
    box = crate()
    record(6, [])
    box.location.x = 5
    assert scene.velora.is_baked
    assert not scene.velora.is_bake_stale
    bpy.ops.velora.bake()
    box.location.x = 6
    assert scene.velora.is_bake_stale


def test_a_dropped_recording_changes_nothing():
    kit.floor()
    crate()
    before = snapshot()
    run = start(record=True)
    hold(run, 1, forward=1)
    run.stop(keep_recording=False)
    assert (snapshot(), run.summary) == (before, "Nothing was recorded.")


def test_saving_in_the_middle_keeps_the_recording(tmp_path):
    kit.floor()
    hero()
    run = start(record=True)
    hold(run, 1, forward=1)
    kit.save(tmp_path / "run.blend")
    kit.reopen(tmp_path / "run.blend")
    assert kit.position(bpy.data.objects["Hero"], 25) == pytest.approx(feet(run), abs=1e-3)


def test_what_would_lose_the_keys_is_refused_before_the_run():
    kit.floor()
    hero().animation_data_create().nla_tracks.new().is_solo = True
    with pytest.raises(RefusedError, match='"Hero" has a solo NLA track'):
        start(record=True)
    assert start().is_running
