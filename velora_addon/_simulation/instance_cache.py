"""Caches the states of simulated instances, which have no objects of their own."""

import math

import numpy as np

from velora_core._world.body_batch import BodyBatch

from .._model import spatial
from .._model.instance_groups import emitted_group, instance_groups_of
from .._model.instance_keys import InstanceFrame, Key, Tracks, state_rows, tracks_of
from .._model.spatial import Array
from .driver import Simulation
from .systems.emitters import EmitterSystem

# In m/s: the least change of velocity that counts as a hit. Gravity gives 0.08 in a default step.
_LEAST_HIT = 0.2


class InstanceCache:
    """Stores every instance's state once per frame, or per step if a bake has subframe keys.

    Instances are too numerous to store every step by default. The groups of the description's
    bodies come first, and then those of the emitters.
    """

    def __init__(self, simulation: Simulation) -> None:
        description, self._clock = simulation.description, simulation.clock
        self.steps_per_key = description.steps_per_instance_key
        self._least_hit = _LEAST_HIT / description.environment.meters_per_unit
        self._streams = simulation.system(EmitterSystem).streams
        described = instance_groups_of(simulation.bodies, self._clock)
        self.groups = [*described, *(emitted_group(each.emitter) for each in self._streams)]
        self._batches = [
            BodyBatch(simulation.world, [simulation.pairs[row][1] for row in group.rows])
            for group in described
        ]
        self._keys: list[list[Key]] = [[] for _ in self.groups]
        self.bytes_held = 0

    def take(self, step: int) -> list[str]:
        """Call once the world has reached each step.

        If any instance's state is not finite, stores nothing and returns the names of those
        instancers.
        """
        batches = [*self._batches, *(stream.batch for stream in self._streams)]
        for group, batch in zip(self.groups, batches, strict=True):
            if group.has_results and step:
                batch.note_hits(self._clock.frame_at(step), self._least_hit)
        if step % self.steps_per_key:
            return []
        taken: list[Key] = []
        for group, batch in zip(self.groups, self._batches, strict=False):
            states = state_rows(batch.motion(), batch.hits)
            taken.append((None, states if group.has_results else states[:, :7].copy()))
        taken += [stream.take_key() for stream in self._streams]
        pairs = zip(self.groups, taken, strict=True)
        if lost := [group.name for group, (_, now) in pairs if not np.isfinite(now).all()]:
            return lost
        for keys, (numbers, states) in zip(self._keys, taken, strict=True):
            # A group at rest reuses its previous arrays, and so takes no more memory.
            has_same_bodies = bool(keys) and numbers is keys[-1][0]
            if has_same_bodies and np.array_equal(states, keys[-1][1]):
                keys.append(keys[-1])
                continue
            keys.append((numbers, states))
            self.bytes_held += states.nbytes
            self.bytes_held += 0 if has_same_bodies or numbers is None else numbers.nbytes
        return []

    def saved_hits(self) -> list[Array]:
        return [batch.saved_hits() for batch in self._batches]

    def resume(self, earlier: "InstanceCache", step: int, hits: list[Array]) -> None:
        """Take over another's keys up to a step, at which `saved_hits` gave `hits`."""
        self._keys = [keys[: step // self.steps_per_key + 1] for keys in earlier._keys]
        self.bytes_held = sum({id(s): s.nbytes for keys in self._keys for _, s in keys}.values())
        for batch, saved in zip(self._batches, hits, strict=True):
            batch.restore_hits(saved)

    def step_needed(self, step: float) -> int:
        """Return the step that must have been simulated before `at(step)` is exact."""
        return math.ceil(step / self.steps_per_key - 1e-4) * self.steps_per_key

    def at(self, step: float) -> list[InstanceFrame]:
        """Return what each group shows at a step, interpolated between keys as in a bake."""
        found = [InstanceFrame(states) for states in self._described_states(step)]
        frame = np.float32(self._clock.frame_at(step))
        for stream, keys in zip(self._streams, self._keys[len(found) :], strict=True):
            (earlier, first), (numbers, second), weight = self._around(keys, step)
            assert numbers is not None
            if weight:
                table = stream.origins.copy()
                table[earlier] = first
                second = _blended(table[numbers], second, weight)
            lives = (stream.births[numbers] <= frame) & (frame < stream.deaths[numbers])
            # In the order of their numbers, as in a bake.
            rows = np.flatnonzero(lives)[numbers[lives].argsort()]
            found.append(InstanceFrame(second[rows], numbers[rows], stream.births[numbers[rows]]))
        return found

    def described_at(self, step: float) -> list[Array]:
        """Return the poses of each group that is not an emitter's."""
        return [states[:, :7] for states in self._described_states(step)]

    def tracks(self, last_step: int) -> list[Tracks]:
        """Return each group's keys up to a step."""
        kept = [keys[: last_step // self.steps_per_key + 1] for keys in self._keys]
        found = [tracks_of(keys) for keys in kept[: len(self._batches)]]
        for stream, keys in zip(self._streams, kept[len(found) :], strict=True):
            tracks = tracks_of(keys, stream.origins)
            found.append(tracks._replace(births=stream.births, deaths=stream.deaths))
        return found

    def _described_states(self, step: float) -> list[Array]:
        ends = (self._around(keys, step) for keys in self._keys[: len(self._batches)])
        return [_blended(a[1], b[1], weight) if weight else a[1] for a, b, weight in ends]

    def _around(self, keys: list[Key], step: float) -> tuple[Key, Key, float]:
        key = step / self.steps_per_key
        before = math.floor(key + 1e-4)
        first, second = (keys[min(each, len(keys) - 1)] for each in (before, before + 1))
        is_whole = key - before < 1e-4 or first is second
        return (first, first, 0.0) if is_whole else (first, second, key - before)


def _blended(first: Array, second: Array, weight: float) -> Array:
    """By lerp and slerp, as the nodes of a bake do. The last hit is that of the first."""
    states = first.copy()
    states[:, :8] += weight * (second[:, :8] - first[:, :8])
    turns = spatial.multiply(second[:, 3:7], spatial.inverse(first[:, 3:7])).astype(np.float64)
    part = spatial.from_rotation_vector(weight * spatial.rotation_vector(turns))
    states[:, 3:7] = spatial.multiply(part, first[:, 3:7])
    return states
