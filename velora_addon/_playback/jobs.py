"""The tasks of modal operators. Other windows and scripts can act between their time slices."""

import math
import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import _runtime
from .._bpy_helpers.blocks import object_keys
from .._model.problems import RefusedError
from .._model.tasks import Task
from .slicing import SlicedTask

# The limits of a time slice, in seconds.
_SHORTEST_SLICE, _LONGEST_SLICE = 0.1, 1.0
_jobs = _runtime.per_registration(list["Job"])


class Job(SlicedTask):
    """It is refused if an object of its scene is deleted, unless it is changing the scene."""

    def __init__(self, scene: bpy.types.Scene, task: Task[Any]) -> None:
        super().__init__(task)
        self.scene, self._keys = scene, object_keys(scene)
        _jobs.append(self)

    def advance(self, seconds: float = math.inf) -> bool:
        try:
            if not (self.has_ended or self.is_committing):
                self._require_objects()
            return super().advance(seconds)
        except ReferenceError as error:
            self.cancel()
            raise RefusedError("Stopped: something that it needs was deleted.") from error

    def close(self) -> None:
        """Call this when its operator ends. It completes a change of the scene that has begun."""
        try:
            self.stop()
            self.finish_commit()
        finally:
            _jobs[:] = [each for each in _jobs if each is not self]

    def _require_objects(self) -> None:
        before, self._keys = self._keys, object_keys(self.scene)
        if not (np.array_equal(before, self._keys) or np.isin(before, self._keys).all()):
            raise ReferenceError


class SliceTimer:
    """Makes each time slice of an operator a quarter of what Blender took since the last one.

    Blender may rebuild the depsgraph after each slice. With slices of a fixed length, the total
    time of that would grow with the square of the number of objects.
    """

    def __init__(self) -> None:
        self._paused_at = time.perf_counter()

    def run(self, advance: Callable[[float], bool]) -> bool:
        seconds = (time.perf_counter() - self._paused_at) / 4
        has_ended = advance(min(max(seconds, _SHORTEST_SLICE), _LONGEST_SLICE))
        self._paused_at = time.perf_counter()
        return has_ended


def is_running() -> bool:
    return not all(each.has_ended for each in _jobs)


def is_committing() -> bool:
    return any(each.is_committing for each in _jobs)


def finish_commits(scene: bpy.types.Scene | None = None) -> None:
    """Call this before a scene, by default any, is saved, rendered or used by a script."""
    for job in _jobs:
        if scene is None or job.scene == scene:
            job.finish_commit()


def stop_all() -> bool:
    """Call this before Blender replaces the data that the jobs refer to.

    Return whether they have changed the scene. That change has no undo step yet.
    """
    has_changed = False
    for job in list(_jobs):
        job.close()
        has_changed |= job.has_committed
        job.is_cancelled, job.has_committed = True, False
    return has_changed
