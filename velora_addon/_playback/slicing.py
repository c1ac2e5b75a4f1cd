"""Runs a task in time slices on the main thread, and its background work on the worker."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from velora_core._base.garbage import gc_paused

from .._model.tasks import Commit, Progress, Task, answered
from . import worker


class SlicedTask:
    def __init__(self, task: Task[Any]) -> None:
        self._task = task
        self._resume: Callable[[], Any] = task.__next__
        self._work: Callable[[], Any] | None = None  # what the task waits for
        self._future: Future[Any] | None = None  # the same, once the worker has it
        self._progress, self._is_stopping = Progress("starting"), False
        self.is_committing = self.has_committed = self.has_ended = self.is_cancelled = False
        self.result: Any = None

    @property
    def progress(self) -> float:
        """The fraction that is done of the present stage."""
        return self._progress.fraction or 0.0

    @property
    def status(self) -> str:
        stage, fraction = self._progress
        return stage if fraction is None else f"{stage}, {fraction:.0%}"

    @property
    def is_waiting(self) -> bool:
        """Whether the worker has yet to finish what the task waits for."""
        return self._future is not None and not self._future.done()

    def advance(self, seconds: float = math.inf) -> bool:
        """Work for about `seconds` of wall time, and return whether the task has ended.

        It raises what the task raises.
        """
        deadline = time.perf_counter() + seconds
        try:
            while not self.has_ended and self._await_work(deadline):
                with gc_paused():
                    self._run(deadline)
                if time.perf_counter() > deadline:
                    break
        except BaseException:
            self.cancel()
            raise
        return self.has_ended

    def stop(self) -> None:
        """Cancel it now, or if it is changing the scene, once `advance` has finished that."""
        self._is_stopping = True
        if not self.is_committing:
            self.cancel()

    def finish_commit(self) -> None:
        while self.is_committing and not self._task.gi_running:  # type: ignore[attr-defined]
            self.advance(0.0)

    def cancel(self) -> None:
        """Work that the worker has begun runs to its end there, and its result is dropped."""
        if self._future:
            self._future.cancel()
        self.is_cancelled |= not self.has_ended
        self.has_ended, self.is_committing = True, False
        self._task.close()

    def _await_work(self, deadline: float) -> bool:
        """Return whether the task can go on."""
        if self._work is None:
            return True
        if deadline < math.inf:
            self._future = self._future or worker.submit(self._work)
            if not wait([self._future], max(deadline - time.perf_counter(), 0.0)).done:
                return False
        self._resume = answered(self._task, self._future.result if self._future else self._work)
        self._work = self._future = None
        return True

    def _run(self, deadline: float) -> None:
        while True:
            resume, self._resume = self._resume, self._task.__next__
            try:
                request = resume()
            except StopIteration as end:
                self.result, self.has_ended = end.value, True
                return
            if isinstance(request, Commit):
                self.is_committing, self.has_committed = request is Commit.BEGIN, True
                continue
            if self._is_stopping and not self.is_committing:
                self.cancel()
                return
            if callable(request):
                self._work = request
                return
            self._progress = request or self._progress
            if time.perf_counter() > deadline:
                return
