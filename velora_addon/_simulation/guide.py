"""Leads bodies along their animation, lets go of those that are released, and takes them back."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from velora_core import CollisionEvent, RigidBody

from .._model import spatial
from .._model.description import Body, Clock, at_step
from .._model.direction import ANIMATED, FREE, Cues
from .._model.spatial import Array


@dataclass(eq=False)
class _Guided:
    body: Body
    rigid: RigidBody
    cues: Cues
    jumps: set[int]
    is_waiting: bool  # for its trigger
    state: int = ANIMATED
    was_released: bool = False
    # The steps at which it left its animation and came back to it, in turn.
    switches: list[int] = field(default_factory=list)
    # At its return: how far it was from its animation, and how that changed in a step.
    offset: Array | None = None

    def state_at(self, step: int, row: int) -> int:
        keyed = FREE if self.cues.states is None else int(at_step(self.cues.states, row))
        is_held = self.body.type == "kinematic" or step < self.body.release_step or self.is_waiting
        return keyed or (ANIMATED if is_held else FREE)

    def is_animated_at(self, step: int) -> bool:
        ends = [*self.switches, math.inf]
        is_away = any(
            left <= step <= back for left, back in zip(ends[::2], ends[1::2], strict=False)
        )
        return not is_away or step > (self.cues.return_step or math.inf)


class Guide:
    def __init__(
        self,
        pairs: Iterable[tuple[Body, RigidBody]],
        clock: Clock,
        jump_speed: float,
        cues: Mapping[int, Cues],
    ) -> None:
        """A body whose animation is faster than `jump_speed` is teleported, and hits nothing."""
        pairs, plain = list(pairs), Cues()
        self._guided: list[_Guided] = []
        # The lengths of the steps of the last frame, in seconds.
        self._recent: deque[float] = deque(maxlen=clock.steps_per_frame)
        waiting: dict[int, dict[RigidBody, _Guided]] = {}
        for body, rigid in pairs:
            own = cues.get(body.key, plain)
            is_held = bool(body.release_step) or own.trigger is not None
            is_animated = body.type == "kinematic" and len(body.path) > 1
            if not (is_held or is_animated or own.return_step or own.states is not None):
                continue
            jumps = _jumps(body, jump_speed * clock.step_seconds)
            self._guided.append(each := _Guided(body, rigid, own, jumps, own.trigger is not None))
            if own.trigger is not None:
                waiting.setdefault(own.trigger, {})[rigid] = each
            each.state = each.state_at(0, 0)
            each.switches += [0] * (each.state != ANIMATED)
            each.was_released = each.state == FREE
            if each.state != FREE and body.type == "dynamic":
                _hold(rigid)
        for body, rigid in pairs:
            if body.key in waiting:
                rigid.signals.on_trigger_enter.connect(partial(_wake, waiting[body.key]))

    def held_at(self, step: int) -> set[int]:
        """The keys of the bodies that followed their animation at a step that has been taken."""
        return {each.body.key for each in self._guided if each.is_animated_at(step)}

    def lead(self, step: int, row: int, last_seconds: float) -> None:
        """Call before each step. `row` is the step of the animation, which may have looped."""
        if step:
            self._recent.append(last_seconds)
        for each in self._guided:
            path, rigid = each.body.path, each.rigid
            if each.cues.return_step and step >= each.cues.return_step:
                _lead_back(each, step - each.cues.return_step, row, last_seconds)
                continue
            if (state := each.state_at(step, row)) != each.state:
                self._switch(each, state, step, row)
            if state == ANIMATED:
                if step and not row:
                    rigid.set_pose(path[0, :3], path[0, 3:])
                if row + 1 < len(path):
                    move = rigid.set_pose if row in each.jumps else rigid.move_to
                    move(path[row + 1, :3], path[row + 1, 3:])

    def _switch(self, each: _Guided, state: int, step: int, row: int) -> None:
        if ANIMATED in (each.state, state):
            each.switches.append(step)
        if state == FREE:
            _release(each, row or step, list(self._recent))
        else:
            _hold(each.rigid)
        if state == ANIMATED:
            # Teleport it. Covering the distance in one step would throw whatever is in the way.
            each.rigid.set_pose(*np.split(at_step(each.body.path, row), [3]))
        each.state = state


def _hold(rigid: RigidBody) -> None:
    rigid.type = "kinematic"
    rigid.velocity = rigid.angular_velocity = (0.0, 0.0, 0.0)


def _wake(waiting: dict[RigidBody, _Guided], event: CollisionEvent) -> None:
    visitor = event.other_body
    if visitor is None or visitor.static or event.other.trigger:
        return
    if visitor in waiting and not waiting[visitor].cues.is_tripwire:
        waiting[visitor].is_waiting = False
    elif visitor not in waiting:
        for each in waiting.values():
            each.is_waiting &= not each.cues.is_tripwire


def _difference(start: Array, end: Array) -> Array:
    """The shift from one pose to another, and then the turn as a rotation vector."""
    turn = spatial.multiply(end[3:], spatial.inverse(start[3:]))
    return np.concatenate([end[:3] - start[:3], spatial.rotation_vector(turn)])


def _release(guided: _Guided, row: int, recent: list[float]) -> None:
    """Hand a body over to physics with the mean velocity of its animation over the last frame.

    The velocity in the last step alone would be near zero at a Bezier key, which eases out.
    `recent` has the lengths of that frame's steps.
    """
    body, rigid = guided.body, guided.rigid
    rigid.type = "dynamic"
    velocity, spin = np.zeros(3), np.zeros(3)
    if guided.state == ANIMATED and len(body.path) > 1:
        recent = recent[-row:]
        poses = body.path[np.minimum(np.arange(row - len(recent), row + 1), len(body.path) - 1)]
        if (poses != poses[0]).any():
            # Summed step by step, since a body may make more than half a turn in a frame.
            turns = spatial.multiply(poses[1:, 3:], spatial.inverse(poses[:-1, 3:]))
            spin = spatial.rotation_vector(turns).sum(axis=0) / sum(recent)
            arm = spatial.rotate(poses[-1, 3:], np.array(rigid.mass_properties.center))
            velocity = (poses[-1, :3] - poses[0, :3]) / sum(recent) + np.cross(spin, arm)
    is_first, guided.was_released = not guided.was_released, True
    rigid.velocity = velocity + np.multiply(body.physics.velocity, is_first)
    rigid.angular_velocity = spin + np.multiply(body.physics.spin, is_first)
    is_still = not velocity.any() and not spin.any()
    if is_first and body.physics.start_asleep and is_still and guided.cues.trigger is None:
        rigid.sleep()
    else:
        rigid.wake_up()


def _lead_back(guided: _Guided, steps: int, row: int, seconds: float) -> None:
    """The body coasts on while its distance from the animation fades, so nothing jerks."""
    path, rigid = guided.body.path, guided.rigid
    now, then = at_step(path, row), at_step(path, row + 1)
    if guided.offset is None:
        motion = np.array([*rigid.point_velocity(rigid.position), *rigid.angular_velocity])
        gap = _difference(now, np.array([*rigid.position, *rigid.rotation]))
        guided.offset = np.array([gap, motion * seconds - _difference(now, then)])
        _hold(rigid)
    if steps >= guided.cues.return_steps and len(path) == 1:
        return
    done = min((steps + 1) / guided.cues.return_steps, 1.0)
    left = (1 - done * done * (3 - 2 * done)) * (guided.offset[0] + (steps + 1) * guided.offset[1])
    turn = spatial.from_rotation_vector(left[3:])
    rigid.move_to(then[:3] + left[:3], spatial.multiply(turn, then[3:]))


def _jumps(body: Body, distance: float) -> set[int]:
    lengths = np.linalg.norm(np.diff(body.path[:, :3], axis=0), axis=1)
    return set(np.flatnonzero(lengths > distance).tolist())
