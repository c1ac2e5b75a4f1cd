import bpy
import pytest

import velora_addon


@pytest.fixture(autouse=True)
def scene(capfd):
    """An empty file with the add-on registered. Blender only prints a handler's exception."""
    velora_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    yield bpy.context.scene
    printed = capfd.readouterr()
    assert "Traceback" not in printed.out + printed.err
