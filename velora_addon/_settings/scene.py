"""The stored part of `scene.velora`."""

from typing import TYPE_CHECKING, cast

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .body import body_settings, has_settings
from .character import VeloraCursorCharacter
from .common import KEYABLE, SETTING
from .overlays import VeloraOverlay
from .play import VeloraPlay

_UNTYPED_MESHES = (
    ("AUTO", "Auto", "Solid until the scene has a Static object", 0),
    ("SOLID", "Solid", "Always solid, as when you walk", 1),
    ("IGNORED", "Ignored", "Bodies pass through them", 2),
)


class VeloraSceneRecord(bpy.types.PropertyGroup):
    """Internal state of a scene."""

    if TYPE_CHECKING:
        version: int
        bake_version: int
        bake_digest: str
        bake_problems: str
        bake_remedies: str
        bake_breaks: str
        bake_bond_breaks: str
        is_run: bool
        impacts_digest: str
        sidecar_suffix: str
    else:
        version: IntProperty()
        bake_version: IntProperty()  # 0 while there is no bake
        bake_digest: StringProperty()  # the fingerprint of the scene that was baked
        bake_problems: StringProperty()  # JSON
        bake_remedies: StringProperty()  # JSON, one for each of the problems
        bake_breaks: StringProperty()  # JSON, of the joints
        bake_bond_breaks: StringProperty()  # compressed JSON
        is_run: BoolProperty()  # whether the bake was recorded in play mode
        impacts_digest: StringProperty()  # the fingerprint of the scene whose impacts were found
        sidecar_suffix: StringProperty()  # what follows the .blend's stem in its sidecar's name


class SceneSettings:
    """A mix-in of the stored settings.

    The registered `VeloraScene` adds read-only results to it.
    """

    if TYPE_CHECKING:
        use_preview: bool
        use_start_frame: bool
        start_frame: int
        time_scale: float
        field_scale: float
        step_rate: int
        solver_substeps: int
        use_subframe_keys: bool
        use_scenery: bool
        untyped_meshes: str
        use_save_world: bool
        is_game_level: bool
        show_joints: bool
        character: VeloraCursorCharacter
        overlay: VeloraOverlay
        play: VeloraPlay
        stored: VeloraSceneRecord
    else:
        use_preview: BoolProperty(
            name="Live Preview",
            description="Simulate as the frame changes. When off, bodies rest until they are baked",
            default=True,
            **SETTING,
        )
        use_start_frame: BoolProperty(
            name="Start",
            description="Begin the simulation at another frame than the scene's first",
            **SETTING,
        )
        start_frame: IntProperty(
            name="Start Frame",
            description="The frame at which bodies are where you put them",
            default=1,
            **SETTING,
        )
        time_scale: FloatProperty(
            name="Speed",
            description="Simulated seconds for each second of the timeline: 0.25 is slow motion. "
            "It changes by at most a quarter in a step, so a sudden jump takes a few "
            "frames. Play mode keeps the first frame's value",
            default=1.0,
            min=0.001,
            max=100.0,
            soft_max=4.0,
            **KEYABLE,
        )
        field_scale: FloatProperty(
            name="Field Strength",
            description=(
                "Multiplies the strength of every force field but a Magnetic one. At 1 a "
                "strength is in newtons, and at 0 no field acts"
            ),
            default=1.0,
            min=0.0,
            soft_max=1000.0,
            precision=3,
            **KEYABLE,
        )
        step_rate: IntProperty(
            name="Step Rate",
            description="Collision checks in a simulated second, rounded up to fit whole frames",
            default=120,
            min=10,
            max=10000,
            soft_min=60,
            soft_max=960,
            **SETTING,
        )
        solver_substeps: IntProperty(
            name="Substeps",
            description="Solver passes in a step. Hard stacks get more by themselves",
            default=4,
            min=1,
            max=64,
            **SETTING,
        )
        use_subframe_keys: BoolProperty(
            name="Subframe Keys",
            description="Add keys between frames where motion blur would cut a bounce or a spin",
            **SETTING,
        )
        use_scenery: BoolProperty(
            name="Add Scenery",
            description=(
                "Renderable meshes with no Velora type are solid in play mode and in an export. "
                "When off, the timeline ignores them too"
            ),
            default=True,
            **SETTING,
        )
        untyped_meshes: EnumProperty(
            name="No Type",
            description="Whether bodies on the timeline collide with rendered meshes of Type None",
            items=_UNTYPED_MESHES,
            **SETTING,
        )
        use_save_world: BoolProperty(
            name="Write on Save",
            description="Write <name>.velora.json beside the .blend at each save",
            default=True,
            **SETTING,
        )
        is_game_level: BoolProperty(
            name="Game Level",
            description=(
                "The file beside the .blend is a whole level, with scenery and custom properties. "
                "When off, it has only the objects with a Velora type"
            ),
            **SETTING,
        )
        show_joints: BoolProperty(
            name="Show Joints",
            description="Draw the axes and limits of joints in the viewport. With more than 50 "
            "joints, only those of the selection show their limits",
            default=True,
            **SETTING,
        )
        character: PointerProperty(type=VeloraCursorCharacter)
        overlay: PointerProperty(type=VeloraOverlay)
        play: PointerProperty(type=VeloraPlay)
        stored: PointerProperty(type=VeloraSceneRecord, options={"HIDDEN"})


def scene_settings(scene: bpy.types.Scene) -> SceneSettings:
    return cast(SceneSettings, scene.velora)  # type: ignore[attr-defined]


def first_frame(scene: bpy.types.Scene) -> int:
    """The frame of the timeline at which the simulation begins."""
    settings = scene_settings(scene)
    return settings.start_frame if settings.use_start_frame else scene.frame_start


def is_baked(scene: bpy.types.Scene) -> bool:
    if not (
        scene.is_property_set("velora", ghost=False) and scene_settings(scene).stored.bake_version
    ):
        return False
    # The stored version is not enough: New Scene copies it, and baked objects can be deleted.
    return any(has_settings(obj) and body_settings(obj).stored.is_baked for obj in scene.objects)


def writes_on_save(scene: bpy.types.Scene) -> bool:
    """Whether a save writes a sidecar. This does not create settings on a scene that has none."""
    return not scene.is_property_set("velora", ghost=False) or scene_settings(scene).use_save_world


def is_game_level(scene: bpy.types.Scene) -> bool:
    return scene.is_property_set("velora", ghost=False) and scene_settings(scene).is_game_level
