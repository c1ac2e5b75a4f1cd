"""What is under a vehicle's wheels."""

import numpy as np

from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.world import World
from .array_math import Array, cross, dot, solve
from .batch import Bodies, levers

_STEEPEST = 0.342  # the cosine of 70 degrees. A steeper face is a wall
# A wheel's load would shoot off a body with less than this share of the chassis's mass.
_LIGHTEST = 1e-3


class Ground:
    """Arrays by vehicle and by wheel."""

    def __init__(
        self, world: World, bodies: list[RigidBody], starts: Array, ups: Array, reaches: Array
    ) -> None:
        self.distances = np.full(reaches.shape, np.inf)
        self.normals = np.zeros(starts.shape)
        self.colliders: list[list[Collider | None]] = []
        for row, body in enumerate(bodies):
            self._look(world, row, body, starts[row], ups[row], reaches[row])
        self.is_hit = np.isfinite(self.distances)
        self.normals[~self.is_hit] = 0
        self.distances = np.where(self.is_hit, self.distances, reaches)
        self.points = starts - ups[:, None] * self.distances[..., None]

        self.velocities = np.zeros(starts.shape)
        self.on_mover = np.zeros(reaches.shape, dtype=bool)
        self.is_at_rest = np.ones(reaches.shape, dtype=bool)
        movers = []
        for row, colliders in enumerate(self.colliders):
            for column, collider in enumerate(colliders):
                if collider is not None and (under := collider.body) and not under.static:
                    self.on_mover[row, column] = True
                    movers.append(under)
        self._movers = found = Bodies(world, movers) if movers else None
        if found:
            self._arms = self.points[self.on_mover] - found.centers
            moving = found.motions[:, :3] + cross(found.motions[:, 3:], self._arms)
            self.velocities[self.on_mover] = moving
            is_parked = ~found.is_dynamic & ~found.motions.any(axis=1)
            self.is_at_rest[self.on_mover] = found.asleep | is_parked

    def yielding(self, directions: Array) -> Array:
        """How much speed an impulse along each direction gives the ground, at most."""
        found = np.zeros(directions.shape[:-1])
        if movers := self._movers:
            rows = levers(self._arms[:, None], directions[self.on_mover])
            each = (rows * solve(movers.inertias, rows.swapaxes(1, 2)).swapaxes(1, 2)).sum(axis=2)
            sharing = np.bincount(movers.rows)[movers.rows] * movers.is_dynamic
            found[self.on_mover] = each * sharing[:, None]
        return found

    def push(self, forces: Array, wakes: Array) -> None:
        """`wakes` says which vehicles wake what they stand on."""
        if movers := self._movers:
            for row in np.flatnonzero(movers.asleep & wakes[np.nonzero(self.on_mover)[0]]):
                movers.bodies[row].wake_up()
            forces = forces[self.on_mover]
            movers.push(np.concatenate([forces, cross(self._arms, forces)], axis=1), wake=False)

    def _look(
        self, world: World, row: int, body: RigidBody, starts: Array, up: Array, reaches: Array
    ) -> None:
        hits = world.raycast_many(starts, -up, reaches, ignore=body)
        self.distances[row], self.normals[row] = hits.distances, hits.normals
        self.colliders.append(colliders := hits.colliders)
        bears = {each: _bears(world, each, body) for each in set(colliders) if each is not None}
        is_fit = ((hits.distances > 0) & (dot(hits.normals, up) >= _STEEPEST)).tolist()
        for column, collider in enumerate(colliders):
            if collider is None or (is_fit[column] and bears[collider]):
                continue
            colliders[column], self.distances[row, column] = None, np.inf
            for hit in world.raycast(starts[column], -up, reaches[column], ignore=body):
                is_level = hit.distance > 0 and hit.normal.dot(up) >= _STEEPEST
                if is_level and _bears(world, hit.collider, body):
                    colliders[column], self.distances[row, column] = hit.collider, hit.distance
                    self.normals[row, column] = hit.normal
                    break


def _bears(world: World, collider: Collider, chassis: RigidBody) -> bool:
    """Wheels roll on what the chassis would collide with."""
    own, under = chassis.colliders, collider.body
    if under and under.type == "dynamic" and under.mass < _LIGHTEST * chassis.mass:
        return False
    for joint in chassis.joints if under else ():
        if joint.enabled and not joint.collide_connected and under in (joint.body_a, joint.body_b):
            return False
    accepts = not own or any(each.can_collide_with(collider) for each in own)
    return accepts and world.collisions_between(chassis, under or collider)
