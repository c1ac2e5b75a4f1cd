"""A character's animation clips as plain data, and the choice of one by what the character does."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .spatial import Array

STATES = ("idle", "walk", "run", "jump", "fall")
# The starts of the words that name each state.
_WORDS = {
    "idle": ("idle", "idling", "stand", "breath"),
    "walk": ("walk",),
    "run": ("run", "sprint", "jog"),
    "jump": ("jump",),
    "fall": ("fall", "air"),
}
# The clips that stand in for a state that has none, best first.
_STAND_INS = {
    "idle": (),
    "walk": ("run", "idle"),
    "run": ("walk", "idle"),
    "jump": ("fall", "idle"),
    "fall": ("jump", "idle"),
}
# The time constant of a cross-fade.
_FADE_SECONDS = 0.06
# A shorter drop, as down a stair, does not interrupt the walk.
_FALL_SECONDS = 0.15
# Below this share of its walking speed it stands idle.
_IDLE_SHARE = 0.05
_MAX_RATE = 2.5


@dataclass(frozen=True, eq=False)
class Clip:
    values: Array  # a row for each frame, and a column for each value of the channels
    seconds: float
    speed: float  # that of the root motion that was removed, in Blender units, or 0

    def at(self, time: float) -> Array:
        place = min(time / self.seconds, 1.0) * (len(self.values) - 1)
        first = min(int(place), len(self.values) - 2)
        before, after = self.values[first], self.values[first + 1]
        return np.asarray(before + (after - before) * (place - first))


@dataclass(frozen=True, eq=False)
class Clips:
    armature: int  # its session_uid
    channels: tuple[tuple[str, str, slice], ...]  # a bone, its property, and their columns
    by_name: Mapping[str, Clip]  # "idle" is always there
    quaternions: Array  # the four columns of each

    def name_for(self, state: str) -> str:
        return next(name for name in (state, *_STAND_INS[state]) if name in self.by_name)

    def blend(self, mix: Mapping[str, tuple[float, float]]) -> Array:
        """Return the channels' values, given each clip's weight and time."""
        rows = np.array([self.by_name[name].at(time) for name, (_, time) in mix.items()])
        weights = np.array([weight for weight, _ in mix.values()])
        turns = rows[:, self.quaternions]
        alignment = (turns * turns[weights.argmax()]).sum(axis=2, keepdims=True)
        rows[:, self.quaternions] = np.where(alignment < 0, -turns, turns)
        return np.asarray(weights @ rows / weights.sum())


def make_continuous(quaternions: Array) -> None:
    """Negate rows in place, so that linear interpolation between them takes the short way."""
    flips = (quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0
    quaternions[1:] *= np.where(np.cumsum(flips) % 2, -1, 1)[:, None]


def name_mismatch(name: str, state: str) -> int | None:
    """The number of other words in an action's name, or None if it is not named for the state."""
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    named = {each for each in STATES for word in words if word.startswith(_WORDS[each])}
    # "Falling Idle" and "Running Jump" are played in the air.
    if state not in named or (state in STATES[:3] and named.intersection(STATES[3:])):
        return None
    return len(words) - 1 + len(named) - 1


class Animator:
    """Chooses and cross-fades clips. runtimes/js/player/animator.ts does the same on a web page."""

    def __init__(self, clips: Clips) -> None:
        self.clips, self.state = clips, "idle"
        self.mix = {"idle": (1.0, 0.0)}  # the weight and the time of each clip that shows
        self._air_seconds = 0.0

    def update(
        self, seconds: float, speed: float, rise: float | None, speeds: tuple[float, float]
    ) -> None:
        """`speed` is how fast it walks, `rise` its upward speed or None on the ground, and `speeds`
        are those of its walk and its sprint.
        """
        walk, sprint = speeds
        self._air_seconds = 0.0 if rise is None else self._air_seconds + seconds
        last = self.state
        if rise is None:
            runs = sprint > walk and speed > (walk + sprint) / 2
            self.state = "idle" if speed <= _IDLE_SHARE * walk else "run" if runs else "walk"
        elif rise > 0:
            self.state = "jump"
        elif last == "jump" or self._air_seconds > _FALL_SECONDS:
            self.state = "fall"
        playing, mix = self.clips.name_for(self.state), {}
        fade = math.exp(-seconds / _FADE_SECONDS)
        for name, (weight, time) in ({playing: (0.0, 0.0)} | self.mix).items():
            clip, rate = self.clips.by_name[name], 1.0
            if name in ("walk", "run") and name == playing:
                own = clip.speed or (sprint if name == self.state == "run" else walk)
                rate = min(speed / own, _MAX_RATE) if own else 1.0
            time += rate * seconds
            if name != "jump":
                time %= clip.seconds
            elif self.state == "jump" != last:
                time = 0.0
            weight = weight * fade + (1 - fade) * (name == playing)
            if weight > 1e-3 or name == playing:
                mix[name] = weight, time
        self.mix = mix
