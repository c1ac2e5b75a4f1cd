"""Follows the artists' guides in a Blender window, and takes the picture of each step.

Run it from the root of a clone, on an X screen of 1600 x 1000 that has `scrot`:

    blender --factory-startup --python tools/manual/screenshots.py -- [GUIDE...]
"""

import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

ROOT = Path(__file__).resolve().parents[2]
ops: Any = bpy.ops
context: Any = bpy.context
# The part of the screen that is kept, in pixels from its lower left corner, and its final scale.
_LEFT, _BOTTOM, _TOP, _SCALE = 400, 100, 950, 0.75

# A guide yields the name of each picture to take.
Guide = Iterator[str]


def area_of(kind: str) -> Any:
    return next(a for a in context.window_manager.windows[0].screen.areas if a.type == kind)


def look_at(place: tuple[float, float, float], distance: float) -> None:
    view = area_of("VIEW_3D").spaces.active.region_3d
    view.view_location, view.view_distance = place, distance
    view.view_rotation = Euler((1.25, 0, 0.4)).to_quaternion()


def box(name: str, size: tuple[float, ...], place: tuple[float, ...]) -> Any:
    ops.mesh.primitive_cube_add(size=1, location=place, scale=size)
    context.object.name = name
    return context.object


def select(*objects: Any) -> None:
    for obj in context.scene.objects:
        obj.select_set(obj in objects)
    context.view_layer.objects.active = objects[-1]


def first() -> Guide:
    cube = box("Cube", (2, 2, 2), (0, 0, 5))
    cube.rotation_euler = (0.5, 0.3, 0)
    look_at((0, 0, 2), 26)
    yield "first-1"
    ops.velora.set_type(type="DYNAMIC")
    context.scene.frame_set(21)
    yield "first-2"
    ops.velora.bake()
    context.scene.frame_set(80)
    yield "first-3"


def fracture() -> Guide:
    wall = box("Wall", (3, 0.25, 2.5), (0, 0, 1.25))
    look_at((0, 0, 1), 13)
    ops.velora.fracture(pattern="CONCRETE", pieces=150)
    yield "fracture-1"
    ops.mesh.primitive_uv_sphere_add(radius=0.3, location=(0, -3, 1.5))
    ops.velora.set_type(type="DYNAMIC")
    ops.velora.apply_preset(kind="MATERIAL", name="Steel")
    context.object.velora.initial_velocity = (0, 15, 0)
    yield "fracture-2"
    select(wall)
    ops.velora.find_first_hit()
    context.scene.frame_set(13)
    yield "fracture-3"


def pour() -> Guide:
    ops.mesh.primitive_ico_sphere_add(radius=0.12, location=(0, 0, 3))
    look_at((0, 0, 1.3), 13)
    yield "pour-1"
    ops.velora.emit(count=300)
    yield "pour-2"
    context.scene.frame_set(40)
    yield "pour-3"


def connect() -> Guide:
    post = box("Post", (0.2, 0.2, 2.4), (-0.6, 0, 1.2))
    ops.velora.set_type(type="STATIC")
    door = box("Door", (1, 0.1, 2), (0, 0, 1.2))
    select(door, post)
    look_at((0, 0, 1), 9)
    yield "connect-1"
    ops.velora.connect(type="HINGE")
    select(hinge := context.scene.objects["Hinge Door"])
    yield "connect-2"
    hinge.velora.joint.angular_z.use_drive = True
    context.scene.frame_set(20)
    yield "connect-3"


def cable() -> Guide:
    box("Load", (0.3, 0.3, 0.3), (1.1, 0, 3))
    ops.velora.set_type(type="DYNAMIC")
    ops.curve.primitive_bezier_curve_add(location=(0, 0, 3))
    look_at((0, 0, 1.8), 10)
    yield "cable-1"
    ops.velora.make_cable(kind="CHAIN")
    context.scene.frame_set(16)
    yield "cable-2"


def throw() -> Guide:
    crate = box("Crate", (1, 1, 1), (-3, 0, 0.5))
    ops.velora.set_type(type="DYNAMIC")
    crate.velora.initial_velocity = (4, 0, 7)
    look_at((0, 0, 1.3), 20)
    yield "throw-1"
    context.scene.velora.overlay.show_paths = True
    crate.velora.use_release, crate.velora.release_frame = True, 20
    context.scene.frame_set(34)
    yield "throw-2"
    context.scene.velora.overlay.show_paths = False


def settle() -> Guide:
    books = [box("Book", (1, 0.7, 0.2), (0.15 * (n % 3), 0, 0.6 + 0.55 * n)) for n in range(7)]
    for number, book in enumerate(books):
        book.rotation_euler = (0.2 * (number % 2), 0.1, number)
    select(*books)
    look_at((0, 0, 1.7), 12)
    yield "settle-1"
    ops.velora.settle()
    yield "settle-2"


def floating() -> Guide:
    select(water := context.scene.objects["Plane"])
    water.velora.role = "WATER"
    look_at((0, 0, 0.5), 14)
    yield "float-1"
    box("Crate", (1, 1, 1), (0, 0, 2))
    ops.velora.set_type(type="DYNAMIC")
    ops.velora.apply_preset(kind="MATERIAL", name="Pine")
    context.scene.frame_set(90)
    yield "float-2"


def save_picture(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["scrot", f"{folder}/screen.png"], check=True)
        screen: Any = bpy.data.images.load(f"{folder}/screen.png")
        pixels = np.empty((screen.size[1], screen.size[0], 4), np.float32)
        screen.pixels.foreach_get(pixels.ravel())
    kept = pixels[_BOTTOM:_TOP, _LEFT:]
    picture: Any = bpy.data.images.new(name, kept.shape[1], kept.shape[0])
    picture.pixels.foreach_set(kept.ravel())
    picture.scale(*(round(side * _SCALE) for side in picture.size))
    picture.file_format = "WEBP"
    picture.save(filepath=str(ROOT / "docs" / "images" / f"{name}.webp"), quality=60)
    bpy.data.batch_remove([screen, picture])


def in_viewport() -> Any:
    area = area_of("VIEW_3D")
    window = context.window_manager.windows[0]
    return context.temp_override(window=window, area=area, region=area.regions[-1])


def follow(guides: list[Any]) -> Iterator[float]:
    """Yield the seconds to wait while Blender draws."""
    area_of("VIEW_3D").spaces.active.show_region_ui = True
    yield 1.5
    sidebar = next(each for each in area_of("VIEW_3D").regions if each.type == "UI")
    sidebar.active_panel_category = "Velora"
    for guide in guides:
        with in_viewport():
            context.scene.frame_set(1)
            bpy.data.batch_remove(list(context.scene.objects))
            context.scene.velora.property_unset("untyped_meshes")
            ops.mesh.primitive_plane_add(size=20)
        steps = guide()
        while True:
            with in_viewport():
                if not (name := next(steps, None)):
                    break
            yield 0.3
            area_of("PROPERTIES").spaces.active.context = "PHYSICS"
            yield 1.5
            save_picture(name)


def main() -> None:
    sys.path.insert(0, str(ROOT))
    import velora_addon

    velora_addon.register()
    context.preferences.view.show_splash = False
    wanted = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    guides = (first, fracture, pour, connect, cable, throw, settle, floating)
    waits = follow([guide for guide in guides if not wanted or guide.__name__ in wanted])

    def resume() -> float:
        try:
            return next(waits)
        except StopIteration:
            os._exit(0)
        except Exception:
            traceback.print_exc()
            os._exit(1)

    bpy.app.timers.register(resume, first_interval=1.0)


if __name__ == "__main__":
    main()
