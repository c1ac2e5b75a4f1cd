"""Time how long a save blocks Blender, with Write on Save off and on.

    python -m benchmarks.saving [objects] [instances] [triangles]

Each figure is process CPU time with wall time beside it. The target for an unchanged level is 1.5
times the time with the option off, plus 0.2 s.
"""

from __future__ import annotations

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import bpy

# isort: split
# The bpy wheel provides this only once it has been imported.
import bmesh
import numpy as np

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder

from .artist import add, floor, mesh_from, new_scene, places, run_named, ten_meshes

_REPEATS = 3
_BAKED_FRAMES = 24


def objects() -> Any:
    """10,000 baked objects that share ten meshes. Like the others, it returns an object to edit."""
    scene, meshes, rng = new_scene(), ten_meshes(), np.random.default_rng(1)
    scene.frame_end = _BAKED_FRAMES
    floor()
    for index, place in enumerate(places(10_000)):
        obj = add(meshes[index % 10], "DYNAMIC", place + np.array([0, 0, 10]))
        obj.rotation_euler = rng.uniform(0, 6, 3)
    bpy.ops.velora.bake()  # type: ignore[attr-defined]
    return obj


def instances() -> Any:
    """50,000 dynamic cubes from Instance on Points."""
    new_scene()
    floor()
    cloud = bpy.data.meshes.new("Points")
    cloud.from_pydata(places(50_000).tolist(), [], [])
    tree = NodeTreeBuilder("Scatter")
    cube = tree.add("GeometryNodeMeshCube", {0: [(0.3,) * 3]})
    cubes = tree.add("GeometryNodeInstanceOnPoints", {"Points": tree.geometry, "Instance": cube})
    obj = add(cloud, "DYNAMIC")
    obj.modifiers.new("Scatter", "NODES").node_group = tree.finish(cubes)
    return obj


def triangles() -> Any:
    """One dynamic cube over a million triangles of scenery."""
    new_scene()
    ground = mesh_from(bmesh.ops.create_grid, x_segments=708, y_segments=708, size=200)
    points = np.empty((len(ground.vertices), 3), dtype=np.float32)
    ground.vertices.foreach_get("co", points.ravel())
    points[:, 2] = np.sin(points[:, 0] / 7) * np.cos(points[:, 1] / 5)
    ground.vertices.foreach_set("co", points.ravel())
    add(ground, None)
    return add(mesh_from(bmesh.ops.create_cube, size=1), "DYNAMIC", (0, 0, 5))


def save(path: Path, before: Callable[[], object] = lambda: None, repeats: int = 1) -> list[float]:
    """The median CPU time and wall time. Blender has caught up with `before`, as in a window."""
    times = []
    for _ in range(repeats):
        before()
        bpy.context.evaluated_depsgraph_get()
        cpu, wall = time.process_time(), time.perf_counter()
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
        times.append((time.process_time() - cpu, time.perf_counter() - wall))
    return [statistics.median(column) for column in zip(*times, strict=True)]


def measure(name: str, edited: Any, folder: Path) -> list[str]:
    scene: Any = bpy.context.scene

    def edit() -> None:
        edited.location.x += 0.1

    scene.velora.use_save_world = False
    save(folder / "off.blend")  # so that the timed saves replace a file, as those below do
    off = save(folder / "off.blend", repeats=_REPEATS)
    target = [1.5 * each + 0.2 for each in off]
    lines = [f"{name}, Write on Save off: {_text(off)}; target {_text(target)}"]
    scene.velora.use_save_world = True
    for scene.velora.is_game_level in (False, True):
        path = folder / f"{scene.velora.is_game_level}.blend"
        first, unchanged = save(path), save(path, repeats=_REPEATS)
        after_edit = save(path, edit, _REPEATS)
        size = path.with_suffix(".velora.json").stat().st_size / 1e6
        lines.append(
            f"  Game Level {'on' if scene.velora.is_game_level else 'off'}, {size:.1f} MB: "
            f"unchanged {_text(unchanged)}, first {_text(first)}, after an edit {_text(after_edit)}"
        )
    return lines


def _text(times: list[float]) -> str:
    return f"{times[0]:.2f} s ({times[1]:.2f} wall)"


def _timing(build: Callable[[], Any]) -> Callable[[], None]:
    """Return a function of the same name, which builds the scene and prints its times."""

    @wraps(build)
    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            lines = measure(build.__name__, build(), Path(folder))
        print("", *lines, sep="\n", flush=True)  # together, as Blender prints a line for each save

    return run


if __name__ == "__main__":
    run_named(__doc__, *map(_timing, (objects, instances, triangles)))
