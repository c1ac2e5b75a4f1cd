"""Builds instancers, and finds where their instances are drawn."""

import bpy
import numpy as np

from . import kit


def scatter(
    places, source, name="Scatter", type="DYNAMIC", scale=None, keeps_mesh=False, **settings
):
    """An instance of `source` on each vertex. `scale` is a range to draw sizes and turns from."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(places, dtype=float).tolist(), [], [])
    obj = kit.add(name, mesh, type=type, **settings)
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    new, link = tree.nodes.new, tree.links.new
    start, info, copy = map(
        new, ("NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints")
    )
    info.inputs["Object"].default_value, info.inputs["As Instance"].default_value = source, True
    link(start.outputs[0], copy.inputs["Points"])
    link(info.outputs["Geometry"], copy.inputs["Instance"])
    for socket, limits in (("Scale", scale), ("Rotation", (0, 6))) if scale else ():
        chance = new("FunctionNodeRandomValue")
        used = [each for each in (*chance.inputs, *chance.outputs) if each.enabled]
        used[0].default_value, used[1].default_value = limits
        link(used[-1], copy.inputs[socket])
    join = new("GeometryNodeJoinGeometry")
    for socket in [copy.outputs[0]] + [start.outputs[0]] * keeps_mesh:
        link(socket, join.inputs[0])
    link(join.outputs[0], new("NodeGroupOutput").inputs[0])
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    return obj


def prop(mesh=None, name="Prop"):
    """An object that is in no scene."""
    return bpy.data.objects.new(name, mesh or kit.box_mesh(0.2))


def lattice(counts, pitch, corner=(0, 0, 1)):
    return np.indices(counts).reshape(3, -1).T * pitch + corner


def instancer(collection, name="Instance", location=(0, 0, 0), type="NONE", **settings):
    obj = kit.add(name, None, location, type, **settings)
    obj.instance_type, obj.instance_collection = "COLLECTION", collection
    return obj


def gathered(*objects, name="Kit"):
    """Moves objects out of the scene into a new collection."""
    collection = bpy.data.collections.new(name)
    for obj in objects:
        bpy.context.scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def drawn(name="Scatter", frame=None):
    """The world matrices of an object's instances."""
    if frame is not None:
        kit.go(frame)
    every = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array(
        [
            each.matrix_world.copy()
            for each in every
            if each.is_instance and each.parent.name == name
        ]
    )
