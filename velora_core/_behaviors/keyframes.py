"""A behaviour that moves a kinematic body through keyframed poses."""

from __future__ import annotations

from bisect import bisect_right
from typing import TYPE_CHECKING

import numpy as np

from .._base import checks as check
from .._base.arrays import as_rows
from .._base.vectors import Quat, Vec3
from .._errors import InvalidValueError

if TYPE_CHECKING:
    from .._world.body import RigidBody
    from .._world.world import World

_SAME_ROTATION = 1e-4  # radians; above the error of a full turn in single precision


class Keyframes:
    """Poses at increasing `times` on the world's clock, interpolated by lerp and slerp.

    The first pose holds before its time, and the last after its time unless `loop` is set. With no
    `rotations` the body keeps its own rotation.
    """

    def __init__(
        self, times: object, positions: object, rotations: object = None, loop: bool = False
    ) -> None:
        seconds = as_rows(times, "times", 1).ravel()
        if not len(seconds) or (np.diff(seconds) <= 0).any():
            raise InvalidValueError("times must be one or more numbers, each above the last")
        self._times = tuple(seconds.tolist())
        self._positions = tuple(Vec3(*row) for row in as_rows(positions, "positions", 3).tolist())
        self._rotations = None
        if rotations is not None:
            rows = as_rows(rotations, "rotations", 4).tolist()
            self._rotations = tuple(check.rotation(row, "Each rotation") for row in rows)
        for what, keys in (("positions", self._positions), ("rotations", self._rotations)):
            if keys is not None and len(keys) != len(seconds):
                raise InvalidValueError(f"There are {len(keys)} {what} for {len(seconds)} times")
        self._loop = check.flag(loop, "loop")

    @property
    def times(self) -> tuple[float, ...]:
        return self._times

    @property
    def positions(self) -> tuple[Vec3, ...]:
        return self._positions

    @property
    def rotations(self) -> tuple[Quat, ...] | None:
        return self._rotations

    @property
    def loop(self) -> bool:
        return self._loop

    def pose_at(self, time: float) -> tuple[Vec3, Quat | None]:
        times, time = self._times, self._own_time(check.number(time, "time", -1e15, 1e15))
        after = min(bisect_right(times, time), len(times) - 1)
        before = max(after - 1, 0)
        span = times[after] - times[before]
        share = min(max((time - times[before]) / span, 0.0), 1.0) if span else 0.0
        position = self._positions[before].lerp(self._positions[after], share)
        turns = self._rotations
        return position, turns[before].slerp(turns[after], share) if turns else None

    def _own_time(self, time: float) -> float:
        first, last = self._times[0], self._times[-1]
        return (
            first + (time - first) % (last - first) if self._loop and time > last > first else time
        )

    def fixed_update(self, body: RigidBody, dt: float, world: World) -> None:
        if not body.kinematic:
            return
        now, then = self._own_time(world.time), self._own_time(world.time + dt)
        # A loop that does not end where it began teleports back. Moving there would push aside
        # everything on the way.
        if then < now and not self._is_closed_loop():
            body.set_pose(*self.pose_at(self._times[0]))
        body.move_to(*self.pose_at(then))

    def _is_closed_loop(self) -> bool:
        turns = self._rotations
        is_turned = turns is not None and turns[0].angle_to(turns[-1]) > _SAME_ROTATION
        return self._positions[0] == self._positions[-1] and not is_turned
