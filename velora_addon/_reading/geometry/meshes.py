"""Evaluated meshes as arrays, alone and in groups."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from velora_core import TriangleMesh

from ..._model.spatial import Array

IN_PLACE = np.eye(4)


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Array
    triangles: Array
    digest: bytes
    pieces: Sequence["MeshPiece"] = ()  # the pieces that were joined to make this mesh


class MeshPiece(NamedTuple):
    mesh: Mesh
    matrix: Array
    shape: str = "AUTO"  # its Shape setting as a part of a compound


class Model:
    """All the meshes that make up an object or an instance, in its local space."""

    def __init__(self, pieces: Iterable[MeshPiece]) -> None:
        self.pieces = [piece for piece in pieces if len(piece.mesh.points)]

    @cached_property
    def digest(self) -> bytes:
        parts = (p.mesh.digest + p.matrix.tobytes() + p.shape.encode() for p in self.pieces)
        return hashlib.blake2b(b"".join(parts), digest_size=16).digest()

    @cached_property
    def triangle_count(self) -> int:
        return sum(len(piece.mesh.triangles) for piece in self.pieces)

    @cached_property
    def joined(self) -> Mesh:
        if len(self.pieces) == 1 and self.pieces[0].matrix is IN_PLACE:
            return self.pieces[0].mesh
        placed = (
            transformed(TriangleMesh(mesh.points, mesh.triangles), matrix)
            for mesh, matrix, _ in self.pieces
        )
        return replace(hashed_mesh(*joined(placed)), pieces=self.pieces)

    def placed(self, matrix: Array) -> list[MeshPiece]:
        with np.errstate(invalid="ignore"):
            return [piece._replace(matrix=matrix @ piece.matrix) for piece in self.pieces]


def transformed(mesh: TriangleMesh, matrix: Array) -> TriangleMesh:
    with np.errstate(invalid="ignore"):
        # A negative determinant turns faces inside out, so reverse their winding.
        order = -1 if np.linalg.det(matrix) < 0 else 1
        points = mesh.positions @ matrix[:3, :3].T + matrix[:3, 3]
    return TriangleMesh(points, np.ascontiguousarray(mesh.indices[:, ::order]))


def joined(meshes: Iterable[TriangleMesh]) -> TriangleMesh:
    points: list[Array] = [np.empty((0, 3))]
    triangles: list[Array] = [np.empty((0, 3), dtype=np.int32)]
    count = 0
    for mesh in meshes:
        points.append(mesh.positions)
        triangles.append(mesh.indices + count)
        count += len(mesh.positions)
    return TriangleMesh(np.concatenate(points), np.concatenate(triangles))


def mesh_of_object(evaluated: Any) -> Mesh:
    try:
        return read_mesh(evaluated.to_mesh())
    finally:
        evaluated.to_mesh_clear()


def read_mesh(mesh: Any) -> Mesh:
    points = np.empty((len(mesh.vertices) if mesh else 0, 3), dtype=np.float32)
    triangles = np.empty((len(mesh.loop_triangles) if mesh else 0, 3), dtype=np.int32)
    if len(points):
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    return hashed_mesh(points, triangles)


def matrix_of(evaluated: Any) -> Array:
    return np.array(evaluated.matrix_world, dtype=np.float64)


def corners_of(obj: Any, matrix: Array | None = None) -> Array:
    """Return the world-space corners of an object's bounding box, under `matrix` if given."""
    matrix = matrix_of(obj) if matrix is None else matrix
    with np.errstate(invalid="ignore"):
        return np.asarray(np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3])


def pseudo_inverse(matrix: Array) -> Array:
    """Return a matrix's pseudo-inverse, or the matrix itself if it is not finite."""
    return np.asarray(np.linalg.pinv(matrix)) if np.isfinite(matrix).all() else matrix


def hashed_mesh(points: Array, triangles: Array) -> Mesh:
    digest = hashlib.blake2b(points.tobytes() + triangles.tobytes(), digest_size=16).digest()
    return Mesh(points.astype(np.float64), triangles, digest)
