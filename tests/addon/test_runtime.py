"""Run-time state has one owner, which resets it when a file is loaded or the add-on disabled."""

import ast
import gc
import weakref

import bpy

from velora_addon._playback.session import session_of

from .support import kit


def simulated_world(scene):
    kit.box()
    kit.go(5)
    return weakref.ref(session_of(scene).preview.cache)


def test_loading_a_file_frees_the_simulation(scene):
    cache = simulated_world(scene)
    bpy.ops.wm.read_homefile(use_empty=True)
    gc.collect()
    assert cache() is None


def test_disabling_the_addon_frees_the_simulation(scene):
    cache = simulated_world(scene)
    with kit.addon_absent():
        assert cache() is None


def test_no_module_rebinds_a_global():
    paths = (kit.ROOT / "velora_addon").rglob("*.py")
    trees = {path.name: ast.parse(path.read_text(encoding="utf-8")) for path in paths}
    assert not [
        name for name, tree in trees.items() for node in ast.walk(tree) if type(node) is ast.Global
    ]
