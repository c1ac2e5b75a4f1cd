"""What a game relies on in a level: lasting ids, motion and extras; and the way back in."""

import json
from importlib.resources import files
from pathlib import Path

import bpy
import jsonschema
import numpy as np
import pytest

from velora_addon._importing.bodies import is_close
from velora_addon._importing.importer import import_level
from velora_core import BoxCollider, load_world, save_world

from ..support import kit
from ..support.levels import awkward_box, furnished


def export(path):
    bpy.ops.velora.export_world(filepath=str(path))
    return json.loads(path.read_text())


def by_id(record, key="bodies"):
    return {part["id"]: part for part in record[key]}


def test_a_level_fits_the_schema_and_holds_characters_extras_and_motion(scene, tmp_path):
    furnished()
    scene["music"] = "waltz"
    record = export(tmp_path / "level.json")
    jsonschema.validate(
        record, json.loads(files("velora_core").joinpath("world.schema.json").read_text())
    )
    assert record["extras"] == {"music": "waltz"}
    assert by_id(record)["Box"]["extras"] == {"loot": {"gold": 3, "tags": ["a", "門"]}}
    assert "extras" not in by_id(record)["Cone"]
    world = load_world(tmp_path / "level.json")
    (hero,) = world.characters
    assert (hero.id, hero.speed) == ("Hero", 6)
    assert hero.position == pytest.approx((0, 0.9, -8))
    lift = next(body for body in world.bodies if body.id == "Lift")
    for frame in (7, 13, 40):
        while world.time < (frame - 1) / 24 - 1e-6:
            world.step_once()
        assert lift.position.y == pytest.approx(
            kit.position(bpy.data.objects["Lift"], frame)[2], abs=1e-4
        )
    assert len(lift.behaviors[0].times) <= 26


def test_an_awkward_box_collides_in_the_game_where_blender_shows_it(tmp_path):
    points = np.array(kit.world_points(awkward_box()))[:, [0, 2, 1]] * (1, 1, -1)
    export(tmp_path / "level.json")
    (collider,) = load_world(tmp_path / "level.json").colliders
    corners = np.array([collider.pose.to_world(p) for p in collider.to_geometry().positions])
    directions = np.random.default_rng(0).normal(size=(3, 50))
    assert (corners @ directions).max(axis=0) == pytest.approx(
        (points @ directions).max(axis=0), abs=1e-3
    )


def test_an_id_outlives_renaming_and_reopening_and_a_duplicate_gets_its_own(scene, tmp_path):
    crate = kit.box("Crate")
    kit.save(tmp_path / "yard.blend")
    before = (tmp_path / "yard.velora.json").read_text().splitlines()
    kit.reopen(tmp_path / "yard.blend")
    crate = bpy.data.objects["Crate"]
    crate.name = "Zebra"
    kit.save(tmp_path / "yard.blend")
    after = (tmp_path / "yard.velora.json").read_text().splitlines()
    changed = [
        new.split(":")[0].strip() for old, new in zip(before, after, strict=True) if old != new
    ]
    assert changed == ['"name"', '"seal"']
    twin = crate.copy()
    twin.name, twin.location.x = "Crate", 5
    bpy.context.collection.objects.link(twin)
    names = {id: body["name"] for id, body in by_id(export(tmp_path / "level.json")).items()}
    assert names == {"Crate": "Zebra", "Crate-2": "Crate"}
    assert twin.velora_id == "Crate-2"


def test_a_level_that_someone_changed_is_kept_until_it_is_loaded_or_written_over(scene, tmp_path):
    crate, level = kit.box("Crate"), tmp_path / "yard.velora.json"
    kit.save(tmp_path / "yard.blend")
    level.write_text(level.read_text(), "utf-16", newline="\r\n")
    kit.save(tmp_path / "yard.blend")
    assert scene.velora.problems == []
    edited = level.read_text().replace('"friction": 0.5', '"friction": 0.25')
    level.write_text(edited)
    kit.save(tmp_path / "yard.blend")
    assert level.read_text() == edited
    assert "changed outside Blender" in scene.velora.problems[0].cause
    bpy.ops.velora.import_world(filepath=str(level))
    assert crate.velora.friction == 0.25
    bpy.ops.velora.export_world(filepath=str(level))
    assert scene.velora.problems == []


def test_importing_a_scenes_own_level_changes_nothing(tmp_path):
    furnished()
    before, channels = (
        export(tmp_path / "level.json"),
        [kit.channels(o) for o in bpy.context.scene.objects],
    )
    kit.go(10)
    bpy.ops.velora.import_world(filepath=str(tmp_path / "level.json"))
    assert bpy.context.scene.frame_current == 10
    kit.go(1)
    assert [kit.channels(obj) for obj in bpy.context.scene.objects] == channels
    assert export(tmp_path / "again.json") == before


def test_a_crouched_character_is_imported_standing_on_the_same_spot(tmp_path):
    furnished()
    path = tmp_path / "level.json"
    before = export(path)
    world = load_world(path)
    world.characters[0].crouch()
    world.add(BoxCollider(1, 0.1, 1, position=(0, 1.4, -8), id="Ceiling"))
    save_world(world, path)
    outcome = import_level(bpy.context, path)
    assert (outcome.created, outcome.updated) == ({"Ceiling"}, set())
    assert not [problem for problem in outcome.problems if "Hero" in str(problem)]
    assert is_close(by_id(export(tmp_path / "again.json"))["Hero"], by_id(before)["Hero"])


def test_importing_updates_by_id_and_keeps_scale_and_parents(tmp_path):
    box = awkward_box()
    child = kit.box("Child", (0, 0, 5))
    child.parent = box
    record = export(tmp_path / "level.json")
    box.name, scale = "Renamed", box.scale[:]
    by_id(record)["Awkward"] |= {"position": [7, 8, 9], "mass": 3, "extras": {"hp": 2}}
    (tmp_path / "level.json").write_text(json.dumps(record))
    bpy.ops.velora.import_world(filepath=str(tmp_path / "level.json"))
    after = by_id(export(tmp_path / "again.json"))
    assert after["Awkward"]["position"] == pytest.approx([7, 8, 9], abs=1e-5)
    assert after["Child"]["position"] == pytest.approx(by_id(record)["Child"]["position"], abs=1e-4)
    assert (box.velora.mass, box["hp"], box.parent.name, len(bpy.context.scene.objects)) == (
        3,
        2,
        "Parent",
        3,
    )
    assert box.scale[:] == pytest.approx(scale)


def test_importing_into_an_empty_scene_rebuilds_bodies_and_joints(tmp_path):
    furnished()
    before = export(tmp_path / "level.json")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.velora.import_world(filepath=str(tmp_path / "level.json"))
    after = export(tmp_path / "again.json")
    assert by_id(after).keys() == by_id(before).keys()
    for id, body in by_id(before).items():
        now = by_id(after)[id]
        assert now["position"] == pytest.approx(body["position"], abs=1e-5)
        assert now["computed"]["mass"] == pytest.approx(body["computed"]["mass"], rel=0.02), id
        assert (now["type"], now.get("extras")) == (body["type"], body.get("extras"))
        assert now["colliders"][0]["shape"]["type"] == body["colliders"][0]["shape"]["type"]
    assert is_close(after["characters"], before["characters"])
    for old, new in zip(before["joints"], after["joints"], strict=True):
        for frame in (each[key] for each in (old, new) for key in each if key.startswith("frame")):
            frame["rotation"] = np.round(np.outer(frame["rotation"], frame["rotation"]), 4).tolist()
            frame["position"] = np.round(frame["position"], 4).tolist()
        assert is_close(old, new), old["id"]


@pytest.mark.parametrize("name", ["version_1", "version_2", "version_3"])
def test_a_world_from_the_library_can_be_imported(name):
    path = Path(kit.ROOT, "tests", "core", "world_json", f"{name}.velora.json")
    bpy.ops.velora.import_world(filepath=str(path))
    ids = {obj.velora_id for obj in bpy.data.objects}
    assert ids >= {body.id for body in load_world(path).bodies}


@pytest.mark.parametrize(
    "damage", [lambda text: text[:500], lambda text: text.replace("0.3", "NaN")]
)
def test_a_damaged_file_is_refused_and_leaves_the_scene_alone(damage, tmp_path):
    furnished()
    before = export(tmp_path / "level.json")
    text = (tmp_path / "level.json").read_text().replace('"Floor"', '"New"')
    (tmp_path / "bad.json").write_text(damage(text))
    with pytest.raises(RuntimeError, match=r"bad\.json"):
        bpy.ops.velora.import_world(filepath=str(tmp_path / "bad.json"))
    assert export(tmp_path / "again.json") == before


def test_importing_a_sidecar_removes_no_properties_and_does_not_miss_the_scenery(scene, tmp_path):
    crate = kit.box("Crate")
    kit.box("Wall", (5, 0, 0), type="NONE")
    crate["loot"], scene["music"] = 3, "waltz"
    kit.save(tmp_path / "yard.blend")
    outcome = import_level(bpy.context, tmp_path / "yard.velora.json")
    assert (crate["loot"], scene["music"]) == (3, "waltz")
    assert (outcome.updated, outcome.problems) == (set(), [])


def test_importing_names_a_misspelt_key_and_takes_the_rest(tmp_path):
    crate = kit.box("Crate")
    record = export(path := tmp_path / "level.json")
    record["bodies"][0] |= {"Mass": 3, "position": [0, 7, 0], "team": "red"}
    path.write_text(json.dumps(record))
    (problem,) = import_level(bpy.context, path).problems
    assert '"Mass" is unknown, and is ignored. Did you mean "mass"?' in problem.cause
    assert crate.location.z == pytest.approx(7)


def test_an_imported_platform_moves_as_it_did(scene, tmp_path):
    scene.frame_end = 40
    lift = kit.box("Lift", type="KINEMATIC")
    kit.key(lift, "location", {1: (0, 0, 1), 25: (2, 0, 3)})
    kit.key(lift, "rotation_euler", {5: (0, 0, 0), 40: (0.5, 0, 7)})
    before = kit.matrices(range(1, 41))
    export(path := tmp_path / "level.json")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 40
    assert import_level(bpy.context, path).problems == []
    assert kit.matrices(range(1, 41)) == pytest.approx(before, abs=1e-4)
    kit.key(bpy.data.objects["Lift"], "location", {30: (9, 9, 9)})
    (problem,) = import_level(bpy.context, path).problems
    assert "motion in the file differs" in problem.cause


def test_an_empty_scene_takes_the_unit_of_the_file(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    kit.box("Crate", size=50)
    before = export(path := tmp_path / "level.json")
    bpy.ops.wm.read_homefile(use_empty=True)
    assert import_level(bpy.context, path).problems == []
    after = export(tmp_path / "again.json")
    assert after["meters_per_unit"] == before["meters_per_unit"]
    assert by_id(after)["Crate"]["computed"]["mass"] == pytest.approx(125, rel=1e-5)
