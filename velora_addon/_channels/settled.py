"""Keeps the result of Settle for instances, which have no transform channels to write it to.

It is an ordinary modifier, that moves each instance by a stored matrix. It belongs to the user from
then on: deleting it undoes the result. An instance that its nodes have since put elsewhere is left
there, as its matrix could bury it.
"""

from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.meshes import attribute_rows, write_attribute
from .._bpy_helpers.nodes import NodeTreeBuilder
from .._model.spatial import Array

_MARK, _NAME, _TABLE = "velora_settled", "Velora Settled", "Moves"
# An instance is in the same place if it is within this fraction of the layout's size.
_SAME_PLACE = 1e-5


def move_instances(obj: Any, indices: Array, places: Array, moves: Array) -> None:
    """Add rigid moves to some instances, given where they are now. All is in the object's frame."""
    modifier, earlier = _last_result(obj)
    count = max(int(indices.max()) + 1, len(earlier.vertices) if earlier else 0)
    origins, matrices, slacks = (
        np.zeros((count, 3)),
        np.tile(np.eye(4), (count, 1, 1)),
        np.zeros(count),
    )
    if earlier:
        own = slice(len(earlier.vertices))
        origins[own] = attribute_rows(earlier.attributes["position"])
        matrices[own] = attribute_rows(earlier.attributes["move"]).reshape(-1, 4, 4).swapaxes(1, 2)
        slacks[own] = attribute_rows(earlier.attributes["slack"])[:, 0]
    landed = (
        np.einsum("nij,nj->ni", matrices[indices, :3, :3], origins[indices])
        + matrices[indices, :3, 3]
    )
    is_first = ~(np.linalg.norm(landed - places, axis=1) < 10 * slacks[indices])
    origins[indices[is_first]], matrices[indices[is_first]] = places[is_first], np.eye(4)
    matrices[indices] = moves @ matrices[indices]
    slacks[indices] = _SAME_PLACE * max(np.abs(places).max(), np.abs(origins).max(), 1e-2)

    mesh = bpy.data.meshes.new(f".{_NAME}: {obj.name}")
    mesh.vertices.add(count)
    write_attribute(mesh, "position", "FLOAT_VECTOR", origins)
    write_attribute(mesh, "move", "FLOAT4X4", matrices.swapaxes(1, 2))
    write_attribute(mesh, "slack", "FLOAT", slacks)
    # A duplicate of the object may share the earlier nodes, so they are replaced and not changed.
    active, modifier = obj.modifiers.active, modifier or obj.modifiers.new(_NAME, "NODES")
    modifier.node_group = _build(bpy.data.objects.new(mesh.name, mesh))
    obj.modifiers.active = active


def _last_result(obj: Any) -> tuple[Any, Any]:
    """Return the modifier and the mesh of an earlier Settle, or None twice."""
    for modifier in reversed(obj.modifiers):
        tree = modifier.node_group if modifier.type == "NODES" and modifier.show_viewport else None
        node = tree.nodes.get(_TABLE) if tree and _MARK in tree else None
        if holder := node and node.inputs["Object"].default_value:
            return modifier, holder.data
    return None, None


def _build(holder: Any) -> Any:
    tree = NodeTreeBuilder(f".{_NAME}")
    tree.group[_MARK], add = 1, tree.add
    table = add("GeometryNodeObjectInfo", {"Object": holder}, "Geometry", name=_TABLE)

    def stored(name: str, kind: str) -> Any:
        return tree.sample(table, tree.attribute(name, kind), add("GeometryNodeInputIndex"), kind)

    ends = {0: add("GeometryNodeInputPosition"), 1: stored("position", "FLOAT_VECTOR")}
    distance = add("ShaderNodeVectorMath", ends, "Value", operation="DISTANCE")
    factors = {0: stored("move", "FLOAT4X4"), 1: add("GeometryNodeInstanceTransform")}
    inputs = {0: tree.geometry, "Transform": add("FunctionNodeMatrixMultiply", factors)}
    inputs["Selection"] = tree.math("LESS_THAN", distance, stored("slack", "FLOAT"))
    return tree.finish(add("GeometryNodeSetInstanceTransform", inputs))
