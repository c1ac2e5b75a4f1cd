"""Builds small scenes and measures them, through nothing but what a user's script could call."""

import contextlib
import subprocess
import sys
from pathlib import Path

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

import velora_addon

ROOT = Path(__file__).resolve().parents[3]
SHARED_SCENES = ROOT.parent / "shared" / "scenes"


def add(name, mesh, location=(0, 0, 0), type="DYNAMIC", **settings):
    obj = bpy.data.objects.new(name, mesh)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    if type != "NONE":
        obj.velora.type = type
    for setting, value in settings.items():
        setattr(obj.velora, setting, value)
    return obj


def made(operator, **options):
    shape = bmesh.new()
    operator(shape, **options)
    mesh = bpy.data.meshes.new("Mesh")
    shape.to_mesh(mesh)
    return mesh


def box_mesh(size=1.0, center=(0, 0, 0)):
    matrix = Matrix.Translation(center) @ Matrix.Diagonal((*np.broadcast_to(size, 3), 1))
    return made(bmesh.ops.create_cube, size=1, matrix=matrix)


def without_top(mesh):
    shape = bmesh.new()
    shape.from_mesh(mesh)
    shape.faces.remove(max(shape.faces, key=lambda face: face.calc_center_median().z))
    shape.to_mesh(mesh)
    return mesh


def box(name="Box", location=(0, 0, 0), size=1.0, type="DYNAMIC", **settings):
    return add(name, box_mesh(size), location, type, **settings)


def ball(name="Ball", location=(0, 0, 0), radius=0.5, type="DYNAMIC", **settings):
    mesh = made(bmesh.ops.create_uvsphere, u_segments=32, v_segments=16, radius=radius)
    return add(name, mesh, location, type, **settings)


def floor(type="STATIC", **settings):
    mesh = made(bmesh.ops.create_grid, x_segments=1, y_segments=1, size=20)
    return add("Floor", mesh, type=type, **settings)


def empty(name="Empty", location=(0, 0, 0)):
    return add(name, None, location, "NONE")


def tumbler(name="Tumbler", location=(0, 0, 3), **settings):
    """A body that moves and turns about every axis."""
    motion = {"initial_velocity": (1, 0.5, 2), "initial_spin": (3, 5, 2)}
    return box(name, location, (0.6, 0.4, 0.3), **motion | settings)


def key(obj, path, values):
    """Linear keys from a dict of frames and values."""
    owner_path, _, name = path.rpartition(".")
    for frame, value in values.items():
        setattr(obj.path_resolve(owner_path) if owner_path else obj, name, value)
        obj.keyframe_insert(path, frame=frame)
    for curve in curves(obj):
        for point in curve.keyframe_points:
            if curve.data_path == path and point.interpolation != "CONSTANT":
                point.interpolation = "LINEAR"


def curves(obj):
    data = obj.animation_data
    if not hasattr(data, "action_slot"):
        return list(data.action.fcurves)
    return list(data.action.layers[0].strips[0].channelbag(data.action_slot).fcurves)


def go(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)


def matrix(obj):
    return np.array(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world)


def position(obj, frame=None):
    if frame is not None:
        go(frame)
    return matrix(obj)[:3, 3]


def matrices(frames, names=None):
    """World matrices by frame and by object, in the order of the objects' names."""
    objects = bpy.context.scene.objects
    rows = []
    for frame in frames:
        go(frame)
        rows.append([matrix(objects[name]) for name in names or sorted(objects.keys())])
    return np.array(rows)


def world_points(obj):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.array([vertex.co for vertex in evaluated.data.vertices])
    return points @ matrix(obj)[:3, :3].T + matrix(obj)[:3, 3]


def tilt(obj):
    """Degrees from lying flat on any of its six sides."""
    axes = matrix(obj)[:3, :3] / np.linalg.norm(matrix(obj)[:3, :3], axis=0)
    return float(np.degrees(np.arcsin(np.hypot(axes[0], axes[1]).min())))


def channels(obj):
    names = ("location", "rotation_euler", "rotation_quaternion", "scale")
    return {name: getattr(obj, name)[:] for base in names for name in (base, f"delta_{base}")}


def problems_of(name):
    return [problem for problem in bpy.context.scene.velora.problems if name in problem.objects]


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))


def reopen(path):
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    return bpy.context.scene


@contextlib.contextmanager
def addon_absent():
    velora_addon.unregister()
    try:
        yield
    finally:
        velora_addon.register()


def set_up_render(size=32):
    """Objects on a transparent film, seen along +y, 10 m across."""
    scene = bpy.context.scene
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"), (0, -30, 0), "NONE")
    scene.camera.rotation_euler.x = np.pi / 2
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 10
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.cycles.samples, scene.cycles.use_denoising = 8, False


def coverage(path):
    """The alpha channel of a render."""
    image = bpy.data.images.load(str(path))
    alpha = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)[..., 3]
    bpy.data.images.remove(image)
    return alpha


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    options = {"cwd": ROOT, "capture_output": True, "text": True, "timeout": 300} | options
    return subprocess.run(command, check=False, **options)
