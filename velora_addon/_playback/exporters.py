"""Adds a first animation clip with the whole simulated scene to Blender's glTF and FBX exports.

By default both exporters write one clip per action, and disable all other actions for it. A
previewed body has no action, and a simulation depends on every action at once. Neither exporter has
a hook that can add a clip, so each one's function that gathers the clips is wrapped. The wrapper
calls it once in the exporter's whole-scene mode, and once with the user's settings.
"""

import importlib
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import bpy

from .. import _runtime
from .._bpy_helpers.curves import BAKE_TRACK, is_bake
from .._channels import deltas, rest
from .._reading.animation.motion import ancestors
from .session import all_sessions, is_playing, session_of, suspend_preview

_GLTF_WHOLE_SCENE = {
    "gltf_animation_mode": "SCENE",
    "gltf_anim_scene_split_object": False,
    "gltf_force_sampling": True,
    "gltf_bake_animation": True,
}


@dataclass
class _State:
    # The original functions, by module and name.
    originals: dict[tuple[str, str], Callable[[Any], Any]] = field(default_factory=dict)
    adds_clip: bool = True


_state = _runtime.per_registration(_State)


@contextmanager
def without_scene_clip() -> Iterator[None]:
    """Add no scene clip. This is for exporting a level, whose bodies the game simulates."""
    _state.adds_clip = False
    try:
        yield
    finally:
        _state.adds_clip = True


def _is_simulated(scene: Any, exported: Iterable[Any]) -> bool:
    if not _state.adds_clip or is_playing():
        return False
    session = session_of(scene)
    session.refresh(scene)
    moved = session.posed_keys
    chains = (link for obj in exported for link in (obj.original, *ancestors(obj.original)))
    return any(link.session_uid in moved or deltas.is_baked(link) for link in chains)


@contextmanager
def _preview_off(scene: Any) -> Iterator[None]:
    """Suspend the preview while the exporter swaps actions.

    The swaps must not start a new simulation, and the preview's poses must not override them.
    """
    rest.hide_poses(scene.objects)
    suspend_preview(lambda _reason, _keep_recording: None)
    try:
        yield
    finally:
        suspend_preview(None)
        for session in all_sessions():
            session.invalidate()


def _is_of_a_bake(clip: str) -> bool:
    """Whether a clip comes from a bake.

    A clip is named after its action or its NLA track, and in FBX as "object|action".
    """
    actions = (action.name for action in bpy.data.actions if is_bake(action))
    return clip.endswith((*actions, BAKE_TRACK))


def _gltf_clips(gather: Callable[[Any], Any], settings: dict[str, Any]) -> Any:
    scene, nodes = bpy.context.scene, settings["vtree"].nodes.values()
    exported = (n.blender_object for n in nodes if n.node is not None and n.blender_object)
    exported = (each for each in exported if isinstance(each, bpy.types.Object))
    if settings["gltf_animation_mode"] == "SCENE" or not _is_simulated(scene, exported):
        return gather(settings)
    asked = {name: settings[name] for name in _GLTF_WHOLE_SCENE}
    settings.update(_GLTF_WHOLE_SCENE)  # in place: with a copy, the exporter would create new bones
    # The exporter of Blender 4.2 samples nothing in a file that has no action.
    placeholder = bpy.data.actions.new(".Velora")
    try:
        first = gather(settings)
    finally:
        settings.update(asked)
        bpy.data.actions.remove(placeholder)
    # This mode asks for just one merged clip.
    if settings["gltf_animation_mode"] == "ACTIVE_ACTIONS":
        return first
    with _preview_off(scene):
        return [*first, *(clip for clip in gather(settings) if not _is_of_a_bake(clip.name))]


def _fbx_clips(gather: Callable[[Any], Any], data: Any) -> Any:
    settings = data.settings
    is_by_action = settings.bake_anim_use_nla_strips or settings.bake_anim_use_all_actions
    exported = (each.bdata for each in data.objects if each.is_object)
    if not is_by_action or not _is_simulated(data.scene, exported):
        return gather(data)
    whole = settings._replace(
        bake_anim_use_nla_strips=False, bake_anim_use_all_actions=False, bake_anim_simplify_factor=0
    )
    first, channels, start, end = gather(data._replace(settings=whole))
    with _preview_off(data.scene):
        others, more_channels, other_start, other_end = gather(data)
    data.scene.frame_set(data.scene.frame_current)
    others = [clip for clip in others if not _is_of_a_bake(clip[3].decode())]
    return first + others, channels | more_channels, min(start, other_start), max(end, other_end)


def _targets() -> Iterator[tuple[str, str, Callable[..., Any]]]:
    gather = "gather" if bpy.app.version >= (4, 3, 0) else "gltf2_blender_gather"
    yield f"io_scene_gltf2.blender.exp.{gather}", "gather_animations", _gltf_clips
    yield "io_scene_fbx.export_fbx_bin", "fbx_animations", _fbx_clips


def install() -> None:
    """Wrap the exporters that are enabled. Cheap once they are wrapped."""
    for path, name, wrapper in _targets():
        if path.partition(".")[0] in sys.modules:
            module = importlib.import_module(path)
            found = getattr(module, name, None)
            if found and not isinstance(found, partial):
                _state.originals[path, name] = found
                setattr(module, name, partial(wrapper, found))


def remove() -> None:
    while _state.originals:
        (path, name), original = _state.originals.popitem()
        if path in sys.modules:
            setattr(sys.modules[path], name, original)
