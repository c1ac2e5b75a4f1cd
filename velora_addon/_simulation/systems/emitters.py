"""Runs the emitters after each step, and reports those that cannot keep up."""

from collections.abc import Iterator

import velora_core as core

from ..._model.description import Body, Description
from ..._model.problems import Problem, count
from ..emitting.stream import Stream
from .base import BlenderOnlySystem, Context, StepTime


class EmitterSystem(BlenderOnlySystem):
    feature = "an emitter, and has none of its bodies"

    def __init__(self, context: Context) -> None:
        description, self._listeners = context.description, context.birth_listeners
        self._clock = clock = description.environment.clock
        rigids = {body.key: rigid for body, rigid in context.pairs} if description.emitters else {}
        self.streams: list[Stream] = []
        self._step, self._seconds = 0, clock.step_seconds
        for emitter in description.emitters:
            stride, carrier = description.steps_per_instance_key, rigids.get(emitter.carrier or 0)
            if emitter.carrier and carrier is None:
                continue  # the engine has refused the carrier, and that is reported
            try:
                stream = Stream(emitter, context.world, clock, stride, carrier, self._announce)
                stream.advance(0, self._seconds)
            except core.VeloraError as error:
                context.report_refusal(emitter.name, error)
            else:
                self.streams.append(stream)

    @staticmethod
    def users(description: Description) -> Iterator[str]:
        return (emitter.name for emitter in description.emitters)

    def pre_step(self, time: StepTime) -> None:
        self._step, self._seconds = time.step + 1, time.seconds

    def post_step(self) -> None:
        for stream in self.streams:
            stream.advance(self._step, self._seconds)

    def problems(self) -> list[Problem]:
        found, clock = [], self._clock
        for stream in self.streams:
            if (frames := int(stream.longest_wait / clock.steps_per_frame)) >= 1:
                cause = (
                    f"It has a backlog: births wait for room for up to {count(frames, 'frame')}."
                )
                if len(stream.waiting):
                    now = clock.frame_at(self._step)
                    cause += f" At frame {now:.0f}, {len(stream.waiting):,} are still waiting."
                fix = "Make it larger, give the bodies more speed, or emit fewer in each frame."
                found.append(Problem("WARNING", (stream.emitter.name,), cause, fix))
        return found

    def _announce(self, body: Body, rigid: core.RigidBody) -> None:
        for listener in self._listeners:
            listener(body, rigid)
