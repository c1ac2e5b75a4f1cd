"""Steps a world until all of its bodies have come to rest."""

import math
import time

import numpy as np

from velora_core import VeloraError

from .._model.description import Body, Description
from .._model.problems import Problem, RefusedError
from .._model.spatial import Array
from .driver import Simulation
from .monitors.falls import FallMonitor

_STEPS_BETWEEN_CHECKS = 6


class Settling:
    def __init__(self, description: Description, longest: float) -> None:
        """`longest` is the limit on simulated time, in seconds."""
        self._simulation = Simulation(description)
        built = self._simulation.built
        self._world, self._longest = built.world, longest
        self._problems = [*description.problems, *self._simulation.problems]
        self._falls = FallMonitor(built, description)
        self._rows = self._falls.rows
        self.movers = [built.bodies[row] for row in self._rows]
        self._moving = ~self._falls.fallen

    @property
    def moving_count(self) -> int:
        return int(self._moving.sum())

    def advance(self, seconds: float = math.inf) -> bool:
        """Simulate for about `seconds` of wall time. Return True at rest or at the time limit."""
        world, deadline = self._world, time.perf_counter() + seconds
        while self._moving.any() and world.time < self._longest:
            if time.perf_counter() > deadline:
                return False
            try:
                for _ in range(_STEPS_BETWEEN_CHECKS):
                    self._simulation.step(row=0)
            except VeloraError as error:
                raise RefusedError(f"Nothing was moved: {error}") from error
            self._falls.update(world.poses())
            self._moving = ~world.sleeping()[self._rows] & ~self._falls.fallen
        return True

    def landed(self) -> list[tuple[Body, Array]]:
        """Return the bodies that did not fall out of the scene, with their final poses."""
        poses = self._world.poses()[self._rows]
        return [(self.movers[row], poses[row]) for row in np.flatnonzero(~self._falls.fallen)]

    def problems(self) -> list[Problem]:
        fell = "It found nothing to land on, and is left where it was.", "Put something under it."
        moves = f"It was still moving after {self._longest:g} s.", "Settle it again."
        return self._problems + [
            Problem(
                "WARNING", tuple({self.movers[row].subject for row in np.flatnonzero(rows)}), *text
            )
            for rows, text in ((self._falls.fallen, fell), (self._moving, moves))
            if rows.any()
        ]
