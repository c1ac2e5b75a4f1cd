"""Emitters and Velora's node groups, where Blender draws their panels and menus."""

import sys
from pathlib import Path

import bpy

from .driver import in_area, screenshot, until, viewport, window

OUTPUT = Path(sys.argv[-1])


def _count():
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return sum(
        each.is_instance and each.parent.name == "Emitter" and len(each.object.data.polygons) > 0
        for each in instances
    )


def emit_pours_the_selection_and_undoes():
    window().scene.frame_set(1)
    with in_area(viewport()):
        bpy.ops.mesh.primitive_ico_sphere_add(location=(0, 0, 30), radius=0.1)
        window().view_layer.objects.active.name = "Poured"
        bpy.ops.ed.undo_push()
        assert bpy.ops.velora.emit("INVOKE_DEFAULT", True, count=20, frames=5) == {"FINISHED"}
        bpy.ops.view3d.view_selected()
    window().scene.frame_set(8)
    yield from until(lambda: _count() == 20)
    yield from screenshot(OUTPUT / "emitter.png")
    with in_area(viewport()):
        bpy.ops.ed.undo()
    yield
    assert "Emitter" not in bpy.data.objects
    assert bpy.data.objects["Poured"].visible_get()
    bpy.data.objects.remove(bpy.data.objects["Poured"])
