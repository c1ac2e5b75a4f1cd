"""F-curves, the same for the plain actions of Blender 4.2 and the slotted ones of 4.4 and later."""

from collections.abc import Collection, Iterator
from typing import Any

import bpy
import numpy as np

from .._model.spatial import Array, is_euler

HAS_SLOTS = "slots" in bpy.types.Action.bl_rna.properties

# The custom property that marks an action as a bake, and holds the version of its layout.
BAKE_MARK = "velora_bake"
BAKE_TRACK = "Velora Bake"  # the NLA track that plays a bake when the user has an action too
DELTA_PATHS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion")
# A bake's F-curves on channels other than the deltas go in these groups, which distinguishes them
# from curves that the user adds to the bake's action.
BONE_GROUP, OBJECT_GROUP = "Velora Ragdoll", "Velora Pose"

_DRIVEN_KINDS = (
    *("objects", "meshes", "shape_keys", "curves", "metaballs", "lattices", "armatures"),
    *("node_groups", "textures", "particles", "scenes"),
)
_LINEAR = 1  # the enum value of LINEAR keyframe interpolation, for `foreach_set`
_KEY_FIELDS = (
    *("co", "interpolation", "easing", "type", "amplitude", "back", "period"),
    *("handle_left_type", "handle_right_type", "handle_left", "handle_right"),
)


def rotation_channel(mode: str) -> str:
    """Return the property that holds the rotation of an object or a bone in a rotation mode."""
    return f"rotation_{'euler' if is_euler(mode) else mode.lower()}"


def value_at(block: Any, path: str) -> Any:
    """Return the value at a data path, or None if the path is invalid."""
    try:
        return block.path_resolve(path)
    except ValueError:
        return None


def curves_of(holder: Any, create: bool = False) -> Any:
    """Return the F-curves that an ID's animation data, or one NLA strip, plays from its action."""
    action = holder.action
    if action is None:
        return ()
    if not HAS_SLOTS:
        return action.fcurves
    slot = holder.action_slot
    return () if slot is None else slot_curves(action, slot, create)


def slot_curves(action: Any, slot: Any, create: bool = False) -> Any:
    if not (create or (action.layers and action.layers[0].strips)):
        return ()
    bag = keyframe_strip(action).channelbag(slot, ensure=create)
    return bag.fcurves if bag else ()


def keyframe_strip(action: Any) -> Any:
    """Return the strip that holds the channelbags of an action with slots. Make it if needed."""
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    return layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")


def assign(holder: Any, action: Any, slot: Any) -> None:
    holder.action = action
    # Blender has usually found the slot by its name, and assigning it searches all slots again.
    if HAS_SLOTS and action is not None and not (slot and holder.action_slot_handle == slot.handle):
        holder.action_slot = slot


def slot_of(holder: Any) -> Any:
    return holder.action_slot if HAS_SLOTS else None


def holders_of(owner: Any) -> Iterator[Any]:
    """Yield everything that can play an action on an ID: its AnimData, then its NLA strips."""
    data = getattr(owner, "animation_data", None)
    if data is None:
        return
    yield data
    strips = [strip for track in data.nla_tracks for strip in track.strips]
    for strip in strips:
        strips.extend(strip.strips)  # the parts of a meta strip
        yield strip


def is_bake(action: Any) -> bool:
    return action is not None and BAKE_MARK in action


def is_baked_curve(curve: Any) -> bool:
    """Return whether Velora, and not the user, wrote an F-curve of a bake's action."""
    if curve.data_path in DELTA_PATHS:
        return True
    return bool(curve.group and curve.group.name in (BONE_GROUP, OBJECT_GROUP))


def add_linear_keys(curve: Any, frames: Array, values: Array) -> None:
    """Fill an empty F-curve with linearly interpolated keyframes."""
    keys = curve.keyframe_points
    keys.add(len(frames))
    places = np.empty((len(frames), 2), dtype=np.float32)
    places[:, 0], places[:, 1] = frames, values
    keys.foreach_set("co", places.ravel())
    keys.foreach_set("interpolation", np.full(len(frames), _LINEAR, dtype=np.int32))
    curve.update()


def copy_keys(source: Any, curve: Any) -> None:
    """Add one curve's keys and modifiers to another."""
    curve.extrapolation = source.extrapolation
    for original in source.keyframe_points:
        key = curve.keyframe_points.insert(*original.co, options={"FAST"})
        for name in _KEY_FIELDS:
            setattr(key, name, getattr(original, name))
    for original in source.modifiers:
        modifier = curve.modifiers.new(original.type)
        for prop in original.bl_rna.properties:
            if not prop.is_readonly:
                setattr(modifier, prop.identifier, getattr(original, prop.identifier))
    curve.update()


def bake_curves(obj: bpy.types.Object) -> list[Any]:
    return [
        curve
        for holder in holders_of(obj)
        if is_bake(holder.action)
        for curve in curves_of(holder)
        if is_baked_curve(curve)
    ]


def user_curves(owner: Any) -> Iterator[Any]:
    """Yield all the keyed F-curves of an ID, but for Velora's own."""
    for holder in holders_of(owner):
        in_bake = is_bake(holder.action)
        yield from (c for c in curves_of(holder) if not (in_bake and is_baked_curve(c)))


def user_frame_range(owner: Any, paths: Collection[str]) -> tuple[float, float] | None:
    """The frames between which the user's keys on any of the paths play. None if there are none."""
    ends: list[float] = []
    for holder in holders_of(owner):
        curves = [c for c in curves_of(holder) if c.data_path in paths and c.keyframe_points]
        if is_bake(holder.action):
            curves = [curve for curve in curves if not is_baked_curve(curve)]
        if curves and isinstance(holder, bpy.types.NlaStrip):
            ends += holder.frame_start, holder.frame_end
        else:
            ends += (end for curve in curves for end in curve.range())
    return (min(ends), max(ends)) if ends else None


def drivers_of(owner: Any) -> list[Any]:
    data = getattr(owner, "animation_data", None)
    return list(data.drivers) if data else []


def every_driver() -> Iterator[Any]:
    """Yield the drivers of all the data-blocks in the file that can move or shape an object."""
    for kind in _DRIVEN_KINDS:
        for block in getattr(bpy.data, kind):
            yield from drivers_of(block)


def live_curves(owner: Any) -> list[Any]:
    """The user's keyed F-curves and drivers that play: not muted, empty, or in a muted track."""
    data = getattr(owner, "animation_data", None)
    if data is None:
        return []
    tracks = [track for track in data.nla_tracks if data.use_nla and not track.mute]
    solo = [track for track in data.nla_tracks if data.use_nla and track.is_solo]
    holders = [strip for track in solo or tracks for strip in track.strips if not strip.mute]
    for strip in holders:
        holders.extend(part for part in strip.strips if not part.mute)
    if not solo or data.use_tweak_mode:
        holders.append(data)
    keyed = (
        curve
        for holder in holders
        for in_bake in [is_bake(holder.action)]
        for curve in curves_of(holder)
        if not (curve.is_empty or (in_bake and is_baked_curve(curve)))
        and not (curve.group and curve.group.mute)
    )
    return [curve for curve in (*keyed, *data.drivers) if not curve.mute]


def animated_channels(owner: Any) -> set[tuple[str, int]]:
    """Return the data path and array index of each value that is keyed or driven."""
    return {(curve.data_path, curve.array_index) for curve in live_curves(owner)}


def changing_paths(owner: Any) -> set[str]:
    """Return the paths whose value may differ from one frame to another."""
    if getattr(owner, "animation_data", None) is None:
        return set()
    keyed = list(user_curves(owner))
    # Strips start and end, so with several of them even a curve with one key can change a value.
    sources = [each for each in holders_of(owner) if each.action and not is_bake(each.action)]
    if len(sources) == 1 and _plays_throughout(sources[0]):
        keyed = [curve for curve in keyed if len(curve.keyframe_points) != 1 or curve.modifiers]
    return {curve.data_path for curve in (*keyed, *drivers_of(owner)) if not curve.mute}


def _plays_throughout(holder: Any) -> bool:
    if not isinstance(holder, bpy.types.NlaStrip):
        return True
    fades = holder.blend_in or holder.blend_out or holder.use_animated_influence
    return holder.extrapolation == "HOLD" and not (fades or holder.modifiers)
