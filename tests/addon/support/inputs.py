"""Makes objects depend on other data, and compares readings of a scene."""

import dataclasses
import hashlib

import bpy
import numpy as np

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder

from . import kit


def summary(value, hasher=None):
    """A hash of a description, without its problems."""
    hasher = hasher or hashlib.sha256()
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            if field.name not in ("problems", "original", "mount"):
                summary(getattr(value, field.name), hasher)
    elif isinstance(value, list | tuple):
        for part in value:
            summary(part, hasher)
    elif isinstance(value, dict):
        summary(list(value.items()), hasher)
    elif isinstance(value, np.ndarray):
        hasher.update((np.round(value.astype(float), 4) + 0.0).tobytes())
    elif isinstance(value, str | int | float):
        hasher.update(repr(value).encode())
    return hasher.hexdigest()


def drive(obj, expression):
    """Drives the object's height."""
    driver = obj.driver_add("location", 2).driver
    driver.expression = expression
    return driver


def add_nodes(obj, group):
    obj.modifiers.new(group.name, "NODES").node_group = group


def set_input(modifier, identifier, value):
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, identifier).value = value
    else:
        modifier[identifier] = value
    modifier.id_data.update_tag()


def moved_by(obj, source):
    """Nodes add an object's location to the mesh. `source` gives that object, or its socket."""
    tree = NodeTreeBuilder("Follow")
    place = tree.add("GeometryNodeObjectInfo", {0: source(tree)}, "Location")
    moved = tree.add("GeometryNodeTransform", {0: tree.geometry, "Translation": place})
    add_nodes(obj, tree.finish(moved))


def picker(collection, count=2, type="DYNAMIC"):
    """An object that shows a collection's children in a row, in the order that Blender gives."""
    tree = NodeTreeBuilder("Pick")
    options = {"Collection": collection, "Separate Children": True, "Reset Children": True}
    given = {"Instance": tree.add("GeometryNodeCollectionInfo", options), "Pick Instance": True}
    picked = tree.add("GeometryNodeInstanceOnPoints", {"Points": tree.geometry, **given})
    points = bpy.data.meshes.new("Points")
    points.from_pydata([(2 * index, 0, 0.5) for index in range(count)], [], [])
    add_nodes(obj := kit.add("Scatter", points, type=type), tree.finish(picked))
    return obj
