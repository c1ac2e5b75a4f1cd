"""Emitters as plain data. Times are in steps, and may fall between two."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .spatial import Array

if TYPE_CHECKING:
    from .description import Body

# Bodies of one size share their collision shape, so a random size is one of this many.
_SIZE_COUNT = 64


@dataclass(frozen=True, eq=False)
class EmitterSource:
    """An object that an emitter makes instances of."""

    key: int  # its session_uid
    body: "Body"  # what is emitted, at full size, with the object's rotation in its path
    stretch: Array


@dataclass(frozen=True, eq=False)
class Emitter:
    key: int
    name: str
    sources: tuple[EmitterSource, ...]
    path: Array  # its pose at each step, relative to `carrier` if that is set
    carrier: int | None  # the key of the dynamic body that it moves with
    sites: Array  # random points of its surface or volume, in its own frame
    normals: Array  # by site: the direction of `speed`
    scaling: Array  # at each step, the 3 x 3 matrix to apply to `sites`
    count: int
    start: float
    end: float
    lifetime: int | None  # in frames
    seed: int
    speed: float
    speed_variation: float
    inherited_velocity: float
    spread: float
    random_spin: float
    random_rotation: float
    size_variation: float
    field_weight: float

    def random(self, *stream: int) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64([self.seed, *stream]))

    @cached_property
    def due_steps(self) -> Array:
        """By body: when it is born if there is room."""
        return self.start + (self.end - self.start) * np.arange(self.count) / self.count

    @cached_property
    def source_numbers(self) -> Array:
        """By body: its index in `sources`. Each source comes once in every round of them."""
        rounds = -(-self.count // len(self.sources))
        shuffled = self.random(0).random((rounds, len(self.sources))).argsort(axis=1)
        return shuffled.ravel()[: self.count]

    @cached_property
    def sizes(self) -> Array:
        """By body: its size as a fraction of its source's."""
        shares = np.floor(self.random(1).random(self.count) * _SIZE_COUNT) / (_SIZE_COUNT - 1)
        return np.asarray(1 - self.size_variation * shares)
