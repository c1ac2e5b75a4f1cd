"""Fracture where Blender draws its panel and its overlay, and where a timer cuts again."""

import os
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np

from velora_addon._bpy_helpers import prepared_meshes
from velora_addon._bpy_helpers.meshes import read_mesh_data
from velora_addon._channels import stored_pieces
from velora_addon._overlays import crack_overlay
from velora_addon._reading.fracture import cuts
from velora_addon._settings.fracture import PATTERNS

from .driver import in_area, screenshot, tap, until, viewport, window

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


def a_second_blender_unites_shells_and_makes_the_same_mesh():
    def cut():
        return stored_pieces.holder_of(bpy.data.objects["Balls"])

    def others():
        """The processes that this Blender has started."""
        lists = Path(f"/proc/{os.getpid()}/task").glob("*/children")
        return [pid for each in lists for pid in each.read_text().split()]

    def folders():
        return {each for each in Path(tempfile.gettempdir()).iterdir() if each.is_dir()}

    def fracture():
        with in_area(viewport()):
            bpy.ops.velora.fracture("INVOKE_DEFAULT", True, pieces=200, seed=0)

    with in_area(viewport()):
        bpy.ops.mesh.primitive_uv_sphere_add(location=(0, 0, 30))
        balls = window().view_layer.objects.active
        balls.name = "Balls"
        balls.data.shade_smooth()
        balls.modifiers.new("Array", "ARRAY").relative_offset_displace = (0.6, 0.01, 0.02)
        bpy.ops.ed.undo_push()
    before, temporary = others(), folders()
    fracture()
    yield from until(lambda: others() != before)
    tap("ESC")
    yield from until(lambda: not window().modal_operators)
    assert (others(), folders(), cut()) == (before, temporary, None)

    fracture()
    yield from until(lambda: not window().modal_operators)
    apart = read_mesh_data(cut().data)
    assert len(apart.normals) > prepared_meshes._LEAST_CORNERS
    assert not bpy.data.libraries
    assert not cut().data.library_weak_reference
    with in_area(viewport()):
        bpy.ops.ed.undo()
    yield from until(lambda: not stored_pieces.holders())
    cuts._solids.clear()
    with in_area(viewport()):
        bpy.ops.velora.fracture(pieces=200, seed=0)
    here = read_mesh_data(cut().data)
    assert np.array_equal(here.points, apart.points)
    assert np.array_equal(here.normals, apart.normals)
    # Two unit spheres whose centres are 1.2 apart.
    assert abs(stored_pieces.pieces_in(cut()).volumes.sum() / 7.506 - 1) < 0.03
    bpy.data.objects.remove(bpy.data.objects["Balls"])
