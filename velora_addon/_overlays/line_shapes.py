"""Builds markers and outlines as line segments, in arrays of shape (count, 2, 3)."""

import numpy as np

from velora_core import Collider, PlaneCollider

from .._model import spatial
from .._model.spatial import Array

# Cosine of the angle below which two faces count as coplanar. The edge between them is only
# triangulation, and is not drawn.
_FLAT = np.cos(np.radians(0.5))
_HEAD = 0.15  # the arrowhead's length, as a fraction of the arrow's
_MAX_ARC_ANGLE = 1.9 * np.pi
_PLANE_SIZE, _PLANE_LINES = 20.0, 11


def crosses(points: Array, sizes: Array) -> Array:
    arms = np.eye(3) * np.reshape(sizes, (-1, 1, 1)) / 2
    ends: Array = np.stack([points[:, None] - arms, points[:, None] + arms], axis=2)
    return ends.reshape(-1, 2, 3)


def arrows(starts: Array, vectors: Array) -> Array:
    """Return an arrow for each vector, skipping those of zero length."""
    is_long = np.linalg.norm(vectors, axis=1) > 1e-12
    starts, vectors = starts[is_long], vectors[is_long]
    tips, (side, up) = starts + vectors, _perpendiculars(vectors)
    width = 0.4 * _HEAD * np.linalg.norm(vectors, axis=1, keepdims=True)
    ends = [starts, *(tips - _HEAD * vectors + width * way for way in (side, -side, up, -up))]
    return np.concatenate([np.stack([end, tips], axis=1) for end in ends])


def rotation_arrow(center: Array, rotation: Array, radius: float) -> Array:
    """Draw a rotation vector as its axis, and an arc with an arrowhead that spans its angle."""
    axis = spatial.normalized(rotation)
    (side,), (up,) = _perpendiculars(axis[None])
    angles = np.linspace(0, np.clip(np.linalg.norm(rotation), 0.5, _MAX_ARC_ANGLE), 24)[:, None]
    arc = center + radius * (np.cos(angles) * side + np.sin(angles) * up)
    onward = radius * (np.cos(angles[-1]) * up - np.sin(angles[-1]) * side)
    head = arrows(arc[-1:] - onward, onward[None])[1:]
    return np.concatenate([polyline(arc), head, [[center - radius * axis, center + radius * axis]]])


def polyline(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)


def outline(collider: Collider, segments: int = 16) -> Array:
    """Return a collider's edges in its body's frame, or in world space if it has no body."""
    if isinstance(collider, PlaneCollider):
        first, second, _, third = collider.to_geometry(size=_PLANE_SIZE).positions
        shares = np.linspace(0, 1, _PLANE_LINES)[:, None, None]
        sides = (second - first, third - second)
        rulings = [np.array([first, first + a]) + shares * b for a, b in (sides, sides[::-1])]
        edges = np.concatenate(rulings)
    else:
        edges = creases(*collider.to_geometry(segments))
    return placed(edges, np.array([[*collider.position, *collider.rotation]]))


def placed(edges: Array, poses: Array) -> Array:
    """Transform the edges by each pose. With a leading axis, `edges` has one set for each pose."""
    rotations = spatial.to_matrix(poses[:, 3:])
    points = edges.reshape(*edges.shape[:-3], -1, 3) @ rotations.swapaxes(1, 2)
    return np.asarray((points + poses[:, None, :3]).reshape(-1, 2, 3))


def creases(points: Array, triangles: Array, flat: float = _FLAT) -> Array:
    """Return a mesh's edges, except between faces whose normals have a dot product above `flat`."""
    a, b, c = points[triangles.T].astype(np.float64)
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    pairs = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2), axis=2)
    codes = pairs[..., 0].astype(np.int64).ravel() * len(points) + pairs[..., 1].ravel()
    order = np.argsort(codes)
    codes, faces = codes[order], order // 3
    is_flat = (codes[1:] == codes[:-1]) & ((normals[faces[1:]] * normals[faces[:-1]]).sum(1) > flat)
    kept = np.setdiff1d(codes, codes[1:][is_flat])
    return np.asarray(points[np.stack(np.divmod(kept, len(points)), axis=1)])


def _perpendiculars(vectors: Array) -> tuple[Array, Array]:
    """Return, for each vector, two unit vectors that complete a right-handed orthogonal basis."""
    side = spatial.normalized(np.cross(vectors, np.eye(3)[np.abs(vectors).argmin(axis=1)]))
    return side, spatial.normalized(np.cross(vectors, side))
