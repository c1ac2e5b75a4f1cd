"""Builds emitters and animated scatters, and finds their instances."""

import bmesh
import bpy
import numpy as np

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder

from . import kit
from .scattering import prop


def pellet(radius=0.05, name="Pellet"):
    """A ball that is in no scene."""
    return prop(
        kit.made(bmesh.ops.create_uvsphere, u_segments=16, v_segments=8, radius=radius), name
    )


def sheet(size=2.0):
    return kit.made(bmesh.ops.create_grid, x_segments=1, y_segments=1, size=size / 2)


def emitter(mesh, source, location=(0, 0, 2), body=None, name="Emitter", **settings):
    obj = kit.add(name, mesh, location, "EMITTER", **body or {})
    obj.velora.emitter.source_object = source
    for setting, value in settings.items():
        setattr(obj.velora.emitter, setting, value)
    return obj


def by_id(frame, name="Emitter"):
    """The world matrices of an object's instances, by the ids that motion blur matches them by."""
    kit.go(frame)
    found = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.parent.name == name and each.object.data.polygons:
            found[each.persistent_id[:]] = np.array(each.matrix_world)
    return found


def shown(frame, name="Emitter"):
    return np.array(list(by_id(frame, name).values())).reshape(-1, 4, 4)


def places(frame, name="Emitter"):
    return shown(frame, name)[:, :3, 3]


def least_distance(points):
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return distances[np.triu_indices(len(points), 1)].min(initial=np.inf)


def causes():
    return " ".join(problem.cause for problem in bpy.context.scene.velora.problems)


class Cloner(NodeTreeBuilder):
    def __init__(self):
        super().__init__("Cloner")
        self.frame = self.add("GeometryNodeInputSceneTime", output="Frame")
        self.index = self.add("GeometryNodeInputIndex")

    def ramp(self, frames, values):
        return self.add("ShaderNodeMapRange", dict(enumerate((self.frame, *frames, *values))))

    def vector(self, x, y, z):
        return self.add("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})

    def by_index(self, first, step):
        return self.math("MULTIPLY_ADD", self.index, step, first)

    def row(self, count, spacing, height):
        place = self.vector(self.by_index(0, spacing), 0, height)
        return self.add("GeometryNodePoints", {"Count": count, "Position": place})

    def cubes(self, points, size=0.2, **inputs):
        shape = self.add("GeometryNodeMeshCube", {"Size": (size,) * 3})
        return self.add("GeometryNodeInstanceOnPoints", {0: points, "Instance": shape, **inputs})

    def balls(self, points, radius, **inputs):
        shape = self.add("GeometryNodeMeshUVSphere", {"Radius": radius})
        return self.add("GeometryNodeInstanceOnPoints", {0: points, "Instance": shape, **inputs})

    def make(self, geometry, **settings):
        obj = kit.add("Cloner", bpy.data.meshes.new("Cloner"), **settings)
        obj.modifiers.new("Cloner", "NODES").node_group = self.finish(geometry)
        return obj
