"""Moves bodies along their animation, and switches them between animated and dynamic."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from velora_core import CollisionEvent, RigidBody

from ..._model import spatial
from ..._model.description import Body, Description, at_step
from ..._model.direction import ANIMATED, FREE, BodyDirection
from ..._model.spatial import Array
from .base import BlenderOnlySystem, Context, LevelSystem, Record, StepTime, System
from .keyframes import looping_keyframes

_UNDIRECTED = BodyDirection()


@dataclass(eq=False)
class _Driven:
    body: Body
    rigid: RigidBody
    direction: BodyDirection
    jumps: set[int]  # the rows at which it is teleported
    is_waiting: bool  # whether it is still waiting for its trigger
    state: int = ANIMATED
    was_released: bool = False
    # The steps at which it left its animation and returned to it, alternately.
    switches: list[int] = field(default_factory=list)
    # At its return step: its offset from the animated pose, and that offset's change per step.
    offset: Array | None = None

    def state_at(self, step: int, row: int) -> int:
        keyed = FREE if self.direction.states is None else int(at_step(self.direction.states, row))
        is_held = self.body.type == "kinematic" or step < self.body.release_step or self.is_waiting
        return keyed or (ANIMATED if is_held else FREE)

    def is_animated_at(self, step: int) -> bool:
        ends = [*self.switches, math.inf]
        is_away = any(
            left <= step <= back for left, back in zip(ends[::2], ends[1::2], strict=False)
        )
        return not is_away or step > (self.direction.return_step or math.inf)


class KinematicDriver(System):
    """Before each step, gives each body that follows its animation the next pose as a target."""

    def __init__(self, context: Context) -> None:
        self._clock = context.description.environment.clock
        directions = context.description.direction.bodies
        self._driven: list[_Driven] = []
        # The lengths in seconds of the most recent steps, one frame's worth.
        self._recent: deque[float] = deque(maxlen=self._clock.steps_per_frame)
        waiting: dict[int, dict[RigidBody, _Driven]] = {}
        for body, rigid in context.pairs:
            own = directions.get(body.key, _UNDIRECTED)
            if not self._drives(body, own):
                continue
            jumps = _jumps(body, context.teleport_speed * self._clock.step_seconds)
            self._driven.append(each := _Driven(body, rigid, own, jumps, own.trigger is not None))
            if own.trigger is not None:
                waiting.setdefault(own.trigger, {})[rigid] = each
            each.state = each.state_at(0, 0)
            each.switches += [0] * (each.state != ANIMATED)
            each.was_released = each.state == FREE
            if each.state != FREE and body.type == "dynamic":
                _hold(rigid)
        for body, rigid in context.pairs if waiting else ():
            if body.key in waiting:
                rigid.signals.on_trigger_enter.connect(partial(_wake, waiting[body.key]))

    @staticmethod
    @abstractmethod
    def _drives(body: Body, direction: BodyDirection) -> bool: ...

    def held_at(self, step: int) -> set[int]:
        """The keys of the bodies that followed their animation at a step that has been taken."""
        return {each.body.key for each in self._driven if each.is_animated_at(step)}

    def pre_step(self, time: StepTime) -> None:
        step, row = time.step, time.row
        if step:
            self._recent.append(time.last_seconds)
        for each in self._driven:
            path, rigid = each.body.path, each.rigid
            if each.direction.return_step and step >= each.direction.return_step:
                steps = step - each.direction.return_step
                if steps >= each.direction.return_steps and (not row or row in each.jumps):
                    # It is back on its animation, which has looped or jumps here.
                    rigid.set_pose(*np.split(at_step(path, row + (row in each.jumps)), [3]))
                _blend_back(each, steps, row, time.last_seconds)
                continue
            if (state := each.state_at(step, row)) != each.state:
                self._switch(each, state, step, row)
            if state == ANIMATED:
                if step and not row:  # the animation has looped
                    rigid.set_pose(path[0, :3], path[0, 3:])
                if row + 1 < len(path):
                    move = rigid.set_pose if row in each.jumps else rigid.move_to
                    move(path[row + 1, :3], path[row + 1, 3:])

    def _switch(self, each: _Driven, state: int, step: int, row: int) -> None:
        if ANIMATED in (each.state, state):
            each.switches.append(step)
        if state == FREE:
            # At row 0 the animation has looped, and the body has the velocity of its end.
            _release(each, row or self._clock.last_step, list(self._recent))
        else:
            _hold(each.rigid)
        if state == ANIMATED:
            # Teleport it. Covering the distance in one step would throw whatever is in the way.
            each.rigid.set_pose(*np.split(at_step(each.body.path, row), [3]))
        each.state = state


class AnimatedBodySystem(KinematicDriver, LevelSystem):
    """Bodies of the type Animated. A level holds their motion as looping keyframes."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._frame_paths = context.description.frame_paths

    @staticmethod
    def _drives(body: Body, direction: BodyDirection) -> bool:
        return body.type == "kinematic" and len(body.path) > 1

    def to_level(self, level: Record, bodies: list[tuple[Body, Record]]) -> None:
        for body, record in bodies if self._frame_paths else ():
            if (path := self._frame_paths.get(body.key)) is not None:
                keys = looping_keyframes(path, self._clock)
                record["behaviors"] = [{"type": "keyframes", "settings": keys}]


class ActivationSystem(KinematicDriver, BlenderOnlySystem):
    """Dynamic bodies that are animated or frozen for a part of the shot."""

    feature = "Release At, Return At, Wait For, Animated or Frozen: the body is dynamic throughout"

    @staticmethod
    def _drives(body: Body, direction: BodyDirection) -> bool:
        is_held = bool(body.release_step) or direction.trigger is not None
        return is_held or bool(direction.return_step) or direction.states is not None

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        directions = description.direction.bodies
        for body in description.bodies:
            if ActivationSystem._drives(body, directions.get(body.key, _UNDIRECTED)):
                yield body.subject


def _hold(rigid: RigidBody) -> None:
    rigid.type = "kinematic"
    rigid.velocity = rigid.angular_velocity = (0.0, 0.0, 0.0)


def _wake(waiting: dict[RigidBody, _Driven], event: CollisionEvent) -> None:
    visitor = event.other_body
    if visitor is None or visitor.static or event.other.trigger:
        return
    if visitor in waiting and not waiting[visitor].direction.waits_for_other_body:
        waiting[visitor].is_waiting = False
    elif visitor not in waiting:
        for each in waiting.values():
            each.is_waiting &= not each.direction.waits_for_other_body


def _difference(start: Array, end: Array) -> Array:
    """Return the translation and the rotation vector from one pose to another."""
    turn = spatial.multiply(end[3:], spatial.inverse(start[3:]))
    return np.concatenate([end[:3] - start[:3], spatial.rotation_vector(turn)])


def _release(driven: _Driven, row: int, recent: list[float]) -> None:
    """Hand a body over to physics with the mean velocity of its animation over the last frame.

    The velocity in the last step alone would be near zero at a Bezier key, which eases out.
    `recent` has the lengths of that frame's steps.
    """
    body, rigid = driven.body, driven.rigid
    rigid.type = "dynamic"
    velocity, spin = np.zeros(3), np.zeros(3)
    if driven.state == ANIMATED and len(body.path) > 1:
        recent = recent[-row:]
        poses = body.path[np.minimum(np.arange(row - len(recent), row + 1), len(body.path) - 1)]
        if (poses != poses[0]).any():
            # Summed step by step, since a body may make more than half a turn in a frame.
            turns = spatial.multiply(poses[1:, 3:], spatial.inverse(poses[:-1, 3:]))
            spin = spatial.rotation_vector(turns).sum(axis=0) / sum(recent)
            arm = spatial.rotate(poses[-1, 3:], np.array(rigid.mass_properties.center))
            velocity = (poses[-1, :3] - poses[0, :3]) / sum(recent) + np.cross(spin, arm)
    is_first, driven.was_released = not driven.was_released, True
    rigid.velocity = velocity + np.multiply(body.physics.velocity, is_first)
    rigid.angular_velocity = spin + np.multiply(body.physics.spin, is_first)
    is_still = not velocity.any() and not spin.any()
    if is_first and body.physics.start_asleep and is_still and driven.direction.trigger is None:
        rigid.sleep()
    else:
        rigid.wake_up()


def _blend_back(driven: _Driven, steps: int, row: int, seconds: float) -> None:
    """Return a body to its animation with no jump in position or velocity.

    Its offset from the animation is extrapolated linearly, and faded out by a smoothstep.
    """
    path, rigid = driven.body.path, driven.rigid
    now, then = at_step(path, row), at_step(path, row + 1)
    if driven.offset is None:
        motion = np.array([*rigid.point_velocity(rigid.position), *rigid.angular_velocity])
        gap = _difference(now, np.array([*rigid.position, *rigid.rotation]))
        driven.offset = np.array([gap, motion * seconds - _difference(now, then)])
        _hold(rigid)
    if steps >= driven.direction.return_steps and len(path) == 1:
        return
    done = min((steps + 1) / driven.direction.return_steps, 1.0)
    left = (1 - done * done * (3 - 2 * done)) * (driven.offset[0] + (steps + 1) * driven.offset[1])
    turn = spatial.from_rotation_vector(left[3:])
    rigid.move_to(then[:3] + left[:3], spatial.multiply(turn, then[3:]))


def _jumps(body: Body, distance: float) -> set[int]:
    lengths = np.linalg.norm(np.diff(body.path[:, :3], axis=0), axis=1)
    return set(np.flatnonzero(lengths > distance).tolist())
