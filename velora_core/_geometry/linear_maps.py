"""Scaled, mirrored and sheared copies of hulls and meshes, which are saved as their original."""

from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np

from .._base import checks as check
from .._base.vectors import Vec3
from .._errors import InvalidValueError
from .mesh_data import Points, Triangles

Rows = tuple[Vec3, Vec3, Vec3]


class Original(NamedTuple):
    """What `transformed` started from. Each new point is `matrix` times one of `points`."""

    points: Points
    indices: Triangles | None
    matrix: Rows


def as_matrix(value: Any) -> Rows:
    try:
        x, y, z = value
    except (TypeError, ValueError):
        raise InvalidValueError(
            f"matrix must be three rows of three numbers, not {brief(value)}"
        ) from None
    what = "Each row of matrix"
    return check.vector(x, what), check.vector(y, what), check.vector(z, what)


def mapped(points: Points, matrix: Rows) -> Points:
    """Each point times the matrix. A BLAS product could round differently on another processor."""
    columns = np.array(matrix).T
    return np.asarray(sum(points[:, axis, None] * columns[axis] for axis in range(3)))


def is_mirror(matrix: Rows) -> bool:
    return matrix[0].cross(matrix[1]).dot(matrix[2]) < 0
