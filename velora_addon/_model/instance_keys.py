"""The arrays in which instances are cached, shown and baked.

A *state* is a row of float32: a pose, and for all but the pieces of fractured objects a speed, the
frame of the last hit and that hit's change of speed. A *key* is the states at one time.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .spatial import Array

COLUMNS = 10
# The numbers of the instances that a key has, or None for all in order, and their states.
Key = tuple[Array | None, Array]


class InstanceFrame(NamedTuple):
    """What a group shows at one time. Only an emitter has the last two, for the living."""

    states: Array
    numbers: Array | None = None
    births: Array | None = None


class Tracks(NamedTuple):
    """A group's keys for a bake: each instance's states from its first change to its last."""

    states: Array
    offsets: Array  # by instance: where its states start
    first_keys: Array
    lengths: Array
    key_count: int
    births: Array | None = None  # by instance, in frames; only for an emitter
    deaths: Array | None = None


def state_rows(motion: Array, hits: Array) -> Array:
    """Return the states for rows of `BodyBatch.motion` and `BodyBatch.hits`."""
    states = np.empty((len(motion), COLUMNS), dtype=np.float32)
    with np.errstate(over="ignore"):
        states[:, :7], states[:, 8:] = motion[:, :7], hits
        states[:, 7] = np.linalg.norm(motion[:, 7:10], axis=1)
    return states


def tracks_of(keys: Sequence[Key], origins: Array | None = None) -> Tracks:
    """`origins` has each instance's state before its first key. By default, that at key 0."""
    start = keys[0][1] if origins is None else origins

    def replayed() -> Iterator[tuple[Array, Array]]:
        """Yield every instance's latest state at each key, and which ones changed."""
        latest, every = start.copy(), np.arange(len(start))
        for numbers, states in keys:
            rows = every if numbers is None else numbers
            changed = rows[(latest[rows] != states).any(axis=1)]
            latest[rows] = states
            yield latest, changed

    firsts, lasts = np.full(len(start), len(keys)), np.zeros(len(start), dtype=np.intp)
    for key, (_, changed) in enumerate(replayed()):
        firsts[changed], lasts[changed] = np.minimum(firsts[changed], max(key - 1, 0)), key
    firsts = np.minimum(firsts, lasts)
    lengths = lasts - firsts + 1
    offsets = np.cumsum(lengths) - lengths
    states = np.empty((lengths.sum(), start.shape[1]), dtype=np.float32)
    for key, (latest, _) in enumerate(replayed()):
        rows = np.flatnonzero((firsts <= key) & (key <= lasts))
        states[offsets[rows] + key - firsts[rows]] = latest[rows]
    return Tracks(states, offsets, firsts, lengths, len(keys))
