"""Hides the poses from Blender operators that would otherwise write them into user data.

The preview's constraints keep a pose out of an object's own channels. But Join, the parenting
operators, and Apply and Set Origin on a hierarchy or on shared data read the world matrix as it is
shown, and Blender has no handler that runs before an operator. So:

- A script's call goes through a wrapper in `bpy.ops.object`, which takes the poses off first.
- A click or a shortcut cannot be intercepted. It is noticed afterwards, and is undone and repeated
  without the poses, in the way of the Adjust Last Operation panel.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import bpy

from .. import _runtime
from .._bpy_helpers.curves import bake_curves
from .._channels import constraints, deltas, rest, transforms
from .._keyframes import actions
from .._keyframes.edits import edited, keep_edits
from .._model.tasks import complete
from .._reading.animation.motion import ancestors
from .._settings.members import is_ragdoll
from .session import all_sessions, is_playing

# These operators rewrite transforms or geometry so that objects stay where they are displayed.
_TRANSFORM_EDITS = (
    "join",
    "origin_set",
    "transform_apply",
    "transforms_to_deltas",
    "parent_inverse_apply",
)
# These do the same for the children that they attach or detach. Only a posed child matters: one
# that is not a body should stay where it is displayed, so that a label can be parented to a crate
# at any frame.
_PARENTING = ("parent_set", "parent_clear", "parent_no_inverse_set")
# This operator is meant to apply the pose, which must not be added on top again afterwards.
_APPLY_POSE = "visual_transform_apply"


@dataclass
class _State:
    """Tracks the operators that the user runs from the UI."""

    last: int = 0  # the address of the last operator that was seen
    # These two are from the update before that operator, which may delete or move the objects.
    had_posed_selection: bool = False
    active_matrix: Any = None
    # While an operator is being repeated: the context manager to run it in, and the stack that
    # exits it.
    repeat: tuple[AbstractContextManager[None], ExitStack] | None = None


_state = _runtime.per_file(_State)
_blender: Any = bpy


def _is_posed(obj: Any) -> bool:
    return deltas.is_baked(obj) or transforms.is_posed(obj)


def _selection() -> set[Any]:
    context = _blender.context
    selected = getattr(context, "selected_editable_objects", context.view_layer.objects.selected)
    return {*selected, getattr(context, "object", context.view_layer.objects.active)} - {None}


def _affected() -> set[Any]:
    """Return the selection, its direct children, and the ancestors of both."""
    selected = _selection()
    children = (obj for obj in _blender.context.scene.objects if obj.parent in selected)
    return {link for obj in (*selected, *children) for link in (obj, *ancestors(obj))}


def _reads_a_pose(name: str) -> bool:
    if name not in _PARENTING:
        return any(map(_is_posed, _affected()))
    parent = None if name == "parent_clear" else _blender.context.view_layer.objects.active
    return any(map(_is_posed, _selection() - {parent}))


def _hide_poses(objects: set[Any]) -> None:
    rest.hide_poses(objects)
    for session in all_sessions():
        session.forget_shown()


@contextmanager
def _without_poses(cursor_matrix: Any) -> Iterator[None]:
    """Remove the preview's and the bake's poses from the affected objects during the block.

    If the 3D cursor marks a point on the active object, pass the world matrix at which that object
    was displayed. The cursor then moves with the object.
    """
    scene, layer, objects = _blender.context.scene, _blender.context.view_layer, _affected()
    baked = {obj.session_uid: deltas.current(obj) for obj in objects if deltas.is_baked(obj)}
    _hide_poses(objects)
    for obj in filter(deltas.is_baked, objects):
        deltas.write(obj, deltas.stored(obj))
        _mute_bake(obj, True)
    layer.update()
    cursor = scene.cursor.location.copy()
    if cursor_matrix and (active := layer.objects.active):
        scene.cursor.location = active.matrix_world @ cursor_matrix.inverted_safe() @ cursor
    try:
        yield
    finally:
        scene.cursor.location = cursor
        for obj in scene.objects if baked else ():
            if obj.session_uid in baked:
                deltas.store(obj)  # the operator may have changed them
                deltas.write(obj, baked[obj.session_uid])
                _mute_bake(obj, False)


@contextmanager
def _baked_poses_applied(matrices: dict[int, Any]) -> Iterator[None]:
    """Remove the bake from objects and set their world matrices, given by session_uid.

    Apply Visual Transform subtracts the delta transform, so on a baked object it would do nothing.
    """
    context = _blender.context
    objects = [obj for obj in context.scene.objects if obj.session_uid in matrices]
    keep_edits(complete(edited(objects)))
    actions.discard({action for obj in objects for action in actions.detach(obj)})
    by_depth = sorted(objects, key=_depth)
    for _, level in groupby(by_depth, key=_depth):
        context.view_layer.update()
        for obj in level:
            obj.matrix_world = matrices[obj.session_uid]
    yield


def _depth(obj: Any) -> int:
    return len(list(ancestors(obj)))


def _baked_poses() -> dict[int, Any]:
    """Return the world matrices of selected objects with baked transform keys, by session_uid."""
    moved = (obj for obj in _selection() if deltas.is_baked(obj) and bake_curves(obj))
    return {obj.session_uid: obj.matrix_world.copy() for obj in moved if not is_ragdoll(obj)}


def _mute_bake(obj: Any, is_muted: bool) -> None:
    for constraint in constraints.named(obj, constraints.BAKE):
        constraint.mute = is_muted


class _Wrapper:
    """Replaces one operator in `bpy.ops.object`, and removes the poses before it runs."""

    def __init__(self, name: str, operator: Any) -> None:
        self._name, self._operator, self.__doc__ = name, operator, operator.__doc__

    def __getattr__(self, name: str) -> Any:
        return getattr(self._operator, name)

    def __repr__(self) -> str:
        return repr(self._operator)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        layer = _blender.context.view_layer
        if layer is None or is_playing() or not _reads_a_pose(self._name):
            return self._operator(*arguments, **options)
        layer.update()
        if self._name == _APPLY_POSE:
            with _baked_poses_applied(_baked_poses()):
                result = self._operator(*arguments, **options)
            _hide_poses(_selection())
        else:
            active = layer.objects.active if options.get("type") == "ORIGIN_CURSOR" else None
            with _without_poses(active and active.matrix_world.copy()):
                result = self._operator(*arguments, **options)
        layer.update()
        return result


def install() -> None:
    module = _blender.ops.object  # each access creates a new module, until one is assigned
    for name in (*_TRANSFORM_EDITS, *_PARENTING, _APPLY_POSE):
        setattr(module, name, _Wrapper(name, getattr(module, name)))
    _blender.ops.object = module


def remove() -> None:
    vars(_blender.ops).pop("object", None)


def watch_interface() -> None:
    """Detect an operator run from the UI that read a pose, and schedule its repetition.

    Call this after each edit and each frame change.
    """
    context = _blender.context
    if bpy.app.background or _state.repeat or is_playing() or context.view_layer is None:
        return
    operator: Any = next(reversed(context.window_manager.operators), None)
    is_new = operator is not None and operator.as_pointer() != _state.last
    _state.last = operator.as_pointer() if operator else 0
    name = operator.bl_idname.removeprefix("OBJECT_OT_") if operator and is_new else ""
    if name == _APPLY_POSE:
        if matrices := _baked_poses():
            _repeat_in(_baked_poses_applied(matrices))
        _hide_poses(_selection())
    elif name in (*_TRANSFORM_EDITS, *_PARENTING) and (
        _state.had_posed_selection if name == "join" else _reads_a_pose(name)
    ):
        marks_active = getattr(operator.properties, "type", "") == "ORIGIN_CURSOR"
        _repeat_in(_without_poses(_state.active_matrix if marks_active else None))
    active = context.view_layer.objects.active
    _state.active_matrix = active and active.matrix_world.copy()
    chains = (link for obj in _selection() for link in (obj, *ancestors(obj)))
    _state.had_posed_selection = any(map(_is_posed, chains))


def _repeat_in(state: AbstractContextManager[None]) -> None:
    _state.repeat = state, ExitStack()
    bpy.app.timers.register(_repeat_last_operator)


def _repeat_last_operator() -> None:
    if _state.repeat is None:
        return
    windows = _blender.context.window_manager.windows
    views = [(window, area) for window in windows for area in window.screen.areas]
    window, area = max(views, key=lambda view: view[1].type == "VIEW_3D")
    # Without a region Blender crashes as it repeats an operator.
    region = next(each for each in area.regions if each.type == "WINDOW")
    frame = window.scene.frame_current
    try:
        override = _blender.context.temp_override(window=window, area=area, region=region)
        with override, _state.repeat[1]:
            if _blender.ops.ed.undo_redo.poll():
                _blender.ops.ed.undo_redo("EXEC_DEFAULT", True)
    finally:
        _state.repeat = None
    # The undo restored the frame of its undo step, which may be old, as playback pushes no steps.
    window.scene.frame_current = frame


def after_undo() -> None:
    """Enter the pose-free state of a pending repetition.

    Call this after an undo or a redo, once the preview's poses are removed.
    """
    if _state.repeat is None:
        _state.last = 0  # Adjust Last Operation may be about to run the same operator again
        return
    _blender.context.view_layer.update()
    _state.repeat[1].enter_context(_state.repeat[0])
