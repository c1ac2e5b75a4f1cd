"""Shows simulated instances through point attributes, without changing the user's nodes.

A Geometry Nodes modifier at the end of the instancer's stack sets the transform of each top-level
instance from two meshes of loose points, which are in no scene. The "Fixed" mesh has one point per
instance, with its constant data. The "Poses" mesh has one point per instance and time sample: one
sample in the preview, all of them in a bake, and none when no pose is shown. The modifier uses only
Blender's own nodes, so a bake plays without the add-on. On a fractured object it moves the stored
pieces instead (`piece_nodes.py`).
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.meshes import write_attribute
from .._bpy_helpers.nodes import NodeTreeBuilder, trees_of
from .._model.spatial import Array
from .._settings.body import has_settings
from .._settings.members import fracture_of
from . import stored_pieces
from .piece_nodes import posed_pieces

# The custom property that marks the node group and its objects, and holds their layout's version.
_MARK, _VERSION = "velora_instances", 1
_NAME = "Velora Instances"
UPDATE_TAGS = {"OBJECT", "DATA"}
# The nodes compute point indices in float32, which is exact up to this number.
MAX_POSES = 2**24
# Matches the node types that can create instances. The common Smooth by Angle modifier has none.
_INSTANCING_NODES = re.compile(
    "Instance|ObjectInfo|CollectionInfo|StringToCurves|GreasePencil|Import|Bake"
)
_ALWAYS = -1e9  # a frame before any other
_FIXED, _POSES, _TIME = "Fixed", "Poses", "Time"


def is_velora_modifier(modifier: Any) -> bool:
    return modifier.type == "NODES" and bool(modifier.node_group) and _MARK in modifier.node_group


def has_nodes(obj: Any) -> bool:
    """Return whether the user's Geometry Nodes modifiers may create instances on the object."""
    theirs = (each for each in obj.modifiers if each.show_viewport and not is_velora_modifier(each))
    nodes = (node for each in theirs for tree in trees_of(each) for node in tree.nodes)
    return any(_INSTANCING_NODES.search(node.bl_idname) for node in nodes)


def _modifier(obj: Any) -> Any:
    """Return the object's last Velora modifier. In play mode a baked object has two."""
    return next(filter(is_velora_modifier, reversed(obj.modifiers)), None)


def is_baked(obj: Any) -> bool:
    modifier = _modifier(obj)
    return bool(modifier) and _TIME in modifier.node_group.nodes


def _mesh(obj: Any, role: str) -> Any:
    """Return the Fixed or the Poses mesh, or None if the user has deleted part of the set-up."""
    modifier = _modifier(obj)
    node = modifier and modifier.node_group.nodes.get(role)
    holder = node and node.inputs["Object"].default_value
    return holder.data if holder else None


def is_attached(obj: Any) -> bool:
    """Return whether the object has one intact Velora modifier, last in its stack and unshared."""
    own = [row for row, modifier in enumerate(obj.modifiers) if is_velora_modifier(modifier)]
    if own != [len(obj.modifiers) - 1] or _modifier(obj).node_group.users != 1:
        return False
    socket = stored_pieces.shown_socket(obj)
    if (socket and socket.default_value) != _pieces_of(obj):
        return False
    return None not in (_mesh(obj, _FIXED), _mesh(obj, _POSES))


def _pieces_of(obj: Any) -> Any:
    return stored_pieces.holder_of(obj) if fracture_of(obj) else None


def attach(obj: Any, timing: tuple[float, float] | None = None) -> None:
    """Replace the object's Velora modifier with a new one. Main thread only.

    For a bake, `timing` is its first frame and its number of samples per frame.
    """
    detach([obj])
    _add(obj, timing)


@contextmanager
def overridden(obj: Any, rows: Array, stretches: Array) -> Iterator[None]:
    """Add a temporary modifier, so that `show` overrides any preview or bake in the block."""
    _add(obj, None)
    describe(obj, rows, stretches)
    try:
        yield
    finally:
        with suppress(ReferenceError):  # the object may have been deleted
            if _modifier(obj) and not is_baked(obj):
                _remove(obj, _modifier(obj))


def _add(obj: Any, timing: tuple[float, float] | None) -> None:
    active = obj.modifiers.active
    holders = []
    for role in (_FIXED, _POSES):
        name = f".Velora {role}: {obj.name}"
        holders.append(holder := bpy.data.objects.new(name, bpy.data.meshes.new(name)))
        holder[_MARK] = _VERSION
    group = _build(holders[0], holders[1], timing, pieces := _pieces_of(obj))
    modifier = obj.modifiers.new(_NAME, "NODES")
    modifier.node_group, modifier.show_expanded = group, False
    modifier.show_in_editmode = pieces is None
    # Pin the modifier, so that those which the user adds later come before it.
    modifier.use_pin_to_last = True
    obj.modifiers.move(obj.modifiers.find(modifier.name), len(obj.modifiers) - 1)
    # Restore the active modifier, so that the node editor keeps showing the user's tree.
    obj.modifiers.active = active


def detach(objects: Iterable[Any]) -> None:
    for obj in objects:
        while modifier := _modifier(obj):
            _remove(obj, modifier)


def _remove(obj: Any, modifier: Any) -> None:
    group = modifier.node_group
    obj.modifiers.remove(modifier)
    _discard(group)


def detach_previews(objects: Iterable[Any], kept: Collection[int] = ()) -> None:
    """Take the preview's modifier off the objects, but for those whose session_uid is in `kept`."""
    for obj in objects:
        is_spare = obj.modifiers and obj.session_uid not in kept and not obj.library
        if is_spare and not is_baked(obj):
            detach([obj])


def discard_unused() -> None:
    """Delete Velora's unused node groups, which an undo can bring back, and unused pieces."""
    groups: Any = bpy.data.node_groups
    objects: Any = bpy.data.objects
    stored_pieces.unlink_from_scenes([o for o in objects if o.name[0] == "." and _MARK in o])
    for group in [each for each in groups if _MARK in each]:
        _discard(group)
    stored_pieces.discard_unused()


def _discard(group: Any) -> None:
    if group.users or group.library:
        return
    sockets = (node.inputs.get("Object") for node in group.nodes)
    holders = [socket.default_value for socket in sockets if socket and socket.default_value]
    own = [holder for holder in holders if _MARK in holder and holder.users <= 1]
    bpy.data.batch_remove([group, *own, *(holder.data for holder in own)])


def remove_from_copy(copy: Any) -> None:
    """Remove Velora's modifiers from a temporary copy, and keep the original's node group."""
    for modifier in list(filter(is_velora_modifier, copy.modifiers)):
        copy.modifiers.remove(modifier)


def describe(obj: Any, rows: Array, stretches: Array, first_frames: Array | None = None) -> None:
    """Write the constant data of the simulated instances to the Fixed mesh.

    `rows` are their indices, `stretches` their world-space scale and shear, and `first_frames` the
    frames after which they show the simulation.
    """
    mesh = _mesh(obj, _FIXED)
    order = np.full(rows.max() + 1, -1, dtype=np.int32)
    order[rows] = np.arange(len(rows))
    matrices = np.tile(np.eye(4, dtype=np.float32), (len(order), 1, 1))
    # Blender's matrices are column-major.
    matrices[rows, : stretches.shape[2], :3] = stretches.swapaxes(1, 2)
    _resize(mesh, len(order))
    # A point that does not exist reads as 0, which therefore stands for "not simulated".
    write_attribute(mesh, "number", "INT", order + 1)
    write_attribute(mesh, "count", "INT", np.full(len(order), len(rows), dtype=np.int32))
    write_attribute(mesh, "stretch", "FLOAT4X4", matrices)
    starts = np.full(len(order), _ALWAYS, dtype=np.float32)
    starts[rows] = _ALWAYS if first_frames is None else np.maximum(first_frames, _ALWAYS)
    write_attribute(mesh, "first_frame", "FLOAT", starts)
    mesh.update_tag()


def show(obj: Any, poses: Array) -> None:
    """Write world poses to the Poses mesh. Safe on a render's thread.

    They are ordered by time sample, and then like the `rows` given to `describe`.
    """
    if (mesh := _mesh(obj, _POSES)) is None:
        return
    poses = poses.reshape(-1, 7)
    _resize(mesh, len(poses))
    if len(poses):
        positions = np.ascontiguousarray(poses[:, :3], dtype=np.float32)
        mesh.attributes["position"].data.foreach_set("vector", positions.ravel())
        write_attribute(mesh, "rotation", "QUATERNION", poses[:, (6, 3, 4, 5)].astype(np.float32))
    mesh.update_tag()


def is_posed(obj: Any) -> bool:
    mesh = _mesh(obj, _POSES)
    return mesh is not None and len(mesh.vertices) > 0 and not is_baked(obj)


def shown(obj: Any) -> Array:
    """Return the poses that `show` last wrote."""
    mesh = _mesh(obj, _POSES)
    positions, turns = (np.empty((len(mesh.vertices), n), dtype=np.float32) for n in (3, 4))
    mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
    mesh.attributes["rotation"].data.foreach_get("value", turns.ravel())
    return np.concatenate([positions, np.roll(turns, -1, axis=1)], axis=1)


def hide(obj: Any) -> None:
    if obj.modifiers and is_posed(obj):
        show(obj, np.empty((0, 7)))


def end_bake(obj: Any) -> None:
    if is_baked(obj):
        detach([obj])


@contextmanager
def at_rest(objects: list[Any]) -> Iterator[None]:
    """Disable Velora's modifiers for the block, so that other nodes see unsimulated instances."""
    shown = [
        m
        for obj in filter(has_settings, objects)
        for m in obj.modifiers
        if is_velora_modifier(m) and m.show_viewport
    ]
    try:
        for modifier in shown:
            modifier.show_viewport = False
        yield
    finally:
        for modifier in shown:
            modifier.show_viewport = True


def _resize(mesh: Any, count: int) -> None:
    if len(mesh.vertices) != count:
        mesh.clear_geometry()
        mesh.vertices.add(count)


def _build(fixed: Any, poses: Any, timing: tuple[float, float] | None, pieces: Any) -> Any:
    tree = NodeTreeBuilder(f".{_NAME}")
    tree.group[_MARK] = _VERSION
    add, math = tree.add, tree.math
    table, pose_points = (
        add("GeometryNodeObjectInfo", {"Object": holder}, "Geometry", name=role)
        for holder, role in ((fixed, _FIXED), (poses, _POSES))
    )

    def sample(source: Any, name: str, kind: str, index: Any) -> Any:
        value = add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)
        inputs = {"Geometry": source, "Value": value, "Index": index}
        return add("GeometryNodeSampleIndex", inputs, data_type=kind)

    index = add("GeometryNodeInputIndex")
    number = sample(table, "number", "INT", index)
    size = add("GeometryNodeAttributeDomainSize", {"Geometry": pose_points}, "Point Count")
    row = math("SUBTRACT", number, 1)
    channels = (("position", "FLOAT_VECTOR", "VECTOR"), ("rotation", "QUATERNION", "ROTATION"))
    if timing is None:
        place, turn = (sample(pose_points, name, kind, row) for name, kind, _ in channels)
    else:
        count = sample(table, "count", "INT", 0)
        last = math("SUBTRACT", math("ROUND", math("DIVIDE", size, count)), 1)
        frame = add("GeometryNodeInputSceneTime", output="Frame", name=_TIME)
        key = math("MULTIPLY", math("SUBTRACT", frame, timing[0]), timing[1])
        key = math("MINIMUM", math("MAXIMUM", key, 0), last)
        before = math("FLOOR", key)
        weight = math("SUBTRACT", key, before)
        ends = [math("MULTIPLY_ADD", each, count, row) for each in (before, math("CEIL", key))]
        place, turn = (
            add(
                "ShaderNodeMix",
                {0: weight, "A": sample(pose_points, name, kind, ends[0])}
                | {"B": sample(pose_points, name, kind, ends[1])},
                data_type=mix,
            )
            for name, kind, mix in channels
        )
    pose = add("FunctionNodeCombineTransform", {0: place, 1: turn})
    own = add("GeometryNodeObjectInfo", {"Object": add("GeometryNodeSelfObject")}, "Transform")
    matrix = add("FunctionNodeInvertMatrix", {0: own})
    stretch = sample(table, "stretch", "FLOAT4X4", index)
    for factor in (pose, stretch):
        matrix = add("FunctionNodeMatrixMultiply", {0: matrix, 1: factor})
    now = add("GeometryNodeInputSceneTime", output="Frame")
    has_begun = math("GREATER_THAN", now, sample(table, "first_frame", "FLOAT", index))
    is_moved = math("MINIMUM", math("MINIMUM", number, size), has_begun)
    if pieces:
        to_world = add("FunctionNodeMatrixMultiply", {0: pose, 1: stretch})
        return tree.finish(posed_pieces(tree, pieces, table, matrix, to_world, is_moved))
    inputs = {0: tree.geometry, "Selection": is_moved, "Transform": matrix}
    return tree.finish(add("GeometryNodeSetInstanceTransform", inputs))
