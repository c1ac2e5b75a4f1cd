"""What buoyancy, foils and vehicles share: their bodies as arrays, an implicit step, and sleep.

A motion is six numbers: a velocity and an angular velocity. A load is six too: a force, and a
torque about the centre of mass.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from .._base.array_math import Array, cross, dot, matrices_of, solve, times
from .._errors import InvalidValueError
from .._world.body import RigidBody
from .._world.world import World

# A behaviour's history of its body's last step, as indices into one array: the motion, the load
# that the behaviour applied, the external load, and the steady part of that. Then the step's
# length, or 0 if the body was not simulated; the seconds that it has been at rest; and 0 if it is
# awake, 1 if it was just put to sleep here, or 2 if it sleeps.
_MOTION, _LOAD, _EXTERNAL, _STEADY = (slice(first, first + 6) for first in (0, 6, 12, 18))
_DT, _REST_TIME, _SLEEP_STATE = 24, 25, 26
HISTORY_SIZE = 27
_UPPER = np.triu_indices(6)

# The engine keeps a body awake while forces act on it, so sleep is decided here. A body sleeps
# after this many seconds below this speed, in radii of gyration (at most 1 m) a second.
_REST_SECONDS, _REST_SPEED = 1.0, 1e-3
# If a body is woken straight after it was put to sleep, it has missed a step of support. So the
# next attempt waits this long.
_RETRY_SECONDS = 60.0
# A sleeping body wakes when its load changes by this fraction of its weight.
_WAKE_FRACTION = 0.005


class StatefulBehavior:
    """A behaviour that keeps a history of its body's last step, so each body needs its own."""

    def __init__(self) -> None:
        self._history = np.zeros(HISTORY_SIZE)
        self._body: RigidBody | None = None

    def attach(self, body: RigidBody) -> None:
        if self._body is not None:
            raise InvalidValueError(
                f"This {type(self).__name__} is already on {self._body!r}; each body needs its own"
            )
        self._body = body

    def detach(self, body: RigidBody) -> None:
        self._body, self._history[:] = None, 0


def history_of(behavior: StatefulBehavior) -> Array:
    """The array itself, to read or to write."""
    return behavior._history


class Bodies:
    """The poses, motions and 6 x 6 mass matrices of some bodies, with a row for each."""

    def __init__(self, world: World, bodies: Sequence[RigidBody]) -> None:
        self.world, self.bodies = world, bodies
        self.rows = rows = world.indices_of(bodies)
        poses = world.poses()[rows]
        self.origins, self.matrices = poses[:, :3], matrices_of(poses[:, 3:])
        self.centers, self.motions = world.centers_of_mass()[rows], world.velocities()[rows]
        self.masses, self.asleep = world.masses()[rows], world.sleeping()[rows]
        self.is_dynamic = np.array([body.type == "dynamic" for body in bodies])

        own = np.array([*chain(*chain(*(b.mass_properties.inertia for b in bodies)))])
        own = own.reshape(-1, 3, 3)
        half = dot(self.matrices[:, :, None], own[:, None])
        trace = own[:, 0, 0] + own[:, 1, 1] + own[:, 2, 2] + 1e-30
        self.radii = np.sqrt(trace / self.masses)
        self.inertias = np.zeros((len(rows), 6, 6))
        self.inertias[:, :3, :3] = self.masses[:, None, None] * np.eye(3)
        # A small multiple of the identity keeps a thin rod's inertia invertible.
        self.inertias[:, 3:, 3:] = dot(half[:, :, None], self.matrices[:, None]) + (
            1e-9 * trace[:, None, None] * np.eye(3)
        )

    def push(self, loads: Array, wake: bool) -> None:
        every = np.zeros((len(self.world.bodies), 6))
        np.add.at(every, self.rows, loads)
        self.world.apply_forces(every[:, :3], every[:, 3:], wake=wake)


class Batch(Bodies):
    """The bodies that one type of behaviour acts on in a step, with their histories."""

    def __init__(
        self, world: World, bodies: Sequence[RigidBody], histories: Sequence[Array], dt: float
    ) -> None:
        super().__init__(world, bodies)
        self.dt, self._histories = dt, histories
        self._history = history = np.array(histories)
        self._gravity = world.gravity.length()
        weights = np.zeros((len(bodies), 6))
        weights[:, :3] = self.masses[:, None] * np.array(world.gravity)

        # Estimate the external load, from contacts, joints and other forces, out of the last step's
        # change of momentum. Only the part that two successive steps agree on is expected to
        # continue, so that an impact is not taken for a steady force.
        has_run = (history[:, _DT] > 0) & self.is_dynamic & ~self.asleep
        change = times(self.inertias, self.motions - history[:, _MOTION])
        other = change / np.where(has_run, history[:, _DT], 1)[:, None]
        other -= history[:, _LOAD] + weights
        before = history[:, _EXTERNAL]
        agreed = np.minimum(np.maximum(other, np.minimum(before, 0)), np.maximum(before, 0))
        history[has_run, _STEADY], history[has_run, _EXTERNAL] = agreed[has_run], other[has_run]
        self.expected: Array = weights + history[:, _STEADY]

        speeds = self._sizes_of(self.motions, self.radii)
        self.is_still: Array = speeds < _REST_SPEED * np.minimum(self.radii, 1.0)

    def implicit_loads(self, loads: Array, dampings: Array) -> Array:
        """The loads at the end of the step, by a linearised implicit Euler step.

        With the damping matrices D = -d(load)/d(motion), it solves (M + dt D) dv = dt (load +
        expected) and returns load - D dv. That keeps a light body stable. Including the expected
        external loads makes every steady state exact.
        """
        dt = self.dt
        right = dt * (loads + self.expected)[:, :, None]
        change = solve(self.inertias + dt * dampings, right)[:, :, 0]
        is_free = self.is_dynamic & ~self.asleep
        return np.asarray(loads - times(dampings, change) * is_free[:, None])

    def apply(self, loads: Array, may_rest: Array, must_wake: Array | None = None) -> None:
        """Applies the loads, wakes bodies or puts them to sleep, and updates the histories."""
        history, asleep = self._history, self.asleep
        # A body that was already asleep when it got this behaviour takes its first load as the
        # baseline.
        is_known = (history[:, _DT] > 0) | (history[:, _SLEEP_STATE] > 0)
        change = self._sizes_of(loads - history[:, _LOAD], 1 / self.radii)
        wakes = asleep & is_known & (change > _WAKE_FRACTION * self.masses * self._gravity)
        if must_wake is not None:
            wakes |= asleep & must_wake
        for row in np.flatnonzero(wakes):
            self.bodies[row].wake_up()
        self.push(loads, wake=False)

        sleeps = asleep & ~wakes
        is_calm = self.is_still & may_rest & self.is_dynamic & ~asleep
        still = history[:, _REST_TIME]
        still = np.where(is_calm | (still < 0), still + self.dt, 0.0)
        history[:, _REST_TIME] = np.where(
            (history[:, _SLEEP_STATE] == 1) & ~asleep, -_RETRY_SECONDS, still
        )
        history[:, _LOAD] = np.where((sleeps & is_known)[:, None], history[:, _LOAD], loads)
        history[:, _MOTION], history[:, _SLEEP_STATE] = self.motions, 2 * sleeps
        history[:, _DT] = np.where(sleeps | ~self.is_dynamic, 0.0, self.dt)
        # A body's whole island must sleep with it, and a backend does not report contacts.
        can_sleep = self.world.backend is None
        for row in np.flatnonzero((history[:, _REST_TIME] >= _REST_SECONDS) & can_sleep):
            history[row, _REST_TIME] = 0
            if _put_to_sleep(self.bodies[row], _REST_SPEED * min(self.radii[row], 1.0)):
                history[row, _DT], history[row, _SLEEP_STATE] = 0, 1
        for kept, now in zip(self._histories, history, strict=True):
            kept[:] = now

    @staticmethod
    def _sizes_of(rows: Array, scales: Array) -> Array:
        linear, angular = rows[:, :3], rows[:, 3:] * scales[:, None]
        return np.asarray(np.sqrt(dot(linear, linear) + dot(angular, angular)))


def _put_to_sleep(body: RigidBody, speed: float) -> bool:
    """Puts a body's island to sleep, if all of it is slow enough. Returns whether it did."""
    group, seen = [body], {body}
    for each in group:
        if not each.can_sleep or each.velocity.length() > 2 * speed:
            return False
        if each is not body and each.angular_velocity.length() > 4 * _REST_SPEED:
            return False
        tied = (end for joint in each.joints for end in (joint.body_a, joint.body_b))
        for other in (*(collider.body for collider in each.contacts), *tied):
            if other is not None and other not in seen and not other.static:
                seen.add(other)
                group.append(other)
    for each in group:
        if each.type == "dynamic" and not each.stands:
            each.sleep()
    return True


def jacobian_rows(arms: Array, directions: Array) -> Array:
    """The Jacobian row (d, r x d) for each direction d at each arm r.

    It is the load of a unit force there, and its product with a motion is the speed along d.
    """
    turning = cross(arms, directions)
    return np.concatenate([np.broadcast_to(directions, turning.shape), turning], axis=-1)


def damping_matrix(rows: Array, rates: Array, starts: Array) -> Array:
    """For each body, the sum of rate * J^T J over its Jacobian rows J, which begin at `starts`."""
    columns = np.ascontiguousarray(rows.T)
    each = (columns * rates)[_UPPER[0]] * columns[_UPPER[1]]
    matrices = np.empty((len(starts), 6, 6))
    matrices[:, _UPPER[0], _UPPER[1]] = sums = np.add.reduceat(each, starts, axis=1).T
    matrices[:, _UPPER[1], _UPPER[0]] = sums
    return matrices


def axis_damping_matrix(arms: Array, rates: Array, starts: Array) -> Array:
    """As `damping_matrix`, for dampers along x, y and z at each arm. It skips the zero terms."""
    # The row for axis i has arm[k] about the next axis j, and -arm[j] about the third axis k.
    i, j, k = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])
    about_j, about_k = arms.T[k], -arms.T[j]
    on_j, on_k = rates.T * about_j, rates.T * about_k
    terms = (rates.T, on_j, on_k, on_j * about_j, on_k * about_k, on_j * about_k)
    ii, ij, ik, jj, kk, jk = (np.add.reduceat(term, starts, axis=1).T for term in terms)
    j, k = j + 3, k + 3
    matrices = np.zeros((len(starts), 6, 6))
    for row, column, sums in ((i, i, ii), (i, j, ij), (i, k, ik), (j, j, jj), (j, k, jk)):
        matrices[:, row, column] = matrices[:, column, row] = sums
    matrices[:, k, k] += kk
    return matrices
