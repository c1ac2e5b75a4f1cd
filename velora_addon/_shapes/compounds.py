"""Builds a compound shape from child shapes."""

from itertools import product

import numpy as np

from .._model import spatial
from .._model.description import Shape
from .._model.spatial import Array

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def assembled(shapes: list[Shape], poses: Array) -> Shape:
    """Return the compound of shapes at poses. Its `points` are their bounding boxes' corners."""
    boxes = np.array([_box(shape) for shape in shapes])
    points = poses[:, None, :3] + spatial.rotate(poses[:, None, 3:], boxes)
    pieces = tuple(zip(shapes, poses, strict=True))
    return Shape("COMPOUND", points=points.reshape(-1, 3), pieces=pieces)


def _box(shape: Shape) -> Array:
    if not len(shape.points):
        return np.asarray(shape.center + spatial.rotate(shape.rotation, _CORNERS * shape.size))
    low, high = shape.points.min(axis=0), shape.points.max(axis=0)
    return np.asarray((low + high) / 2 + _CORNERS * (high - low))
