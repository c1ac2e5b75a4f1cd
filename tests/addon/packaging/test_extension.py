"""The zip, installed into a Blender profile that has never seen Velora."""

import io
import json
import os
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path

import bpy
import pytest

import velora_addon
import velora_core
from velora_core._base.threads import default_threads

from ..support import kit

SCRIPT = Path(__file__).with_name("installing.py")
TOOL = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")
RESTING = pytest.approx(0.5, abs=1e-3)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The checkout's build, or the zip that VELORA_ZIP names."""
    if "VELORA_ZIP" in os.environ:
        return Path(os.environ["VELORA_ZIP"]).resolve()
    folder = tmp_path_factory.mktemp("dist")
    result = kit.python("tools/build_extension.py", "--no-compile", "-o", folder)
    assert result.returncode == 0, result.stderr
    (path,) = folder.iterdir()
    return path


@pytest.fixture
def blender(tmp_path):
    """Runs a scenario of `installing.py`, and returns what it found and printed."""
    (tmp_path / "profile").mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "profile")}

    def run(*arguments):
        result = kit.python("-I", SCRIPT, *arguments, cwd=tmp_path, env=environment)
        printed = result.stdout + result.stderr
        assert result.returncode == 0, printed
        return json.loads((tmp_path / "found.json").read_text()), printed

    return run


def altered(data, changes):
    """A zip with words replaced in its names and text files, and in those of its wheel."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            content = altered(old.read(name), changes) if name.endswith(".whl") else old.read(name)
            is_text = not name.endswith((".whl", ".so", ".pyd"))
            for before, after in changes.items():
                name = name.replace(before, after)
                content = content.replace(before.encode(), after.encode()) if is_text else content
            new.writestr(name, content)
    return buffer.getvalue()


def platform_of(archive):
    manifest = tomllib.loads(zipfile.ZipFile(archive).read("blender_manifest.toml").decode())
    return manifest["platforms"][0]


def test_blenders_validator_accepts_the_zip(archive):
    result = kit.python(TOOL, "validate", archive)
    assert result.returncode == 0, result.stdout + result.stderr
    assert {"LICENSE", "__init__.py", "_page/player.js"} <= set(zipfile.ZipFile(archive).namelist())


def test_the_zip_installs_and_bakes_with_the_engine_that_it_carries(archive, blender, tmp_path):
    found, printed = blender("bake", archive)
    assert "Traceback" not in printed
    assert found["height"] == RESTING
    assert found["warnings"] == {}
    assert (found["speed"], found["keys"]["jump"], found["keys"]["back"]) == (6, "RIGHTMOUSE", "S")
    assert not found["registered"]
    assert any(name.endswith((".so", ".pyd")) for name in found["files"])
    assert all(Path(name).is_relative_to(tmp_path / "profile") for name in found["files"])
    assert len(velora_core.load_world(tmp_path / "shot.velora.json").bodies) == 2


def test_disabling_and_upgrading_leave_nothing_behind(archive, blender, tmp_path):
    newer = tmp_path / "newer.zip"
    newer.write_bytes(altered(archive.read_bytes(), {velora_addon.__version__: "99.0.0"}))
    found, printed = blender("switch", archive, newer)
    first, idle = found["installed"], found["idle"]["threads"]
    assert {"frame_change_post: _frame_changed", "VELORA_OT_bake", "velora"} < set(first["traces"])
    if sys.platform == "linux" and default_threads() > 1:
        assert first["threads"] > idle
    assert first["height"] == RESTING
    assert found["disabled"] == {"traces": [], "threads": idle, "worlds": 0}
    assert found["enabled"] == first
    assert found["reinstalled"] == first | {"refusal": None}
    # Python cannot unload the old engine, so the new add-on waits for a restart.
    assert printed.count("Restart Blender to finish updating Velora") == 1
    request = ["VIEW3D_MT_editor_menus: _draw_request"]
    assert found["upgraded"] == {"traces": request, "threads": idle, "refusal": None}
    assert "Traceback" not in printed
    # The 4.2 module crashes on reading any saved preferences, so it starts from the defaults.
    key = "RIGHTMOUSE" if bpy.app.version >= (4, 3) else "SPACE"
    assert blender("resume")[0] == ["99.0.0", key, RESTING]


def test_a_second_copy_is_refused_until_the_first_is_uninstalled(archive, blender):
    found, _ = blender("install_twice", archive)
    assert found["alone"] == found["refused"] == found["replaced"]
    assert "Another copy of Velora is enabled" in found["refusal"]
    assert found["height"] == RESTING


def test_a_zip_for_another_platform_is_refused_in_one_message(archive, blender, tmp_path):
    here = platform_of(archive)
    other = "macos-arm64" if here == "windows-x64" else "windows-x64"
    (tmp_path / "other.zip").write_bytes(altered(archive.read_bytes(), {here: other}))
    found, printed = blender("attempt", tmp_path / "other.zip")
    assert printed.count(f"This platform ({here}) isn't one of ({other})") == 1
    assert "Traceback" not in printed
    assert found["traces"] == []
    assert not list(tmp_path.glob("profile/**/velora*"))


def test_an_engine_that_cannot_load_names_the_zip_to_install(archive, blender, tmp_path):
    broken = altered(archive.read_bytes(), {".abi3.so": ".foreign", ".pyd": ".foreign"})
    (tmp_path / "broken.zip").write_bytes(broken)
    found, _ = blender("attempt", tmp_path / "broken.zip")
    wanted = platform_of(archive).replace("-", "_")
    assert f"Install the Velora zip for {wanted}, then restart Blender." in found["refusal"]
    assert found["traces"] == []


def test_blender_installs_it_from_a_static_repository(archive, blender, tmp_path):
    """Beside a release's zip lie the other platforms' and the index."""
    folder = archive.parent
    if not (folder / "index.json").exists():
        folder = shutil.copytree(folder, tmp_path / "repository")
        assert kit.python(TOOL, "server-generate", "--repo-dir", folder).returncode == 0
    assert blender("subscribe", (folder / "index.json").as_uri())[0] == RESTING


def test_the_presets_and_the_godot_plugin_are_found_in_the_packages_of_a_wheel(tmp_path):
    result = kit.python("setup.py", "--quiet", "build_py", "--build-lib", tmp_path)
    assert result.returncode == 0, result.stderr
    # That copy has no compiled kernel, so the engine is imported first.
    script = (
        f"import os, sys, velora_core; sys.path.insert(0, {str(tmp_path)!r}); "
        "from velora_addon._settings.presets import character_presets; "
        "from velora_addon._gltf.godot_plugin import source_folder; "
        "print(character_presets()['Shooter'], flush=True); "
        "print(source_folder() / 'LICENSE', flush=True); os._exit(0)"
    )
    result = kit.python("-c", script)
    assert result.returncode == 0, result.stderr
    for path in map(Path, result.stdout.splitlines()[-2:]):
        assert path.is_relative_to(tmp_path)
        assert path.is_file()


def test_the_zip_has_the_whole_godot_plugin_at_the_same_version(archive):
    plugin, packed = kit.ROOT / "runtimes/godot/addons/velora", zipfile.ZipFile(archive)
    for path in (plugin / "LICENSE", *plugin.rglob("*.gd")):
        assert packed.read(f"godot/{path.relative_to(plugin).as_posix()}") == path.read_bytes()
    assert f'version="{velora_addon.__version__}"' in packed.read("godot/plugin.cfg").decode()


def test_an_engine_of_another_version_is_refused(monkeypatch):
    assert velora_addon.__version__ == velora_core.__version__
    with kit.addon_absent(), monkeypatch.context() as patch:
        patch.setattr(velora_core, "__version__", "0.0.9")
        with pytest.raises(RuntimeError, match=r"loaded engine is version 0\.0\.9"):
            velora_addon.register()
        assert not hasattr(bpy.context.scene, "velora")


@pytest.mark.skipif(bpy.app.version < (4, 3), reason="the 4.2 module crashes even if unregistered")
def test_a_script_that_registers_the_addon_exits_by_itself():
    script = "import bpy, velora_addon; velora_addon.register(); bpy.context.scene.frame_set(2)"
    assert kit.python("-c", script, timeout=30).returncode == 0
