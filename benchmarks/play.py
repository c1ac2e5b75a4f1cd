"""How soon play mode starts, and what a tick costs. Run it as `python -m benchmarks.play`.

It uses the `bpy` module, so the times hold everything but drawing. Each start is a first one:
nothing is left over from an earlier reading.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

import velora_addon
from velora_addon._play.controls import PlayerInput
from velora_addon._play.play_session import PlaySession

_TICKS = 240


def add_terrain(cells: int, x: float, y: float) -> None:
    """Rolling hills in half-metre quads."""
    along = np.arange(cells + 1) / 2
    xs, ys = (each.ravel() for each in np.meshgrid(along + x, along + y))
    points = np.stack([xs, ys, np.sin(xs / 5) * np.sin(ys / 7) + np.sin(xs * ys / 900) / 5], axis=1)
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    quads = first[:, None] + (0, 1, cells + 2, cells + 1)
    mesh = bpy.data.meshes.new("Terrain")
    mesh.from_pydata(points.tolist(), [], quads.tolist())
    link(mesh)


def link(mesh: Any) -> Any:
    obj = bpy.data.objects.new(mesh.name, mesh)
    scene: Any = bpy.context.scene
    scene.collection.objects.link(obj)
    return obj


def one_mesh() -> None:
    add_terrain(708, -177, -177)


def tiles() -> None:
    for row in range(32):
        for column in range(32):
            add_terrain(23, 11.5 * (column - 16), 11.5 * (row - 16))


def props() -> None:
    add_terrain(100, -25, -25)
    bpy.ops.mesh.primitive_cube_add(size=0.5, location=(5, 0, 3))
    cube: Any = bpy.context.object
    for frame in (1, 250):
        cube.location.z += 1
        cube.keyframe_insert("location", frame=frame)
    for index in range(5000):
        obj = link(cube.data)
        obj.location = (index % 71 * 0.65 - 23, index // 71 * 0.65 - 23, -5)
        if index % 25 == 0:
            obj.location.z, obj.velora.type = 2, "DYNAMIC"


def measure(label: str, build: Callable[[], None]) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    build()
    scene: Any = bpy.context.scene
    layer: Any = bpy.context.view_layer
    layer.update()
    began = time.perf_counter()
    run = PlaySession(scene, None)
    run.tick(1 / 60, PlayerInput())
    started = time.perf_counter()
    for _ in range(_TICKS):
        run.tick(1 / 60, PlayerInput(forward=1, turn=0.01))
        layer.update()
    tick = (time.perf_counter() - started) / _TICKS
    run.stop()
    triangles = sum(len(obj.data.loop_triangles) for obj in scene.objects)
    print(
        f"{label:<42}{triangles:>10,} triangles   starts in {started - began:.2f} s   "
        f"{tick * 1e3:.2f} ms a tick at 60 Hz"
    )


def main() -> None:
    velora_addon.register()
    measure("One mesh", one_mesh)
    measure("1,024 different meshes", tiles)
    measure("5,000 props, 200 of them dynamic; a lift", props)
    # Blender as a module can hang while Python shuts down.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
