"""What a release saved opens whole."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest

from ..stored import make
from ..support import kit

FOLDER = Path(make.__file__).parent
BAKED = ["baked", "baked_in_slots", "stale", "recorded"]


@pytest.fixture(params=sorted(folder.name for folder in FOLDER.glob("[0-9]*")))
def open_file(request):
    """Opens a file of one release, and returns what it was saved with."""

    def open_file(name):
        if name == "baked_in_slots" and bpy.app.version < (4, 4):
            pytest.skip("this Blender has no slotted actions")
        kit.reopen(FOLDER / request.param / f"{name}.blend")
        return json.loads(bpy.data.texts[make.EXPECTED].as_string())

    return open_file


def assert_shown(frame, expected, tolerance):
    shown = make.shown_at(frame)
    assert shown.keys() == expected.keys()
    for name, matrices in expected.items():
        np.testing.assert_allclose(shown[name], matrices, 0, tolerance, err_msg=name)


def assert_includes(found, expected):
    """A migration may set more."""
    for name, value in expected.items():
        if isinstance(value, dict):
            assert_includes(found.get(name, {}), value)
        else:
            assert found[name] == value, name


@pytest.mark.parametrize("name", ["live", "autosave", *BAKED])
def test_every_setting_is_kept_and_nothing_is_left_out(open_file, name):
    expected = open_file(name)
    assert_includes(make.every_setting(bpy.context.scene), expected["settings"])
    assert not [each for each in bpy.context.scene.velora.problems if each.severity == "ERROR"]


@pytest.mark.parametrize("name", ["live", "autosave"])
def test_a_live_file_simulates_as_it_did(open_file, name):
    """Only the first frames are compared, since a newer engine may settle contacts otherwise."""
    start, soon, _ = open_file(name)["shown"]
    assert_shown(make.FRAMES[0], start, 1e-5)
    assert_shown(make.FRAMES[1], soon, 0.02)


@pytest.mark.parametrize("name", BAKED)
def test_a_bake_plays_unchanged_and_keeps_its_state(open_file, name, tmp_path):
    expected = open_file(name)
    # Another Blender has other properties, so it may take a current bake for an outdated one.
    is_same_blender = bpy.data.version[:2] == bpy.app.version[:2]
    for _ in range(2):
        scene = bpy.context.scene
        assert scene.velora.is_baked
        if is_same_blender or name in ("stale", "recorded"):
            assert scene.velora.is_bake_stale == (name == "stale")
        assert not [each for each in scene.velora.problems if "by hand" in each.cause]
        for frame, shown in zip(make.FRAMES, expected["shown"], strict=True):
            assert_shown(frame, shown, 1e-5)
        kit.save(tmp_path / "again.blend")
        kit.reopen(tmp_path / "again.blend")


def test_an_edit_puts_a_stored_bake_out_of_date(open_file):
    open_file("baked" if bpy.app.version < (4, 4) else "baked_in_slots")
    bpy.data.objects["Boat"].velora.density = 300
    assert bpy.context.scene.velora.is_bake_stale


@pytest.mark.parametrize("name", ["live", "autosave", *BAKED])
def test_the_users_transforms_come_back(open_file, name):
    expected = open_file(name)
    bpy.ops.velora.clear_bake()
    bpy.context.scene.velora.use_preview = False
    kit.go(1)
    for label, channels in expected["channels"].items():
        found = kit.channels(bpy.data.objects[label])
        assert found == {path: tuple(values) for path, values in channels.items()}, label
    assert not any("Bake" in action.name for action in bpy.data.actions)
