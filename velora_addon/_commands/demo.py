"""`velora demo`: a steel ball smashes two concrete pillars and a tower, among dominoes."""

import colorsys
import math
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

# isort: split
# When Blender runs as a Python module, these can be imported only after bpy.
import bmesh
from mathutils import Matrix, Vector

from .. import register
from .._authoring.fracture import fracture
from .._baking.baker import bake_task
from .._model.problems import RefusedError, count
from .._model.tasks import complete
from .._page.document import PLAYER, read_player
from .._page.export import export_page
from .._settings.body import body_settings
from .blends import save, show

_CLONE, _PLAYER_TOOL = Path(__file__).resolve().parents[2], "tools/build_runtimes.py"

_LAST_FRAME = 168
_PICTURE_FRAME = 64
_PICTURE_SIZE = (1024, 576)
_THROW_FRAME = 48

_BRICK = (0.2, 0.42, 0.17)
_BRICKS_AROUND, _COURSES, _TOWER_RADIUS = 12, 20, 0.95
_PILLAR, _PILLAR_PIECES = (0.45, 0.45, 3.2), 70
_PILLAR_PLACES = ((-2.2, 0.75), (2.0, -1.05))
_DOMINO = (0.36, 0.1, 0.72)
_DOMINO_COUNT, _DOMINO_GAP, _DOMINO_RADIUS = 52, 0.37, 3.3


def demo(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise RefusedError(f'"{output}" is a file. Name a folder to write into.')
    output.mkdir(parents=True, exist_ok=True)
    register()
    scene = _build_scene()

    started = time.perf_counter()
    bodies, problems = complete(bake_task(scene))
    show(problems)
    print(f"Baked {count(bodies, 'body')} in {time.perf_counter() - started:.1f} s.")
    scene.frame_set(1)
    save(output / "demo.blend")
    _write_page(scene, output / "demo.html")

    print("Rendering...", flush=True)
    scene.frame_set(_PICTURE_FRAME)
    scene.render.filepath = str((output / "demo.png").absolute())
    with _quiet():
        bpy.ops.render.render(write_still=True)
    print(f"Wrote {output / 'demo.png'}")


def _build_player() -> None:
    """A clone has only the player's source. Its build gets an environment of its own."""
    if (_CLONE / _PLAYER_TOOL).exists() and shutil.which("uv") and shutil.which("npm"):
        print("Building the web page's player, once...", flush=True)
        command = ["uv", "run", "--isolated", "--only-group", "release", _PLAYER_TOOL, "js"]
        subprocess.run(command, cwd=_CLONE, check=False)


def _write_page(scene: Any, path: Path) -> None:
    if not PLAYER.exists():
        _build_player()
    try:
        read_player()
    except RefusedError as error:
        print(f"Left out {path.name}. {error}")
        return
    with _quiet():
        problems = export_page(scene, path)
    show(problems)
    print(f"Wrote {path}")


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence file descriptor 1, to which Cycles and exporters print hundreds of progress lines."""
    kept = os.dup(1)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def _build_scene() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    scene.frame_end = _LAST_FRAME
    floor = _add("Floor", _box_mesh("Floor", (200, 200, 1)), (0, 0, -0.5), "STATIC")
    _paint(floor, (0.028, 0.034, 0.05), roughness=0.45)
    _add_tower()
    _add_dominoes()
    _add_ball()
    _add_pillars()
    _add_studio(scene)
    scene.cursor.location = (0, -7, 0)  # where the web page's player starts
    return scene


def _add_tower() -> None:
    mesh = _box_mesh("Brick", _BRICK, bevel=0.012)
    for course in range(_COURSES):
        for index in range(_BRICKS_AROUND):
            angle = 2 * math.pi * (index + course % 2 / 2) / _BRICKS_AROUND
            place = _on_circle(_TOWER_RADIUS, angle, _BRICK[2] * (course + 0.5))
            brick = _add("Brick", mesh, place, "DYNAMIC")
            brick.rotation_euler.z = angle
            body_settings(brick).start_asleep = True
            hue = 0.11 - 0.17 * course / _COURSES + 0.012 * math.sin(7.3 * index + 3.1 * course)
            _paint(brick, colorsys.hsv_to_rgb(hue % 1, 0.95, 0.9))


def _add_pillars() -> None:
    mesh = _box_mesh("Pillar", _PILLAR)
    for x, y in _PILLAR_PLACES:
        pillar = _add("Pillar", mesh, (x, y, _PILLAR[2] / 2), "DYNAMIC")
        _paint(pillar, (0.55, 0.53, 0.5), roughness=0.8)
        pillar.select_set(True)
    complete(fracture(bpy.context, "CONCRETE", _PILLAR_PIECES, seed=1, varies=True))


def _add_dominoes() -> None:
    mesh = _box_mesh("Domino", _DOMINO, bevel=0.012)
    for index in range(_DOMINO_COUNT):
        angle = -2.75 + index * _DOMINO_GAP / _DOMINO_RADIUS
        domino = _add("Domino", mesh, _on_circle(_DOMINO_RADIUS, angle, _DOMINO[2] / 2), "DYNAMIC")
        domino.rotation_euler.z = angle
        _paint(domino, colorsys.hsv_to_rgb(0.45 + 0.17 * index / _DOMINO_COUNT, 0.9, 0.75))
        if index == 0:
            # Topple the first domino: this velocity and spin rotate it about its leading edge.
            x, y = math.cos(angle), math.sin(angle)
            body_settings(domino).initial_velocity = (-1.1 * y, 1.1 * x, 0)
            body_settings(domino).initial_spin = (-3 * x, -3 * y, 0)


def _add_ball() -> None:
    shape = bmesh.new()
    bmesh.ops.create_uvsphere(shape, u_segments=48, v_segments=24, radius=0.55)
    mesh = _finish_mesh("Ball", shape)
    mesh.shade_smooth()
    ball = _add("Ball", mesh, (-7.5, 3.0, 1.3), "DYNAMIC")
    _paint(ball, (0.9, 0.9, 0.92), roughness=0.28, metallic=0.6)
    settings = body_settings(ball)
    settings.density, settings.rolling_resistance = 7800, 0.1
    settings.use_release, settings.release_frame = True, _THROW_FRAME
    settings.initial_velocity = (20.0, -8.6, 2.6)


def _add_studio(scene: Any) -> None:
    camera = _link("Camera", bpy.data.cameras.new("Camera"), (1.4, -12.0, 5.2))
    _aim(camera, (0.4, 0, 1.15))
    camera.data.lens = 43
    scene.camera = camera
    lights = (
        ("Key", (-5, -6, 9), 1900, (1.0, 0.95, 0.88)),
        ("Rim", (7, 3, 8), 900, (0.7, 0.82, 1.0)),
    )
    for name, place, watts, color in lights:
        light = _link(name, bpy.data.lights.new(name, "AREA"), place)
        light.data.energy, light.data.size, light.data.color = watts, 4, color
        _aim(light, (0, 0, 1))
    scene.world = bpy.data.worlds.new("Night")
    _node(scene.world, "BACKGROUND").inputs["Color"].default_value = (0.2, 0.24, 0.34, 1)

    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = _PICTURE_SIZE
    scene.cycles.samples, scene.cycles.max_bounces = 12, 4
    scene.view_settings.look = "AgX - Medium High Contrast"


def _on_circle(radius: float, angle: float, height: float) -> tuple[float, float, float]:
    return radius * math.cos(angle), radius * math.sin(angle), height


def _box_mesh(name: str, size: tuple[float, float, float], bevel: float = 0.0) -> Any:
    shape = bmesh.new()
    bmesh.ops.create_cube(shape, size=1, matrix=Matrix.Diagonal((*size, 1)))
    if bevel:
        bmesh.ops.bevel(shape, geom=list(shape.edges), offset=bevel, segments=2, affect="EDGES")
    return _finish_mesh(name, shape)


def _finish_mesh(name: str, shape: Any) -> Any:
    """Turn a BMesh into a mesh with a material that uses each object's colour."""
    mesh = bpy.data.meshes.new(name)
    shape.to_mesh(mesh)
    shape.free()
    material: Any = bpy.data.materials.new(name)
    surface = _node(material, "BSDF_PRINCIPLED")
    tint = material.node_tree.nodes.new("ShaderNodeObjectInfo")
    material.node_tree.links.new(tint.outputs["Color"], surface.inputs["Base Color"])
    mesh.materials.append(material)
    return mesh


def _node(owner: Any, kind: str) -> Any:
    if owner.node_tree is None:
        owner.use_nodes = True
    return next(node for node in owner.node_tree.nodes if node.type == kind)


def _paint(
    obj: Any, color: tuple[float, ...], roughness: float = 0.35, metallic: float = 0
) -> None:
    obj.color = (*color, 1)
    inputs = _node(obj.data.materials[0], "BSDF_PRINCIPLED").inputs
    inputs["Roughness"].default_value, inputs["Metallic"].default_value = roughness, metallic


def _link(name: str, data: Any, location: tuple[float, float, float]) -> Any:
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    scene: Any = bpy.context.scene
    scene.collection.objects.link(obj)
    return obj


def _add(name: str, mesh: Any, location: tuple[float, float, float], kind: str) -> Any:
    obj = _link(name, mesh, location)
    body_settings(obj).type = kind
    if name in ("Brick", "Domino"):
        body_settings(obj).shape = "BOX"  # the bevels are only visual
    return obj


def _aim(obj: Any, target: tuple[float, float, float]) -> None:
    obj.rotation_euler = (Vector(target) - obj.location).to_track_quat("-Z", "Y").to_euler()
