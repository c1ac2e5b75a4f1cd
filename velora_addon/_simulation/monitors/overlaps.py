"""Notices bodies that start inside something. It only reads what the world's own steps found."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from velora_core import Collider, Contact, World
from velora_core._base.garbage import gc_paused

from ..._model import spatial
from ..._model.description import Body
from ..._model.problems import Problem, listed
from ..._model.spatial import Array

# An overlap counts from this share of the thinner dynamic body's thickness. Less is placing by eye.
_TOLERANCE = 0.02
# Listing the contacts costs about two steps, so later releases go unchecked after this many points.
_POINT_BUDGET = 100_000
# With this many bodies in one spot, listing their contacts could take gigabytes.
_CROWD = 100


@dataclass(frozen=True)
class _Overlap:
    depth: float
    mover: Body
    other: Body


class OverlapMonitor:
    def __init__(self, world: World, bodies: list[Body]) -> None:
        """`bodies` are in the world's order."""
        self._world, self._bodies = world, bodies
        self._rigids = world.bodies
        self._rows: dict[Collider, int] = {}
        self._starters: dict[int, set[int]] = {}
        for row, body in enumerate(bodies):
            if body.type == "dynamic":
                self._starters.setdefault(body.release_step, set()).add(row)
        self._points_read = 0
        self._found: list[_Overlap] = []
        self.problems: list[Problem] = []

    def is_due(self, step: int) -> bool:
        """Whether some body becomes dynamic as this step begins."""
        return step in self._starters and self._points_read < _POINT_BUDGET

    def look(self, step: int, before: Array) -> None:
        """Call after a step that was due, with the world's poses from before it."""
        if coincident := self._coincident(self._starters[step], before):
            cause = f"{_CROWD} or more bodies start in one spot, which is very slow to simulate."
            self.problems.append(Problem("WARNING", coincident, cause, "Spread them out."))
            self._points_read = _POINT_BUDGET
            return
        # The patches of a deforming body get new colliders as they go.
        self._rows = {c: row for row, rigid in enumerate(self._rigids) for c in rigid.colliders}
        deep = self._deep_points(self._starters[step])
        if not deep:
            return
        pairs = np.array([(self._rows[c.collider_a], self._rows[c.collider_b]) for c in deep])
        points, normals = np.array([c.point for c in deep]), np.array([c.normal for c in deep])
        # The step may have eased an overlap, or made one by a hard hit. Take its motion back.
        after = self._world.poses()
        a, b = (_earlier(points, before[rows], after[rows]) for rows in pairs.T)
        depths = np.array([c.depth for c in deep]) + ((b - a) * normals).sum(axis=1)

        deepest: dict[tuple[int, int], float] = {}
        for (first, second), depth in zip(pairs.tolist(), depths.tolist(), strict=True):
            deepest[first, second] = max(depth, deepest.get((first, second), 0.0))
        for (first, second), depth in deepest.items():
            one, other = self._bodies[first], self._bodies[second]
            if depth > min(_allowance(one), _allowance(other)):
                pair = (one, other) if one.type == "dynamic" else (other, one)
                self._found.append(_Overlap(depth, *pair))
        in_scenery = [each for each in self._found if each.other.type != "dynamic"]
        in_movers = [each for each in self._found if each.other.type == "dynamic"]
        scenery = listed(sorted({each.other.subject for each in in_scenery}))
        self.problems = [
            self._notice(overlaps, place)
            for overlaps, place in ((in_scenery, scenery), (in_movers, "another dynamic body"))
            if overlaps
        ]

    def _coincident(self, starters: Collection[int], poses: Array) -> tuple[str, ...]:
        """The bodies whose middles crowd into a cell that is smaller than they are."""
        rows = [row for row in starters if self._bodies[row].physics.layers]
        if len(rows) < _CROWD:
            return ()
        shapes = [self._bodies[row].shape for row in rows]
        middles = {s: s.points.mean(axis=0) if len(s.points) else s.center for s in set(shapes)}
        offsets = spatial.rotate(poses[rows, 3:], np.array([middles[each] for each in shapes]))
        sizes = 2 ** np.floor(np.log2([max(each.thickness, 1e-30) for each in shapes]))[:, None]
        cells = np.hstack([np.round((poses[rows, :3] + offsets) / sizes), sizes])
        _, cell, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        crowded = np.array(rows)[counts[cell.ravel()] >= _CROWD]
        return tuple(sorted({self._bodies[row].subject for row in crowded}))

    def _notice(self, overlaps: list[_Overlap], place: str) -> Problem:
        bodies = (body for each in overlaps for body in (each.mover, each.other))
        names = tuple(sorted({body.subject for body in bodies if body.type == "dynamic"}))
        worst = max(overlaps, key=lambda each: each.depth)
        meters = worst.depth * self._world.meters_per_unit
        depth = f"{meters:.2f} m" if meters >= 0.1 else f"{meters * 1000:.3g} mm"
        cause = (
            f"Starts inside {place}, and is pushed out once it is awake. "
            f'The deepest is "{worst.mover.name}", {depth} inside "{worst.other.name}".'
        )
        fix = "Move it clear. If the meshes do not overlap, choose a Shape that fits them better."
        return Problem("NOTICE", names, cause, fix)

    def _deep_points(self, starters: Collection[int]) -> list[Contact]:
        with gc_paused():
            contacts = self._world.contacts
            self._points_read += len(contacts)
            # A step's push can hide a part of an overlap, so half of the allowance is enough here.
            limits = {c: _allowance(self._bodies[row]) / 2 for c, row in self._rows.items()}
            least = min(limits.values())
            deep = [contact for contact in contacts if contact.depth > least]
            del contacts
        return [
            each
            for each in deep
            if each.collider_a in limits and each.collider_b in limits  # else a script added it
            if each.depth > min(limits[each.collider_a], limits[each.collider_b])
            and (self._rows[each.collider_a] in starters or self._rows[each.collider_b] in starters)
        ]


def _allowance(body: Body) -> float:
    return _TOLERANCE * body.shape.thickness if body.type == "dynamic" else np.inf


def _earlier(points: Array, before: Array, after: Array) -> Array:
    """Where points that are fixed to bodies were before those moved."""
    back = spatial.multiply(before[:, 3:], spatial.inverse(after[:, 3:]))
    return np.asarray(before[:, :3] + spatial.rotate(back, points - after[:, :3]))
