"""Leads bodies along their animation, and lets go of those that are released."""

import math
from collections.abc import Iterable

import numpy as np

from velora_core import RigidBody

from .._model import spatial
from .._model.description import Body, Clock, at_step


class Guide:
    def __init__(
        self, pairs: Iterable[tuple[Body, RigidBody]], clock: Clock, jump_speed: float = math.inf
    ) -> None:
        """A body whose animation is faster than `jump_speed` is teleported, and hits nothing."""
        self._clock = clock
        self._guided = [
            (body, rigid, _jumps(body, jump_speed * clock.step_seconds))
            for body, rigid in pairs
            if body.release_step or (body.type == "kinematic" and len(body.path) > 1)
        ]
        for body, rigid, _ in self._guided:
            if body.release_step:
                rigid.type = "kinematic"
                rigid.velocity = rigid.angular_velocity = (0.0, 0.0, 0.0)

    def lead(self, step: int, row: int) -> None:
        """Call before each step. `row` is the step of the animation, which may have looped."""
        for body, rigid, jumps in self._guided:
            if body.type == "kinematic" or step < body.release_step:
                if step and not row:
                    rigid.set_pose(body.path[0, :3], body.path[0, 3:])
                if row + 1 < len(body.path):
                    move = rigid.set_pose if row in jumps else rigid.move_to
                    move(body.path[row + 1, :3], body.path[row + 1, 3:])
            elif step == body.release_step:
                self._release(body, rigid)

    def _release(self, body: Body, rigid: RigidBody) -> None:
        """Hand a body over to physics with the speed that it had in the step before."""
        rigid.type = "dynamic"
        before, now = (at_step(body.path, body.release_step + shift) for shift in (-1, 0))
        center = np.array(rigid.mass_properties.center)
        moved = now[:3] - before[:3]
        turn = spatial.multiply(now[3:], spatial.inverse(before[3:]))
        turned = spatial.rotation_vector(turn)
        moved = moved + np.cross(turned, spatial.rotate(now[3:], center))
        rigid.velocity = moved / self._clock.step_seconds + body.physics.velocity
        rigid.angular_velocity = turned / self._clock.step_seconds + body.physics.spin
        if body.physics.start_asleep and not moved.any() and not turned.any():
            rigid.sleep()
        else:
            rigid.wake_up()


def _jumps(body: Body, distance: float) -> set[int]:
    lengths = np.linalg.norm(np.diff(body.path[:, :3], axis=0), axis=1)
    return set(np.flatnonzero(lengths > distance).tolist())
