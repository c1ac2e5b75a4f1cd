"""The scene-wide inputs: time, gravity and units."""

import math

import bpy

from .._channels.curves import user_curves
from .._model.description import Clock, Environment
from .._settings.scene import scene_settings


def read_environment(scene: bpy.types.Scene) -> Environment:
    settings, render, units = scene_settings(scene), scene.render, scene.unit_settings
    # Time stretching changes which frame of the animation a frame of the timeline shows.
    stretch = render.frame_map_old / render.frame_map_new
    speed = settings.time_scale if math.isfinite(settings.time_scale) else 1.0
    clock = Clock.covering(
        scene.frame_start * stretch,
        scene.frame_end * stretch,
        speed * render.fps_base / render.fps,
        settings.step_rate,
    )
    gravity, is_on = list(scene.gravity[:]), scene.use_gravity
    for curve in user_curves(scene):
        if curve.data_path == "gravity" and not curve.mute:
            gravity[curve.array_index] = curve.evaluate(clock.first_frame)
        elif curve.data_path == "use_gravity" and not curve.mute:
            is_on = curve.evaluate(clock.first_frame) > 0.5
    x, y, z = gravity if is_on else (0.0, 0.0, 0.0)
    meters = 1.0 if units.system == "NONE" else units.scale_length
    return Environment(clock, (x, y, z), settings.solver_substeps, meters)
