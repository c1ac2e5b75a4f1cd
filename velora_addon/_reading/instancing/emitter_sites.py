"""The places on or in an emitter where bodies may be born."""

from contextlib import suppress
from typing import Any

import numpy as np

from velora_core import analyze_topology

from ..._fracture import sampling
from ..._fracture.solids import Solid, closed_solid
from ..._model.problems import UnusableError
from ..._model.spatial import Array

_UP = np.array([0.0, 0.0, 1.0])


def mesh_sites(
    random: sampling.Random, points: Array, triangles: Array, is_volume: bool, count: int
) -> tuple[Array, Array]:
    """Return random points of a mesh, and a direction for each.

    An open mesh gives points of its surface, and one with no area gives its vertices.
    """
    if not np.isfinite(points).all():
        raise UnusableError("A vertex of its mesh is not a finite number.", "Delete that vertex.")
    surface = Solid(points, triangles, np.arange(len(triangles)))
    if not surface.areas.sum() > 0:
        return _upwards(points if len(points) else np.zeros((1, 3)))
    if is_volume and analyze_topology(points, triangles).is_closed:
        with suppress(UnusableError):  # it is closed but flat
            return _upwards(sampling.in_volume(random, closed_solid(points, triangles, 0.0), count))
    return sampling.on_surface(random, surface, count)


def empty_sites(
    random: sampling.Random, obj: Any, is_volume: bool, count: int
) -> tuple[Array, Array]:
    """The same for the sphere, the cube or the circle that an empty shows. Any other is a point."""
    size, shares = obj.empty_display_size, random.random((count, 1))
    if obj.empty_display_type == "SPHERE":
        rays = sampling.directions(random, count)
        return _upwards(rays * size * np.cbrt(shares)) if is_volume else (rays * size, rays)
    if obj.empty_display_type == "CUBE":
        points = 2 * random.random((count, 3)) - 1
        if is_volume:
            return _upwards(points * size)
        normals = np.eye(3)[(3 * shares[:, 0]).astype(int)] * np.sign(points)
        return np.where(normals, normals, points) * size, normals
    if obj.empty_display_type == "CIRCLE":  # Blender draws it about the Y axis
        angles = 2 * np.pi * random.random(count)
        rays = np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)
        return rays * size * np.sqrt(shares), np.tile((0.0, 1.0, 0.0), (count, 1))
    return _upwards(np.zeros((1, 3)))


def _upwards(points: Array) -> tuple[Array, Array]:
    return points, np.broadcast_to(_UP, points.shape)
