"""Remembers the untyped meshes that were solid, so that a first, smaller Static one keeps them."""

from dataclasses import dataclass, field
from typing import Any

import bpy

from .. import _runtime


@dataclass
class _State:
    # By a scene's session_uid, those of the meshes with no Type that were last found to be solid.
    ground: dict[int, set[int]] = field(default_factory=dict)


_state = _runtime.per_file(_State)


def note_ground(scene: Any, ground: list[Any]) -> None:
    if ground:
        _state.ground[scene.session_uid] = {obj.session_uid for obj in ground}
    else:
        _state.ground.pop(scene.session_uid, None)


def is_ground_in_use(scene: Any, obj: Any) -> bool:
    return obj.session_uid in _state.ground.get(scene.session_uid, ())


def keep_wider_ground(made_static: Any) -> None:
    """Keep untyped meshes solid if the first Static object is narrower than one that is in use."""
    scenes: Any = bpy.data.scenes if _state.ground else ()
    for scene in scenes:
        if scene.session_uid not in _state.ground or made_static.name not in scene.objects:
            continue
        in_use = _state.ground.pop(scene.session_uid)
        widths = [max(obj.dimensions) for obj in scene.objects if obj.session_uid in in_use]
        is_narrower = max(made_static.dimensions) < max(widths, default=0.0)
        if is_narrower and scene.velora.untyped_meshes == "AUTO":
            scene.velora.untyped_meshes = "SOLID"
