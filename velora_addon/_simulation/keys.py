"""Turns animation that was sampled at every step into the engine's keyframes and tracks."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

import velora_core as core

from .._model import spatial
from .._model.description import Description
from .._model.spatial import Array

# A game's key is dropped if interpolation reproduces it to this, in Blender units and radians: at
# a whole frame, and at a step between two frames.
_FRAME_TOLERANCE, _STEP_TOLERANCE = 2e-5, 3e-3
# The smallest cos(angle / 2) between neighbouring keys, since loaders take the shortest arc.
_MIN_HALF_ANGLE_COSINE = 0.9
# In m/s. In a game, a body that moves faster has a jump in its keys. It is teleported, so that it
# does not fling what stands on it.
_TELEPORT_SPEED = 100.0


class Keys:
    """The timeline gets a key at every step. A game gets fewer, which loop, and no keyed Speed."""

    def __init__(
        self, description: Description, world: core.World, is_game: bool, loops: bool
    ) -> None:
        self._world, self._is_game, self._loops = world, is_game, loops
        self._clock = clock = description.environment.clock
        self._seconds = None if is_game else description.direction.seconds
        self._made: list[core.Keyframes | core.Track] = []
        speed = _TELEPORT_SPEED / description.environment.meters_per_unit
        self._teleport_speed = speed if is_game else math.inf
        self.frame_seconds = clock.steps_per_frame * clock.step_seconds

    def time_of(self, steps: Any) -> Any:
        """The world's time at the start of some steps."""
        if self._is_game:
            return steps * self._clock.step_seconds
        known = np.minimum(steps, len(self._times) - 1)
        return self._times[known] + (steps - known) * self._clock.step_seconds

    @cached_property
    def _times(self) -> Array:
        """Summed in order, as the world's clock is, so that each step lands on its key exactly."""
        steps = np.arange(self._clock.last_step + 1)
        lengths = np.full(len(steps), self._clock.step_seconds)
        if self._seconds is not None:
            lengths = self._seconds[np.minimum(steps, len(self._seconds) - 1)]
        return np.concatenate([[0.0], np.cumsum(lengths)])

    def recent_frame_seconds(self) -> Array | None:
        """If Speed is keyed: for each step, how long the frame before it has lasted."""
        if self._seconds is None:
            return None
        steps = np.arange(len(self._seconds))
        return np.asarray(
            self.time_of(steps) - self.time_of(np.maximum(steps - self._clock.steps_per_frame, 0))
        )

    def set_loops(self, loops: bool) -> None:
        self._loops = loops
        for each in self._made:
            each.loop = loops

    def keyframes(self, path: Array, steps: Array | None = None) -> core.Keyframes:
        """`steps` has the step of each row, if there is not a row for every step."""
        rows = np.arange(len(path))
        if steps is None:
            steps = rows = key_rows(path, self._clock.steps_per_frame) if self._is_game else rows
        steps = self._to_the_end(steps) if len(path) > 1 else steps
        poses = path[np.append(rows, rows[-1])[: len(steps)]]
        made = core.Keyframes(
            self.time_of(steps),
            poses[:, :3],
            poses[:, 3:],
            self._loops,
            teleport_speed=self._teleport_speed,
        )
        self._made.append(made)
        return made

    def paused_keyframes(self, path: Array) -> core.Keyframes:
        """Keys that wait for a trigger, and do not loop."""
        rows = key_rows(path, self._clock.steps_per_frame)
        poses, speed = path[rows], self._teleport_speed
        return core.Keyframes(
            self.time_of(rows), poses[:, :3], poses[:, 3:], teleport_speed=speed, is_paused=True
        )

    def add_track(
        self, target: object, setting: str, samples: Array | Sequence[Any], steps: Any = None
    ) -> None:
        """Key a setting, unless it never changes. `steps` has the step of each sample."""
        if isinstance(samples, np.ndarray):
            is_new = (
                (samples[1:] != samples[:-1]).reshape(len(samples) - 1, samples[0].size).any(axis=1)
            )
            rows = np.flatnonzero(np.concatenate([[True], is_new]))
            values = samples[rows].tolist()
        else:
            rows = np.array(
                [r for r in range(len(samples)) if not r or samples[r] != samples[r - 1]]
            )
            values = [samples[row] for row in rows]
        if len(rows) > 1:
            steps = self._to_the_end(rows if steps is None else np.asarray(steps)[rows])
            values += values[-1:] * (len(steps) - len(values))
            times = self.time_of(steps)
            track = core.Track(
                target, setting, times, values, interpolation="constant", loop=self._loops
            )
            self._made.append(self._world.add(track))

    def _to_the_end(self, steps: Array) -> Array:
        """A loop is as long as its keys, so a game's last key is at the end of the frame range."""
        last = self._clock.last_step
        return np.append(steps, last) if self._is_game and steps[-1] < last else steps


def key_rows(path: Array, steps_per_frame: int) -> Array:
    """The rows from which interpolation gives all the others, by the Douglas-Peucker method."""
    rows = np.arange(len(path))
    tolerances = np.where(rows % steps_per_frame, _STEP_TOLERANCE, _FRAME_TOLERANCE)
    kept: Array = np.unique([0, rows[-1]])
    while len(kept) > 1:
        spans = np.minimum(np.searchsorted(kept, rows, "right"), len(kept) - 1) - 1
        first, last = kept[spans], kept[spans + 1]
        offsets = _differences(path[first], path)
        wanted = _differences(path[kept[:-1]], path[kept[1:]])[spans]
        shares = ((rows - first) / (last - first))[:, None]
        errors = np.abs(offsets - wanted * shares).max(axis=1) / tolerances
        is_wide = np.abs((path[first, 3:] * path[last, 3:]).sum(axis=1)) < _MIN_HALF_ANGLE_COSINE
        errors[is_wide & (rows == (first + last) // 2) & (rows > first) & (errors <= 1)] = 2
        errors[kept] = 0
        is_worst = (errors > 1) & (errors == np.maximum.reduceat(errors, kept[:-1])[spans])
        if not is_worst.any():
            break
        _, firsts = np.unique(spans[is_worst], return_index=True)
        kept = np.union1d(kept, rows[is_worst][firsts])
    return kept


def _differences(start: Array, end: Array) -> Array:
    turns = spatial.rotation_vector(spatial.multiply(end[:, 3:], spatial.inverse(start[:, 3:])))
    return np.concatenate([end[:, :3] - start[:, :3], turns], axis=1)
