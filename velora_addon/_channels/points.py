"""Shows simulated instances through point attributes, without changing the user's nodes.

A Geometry Nodes modifier at the end of the instancer's stack sets the transform of each top-level
instance from three meshes of loose points, which are in no scene:

- "Fixed" has one point per instance, with its constant data.
- "Poses" has one point per instance and time sample: one sample in the preview, all of them in a
  bake, and none when no pose is shown.
- "Owner" has the instancer's own transform at each step, and the scale of its pieces.

The modifier uses only Blender's own nodes (`instance_nodes.py`), so a bake plays without the
add-on.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.meshes import write_attribute
from .._bpy_helpers.nodes import trees_of
from .._model.description import Clock, OwnerTransform
from .._model.instance_groups import InstanceGroup
from .._model.instance_keys import InstanceFrame, Tracks
from .._model.problems import RefusedError
from .._model.spatial import Array
from .._settings.body import HOST_MARK, has_host, has_settings
from .._settings.members import cable_of, fracture_of
from . import hosts, stored_pieces
from .cable_nodes import LINK
from .instance_nodes import (
    FIXED,
    MESHES,
    OWNER,
    PLACE,
    POSES,
    SOURCE,
    TIME,
    InstanceNodes,
    Layout,
    Timing,
)

# The custom property that marks the node group and its objects, and holds their layout's version.
_MARK, _VERSION = "velora_instances", 2
_BY_ID, _CABLE = "by_id", "cable"  # the node group's custom properties for `Layout`'s flags
_NAME = "Velora Instances"
UPDATE_TAGS = {"OBJECT", "DATA"}
# The nodes compute point indices in float32, which is exact up to this number.
MAX_POSES = 2**24
# Matches the node types that can create instances. The common Smooth by Angle modifier has none.
_INSTANCING_NODES = re.compile(
    "Instance|ObjectInfo|CollectionInfo|StringToCurves|GreasePencil|Import|Bake"
)
_FAR = 1e9  # in frames: beyond any other


def is_velora_modifier(modifier: Any) -> bool:
    return modifier.type == "NODES" and bool(modifier.node_group) and _MARK in modifier.node_group


def has_nodes(obj: Any) -> bool:
    """Return whether the user's Geometry Nodes modifiers may create instances on the object."""
    theirs = (each for each in obj.modifiers if each.show_viewport and not is_velora_modifier(each))
    nodes = (node for each in theirs for tree in trees_of(each) for node in tree.nodes)
    return any(_INSTANCING_NODES.search(node.bl_idname) for node in nodes)


def _modifier(obj: Any) -> Any:
    """Return the object's last Velora modifier. In play mode a baked object has two."""
    return next(filter(is_velora_modifier, reversed(hosts.host_of(obj).modifiers)), None)


def is_baked(obj: Any) -> bool:
    modifier = _modifier(obj)
    return bool(modifier) and TIME in modifier.node_group.nodes


def _object_of(modifier: Any, role: str) -> Any:
    node = modifier and modifier.node_group.nodes.get(role)
    return node and node.inputs["Object"].default_value


def _mesh(obj: Any, role: str) -> Any:
    """Return one of `MESHES`, or None if the user has deleted part of the set-up."""
    holder = _object_of(_modifier(obj), role)
    return holder.data if holder else None


def _layout(obj: Any, group: InstanceGroup) -> Layout:
    objects = {each.session_uid: each for each in bpy.data.objects} if group.sources else {}
    if not objects.keys() >= set(group.sources):
        raise RefusedError(f'An object that "{group.name}" emits has been deleted.')
    return Layout(
        group.ids is not None,
        tuple(objects[key] for key in group.sources),
        stored_pieces.holder_of(obj) if fracture_of(obj) else None,
        obj if obj.type == "EMPTY" else None,
        bool(group.segments),
        cable.link_object if (cable := cable_of(obj)) else None,
    )


def is_attached(obj: Any, group: InstanceGroup) -> bool:
    """Return whether the object has one intact Velora modifier, last in its stack and unshared."""
    stack = hosts.host_of(obj).modifiers
    own = [row for row, modifier in enumerate(stack) if is_velora_modifier(modifier)]
    if own != [len(stack) - 1] or stack[-1].node_group.users != 1 or hosts.is_shared(obj):
        return False
    modifier, socket = stack[-1], stored_pieces.shown_socket(obj)
    tree = modifier.node_group
    count = sum(name.startswith(SOURCE) for name in tree.nodes.keys())  # noqa: SIM118
    found = Layout(
        bool(tree.get(_BY_ID)),
        tuple(_object_of(modifier, f"{SOURCE} {number}") for number in range(count)),
        socket and socket.default_value,
        hosts.followed_by(_object_of(modifier, PLACE)),
        bool(tree.get(_CABLE)),
        _object_of(modifier, LINK),
    )
    is_whole = all(_mesh(obj, role) for role in MESHES)
    return is_whole and tree[_MARK] == _VERSION and found == _layout(obj, group)


def attach(obj: Any, group: InstanceGroup) -> None:
    """Replace the object's Velora modifier with a new one for the preview. Main thread only."""
    detach([obj])
    _add(obj, group, None)


def bake(
    obj: Any, group: InstanceGroup, tracks: Tracks, first_frame: float, keys_per_frame: float
) -> None:
    """Replace the object's Velora modifier with one that plays all the keys."""
    detach([obj])
    _add(obj, group, Timing(first_frame, keys_per_frame, tracks.key_count))
    describe(obj, group, tracks)
    show(obj, InstanceFrame(tracks.states))


@contextmanager
def overridden(obj: Any, group: InstanceGroup) -> Iterator[None]:
    """Add a temporary modifier, so that `show` overrides any preview or bake in the block."""
    _add(obj, group, None)
    describe(obj, group)
    write_attribute(
        mesh := _mesh(obj, FIXED), "first_frame", "FLOAT", np.full(len(mesh.vertices), -_FAR)
    )
    try:
        yield
    finally:
        with suppress(ReferenceError):  # the object may have been deleted
            if _modifier(obj) and not is_baked(obj):
                _remove(obj, _modifier(obj))


def _add(obj: Any, group: InstanceGroup, timing: Timing | None) -> None:
    layout, holders = _layout(obj, group), []
    for role in MESHES:
        name = f".Velora {role}: {obj.name}"
        holders.append(holder := bpy.data.objects.new(name, bpy.data.meshes.new(name)))
        holder[_MARK] = _VERSION
    if layout.place:
        layout = layout._replace(place=hosts.add_follower(obj))
        layout.place[_MARK] = _VERSION
    tree = InstanceNodes(f".{_NAME}", holders, timing).build(layout)
    tree[_MARK], tree[_BY_ID], tree[_CABLE] = _VERSION, layout.is_by_id, layout.is_cable
    stack = hosts.add_host(obj).modifiers
    active = stack.active
    modifier = stack.new(_NAME, "NODES")
    modifier.node_group, modifier.show_expanded = tree, False
    modifier.show_in_editmode = not (layout.pieces or layout.sources or layout.is_cable)
    # Pin the modifier, so that those which the user adds later come before it.
    modifier.use_pin_to_last = True
    stack.move(stack.find(modifier.name), len(stack) - 1)
    # Restore the active modifier, so that the node editor keeps showing the user's tree.
    stack.active = active


def detach(objects: Iterable[Any]) -> None:
    for obj in objects:
        for tree in hosts.remove_host(obj) if has_host(obj) else ():
            _discard(tree)
        while modifier := _modifier(obj):
            _remove(obj, modifier)


def _remove(obj: Any, modifier: Any) -> None:
    group = modifier.node_group
    obj.modifiers.remove(modifier)
    _discard(group)


def detach_previews(objects: Iterable[Any], kept: Collection[int] = ()) -> None:
    """Take the preview's modifier off the objects, but for those whose session_uid is in `kept`."""
    users = [obj for obj in objects if (obj.modifiers and HOST_MARK not in obj) or has_host(obj)]
    for obj in users:
        if obj.session_uid not in kept and not obj.library and not is_baked(obj):
            detach([obj])


def discard_unused() -> None:
    """Delete Velora's unused node groups, which an undo can bring back, and unused pieces."""
    groups: Any = bpy.data.node_groups
    objects: Any = bpy.data.objects
    stored_pieces.unlink_from_scenes([o for o in objects if o.name[0] == "." and _MARK in o])
    hosts.discard_unused()
    for group in [each for each in groups if _MARK in each]:
        _discard(group)
    stored_pieces.discard_unused()


def _discard(group: Any) -> None:
    if group.users or group.library:
        return
    sockets = (node.inputs.get("Object") for node in group.nodes)
    holders = [socket.default_value for socket in sockets if socket and socket.default_value]
    own = {each for each in holders if _MARK in each and each.users <= holders.count(each)}
    bpy.data.batch_remove([group, *own, *(holder.data for holder in own if holder.data)])


def remove_from_copy(copy: Any) -> None:
    """Remove Velora's modifiers from a temporary copy, and keep the original's node group."""
    for modifier in list(filter(is_velora_modifier, copy.modifiers)):
        copy.modifiers.remove(modifier)


def describe(obj: Any, group: InstanceGroup, tracks: Tracks | None = None) -> None:
    """Write the constant data of the simulated instances to the Fixed mesh."""
    count = len(group.indices)
    slots = group.indices if group.ids is None else np.arange(count)
    mesh = _mesh(obj, FIXED)
    _resize(mesh, int(slots.max(initial=-1)) + 1)

    def write(name: str, kind: str, values: Array) -> None:
        table = np.zeros((len(mesh.vertices), *values.shape[1:]), dtype=values.dtype)
        table[slots] = np.clip(values, -_FAR, _FAR) if kind == "FLOAT" else values
        write_attribute(mesh, name, kind, table)

    # A point that does not exist reads as 0, which therefore stands for "not simulated".
    write("number", "INT", np.arange(1, count + 1))
    write("first_frame", "FLOAT", group.first_frames)
    write("birth", "FLOAT", group.births if not tracks or tracks.births is None else tracks.births)
    if group.ids is None:
        write("stretch", "FLOAT4X4", _matrices(group.stretches))
    else:
        write("instance_id", "INT", group.ids[:, 0])
        write("rank", "INT", group.ids[:, 1])
        for name, frames in zip(("shown_from", "shown_until"), group.stays(), strict=True):
            write(name, "FLOAT", frames)
    for name in vars(group.segments[0]) if group.segments else ():
        write(name, "INT", np.array([getattr(each, name) for each in group.segments], dtype=int))
    if group.source_numbers is not None:
        write("source", "INT", group.source_numbers)
    if tracks:
        write("offset", "INT", tracks.offsets)
        write("first_key", "INT", tracks.first_keys)
        write("length", "INT", tracks.lengths)
    if tracks and tracks.deaths is not None:
        write("death", "FLOAT", tracks.deaths)
    mesh.update_tag()


def describe_owner(obj: Any, group: InstanceGroup, transform: OwnerTransform, clock: Clock) -> None:
    """Write the Owner mesh."""
    mesh, count = _mesh(obj, OWNER), len(transform.path)
    _resize(mesh, count)
    _write_poses(mesh, transform.path)
    write_attribute(mesh, "stretch", "FLOAT4X4", _matrices(transform.stretch))
    scaling = np.tile(np.eye(3), (count, 1, 1)) if group.scaling is None else group.scaling
    write_attribute(mesh, "scaling", "FLOAT4X4", _matrices(scaling))
    for name, value in (("frame", clock.first_frame), ("rate", clock.steps_per_frame)):
        write_attribute(mesh, name, "FLOAT", np.full(count, value))
    mesh.update_tag()


def _matrices(stretches: Array) -> Array:
    """Pad matrices of three rows to Blender's, which are 4 x 4 and column-major."""
    matrices = np.tile(np.eye(4, dtype=np.float32), (len(stretches), 1, 1))
    matrices[:, : stretches.shape[2], :3] = stretches.swapaxes(1, 2)
    return matrices


def _write_poses(mesh: Any, poses: Array) -> None:
    write_attribute(mesh, "position", "FLOAT_VECTOR", poses[:, :3])
    write_attribute(mesh, "rotation", "QUATERNION", poses[:, (6, 3, 4, 5)])


def show(obj: Any, frame: InstanceFrame) -> None:
    """Write states to the Poses mesh. Safe on a render's thread."""
    if (mesh := _mesh(obj, POSES)) is None:
        return
    states = frame.states
    _resize(mesh, len(states))
    if len(states):
        _write_poses(mesh, states)
        for name, values in zip(("speed", "hit_frame", "hit_speed"), states.T[7:], strict=False):
            write_attribute(mesh, name, "FLOAT", values)
        if frame.numbers is not None and frame.births is not None:
            write_attribute(mesh, "number", "INT", frame.numbers)
            write_attribute(mesh, "birth", "FLOAT", frame.births)
    mesh.update_tag()


def is_posed(obj: Any) -> bool:
    mesh = _mesh(obj, POSES)
    return mesh is not None and len(mesh.vertices) > 0 and not is_baked(obj)


def hide(obj: Any) -> None:
    if (obj.modifiers or obj.instance_collection) and is_posed(obj):
        show(obj, InstanceFrame(np.empty((0, 7))))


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
