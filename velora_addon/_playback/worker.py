"""The thread that builds previews and simulates ahead of the playhead. It never touches bpy."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from .. import _runtime
from .._simulation.cache import SimulationCache

_Result = TypeVar("_Result")

# In seconds: how long the worker keeps Python's lock from the interface. Python's own 0.005 adds
# up over the many callbacks of one redraw.
_SWITCH_SECONDS = 0.0005


@dataclass
class _State:
    # It has one thread, so tasks run in order.
    executor: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "Velora"))
    ahead: tuple[SimulationCache, threading.Event, Future[None]] | None = None


_state = _runtime.per_registration(_State)


def submit(work: Callable[[], _Result]) -> Future[_Result]:
    """Run a task once the present one has ended. Simulating ahead ends after its step."""
    pause()
    return _state.executor.submit(_sharing_python, work)


def run_here(work: Callable[[], _Result]) -> Future[_Result]:
    """As `submit`, but on this thread."""
    submit(lambda: None).result()
    task: Future[_Result] = Future()
    try:
        task.set_result(work())
    except Exception as error:
        task.set_exception(error)
    return task


def run_ahead(cache: SimulationCache) -> None:
    """Simulate to the end, until `pause` or `submit` is called. Raises what stopped that before."""
    if _state.ahead and _state.ahead[0] is cache:
        if (task := _state.ahead[2]).done():
            pause()
            task.result()
        return

    def simulate() -> None:
        while not (stop.is_set() or cache.has_reached(cache.clock.last_step)):
            cache.extend(cache.reached + 1)

    if not cache.has_reached(cache.clock.last_step):
        stop = threading.Event()
        _state.ahead = cache, stop, submit(simulate)


def pause() -> None:
    if _state.ahead:
        _state.ahead[1].set()
        _state.ahead = None


def shut_down() -> None:
    pause()
    _state.executor.shutdown(cancel_futures=True)


def _sharing_python(work: Callable[[], _Result]) -> _Result:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(usual, _SWITCH_SECONDS))
    try:
        return work()
    finally:
        sys.setswitchinterval(usual)
