"""The bodies of one emitter: those that wait, those that live, and when each was born."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

import velora_core as core
from velora_core._world.body_batch import BodyBatch

from ..._model import spatial
from ..._model.description import Body, Clock, at_step
from ..._model.emitters import Emitter
from ..._model.instance_keys import COLUMNS, state_rows
from ..._model.spatial import Array
from .launches import Sweep, after_free_flight, draw_launches
from .room import Room
from .templates import Template, origins_of

# Birth places are found by rejection sampling. A step gives up after _MIN_MISSES rejections in a
# row, plus four for each body that has just fallen due, and after _MAX_MISSES at the most.
_MIN_MISSES, _MAX_MISSES = 24, 400
_BATCH = 96  # the fewest places that are drawn at a time, since each call to NumPy is slow
# In steps. A birth is at least this long after a step, so that float32 frames tell the two apart.
_EARLIEST = 0.02


class Stream:
    def __init__(
        self,
        emitter: Emitter,
        world: core.World,
        clock: Clock,
        steps_per_key: int,
        carrier: core.RigidBody | None,
        on_birth: Callable[[Body, core.RigidBody], None],
    ) -> None:
        self.emitter, self._world, self._clock = emitter, world, clock
        self._steps_per_key, self._carrier, self._on_birth = steps_per_key, carrier, on_birth
        self._templates: dict[tuple[int, float], Template] = {}
        self._radius = max(self._template(n, 1.0).radius for n in range(len(emitter.sources)))
        # A bound on the distance from a body's origin to its surface.
        self.reach = 2 * self._radius * float(emitter.sizes.max(initial=1.0))
        self._pose = self._pose_at(0)
        self._due_count = 0
        self.waiting = np.empty(0, dtype=np.int32)  # the numbers of the bodies that are overdue
        self.longest_wait = 0.0  # in steps

        # By body: the frames of its birth and its removal, and its state at birth extrapolated
        # back to the previous key, from which the first frame is interpolated.
        self.births = np.full(emitter.count, np.inf, dtype=np.float32)
        self.deaths = self.births.copy()
        self.origins = np.zeros((emitter.count, COLUMNS), dtype=np.float32)
        # The bodies that are in the world, oldest first.
        self.batch, self._rigids = BodyBatch(world), deque[core.RigidBody]()
        self._numbers = np.empty(0, dtype=np.int32)
        self._expired: list[tuple[Array, Array]] = []

    def advance(self, step: int, seconds: float) -> None:
        """Call once the world has reached a step, with the length of the one that led there."""
        emitter = self.emitter
        if emitter.lifetime is not None:
            self._remove_expired(step, seconds)
        before, self._pose = self._pose, self._pose_at(step)
        due_count = int(np.searchsorted(emitter.due_steps, step + 1e-6, "right"))
        fresh = np.arange(self._due_count, due_count, dtype=np.int32)
        self._due_count = due_count
        if not len(fresh) + len(self.waiting):
            return
        self.waiting = np.concatenate([self.waiting, fresh])
        # No step leads to the first, so its bodies inherit the motion of the step that follows.
        poses = np.array([before, self._pose if step else self._pose_at(1)])
        scalings = np.array([at_step(emitter.scaling, max(step, 1) + each) for each in (-1, 0)])
        miss_limit = min(_MIN_MISSES + 4 * len(fresh), _MAX_MISSES)
        self._emit(step, Sweep(poses, scalings, seconds), miss_limit)
        if len(self.waiting):
            self.longest_wait = max(self.longest_wait, step - emitter.due_steps[self.waiting[0]])

    def take_key(self) -> tuple[Array, Array]:
        """Return the numbers and the states of the bodies that have lived since the last key."""
        parts = [*self._expired, (self._numbers, state_rows(self.batch.motion(), self.batch.hits))]
        self._expired = []
        if len(parts) == 1:
            return parts[0]
        return np.concatenate([each[0] for each in parts]), np.vstack([each[1] for each in parts])

    def _pose_at(self, step: int) -> Array:
        pose, carrier = at_step(self.emitter.path, step), self._carrier
        if carrier is None:
            return pose
        return spatial.compose(np.array([*carrier.position, *carrier.rotation]), pose)

    def _template(self, source: int, size: float) -> Template:
        if (source, size) not in self._templates:
            body, weight = self.emitter.sources[source].body, self.emitter.field_weight
            self._templates[source, size] = Template(body, size, weight)
        return self._templates[source, size]

    def _templates_of(self, numbers: Array) -> list[Template]:
        sources, sizes = self.emitter.source_numbers[numbers], self.emitter.sizes[numbers]
        return list(map(self._template, sources.tolist(), sizes.tolist()))

    def _emit(self, step: int, sweep: Sweep, miss_limit: int) -> None:
        random, room = self.emitter.random(2, step), Room(self._world, self._radius)
        born: list[tuple[Array, Array, Array]] = []
        misses, width, is_offset = 0, miss_limit, False
        while len(self.waiting) and misses < miss_limit:
            first = self.waiting[:width]
            numbers = np.tile(first, math.ceil(_BATCH / len(first)))
            # A body that is on time is born between two steps, so a stream has no layers.
            due = self.emitter.due_steps[numbers]
            times = np.where(due > step - 1 + 1e-6, np.clip(due, step - 1 + _EARLIEST, step), step)
            shares = times - max(step - 1, 0)
            motion, normals = draw_launches(self.emitter, random, numbers, sweep, shares)
            templates = self._templates_of(first) * (len(numbers) // len(first))
            if is_offset:  # the emitter may lie on a floor or a wall, so try just in front of it
                heights = np.array([each.radius for each in templates]) * random.random(len(due))
                motion[:, :3] += 1.2 * normals * heights[:, None]
            motion = self._after_flight_with_locks(
                motion, (step - times) * sweep.seconds, templates[0].body
            )
            centers = motion[:, :3].tolist()
            motion[:, :7] = origins_of(templates, motion)
            probes = spatial.compose(motion[:, :7], np.array([t.probe_pose for t in templates]))

            rows: dict[int, int] = {}  # by the number of each body that has found room
            for row, (number, probe) in enumerate(
                zip(numbers.tolist(), probes.tolist(), strict=True)
            ):
                if number in rows:
                    continue
                if room.claim(templates[row], centers[row], probe):
                    rows[number], misses = row, 0
                elif (misses := misses + 1) >= miss_limit:
                    break
                elif not is_offset and room.is_blocked_by_scenery and 2 * misses >= miss_limit:
                    is_offset = True
                    break
            found = list(rows.values())
            born.append((numbers[found], times[found], motion[found]))
            left = np.delete(first, np.array(found, dtype=np.intp) % len(first))
            self.waiting = np.concatenate([left, self.waiting[width:]])
            width = max(width, 2 * len(rows))
        self._add(step, sweep.seconds, *map(np.concatenate, zip(*born, strict=True)))

    def _after_flight_with_locks(self, motion: Array, seconds: Array, body: Body) -> Array:
        physics = body.physics
        is_free = ~np.array([*physics.lock_location, *physics.lock_rotation])
        motion[:, 7:] *= is_free
        gravity = np.array(self._world.gravity) * physics.gravity_scale * is_free[:3]
        return after_free_flight(motion, seconds, gravity)

    def _add(self, step: int, seconds: float, numbers: Array, times: Array, motion: Array) -> None:
        if not len(numbers):
            return
        order = times.argsort(kind="stable")
        numbers, times, motion = numbers[order], times[order], motion[order]
        rigids = []
        for template, row in zip(self._templates_of(numbers), motion.tolist(), strict=True):
            rigids.append(self._world.add(template.make(row)))
            self._on_birth(template.body, rigids[-1])
        self.batch.extend(rigids)
        self._rigids.extend(rigids)
        self._numbers = np.concatenate([self._numbers, numbers])
        self.births[numbers] = self._clock.first_frame + times / self._clock.steps_per_frame
        self.deaths[numbers] = self.births[numbers] + (self.emitter.lifetime or np.inf)
        since_key = (step - 1) % self._steps_per_key + 1 if step else 0
        earlier = after_free_flight(motion, np.full(len(numbers), -since_key * seconds))
        self.origins[numbers] = state_rows(earlier, np.zeros((len(numbers), 2)))

    def _remove_expired(self, step: int, seconds: float) -> None:
        frame = np.float32(self._clock.frame_at(step))
        if not len(self._numbers) or self.deaths[self._numbers[0]] > frame:
            return
        count = int(np.searchsorted(self.deaths[self._numbers], frame, "right"))
        # It is seen until some time between two keys, so the second needs a pose for it too.
        ahead = np.full(count, -step % self._steps_per_key * seconds)
        motion = after_free_flight(self.batch.motion(slice(count)), ahead)
        self._expired.append((self._numbers[:count], state_rows(motion, self.batch.hits[:count])))
        self._numbers = self._numbers[count:]
        self.batch.drop_first(count)
        for _ in range(count):
            self._world.remove(self._rigids.popleft())
