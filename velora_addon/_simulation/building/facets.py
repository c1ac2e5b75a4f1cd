"""The flat faces of colliders in the world, and the search for those that lie near each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.description import Body, Shape
from ..._model.spatial import Array

_ROUND_SEGMENTS = 16


@dataclass(frozen=True, eq=False)
class Facets:
    points: Array
    corners: list[list[int]] | Array  # the vertex indices of each face, anticlockwise from outside
    normals: Array
    centers: Array
    radii: Array  # the radius of each face's bounding sphere about its centre

    @cached_property
    def bounds(self) -> Array:
        """The low and the high corner of its AABB."""
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    def placed(self, matrix: Array) -> "Facets":
        turn, shift = matrix[:3, :3].T, matrix[:3, 3]
        points, centers = self.points @ turn + shift, self.centers @ turn + shift
        return Facets(points, self.corners, self.normals @ turn, centers, self.radii)

    def subset(self, rows: Array) -> "Facets":
        corners = [self.corners[row] for row in rows.tolist()]
        return Facets(
            self.points, corners, self.normals[rows], self.centers[rows], self.radii[rows]
        )

    def separates(self, points: Array) -> bool:
        """Return whether all the points are outside the plane of some face (a separating plane)."""
        heights = (points @ self.normals.T).min(axis=0)
        return bool((heights >= (self.normals * self.centers).sum(axis=1)).any())


_known: WeakKeyDictionary[Shape, list[Facets]] = WeakKeyDictionary()


def facets_of(body: Body, rigid: core.RigidBody) -> list[Facets]:
    """Return the faces of each of a body's colliders in its frame. Infinite planes are skipped."""
    if body.shape not in _known:
        bounded = (each for each in rigid.colliders if not isinstance(each, core.PlaneCollider))
        _known[body.shape] = [
            _own_facets(each).placed(spatial.matrix_of(np.array([*each.position, *each.rotation])))
            for each in bounded
        ]
    return _known[body.shape]


def square(center: Array, normal: Array, reach: float) -> Facets:
    """Return a square face of half size `reach`, to represent a part of an infinite plane."""
    u, v = plane_axes(normal)
    points = center + reach * np.array([-u - v, u - v, u + v, v - u])
    return Facets(points, [[0, 1, 2, 3]], normal[None], center[None], np.array([2 * reach]))


def plane_axes(normal: Array) -> Array:
    """Return two unit tangents, as rows, that form a right-handed basis with the normal."""
    x, y, z = normal.tolist()
    a, b, c = (-y, x, 0.0) if abs(z) < 0.7 else (0.0, -z, y)
    return np.asarray(
        np.array([(a, b, c), (y * c - z * b, z * a - x * c, x * b - y * a)])
        / (a * a + b * b + c * c) ** 0.5
    )


def overlapping_aabbs(lows: Array, highs: Array) -> Iterator[tuple[int, int]]:
    """Yield the index pairs of overlapping AABBs by sweep and prune, the lower index first."""
    if not len(lows):
        return
    axis = int(np.ptp(lows + highs, axis=0).argmax())
    order = np.argsort(lows[:, axis], kind="stable")
    lows, highs = lows[order], highs[order]
    ends = np.searchsorted(lows[:, axis], highs[:, axis], side="right")
    for at, (row, end) in enumerate(zip(order.tolist(), ends.tolist(), strict=True)):
        rest = slice(at + 1, end)
        meets = ((lows[rest] <= highs[at]) & (highs[rest] >= lows[at])).all(axis=1)
        yield from ((min(row, other), max(row, other)) for other in order[rest][meets].tolist())


def _own_facets(collider: core.Collider) -> Facets:
    if isinstance(collider, core.MeshCollider | core.HeightfieldCollider):
        mesh = collider.to_geometry()
        return _two_sided(np.array(mesh.positions, dtype=np.float64), np.array(mesh.indices))
    if not isinstance(collider, core.ConvexCollider):
        collider = core.ConvexCollider(collider.to_geometry(_ROUND_SEGMENTS).positions)
    points = np.array(collider.vertices, dtype=np.float64)
    corners = [list(face.corners) for face in collider.faces]
    member = np.zeros((len(corners), len(points)))
    for row, indices in enumerate(corners):
        member[row, indices] = 1.0
    centers = member @ points / member.sum(axis=1, keepdims=True)
    radii = (np.linalg.norm(points - centers[:, None], axis=2) * member).max(axis=1, initial=0.0)
    normals = np.array([tuple(face.normal) for face in collider.faces]).reshape(-1, 3)
    return Facets(points, corners, normals, centers, radii)


def _two_sided(points: Array, triangles: Array) -> Facets:
    triangles = np.concatenate([triangles, triangles[:, ::-1]])
    a, b, c = np.moveaxis(points[triangles], 1, 0)
    normals, centers = np.cross(b - a, c - a), (a + b + c) / 3
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    radii = np.linalg.norm(points[triangles] - centers[:, None], axis=2).max(axis=1)
    return Facets(points, triangles, normals, centers, radii)
