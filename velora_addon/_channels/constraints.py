"""The constraints that show a simulated pose without touching an object's own transform.

They come last in the stack, and their target is an empty at the world's origin, so the inverse
matrix of a Child Of is the whole transform that it applies. There are two stacks:

- The relative one rotates the object about its origin, and then translates it. It is for an object
  whose own world matrix is known in advance. It has three constraints because Blender converts Grab
  and Rotate into the space of any Child Of that has all three location axes: dragging a toppled
  body upwards would move its start position sideways.

- The absolute one resets the world matrix and sets a new one. It is for an object that keys,
  drivers or other constraints move.

A linked object cannot have a local target, so it gets three Limit constraints with minimum equal to
maximum. They cannot represent shear.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from .._model import spatial
from .._model.spatial import Array

PREVIEW, BAKE = "Velora Preview", "Velora Bake"
# The name of each relative constraint, and the axes along which it moves the object.
_RELATIVE = {f"{PREVIEW} Rotation": "", f"{PREVIEW} XY": "xy", f"{PREVIEW} Z": "z"}
_ABSOLUTE = (f"{PREVIEW} Reset", f"{PREVIEW} Pose")
# Limit Scale comes after Limit Rotation, which would otherwise remove a negative scale.
_LIMITS = {
    f"{PREVIEW} Rotation": "LIMIT_ROTATION",
    f"{PREVIEW} Scale": "LIMIT_SCALE",
    f"{PREVIEW} Pose": "LIMIT_LOCATION",
}
_LAST_RELATIVE = f"{PREVIEW} Z"
# Blender checks a constraint's target by searching the objects in the order of their names, so the
# leading dot saves a search of all of them for each constraint. It also hides the name in menus.
_ORIGIN = ".Velora Origin"


def users_constraints(obj: Any) -> list[Any]:
    return [each for each in obj.constraints if not each.name.startswith((PREVIEW, BAKE))]


def named(obj: Any, prefix: str) -> list[Any]:
    """Velora's constraints of one kind, with any copies of them that Blender has numbered."""
    return [each for each in obj.constraints if each.name.startswith(prefix)]


def has_preview(obj: Any, is_absolute: bool) -> bool:
    """Return whether the stack ends in the preview's constraints. Cheap enough for every frame."""
    stack = obj.constraints
    if is_absolute:
        return len(stack) >= 2 and stack[-1].name == _ABSOLUTE[-1]
    return len(stack) == len(_RELATIVE) and stack[-1].name == _LAST_RELATIVE


def attach_preview(objects: Iterable[tuple[Any, bool]]) -> bool:
    """Add the preview's constraints, muted, to each object that lacks any. Main thread only.

    Takes pairs of an object and whether its stack is absolute. Returns whether any was added.
    """
    origin, missing = None, []
    for obj, is_absolute in objects:
        origin = origin or _origin()
        names = tuple(_LIMITS if obj.library else _ABSOLUTE if is_absolute else _RELATIVE)
        found = [(c.name, getattr(c, "target", origin), c.influence) for c in named(obj, PREVIEW)]
        if found != [(name, origin, 1.0) for name in names] or not has_preview(obj, is_absolute):
            missing.append((obj, names))
    if not missing:
        return False
    # Renaming a constraint makes Blender search the whole file's animation, and copying one does
    # not. So build each stack once on a temporary object, and copy it.
    holders = [bpy.data.objects.new(PREVIEW, None) for _ in range(3)]
    try:
        stacks = dict(_make_stacks(holders, origin))
        for obj, names in missing:
            remove(obj, PREVIEW)
            with _active_kept(obj):
                for constraint in stacks[names]:
                    obj.constraints.copy(constraint)
    finally:
        bpy.data.batch_remove(holders)
    return True


def _make_stacks(holders: list[Any], origin: Any) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """Build one template stack of each kind, and yield its constraint names and constraints."""
    relative, absolute, limits = holders
    for name, axes in _RELATIVE.items():
        constraint = _add(relative, "CHILD_OF", name, origin)
        for axis in "xyz":
            setattr(constraint, f"use_location_{axis}", axis in axes)
    for kind, name in zip(("COPY_TRANSFORMS", "CHILD_OF"), _ABSOLUTE, strict=True):
        _add(absolute, kind, name, origin)
    for name, kind in _LIMITS.items():
        add_limit(limits, kind, name, "WORLD")
    for holder in holders:
        hide(holder)
        yield tuple(holder.constraints.keys()), list(holder.constraints)


def add_bake(obj: Any, target: Any) -> Any:
    """Add the constraint by which a baked object copies the world matrix of an empty."""
    with _active_kept(obj):
        return _add(obj, "COPY_TRANSFORMS", f"{BAKE} Pose", target)


@contextmanager
def _active_kept(obj: Any) -> Iterator[None]:
    active = obj.constraints.active
    yield
    if active:
        obj.constraints.active = active


def _add(obj: Any, kind: str, name: str, target: Any) -> Any:
    constraint = obj.constraints.new(kind)
    constraint.name, constraint.target, constraint.show_expanded = name, target, False
    if kind == "CHILD_OF":
        constraint.set_inverse_pending = False
    return constraint


def add_limit(owner: Any, kind: str, name: str, space: str) -> Any:
    """Add a Limit constraint on an object or a bone, with all its limits on."""
    made = owner.constraints.new(kind)
    made.name, made.owner_space, made.show_expanded = name, space, False
    if kind == "LIMIT_ROTATION":
        made.euler_order = "XYZ"
    for switch in ("limit",) if kind == "LIMIT_ROTATION" else ("min", "max"):
        for axis in "xyz":
            setattr(made, f"use_{switch}_{axis}", True)
    return made


def set_limits(constraint: Any, values: Iterable[float]) -> None:
    """Set both the minimum and the maximum of each axis of a Limit constraint to one value."""
    for axis, value in zip("xyz", values, strict=True):
        # Reading a property is much cheaper than writing it, and scales and the poses of sleeping
        # bodies do not change.
        if getattr(constraint, f"min_{axis}") != value:
            setattr(constraint, f"min_{axis}", value)
            setattr(constraint, f"max_{axis}", value)


def _origin() -> Any:
    """Return the constraints' target empty. It has no scene and no user, so it is not saved."""
    return bpy.data.objects.get((_ORIGIN, None)) or bpy.data.objects.new(_ORIGIN, None)


def remove(obj: Any, prefix: str) -> None:
    for constraint in reversed(named(obj, prefix)):
        obj.constraints.remove(constraint)


def discard_origin() -> None:
    """Delete the target empty, and the copies of it that pasting a previewed object creates.

    Call it only when no object has the preview's constraints.
    """
    found = [obj for obj in bpy.data.objects if obj.name.startswith(_ORIGIN) and not obj.library]
    if found:
        bpy.data.batch_remove(found)


def relative_matrices(turns: Array, shifts: Array) -> Array:
    """Return the `inverse_matrix` values of the relative stack for rotations and translations.

    Each row holds three flattened column-major 4 x 4 matrices, as `foreach_set` takes them.
    """
    matrices = np.tile(np.eye(4, dtype=np.float32), (len(turns), len(_RELATIVE), 1, 1))
    matrices[:, 0, :3, :3] = turns.swapaxes(1, 2)
    matrices[:, 1, 3, :2], matrices[:, 2, 3, 2] = shifts[:, :2], shifts[:, 2]
    return matrices.reshape(len(turns), 16 * len(_RELATIVE))


def show_relative(obj: Any, matrices: Array) -> None:
    """Set and unmute the relative stack from a row of `relative_matrices`.

    Safe on a render's thread.
    """
    stack = obj.constraints
    stack.foreach_set("inverse_matrix", matrices)
    stack.foreach_set("mute", [False] * len(_RELATIVE))
    obj.update_tag(refresh={"OBJECT"})


def show_absolute(obj: Any, matrix: Array) -> None:
    """Set and unmute the absolute stack from a world matrix. Safe on a render's thread."""
    stack = obj.constraints[-2:]
    if stack[-1].type == "CHILD_OF":
        stack[-1].inverse_matrix = matrix.T.tolist()
    else:
        stack = obj.constraints[-len(_LIMITS) :]
        rotation, stretch = spatial.split_linear(matrix[:3, :3])
        rows = spatial.to_channels(rotation, "XYZ"), np.diagonal(stretch), matrix[:3, 3]
        for constraint, values in zip(stack, rows, strict=True):
            set_limits(constraint, values.tolist())
    for constraint in stack:
        if constraint.mute:
            constraint.mute = False


def is_shown(obj: Any) -> bool:
    return any(not each.mute for each in named(obj, PREVIEW))


def hide(obj: Any) -> None:
    """Mute the preview's constraints on an object. Safe on a render's thread."""
    for constraint in obj.constraints:
        if not constraint.mute and constraint.name.startswith(PREVIEW):
            constraint.mute = True


@contextmanager
def muted(objects: Iterable[Any]) -> Iterator[None]:
    """Mute all of Velora's constraints in the block, for evaluation in a temporary scene.

    The objects are not tagged for an update, so the user's scene goes on showing their poses.
    """
    stacks = [obj.constraints for obj in objects if obj.constraints]
    before = [[each.mute for each in stack] for stack in stacks]
    try:
        for stack in stacks:
            stack.foreach_set("mute", [c.mute or c.name.startswith((PREVIEW, BAKE)) for c in stack])
        yield
    finally:
        for stack, flags in zip(stacks, before, strict=True):
            stack.foreach_set("mute", flags)
