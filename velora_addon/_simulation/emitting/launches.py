"""Samples the random poses and velocities with which an emitter's bodies start."""

from typing import NamedTuple

import numpy as np

from ..._fracture.sampling import Random, directions
from ..._model import spatial
from ..._model.emitters import Emitter
from ..._model.spatial import Array


class Sweep(NamedTuple):
    """An emitter's motion over one step. Each array has a row for its start and for its end."""

    poses: Array
    scalings: Array
    seconds: float


def draw_launches(
    emitter: Emitter, random: Random, numbers: Array, sweep: Sweep, shares: Array
) -> tuple[Array, Array]:
    """Return the motion of some bodies at their birth, and the emitter's normals there.

    `shares` says how far through the sweep each is born. A row of motion has the pose of the centre
    of mass, the velocity and the angular velocity.
    """
    count, physics = len(numbers), emitter.sources[0].body.physics
    rows = (random.random(count) * len(emitter.sites)).astype(np.intp)
    start, end = (
        pose[:3] + spatial.rotate(pose[3:], emitter.sites[rows] @ scaling.T)
        for pose, scaling in zip(sweep.poses, sweep.scalings, strict=True)
    )
    first, last = sweep.poses[:, 3:]
    turns = first + (spatial.same_hemisphere(last, first) - first) * shares[:, None]
    normals = spatial.rotate(spatial.normalized(turns), emitter.normals[rows])

    velocities = physics.velocity + emitter.speed * normals
    if emitter.spread:
        velocities = _spread(random, velocities, emitter.spread)
    velocities *= 1 - emitter.speed_variation * random.random((count, 1))
    velocities += (end - start) * (emitter.inherited_velocity / sweep.seconds)
    spins = np.tile(physics.spin, (count, 1))
    if emitter.random_spin:
        spins += directions(random, count) * emitter.random_spin * random.random((count, 1))

    upright = np.array([source.body.path[0, 3:] for source in emitter.sources])
    rotations = upright[emitter.source_numbers[numbers]]
    if emitter.random_rotation:
        angles = (
            spatial.rotation_vector(_uniform_rotations(random, count)) * emitter.random_rotation
        )
        rotations = spatial.multiply(spatial.from_rotation_vector(angles), rotations)
    places = start + (end - start) * shares[:, None]
    return np.hstack([places, rotations, velocities, spins]), normals


def _uniform_rotations(random: Random, count: int) -> Array:
    """Uniformly distributed quaternions, by Shoemake's method."""
    share, first, second = random.random((3, count)) * [[1], [2 * np.pi], [2 * np.pi]]
    a, b = np.sqrt(1 - share), np.sqrt(share)
    return np.stack(
        [a * np.sin(first), a * np.cos(first), b * np.sin(second), b * np.cos(second)], 1
    )


def _spread(random: Random, vectors: Array, angle: float) -> Array:
    """Turn each vector to a direction that is uniformly distributed within `angle` of it."""
    axes = np.cross(vectors, directions(random, len(vectors)))
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
    angles = np.arccos(1 - random.random((len(vectors), 1)) * (1 - np.cos(angle)))
    return spatial.rotate(spatial.from_rotation_vector(axes * angles), vectors)


def after_free_flight(motion: Array, seconds: Array, gravity: Array | float = 0.0) -> Array:
    """Return rows of motion after free flight, for a time each that may be negative."""
    time, velocity = seconds[:, None], motion[:, 7:10]
    turns = spatial.from_rotation_vector(motion[:, 10:] * time)
    places = motion[:, :3] + (velocity + gravity * time / 2) * time
    rotations = spatial.multiply(turns, motion[:, 3:7])
    return np.hstack([places, rotations, velocity + gravity * time, motion[:, 10:]])
