"""The inertia that Blender's own rigid bodies have, which Bullet estimates before any scale."""

import numpy as np

from .._model.spatial import Array


def bullet_inertia(points: Array, kind: str) -> Array:
    """Return the moments of inertia per kilogram about the object's axes, for a Shape setting."""
    if kind == "MESH":  # equal masses at the vertices, about the origin
        squares = (points**2).mean(axis=0)
        return np.asarray(squares.sum() - squares)
    size = np.ptp(points, axis=0)
    if kind == "SPHERE":
        return np.full(3, size.max() ** 2 / 10)
    if kind in ("CAPSULE", "CYLINDER", "CONE"):
        size[:2] = size[:2].max()
    if kind == "CAPSULE":
        size[2] = size.max()
    # Any shape but a cylinder counts as its bounding box.
    squares = size**2 / ((16, 16, 12) if kind == "CYLINDER" else 12)
    return np.asarray(squares.sum() - squares)
