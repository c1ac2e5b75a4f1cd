"""Expresses each scaled shape as an unscaled mesh and a matrix, so a level stores the mesh once.

No shape's result may depend on the other shapes, since a save may rebuild only some of the bodies.

Convex parts are written again for a copy whose proportions differ by a factor of two or more, or by
1% for a ring of round wire.
"""

from dataclasses import replace

import numpy as np

from .._model import spatial
from .._model.description import Body, Description, Shape
from .._model.spatial import Array
from .._reading.geometry.meshes import Mesh
from .._reading.geometry.shapes import ShapeSource, source_of

# Range of scale factors and sizes for sharing. Outside it, the engine's size limits could reject
# the unscaled mesh although they accept the scaled copy.
_SMALLEST, _LARGEST = 1e-4, 1e5
# A collider takes about as much text as this many vertices.
_VERTICES_PER_COLLIDER = 12
# Unscaled coordinates are rounded to about this fraction of the largest, which is float32
# precision.
_PRECISION = 2.0**-24
# Used instead of 0.5 in floor(x + 0.5). Many mesh coordinates fall exactly halfway between two
# steps, where rounding noise would send copies in different directions.
_ROUNDING_OFFSET = 0.4871
_UNIT = np.eye(3)


def with_shared_meshes(description: Description) -> Description:
    """Give each scaled hull, mesh and heightfield an `original` and a `linear_map`."""
    sharing = _Sharing()
    bodies = [
        body if (shape := sharing.of_body(body)) is body.shape else replace(body, shape=shape)
        for body in description.bodies
    ]
    return replace(description, bodies=bodies)


class _Sharing:
    def __init__(self) -> None:
        self._shared: dict[Shape, Shape] = {}
        self._split: dict[Shape, Shape | None] = {}
        # One shape for each content, so that the engine builds it once.
        self._originals: dict[object, Shape] = {}
        self._triangle_originals: dict[bytes, Shape] = {}

    def of_body(self, body: Body) -> Shape:
        shape = body.shape
        # Triggers are not split, since a trigger with many colliders would send an event for each.
        if shape.kind == "MESH" and not body.physics.is_trigger:
            if shape not in self._split:
                self._split[shape] = self._in_pieces(shape)
            if split := self._split[shape]:
                return split
        return self._of_shape(shape)

    def _of_shape(self, shape: Shape) -> Shape:
        if shape not in self._shared:
            if shape.pieces:
                pieces = tuple((self._of_shape(piece), pose) for piece, pose in shape.pieces)
                self._shared[shape] = replace(shape, pieces=pieces)
            else:
                self._shared[shape] = self._as_copy(shape)
        return self._shared[shape]

    def _as_copy(self, shape: Shape) -> Shape:
        origin = source_of(shape) if len(shape.points) or shape.heights.size else None
        if origin is None or not _is_scale_in_range(origin.stretch):
            return shape
        if shape.original:  # the scale is uniform
            original = self._of_shape(shape.original)
        else:
            original = self._unscaled(shape, origin)
        if (origin.stretch == _UNIT).all():
            return replace(
                shape, points=original.points, parts=original.parts, heights=original.heights
            )
        is_usable = _is_size_in_range(original)
        return replace(shape, original=original, linear_map=origin.stretch) if is_usable else shape

    def _unscaled(self, shape: Shape, origin: ShapeSource) -> Shape:
        mesh, stretch = origin
        if shape.heights.size:
            return replace(shape, heights=_rounded(shape.heights / abs(stretch[2, 2])))
        if _is_whole_mesh(shape, origin):
            whole = Shape(shape.kind, points=mesh.points, triangles=mesh.triangles)
            return self._originals.setdefault((mesh.digest, shape.kind), whole)
        # Convex parts, or the outline of something flat.
        points = _rounded(shape.points @ np.linalg.inv(stretch).T)
        ends = np.cumsum([len(part) for part in shape.parts])
        parts = tuple(np.split(points, ends[:-1])) if shape.parts else ()
        triangles = shape.triangles[:, ::-1] if np.linalg.det(stretch) < 0 else shape.triangles
        made = Shape(shape.kind, points=points, triangles=triangles, parts=parts)
        content = shape.kind, points.tobytes(), triangles.tobytes(), ends.tobytes()
        return self._originals.setdefault(content, made)

    def _in_pieces(self, shape: Shape) -> Shape | None:
        """Split a mesh that was joined from instances into one collider per instance.

        Return None if that is not possible or would not make the file smaller.
        """
        origin = source_of(shape)
        if origin is None or not origin.mesh.pieces or len(shape.points) != len(origin.mesh.points):
            return None
        pieces = [piece for piece in origin.mesh.pieces if len(piece.mesh.triangles)]
        distinct = {piece.mesh.digest: len(piece.mesh.points) for piece in pieces}
        repeated = sum(len(piece.mesh.points) for piece in pieces) - sum(distinct.values())
        if repeated <= _VERTICES_PER_COLLIDER * len(pieces):
            return None
        parts = []
        for piece in pieces:
            matrix = origin.stretch @ piece.matrix[:3]
            linear, original = matrix[:, :3], self._triangles_of(piece.mesh)
            if not linear.any():  # scaled to nothing, which is a common way to hide an instance
                continue
            if not (_is_scale_in_range(linear) and _is_size_in_range(original)):
                return None
            copy = Shape("MESH", original=original, linear_map=linear)
            parts.append((copy, np.concatenate([matrix[:, 3], spatial.IDENTITY])))
        return Shape("COMPOUND", points=shape.points, pieces=tuple(parts))

    def _triangles_of(self, mesh: Mesh) -> Shape:
        """Return a mesh's shared shape.

        It has no points if all triangles are degenerate, which the engine would reject.
        """
        if mesh.digest not in self._triangle_originals:
            a, b, c = mesh.points[mesh.triangles.T]
            points = mesh.points if np.cross(b - a, c - a).any() else mesh.points[:0]
            self._triangle_originals[mesh.digest] = Shape(
                "MESH", points=points, triangles=mesh.triangles
            )
        return self._triangle_originals[mesh.digest]


def _is_scale_in_range(matrix: Array) -> bool:
    factors = np.linalg.svd(matrix, compute_uv=False)
    return bool(factors[2] > _SMALLEST and factors[0] < _LARGEST)


def _is_size_in_range(shape: Shape) -> bool:
    return _SMALLEST < shape.reach < _LARGEST


def _is_whole_mesh(shape: Shape, origin: ShapeSource) -> bool:
    """Whether the shape's points, and its triangles if it has any, are those of the mesh."""
    mesh = origin.mesh
    if shape.parts or shape.points.shape != mesh.points.shape:
        return False
    if shape.kind == "MESH" and shape.triangles.shape != mesh.triangles.shape:
        return False
    return bool(np.abs(mesh.points @ origin.stretch.T - shape.points).max() <= 1e-9 * shape.reach)


def _rounded(values: Array) -> Array:
    """Round away the error of scaling and unscaling, so that all copies give the same numbers."""
    # The factor 0.7 keeps common sizes, such as exactly 1 or 2, away from the point where
    # ceil(log2) jumps.
    step = _PRECISION * 2.0 ** np.ceil(np.log2(0.7 * np.abs(values).max() or 1.0))
    return np.asarray(np.floor(values / step + _ROUNDING_OFFSET) * step)
