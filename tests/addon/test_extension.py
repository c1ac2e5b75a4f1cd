"""The zip, installed into a Blender profile that has never seen Velora."""

import json
import os
import zipfile
from pathlib import Path

import bpy
import pytest

import velora_addon
import velora_core

from . import kit

INSTALL_AND_BAKE = """
import json, os, sys
# Whatever would let Python find the checkout's packages goes first.
sys.path[:] = [path for path in sys.path if not os.path.isdir(os.path.join(path, "velora_core"))]
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
import bpy, addon_utils

bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.mesh.primitive_plane_add(size=10)
bpy.context.object.velora.type = "STATIC"
bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 3))
cube = bpy.context.object
cube.velora.type = "DYNAMIC"
bpy.ops.velora.bake()
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("shot.blend"))
bpy.ops.velora.apply_character_preset(name="Shooter")
bpy.context.preferences.addons["bl_ext.user_default.velora"].preferences.key_jump = "RIGHTMOUSE"
found = {
    "speed": bpy.context.scene.velora.character.speed,
    "keys": sys.modules["bl_ext.user_default.velora._settings.preferences"].bound_keys(),
    "warnings": addon_utils._extensions_warnings_get(),
    "files": [
        module.__file__ for name, module in sys.modules.items()
        if "velora" in name and getattr(module, "__file__", None) and "editable" not in name
    ],
}
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.velora")
bpy.context.scene.frame_set(100)
found |= {"height": cube.matrix_world.translation.z, "registered": hasattr(cube, "velora")}
with open("found.json", "w") as file:
    json.dump(found, file)
sys.stdout.flush()
os._exit(0)
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    result = kit.python("tools/build_extension.py", "--no-compile", "-o", folder)
    assert result.returncode == 0, result.stderr
    (path,) = folder.iterdir()
    return path


def test_blenders_validator_accepts_the_zip(archive):
    scripts = Path(bpy.utils.system_resource("SCRIPTS"))
    result = kit.python(scripts / "addons_core/bl_pkg/cli/blender_ext.py", "validate", archive)
    assert result.returncode == 0, result.stdout + result.stderr
    assert {"LICENSE", "__init__.py"} <= set(zipfile.ZipFile(archive).namelist())


def test_the_zip_installs_and_bakes_with_the_engine_that_it_carries(archive, tmp_path):
    profile = tmp_path / "profile"
    profile.mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(profile)}
    result = kit.python("-I", "-c", INSTALL_AND_BAKE, archive, cwd=tmp_path, env=environment)
    printed = result.stdout + result.stderr
    assert result.returncode == 0, printed
    assert "Traceback" not in printed

    found = json.loads((tmp_path / "found.json").read_text())
    assert found["height"] == pytest.approx(0.5, abs=1e-3)
    assert found["warnings"] == {}
    assert (found["speed"], found["keys"]["jump"], found["keys"]["back"]) == (6, "RIGHTMOUSE", "S")
    assert not found["registered"]
    assert any(name.endswith((".so", ".pyd")) for name in found["files"])
    assert all(Path(name).is_relative_to(profile) for name in found["files"])
    assert len(velora_core.load_world(tmp_path / "shot.velora.json").bodies) == 2


def test_the_presets_are_found_in_the_packages_of_a_wheel(tmp_path):
    result = kit.python("setup.py", "--quiet", "build_py", "--build-lib", tmp_path)
    assert result.returncode == 0, result.stderr
    script = (
        f"import os, sys; sys.path.insert(0, {str(tmp_path)!r}); "
        "from velora_addon._settings.presets import character_presets; "
        "print(character_presets()['Shooter'], flush=True); os._exit(0)"
    )
    assert Path(kit.python("-c", script).stdout.strip()).is_relative_to(tmp_path)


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
