"""The nodes that show a cable: a tube through its segments, or a link on each."""

import math
from typing import Any

from .._bpy_helpers.nodes import NodeTreeBuilder

LINK = "Link"
_SIDES, _RESOLUTION = 12, 4
# Temporary attributes: the order along the spline, the tube's normal, and the two UV coordinates.
_ORDER, _NORMAL, _ALONG, _AROUND = "order", "side", "along", "around"
_COPIED = ("spline", "is_closed")  # from the table, as `Segment` names them


def posed_cable(tree: NodeTreeBuilder, link: Any, table: Any, to_world: Any, to_own: Any) -> Any:
    """Return the geometry to show.

    `to_world` is a field on the points of `table`, of which there is one for each segment. For a
    tube it maps a cylinder that is 2 wide and 2 long to the segment.
    """
    add = tree.add
    if link:
        inputs: dict[Any, Any] = {"Object": link, "As Instance": True}
        shown = add("GeometryNodeObjectInfo", inputs, "Geometry", name=LINK)
        placed = add("GeometryNodeInstanceOnPoints", {"Points": table, "Instance": shown})
        matrix = tree.sample(table, to_world, add("GeometryNodeInputIndex"), "FLOAT4X4")
        matrix = add("FunctionNodeMatrixMultiply", {0: to_own, 1: matrix})
        return add("GeometryNodeSetInstanceTransform", {0: placed, "Transform": matrix})
    tube = _tube(tree, table, to_world)
    moved = add("FunctionNodeTransformPoint", {0: add("GeometryNodeInputPosition"), 1: to_own})
    tube = add("GeometryNodeSetPosition", {0: tube, "Position": moved})
    # The object's own mesh, less all but one face, brings its materials into the join.
    index = add("GeometryNodeInputIndex")
    inputs = {0: tree.geometry, "Selection": tree.math("GREATER_THAN", index, 0)}
    face = add("GeometryNodeDeleteGeometry", inputs, domain="FACE")
    face = tree.store(face, _ORDER, -1.0)
    joined = add("GeometryNodeJoinGeometry", {0: [tube, face]})
    is_borrowed = tree.math("LESS_THAN", tree.attribute(_ORDER), -0.75)
    tube = add("GeometryNodeDeleteGeometry", {0: joined, "Selection": is_borrowed})
    tube = add("GeometryNodeSetMaterialIndex", {0: tube})
    for name in (_ORDER, _NORMAL, _ALONG, _AROUND, *_COPIED):
        tube = add("GeometryNodeRemoveAttribute", {0: tube, "Name": name})
    return tube


def _tube(tree: NodeTreeBuilder, table: Any, to_world: Any) -> Any:
    add, calculate = tree.add, tree.math
    side = add("FunctionNodeTransformDirection", {0: (1, 0, 0), 1: to_world})
    radius = tree.sample(table, _length(tree, side), 0)
    curves = _center_line(tree, table, to_world, side)
    # With the segments' own normals a texture turns with the cable, and does not slide round it.
    node = tree.node("GeometryNodeSetCurveNormal", {0: curves})
    if "Mode" in node.inputs:
        node.inputs["Mode"].default_value = "Free"
    else:
        node.mode = "FREE"
    tree.group.links.new(tree.attribute(_NORMAL, "FLOAT_VECTOR"), node.inputs["Normal"])
    # One unit of UV is the girth, both ways.
    along = add("GeometryNodeSplineParameter", output="Length")
    along = calculate("DIVIDE", along, calculate("MULTIPLY", radius, math.tau))
    circle = add("GeometryNodeCurvePrimitiveCircle", {"Resolution": _SIDES, "Radius": radius})
    inputs: dict[Any, Any] = {0: tree.store(node.outputs[0], _ALONG, along), "Fill Caps": True}
    inputs["Profile Curve"] = tree.store(circle, _AROUND, add("GeometryNodeSplineParameter"))
    mesh, around = add("GeometryNodeCurveToMesh", inputs), tree.attribute(_AROUND)
    # The last row of faces ends at 1, and not back at 0.
    mean = add("GeometryNodeFieldOnDomain", {0: around}, domain="FACE")
    is_seam = calculate("GREATER_THAN", calculate("SUBTRACT", mean, around), 0.25)
    uv = {0: tree.attribute(_ALONG), 1: calculate("ADD", around, is_seam)}
    return tree.store(mesh, "UVMap", add("ShaderNodeCombineXYZ", uv), "FLOAT2", "CORNER")


def _center_line(tree: NodeTreeBuilder, table: Any, to_world: Any, side: Any) -> Any:
    """A spline through the segments' middles, where they touch a pulley, and the two tips.

    Its points are new ones, since Blender crashes when it interpolates the table's matrices.
    """
    add, parts = tree.add, []
    index = add("GeometryNodeInputIndex")

    def of_segment(value: Any, kind: str = "FLOAT") -> Any:
        return tree.sample(table, value, index, kind)

    inputs: dict[Any, Any]
    count = add("GeometryNodeAttributeDomainSize", {"Geometry": table}, "Point Count")
    for reach, chosen in ((-1, "is_first"), (0, None), (1, "is_last")):
        place = add("FunctionNodeTransformPoint", {0: (0, 0, reach), 1: to_world})
        inputs = {"Count": count, "Position": of_segment(place, "FLOAT_VECTOR"), "Radius": 1.0}
        points = add("GeometryNodePoints", inputs)
        points = tree.store(points, _ORDER, tree.math("ADD", index, reach / 2))
        points = tree.store(points, _NORMAL, of_segment(side, "FLOAT_VECTOR"), "FLOAT_VECTOR")
        for name in _COPIED:
            points = tree.store(points, name, of_segment(tree.attribute(name)))
        if chosen:
            inputs = {0: points, "Selection": of_segment(tree.attribute(chosen))}
            points = add("GeometryNodeSeparateGeometry", inputs)
        parts.append(points)
    inputs = {0: add("GeometryNodeJoinGeometry", {0: parts}), "Weight": tree.attribute(_ORDER)}
    curves = add("GeometryNodePointsToCurves", inputs | {1: tree.attribute("spline")})
    inputs = {0: curves, "Cyclic": tree.attribute("is_closed")}
    curves = add("GeometryNodeSetSplineCyclic", inputs)
    curves = add("GeometryNodeCurveSplineType", {0: curves}, spline_type="CATMULL_ROM")
    return add("GeometryNodeSetSplineResolution", {0: curves, "Resolution": _RESOLUTION})


def _length(tree: NodeTreeBuilder, vector: Any) -> Any:
    return tree.add("ShaderNodeVectorMath", {0: vector}, "Value", operation="LENGTH")
