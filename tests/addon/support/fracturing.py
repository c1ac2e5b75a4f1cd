"""Fractures objects, and measures what is stored and what is shown."""

import bmesh
import bpy
import numpy as np

from velora_addon._bpy_helpers.meshes import read_mesh_data
from velora_addon._channels import stored_pieces
from velora_addon._fracture.solids import area_vectors
from velora_addon._playback.session import session_of

from . import kit


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def fracture(obj, pattern="CONCRETE", pieces=12, seed=1, **settings):
    """Press the button. Cuts are flat unless a roughness is given."""
    for name, value in ({"roughness": 0.0} | settings).items():
        setattr(obj.velora.fracture, name, value)
    select(obj)
    assert bpy.ops.velora.fracture(pattern=pattern, pieces=pieces, seed=seed) == {"FINISHED"}
    return obj


def block(size=1.0, location=(0, 0, 0), name="Block"):
    return kit.box(name, location, size, "NONE")


def pillar(pieces=16, **settings):
    kit.floor()
    return fracture(block((0.5, 0.5, 2), (0, 0, 1), "Pillar"), pieces=pieces, **settings)


def struck_pillar(**settings):
    """A heavy ball reaches it in frame 4."""
    obj = pillar(**settings)
    kit.ball("Ball", (-2, 0, 1.4), 0.25, density=7800, initial_velocity=(14, 0, 0))
    bpy.context.scene.frame_end = 10
    return obj


def struck_wall(**settings):
    """It is turned and has a mirroring scale. A heavy ball from -Y reaches it in 0.2 s."""
    kit.floor()
    wall = block(1, (0, 5, 1), "Wall")
    wall.scale, wall.rotation_euler.z = (-4, 0.3, 2), 0.2
    outer, inner = (bpy.data.materials.new(name) for name in ("Plaster", "Rubble"))
    outer.diffuse_color, inner.diffuse_color = (0.8, 0.7, 0.5, 1), (0.4, 0.1, 0.05, 1)
    wall.data.materials.append(outer)
    kit.ball("Ball", (0.9, 1.5, 1.4), 0.3, density=7800, initial_velocity=(0, 16, 0))
    return fracture(wall, pieces=40, inner_material=inner, **{"roughness": 0.5} | settings)


def holder(obj):
    bpy.context.scene.velora.problems  # noqa: B018  (reading them brings the scene up to date)
    return stored_pieces.holder_of(obj)


def pieces(obj):
    return stored_pieces.pieces_in(holder(obj))


def stored(obj):
    return read_mesh_data(holder(obj).data)


def cache():
    bpy.context.scene.velora.problems  # noqa: B018
    return session_of(bpy.context.scene).preview.cache


def shown(obj, frame=None):
    """The mesh in the viewport, in the world."""
    if frame is not None:
        kit.go(frame)
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(evaluated.matrix_world)
    mesh = read_mesh_data(evaluated.to_mesh()).transformed(matrix[:3, :3])
    evaluated.to_mesh_clear()
    mesh.points[:] += matrix[:3, 3]
    return mesh


def values(mesh, name):
    return mesh.attributes[name].values.squeeze()


def areas(mesh):
    return np.linalg.norm(area_vectors(mesh.points, mesh.triangles), axis=1)


def inner_area(mesh):
    has_pieces = "velora_inside" in mesh.attributes
    return float(areas(mesh) @ values(mesh, "velora_inside")) if has_pieces else 0.0


def to_objects(obj):
    select(obj)
    assert bpy.ops.velora.pieces_to_objects() == {"FINISHED"}
    return sorted(bpy.context.selected_objects, key=lambda each: each.name)


def closed_volume(obj):
    """The volume of a mesh object, of which every edge must have two faces that agree."""
    shape = bmesh.new()
    shape.from_mesh(obj.data)
    assert all(edge.is_contiguous for edge in shape.edges), f"{obj.name} is not closed"
    volume = shape.calc_volume(signed=True)
    shape.free()
    return volume


def data_blocks():
    kinds = ("objects", "meshes", "node_groups", "materials", "collections", "scenes")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}
