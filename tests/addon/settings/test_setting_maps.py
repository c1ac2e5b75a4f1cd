"""Each setting that `Physics` maps reaches the engine and a level, and comes back from it."""

import bpy
import numpy as np
import pytest

from velora_addon import scripting
from velora_addon._model.physics import SETTING_MAPS, Physics

from ..support import kit

VALUES = {"scalar": 0.375, "vector": (1.0, 2.0, 3.0), "axis_flags": (False, True, False)}
EACH = pytest.mark.parametrize("name", SETTING_MAPS)


@EACH
def test_blender_and_the_description_have_the_same_default(name):
    value = getattr(kit.ball().velora, SETTING_MAPS[name].setting)
    assert np.allclose(value, getattr(Physics(), name))


@EACH
def test_the_engine_gets_it(scene, name):
    mapped = SETTING_MAPS[name]
    kit.ball(**{mapped.setting: VALUES[mapped.kind]})
    (body,) = scripting.world_at(scene, 1).bodies
    value = getattr(body if mapped.target == "body" else body.colliders[0], mapped.option)
    if isinstance(value, str):
        value = [letter in value for letter in "xyz"]
    assert np.allclose(value, VALUES[mapped.kind])


@EACH
def test_it_comes_back_from_a_level(tmp_path, name):
    mapped, path = SETTING_MAPS[name], str(tmp_path / "level.json")
    ball = kit.ball(**{mapped.setting: VALUES[mapped.kind]})
    bpy.ops.velora.export_world(filepath=path)
    bpy.data.objects.remove(ball)
    bpy.ops.velora.import_world(filepath=path)
    assert np.allclose(
        getattr(bpy.data.objects["Ball"].velora, mapped.setting), VALUES[mapped.kind]
    )
