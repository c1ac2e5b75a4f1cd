"""Time what an artist waits for: a bake, the reading of a scene, and the replay of instances.

    python -m benchmarks.artist [bake] [read] [preview] [instances] [idle] [deform] [--blender]

Times are process CPU time, with wall time beside them. Nothing is drawn.
"""

from __future__ import annotations

import argparse
import itertools
import math
import os
import statistics
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import bpy

# isort: split
# The bpy wheel provides these only once it has been imported.
import bmesh
import numpy as np
from mathutils import Matrix

import velora_addon
from velora_addon._bpy_helpers.nodes import NodeTreeBuilder
from velora_addon._playback.session import session_of
from velora_addon._reading.reader import read_timeline
from velora_addon._simulation.building.world import build_world

from .peers.blender_bullet import KINDS, Simulation
from .peers.scenes import pile

FRAMES = 250
NUMBERS = itertools.count()
_Run = TypeVar("_Run", bound=Callable[[], Any])
OPTIONS = argparse.ArgumentParser(add_help=False)
OPTIONS.add_argument("--blender", action="store_true", help="time Blender's own bake as well")


def timed(label: str, work: Callable[[], object]) -> tuple[float, float]:
    cpu_start, wall_start = time.process_time(), time.perf_counter()
    work()
    cpu, wall = time.process_time() - cpu_start, time.perf_counter() - wall_start
    print(f"{label}: {cpu:.2f} s CPU, {wall:.2f} s wall", flush=True)
    return cpu, wall


def new_scene() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    scene.frame_end = FRAMES
    return scene


def mesh_from(make: Callable[..., object], **options: Any) -> Any:
    shape, mesh = bmesh.new(), bpy.data.meshes.new("Mesh")
    make(shape, **options)
    shape.to_mesh(mesh)
    return mesh


def add(mesh: Any, kind: str | None, location: Any = (0, 0, 0)) -> Any:
    obj: Any = bpy.data.objects.new(f"Object {next(NUMBERS)}", mesh)
    obj.location = location
    bpy.data.scenes[0].collection.objects.link(obj)
    if kind:
        obj.velora.type = kind
    return obj


def floor() -> None:
    add(mesh_from(bmesh.ops.create_grid, x_segments=1, y_segments=1, size=200), "STATIC")


def to_keyframes(objects: list[Any]) -> None:
    """Blender's Bake to Keyframes, which runs only in a viewport."""
    context: Any = bpy.context
    context.scene.frame_set(1)
    for obj in objects:
        obj.select_set(True)
    context.view_layer.objects.active = objects[-1]
    window = context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with context.temp_override(window=window, area=area):
        bpy.ops.rigidbody.bake_to_keyframes(frame_start=1, frame_end=FRAMES)


def bake() -> None:
    """1,000 mixed bodies dropped into a bin. Both get the same objects, shapes and settings."""
    scene = replace(pile(0.5), seconds=(FRAMES - 1) / Simulation.rate)
    objects: list[Any] = Simulation(scene, threads=1).objects
    bpy.ops.rigidbody.world_remove()
    for obj, body in zip(objects, scene.bodies, strict=True):
        settings = obj.velora
        settings.type = "DYNAMIC" if body.mass else "STATIC"
        settings.shape = KINDS[type(body.shape)].removesuffix("_HULL")
        settings.use_mass, settings.mass = True, body.mass or 1
        settings.friction, settings.restitution = scene.friction, scene.restitution
        settings.drag = settings.angular_drag = scene.damping
    ours = timed("Velora, Bake", bpy.ops.velora.bake)  # type: ignore[attr-defined]
    if not OPTIONS.parse_known_args()[0].blender:
        return
    velora_addon.unregister()
    simulation = Simulation(scene, threads=1)
    first = timed("Blender, Bake", lambda: simulation.advance(scene.seconds))
    second = timed("Blender, Bake to Keyframes", lambda: to_keyframes(simulation.objects))
    cpu, wall = (np.add(first, second) / ours).tolist()
    print(f"Velora is {cpu:.1f} times as fast by CPU time, and {wall:.1f} by wall time")
    velora_addon.register()


def ten_meshes() -> list[Any]:
    ops, cone = bmesh.ops, {"cap_ends": True, "radius1": 0.2, "depth": 0.4}
    brick = Matrix.Diagonal((1, 0.5, 0.3, 1))
    return [
        mesh_from(ops.create_cube, size=0.4),
        mesh_from(ops.create_cube, size=0.4, matrix=brick),
        mesh_from(ops.create_uvsphere, u_segments=32, v_segments=16, radius=0.2),
        mesh_from(ops.create_icosphere, subdivisions=1, radius=0.2),
        mesh_from(ops.create_icosphere, subdivisions=3, radius=0.2),
        mesh_from(ops.create_icosphere, subdivisions=2, radius=0.2, matrix=brick),
        mesh_from(ops.create_cone, segments=32, radius2=0.2, **cone),
        mesh_from(ops.create_cone, segments=32, radius2=0, **cone),
        mesh_from(ops.create_cone, segments=6, radius2=0.1, **cone),
        mesh_from(ops.create_monkey, matrix=Matrix.Scale(0.15, 4)),
    ]


def places(count: int, pitch: float = 0.8) -> Any:
    side = math.ceil(math.sqrt(count / 4))
    cells = np.indices((4, side, side)).reshape(3, -1).T[:count, ::-1]
    return (cells - (side / 2, side / 2, -1)) * pitch


def read() -> None:
    """10,000 turned objects that share ten meshes, with nothing known from an earlier reading."""
    for label, spread in (("one size", 0.0), ("each its own size", 0.3)):
        scene, rng = new_scene(), np.random.default_rng(1)
        meshes = ten_meshes()
        for mesh in meshes:
            mesh.transform(Matrix.Scale(1 + spread, 4))
        for index, place in enumerate(places(10_000)):
            obj = add(meshes[index % 10], "DYNAMIC", place)
            obj.rotation_euler = rng.uniform(0, 6, 3)
            obj.scale = [1 - spread * rng.random()] * 3
        read_and_build(scene, label)


def read_and_build(scene: Any, label: str) -> None:
    found: list[Any] = []
    timed(f"Read 10,000 objects, {label}", lambda: found.append(read_timeline(scene)))
    timed("  then build their world", lambda: build_world(found[0]))


def frame_times(scene: Any, frames: range) -> list[float]:
    times = []
    for frame in frames:
        start = time.process_time()
        scene.frame_set(frame)
        times.append(time.process_time() - start)
    return times


def preview() -> None:
    """Separate objects in free fall, so that each is posed at every frame."""
    for count in (1_000, 10_000):
        scene, mesh = new_scene(), mesh_from(bmesh.ops.create_cube, size=0.4)
        scene.velora.use_save_world = False
        objects = [add(mesh, "DYNAMIC", place) for place in places(count)]
        for obj in objects:
            obj.velora.initial_spin = (1, 2, 3)
        time_preview(scene, objects)


def time_preview(scene: Any, objects: list[Any]) -> None:
    timed(f"{len(objects):,} objects, to their first pose", lambda: scene.frame_set(2))
    scene.frame_set(20)
    print(f"  a frame: {1000 * statistics.median(frame_times(scene, range(3, 20))):.0f} ms")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "shot.blend")
        timed("  a save", lambda: bpy.ops.wm.save_as_mainfile(filepath=path))
    timed("  the frame after it", lambda: scene.frame_set(10))
    objects[0].location.x -= 1
    timed("  an edit, to the next pose", lambda: scene.frame_set(2))


def instances() -> None:
    """10,000 spinning cubes from Instance on Points. They are thrown so that none comes to rest."""
    scene = new_scene()
    cloud = bpy.data.meshes.new("Points")
    cloud.from_pydata(places(10_000).tolist(), [], [])
    tree = NodeTreeBuilder("Scatter")
    inputs = {
        "Points": tree.geometry,
        "Instance": tree.add("GeometryNodeMeshCube", {0: [(0.3,) * 3]}),
    }
    obj = add(cloud, "DYNAMIC")
    group = tree.finish(tree.add("GeometryNodeInstanceOnPoints", inputs))
    obj.modifiers.new("Scatter", "NODES").node_group = group
    obj.velora.initial_velocity, obj.velora.initial_spin = (0, 0, 50), (1, 2, 3)
    floor()
    timed("Read 10,000 instances and build their world", lambda: scene.frame_set(1))
    tracemalloc.start()
    scene.frame_set(FRAMES)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert session_of(scene).preview
    print(f"Their track for {FRAMES} frames: {kept / 1e6:.0f} MB")
    for label in ("live", "baked"):
        if label == "baked":
            timed("Bake them", bpy.ops.velora.bake)  # type: ignore[attr-defined]
        times = frame_times(scene, range(2, FRAMES + 1))
        rate, worst = 1 / statistics.mean(times), 1000 * max(times)
        print(f"Replay, {label}: {rate:.0f} frames/s of CPU time, slowest frame {worst:.1f} ms")


def idle() -> None:
    """Frame changes in scenes with no Velora settings, with the add-on and without in turn."""
    for count, keyed in ((100, 10), (10_000, 0), (10_000, 100)):
        scene, mesh = new_scene(), mesh_from(bmesh.ops.create_cube, size=0.4)
        for index, place in enumerate(places(count)):
            obj = add(mesh, None, place)
            for frame in (1, FRAMES) if index < keyed else ():
                obj.location.z += 1
                obj.keyframe_insert("location", frame=frame)
        medians: dict[bool, list[float]] = {False: [], True: []}
        for is_on in (False, True) * 3:
            velora_addon.register() if is_on else velora_addon.unregister()
            medians[is_on].append(1000 * statistics.median(frame_times(scene, range(1, FRAMES))))
        without, with_addon = (min(medians[is_on]) for is_on in (False, True))
        print(
            f"{count:,} objects, {keyed} keyed: {without:.3f} ms a frame without the add-on, "
            f"{with_addon:.3f} with it"
        )


def deform() -> None:
    """100 crates on a waving sheet of 20,000 triangles."""
    new_scene()
    sheet = add(mesh_from(bmesh.ops.create_grid, x_segments=100, y_segments=100, size=8), "STATIC")
    wave = sheet.modifiers.new("Wave", "WAVE")
    wave.height, wave.speed, wave.width, wave.narrowness = 0.3, 0.05, 3, 0.7
    mesh = mesh_from(bmesh.ops.create_cube, size=0.4)
    for place in places(100):
        add(mesh, "DYNAMIC", place)
    timed("Bake 100 crates on a waving sheet", bpy.ops.velora.bake)  # type: ignore[attr-defined]


def parse_names(
    description: str | None,
    runs: Sequence[_Run],
    options: Sequence[argparse.ArgumentParser] = (),
    words: Sequence[str] | None = None,
) -> tuple[list[_Run], argparse.Namespace]:
    """Return those that the command line names, or all in order, and the options' values."""
    by_name = {each.__name__: each for each in runs}
    parser = argparse.ArgumentParser(description=description, parents=options)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(by_name)}; by default all")
    arguments = parser.parse_args(words)
    if unknown := set(arguments.names) - by_name.keys():
        parser.error(f"there is no part named {', '.join(sorted(unknown))}")
    return [by_name[name] for name in arguments.names or by_name], arguments


def run_named(
    description: str | None,
    *runs: Callable[[], None],
    options: Sequence[argparse.ArgumentParser] = (),
) -> None:
    """Run those that the command line names, with the add-on on. Then exit."""
    chosen, _ = parse_names(description, runs, options)
    velora_addon.register()
    for run in chosen:
        run()
    velora_addon.unregister()
    sys.stdout.flush()
    os._exit(0)  # some versions of bpy crash as Python shuts down


if __name__ == "__main__":
    run_named(__doc__, bake, read, preview, instances, idle, deform, options=[OPTIONS])
