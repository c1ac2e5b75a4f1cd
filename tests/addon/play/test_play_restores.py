"""However play ends, the scene is as it was."""

import bpy
import pytest

import velora_addon
from velora_addon._model.problems import RefusedError
from velora_addon._play.walking import WalkingGame

from ..support import kit
from ..support.playing import crate, hero, hold, platform, snapshot, start


@pytest.fixture
def level(scene):
    """In the middle of the preview, with deltas of the user's and an edit that has no key yet."""
    scene.frame_end, scene.velora.play.view = 48, "THIRD"
    kit.floor("NONE")
    hero().delta_rotation_euler.z = 0.01
    crate().delta_location.x = 0.125
    kit.tumbler(location=(5, 5, 3))
    kit.box("Gate", (0, 3, 1), 2, "TRIGGER")
    lift = platform({1: (-8, 0, 0), 49: (-8, 0, 4)})
    kit.go(10.5)
    lift.location.y = 0.75
    return snapshot()


@pytest.fixture
def run(level):
    run = start()
    hold(run, 1, forward=1)
    assert snapshot() != level
    return run


def test_stopping(level, run):
    run.stop()
    assert snapshot() == level
    assert kit.position(bpy.data.objects["Tumbler"], 1) == pytest.approx((5, 5, 3))


def test_play_starts_at_the_first_frame_whatever_the_timeline_shows(level):
    start()
    assert kit.position(bpy.data.objects["Tumbler"]) == pytest.approx((5, 5, 3))
    assert kit.position(bpy.data.objects["Platform"]) == pytest.approx((-8, 0, 0))


def test_an_exception(level, run, monkeypatch):
    monkeypatch.setattr(WalkingGame, "advance", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        hold(run, 1)
    assert (snapshot(), run.is_running) == (level, False)


def test_saving_stops_play_and_keeps_it_out_of_the_file(level, run, tmp_path):
    kit.save(tmp_path / "level.blend")
    assert (snapshot(), run.summary) == (level, "Play stopped because the file was saved.")
    with kit.addon_absent():
        assert kit.reopen(tmp_path / "level.blend").frame_current == 10
        assert bpy.data.objects["Crate"].delta_location[:] == (0.125, 0, 0)
        assert bpy.data.objects["Gate"].delta_location[:] == (0, 0, 0)


def test_loading_a_file(run):
    bpy.ops.wm.read_homefile(use_empty=True)
    assert not run.is_running
    assert kit.position(kit.box(), 25)[2] == pytest.approx(-4.905, abs=0.012)


def test_an_undo_step_made_in_the_middle_of_play_keeps_no_pose(run):
    bpy.ops.ed.undo_push()
    bpy.data.objects["Hero"].velora.character.speed = 9
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert not run.is_running
    kit.go(1)
    objects = bpy.data.objects
    assert objects["Hero"].velora.character.speed == 4
    assert [objects[name].delta_location[:] for name in ("Hero", "Gate")] == [(0, 0, 0)] * 2
    assert objects["Crate"].delta_location[:] == (0.125, 0, 0)


def test_turning_the_addon_off(level, run):
    velora_addon.unregister()
    assert not run.is_running
    assert bpy.context.scene.frame_current_final == 10.5
    assert kit.channels(bpy.data.objects["Hero"]) == level[0]["Hero"][0]


def test_a_render(run, tmp_path):
    kit.set_up_render(4)
    bpy.ops.render.render()
    assert "a render began" in run.summary
    assert bpy.data.objects["Gate"].delta_location[:] == (0, 0, 0)


def test_deleting_a_prop_is_survived_and_deleting_the_player_ends_play(run):
    for name in ("Crate", "Gate", "Platform"):
        bpy.data.objects[name].select_set(True)
    bpy.ops.object.delete()
    bpy.data.objects["Hero"].name = "Renamed"
    hold(run, 0.1)
    assert run.is_running
    bpy.data.objects.remove(bpy.data.objects["Renamed"])
    hold(run, 1 / 60)
    assert "the player was deleted" in run.summary
    assert bpy.context.scene.frame_current_final == 10.5


def test_a_second_play_and_a_bake_are_refused_meanwhile(level, run):
    with pytest.raises(RefusedError, match="Play mode is running"):
        start()
    for operator in (bpy.ops.velora.bake, bpy.ops.velora.clear_bake):
        with pytest.raises(RuntimeError, match="Play mode is running"):
            operator()
    assert bpy.context.scene.velora.problems is not None
    run.stop()
    assert snapshot() == level


def test_a_baked_scene_is_live_in_play_and_baked_afterwards(scene):
    scene.frame_end = 48
    kit.floor()
    box = crate(location=(0, 2, 0.6))
    bpy.ops.velora.bake()
    kit.go(20)
    before = snapshot()
    run = start()
    hold(run, 1.5, forward=1)
    assert kit.position(box)[1] > 3
    run.stop()
    assert snapshot() == before
    assert scene.velora.is_baked
    assert not scene.velora.is_bake_stale
