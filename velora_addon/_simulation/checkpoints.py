"""The states from which a simulation can go on after an edit that first acts later."""

from typing import NamedTuple

from velora_core._world.checkpoint import Checkpoint

from .._model.description import Description
from .._model.spatial import Array
from .driver import Simulation, level_omissions

# After resuming, this many steps are compared with the earlier simulation, bit for bit.
CHECKED_STEPS = 2
_FRAMES = 10  # between checkpoints, at first
_MAX_COUNT, _MAX_BYTES = 32, 300e6
# Saving more bodies and joints than this would hold up the interface.
_MAX_MEMBERS = 20_000


class Saved(NamedTuple):
    step: int
    world: Checkpoint
    hits: list[Array]


def can_resume(description: Description) -> bool:
    """Whether all of its state is in a `Checkpoint`, and none in a system."""
    behaviors, directions = description.behaviors, description.direction.bodies.values()
    return not (
        behaviors.waters
        or behaviors.vehicles
        or any(each.action for each in directions)
        or level_omissions(description)
    )


class Checkpoints:
    def __init__(self, simulation: Simulation, is_wanted: bool) -> None:
        self._world, clock = simulation.world, simulation.clock
        self._joints = simulation.world.joints
        is_small = len(simulation.pairs) + len(self._joints) <= _MAX_MEMBERS
        self.is_on = is_wanted and is_small and can_resume(simulation.description)
        self._interval = _FRAMES * clock.steps_per_frame
        # One lies just before the end, for when the scene is lengthened.
        self._last = clock.frame_count * clock.steps_per_frame - CHECKED_STEPS
        self.saved: list[Saved] = []

    def is_due(self, step: int) -> bool:
        return self.is_on and (step % self._interval == 0 or step == self._last)

    def save(self, step: int, hits: list[Array]) -> None:
        saved = [*self.saved, Saved(step, Checkpoint(self._world, self._joints), hits)]
        if len(saved) > _MAX_COUNT or sum(each.world.nbytes for each in saved) > _MAX_BYTES:
            saved, self._interval = saved[::-2][::-1], 2 * self._interval
        self.saved = saved

    def up_to(self, step: float) -> list[Saved]:
        return [each for each in self.saved if each.step <= step]
