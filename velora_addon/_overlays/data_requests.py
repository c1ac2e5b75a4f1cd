"""Keeps the overlay data of each displayed scene, and computes it on a timer.

A draw callback may not read the scene or take long. It requests the data that it lacks, and the
viewport is redrawn when that is ready.
"""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import bpy

from .. import _runtime
from .._model.problems import RefusedError
from .._playback import timer
from .._playback.session import is_playing, session_of
from .._reading.reader import read_timeline
from .._settings.scene import is_baked, scene_settings
from .._simulation.cache import SimulationCache
from .drawing import redraw
from .overlay_data import OverlayData

_SLICE_SECONDS, _PAUSE_SECONDS = 0.05, 0.2
# Seconds of work between redraws while motion paths grow. Redrawing a heavy scene after every time
# slice would leave little time for the simulation.
_REDRAW_SECONDS = 0.3


@dataclass
class _Request:
    step: int = 0
    contacts: int | None = None


@dataclass
class _State:
    # By scene: the overlay data and what it was made from. That is the preview's simulation cache,
    # or the scene's digest if there is no preview.
    data: dict[int, tuple[object, OverlayData | None]] = field(default_factory=dict)
    requests: dict[int, _Request] = field(default_factory=dict)
    # Time spent on requests since the last redraw.
    undrawn_seconds: float = 0.0


_state = _runtime.per_file(_State)


def overlay_data_of(scene: bpy.types.Scene) -> OverlayData | None:
    """Return the scene's overlay data, or None if there is nothing to show or it is not ready.

    A stale or recorded bake has none, since a new simulation would not match it.
    """
    session, key = session_of(scene), scene.session_uid
    source, overlay_data = _state.data.get(key, (None, None))
    if session.preview:
        if source is not session.preview.cache:
            overlay_data = OverlayData(session.preview.cache)
            _state.data[key] = overlay_data.cache, overlay_data
        return overlay_data
    if session.is_behind(scene):  # its first preview is being built
        return None
    record = scene_settings(scene).stored
    is_stale = is_baked(scene) and (record.is_run or record.bake_digest != session.digest)
    if not session.digest or is_stale:
        _state.data.pop(key, None)
        return None
    if source != session.digest:
        request_data(scene, 0)
        return None
    return overlay_data


def request_data(scene: bpy.types.Scene, step: int, contacts: int | None = None) -> None:
    """Request that the scene be simulated up to `step`, and the contacts at step `contacts`."""
    request = _state.requests.setdefault(scene.session_uid, _Request())
    request.step, request.contacts = max(request.step, step), contacts
    if not bpy.app.background and not bpy.app.timers.is_registered(_work):
        bpy.app.timers.register(_work)


def serve_requests(seconds: float = math.inf) -> None:
    """Work on each pending request for about `seconds`. Main thread only."""
    scenes = {scene.session_uid: scene for scene in bpy.data.scenes}
    for key in list(_state.requests):
        overlay_data = _ensure_data(scenes[key]) if key in scenes else None
        request = _state.requests.pop(key)
        if overlay_data is None:
            continue
        has_contacts = request.contacts is None or overlay_data.find_contacts(
            request.contacts, seconds
        )
        if not (overlay_data.cache.extend(request.step, seconds) and has_contacts):
            _state.requests[key] = request


def stop() -> None:
    if bpy.app.timers.is_registered(_work):
        bpy.app.timers.unregister(_work)


def _ensure_data(scene: bpy.types.Scene) -> OverlayData | None:
    session, key = session_of(scene), scene.session_uid
    is_live = session.preview or session.is_behind(scene)
    if session.digest and not is_live and _state.data.get(key, [None])[0] != session.digest:
        # Store None first, so that a scene that cannot be read is not retried at every redraw.
        _state.data[key] = session.digest, None
        with suppress(RefusedError):  # the Problems panel reports it
            _state.data[key] = session.digest, OverlayData(SimulationCache(read_timeline(scene)))
    return overlay_data_of(scene)


def _work() -> float | None:
    manager: Any = bpy.context.window_manager
    is_locked = timer.is_rendering() or manager.is_interface_locked or is_playing()
    if is_locked or timer.is_user_busy(manager):
        return _PAUSE_SECONDS
    start = time.perf_counter()
    serve_requests(_SLICE_SECONDS)
    _state.undrawn_seconds += time.perf_counter() - start
    if not _state.requests or _state.undrawn_seconds > _REDRAW_SECONDS:
        _state.undrawn_seconds = 0.0
        redraw("VIEW_3D", "PROPERTIES")
    return 0.0 if _state.requests else None
