"""Gives bodies their keyframes, and the times and triggers at which they leave them."""

import numpy as np

import velora_core as core

from ..._model.description import Body
from ..._model.direction import ANIMATED, FROZEN, BodyDirection
from .base import Context, LevelSystem

_UNDIRECTED = BodyDirection()


def is_activated(body: Body, direction: BodyDirection) -> bool:
    """Whether it is a dynamic body that is animated or frozen for a part of the shot."""
    is_held = bool(body.release_step) or direction.trigger is not None
    is_switched = bool(direction.return_step) or direction.states is not None
    return body.type == "dynamic" and (is_held or is_switched)


class AnimatedBodySystem(LevelSystem):
    """Keyframes for Animated bodies, and for dynamic ones that keep to or follow theirs."""

    def __init__(self, context: Context) -> None:
        directions, wheels = (
            context.description.direction.bodies,
            context.description.behaviors.wheel_keys,
        )
        for body, rigid in context.pairs:
            own = directions.get(body.key, _UNDIRECTED)
            moves = body.type == "kinematic" and len(body.path) > 1 and body.key not in wheels
            follows = own.follow is not None or "follow" in body.overrides
            if own.played_steps and body.path_steps is None and context.description.is_game:
                first, last = own.played_steps
                rows = np.minimum(np.arange(first, last + 1), len(body.path) - 1)
                rigid.add_behavior(context.keys.paused_keyframes(body.path[rows]))
            elif moves or follows or is_activated(body, own):
                rigid.add_behavior(context.keys.keyframes(body.path, body.path_steps))


class ActivationSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        directions = context.description.direction.bodies
        self._keys, self._step = context.keys, 0
        self._windows = context.keys.recent_frame_seconds()
        self._rigids = {body.key: rigid for body, rigid in context.pairs}
        # By key: the activation, and the steps at which it left its keyframes and came back.
        self._driven: dict[int, tuple[core.Activation, list[int]]] = {}
        # The same for the bodies that only a release frame holds, whose steps are known already.
        self._releases: dict[int, int] = {}
        for body, rigid in context.pairs:
            if is_activated(body, own := directions.get(body.key, _UNDIRECTED)):
                activation = self._activate(body, rigid, own)
                if own.trigger is None and own.states is None and not own.return_step:
                    self._releases[body.key] = body.release_step
                else:
                    self._driven[body.key] = activation, []

    def _activate(self, body: Body, rigid: core.RigidBody, own: BodyDirection) -> core.Activation:
        keys, physics = self._keys, body.physics
        states = np.zeros(1) if own.states is None else own.states
        activation = core.Activation(
            release_time=float(keys.time_of(body.release_step)),
            release_window=keys.frame_seconds,
            wait_for=self._rigids.get(own.trigger or 0),
            waits_for_other=own.waits_for_other_body,
            velocity=physics.velocity,
            angular_velocity=physics.spin,
            starts_asleep=physics.start_asleep,
            is_animated=states[0] == ANIMATED,
            is_frozen=states[0] == FROZEN,
        )
        if own.return_step:
            start, end = keys.time_of(np.array([0, own.return_steps]) + own.return_step).tolist()
            activation.return_time, activation.return_duration = start, end - start
        rigid.add_behavior(activation)
        keys.add_track(activation, "is_animated", states == ANIMATED)
        keys.add_track(activation, "is_frozen", states == FROZEN)
        if self._windows is not None:
            keys.add_track(activation, "release_window", self._windows)
        return activation

    def post_step(self) -> None:
        for activation, switches in self._driven.values():
            if activation.is_on_keyframes == len(switches) % 2:
                switches.append(self._step)
        self._step += 1

    def resume(self, earlier: "ActivationSystem", step: int) -> None:
        self._step = step
        for key in self._driven.keys() & earlier._driven.keys():
            self._driven[key][1][:] = [each for each in earlier._driven[key][1] if each < step]

    def held_at(self, step: int) -> set[int]:
        """The keys of the bodies that followed their animation at a step that has been taken."""

        def is_away(switches: list[int]) -> bool:
            ends = [*switches, step]
            return any(
                left <= step <= back for left, back in zip(ends[::2], ends[1::2], strict=False)
            )

        held = {key for key, (_, switches) in self._driven.items() if not is_away(switches)}
        return held | {key for key, release in self._releases.items() if step < release}
