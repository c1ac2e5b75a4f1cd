"""Builds a scene's overlays as drawings, each cached until its inputs change."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _runtime
from .._playback.handlers import change_count
from .._reading.geometry.meshes import corners_of
from .._settings.body import body_settings, body_type
from .._settings.members import direction_of
from .._settings.scene import first_frame, is_baked, scene_settings
from . import data_requests, line_shapes
from .drawing import ARROW_SECONDS, CYAN, GREEN, RED, WHITE, YELLOW, Drawing
from .overlay_data import OverlayData

STATE_COLORS = {
    "MOVING": GREEN,
    "RESTING": (0.2, 0.45, 1.0),
    "ANIMATED": (1.0, 0.5, 0.1),
    "STATIC": WHITE,
    "TRIGGER": (0.8, 0.3, 1.0),
}
_LAUNCH = (1.0, 0.3, 0.8)


@dataclass
class _State:
    # By overlay name: the cache key and the drawing.
    drawings: dict[str, tuple[object, Drawing]] = field(default_factory=dict)


_state = _runtime.per_file(_State)


def drawings_of(scene: Any, selected: Callable[[], list[Any]]) -> dict[str, Drawing]:
    """Return the enabled overlays that are ready, by name, and request the data for the others."""
    found = {}
    for name, source, make in _wanted(scene, selected):
        if name not in _state.drawings or _state.drawings[name][0] != source:
            _state.drawings[name] = source, make()
        found[name] = _state.drawings[name]
    _state.drawings.clear()
    _state.drawings.update(found)
    return {name: drawing for name, (_, drawing) in found.items()}


def _wanted(
    scene: Any, selected: Callable[[], list[Any]]
) -> Iterator[tuple[str, object, Callable[[], Drawing]]]:
    settings = scene_settings(scene)
    on = settings.overlay
    switches = on.show_shapes, on.show_centers, on.show_contacts, on.show_velocities, on.show_paths
    if any(switches) and (overlay_data := data_requests.overlay_data_of(scene)):
        cache, is_shown = overlay_data.cache, settings.use_preview or is_baked(scene)
        step = round(cache.clock.step_at(scene.frame_current_final)) if is_shown else 0
        goal = 0 if cache.failure else cache.clock.last_step if on.show_paths else step
        lacks_contacts = on.show_contacts and overlay_data.contacts(step) is None
        if goal > cache.reached or lacks_contacts:
            data_requests.request_data(scene, goal, step if lacks_contacts else None)
        if on.show_shapes:
            yield "scenery", overlay_data, lambda: _shapes(overlay_data, 0, fixed=True)
        if step <= cache.reached and on.show_shapes:
            yield "shapes", (overlay_data, step), lambda: _shapes(overlay_data, step, fixed=False)
        if step <= cache.reached and len(overlay_data.sizes):
            if on.show_centers:
                yield "centers", (overlay_data, step), lambda: _centers(overlay_data, step)
            if on.show_velocities:
                yield "velocities", (overlay_data, step), lambda: _velocities(overlay_data, step)
            if on.show_contacts and not lacks_contacts:
                yield "contacts", (overlay_data, step), lambda: _contacts(overlay_data, step)
        if on.show_paths:
            keys = {obj.session_uid for obj in selected()}
            yield "paths", (overlay_data, keys, cache.reached), lambda: _paths(overlay_data, keys)
    if on.show_launch:
        yield "launch", (scene.session_uid, change_count()), lambda: _launches(scene, selected())


def _shapes(overlay_data: OverlayData, step: int, fixed: bool) -> Drawing:
    drawing = Drawing(width=1.5, in_front=False)
    for state, edges in overlay_data.outlines(step, fixed):
        drawing._add(edges, STATE_COLORS[state])
    return drawing


def _centers(overlay_data: OverlayData, step: int) -> Drawing:
    drawing = Drawing()
    drawing._add(line_shapes.crosses(overlay_data.centers(step), 0.4 * overlay_data.sizes), YELLOW)
    return drawing


def _velocities(overlay_data: OverlayData, step: int) -> Drawing:
    drawing = Drawing()
    drawing.arrow(overlay_data.centers(step), overlay_data.velocities(step) * ARROW_SECONDS, CYAN)
    return drawing


def _contacts(overlay_data: OverlayData, step: int) -> Drawing:
    drawing = Drawing(size=0.12 * float(np.median(overlay_data.sizes)))
    rows = overlay_data.contacts(step)
    if rows is not None:
        drawing.point(rows[:, :3], RED)
        drawing.normal(rows[:, :3], rows[:, 3:])
    return drawing


def _paths(overlay_data: OverlayData, keys: set[int]) -> Drawing:
    drawing, paths = Drawing(width=1.5), overlay_data.paths(keys)
    if len(paths) > 1:
        drawing.line(paths[:-1].reshape(-1, 3), paths[1:].reshape(-1, 3), WHITE)
    return drawing


def _launches(scene: Any, objects: list[Any]) -> Drawing:
    drawing = Drawing(width=3.0)
    for obj in (each for each in objects if body_type(each) == "DYNAMIC"):
        settings, directions = body_settings(obj), direction_of(obj)
        velocity, spin = settings.initial_velocity[:], settings.initial_spin[:]
        start = max(first_frame(scene), settings.release_frame if settings.use_release else -np.inf)
        is_due = scene.frame_current <= start
        is_used = not settings.start_asleep or (directions and directions.wake_trigger)
        if not (is_due and is_used and any(velocity + spin)):
            continue
        corners = corners_of(obj)
        if not np.isfinite([*corners, velocity, spin]).all():
            continue  # the Problems panel reports it
        center = corners.mean(axis=0)
        drawing.arrow(center, np.multiply(velocity, ARROW_SECONDS), _LAUNCH)
        if any(spin):
            radius = float(np.linalg.norm(corners - center, axis=1).max())
            drawing._add(
                line_shapes.rotation_arrow(center, np.multiply(spin, ARROW_SECONDS), radius),
                _LAUNCH,
            )
    return drawing
