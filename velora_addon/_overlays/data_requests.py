"""Keeps a survey for each scene that is looked at, and works on it between events.

Drawing may not read a scene or take long, so it asks for what it lacks and is drawn again.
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
# Paths grow as they are simulated. Drawing after every slice would starve a heavy scene's work.
_REDRAW_SECONDS = 0.3


@dataclass
class _Request:
    step: int = 0
    contacts: int | None = None


@dataclass
class _State:
    # By scene: the source of its data, and the data. The source is the preview's cache, or with
    # no preview the digest of the scene.
    data: dict[int, tuple[object, OverlayData | None]] = field(default_factory=dict)
    requests: dict[int, _Request] = field(default_factory=dict)
    # Time spent on requests since the last redraw.
    undrawn_seconds: float = 0.0


_state = _runtime.per_file(_State)


def overlay_data_of(scene: bpy.types.Scene) -> OverlayData | None:
    """None if there is nothing to see, or not yet. A stale bake is not what would be simulated."""
    session, key = session_of(scene), scene.session_uid
    source, overlay_data = _state.data.get(key, (None, None))
    if session.preview:
        if source is not session.preview.cache:
            overlay_data = OverlayData(session.preview.cache)
            _state.data[key] = overlay_data.cache, overlay_data
        return overlay_data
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
    """Have the scene's survey taken to a step, with the contacts of one."""
    request = _state.requests.setdefault(scene.session_uid, _Request())
    request.step, request.contacts = max(request.step, step), contacts
    if not bpy.app.background and not bpy.app.timers.is_registered(_work):
        bpy.app.timers.register(_work)


def serve_requests(seconds: float = math.inf) -> None:
    """Work for about that long on each thing that was asked for. Main thread only."""
    scenes = {scene.session_uid: scene for scene in bpy.data.scenes}
    for key in list(_state.requests):
        overlay_data = _made(scenes[key]) if key in scenes else None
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


def _made(scene: bpy.types.Scene) -> OverlayData | None:
    session, key = session_of(scene), scene.session_uid
    if session.digest and not session.preview and _state.data.get(key, [None])[0] != session.digest:
        # Noted first, so that a scene that cannot be read is not tried again and again.
        _state.data[key] = session.digest, None
        with suppress(RefusedError):  # the Problems panel has it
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
