"""The bodies that one kind of behaviour pushes in a step, as arrays.

A motion is a velocity and then a spin; a load is a force and then a torque about the centre.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from .._errors import InvalidValueError
from .._world.body import RigidBody
from .._world.world import World
from .array_math import Array, cross, dot, matrices_of, solve, times

# What a behaviour remembers of its body's last step.
_MOTION, _LOAD, _OTHER, _STEADY = (slice(first, first + 6) for first in (0, 6, 12, 18))
_SECONDS, _STILL, _DOZING = 24, 25, 26
MEMORY_SIZE = 27
_UPPER = np.triu_indices(6)

# The engine never lets a pushed body sleep, so that is decided here: after this long at less than
# this many of its own radii (up to a metre) a second.
_REST_SECONDS, _REST_SPEED = 1.0, 1e-3
# If something else wakes it at once, it has gone a step with no support. That must stay rare.
_RETRY_SECONDS = 60.0
# A sleeper wakes when its load changes by this share of its weight.
_WAKING_SHARE = 0.005


class Remembering:
    """A behaviour that remembers its body's last step, and so cannot be shared."""

    def __init__(self) -> None:
        self._memory = np.zeros(MEMORY_SIZE)
        self._body: RigidBody | None = None

    def attach(self, body: RigidBody) -> None:
        if self._body is not None:
            raise InvalidValueError(
                f"This {type(self).__name__} is already on {self._body!r}; each body needs its own"
            )
        self._body = body

    def detach(self, body: RigidBody) -> None:
        self._body, self._memory[:] = None, 0


class Bodies:
    def __init__(self, world: World, bodies: Sequence[RigidBody]) -> None:
        self.world, self.bodies = world, bodies
        self.rows = rows = world.indices_of(bodies)
        poses = world.poses()[rows]
        self.origins, self.turns = poses[:, :3], matrices_of(poses[:, 3:])
        self.centers, self.motions = world.centers_of_mass()[rows], world.velocities()[rows]
        self.masses, self.asleep = world.masses()[rows], world.sleeping()[rows]
        self.is_dynamic = np.array([body.type == "dynamic" for body in bodies])

        own = np.array([*chain(*chain(*(b.mass_properties.inertia for b in bodies)))])
        own = own.reshape(-1, 3, 3)
        half = dot(self.turns[:, :, None], own[:, None])
        trace = own[:, 0, 0] + own[:, 1, 1] + own[:, 2, 2] + 1e-30
        self.radii = np.sqrt(trace / self.masses)
        self.inertias = np.zeros((len(rows), 6, 6))
        self.inertias[:, :3, :3] = self.masses[:, None, None] * np.eye(3)
        # The addition keeps a wire's inertia invertible.
        self.inertias[:, 3:, 3:] = dot(half[:, :, None], self.turns[:, None]) + (
            1e-9 * trace[:, None, None] * np.eye(3)
        )

    def push(self, loads: Array, wake: bool) -> None:
        every = np.zeros((len(self.world.bodies), 6))
        np.add.at(every, self.rows, loads)
        self.world.apply_forces(every[:, :3], every[:, 3:], wake=wake)


class Batch(Bodies):
    def __init__(
        self, world: World, bodies: Sequence[RigidBody], memories: Sequence[Array], dt: float
    ) -> None:
        super().__init__(world, bodies)
        self.dt, self._memories = dt, memories
        self._memory = memory = np.array(memories)
        self._gravity = world.gravity.length()
        weights = np.zeros((len(bodies), 6))
        weights[:, :3] = self.masses[:, None] * np.array(world.gravity)

        # What contacts, joints and other forces did in the last step. Only what two steps agree
        # on is expected again, so that a blow is not taken for a lasting push.
        has_run = (memory[:, _SECONDS] > 0) & self.is_dynamic & ~self.asleep
        change = times(self.inertias, self.motions - memory[:, _MOTION])
        other = change / np.where(has_run, memory[:, _SECONDS], 1)[:, None]
        other -= memory[:, _LOAD] + weights
        before = memory[:, _OTHER]
        agreed = np.minimum(np.maximum(other, np.minimum(before, 0)), np.maximum(before, 0))
        memory[has_run, _STEADY], memory[has_run, _OTHER] = agreed[has_run], other[has_run]
        self.expected: Array = weights + memory[:, _STEADY]

        speeds = self._sizes_of(self.motions, self.radii)
        self.is_still: Array = speeds < _REST_SPEED * np.minimum(self.radii, 1.0)

    def softened(self, loads: Array, resistances: Array) -> Array:
        """The loads as they will be once the step has changed the motions.

        `resistances` say how fast they fall with that change. This implicit step is what keeps a
        light body stable. With the expected loads in it, it leaves every steady state exact.
        """
        dt = self.dt
        right = dt * (loads + self.expected)[:, :, None]
        change = solve(self.inertias + dt * resistances, right)[:, :, 0]
        is_free = self.is_dynamic & ~self.asleep
        return np.asarray(loads - times(resistances, change) * is_free[:, None])

    def apply(self, loads: Array, may_rest: Array, must_wake: Array | None = None) -> None:
        memory, asleep = self._memory, self.asleep
        # One that was asleep before this behaviour met it takes its first load as the usual one.
        is_known = (memory[:, _SECONDS] > 0) | (memory[:, _DOZING] > 0)
        change = self._sizes_of(loads - memory[:, _LOAD], 1 / self.radii)
        wakes = asleep & is_known & (change > _WAKING_SHARE * self.masses * self._gravity)
        if must_wake is not None:
            wakes |= asleep & must_wake
        for row in np.flatnonzero(wakes):
            self.bodies[row].wake_up()
        self.push(loads, wake=False)

        sleeps = asleep & ~wakes
        is_calm = self.is_still & may_rest & self.is_dynamic & ~asleep
        still = memory[:, _STILL]
        still = np.where(is_calm | (still < 0), still + self.dt, 0.0)
        memory[:, _STILL] = np.where((memory[:, _DOZING] == 1) & ~asleep, -_RETRY_SECONDS, still)
        memory[:, _LOAD] = np.where((sleeps & is_known)[:, None], memory[:, _LOAD], loads)
        memory[:, _MOTION], memory[:, _DOZING] = self.motions, 2 * sleeps
        memory[:, _SECONDS] = np.where(sleeps | ~self.is_dynamic, 0.0, self.dt)
        # A backend does not tell what a body touches, and all of that would have to sleep with it.
        can_sleep = self.world.backend is None
        for row in np.flatnonzero((memory[:, _STILL] >= _REST_SECONDS) & can_sleep):
            memory[row, _STILL] = 0
            if _put_to_sleep(self.bodies[row], _REST_SPEED * min(self.radii[row], 1.0)):
                memory[row, _SECONDS], memory[row, _DOZING] = 0, 1
        for kept, now in zip(self._memories, memory, strict=True):
            kept[:] = now

    @staticmethod
    def _sizes_of(rows: Array, scales: Array) -> Array:
        linear, angular = rows[:, :3], rows[:, 3:] * scales[:, None]
        return np.asarray(np.sqrt(dot(linear, linear) + dot(angular, angular)))


def _put_to_sleep(body: RigidBody, speed: float) -> bool:
    """With all that it touches or is tied to, if they are as slow."""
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


def levers(arms: Array, directions: Array) -> Array:
    """The load of a unit force along each direction. It also turns a motion into a speed there."""
    turning = cross(arms, directions)
    return np.concatenate([np.broadcast_to(directions, turning.shape), turning], axis=-1)


def resistance(rows: Array, rates: Array, starts: Array) -> Array:
    """The matrix of dampers that act along `levers`, for each run of them from `starts`."""
    columns = np.ascontiguousarray(rows.T)
    each = (columns * rates)[_UPPER[0]] * columns[_UPPER[1]]
    matrices = np.empty((len(starts), 6, 6))
    matrices[:, _UPPER[0], _UPPER[1]] = sums = np.add.reduceat(each, starts, axis=1).T
    matrices[:, _UPPER[1], _UPPER[0]] = sums
    return matrices


def resistance_along_axes(arms: Array, rates: Array, starts: Array) -> Array:
    """The same for a damper along x, y and z at each arm, without the products that are zero."""
    # Along axis i, the lever turns about the next axis j by arm[k], and about k by -arm[j].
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
