"""Fracture where Blender draws its panel and its overlay, and where a timer cuts again."""

import sys
from pathlib import Path

import bpy

from velora_addon._channels import stored_pieces
from velora_addon._overlays import crack_overlay
from velora_addon._settings.fracture import PATTERNS

from .driver import in_area, screenshot, until, viewport, window

OUTPUT = Path(sys.argv[-1])


def the_fracture_button_cuts_and_undoes():
    def wall():
        return bpy.data.objects["Fractured"]

    def is_outlined(other_than=""):
        return (
            key := stored_pieces.key_of(wall())
        ) != other_than and key in crack_overlay._drawings

    window().scene.frame_set(1)
    with in_area(viewport()):
        bpy.ops.mesh.primitive_cube_add(location=(0, 0, 30), scale=(2, 0.15, 1))
        window().view_layer.objects.active.name = "Fractured"
        bpy.ops.view3d.view_selected()
        bpy.ops.ed.undo_push()
        assert bpy.ops.velora.fracture("INVOKE_DEFAULT", True, pieces=30) == {"RUNNING_MODAL"}
    yield from until(lambda: not window().modal_operators)
    for area in window().screen.areas:
        if area.type == "PROPERTIES":
            area.spaces.active.context = "PHYSICS"
    yield from until(is_outlined)
    yield from screenshot(OUTPUT / "fracture.png")
    for pattern, *_ in PATTERNS[1:4]:
        before = stored_pieces.key_of(wall())
        wall().velora.fracture.pattern = pattern
        bpy.ops.ed.undo_push()
        yield from until(lambda before=before: is_outlined(before))
    for _ in range(4):
        with in_area(viewport()):
            bpy.ops.ed.undo()
        yield from until(lambda: not wall().velora.fracture.enabled or is_outlined())
    assert wall().velora.type == "NONE"
    assert not stored_pieces.holders()
    bpy.data.objects.remove(wall())
