"""Buttons and the file browser, worked by their labels as the guides' pictures are."""

import sys
import tempfile
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parents[3] / "tools"))

from manual.window import artists, controls, pictures, workspace
from manual.window.controls import press, sidebar, until, whole_window, window

OUTPUT = Path(sys.argv[-1])
# The height of the file browser's folder field below the window's top, and of its name field.
_FOLDER_DEPTH, _NAME_HEIGHT = 48, 45


def the_first_guide_is_followed_by_clicks():
    bpy.ops.wm.read_homefile()
    yield
    yield from pictures.follow(artists.first(), OUTPUT)


def bake_can_be_pressed_again_without_leaving_its_button():
    scene = window().scene
    yield from press(sidebar(), "Clear")
    scene.frame_end = 100_000
    button = yield from controls.locate("Bake Simulation", sidebar())
    for _ in range(2):
        yield from controls.click(button.center)
        assert window().modal_operators
        yield from controls.move_to(button.center)
        yield from controls.tap("ESC")
        yield from until(lambda: not window().modal_operators)
        yield from controls.redraw()
    scene.frame_end = 250


def the_file_browser_sees_a_godot_project_and_completes_the_name():
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "Game")
        project.mkdir()
        (project / "project.godot").write_text("config_version=5\n")
        yield from press(whole_window(), "File", "Export", "Velora glTF with Physics (.glb)")
        yield from controls.locate("Not in a Godot project", whole_window())
        for height, text in ((window().height - _FOLDER_DEPTH, project), (_NAME_HEIGHT, "cave")):
            yield from controls.click((window().width // 3, height))
            yield from controls.write(str(text))
        yield from controls.locate("Into Game", whole_window())
        yield from controls.choose("Export Physics glTF")
        yield from until(workspace.has_viewport)
        assert (project / "cave.glb").exists()
