"""Turns Game Level on for the scenes that an earlier release saved with a Character.

Those releases wrote a whole level at each save, which a game may be reading. A scene is checked
once, when it is first seen after being opened, appended or linked. An older Character that is added
to a scene later does not count.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import bpy

from .. import _runtime
from .._settings.body import body_settings, body_type
from .._settings.scene import scene_settings


@dataclass
class _State:
    # Both hold the session_uids of scenes.
    checked: set[int] = field(default_factory=set)
    upgraded: set[int] = field(default_factory=set)


_state = _runtime.per_file(_State)


def upgrade_new_scenes(*_: object) -> None:
    """Check the scenes that are new to this session. This is cheap if there are none."""
    new = [scene for scene in bpy.data.scenes if scene.session_uid not in _state.checked]
    found = {scene: _older_characters(scene.objects) for scene in new}
    for scene, characters in found.items():
        _state.checked.add(scene.session_uid)
        if characters and not _is_decided(scene):
            scene_settings(scene).is_game_level = True
            _state.upgraded.add(scene.session_uid)
    for characters in found.values():
        _mark(characters)


def after_import(*_: object) -> None:
    upgrade_new_scenes()
    _mark(_older_characters(bpy.data.objects))


def after_undo(*_: object) -> None:
    """Check the upgraded scenes again, since an undo can revert the upgrade."""
    _state.checked.difference_update(_state.upgraded)
    upgrade_new_scenes()


def before_save() -> None:
    """Store Game Level explicitly in scenes that would look like older ones when reopened."""
    after_import()
    for scene in bpy.data.scenes if bpy.data.libraries else ():
        # The `knows_game_level` flag of a linked Character is not saved with this file.
        is_exposed = any(obj.library and body_type(obj) == "CHARACTER" for obj in scene.objects)
        if is_exposed and not _is_decided(scene):
            scene_settings(scene).is_game_level = False


def _is_decided(scene: Any) -> bool:
    is_used = scene.is_property_set("velora", ghost=False)
    return bool(is_used and scene.velora.is_property_set("is_game_level", ghost=False))


def _older_characters(objects: Iterable[Any]) -> list[Any]:
    characters = (obj for obj in objects if body_type(obj) == "CHARACTER")
    return [obj for obj in characters if not body_settings(obj).stored.knows_game_level]


def _mark(characters: list[Any]) -> None:
    for obj in characters:
        body_settings(obj).stored.knows_game_level = True


_EVERY_HANDLER = (
    ("load_post", upgrade_new_scenes),
    ("undo_post", after_undo),
    ("blend_import_pre", upgrade_new_scenes),
    ("blend_import_post", after_import),
    # Blender 4.2 has no handlers for Append and Link, and the add-on may be enabled at any time.
    ("depsgraph_update_post", upgrade_new_scenes),
)
HANDLERS = tuple(each for each in _EVERY_HANDLER if hasattr(bpy.app.handlers, each[0]))
