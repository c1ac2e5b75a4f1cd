"""The guides in docs/games that start in Blender."""

import math
import tempfile
from pathlib import Path
from typing import Any

import bpy

from .controls import choose, hold, pick, press, properties, sidebar, tap, until, whole_window
from .pictures import Guide, Picture, picture
from .screen import Box
from .workspace import add_box, add_floor, look_at, select, shown_place, stop_walking, walk

ops: Any = bpy.ops
context: Any = bpy.context
_FILE_MENU, _VIEWPORT = Box(0, 360, 760, 640), Box(0, 96, 1040, 700)


def _model_level() -> None:
    add_floor()
    for step in range(1, 6):
        add_box("Step", (2, 0.4, 0.18 * step), (-2, 3 + 0.4 * step, 0.09 * step))
    add_box("Crate", (0.6, 0.6, 0.6), (1.5, 5, 0.3))
    add_box("Player", (0.5, 0.3, 1.7), (0, -1, 0.85)).rotation_euler.z = math.pi
    ops.mesh.primitive_torus_add(
        location=(0.45, 6, 1.3), rotation=(math.pi / 2, 0, 0), major_radius=0.3, minor_radius=0.08
    )
    context.object.name = "Coin"
    look_at((0, 2, 0.7), 17)


def walking() -> Guide:
    _model_level()
    yield from select("Crate")
    yield from press(sidebar(), "Dynamic")
    yield picture("walk-1", (sidebar(), "Dynamic"))
    yield from select("Player")
    yield from pick(properties(), "Type", "Character")
    yield picture("walk-2", (properties(), "Type"))
    yield from select("Coin")
    yield from pick(properties(), "Type", "Trigger")
    yield from press(properties(), "Collect")
    yield picture("walk-3", (properties(), "Collect"))
    yield from select("Player")
    yield from walk("Player", 0.1)
    yield from tap("V")
    yield Picture("walk-4", kept=_VIEWPORT)
    yield from hold("W", lambda: shown_place("Coin").z < 0)  # where it goes once collected
    yield from stop_walking()


def _export(folder: Path, item: str, button: str, name: str) -> Guide:
    _model_level()
    yield from select("Player")
    yield from pick(properties(), "Type", "Character")
    # The file browser starts beside the .blend. It opens in this window, which gets the events.
    ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    context.preferences.view.filebrowser_display_type = "SCREEN"
    yield from press(whole_window(), "File", "Export")
    yield Picture(name, ((whole_window(), item),), _FILE_MENU)
    yield from choose(item, button)


def page() -> Guide:
    with tempfile.TemporaryDirectory() as folder:
        item, button = "Velora Web Page (.html)", "Export Web Page"
        yield from _export(Path(folder), item, button, "export-page")
        yield from until((Path(folder) / "level.html").exists)


def godot() -> Guide:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "project.godot").write_text("config_version=5\n")
        item, button = "Velora glTF with Physics (.glb)", "Export Physics glTF"
        yield from _export(Path(folder), item, button, "export-gltf")
        yield from until((Path(folder) / "addons" / "velora" / "plugin.cfg").exists)


GUIDES = (walking, page, godot)
