"""Writes a body's inertia so that loaders which misread parts of it still get it right."""

from itertools import permutations

import numpy as np

from .._export.record import Record
from .._model import spatial
from .._model.spatial import Array

# Principal axes are taken for the node's own if no product of inertia exceeds this share of the
# geometric mean of its two moments.
_MAX_PRODUCT = 0.2


def inertia_of(body: Record, is_uniform: bool) -> tuple[Record, Record]:
    """Return the keys of a motion for OMI, and for Khronos.

    `is_uniform` says that the mass is spread evenly through the shapes.

    Godot ignores `inertiaOrientation`, so the principal axes are those nearest to the node's. The
    draft's Babylon loader multiplies the moments by the mass. Both work out the inertia of the
    shapes if there is none, so it is left out wherever they would do better that way.
    """
    tensor = np.array(body["computed"]["inertia"])
    moments, axes = _principal_axes(tensor)
    written = {
        "inertiaDiagonal": moments.tolist(),
        "inertiaOrientation": spatial.from_matrix(axes).tolist(),
    }
    if not is_uniform:
        return written, written
    means = np.sqrt(np.outer(np.diag(tensor), np.diag(tensor)))
    is_aligned = (np.abs(np.triu(tensor, 1)) <= _MAX_PRODUCT * means).all()
    return written if is_aligned else {}, {}


def _principal_axes(tensor: Array) -> tuple[Array, Array]:
    """Return the principal moments and their axes as columns, each nearest to x, y and z."""
    if np.abs(np.triu(tensor, 1)).max() <= 1e-6 * tensor.trace():
        return np.diag(tensor), np.eye(3)
    moments, axes = np.linalg.eigh(tensor)
    order = list(max(permutations(range(3)), key=lambda each: np.abs(axes[:, each]).trace()))
    axes = axes[:, order] * np.where(np.diag(axes[:, order]) < 0, -1, 1)
    axes[:, 2] *= np.linalg.det(axes)
    return moments[order], axes
