"""Character objects, their settings and their presets."""

import json
import math
from pathlib import Path

import bpy
import numpy as np
import pytest

import velora_core
from velora_addon._model.problems import RefusedError
from velora_addon._settings.presets import character_presets

from ..support import kit
from ..support.playing import feet, hero, hold, start


def rigged(location=(0, 0, 0)):
    """As importers leave one: an armature turned upright and scaled down, with a mesh below it."""
    rig = kit.add("Rig", bpy.data.armatures.new("Rig"), location, "CHARACTER")
    rig.rotation_euler.x, rig.scale = math.pi / 2, (0.01, 0.01, 0.01)
    skin = kit.add("Skin", kit.box_mesh((60, 170, 40), (0, 85, 0)), type="NONE")
    skin.parent = rig
    return rig, skin


@pytest.fixture
def user_presets():
    folder = Path(bpy.utils.user_resource("SCRIPTS"), "presets", "velora", "characters")
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    for path in folder.iterdir():
        path.unlink()


def test_enum_numbers_never_change_and_settings_carry_a_version(scene):
    player = kit.empty()
    for group, name, expected in (
        (player.velora.character, "forward", ["NEG_Y", "POS_Y", "NEG_X", "POS_X"]),
        (scene.velora.play, "view", ["FIRST", "THIRD"]),
    ):
        items = group.bl_rna.properties[name].enum_items
        assert [(item.value, item.identifier) for item in items] == list(enumerate(expected))
        setattr(group, name, expected[1])
        assert group.id_data.velora.stored.version == 1


@pytest.mark.parametrize("center", [(0, 0, 0), (0, 0, 0.9), (3, -2, 5)])
def test_a_model_stands_on_its_soles_wherever_its_origin_is(scene, center):
    scene.velora.play.view = "THIRD"
    kit.floor()
    player = kit.add("Hero", kit.box_mesh((0.5, 0.4, 1.8), center), (0, 0, 2), "CHARACTER")
    run = start()
    hold(run, 1.5, right=1)
    hold(run, 0.5)
    points = kit.world_points(player)
    assert (*points.mean(axis=0)[:2], points[:, 2].min()) == pytest.approx(feet(run), abs=1e-3)
    assert feet(run)[2] == pytest.approx(0, abs=0.03)


def test_a_rig_takes_its_meshes_along_and_faces_blenders_front(scene):
    scene.velora.play.view = "THIRD"
    kit.floor()
    _, skin = rigged((2, 0, 0))
    run = start()
    hold(run, 1, forward=1)
    hold(run, 0.5)
    assert feet(run) == pytest.approx((2, -4, 0), abs=0.2)
    assert kit.world_points(skin).mean(axis=0) == pytest.approx(
        np.add(feet(run), (0, 0, 0.85)), abs=1e-3
    )
    assert run.game.problems == []


def test_an_empty_is_a_place_to_start_with_a_direction():
    kit.floor()
    kit.add("Start", None, (1, 1, 0), "CHARACTER").rotation_euler.z = math.pi / 2
    kit.add("Unused Start", None, (3, 1, 0), "CHARACTER")
    run = start()
    hold(run, 1, forward=1)
    assert feet(run) == pytest.approx((4.9, 1, 0), abs=0.15)


def test_the_active_character_is_played_and_the_other_is_in_the_way():
    kit.floor()
    hero((0, -3, 0))
    bpy.context.view_layer.objects.active = rigged()[1]
    run = start()
    hold(run, 1.5, forward=1)
    assert feet(run) == pytest.approx((0, -2.4, 0), abs=0.05)


def test_a_body_on_the_player_is_named_and_left_out():
    kit.floor()
    kit.box("Shield", (0, 0.5, 1), 0.3, "STATIC").parent = hero()
    run = start()
    hold(run, 1, forward=1)
    assert feet(run)[1] > 3.5
    assert [(each.objects, each.severity) for each in run.game.problems] == [(("Shield",), "ERROR")]


def test_the_player_has_its_objects_layers():
    kit.floor()
    kit.box("Glass", (0, 2, 1), 2, "STATIC", layers=[layer == 3 for layer in range(32)])
    hero().velora.collides_with[3] = False
    run = start()
    assert hold(run, 1.5, forward=1)[-1, 1] > 5


def test_a_character_that_cannot_be_played_says_why():
    kit.floor()
    player = hero(height=math.nan)
    with pytest.raises(RefusedError, match=r'"Hero" cannot be played.*"height"'):
        start()
    player.velora.character.height, player.location.x = 2, math.nan
    with pytest.raises(RefusedError, match="transform is not a finite number"):
        start()


def test_a_setting_that_is_too_large_in_blender_units_is_named(scene):
    scene.unit_settings.scale_length = 0.001
    kit.floor()
    run = start()
    scene.velora.character.sprint_speed = 20000
    hold(run, 1 / 60)
    assert (run.is_running, "sprint_speed" in run.summary) == (False, True)
    with pytest.raises(RefusedError, match=r"sprint_speed.*unit scale"):
        start()


def test_the_timeline_and_the_export_see_its_capsule(scene, tmp_path):
    rig, _ = rigged()
    ball = kit.ball(location=(0, 0, 2.2), radius=0.1)
    assert kit.position(ball, 12)[2] == pytest.approx(1.9, abs=0.01)
    rig.velora.character.height = 1.5
    assert kit.position(ball, 12)[2] == pytest.approx(1.6, abs=0.01)
    assert scene.velora.problems == []

    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    bodies = {body.name: body for body in velora_core.load_world(tmp_path / "level.json").bodies}
    assert sorted(bodies) == ["Ball", "Rig"]
    bounds = bodies["Rig"].collider.bounds
    assert (*bounds.min, *bounds.max) == pytest.approx((-0.3, 0, -0.3, 0.3, 1.5, 0.3), abs=1e-5)


def test_tuning_how_it_moves_does_not_outdate_a_bake(scene):
    player = hero()
    kit.box(location=(5, 0, 0))
    bpy.ops.velora.bake()
    player.velora.character.speed = 9
    assert not scene.velora.is_bake_stale


def test_the_capsule_can_be_fitted_to_the_model():
    with pytest.raises(RuntimeError, match="no model to fit"):
        bpy.ops.velora.fit_character()
    settings = rigged()[0].velora.character
    bpy.context.view_layer.update()
    bpy.ops.velora.fit_character()
    assert (settings.radius, settings.height) == pytest.approx((0.2, 1.7))


@pytest.mark.parametrize("name", ["Default", "Platformer", "Realistic", "Shooter"])
def test_each_preset_walks_at_its_speed(scene, name):
    kit.floor()
    scene.velora.character.speed = 17
    bpy.ops.velora.apply_character_preset(name=name)
    run = start()
    hold(run, 1, forward=1)
    wanted = json.loads(character_presets()[name].read_text())["character"].get("speed", 4)
    assert run.game.stats.speed == pytest.approx(wanted, rel=0.01)


def test_a_saved_preset_comes_back(scene, user_presets):
    settings = scene.velora.character
    settings.radius, settings.use_push_limit = 0.001, True
    bpy.ops.velora.save_character_preset(name="Flea")
    bpy.ops.velora.apply_character_preset(name="Default")
    bpy.ops.velora.apply_character_preset(name="Flea")
    assert (settings.radius, settings.use_push_limit) == (pytest.approx(0.001), True)
    with pytest.raises(RuntimeError, match="needs a name"):
        bpy.ops.velora.save_character_preset(name="a/b")
    assert [path.name for path in user_presets.iterdir()] == ["Flea.json"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "Expecting"),
        ("[]", 'no "version"'),
        ('{"version": 2}', "newer Velora"),
        ('{"version": 1, "character": {"speed": 9, "wings": 2}}', '"wings" is not'),
        ('{"version": 1, "character": {"speed": 9, "height": NaN}}', '"height" must be a number'),
        ('{"version": 1, "character": {"use_push_limit": 1}}', "true or false"),
    ],
)
def test_a_bad_preset_is_named_and_changes_nothing(scene, user_presets, text, cause):
    (user_presets / "Bad.json").write_text(text)
    scene.velora.character.speed = 5
    with pytest.raises(RuntimeError, match=f"Bad.json.*{cause}"):
        bpy.ops.velora.apply_character_preset(name="Bad")
    with pytest.raises(RuntimeError, match='no preset "Worse"'):
        bpy.ops.velora.apply_character_preset(name="Worse")
    assert scene.velora.character.speed == 5
