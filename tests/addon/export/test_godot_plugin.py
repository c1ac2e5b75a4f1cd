"""The export puts the plugin into a Godot project, and harms nothing there."""

import hashlib
import json

import bpy
import pytest

from velora_addon._gltf.export import export_gltf
from velora_addon._gltf.godot_plugin import source_folder

from ..support import jointed, kit

OURS = '"res://addons/velora/plugin.cfg"'
SECTION = f"[editor_plugins]\n\nenabled=PackedStringArray({OURS})\n"
START = '; Engine configuration file.\n\nconfig_version=5\n\n[application]\n\nconfig/name="門"\n'
DECOY = 'config/description="Add\n[editor_plugins]\nenabled=PackedStringArray(\\"x\\")\n"\n'
INPUT = '[input]\n\njump={\n"events": [Object(InputEventKey,"keycode":32)\n]\n}\n'

EDITS = {
    "no section": (START, f"{START}\n{SECTION}"),
    "no last line end": ("config_version=5", f"config_version=5\n\n{SECTION}"),
    "windows": tuple(f"\ufeff{t}".replace("\n", "\r\n") for t in (START, f"{START}\n{SECTION}")),
    "a section in a string": (START + DECOY + INPUT, f"{START}{DECOY}{INPUT}\n{SECTION}"),
    "another plugin": (
        f'{START}[editor_plugins]\nenabled=PackedStringArray("res://a (1)/plugin.cfg")\n{INPUT}',
        f'{START}[editor_plugins]\nenabled=PackedStringArray("res://a (1)/plugin.cfg", {OURS})\n'
        + INPUT,
    ),
    "an empty list": (START + SECTION.replace(OURS, ""), START + SECTION),
    "an empty section": (f"[editor_plugins]\n{INPUT}", f"{SECTION}\n{INPUT}"),
    "enabled already": (START + SECTION, START + SECTION),
}


def export(scene, project, text=None, **options):
    """Exports into a subfolder, and returns the problems' texts."""
    if text is not None:
        (project / "project.godot").write_bytes(text.encode())
        (project / "levels").mkdir()
        jointed.joint("HINGE", kit.box(drag=1), use_break=True)
    options = {"installs_plugin": True} | options
    return "\n".join(map(str, export_gltf(scene, project / "levels" / "one.glb", **options)))


@pytest.mark.parametrize("case", EDITS)
def test_it_is_enabled_and_the_other_settings_keep_their_bytes(scene, tmp_path, case):
    before, after = EDITS[case]
    export(scene, tmp_path, before)
    assert (tmp_path / "project.godot").read_bytes() == after.encode()
    for path in (source_folder() / "LICENSE", *source_folder().rglob("*.gd")):
        copy = tmp_path / "addons/velora" / path.relative_to(source_folder())
        assert copy.read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("config_version=4\n", "Godot 3"),
        ('config_version=5\nname="open\n', "quote"),
        ("config_version=5\nkeys={\n", "bracket"),
        ("[editor_plugins]\nenabled=7\n", "not a PackedStringArray"),
    ],
)
def test_a_project_that_it_cannot_read_is_left_alone(scene, tmp_path, text, cause):
    assert cause in export(scene, tmp_path, text)
    assert (tmp_path / "project.godot").read_text() == text
    assert not (tmp_path / "addons").exists()
    assert (tmp_path / "levels" / "one.glb").is_file()


def test_it_is_not_enabled_if_it_cannot_be_copied(scene, tmp_path):
    (tmp_path / "addons").write_text("a file")
    assert "The Godot plugin was not installed" in export(scene, tmp_path, START)
    assert (tmp_path / "project.godot").read_bytes() == START.encode()


def test_an_update_replaces_only_its_own_files_and_keeps_edited_ones(scene, tmp_path):
    export(scene, tmp_path, START)
    folder = tmp_path / "addons" / "velora"
    manifest = json.loads((folder / ".installed.json").read_text())
    older = dict.fromkeys(["plugin.gd", "retired.gd", "bodies/body.gd"], b"# as it was")
    manifest |= {name: hashlib.sha256(text).hexdigest() for name, text in older.items()}
    (folder / ".installed.json").write_text(json.dumps(manifest))
    edited = dict.fromkeys(["bodies/body.gd", "bodies/conveyor.gd", "mine.gd"], b"# mine")
    for name, text in (older | edited).items():
        (folder / name).write_bytes(text)

    assert "body.gd.1.bak" in export(scene, tmp_path)
    for name in ("plugin.gd", "bodies/body.gd"):
        assert (folder / name).read_bytes() == (source_folder() / name).read_bytes()
    for name in ("bodies/body.gd.1.bak", "bodies/conveyor.gd", "mine.gd"):
        assert (folder / name).read_bytes() == b"# mine"
    assert not (folder / "retired.gd").exists()
    assert len(list(folder.rglob("*.bak"))) == 1


def test_a_newer_plugin_is_kept(scene, tmp_path):
    config = tmp_path / "addons" / "velora" / "plugin.cfg"
    config.parent.mkdir(parents=True)
    config.write_text('[plugin]\nversion="10.0.0"\n')
    assert "newer Velora plugin" in export(scene, tmp_path, START)
    assert list(config.parent.iterdir()) == [config]


def test_the_report_says_what_is_lost_with_and_without_it(scene, tmp_path):
    without = export(scene, tmp_path, START, installs_plugin=False)
    assert not (tmp_path / "addons").exists()
    assert "cannot hold drag. Velora's Godot plugin restores it" in without
    assert "Without Velora's plugin, Godot reads no joints" in without
    export(scene, tmp_path)
    (remaining,) = export(scene, tmp_path, installs_plugin=False).splitlines()
    assert remaining.startswith('"Joint": glTF cannot hold breaking. Nor does')


def test_a_script_and_the_command_line_must_ask_for_it(tmp_path):
    kit.box()
    kit.save(tmp_path / "level.blend")
    arguments = ["export", tmp_path / "level.blend", "-o", tmp_path / "level.glb"]
    command = ["-c", "from velora_addon.cli import main; exit(main())", *arguments]
    refused = kit.python(*command, "--install-godot-plugin")
    assert (refused.returncode, "project.godot" in refused.stderr) == (1, True)
    assert not (tmp_path / "level.glb").exists()

    (tmp_path / "project.godot").write_text("config_version=5\n")
    bpy.ops.velora.export_gltf(filepath=str(tmp_path / "level.glb"))
    assert not (tmp_path / "addons").exists()
    assert kit.python(*command, "--install-godot-plugin").returncode == 0
    assert OURS in (tmp_path / "project.godot").read_text()
