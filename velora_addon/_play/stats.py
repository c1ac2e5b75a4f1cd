"""Measures the statistics that play mode shows while walking."""

import math
from dataclasses import dataclass

from velora_core import CharacterController, Vec3

_STATES = {
    "ground": "On {}",
    "steep": "Too steep",
    "unsupported": "Unsupported",
    "air": "In the air",
}


@dataclass(frozen=True)
class Jump:
    """A jump's height and distance in metres, from the take-off point."""

    height: float
    distance: float


class Stats:
    def __init__(self, player: CharacterController, meters_per_unit: float) -> None:
        self._player, self._meters = player, meters_per_unit
        self.last_jump: Jump | None = None
        self._start: Vec3 | None = None
        self._peak = 0.0
        self._feet = player.feet
        player.signals.on_jump.connect(self._jumped)
        player.signals.on_land.connect(self._landed)

    @property
    def speed(self) -> float:
        """The horizontal speed in m/s, relative to the ground."""
        velocity = self._player.velocity
        return math.hypot(velocity.x, velocity.y) * self._meters

    @property
    def slope(self) -> float | None:
        """The ground's slope in degrees, or None if there is no ground."""
        normal = self._player.ground_normal
        if normal is None:
            return None
        return math.degrees(math.atan2(math.hypot(normal.x, normal.y), normal.z))

    def rows(self) -> list[tuple[str, str]]:
        player, slope, jump = self._player, self.slope, self.last_jump
        under = player.standing_on
        ground = _STATES[player.ground_state].format(under.name if under else "the ground")
        return [
            ("Speed", f"{self.speed:.1f} m/s" + ", crouched" * player.is_crouching),
            ("Ground", ground),
            ("Slope", "-" if slope is None else f"{slope:.0f}°"),
            ("Last jump", f"{jump.height:.2f} m high, {jump.distance:.2f} m far" if jump else "-"),
        ]

    def follow(self) -> None:
        """Update the jump's peak. Call this after each step."""
        self._feet = self._player.feet
        self._peak = max(self._peak, self._feet.z)

    def reset(self) -> None:
        """Discard the jump in progress. Call this after a respawn."""
        self._start, self._feet = None, self._player.feet

    def _jumped(self) -> None:
        self._start, self._peak = self._feet, self._feet.z

    def _landed(self, _speed: float) -> None:
        if self._start is not None:
            way = self._player.feet - self._start
            height = max(self._peak - self._start.z, way.z)
            self.last_jump = Jump(height * self._meters, math.hypot(way.x, way.y) * self._meters)
        self._start = None
