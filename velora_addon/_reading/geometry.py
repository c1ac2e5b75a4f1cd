"""Shapes from evaluated meshes. Copies share one, and so do successive reads of a scene."""

import hashlib
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from .._model.description import Shape
from .._model.problems import Problem, UnusableError
from .._model.spatial import Array
from .._settings.body import HAVE_GEOMETRY
from .._shapes.choice import choose_shape

# A shape lives for as long as a description uses it. The next read starts before that one ends.
_shapes: WeakValueDictionary[object, Shape] = WeakValueDictionary()


@dataclass(frozen=True)
class _Mesh:
    points: Array
    triangles: Array
    digest: bytes


class ShapeReader:
    def __init__(self, depsgraph: Any) -> None:
        self._depsgraph = depsgraph
        self._meshes: dict[int, _Mesh] = {}

    def read(
        self, obj: Any, stretch: Array, wanted: str, is_dynamic: bool
    ) -> tuple[Shape, Problem | None]:
        """`stretch` is the part of the object's matrix that a rigid pose cannot hold."""
        if obj.type not in HAVE_GEOMETRY:
            raise UnusableError("It has no mesh to collide with.", "Set its Type to None.")
        source = obj.data if obj.type == "MESH" and not obj.modifiers else obj
        if source.session_uid not in self._meshes:
            self._meshes[source.session_uid] = _read_mesh(obj.evaluated_get(self._depsgraph))
        mesh = self._meshes[source.session_uid]

        stretch = _rounded(stretch)
        key = (mesh.digest, stretch.tobytes(), wanted, is_dynamic)
        if (shape := _shapes.get(key)) is not None:
            return shape, None
        # A mirror turns faces inside out.
        triangles = mesh.triangles[:, ::-1] if np.linalg.det(stretch) < 0 else mesh.triangles
        with np.errstate(invalid="ignore"):
            points = mesh.points @ stretch.T
        choice = choose_shape(points, np.ascontiguousarray(triangles), wanted, is_dynamic)
        if choice.problem is None:
            _shapes[key] = choice.shape
        return choice.shape, choice.problem


def _rounded(stretch: Array) -> Array:
    """Without the float32 noise of a rotation, so that turned copies have equal scales."""
    lengths = np.abs(stretch).max(axis=0)
    unit = 10.0 ** (np.ceil(np.log10(np.where(lengths > 0, lengths, 1.0) * 0.99)) - 6)
    return np.asarray(np.round(stretch / unit) * unit + 0.0)


def _read_mesh(evaluated: Any) -> _Mesh:
    mesh = evaluated.to_mesh()
    try:
        points = np.empty((len(mesh.vertices) if mesh else 0, 3), dtype=np.float32)
        triangles = np.empty((len(mesh.loop_triangles) if mesh else 0, 3), dtype=np.int32)
        if len(points):
            mesh.attributes["position"].data.foreach_get("vector", points.ravel())
            mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    finally:
        evaluated.to_mesh_clear()
    digest = hashlib.blake2b(points.tobytes() + triangles.tobytes(), digest_size=16).digest()
    return _Mesh(points.astype(np.float64), triangles, digest)
