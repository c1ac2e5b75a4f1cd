"""The guides in docs/artists. Each ends by checking what its page promises."""

import math
from typing import Any

import bpy

from .controls import (
    choose,
    click,
    fill,
    move_to,
    pick,
    press,
    properties,
    region_of,
    sidebar,
    tick,
    until,
    window,
)
from .pictures import Guide, picture
from .screen import Box
from .workspace import (
    add_box,
    add_floor,
    bake,
    look_at,
    play_to,
    select,
    shown_place,
    stop_walking,
    walk,
)

ops: Any = bpy.ops
context: Any = bpy.context
# That menu has no label. This is its distance from the right end of the header, in pixels.
_OVERLAYS_MENU_OFFSET = 152


def first() -> Guide:
    add_floor()
    add_box("Cube", (2, 2, 2), (0, 0, 5)).rotation_euler = (0.5, 0.3, 0)
    look_at((0, 0, 2), 26)
    yield from select("Cube")
    yield picture("first-1")
    yield from press(sidebar(), "Dynamic")
    yield from play_to(21)
    yield picture("first-2", (sidebar(), "Dynamic"))
    yield from bake()
    context.scene.frame_set(80)
    yield picture("first-3", (sidebar(), "Bake Again"))
    assert abs(shown_place("Cube").z - 1) < 0.01


def fracture() -> Guide:
    add_floor()
    add_box("Wall", (3, 0.25, 2.5), (0, 0, 1.25))
    look_at((0, 0, 1), 13)
    yield from select("Wall")
    yield from press(sidebar(), "Fracture", "Concrete")
    yield from until(lambda: not window().modal_operators)
    yield from fill(sidebar(), "Pieces", 150)
    yield picture("fracture-1", (sidebar(), "Fracture"), (sidebar(), "Pieces"))
    ops.mesh.primitive_uv_sphere_add(radius=0.3, location=(0, -3, 1.5))
    yield from select("Sphere")
    yield from press(sidebar(), "Dynamic")
    yield from pick(sidebar(), "Material", "Steel")
    yield from press(properties(), "Start")
    yield from fill(properties(), "Velocity X", 0, 15)
    yield picture("fracture-2", (sidebar(), "Material"), (properties(), "Velocity X"))
    yield from select("Wall")
    yield from press(sidebar(), "All Tools", "Find First Hit")
    yield from until(lambda: not window().modal_operators)
    yield from play_to(13)
    yield picture("fracture-3", (sidebar(), "All Tools"))
    assert shown_place("Sphere").y > 0.5


def pour() -> Guide:
    add_floor()
    ops.mesh.primitive_ico_sphere_add(radius=0.12, location=(0, 0, 3))
    look_at((0, 0, 1.3), 13)
    yield from select("Icosphere")
    yield picture("pour-1")
    yield from press(sidebar(), "Emit Selected")
    yield from fill(sidebar(), "Count", 300)
    yield picture("pour-2", (sidebar(), "Emit Selected"), (sidebar(), "Count"))
    yield from play_to(40)
    yield picture("pour-3")
    assert context.object.velora.emitter.count == 300


def connect() -> Guide:
    add_floor()
    add_box("Post", (0.2, 0.2, 2.4), (-0.6, 0, 1.2))
    add_box("Door", (1, 0.1, 2), (0, 0, 1.2))
    look_at((0, 0, 1), 9)
    yield from select("Post")
    yield from press(sidebar(), "Static")
    yield from select("Door", "Post")
    yield picture("connect-1", (sidebar(), "Static"))
    yield from press(sidebar(), "Connect Selected", "Hinge")
    yield picture("connect-2", (sidebar(), "Connect Selected"))
    yield from press(properties(), "Drive")
    yield from play_to(20)
    yield picture("connect-3", (properties(), "Drive"))
    assert abs(shown_place("Door").y) > 0.2


def cable() -> Guide:
    add_floor()
    add_box("Load", (0.3, 0.3, 0.3), (1.1, 0, 3))
    ops.curve.primitive_bezier_curve_add(location=(0, 0, 3))
    context.object.name = "Chain"
    look_at((0, 0, 1.8), 10)
    yield from select("Load")
    yield from press(sidebar(), "Dynamic")
    yield from select("Chain")
    yield picture("cable-1")
    yield from press(sidebar(), "Make Cable", "Chain")
    yield from play_to(16)
    yield picture("cable-2", (sidebar(), "Make Cable"))
    context.scene.frame_set(60)
    assert 0.6 < shown_place("Load").z < 2


def throw() -> Guide:
    add_floor()
    add_box("Crate", (1, 1, 1), (-3, 0, 0.5))
    look_at((0, 0, 1.3), 20)
    yield from select("Crate")
    yield from press(sidebar(), "Dynamic")
    yield from press(properties(), "Start")
    yield from fill(properties(), "Velocity X", 4, 0, 7)
    yield picture("throw-1", (properties(), "Velocity X"))
    yield from tick(properties(), "Release At")
    yield from fill(properties(), "Release At", 20)
    header = Box.of(region_of("VIEW_3D", "HEADER"))
    yield from click((header.x + header.width - _OVERLAYS_MENU_OFFSET, header.center[1]))
    yield from choose("Paths of Selected")
    yield from move_to((header.center[0] // 2, header.center[1] - 400))  # closes the menu
    yield from play_to(34)
    yield picture("throw-2", (properties(), "Release At"))
    assert shown_place("Crate").z > 2.5


def settle() -> Guide:
    add_floor()
    books = [add_box("Book", (1, 0.7, 0.2), (0.15 * (n % 3), 0, 0.6 + 0.55 * n)) for n in range(7)]
    for number, book in enumerate(books):
        book.rotation_euler = (0.2 * (number % 2), 0.1, number)
    look_at((0, 0, 1.7), 12)
    yield from select(*(book.name for book in books))
    yield picture("settle-1")
    yield from press(sidebar(), "Settle Selected")
    yield from until(lambda: not window().modal_operators)
    yield picture("settle-2", (sidebar(), "Settle Selected"))
    assert max(book.location.z for book in books) < 1.5


def floating() -> Guide:
    add_floor()
    look_at((0, 0, 0.5), 14)
    yield from select("Plane")
    yield from press(properties(), "Use As", "Water")
    yield picture("float-1", (properties(), "Water"))
    add_box("Crate", (1, 1, 1), (0, 0, 2))
    yield from select("Crate")
    yield from press(sidebar(), "Dynamic")
    yield from pick(sidebar(), "Material", "Pine")
    yield from play_to(90)
    yield picture("float-2", (sidebar(), "Material"))
    assert abs(shown_place("Crate").z) < 0.5


def drive() -> Guide:
    add_floor().scale = (10, 10, 1)
    for x, y in ((-0.95, -1.3), (0.95, -1.3), (-0.95, 1.3), (0.95, 1.3)):
        place = {"location": (x, y, 0.4), "rotation": (0, math.pi / 2, 0)}
        ops.mesh.primitive_cylinder_add(radius=0.4, depth=0.25, **place)
    add_box("Chassis", (1.6, 4, 0.6), (0, 0, 0.7))
    look_at((0, 0, 0.5), 16)
    yield from select(*(obj.name for obj in context.scene.objects if obj.name != "Plane"))
    yield picture("drive-1")
    yield from press(sidebar(), "All Tools", "Make Vehicle")
    yield picture("drive-2", (sidebar(), "All Tools"))
    yield from walk("Chassis", 3)
    yield picture("drive-3")
    yield from stop_walking()


GUIDES = (first, fracture, pour, connect, cable, throw, settle, floating, drive)
