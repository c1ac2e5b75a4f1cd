"""Reports bodies that start in penetration, using only the contacts of the regular steps."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from velora_core import Collider, Contact, World
from velora_core._base.garbage import gc_paused

from ..._model import spatial
from ..._model.description import Body
from ..._model.problems import Problem, listed
from ..._model.spatial import Array

# Penetration is reported beyond this fraction of the thinner dynamic body's thickness. Less than
# that is normal for objects placed by eye.
_TOLERANCE = 0.02
# Listing the contacts takes about as long as two steps, so later releases are not checked once this
# many contact points and bodies have been read.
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
        self._rigids = world.bodies[: len(bodies)]
        self._rows: dict[Collider, int] = {}
        self._released_at: dict[int, set[int]] = {}
        for row, body in enumerate(bodies):
            if body.type == "dynamic":
                self._released_at.setdefault(body.release_step, set()).add(row)
        self._points_read = 0
        self._found: list[_Overlap] = []
        self.problems: list[Problem] = []
        # The step of each update, with `_points_read`, `_found` and `problems` after it.
        self._history: list[tuple[int, int, list[_Overlap], list[Problem]]] = []

    def resume(self, earlier: "OverlapMonitor", step: int) -> None:
        """Take over what another had found before a step."""
        self._history = [each for each in earlier._history if each[0] < step]
        if self._history:
            _, self._points_read, found, problems = self._history[-1]
            self._found, self.problems = list(found), list(problems)

    def is_due(self, step: int) -> bool:
        """Return whether some body becomes dynamic as this step begins."""
        return step in self._released_at and self._points_read < _POINT_BUDGET

    def update(self, step: int, before: Array) -> None:
        """Check for penetration after a step for which `is_due` was true.

        `before` holds the world's poses from before that step.
        """
        self._check(step, before)
        self._history.append((step, self._points_read, list(self._found), list(self.problems)))

    def _check(self, step: int, before: Array) -> None:
        if coincident := self._coincident(self._released_at[step], before):
            cause = f"{_CROWD} or more bodies start in one spot, which is very slow to simulate."
            self.problems.append(Problem("WARNING", coincident, cause, "Spread them out."))
            self._points_read = _POINT_BUDGET
            return
        # Rebuild the map each time, since the patches of a deforming body replace their colliders.
        self._rows = {c: row for row, rigid in enumerate(self._rigids) for c in rigid.colliders}
        deep = self._deep_points(self._released_at[step])
        if not deep:
            return
        pairs = np.array([(self._rows[c.collider_a], self._rows[c.collider_b]) for c in deep])
        points, normals = np.array([c.point for c in deep]), np.array([c.normal for c in deep])
        # The step may have reduced a penetration, or caused one by a hard impact. Subtract the
        # step's motion along the normal to get the depth before it.
        after = self._world.poses()
        a, b = (_earlier(points, before[rows], after[rows]) for rows in pairs.T)
        depths = np.array([c.depth for c in deep]) + ((b - a) * normals).sum(axis=1)

        deepest: dict[tuple[int, int], float] = {}
        travels = np.linalg.norm(b - a, axis=1)
        for (first, second), depth, travel in zip(
            pairs.tolist(), depths.tolist(), travels.tolist(), strict=True
        ):
            if _may_have_overlapped(self._bodies[first], self._bodies[second], travel):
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

    def _coincident(self, released: Collection[int], poses: Array) -> tuple[str, ...]:
        """Return the names of the bodies that start in a crowd.

        A crowd is `_CROWD` or more centres in one grid cell no larger than those bodies.
        """
        rows = [row for row in released if _may_crowd(self._bodies[row])]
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

    def _deep_points(self, released: Collection[int]) -> list[Contact]:
        with gc_paused():
            contacts = self._world.contacts
            self._points_read += len(contacts) + len(self._rigids)
            # The step may have resolved part of a penetration, so filter by half the tolerance.
            limits = {c: _allowance(self._bodies[row]) / 2 for c, row in self._rows.items()}
            least = min(limits.values())
            deep = [contact for contact in contacts if contact.depth > least]
            del contacts
        return [
            each
            for each in deep
            # Skip colliders that a script added.
            if each.collider_a in limits and each.collider_b in limits
            if each.depth > min(limits[each.collider_a], limits[each.collider_b])
            and (self._rows[each.collider_a] in released or self._rows[each.collider_b] in released)
        ]


def _allowance(body: Body) -> float:
    return _TOLERANCE * body.shape.thickness if body.type == "dynamic" else np.inf


def _may_crowd(body: Body) -> bool:
    """An object's pieces never crowd each other, so the first stands for them all."""
    return bool(body.physics.layers) and not (body.piece and body.instance and body.instance.index)


def _may_have_overlapped(one: Body, other: Body, travel: float) -> bool:
    """Whether a contact after a step may be from before it. `travel` is their relative motion.

    The pieces of one object never start overlapping, though they may once they are broken.
    """
    if one.piece and other.piece and one.subject == other.subject:
        return False
    return travel < max(each.shape.thickness for each in (one, other) if each.type == "dynamic")


def _earlier(points: Array, before: Array, after: Array) -> Array:
    """Move world points fixed to bodies from the poses `after` back to the poses `before`."""
    back = spatial.multiply(before[:, 3:], spatial.inverse(after[:, 3:]))
    return np.asarray(before[:, :3] + spatial.rotate(back, points - after[:, :3]))
