"""The nodes that show a fractured object: its stored pieces as one mesh, each at its pose.

A cut is drawn only where its two pieces have parted, so an unopened crack cannot show, even in
glass. That follows from the poses alone, and needs no record of which bonds have broken.
"""

from typing import Any

import bpy

from .._bpy_helpers.nodes import NodeTreeBuilder
from .stored_pieces import ACROSS, KEY, MIDDLE, NODE, PIECE, SLACK

# The error of a float32 position after a few transforms, as a fraction of its size.
_ROUNDING = 1e-6


def posed_pieces(
    tree: NodeTreeBuilder, holder: Any, table: Any, to_own: Any, to_world: Any, is_moved: Any
) -> Any:
    """Return the geometry to show.

    `to_own`, `to_world` and `is_moved` are fields on `table`, which has a point for each piece.
    """
    add, math = tree.add, tree.math
    tree.group[KEY] = holder[KEY]

    def of_piece(value: Any, kind: str, index: Any) -> Any:
        return tree.sample(table, value, index, kind)

    def placed(point: Any, matrix: Any, index: Any) -> Any:
        return add("FunctionNodeTransformPoint", {0: point, 1: of_piece(matrix, "FLOAT4X4", index)})

    def switch(kind: str, condition: Any, otherwise: Any, then: Any) -> Any:
        return add("GeometryNodeSwitch", {0: condition, 1: otherwise, 2: then}, input_type=kind)

    def measure(operation: str, *vectors: Any) -> Any:
        return add("ShaderNodeVectorMath", dict(enumerate(vectors)), "Value", operation=operation)

    piece, middle = tree.attribute(PIECE, "INT"), tree.attribute(MIDDLE, "FLOAT_VECTOR")
    here, there = (
        placed(middle, to_world, each) for each in (piece, tree.attribute(ACROSS, "INT"))
    )
    slack = math("MULTIPLY_ADD", measure("LENGTH", here), _ROUNDING, tree.attribute(SLACK, "FLOAT"))
    is_closed = math("LESS_THAN", measure("DISTANCE", here, there), slack)
    mesh = add("GeometryNodeObjectInfo", {"Object": holder}, "Geometry", name=NODE)
    # A render shrinks closed cuts to points, as motion blur needs the same faces at every time.
    # The viewport deletes them, except where that would lose the custom normals.
    if bpy.app.version >= (4, 5, 0) or not holder.data.has_custom_normals:
        trimmed = add("GeometryNodeDeleteGeometry", {"Geometry": mesh, "Selection": is_closed})
        mesh = switch("GEOMETRY", add("GeometryNodeIsViewport"), mesh, trimmed)
    rest = switch("VECTOR", is_closed, add("GeometryNodeInputPosition"), middle)
    inputs = {"Geometry": mesh, "Selection": of_piece(is_moved, "FLOAT", piece)}
    mesh = add("GeometryNodeSetPosition", inputs | {"Position": placed(rest, to_own, piece)})
    return switch("GEOMETRY", of_piece(is_moved, "FLOAT", 0), tree.geometry, mesh)
