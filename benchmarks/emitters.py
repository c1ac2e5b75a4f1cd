"""Time a pour against the same bodies from the first frame, and measure a large emitter's memory.

    python -m benchmarks.emitters [pour] [memory] [swarm]

Times are process CPU time, from nothing to a bake. The pour's target is a ratio of 1 or less.
"""

from __future__ import annotations

import resource
from typing import Any

import bpy

# isort: split
import bmesh
import numpy as np

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder

from .artist import add, mesh_from, new_scene, run_named, timed

_RADIUS, _FRAMES, _POUR_FRAMES = 0.05, 120, 100
_HEIGHT, _VELOCITY = 1.5, (0, 0, -1)
# What docs/limits.md states, in bytes: for each living body, and for each body and frame.
_BODY_BYTES, _FRAME_BYTES = 12_000, 130
_bake: Any = bpy.ops.velora  # type: ignore[attr-defined]


def _stage(width: float, frames: int = _FRAMES) -> Any:
    """A scene with a bin. Returns a ball that is in no scene."""
    new_scene().frame_end = frames
    add(mesh_from(bmesh.ops.create_cube, size=1), "STATIC", (0, 0, -0.5)).scale = width, width, 1
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        wall = add(mesh_from(bmesh.ops.create_cube, size=1), "STATIC")
        wall.location = x * (width + 1) / 2, y * (width + 1) / 2, 3
        wall.scale = 1 if x else width + 2, 1 if y else width + 2, 8
    ball = mesh_from(bmesh.ops.create_uvsphere, u_segments=16, v_segments=8, radius=_RADIUS)
    return bpy.data.objects.new("Ball", ball)


def _emitter(source: Any, count: int, width: float, frames: int) -> None:
    sheet = mesh_from(bmesh.ops.create_grid, x_segments=1, y_segments=1, size=width / 2 - 0.1)
    settings = add(sheet, "EMITTER", (0, 0, _HEIGHT)).velora
    settings.initial_velocity = _VELOCITY
    settings.emitter.source_object, settings.emitter.count = source, count
    settings.emitter.end_frame = 1 + frames


def _scatter(source: Any, count: int, is_swarm: bool = False) -> None:
    cells = np.indices((count // 1600 + 1, 40, 40)).reshape(3, -1).T[:count, ::-1]
    places = (cells - (19.5, 19.5, 0)) * 0.12 + np.random.default_rng(0).uniform(
        -0.009, 0.009, (count, 3)
    )
    obj = add(bpy.data.meshes.new("Points"), "DYNAMIC")
    # They start where the emitter's bodies do, and as fast.
    obj.location.z, obj.velora.initial_velocity = _HEIGHT, _VELOCITY
    obj.data.from_pydata(places.tolist(), [], [])
    tree = NodeTreeBuilder("Scatter")
    shown = tree.add("GeometryNodeObjectInfo", {"Object": source, "As Instance": True}, "Geometry")
    inputs = {"Points": tree.geometry, "Instance": shown}
    if is_swarm:
        frame = tree.add("GeometryNodeInputSceneTime", output="Frame")
        ramp = tree.add("ShaderNodeMapRange", dict(enumerate((frame, 1, _FRAMES, 0.3, 1))))
        moved = {0: tree.geometry, "Offset": tree.add("ShaderNodeCombineXYZ", {2: ramp})}
        inputs |= {"Points": tree.add("GeometryNodeSetPosition", moved), "Scale": ramp}
        obj.velora.direction.follow_strength = 0.2
    obj.modifiers.new("Scatter", "NODES").node_group = tree.finish(
        tree.add("GeometryNodeInstanceOnPoints", inputs)
    )


def _require_no_problem() -> None:
    if problems := bpy.context.scene.velora.problems:  # type: ignore[union-attr]
        raise RuntimeError(str(problems[0]))


def pour() -> None:
    _emitter(_stage(5), 10_000, 5, _POUR_FRAMES)
    poured, _ = timed(f"10,000 balls poured over {_POUR_FRAMES} of {_FRAMES} frames", _bake.bake)
    _require_no_problem()
    _scatter(_stage(5), 10_000)
    at_once, _ = timed("10,000 balls from the first frame", _bake.bake)
    _require_no_problem()
    print(f"Ratio: {poured / at_once:.2f}")


def memory() -> None:
    """Run it alone, since it reads the peak of the whole process."""
    count, frames = 100_000, 48
    _emitter(_stage(22, frames), count, 22, frames // 2)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    timed(f"{count:,} balls poured over {frames // 2} of {frames} frames", _bake.bake)
    _require_no_problem()
    used = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024
    stated = count * (_BODY_BYTES + 0.75 * frames * _FRAME_BYTES)
    print(f"Peak memory: {used / 1e9:.2f} GB, against {stated / 1e9:.2f} GB by the stated figures")


def swarm() -> None:
    _scatter(_stage(5), 5000, is_swarm=True)
    timed(f"5,000 instances that grow and follow their nodes for {_FRAMES} frames", _bake.bake)
    _require_no_problem()


if __name__ == "__main__":
    run_named(__doc__, memory, pour, swarm)
