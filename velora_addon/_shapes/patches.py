"""Cuts a deforming surface into patches, each of which moves almost as a rigid body does.

The surface is read at each frame and cut into at most 96 patches. A patch is reshaped once it is
off by 0.2% of the surface's size.
"""

import numpy as np

from .._model.description import Surface
from .._model.spatial import Array

_MAX_PATCHES = 96
# A patch is not split further if its vertices deviate from a rigid motion by less than this
# fraction of the surface's size.
_TOLERANCE = 0.002
# The deviation is measured at this many sample times, on at most this many triangles per patch.
_SAMPLE_TIMES, _SAMPLE_TRIANGLES = 12, 64


def cut(surface: Surface) -> list[Array]:
    """Split a surface into nearly rigid patches, and return the triangle indices of each."""
    steps = np.unique(np.linspace(0, surface.last_step, _SAMPLE_TIMES).round()).astype(int)
    shapes = np.array([surface.at(step) for step in steps.tolist()])
    allowed = _TOLERANCE * np.ptp(shapes, axis=1).max()

    def with_error(rows: Array) -> tuple[float, Array]:
        sampled = surface.triangles[rows[:: len(rows) // _SAMPLE_TRIANGLES + 1]]
        points = shapes[:, np.unique(sampled)]
        return (_rigid_fit_error(points) if len(rows) > 1 else 0.0), rows

    patches = [with_error(np.arange(len(surface.triangles)))]
    while len(patches) < _MAX_PATCHES:
        worst = max(range(len(patches)), key=lambda index: patches[index][0])
        if patches[worst][0] <= allowed:
            break
        rows = patches.pop(worst)[1]
        patches += [with_error(half) for half in _halves(shapes, surface.triangles, rows)]
    return [rows for _, rows in patches]


def best_fit_rotations(before: Array, after: Array) -> Array:
    """Return the rotation matrices R that minimise sum |R before - after|^2 (Kabsch algorithm).

    Each set of points must be centred on the origin.
    """
    left, _, right = np.linalg.svd(np.swapaxes(after, -1, -2) @ before)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(left @ right)


def _rigid_fit_error(points: Array) -> float:
    points = points - points.mean(axis=1, keepdims=True)
    fitted = points[0] @ np.swapaxes(best_fit_rotations(points[0], points), -1, -2)
    return float(np.linalg.norm(fitted - points, axis=-1).max())


def _halves(shapes: Array, triangles: Array, rows: Array) -> tuple[Array, Array]:
    """Split triangles in two along the principal axis of their centroids' trajectories.

    Triangles that are close together at all sample times thus stay in the same half.
    """
    trajectories = shapes[:, triangles[rows]].mean(axis=2).swapaxes(0, 1).reshape(len(rows), -1)
    trajectories -= trajectories.mean(axis=0)
    along = trajectories @ np.linalg.eigh(trajectories.T @ trajectories)[1][:, -1]
    count = int(np.clip((along < 0).sum(), 1, len(rows) - 1))
    ordered = rows[np.argsort(along, kind="stable")]
    return np.sort(ordered[:count]), np.sort(ordered[count:])
