"""Triggers that act, objects that are not solid, carrying, and scripts in play mode."""

import json
import math

import bpy
import numpy as np
import pytest

from velora_addon import scripting
from velora_addon._model.problems import RefusedError
from velora_addon._play.controls import Controls
from velora_core import BoxCollider, RigidBody, load_world

from ..support import example_level, kit, playing


def trigger(name="Trigger", location=(0, 3, 1), size=1.0, **settings):
    obj = kit.box(name, location, size, "TRIGGER")
    for setting, value in settings.items():
        setattr(obj.velora.trigger, setting, value)
    return obj


def hinged_door():
    """An untyped door and a handle that is not solid, under an empty that is keyed late."""
    pivot = kit.empty("Pivot", (-1, 6, 0))
    kit.key(pivot, "rotation_euler", {100: (0, 0, 0), 124: (0, 0, math.pi / 2)})
    door = kit.add("Door", kit.box_mesh((2, 0.1, 2), (1, 0, 1)), type="NONE")
    handle = kit.box("Handle", (1.8, -0.1, 1), 0.1, "NONE", is_solid=False)
    door.parent = handle.parent = pivot
    kit.go(1)
    return pivot, door, handle


def follow_route(run):
    for leg in example_level.ROUTE:
        for _ in range(600):
            if example_level.has_passed(playing.feet(run), leg):
                break
            playing.tap(run, **example_level.INPUTS[leg[0]])
        assert example_level.has_passed(playing.feet(run), leg), leg


def test_the_example_level_is_completed_and_left_as_it_was():
    example_level.build()
    before = playing.snapshot()
    run = playing.start()
    assert run.game.problems == []
    follow_route(run)
    assert run.game.score() == [("Collected", "6 of 6")]
    assert run.game.respawns == 0
    assert kit.position(bpy.data.objects["Key Shaft"])[2] < -1000
    assert kit.position(bpy.data.objects["Lift Sensor"])[2] < -1000
    run.stop()
    assert playing.snapshot() == before


def test_the_examples_door_stays_shut_without_the_key():
    example_level.build()
    run = playing.start()
    playing.hold(run, 7, forward=1)
    assert playing.feet(run)[1] == pytest.approx(17.55, abs=0.01)
    assert kit.position(bpy.data.objects["Door"])[0] == pytest.approx(0, abs=1e-5)
    run.stop()


def test_a_door_on_a_pivot_waits_and_then_opens_at_once_with_its_children():
    kit.floor()
    pivot, _, handle = hinged_door()
    trigger(target=pivot)
    run = playing.start((0, 0, 0))
    playing.hold(run, 5)  # past the frames of its keys
    assert kit.position(handle) == pytest.approx((0.8, 5.9, 1), abs=1e-4)
    playing.hold(run, 3, forward=1)
    assert playing.feet(run)[1] > 10
    assert kit.position(handle) == pytest.approx((-0.9, 7.8, 1), abs=1e-4)
    run.stop()


def test_a_recording_opens_the_door_and_takes_the_coin_without_the_addon():
    kit.floor()
    pivot, _, handle = hinged_door()
    coin = trigger(target=pivot, is_collectible=True)
    run = playing.start((0, 0, 0), record=True)
    playing.hold(run, 2.5, forward=1)
    run.stop()
    with kit.addon_absent():
        assert kit.position(coin, 5) == pytest.approx((0, 3, 1))
        assert kit.position(coin, 50)[2] < -1000
        assert kit.position(handle, 50) == pytest.approx((-0.9, 7.8, 1), abs=1e-3)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 2, 1)])
@pytest.mark.parametrize("meters", [1, 0.01])
def test_a_launch_follows_the_triggers_z_axis_in_play_and_in_a_level(
    scene, tmp_path, meters, scale
):
    scene.unit_settings.scale_length, scene.gravity = meters, (0, 0, -10 / meters)
    kit.floor()
    playing.hero()
    pad = trigger(location=(0, 0, 0), size=1 / meters, launch_speed=10)
    pad.rotation_euler.x, pad.scale = -math.asin(0.6), scale
    run = playing.start()
    top = playing.hold(run, 1)[:, 2].max()
    run.stop()
    assert top * meters == pytest.approx(3.2, rel=0.01)
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    world = load_world(tmp_path / "level.json")
    world.step_once()
    assert np.multiply(world.characters[0].velocity, meters) == pytest.approx((0, 8, -6), abs=1e-3)


def test_a_fall_and_the_respawn_key_return_to_the_last_checkpoint():
    kit.box("Ledge", (0, 0, -5), 10, "NONE")
    trigger(is_checkpoint=True)
    run = playing.start((0, 0, 0))
    playing.hold(run, 1.6, forward=1)
    playing.hold(run, 3)
    assert (run.game.respawns, *playing.feet(run)) == pytest.approx((1, 0, 3, 0), abs=0.001)
    playing.hold(run, 0.5, right=1)
    playing.tap(run, respawn=True)
    assert playing.feet(run) == pytest.approx((0, 3, 0), abs=0.001)
    run.stop()


def test_a_level_holds_the_actions_under_ids_and_the_sidecar_follows_their_edits(scene, tmp_path):
    kit.floor()
    playing.hero()
    pivot, _, _ = hinged_door()
    coins = [trigger(f"Coin {n}", (n, 1.5, 1), is_collectible=True) for n in range(3)]
    plate = trigger("Plate", target=pivot, requires=coins[1])
    scene.velora.is_game_level = True
    kit.save(tmp_path / "level.blend")
    pivot.name, plate.velora.trigger.requires = "Renamed", coins[0]
    bpy.context.view_layer.update()
    kit.save(tmp_path / "level.blend")
    bpy.ops.velora.export_world(filepath=str(tmp_path / "whole.json"))
    saved, whole = (
        json.loads((tmp_path / n).read_text()) for n in ("level.velora.json", "whole.json")
    )
    assert saved["bodies"] == whole["bodies"]
    assert "markers" not in whole
    world = load_world(tmp_path / "level.velora.json")
    assert {each.target.id for each in world.body("Plate").behaviors} == {"Pivot", "Door"}
    world.characters[0].set_intent_from_yaw(1, 0, 0)
    for _ in range(400):
        world.step_once()
    assert world.characters[0].position.z < -10
    assert [world.body(coin.name).collider.enabled for coin in coins] == [False, True, True]


def test_a_level_imports_with_its_actions(scene, tmp_path):
    example_level.build()
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.velora.import_world(filepath=str(tmp_path / "level.json"))
    run = playing.start()
    follow_route(run)
    assert run.game.score() == [("Collected", "6 of 6")]
    run.stop()


def test_on_the_timeline_a_pad_launches_a_ball_and_a_door_follows_its_keys():
    pivot, _, handle = hinged_door()
    ball = kit.ball("Ball", (0, 3, 2), 0.2)
    trigger(launch_speed=10, reacts_to_bodies=True, target=pivot)
    assert kit.position(ball, 30)[2] > 5
    assert kit.position(handle, 90) == pytest.approx((0.8, 5.9, 1), abs=1e-4)
    assert "only while walking" in kit.problems_of("Trigger")[0].cause


def test_a_target_that_cannot_move_and_a_key_that_is_no_trigger_are_named():
    floor = kit.floor()
    key = trigger("Key", (5, 0, 1))
    trigger(target=floor, requires=key)
    key.velora.type = "STATIC"
    run = playing.start((0, 0, 0))
    causes = " ".join(problem.cause for problem in run.game.problems)
    run.stop()
    assert "nothing to play" in causes
    assert 'does not wait for "Key"' in causes


@pytest.mark.parametrize("type", ["NONE", "STATIC", "KINEMATIC"])
def test_an_object_that_is_not_solid_lets_the_player_and_bodies_through(type):
    kit.floor()
    kit.box("Bush", (0, 3, 1), 2, type, is_solid=False)
    ball = kit.ball("Ball", (0.8, 3, 4), 0.1)
    assert kit.position(ball, 60)[2] == pytest.approx(0.1, abs=0.01)
    run = playing.start((0, 0, 0))
    assert playing.hold(run, 2, forward=1)[-1, 1] > 7
    run.stop()


def test_the_player_picks_up_a_crate_and_throws_it():
    kit.floor()
    crate = kit.box("Crate", (0, 1.5, 0.2), 0.4, use_mass=True, mass=10)
    run = playing.start((0, 0, 0))
    playing.tap(run, take=True)
    playing.hold(run, 1, right=1)
    assert ("Carrying", "Crate") in run.game.readouts()
    assert kit.position(crate)[0] > 3.5
    playing.tap(run, throw=True, tilt=0.5)
    playing.hold(run, 1)
    assert kit.position(crate)[1] > 5
    run.stop()


def test_a_new_character_has_a_persons_strength_and_a_stored_one_keeps_its_own():
    kit.floor()
    block = kit.box("Block", (0, 2, 0.5))
    hero = playing.hero()
    for is_pushed in (False, True):
        run = playing.start()
        playing.hold(run, 1, forward=1)
        assert (kit.position(block)[1] > 2.01) == is_pushed
        run.stop()
        hero.velora.character.property_unset("use_push_limit")  # as 0.2.0 stored it


def test_a_trackpad_zooms():
    kit.floor()
    bpy.context.scene.velora.play.view = "THIRD"
    run, controls = playing.start((0, 0, 0)), Controls({})
    for _ in range(10):
        controls.scroll(3)
    run.tick(1 / 60, controls.take())
    assert run.game.camera.boom == pytest.approx(4 * 1.15**1.5)
    run.stop()


@pytest.fixture
def set_up():
    added = []
    yield lambda function: added.append(scripting.add_setup(function))
    for function in added:
        scripting.remove_setup(function)


def test_scripts_set_up_the_game_and_hear_its_events(set_up):
    kit.floor()
    playing.hero()
    heard = []

    def listen(world):
        world.add(RigidBody(position=(0, 3, 1), static=True, collider=BoxCollider(trigger=True)))
        world.on("trigger_enter", lambda event: heard.append(event.body.name))

    set_up(listen)
    run = playing.start()
    playing.hold(run, 1.5, forward=1)
    run.stop()
    assert heard == ["Hero"]


def test_a_scripts_fault_stops_play_and_names_its_line(set_up):
    kit.floor()
    before = playing.snapshot()
    set_up(lambda world: [each.signals.on_jump.connect(lambda: 1 / 0) for each in world.characters])
    run = playing.start((0, 0, 0))
    playing.hold(run, 0.1)
    playing.tap(run, jump=True)
    assert not run.is_running
    assert "ZeroDivisionError" in run.summary
    assert __file__ in run.summary
    assert playing.snapshot() == before
    set_up(lambda world: world.remove(world.bodies[0]))
    with pytest.raises(RefusedError, match="was removed from the world"):
        playing.start()
