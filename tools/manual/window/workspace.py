"""The steps that guides share. Modelling, selecting and moving the view are scripted."""

from typing import Any

import bpy
from mathutils import Euler

from velora_addon._playback.session import session_of

from .controls import (
    Steps,
    area_of,
    hold,
    move_to,
    press,
    redraw,
    region_of,
    sidebar,
    tap,
    until,
    window,
)
from .screen import Box

ops: Any = bpy.ops
context: Any = bpy.context


def has_viewport() -> bool:
    return any(area.type == "VIEW_3D" for area in window().screen.areas)


def in_viewport() -> Any:
    area, region = area_of("VIEW_3D"), region_of("VIEW_3D")
    return context.temp_override(window=window(), area=area, region=region)


def tap_in_viewport(key: str) -> Steps:
    yield from move_to(Box.of(region_of("VIEW_3D")).center)
    yield from tap(key)


def open_sidebar() -> Steps:
    if not area_of("VIEW_3D").spaces.active.show_region_ui:
        yield from tap_in_viewport("N")
    region = region_of("VIEW_3D", "UI")
    yield from until(lambda: region.active_panel_category not in ("", "UNSUPPORTED"))
    region.active_panel_category = "Velora"
    yield from redraw()


def show_tab(name: str) -> Steps:
    """Switch the Properties editor, whose tabs have icons and no labels."""
    yield from redraw()
    area_of("PROPERTIES").spaces.active.context = name
    yield from redraw()


def look_at(place: tuple[float, float, float], distance: float, tilt: float = 1.25) -> None:
    view = area_of("VIEW_3D").spaces.active.region_3d
    view.view_location, view.view_distance = place, distance
    view.view_rotation = Euler((tilt, 0, 0.4)).to_quaternion()


def add_floor() -> Any:
    ops.mesh.primitive_plane_add(size=20)
    return context.object


def add_box(name: str, size: tuple[float, ...], place: tuple[float, ...]) -> Any:
    ops.mesh.primitive_cube_add(size=1, location=place, scale=size)
    context.object.name = name
    return context.object


def select(*names: str) -> Steps:
    """Select the objects, make the last one active, and show its Physics tab."""
    for obj in context.scene.objects:
        obj.select_set(obj.name in names)
    context.view_layer.objects.active = context.scene.objects[names[-1]]
    ops.ed.undo_push()
    yield from show_tab("PHYSICS")


def await_preview() -> Steps:
    """Wait until an edit is shown. A preview that adds a modifier moves the Physics tab's rows."""
    session = session_of(context.scene)
    yield from until(lambda: session.edited_at is None and not session.is_behind(context.scene))
    yield from redraw()


def play_to(frame: int) -> Steps:
    """Play with the space bar, and stop exactly at the frame."""
    yield from tap_in_viewport("SPACE")
    yield from until(lambda: context.scene.frame_current >= frame)
    yield from tap("SPACE")
    context.scene.frame_set(frame)
    yield from redraw()


def bake() -> Steps:
    yield from press(sidebar(), "Bake Simulation")
    yield from until(lambda: context.scene.velora.is_baked and not window().modal_operators)


def shown_place(name: str) -> Any:
    obj = context.scene.objects[name].evaluated_get(context.evaluated_depsgraph_get())
    return obj.matrix_world.translation.copy()


def walk(name: str, distance: float) -> Steps:
    """Press Walk, and hold W until the object has come that far."""
    start = shown_place(name)
    yield from press(sidebar(), "Walk")
    yield from until(lambda: window().modal_operators)
    yield from hold("W", lambda: (shown_place(name) - start).length > distance)


def stop_walking() -> Steps:
    yield from tap("ESC")
    yield from until(lambda: not window().modal_operators)
