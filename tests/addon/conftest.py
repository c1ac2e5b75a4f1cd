import logging

import bpy
import pytest

import velora_addon
from velora_addon._gltf.export import reset_context_owner


@pytest.fixture(autouse=True)
def scene(capfd):
    """An empty file with the add-on registered. Blender only prints a handler's exception."""
    # Blender's glTF add-on keeps writing to the captured output of the test that last used it.
    for name in ("glTFImporter", "glTFImporter_errors"):
        logging.getLogger(name).handlers.clear()
    velora_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    # Rigify, for one, leaves the context of Blender 4.2 pointing at the scene that was just freed.
    reset_context_owner()
    yield bpy.context.scene
    # In Blender 4.5 the removal itself leads to a crash at the next load.
    if bpy.app.version < (4, 3, 0):
        _remove_constraint_worlds()
    printed = capfd.readouterr()
    assert "Traceback" not in printed.out + printed.err


@pytest.fixture
def scripts(monkeypatch):
    """Lets the file's Python drivers run."""
    monkeypatch.setattr(bpy.context.preferences.filepaths, "use_scripts_auto_execute", True)


def _remove_constraint_worlds():
    """Otherwise Blender 4.2 reads freed constraints as it closes a file that it has simulated."""
    for scene in bpy.data.scenes:
        if scene.rigidbody_world and scene.rigidbody_world.constraints:
            with bpy.context.temp_override(scene=scene):
                bpy.ops.rigidbody.world_remove()
