"""`Keyframes`: a behaviour that moves a kinematic body through keyframed poses."""

from __future__ import annotations

import math
from typing import Any

from .._base import checks as check
from .._base.arrays import as_rows
from .._base.vectors import Quat, Vec3
from ..kernel.bindings import behaviors as kernel
from .kernel_behavior import KEYFRAMES, BodyBehavior, Record, Synced


class Keyframes(BodyBehavior):
    """Poses at increasing `times` on the world's clock, interpolated by lerp and slerp.

    The first pose holds before its time, and the last after its time unless `loop` is set. With no
    `rotations` the body keeps its own rotation. Where it would move faster than `teleport_speed`,
    it is teleported, and pushes nothing on the way. With `is_paused` it ignores the clock, and
    waits at its first key for a `TriggerAction`.

    It leads a kinematic body. A loop that does not end as it began teleports back to its start.
    """

    _kind = KEYFRAMES
    loop = Synced(check.flag)
    is_paused = Synced(check.flag)
    teleport_speed = Synced(check.load)

    def __init__(
        self,
        times: object,
        positions: object,
        rotations: object = None,
        loop: bool = False,
        *,
        teleport_speed: float = math.inf,
        is_paused: bool = False,
    ) -> None:
        super().__init__()
        self._keys = {
            "times": as_rows(times, "times", 1).ravel().copy(),
            "positions": as_rows(positions, "positions", 3).copy(),
            "rotations": None if rotations is None else as_rows(rotations, "rotations", 4).copy(),
        }
        self.loop, self.teleport_speed, self.is_paused = loop, teleport_speed, is_paused
        self._binding()

    @property
    def times(self) -> tuple[float, ...]:
        return tuple(self._rows("times"))

    @property
    def positions(self) -> tuple[Vec3, ...]:
        return tuple(Vec3(*row) for row in self._rows("positions"))

    @property
    def rotations(self) -> tuple[Quat, ...] | None:
        return tuple(check.rotation(row, "rotation") for row in self._rows("rotations")) or None

    @property
    def playhead(self) -> float:
        """If it is paused: the time among its keys to which it has been played."""
        return float(self._keys["times"][0] + kernel.state(*self._binding())[0])  # type: ignore[index]

    def pose_at(self, time: float) -> tuple[Vec3, Quat | None]:
        time = check.number(time, "time", -check.FAR, check.FAR)
        position, rotation = kernel.keyed_pose_at(*self._binding(), time)
        return Vec3(*position), None if self._keys["rotations"] is None else Quat(*rotation)

    def _rows(self, name: str) -> list[Any]:
        rows = self._keys[name]
        return [] if rows is None else list(rows.tolist())

    def _settings(self) -> Record:
        return self._keys | super()._settings()
