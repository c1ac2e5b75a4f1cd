"""Casts a ray down from each wheel, to find the ground and how it moves."""

import numpy as np

from .._base.array_math import Array, cross, dot, solve
from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.world import World
from .batch import Bodies, jacobian_rows

_MIN_GROUND_COSINE = 0.342  # the cosine of 70 degrees. A steeper face is a wall
# Wheels ignore a body with less than this fraction of the chassis's mass, since their load would
# launch it.
_MIN_MASS_RATIO = 1e-3


class Ground:
    """The ground under each wheel. Arrays are indexed by vehicle and then by wheel."""

    def __init__(
        self, world: World, bodies: list[RigidBody], starts: Array, ups: Array, reaches: Array
    ) -> None:
        self.distances = np.full(reaches.shape, np.inf)
        self.normals = np.zeros(starts.shape)
        self.colliders: list[list[Collider | None]] = []
        for row, body in enumerate(bodies):
            self._cast_rays(world, row, body, starts[row], ups[row], reaches[row])
        self.is_hit = np.isfinite(self.distances)
        self.normals[~self.is_hit] = 0
        self.distances = np.where(self.is_hit, self.distances, reaches)
        self.points = starts - ups[:, None] * self.distances[..., None]

        self.velocities = np.zeros(starts.shape)
        self.on_body = np.zeros(reaches.shape, dtype=bool)
        self.is_at_rest = np.ones(reaches.shape, dtype=bool)
        under_wheels = []
        for row, colliders in enumerate(self.colliders):
            for column, collider in enumerate(colliders):
                if collider is not None and (under := collider.body) and not under.static:
                    self.on_body[row, column] = True
                    under_wheels.append(under)
        self._bodies = found = Bodies(world, under_wheels) if under_wheels else None
        if found:
            self._arms = self.points[self.on_body] - found.centers
            moving = found.motions[:, :3] + cross(found.motions[:, 3:], self._arms)
            self.velocities[self.on_body] = moving
            is_parked = ~found.is_dynamic & ~found.motions.any(axis=1)
            self.is_at_rest[self.on_body] = found.asleep | is_parked
        self._add_conveyors()

    def _add_conveyors(self) -> None:
        for row, colliders in enumerate(self.colliders):
            for column, collider in enumerate(colliders):
                if collider is not None and any(collider.surface_velocity):
                    belt = np.array(collider.pose.rotation.rotate(collider.surface_velocity))
                    normal = self.normals[row, column]
                    self.velocities[row, column] += belt - normal * (belt @ normal)
                    self.is_at_rest[row, column] = False

    def inverse_masses(self, directions: Array) -> Array:
        """The ground's inverse effective mass along each direction.

        It is multiplied by the number of wheels on the same body, which makes it an upper bound.
        """
        found = np.zeros(directions.shape[:-1])
        if under_wheels := self._bodies:
            rows = jacobian_rows(self._arms[:, None], directions[self.on_body])
            each = (rows * solve(under_wheels.inertias, rows.swapaxes(1, 2)).swapaxes(1, 2)).sum(
                axis=2
            )
            sharing = np.bincount(under_wheels.rows)[under_wheels.rows] * under_wheels.is_dynamic
            found[self.on_body] = each * sharing[:, None]
        return found

    def push(self, forces: Array, wakes: Array) -> None:
        """Applies the tyres' reactions to the ground. `wakes` says which vehicles may wake it."""
        if under_wheels := self._bodies:
            for row in np.flatnonzero(under_wheels.asleep & wakes[np.nonzero(self.on_body)[0]]):
                under_wheels.bodies[row].wake_up()
            forces = forces[self.on_body]
            under_wheels.push(
                np.concatenate([forces, cross(self._arms, forces)], axis=1), wake=False
            )

    def _cast_rays(
        self, world: World, row: int, body: RigidBody, starts: Array, up: Array, reaches: Array
    ) -> None:
        hits = world.raycast_many(starts, -up, reaches, ignore=body)
        self.distances[row], self.normals[row] = hits.distances, hits.normals
        self.colliders.append(colliders := hits.colliders)
        supports = {
            each: _can_support(world, each, body) for each in set(colliders) if each is not None
        }
        is_fit = ((hits.distances > 0) & (dot(hits.normals, up) >= _MIN_GROUND_COSINE)).tolist()
        for column, collider in enumerate(colliders):
            if collider is None or (is_fit[column] and supports[collider]):
                continue
            colliders[column], self.distances[row, column] = None, np.inf
            for hit in world.raycast(starts[column], -up, reaches[column], ignore=body):
                is_level = hit.distance > 0 and hit.normal.dot(up) >= _MIN_GROUND_COSINE
                if is_level and _can_support(world, hit.collider, body):
                    colliders[column], self.distances[row, column] = hit.collider, hit.distance
                    self.normals[row, column] = hit.normal
                    break


def _can_support(world: World, collider: Collider, chassis: RigidBody) -> bool:
    """Wheels roll on what the chassis would collide with."""
    own, under = chassis.colliders, collider.body
    if under and under.type == "dynamic" and under.mass < _MIN_MASS_RATIO * chassis.mass:
        return False
    for joint in chassis.joints if under else ():
        if joint.enabled and not joint.collide_connected and under in (joint.body_a, joint.body_b):
            return False
    accepts = not own or any(each.can_collide_with(collider) for each in own)
    return accepts and world.collisions_between(chassis, under or collider)
