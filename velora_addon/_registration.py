"""The one place where everything is added to Blender and removed again."""

import atexit
import gc
from typing import Any

import bpy

from . import _runtime
from ._overlays import draw_handler
from ._playback import handlers
from ._results import VeloraScene
from ._settings.behaviors import GROUPS
from ._settings.body import VeloraBody
from ._settings.body_record import VeloraBodyRecord
from ._settings.bonds import VeloraBonds
from ._settings.cable import VeloraCable
from ._settings.character import VeloraCharacter, VeloraCursorCharacter
from ._settings.common import OVERRIDABLE
from ._settings.direction import VeloraDirection, VeloraField
from ._settings.emitter import VeloraEmitter
from ._settings.fracture import VeloraFracture, VeloraFractureRecord
from ._settings.joint import VeloraAngularAxis, VeloraJoint, VeloraLinearAxis
from ._settings.overlays import VeloraOverlay
from ._settings.play import VeloraPlay
from ._settings.preferences import VeloraPreferences
from ._settings.ragdoll import VeloraRagdoll, VeloraRagdollRecord
from ._settings.scene import VeloraSceneRecord
from ._settings.trigger import VeloraTrigger
from ._ui import (
    behavior_panels,
    body_panels,
    cable_panels,
    direction_operators,
    emitter_panels,
    fracture_operators,
    fracture_panels,
    instance_operators,
    joint_operators,
    joint_panels,
    level_operators,
    object_menu,
    operators,
    output_panels,
    play_operators,
    play_panels,
    preset_menus,
    problem_operators,
    ragdoll_operators,
    scene_panels,
    setting_operators,
    sidebar,
    vehicle_operators,
)

_CLASSES: tuple[Any, ...] = (
    *(VeloraCharacter, VeloraCursorCharacter, VeloraDirection, VeloraField, VeloraTrigger),
    *(VeloraOverlay, VeloraPlay, VeloraPreferences),
    *(VeloraLinearAxis, VeloraAngularAxis, VeloraJoint, VeloraRagdollRecord, VeloraRagdoll),
    *GROUPS.values(),
    *(VeloraFractureRecord, VeloraFracture, VeloraBonds, VeloraEmitter, VeloraCable),
    *(VeloraBodyRecord, VeloraBody, VeloraSceneRecord, VeloraScene),
    *operators.CLASSES,
    *level_operators.CLASSES,
    *problem_operators.CLASSES,
    *play_operators.CLASSES,
    *joint_operators.CLASSES,
    *fracture_operators.CLASSES,
    *instance_operators.CLASSES,
    *ragdoll_operators.CLASSES,
    *vehicle_operators.CLASSES,
    *direction_operators.CLASSES,
    *setting_operators.CLASSES,
    *preset_menus.CLASSES,
    *object_menu.CLASSES,
    body_panels.CLASSES[0],
    *cable_panels.CLASSES,  # panels are drawn in this order
    *fracture_panels.CLASSES,
    *emitter_panels.CLASSES,
    *body_panels.CLASSES[1:],
    *joint_panels.CLASSES,
    *behavior_panels.CLASSES,
    body_panels.VELORA_PT_body_notices,
    *play_panels.CLASSES,
    *sidebar.CLASSES,
    *scene_panels.CLASSES,
    *output_panels.CLASSES,
)
_types: Any = bpy.types
_props: Any = bpy.props


def register() -> None:
    if _CLASSES[0].is_registered:
        return
    # Blender allows one copy in each repository, and both would simulate every scene.
    if hasattr(_types.Object, "velora"):
        raise RuntimeError(
            "Another copy of Velora is enabled. Uninstall it, and then enable this one under "
            "Preferences > Add-ons."
        )
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    _types.Object.velora = _props.PointerProperty(type=VeloraBody, name="Velora", **OVERRIDABLE)
    _types.Object.velora_id = _props.StringProperty(
        name="Level Id",
        description="What a game knows this object by. It starts as the name, and outlives it",
        **OVERRIDABLE,
    )
    _types.Scene.velora = _props.PointerProperty(type=VeloraScene, name="Velora")
    _types.TOPBAR_MT_file_export.append(level_operators.draw_export_items)
    _types.TOPBAR_MT_file_import.append(level_operators.draw_import_item)
    _types.VIEW3D_MT_editor_menus.append(play_panels.draw_header_button)
    _types.VIEW3D_MT_object.append(object_menu.draw_object_menu)
    _types.NODE_MT_add.append(instance_operators.draw_node_menu)
    handlers.install()
    draw_handler.install()
    # As a Python module, Blender hangs or crashes at exit if anything is still registered.
    if not bpy.app.binary_path:
        atexit.register(unregister)


def unregister() -> None:
    if not _CLASSES[0].is_registered:
        return
    atexit.unregister(unregister)
    handlers.remove()
    draw_handler.remove()
    play_operators.end_play()
    _types.NODE_MT_add.remove(instance_operators.draw_node_menu)
    _types.VIEW3D_MT_object.remove(object_menu.draw_object_menu)
    _types.VIEW3D_MT_editor_menus.remove(play_panels.draw_header_button)
    _types.TOPBAR_MT_file_export.remove(level_operators.draw_export_items)
    _types.TOPBAR_MT_file_import.remove(level_operators.draw_import_item)
    del _types.Scene.velora, _types.Object.velora, _types.Object.velora_id
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
    _runtime.reset_all()
    # A World and its bodies form reference cycles, and its worker threads live until it is
    # collected.
    gc.collect()
