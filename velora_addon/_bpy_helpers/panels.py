"""Redraws the regions in which an add-on's panels are."""

import bpy


def redraw_panels(screen: bpy.types.Screen) -> None:
    """Redraw the Properties editors and the viewports' sidebars, but not the viewports."""
    for area in screen.areas:
        for region in area.regions:
            if (area.type, region.type) in (("PROPERTIES", "WINDOW"), ("VIEW_3D", "UI")):
                region.tag_redraw()
