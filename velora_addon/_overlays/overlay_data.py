"""Derives what the overlays draw from a simulation cache, at any of its steps."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from velora_core import World

from .._model import spatial
from .._model.description import Shape
from .._model.spatial import Array
from .._simulation.cache import SimulationCache
from .._simulation.samples import Samples
from .._simulation.systems.kinematic import ActivationSystem
from . import line_shapes

STATES = ("MOVING", "RESTING", "ANIMATED", "STATIC", "TRIGGER")
_MOVING, _RESTING, _ANIMATED, _STATIC, _TRIGGER = range(len(STATES))
# With more bodies than this, round shapes get fewer segments, and motion paths are subsampled.
_MANY_BODIES = 500


class OverlayData:
    def __init__(self, cache: SimulationCache) -> None:
        self.cache = cache
        self._bodies = bodies = [body for body, _ in cache.pairs]
        self._keys = np.array([body.key for body in bodies])
        self._movers = np.flatnonzero([body.type == "dynamic" for body in bodies])
        self._paths = Samples([body.path for body in bodies])
        kinds = {"dynamic": _MOVING, "kinematic": _ANIMATED, "static": _STATIC}
        self._states = np.array(
            [_TRIGGER if b.physics.is_trigger else kinds[b.type] for b in bodies]
        )
        self._is_fixed = np.array([body.type == "static" for body in bodies])
        self._replay: SimulationCache | None = None
        self._contacts: dict[int, Array] = {}

    def outlines(self, step: int, fixed: bool) -> Iterator[tuple[str, Array]]:
        """Yield (state, edges) for the static bodies if `fixed`, or else for all the others."""
        poses, states = self._paths.at(step), self._states.copy()
        if len(self._movers) and not fixed:
            poses[self._movers] = self.cache.dynamic_poses(step)
            before = max(step - 1, 0)
            first, second = map(self.cache.dynamic_poses, (before, before + 1))
            is_still = (first == second).all(axis=1)
            states[self._movers[is_still]] = _RESTING
            held = self.cache.simulation.system(ActivationSystem).held_at(step)
            is_held = np.isin(self._keys, list(held))
            states[is_held & (states < _ANIMATED)] = _ANIMATED
        for edges, rows in self._groups:
            is_wanted = self._is_fixed[rows] == fixed
            for state in set(states[rows[is_wanted]].tolist()):
                chosen = is_wanted & (states[rows] == state)
                yield STATES[state], line_shapes.placed(edges[chosen], poses[rows[chosen]])
        for row, body in enumerate(self._bodies) if not fixed else ():
            if body.surface:
                edges = body.surface.at(step, body.surface.edges)
                yield STATES[_ANIMATED], line_shapes.placed(edges, poses[row, None])

    def centers(self, step: int, rows: Array | slice = slice(None)) -> Array:
        """Return the dynamic bodies' centres of mass in world space."""
        poses = self.cache.dynamic_poses(step)[rows]
        return np.asarray(poses[:, :3] + spatial.rotate(poses[:, 3:], self._own_centers[rows]))

    def velocities(self, step: int) -> Array:
        before = max(step - 1, 0)
        moved = self.centers(before + 1) - self.centers(before)
        return np.asarray(moved / self.cache.simulation.seconds(before))

    def paths(self, keys: Collection[int]) -> Array:
        """Return the centres of mass of these objects' dynamic bodies at each simulated frame."""
        rows = np.flatnonzero([self._bodies[row].owner in keys for row in self._movers])
        rows, clock = rows[:: len(rows) // (_MANY_BODIES + 1) + 1], self.cache.clock
        last = min(self.cache.reached, clock.frame_count * clock.steps_per_frame)
        steps = range(0, last + 1, clock.steps_per_frame) if len(rows) else ()
        return np.array([self.centers(step, rows) for step in steps])

    def contacts(self, step: int) -> Array | None:
        """Return (point, normal) rows at the nearest frame, or None before `find_contacts`."""
        return self._contacts.get(self._frame_near(step))

    def find_contacts(self, step: int, seconds: float) -> bool:
        """Collect the contacts at a step for up to `seconds`, and return whether that is done.

        The simulation cache stores no contacts, so a second one repeats the simulation.
        """
        frame = self._frame_near(step)
        if self._replay is None:
            self._replay = SimulationCache(self.cache.description, [lambda world: world.use(self)])
        is_done = self._replay.extend(frame * self.cache.clock.steps_per_frame, seconds)
        if is_done:
            # Record no contacts if the simulation failed before this frame.
            self._contacts.setdefault(frame, np.empty((0, 6)))
        return is_done

    def after_step(self, world: World, _seconds: float) -> None:
        frame, rest = divmod(world.step_count, self.cache.clock.steps_per_frame)
        # No step precedes the first frame, so it shows the contacts of the first step.
        if not rest or world.step_count == 1:
            rows = np.array([(*each.point, *each.normal) for each in world.contacts], np.float32)
            self._contacts[frame] = rows.reshape(-1, 6)
            self._contacts.setdefault(0, self._contacts[frame])

    @cached_property
    def sizes(self) -> Array:
        """The thickness of each dynamic body."""
        return np.array([self._bodies[row].shape.thickness for row in self._movers])

    def _frame_near(self, step: int) -> int:
        return round(step / self.cache.clock.steps_per_frame)

    @cached_property
    def _own_centers(self) -> Array:
        rigids = (self.cache.pairs[row][1] for row in self._movers)
        return np.array([rigid.mass_properties.center for rigid in rigids]).reshape(-1, 3)

    @cached_property
    def _groups(self) -> list[tuple[Array, Array]]:
        """Collider outlines and their bodies' rows, grouped by edge count to stack in arrays."""
        rows: dict[Shape, list[int]] = {}
        for row, body in enumerate(self._bodies):
            if not (body.surface or body.patch_of):
                rows.setdefault(body.shape, []).append(row)
        segments = 8 if len(self._bodies) > _MANY_BODIES else 16
        alike: dict[int, list[tuple[Array, int]]] = {}
        for each in rows.values():
            if parts := self.cache.pairs[each[0]][1].colliders:
                edges = np.concatenate([line_shapes.outline(part, segments) for part in parts])
                alike.setdefault(len(edges), []).extend((edges, row) for row in each)
        return [
            (np.array([edges for edges, _ in each], np.float32), np.array([row for _, row in each]))
            for count, each in alike.items()
            if count
        ]
