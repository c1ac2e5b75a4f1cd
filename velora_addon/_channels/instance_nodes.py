"""The nodes that pose instances from the Fixed, Poses and Owner meshes of `points.py`.

An instance's *slot* is its point in Fixed. There are three ways to find it:

- by index, for pieces and for instances that never change;
- by `id`, for instances that the user's nodes move, scale, add or remove;
- for an emitter, these nodes make the instances themselves, one for each slot that is alive.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._bpy_helpers.nodes import NodeTreeBuilder
from .._model.attributes import NEVER_HIT, RESULTS
from .cable_nodes import posed_cable
from .piece_nodes import posed_pieces

MESHES = FIXED, POSES, OWNER = "Fixed", "Poses", "Owner"
TIME, SOURCE, PLACE = "Time", "Source", "Place"
_SLOT = "velora_slot"
# Of Owner's object. No object of the user's is likely to be exactly there.
_OWNER_LOCATION = (0.577, 1.618, 2.718)
# The elements of a column-major 4 x 4 matrix that a scale and a shear use.
_UPPER_TRIANGLE = (0, 4, 5, 8, 9, 10)


class Layout(NamedTuple):
    """What a node group is built for."""

    is_by_id: bool = False
    sources: tuple[Any, ...] = ()  # an emitter's objects
    pieces: Any = None  # the holder of a fractured object's pieces
    place: Any = None  # has the transform that the instances are shown under, if on a host
    is_cable: bool = False
    link: Any = None  # the object that a chain shows on each segment


class Timing(NamedTuple):
    """The keys of a bake."""

    first_frame: float
    keys_per_frame: float
    key_count: int


class InstanceNodes(NodeTreeBuilder):
    def __init__(self, name: str, holders: Sequence[Any], timing: Timing | None) -> None:
        """`holders` has an object for each of `MESHES`."""
        super().__init__(name)
        self._timing = timing
        self._table, self._poses, self._owner = (
            self.add("GeometryNodeObjectInfo", {"Object": holder}, "Geometry", name=role)
            for holder, role in zip(holders, MESHES, strict=True)
        )
        holders[MESHES.index(OWNER)].location = _OWNER_LOCATION
        self._index = self.add("GeometryNodeInputIndex")
        self._now = self.add("GeometryNodeInputSceneTime", output="Frame")
        if timing:
            self._now.node.name = TIME
            last = timing.first_frame + (timing.key_count - 1) / timing.keys_per_frame
            self._held_now = self._clamped(self._now, timing.first_frame, last)

    def build(self, layout: Layout) -> Any:
        add, math = self.add, self.math
        geometry, slot = self.geometry, self._index
        if layout.sources:
            geometry, slot = self._emitted(layout.sources), add("GeometryNodeInputID")
        elif layout.is_by_id:
            geometry = self.store(geometry, _SLOT, self._slot_by_id(), "INT", "INSTANCE")
            slot = self.attribute(_SLOT, "INT")
        number = self._fixed("number", slot, "INT")
        rows = self._rows(slot, self._index if layout.sources else math("SUBTRACT", number, 1))
        pose = self._pose(self._poses, rows)
        owner_rows = self._owner_rows()
        own = self._own_transform(layout, owner_rows)
        stretch = (
            self._own_stretch(own) if layout.is_by_id else self._fixed("stretch", slot, "FLOAT4X4")
        )
        if layout.pieces:
            stretch = self._product(self._scaling(owner_rows), stretch)
        matrix = self._product(self._product(self._inverse(own), pose), stretch)
        has_begun = math("GREATER_THAN", self._now, self._fixed("first_frame", slot))
        is_moved = math("MINIMUM", math("MINIMUM", number, self._size(self._poses)), has_begun)
        if layout.is_cable:
            to_world = self._product(pose, stretch)
            cable = posed_cable(self, layout.link, self._table, to_world, self._inverse(own))
            inputs: dict[Any, Any] = {0: self._size(self._poses), 1: geometry, 2: cable}
            return self.finish(add("GeometryNodeSwitch", inputs, input_type="GEOMETRY"))
        if layout.pieces:
            to_world = self._product(pose, stretch)
            return self.finish(
                posed_pieces(self, layout.pieces, self._table, matrix, to_world, is_moved)
            )

        inputs = {0: geometry, "Selection": is_moved, "Transform": matrix}
        geometry = add("GeometryNodeSetInstanceTransform", inputs)
        is_listed = layout.sources and not self._timing
        birth = self._state("birth", rows[0]) if is_listed else self._fixed("birth", slot)
        geometry = self._with_results(geometry, rows, birth, math("MINIMUM", number, 1))
        if layout.is_by_id:
            geometry = add("GeometryNodeRemoveAttribute", {0: geometry, "Name": _SLOT})
        if layout.sources:  # the emitter is drawn as its edges, which do not render
            mesh = add("GeometryNodeSeparateComponents", {0: self.geometry}, "Mesh")
            edges = add("GeometryNodeDeleteGeometry", {0: mesh}, domain="FACE", mode="ONLY_FACE")
            geometry = add("GeometryNodeJoinGeometry", {0: [edges, geometry]})
        return self.finish(geometry)

    def _rows(self, slot: Any, live_row: Any) -> tuple[Any, ...]:
        """Return the point of Poses to show; in a bake, two and the weight of the second."""
        if self._timing is None:
            return (live_row,)
        math = self.math
        key = math("SUBTRACT", self._held_now, self._timing.first_frame)
        key = math("MULTIPLY", key, self._timing.keys_per_frame)
        key = math("SUBTRACT", key, self._fixed("first_key", slot, "INT"))
        key = self._clamped(key, 0, math("SUBTRACT", self._fixed("length", slot, "INT"), 1))
        before, offset = math("FLOOR", key), self._fixed("offset", slot, "INT")
        ends = (math("ADD", each, offset) for each in (before, math("CEIL", key)))
        return *ends, math("SUBTRACT", key, before)

    def _owner_rows(self) -> tuple[Any, ...]:
        """Return the points of Owner before and after now, and the weight of the second."""
        math = self.math
        first, rate = (self._sample(self._owner, name, 0, "FLOAT") for name in ("frame", "rate"))
        row = math("MULTIPLY", math("SUBTRACT", self._now, first), rate)
        row = self._clamped(row, 0, math("SUBTRACT", self._size(self._owner), 1))
        return math("FLOOR", row), math("CEIL", row), math("FRACT", row)

    def _own_transform(self, layout: Layout, rows: tuple[Any, ...]) -> Any:
        """Return the transform under which Blender draws the result.

        For a member of its own rigid body world, even one that is off, Blender finishes the
        transform after the modifiers, and Object Info gives the identity. Owner has it then. That
        case shows in the relative location of Owner's object, which is otherwise never zero.
        """
        add = self.add
        shown = {"Object": layout.place or add("GeometryNodeSelfObject")}
        given = add("GeometryNodeObjectInfo", shown, "Transform", name=PLACE)
        holder = {"Object": self._owner.node.inputs["Object"].default_value}
        seen_at = add("GeometryNodeObjectInfo", holder, "Location", transform_space="RELATIVE")
        is_known = add("ShaderNodeVectorMath", {0: seen_at}, "Value", operation="LENGTH")
        stretch = self._sample(self._owner, "stretch", rows[0], "FLOAT4X4")
        inputs = {0: is_known, 1: self._product(self._pose(self._owner, rows), stretch), 2: given}
        return add("GeometryNodeSwitch", inputs, input_type="MATRIX")

    def _scaling(self, rows: tuple[Any, ...]) -> Any:
        """Return the keyed scale of pieces, interpolated as their poses are."""
        first, second = (self._sample(self._owner, "scaling", row, "FLOAT4X4") for row in rows[:2])
        ends = [self.node("FunctionNodeSeparateMatrix", {0: each}) for each in (first, second)]
        mixed = {}
        for index in _UPPER_TRIANGLE:
            a, b = (each.outputs[index] for each in ends)
            mixed[index] = self.add("ShaderNodeMix", {0: rows[2], "A": a, "B": b})
        return self.add("FunctionNodeCombineMatrix", mixed)

    def _pose(self, mesh: Any, rows: tuple[Any, ...]) -> Any:
        place = self._mixed(mesh, "position", "FLOAT_VECTOR", "VECTOR", rows)
        turn = self._mixed(mesh, "rotation", "QUATERNION", "ROTATION", rows)
        return self.add("FunctionNodeCombineTransform", {0: place, 1: turn})

    def _mixed(self, mesh: Any, name: str, kind: str, mix: str, rows: tuple[Any, ...]) -> Any:
        first = self._sample(mesh, name, rows[0], kind)
        if len(rows) == 1:
            return first
        second = self._sample(mesh, name, rows[1], kind)
        if mix == "ROTATION":
            return self._slerp(first, second, rows[2])
        return self.add("ShaderNodeMix", {0: rows[2], "A": first, "B": second}, data_type=mix)

    def _slerp(self, first: Any, second: Any, weight: Any) -> Any:
        """Used in place of Blender 5's Mix node, whose rounding makes slow bodies jitter."""
        add, math = self.add, self.math
        inverse = add("FunctionNodeInvertRotation", {0: first})
        turn = add("FunctionNodeRotateRotation", {0: inverse, 1: second})
        w, *parts = add("FunctionNodeRotationToQuaternion", {0: turn}).node.outputs
        axis = add("ShaderNodeCombineXYZ", dict(enumerate(parts)))
        sine = add("ShaderNodeVectorMath", {0: axis}, "Value", operation="LENGTH")
        half = math("ARCTANGENT", math("DIVIDE", sine, w))
        angle = math("MULTIPLY", half, math("MULTIPLY", weight, 2))
        part = add("FunctionNodeAxisAngleToRotation", {0: axis, 1: angle})
        return add("FunctionNodeRotateRotation", {0: first, 1: part})

    def _with_results(self, geometry: Any, rows: tuple[Any, ...], birth: Any, is_body: Any) -> Any:
        math = self.math
        hit_frame, hit_speed = (self._state(name, rows[0]) for name in ("hit_frame", "hit_speed"))
        since = {0: math("GREATER_THAN", hit_speed, 0), 1: NEVER_HIT}
        since[2] = math("SUBTRACT", self._now, hit_frame)
        values = (
            math("MULTIPLY", self._mixed(self._poses, "speed", "FLOAT", "FLOAT", rows), is_body),
            math("MAXIMUM", math("SUBTRACT", self._now, birth), 0),
            hit_frame,
            self.add("GeometryNodeSwitch", since, input_type="FLOAT"),
            hit_speed,
        )
        for result, value in zip(RESULTS, values, strict=True):
            geometry = self.store(geometry, result.name, value, "FLOAT", "INSTANCE")
        return geometry

    def _emitted(self, sources: Sequence[Any]) -> Any:
        """Return an instance for each living body, with its slot as its `id`."""
        add, math = self.add, self.math
        count = self._size(self._table if self._timing else self._poses)
        slot = self._index if self._timing else self._state("number", self._index, "INT")
        points = add("GeometryNodeSetID", {0: add("GeometryNodePoints", {0: count}), "ID": slot})
        if self._timing:
            is_unborn = math("LESS_THAN", self._held_now, self._fixed("birth", slot))
            is_alive = math("LESS_THAN", self._held_now, self._fixed("death", slot))
            points = self._without(
                points, math("MAXIMUM", is_unborn, math("SUBTRACT", 1, is_alive))
            )
        choices = []
        for number, source in enumerate(sources):
            inputs: dict[Any, Any] = {"Object": source, "As Instance": True}
            shown = add("GeometryNodeObjectInfo", inputs, "Geometry", name=f"{SOURCE} {number}")
            choices.append(self.store(shown, _SLOT, number, "INT", "INSTANCE"))
        inputs = {0: add("GeometryNodeJoinGeometry", {0: choices})}
        inputs["Sort Weight"] = self.attribute(_SLOT, "INT")
        inputs = {"Instance": add("GeometryNodeSortElements", inputs, domain="INSTANCE")}
        inputs["Instance Index"] = self._fixed("source", add("GeometryNodeInputID"), "INT")
        inputs |= {"Points": points, "Pick Instance": True}
        return add("GeometryNodeInstanceOnPoints", inputs)

    def _slot_by_id(self) -> Any:
        """Return each instance's slot, or -1.

        Both sides hash an id to a position, and the nearest point is then the match. An id that
        leaves and comes back has a slot for each stay.
        """
        add, math = self.add, self.math

        def hashed(id: Any, rank: Any) -> Any:
            inputs = {"ID": id, "Seed": rank}
            return add("FunctionNodeRandomValue", inputs, data_type="FLOAT_VECTOR")

        is_early = math("LESS_THAN", self._now, self.attribute("shown_from"))
        is_late = math("SUBTRACT", 1, math("LESS_THAN", self._now, self.attribute("shown_until")))
        inputs: dict[Any, Any] = {0: self._without(self._table, math("MAXIMUM", is_early, is_late))}
        inputs["Position"] = hashed(*(self.attribute(n, "INT") for n in ("instance_id", "rank")))
        table = add("GeometryNodeSetPosition", inputs)
        id = add("GeometryNodeInputID")
        counted = {"Value": 1, "Group ID": id}
        rank = add(
            "GeometryNodeAccumulateField", counted, "Trailing", data_type="INT", domain="INSTANCE"
        )
        own = hashed(id, rank)
        nearest = add("GeometryNodeSampleNearest", {0: table, "Sample Position": own})
        found = self._sample(table, "position", nearest, "FLOAT_VECTOR")
        gap = add("ShaderNodeVectorMath", {0: own, 1: found}, "Value", operation="DISTANCE")
        number = self._sample(table, "number", nearest, "INT")
        return math("MULTIPLY_ADD", number, math("LESS_THAN", gap, 1e-7), -1)

    def _own_stretch(self, own: Any) -> Any:
        """An instance's own scale and shear in the world, as `split_linear` finds them."""
        add = self.add
        matrix = self._product(own, add("GeometryNodeInstanceTransform"))
        x, y, z = (
            add("FunctionNodeTransformDirection", {0: axis, 1: matrix})
            for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))
        )
        normal = add("ShaderNodeVectorMath", {0: x, 1: y}, operation="CROSS_PRODUCT")
        volume = add("ShaderNodeVectorMath", {0: normal, 1: z}, "Value", operation="DOT_PRODUCT")
        sign = self.math("MULTIPLY_ADD", self.math("LESS_THAN", volume, 0), -2, 1)
        axes = {
            index: add("ShaderNodeVectorMath", {0: axis, "Scale": sign}, operation="SCALE")
            for index, axis in enumerate((x, y))
        }
        turn = add("FunctionNodeAxesToRotation", axes, primary_axis="X", secondary_axis="Y")
        place = add("FunctionNodeSeparateTransform", {0: matrix})
        pose = add("FunctionNodeCombineTransform", {0: place, 1: turn})
        return self._product(self._inverse(pose), matrix)

    def _sample(self, source: Any, name: str, index: Any, kind: str) -> Any:
        return self.sample(source, self.attribute(name, kind), index, kind)

    def _fixed(self, name: str, slot: Any, kind: str = "FLOAT") -> Any:
        return self._sample(self._table, name, slot, kind)

    def _state(self, name: str, row: Any, kind: str = "FLOAT") -> Any:
        return self._sample(self._poses, name, row, kind)

    def _without(self, points: Any, selection: Any) -> Any:
        return self.add("GeometryNodeDeleteGeometry", {0: points, "Selection": selection})

    def _size(self, mesh: Any) -> Any:
        return self.add("GeometryNodeAttributeDomainSize", {"Geometry": mesh}, "Point Count")

    def _clamped(self, value: Any, low: Any, high: Any) -> Any:
        return self.math("MINIMUM", self.math("MAXIMUM", value, low), high)

    def _product(self, first: Any, second: Any) -> Any:
        return self.add("FunctionNodeMatrixMultiply", {0: first, 1: second})

    def _inverse(self, matrix: Any) -> Any:
        return self.add("FunctionNodeInvertMatrix", {0: matrix})
