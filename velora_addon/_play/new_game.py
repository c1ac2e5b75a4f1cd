"""Reads a scene into the game that play mode steps and that a web page plays.

The capsule stands at the bottom of the character's model, or with no model at its origin. Other
characters that have a model are obstacles. A platform that jumps, as at the end of a loop, leaves
its riders behind, and a broken joint stays broken when the animation loops. The player falls as on
Earth if gravity was left at 9.81 units when the unit scale changed.
"""

import math
from typing import Any

import bpy
import numpy as np

from velora_core import VeloraError

from .._model.character import Placement
from .._model.description import Clock
from .._model.problems import RefusedError, UnusableError
from .._reading.animation.clips import read_clips
from .._reading.bodies.characters import read_placement
from .._reading.reader import read_play
from .._settings.body import body_settings
from .._settings.character import Tuning, read_tuning
from .._settings.members import is_vehicle
from .._settings.scene import scene_settings
from .driving import DrivingGame
from .loop import GameSettings
from .walking import WalkingGame


def new_game(
    scene: Any, played: bpy.types.Object | None, yaw: float = 0.0, is_level: bool = False
) -> WalkingGame | DrivingGame:
    """Build the game for a character or a vehicle. With neither, walk from the 3D cursor.

    `yaw` is the facing at the 3D cursor. `is_level` leaves out what a level cannot hold.
    """
    vehicle, player = (played, None) if played and is_vehicle(played) else (None, played)
    try:
        settings = body_settings(player) if player else scene_settings(scene)
        game_settings = read_game_settings(scene, settings.character)
    except UnusableError as error:
        subject = f'"{player.name_full}"' if player else "The scene"
        raise RefusedError(f"{subject} cannot be played. {error.cause} {error.fix}") from error
    description = read_play(scene, player, is_level)
    if vehicle:
        return DrivingGame(description, vehicle.session_uid, vehicle.name_full, game_settings)
    key = player.session_uid if player else None
    avatar = next((body for body in description.bodies if body.key == key), None)
    if player is None:
        placement = Placement(np.array(scene.cursor.location, dtype=np.float64), yaw)
    elif avatar is None:
        found = (each for each in description.problems if player.name_full in each.objects)
        raise RefusedError(f"The character cannot be played. {next(found, '')}")
    else:
        placement = read_placement(scene, player, description.environment.clock.first_frame)
    if not np.abs(placement.feet).max() < 1e8:
        raise RefusedError("The place to start is too far from the origin, or not a number.")
    height = game_settings.tuning.height / description.environment.meters_per_unit
    clips = read_clips(scene, player, height) if player else None
    try:
        return WalkingGame(description, avatar, placement, game_settings, clips)
    except VeloraError as error:
        raise RefusedError(character_error(error)) from error


def read_game_settings(scene: bpy.types.Scene, character: Tuning) -> GameSettings:
    play = scene_settings(scene).play
    if not math.isfinite(play.boom_length + play.fall_depth):
        raise UnusableError("Distance or Respawn is not a number.", "Type in a new value.")
    tuning = read_tuning(character)
    return GameSettings(
        tuning, play.view == "THIRD", play.boom_length, play.fall_depth, play.use_loop
    )


def read_field_of_view(scene: bpy.types.Scene) -> float:
    """The angle in radians across the picture's longer side."""
    angle = scene_settings(scene).play.field_of_view
    return angle if math.isfinite(angle) else math.pi / 2


def speed_of(scene: Any, clock: Clock) -> float:
    """The simulated seconds per real second."""
    render = scene.render
    return float(clock.steps_per_frame * clock.step_seconds * render.fps / render.fps_base)


def character_error(error: VeloraError) -> str:
    reason = str(error).rstrip(".")
    return f"The engine refused the character: {reason}. Check its settings and the unit scale."
