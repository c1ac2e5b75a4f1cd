"""The node groups that set the `velora_*` attributes, and that read results back."""

from typing import Any

import bpy

from .._bpy_helpers.nodes import NodeTreeBuilder
from .._model.attributes import RESULTS, SETTINGS
from .._model.problems import RefusedError

# The custom property that says which of these a node group is.
_MARK = "velora_group"
# By identifier: a label, a description, and the settings that the group stores.
SETTERS = {
    "MASS": ("Set Mass", "Give each instance a mass", ("mass",)),
    "DENSITY": ("Set Density", "Give each instance a density", ("density",)),
    "SURFACE": (
        "Set Surface",
        "Give each instance a friction and a bounce",
        ("friction", "restitution"),
    ),
    "START": ("Set Start", "Give each instance a velocity and a spin", ("velocity", "spin")),
    "RELEASE": ("Set Release", "Let each instance go at a frame of its own", ("release",)),
    "FOLLOW": ("Set Follow", "Pull each instance to where its nodes put it", ("follow",)),
}
RESULTS_LABEL = "Results"
RESULTS_DESCRIPTION = "The speed, the age and the last hit of a simulated instance"


def node_group(name: str, tree_type: str) -> Any:
    """Return the file's group for one of `SETTERS` or for "RESULTS", and make it if need be."""
    if name != "RESULTS" and tree_type != "GeometryNodeTree":
        raise RefusedError(f"{SETTERS[name][0]} is for Geometry Nodes.")
    groups: Any = bpy.data.node_groups
    for group in groups:
        if group.get(_MARK) == name and group.bl_idname == tree_type:
            return group
    group = _results(tree_type) if name == "RESULTS" else _setter(*SETTERS[name])
    group[_MARK] = name
    return group


def add_to_object(obj: Any, name: str) -> Any:
    """Add a setter as a modifier, or Results to the active material. Returns the group."""
    if obj is None or not obj.is_editable or not hasattr(obj.data, "materials"):
        raise RefusedError("Select an object that has geometry, and is not linked.")
    if name != "RESULTS":
        group = node_group(name, "GeometryNodeTree")
        obj.modifiers.new(group.name, "NODES").node_group = group
        return group
    tree = obj.active_material and obj.active_material.node_tree
    if not tree:
        raise RefusedError(f'Give "{obj.name}" a material with nodes first.')
    left = min((each.location.x for each in tree.nodes), default=0.0)
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree, node.location = node_group(name, "ShaderNodeTree"), (left - 220, 0)
    return node.node_tree


def _setter(label: str, description: str, settings: tuple[str, ...]) -> Any:
    """The attributes go on instances if there are any, and otherwise on points."""
    tree = NodeTreeBuilder(f"Velora {label}")
    tree.group.description, tree.group.is_modifier = description, True
    results = {"POINT": tree.geometry, "INSTANCE": tree.geometry}
    for each in map(SETTINGS.__getitem__, settings):
        kind = "NodeSocketVector" if each.is_vector else "NodeSocketFloat"
        socket = tree.group.interface.new_socket(
            each.label, description=each.description, socket_type=kind
        )
        if not each.is_vector:
            socket.default_value = each.default
        for domain, geometry in results.items():
            value = tree.geometry.node.outputs[each.label]
            data_type = "FLOAT_VECTOR" if each.is_vector else "FLOAT"
            results[domain] = tree.store(geometry, each.name, value, data_type, domain)
    count = tree.add("GeometryNodeAttributeDomainSize", {0: tree.geometry}, component="INSTANCES")
    choice = {0: count, 1: results["POINT"], 2: results["INSTANCE"]}
    return tree.finish(tree.add("GeometryNodeSwitch", choice, input_type="GEOMETRY"))


def _results(tree_type: str) -> Any:
    groups: Any = bpy.data.node_groups
    is_shader = tree_type == "ShaderNodeTree"
    group = groups.new(f"Velora {RESULTS_LABEL}{'' if is_shader else ' (Geometry)'}", tree_type)
    group.description = RESULTS_DESCRIPTION
    output = group.nodes.new("NodeGroupOutput")
    for row, each in enumerate(RESULTS):
        group.interface.new_socket(
            each.label, description=each.description, in_out="OUTPUT", socket_type="NodeSocketFloat"
        )
        node = group.nodes.new(
            "ShaderNodeAttribute" if is_shader else "GeometryNodeInputNamedAttribute"
        )
        node.location = -300, -200 * row
        if is_shader:
            node.attribute_type, node.attribute_name = "INSTANCER", each.name
        else:
            node.inputs["Name"].default_value = each.name
        group.links.new(node.outputs[2 if is_shader else 0], output.inputs[each.label])
    return group
