"""The scene-wide inputs: time, gravity and units."""

from dataclasses import replace

import bpy

from .._bpy_helpers.curves import user_curves
from .._model.description import Clock, Environment
from .._settings.scene import first_frame, scene_settings
from .animation.scene_keys import SPEED, setting_over


def read_environment(scene: bpy.types.Scene) -> Environment:
    settings, render, units = scene_settings(scene), scene.render, scene.unit_settings
    # Time stretching changes which frame of the animation a frame of the timeline shows.
    stretch = render.frame_map_old / render.frame_map_new
    start = first_frame(scene)
    frames = (frame * stretch for frame in range(start, max(start, scene.frame_end) + 1))
    speeds = setting_over(scene, SPEED, frames).tolist()
    # The highest keyed Speed sets the number of steps per frame. The clock's step length is then
    # rescaled to the Speed of the first frame.
    clock = Clock.covering(
        start * stretch,
        scene.frame_end * stretch,
        max(speeds) * render.fps_base / render.fps,
        settings.step_rate,
    )
    clock = replace(clock, step_seconds=clock.step_seconds * (speeds[0] / max(speeds)))
    gravity, is_on = list(scene.gravity[:]), scene.use_gravity
    for curve in user_curves(scene):
        if curve.data_path == "gravity" and not curve.mute:
            gravity[curve.array_index] = curve.evaluate(clock.first_frame)
        elif curve.data_path == "use_gravity" and not curve.mute:
            is_on = curve.evaluate(clock.first_frame) > 0.5
    x, y, z = gravity if is_on else (0.0, 0.0, 0.0)
    meters = 1.0 if units.system == "NONE" else units.scale_length
    return Environment(clock, (x, y, z), settings.solver_substeps, meters)


def frame_stretch(scene: bpy.types.Scene) -> float:
    """Under Time Stretching, the frames of the timeline for each frame of the animation."""
    return scene.render.frame_map_new / scene.render.frame_map_old
