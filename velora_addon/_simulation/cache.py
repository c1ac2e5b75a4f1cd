"""The timeline's simulation cache. It steps on demand, and stores the poses of every step."""

import math
import threading
import time
from collections.abc import Iterable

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
from .driver import Simulation
from .instance_cache import InstanceCache
from .monitors.breaks import BreakMonitor
from .monitors.falls import FallMonitor
from .monitors.overlaps import OverlapMonitor
from .posing.preview_solver import PoseSample
from .setups import ScriptError, Scripts, Setup

_ADVICE = "Look for extreme speeds, sizes or masses, or shorten the scene."


class SimulationCache:
    def __init__(
        self, description: Description, setups: Iterable[Setup] = (), takes_first_step: bool = True
    ) -> None:
        """`setups` are called with the world before its first step, after scripts' callbacks."""
        self.simulation = simulation = Simulation(description)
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
        self._bytes_held, self._memory_limit = 0, memory_limit()
        self.failure: Problem | None = None
        self._record()
        # Renders and exporters ask for poses from threads of their own.
        self._lock = threading.Lock()
        self._scripts = Scripts(self._world, pairs)
        try:
            if self.failure is None:
                self._scripts.set_up(setups)
        except ScriptError as error:
            self._fail_script(error)
        # Take the first step now, so that initial overlaps are reported before the user plays.
        self.extend(int(takes_first_step))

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

    def extend(self, step: int, seconds: float = math.inf) -> bool:
        """Simulate up to a step. Return False if `seconds` of wall time run out first."""
        deadline = time.perf_counter() + seconds
        with self._lock:
            while self.reached < step and self.failure is None:
                if time.perf_counter() > deadline:
                    return False
                try:
                    self._advance()
                except MemoryError:
                    self._fail((), "out of memory", "Use fewer or lighter objects.")
                except ScriptError as error:
                    self._fail_script(error)
                except VeloraError as error:
                    self._fail((), str(error).rstrip("."))
        return True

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

    def _record(self) -> None:
        every = self._described.motion()[:, :7]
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
        self._steps.append(self._steps[-1] if is_still else motion)
        self._bytes_held += 0 if is_still else motion.nbytes
        if self._bytes_held + self.instances.bytes_held > self._memory_limit:
            limit = f"its poses reached the limit of {self._memory_limit / 1e9:g} GB"
            self._fail((), limit, MEMORY_ADVICE)
        if self.reached % self.clock.steps_per_frame == 0:
            self._falls.update(every)

    def _fail_script(self, error: ScriptError) -> None:
        frame = self.clock.frame_at(self.reached)
        cause = f"A script stopped the simulation at frame {frame:.0f}: {error.reason}."
        self.failure = Problem("ERROR", (), cause, f"See {error.place}.")

    def _fail(self, names: tuple[str, ...], reason: str, fix: str = _ADVICE) -> None:
        cause = (
            f"The simulation stopped at frame {self.clock.frame_at(self.reached):.0f}: {reason}."
        )
        self.failure = Problem("ERROR", names, cause, fix)
