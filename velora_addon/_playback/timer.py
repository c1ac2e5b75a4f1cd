"""A main-thread timer that updates the preview after an edit, and serves render threads."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy

from .. import _runtime
from .._bpy_helpers.panels import redraw_panels
from .._settings.scene import is_baked
from .._simulation.setups import SETUPS
from . import interaction, jobs, worker
from .session import all_sessions, interrupt_play, is_playing, session_of

_IDLE_SECONDS = 0.2
# Debounce: an edit is processed after this long with no other, so that dragging a slider stays
# smooth.
_DEBOUNCE_SECONDS = 0.25
# With scripts' callbacks the simulation runs on the main thread, in time slices of this length.
_SLICE_SECONDS = 0.05
# The timer's interval while poses are awaited.
_WAITING_SECONDS = 0.03
# If the main thread does not respond for this long, a render starts with the poses that it has.
_PATIENCE_SECONDS = 30.0
# The timer's interval while another thread is posing objects, so that its wait requests are
# answered quickly.
_FAST_POLL_SECONDS = 0.002
# Timeout of a wait request. A main thread that takes longer is most likely blocked on the
# requesting thread.
_WAIT_TIMEOUT_SECONDS = 2.0


@dataclass
class _State:
    # Each request has two events: the main thread sets the first once it is paused, and the writer
    # sets the second to resume it.
    wait_requests: deque[tuple[threading.Event, threading.Event]] = field(default_factory=deque)
    # Until this `time.monotonic()`, the timer polls for wait requests at the fast rate.
    fast_poll_until: float = 0.0
    # By screen: the step reached and whether the poses were behind at its last redraw, and when.
    drawn: dict[str, tuple[int | None, bool, float]] = field(default_factory=dict)
    stages: dict[str, str] = field(default_factory=dict)  # by screen: the refresh's, as last drawn
    render_requested: threading.Event = field(default_factory=threading.Event)
    render_may_start: threading.Event = field(default_factory=threading.Event)


_state = _runtime.per_registration(_State)


def start() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(tick, first_interval=_IDLE_SECONDS, persistent=True)


def stop() -> None:
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)


def is_rendering() -> bool:
    return bool(bpy.app.is_job_running("RENDER"))  # type: ignore[func-returns-value]


def prepare_render() -> None:
    """Bring every scene up to date, since the compositor and the sequencer render others too."""
    interrupt_play("a render began", keep_recording=True)
    jobs.finish_commits()
    for scene in list(bpy.data.scenes):
        session = session_of(scene)
        if not is_baked(scene):
            session.invalidate()
            session.refresh(scene)


def await_preparation() -> None:
    """Have the main thread prepare the render, and wait.

    Reading a scene on a render thread crashes.
    """
    _state.render_may_start.clear()
    _state.render_requested.set()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not _state.render_may_start.wait(0.1):
        if _state.render_requested.is_set() and time.monotonic() > deadline:
            _state.render_requested.clear()
            print("Velora: the scene could not be read before this render; bake it to be safe.")
            return


@contextmanager
def main_thread_waiting() -> Iterator[None]:
    """Pause the main thread during the block, so that another thread can write Blender data.

    While the main thread draws a panel or a header, Blender refuses writes from every thread.
    """
    is_waiting, is_done = threading.Event(), threading.Event()
    try:
        if not bpy.app.background:
            _state.wait_requests.append((is_waiting, is_done))
            is_waiting.wait(_WAIT_TIMEOUT_SECONDS)
        yield
    finally:
        is_done.set()


def _wait_for_writers() -> bool:
    """Pause for each thread that has asked to write.

    Return whether more requests are likely soon.
    """
    while _state.wait_requests:
        is_waiting, is_done = _state.wait_requests.popleft()
        for scene in bpy.data.scenes:
            session_of(scene).await_preview(scene)
        is_waiting.set()
        is_done.wait()
        _state.fast_poll_until = time.monotonic() + _WAIT_TIMEOUT_SECONDS
    return time.monotonic() < _state.fast_poll_until


def tick() -> float:
    """Do what is due, and return the seconds until the next call."""
    # Blender unregisters a timer that raises, and renders would then no longer be prepared.
    try:
        polls_fast = _wait_for_writers()
        interval = _IDLE_SECONDS
        if _do_pending_work():
            has_work = SETUPS or any(each.reading_status for each in all_sessions())
            interval = 0.0 if has_work else _WAITING_SECONDS
        return min(interval, _FAST_POLL_SECONDS) if polls_fast else interval
    except Exception:
        traceback.print_exc()
        return _IDLE_SECONDS


def _do_pending_work() -> bool:
    """Prepare a requested render and advance the previews. Return whether more work remains."""
    if _state.render_requested.is_set():
        _state.render_requested.clear()
        try:
            prepare_render()
        finally:
            _state.render_may_start.set()
    manager: Any = bpy.context.window_manager
    if is_rendering() or manager.is_interface_locked or is_playing() or is_user_busy(manager):
        worker.pause()
        return False
    is_behind = False
    for window in manager.windows:
        is_behind |= _catch_up(window)
    return is_behind


def is_user_busy(manager: Any) -> bool:
    return any(
        name.startswith(("TRANSFORM_OT", "VELORA_OT")) or name.endswith(("_move", "_move_linked"))
        for name in interaction.modal_operators(manager)
    )


def _catch_up(window: Any) -> bool:
    scene, session, screen = window.scene, session_of(window.scene), window.screen
    if session.edited_at is not None:
        if time.monotonic() - session.edited_at < _DEBOUNCE_SECONDS:
            return False
        _refresh(window)
        return True  # so that the interface gets a turn before the poses are written
    if not (session.preview or session.is_behind(scene)):
        return False
    # A render poses objects from its own thread, which is safe only while nothing draws them.
    if not scene.render.use_lock_interface:
        scene.render.use_lock_interface = True
    cache = session.newest_cache
    if session.is_behind(scene) and not screen.is_animation_playing:
        with session.between_frames(window.view_layer):
            session.catch_up(scene, _SLICE_SECONDS if SETUPS else 0.0)
            if not session.is_behind(scene):
                worker.pause()  # so that Blender has every core to evaluate the new poses
    if cache and not SETUPS:
        worker.run_ahead(cache)
    is_behind = session.is_behind(scene)
    _redraw_progress(screen, cache.reached if cache else None, is_behind)
    return is_behind


def _refresh(window: Any) -> None:
    session = session_of(window.scene)
    with session.between_frames(window.view_layer):
        session.refresh(window.scene, waits=False)
    # The first word is the stage. Drawing a large scene takes longer than a slice.
    stage = session.reading_status.partition(" ")[0]
    if stage != _state.stages.get(window.screen.name):
        _state.stages[window.screen.name] = stage
        _redraw(window.screen, *["VIEW_3D"] * session.is_behind(window.scene))
    elif not stage:
        _redraw(window.screen)


def _redraw_progress(screen: Any, reached: int | None, is_behind: bool) -> None:
    drawn, was_behind, drawn_at = _state.drawn.get(screen.name, (None, False, 0.0))
    if is_behind != was_behind:
        _redraw(screen, "VIEW_3D")  # the viewport shows only whether the poses are out of date
    elif reached != drawn and time.monotonic() > drawn_at + _IDLE_SECONDS:
        _redraw(screen)
    else:
        return
    _state.drawn[screen.name] = reached, is_behind, time.monotonic()


def _redraw(screen: Any, *more: str) -> None:
    for area in screen.areas:
        if area.type in ("DOPESHEET_EDITOR", *more):
            area.tag_redraw()
    redraw_panels(screen)
