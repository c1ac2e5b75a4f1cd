"""The file that a save writes beside the .blend: what it holds, and which files it may touch."""

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import bmesh
import bpy
import pytest

from velora_core import load_world

from ..support import kit
from ..support.levels import furnished, joint

STORED = Path(__file__).parents[1] / "stored" / "0.2.0"
NOBODY = 65534


@pytest.fixture
def blend(tmp_path):
    return tmp_path / "shot.blend"


@pytest.fixture
def sidecar(tmp_path):
    return tmp_path / "shot.velora.json"


def levels(folder):
    """The names of the bodies in each JSON file."""
    return {
        path.name: " ".join(sorted(body.name for body in load_world(path).bodies))
        for path in folder.glob("*.json")
    }


def other_scene(name, body):
    scene = bpy.data.scenes.new(name)
    scene.collection.objects.link(obj := bpy.data.objects.new(body, kit.box_mesh()))
    obj.velora.type = "DYNAMIC"
    return scene


def test_by_default_it_holds_no_custom_property_and_no_untyped_mesh(scene, blend, sidecar):
    crate = kit.box("Crate")
    hinge = joint("HINGE", crate)
    kit.save(blend)
    plain = sidecar.read_bytes()
    model = kit.add("Model", kit.made(bmesh.ops.create_monkey), (5, 0, 0), "NONE")
    for owner in (scene, crate, hinge, model):
        owner["note"] = "secret"
    kit.save(blend)
    assert sidecar.read_bytes() == plain
    assert model.velora_id == ""
    scene.velora.is_game_level = True
    kit.save(blend)
    assert (sidecar.read_text().count("secret"), levels(blend.parent)) == (
        4,
        {sidecar.name: "Crate Model"},
    )
    scene.velora.is_game_level = False
    kit.save(blend)
    assert (sidecar.read_bytes(), scene.velora.problems) == (plain, [])


def test_it_is_the_export_without_scenery_and_extras(scene, blend, sidecar):
    furnished()
    table = kit.box("Table", (0, -12, 1), shape="COMPOUND")
    kit.box("Leg", (0, 0, -1), type="NONE").parent = table
    kit.save(blend)
    bpy.ops.velora.export_world(filepath=str(export := blend.with_name("level.json")))
    whole, found = (json.loads(path.read_text()) for path in (export, sidecar))
    assert found["bodies"] == [
        {key: value for key, value in body.items() if key != "extras"}
        for body in whole["bodies"]
        if body["id"] != "Bin"
    ]
    assert (found["joints"], found["characters"]) == (whole["joints"], whole["characters"])
    assert not scene.velora.is_game_level


def test_it_goes_with_the_last_body_but_a_game_level_keeps_its_scenery(scene, blend, sidecar):
    crate = kit.box("Crate")
    kit.save(blend)
    crate.velora.type, scene.velora.is_game_level = "NONE", True
    kit.save(blend)
    assert levels(blend.parent) == {sidecar.name: "Crate"}
    scene.velora.is_game_level = False
    kit.save(blend)
    assert not sidecar.exists()


NOT_OURS = {
    "version 1": lambda text: '{"format": "velora-world", "version": 1, "up": "y"}',
    "edited": lambda text: text.replace('"friction": 0.5', '"friction": 0.6'),
    "added to": lambda text: text.replace('"\n}\n', '",\n  "music": "waltz"\n}\n'),
    "no checksum": lambda text: text[: text.rindex(',\n  "seal"')] + "}",
    "cut": lambda text: text[:300],
    "empty": lambda text: "",
    "a list": lambda text: "[1, 2]",
    "notes": lambda text: "buy milk",
}


@pytest.mark.parametrize("edit", NOT_OURS.values(), ids=NOT_OURS.keys())
def test_any_other_file_is_neither_written_over_nor_removed(scene, blend, sidecar, edit):
    crate = kit.box("Crate")
    kit.save(blend)
    sidecar.write_text(text := edit(sidecar.read_text()))
    for crate.location.z in (1, 2):
        kit.save(blend)
        assert sidecar.read_text() == text
        assert "is kept" in scene.velora.problems[0].cause
    crate.velora.type = "NONE"
    kit.save(blend)
    assert (sidecar.read_text(), scene.velora.problems) == (text, [])


def test_write_over_it_writes_a_sidecar_which_later_saves_update(scene, blend, sidecar):
    crate = kit.box("Crate")
    crate["note"] = "secret"
    sidecar.write_text("buy milk")
    kit.save(blend)
    bpy.ops.velora.overwrite_sidecar()
    assert (scene.velora.problems, "secret" in sidecar.read_text()) == ([], False)
    crate.name = "Chest"
    kit.save(blend)
    assert levels(blend.parent) == {sidecar.name: "Chest"}
    with pytest.raises(RuntimeError, match="kept no file"):
        bpy.ops.velora.overwrite_sidecar()


def test_other_spacing_is_no_edit(blend, sidecar):
    crate = kit.box("Kiste ä")
    kit.save(blend)
    sidecar.write_text(json.dumps(json.loads(sidecar.read_text()), ensure_ascii=False), "utf-8-sig")
    crate.name = "Chest"
    kit.save(blend)
    assert levels(blend.parent) == {sidecar.name: "Chest"}


def test_an_export_in_its_place_is_not_cut_down_or_removed(scene, blend, sidecar):
    crate = kit.box("Crate")
    kit.box("Wall", type="NONE")
    bpy.ops.velora.export_world(filepath=str(sidecar))
    exported = sidecar.read_bytes()
    kit.save(blend)
    assert "turn Game Level on" in scene.velora.problems[0].fix
    crate.velora.type = "NONE"
    kit.save(blend)
    assert sidecar.read_bytes() == exported
    crate.name, scene.velora.is_game_level = "Chest", True
    kit.save(blend)
    assert (levels(blend.parent), scene.velora.problems) == ({sidecar.name: "Chest Wall"}, [])


def test_with_write_on_save_off_the_file_is_left_alone(scene, blend, sidecar):
    crate = kit.box("Crate")
    kit.save(blend)
    scene.velora.use_save_world, crate.velora.type = False, "NONE"
    other_scene("Another", "Barrel")
    kit.save(blend)
    assert levels(blend.parent) == {sidecar.name: "Crate", "shot.Another.velora.json": "Barrel"}


def test_files_follow_scenes_that_are_added_renamed_and_deleted(scene, blend, sidecar):
    kit.box("Crate")
    kit.save(blend)
    other_scene("Cave", "Rock")  # which Blender lists first
    other_scene("cave", "Bat")
    kit.save(blend)
    named = {"shot.Cave.velora.json": "Rock", "shot.cave_.velora.json": "Bat"}
    assert levels(blend.parent) == {sidecar.name: "Crate", **named}
    kit.reopen(blend)
    bpy.data.scenes.remove(bpy.data.scenes["cave"])
    bpy.data.scenes["Cave"].name, bpy.data.scenes["Scene"].name = "Mine", "Yard"
    kit.save(blend)
    assert levels(blend.parent) == {sidecar.name: "Crate", "shot.Mine.velora.json": "Rock"}
    bpy.data.objects["Crate"].velora.type = "NONE"
    kit.save(blend)
    assert levels(blend.parent) == {sidecar.name: "Rock"}


def test_a_copy_of_a_scene_does_not_take_its_file(scene, blend, sidecar):
    kit.box("Crate")
    kit.save(blend)
    twin = scene.copy()
    twin.name = "A copy"
    twin.collection.objects.link(other_scene("Spare", "Barrel").objects[0])
    bpy.data.scenes.remove(bpy.data.scenes["Spare"])
    kit.save(blend)
    assert levels(blend.parent) == {
        sidecar.name: "Crate",
        "shot.A_copy.velora.json": "Barrel Crate",
    }


def test_the_files_of_other_blends_and_the_users_copies_are_not_touched(blend, sidecar):
    crate = kit.box("Crate")
    kit.save(blend.with_name("shot.v2.blend"))
    crate.name = "Chest"
    kit.save(blend)
    shutil.copy(sidecar, blend.with_name("shot.backup.velora.json"))
    bpy.ops.velora.export_world(filepath=str(blend.with_name("shot.game.velora.json")))
    before, added = levels(blend.parent), other_scene("v2", "Barrel")
    kit.save(blend)
    assert levels(blend.parent) == before | {"shot.v2_.velora.json": "Barrel"}
    bpy.data.scenes.remove(added)
    kit.save(blend)
    assert levels(blend.parent) == before


def test_a_blend_named_like_a_scene_does_not_take_its_file(scene, blend):
    crate = kit.box("Crate")
    cave = other_scene("The cave", "Rock")
    kit.save(blend)
    bpy.data.scenes.remove(cave)
    crate.name = "Chest"
    kit.save(twin := blend.with_name("shot.The_cave.blend"))
    assert 'a scene in "shot.blend"' in scene.velora.problems[0].cause
    for path in (blend, twin):
        kit.reopen(path)
        kit.save(path)
    assert levels(blend.parent) == {
        "shot.velora.json": "Crate",
        "shot.The_cave_.velora.json": "Rock",
        "shot.The_cave.velora.json": "Chest",
    }


def test_a_name_that_is_too_long_for_the_disk_is_reported(scene, tmp_path):
    kit.box("Crate")
    kit.save(tmp_path / f"{'n' * 245}.blend")
    assert "could not be written" in scene.velora.problems[0].cause


def test_save_as_and_save_copy_each_get_their_own(blend, sidecar):
    crate = kit.box("Crate")
    kit.save(blend)
    bpy.ops.wm.save_as_mainfile(filepath=str(blend.with_name("a [copy].blend")), copy=True)
    crate.name = "Chest"
    kit.save(blend.with_name("next.blend"))
    assert levels(blend.parent) == {
        sidecar.name: "Crate",
        "a [copy].velora.json": "Crate",
        "next.velora.json": "Chest",
    }
    kit.save(blend)
    assert levels(blend.parent)[sidecar.name] == "Chest"


def test_a_deleted_file_comes_back(blend, sidecar):
    kit.box("Crate")
    kit.save(blend)
    content = sidecar.read_bytes()
    sidecar.unlink()
    kit.save(blend)
    assert sidecar.read_bytes() == content


@pytest.mark.skipif(os.name != "posix", reason="it makes a symbolic link")
def test_a_link_is_written_through_and_one_that_leads_nowhere_is_reported(scene, blend, sidecar):
    kit.box("Crate")
    sidecar.symlink_to(target := blend.with_name("game") / "level.json")
    kit.save(blend)
    assert "could not be written" in scene.velora.problems[0].cause
    target.parent.mkdir()
    kit.save(blend)
    assert (levels(target.parent), sidecar.is_symlink()) == ({"level.json": "Crate"}, True)


@contextlib.contextmanager
def ordinary_user(folder):
    """Permissions do not bind root."""
    if os.geteuid() == 0:
        for path in (folder, *folder.iterdir()):
            os.chown(path, NOBODY, -1)
        os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(os.getuid())


@pytest.mark.skipif(os.name != "posix", reason="it sets permission bits")
def test_an_unreadable_file_is_kept_and_a_read_only_folder_is_reported(scene):
    crate = kit.box("Crate")
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are private to their user
        folder, path = Path(name), Path(name, "shot.velora.json")
        kit.save(folder / "shot.blend")
        content, crate.name = path.read_bytes(), "Chest"
        with ordinary_user(folder):
            path.chmod(0)
            kit.save(folder / "shot.blend")
            assert "is kept" in scene.velora.problems[0].cause
            path.chmod(0o644)
            folder.chmod(0o555)
            with pytest.raises(RuntimeError, match="could not be written: Permission denied"):
                bpy.ops.velora.export_world(filepath=str(path))
            with pytest.raises(RuntimeError, match="could not be written: Permission denied"):
                bpy.ops.velora.export_gltf(filepath=str(folder / "shot.glb"))
            folder.chmod(0o755)
        assert path.read_bytes() == content
        kit.save(folder / "shot.blend")
        assert levels(folder) == {path.name: "Chest"}


def test_a_game_level_is_kept_while_its_library_is_missing(scene, blend, sidecar):
    wall = bpy.data.objects.new("Wall", kit.box_mesh())
    bpy.data.libraries.write(str(library := blend.with_name("props.blend")), {wall})
    bpy.data.objects.remove(wall)
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Wall"]
    scene.collection.objects.link(wanted.objects[0])
    scene.velora.is_game_level = True
    kit.save(blend)
    content = sidecar.read_bytes()
    library.unlink()
    scene = kit.reopen(blend)
    kit.save(blend)
    assert sidecar.read_bytes() == content
    assert "Linked data is missing" in scene.velora.problems[0].cause


def copy_stored(blend):
    """A crate, an untyped wall and a custom property, with the sidecar that 0.2.0 wrote."""
    shutil.copy(STORED / "sidecar" / "shot.blend", blend)
    shutil.copy(STORED / "sidecar" / "shot.velora.json", blend.parent)
    return kit.reopen(blend)


def test_a_sidecar_of_version_2_is_replaced_with_a_notice(blend, sidecar):
    scene = copy_stored(blend)
    assert not scene.velora.is_game_level
    kit.save(blend)
    assert (levels(blend.parent), "extras" in sidecar.read_text()) == (
        {sidecar.name: "Crate"},
        False,
    )
    assert "no longer holds scenery" in scene.velora.problems[0].cause


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_sidecar_of_version_2_goes_with_the_last_body_unless_edited(blend, sidecar, is_edited):
    copy_stored(blend).objects["Crate"].velora.type = "NONE"
    sidecar.write_text(sidecar.read_text().replace("waltz", "tango" if is_edited else "waltz"))
    kit.save(blend)
    assert sidecar.exists() == is_edited


def test_a_scene_stored_with_a_character_is_a_game_level_until_that_is_turned_off(blend, sidecar):
    scene = kit.reopen(STORED / "live.blend")
    assert scene.velora.is_game_level
    kit.save(blend)
    scene = kit.reopen(blend)
    assert scene.velora.is_game_level
    scene.velora.is_game_level = False
    kit.save(blend)
    assert not kit.reopen(blend).velora.is_game_level


@pytest.mark.parametrize("link", [False, True])
def test_so_is_one_that_is_appended_or_linked(scene, blend, link):
    with bpy.data.libraries.load(str(STORED / "live.blend"), link=link) as (found, wanted):
        wanted.scenes = found.scenes
    for _ in ("at once", "reopened"):
        kit.save(blend)
        flags = {len(each.objects) > 0: each.velora.is_game_level for each in bpy.data.scenes}
        assert flags == {True: True, False: False}
        kit.reopen(blend)


@pytest.mark.parametrize("link", [False, True])
def test_an_older_character_in_a_new_scene_does_not_make_a_game_level(scene, blend, link):
    with bpy.data.libraries.load(str(STORED / "live.blend"), link=link) as (_, wanted):
        wanted.objects = ["Hero"]
    scene.collection.objects.link(wanted.objects[0])
    kit.save(blend)
    assert not scene.velora.is_game_level
    assert not kit.reopen(blend).velora.is_game_level


def test_nor_does_a_new_character_even_in_a_file_that_no_handler_saw(scene, blend):
    hero = kit.empty("Hero")
    hero.velora.type = "CHARACTER"
    (other := bpy.data.scenes.new("Other")).collection.objects.link(hero.copy())
    bpy.data.libraries.write(str(blend), {scene, other})  # as autosave does
    kit.reopen(blend)
    assert [each.velora.is_game_level for each in bpy.data.scenes] == [False, False]
