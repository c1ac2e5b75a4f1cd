"""The sidebar's Velora tab, drawn by Blender for an object of each Type."""

import sys
from pathlib import Path

import bpy

from velora_addon._settings.body_items import TYPES

from .driver import in_area, screenshot, until, viewport, window

OUTPUT = Path(sys.argv[-1])


def the_sidebar_is_drawn_for_every_type():
    space = viewport().spaces.active
    space.show_region_ui = True
    region = next(region for region in viewport().regions if region.type == "UI")
    yield from until(lambda: region.active_panel_category not in ("", "UNSUPPORTED"))
    region.active_panel_category = "Velora"
    with in_area(viewport()):
        bpy.ops.mesh.primitive_cube_add(location=(0, 0, 30))
    cube = window().view_layer.objects.active
    for kind, *_ in TYPES:
        with in_area(viewport()):
            bpy.ops.velora.set_type(type=kind)
        assert cube.velora.type == kind
        yield from screenshot(OUTPUT / "sidebar.png")
    assert region.active_panel_category == "Velora"
    bpy.data.objects.remove(cube)
    space.show_region_ui = False
