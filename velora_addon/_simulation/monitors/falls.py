"""Notices bodies that have dropped below everything that could stop them."""

from collections import defaultdict
from itertools import compress

import numpy as np

from velora_core import RigidBody, World

from ..._model import spatial
from ..._model.behaviors import Water
from ..._model.description import Body, Description, Surface
from ..._model.problems import Problem
from ..._model.spatial import Array
from ..building.world import BuiltWorld
from ..emitting.stream import Stream


class FallMonitor:
    def __init__(self, built: BuiltWorld, description: Description) -> None:
        bodies, gravity = built.bodies, description.environment.gravity
        self.rows = np.flatnonzero([body.type == "dynamic" for body in bodies])
        movers = [bodies[row] for row in self.rows]
        self._names = [body.subject for body in movers]
        self.fallen = np.zeros(len(movers), dtype=bool)  # a flag for each body in `rows`
        self._emitter_names: list[str] = []  # those with a fallen body
        self._down = spatial.normalized(np.array(gravity)) if any(gravity) else np.zeros(3)
        self._reach = np.array([body.shape.reach for body in movers])
        self._world, rigids = built.world, built.world.bodies
        self._rigids = [rigids[row] for row in self.rows]
        depths = (_water_depth(water, self._down) for water in description.behaviors.waters)
        self._bottom = max([lowest_extent(bodies, self._down), *depths])

    def update(self, poses: Array) -> None:
        """Update `fallen` from the poses of all bodies. A body that rises again is unmarked."""
        centers = poses[self.rows, :3] @ self._down
        tops = centers - self._reach
        if (~self.fallen & (tops > self._bottom)).any():
            # A body that hangs from joints has not fallen however low it swings, and it may carry
            # others. So lower the scene's bottom to include it.
            held = _held_by_joints(self._world)
            hangs = np.array([rigid in held for rigid in self._rigids])
            self._bottom = float((centers + self._reach)[hangs].max(initial=self._bottom))
        self.fallen = ~(tops <= self._bottom)  # written with ~ so that a NaN pose counts as fallen

    def update_streams(self, streams: list[Stream]) -> None:
        """Note the emitters whose bodies have fallen. Those with a lifetime may be meant to."""
        self._emitter_names = [
            each.emitter.name
            for each in streams
            if each.emitter.lifetime is None and self._has_fallen_body(each)
        ]

    def _has_fallen_body(self, stream: Stream) -> bool:
        bottom = max(self._bottom, (stream.emitter.path[:, :3] @ self._down).max())
        lowest = (stream.batch.motion()[:, :3] @ self._down).max(initial=-np.inf)
        return bool(lowest - stream.reach > bottom)

    def problems(self) -> list[Problem]:
        fallen = (self._names[row] for row in np.flatnonzero(self.fallen))
        if not (names := tuple(dict.fromkeys([*fallen, *self._emitter_names]))):
            return []
        fix = "If that is not intended, add a floor, make it Static, or widen it."
        return [Problem("NOTICE", names, "Fell out of the scene.", fix)]


def _held_by_joints(world: World) -> set[RigidBody | None]:
    """Return the bodies that a chain of joints connects to the world or to a non-dynamic body."""
    tied: defaultdict[RigidBody | None, list[RigidBody | None]] = defaultdict(list)
    for joint in world.joints:
        if joint.enabled:
            tied[joint.body_a].append(joint.body_b)
            tied[joint.body_b].append(joint.body_a)
    front = [body for body in tied if body is None or body.type != "dynamic"]
    held = set(front)
    while front:
        further = set(tied[front.pop()]) - held
        held |= further
        front += further
    return held


def _water_depth(water: Water, down: Array) -> float:
    return (
        _surface_depth(water.surface, water.path, down) if water.surface else water.level * down[2]
    )


def _surface_depth(surface: Surface, path: Array, down: Array) -> float:
    last, stride = max(surface.last_step, len(path) - 1), surface.steps_per_frame
    steps = range(0, last + stride, stride)
    return max(float((surface.in_world(path, step) @ down).max()) for step in steps)


def lowest_extent(bodies: list[Body], down: Array) -> float:
    """Return the distance along `down` beyond which none of the bodies can stop a fall."""
    # An infinite plane catches everything, and a sloped one can do so at any depth.
    if not bodies or any(body.shape.kind == "PLANE" for body in bodies):
        return np.inf
    # Most bodies are dynamic and have one pose. One call for them all saves NumPy's overhead.
    is_simple = [it.type == "dynamic" and len(it.path) == 1 and not it.surface for it in bodies]
    simple = list(compress(bodies, is_simple))
    places = np.array([body.path[0, :3] for body in simple]).reshape(-1, 3)
    lowest = (places @ down + [body.shape.reach for body in simple]).max(initial=-np.inf)
    if not (others := [body for body, skip in zip(bodies, is_simple, strict=True) if not skip]):
        return float(lowest)
    in_body = spatial.rotate(spatial.inverse(np.array([b.path[0, 3:] for b in others])), down)
    in_shape = spatial.rotate(
        spatial.inverse(np.array([b.shape.rotation for b in others])), in_body
    )
    rows = zip(others, in_body, in_shape, strict=True)
    return max(float(lowest), *(_depth(body, down, one, two) for body, one, two in rows))


def _depth(body: Body, down: Array, in_body: Array, in_shape: Array) -> float:
    """Return how far along `down` a body extends, over the poses that the user gave it.

    `in_body` and `in_shape` are `down` in the body's frame and in the shape's.
    """
    shape = body.shape
    if body.surface:
        return _surface_depth(body.surface, body.path, down)
    if len(body.path) > 1 or body.type == "dynamic":
        return float((body.path[:, :3] @ down).max() + shape.reach)
    if len(shape.points):
        below = (shape.points @ in_body).max()
    else:
        below = shape.center @ in_body + np.abs(in_shape) @ shape.size / 2
    return float(body.path[0, :3] @ down + below)
