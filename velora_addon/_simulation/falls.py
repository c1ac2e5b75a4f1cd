"""Notices bodies that have dropped below everything that could stop them."""

import numpy as np

from .._model import spatial
from .._model.description import Body, Triple
from .._model.problems import Problem
from .._model.spatial import Array


class FallWatch:
    def __init__(self, bodies: list[Body], gravity: Triple) -> None:
        movers = [body for body in bodies if body.type == "dynamic"]
        self._names = [body.name for body in movers]
        self._fallen = np.zeros(len(movers), dtype=bool)
        self._down = spatial.normalized(np.array(gravity)) if any(gravity) else np.zeros(3)
        self._reach = np.array([body.shape.reach for body in movers])
        self._bottom = depth_of(bodies, self._down)

    def look(self, poses: Array) -> None:
        self._fallen |= poses[:, :3] @ self._down - self._reach > self._bottom

    def problems(self) -> list[Problem]:
        if not self._fallen.any():
            return []
        names = tuple(self._names[row] for row in np.flatnonzero(self._fallen))
        fix = "If that is not intended, add a static floor or widen the one that is there."
        return [Problem("NOTICE", names, "Fell out of the scene.", fix)]


def depth_of(bodies: list[Body], down: Array) -> float:
    """How far along `down` a thing must be for none of the bodies to stop it."""
    # An endless plane catches everything, wherever on its slope that ends.
    if any(body.shape.kind == "PLANE" for body in bodies):
        return np.inf
    return max((_depth(body, down) for body in bodies), default=np.inf)


def _depth(body: Body, down: Array) -> float:
    """How far down the body reaches where the user put it."""
    shape = body.shape
    if len(body.path) > 1 or body.type == "dynamic":
        return float((body.path[:, :3] @ down).max() + shape.reach)
    own_down = spatial.rotate(spatial.inverse(body.path[0, 3:]), down)
    if len(shape.points):
        below = (shape.points @ own_down).max()
    else:
        along = spatial.rotate(spatial.inverse(shape.rotation), own_down)
        below = shape.center @ own_down + np.abs(along) @ shape.size / 2
    return float(body.path[0, :3] @ down + below)
