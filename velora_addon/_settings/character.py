"""`obj.velora.character`, and `scene.velora.character` for playing without an object.

Lengths and speeds are in metres at any unit scale. A user's preset is
`scripts/presets/velora/characters/<name>.json` in Blender's user folder, such as `{"version": 1,
"character": {"speed": 6}}`. What it leaves out gets its default.
"""

import math
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty

from .._model.character import CharacterSettings
from .._model.problems import UnusableError
from .common import SETTING

TUNING_NAMES = tuple(field.name for field in fields(CharacterSettings))

# Files store an item's number, so the numbers never change.
_FORWARD = (
    ("NEG_Y", "-Y", "As Blender's models do: it looks at you in the front view", 0),
    ("POS_Y", "+Y", "It looks away from you in the front view", 1),
    ("NEG_X", "-X", "It looks to the left in the front view", 2),
    ("POS_X", "+X", "It looks to the right in the front view", 3),
)
FORWARD_YAWS = {"POS_Y": 0.0, "NEG_X": math.pi / 2, "NEG_Y": math.pi, "POS_X": -math.pi / 2}


def _number(name: str, label: str, text: str, low: float, soft: float, **options: Any) -> Any:
    """Define a float setting.

    The unit is in the label, since Blender's own units would apply the scene's unit scale.
    """
    options = {"min": low, "soft_max": soft, "max": 1000 * soft, **SETTING, **options}
    return FloatProperty(
        name=label, description=text, default=getattr(CharacterSettings, name), **options
    )


def _push_limit(default: bool) -> Any:
    text = "Make heavy things too hard to push or to lift"
    return BoolProperty(name="Limit Push", description=text, default=default, **SETTING)


def _action(state: str) -> Any:
    text = f'The action that it plays. If this is empty, one with a name like "{state}" is used'
    return PointerProperty(type=bpy.types.Action, name=state, description=text, **SETTING)


class Tuning:
    if TYPE_CHECKING:
        id_data: Any
        forward: str
        radius: float
        height: float
        crouch_height: float
    else:
        forward: EnumProperty(
            name="Faces", description="Which way the model looks", items=_FORWARD, **SETTING
        )
        radius: _number("radius", "Radius (m)", "Half the narrowest gap it passes", 0.001, 2)
        height: _number(
            "height",
            "Height (m)",
            "Of its capsule, from tip to tip. The eye is half a radius below the top",
            0.002,
            5,
        )
        crouch_height: _number(
            "crouch_height", "Crouched (m)", "Its height when crouching", 0.002, 5
        )
        speed: _number(
            "speed", "Walk (m/s)", "Its speed when it neither sprints nor crouches", 0, 20
        )
        sprint_speed: _number("sprint_speed", "Sprint (m/s)", "Its speed when sprinting", 0, 30)
        crouch_speed: _number("crouch_speed", "Crouch (m/s)", "Its speed when crouching", 0, 10)
        acceleration: _number(
            "acceleration", "Speed Up (m/s²)", "Low values feel heavy", 0.001, 200, step=100
        )
        deceleration: _number(
            "deceleration", "Braking (m/s²)", "Low values feel like ice", 0.001, 200, step=100
        )
        air_control: _number(
            "air_control",
            "Air Control",
            "The share of its steering that works in the air",
            0,
            1,
            max=1,
            subtype="FACTOR",
        )
        jump_speed: _number(
            "jump_speed",
            "Take-off (m/s)",
            "Its upward speed in a jump. The jump's height is this squared, over twice the gravity",
            0,
            20,
        )
        gravity_scale: _number(
            "gravity_scale",
            "Gravity",
            "Multiplies the scene's gravity for this character. Many games use 2 or 3",
            0.001,
            5,
        )
        jump_buffer: _number(
            "jump_buffer", "Buffer (s)", "A jump pressed this long before landing counts", 0, 0.5
        )
        coyote_time: _number(
            "coyote_time", "Coyote Time (s)", "It can jump this long after leaving an edge", 0, 0.5
        )
        step_height: _number("step_height", "Step (m)", "The highest ledge it walks up", 0, 1)
        slope_limit: _number(
            "slope_limit", "Slope (°)", "The steepest slope it walks up", 0, 89, max=89, step=100
        )
        snap_distance: _number(
            "snap_distance", "Snap Down (m)", "The deepest drop it follows without falling", 0, 1
        )
        mass: _number("mass", "Mass (kg)", "Weighs on what it stands on", 0.001, 500, step=100)
        push_strength: _number(
            "push_strength",
            "Push (N)",
            "Its greatest force. 500 lifts 50 kg, and slides 100 kg at a friction of "
            "0.5. It steps onto what is heavier",
            0,
            5000,
            step=1000,
            precision=0,
        )
        reach: _number("reach", "Reach (m)", "How far from its eye it picks things up", 0, 5)
        throw_speed: _number("throw_speed", "Throw (m/s)", "The speed of a light thing", 0, 30)


class VeloraCharacter(Tuning, bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        use_push_limit: _push_limit(False)  # it is turned on when an object becomes a Character
        idle_action: _action("Idle")
        walk_action: _action("Walk")
        run_action: _action("Run")
        jump_action: _action("Jump")
        fall_action: _action("Fall")


class VeloraCursorCharacter(Tuning, bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        use_push_limit: _push_limit(True)


def read_tuning(settings: Tuning) -> CharacterSettings:
    values = {name: getattr(settings, name) for name in TUNING_NAMES}
    for name, value in values.items():
        if not math.isfinite(value):
            cause = f'Its character setting "{name}" is not a finite number.'
            raise UnusableError(cause, "Type in a new value.")
    return CharacterSettings(**values)
