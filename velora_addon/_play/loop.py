"""The fixed-timestep game loop that walking and driving share."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from velora_core import Collider, PlaneCollider, Vec3

from .._model.character import CharacterSettings
from .._model.description import Description
from .._model.instance_groups import instance_groups_of
from .._model.spatial import Array
from .._simulation.driver import Simulation
from .._simulation.monitors.breaks import BreakMonitor
from .._simulation.monitors.falls import lowest_extent
from .._simulation.setups import Scripts
from .._simulation.systems.triggers import TriggerSystem
from .controls import PlayerInput

# The most seconds that one tick simulates. After a longer stall the game slows down instead of
# skipping ahead.
_MAX_TICK_SECONDS = 0.25
# An object is hidden by posing it this many metres down. Setting its visibility could outlast play
# mode, since an undo step made meanwhile would store it, whereas poses are removed after every
# undo.
_OUT_OF_SIGHT = 5000.0
_ZOOM_STEP, _MAX_ZOOM = 1.15, 15


@dataclass(frozen=True)
class GameSettings:
    """The settings that may change during a game. Lengths are in metres."""

    tuning: CharacterSettings
    is_third_person: bool
    boom_length: float
    fall_depth: float
    loops: bool


class _Camera(Protocol):
    def look(self, turn: float, tilt: float) -> None: ...


class GameLoop(ABC):
    camera: _Camera
    respawns: int
    _bottom: float
    _poses: Array
    _last_poses: Array

    def __init__(self, description: Description, game_settings: GameSettings) -> None:
        self.description, self.clock = description, description.environment.clock
        self.meters_per_unit = description.environment.meters_per_unit
        self._simulation = Simulation(description, is_game=True, loops=game_settings.loops)
        built = self._simulation.built
        self.world, self.pairs, self.settings = built.world, self._simulation.pairs, game_settings
        self.breaks = BreakMonitor(self.world, self.clock, built.connections.bond_count)
        self.problems = [*description.problems, *self._simulation.problems]
        self.is_third_person = game_settings.is_third_person
        self._zoom = 0.0
        self.after_step: Callable[[], None] | None = None

        # The bodies whose displayed pose may differ from their own animation. `WalkingGame` appends
        # the player to `movers`.
        self._rows = [
            row
            for row, body in enumerate(built.bodies)
            if body.type != "static" or body.parent_space
        ]
        self.movers = [built.bodies[row] for row in self._rows]
        self.instance_groups = instance_groups_of(self.movers, self.clock)
        actions = self._simulation.system(TriggerSystem).actions
        # By the row of each collectible among the movers, its action.
        self.collectibles = {
            row: actions[body.key]
            for row, body in enumerate(self.movers)
            if body.key in actions and actions[body.key].is_collectible
        }
        self._collected: list[int] = []
        for row, action in self.collectibles.items():
            action.on_fire.connect(lambda _, row=row: self._collected.append(row))  # type: ignore[misc]
        self.scripts = Scripts(self.world, self.pairs)
        self.row = 0  # the animation's step index at the end of the last step
        self._last_row = 0
        self._accumulator = 0.0

    @property
    def alpha(self) -> float:
        """The interpolation factor (0 to 1) between the poses before and after the last step."""
        return min(self._accumulator / self.clock.step_seconds, 1.0)

    @property
    def frame(self) -> float:
        """The animation frame that matches the interpolated poses."""
        return self.clock.frame_at(self._last_row + (self.row - self._last_row) * self.alpha)

    @property
    def ends(self) -> tuple[tuple[Array, int], tuple[Array, int]]:
        """(poses, animation step index) before and after the last step."""
        return (self._last_poses, self._last_row), (self._poses, self.row)

    @property
    def fall_height(self) -> float:
        """The height below which the player has fallen out of the level."""
        return self._bottom - self.settings.fall_depth / self.meters_per_unit

    def poses(self) -> Array:
        """Return a pose for each of `movers`."""
        poses: Array = self.world.poses()[self._rows]
        poses[self._collected, 2] -= self.out_of_sight
        return poses

    @property
    def out_of_sight(self) -> float:
        return _OUT_OF_SIGHT / self.meters_per_unit

    def score(self) -> list[tuple[str, str]]:
        """A row for the overlay, if the level has things to collect."""
        text = f"{len(self._collected)} of {len(self.collectibles)}"
        return [("Collected", text)] if self.collectibles else []

    def apply_settings(self, game_settings: GameSettings) -> None:
        if game_settings.is_third_person != self.settings.is_third_person:
            self.is_third_person = game_settings.is_third_person
        if game_settings.loops != self.settings.loops:
            self._simulation.keys.set_loops(game_settings.loops)
        self.settings = game_settings

    def advance(self, seconds: float, intent: PlayerInput, budget: float = math.inf) -> None:
        """Advance by `seconds` in fixed steps.

        After `budget` seconds of real time, the remaining steps are dropped.
        """
        self._apply_input(intent)
        self._accumulator += min(seconds, _MAX_TICK_SECONDS)
        steps = math.floor(self._accumulator / self.clock.step_seconds + 1e-9)
        self._accumulator = max(0.0, self._accumulator - steps * self.clock.step_seconds)
        if not steps:
            self.camera.look(intent.turn, intent.tilt)
        deadline = time.perf_counter() + budget
        for left in range(steps, 0, -1):
            is_last = left == 1 or time.perf_counter() > deadline
            # Spread the mouse movement over the steps, so that a recorded camera turns smoothly
            # however slow the viewport is.
            share = (left if is_last else 1) / steps
            self.camera.look(intent.turn * share, intent.tilt * share)
            if is_last:
                self._last_poses = self.poses() if steps > 1 else self._poses
            self._step(intent)
            if is_last:
                self._poses = self.poses()
                break

    @abstractmethod
    def _apply_input(self, intent: PlayerInput) -> None:
        """Handle the input that applies once per tick, and not at every step."""

    @abstractmethod
    def _step(self, intent: PlayerInput) -> None:
        """Call `_step_world`, and update the camera."""

    @property
    def _zoomed(self) -> float:
        return math.pow(_ZOOM_STEP, self._zoom)

    def _apply_view_input(self, intent: PlayerInput) -> None:
        self.is_third_person ^= intent.switch_view
        if self.is_third_person:
            self._zoom = min(max(self._zoom + intent.zoom, -_MAX_ZOOM), _MAX_ZOOM)

    def _step_world(self, control: Callable[[], object]) -> None:
        """Step the simulation. `control` passes the player's input to the character or vehicle."""
        last, steps = self.clock.last_step, self.world.step_count
        self._last_row = steps % last if self.settings.loops else min(steps, last)
        self.row = min(self._last_row + 1, last)
        with self.scripts.watching():
            self._simulation.step(self._last_row, control=control)

    def _lowest(self, start: float) -> float:
        solids = (body for body, _ in self.pairs if not body.physics.is_trigger)
        bounded = [body for body in solids if body.shape.kind not in ("PLANE", "NONE")]
        return min(
            -lowest_extent(bounded, np.array([0.0, 0.0, -1.0])) if bounded else math.inf, start
        )

    def _has_fallen(self, position: Vec3, own: Collider) -> bool:
        if position.z >= self.fall_height:
            return False
        # Below all the bounded bodies, only an infinite plane can still stop the fall.
        hits = self.world.raycast(own.pose.position, (0, 0, -1), predicate=own.can_collide_with)
        return not any(isinstance(hit.collider, PlaneCollider) for hit in hits)
