"""Make Cable where Blender draws its panel, and in Edit Mode."""

import sys
from pathlib import Path

import bpy

from .driver import in_area, screenshot, until, viewport, window

OUTPUT = Path(sys.argv[-1])


def _lowest():
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    shown = (each for each in instances if each.is_instance and each.parent.name == "Hanging")
    return min((each.matrix_world.translation.z for each in shown), default=99)


def a_chain_hangs_and_can_be_edited_and_undone():
    window().scene.frame_set(1)
    with in_area(viewport()):
        bpy.ops.curve.primitive_bezier_curve_add(location=(0, 0, 30), radius=2)
        window().view_layer.objects.active.name = "Hanging"
        bpy.ops.view3d.view_selected()
        bpy.ops.ed.undo_push()
        assert bpy.ops.velora.make_cable("INVOKE_DEFAULT", True, kind="CHAIN") == {"FINISHED"}
    window().scene.frame_set(12)
    yield from until(lambda: _lowest() < 29.7)
    yield from screenshot(OUTPUT / "cable.png")
    for _ in ("in", "out"):
        with in_area(viewport()):
            bpy.ops.object.editmode_toggle("EXEC_DEFAULT", True)
        yield
    yield from until(lambda: _lowest() < 29.7)
    for _ in range(3):
        with in_area(viewport()):
            bpy.ops.ed.undo()
        yield
    assert "Link" not in bpy.data.objects
    assert bpy.data.objects["Hanging"].velora.type == "NONE"
    bpy.data.objects.remove(bpy.data.objects["Hanging"])
