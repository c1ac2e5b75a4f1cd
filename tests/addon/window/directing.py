"""Overlays, the panels of direction, and Settle, where Blender draws them."""

import runpy
import sys
from pathlib import Path

import bpy
from mathutils import Vector

from velora_addon._overlays import scene_overlays
from velora_addon._ui.direction_operators import VELORA_OT_bake_to_keyframes

from ..support import kit
from .driver import in_area, screenshot, send, tap, until, viewport, window

OUTPUT = Path(sys.argv[-1])
SHOTS = Path(__file__).parents[3] / "examples" / "shots"


def is_drawn(*names):
    return all(
        name in scene_overlays._state.drawings and scene_overlays._state.drawings[name][1]._batch
        for name in names
    )


def a_baked_shot_gets_every_overlay():
    bpy.data.batch_remove(bpy.data.objects)
    scene, space = window().scene, viewport().spaces.active
    with in_area(viewport()):
        runpy.run_path(str(SHOTS / "wall.py"))
    scene.objects["Impacts"].hide_set(True)
    view = space.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (0, 0, 1), 6
    view.view_rotation = Vector((-5, -2.5, -1.5)).to_track_quat("-Z", "Y")
    scene.frame_set(1)
    yield from until(lambda: is_drawn("launch"))

    on = scene.velora.overlay
    on.show_shapes = on.show_velocities = on.show_paths = True
    scene.frame_set(36)
    yield from until(lambda: is_drawn("scenery", "shapes", "velocities", "paths"))
    yield from screenshot(OUTPUT / "overlays.png")
    on.show_centers = on.show_contacts = True
    lines = scene.velora.scripting.Drawing().show()
    lines.ray(scene.velora.scripting.world_at(scene, 36), (3, 0, 3), (-1, 0, -1))
    yield from until(lambda: is_drawn("centers", "contacts") and lines._batch)
    yield from screenshot(OUTPUT / "contacts.png")
    lines.hide()
    assert not scene.velora.is_bake_stale


def settle_runs_between_events():
    scene = window().scene
    with in_area(viewport()):
        bpy.ops.velora.clear_bake()
        bpy.ops.mesh.primitive_cube_add(size=1, location=(6, 0, 3))
        cube = bpy.context.object
        assert bpy.ops.velora.settle("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
    yield from until(lambda: not window().modal_operators)
    assert abs(cube.location.z - 0.5) < 0.002
    assert scene.frame_current == 1


def _answer(dialog):
    """Opens an operator's dialog, and presses OK."""
    send("MOUSEMOVE", "NOTHING")
    yield
    with in_area(viewport()):
        assert dialog("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
    yield
    tap("RET")


def a_dialog_starts_work_that_esc_cancels():
    scene = window().scene
    ball, end = scene.objects["Ball"], scene.frame_end
    scene.frame_end = 100_000
    ball.velora.gravity_scale = 0  # so that it flies on, and the work lasts
    yield from _answer(bpy.ops.velora.bake_to_keyframes)
    yield from until(lambda: VELORA_OT_bake_to_keyframes.running)
    tap("ESC")
    yield from until(lambda: not VELORA_OT_bake_to_keyframes.running)
    assert (ball.velora.type, ball.animation_data, scene.velora.is_baked) == (
        "DYNAMIC",
        None,
        False,
    )

    scene.frame_end, ball.velora.gravity_scale = end, 1
    scene.timeline_markers.clear()
    yield from _answer(bpy.ops.velora.find_impacts)
    yield from until(lambda: scene.timeline_markers)
    yield from _answer(bpy.ops.velora.bake_to_keyframes)
    yield from until(lambda: ball.velora.type == "NONE")
    assert kit.position(ball, end)[1] > 0
