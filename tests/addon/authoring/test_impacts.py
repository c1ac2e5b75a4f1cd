"""Impacts as a point cloud and as markers."""

import math

import bpy
import numpy as np
import pytest

from velora_core import BoxCollider

from ..support import kit

SPEED = math.sqrt(2 * 9.81 * 5)


@pytest.fixture
def ball(scene):
    scene.frame_end = 66
    kit.floor()
    return kit.ball("Ball", (2, 1, 5.5), restitution=0.5)


def column(name):
    data = bpy.data.objects["Impacts"].data.attributes[name].data
    return np.array([each.vector if hasattr(each, "vector") else each.value for each in data])


def test_the_cloud_has_each_bounce_with_its_frame_place_and_speed(scene, ball):
    bpy.ops.velora.find_impacts()
    fall = 24 * SPEED / 9.81
    assert column("impact_frame") == pytest.approx(1 + fall * np.array([1, 2, 2.5]), abs=0.5)
    assert column("impact_speed") == pytest.approx(SPEED / np.array([1, 2, 4]), abs=0.1)
    assert column("position") == pytest.approx(np.tile((2, 1, 0), (3, 1)), abs=0.01)
    assert column("impact_normal") == pytest.approx(np.tile((0, 0, 1), (3, 1)), abs=1e-5)
    assert [m.frame for m in scene.timeline_markers] == np.ceil(column("impact_frame")).tolist()
    assert scene.velora.scripting.impacts_of(scene)[0].objects == ("Ball", "Floor")


def test_a_second_search_replaces_the_first_and_keeps_what_is_the_users(scene, ball):
    scene.timeline_markers.new("Mine", frame=3)
    bpy.ops.velora.find_impacts()
    scene.objects["Impacts"].modifiers.new("Dust", "NODES")
    assert not scene.velora.problems
    ball.location.z = 6
    assert "since its impacts were found" in scene.velora.problems[0].cause
    bpy.ops.velora.find_impacts(min_speed=4, marker_gap=30)
    assert len(column("impact_speed")) == 2
    assert [m.name for m in scene.timeline_markers] == ["Mine", "Impact: 10 m/s, Ball"]
    assert len(scene.objects) == 3
    assert scene.objects["Impacts"].modifiers.keys() == ["Recent Impacts", "Dust"]
    assert not scene.velora.problems


def test_the_cloud_is_no_scenery(ball, tmp_path, capfd):
    bpy.ops.velora.find_impacts()
    capfd.readouterr()
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    assert "Impacts" not in capfd.readouterr().out + (tmp_path / "level.json").read_text()


def test_listening_does_not_change_a_chaotic_shot(scene):
    scene.frame_end = 40
    kit.floor()
    for index in range(12):
        kit.tumbler(location=(index % 2 / 5, 0, 1 + 0.8 * index))
    api = scene.velora.scripting
    quiet = api.world_at(scene, 40).state_hash()
    heard = []
    setup = api.add_setup(lambda world: world.on("contact_begin", heard.append))
    assert api.world_at(scene, 40).state_hash() == quiet
    api.remove_setup(setup)
    assert len(heard) > 12


def test_impacts_go_with_a_bake_unless_it_is_out_of_date(scene, ball):
    for name in ("find_impacts", "bake", "clear_bake", "bake", "find_impacts"):
        getattr(bpy.ops.velora, name)()
        assert not scene.velora.problems
    ball.location.z = 6
    with pytest.raises(RuntimeError, match="out of date"):
        bpy.ops.velora.find_impacts()


def test_the_cloud_shows_each_impact_for_a_few_frames_with_its_age(scene, ball):
    bpy.ops.velora.find_impacts()
    first = column("impact_frame")[0]
    for frame, ages in ((24, []), (28, [28 - first]), (33, [])):
        kit.go(frame)
        shown = scene.objects["Impacts"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        assert len(shown.vertices) == len(ages)
        if ages:
            assert [each.value for each in shown.attributes["impact_age"].data] == ages


@pytest.mark.parametrize(("label", "shown"), [({"name": "Shelf"}, "Shelf"), ({"id": "a1"}, "a1")])
def test_what_a_script_added_goes_by_its_name_or_its_id(scene, ball, label, shown):
    scripting = scene.velora.scripting
    setup = scripting.add_setup(lambda world: world.add(BoxCollider(position=(2, 1, 2), **label)))
    try:
        assert scripting.impacts_of(scene)[0].objects == ("Ball", shown)
    finally:
        scripting.remove_setup(setup)
