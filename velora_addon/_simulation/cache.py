"""The timeline's simulation cache. It steps on demand, and stores the poses of every step."""

import math
import threading
import time
import zlib
from collections.abc import Iterable
from copy import copy

import numpy as np

from velora_core import VeloraError, World
from velora_core._world.body_batch import BodyBatch

from .._model import spatial
from .._model.description import Description
from .._model.instance_keys import InstanceFrame
from .._model.joints import Break
from .._model.limits import MEMORY_ADVICE, memory_limit
from .._model.problems import Problem, merged
from .._model.spatial import Array
from .building.reuse import BuildCache
from .checkpoints import CHECKED_STEPS, Checkpoints, Saved
from .differences import common_steps
from .driver import Simulation
from .instance_cache import InstanceCache
from .monitors.breaks import BreakMonitor
from .monitors.falls import FallMonitor
from .monitors.overlaps import OverlapMonitor
from .posing.preview_solver import PoseSample
from .setups import SETUPS, ScriptError, Scripts, Setup
from .systems.emitters import EmitterSystem

_ADVICE = "Look for extreme speeds, sizes or masses, or shorten the scene."
# In seconds: how often a thread that waits for a step looks whether another has taken it.
_POLL_SECONDS = 0.002


class SimulationCache:
    def __init__(
        self,
        description: Description,
        setups: Iterable[Setup] = (),
        takes_first_step: bool = True,
        keeps_checkpoints: bool = False,
        parts: BuildCache | None = None,
    ) -> None:
        """`setups` are called with the world before its first step, after scripts' callbacks."""
        self.simulation = simulation = Simulation(description, earlier=parts)
        built = simulation.built
        self.clock = description.environment.clock
        self._world = built.world
        pairs = simulation.pairs

        self._rows = [row for row, body in enumerate(built.bodies) if body.is_mover]
        self.instances = InstanceCache(simulation)
        self.movers = [built.bodies[row] for row in self._rows]
        self.shapes = {body.key: body.shape.kind for body in built.bodies}
        self.masses = {pairs[row][0].key: pairs[row][1].mass_properties.mass for row in self._rows}
        self._falls = FallMonitor(built, description)
        self._overlaps = OverlapMonitor(self._world, built.bodies)
        self.description, self.pairs = description, pairs
        self._problems = merged([*description.problems, *simulation.problems])
        connections = built.connections
        self._breaks = BreakMonitor(self._world, self.clock, connections.bond_count)
        self.bonds = connections.bonds_by_body

        self._described = BodyBatch(self._world, [rigid for _, rigid in pairs])
        self._start = self._world.poses()[self._rows]
        self._inverse_start_rotations = spatial.inverse(self._start[:, 3:])
        rotations = [body.path[0, 3:] for body in self.movers]
        self._path_start_rotations = np.array(rotations).reshape(-1, 4)
        self._steps: list[Array] = []
        self._checksums: list[int] = []  # of each step's exact poses and velocities
        self._checkpoints = Checkpoints(simulation, keeps_checkpoints and not SETUPS)
        self.first_simulated = 0  # the steps before this one came from an earlier cache
        self._bytes_held, self._memory_limit = 0, memory_limit()
        self.failure: Problem | None = None
        self._record()
        # The worker, renders and exporters ask for poses from threads of their own.
        self._lock = threading.Lock()
        self._scripts = Scripts(self._world, pairs)
        try:
            if self.failure is None:
                self._scripts.set_up(setups)
        except ScriptError as error:
            self._fail_script(error)
        # Take the first step now, so that initial overlaps are reported before the user plays.
        self.extend(int(takes_first_step))

    @classmethod
    def following(cls, earlier: "SimulationCache | None", new: Description) -> "SimulationCache":
        """Return a cache that builds and simulates again only what an edit can have changed."""
        parts = earlier.simulation.built.cache if earlier else None
        if earlier and not (earlier.failure or SETUPS):
            steps = common_steps(earlier.description, new)
            last = min(earlier.reached, new.environment.clock.last_step)
            if steps == math.inf and last == earlier.reached:
                return earlier._described_as(new)
            usable = earlier._checkpoints.up_to(min(steps, last) - CHECKED_STEPS)
            if usable:
                cache = cls(new, takes_first_step=False, keeps_checkpoints=True, parts=parts)
                if cache._checkpoints.is_on and cache._resume(earlier, usable):
                    return cache
        return cls(new, keeps_checkpoints=True, parts=parts)

    def _described_as(self, description: Description) -> "SimulationCache":
        """Share the world and its poses with a description that gives the same result."""
        cache, bodies = copy(self), {body.key: body for body in description.bodies}
        cache.description, cache.clock = description, description.environment.clock
        cache.movers = [bodies[body.key] for body in self.movers]
        cache._problems = merged([*description.problems, *self.simulation.problems])
        cache.first_simulated = self.reached
        return cache

    def _resume(self, earlier: "SimulationCache", usable: list[Saved]) -> bool:
        """Go on from the last checkpoint. Return whether that repeats the earlier steps exactly."""
        step, saved, hits = usable[-1]
        try:
            saved.restore(self._world)
        except ValueError:
            return False
        self._steps, self._checksums = earlier._steps[: step + 1], earlier._checksums[: step + 1]
        self._bytes_held = sum({id(each): each.nbytes for each in self._steps}.values())
        self._checkpoints.saved, self.first_simulated = usable, step
        self.simulation.resume(earlier.simulation, step)
        self.instances.resume(earlier.instances, step, hits)
        self._breaks.resume(earlier._breaks, self.clock.frame_at(step))
        self._overlaps.resume(earlier._overlaps, step)
        self.extend(end := step + CHECKED_STEPS)
        return self._checksums == earlier._checksums[: end + 1]

    @property
    def world(self) -> World:
        """The engine's world, in its state after the last simulated step."""
        return self._world

    @property
    def reached(self) -> int:
        """The last step simulated so far."""
        return len(self._steps) - 1

    @property
    def problems(self) -> list[Problem]:
        watched = [*self._overlaps.problems, *self._breaks.problems(), *self._falls.problems()]
        watched += [each for system in self.simulation.systems for each in system.problems()]
        return [*self._problems, *watched, *filter(None, [self.failure])]

    @property
    def breaks(self) -> list[Break]:
        """The joints and bonds that have broken so far, in chronological order."""
        return list(self._breaks.breaks)

    def extend(self, step: int, seconds: float = math.inf, only_waits: bool = False) -> bool:
        """Simulate up to a step. Return False if `seconds` of wall time run out first.

        With `only_waits` the steps are left to another thread.
        """
        deadline = time.perf_counter() + seconds
        while not self.has_reached(step):
            if time.perf_counter() > deadline:
                return False
            if only_waits:
                time.sleep(_POLL_SECONDS)
            elif self._lock.acquire(timeout=_POLL_SECONDS):
                try:
                    if not self.has_reached(step):  # another thread may have taken it meanwhile
                        self._try_to_advance()
                finally:
                    self._lock.release()
        return True

    def has_reached(self, step: float) -> bool:
        """Whether there is nothing left to simulate before a step."""
        return self.reached >= step or self.failure is not None

    def step_needed(self, frame: float) -> int:
        """Return the step that must have been simulated before a frame can be shown."""
        step = self.clock.step_at(frame)
        return self.instances.step_needed(step) if self.instances.groups else math.ceil(step - 1e-4)

    def _try_to_advance(self) -> None:
        try:
            self._advance()
        except MemoryError:
            self._fail((), "out of memory", "Use fewer or lighter objects.")
        except ScriptError as error:
            self._fail_script(error)
        except VeloraError as error:
            self._fail((), str(error).rstrip("."))

    def motion(self, step: int) -> Array:
        """Return each mover's translation and rotation since the start, as a pose."""
        self.extend(step)
        motion: Array = self._steps[min(step, self.reached)].astype(np.float64)
        motion[:, 3:] = spatial.normalized(motion[:, 3:])
        return motion

    def poses(self, step: int) -> Array:
        """Return the movers' poses in the world."""
        poses = self.motion(step)
        poses[:, :3] += self._start[:, :3]
        poses[:, 3:] = spatial.multiply(poses[:, 3:], self._path_start_rotations)
        return poses

    def around(self, frame: float) -> tuple[PoseSample, PoseSample, float]:
        """Return the samples before and after a frame, and the weight to interpolate by."""
        step = self.clock.step_at(frame)
        if abs(step - round(step)) < 1e-4:
            sample = self.poses(round(step)), round(step)
            return sample, sample, 0.0
        before = math.floor(step)
        return (self.poses(before), before), (self.poses(before + 1), before + 1), step % 1

    def instances_at(self, frame: float) -> list[InstanceFrame]:
        """Return what each instance group shows at a frame."""
        step = self.clock.step_at(frame)
        self.extend(self.instances.step_needed(step))
        return self.instances.at(step)

    def dynamic_poses(self, step: int) -> Array:
        """Return the poses of the description's dynamic bodies, in the world's order."""
        if not self.instances.groups:
            return self.poses(step)
        self.extend(self.instances.step_needed(step))
        rows = [
            np.array(self._rows, dtype=np.intp),
            *(group.rows for group in self.instances.groups),
        ]
        poses: Array = np.concatenate([self.poses(step), *self.instances.described_at(step)])
        return np.asarray(poses[np.concatenate(rows).argsort()])

    def _advance(self) -> None:
        step = self.reached
        before: list[Array] = []
        control = (
            (lambda: before.append(self._world.poses())) if self._overlaps.is_due(step) else None
        )
        with self._scripts.watching():
            self.simulation.step(step, self.simulation.seconds(step), control)
        self._record()
        if before and self.failure is None:
            self._overlaps.update(step, before[0])
        if self.failure is None and self._checkpoints.is_due(step + 1):
            self._checkpoints.save(step + 1, self.instances.saved_hits())

    def _record(self) -> None:
        exact = self._described.motion()
        every = exact[:, :7]
        poses = every[self._rows]
        # Store offsets from the start pose, which stay precise in float32 far from the origin.
        motion = np.empty(poses.shape, dtype=np.float32)
        motion[:, :3] = poses[:, :3] - self._start[:, :3]
        motion[:, 3:] = spatial.multiply(poses[:, 3:], self._inverse_start_rotations)
        if not np.isfinite(motion).all():
            rows = np.flatnonzero(~np.isfinite(motion).all(axis=1))
            self._fail(tuple(self.movers[row].name for row in rows), "a pose is out of range")
            return
        if lost := self.instances.take(len(self._steps)):
            self._fail(tuple(lost), "a pose is out of range")
            return
        # A world at rest reuses the previous step's array, and so takes no more memory.
        is_still = bool(self._steps) and np.array_equal(motion, self._steps[-1])
        self._checksums.append(zlib.crc32(exact.data))
        self._steps.append(self._steps[-1] if is_still else motion)
        self._bytes_held += 0 if is_still else motion.nbytes
        if self._bytes_held + self.instances.bytes_held > self._memory_limit:
            limit = f"its poses reached the limit of {self._memory_limit / 1e9:g} GB"
            self._fail((), limit, MEMORY_ADVICE)
        if self.reached % self.clock.steps_per_frame == 0:
            self._falls.update(every)
            self._falls.update_streams(self.simulation.system(EmitterSystem).streams)

    def _fail_script(self, error: ScriptError) -> None:
        frame = self.clock.frame_at(self.reached)
        cause = f"A script stopped the simulation at frame {frame:.0f}: {error.reason}."
        self.failure = Problem("ERROR", (), cause, f"See {error.place}.")

    def _fail(self, names: tuple[str, ...], reason: str, fix: str = _ADVICE) -> None:
        cause = (
            f"The simulation stopped at frame {self.clock.frame_at(self.reached):.0f}: {reason}."
        )
        self.failure = Problem("ERROR", names, cause, fix)
