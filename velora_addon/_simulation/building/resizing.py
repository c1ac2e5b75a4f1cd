"""A collision shape under a linear map."""

from functools import lru_cache

import numpy as np

from ..._model import spatial
from ..._model.description import Shape
from ..._model.physics import Physics
from ..._model.spatial import Array
from ..._shapes.scaling import scaled, stretched_box
from .colliders import collider_mesh, colliders_of

_ROUNDING = 1e-5  # the rounding error of a float32 matrix
_UNIT = np.eye(3)


def resized(shape: Shape, matrix: Array) -> Shape:
    """Return the shape under a linear map. A primitive that is distorted becomes a convex hull."""
    size = float(np.abs(matrix).max())
    if np.abs(matrix - _UNIT).max() < _ROUNDING:
        return shape
    if shape.pieces:
        pieces = []
        for piece, pose in shape.pieces:
            turn = spatial.to_matrix(pose[3:])
            moved = np.concatenate([matrix @ pose[:3], pose[3:]])
            pieces.append((resized(piece, turn.T @ matrix @ turn), moved))
        return Shape(shape.kind, pieces=tuple(pieces))
    if np.abs(matrix - size * _UNIT).max() < _ROUNDING * size:
        return scaled(shape, size)
    diagonal = np.diagonal(matrix)
    is_aligned = diagonal.min() > 0 and np.allclose(matrix, np.diag(diagonal), atol=_ROUNDING)
    if is_aligned and (box := stretched_box(shape, diagonal)):
        return box
    if shape.kind in ("PLANE", "HEIGHTFIELD", "NONE"):
        return shape
    if shape.kind == "MESH":
        return Shape("MESH", points=shape.points @ matrix.T, triangles=shape.triangles)
    return Shape("DECOMPOSED", parts=tuple(each @ matrix.T for each in convex_parts(shape)))


def at_least(matrix: Array, size: float) -> Array:
    """Return a linear map with its singular values raised to `size`."""
    left, sizes, right = np.linalg.svd(matrix)
    return matrix if sizes.min() >= size else np.asarray(left * np.maximum(sizes, size) @ right)


@lru_cache(maxsize=64)
def convex_parts(shape: Shape) -> list[Array]:
    """Return the vertices of each of its colliders, in the body's frame."""
    return [collider_mesh(each, 16).positions for each in colliders_of(shape, Physics(), "z")]
