"""Chooses the keys of a bake."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._model import spatial
from .._model.description import Clock
from .._model.limits import require_memory
from .._model.spatial import Array
from .._simulation.posing.delta_solver import DeltaSolver

# A frame gets subframe keys when linear interpolation across it deviates from the simulated motion
# by more than this fraction of the body's size, or by this many radians.
_BLUR_TOLERANCE = 0.02


@dataclass(frozen=True)
class Keys:
    """Keys with a column for each channel. A body has its delta location, then its rotation."""

    frames: Array
    values: Array


@dataclass(frozen=True)
class BodyKeys:
    pose: Keys
    # The flattened 3 x 3 scale and shear, only for a body that is baked onto a constraint target.
    stretch: Keys | None = None


# Keys indexed by bone name, and then by channel name.
BoneKeys = dict[str, dict[str, Keys]]


class KeySampler:
    """Collects delta transforms one sample at a time, so that a bake can pause between them."""

    def __init__(
        self, solver: DeltaSolver, clock: Clock, frame_count: int, with_subframes: bool
    ) -> None:
        self._solver, self._clock = solver, clock
        self._per_frame = clock.steps_per_frame if with_subframes else 1
        stride = clock.steps_per_frame // self._per_frame
        self.steps = range(0, frame_count * clock.steps_per_frame + 1, stride)
        self.count = 0
        require_memory(len(self.steps) * len(solver.spaces) * 7 * 4, "The poses of the bake")
        # The last column is unused in Euler modes.
        self._values = np.zeros((len(self.steps), len(solver.spaces), 7), dtype=np.float32)
        self._previous: dict[str, Array] = {}

    def take_next(self, poses: Array) -> None:
        """Store the next sample. `poses` are the delta transforms at the next of `steps`."""
        row = self._values[self.count]
        row[:, :3] = poses[:, :3]
        for mode, rows in self._solver.rows_by_mode.items():
            channels = spatial.to_channels(poses[rows, 3:], mode, self._previous.get(mode))
            row[rows, 3 : 3 + channels.shape[1]] = self._previous[mode] = channels
        self.count += 1

    def keys(self) -> Iterator[BodyKeys]:
        """Yield the keys of each body, in the order of the solver's movers."""
        frames = np.array([self._clock.frame_at(step) for step in self.steps])
        for row, space in enumerate(self._solver.spaces):
            values = self._values[:, row, : 6 if spatial.is_euler(space.rotation_mode) else 7]
            wanted = self._wanted(values, self._solver.sizes[row])
            pose = without_repeats(frames[wanted], values[wanted])
            if not space.needs_target:
                yield BodyKeys(pose)
                continue
            rows = np.minimum(self.steps, len(space.stretch) - 1)
            yield BodyKeys(
                pose, Keys(frames, space.stretch[rows].reshape(-1, 9).astype(np.float32))
            )

    def _wanted(self, values: Array, size: float) -> Array:
        """Return a mask of the samples to key: whole frames, and all steps of nonlinear frames."""
        wanted: Array = np.arange(len(values)) % self._per_frame == 0
        if self._per_frame > 1 and len(values) > 1:
            whole = values[wanted]
            weights = (np.arange(self._per_frame) / self._per_frame)[:, None]
            straight = whole[:-1, None] + weights * (whole[1:] - whole[:-1])[:, None]
            error = np.abs(straight - values[:-1].reshape(straight.shape))
            error[..., :3] /= size
            wanted[:-1] |= np.repeat(error.max(axis=(1, 2)) > _BLUR_TOLERANCE, self._per_frame)
        return wanted


def without_repeats(frames: Array, values: Array) -> Keys:
    """Return the keys without the inner ones of each run of equal values."""
    changes = (values[1:] != values[:-1]).any(axis=1)
    needed = np.ones(len(values), dtype=bool)
    needed[1:-1] = changes[1:] | changes[:-1]
    return Keys(frames[needed], values[needed])


def reduced(keys: Keys, tolerance: float, scale: float, reach: float) -> Keys:
    """Simplify keys so that linear interpolation keeps every point of the body in `tolerance`.

    `scale` converts the location to world units, and `reach` is the body's bounding radius. Each
    segment is split at its worst key until all errors are within the tolerance
    (Ramer-Douglas-Peucker).
    """
    frames, values = keys.frames, keys.values.astype(np.float64)
    needed = np.zeros(len(frames), dtype=bool)
    needed[[0, -1]] = True
    while not needed.all():
        lines = [np.interp(frames, frames[needed], column[needed]) for column in values.T]
        off = np.transpose(lines) - values
        # The angular error is estimated as the sum of the Euler angles' errors, or as twice the
        # norm of the quaternion's error.
        is_euler = values.shape[1] == 6
        turn = (
            np.abs(off[:, 3:]).sum(axis=1) if is_euler else 2 * np.linalg.norm(off[:, 3:], axis=1)
        )
        errors = scale * np.linalg.norm(off[:, :3], axis=1) + reach * turn
        worst = np.maximum.reduceat(errors, np.flatnonzero(needed))[np.cumsum(needed) - 1]
        splits = (errors == worst) & (errors > tolerance) & ~needed
        if not splits.any():
            break
        needed |= splits
    return Keys(frames[needed], keys.values[needed])
